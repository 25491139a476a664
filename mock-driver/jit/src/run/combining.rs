//! Gathers a thread's atomics on global memory, so that threads seldom contend for a variable.
//!
//! That is right for atomics whose results are unused and which commute, since their cells let nothing else touch the
//! variable during the launch.

use clrig_interp::tier::combine_atomically;

use super::shadow::Allocation;
use crate::context::Atomic;

/// The number of variables for which an operand can be held back.
const ENTRIES: usize = 512;

/// An operand that stands for several atomics on one variable.
#[derive(Clone, Copy)]
pub struct Pending {
    pub allocation: usize,
    pub offset: u32,
    pub atomic: Atomic,
    pub operand: u64,
}

#[derive(Default)]
pub struct Combining(Vec<Option<Pending>>);

impl Pending {
    fn apply(self, allocations: &[Allocation]) -> Option<()> {
        let Atomic { op, ty, .. } = self.atomic;
        allocations[self.allocation]
            .bytes
            .update(self.offset as usize, ty.size(), |old| combine_atomically(op, ty, old, self.operand))
    }
}

impl Combining {
    /// Holds an atomic back. `admit` is called unless one that is held back already has shown it to be legal.
    #[inline(always)]
    pub fn add(&mut self, new: Pending, allocations: &[Allocation], admit: impl FnOnce() -> Option<()>) -> Option<()> {
        if self.0.is_empty() {
            self.0 = vec![None; ENTRIES];
        }
        match &mut self.0[(new.offset as usize / 4 + new.allocation * 97) % ENTRIES] {
            Some(held)
                if (held.allocation, held.offset, held.atomic.class)
                    == (new.allocation, new.offset, new.atomic.class) =>
            {
                held.operand =
                    combine_atomically(new.atomic.op, new.atomic.ty, held.operand, new.operand) & new.atomic.ty.mask();
                Some(())
            }
            entry => {
                admit()?;
                entry.replace(new).map_or(Some(()), |old| old.apply(allocations))
            }
        }
    }

    pub fn flush(&mut self, allocations: &[Allocation]) -> Option<()> {
        self.0.drain(..).flatten().try_for_each(|pending| pending.apply(allocations))
    }
}
