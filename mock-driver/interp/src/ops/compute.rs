//! The steps that work on registers alone.

use clrig_compiler::ir::{Proviso, Scalar, VariableId};

use super::marks;
use crate::alu::{Alu, MAX_ARGUMENTS, bounds, nan_test};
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
    let Computation { alu, arguments, .. } = op;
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
    let domain = op.domain.as_ref().filter(|domain| !domain.is_cleared_by(&result.value, &worker.control.mask));
    if !clean {
        marks::propagate(worker, result, domain, op, step);
    } else if let Some(domain) = domain {
        marks::check_domain(worker, result, domain, op, step, &[worker.control.mask.range()]);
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

/// Whether the result for arguments that all lanes share is unspecified.
#[inline(never)]
fn is_outside(op: &Computation, arguments: [u64; MAX_ARGUMENTS], result: u64) -> bool {
    op.domain.as_ref().is_some_and(|domain| !domain.holds(arguments, result))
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
