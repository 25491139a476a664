//! The steps that work on registers alone.

use clrig_compiler::ir::{Proviso, Scalar, VariableId};

use crate::alu::{Alu, MAX_ARGUMENTS, bounds, nan_test};
use crate::check::domain::Domain;
use crate::check::propagation::Propagation;
use crate::check::uninit::UninitMask;
use crate::defect::{Cause, DefectKind};
use crate::lanes::Value;
use crate::memory::POISON;
use crate::origin::{Declaration, Root, UninitOrigin, Unspecified};
use crate::plan::{Computation, Step};
use crate::pointer;
use crate::progress::{Progress, Test};
use crate::worker::{Register, Worker};

/// Runs a pure operation in the cheapest way that its arguments allow: once if they are uniform, on their formulas if
/// they are affine, and otherwise lane by lane.
#[inline(always)]
pub fn compute(worker: &mut Worker, progress: &mut Progress, result: &mut Register, op: &Computation, step: &Step) {
    if progress.is_probing
        && let Some((comparison, ty)) = op.comparison
    {
        let (id, other) = ((step.site, step.inputs[0]), Some((step.inputs[1], ty)));
        progress.observe(worker, Test { id, comparison, other });
    }
    let [x, y, z, w] = op.arguments;
    let [x, y, z, w] = [&worker.registers[x], &worker.registers[y], &worker.registers[z], &worker.registers[w]];
    let clean = x.uninit.is_zero() & y.uninit.is_zero() & z.uninit.is_zero() & w.uninit.is_zero();
    match (x.value.uniform(), y.value.uniform(), z.value.uniform(), w.value.uniform()) {
        (Some(x), Some(y), Some(z), Some(w)) if clean => {
            let bits = (op.alu.one)(x, y, z, w);
            if x | y | z >= op.safe_below && is_outside(op, [x, y, z, w], bits) {
                return compute_lanes(worker, result, op, step, true);
            }
            worker.write_uniform(step.outputs[0], bits, UninitMask::CLEAN);
        }
        _ if clean && !(x.value.is_listed() | y.value.is_listed() | z.value.is_listed()) => {
            compute_affine(worker, result, op, step);
        }
        _ => compute_lanes(worker, result, op, step, clean),
    }
}

/// Works out the result's formula from those of the arguments, and goes through the lanes only if it has none.
#[inline(never)]
fn compute_affine(worker: &mut Worker, result: &mut Register, op: &Computation, step: &Step) {
    let (shape, target) = (worker.control.batch.extents(), step.outputs[0]);
    let rule = |index: usize| worker.registers[op.arguments[index]].value.rule(shape);
    if let Some(linear) = op.alu.linear
        && op.domain.as_ref().is_none_or(|domain| domain.admits(&rule(0), &rule(1)))
        && let Some(affine) = linear.apply(&rule(0), &rule(1), &rule(2))
    {
        let preserve = worker.control.must_preserve(target);
        let register = if preserve { &mut *result } else { &mut worker.registers[target.slot] };
        register.value.set_affine(affine, target.is_wide());
        register.uninit.set_uniform(0);
        if preserve {
            worker.commit(result, target);
        }
    } else {
        compute_lanes(worker, result, op, step, true);
    }
}

