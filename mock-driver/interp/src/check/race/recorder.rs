//! Compares one instruction's access with the tables of the exact record, lane by lane, and enters it there.

use std::ops::Range;

use super::access::{BatchAccess, Conflict};
use super::order::{BarrierOrder, HappensBefore};
use super::record::{AccessRecord, Flag};
use super::semantics::Space;
use super::table::{PAGE, Table};
use super::traits::{TRACKED_BYTES, Traits, TraitsOf};
use crate::defect::Excuse;
use crate::memory::Result;

/// When offsets are scattered, the cell of the lane that is this far ahead is fetched into the cache.
const LOOK_AHEAD: usize = 32;

/// A table of earlier accesses, with which an access is compared.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub table: &'a Table,
    /// The traits of the accesses if they are reads, and nothing if they are writes.
    pub read: Option<Traits>,
    pub is_spilled: bool,
}

/// Decides whether an access races with earlier ones, and whether anything excuses that.
pub(super) struct Judge<'a> {
    pub access: BatchAccess<'a>,
    /// How many bytes past its offset each lane's access starts.
    pub delta: usize,
    pub traits: Traits,
    pub traits_of: TraitsOf<'a>,
    /// A cell has `1 << shift` bytes.
    pub shift: u32,
    pub order: &'a HappensBefore,
    pub barriers: BarrierOrder,
    pub space: Space,
    pub found: &'a mut Vec<Conflict>,
}

impl Judge<'_> {
    /// Finds the races with the accesses in a table, and records nothing.
    pub fn compare(&mut self, side: Side) {
        if side.table.is_empty() {
            return;
        }
        let (BatchAccess { offsets, size, .. }, barriers) = (self.access, self.barriers);
        let (shift, delta) = (self.shift, self.delta);
        let mut visit = |cell, lane| {
            let earlier = side.table.get(cell);
            if !barriers.precedes(earlier, lane) {
                self.judge(cell, lane, earlier, side.read, side.is_spilled);
            }
        };
        match offsets.runs(size) {
            Some(runs) if size >> shift == 1 => runs.for_each_row(|lane, offset| {
                let first = offsets.lanes().start + lane;
                for (cell, lanes) in pages((offset as usize + delta) >> shift, first..first + runs.width()) {
                    if lanes.len() < PAGE || !passes(side.table, barriers, cell, lanes.start) {
                        (cell..).zip(lanes).for_each(|(cell, lane)| visit(cell, lane));
                    }
                }
            }),
            _ => offsets.for_each(|lane, offset| {
                ((offset + delta) >> shift..(offset + delta + size) >> shift).for_each(|cell| visit(cell, lane));
            }),
        }
    }

    /// Notes a conflict if this lane races with an earlier access to a cell. `read` and `is_spilled` describe the
    /// [`Side`] that the earlier access is from.
    #[inline(never)]
    fn judge(&mut self, cell: usize, lane: usize, earlier: AccessRecord, read: Option<Traits>, is_spilled: bool) {
        let (offset, earlier_wrote) = (cell << self.shift, read.is_none());
        if !self.conflicts(earlier, earlier_wrote) || self.order.precedes(earlier, lane, self.space) {
            return;
        }
        let reader = if self.access.writes { read } else { Some(self.traits) };
        let excuse = if self.mixes_scopes(earlier) {
            Some(Excuse::MixedScopes)
        } else if reader.is_some_and(|reader| reader.used_within(offset % TRACKED_BYTES, 1 << self.shift) == 0) {
            Some(Excuse::Unused)
        } else if read.is_some_and(|read| read.completes) && self.order.has_met_since(earlier) {
            Some(Excuse::Completed)
        } else {
            self.is_in_step(earlier, lane, read, is_spilled).then_some(Excuse::LockStep)
        };
        self.found.push(Conflict { lane, offset, earlier, earlier_wrote, excuse });
    }

    /// Whether both accesses are atomics of one work-group on global memory, only one of which has the device's scope,
    /// and the device does not allow that.
    fn mixes_scopes(&self, earlier: AccessRecord) -> bool {
        let now = self.access.record;
        !self.order.mixes_scopes
            && (self.space == Space::Global && earlier.time() >= self.order.start())
            && (now.has(Flag::Atomic) && earlier.has(Flag::Atomic))
            && now.has(Flag::GroupScoped) != earlier.has(Flag::GroupScoped)
    }

    /// Whether this lane runs in lock-step with all the accesses that an earlier record stands for.
    fn is_in_step(&self, earlier: AccessRecord, lane: usize, read: Option<Traits>, is_spilled: bool) -> bool {
        if !self.traits.keeps_step || !self.order.is_in_warp(earlier, lane) {
            return false;
        }
        // These are the only shared records whose lanes may be in several warps.
        let is_mixed = earlier.has(Flag::Shared) && (is_spilled || earlier.has(Flag::Atomic));
        let traits = read.or_else(|| earlier.site().map(self.traits_of));
        traits.is_some_and(|traits| traits.keeps_step) && (!is_mixed || self.order.is_one_warp())
    }

    /// Whether this access races with an earlier one that touches the same bytes and has no order with it. At least one
    /// of the two writes.
    #[inline]
    fn conflicts(&self, earlier: AccessRecord, earlier_wrote: bool) -> bool {
        let now = self.access.record;
        if now.has(Flag::Atomic) && earlier.has(Flag::Atomic) {
            let is_narrow = now.has(Flag::GroupScoped) || earlier.has(Flag::GroupScoped);
            return is_narrow && earlier.time() < self.order.start() || self.mixes_scopes(earlier);
        }
        // OpenCL 1.x has no atomic load, so a compare-and-exchange loop must start from a plain one.
        let reader_and_writer = earlier_wrote != self.access.writes;
        !(reader_and_writer && (now.has(Flag::Comparing) || earlier.has(Flag::Comparing)))
    }
}

