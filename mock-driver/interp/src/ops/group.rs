//! Barriers and collective functions, at which the work-items of a work-group or a sub-group meet.
//!
//! A kernel that has such an operation runs one work-group to a batch. This file calls the lanes that must meet,
//! whether a work-group or a sub-group, a *team*.

use std::ops::Range;

use clrig_compiler::ir::{BinaryOp, Collective, Comparison, GroupScope, Reduction, Scalar, float_bits, float_value};

use crate::access::DeviceMemory;
use crate::check::propagation::Propagation;
use crate::check::race::Space;
use crate::check::uninit::{LaneValue, UninitMask};
use crate::defect::{Cause, DefectKind, Use};
use crate::plan::{Slot, Step};
use crate::worker::{Register, Worker};

/// What stands in for the value of a lane that is not there.
const ZERO: LaneValue = (0, UninitMask::CLEAN);

/// Lists the lanes of each team in which some are running.
pub fn teams(worker: &Worker, scope: GroupScope) -> Vec<Range<usize>> {
    let lanes = worker.control.batch.lanes();
    let size = if scope == GroupScope::WorkGroup { lanes } else { worker.launch.sub_group_size };
    let teams = (0..lanes).step_by(size).map(|first| first..lanes.min(first + size));
    teams.filter(|team| team.clone().any(|lane| worker.control.mask.contains(lane))).collect()
}

/// Checks that all of each team has reached the operation, and that its lanes hold the same values in the `agreed`
/// registers. Returns true if so.
pub fn meet(worker: &mut Worker, scope: GroupScope, operation: Use, agreed: &[Slot], site: u32) -> bool {
    let uniform = agreed.iter().all(|&slot| worker.registers[slot].value.uniform().is_some());
    let mut met = agreed.iter().all(|&slot| worker.require_initialised(slot, site, operation));
    if uniform && worker.control.all_are_running() {
        return met;
    }
    worker.control.charge(worker.control.batch.lanes() / 4);
    for team in teams(worker, scope) {
        let (mut culprits, absent): (Vec<_>, Vec<_>) =
            team.clone().partition(|&lane| worker.control.mask.contains(lane));
        let cause = if let Some(&lane) = absent.first() {
            let (present, expected, missing) = (culprits.len(), team.len(), worker.global_id(lane));
            Cause::Absence { operation, scope, present, expected, missing }
        } else {
            let values = agreed.iter().map(|&slot| &worker.registers[slot].value);
            culprits.retain(|&lane| values.clone().any(|value| value.get(lane) != value.get(team.start)));
            Cause::Disagreement { operation, scope }
        };
        met &= culprits.is_empty();
        for lane in culprits {
            worker.report(DefectKind::Divergence, site, lane, |_| cause.clone());
        }
    }
    met
}

/// Passes a barrier. One that only some work-items reach still gives order, so that one mistake is one defect.
pub fn barrier(worker: &mut Worker, memory: &mut DeviceMemory, scope: GroupScope, step: &Step) {
    meet(worker, scope, Use::Barrier, &step.inputs[..1], step.site);
    let flags = worker.first(step.inputs[0]);
    let spaces = Space::fenced_by(flags);
    memory.fence_images(worker, flags);
    memory.keep_time();
    match scope {
        GroupScope::WorkGroup => memory.order.barrier(spaces),
        GroupScope::SubGroup => memory.order.sub_group_barrier(teams(worker, scope).into_iter(), spaces),
    }
    worker.control.charge(if memory.order.varies() { memory.objects.lanes / 2 } else { 0 });
}

/// Runs a broadcast, a reduction or a scan in each team.
pub fn collective(
    worker: &mut Worker,
    result: &mut Register,
    function: Collective,
    scope: GroupScope,
    ty: Scalar,
    step: &Step,
) {
    let met = meet(worker, scope, Use::Collective, &step.inputs[1..], step.site);
    result.start(step.outputs[0].is_wide());
    for team in teams(worker, scope) {
        if function == Collective::Broadcast {
            let (bits, uninit) = broadcast(worker, team.clone(), met, step);
            team.for_each(|lane| result.set(lane, bits, uninit));
        } else {
            combine(worker, result, function, ty, team, step);
        }
    }
    worker.commit(result, step.outputs[0]);
}

