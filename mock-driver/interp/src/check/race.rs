//! Finds accesses to the same bytes that have no order between them.
//!
//! Most accesses are plainly harmless by their [`Claims`]. Those are only logged, and reach the exact record in
//! [`Cells`] when one comes that might race. For local memory, a barrier drops the log.

use super::cells::Cells;
pub(crate) use super::cells::{Access, Conflict};
use super::claims::Claims;
use super::order::{Order, Space};
use super::stamp::{Stamp, Time};
use crate::lanes::Places;
use crate::memory::OutOfMemory;

/// The log may have this many entries, and one more for each [`BYTES_PER_ENTRY`] of the allocation.
const LEAST_ENTRIES: usize = 1024;
const BYTES_PER_ENTRY: usize = 512;
const KEPT_ENTRIES: usize = 16;

/// The accesses to one allocation in one launch.
#[derive(Debug)]
pub(crate) struct History {
    space: Space,
    size: usize,
    written: bool,
    cells: Cells,
    /// Whether accesses go straight to `cells`.
    exact: bool,
    claims: Claims,
    /// When the batch began, or for local memory, the last barrier.
    period: Time,
    /// The first `logged` are in use; the rest keep their storage.
    log: Vec<(Places, usize, Stamp, bool)>,
    logged: usize,
}

impl History {
    pub fn new(space: Space, size: usize) -> Self {
        let (cells, claims) = (Cells::new(space, size), Claims::default());
        Self { space, size, written: false, cells, exact: false, claims, period: 0, log: Vec::new(), logged: 0 }
    }

    pub fn clear(&mut self) {
        self.reuse(self.space, self.size);
    }

    /// Becomes the empty history of another allocation.
    pub fn reuse(&mut self, space: Space, size: usize) {
        (self.space, self.size, self.written, self.exact, self.period, self.logged) = (space, size, false, false, 0, 0);
        self.cells = Cells::new(space, size);
        self.claims.reset();
    }

    /// Whether it holds so little memory that it may be kept for another launch.
    pub fn is_small(&self) -> bool {
        self.log.len() <= KEPT_ENTRIES && self.cells.is_empty()
    }

    pub fn has_writes(&self) -> bool {
        self.written
    }

    /// Remembers an access, and lists the lanes that race.
    pub fn check(&mut self, access: Access, order: &Order, found: &mut Vec<Conflict>) -> Result<(), OutOfMemory> {
        self.written |= access.writes;
        self.catch_up(order);
        if !self.exact {
            if self.logged < LEAST_ENTRIES + self.size / BYTES_PER_ENTRY && self.claims.admit(access, self.space) {
                self.append(access);
                return Ok(());
            }
            self.replay(order)?;
        }
        self.cells.record(access, order, found)
    }

    fn catch_up(&mut self, order: &Order) {
        let period = if self.space == Space::Local { order.last_barrier(Space::Local) } else { order.start() };
        if std::mem::replace(&mut self.period, period) == period {
            return;
        }
        match self.space {
            Space::Global => self.claims.finish_batch(),
            Space::Local => {
                self.claims.clear();
                (self.exact, self.logged) = (false, 0);
            }
        }
    }

    fn append(&mut self, access: Access) {
        if self.logged == self.log.len() {
            self.log.push((Places::default(), 0, Stamp::NONE, false));
        }
        let (places, size, stamp, writes) = &mut self.log[self.logged];
        places.copy_from(access.places);
        (*size, *stamp, *writes) = (access.size, access.stamp, access.writes);
        self.logged += 1;
    }

    fn replay(&mut self, order: &Order) -> Result<(), OutOfMemory> {
        self.exact = true;
        // Seen from a later batch, a work-item's own accesses look unordered.
        let mut ignored = Vec::new();
        for &(ref places, size, stamp, writes) in &self.log[..std::mem::take(&mut self.logged)] {
            self.cells.record(Access { places, size, stamp, writes }, order, &mut ignored)?;
            ignored.clear();
        }
        Ok(())
    }
}
