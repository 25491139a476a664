//! Finds accesses to the same bytes that have no order between them.
//!
//! Each cell of an allocation remembers one read and one write. A cell is as large as the accesses so far allow, and
//! is cut up when a smaller one comes, so the check is exact to the byte.

use super::order::{Order, Space};
use super::stamp::{Flag, Stamp, Time};
use super::table::{PAGE, Table};
use crate::lanes::{Places, vectorised};
use crate::memory::OutOfMemory;

/// The most reads that are put off at a time.
const MAX_DEFERRED: usize = 256;

/// One instruction's accesses to one allocation.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub places: &'a Places,
    /// In bytes, for each lane.
    pub size: usize,
    /// Of lane 0.
    pub stamp: Stamp,
    pub writes: bool,
}

/// A lane's access, and an earlier one that it races with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conflict {
    pub lane: usize,
    /// Of the first byte that both touch.
    pub offset: usize,
    pub earlier: Stamp,
    pub earlier_wrote: bool,
}

/// The accesses to one allocation in one launch.
#[derive(Debug)]
pub(crate) struct History {
    space: Space,
    size: usize,
    /// A cell has `1 << shift` bytes.
    shift: u32,
    reads: Table,
    writes: Table,
    last_write: Time,
    /// Reads of local memory that matter only if a write comes before the next barrier, which it seldom does. The first
    /// `deferred_count` are in use; the rest keep their storage.
    deferred: Vec<(Places, usize, Stamp)>,
    deferred_count: usize,
}

