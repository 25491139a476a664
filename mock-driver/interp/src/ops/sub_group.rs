//! The operations among the *active* work-items of a sub-group, which are its running lanes.
//!
//! Lanes that have branched apart join again where the source's paths do, and those that leave a loop wait for the
//! rest. The active work-items are therefore those that a device has which reconverges as early as it can.

use clrig_compiler::ir::{Collective, GroupScope, Scalar};

use super::group::{combine, meet, teams};
use crate::access::DeviceMemory;
use crate::check::propagation::Propagation;
use crate::check::uninit::UninitMask;
use crate::defect::{Cause, DefectKind, Use};
use crate::memory::POISON;
use crate::origin::Unspecified;
use crate::plan::Step;
use crate::worker::{Register, Worker};

/// Runs a reduction or a scan in each sub-group or cluster, or shares the value of its first running lane.
pub fn non_uniform(worker: &mut Worker, result: &mut Register, function: Collective, ty: Scalar, step: &Step) {
    result.start(step.outputs[0].is_wide());
    let cluster = step.inputs.get(1).map_or(worker.launch.sub_group_size, |&size| worker.first(size).max(1) as usize);
    for team in teams(worker, GroupScope::SubGroup) {
        for first in team.clone().step_by(cluster) {
            combine(worker, result, function, ty, first..team.end.min(first + cluster), step);
        }
    }
    worker.commit(result, step.outputs[0]);
}

/// Gives each lane the values of the lane that it names, with their marks.
pub fn shuffle(worker: &mut Worker, results: &mut [Register], has_fallbacks: bool, step: &Step) {
    let (count, ty) = (step.outputs.len(), step.outputs[0].ty);
    let (results, (values, fallbacks)) = (&mut results[..count], step.inputs[1..].split_at(count));
    results.iter_mut().for_each(|result| result.start(ty.size() == 8));
    for &slot in &step.inputs {
        worker.registers[slot].value.list_rule();
    }
    for team in teams(worker, GroupScope::SubGroup) {
        for lane in team.clone() {
            if !worker.control.mask.contains(lane) {
                continue;
            }
            let id = worker.registers[step.inputs[0]].get(lane);
            let source = (id.0 < team.len() as u64).then(|| team.start + id.0 as usize);
            let found = match source.filter(|&source| worker.control.mask.contains(source)) {
                Some(source) => Some((values, source)),
                None => has_fallbacks.then_some((fallbacks, lane)),
            };
            // An id that is undefined already may name no lane only by chance.
            let mut mark = worker.propagate(Propagation::Whole, &[id], ty, step.site);
            if found.is_none() && worker.origins.is_reliable(id.1) {
                let reason = if source.is_some() { Unspecified::IdleSource } else { Unspecified::AbsentSource };
                let shown = || vec![(id.0, Scalar::I64), (team.len() as u64, Scalar::U64)];
                mark = UninitMask { bits: ty.mask(), origins: worker.unspecified(reason, step.site, lane, shown) };
            }
            for (index, result) in results.iter_mut().enumerate() {
                let poison = (u64::from_le_bytes([POISON; 8]) & ty.mask(), UninitMask::CLEAN);
                let (bits, own) = found.map_or(poison, |(slots, from)| worker.registers[slots[index]].get(from));
                result.set(
                    lane,
                    bits,
                    if mark.is_clean() { own } else { worker.origins.insert(own, mark, |bits| bits) },
                );
            }
        }
    }
    worker.commit_all(results, &step.outputs);
}

/// Checks that whole sub-groups of the full size begin to access one block each, which is aligned if it is in a buffer.
pub fn begin_block(worker: &mut Worker, memory: &DeviceMemory, align: Option<u32>, step: &Step) {
    let has_met = meet(worker, GroupScope::SubGroup, Use::Block, &step.inputs, step.site);
    let expected = worker.launch.max_sub_group_size();
    for team in teams(worker, GroupScope::SubGroup).into_iter().filter(|team| has_met && team.len() < expected) {
        let cause = Cause::PartialSubGroup { present: team.len(), expected };
        team.for_each(|lane| worker.report(DefectKind::Divergence, step.site, lane, |_| cause.clone()));
    }
    let (Some(align), true) = (align, has_met) else { return };
    for team in teams(worker, GroupScope::SubGroup) {
        let pointer = worker.registers[step.inputs[0]].value.get(team.start);
        if let Some(position) = memory.objects.find(pointer).filter(|_| !pointer.is_multiple_of(align.into())) {
            let object = memory.objects.list[position];
            let cause =
                Cause::MisalignedBlock { object, offset: pointer.wrapping_sub(object.base).cast_signed(), align };
            team.for_each(|lane| worker.report(DefectKind::Misaligned, step.site, lane, |_| cause.clone()));
        }
    }
}
