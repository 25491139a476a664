//! The accesses that a thread makes for compiled code, lane by lane and in any space.

use clrig_compiler::ir::AtomicOp;
use clrig_interp::tier::combine_atomically;

use super::spaces::{Space, byte_mask};
use crate::cell::SEEN;
use crate::context::{Access, Atomic, LANES, Row};

/// The lanes of a request that go to one object.
pub struct Lanes<'a> {
    pub access: &'a Access,
    /// A bit for each lane.
    pub bits: u32,
    pub offsets: Row,
    /// The index in its team of the first lane's work-item.
    pub first_item: u32,
}

/// Something that is done to the lanes in an object, whatever its space.
pub trait Transfer {
    fn run<S: Space>(&mut self, space: &mut S, lanes: &Lanes) -> Option<()>;
}

impl Lanes<'_> {
    /// Visits each lane and its offset, in ascending order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, u32) -> Option<()>) -> Option<()> {
        let mut left = self.bits;
        while left != 0 {
            let lane = left.trailing_zeros() as usize % LANES;
            visit(lane, self.offsets[lane])?;
            left &= left - 1;
        }
        Some(())
    }

    #[inline(always)]
    fn admit_read(&self, space: &mut impl Space, lane: usize, offset: u32, size: u32) -> Option<()> {
        let Some((clock, shift)) = space.cells() else { return Some(()) };
        for_each_cell(
            offset,
            size,
            shift,
            #[inline(always)]
            |index| {
                let cell = space.cell(index)?;
                if !self.access.is_contended {
                    return clock.is_defined(*cell).then(|| *cell = if clock.is_local { *cell } else { SEEN });
                }
                clock.read(*cell, clock.ticket(self.first_item + lane as u32)).map(|new| *cell = new)
            },
        )
    }

    /// Admits a write of the words that `word` gives, each with its marks.
    #[inline(always)]
    fn admit_write(
        &self,
        space: &mut impl Space,
        lane: usize,
        offset: u32,
        size: u32,
        word: impl Fn(usize) -> (u32, u32),
    ) -> Option<()> {
        let Some((clock, shift)) = space.cells() else { return Some(()) };
        for_each_cell(
            offset,
            size,
            shift,
            #[inline(always)]
            |index| {
                let (cell, ticket) = (space.cell(index)?, clock.ticket(self.first_item + lane as u32));
                if let Some(new) = clock.write(*cell, ticket) {
                    *cell = new;
                    return Some(());
                }
                let new = clock.repeated_write(*cell)?;
                let is_same = |(index, at, size)| {
                    let ((word, marks), all) = (word(index), byte_mask(size));
                    space.get(lane, offset + at, size) == (word & all, all) && marks & all == all
                };
                (size == 1 << shift && words(size).all(is_same)).then_some(())?;
                space.cell(index).map(|cell| *cell = new)
            },
        )
    }
}

#[inline(always)]
fn for_each_cell(offset: u32, size: u32, shift: u32, mut visit: impl FnMut(u32) -> Option<()>) -> Option<()> {
    visit(offset >> shift)?;
    for index in 1..size >> shift {
        visit((offset >> shift) + index)?;
    }
    Some(())
}

/// Cuts an access into words. Gives the index of each, its offset and its size.
#[inline(always)]
fn words(size: u32) -> impl Iterator<Item = (usize, u32, u32)> {
    (0..size.div_ceil(4)).map(move |index| (index as usize, 4 * index, (size - 4 * index).min(4)))
}

/// Loads into rows, or stores from them.
pub struct Plain<'a, const WRITES: bool>(pub &'a mut [Row]);

impl<const WRITES: bool> Plain<'_, WRITES> {
    #[inline(always)]
    fn of_size(&mut self, space: &mut impl Space, lanes: &Lanes, size: u32) -> Option<()> {
        let rows = &mut self.0[..size.div_ceil(4) as usize];
        lanes.for_each(
            #[inline(always)]
            |lane, offset| {
                if WRITES {
                    lanes.admit_write(space, lane, offset, size, |index| (rows[index][lane], u32::MAX))?;
                } else {
                    lanes.admit_read(space, lane, offset, size)?;
                }
                for (index, at, size) in words(size) {
                    if WRITES {
                        space.put(lane, offset + at, size, rows[index][lane], byte_mask(size))?;
                    } else {
                        let (word, marks) = space.get(lane, offset + at, size);
                        rows[index][lane] = (marks == byte_mask(size)).then_some(word)?;
                    }
                }
                Some(())
            },
        )
    }
}

impl<const WRITES: bool> Transfer for Plain<'_, WRITES> {
    #[inline(always)]
    fn run<S: Space>(&mut self, space: &mut S, lanes: &Lanes) -> Option<()> {
        // One word in one cell is by far the commonest case, and gets a loop of its own.
        match (lanes.access.size, space.cells().map_or(2, |(_, shift)| shift)) {
            (4, 2) => self.of_size(space, lanes, 4),
            (size, _) => self.of_size(space, lanes, size),
        }
    }
}

