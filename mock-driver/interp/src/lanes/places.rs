//! Where in one allocation each lane of an access goes.

use std::ops::Range;

use super::{Lane, Mask, vectorised};

/// A byte offset for each of some lanes.
#[derive(Debug, Default)]
pub(crate) struct Places {
    lanes: Range<usize>,
    /// Those of `lanes` that take part; empty if all do.
    gapped: Vec<Lane>,
    /// The offset of the first lane, and the distance from each lane to the next, if that is constant.
    stepped: Option<(usize, usize)>,
    /// Otherwise, the offset of each of `lanes`.
    listed: Vec<usize>,
    /// Has every bit that some offset has, to tell their alignment.
    low_bits: usize,
}

impl Places {
    /// One lane at one offset.
    pub fn single(lane: usize, offset: usize) -> Self {
        Self { lanes: lane..lane + 1, stepped: Some((offset, 0)), low_bits: offset, ..Self::default() }
    }

    /// Adds a lane above all that are here, to a list that started as the default.
    pub fn push(&mut self, lane: usize, offset: usize) {
        self.lanes = if self.gapped.is_empty() { lane } else { self.lanes.start }..lane + 1;
        self.gapped.push(lane as Lane);
        self.listed.resize(self.lanes.len(), offset);
        self.low_bits |= offset;
    }

    /// Makes these the running lanes, at `first`, `first + step` and so on.
    #[inline]
    pub fn set_stepped(&mut self, mask: &mut Mask, first: usize, step: usize) {
        self.set_lanes(mask);
        (self.stepped, self.low_bits) = (Some((first, step)), first | step);
    }

    /// Makes these the running lanes, of which there are several, each at its pointer. Fails unless every pointer is
    /// within the bounds.
    pub fn set_pointers(&mut self, mask: &mut Mask, pointers: &[u64], bounds: Bounds) -> bool {
        let Bounds { base, limit, start, misaligned } = bounds;
        let pointers = &pointers[mask.range()];
        let (first, last) = (pointers[0], pointers[pointers.len() - 1]);
        let step = pointers[1].wrapping_sub(first);
        let steps_evenly = || {
            let differences = pointers.iter().zip(&pointers[1..]).map(|(&this, &next)| next.wrapping_sub(this) ^ step);
            vectorised(
                #[inline(always)]
                || differences.fold(0, |any, difference| any | difference) == 0,
            )
        };
        if step <= limit && first.wrapping_add(step * (pointers.len() as u64 - 1)) == last && steps_evenly() {
            self.set_stepped(mask, start.wrapping_add(first.wrapping_sub(base) as usize), step as usize);
            return first.wrapping_sub(base) <= limit
                && last.wrapping_sub(base) <= limit
                && (first | step) & misaligned == 0;
        }
        self.listed.resize(pointers.len(), 0);
        let lanes = self.listed.iter_mut().zip(pointers).zip(mask.flags());
        let (offset_bits, spare_bits) = vectorised(
            #[inline(always)]
            || {
                lanes.fold((0, 0), |(offset_bits, spare_bits), ((listed, &pointer), &flag)| {
                    let offset = pointer.wrapping_sub(base) & i64::from(flag) as u64;
                    *listed = start.wrapping_add(offset as usize);
                    (offset_bits | offset, spare_bits | limit.wrapping_sub(offset))
                })
            },
        );
        self.set_lanes(mask);
        (self.stepped, self.low_bits) = (None, offset_bits as usize | start);
        // The top bit is set by an offset that is negative or leaves less than nothing to spare.
        (offset_bits | spare_bits) >> 63 == 0 && (offset_bits | base) & misaligned == 0
    }

    /// As `clone_from`, but keeping its storage.
    pub fn copy_from(&mut self, other: &Places) {
        (self.lanes, self.stepped, self.low_bits) = (other.lanes(), other.stepped, other.low_bits);
        self.gapped.clone_from(&other.gapped);
        if other.stepped.is_none() {
            self.listed.clone_from(&other.listed);
        }
    }

