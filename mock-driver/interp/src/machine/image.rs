//! Reads and writes of images.

use clrig_compiler::ir::{ImageQuery, Rounding, Scalar};

use super::address::{Mode, Reach, Request};
use super::objects::Object;
use super::transfer::{read_one, write_one};
use super::{Description, Machine};
use crate::check::stamp::Stamp;
use crate::check::uninitialised::{Shade, all_bytes};
use crate::defect::DefectKind;
use crate::image::{Coordinates, Format, Layout, SampleError, sample};
use crate::lanes::Places;
use crate::memory::{DEFINED, OutOfMemory, POISON};
use crate::plan::{Slot, Step};
use crate::scalar::convert;

/// A colour, and the shade of each component.
type Texel = ([u32; 4], [Shade; 4]);

/// An image as one instruction uses it.
#[derive(Clone, Copy)]
struct Image {
    position: usize,
    object: Object,
    layout: Layout,
    request: Request,
}

impl Machine<'_> {
    /// The image that the first input names. An image is a kernel's argument, so all lanes have the same.
    fn image(&mut self, mode: Mode, step: &Step) -> Option<Image> {
        let position = self.objects.find(self.register(step.inputs[0]).value.get(self.mask.first()))?;
        let object = self.objects.list[position];
        let layout = object.image?;
        Some(Image {
            position,
            object,
            layout,
            request: Request { mode, size: layout.format.pixel_size(), align: 1, site: step.site },
        })
    }

    pub(super) fn image_info(&mut self, query: ImageQuery, step: &Step) {
        let answer = self.image(Mode::Read, step).map_or(0, |image| image.layout.query(query));
        self.write_uniform(step.outputs[0], answer.into(), Shade::CLEAN);
    }

    pub(super) fn read_image(
        &mut self,
        sampled: bool,
        coordinate: Scalar,
        texel: Scalar,
        step: &Step,
    ) -> Result<(), OutOfMemory> {
        let Some(image) = self.image(Mode::Read, step) else { return Ok(()) };
        let axes = &step.inputs[1 + usize::from(sampled)..];
        self.check_use(&image, texel, axes);
        self.spare[..4].iter_mut().for_each(|component| component.start(false));
        let watched = self.is_watched(&image.object);
        let mut fetched = Vec::new();
        for lane in self.mask.range() {
            if !self.mask.contains(lane) {
                continue;
            }
            let at = self.coordinates(axes, lane);
            let sampler = sampled.then(|| self.register(step.inputs[1]).value.get(lane) as u32);
            let point = match coordinate {
                Scalar::F32 => Coordinates::Float(at.map(f32::from_bits)),
                _ => Coordinates::Integer(at.map(u32::cast_signed)),
            };
            let bytes = &self.objects.stores[image.object.store].memory.bytes()[image.object.start..];
            let mut fetch = |offset: usize| {
                fetched.extend(watched.then_some(image.object.start + offset));
                image.layout.format.decode(&bytes[offset..])
            };
            let color = match sampler {
                Some(sampler) => sample(&image.layout, sampler, point, fetch),
                None => image.layout.offset(at.map(u32::cast_signed)).map(&mut fetch).ok_or(SampleError::OutOfRange),
            };
            let mut result = (color.unwrap_or([u32::from_le_bytes([POISON; 4]); 4]), [Shade::CLEAN; 4]);
            if let Err(error) = color {
                self.report_coordinates(&image, lane, point, sampler.map(|_| error));
            }
            for offset in fetched.drain(..) {
                self.admit_pixel(&image, lane, offset)?;
                self.shade_texel(&image, offset, &mut result);
            }
            for ((component, bits), shade) in self.spare.iter_mut().zip(result.0).zip(result.1) {
                component.set(lane, narrowed(bits, texel), shade.in_bytes(shade.bytes() & all_bytes(texel.size())));
            }
        }
        self.commit_all(&step.outputs);
        Ok(())
    }

    pub(super) fn write_image(&mut self, texel: Scalar, step: &Step) -> Result<(), OutOfMemory> {
        let Some(image) = self.image(Mode::Write, step) else { return Ok(()) };
        let (axes, components) = step.inputs[1..].split_at(image.layout.kind.coordinates());
        self.check_use(&image, texel, axes);
        for lane in self.mask.iter().collect::<Vec<_>>() {
            let at = self.coordinates(axes, lane).map(u32::cast_signed);
            let Some(offset) = image.layout.offset(at).map(|offset| image.object.start + offset) else {
                self.report_coordinates(&image, lane, Coordinates::Integer(at), None);
                continue;
            };
            let values: [_; 4] = std::array::from_fn(|index| self.register(components[index]).get(lane));
            let texel = (values.map(|(bits, _)| widened(bits, texel)), values.map(|(_, shade)| shade));
            let (pixel, shades) = encode(image.layout.format, texel);
            let size = image.request.size;
            let memory = &self.objects.stores[image.object.store].memory;
            let unchanged = memory.bytes()[offset..offset + size] == pixel[..size];
            let (reach, stamp) = self.pixel_access(&image, lane, offset);
            self.record(&reach, image.request, stamp)?;
            self.conflicts.retain(|conflict| !(unchanged && conflict.earlier_wrote));
            if !self.conflicts.is_empty() {
                self.report_races(&reach, image.request, stamp);
            }
            let memory = &mut *self.objects.stores[image.object.store].memory;
            memory.write(offset, &pixel[..size]);
            for (index, &shade) in shades[..size].iter().enumerate().filter(|(_, shade)| !shade.is_clean()) {
                write_one(memory, offset + index, 1, (pixel[index].into(), shade), &self.taints);
            }
        }
        Ok(())
    }

    /// The checks that hold for all lanes alike.
    fn check_use(&mut self, image: &Image, texel: Scalar, axes: &[Slot]) {
        let site = image.request.site;
        for &axis in axes {
            self.require_initialised(axis, site, "an image coordinate");
        }
        let (used, held) = (if texel == Scalar::F16 { Scalar::F32 } else { texel }, image.layout.format.texel());
        for lane in self.mask.iter().filter(|_| used != held).collect::<Vec<_>>() {
            self.report(DefectKind::ImageMismatch, site, lane, |machine| {
                let (used, held) = (texel.name(), held.name());
                machine.describe(&image.object, |name| {
                    format!("{name} is accessed as `{used}4`, but its format holds `{held}4`")
                })
            });
        }
    }

    /// Whether a read needs more than its bytes.
    fn is_watched(&self, object: &Object) -> bool {
        let store = &self.objects.stores[object.store];
        store.may_change || store.touched.is_some() || !store.memory.is_initialised() || !object.readable
    }

    #[inline]
    fn coordinates(&self, axes: &[Slot], lane: usize) -> [u32; 3] {
        std::array::from_fn(|axis| axes.get(axis).map_or(0, |&slot| self.register(slot).value.get(lane) as u32))
    }

    fn pixel_access(&self, image: &Image, lane: usize, offset: usize) -> (Reach, Stamp) {
        let reach = Reach { object: image.position, places: Places::single(lane, offset) };
        (reach, Stamp::new(self.order.now(), image.request.site))
    }

    fn admit_pixel(&mut self, image: &Image, lane: usize, offset: usize) -> Result<(), OutOfMemory> {
        let (reach, stamp) = self.pixel_access(image, lane, offset);
        self.admit(&reach, image.request, stamp)
    }

    /// Shades the components that depend on uninitialised bytes of a pixel: those that change with such a byte.
    fn shade_texel(&mut self, image: &Image, offset: usize, (color, shades): &mut Texel) {
        let (memory, format) = (&self.objects.stores[image.object.store].memory, image.layout.format);
        let marks = memory.doubtful_marks(offset..offset + image.request.size);
        for index in (0..marks.len()).filter(|&index| marks[index] != DEFINED) {
            let shade = read_one(memory, offset + index, 1, &mut self.taints).1.in_bytes(all_bytes(4));
            let mut probe = [0; 16];
            probe[index] = 0x7B;
            let (changed, plain, poison) =
                (format.decode(&probe), format.decode(&[0; 16]), format.decode(&[POISON; 16]));
            for component in (0..4).filter(|&component| changed[component] != plain[component]) {
                (color[component], shades[component]) = (poison[component], shade);
            }
        }
    }

    /// `error` is the sampler's, if there is one.
    #[cold]
    fn report_coordinates(&mut self, image: &Image, lane: usize, point: Coordinates, error: Option<SampleError>) {
        let outside = matches!(error, None | Some(SampleError::OutOfRange | SampleError::NotFinite));
        let kind = if outside { DefectKind::ImageBounds } else { DefectKind::ImageMismatch };
        self.report(kind, image.request.site, lane, |machine| {
            let axes = image.layout.kind.coordinates();
            let point = match point {
                Coordinates::Integer(at) => at.map(|value| value.to_string()),
                Coordinates::Float(at) => at.map(|value| value.to_string()),
            };
            let (point, size) =
                (point[..axes].join(", "), image.layout.size.map(|size| size.to_string())[..axes].join(" x "));
            let verb = if image.request.mode == Mode::Read { "read" } else { "write" };
            let why = error.map_or("the coordinates are outside the image".into(), |error| error.to_string());
            let Description { argument, .. } = machine.describe(&image.object, str::to_owned);
            let name = argument.map_or(String::new(), |index| {
                format!(" (argument {index}, `{}`)", machine.kernel.parameters[index].name)
            });
            Description {
                argument,
                ..Description::new(format!("{verb} at ({point}) of an image of {size} pixels{name}: {why}"))
            }
        });
    }
}

/// A pixel, and the shade of each byte: that of a component which changes it.
fn encode(format: Format, (color, shades): Texel) -> ([u8; 16], [Shade; 16]) {
    let mut bytes = [Shade::CLEAN; 16];
    for component in (0..4).filter(|&component| !shades[component].is_clean()) {
        let mut probe = [0; 4];
        probe[component] = if format.texel() == Scalar::F32 { 0.7f32.to_bits() } else { 0x7B7B_7B7B };
        let changed = format.encode(probe).into_iter().zip(format.encode([0; 4]));
        for (byte, _) in bytes.iter_mut().zip(changed).filter(|(_, (changed, plain))| changed != plain) {
            *byte = shades[component].in_bytes(1);
        }
    }
    (format.encode(color), bytes)
}

#[inline]
fn narrowed(bits: u32, texel: Scalar) -> u64 {
    if texel == Scalar::F16 {
        convert(bits.into(), Scalar::F32, texel, false, Rounding::NearestEven)
    } else {
        bits.into()
    }
}

fn widened(bits: u64, texel: Scalar) -> u32 {
    (if texel == Scalar::F16 { convert(bits, texel, Scalar::F32, false, Rounding::NearestEven) } else { bits }) as u32
}
