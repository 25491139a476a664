//! Marks the undefined bits in the result of a pure operation: those that its arguments pass on, and those of the lanes
//! that are outside its domain.
//!
//! Neighbouring lanes mostly have the same marks, so the work is done once for each *run* of such lanes. After a few
//! operations a lane is usually *lost*: all its bits are undefined, from one origin. Lost lanes only pass their marks
//! on, which one vectorised loop does however they lie.

#[cfg(test)]
mod tests;

use std::ops::Range;

use smallvec::SmallVec;

use crate::alu::MAX_ARGUMENTS;
use crate::check::domain::Domain;
use crate::check::uninit::{LaneValue, UninitMask};
use crate::plan::{Computation, Slot, Step};
use crate::worker::{Register, Worker};

/// For up to this many lanes, a look at each is quicker than screening the batch.
const FEW_LANES: usize = 8;

type Runs = SmallVec<[Range<usize>; 8]>;

/// Marks the result of an operation whose arguments may have undefined bits, and checks any domain.
#[inline(never)]
pub fn propagate(worker: &mut Worker, result: &mut Register, domain: Option<&Domain>, op: &Computation, step: &Step) {
    let mut checked = Runs::new();
    if pass_on_lost(worker, result, op, step).is_none() {
        propagate_runs(worker, result, domain, op, step, &mut checked);
    } else if domain.is_some() {
        let Range { mut start, end } = worker.control.mask.range();
        while start < end {
            let run = start..result.uninit.end_of_run(start..end);
            start = run.end;
            checked.extend((result.uninit.get(run.start) == 0).then_some(run));
        }
    }
    if let Some(domain) = domain.filter(|_| !checked.is_empty()) {
        check_domain(worker, result, domain, op, step, &checked);
    }
}

/// Gives the result the marks of its arguments, if each lane is either defined or lost, and has no harmless origin.
fn pass_on_lost(worker: &mut Worker, result: &mut Register, op: &Computation, step: &Step) -> Option<()> {
    let Worker { registers, control, origins, .. } = worker;
    let (all, lost) = (control.mask.range(), UninitMask { bits: step.outputs[0].ty.mask(), origins: 0 });
    let mut marked = step.inputs.iter().copied().filter(|&slot| !registers[slot].uninit.is_zero());
    let first = marked.next()?;
    let second = marked.find(|&slot| slot != first).unwrap_or(first);
    let is_passed_on = |masks: &[_]| op.propagation.passes_on(masks, step.outputs[0].ty);
    let are_paired = !is_passed_on(&[lost, UninitMask::CLEAN]);
    let is_possible = marked.all(|slot| slot == first || slot == second)
        && control.mask.is_dense()
        && !(registers[first].has_uniform_mask() && registers[second].has_uniform_mask())
        && !op.domain.is_some_and(|domain| domain.is_division())
        && is_passed_on(&[lost; 2])
        && (!are_paired || step.inputs.iter().all(|&slot| slot == first || slot == second));
    is_possible.then_some(())?;
    [first, second].into_iter().for_each(|slot| registers[slot].spread_masks());
    let range = result.unite_lost([&registers[first], &registers[second]], all, lost.bits, are_paired);
    if range.is_none_or(|range| !origins.are_spent(range)) {
        result.uninit.set_uniform(0);
        return None;
    }
    control.charge(4 + control.mask.count() / 32);
    Some(())
}

