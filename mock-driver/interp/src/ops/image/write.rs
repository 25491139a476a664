//! Writes of images. The colour becomes the words of a pixel, which are stored as any other words are.

use clrig_compiler::ir::{Op, Scalar};

use super::{Image, Pixels};
use crate::access::{DeviceMemory, Source};
use crate::alu::half_to_f32;
use crate::memory::Result;
use crate::object::Part;
use crate::plan::Step;
use crate::worker::Worker;

impl Pixels {
    /// Runs a `write_image*` function.
    pub fn write(&mut self, worker: &mut Worker, memory: &mut DeviceMemory, op: &Op, step: &Step) -> Result {
        let Some(image) = Image::of(worker, memory, op, step) else { return Ok(()) };
        let colour = &step.inputs[1 + image.axes.len()..];
        self.locate(worker, &image);
        let mut lanes = self.aim(&mut worker.control, &image, 0);
        let accesses = self.resolve(memory, &image, &mut lanes);
        worker.control.masks.recycle(lanes);
        accesses.iter().try_for_each(|access| memory.watch_image(worker, access, image.request))?;
        let mut write = memory.begin_write(worker, accesses, image.request)?;

        let ((size, count), range) = (image.layout.format.words(), worker.control.mask.range());
        for word in &mut self.words[..count] {
            word.start(false);
            word.value.words_mut::<u32>()[range.clone()].fill(0);
        }
        for field in image.layout.format.fields() {
            let Some(component) = field.source() else { continue };
            let (source, word) = (&mut worker.registers[colour[component]], &mut self.words[field.word]);
            source.value.spread(false);
            let mut values = &source.value.words::<u32>()[range.clone()];
            if image.texel == Scalar::F16 {
                self.decoded.clear();
                self.decoded.extend(values.iter().map(|&bits| half_to_f32(bits).to_bits()));
                values = &self.decoded;
            }
            field.encode(values, &mut word.value.words_mut()[range.clone()]);
            word.inherit_uninit(field.bits(), source, u64::MAX, &worker.control.mask, &mut worker.origins);
        }

        for (index, word) in self.words[..count].iter_mut().enumerate() {
            memory.write_part(worker, &mut write, Part::nth(index, size), Source::Scratch(word));
        }
        memory.recycled.push(write.accesses);
        Ok(())
    }
}
