//! The types of fewer than 32 bits, which are computed in `int` or `float`. Nothing here branches.

use clrig_compiler::ir::Scalar;

/// The sign bit of a signed integer type, or else zero. Flipping it turns the type's order into that of its bits.
#[inline(always)]
pub(super) fn sign_bias(ty: Scalar) -> u64 {
    u64::from(ty.is_signed()) << (ty.bits() - 1)
}

/// An integer type of up to 32 bits. Being data, it lets one loop serve them all.
#[derive(Clone, Copy)]
pub(super) struct Narrow {
    pub mask: u32,
    /// The sign bit, or zero.
    sign: u32,
}

impl Narrow {
    pub fn of(ty: Scalar) -> Self {
        Self { mask: ty.mask() as u32, sign: sign_bias(ty) as u32 }
    }

    /// The value of some bits, unless the type is `uint`.
    #[inline(always)]
    pub fn value(self, bits: u32) -> i32 {
        (bits ^ self.sign).wrapping_sub(self.sign).cast_signed()
    }

    #[inline(always)]
    pub fn wrap(self, value: i32) -> u32 {
        value.cast_unsigned() & self.mask
    }

    #[inline(always)]
    pub fn saturate(self, value: i32) -> u32 {
        self.wrap(value.max(self.least()).min(self.greatest().min(i32::MAX as u32) as i32))
    }

    #[inline(always)]
    pub fn least(self) -> i32 {
        self.sign.wrapping_neg().cast_signed()
    }

    #[inline(always)]
    pub fn greatest(self) -> u32 {
        self.mask - self.sign
    }
}

/// Adding this rounds to an integer, which is then in the low bits of the significand.
pub(super) const ROUNDER: f64 = (3u64 << 51) as f64;

/// The low bits of an integral value below 2^51. Unlike a cast, this has a vector form.
#[inline(always)]
pub(crate) fn low_bits(value: f64) -> u32 {
    (value + ROUNDER).to_bits() as u32
}

/// The difference between the exponent biases of `float` and `half`, in place.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL: u32 = REBIAS + (1 << 23);

#[inline(always)]
pub(crate) fn half_to_f32(bits: u32) -> f32 {
    let (magnitude, moved) = (bits & 0x7FFF, (bits & 0x7FFF) << 13);
    let subnormal = (f32::from_bits(moved + LEAST_NORMAL) - f32::from_bits(LEAST_NORMAL)).to_bits();
    let normal = moved + if magnitude >= 0x7C00 { 2 * REBIAS } else { REBIAS };
    f32::from_bits(if magnitude < 0x400 { subnormal } else { normal } | (bits & 0x8000) << 16)
}

/// The nearest `half`, ties to even.
#[inline(always)]
pub(crate) fn half_from_f32(value: f32) -> u32 {
    let magnitude = value.abs().to_bits();
    // At one half, the last bit of a `float` is worth the least `half`.
    let subnormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let normal = ((magnitude + 0xFFF + (magnitude >> 13 & 1)).wrapping_sub(REBIAS) >> 13).min(0x7C00);
    let finite = if magnitude < LEAST_NORMAL { subnormal } else { normal };
    (if value.is_nan() { 0x7E00 | magnitude >> 13 & 0x3FF } else { finite }) | value.to_bits() >> 16 & 0x8000
}