impl History {
    pub fn new(space: Space, size: usize) -> Self {
        let (reads, writes) = Default::default();
        Self { space, size, shift: 7, reads, writes, last_write: 0, deferred: Vec::new(), deferred_count: 0 }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.space, self.size);
    }

    pub fn has_writes(&self) -> bool {
        !self.writes.is_empty()
    }

    /// Remembers an access, and lists the lanes that race.
    #[inline]
    pub fn check(&mut self, access: Access, order: &Order, found: &mut Vec<Conflict>) -> Result<(), OutOfMemory> {
        if self.space == Space::Local {
            let barrier = order.last_barrier(Space::Local);
            if self.deferred_count > 0 && self.deferred[0].2.time() < barrier {
                self.deferred_count = 0;
            }
            if !access.writes && self.last_write < barrier && self.deferred_count < MAX_DEFERRED {
                self.defer(access);
                return Ok(());
            }
            if self.deferred_count > 0 {
                let deferred = std::mem::take(&mut self.deferred);
                for (places, size, stamp) in &deferred[..std::mem::take(&mut self.deferred_count)] {
                    self.record(Access { places, size: *size, stamp: *stamp, writes: false }, order, found)?;
                }
                self.deferred = deferred;
            }
        }
        self.record(access, order, found)
    }

    fn defer(&mut self, access: Access) {
        if self.deferred_count == self.deferred.len() {
            self.deferred.push((Places::default(), 0, Stamp::NONE));
        }
        let (places, size, stamp) = &mut self.deferred[self.deferred_count];
        places.copy_from(access.places);
        (*size, *stamp) = (access.size, access.stamp);
        self.deferred_count += 1;
    }

    fn record(&mut self, access: Access, order: &Order, found: &mut Vec<Conflict>) -> Result<(), OutOfMemory> {
        let Access { places, size, writes, .. } = access;
        self.fit(places.alignment(size).trailing_zeros())?;
        let (cells, per_lane) = (self.cells(), size >> self.shift);
        self.table(writes).open(cells, places.count() * (per_lane / PAGE + 2))?;
        if writes {
            self.last_write = order.now();
        }
        let judge = Judge { order, space: self.space, access };
        match (places.run(size), places.same()) {
            (Some(bytes), _) if per_lane == 1 => self.record_run(bytes.start >> self.shift, &judge, found),
            (_, Some(offset)) if !order.varies() && (!writes || access.stamp.has(Flag::Atomic)) => {
                self.record_same(offset, &judge, found);
            }
            _ if per_lane == 1 => {
                places.for_each(|lane, offset| self.record_cell(offset >> self.shift, lane, &judge, found))
            }
            _ => places.for_each(|lane, offset| self.record_lane(offset, lane, &judge, found)),
        }
        Ok(())
    }

    fn cells(&self) -> usize {
        self.size.div_ceil(1 << self.shift)
    }

    fn table(&mut self, writes: bool) -> &mut Table {
        if writes { &mut self.writes } else { &mut self.reads }
    }

    /// Makes cells no larger than `1 << shift` bytes.
    fn fit(&mut self, shift: u32) -> Result<(), OutOfMemory> {
        if shift < self.shift {
            let parts = 1 << (std::mem::replace(&mut self.shift, shift) - shift);
            self.reads = self.reads.refined(parts, self.cells())?;
            self.writes = self.writes.refined(parts, self.cells())?;
        }
        Ok(())
    }

    /// Consecutive lanes at consecutive cells, a page at a time where that is plainly safe.
    fn record_run(&mut self, first_cell: usize, judge: &Judge, found: &mut Vec<Conflict>) {
        let (lanes, plainly) = (judge.access.places.lanes(), judge.order.plainly(self.space));
        let mut lane = lanes.start;
        while lane < lanes.end {
            let cell = first_cell + lane - lanes.start;
            let count = (PAGE - cell % PAGE).min(lanes.end - lane);
            let page = cell / PAGE;
            let whole = count == PAGE
                && vectorised(
                    #[inline(always)]
                    || {
                        let safe =
                            self.writes.page_passes(page, lane, plainly) && self.reads.page_passes(page, lane, plainly);
                        safe.then(|| self.table(judge.access.writes).set_page(page, judge.access.stamp.plus(lane)))
                            .is_some()
                    },
                );
            if !whole {
                (0..count).for_each(|more| self.record_cell(cell + more, lane + more, judge, found));
            }
            lane += count;
        }
    }

    /// Lanes that cannot race with each other, at one place. Two of them stand for all.
    fn record_same(&mut self, offset: usize, judge: &Judge, found: &mut Vec<Conflict>) {
        let (places, before) = (judge.access.places, found.len());
        self.record_lane(offset, places.lanes().start, judge, found);
        self.record_lane(offset, places.lanes().end - 1, judge, found);
        if let Some(&conflict) = found.get(before) {
            let racing = places.iter().filter(|&(lane, _)| !judge.order.precedes(conflict.earlier, lane, self.space));
            found.extend(racing.map(|(lane, _)| Conflict { lane, ..conflict }));
        }
    }

    fn record_lane(&mut self, offset: usize, lane: usize, judge: &Judge, found: &mut Vec<Conflict>) {
        for cell in offset >> self.shift..(offset + judge.access.size) >> self.shift {
            self.record_cell(cell, lane, judge, found);
        }
    }

    #[inline(always)]
    fn record_cell(&mut self, cell: usize, lane: usize, judge: &Judge, found: &mut Vec<Conflict>) {
        let Access { stamp, writes, .. } = judge.access;
        let (mine, other) = if writes { (&mut self.writes, &self.reads) } else { (&mut self.reads, &self.writes) };
        let (opposite, kept) = (other.get(cell), mine.get_mut(cell));
        let ordered = judge.order.precedes(*kept, lane, judge.space);
        let mut conflict = |earlier: Stamp, earlier_wrote| {
            found.push(Conflict { lane, offset: cell << self.shift, earlier, earlier_wrote });
        };
        if !judge.order.precedes(opposite, lane, judge.space) && judge.conflicts(opposite, !writes) {
            conflict(opposite, !writes);
        }
        if !ordered && writes && judge.conflicts(*kept, true) {
            conflict(*kept, true);
            *kept = stamp.plus(lane);
        } else if ordered {
            *kept = stamp.plus(lane);
        } else if kept.time() >= judge.order.start() {
            // Whatever races with the new access races with the pair, so the older one stays.
            *kept = kept.with(Flag::Shared);
        }
    }
}

struct Judge<'a> {
    order: &'a Order,
    space: Space,
    access: Access<'a>,
}

impl Judge<'_> {
    /// Whether the access may not overlap an earlier one that has no order with it. One of the two writes.
    #[inline]
    fn conflicts(&self, earlier: Stamp, earlier_wrote: bool) -> bool {
        let now = self.access.stamp;
        if now.has(Flag::Atomic) && earlier.has(Flag::Atomic) {
            return earlier.time() < self.order.start()
                && (now.has(Flag::GroupScoped) || earlier.has(Flag::GroupScoped));
        }
        // OpenCL 1.x has no atomic load, so a compare-and-exchange loop must start from a plain one.
        let reader_and_writer = earlier_wrote != self.access.writes;
        !(reader_and_writer && (now.has(Flag::Comparing) || earlier.has(Flag::Comparing)))
    }
}
