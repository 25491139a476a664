//! Cuts an index space into batches, and says which work-item each lane is.

use rustc_hash::FxHashSet;

use super::NdRange;
use crate::lanes::Shape;

/// The batches of one launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub range: NdRange,
    /// The number of work-groups along each dimension.
    pub groups: [usize; 3],
    /// The dimension along which a batch has several groups: the first that has more than one.
    pub batched_axis: usize,
    pub groups_per_batch: usize,
    /// The number of batches along each dimension.
    cuts: [usize; 3],
    /// The seed shuffles the batches: the one whose *turn* is `n` is number `(first + n * stride) % batches`.
    first: usize,
    stride: usize,
}

/// Neighbouring work-groups that run together. Their work-items are its lanes, in the order of their linear ids.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Batch {
    pub first_group: [usize; 3],
    pub groups: usize,
    /// The size of each group. At the far edges of a range that the local size does not divide, it is less than was
    /// asked for.
    pub shape: [usize; 3],
}

/// The work-items of the batches that have had their turns.
pub struct Finished {
    /// The size of a whole batch along each axis, in work-items.
    pub batch: [usize; 3],
    positions: FxHashSet<[usize; 3]>,
}

impl Finished {
    /// Whether the work-item that has this global id, without the offset, is one of them.
    pub fn contains(&self, id: [usize; 3]) -> bool {
        self.positions.contains(&[0, 1, 2].map(|axis| id[axis] / self.batch[axis]))
    }
}

impl Batch {
    #[inline]
    pub fn group_size(&self) -> usize {
        self.shape.iter().product()
    }

    #[inline]
    pub fn lanes(&self) -> usize {
        self.groups * self.group_size()
    }

    /// Returns the shape of an [`Affine`](crate::lanes::Affine) formula that covers all the batch's lanes.
    #[inline]
    pub fn extents(&self) -> Shape {
        [self.shape[0] as u16, self.shape[1] as u16, self.shape[2] as u16, self.groups as u16]
    }

    pub fn local_id(&self, lane: usize) -> [usize; 3] {
        unflatten(lane % self.group_size(), self.shape)
    }
}

impl Grid {
    /// Cuts a range into batches, each of which holds as many groups as fit in `lanes`, and at least one.
    pub fn new(range: NdRange, lanes: usize, seed: u64) -> Self {
        let groups = [0, 1, 2].map(|axis| range.global[axis].div_ceil(range.local[axis]));
        let batched_axis = groups.iter().position(|&count| count > 1).unwrap_or(0);
        let along = groups[batched_axis].max(1);
        let alike = range.global[batched_axis].is_multiple_of(range.local[batched_axis]);
        let fit = if alike { lanes / range.local.iter().product::<usize>() } else { 1 };
        let (groups_per_batch, mut cuts) = (fit.clamp(1, along), groups);
        cuts[batched_axis] = groups[batched_axis].div_ceil(groups_per_batch);
        let mut grid = Self { range, groups, batched_axis, groups_per_batch, cuts, first: 0, stride: 1 };
        let batches = grid.batches();
        if seed != 0 && batches > 1 {
            grid.first = scramble(seed) as usize % batches;
            let from = scramble(!seed) as usize % batches;
            grid.stride = (from..batches).find(|&stride| coprime(stride, batches)).unwrap_or(1);
        }
        grid
    }

    pub fn batches(&self) -> usize {
        self.cuts.iter().fold(1, |count, &cuts| count.saturating_mul(cuts))
    }

    /// Returns the number of lanes in the largest batch.
    pub fn lanes(&self) -> usize {
        self.groups_per_batch * self.range.local.iter().product::<usize>()
    }

    /// Returns the batch whose turn this is.
    pub fn batch(&self, turn: usize) -> Batch {
        let index = match (self.first, self.stride) {
            (0, 1) => turn,
            (first, stride) => ((first as u128 + turn as u128 * stride as u128) % self.batches() as u128) as usize,
        };
        let (mut id, NdRange { global, local, .. }) = (unflatten(index, self.cuts), self.range);
        id[self.batched_axis] *= self.groups_per_batch;
        Batch {
            first_group: id,
            groups: self.groups_per_batch.min(self.groups[self.batched_axis] - id[self.batched_axis]),
            shape: [0, 1, 2].map(|axis| local[axis].min(global[axis] - id[axis] * local[axis])),
        }
    }

    /// Returns the work-items of the first `turns` batches.
    pub fn finished(&self, turns: usize) -> Finished {
        let groups = [0, 1, 2].map(|axis| if axis == self.batched_axis { self.groups_per_batch } else { 1 });
        let position = |turn| [0, 1, 2].map(|axis| self.batch(turn).first_group[axis] / groups[axis]);
        let batch = [0, 1, 2].map(|axis| groups[axis] * self.range.local[axis]);
        Finished { batch, positions: (0..turns).map(position).collect() }
    }

    /// Returns the id of one of a batch's groups.
    pub fn group_id(&self, batch: &Batch, group: usize) -> [usize; 3] {
        let mut id = batch.first_group;
        id[self.batched_axis] += group;
        id
    }

    pub fn global_id(&self, batch: &Batch, lane: usize) -> [usize; 3] {
        let (group, local) = (self.group_id(batch, lane / batch.group_size()), batch.local_id(lane));
        [0, 1, 2].map(|axis| self.range.offset[axis].wrapping_add(group[axis] * self.range.local[axis] + local[axis]))
    }
}

fn unflatten(index: usize, [width, height, _]: [usize; 3]) -> [usize; 3] {
    [index % width, index / width % height, index / width / height]
}

/// Spreads a seed's bits, so that neighbouring seeds give unrelated orders.
pub(crate) fn scramble(seed: u64) -> u64 {
    let product = u128::from(seed ^ 0x5851_F42D_4C95_7F2D) * 0x9E37_79B9_7F4A_7C15;
    (product >> 64) as u64 ^ product as u64
}

fn coprime(mut a: usize, mut b: usize) -> bool {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a == 1
}
