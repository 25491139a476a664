//! A set of lanes.

use std::ops::Range;

use super::{Value, Word, vectorised};

/// A work-item's position in its batch.
pub(crate) type Lane = u16;

/// A set of lanes, which is not empty while it runs.
#[derive(Debug, Default)]
pub(crate) struct Mask {
    /// All ones for a member and zero for the rest, so that a flag widens into a select mask.
    flags: Vec<i8>,
    count: usize,
    range: Range<usize>,
    /// The members, if they have gaps and were asked for since the last change.
    listed: Vec<Lane>,
}

impl Mask {
    /// False for the default mask, which stands in while no lanes run.
    pub fn is_allocated(&self) -> bool {
        !self.flags.is_empty()
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// From the first member to the last.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    pub fn first(&self) -> usize {
        self.range.start
    }

    /// Whether every lane of [`Self::range`] is a member.
    pub fn is_dense(&self) -> bool {
        self.count == self.range.end - self.range.start
    }

    pub fn contains(&self, lane: usize) -> bool {
        self.flags[lane] != 0
    }

    /// The flags of [`Self::range`].
    pub fn flags(&self) -> &[i8] {
        &self.flags[self.range()]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.range().filter(|&lane| self.contains(lane))
    }

    /// The members in ascending order; none if the mask is dense.
    pub fn gapped(&mut self) -> &[Lane] {
        if !self.is_dense() && self.listed.is_empty() {
            self.enumerate();
        }
        &self.listed
    }

    fn enumerate(&mut self) {
        // Writing every lane and keeping only members has no branch to mispredict.
        self.listed.resize(self.count + 1, 0);
        let mut kept = 0;
        for (lane, &flag) in self.range.clone().zip(&self.flags[self.range.clone()]) {
            self.listed[kept] = lane as Lane;
            kept += (flag & 1) as usize;
        }
        self.listed.truncate(self.count);
    }

    /// Adds the lanes of a set that has none in common with this one.
    pub fn merge(&mut self, other: &Mask) {
        self.flags[other.range()].iter_mut().zip(other.flags()).for_each(|(flag, more)| *flag |= more);
        self.range = self.range.start.min(other.range.start)..self.range.end.max(other.range.end);
        self.count += other.count;
        self.listed.clear();
    }

    /// Takes out the members whose word passes a test, and puts them in an empty mask. Either may end up empty.
    #[inline(always)]
    fn split_words<W: Word>(&mut self, words: &[W], passes: impl Fn(W) -> bool, taken: &mut Mask) {
        let range = self.range();
        let lanes = self.flags[range.clone()].iter_mut().zip(&mut taken.flags[range.clone()]);
        vectorised(
            #[inline(always)]
            || {
                for ((kept, taken), &word) in lanes.zip(&words[range.clone()]) {
                    *taken = *kept & -i8::from(passes(word));
                    *kept ^= *taken;
                }
            },
        );
        taken.count = members(&taken.flags[range.clone()]);
        self.count -= taken.count;
        taken.tighten(range.clone());
        self.tighten(range);
    }

    /// Moves the members at which a varying value equals `bits` to an empty mask. Either may end up empty.
    pub fn split(&mut self, value: &Value, bits: u64, taken: &mut Mask) {
        if value.is_wide() {
            self.split_words(value.words::<u64>(), |word| word == bits, taken);
        } else {
            self.split_words(value.words::<u32>(), |word| word == bits as u32, taken);
        }
    }

    fn tighten(&mut self, within: Range<usize>) {
        self.listed.clear();
        if self.count == 0 {
            self.range = 0..0;
            return;
        }
        let words: &[[i8; 8]] = self.flags.as_chunks().0;
        let word = |index: usize| u64::from_le_bytes(bytemuck::cast(words[index]));
        let (mut first, mut last) = (within.start / 8, (within.end - 1) / 8);
        while word(first) == 0 {
            first += 1;
        }
        while word(last) == 0 {
            last -= 1;
        }
        self.range = first * 8 + word(first).trailing_zeros() as usize / 8
            ..last * 8 + 8 - word(last).leading_zeros() as usize / 8;
    }
}

fn members(flags: &[i8]) -> usize {
    // A byte holds the sum of fewer than 256 flags.
    flags.chunks(128).map(|part| usize::from(part.iter().fold(0u8, |sum, &flag| sum.wrapping_sub(flag as u8)))).sum()
}

/// Keeps the storage of masks, so that a branch allocates nothing.
#[derive(Debug)]
pub(crate) struct MaskPool {
    lanes: usize,
    free: Vec<Mask>,
}

impl MaskPool {
    pub fn new(lanes: usize) -> Self {
        Self { lanes: lanes.next_multiple_of(8), free: Vec::new() }
    }

    pub fn empty(&mut self) -> Mask {
        self.free.pop().unwrap_or_else(|| Mask { flags: vec![0; self.lanes], ..Mask::default() })
    }

    /// The first `count` lanes.
    pub fn leading(&mut self, count: usize) -> Mask {
        let mut mask = self.empty();
        mask.flags[..count].fill(-1);
        (mask.count, mask.range) = (count, 0..count);
        mask
    }

    pub fn copy(&mut self, original: &Mask) -> Mask {
        let mut mask = self.empty();
        mask.flags[original.range()].copy_from_slice(original.flags());
        (mask.count, mask.range) = (original.count, original.range());
        mask
    }

    pub fn recycle(&mut self, mut mask: Mask) {
        mask.flags[mask.range.clone()].fill(0);
        (mask.count, mask.range) = (0, 0..0);
        mask.listed.clear();
        self.free.push(mask);
    }
}