    #[inline]
    fn set_lanes(&mut self, mask: &mut Mask) {
        self.lanes = mask.range();
        self.gapped.clear();
        if !mask.is_dense() {
            self.gapped.extend_from_slice(mask.gapped());
        }
    }

    /// Makes these the places of `logical`, `delta` bytes on, in a private variable of so many lanes.
    ///
    /// Such a variable is stored as rows of four bytes a lane, so that lanes at the same offset are side by side.
    pub fn set_interleaved(&mut self, logical: &Places, delta: usize, lanes: usize) {
        let physical = |lane: usize, offset: usize| ((offset + delta) / 4 * lanes + lane) * 4 + (offset + delta) % 4;
        self.lanes = logical.lanes();
        self.gapped.clone_from(&logical.gapped);
        self.stepped = logical.same().map(|offset| (physical(self.lanes.start, offset), 4));
        if self.stepped.is_none() {
            self.listed.resize(self.lanes.len(), 0);
            let (listed, first) = (&mut self.listed[..], self.lanes.start);
            logical.for_each(|lane, offset| listed[lane - first] = physical(lane, offset));
        }
    }

    /// From the first lane to the last.
    pub fn lanes(&self) -> Range<usize> {
        self.lanes.clone()
    }

    pub fn count(&self) -> usize {
        if self.gapped.is_empty() { self.lanes.len() } else { self.gapped.len() }
    }

    pub fn contains(&self, lane: usize) -> bool {
        self.lanes.contains(&lane) && (self.gapped.is_empty() || self.gapped.binary_search(&(lane as Lane)).is_ok())
    }

    /// The greatest power of two that divides every offset and this size, which is not zero.
    pub fn alignment(&self, size: usize) -> usize {
        1 << (self.low_bits | size).trailing_zeros()
    }

    #[inline(always)]
    pub fn offset(&self, lane: usize) -> usize {
        match self.stepped {
            Some((first, step)) => first + step * (lane - self.lanes.start),
            None => self.listed[lane - self.lanes.start],
        }
    }

    /// The offset, if all lanes have the same.
    #[inline]
    pub fn same(&self) -> Option<usize> {
        self.stepped.and_then(|(first, step)| (step == 0).then_some(first))
    }

    /// The bytes, if accesses of this size at these places make one unbroken run.
    #[inline]
    pub fn run(&self, size: usize) -> Option<Range<usize>> {
        let (first, step) = self.stepped?;
        (self.gapped.is_empty() && (step == size || self.lanes.len() == 1))
            .then(|| first..first + size * self.lanes.len())
    }

    /// The offset of each of [`Self::lanes`], if all take part and the offsets follow no pattern.
    #[inline]
    pub fn scattered(&self) -> Option<&[usize]> {
        (self.gapped.is_empty() && self.stepped.is_none()).then_some(&self.listed)
    }

    /// Visits each lane and its offset, in ascending order of lanes.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        if let Some(offsets) = self.scattered() {
            self.lanes().zip(offsets).for_each(|(lane, &offset)| visit(lane, offset));
        } else {
            self.iter().for_each(|(lane, offset)| visit(lane, offset));
        }
    }

    /// As [`Self::for_each`], but slower.
    #[inline(always)]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + '_ {
        let dense = if self.gapped.is_empty() { self.lanes() } else { 0..0 };
        dense.chain(self.gapped.iter().map(|&lane| usize::from(lane))).map(|lane| (lane, self.offset(lane)))
    }
}

/// The pointers that an access may use, and how they become offsets.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    /// The lowest.
    pub base: u64,
    /// How far above `base` the highest is.
    pub limit: u64,
    /// The offset that `base` stands for.
    pub start: usize,
    /// The bits that an aligned pointer lacks.
    pub misaligned: u64,
}