/// Enters an access in its table, and in the same pass compares it with that table and one other.
pub(super) struct Recorder<'a, 'b> {
    judge: Judge<'a>,
    /// The table for accesses of this kind, whether reads or writes. `other` is a table of the other kind.
    mine: &'b mut Table,
    other: Side<'b>,
    /// The first and the number of the records in `mine` that may be unable to stand for this access as well.
    doubtful: (u64, u64),
    spills: Vec<(usize, AccessRecord)>,
}

impl<'a, 'b> Recorder<'a, 'b> {
    pub fn new(judge: Judge<'a>, mine: &'b mut Table, other: Side<'b>) -> Self {
        let Judge { order, traits, access, .. } = judge;
        let doubtful = if order.varies() || traits.keeps_step && !access.record.has(Flag::Atomic) {
            (0, u64::MAX)
        } else if traits.completes && !access.writes {
            let [from, to] = [order.start(), order.last_meeting()].map(|time| AccessRecord::new(time, 0).bits());
            (from, to.saturating_sub(from))
        } else {
            (0, 0)
        };
        Self { judge, mine, other, doubtful, spills: Vec::new() }
    }

    /// Records every lane. Returns the accesses that must be spilled, each with its cell.
    pub fn record(mut self) -> Result<Vec<(usize, AccessRecord)>> {
        let Judge { access: BatchAccess { offsets, size, writes, record }, delta, shift, order, traits, .. } =
            self.judge;
        let is_scattered = offsets.pattern().is_none() && self.mine.expect_scatter()?;
        let are_alike = !order.varies() && !traits.keeps_step && (!writes || record.has(Flag::Atomic));
        match (offsets.runs(size), offsets.same()) {
            (Some(runs), _) if size >> shift == 1 => runs.for_each_row(|lane, offset| {
                let first = offsets.lanes().start + lane;
                self.run((offset as usize + delta) >> shift, first..first + runs.width());
            }),
            (_, Some(offset)) if are_alike => self.same(offset),
            _ if is_scattered => offsets.for_each(|lane, offset| {
                let ahead = offsets.offset((lane + LOOK_AHEAD).min(offsets.lanes().end - 1)) >> shift;
                self.mine.prefetch(ahead);
                self.other.table.prefetch(ahead);
                if size >> shift == 1 { self.cell((offset + delta) >> shift, lane) } else { self.lane(offset, lane) }
            }),
            _ if size >> shift == 1 => offsets.for_each(
                #[inline(always)]
                |lane, offset| self.cell((offset + delta) >> shift, lane),
            ),
            _ => offsets.for_each(|lane, offset| self.lane(offset, lane)),
        }
        Ok(self.spills)
    }

    /// Records consecutive lanes at consecutive cells. Where barriers alone show that a page has no race, the whole
    /// page is done at once.
    fn run(&mut self, first_cell: usize, lanes: Range<usize>) {
        let barriers = self.judge.barriers;
        for (cell, lanes) in pages(first_cell, lanes) {
            let passes = |table| passes(table, barriers, cell, lanes.start);
            if lanes.len() == PAGE && passes(self.mine) && passes(self.other.table) {
                self.mine.set_page(cell / PAGE, self.judge.access.record.plus(lanes.start));
            } else {
                (cell..).zip(lanes).for_each(|(cell, lane)| self.cell(cell, lane));
            }
        }
    }