/// Copies words with their marks into a buffer, or out of it. Each entry of the buffer has a word for each lane.
pub struct Marked<'a> {
    pub buffer: &'a mut [[(u32, u32); LANES]],
    pub writes: bool,
    /// A bit for each word that is no padding. To store an undefined one in global memory can be a finding.
    pub members: u64,
}

impl Transfer for Marked<'_> {
    #[inline(never)]
    fn run<S: Space>(&mut self, space: &mut S, lanes: &Lanes) -> Option<()> {
        // Whole words are the usual case, and a constant size makes their loop much shorter.
        if lanes.access.size.is_multiple_of(4) {
            self.with(space, lanes, |_| 4)
        } else {
            self.with(space, lanes, |size| size)
        }
    }
}

impl Marked<'_> {
    #[inline(always)]
    fn with<S: Space>(&mut self, space: &mut S, lanes: &Lanes, known: impl Fn(u32) -> u32) -> Option<()> {
        let (size, buffer) = (lanes.access.size, &mut *self.buffer);
        lanes.for_each(
            #[inline(always)]
            |lane, offset| {
                if self.writes {
                    lanes.admit_write(space, lane, offset, size, |index| buffer[index][lane])?;
                } else {
                    space.uncover(offset, size)?;
                    lanes.admit_read(space, lane, offset, size)?;
                }
                for (index, at, size) in words(size) {
                    let (entry, size) = (&mut buffer[index][lane], known(size));
                    if self.writes {
                        let is_member = self.members.checked_shr(index as u32).is_some_and(|rest| rest & 1 != 0);
                        (!S::IS_GLOBAL || !is_member || entry.1 == u32::MAX).then_some(())?;
                        space.put(lane, offset + at, size, entry.0, entry.1 & byte_mask(size))?;
                    } else {
                        *entry = space.get(lane, offset + at, size);
                    }
                }
                Some(())
            },
        )
    }
}

/// Does an atomic at once. The rows have two for each operand, and the first two take the old values.
pub struct Update<'a> {
    pub atomic: Atomic,
    pub rows: &'a mut [Row],
}

/// Returns a bit for each lane that passes a test.
#[inline(always)]
pub fn lanes_where(test: impl Fn(usize) -> bool) -> u32 {
    let mut bits = 0;
    for lane in 0..LANES {
        bits |= u32::from(test(lane)).wrapping_neg() & 1 << lane;
    }
    bits
}

/// Returns the 64 bits that a lane has in two rows.
#[inline(always)]
pub fn wide(rows: &[Row], first: usize, lane: usize) -> u64 {
    u64::from(rows[first + 1][lane]) << 32 | u64::from(rows[first][lane])
}

/// Admits an atomic of this class. It must be on shared memory, where a cell says whether the bytes are initialised.
#[inline(always)]
pub fn admit_update(space: &mut impl Space, offset: u32, size: u32, class: u32) -> Option<()> {
    let (clock, shift) = space.cells()?;
    for_each_cell(
        offset,
        size,
        shift,
        #[inline(always)]
        |index| {
            let cell = space.cell(index)?;
            clock.update(*cell, class).map(|new| *cell = new)
        },
    )
}

impl Update<'_> {
    #[inline(always)]
    fn with(&mut self, space: &mut impl Space, lanes: &Lanes, op: AtomicOp, size: u32) -> Option<()> {
        let (Atomic { ty, class, .. }, rows) = (self.atomic, &mut self.rows[..4]);
        lanes.for_each(
            #[inline(always)]
            |lane, offset| {
                admit_update(space, offset, size, class)?;
                let high = if size == 8 { space.get(lane, offset + 4, 4).0 } else { 0 };
                let low = space.get(lane, offset, 4).0;
                let (old, operand) = (u64::from(high) << 32 | u64::from(low), wide(rows, 0, lane));
                let new = match op {
                    AtomicOp::CompareExchange if old == operand => wide(rows, 2, lane),
                    _ => combine_atomically(op, ty, old, operand),
                };
                (rows[0][lane], rows[1][lane]) = (low, high);
                words(size).try_for_each(|(index, at, _)| {
                    space.put(lane, offset + at, 4, (new >> (32 * index)) as u32, u32::MAX)
                })
            },
        )
    }
}

impl Transfer for Update<'_> {
    #[inline(always)]
    fn run<S: Space>(&mut self, space: &mut S, lanes: &Lanes) -> Option<()> {
        match (self.atomic.op, lanes.access.size, space.cells()?.1) {
            (AtomicOp::Add, 4, 2) => self.with(space, lanes, AtomicOp::Add, 4),
            (op, size, _) => self.with(space, lanes, op, size),
        }
    }
}
