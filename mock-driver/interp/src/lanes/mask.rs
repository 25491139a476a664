//! Sets of lanes, such as the lanes that are running or those that wait at a block.

use std::ops::Range;

use super::{Word, vectorise};

/// The most work-items that a work-group can have on any simulated device.
pub const MAX_GROUP_SIZE: usize = 8192;

/// A work-item's position in its batch.
pub(crate) type Lane = u16;

/// Masks and values have room for a multiple of this many lanes, so that a loop needs no tail.
pub(super) const BLOCK: usize = 32;

/// A set of lanes. The set of the running lanes is never empty.
#[derive(Debug, Default)]
pub(crate) struct Mask {
    /// For each lane, all ones if it is a member and zero if not, so that a flag widens into a mask for a bitwise
    /// select.
    flags: Vec<i8>,
    count: usize,
    range: Range<usize>,
    /// The members as a list, if they have gaps and [`Self::gapped`] was called since the last change.
    listed: Vec<Lane>,
}

impl Mask {
    /// Whether the mask has storage. The default mask has none, and stands in while no lanes run.
    #[inline]
    pub fn is_allocated(&self) -> bool {
        !self.flags.is_empty()
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Returns the lanes from the first member to the last.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    #[inline]
    pub fn first(&self) -> usize {
        self.range.start
    }

    /// Whether every lane of [`Self::range`] is a member.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.count == self.range.end - self.range.start
    }

    #[inline]
    pub fn contains(&self, lane: usize) -> bool {
        self.flags[lane] != 0
    }

    /// Returns the flags of the lanes in [`Self::range`].
    #[inline]
    pub fn flags(&self) -> &[i8] {
        &self.flags[self.range()]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.range().filter(|&lane| self.contains(lane))
    }

    /// Returns the members in ascending order, or an empty slice if the mask is dense.
    #[inline]
    pub fn gapped(&mut self) -> &[Lane] {
        if !self.is_dense() && self.listed.is_empty() {
            self.enumerate();
        }
        &self.listed
    }

    fn enumerate(&mut self) {
        // Eight entries are written for each eight lanes, and only those of members are kept. That way there is no
        // branch to mispredict.
        self.listed.resize(self.count + 8, 0);
        let (first, listed) = (self.range.start / 8, &mut self.listed[..]);
        let words = &self.flags.as_chunks::<8>().0[first..self.range.end.div_ceil(8)];
        vectorise!({
            let mut kept = 0;
            for (index, &flags) in words.iter().enumerate() {
                let bits = (word(flags) & 0x8040_2010_0804_0201).wrapping_mul(0x0101_0101_0101_0101) >> 56;
                let lanes = MEMBERS[bits as usize].map(|lane| Lane::from(lane) + ((first + index) * 8) as Lane);
                listed[kept..kept + 8].copy_from_slice(&lanes);
                kept += bits.count_ones() as usize;
            }
        });
        self.listed.truncate(self.count);
    }

    /// Adds the lanes of a set that has none in common with this one.
    pub fn merge(&mut self, other: &Mask) {
        let (flags, more) = (&mut self.flags[other.blocks()], &other.flags[other.blocks()]);
        for (flags, more) in flags.as_chunks_mut::<BLOCK>().0.iter_mut().zip(more.as_chunks::<BLOCK>().0) {
            *flags = std::array::from_fn(|lane| flags[lane] | more[lane]);
        }
        self.range = self.range.start.min(other.range.start)..self.range.end.max(other.range.end);
        self.count += other.count;
        self.listed.clear();
    }

    /// Returns the lanes of the whole [blocks](BLOCK) that cover the members.
    #[inline(always)]
    fn blocks(&self) -> Range<usize> {
        self.range.start / BLOCK * BLOCK..self.range.end.next_multiple_of(BLOCK)
    }

    /// Moves the members whose word is `wanted` to the empty mask `taken`. Either mask may end up empty.
    pub fn split<W: Word>(&mut self, words: &[W], wanted: W, taken: &mut Mask) {
        let (range, blocks) = (self.range(), self.blocks());
        let (kept, moved, words) = (&mut self.flags[blocks.clone()], &mut taken.flags[blocks.clone()], &words[blocks]);
        taken.count = vectorise!({
            let (kept, moved) = (kept.as_chunks_mut::<BLOCK>().0, moved.as_chunks_mut::<BLOCK>().0);
            let mut count = 0;
            for ((kept, moved), words) in kept.iter_mut().zip(moved).zip(words.as_chunks::<BLOCK>().0) {
                let (mut staying, mut leaving) = (*kept, [0; BLOCK]);
                for lane in 0..BLOCK {
                    leaving[lane] = staying[lane] & -i8::from(words[lane] == wanted);
                    staying[lane] ^= leaving[lane];
                }
                count += leaving.as_chunks().0.iter().map(|&flags| word(flags).count_ones()).sum::<u32>();
                (*kept, *moved) = (staying, leaving);
            }
            count as usize / 8
        });
        self.count -= taken.count;
        taken.tighten(range.clone());
        self.tighten(range);
    }

    /// Works out `range` anew, given lanes `within` which all members lie.
    fn tighten(&mut self, within: Range<usize>) {
        self.listed.clear();
        if self.count == 0 {
            self.range = 0..0;
            return;
        }
        let words: &[[i8; 8]] = self.flags.as_chunks().0;
        let word = |index: usize| word(words[index]);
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

#[inline(always)]
fn word(flags: [i8; 8]) -> u64 {
    u64::from_le_bytes(bytemuck::must_cast(flags))
}

/// For each byte, the positions of its set bits.
static MEMBERS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0usize;
    while entry < 256 * 8 {
        let (byte, bit) = (entry / 8, entry % 8);
        if byte >> bit & 1 != 0 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        }
        entry += 1;
    }
    table
};

/// Keeps the storage of masks, so that a branch allocates nothing.
#[derive(Debug)]
pub(crate) struct MaskPool {
    lanes: usize,
    free: Vec<Mask>,
}

impl MaskPool {
    pub fn new(lanes: usize) -> Self {
        Self { lanes: lanes.next_multiple_of(BLOCK), free: Vec::new() }
    }

    #[inline]
    pub fn empty(&mut self) -> Mask {
        self.free.pop().unwrap_or_else(|| Mask { flags: vec![0; self.lanes], ..Mask::default() })
    }

    /// Returns a mask of the first `count` lanes.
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

    /// Returns the members of a mask that lie in these ranges, which do not overlap.
    pub fn within(&mut self, original: &Mask, ranges: &[Range<usize>]) -> Mask {
        let mut mask = self.empty();
        for range in ranges {
            mask.flags[range.clone()].copy_from_slice(&original.flags[range.clone()]);
        }
        mask.count = mask.flags[original.range()].iter().filter(|&&flag| flag != 0).count();
        mask.tighten(original.range());
        mask
    }

    /// Returns the members of a mask that pass a test, which may be none.
    pub fn filter(&mut self, original: &Mask, test: impl Fn(usize) -> bool) -> Mask {
        let mut mask = self.empty();
        for lane in original.iter().filter(|&lane| test(lane)) {
            mask.flags[lane] = -1;
            mask.count += 1;
        }
        mask.tighten(original.range());
        mask
    }

    #[inline]
    pub fn recycle(&mut self, mut mask: Mask) {
        mask.flags[mask.range.clone()].fill(0);
        (mask.count, mask.range) = (0, 0..0);
        mask.listed.clear();
        self.free.push(mask);
    }
}
