//! Which bytes of a memory a launch touched.

use std::ops::Range;

use crate::lanes::Places;
use crate::memory::{OutOfMemory, zeroed};

/// A bit for each byte, allocated at the first touch.
#[derive(Debug)]
pub(crate) struct ByteSet {
    size: usize,
    words: Vec<u64>,
    /// The words that may have bits.
    used: Option<Range<usize>>,
}

impl ByteSet {
    pub fn new(size: usize) -> Self {
        Self { size, words: Vec::new(), used: None }
    }

    /// Adds accesses of this size at these places.
    #[inline(never)]
    pub fn insert_all(&mut self, places: &Places, size: usize) -> Result<(), OutOfMemory> {
        if self.words.is_empty() {
            self.words = zeroed(self.size.div_ceil(64))?;
        }
        match (places.runs(size), places.same()) {
            (_, Some(offset)) => self.insert(offset..offset + size),
            (Some(runs), _) => {
                runs.for_each_row(|_, start| self.insert(start as usize..start as usize + runs.width() * size))
            }
            _ => places.for_each(|_, offset| self.insert(offset..offset + size)),
        }
        Ok(())
    }

    fn insert(&mut self, bytes: Range<usize>) {
        if bytes.is_empty() {
            return;
        }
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

    pub fn ranges(&self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for index in self.used.clone().unwrap_or_default() {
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
    use super::{ByteSet, Places};

    #[test]
    fn touching_ranges_join_and_gaps_stay() {
        let mut set = ByteSet::new(1000);
        for range in [3..4, 5..64, 64..200, 999..1000, 256..320, 7..7] {
            set.insert_all(&Places::single(0, range.start), range.len()).unwrap();
        }
        assert_eq!(set.ranges(), [3..4, 5..200, 256..320, 999..1000]);
    }
}
