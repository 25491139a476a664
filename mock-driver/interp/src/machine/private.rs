//! A short way for the commonest access to a private variable: whole words, at one offset in every lane.
//!
//! The lanes' copies of such a word are side by side, and nothing else can touch them, so it is one plain copy.

use std::ops::Range;

use clrig_compiler::ir::AddressSpace;

use super::Machine;
use super::words::all_defined;
use crate::lanes::vectorised;
use crate::plan::{Slot, Step};

/// The running lanes' copies of some consecutive words of a variable.
struct Rows {
    store: usize,
    first: Range<usize>,
    pitch: usize,
}

impl Rows {
    #[inline(always)]
    fn nth(&self, word: usize) -> Range<usize> {
        self.first.start + word * self.pitch..self.first.end + word * self.pitch
    }
}

impl Machine<'_> {
    #[inline(always)]
    fn rows(&self, pointer: Slot, size: usize, count: usize, align: u32) -> Option<Rows> {
        let pointer = self.register(pointer);
        let address = pointer.value.uniform().filter(|_| size >= 4 && pointer.shade.is_zero())?;
        let object = &self.objects.list[self.objects.find(address)?];
        let offset = address.wrapping_sub(object.base);
        let fits = offset <= object.size.checked_sub(size * count)? as u64 && address & u64::from((align - 1) | 3) == 0;
        let (lanes, pitch) = (self.mask.range(), self.objects.lanes * 4);
        (fits && object.space == AddressSpace::Private).then(|| {
            let row = offset as usize / 4 * pitch;
            Rows { store: object.store, first: row + lanes.start * 4..row + lanes.end * 4, pitch }
        })
    }

    /// Leaves components of this size in the spare registers, if this is such an access and all is initialised.
    #[inline(always)]
    pub(super) fn load_private(&mut self, size: usize, align: u32, step: &Step) -> Option<()> {
        let (rows, lanes) = (self.rows(step.inputs[0], size, step.outputs.len(), align)?, self.mask.range());
        let memory = &mut *self.objects.stores[rows.store].memory;
        memory.settle();
        let row = |word: usize| {
            let marks = memory.doubtful_marks(rows.nth(word));
            (marks.is_empty() || all_defined(marks)).then(|| &memory.bytes()[rows.nth(word)])
        };
        for (index, result) in self.spare[..step.outputs.len()].iter_mut().enumerate() {
            result.start(size == 8);
            if size == 8 {
                join(&mut result.value.words_mut()[lanes.clone()], row(index * 2)?, row(index * 2 + 1)?);
            } else {
                let words = &mut result.value.words_mut::<u32>()[lanes.clone()];
                bytemuck::must_cast_slice_mut(words).copy_from_slice(row(index)?);
            }
        }
        Some(())
    }

    /// Stores components of this size, if this is such an access, of initialised values, by lanes that have no gaps.
    #[inline(always)]
    pub(super) fn store_private(&mut self, size: usize, align: u32, step: &Step) -> Option<()> {
        let (values, lanes) = (&step.inputs[1..], self.mask.range());
        let rows = self.rows(step.inputs[0], size, values.len(), align)?;
        (self.mask.is_dense() && values.iter().all(|&slot| self.register(slot).shade.is_zero())).then_some(())?;
        let memory = &mut *self.objects.stores[rows.store].memory;
        for (index, &slot) in values.iter().enumerate() {
            let value = &mut self.registers[slot as usize].value;
            value.spread(size == 8);
            if size == 8 {
                for half in 0..2 {
                    split(memory.overwrite(rows.nth(index * 2 + half)), &value.words()[lanes.clone()], half * 32);
                }
            } else {
                let words = &value.words::<u32>()[lanes.clone()];
                memory.overwrite(rows.nth(index)).copy_from_slice(bytemuck::must_cast_slice(words));
            }
        }
        Some(())
    }
}

fn join(words: &mut [u64], low: &[u8], high: &[u8]) {
    vectorised(
        #[inline(always)]
        move || {
            for (word, (&low, &high)) in words.iter_mut().zip(low.as_chunks().0.iter().zip(high.as_chunks().0)) {
                *word = u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32;
            }
        },
    );
}

fn split(halves: &mut [u8], words: &[u64], shift: usize) {
    vectorised(
        #[inline(always)]
        move || {
            for (half, word) in halves.as_chunks_mut().0.iter_mut().zip(words) {
                *half = ((word >> shift) as u32).to_le_bytes();
            }
        },
    );
}
