//! Gives a thread its own copy of a launch's objects, and takes over what it has written there.

use std::borrow::Cow;

use clrig_compiler::ir::AddressSpace;

use super::objects::{Allocation, HeldMemory, Objects};
use crate::check::footprint::Touched;
use crate::launch::Footprint;
use crate::memory::{Memory, Result};
use crate::origin::UninitOrigin;

/// For each allocation whose accesses were noted, what one thread has touched, and its copy if it had one.
pub(crate) struct Touches(Vec<Option<(Footprint, Option<Memory>)>>);

impl Touches {
    pub fn footprint(&self, allocation: usize) -> Option<&Footprint> {
        self.0[allocation].as_ref().map(|(footprint, _)| footprint)
    }
}

impl Allocation<'_> {
    fn needs_copy(&self) -> bool {
        self.may_change && self.space != AddressSpace::Constant
    }
}

impl<'a> Objects<'a> {
    /// Starts noting the bytes that are touched, in all the global memory that the kernel can change.
    pub fn note_touches(&mut self) {
        for allocation in &mut self.allocations {
            if allocation.may_change && allocation.space == AddressSpace::Global && allocation.touched.is_none() {
                allocation.touched = Some(Box::new(Touched::new(allocation.memory.size())));
            }
        }
    }

    /// Stops that again, except in the first `kept` allocations.
    pub fn forget_touches(&mut self, kept: usize) {
        self.allocations[kept..].iter_mut().for_each(|allocation| allocation.touched = None);
    }

    /// Returns the size of a copy, unless what has happened so far rules out running the other batches elsewhere.
    pub fn bytes_to_copy(&self) -> Option<usize> {
        let is_followed = |Allocation { touched, history, may_change, .. }: &Allocation| match touched {
            Some(touched) if *may_change => !touched.has_atomic_writes(),
            _ => !may_change && history.as_ref().is_none_or(|history| !history.has_writes()),
        };
        let mut global = self.allocations.iter().filter(|allocation| allocation.space == AddressSpace::Global);
        let copied = self.allocations.iter().filter(|allocation| allocation.needs_copy());
        (self.aliases.is_none() && global.all(is_followed)).then(|| copied.map(|it| it.memory.size()).sum())
    }

    /// Fills this empty table with the objects of another. What the kernel cannot change is only borrowed.
    pub fn copy(&mut self, original: &'a Objects) -> Result {
        self.copy_table(original);
        for allocation in &original.allocations {
            let memory = match allocation.needs_copy() {
                true => Cow::Owned(allocation.memory.try_clone()?),
                false => Cow::Borrowed(&*allocation.memory),
            };
            let added = self.add_allocation(HeldMemory::Copied(memory), allocation.space);
            self.allocations[added].may_change = allocation.may_change;
            self.allocations[added].touched =
                allocation.touched.as_ref().map(|_| Box::new(Touched::new(allocation.memory.size())));
        }
        Ok(())
    }

    /// Ends the work on a copy. Fails if it has written where that was not foreseen, or has left an undefined
    /// result whose origin `is_new`, since the finding for that would name the first work-item to which it happened.
    pub fn take_touches(&mut self, is_new: &dyn Fn(&UninitOrigin) -> bool) -> Option<Touches> {
        let touches = self.allocations.drain(..).map(|Allocation { memory, space, history, may_change, touched }| {
            let is_surprise = !may_change && history.is_some_and(|history| history.has_writes());
            let Some(footprint) = touched.map(|touched| touched.into_footprint()) else {
                return (space != AddressSpace::Global || !is_surprise).then_some(None);
            };
            let has_result = footprint.written.iter().any(|bytes| memory.has_undefined_result(bytes.clone(), is_new));
            let copy = if let HeldMemory::Copied(Cow::Owned(copy)) = memory { Some(copy) } else { None };
            (!is_surprise && !has_result).then_some(Some((footprint, copy)))
        });
        touches.collect::<Option<_>>().map(Touches)
    }

    /// Returns what has been touched of each allocation, if its accesses are noted.
    pub fn footprints_so_far(&self) -> Vec<Option<Footprint>> {
        self.allocations.iter().map(|allocation| Some(allocation.touched.clone()?.into_footprint())).collect()
    }

    /// Counts accesses to each allocation as made here.
    pub fn include(&mut self, footprints: Vec<Footprint>) {
        for (allocation, footprint) in self.allocations.iter_mut().zip(footprints) {
            allocation.touched.iter_mut().zip([footprint]).for_each(|(touched, footprint)| touched.include(footprint));
        }
    }

    /// Makes the writes of a thread in the launch's own memory, and counts its accesses as made here.
    pub fn take_over(&mut self, touches: Touches) {
        for (allocation, touches) in self.allocations.iter_mut().zip(touches.0) {
            let (Some(touched), Some((footprint, copy))) = (&mut allocation.touched, touches) else { continue };
            if let Some(copy) = copy {
                footprint
                    .written
                    .iter()
                    .for_each(|bytes| allocation.memory.copy_from(bytes.start, &copy, bytes.clone()));
            }
            touched.include(footprint);
        }
    }
}
