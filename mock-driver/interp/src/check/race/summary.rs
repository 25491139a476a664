//! Proves that accesses cannot race from the formulas of their addresses, without looking at each lane.
//!
//! The accesses of the running batch are summed up in a few *regions* of bytes. A new access is harmless if each region
//! that it overlaps is used in the same shareable way, or gives each lane the same bytes of its own. The proof may fail
//! for an access that is harmless; the exact record then decides.

use std::ops::Range;

use super::access::BatchAccess;
use super::record::Flag;
use super::semantics::Space;
use crate::lanes::{Affine, Offsets};

const MAX_REGIONS: usize = 8;

/// How some bytes were used. Lanes may share bytes that they all read, or that they all access atomically.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Usage {
    Read,
    Atomic,
    /// Any use that no other lane may share, such as a plain write.
    Exclusive,
}

impl Usage {
    #[inline]
    fn shares_with(self, other: Self) -> bool {
        self == other && self != Self::Exclusive
    }
}

/// A *slot* of `size` bytes for each lane, which no other lane's slot overlaps.
#[derive(Clone, Debug)]
struct LaneSlots {
    /// The offset at which each slot starts, as a formula that counts from lane 0.
    rule: Affine,
    lanes: Range<usize>,
    size: usize,
}

/// A range of bytes that covers some accesses of the running batch. If it has slots, each lane kept to its own.
#[derive(Debug)]
struct Region {
    extent: Range<usize>,
    usage: Usage,
    slots: Option<LaneSlots>,
}

/// A summary of accesses of which no two race.
#[derive(Debug, Default)]
pub(super) struct Summary {
    running: Vec<Region>,
    /// For each [`Usage`], a range that covers all such accesses of the finished batches.
    finished: [Range<usize>; 3],
}

impl Summary {
    /// Forgets the running batch's accesses, once a barrier has put them before all later ones.
    pub fn clear(&mut self) {
        self.running.clear();
    }

    /// Forgets the accesses of finished batches too.
    pub fn reset(&mut self) {
        self.clear();
        self.finished = Default::default();
    }

    /// Ends a batch, whose accesses from now on count as those of other work-groups.
    pub fn finish_batch(&mut self) {
        for region in self.running.drain(..) {
            let covered = &mut self.finished[region.usage as usize];
            *covered = hull(covered, &region.extent);
        }
    }

    /// Adds an access and returns true, unless it might race with itself or with one that is here.
    #[inline]
    pub fn admit(&mut self, access: BatchAccess, space: Space) -> bool {
        let usage = match access.record.has(Flag::Atomic) {
            true if space == Space::Local || access.record.is_device_atomic() => Usage::Atomic,
            false if !access.writes => Usage::Read,
            _ => Usage::Exclusive,
        };
        // Offsets that follow no formula take more room in the log than in the exact record. They are admitted only for
        // local memory, whose log the next barrier empties.
        let anywhere = (space == Space::Local).then_some(0..usize::MAX);
        let Some(extent) = access.offsets.extent(access.size).or(anywhere) else { return false };
        let slots = LaneSlots::of(access.offsets, access.size);
        let meets = |other: Usage| !usage.shares_with(other) && overlap(&extent, &self.finished[other as usize]);
        if usage == Usage::Exclusive && slots.is_none()
            || meets(Usage::Read)
            || meets(Usage::Atomic)
            || meets(Usage::Exclusive)
        {
            return false;
        }
        let mut joined = None;
        for (index, region) in self.running.iter().enumerate().filter(|(_, region)| overlap(&region.extent, &extent)) {
            match region.slots.as_ref().zip(slots.as_ref()).and_then(|(theirs, ours)| theirs.join(ours)) {
                Some(both) => joined = Some((index, Some(both))),
                None if usage.shares_with(region.usage) => {}
                None => return false,
            }
        }
        let crowded = self.running.len() == MAX_REGIONS;
        let shared =
            |region: &Region| usage.shares_with(region.usage) && (crowded || region.slots.is_none() && slots.is_none());
        match joined.or_else(|| Some((self.running.iter().position(shared)?, None))) {
            Some((index, slots)) => {
                let region = &mut self.running[index];
                let usage = if region.usage == usage { usage } else { Usage::Exclusive };
                *region = Region { extent: hull(&region.extent, &extent), usage, slots };
            }
            None if crowded => return false,
            None => self.running.push(Region { extent, usage, slots }),
        }
        true
    }
}

impl LaneSlots {
    #[inline(always)]
    fn of(offsets: &Offsets, size: usize) -> Option<Self> {
        let (pattern, lanes) = (offsets.pattern().filter(|pattern| pattern.is_spaced(size))?, offsets.lanes());
        let base = pattern.base.wrapping_sub(pattern.step().wrapping_mul(lanes.start as u64));
        Some(Self { rule: Affine { base, ..*pattern }, lanes, size })
    }

    /// Returns slots that cover both sets, if each lane then still has its own.
    #[inline(always)]
    fn join(&self, other: &Self) -> Option<Self> {
        if self.rule.slopes != other.rule.slopes || self.rule.shape[1..] != other.rule.shape[1..] {
            return None;
        }
        let (lanes, ahead) = (hull(&self.lanes, &other.lanes), other.rule.base.wrapping_sub(self.rule.base) as i64);
        let (low, high) = (ahead.min(0), (ahead + other.size as i64).max(self.size as i64));
        let mut rule = Affine { base: self.rule.base.wrapping_add_signed(low), ..self.rule };
        if rule.is_one_row() {
            rule.shape[0] = lanes.len() as u16;
        }
        let size = (high - low) as usize;
        rule.is_spaced(size).then_some(Self { rule, lanes, size })
    }
}

#[inline]
fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Returns the smallest range that covers both. Only the first may be empty.
#[inline]
fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    if a.is_empty() { b.clone() } else { a.start.min(b.start)..a.end.max(b.end) }
}
