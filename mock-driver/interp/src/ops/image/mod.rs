//! The image functions. This file finds the pixels that each lane's coordinates lead to. From there on, a read or a
//! write of an image is checked and carried out like any other access to memory.
//!
//! A linear filter blends the pixels at the *corners* of the line, square or cube that lies around a point. A read
//! without a filter, and a write, have only one corner.

mod bytes;
mod read;
mod write;

use clrig_compiler::ir::{ImageQuery, Op, Scalar};

use crate::access::{Accesses, DeviceMemory};
use crate::check::uninit::UninitMask;
use crate::defect::{Cause, DefectKind, Use};
use crate::image::{Axis, Layout, Located, SampleError, check_sampler, is_filtered};
use crate::lanes::{Bounds, Mask, Value, vectorise};
use crate::object::{Mode, Object, Request};
use crate::plan::{Slot, Step};
use crate::worker::{Control, DefectKey, Register, Worker};

/// An image as one read or write uses it.
struct Image<'a> {
    /// The object's position in the launch's list.
    position: usize,
    object: Object,
    layout: Layout,
    /// The access to one pixel.
    request: Request,
    sampler: Option<u32>,
    /// The registers that hold the coordinates.
    axes: &'a [Slot],
    /// Whether the coordinates are `float`s rather than `int`s.
    floating: bool,
    /// The type that the colour's components have in the kernel.
    texel: Scalar,
}

impl<'a> Image<'a> {
    /// Decodes a read or a write. The step's inputs are the image, a sampler if there is one, the coordinates, and for
    /// a write the colour. An image or a sampler cannot be chosen at run time, so all lanes name the same.
    fn of(worker: &mut Worker, memory: &DeviceMemory, op: &Op, step: &'a Step) -> Option<Self> {
        match *op {
            Op::ReadImage { sampled, coordinate, texel } => {
                let (sampler, axes) = step.inputs[1..].split_at(sampled.into());
                let image = Self::new(worker, memory, step, Mode::Read, axes, texel)?;
                worker.require_all_initialised(sampler, step.site, Use::Sampler);
                let sampler = sampler.first().map(|&slot| worker.first(slot) as u32);
                Some(Self { sampler, floating: coordinate == Scalar::F32, ..image })
            }
            Op::WriteImage { texel } => {
                Self::new(worker, memory, step, Mode::Write, &step.inputs[1..step.inputs.len() - 4], texel)
            }
            _ => None,
        }
    }

    /// Describes an access without a sampler to the image that is the step's first input.
    fn new(
        worker: &Worker,
        memory: &DeviceMemory,
        step: &Step,
        mode: Mode,
        axes: &'a [Slot],
        texel: Scalar,
    ) -> Option<Self> {
        let position = memory.objects.find(worker.first(step.inputs[0]))?;
        let object = memory.objects.list[position];
        let layout = object.image.filter(|layout| layout.kind.coordinates() == axes.len())?;
        let request = Request { mode, size: layout.format.pixel_size(), align: 1, site: step.site };
        Some(Self { position, object, layout, request, sampler: None, axes, floating: false, texel })
    }

    /// Returns how many pixels go into one colour.
    fn corners(&self) -> usize {
        if self.sampler.is_some_and(is_filtered) { 1 << self.layout.sampled_axes() } else { 1 }
    }

    /// Reports a lane whose coordinates have no defined result, or whose sampler is a `misuse`.
    #[cold]
    fn report_point(&self, worker: &mut Worker, lane: usize, misuse: Option<SampleError>) {
        let Self { request, object, axes, floating, .. } = *self;
        let kind = if misuse.is_some() { DefectKind::ImageMismatch } else { DefectKind::ImageBounds };
        worker.report_as(DefectKey::new(kind, request.site, self.position), lane, |worker| {
            let point: Vec<_> = axes.iter().map(|&slot| worker.registers[slot].value.get(lane) as u32).collect();
            let error = misuse.unwrap_or(match self.sampler {
                _ if floating && point.iter().any(|&bits| !f32::from_bits(bits).is_finite()) => SampleError::NotFinite,
                Some(_) => SampleError::Unaddressed,
                None => SampleError::Outside,
            });
            Cause::Coordinates { request, object, point, floating, error }
        });
    }
}

/// Answers a `get_image_*` function.
pub fn info(worker: &mut Worker, memory: &DeviceMemory, query: ImageQuery, step: &Step) {
    let object = memory.objects.find(worker.first(step.inputs[0]));
    let answer = object.and_then(|object| memory.objects.list[object].image).map_or(0, |layout| layout.query(query));
    worker.write_uniform(step.outputs[0], answer.into(), UninitMask::CLEAN);
}

