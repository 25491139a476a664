//! Finds bytes that are written through one argument and accessed through another, where the two may not share any.
//!
//! Passing overlapping arguments is no fault by itself, so the check goes by the bytes that the kernel touches. It
//! keeps those that were read and those that were written through each argument that has a *rival*: an overlapping
//! argument to which some [`AliasRule`] applies. A launch without rivals has no record.

use std::ops::Range;

use clrig_compiler::ir::ImageAccess;

use super::footprint::ByteSet;
use crate::defect::AliasRule;
use crate::lanes::Offsets;
use crate::memory::Result;

/// What a parameter promises about its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    None,
    Restrict,
    Constant,
    Image(ImageAccess),
}

/// An argument that leads to global memory.
#[derive(Clone, Debug)]
pub(crate) struct Reach {
    /// The argument's position.
    pub index: usize,
    /// The position of its object in the launch's list.
    pub object: usize,
    pub allocation: usize,
    /// The bytes of the allocation that it can reach.
    pub bytes: Range<usize>,
    pub promise: Promise,
    pub may_write: bool,
}

/// A lane's access that clashes with an earlier one through another argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clash {
    pub lane: usize,
    pub rule: AliasRule,
    pub is_hazard: bool,
    /// The position of the other argument.
    pub earlier_through: usize,
    pub earlier_wrote: bool,
    pub earlier_site: Option<u32>,
}

/// The reads or the writes through one argument.
#[derive(Debug, Default)]
struct Uses {
    bytes: Option<ByteSet>,
    /// Each site, with a range that covers its accesses.
    sites: Vec<(u32, Range<usize>)>,
}

#[derive(Debug)]
struct Watched {
    reach: Reach,
    /// The reads, and then the writes.
    uses: [Uses; 2],
}

/// Two watched arguments that may not share bytes.
#[derive(Debug)]
struct Rivals {
    positions: [usize; 2],
    rule: AliasRule,
    /// The site of their first defect and that of their first hazard. Each grade is reported at that site alone, and a
    /// defect ends the reports of hazards.
    reported: [Option<u32>; 2],
}

#[derive(Debug)]
pub(crate) struct Aliases {
    watched: Vec<Watched>,
    rivals: Vec<Rivals>,
}

impl Reach {
    fn rule_with(&self, other: &Self) -> Option<AliasRule> {
        let overlaps = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        match (self.promise, other.promise) {
            _ if self.allocation != other.allocation || !overlaps || !self.may_write && !other.may_write => None,
            (Promise::Image(ours), Promise::Image(theirs)) => (ours != theirs).then_some(AliasRule::Images),
            (Promise::Image(_), _) | (_, Promise::Image(_)) => Some(AliasRule::ImageAndBuffer),
            (Promise::Constant, _) | (_, Promise::Constant) => Some(AliasRule::Constant),
            (Promise::Restrict, _) | (_, Promise::Restrict) => Some(AliasRule::Restrict),
            (Promise::None, Promise::None) => None,
        }
    }
}

impl Uses {
    /// Returns the site that accessed a byte, if only one can have.
    fn site_of(&self, offset: usize) -> Option<u32> {
        let mut sites = self.sites.iter().filter(|(_, covered)| covered.contains(&offset));
        sites.next().filter(|_| sites.next().is_none()).map(|&(site, _)| site)
    }

    fn add(&mut self, offsets: &Offsets, size: usize, site: u32, limit: usize) -> Result {
        let bytes = match &mut self.bytes {
            Some(bytes) => bytes,
            none => none.insert(ByteSet::searchable(limit)?),
        };
        bytes.insert_all(offsets, size)?;
        let at = self.sites.iter().position(|known| known.0 == site).unwrap_or_else(|| {
            self.sites.push((site, Range { start: limit, end: 0 }));
            self.sites.len() - 1
        });
        let covered = &mut self.sites[at].1;
        offsets.for_each(|_, offset| *covered = covered.start.min(offset)..covered.end.max(offset + size));
        Ok(())
    }
}

impl Aliases {
    /// Returns a record for a launch with these arguments, unless none of them has a rival.
    pub fn of(reaches: Vec<Reach>) -> Option<Self> {
        let pairs = (0..reaches.len()).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
        let rivals_at = |positions: [usize; 2]| {
            let rule = reaches[positions[0]].rule_with(&reaches[positions[1]])?;
            Some(Rivals { positions, rule, reported: [None; 2] })
        };
        let rivals: Vec<_> = pairs.filter_map(rivals_at).collect();
        let watched = reaches.into_iter().map(|reach| Watched { reach, uses: Default::default() });
        (!rivals.is_empty()).then(|| Self { watched: watched.collect(), rivals })
    }

    /// Lists the positions of the arguments that lead to an object.
    pub fn leading_to(&self, object: usize) -> impl Iterator<Item = usize> {
        self.watched.iter().filter(move |watched| watched.reach.object == object).map(|watched| watched.reach.index)
    }

    /// Whether an argument that has a rival leads into this allocation.
    pub fn watches(&self, allocation: usize) -> bool {
        self.rivals.iter().any(|rivals| self.watched[rivals.positions[0]].reach.allocation == allocation)
    }

    /// Remembers accesses of this size through the argument with this index, and returns their clashes.
    pub fn check(
        &mut self,
        index: usize,
        offsets: &Offsets,
        size: usize,
        writes: bool,
        site: u32,
    ) -> Result<Vec<Clash>> {
        let (mut clashes, mut has_rival) = (Vec::new(), false);
        let Some(here) = self.watched.iter().position(|watched| watched.reach.index == index) else {
            return Ok(clashes);
        };
        for Rivals { positions, rule, reported } in
            self.rivals.iter_mut().filter(|rivals| rivals.positions.contains(&here))
        {
            has_rival = true;
            let Watched { reach, uses } = &self.watched[positions[usize::from(positions[0] == here)]];
            for earlier_wrote in [true, false].into_iter().filter(|&wrote| wrote || writes) {
                let uses = &uses[usize::from(earlier_wrote)];
                let Some(bytes) = &uses.bytes else { continue };
                let clash = |lane, rule, is_hazard, earlier_site| Clash {
                    lane,
                    rule,
                    is_hazard,
                    earlier_through: reach.index,
                    earlier_wrote,
                    earlier_site,
                };
                // A read that is over before the write can go wrong only in an image, which a device may keep in tiles
                // or compressed, and write back in whole blocks.
                let is_hazard = !earlier_wrote && *rule != AliasRule::Images;
                if is_hazard && reported[0].is_some() {
                    continue;
                }
                let first_site = &mut reported[usize::from(is_hazard)];
                if first_site.is_none_or(|first| first == site) {
                    offsets.for_each(|lane, offset| {
                        if let Some(shared) = bytes.first_within(offset..offset + size) {
                            *first_site = Some(site);
                            clashes.push(clash(lane, *rule, is_hazard, uses.site_of(shared)));
                        }
                    });
                }
                let is_same_image = *rule == AliasRule::Images && reach.bytes == self.watched[here].reach.bytes;
                if is_same_image && reported[0].is_none() && *reported[1].get_or_insert(site) == site {
                    let earlier_site = uses.sites.first().map(|&(site, _)| site);
                    offsets.for_each(|lane, _| clashes.push(clash(lane, AliasRule::SameImage, true, earlier_site)));
                }
            }
        }
        let Watched { reach, uses } = &mut self.watched[here];
        if has_rival {
            uses[usize::from(writes)].add(offsets, size, site, reach.bytes.end)?;
        }
        Ok(clashes)
    }
}