/// Computes the result in each lane. `clean` says that no argument has undefined bits.
#[inline(never)]
fn compute_lanes(worker: &mut Worker, result: &mut Register, op: &Computation, step: &Step, clean: bool) {
    let Computation { alu, propagation, arguments, .. } = op;
    let uniform = |&slot: &u32| worker.registers[slot].value.uniform().is_some();
    match &alu.all {
        _ if worker.control.mask.count() == 1 || !clean && arguments.iter().all(uniform) => {
            let bits = |index: usize| worker.first(arguments[index]);
            result.value.set_uniform((alu.one)(bits(0), bits(1), bits(2), bits(3)));
        }
        Some(all) => {
            worker.registers[arguments[0]].value.spread(all.wide[0]);
            if all.arity > 1 {
                worker.registers[arguments[1]].value.spread(all.wide[1]);
            }
            if all.arity > 2 {
                worker.registers[arguments[2]].value.spread(all.wide[2]);
            }
            let input = |index: usize| &worker.registers[arguments[index]].value;
            (all.run)(&mut result.value, input(0), input(1), input(2), &worker.control.mask.range());
            if all.partial && result.value.any(&worker.control.mask, nan_test(float_type(step))) {
                compute_each(worker, &mut result.value, alu, step, true);
            }
        }
        None => compute_each(worker, &mut result.value, alu, step, false),
    }
    result.uninit.set_uniform(0);
    if !clean {
        propagate(worker, result, *propagation, step);
    }
    if let Some(domain) = op.domain.as_ref().filter(|domain| !domain.is_cleared_by(&result.value, &worker.control.mask))
    {
        check_domain(worker, result, domain, op, step);
    }
    worker.commit(result, step.outputs[0]);
}

/// Returns the floating type that is as large as a step's result.
fn float_type(step: &Step) -> Scalar {
    match step.outputs[0].ty.size() {
        2 => Scalar::F16,
        4 => Scalar::F32,
        _ => Scalar::F64,
    }
}

/// Computes one lane at a time. When `mending`, it computes only the lanes in which a partial loop left a NaN.
#[inline(never)]
fn compute_each(worker: &mut Worker, result: &mut Value, alu: &Alu, step: &Step, mending: bool) {
    for &slot in &step.inputs {
        worker.registers[slot].value.list_rule();
    }
    result.start(step.outputs[0].is_wide());
    let (mut bits, is_nan) = ([0; MAX_ARGUMENTS], nan_test(float_type(step)));
    for lane in worker.control.mask.range() {
        if worker.control.mask.contains(lane) && (!mending || is_nan(result.get(lane))) {
            for (bits, &slot) in bits.iter_mut().zip(&step.inputs) {
                *bits = worker.registers[slot].value.get(lane);
            }
            result.set(lane, (alu.one)(bits[0], bits[1], bits[2], bits[3]));
        }
    }
}

/// Works out which bits of the result are undefined.
#[inline(never)]
fn propagate(worker: &mut Worker, result: &mut Register, rule: Propagation, step: &Step) {
    if !step.inputs.iter().any(|&slot| worker.registers[slot].is_still_uninit(&worker.control)) {
        return;
    }
    worker.control.charge(4);
    let (ty, reads_values) = (step.outputs[0].ty, rule.reads_values());
    let arguments_in = |worker: &Worker, lane: usize| {
        let mut arguments = [(0, UninitMask::CLEAN); MAX_ARGUMENTS];
        for (argument, &slot) in arguments.iter_mut().zip(&step.inputs) {
            let register = &worker.registers[slot];
            *argument = (if reads_values { register.value.get(lane) } else { 0 }, register.mask(lane));
        }
        arguments
    };
    let is_alike = |input: &Register| input.has_uniform_mask() && (!reads_values || input.value.uniform().is_some());
    if step.inputs.iter().all(|&slot| is_alike(&worker.registers[slot])) {
        let arguments = arguments_in(worker, worker.control.mask.first());
        return result.set_uniform_mask(worker.propagate(rule, &arguments, ty, step.site));
    }
    worker.control.charge(worker.control.mask.count() * 2);
    // Neighbouring lanes often look the same to the rule, so the latest result is kept for the next lane.
    let mut latest = ([(0, UninitMask::CLEAN); MAX_ARGUMENTS], UninitMask::CLEAN);
    for lane in worker.control.mask.range() {
        let is_undefined = |&slot: &u32| worker.registers[slot].uninit.get(lane) != 0;
        if worker.control.mask.contains(lane) && step.inputs.iter().any(is_undefined) {
            let arguments = arguments_in(worker, lane);
            if arguments != latest.0 {
                latest = (arguments, worker.propagate(rule, &arguments, ty, step.site));
            }
            result.set_uninit(lane, latest.1);
        }
    }
}