/// The scratch space of the image functions. Each `Vec` has an entry for each lane from the first that runs to the
/// last.
pub(crate) struct Pixels {
    /// The pixels between which each coordinate lies.
    axes: [Located; 3],
    /// Not zero in the lanes whose result is undefined.
    faults: Vec<u32>,
    /// The offset of the corner that is being accessed.
    offsets: Value,
    /// Not zero in the lanes for which that corner lies within the image and has some weight.
    touches: Value,
    /// The weight of that corner in the filter.
    weights: Vec<f32>,
    /// The words of that corner's pixel, as they are in memory.
    words: [Register; 4],
    /// One component of that pixel's colour.
    decoded: Vec<u32>,
    /// The colour that a read gives.
    colour: [Register; 4],
}

impl Pixels {
    pub fn new(lanes: usize) -> Self {
        let (axes, faults, weights, decoded) = Default::default();
        let [words, colour] = [0; 2].map(|_| [0; 4].map(|_| Register::new(lanes)));
        Self { axes, faults, offsets: Value::new(lanes), touches: Value::new(lanes), weights, words, decoded, colour }
    }

    /// Finds the pixels around each lane's coordinates, and reports what is wrong with the access. Returns true
    /// if the result is undefined in some lane.
    fn locate(&mut self, worker: &mut Worker, image: &Image) -> bool {
        let Image { axes, floating, texel, .. } = *image;
        worker.require_all_initialised(axes, image.request.site, Use::Coordinate);
        let held = image.layout.format.texel();
        if held != if texel == Scalar::F16 { Scalar::F32 } else { texel } {
            let cause = Cause::TexelType { object: image.object, used: texel, held };
            worker.report_lanes(DefectKind::ImageMismatch, image.request.site, |_, _| Some(cause.clone()));
        }
        let range = worker.control.mask.range();
        let misuse = image.sampler.and_then(|sampler| check_sampler(&image.layout, sampler, floating).err());
        self.faults.clear();
        self.faults.resize(range.len(), misuse.is_some().into());
        for (axis, (&slot, located)) in axes.iter().zip(&mut self.axes).enumerate() {
            let value = &mut worker.registers[slot].value;
            value.spread(false);
            let coordinates = &value.words()[range.clone()];
            Axis::new(&image.layout, axis, image.sampler).locate(coordinates, floating, located, &mut self.faults);
            if let Some(steps) = worker.launch.plan.filter_bits.map(|bits| (1 << bits) as f32) {
                located.weight.iter_mut().for_each(|weight| *weight = (*weight * steps).round_ties_even() / steps);
            }
        }
        if self.faults.iter().fold(0, |any, fault| any | fault) == 0 {
            return false;
        }
        for (lane, &fault) in range.zip(&self.faults) {
            if worker.control.mask.contains(lane) && fault != 0 {
                image.report_point(worker, lane, misuse);
            }
        }
        true
    }

    /// Works out the offsets and the weights of one corner, and returns the lanes that touch it.
    fn aim(&mut self, control: &mut Control, image: &Image, corner: usize) -> Mask {
        let (range, layout, filtered) = (control.mask.range(), image.layout, image.corners() > 1);
        let offsets = &mut self.offsets.overwrite::<u64>()[range.clone()];
        let flags = &mut self.touches.overwrite()[range.clone()];
        self.weights.resize(range.len(), 1.0);
        let (axes, faults, weights) =
            (&self.axes[..layout.kind.coordinates()], &self.faults[..], &mut self.weights[..]);
        vectorise!({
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
                        *weight = if axis == 0 { 1.0 } else { *weight } * if side == 0 { 1.0 - share } else { share };
                        *flag &= u32::from(*weight != 0.0);
                    }
                }
            }
        });
        let (mut lanes, mut rest) = (control.masks.copy(&control.mask), control.masks.empty());
        lanes.split(self.touches.words::<u32>(), 0, &mut rest);
        control.masks.recycle(rest);
        lanes
    }

    /// Resolves these lanes' access to the corner that was aimed at. Give the list to [`DeviceMemory::recycled`]
    /// afterwards.
    fn resolve(&mut self, memory: &mut DeviceMemory, image: &Image, lanes: &mut Mask) -> Accesses {
        let mut accesses = memory.list_of_one();
        let Object { size, start, .. } = image.object;
        let bounds = Bounds { base: 0, limit: size.saturating_sub(image.request.size) as u64, start, misaligned: 0 };
        accesses[0].object = image.position;
        if lanes.count() == 0 || !accesses[0].offsets.set_pointers(lanes, &mut self.offsets, bounds) {
            accesses.clear();
        }
        accesses
    }
}