/// Marks the result run by run, and lists the runs in which the domain must be `checked`.
fn propagate_runs(
    worker: &mut Worker,
    result: &mut Register,
    domain: Option<&Domain>,
    op: &Computation,
    step: &Step,
    checked: &mut Runs,
) {
    let (rule, ty, arity, all) = (op.propagation, step.outputs[0].ty, step.inputs.len(), worker.control.mask.range());
    let (mut ends, mut start) = ([0; MAX_ARGUMENTS], all.start);
    let mut latest = ([(0, UninitMask::CLEAN); MAX_ARGUMENTS], UninitMask::CLEAN);
    let mut mask_for = |worker: &mut Worker, arguments: [LaneValue; MAX_ARGUMENTS]| {
        if arguments != latest.0 {
            latest = (arguments, worker.propagate(rule, &arguments[..arity], ty, step.site));
        }
        latest.1
    };
    while start < all.end {
        let (mut masks, mut run) = ([UninitMask::CLEAN; MAX_ARGUMENTS], start..all.end);
        for (index, &slot) in step.inputs.iter().enumerate() {
            let register = &mut worker.registers[slot];
            if ends[index] <= start {
                ends[index] = register.end_of_mask(start..all.end);
                // A register whose lanes turn out to be alike goes back on the fast paths.
                if (start..ends[index]) == all && worker.control.all_are_running() {
                    register.set_uniform_mask(register.mask(start));
                }
            }
            (masks[index], run.end) = (register.mask(start), run.end.min(ends[index]));
        }
        start = (run.end..all.end).find(|&lane| worker.control.mask.contains(lane)).unwrap_or(all.end);
        // Arguments that are undefined already may be outside the domain only by chance. A divisor of zero is a mistake
        // of its own, whatever the dividend is.
        let deciding = |domain: &Domain| &masks[usize::from(domain.is_division())..arity];
        if domain.is_some_and(|domain| deciding(domain).iter().all(|&mask| worker.origins.is_reliable(mask))) {
            checked.push(run.clone());
        }
        if masks.iter().all(|mask| mask.is_clean()) {
            continue;
        }
        worker.control.charge(4);
        let reads_values = rule.reads_values(&masks[..arity], ty);
        let arguments_in = |worker: &Worker, lane: usize| {
            let value =
                |index: usize| if reads_values { worker.registers[op.arguments[index]].value.get(lane) } else { 0 };
            std::array::from_fn(|index| (value(index) & !masks[index].bits, masks[index]))
        };
        if reads_values && !step.inputs.iter().all(|&slot| worker.registers[slot].value.uniform().is_some()) {
            worker.control.charge(run.len() * 2);
            for lane in run {
                if worker.control.mask.contains(lane) {
                    result.set_uninit(lane, mask_for(worker, arguments_in(worker, lane)));
                }
            }
        } else {
            let mask = mask_for(worker, arguments_in(worker, run.start));
            if run == all { result.set_uniform_mask(mask) } else { result.set_masks(run, mask) }
        }
    }
}

/// Marks the result as unspecified in those running lanes of some runs whose arguments are outside the domain.
#[inline(never)]
pub fn check_domain(
    worker: &mut Worker,
    result: &mut Register,
    given: &Domain,
    op: &Computation,
    step: &Step,
    runs: &[Range<usize>],
) {
    let (domain, all) =
        (worker.defects.excused.apply(*given, worker.launch.span(step.site)), worker.control.mask.range());
    let is_alike =
        |&slot: &Slot| worker.registers[slot].value.uniform().is_some() && worker.registers[slot].has_uniform_mask();
    let (is_uniform, first) = (all.len() == 1 || op.arguments.iter().all(is_alike), all.start..all.start + 1);
    if !is_uniform {
        for &slot in &step.inputs {
            worker.registers[slot].value.list_rule();
        }
        let count = runs.iter().map(Range::len).sum();
        if count > FEW_LANES && !is_doubted(worker, result, &domain, op, runs) {
            return;
        }
        worker.control.charge(if count > FEW_LANES { count } else { 0 });
    }
    let (mut latest, ty) = (None, step.outputs[0].ty);
    for run in if is_uniform { std::slice::from_ref(&first) } else { runs } {
        for lane in run.clone() {
            if !worker.control.mask.contains(lane) {
                continue;
            }
            let mut arguments = [0; MAX_ARGUMENTS];
            for (bits, &slot) in arguments.iter_mut().zip(&step.inputs) {
                *bits = worker.registers[slot].value.get(lane);
            }
            let Some(reason) = domain.fault(arguments, result.value.get(lane)) else { continue };
            let inherited = result.mask(lane);
            let mask = match latest {
                Some((known, mask)) if known == (reason, inherited) => mask,
                _ => {
                    let origins = worker.unspecified(reason, step.site, lane, || domain.typed(arguments));
                    if reason.is_hazard() && worker.has_reported(origins) {
                        worker.excuse(step.site, reason, origins);
                        return check_domain(worker, result, given, op, step, runs);
                    }
                    worker
                        .origins
                        .insert(inherited, UninitMask { bits: reason.bits() & ty.mask(), origins }, |bits| bits)
                }
            };
            latest = Some(((reason, inherited), mask));
            if is_uniform { result.set_uniform_mask(mask) } else { result.set_uninit(lane, mask) }
        }
    }
}

/// Whether some running lane of these runs may be outside the domain.
fn is_doubted(
    worker: &mut Worker,
    result: &Register,
    domain: &Domain,
    op: &Computation,
    runs: &[Range<usize>],
) -> bool {
    let Worker { control, registers, .. } = worker;
    let doubts = |lanes| domain.doubts(op.arguments.map(|slot| &registers[slot].value), &result.value, lanes);
    if matches!(runs, [only] if *only == control.mask.range()) {
        return doubts(&control.mask);
    }
    let lanes = control.masks.within(&control.mask, runs);
    let is_doubted = doubts(&lanes);
    control.masks.recycle(lanes);
    is_doubted
}
