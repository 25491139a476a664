//! The race check, which finds two accesses to the same bytes that have no order between them.
//!
//! # The problem
//!
//! Two work-items race if they touch the same byte, at least one of them writes it, they do not both use atomics of a
//! wide enough scope, and no barrier or release and acquire puts one before the other. The interpreter runs work-items
//! in lock-step, so a race seldom changes its results. It must be found from the accesses alone, of which a launch may
//! make billions.
//!
//! # The method
//!
//! A launch has one clock, which advances with each batch, barrier and fence. An access is remembered as an
//! [`AccessRecord`]: its time, its lane and its place in the source. [`HappensBefore`] tells from a record whether that
//! access is in order with what a lane does now. Each allocation that work-items share has a [`History`] with two
//! levels:
//!
//! 1. The [`summary`] looks only at the formulas of the addresses. When those show that each work-item touches
//!    different bytes, as in `out[id] = x`, or that all of them only read, the access cannot race. It is appended to a
//!    log, and nothing is done for each lane. For local memory, a barrier empties the log.
//! 2. The first access that might race replays the log into the exact record, [`Cells`], which keeps one read and one
//!    write for every byte. From then on each lane is compared with those two, until the launch ends or, for local
//!    memory, until the next barrier.
//!
//! Three kinds of race are forgiven, since correct programs rely on them and no device shows a difference: two plain
//! writes of the same bytes, a plain read against a compare-and-exchange, and a plain access to a counter by the
//! work-item that [knows its last value](HappensBefore::knows_last_value).
//!
//! Three more kinds are reported as hazards, each with its [excuse](crate::defect::Excuse). The excuses rest on the
//! [`Traits`] of the two instructions, which only the exact record asks for.
//!
//! # What it misses
//!
//! - Order through atomics is that of this run. Where the seed lets a release come before the acquire, a kernel that
//!   never checks that it did is not reported, unless it uses the result of no atomic at all.
//! - A search for order through many atomics may give up, and the two accesses then count as ordered. [`graph`] has
//!   the details.
//! - When several work-items read a byte, only one of the reads that have the same traits is kept. A write
//!   that is in order with that read, but not with the others, may go unreported.
//! - Reads of a buffer that the kernel seems unable to write are not recorded until some write to it is seen.
//! - When the clock runs out, after some 250 million barriers, or the graph is full, after about a million atomics that
//!   release, all earlier accesses are forgotten.
//! - Races between commands, or between a kernel and the host, are the business of the simulator's queues.

mod access;
mod cells;
mod graph;
mod order;
mod record;
mod recorder;
mod releases;
mod semantics;
mod summary;
mod table;
mod traits;

pub(crate) use access::{BatchAccess, Conflict};
pub(crate) use order::HappensBefore;
pub(crate) use record::{AccessRecord, Flag};
pub(crate) use semantics::{LaneAtomic, Scope, Semantics, Space};
pub(crate) use traits::{TRACKED_BYTES, Traits, byte_mask};

use crate::lanes::Offsets;
use crate::memory::Result;
use cells::Cells;
use traits::TraitsOf;

/// The log may have this many entries, and one more for each [`BYTES_PER_ENTRY`] of the allocation.
const LEAST_ENTRIES: usize = 1024;
const BYTES_PER_ENTRY: usize = 512;
/// A history whose log is longer than this is not kept for another launch.
const KEPT_ENTRIES: usize = 16;

/// What is remembered of the accesses to one allocation in one launch. It must be [reset](Self::reset) before its first
/// use.
#[derive(Debug, Default)]
pub(crate) struct History {
    space: Space,
    size: usize,
    written: bool,
    cells: Cells,
    /// Whether accesses go straight to `cells`.
    exact: bool,
    summary: summary::Summary,
    /// The time at which the batch began or, for local memory, the time of the last barrier.
    period: record::Time,
    /// The accesses that the summary has cleared, with the fields of a [`BatchAccess`]. Only the first `logged` are in
    /// use; the rest are kept for their storage.
    log: Vec<(Offsets, usize, AccessRecord, bool)>,
    logged: usize,
}

impl History {
    pub fn clear(&mut self) {
        self.reset(self.space, self.size);
    }

    /// Becomes the empty history of another allocation.
    pub fn reset(&mut self, space: Space, size: usize) {
        (self.space, self.size, self.written, self.exact, self.period, self.logged) = (space, size, false, false, 0, 0);
        self.cells = Cells::new(space, size);
        self.summary.reset();
    }

    /// Whether the history holds so little memory that it may be kept for another launch.
    pub fn is_small(&self) -> bool {
        self.log.len() <= KEPT_ENTRIES && self.cells.is_empty()
    }

    pub fn has_writes(&self) -> bool {
        self.written
    }

    /// Remembers an access, and adds the lanes that race to `found`.
    pub fn check(
        &mut self,
        access: BatchAccess,
        order: &HappensBefore,
        traits_of: TraitsOf,
        found: &mut Vec<Conflict>,
    ) -> Result {
        self.written |= access.writes;
        self.catch_up(order);
        if !self.exact {
            if self.logged < LEAST_ENTRIES + self.size / BYTES_PER_ENTRY && self.summary.admit(access, self.space) {
                self.append(access);
                return Ok(());
            }
            self.replay(order, traits_of)?;
        }
        self.cells.record(access, order, traits_of, found)
    }

    /// Takes note of any new batch or local barrier since the last access.
    fn catch_up(&mut self, order: &HappensBefore) {
        let period = if self.space == Space::Local { order.last_barrier(Space::Local) } else { order.start() };
        if std::mem::replace(&mut self.period, period) == period {
            return;
        }
        match self.space {
            Space::Global => self.summary.finish_batch(),
            Space::Local => {
                self.summary.clear();
                (self.exact, self.logged) = (false, 0);
            }
        }
    }

    fn append(&mut self, access: BatchAccess) {
        if self.logged == self.log.len() {
            self.log.push((Offsets::default(), 0, AccessRecord::NONE, false));
        }
        let (offsets, size, record, writes) = &mut self.log[self.logged];
        offsets.copy_from(access.offsets);
        (*size, *record, *writes) = (access.size, access.record, access.writes);
        self.logged += 1;
    }

    /// Moves the logged accesses into the exact record.
    fn replay(&mut self, order: &HappensBefore, traits_of: TraitsOf) -> Result {
        self.exact = true;
        // The logged accesses are known not to race. They may seem to, since a work-item's own accesses look unordered
        // when they are seen from a later batch.
        let mut ignored = Vec::new();
        for &(ref offsets, size, record, writes) in &self.log[..std::mem::take(&mut self.logged)] {
            self.cells.record(BatchAccess { offsets, size, record, writes }, order, traits_of, &mut ignored)?;
            ignored.clear();
        }
        Ok(())
    }
}
