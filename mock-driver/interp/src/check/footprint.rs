//! Records which bytes of a memory a launch touched. The simulator compares these sets to find races between commands.

use std::ops::Range;

use super::race::{AccessRecord, Flag};
use crate::lanes::Offsets;
use crate::launch::Footprint;
use crate::memory::{Result, zeroed};

/// The list may have this many ranges, and one more for each [`BYTES_PER_RANGE`] of the memory.
const LEAST_RANGES: usize = 16;
const BYTES_PER_RANGE: usize = 1024;

/// The bytes of one memory that a launch has touched so far, by whether the access was atomic and whether it wrote.
#[derive(Clone, Debug)]
pub(crate) struct Touched([[ByteSet; 2]; 2]);

impl Touched {
    pub fn new(size: usize) -> Self {
        Self([[(); 2]; 2].map(|sets| sets.map(|()| ByteSet::new(size))))
    }

    /// Adds accesses of this size at these offsets. An atomic whose scope is its work-group is not atomic to another
    /// launch, so it counts as a plain access.
    pub fn add(&mut self, offsets: &Offsets, size: usize, record: AccessRecord, writes: bool) -> Result {
        let is_atomic = record.has(Flag::Atomic) && !record.has(Flag::GroupScoped);
        self.0[usize::from(is_atomic)][usize::from(writes)].insert_all(offsets, size)
    }

    pub fn has_atomic_writes(&self) -> bool {
        let set = &self.0[1][1];
        !set.listed.is_empty() || set.used.is_some()
    }

    /// Adds what was touched elsewhere.
    pub fn include(&mut self, Footprint { read, written, atomically_read, atomically_written }: Footprint) {
        for (set, ranges) in self.0.iter_mut().flatten().zip([read, written, atomically_read, atomically_written]) {
            ranges.into_iter().for_each(|bytes| set.insert(bytes));
        }
    }

    pub fn into_footprint(self) -> Footprint {
        let [[read, written], [atomically_read, atomically_written]] =
            self.0.map(|sets| sets.map(ByteSet::into_ranges));
        Footprint { read, written, atomically_read, atomically_written }
    }
}

/// A set of bytes. It is a list of ranges while that list is short, so that a small launch costs little however large
/// its buffers are. After that it has a bit for each byte.
#[derive(Clone, Debug)]
pub(super) struct ByteSet {
    size: usize,
    listed: Vec<Range<usize>>,
    words: Vec<u64>,
    /// The positions of the words in which some bit may be set.
    used: Option<Range<usize>>,
}

impl ByteSet {
    fn new(size: usize) -> Self {
        Self { size, listed: Vec::new(), words: Vec::new(), used: None }
    }

    /// Makes a set that has its bits from the start, as [`Self::first_within`] needs.
    pub fn searchable(size: usize) -> Result<Self> {
        Ok(Self { words: zeroed(size.div_ceil(64))?, ..Self::new(size) })
    }

    /// Returns the first of these bytes that is in a [searchable](Self::searchable) set.
    #[inline]
    pub fn first_within(&self, bytes: Range<usize>) -> Option<usize> {
        let mut at = bytes.start;
        while at < bytes.end {
            match self.words.get(at / 64)? >> (at % 64) {
                0 => at += 64 - at % 64,
                bits => return Some(at + bits.trailing_zeros() as usize).filter(|&first| first < bytes.end),
            }
        }
        None
    }

    /// Adds accesses of this size at these offsets.
    #[inline(never)]
    pub fn insert_all(&mut self, offsets: &Offsets, size: usize) -> Result {
        match (offsets.runs(size), offsets.same()) {
            (_, Some(offset)) => self.insert(offset..offset + size),
            (Some(runs), _) => {
                runs.for_each_row(|_, start| self.insert(start as usize..start as usize + runs.width() * size))
            }
            _ => offsets.for_each(|_, offset| self.insert(offset..offset + size)),
        }
        if self.listed.len() > LEAST_RANGES + self.size / BYTES_PER_RANGE {
            self.words = zeroed(self.size.div_ceil(64))?;
            for bytes in std::mem::take(&mut self.listed) {
                self.set_bits(bytes);
            }
        }
        Ok(())
    }

    #[inline]
    fn insert(&mut self, bytes: Range<usize>) {
        match self.listed.last_mut() {
            _ if bytes.is_empty() => {}
            _ if !self.words.is_empty() => self.set_bits(bytes),
            Some(last) if (last.start..=last.end).contains(&bytes.start) => last.end = last.end.max(bytes.end),
            _ => self.listed.push(bytes),
        }
    }

    fn set_bits(&mut self, bytes: Range<usize>) {
        let (first, last) = (bytes.start / 64, (bytes.end - 1) / 64);
        let used = self.used.get_or_insert(first..last + 1);
        *used = used.start.min(first)..used.end.max(last + 1);
        let (head, tail) = (u64::MAX << (bytes.start % 64), u64::MAX >> (63 - (bytes.end - 1) % 64));
        if first == last {
            self.words[first] |= head & tail;
        } else {
            self.words[first] |= head;
            self.words[first + 1..last].fill(u64::MAX);
            self.words[last] |= tail;
        }
    }

    /// Returns the bytes as sorted ranges with gaps between them.
    fn into_ranges(self) -> Vec<Range<usize>> {
        let mut ranges = self.listed;
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            last.end = last.end.max(if joins { next.end } else { 0 });
            joins
        });
        for index in self.used.unwrap_or_default() {
            let mut word = self.words[index];
            while word != 0 {
                let skipped = word.trailing_zeros();
                let length = (word >> skipped).trailing_ones();
                let start = index * 64 + skipped as usize;
                match ranges.last_mut() {
                    Some(last) if last.end == start => last.end += length as usize,
                    _ => ranges.push(start..start + length as usize),
                }
                word &= u64::MAX.checked_shl(skipped + length).unwrap_or(0);
            }
        }
        ranges
    }
}

#[cfg(test)]
mod tests {
    use super::{ByteSet, Offsets};

    #[test]
    fn touching_ranges_join_and_gaps_stay() {
        // The repeats outgrow the list.
        for repeats in [1, 10] {
            let mut set = ByteSet::new(1000);
            for range in [3..4, 64..200, 999..1000, 5..64, 256..320, 7..7, 70..80].iter().cycle().take(7 * repeats) {
                set.insert_all(&Offsets::single(0, range.start), range.len()).unwrap();
            }
            assert_eq!(set.into_ranges(), [3..4, 5..200, 256..320, 999..1000]);
        }
    }
}
