//! The functions that tell a work-item its place.

use clrig_compiler::ir::WorkItemQuery;

use super::Machine;
use crate::check::uninitialised::Shade;
use crate::lanes::vectorised;
use crate::plan::Step;

/// The local ids of one group's work-items along each axis, kept for as long as groups have the same shape.
#[derive(Default)]
pub(super) struct LocalIds {
    shape: [usize; 3],
    axes: [Vec<u32>; 3],
}

impl LocalIds {
    fn along(&mut self, axis: usize, shape: [usize; 3]) -> &[u32] {
        if self.shape != shape {
            *self = Self { shape, ..Self::default() };
        }
        if self.axes[axis].is_empty() {
            let repeats = shape[..axis].iter().product();
            let cycle = (0..shape[axis] as u32).flat_map(|id| std::iter::repeat_n(id, repeats));
            self.axes[axis] = cycle.cycle().take(shape.iter().product()).collect();
        }
        &self.axes[axis]
    }
}

impl Machine<'_> {
    pub(super) fn work_item(&mut self, query: WorkItemQuery, step: &Step) {
        use WorkItemQuery::{GlobalId, GlobalLinearId, GroupId, LocalId, LocalLinearId};
        use WorkItemQuery::{SubGroupId, SubGroupLocalId, SubGroupSize};
        let target = step.outputs[0];
        let axis = step.inputs.first().map_or(Some(0), |&slot| {
            self.require_initialised(slot, step.site, "a dimension");
            self.register(slot).value.uniform_in(&self.mask)
        });
        match (query, axis) {
            (GlobalId | LocalId | GroupId, Some(axis @ 0..3)) => self.ids(query, axis as usize),
            (GlobalLinearId | LocalLinearId | SubGroupSize | SubGroupId | SubGroupLocalId, _) | (_, None) => {
                self.spare[0].start(target.is_wide());
                for lane in self.mask.iter() {
                    let axis = step.inputs.first().map_or(0, |&slot| self.register(slot).value.get(lane));
                    let answer = self.answer(query, axis as usize, lane);
                    self.spare[0].set(lane, answer as u64, Shade::CLEAN);
                }
                self.charge(self.mask.count());
            }
            (_, Some(axis)) => {
                let answer = self.answer(query, axis as usize, self.mask.first());
                self.spare[0].set_uniform(answer as u64, Shade::CLEAN);
            }
        }
        self.commit(0, target);
    }

    /// The three ids that nearly every kernel asks for, into the first spare register.
    fn ids(&mut self, query: WorkItemQuery, axis: usize) {
        let (grid, batch) = (&self.grid, &self.batch);
        let (scale, offset, local) = match query {
            WorkItemQuery::GlobalId => (grid.range.local[axis], grid.range.offset[axis], u32::MAX),
            WorkItemQuery::GroupId => (1, 0, 0),
            _ => (0, 0, u32::MAX),
        };
        let base = |group: [usize; 3]| offset.wrapping_add(group[axis] * scale) as u64;
        let (mut group, last) = (grid.group_id(batch, 0), grid.group_id(batch, batch.groups - 1));
        if (local == 0 || batch.shape[axis] == 1) && (scale == 0 || group[axis..] == last[axis..]) {
            return self.spare[0].set_uniform(base(group), Shade::CLEAN);
        }
        let local_ids = self.local_ids.along(axis, batch.shape);
        self.spare[0].start(true);
        let lanes = &mut self.spare[0].value.words_mut::<u64>()[..batch.lanes()];
        vectorised(
            #[inline(always)]
            || {
                for lanes in lanes.chunks_exact_mut(local_ids.len()) {
                    let base = base(group);
                    lanes
                        .iter_mut()
                        .zip(local_ids)
                        .for_each(|(lane, &id)| *lane = base.wrapping_add((id & local).into()));
                    group = grid.next_group(group);
                }
            },
        );
    }

    fn answer(&self, query: WorkItemQuery, axis: usize, lane: usize) -> usize {
        let (grid, batch, range) = (&self.grid, &self.batch, &self.grid.range);
        let size = |sizes: [usize; 3]| sizes.get(axis).copied().unwrap_or(1);
        let id = |ids: [usize; 3]| ids.get(axis).copied().unwrap_or(0);
        let (enqueued, sub_group) = (range.local.iter().product::<usize>(), self.sub_group_size);
        let linear = lane % batch.group_size();
        match query {
            WorkItemQuery::WorkDim => range.dimensions as usize,
            WorkItemQuery::GlobalSize => size(range.global),
            WorkItemQuery::GlobalId => id(grid.global_id(batch, lane)),
            WorkItemQuery::GlobalOffset => id(range.offset),
            WorkItemQuery::LocalSize => size(batch.shape),
            WorkItemQuery::EnqueuedLocalSize => size(range.local),
            WorkItemQuery::LocalId => id(batch.local_id(lane)),
            WorkItemQuery::NumGroups => size(grid.groups),
            WorkItemQuery::GroupId => id(grid.group_id(batch, lane / batch.group_size())),
            WorkItemQuery::GlobalLinearId => {
                let ids = grid.global_id(batch, lane);
                (0..3).rev().fold(0, |sum, axis| sum * range.global[axis] + ids[axis].wrapping_sub(range.offset[axis]))
            }
            WorkItemQuery::LocalLinearId => linear,
            WorkItemQuery::SubGroupSize => sub_group.min(batch.group_size() - linear / sub_group * sub_group),
            WorkItemQuery::MaxSubGroupSize => sub_group.min(enqueued),
            WorkItemQuery::NumSubGroups => batch.group_size().div_ceil(sub_group),
            WorkItemQuery::EnqueuedNumSubGroups => enqueued.div_ceil(sub_group),
            WorkItemQuery::SubGroupId => linear / sub_group,
            WorkItemQuery::SubGroupLocalId => linear % sub_group,
        }
    }
}