/// Picks the value of the work-item whose local id the team's first lane names. A wrong id is reported only if the
/// team has `met`, since otherwise there is a defect here already.
fn broadcast(worker: &mut Worker, team: Range<usize>, met: bool, step: &Step) -> LaneValue {
    let ids = step.inputs[1..].iter().map(|&slot| worker.registers[slot].value.get(team.start));
    let extents = if ids.len() == 1 { [team.len(), 1, 1] } else { worker.control.batch.shape };
    let mut axes = ids.clone().zip(extents).rev();
    let linear = axes.try_fold(0, |linear, (id, extent)| (id < extent as u64).then(|| linear * extent + id as usize));
    if linear.is_none() && met {
        let ids = ids.collect();
        worker.report(DefectKind::OutOfBounds, step.site, team.start, |_| Cause::Broadcast { ids });
    }
    let source = linear.map(|linear| team.start + linear).filter(|&lane| worker.control.mask.contains(lane));
    source.map_or(ZERO, |lane| worker.registers[step.inputs[0]].get(lane))
}

/// Sets the result of a reduction or a scan over those of these lanes that are running. A broadcast takes the first.
pub fn combine(
    worker: &mut Worker,
    result: &mut Register,
    function: Collective,
    ty: Scalar,
    mut lanes: Range<usize>,
    step: &Step,
) {
    let Some(first) = lanes.clone().find(|&lane| worker.control.mask.contains(lane)) else { return };
    worker.registers[step.inputs[0]].value.list_rule();
    lanes.start = first;
    let (reduction, is_vote) = match function {
        Collective::Reduce(how) | Collective::InclusiveScan(how) | Collective::ExclusiveScan(how) => (how, false),
        Collective::All => (Reduction::And, true),
        Collective::Any => (Reduction::Or, true),
        Collective::Broadcast => {
            let (bits, uninit) = worker.registers[step.inputs[0]].get(first);
            return lanes.for_each(|lane| result.set(lane, bits, uninit));
        }
    };
    let rule = match reduction {
        Reduction::And => Propagation::Binary(BinaryOp::And, ty),
        Reduction::Or => Propagation::Binary(BinaryOp::Or, ty),
        Reduction::Xor => Propagation::Binary(BinaryOp::Xor, ty),
        _ => Propagation::Whole,
    };
    let mut total = (identity(reduction, ty), UninitMask::CLEAN);
    for lane in lanes.clone() {
        if !worker.control.mask.contains(lane) {
            continue;
        }
        let (before, mut value) = (total, worker.registers[step.inputs[0]].get(lane));
        if is_vote {
            let test = Propagation::Compare(Comparison::NotEqual, ty);
            value = (u64::from(value.0 != 0), worker.propagate(test, &[value, ZERO], ty, step.site));
        }
        let bits = if lane == first { value.0 } else { reduce(reduction, ty, before.0, value.0) };
        total = (bits, worker.propagate(rule, &[before, value], ty, step.site));
        match function {
            Collective::InclusiveScan(_) => result.set(lane, total.0, total.1),
            Collective::ExclusiveScan(_) => result.set(lane, before.0, before.1),
            _ => {}
        }
    }
    if !matches!(function, Collective::InclusiveScan(_) | Collective::ExclusiveScan(_)) {
        lanes.for_each(|lane| result.set(lane, total.0, total.1));
    }
}

/// Returns what an exclusive scan gives its first work-item.
fn identity(reduction: Reduction, ty: Scalar) -> u64 {
    let greatest = ty.mask() >> u32::from(ty.is_signed());
    match reduction {
        Reduction::Add | Reduction::Or | Reduction::Xor => 0,
        Reduction::And => ty.mask(),
        Reduction::Multiply if ty.is_float() => float_bits(1.0, ty),
        Reduction::Multiply => 1,
        Reduction::Min if ty.is_float() => float_bits(f64::INFINITY, ty),
        Reduction::Max if ty.is_float() => float_bits(f64::NEG_INFINITY, ty),
        Reduction::Min => greatest,
        Reduction::Max => ty.mask() ^ greatest,
    }
}

fn reduce(reduction: Reduction, ty: Scalar, x: u64, y: u64) -> u64 {
    if ty.is_float() {
        let (x, y) = (float_value(x, ty), float_value(y, ty));
        let result = match reduction {
            Reduction::Add => x + y,
            Reduction::Multiply => x * y,
            Reduction::Min => x.min(y),
            _ => x.max(y),
        };
        return float_bits(result, ty);
    }
    match reduction {
        Reduction::Add => x.wrapping_add(y) & ty.mask(),
        Reduction::Multiply => x.wrapping_mul(y) & ty.mask(),
        Reduction::And => x & y,
        Reduction::Or => x | y,
        Reduction::Xor => x ^ y,
        Reduction::Min => std::cmp::min_by_key(x, y, |&bits| ty.integer(bits)),
        Reduction::Max => std::cmp::max_by_key(x, y, |&bits| ty.integer(bits)),
    }
}
