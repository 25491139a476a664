//! One object's bytes and cells, as a thread reaches them to serve a request. Offsets have been checked already.

use super::pages::Pages;
use super::raw::Bytes;
use super::shadow::Shadow;
use super::tags::Tags;
use crate::cell::Clock;
use crate::context::LANES;

/// Returns a word with ones in its first `size` bytes.
#[inline(always)]
pub fn byte_mask(size: u32) -> u32 {
    u32::MAX >> (32 - 8 * size)
}

pub trait Space {
    /// Whether the host could come to see what is stored here.
    const IS_GLOBAL: bool = false;

    /// Returns the clock and the size of the granules as a shift, if the object has cells.
    fn cells(&self) -> Option<(Clock, u32)>;
    fn cell(&mut self, index: u32) -> Option<&mut u32>;
    /// Gives tags to the undefined bytes that a copy is about to read, so that their cells admit it.
    fn uncover(&mut self, _offset: u32, _size: u32) -> Option<()> {
        Some(())
    }
    /// Reads up to four bytes of a lane, and their marks, which are the inverses of their [tags](crate::tag).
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
    pub tags: Option<&'a mut [u8]>,
    pub clock: Clock,
    pub shift: u32,
}

#[inline(always)]
fn read(bytes: &[u8], offset: u32, size: u32) -> u32 {
    match bytes[offset as usize..][..size as usize] {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
        ref bytes => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)),
    }
}

#[inline(always)]
fn write(bytes: &mut [u8], offset: u32, size: u32, word: u32) {
    match &mut bytes[offset as usize..][..size as usize] {
        bytes @ [_, _, _, _] => bytes.copy_from_slice(&word.to_le_bytes()),
        bytes => bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, new)| *byte = new),
    }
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
        (
            read(self.bytes, offset, size),
            self.tags.as_ref().map_or(0, |tags| read(tags, offset, size)) ^ byte_mask(size),
        )
    }

    #[inline(always)]
    fn put(&mut self, _: usize, offset: u32, size: u32, word: u32, marks: u32) -> Option<()> {
        write(self.bytes, offset, size, word);
        match &mut self.tags {
            Some(tags) => write(tags, offset, size, !marks),
            None => (marks == byte_mask(size)).then_some(())?,
        }
        Some(())
    }
}

/// An object in global memory. Offsets count from the start of its allocation.
pub struct Global<'a, 'b> {
    pub bytes: Bytes<'b>,
    pub tags: Option<&'b Tags<'b>>,
    pub shadow: Option<&'a mut Shadow<'b>>,
    pub pages: &'a mut Pages<'b>,
    pub clock: Clock,
}

impl Space for Global<'_, '_> {
    const IS_GLOBAL: bool = true;

    #[inline(always)]
    fn cells(&self) -> Option<(Clock, u32)> {
        self.shadow.as_ref().map(|shadow| (Clock { is_local: false, ..self.clock }, shadow.shift))
    }

    #[inline(always)]
    fn cell(&mut self, index: u32) -> Option<&mut u32> {
        self.shadow.as_mut()?.cell(index as usize, self.pages)
    }

    fn uncover(&mut self, offset: u32, size: u32) -> Option<()> {
        let (Some(tags), Some(shadow)) = (self.tags, &mut self.shadow) else { return Some(()) };
        shadow.uncover(offset as usize..(offset + size) as usize, tags, self.pages)
    }

    #[inline(always)]
    fn get(&self, _: usize, offset: u32, size: u32) -> (u32, u32) {
        let read = |bytes: Bytes| bytes.get(offset as usize, size as usize);
        (read(self.bytes), self.tags.map_or(0, |tags| read(tags.bytes)) ^ byte_mask(size))
    }

    #[inline(always)]
    fn put(&mut self, _: usize, offset: u32, size: u32, word: u32, marks: u32) -> Option<()> {
        let (write, new) =
            (|bytes: Bytes, word| bytes.put(offset as usize, size as usize, word), marks ^ byte_mask(size));
        write(self.bytes, if new == 0 { word } else { self.tags?.poisoned(word, new)? });
        self.tags.into_iter().for_each(|tags| write(tags.bytes, new));
        Some(())
    }
}
