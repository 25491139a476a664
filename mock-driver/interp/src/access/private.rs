//! Private variables: their declaration, and a fast path for their commonest access.
//!
//! One allocation holds the copies of a private variable for all lanes, interleaved. Its first *row* has the first four
//! bytes of every lane's copy, its second row has the next four, and so on. When all lanes access whole words at the
//! same offset, as in `a[i]` with a common `i`, each word is one plain copy of a row. Private memory needs no race
//! check.

use std::ops::Range;

use clrig_compiler::ir::{AddressSpace, VariableId};

use super::objects::Objects;
use super::words::all_defined;
use crate::lanes::vectorise;
use crate::plan::Step;
use crate::pointer;
use crate::worker::{Control, Register, Worker};

/// The running lanes' copies of some consecutive words of a variable.
struct Rows {
    allocation: usize,
    /// The bytes that hold the first word.
    first: Range<usize>,
    /// The bytes from one row to the next.
    pitch: usize,
}

impl Rows {
    #[inline(always)]
    fn nth(&self, word: usize) -> Range<usize> {
        self.first.start + word * self.pitch..self.first.end + word * self.pitch
    }
}

impl Objects<'_> {
    /// Makes the running lanes' copies of a private variable uninitialised, as they are at its declaration.
    pub fn declare(&mut self, variable: VariableId, control: &mut Control) {
        let Some(object) = self.find(pointer::to_variable(variable)) else { return };
        let memory = &mut *self.allocations[self.list[object].allocation].memory;
        let (size, lanes) = (memory.size(), control.mask.range());
        if control.all_are_running() {
            memory.forget(0..size);
        } else {
            for row in (0..size).step_by(self.lanes * 4) {
                if control.mask.is_dense() {
                    memory.forget(row + lanes.start * 4..row + lanes.end * 4);
                } else {
                    control.mask.iter().for_each(|lane| memory.forget(row + lane * 4..row + lane * 4 + 4));
                }
            }
        }
        control.charge(size / 256);
    }

    /// Locates `count` components of this size at the step's pointer, if the access can take the fast path.
    #[inline(always)]
    fn rows(&self, worker: &Worker, size: usize, count: usize, align: u32, step: &Step) -> Option<Rows> {
        let pointer = &worker.registers[step.inputs[0]];
        let address = pointer.value.uniform().filter(|_| size >= 4 && pointer.uninit.is_zero())?;
        let object = &self.list[self.find(address)?];
        let offset = address.wrapping_sub(object.base);
        let fits = offset <= object.size.checked_sub(size * count)? as u64 && address & u64::from((align - 1) | 3) == 0;
        let (lanes, pitch) = (worker.control.mask.range(), self.lanes * 4);
        let is_watched = || worker.launch.plan.watches.at(step.site).is_some();
        (fits && object.space == AddressSpace::Private && !is_watched()).then(|| {
            let row = offset as usize / 4 * pitch;
            Rows { allocation: object.allocation, first: row + lanes.start * 4..row + lanes.end * 4, pitch }
        })
    }

    /// Loads components of this size by the fast path. Fails if that does not apply or some byte is uninitialised.
    #[inline(always)]
    pub fn load_private(
        &mut self,
        worker: &Worker,
        into: &mut [Register],
        size: usize,
        align: u32,
        step: &Step,
    ) -> Option<()> {
        let (rows, lanes) = (self.rows(worker, size, into.len(), align, step)?, worker.control.mask.range());
        let memory = &mut *self.allocations[rows.allocation].memory;
        memory.settle();
        let row = |word: usize| {
            let marks = memory.doubtful_marks(rows.nth(word));
            (marks.is_empty() || all_defined(marks)).then(|| &memory.bytes()[rows.nth(word)])
        };
        for (index, result) in into.iter_mut().enumerate() {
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

    /// Stores components of this size by the fast path. Fails if that does not apply, if a value is uninitialised, or
    /// if the running lanes have gaps between them.
    #[inline(always)]
    pub fn store_private(&mut self, worker: &mut Worker, size: usize, align: u32, step: &Step) -> Option<()> {
        let (values, lanes) = (&step.inputs[1..], worker.control.mask.range());
        let rows = self.rows(worker, size, values.len(), align, step)?;
        (worker.control.mask.is_dense() && values.iter().all(|&slot| worker.registers[slot].uninit.is_zero()))
            .then_some(())?;
        let memory = &mut *self.allocations[rows.allocation].memory;
        for (index, &slot) in values.iter().enumerate() {
            let value = &mut worker.registers[slot].value;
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

/// Makes each lane's 64 bits from the two rows that hold their halves.
fn join(words: &mut [u64], low: &[u8], high: &[u8]) {
    vectorise!({
        for (word, (&low, &high)) in words.iter_mut().zip(low.as_chunks().0.iter().zip(high.as_chunks().0)) {
            *word = u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32;
        }
    });
}

/// Fills a row with one half of the 64 bits of each lane.
fn split(halves: &mut [u8], words: &[u64], shift: usize) {
    vectorise!({
        for (half, word) in halves.as_chunks_mut().0.iter_mut().zip(words) {
            *half = ((word >> shift) as u32).to_le_bytes();
        }
    });
}
