//! What reads and writes of images share: from coordinates to pixels, and the checks on the way.

mod read;
mod write;

use clrig_compiler::ir::{ImageQuery, Scalar};

use super::address::{Mode, Reach, Request};
use super::objects::Object;
use super::{Description, Machine};
use crate::check::uninitialised::Shade;
use crate::defect::DefectKind;
use crate::image::{Axis, Layout, Located, SampleError, check_sampler, is_filtered};
use crate::lanes::{Bounds, Mask, Value, vectorised};
use crate::plan::{Slot, Step};

/// The spare registers from this one hold the words of a pixel; those before it, a colour.
const WORDS: usize = 4;

/// An image as one instruction uses it.
#[derive(Clone, Copy)]
struct Image {
    position: usize,
    object: Object,
    layout: Layout,
    request: Request,
    sampler: Option<u32>,
}

impl Image {
    /// How many pixels go into a colour.
    fn corners(&self) -> usize {
        if self.sampler.is_some_and(is_filtered) { 1 << self.layout.sampled_axes() } else { 1 }
    }
}

/// Working space. Each list covers the range of the running lanes.
pub(super) struct Pixels {
    axes: [Located; 3],
    /// Not zero where the result is undefined.
    faults: Vec<u32>,
    /// Of one corner: its offset, whether it is within the image and counts, and its weight.
    offsets: Value,
    fetches: Value,
    weights: Vec<f32>,
    decoded: Vec<u32>,
}

impl Pixels {
    pub fn new(lanes: usize) -> Self {
        let (axes, faults, weights, decoded) = Default::default();
        Self { axes, faults, offsets: Value::new(lanes), fetches: Value::new(lanes), weights, decoded }
    }
}

