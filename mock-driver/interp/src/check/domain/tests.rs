//! Holds the quick tests to the exact rules.

use clrig_compiler::ir::Scalar::{F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use clrig_compiler::ir::{Comparison, Register, float_bits};

use super::*;
use crate::alu::Alu;
use crate::lanes::{Affine, MaskPool, Value};
use crate::launch::scramble;

const VARIABLES: [Operand; 4] = [Operand::Register(Register(0)); 4];

/// Makes a value that is likely to be near the edge of some domain.
fn sample(ty: Scalar, seed: u64) -> u64 {
    let (random, near) = (scramble(seed), (scramble(!seed) % 5).wrapping_sub(2));
    let power = [0, 1, 7, 8, 15, 16, 23, 24, 31, 32, 63, 64][random as usize % 12];
    let bits = match (random >> 8 & 7, ty.is_float()) {
        (0, _) => random >> 3 ^ random << 20,
        (1, _) => near,
        (2, true) => float_bits(f64::INFINITY, ty).wrapping_add(near),
        (3, true) => float_bits(2f64.powi(power) - 0.5, ty).wrapping_add(near),
        (_, true) => float_bits(2f64.powi(power), ty).wrapping_add(near),
        (_, false) => (1u64 << power.min(63)).wrapping_add(near),
    };
    (if random >> 16 & 1 == 0 { bits } else { eval::unary(UnaryOp::Negate, ty, bits & ty.mask()) }) & ty.mask()
}

/// Lists every operation that has a domain, with its type and its number of arguments.
fn operations() -> Vec<(Op, Scalar, usize)> {
    use BinaryOp::{Add, Divide, Multiply, Remainder, Subtract};
    use Function::{Clamp, Mad, Mad24, Max, Mix, Mul24, Normalize, Pow, Powr, Sin, Smoothstep};
    let (integers, mut all) = ([I8, U8, I16, U16, I32, U32, I64, U64], Vec::new());
    for ty in integers {
        all.extend([Add, Subtract, Multiply, Divide, Remainder].map(|op| (Op::Binary(op, ty), ty, 2)));
        all.extend([(Op::Unary(UnaryOp::Negate, ty), ty, 1), (Op::Function(Clamp, ty), ty, 3)]);
    }
    for ty in [I32, U32] {
        all.extend([(Op::Function(Mul24, ty), ty, 2), (Op::Function(Mad24, ty), ty, 3)]);
    }
    for ty in [F16, F32, F64] {
        let functions = [(Clamp, 3), (Smoothstep, 3), (Mix, 3), (Mad, 3), (Max, 2), (Pow, 2), (Powr, 2)];
        all.extend(functions.map(|(function, arity)| (Op::Function(function, ty), ty, arity)));
        all.extend([Op::Binary(Divide, ty), Op::Compare(Comparison::Less, ty)].map(|op| (op, ty, 2)));
        for rounding in [Rounding::TowardZero, Rounding::NearestEven, Rounding::Up, Rounding::Down] {
            all.extend(integers.map(|to| (Op::Convert { from: ty, to, saturate: false, rounding }, ty, 1)));
        }
    }
    all.extend([(Op::Function(Sin, F32), F32, 1), (Op::Function(Normalize, F32), F32, 4)]);
    all
}

fn rules(is_relaxed: bool) -> Rules {
    Rules {
        is_opencl_c: true,
        is_finite: is_relaxed,
        is_relaxed,
        is_vector: is_relaxed,
        accuracy: Accuracy::Half,
        ..Rules::default()
    }
}

#[test]
fn no_quick_test_passes_a_fault() {
    let lanes = MaskPool::new(2).leading(2);
    for ((op, ty, arity), is_relaxed) in operations().into_iter().flat_map(|op| [(op.clone(), false), (op, true)]) {
        let Some(domain) = Domain::of(&op, &VARIABLES[..arity], rules(is_relaxed), false) else { continue };
        let (alu, mut faults) = (Alu::for_op(&op, ty, ty).unwrap(), 0);
        for seed in 0..4000 {
            let bits: [u64; 4] =
                std::array::from_fn(|at| if at < arity { sample(ty, seed * 4 + at as u64) } else { 0 });
            let result = (alu.one)(bits[0], bits[1], bits[2], bits[3]);
            let domain = Domain { is_lenient: seed % 3 == 0, ..domain };
            if domain.fault(bits, result).is_none() {
                continue;
            }
            faults += 1;
            let value = |bits: u64, is_listed: bool| {
                let mut value = Value::new(2);
                value.set_uniform(bits);
                if is_listed {
                    value.vary(ty.size() == 8);
                }
                value
            };
            let values: [Value; 4] = std::array::from_fn(|at| value(bits[at], seed >> at & 1 == 0));
            assert!(domain.doubts(values.each_ref(), &value(result, true), &lanes), "{op:?} of {bits:x?}");
            assert!(!domain.is_cleared_by(&value(result, true), &lanes), "{op:?} of {bits:x?}");
            assert!(bits[0] | bits[1] | bits[2] >= domain.safe_below(), "{op:?} of {bits:x?}");
            let first = Affine::row(bits[0].wrapping_sub(3) & ty.mask(), 3, 2);
            assert!(ty.is_float() || !domain.admits(&first, &Affine::row(bits[1], 0, 2)), "{op:?} of {bits:x?}");
        }
        let is_defined_everywhere = matches!(op, Op::Function(Function::Pow, _));
        assert!(faults > 0 || is_defined_everywhere, "no sample is outside the domain of {op:?}");
    }
}

#[test]
fn overflow_is_what_rust_calls_overflow() {
    type Checked = fn(i32, i32) -> Option<i32>;
    let operators: [(_, Checked); 3] = [
        (BinaryOp::Add, i32::checked_add),
        (BinaryOp::Subtract, i32::checked_sub),
        (BinaryOp::Multiply, i32::checked_mul),
    ];
    for (op, checked) in operators.into_iter().chain([(BinaryOp::Remainder, i32::checked_rem as Checked)]) {
        let domain = Domain::of(&Op::Binary(op, I32), &VARIABLES[..2], rules(false), false).unwrap();
        for seed in 0..4000 {
            let [x, y] = [seed * 2, seed * 2 + 1].map(|seed| sample(I32, seed));
            assert_eq!(
                domain.fault([x, y, 0, 0], 0).is_some(),
                checked(x as i32, y as i32).is_none(),
                "{op:?} {x} {y}"
            );
        }
    }
}
