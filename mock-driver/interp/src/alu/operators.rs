//! The operators of C.

use clrig_compiler::ir::Scalar::{F16, F32, F64, I64, U32, U64};
use clrig_compiler::ir::{BinaryOp, Comparison, Scalar, UnaryOp};

use super::Alu;
use super::narrow::{Narrow, half_from_f32, half_to_f32, low_bits, sign_bias};

pub(super) fn unary(op: UnaryOp, ty: Scalar) -> Alu {
    let (mask, sign) = (ty.mask(), 1 << (ty.bits() - 1));
    // Negating an integer is flipping its bits and adding one.
    let flipped = if op == UnaryOp::Negate && ty.is_float() { sign } else { mask };
    let carry = u64::from(op == UnaryOp::Negate && !ty.is_float());
    if ty.size() == 8 {
        lanewise!(|x: u64| (x ^ flipped).wrapping_add(carry))
    } else {
        lanewise!(|x: u32| (x ^ flipped as u32).wrapping_add(carry as u32) & mask as u32)
    }
}

pub(super) fn binary(op: BinaryOp, ty: Scalar) -> Alu {
    match ty {
        F16 | F32 | F64 => float(op, ty),
        I64 | U64 => long(op, ty),
        _ => integer(op, ty),
    }
}

fn float(op: BinaryOp, ty: Scalar) -> Alu {
    // `float` has more than twice the bits of `half`, so rounding twice does no harm.
    macro_rules! float {
        ($operator:tt) => {
            with_type!(
                ty,
                T in [F32 => f32, F64 => f64] lanewise!(|x: T, y: T| x $operator y),
                else lanewise!(|x: u32, y: u32| half_from_f32(half_to_f32(x) $operator half_to_f32(y)))
            )
        };
    }
    match op {
        BinaryOp::Add => float!(+),
        BinaryOp::Subtract => float!(-),
        BinaryOp::Multiply => float!(*),
        BinaryOp::Divide => float!(/),
        _ if ty == F64 => long(op, U64),
        _ => integer(op, ty),
    }
}

fn integer(op: BinaryOp, ty: Scalar) -> Alu {
    let (narrow, last_bit) = (Narrow::of(ty), ty.bits() - 1);
    match (op, ty) {
        (BinaryOp::Add, _) => lanewise!(|x: u32, y: u32| x.wrapping_add(y) & narrow.mask),
        (BinaryOp::Subtract, _) => lanewise!(|x: u32, y: u32| x.wrapping_sub(y) & narrow.mask),
        (BinaryOp::Multiply, _) => lanewise!(|x: u32, y: u32| x.wrapping_mul(y) & narrow.mask),
        (BinaryOp::And, _) => lanewise!(|x: u32, y: u32| x & y),
        (BinaryOp::Or, _) => lanewise!(|x: u32, y: u32| x | y),
        (BinaryOp::Xor, _) => lanewise!(|x: u32, y: u32| x ^ y),
        (BinaryOp::ShiftLeft, _) => lanewise!(|x: u32, y: u32| x.wrapping_shl(y & last_bit) & narrow.mask),
        (BinaryOp::ShiftRight, U32) => lanewise!(|x: u32, y: u32| x.wrapping_shr(y)),
        (BinaryOp::ShiftRight, _) => {
            lanewise!(|x: u32, y: u32| narrow.wrap(narrow.value(x).wrapping_shr(y & last_bit)))
        }
        (BinaryOp::Divide, U32) => lanewise!(|x: u32, y: u32| quotient(x, y)),
        (BinaryOp::Divide, _) => lanewise!(|x: u32, y: u32| quotient(narrow.value(x), narrow.value(y)) & narrow.mask),
        (BinaryOp::Remainder, U32) => lanewise!(|x: u32, y: u32| x.wrapping_sub(quotient(x, y).wrapping_mul(y))),
        (BinaryOp::Remainder, _) => lanewise!(|x: u32, y: u32| {
            x.wrapping_sub(quotient(narrow.value(x), narrow.value(y)).wrapping_mul(y)) & narrow.mask
        }),
    }
}

/// The low bits of the quotient of two 32-bit integers. Doubles hold it exactly and, unlike integers, divide in vectors.
#[inline(always)]
fn quotient<T: Into<f64>>(x: T, y: T) -> u32 {
    let (x, y) = (x.into(), y.into());
    if y == 0.0 { 0 } else { low_bits((x / y).trunc()) }
}