impl Machine<'_> {
    /// The image that the first input names. Like a sampler, it cannot be chosen at run time, so all lanes have the same.
    fn image(&mut self, mode: Mode, step: &Step) -> Option<Image> {
        let position = self.objects.find(self.register(step.inputs[0]).value.get(self.mask.first()))?;
        let object = self.objects.list[position];
        let layout = object.image?;
        let request = Request { mode, size: layout.format.pixel_size(), align: 1, site: step.site };
        Some(Image { position, object, layout, request, sampler: None })
    }

    pub(super) fn image_info(&mut self, query: ImageQuery, step: &Step) {
        let answer = self.image(Mode::Read, step).map_or(0, |image| image.layout.query(query));
        self.write_uniform(step.outputs[0], answer.into(), Shade::CLEAN);
    }

    /// Finds the pixels around each lane's coordinates. True if some lane was reported.
    fn locate(&mut self, image: &Image, texel: Scalar, coordinate: Scalar, axes: &[Slot]) -> bool {
        self.check_use(image, texel, axes);
        let (range, floating) = (self.mask.range(), coordinate == Scalar::F32);
        let misuse = image.sampler.and_then(|sampler| check_sampler(&image.layout, sampler, floating).err());
        let Pixels { axes: located, faults, .. } = &mut *self.pixels;
        faults.clear();
        faults.resize(range.len(), misuse.is_some().into());
        for (axis, (&slot, located)) in axes.iter().zip(located).enumerate() {
            let value = &mut self.registers[slot as usize].value;
            value.spread(false);
            let coordinates = &value.words()[range.clone()];
            Axis::new(&image.layout, axis, image.sampler).locate(coordinates, floating, located, faults);
        }
        if faults.iter().fold(0, |any, fault| any | fault) == 0 {
            return false;
        }
        for lane in range.clone() {
            if self.mask.contains(lane) && self.pixels.faults[lane - range.start] != 0 {
                self.report_coordinates(image, lane, axes, floating, misuse);
            }
        }
        true
    }

    /// Works out one corner's offsets and weights, and gives the lanes that touch it.
    fn aim(&mut self, image: &Image, corner: usize) -> Mask {
        let (range, layout, filtered) = (self.mask.range(), image.layout, image.corners() > 1);
        let Pixels { axes, faults, offsets, fetches, weights, .. } = &mut *self.pixels;
        let (offsets, flags) =
            (&mut offsets.overwrite::<u64>()[range.clone()], &mut fetches.overwrite()[range.clone()]);
        weights.resize(range.len(), 1.0);
        let (axes, faults, weights) = (&axes[..layout.kind.coordinates()], &faults[..], &mut weights[..]);
        vectorised(
            #[inline(always)]
            move || {
                offsets.fill(0);
                flags.iter_mut().zip(faults).for_each(|(flag, &fault)| *flag = u32::from(fault == 0));
                for (axis, located) in axes.iter().enumerate() {
                    let (side, size, pitch) = (corner >> axis & 1, layout.size[axis] as u32, layout.step(axis) as u64);
                    for ((offset, flag), &index) in offsets.iter_mut().zip(&mut *flags).zip(&located.index[side]) {
                        *offset = offset.wrapping_add(u64::from(index).wrapping_mul(pitch));
                        *flag &= u32::from(index < size);
                    }
                    if filtered {
                        for ((weight, flag), &share) in weights.iter_mut().zip(&mut *flags).zip(&located.weight) {
                            *weight =
                                if axis == 0 { 1.0 } else { *weight } * if side == 0 { 1.0 - share } else { share };
                            *flag &= u32::from(*weight != 0.0);
                        }
                    }
                }
            },
        );
        let (mut lanes, mut rest) = (self.masks.copy(&self.mask), self.masks.empty());
        lanes.split(fetches.words::<u32>(), 0, &mut rest);
        self.masks.recycle(rest);
        lanes
    }

    /// The pixels that were aimed at. Give the list to [`Self::recycle`] afterwards.
    fn reach_pixels(&mut self, image: &Image, lanes: &mut Mask) -> Vec<Reach> {
        let mut reaches = self.one_reach();
        let Object { size, start, .. } = image.object;
        let bounds = Bounds { base: 0, limit: size.saturating_sub(image.request.size) as u64, start, misaligned: 0 };
        reaches[0].object = image.position;
        if lanes.count() == 0 || !reaches[0].places.set_pointers(lanes, &mut self.pixels.offsets, bounds) {
            reaches.clear();
        }
        reaches
    }

    /// The checks that hold for all lanes alike.
    fn check_use(&mut self, image: &Image, texel: Scalar, axes: &[Slot]) {
        let site = image.request.site;
        for &axis in axes {
            self.require_initialised(axis, site, "an image coordinate");
        }
        let (used, held) = (if texel == Scalar::F16 { Scalar::F32 } else { texel }, image.layout.format.texel());
        if used == held {
            return;
        }
        for lane in self.mask.iter().collect::<Vec<_>>() {
            self.report(DefectKind::ImageMismatch, site, lane, |machine| {
                let (used, held) = (texel.name(), held.name());
                machine.describe(&image.object, |name| {
                    format!("{name} is accessed as `{used}4`, but its format holds `{held}4`")
                })
            });
        }
    }

    #[cold]
    fn report_coordinates(
        &mut self,
        image: &Image,
        lane: usize,
        axes: &[Slot],
        floating: bool,
        misuse: Option<SampleError>,
    ) {
        let kind = if misuse.is_some() { DefectKind::ImageMismatch } else { DefectKind::ImageBounds };
        self.report(kind, image.request.site, lane, |machine| -> Description {
            let point: Vec<_> = axes.iter().map(|&slot| machine.register(slot).value.get(lane) as u32).collect();
            let why = match (misuse, image.sampler) {
                (Some(error), _) => error.to_string(),
                _ if floating && point.iter().any(|&bits| !f32::from_bits(bits).is_finite()) => {
                    "a coordinate is infinite or NaN".into()
                }
                (_, Some(_)) => "the coordinates are outside the image, and the sampler has CLK_ADDRESS_NONE".into(),
                (_, None) => "the coordinates are outside the image".into(),
            };
            let show =
                |&bits: &u32| if floating { f32::from_bits(bits).to_string() } else { bits.cast_signed().to_string() };
            let point = point.iter().map(show).collect::<Vec<_>>().join(", ");
            let verb = if image.request.mode == Mode::Read { "read" } else { "write" };
            machine.describe(&image.object, |name| format!("{verb} at ({point}) of {name}: {why}"))
        });
    }
}
