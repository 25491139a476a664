//! Reads of images: each corner of the filter is fetched for all lanes at once, a channel at a time.

use clrig_compiler::ir::Scalar;

use super::{Image, WORDS};
use crate::alu::half_from_f32;
use crate::check::stamp::Stamp;
use crate::check::uninitialised::{Shade, all_bytes};
use crate::lanes::{Mask, vectorised};
use crate::machine::Machine;
use crate::machine::address::Mode;
use crate::memory::{OutOfMemory, POISON};
use crate::plan::Step;

impl Machine<'_> {
    pub(in crate::machine) fn read_image(
        &mut self,
        sampled: bool,
        coordinate: Scalar,
        texel: Scalar,
        step: &Step,
    ) -> Result<(), OutOfMemory> {
        let Some(mut image) = self.image(Mode::Read, step) else { return Ok(()) };
        if sampled {
            self.require_initialised(step.inputs[1], step.site, "a sampler");
        }
        image.sampler = sampled.then(|| self.register(step.inputs[1]).value.get(self.mask.first()) as u32);
        let faulty = self.locate(&image, texel, coordinate, &step.inputs[1 + usize::from(sampled)..]);
        let (corners, range) = (image.corners(), self.mask.range());
        self.spare[..4].iter_mut().for_each(|component| component.start(false));
        for corner in 0..corners {
            let mut fetching = self.aim(&image, corner);
            self.fetch(&image, &mut fetching)?;
            self.add_corner(&image, &fetching, corner, texel);
            self.masks.recycle(fetching);
        }
        for component in &mut self.spare[..4] {
            let words = &mut component.value.words_mut::<u32>()[range.clone()];
            let faults = if faulty { &self.pixels.faults[..] } else { &[] };
            for (word, _) in words.iter_mut().zip(faults).filter(|&(_, &fault)| fault != 0) {
                *word = u32::from_le_bytes([POISON; 4]);
            }
            if texel == Scalar::F16 {
                words.iter_mut().for_each(|word| *word = half_from_f32(f32::from_bits(*word)));
            }
        }
        self.commit_all(&step.outputs);
        Ok(())
    }

    /// Reads the words of these lanes' pixels into spare registers.
    fn fetch(&mut self, image: &Image, lanes: &mut Mask) -> Result<(), OutOfMemory> {
        let (size, count) = image.layout.format.words();
        self.spare[WORDS..WORDS + count].iter_mut().for_each(|word| word.start(false));
        let reaches = self.reach_pixels(image, lanes);
        for reach in &reaches {
            self.admit(reach, image.request, Stamp::new(self.order.now(), image.request.site))?;
            if (size, count) != (4, 4) || self.gather_four(reach, 0, WORDS).is_none() {
                (0..count).for_each(|word| self.gather(reach, word * size, size, WORDS + word, false));
            }
        }
        self.recycle(reaches);
        Ok(())
    }

    /// Adds the fetched pixels to the result, and the border in the lanes that fetched none.
    fn add_corner(&mut self, image: &Image, fetched: &Mask, corner: usize, texel: Scalar) {
        let (format, range) = (image.layout.format, self.mask.range());
        let (components, words) = self.spare.split_at_mut(WORDS);
        for (index, component) in components.iter_mut().enumerate() {
            let (field, result) = (format.field_of(index), &mut component.value.words_mut::<u32>()[range.clone()]);
            self.pixels.decoded.resize(range.len(), 0);
            let decoded = if image.corners() == 1 { &mut *result } else { &mut self.pixels.decoded[..] };
            match field {
                Some(field) => field.decode(&words[field.word].value.words()[range.clone()], decoded),
                None => decoded.fill(format.opaque_black()[index]),
            }
            if fetched.count() != self.mask.count() {
                fill_border(decoded, &self.pixels.fetches.words()[range.clone()], format.border()[index]);
            }
            if image.corners() > 1 {
                accumulate(result, &self.pixels.decoded, &self.pixels.weights, corner == 0);
            }
            let Some(word) = field.map(|field| &words[field.word]).filter(|word| !word.shade.is_zero()) else {
                continue;
            };
            for lane in fetched.iter().filter(|&lane| word.get(lane).1 != Shade::CLEAN) {
                component.set_shade(lane, word.get(lane).1.in_bytes(all_bytes(texel.size())));
            }
        }
    }
}

fn fill_border(values: &mut [u32], fetches: &[u32], border: u32) {
    for (value, &fetches) in values.iter_mut().zip(fetches) {
        *value = border ^ (border ^ *value) & fetches.wrapping_neg();
    }
}

fn accumulate(sums: &mut [u32], values: &[u32], weights: &[f32], first: bool) {
    let kept = if first { 0 } else { u32::MAX };
    vectorised(
        #[inline(always)]
        move || {
            for (sum, (&value, &weight)) in sums.iter_mut().zip(values.iter().zip(weights)) {
                *sum = (f32::from_bits(*sum & kept) + weight * f32::from_bits(value)).to_bits();
            }
        },
    );
}