fn long(op: BinaryOp, ty: Scalar) -> Alu {
    match (op, ty) {
        (BinaryOp::Add, _) => lanewise!(|x: u64, y: u64| x.wrapping_add(y)),
        (BinaryOp::Subtract, _) => lanewise!(|x: u64, y: u64| x.wrapping_sub(y)),
        (BinaryOp::Multiply, _) => lanewise!(|x: u64, y: u64| x.wrapping_mul(y)),
        (BinaryOp::And, _) => lanewise!(|x: u64, y: u64| x & y),
        (BinaryOp::Or, _) => lanewise!(|x: u64, y: u64| x | y),
        (BinaryOp::Xor, _) => lanewise!(|x: u64, y: u64| x ^ y),
        (BinaryOp::ShiftLeft, _) => lanewise!(|x: u64, y: u64| x << (y & 63)),
        (BinaryOp::ShiftRight, I64) => lanewise!(|x: i64, y: i64| x >> (y & 63)),
        (BinaryOp::ShiftRight, _) => lanewise!(|x: u64, y: u64| x >> (y & 63)),
        (BinaryOp::Divide, I64) => lanewise!(|x: i64, y: i64| if y == 0 { 0 } else { x.wrapping_div(y) }),
        (BinaryOp::Divide, _) => lanewise!(|x: u64, y: u64| x.checked_div(y).unwrap_or(0)),
        (BinaryOp::Remainder, I64) => lanewise!(|x: i64, y: i64| x.checked_rem(y).unwrap_or(0)),
        (BinaryOp::Remainder, _) => lanewise!(|x: u64, y: u64| x.checked_rem(y).unwrap_or(0)),
    }
}

pub(super) fn compare(comparison: Comparison, ty: Scalar) -> Alu {
    use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    // One loop serves all six comparisons, told which answer to give for each way that the arguments can stand.
    let less = u32::from(matches!(comparison, Less | LessOrEqual | NotEqual));
    let equal = u32::from(matches!(comparison, Equal | LessOrEqual | GreaterOrEqual));
    let greater = u32::from(matches!(comparison, Greater | GreaterOrEqual | NotEqual));
    let unordered = u32::from(comparison == NotEqual);
    let float = move |x: f64, y: f64| choose(x < y, less, choose(x > y, greater, choose(x == y, equal, unordered)));
    let bias = sign_bias(ty);
    match (ty, comparison) {
        (F16, _) => lanewise!(|x: u32, y: u32| float(half_to_f32(x).into(), half_to_f32(y).into())),
        (F32, _) => lanewise!(|x: f32, y: f32| float(x.into(), y.into())),
        (F64, _) => lanewise!(|x: f64, y: f64| float(x, y)),
        (I64 | U64, Equal | NotEqual) => lanewise!(|x: u64, y: u64| u32::from(x == y) ^ less),
        (I64 | U64, Less | GreaterOrEqual) => lanewise!(|x: u64, y: u64| u32::from(x ^ bias < y ^ bias) ^ equal),
        (I64 | U64, _) => lanewise!(|x: u64, y: u64| u32::from(x ^ bias > y ^ bias) ^ equal),
        (_, Equal | NotEqual) => lanewise!(|x: u32, y: u32| u32::from(x == y) ^ less),
        (_, Less | GreaterOrEqual) => {
            lanewise!(|x: u32, y: u32| u32::from((x ^ bias as u32) < (y ^ bias as u32)) ^ equal)
        }
        _ => lanewise!(|x: u32, y: u32| u32::from((x ^ bias as u32) > (y ^ bias as u32)) ^ equal),
    }
}

#[inline(always)]
fn choose(condition: bool, then: u32, otherwise: u32) -> u32 {
    if condition { then } else { otherwise }
}

pub(super) fn select(condition: Scalar, result: Scalar) -> Alu {
    macro_rules! select {
        ($condition:ty, $result:ty) => {
            lanewise!(|condition: $condition, x: $result, y: $result| {
                y ^ (x ^ y) & <$result>::from(condition != 0).wrapping_neg()
            })
        };
    }
    match (condition.size() == 8, result.size() == 8) {
        (false, false) => select!(u32, u32),
        (false, true) => select!(u32, u64),
        (true, false) => select!(u64, u32),
        (true, true) => select!(u64, u64),
    }
}

/// Pointer arithmetic. The plan gives the scale as a third argument too, for [`Linear`](super::Linear).
pub(super) fn offset(index: Scalar, scale: i64) -> Alu {
    let narrow = Narrow::of(index);
    match (index, u32::try_from(scale), i32::try_from(scale)) {
        (I64 | U64, ..) => lanewise!(|base: u64, index: u64| base.wrapping_add(index.wrapping_mul(scale as u64))),
        (U32, Ok(scale), _) => {
            lanewise!(|base: u64, index: u32| base.wrapping_add(u64::from(index) * u64::from(scale)))
        }
        (_, _, Ok(scale)) if index != U32 => {
            lanewise!(|base: i64, index: u32| base.wrapping_add(i64::from(narrow.value(index)) * i64::from(scale)))
        }
        _ => {
            Alu::scalar(move |[base, at, ..]| base.wrapping_add((index.integer(at) as u64).wrapping_mul(scale as u64)))
        }
    }
}
