//! The operators of C.
//!
//! Promotion leaves `char`, `short` and `half` arithmetic to vectors, so those types take the slower general form.

use clrig_compiler::ir::Scalar::{F32, F64, I32, I64, U32, U64};
use clrig_compiler::ir::{BinaryOp, Comparison, Scalar, UnaryOp};

use super::Alu;
use crate::scalar::{half_from_f64, half_to_f64};

pub(super) fn unary(op: UnaryOp, ty: Scalar) -> Alu {
    match (op, ty) {
        (UnaryOp::Negate, F32) => lanewise!(|x: f32| -x),
        (UnaryOp::Negate, F64) => lanewise!(|x: f64| -x),
        (UnaryOp::Negate, Scalar::F16) => Alu::scalar(|[x, ..]| x ^ 0x8000),
        (UnaryOp::Negate, I32 | U32) => lanewise!(|x: u32| x.wrapping_neg()),
        (UnaryOp::Negate, _) => Alu::scalar(move |[x, ..]| x.wrapping_neg() & ty.mask()),
        (UnaryOp::Not, I32 | U32) => lanewise!(|x: u32| !x),
        (UnaryOp::Not, I64 | U64) => lanewise!(|x: u64| !x),
        (UnaryOp::Not, _) => Alu::scalar(move |[x, ..]| !x & ty.mask()),
    }
}

pub(super) fn binary(op: BinaryOp, ty: Scalar) -> Alu {
    macro_rules! signless {
        (|$x:ident, $y:ident| $body:expr) => {
            with_type!(ty, T in [I32 | U32 => u32, I64 | U64 => u64] lanewise!(|$x: T, $y: T| $body), else general(op, ty))
        };
    }
    macro_rules! float {
        (|$x:ident, $y:ident| $body:expr) => {
            with_type!(ty, T in [F32 => f32, F64 => f64] lanewise!(|$x: T, $y: T| $body), else general(op, ty))
        };
    }
    match (op, ty) {
        (BinaryOp::Add, F32 | F64) => float!(|x, y| x + y),
        (BinaryOp::Subtract, F32 | F64) => float!(|x, y| x - y),
        (BinaryOp::Multiply, F32 | F64) => float!(|x, y| x * y),
        (BinaryOp::Divide, F32 | F64) => float!(|x, y| x / y),
        (BinaryOp::Add, _) => signless!(|x, y| x.wrapping_add(y)),
        (BinaryOp::Subtract, _) => signless!(|x, y| x.wrapping_sub(y)),
        (BinaryOp::Multiply, _) => signless!(|x, y| x.wrapping_mul(y)),
        (BinaryOp::And, _) if ty.size() < 8 => lanewise!(|x: u32, y: u32| x & y),
        (BinaryOp::Or, _) if ty.size() < 8 => lanewise!(|x: u32, y: u32| x | y),
        (BinaryOp::Xor, _) if ty.size() < 8 => lanewise!(|x: u32, y: u32| x ^ y),
        (BinaryOp::And, _) => lanewise!(|x: u64, y: u64| x & y),
        (BinaryOp::Or, _) => lanewise!(|x: u64, y: u64| x | y),
        (BinaryOp::Xor, _) => lanewise!(|x: u64, y: u64| x ^ y),
        (BinaryOp::ShiftLeft, _) => signless!(|x, y| x << (y & T::from(T::BITS - 1))),
        (BinaryOp::ShiftRight, I32) => lanewise!(|x: i32, y: i32| x >> (y & 31)),
        (BinaryOp::ShiftRight, I64) => lanewise!(|x: i64, y: i64| x >> (y & 63)),
        (BinaryOp::ShiftRight, _) => signless!(|x, y| x >> (y & T::from(T::BITS - 1))),
        (BinaryOp::Divide, I32) => lanewise!(|x: i32, y: i32| quotient(x.into(), y.into()).cast_signed()),
        (BinaryOp::Divide, U32) => lanewise!(|x: u32, y: u32| quotient(x.into(), y.into())),
        (BinaryOp::Divide, I64) => lanewise!(|x: i64, y: i64| if y == 0 { 0 } else { x.wrapping_div(y) }),
        (BinaryOp::Divide, U64) => lanewise!(|x: u64, y: u64| x.checked_div(y).unwrap_or(0)),
        (BinaryOp::Remainder, I32) => {
            lanewise!(|x: i32, y: i32| x.wrapping_sub(quotient(x.into(), y.into()).cast_signed().wrapping_mul(y)))
        }
        (BinaryOp::Remainder, U32) => {
            lanewise!(|x: u32, y: u32| x.wrapping_sub(quotient(x.into(), y.into()).wrapping_mul(y)))
        }
        (BinaryOp::Remainder, I64) => lanewise!(|x: i64, y: i64| x.checked_rem(y).unwrap_or(0)),
        (BinaryOp::Remainder, U64) => lanewise!(|x: u64, y: u64| x.checked_rem(y).unwrap_or(0)),
        (BinaryOp::Divide | BinaryOp::Remainder, _) => general(op, ty),
    }
}

