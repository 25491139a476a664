//! Writes of images: the colour becomes the words of a pixel, which are stored as any others are.

use clrig_compiler::ir::Scalar;

use super::WORDS;
use crate::alu::half_to_f32;
use crate::check::uninitialised::{Shade, all_bytes};
use crate::image::Format;
use crate::machine::Machine;
use crate::machine::access::Source;
use crate::machine::address::Mode;
use crate::memory::OutOfMemory;
use crate::plan::{Slot, Step};

impl Machine<'_> {
    pub(in crate::machine) fn write_image(&mut self, texel: Scalar, step: &Step) -> Result<(), OutOfMemory> {
        let Some(image) = self.image(Mode::Write, step) else { return Ok(()) };
        let (axes, components) = step.inputs[1..].split_at(image.layout.kind.coordinates());
        self.locate(&image, texel, Scalar::I32, axes);
        let mut lanes = self.aim(&image, 0);
        let reaches = self.reach_pixels(&image, &mut lanes);
        self.masks.recycle(lanes);
        let mut writing = self.begin_writing_to(reaches, image.request)?;
        self.encode(image.layout.format, texel, components);
        let (size, count) = image.layout.format.words();
        (0..count).for_each(|word| self.write_part(&mut writing, word * size, size, Source::Spare(WORDS + word)));
        self.recycle(writing.reaches);
        Ok(())
    }

    /// Leaves the words of each lane's pixel in spare registers.
    fn encode(&mut self, format: Format, texel: Scalar, components: &[Slot]) {
        let ((size, count), range) = (format.words(), self.mask.range());
        for word in &mut self.spare[WORDS..WORDS + count] {
            word.start(false);
            word.value.words_mut::<u32>()[range.clone()].fill(0);
        }
        for field in format.fields() {
            let Some(component) = field.source() else { continue };
            let (source, word) =
                (&mut self.registers[components[component] as usize], &mut self.spare[WORDS + field.word]);
            source.value.spread(false);
            let mut values = &source.value.words::<u32>()[range.clone()];
            if texel == Scalar::F16 {
                self.pixels.decoded.clear();
                self.pixels.decoded.extend(values.iter().map(|&bits| half_to_f32(bits).to_bits()));
                values = &self.pixels.decoded;
            }
            field.encode(values, &mut word.value.words_mut()[range.clone()]);
            if source.is_shaded(&self.mask) {
                for lane in self.mask.iter().filter(|&lane| source.get(lane).1 != Shade::CLEAN) {
                    word.set_shade(lane, source.get(lane).1.in_bytes(all_bytes(size)));
                }
            }
        }
    }
}
