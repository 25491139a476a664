//! Conversions between number types, with or without saturation and in each rounding mode.

use crate::ir::{Rounding, Scalar, float_bits, float_value};
use std::cmp::Ordering;

/// The bits of the value of an integer type that is nearest to `value`.
#[inline]
pub(super) fn saturated(value: i128, ty: Scalar) -> u64 {
    let greatest = i128::from(ty.mask() >> u32::from(ty.is_signed()));
    value.clamp(if ty.is_signed() { !greatest } else { 0 }, greatest) as u64 & ty.mask()
}

/// Converts a value. A conversion from a floating type to an integer always saturates, as it does on most devices.
#[inline]
pub fn convert(bits: u64, from: Scalar, to: Scalar, saturate: bool, rounding: Rounding) -> u64 {
    match (from.is_float(), to.is_float()) {
        (false, false) if saturate => saturated(from.integer(bits), to),
        (false, false) => from.integer(bits) as u64 & to.mask(),
        (true, false) => saturated(integral(float_value(bits, from), rounding) as i128, to),
        (true, true) if from == to => bits,
        (true, true) => {
            let exact = float_value(bits, from);
            directed(float_bits(exact, to), to, rounding, |nearest| nearest.abs().partial_cmp(&exact.abs()))
        }
        (false, true) => {
            let exact = from.integer(bits);
            // Going through `double` on the way to `float` would round a 64-bit integer twice.
            let nearest = if to == Scalar::F32 { (exact as f32).into() } else { exact as f64 };
            directed(float_bits(nearest, to), to, rounding, |nearest| (nearest.abs() as i128).partial_cmp(&exact.abs()))
        }
    }
}

/// Rounds a value as this mode says. Rounding toward zero is left to the cast that follows.
pub fn integral(value: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::NearestEven => value.round_ties_even(),
        Rounding::TowardZero => value,
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
    }
}

/// Turns the nearest value into the one that the rounding mode asks for, which is that value or its neighbour.
/// `compare` says how the magnitude of a value compares with the exact magnitude.
fn directed(nearest: u64, ty: Scalar, rounding: Rounding, compare: impl Fn(f64) -> Option<Ordering>) -> u64 {
    let value = float_value(nearest, ty);
    let away_from_zero = match rounding {
        Rounding::NearestEven => return nearest,
        Rounding::TowardZero => false,
        Rounding::Up => value.is_sign_positive(),
        Rounding::Down => value.is_sign_negative(),
    };
    match compare(value) {
        Some(Ordering::Less) if away_from_zero => nearest + 1,
        Some(Ordering::Greater) if !away_from_zero => nearest - 1,
        _ => nearest,
    }
}