    /// Records lanes that are all at one offset and cannot race with each other. The first and the last stand for all.
    fn same(&mut self, offset: usize) {
        let (offsets, before) = (self.judge.access.offsets, self.judge.found.len());
        self.lane(offset, offsets.lanes().start);
        self.lane(offset, offsets.lanes().end - 1);
        let Judge { order, space, ref mut found, .. } = self.judge;
        if let Some(&conflict) = found[before..].iter().min_by_key(|conflict| conflict.excuse.is_some()) {
            let racing = offsets.iter().filter(|&(lane, _)| !order.precedes(conflict.earlier, lane, space));
            found.extend(racing.map(|(lane, _)| Conflict { lane, ..conflict }));
        }
    }

    /// Records one lane in each cell that it touches.
    #[inline(never)]
    fn lane(&mut self, offset: usize, lane: usize) {
        let (start, shift) = (offset + self.judge.delta, self.judge.shift);
        for cell in start >> shift..(start + self.judge.access.size) >> shift {
            self.cell(cell, lane);
        }
    }

    /// Records one lane in one cell. The cases that need only barriers to decide are handled inline.
    #[inline(always)]
    fn cell(&mut self, cell: usize, lane: usize) {
        let Judge { access: BatchAccess { record, writes, .. }, barriers, .. } = self.judge;
        let (opposite, bits) = (self.other.table.get(cell), self.mine.bits_mut(cell));
        let kept = AccessRecord::from_bits(*bits);
        if barriers.precedes(opposite, lane) {
            if barriers.precedes(kept, lane) {
                *bits = record.plus(lane).bits();
                return;
            }
            // A read does not race with a read, nor an atomic of device scope with another. The older record stays.
            let alike = !writes || record.is_device_atomic() && kept.is_device_atomic();
            if alike && kept.bits().wrapping_sub(self.doubtful.0) >= self.doubtful.1 {
                *bits = kept.with_if(Flag::Shared, barriers.is_of_batch(kept)).bits();
                return;
            }
        }
        self.check_cell(cell, lane, opposite);
    }

    #[inline(never)]
    fn check_cell(&mut self, cell: usize, lane: usize, opposite: AccessRecord) {
        let Judge { access: BatchAccess { record, writes, .. }, order, barriers, space, traits, .. } = self.judge;
        let (kept, record) = (self.mine.get(cell), record.plus(lane));
        self.judge.judge(cell, lane, opposite, self.other.read, false);
        let conflicts = writes && self.judge.conflicts(kept, true);
        let kept = if order.plainly_precedes(kept, lane, space) || conflicts && order.precedes(kept, lane, space) {
            record
        } else if conflicts {
            // The pair is forgiven if both write the same bytes. The record is marked as shared, so that this lane's
            // later accesses still race with the other's write.
            self.judge.judge(cell, lane, kept, None, false);
            if traits.keeps_step && !self.judge.is_in_step(kept, lane, None, false) {
                self.spills.push((cell, kept));
            }
            record.with_if(Flag::Shared, record.has(Flag::Atomic) || !kept.has(Flag::Atomic))
        } else if !writes
            && barriers.is_of_batch(kept)
            && (traits.completes && order.has_met_since(kept) || traits.keeps_step && !order.is_in_warp(kept, lane))
        {
            // A later write could have an excuse against the older read that it lacks against this one.
            self.spills.push((cell, record));
            kept
        } else {
            // The two do not race, and are not in order. The older record stays and stands for both.
            kept.with_if(Flag::Shared, barriers.is_of_batch(kept))
        };
        *self.mine.bits_mut(cell) = kept.bits();
    }
}

/// Cuts consecutive lanes at consecutive cells wherever a page ends. Gives each piece's first cell and its lanes.
#[inline(always)]
fn pages(mut cell: usize, mut lanes: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    std::iter::from_fn(move || {
        let count @ 1.. = (PAGE - cell % PAGE).min(lanes.len()) else { return None };
        (cell, lanes.start) = (cell + count, lanes.start + count);
        Some((cell - count, lanes.start - count..lanes.start))
    })
}

/// Whether barriers alone put the page that starts at this cell before consecutive lanes from `lane` on.
#[inline(always)]
fn passes(table: &Table, barriers: BarrierOrder, cell: usize, lane: usize) -> bool {
    table.page_passes(cell / PAGE, lane, |record, lane| barriers.precedes(record, lane))
}