/// The low bits of the quotient of two 32-bit integers. Doubles hold it exactly and, unlike integers, divide in vectors.
#[inline(always)]
fn quotient(x: f64, y: f64) -> u32 {
    // Adding this leaves an integer in the low bits of the significand.
    const SHIFT: f64 = (3u64 << 51) as f64;
    if y == 0.0 { 0 } else { ((x / y).trunc() + SHIFT).to_bits() as u32 }
}

fn general(op: BinaryOp, ty: Scalar) -> Alu {
    if ty.is_float() {
        return Alu::scalar(move |[x, y, ..]| {
            let (x, y) = (half_to_f64(x), half_to_f64(y));
            half_from_f64(match op {
                BinaryOp::Add => x + y,
                BinaryOp::Subtract => x - y,
                BinaryOp::Multiply => x * y,
                _ => x / y,
            })
        });
    }
    Alu::scalar(move |[x, y, ..]| {
        let (x, y) = (ty.integer(x) as i64, ty.integer(y) as i64);
        let count = y as u32 & (ty.bits() - 1);
        let result = match op {
            BinaryOp::Add => x.wrapping_add(y),
            BinaryOp::Subtract => x.wrapping_sub(y),
            BinaryOp::Multiply => x.wrapping_mul(y),
            BinaryOp::Divide => x.checked_div(y).unwrap_or(0),
            BinaryOp::Remainder => x.checked_rem(y).unwrap_or(0),
            BinaryOp::And => x & y,
            BinaryOp::Or => x | y,
            BinaryOp::Xor => x ^ y,
            BinaryOp::ShiftLeft => x << count,
            BinaryOp::ShiftRight => x >> count,
        };
        result as u64 & ty.mask()
    })
}

pub(super) fn compare(comparison: Comparison, ty: Scalar) -> Alu {
    macro_rules! ordered {
        ($operator:tt) => {
            with_type!(
                ty,
                T in [I32 => i32, U32 | Scalar::U16 | Scalar::U8 => u32, I64 => i64, U64 => u64, F32 => f32, F64 => f64]
                lanewise!(|x: T, y: T| x $operator y),
                else match ty {
                    Scalar::F16 => Alu::scalar(|[x, y, ..]| u64::from(half_to_f64(x) $operator half_to_f64(y))),
                    _ => Alu::scalar(move |[x, y, ..]| u64::from(ty.integer(x) $operator ty.integer(y))),
                }
            )
        };
    }
    match comparison {
        Comparison::Equal => ordered!(==),
        Comparison::NotEqual => ordered!(!=),
        Comparison::Less => ordered!(<),
        Comparison::LessOrEqual => ordered!(<=),
        Comparison::Greater => ordered!(>),
        Comparison::GreaterOrEqual => ordered!(>=),
    }
}

pub(super) fn select(condition: Scalar, result: Scalar) -> Alu {
    macro_rules! select {
        ($condition:ty, $result:ty) => {
            lanewise!(|condition: $condition, x: $result, y: $result| if condition != 0 { x } else { y })
        };
    }
    match (condition.size() == 8, result.size() == 8) {
        (false, false) => select!(u32, u32),
        (false, true) => select!(u32, u64),
        (true, false) => select!(u64, u32),
        (true, true) => select!(u64, u64),
    }
}

/// Pointer arithmetic. The scale is the third argument, which the plan adds.
pub(super) fn offset(index: Scalar, scale: i64) -> Alu {
    let small = i32::try_from(scale).is_ok();
    match index {
        I32 if small => {
            lanewise!(|base: i64, index: i32, scale: i32| base.wrapping_add(i64::from(index) * i64::from(scale)))
        }
        U32 | Scalar::U16 | Scalar::U8 if small && scale >= 0 => {
            lanewise!(|base: u64, index: u32, scale: u32| base.wrapping_add(u64::from(index) * u64::from(scale)))
        }
        I64 | U64 => lanewise!(|base: u64, index: u64, scale: u64| base.wrapping_add(index.wrapping_mul(scale))),
        _ => Alu::scalar(move |[base, at, scale, _]| base.wrapping_add((index.integer(at) as u64).wrapping_mul(scale))),
    }
}
