//! Barriers and collective functions, at which the work-items of a work-group or a sub-group meet.
//!
//! A kernel that has such an operation runs one work-group to a batch. This file calls the lanes that must meet,
//! whether a work-group or a sub-group, a *team*.

use std::ops::Range;

use clrig_compiler::ir::{Collective, GroupScope, Reduction, Scalar, float_bits, float_value};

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
fn teams(worker: &Worker, scope: GroupScope) -> Vec<Range<usize>> {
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
        let (mask, input) = (&worker.control.mask, &worker.registers[step.inputs[0]]);
        let values: Vec<_> =
            team.clone().map(|lane| if mask.contains(lane) { input.get(lane) } else { ZERO }).collect();
        let results = match function {
            Collective::Broadcast => vec![broadcast(worker, &values, team.start, met, step); values.len()],
            _ => combine(worker, function, ty, &values, step.site),
        };
        for (lane, (bits, uninit)) in team.zip(results) {
            result.set(lane, bits, uninit);
        }
    }
    worker.commit(result, step.outputs[0]);
}

/// Picks the value of the work-item whose local id the team's `first` lane names. A wrong id is reported only if the
/// team has `met`, since otherwise there is a defect here already.
fn broadcast(worker: &mut Worker, values: &[LaneValue], first: usize, met: bool, step: &Step) -> LaneValue {
    let ids: Vec<_> = step.inputs[1..].iter().map(|&slot| worker.registers[slot].value.get(first)).collect();
    let extents = if ids.len() == 1 { [values.len(), 1, 1] } else { worker.control.batch.shape };
    let mut axes = ids.iter().zip(extents).rev();
    let linear = axes.try_fold(0, |linear, (&id, extent)| (id < extent as u64).then(|| linear * extent + id as usize));
    if linear.is_none() && met {
        worker.report(DefectKind::OutOfBounds, step.site, first, |_| Cause::Broadcast { ids });
    }
    linear.map_or(ZERO, |lane| values[lane])
}

/// Returns each lane's result of a reduction or a scan.
fn combine(worker: &mut Worker, function: Collective, ty: Scalar, values: &[LaneValue], site: u32) -> Vec<LaneValue> {
    let (reduction, truth) = match function {
        Collective::Reduce(how) | Collective::InclusiveScan(how) | Collective::ExclusiveScan(how) => (how, false),
        Collective::All => (Reduction::Min, true),
        Collective::Any | Collective::Broadcast => (Reduction::Max, true),
    };
    let mut running = vec![(identity(reduction, ty), UninitMask::CLEAN)];
    for (index, &(bits, uninit)) in values.iter().enumerate() {
        let (sum, before) = running[index];
        let bits = if truth { u64::from(bits != 0) } else { bits };
        let sum = if index == 0 { bits } else { reduce(reduction, ty, sum, bits) };
        running.push((sum, worker.propagate(Propagation::Whole, &[(sum, before), (bits, uninit)], ty, site)));
    }
    match function {
        Collective::InclusiveScan(_) => running.split_off(1),
        Collective::ExclusiveScan(_) => running,
        _ => vec![running[values.len()]; values.len()],
    }
}

/// Returns what an exclusive scan gives its first work-item.
fn identity(reduction: Reduction, ty: Scalar) -> u64 {
    let greatest = ty.mask() >> u32::from(ty.is_signed());
    match reduction {
        Reduction::Add => 0,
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
            Reduction::Min => x.min(y),
            Reduction::Max => x.max(y),
        };
        return float_bits(result, ty);
    }
    match reduction {
        Reduction::Add => x.wrapping_add(y) & ty.mask(),
        Reduction::Min => std::cmp::min_by_key(x, y, |&bits| ty.integer(bits)),
        Reduction::Max => std::cmp::max_by_key(x, y, |&bits| ty.integer(bits)),
    }
}
