//! The work-item functions, such as `get_global_id`, which tell a work-item where in the launch it is.

use clrig_compiler::ir::WorkItemQuery::{self, *};

use crate::check::uninit::UninitMask;
use crate::defect::Use;
use crate::lanes::Affine;
use crate::plan::Step;
use crate::worker::{Register, Worker};

/// Answers a query. The usual ids become [`Affine`] formulas, so that the addresses made from them stay formulas too.
pub fn work_item(worker: &mut Worker, result: &mut Register, query: WorkItemQuery, step: &Step) {
    let target = step.outputs[0];
    let axis = step.inputs.first().map_or(Some(0), |&slot| {
        worker.require_initialised(slot, step.site, Use::Dimension);
        worker.registers[slot].value.uniform_in(&worker.control.mask)
    });
    let (grid, batch) = (&worker.launch.grid, &worker.control.batch);
    let mut set_formula = |base: usize, slopes: [i32; 4]| {
        let (shape, base) = (batch.extents(), if target.is_wide() { base as u64 } else { (base as u32).into() });
        let slopes = [0, 1, 2, 3].map(|axis| if shape[axis] == 1 { 0 } else { slopes[axis] });
        result.value.set_affine(Affine { base, slopes, shape }, target.is_wide());
        result.uninit.set_uniform(0);
    };
    match (query, axis.map(|axis| axis as usize)) {
        (GlobalId | LocalId | GroupId, Some(axis @ 0..3)) => {
            let (per_group, offset, per_item) = match query {
                GlobalId => (grid.range.local[axis], grid.range.offset[axis], 1),
                GroupId => (1, 0, 0),
                _ => (0, 0, 1),
            };
            let mut slopes = [0, 0, 0, if axis == grid.batched_axis { per_group as i32 } else { 0 }];
            slopes[axis] = per_item;
            set_formula(offset.wrapping_add(batch.first_group[axis] * per_group), slopes);
        }
        (LocalLinearId, _) => set_formula(0, [1, batch.shape[0] as i32, (batch.shape[0] * batch.shape[1]) as i32, 0]),
        (GlobalLinearId | SubGroupSize | SubGroupId | SubGroupLocalId, _) | (_, None) => {
            result.start(target.is_wide());
            for lane in worker.control.mask.iter() {
                let axis = step.inputs.first().map_or(0, |&slot| worker.registers[slot].value.get(lane));
                result.set(lane, answer(worker, query, axis as usize, lane) as u64, UninitMask::CLEAN);
            }
            worker.control.charge(worker.control.mask.count());
        }
        (_, Some(axis)) => {
            result.set_uniform(answer(worker, query, axis, worker.control.mask.first()) as u64, UninitMask::CLEAN)
        }
    }
    worker.commit(result, target);
}

/// Answers a query for one lane. Beyond the third dimension, every size is 1 and every id is 0.
fn answer(worker: &Worker, query: WorkItemQuery, axis: usize, lane: usize) -> usize {
    let (grid, batch, range) = (&worker.launch.grid, &worker.control.batch, &worker.launch.grid.range);
    let size = |sizes: [usize; 3]| sizes.get(axis).copied().unwrap_or(1);
    let id = |ids: [usize; 3]| ids.get(axis).copied().unwrap_or(0);
    let (enqueued, sub_group) = (range.local.iter().product::<usize>(), worker.launch.sub_group_size);
    let linear = lane % batch.group_size();
    match query {
        WorkDim => range.dimensions as usize,
        GlobalSize => size(range.global),
        GlobalId => id(grid.global_id(batch, lane)),
        GlobalOffset => id(range.offset),
        LocalSize => size(batch.shape),
        EnqueuedLocalSize => size(range.local),
        LocalId => id(batch.local_id(lane)),
        NumGroups => size(grid.groups),
        GroupId => id(grid.group_id(batch, lane / batch.group_size())),
        GlobalLinearId => {
            let ids = grid.global_id(batch, lane);
            (0..3).rev().fold(0, |sum, axis| sum * range.global[axis] + ids[axis].wrapping_sub(range.offset[axis]))
        }
        LocalLinearId => linear,
        SubGroupSize => sub_group.min(batch.group_size() - linear / sub_group * sub_group),
        MaxSubGroupSize => worker.launch.max_sub_group_size(),
        NumSubGroups => batch.group_size().div_ceil(sub_group),
        EnqueuedNumSubGroups => enqueued.div_ceil(sub_group),
        SubGroupId => linear / sub_group,
        SubGroupLocalId => linear % sub_group,
    }
}