/// Whether the result for arguments that all lanes share is unspecified.
#[inline(never)]
fn is_outside(op: &Computation, arguments: [u64; MAX_ARGUMENTS], result: u64) -> bool {
    op.domain.as_ref().is_some_and(|domain| !domain.holds(arguments, result))
}

/// Marks the result as unspecified in the lanes whose arguments are outside the domain.
#[inline(never)]
fn check_domain(worker: &mut Worker, result: &mut Register, domain: &Domain, op: &Computation, step: &Step) {
    let is_excused = worker.defects.excused.contains(&step.site);
    let (domain, mut lanes) = (if is_excused { domain.lenient() } else { *domain }, worker.control.mask.range());
    let is_alike = |register: &Register| register.value.uniform().is_some() && register.has_uniform_mask();
    let is_uniform = lanes.len() == 1 || op.arguments.iter().all(|&slot| is_alike(&worker.registers[slot]));
    if is_uniform {
        lanes.end = lanes.start + 1;
    } else {
        for &slot in &step.inputs {
            worker.registers[slot].value.list_rule();
        }
        if !domain.doubts(op.arguments.map(|slot| &worker.registers[slot].value), &result.value, &worker.control.mask) {
            return;
        }
        worker.control.charge(lanes.len());
    }
    // A divisor of zero is a mistake of its own, whatever the dividend is.
    let deciding = &step.inputs[usize::from(domain.is_division())..];
    let (mut latest, ty) = (None, step.outputs[0].ty);
    for lane in lanes {
        // Arguments that are undefined already may be outside the domain only by chance.
        let is_reliable = |&slot: &u32| worker.origins.is_reliable(worker.registers[slot].mask(lane));
        if !worker.control.mask.contains(lane) || !deciding.iter().all(is_reliable) {
            continue;
        }
        let arguments = op.arguments.map(|slot| worker.registers[slot].value.get(lane));
        let Some(reason) = domain.fault(arguments, result.value.get(lane)) else { continue };
        let origins = match latest {
            Some((known, origins)) if known == reason => origins,
            _ => worker.unspecified(reason, step.site, lane, || domain.typed(arguments)),
        };
        if latest.is_none() && reason.is_hazard() && worker.has_reported(origins) {
            worker.excuse(step.site, origins);
            return check_domain(worker, result, &domain, op, step);
        }
        latest = Some((reason, origins));
        let unspecified = UninitMask { bits: reason.bits() & ty.mask(), origins };
        let mask = worker.origins.insert(result.mask(lane), unspecified, |bits| bits);
        if is_uniform { result.set_uniform_mask(mask) } else { result.set_uninit(lane, mask) }
    }
}

/// Copies values, and marks them as unspecified in the lanes where the proviso does not hold.
pub fn provided(worker: &mut Worker, results: &mut [Register], proviso: Proviso, step: &Step) {
    let (condition, (values, operands)) = (step.inputs[0], step.inputs[1..].split_at(step.outputs.len()));
    for (result, &slot) in results.iter_mut().zip(values) {
        result.copy_from(&worker.registers[slot], &worker.control.mask);
    }
    if worker.registers[condition].value.list_rule().any(&worker.control.mask, |holds| holds == 0) {
        worker.control.charge(worker.control.mask.count());
        for lane in worker.control.mask.range() {
            let (holds, uninit) = worker.registers[condition].get(lane);
            if holds != 0 || !worker.control.mask.contains(lane) || !worker.origins.is_reliable(uninit) {
                continue;
            }
            let shown = operands.iter().map(|&slot| (worker.registers[slot].value.get(lane), Scalar::U64)).collect();
            let origins = worker.unspecified(Unspecified::Unmet(proviso), step.site, lane, || shown);
            for (result, target) in results.iter_mut().zip(&step.outputs) {
                let mark = UninitMask { bits: target.ty.mask(), origins };
                result.set_uninit(lane, worker.origins.insert(result.mask(lane), mark, |bits| bits));
            }
        }
    }
    worker.commit_all(results, &step.outputs);
}

