//! Shows that accesses cannot race from their shapes alone, with no look at each lane.

use std::ops::Range;

use super::cells::Access;
use super::order::Space;
use super::stamp::Flag;
use crate::lanes::{Affine, Places};

const MAX_CLAIMS: usize = 8;

/// What was done to some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Use {
    Read,
    Atomic,
    /// Anything that no other lane may share.
    Exclusive,
}

impl Use {
    #[inline]
    fn shares_with(self, other: Self) -> bool {
        self == other && self != Self::Exclusive
    }
}

/// Bytes of its own for each lane.
#[derive(Clone, Debug)]
struct Slots {
    /// Where each starts, counted from lane 0.
    rule: Affine,
    lanes: Range<usize>,
    size: usize,
}

/// Covers some accesses of the running batch.
#[derive(Debug)]
struct Claim {
    extent: Range<usize>,
    usage: Use,
    slots: Option<Slots>,
}

/// A summary of accesses of which no two race.
#[derive(Debug, Default)]
pub(super) struct Claims {
    running: Vec<Claim>,
    /// For each [`Use`], covers all such accesses of finished batches.
    finished: [Range<usize>; 3],
}

impl Claims {
    /// Forgets accesses that precede all later ones.
    pub fn clear(&mut self) {
        self.running.clear();
    }

    /// Forgets other work-groups too.
    pub fn reset(&mut self) {
        self.clear();
        self.finished = Default::default();
    }

    /// Keeps the accesses so far as those of other work-groups.
    pub fn finish_batch(&mut self) {
        for claim in self.running.drain(..) {
            let covered = &mut self.finished[claim.usage as usize];
            *covered = hull(covered, &claim.extent);
        }
    }

    /// Adds an access, unless it might race with itself or with one that is here.
    #[inline]
    pub fn admit(&mut self, access: Access, space: Space) -> bool {
        let usage = match access.stamp.has(Flag::Atomic) {
            true if space == Space::Local || access.stamp.is_device_atomic() => Use::Atomic,
            false if !access.writes => Use::Read,
            _ => Use::Exclusive,
        };
        // A list of offsets takes more room than the table would, which is no matter only if a barrier will drop it.
        let anywhere = (space == Space::Local).then_some(0..usize::MAX);
        let Some(extent) = access.places.extent(access.size).or(anywhere) else { return false };
        let slots = Slots::of(access.places, access.size);
        let meets = |other: Use| !usage.shares_with(other) && overlap(&extent, &self.finished[other as usize]);
        if usage == Use::Exclusive && slots.is_none() || meets(Use::Read) || meets(Use::Atomic) || meets(Use::Exclusive)
        {
            return false;
        }
        let mut joined = None;
        for (index, claim) in self.running.iter().enumerate().filter(|(_, claim)| overlap(&claim.extent, &extent)) {
            match claim.slots.as_ref().zip(slots.as_ref()).and_then(|(theirs, ours)| theirs.join(ours)) {
                Some(both) => joined = Some((index, Some(both))),
                None if usage.shares_with(claim.usage) => {}
                None => return false,
            }
        }
        let crowded = self.running.len() == MAX_CLAIMS;
        let shared =
            |claim: &Claim| usage.shares_with(claim.usage) && (crowded || claim.slots.is_none() && slots.is_none());
        match joined.or_else(|| Some((self.running.iter().position(shared)?, None))) {
            Some((index, slots)) => {
                let claim = &mut self.running[index];
                let usage = if claim.usage == usage { usage } else { Use::Exclusive };
                *claim = Claim { extent: hull(&claim.extent, &extent), usage, slots };
            }
            None if crowded => return false,
            None => self.running.push(Claim { extent, usage, slots }),
        }
        true
    }
}

impl Slots {
    #[inline(always)]
    fn of(places: &Places, size: usize) -> Option<Self> {
        let (pattern, lanes) = (places.pattern().filter(|pattern| pattern.is_spaced(size))?, places.lanes());
        let base = pattern.base.wrapping_sub(pattern.step().wrapping_mul(lanes.start as u64));
        Some(Self { rule: Affine { base, ..*pattern }, lanes, size })
    }

    /// Slots that hold both, if each lane still has its own.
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

#[inline]
fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    if a.is_empty() { b.clone() } else { a.start.min(b.start)..a.end.max(b.end) }
}
