//! `async_work_group_copy` and `wait_group_events`.
//!
//! The bytes are copied at once. Until the wait, touching the destination or writing the source is a defect.

use clrig_compiler::ir::GroupScope;

use super::address::{Mode, Reach, Request};
use super::{Description, Machine};
use crate::check::stamp::Stamp;
use crate::check::uninitialised::Shade;
use crate::defect::DefectKind;
use crate::lanes::Places;
use crate::memory::OutOfMemory;
use crate::plan::Step;

/// Evenly spaced elements of one object.
#[derive(Clone, Copy)]
struct Elements {
    object: usize,
    store: usize,
    first: usize,
    count: usize,
    size: usize,
    /// In bytes.
    stride: usize,
}

impl Elements {
    fn offset(&self, index: usize) -> usize {
        self.first + index * self.stride
    }

    fn overlaps(&self, offset: usize, size: usize) -> bool {
        // The first element that ends after the offset.
        let index = (offset + 1).saturating_sub(self.first + self.size).div_ceil(self.stride.max(1));
        index < self.count && self.offset(index) < offset + size && offset < self.offset(index) + self.size
    }
}

/// A copy that has not been waited for.
pub(super) struct PendingCopy {
    event: u64,
    site: u32,
    /// The destination and the source, unless nothing was copied.
    sides: Option<[Elements; 2]>,
}

impl Machine<'_> {
    pub(super) fn async_copy(&mut self, size: usize, step: &Step) -> Result<(), OutOfMemory> {
        let met = self.meet(GroupScope::WorkGroup, "an asynchronous copy", &step.inputs, step.site);
        let [to, from, count, to_stride, from_stride, event] =
            std::array::from_fn(|index| self.register(step.inputs[index]).value.get(self.mask.first()));
        let request = |mode| Request { mode, size, align: 1, site: step.site };
        let mut sides = None;
        if count > 0
            && let Some(source) = self.elements(from, count, from_stride, request(Mode::Read))
            && let Some(destination) = self.elements(to, count, to_stride, request(Mode::Write))
        {
            if met {
                self.admit_elements(source, request(Mode::Read))?;
                self.admit_elements(destination, request(Mode::Write))?;
            }
            if let Ok([to, from]) = self.objects.stores.get_disjoint_mut([destination.store, source.store]) {
                for index in 0..source.count {
                    let at = source.offset(index);
                    to.memory.copy_from(destination.offset(index), &from.memory, at..at + size);
                }
            }
            self.charge(source.count * 8);
            sides = Some([destination, source]);
        }
        self.copies_begun += 1;
        let event = if event != 0 { event } else { self.copies_begun };
        self.charge(self.copies.len());
        self.copies.extend(met.then_some(PendingCopy { event, site: step.site, sides }));
        self.write_uniform(step.outputs[0], event, Shade::CLEAN);
        Ok(())
    }

    /// One side of a copy, if all of it is within bounds.
    fn elements(&mut self, pointer: u64, count: u64, stride: u64, request: Request) -> Option<Elements> {
        let stride = stride.saturating_mul(request.size as u64);
        let extent = (count - 1).saturating_mul(stride).saturating_add(request.size as u64);
        let size = usize::try_from(extent).unwrap_or(usize::MAX);
        let (object, first) = self.resolve_one(pointer, self.mask.first(), Request { size, ..request })?;
        let store = self.objects.list[object].store;
        let count = if stride == 0 { count.min(1 << 24) } else { count };
        Some(Elements { object, store, first, count: count as usize, size: request.size, stride: stride as usize })
    }

    /// The copy is nobody's in the group, so it races with any access since the last barrier. What comes after the wait
    /// is in order with it, which an access at the batch's start is too.
    fn admit_elements(&mut self, elements: Elements, request: Request) -> Result<(), OutOfMemory> {
        let stamp = Stamp::new(self.order.start(), request.site);
        let (count, size) = if elements.stride == elements.size {
            (1, elements.count * elements.size)
        } else {
            (elements.count, elements.size)
        };
        for lane in [self.mask.first(), self.mask.range().end - 1] {
            for index in 0..count {
                let reach = Reach { object: elements.object, places: Places::single(lane, elements.offset(index)) };
                self.admit(&reach, Request { size, ..request }, stamp)?;
            }
        }
        Ok(())
    }

    pub(super) fn wait_events(&mut self, step: &Step) -> Result<(), OutOfMemory> {
        self.meet(GroupScope::WorkGroup, "a wait for asynchronous copies", &step.inputs[..1], step.site);
        let count = (self.register(step.inputs[0]).value.get(self.mask.first()) as i32).max(0) as usize;
        if count == 0 {
            return Ok(());
        }
        let reaches =
            self.resolve(step.inputs[1], Request { mode: Mode::Read, size: count * 8, align: 8, site: step.site });
        for index in 0..if reaches.is_empty() { 0 } else { count } {
            self.read_part(&reaches, index * 8, 8, 0);
            let (event, shade) = self.spare[0].get(self.mask.first());
            if !shade.is_clean() {
                self.report(DefectKind::Uninitialised, step.site, self.mask.first(), |machine| {
                    Description::new("a wait is given an uninitialised event").with([machine.taints.get(shade).note()])
                });
            }
            self.copies.retain(|copy| copy.event != event);
        }
        self.recycle(reaches);
        Ok(())
    }

    /// Reports the lanes of an access that disturb a pending copy.
    pub(super) fn check_copies(&mut self, reach: &Reach, request: Request) {
        let object = self.objects.list[reach.object];
        self.charge(self.copies.len());
        for index in 0..self.copies.len() {
            let PendingCopy { site, sides: Some([destination, source]), .. } = self.copies[index] else { continue };
            let sides = [(destination, "writing"), (source, "reading")];
            for (side, doing) in sides.into_iter().take(if request.mode == Mode::Read { 1 } else { 2 }) {
                if side.store != object.store {
                    continue;
                }
                self.charge(reach.places.count());
                for (lane, offset) in reach.places.iter().filter(|&(_, offset)| side.overlaps(offset, request.size)) {
                    self.report(DefectKind::AsyncCopy, request.site, lane, |machine| {
                        let (action, offset) = (request.action(), offset - object.start);
                        let message = |name: &str| {
                            format!(
                                "{action} at offset {offset} of {name}, which an asynchronous copy may still be {doing}"
                            )
                        };
                        machine
                            .describe(&object, message)
                            .with([machine.note("this copy has not been waited for", site)])
                    });
                }
            }
        }
    }

    pub(super) fn check_copies_ended(&mut self) {
        for copy in std::mem::take(&mut self.copies) {
            self.report(DefectKind::AsyncCopy, copy.site, 0, |_| {
                Description::new("the kernel ends without waiting for an asynchronous copy")
            });
        }
    }
}