/// Checks a subscript of type `ty` against the length of its array.
pub fn check_index(worker: &mut Worker, ty: Scalar, length: u64, step: &Step) {
    let index = &mut worker.registers[step.inputs[0]].value;
    // A negative index, read as unsigned, is above any length that its type can reach.
    let limit = if ty.is_signed() { length.min(ty.mask() / 2 + 1) } else { length };
    let within = |(least, greatest): (i128, i128)| least >= 0 && greatest < limit.into();
    if !index.affine().and_then(|rule| bounds(rule, ty)).is_some_and(within)
        && index.list_rule().any(&worker.control.mask, move |bits| bits >= limit)
    {
        for lane in worker.control.mask.range() {
            let (bits, uninit) = worker.registers[step.inputs[0]].get(lane);
            if worker.control.mask.contains(lane) && bits >= limit && worker.origins.is_reliable(uninit) {
                let cause = Cause::Subscript { index: ty.integer(bits), length };
                worker.report(DefectKind::OutOfBounds, step.site, lane, |_| cause);
            }
        }
    }
}

/// Marks the step's outputs as never written.
pub fn undefined(worker: &mut Worker, origin: &UninitOrigin, step: &Step) {
    let origins = worker.origins.add(origin);
    let is_padding = matches!(*origin.root, Root::Declared { what: Declaration::Padding, .. });
    for &target in &step.outputs {
        let bits = if is_padding { 0 } else { u64::from_le_bytes([POISON; 8]) & target.ty.mask() };
        worker.write_uniform(target, bits, UninitMask { bits: target.ty.mask(), origins });
    }
}

/// Marks the pointers to a variable as unspecified, as its scope begins anew.
#[inline(never)]
pub fn renew(worker: &mut Worker, variable: VariableId, step: &Step) {
    let lanes = worker.control.mask.range();
    worker.control.charge(lanes.len() * step.inputs.len());
    for (slot, lane) in step.inputs.iter().flat_map(|&slot| lanes.clone().map(move |lane| (slot, lane))) {
        let (bits, uninit) = worker.registers[slot].get(lane);
        if worker.control.mask.contains(lane) && uninit.is_clean() && pointer::object(bits) == Some(variable.index()) {
            let origins = worker.unspecified(Unspecified::Dangling, step.site, lane, Vec::new);
            worker.registers[slot].set_uninit(lane, UninitMask { bits: Unspecified::Dangling.bits(), origins });
        }
    }
}

/// Cuts the bytes of a vector into components of another size, as `as_uchar4` does with an `int`.
pub fn repack(worker: &mut Worker, components: &mut [Register], from: Scalar, to: Scalar, step: &Step) {
    let piece = from.size().min(to.size());
    for &slot in &step.inputs {
        worker.registers[slot].value.list_rule();
    }
    for (index, result) in components.iter_mut().enumerate().take(step.outputs.len()) {
        result.start(to.size() == 8);
        let pieces = (0..to.size()).step_by(piece).map(|at| (at, index * to.size() + at));
        for lane in worker.control.mask.iter() {
            let (mut bits, mut uninit) = (0, UninitMask::CLEAN);
            for (at, byte) in pieces.clone() {
                let Some(&slot) = step.inputs.get(byte / from.size()) else { continue };
                let (part, part_uninit) = worker.registers[slot].get(lane);
                let place = |part: u64| (part >> (byte % from.size() * 8) & to.mask()) << (at * 8);
                bits |= place(part);
                if !part_uninit.is_clean() {
                    uninit = worker.origins.insert(uninit, part_uninit, place);
                }
            }
            result.set(lane, bits, uninit);
        }
    }
    worker.control.charge(worker.control.mask.count() * step.outputs.len());
    worker.commit_all(components, &step.outputs);
}
