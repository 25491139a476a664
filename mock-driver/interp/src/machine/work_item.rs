//! The functions that tell a work-item its place.

use clrig_compiler::ir::WorkItemQuery;

use super::Machine;
use crate::check::uninitialised::Shade;
use crate::lanes::Affine;
use crate::plan::Step;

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
            (GlobalId | LocalId | GroupId, Some(axis @ 0..3)) => self.ids(query, axis as usize, target.is_wide()),
            (LocalLinearId, _) => {
                let [width, height, _] = self.batch.shape.map(|extent| extent as i32);
                self.set_ids(0, [1, width, width * height, 0], target.is_wide());
            }
            (GlobalLinearId | SubGroupSize | SubGroupId | SubGroupLocalId, _) | (_, None) => {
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
    fn ids(&mut self, query: WorkItemQuery, axis: usize, wide: bool) {
        let (grid, batch) = (&self.grid, &self.batch);
        let (scale, offset, local) = match query {
            WorkItemQuery::GlobalId => (grid.range.local[axis], grid.range.offset[axis], 1),
            WorkItemQuery::GroupId => (1, 0, 0),
            _ => (0, 0, 1),
        };
        let mut slopes = [0, 0, 0, if axis == grid.batched_axis { scale as i32 } else { 0 }];
        slopes[axis] = local;
        self.set_ids(offset.wrapping_add(batch.first_group[axis] * scale) as u64, slopes, wide);
    }

    fn set_ids(&mut self, base: u64, slopes: [i32; 4], wide: bool) {
        let (shape, base) = (self.batch.extents(), if wide { base } else { (base as u32).into() });
        let slopes = [0, 1, 2, 3].map(|axis| if shape[axis] == 1 { 0 } else { slopes[axis] });
        self.spare[0].value.set_affine(Affine { base, slopes, shape }, wide);
        self.spare[0].shade.set_uniform(0);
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
