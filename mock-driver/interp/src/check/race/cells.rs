//! The exact record of the accesses to an allocation.
//!
//! The allocation is cut into *cells* of equal size, each of which remembers one read and one write. Cells start large,
//! and are cut up when a smaller or less aligned access comes, so the check is exact to the byte.
//!
//! A race with the remembered access may be only a hazard, while a race with a forgotten one would have been a defect.
//! Two things prevent that. Reads with different [`Traits`] are kept in different *layers*, each with its own read for
//! every cell. And where a layer's record cannot stand for a second access, such as one from another warp, the second
//! is *spilled* to a further table.

use std::ops::Range;

use super::access::{BatchAccess, Conflict};
use super::order::HappensBefore;
use super::record::{AccessRecord, Flag};
use super::recorder::{Judge, Recorder, Side};
use super::semantics::Space;
use super::table::{PAGE, Table};
use super::traits::{Traits, TraitsOf};
use crate::memory::Result;

/// A read that would need more layers than this counts as plain, since a write is compared with each layer.
const MOST_LAYERS: usize = 8;

/// The writes to an allocation, or those of its reads that have the same traits.
#[derive(Debug, Default)]
struct Layer {
    kept: Table,
    spilled: Table,
}

#[derive(Debug, Default)]
pub(super) struct Cells {
    space: Space,
    size: usize,
    /// A cell has `1 << shift` bytes.
    shift: u32,
    reads: Vec<(Traits, Layer)>,
    writes: Layer,
}

impl Cells {
    pub fn new(space: Space, size: usize) -> Self {
        Self { space, size, shift: 7, reads: Vec::new(), writes: Layer::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.reads.is_empty() && self.writes.kept.is_empty()
    }

    /// Remembers an access, and adds the lanes that race to `found`.
    #[inline(never)]
    pub fn record(
        &mut self,
        access: BatchAccess,
        order: &HappensBefore,
        traits_of: TraitsOf,
        found: &mut Vec<Conflict>,
    ) -> Result {
        self.fit(access.offsets.alignment(access.size).trailing_zeros())?;
        let (space, shift, barriers) = (self.space, self.shift, order.barrier_order(self.space));
        let whole = access.record.site().map_or(Traits::PLAIN, traits_of);
        for (bytes, traits) in parts(whole, access, 1 << shift) {
            let (access, delta) = (BatchAccess { size: bytes.len(), ..access }, bytes.start);
            self.record_part(Judge { access, delta, traits, traits_of, shift, order, barriers, space, found })?;
        }
        Ok(())
    }

    fn record_part(&mut self, mut judge: Judge) -> Result {
        let (BatchAccess { offsets, size, writes, .. }, cells, unread) = (judge.access, self.cells(), Table::default());
        let (mine, other) = if writes {
            let mut sides = self.reads.iter().flat_map(|(traits, layer)| layer.sides(Some(*traits)));
            let first = sides.next().unwrap_or(Side { table: &unread, read: Some(Traits::PLAIN), is_spilled: false });
            sides.for_each(|side| judge.compare(side));
            judge.compare(self.writes.sides(None)[1]);
            (&mut self.writes, first)
        } else {
            let (position, [kept, spilled]) = (self.layer_for(judge.traits), self.writes.sides(None));
            judge.compare(spilled);
            (&mut self.reads[position].1, kept)
        };
        mine.kept.open(cells, offsets.count() * ((size >> self.shift) / PAGE + 2))?;
        let (order, barriers, space) = (judge.order, judge.barriers, judge.space);
        let spills = Recorder::new(judge, &mut mine.kept, other).record()?;
        if !spills.is_empty() {
            mine.spilled.open(cells, spills.len())?;
        }
        for (cell, spill) in spills {
            let bits = mine.spilled.bits_mut(cell);
            let before = AccessRecord::from_bits(*bits);
            // A read that a barrier has followed is no more of a defect than the newer one.
            let is_outdated = order.plainly_precedes(before, spill.lane(), space) || order.has_met_since(before);
            let merged = before.with_if(Flag::Shared, barriers.is_of_batch(before));
            *bits = if writes || is_outdated { spill } else { merged }.bits();
        }
        Ok(())
    }

    /// Returns the position of the layer for reads with these traits, and adds that layer if need be.
    fn layer_for(&mut self, traits: Traits) -> usize {
        match self.reads.iter().position(|layer| layer.0 == traits) {
            Some(position) => position,
            None if self.reads.len() >= MOST_LAYERS && traits != Traits::PLAIN => self.layer_for(Traits::PLAIN),
            None => {
                self.reads.push((traits, Layer::default()));
                self.reads.len() - 1
            }
        }
    }

    fn cells(&self) -> usize {
        self.size.div_ceil(1 << self.shift)
    }

    /// Makes cells no larger than `1 << shift` bytes.
    fn fit(&mut self, shift: u32) -> Result {
        if shift < self.shift {
            let (parts, cells) = (1 << (std::mem::replace(&mut self.shift, shift) - shift), self.cells());
            for Layer { kept, spilled } in self.reads.iter_mut().map(|layer| &mut layer.1).chain([&mut self.writes]) {
                (*kept, *spilled) = (kept.refined(parts, cells)?, spilled.refined(parts, cells)?);
            }
        }
        Ok(())
    }
}

impl Layer {
    fn sides(&self, read: Option<Traits>) -> [Side<'_>; 2] {
        [Side { table: &self.kept, read, is_spilled: false }, Side { table: &self.spilled, read, is_spilled: true }]
    }
}

/// Cuts an access into runs of cells that have the same traits. Only a read of which some bytes are unused has several.
fn parts(whole: Traits, access: BatchAccess, cell: usize) -> impl Iterator<Item = (Range<usize>, Traits)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let first = Some(start).filter(|&first| first < access.size)?;
        if access.writes || whole.used == u128::MAX {
            start = access.size;
            return Some((first..start, whole));
        }
        let traits = whole.of_cell(first, cell);
        let mut later = (first + cell..access.size).step_by(cell);
        start = later.find(|&next| whole.of_cell(next, cell) != traits).unwrap_or(access.size);
        Some((first..start, traits))
    })
}
