//! The rules of the race check for compiled code, which must notice every race but need not describe any.
//!
//! Memory that work-items share is cut into *granules*, as large as the kernel's smallest access to it. Each has a
//! *cell* of 32 bits, which holds four flags and the *ticket* of whoever last touched the granule. A *period* is the
//! time from one barrier to the next, or to the end of the work-group. Each period takes fresh tickets from a counter
//! that only rises, one for each work-item and a few that stand for several. So a ticket alone shows whether an access
//! was made by this work-item, by another in this period, before a barrier, or by another work-group.
//!
//! `lower/shadow.rs` emits the commonest cases of these rules, and leaves the rest to the functions here.

/// The granule has been written in the ticket's period.
pub const WRITTEN: u32 = 1;
/// It has been written in this launch.
pub const EVER_WRITTEN: u32 = 2;
/// It has been read in this launch. Unless the launch needs footprints, a read may leave the flag out.
pub const READ: u32 = 4;
/// Nothing has happened to it but writes that all stored the same bytes, one for each work-item.
pub const ONLY_WRITTEN: u32 = 8;
/// The difference between one ticket and the next.
pub const TICKET: u32 = 16;
pub const FLAGS: u32 = TICKET - 1;

/// The cell of a granule of global memory that the launch has not touched, and that has undefined bits or has none.
pub const UNDEFINED: u32 = 0;
pub const UNTOUCHED: u32 = TICKET;
/// A ticket that is older than any work-group that is still running.
pub const FOREIGN: u32 = 2 * TICKET;
/// The cell of a granule that has been read, in an allocation that the kernel cannot write.
pub const SEEN: u32 = FOREIGN | READ;
/// The first ticket of the first period. That of any period stands for several readers, and the next for several
/// writers of the same bytes. Then come one for each class of atomics, and then those of the work-items.
pub const FIRST_PERIOD: u32 = 3 * TICKET;
pub const ATOMIC_CLASSES: u32 = 30;
pub const FIRST_LOCAL_ATOMIC: u32 = 2 * TICKET;
pub const FIRST_ITEM: u32 = FIRST_LOCAL_ATOMIC + ATOMIC_CLASSES * TICKET;
/// Tickets are [renumbered](Clock::renumbered) once the counter has passed this.
pub const RENUMBERED_FROM: u32 = 1 << 30;
/// The tickets for atomics on global memory, which belong to no period.
pub const FIRST_GLOBAL_ATOMIC: u32 = (1 << 31) - ATOMIC_CLASSES * TICKET;

/// Where the counter of tickets stands, for local or for global memory.
#[derive(Clone, Copy)]
pub struct Clock {
    /// The first ticket of the running work-group.
    pub began: u32,
    /// The first ticket of the running period.
    pub now: u32,
    pub is_local: bool,
    /// Whether the kernel has a barrier for this memory.
    pub has_barriers: bool,
}

impl Clock {
    /// Returns the ticket of the work-item with this index in its team.
    #[inline(always)]
    pub fn ticket(self, item: u32) -> u32 {
        self.now + FIRST_ITEM + item * TICKET
    }

    /// Whether a granule is initialised. Local memory is new for each work-group.
    #[inline(always)]
    pub fn is_defined(self, cell: u32) -> bool {
        cell >= if self.is_local { self.began } else { UNTOUCHED }
    }

    /// Whether all accesses to a granule so far are in order with what any work-item does now.
    #[inline(always)]
    fn is_free(self, cell: u32) -> bool {
        if self.is_local { cell < self.now } else { cell < FOREIGN || (self.began..self.now).contains(&cell) }
    }

    /// Returns a cell as a read with this ticket leaves it, unless the read is at fault.
    #[inline(always)]
    pub fn read(self, cell: u32, ticket: u32) -> Option<u32> {
        let kept = cell & EVER_WRITTEN | READ;
        match () {
            () if !self.is_defined(cell) => None,
            () if self.is_free(cell) => Some(ticket | kept),
            () if cell & !FLAGS == ticket => Some(ticket | cell & WRITTEN | kept),
            // The read of another work-group must not come to look as if a barrier could follow it.
            () if cell < self.began && self.has_barriers => (cell & EVER_WRITTEN == 0).then_some(cell | READ),
            () => (cell & WRITTEN == 0).then_some(self.now | kept),
        }
    }

    /// Returns a cell as a write leaves it, unless the write meets another access.
    #[inline(always)]
    pub fn write(self, cell: u32, ticket: u32) -> Option<u32> {
        let is_free = self.is_free(cell);
        let is_first = if self.is_local { is_free } else { cell < FOREIGN };
        let flags = cell & READ | WRITTEN | EVER_WRITTEN | if is_first { ONLY_WRITTEN } else { 0 };
        (is_free || cell & !FLAGS == ticket).then_some(ticket | flags)
    }

    /// Returns a cell as a write leaves it that stores just what the granule holds, if it has met only such writes.
    pub fn repeated_write(self, cell: u32) -> Option<u32> {
        (cell & ONLY_WRITTEN != 0).then(|| if cell < self.began { cell } else { (self.now + TICKET) | cell & FLAGS })
    }

    /// Returns a cell as an atomic leaves it, unless the granule has seen anything but atomics of this class.
    #[inline(always)]
    pub fn update(self, cell: u32, class: u32) -> Option<u32> {
        let first = if self.is_local { self.now + FIRST_LOCAL_ATOMIC } else { FIRST_GLOBAL_ATOMIC };
        let updated = (first + class * TICKET) | WRITTEN | EVER_WRITTEN;
        let is_new = if self.is_local { (self.began..self.now).contains(&cell) } else { cell == UNTOUCHED };
        (is_new || cell == updated).then_some(updated)
    }

    /// Returns the clock with its counter set back. The cells must then be [renumbered](Self::renumbered).
    pub fn restarted(self) -> Self {
        Self { began: FIRST_PERIOD, now: FIRST_PERIOD + if self.now > self.began { TICKET } else { 0 }, ..self }
    }

    /// Returns a cell that means on the restarted clock what this one means now.
    pub fn renumbered(self, cell: u32) -> u32 {
        match () {
            () if !(FOREIGN..FIRST_GLOBAL_ATOMIC).contains(&cell) => cell,
            () if cell < self.began => FOREIGN | cell & FLAGS,
            () if cell < self.now => FIRST_PERIOD | cell & FLAGS,
            () => cell - self.now + self.restarted().now,
        }
    }
}

/// Whether the cells that two threads have for one granule show that the threads may have raced.
#[inline(always)]
pub fn may_race(first: u32, second: u32) -> bool {
    let are_alike = ((first | second) & EVER_WRITTEN == 0) | (first == second) & (first >= FIRST_GLOBAL_ATOMIC);
    (first.min(second) >= FOREIGN) & !are_alike
}
