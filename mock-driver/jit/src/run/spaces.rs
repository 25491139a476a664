//! One object's bytes and cells, as a thread reaches them to serve a request. Offsets have been checked already.

use super::pages::Pages;
use super::raw::Bytes;
use super::shadow::Shadow;
use crate::cell::Clock;
use crate::context::LANES;

/// Returns a word with ones in its first `size` bytes.
#[inline(always)]
pub fn byte_mask(size: u32) -> u32 {
    u32::MAX >> (32 - 8 * size)
}

pub trait Space {
    /// Returns the clock and the size of the granules as a shift, if the object has cells.
    fn cells(&self) -> Option<(Clock, u32)>;
    fn cell(&mut self, index: u32) -> Option<&mut u32>;
    /// Reads up to four bytes of a lane, and gives all ones for each of them that is known to be initialised.
    fn get(&self, lane: usize, offset: u32, size: u32) -> (u32, u32);
    /// Writes up to four bytes with their marks. Fails if some are undefined, and this memory cannot say so.
    fn put(&mut self, lane: usize, offset: u32, size: u32, word: u32, marks: u32) -> Option<()>;
}

/// A private variable, as its rows of data and of marks in turn.
pub struct Private<'a>(pub &'a mut [u32]);

impl Private<'_> {
    /// Returns the position of the word that holds a byte of a lane.
    #[inline(always)]
    fn position(lane: usize, offset: u32) -> usize {
        offset as usize / 4 * 2 * LANES + lane
    }
}

impl Space for Private<'_> {
    #[inline(always)]
    fn cells(&self) -> Option<(Clock, u32)> {
        None
    }

    fn cell(&mut self, _: u32) -> Option<&mut u32> {
        None
    }

    #[inline(always)]
    fn get(&self, lane: usize, offset: u32, size: u32) -> (u32, u32) {
        let (at, skipped) = (Self::position(lane, offset), offset % 4);
        let bytes = |at: usize| {
            let next = if skipped + size > 4 { self.0[at + 2 * LANES] } else { 0 };
            ((u64::from(next) << 32 | u64::from(self.0[at])) >> (8 * skipped)) as u32 & byte_mask(size)
        };
        (bytes(at), bytes(at + LANES))
    }

    #[inline(always)]
    fn put(&mut self, lane: usize, offset: u32, size: u32, word: u32, marks: u32) -> Option<()> {
        let (at, skipped) = (Self::position(lane, offset), offset % 4);
        if (skipped, size) == (0, 4) {
            (self.0[at], self.0[at + LANES]) = (word, marks);
            return Some(());
        }
        let bits = u64::from(byte_mask(size)) << (8 * skipped);
        for (at, new) in [(at, word), (at + LANES, marks)] {
            for half in 0..(skipped + size).div_ceil(4) as usize {
                let [bits, new] = [bits, u64::from(new) << (8 * skipped)].map(|wide| (wide >> (32 * half)) as u32);
                let old = &mut self.0[at + half * 2 * LANES];
                *old = *old & !bits | new & bits;
            }
        }
        Some(())
    }
}

pub struct Local<'a> {
    pub bytes: &'a mut [u8],
    pub cells: &'a mut [u32],
    pub clock: Clock,
    pub shift: u32,
}

impl Space for Local<'_> {
    #[inline(always)]
    fn cells(&self) -> Option<(Clock, u32)> {
        Some((Clock { is_local: true, ..self.clock }, self.shift))
    }

    #[inline(always)]
    fn cell(&mut self, index: u32) -> Option<&mut u32> {
        self.cells.get_mut(index as usize)
    }

    #[inline(always)]
    fn get(&self, _: usize, offset: u32, size: u32) -> (u32, u32) {
        let word = match self.bytes[offset as usize..][..size as usize] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            ref bytes => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)),
        };
        (word, byte_mask(size))
    }

    #[inline(always)]
    fn put(&mut self, _: usize, offset: u32, size: u32, word: u32, marks: u32) -> Option<()> {
        match &mut self.bytes[offset as usize..][..size as usize] {
            bytes @ [_, _, _, _] => bytes.copy_from_slice(&word.to_le_bytes()),
            bytes => bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, new)| *byte = new),
        }
        (marks == byte_mask(size)).then_some(())
    }
}

/// An object in global memory. Offsets count from the start of its allocation.
pub struct Global<'a, 'b> {
    pub bytes: Bytes<'b>,
    pub shadow: Option<&'a mut Shadow<'b>>,
    pub pages: &'a mut Pages<'b>,
    pub clock: Clock,
}

impl Space for Global<'_, '_> {
    #[inline(always)]
    fn cells(&self) -> Option<(Clock, u32)> {
        self.shadow.as_ref().map(|shadow| (Clock { is_local: false, ..self.clock }, shadow.shift))
    }

    #[inline(always)]
    fn cell(&mut self, index: u32) -> Option<&mut u32> {
        self.shadow.as_mut()?.cell(index as usize, self.pages)
    }

    #[inline(always)]
    fn get(&self, _: usize, offset: u32, size: u32) -> (u32, u32) {
        (self.bytes.get(offset as usize, size as usize), byte_mask(size))
    }

    #[inline(always)]
    fn put(&mut self, _: usize, offset: u32, size: u32, word: u32, marks: u32) -> Option<()> {
        (marks == byte_mask(size)).then(|| self.bytes.put(offset as usize, size as usize, word))
    }
}
