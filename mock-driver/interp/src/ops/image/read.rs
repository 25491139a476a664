//! Reads of images. Each corner of the filter is fetched for all lanes at once, and added to the colour a channel at a
//! time.

use clrig_compiler::ir::{Op, Scalar};

use super::{Image, Pixels};
use crate::access::DeviceMemory;
use crate::alu::half_from_f32;
use crate::lanes::{Mask, vectorise};
use crate::memory::{POISON, Result};
use crate::object::Part;
use crate::plan::Step;
use crate::worker::Worker;

impl Pixels {
    /// Runs a `read_image*` function.
    pub fn read(&mut self, worker: &mut Worker, memory: &mut DeviceMemory, op: &Op, step: &Step) -> Result {
        let Some(image) = Image::of(worker, memory, op, step) else { return Ok(()) };
        let faulty = self.locate(worker, &image);
        self.colour.iter_mut().for_each(|component| component.start(false));
        for corner in 0..image.corners() {
            let mut lanes = self.aim(&mut worker.control, &image, corner);
            self.fetch(worker, memory, &image, &mut lanes)?;
            self.add_corner(worker, &image, &lanes, corner);
            worker.control.masks.recycle(lanes);
        }
        for component in &mut self.colour {
            let words = &mut component.value.words_mut::<u32>()[worker.control.mask.range()];
            let faults = if faulty { &self.faults[..] } else { &[] };
            for (word, _) in words.iter_mut().zip(faults).filter(|&(_, &fault)| fault != 0) {
                *word = u32::from_le_bytes([POISON; 4]);
            }
            if image.texel == Scalar::F16 {
                words.iter_mut().for_each(|word| *word = half_from_f32(f32::from_bits(*word)));
            }
        }
        worker.commit_all(&mut self.colour, &step.outputs);
        Ok(())
    }

    /// Reads the words of these lanes' pixels.
    fn fetch(&mut self, worker: &mut Worker, memory: &mut DeviceMemory, image: &Image, lanes: &mut Mask) -> Result {
        let (size, count) = image.layout.format.words();
        self.words[..count].iter_mut().for_each(|word| word.start(false));
        let accesses = self.resolve(memory, image, lanes);
        for access in &accesses {
            memory.watch_image(worker, access, image.request)?;
            memory.admit(worker, access, image.request, memory.order.record(image.request.site))?;
            if (size, count) != (4, 4) || memory.objects.gather_four(access, 0, &mut self.words).is_none() {
                for (index, word) in self.words[..count].iter_mut().enumerate() {
                    memory.objects.gather(worker, access, Part::nth(index, size), word, false);
                }
            }
        }
        memory.recycled.push(accesses);
        Ok(())
    }

    /// Adds the pixels of the lanes that `fetched` one to the colour, and the border in the other running lanes.
    fn add_corner(&mut self, worker: &mut Worker, image: &Image, fetched: &Mask, corner: usize) {
        let running = &worker.control.mask;
        let (format, range) = (image.layout.format, running.range());
        for (index, component) in self.colour.iter_mut().enumerate() {
            let (field, result) = (format.field_of(index), &mut component.value.words_mut::<u32>()[range.clone()]);
            self.decoded.resize(range.len(), 0);
            let decoded = if image.corners() == 1 { &mut *result } else { &mut self.decoded[..] };
            match field {
                Some(field) => field.decode(&self.words[field.word].value.words()[range.clone()], decoded),
                None => decoded.fill(format.opaque_black()[index]),
            }
            if fetched.count() != running.count() {
                fill_border(decoded, &self.touches.words()[range.clone()], format.border()[index]);
            }
            if image.corners() > 1 {
                accumulate(result, &self.decoded, &self.weights, corner == 0);
            }
            if let Some(field) = field {
                let word = &self.words[field.word];
                component.inherit_uninit(image.texel.mask(), word, field.bits(), fetched, &mut worker.origins);
            }
        }
    }
}

/// Replaces the values of the lanes that touch no pixel with the border, without a branch.
fn fill_border(values: &mut [u32], touches: &[u32], border: u32) {
    for (value, &touches) in values.iter_mut().zip(touches) {
        *value = border ^ (border ^ *value) & touches.wrapping_neg();
    }
}

/// Adds each weighted value to its sum. The `first` corner starts the sums from zero.
fn accumulate(sums: &mut [u32], values: &[u32], weights: &[f32], first: bool) {
    let kept = if first { 0 } else { u32::MAX };
    vectorise!({
        for (sum, (&value, &weight)) in sums.iter_mut().zip(values.iter().zip(weights)) {
            *sum = (f32::from_bits(*sum & kept) + weight * f32::from_bits(value)).to_bits();
        }
    });
}
