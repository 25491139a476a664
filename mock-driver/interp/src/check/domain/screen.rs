//! Quick tests which show that no lane of a batch is outside an operation's domain.
//!
//! A test may doubt arguments that are fine, at the price of a look at each lane. It never passes one that is not.

use clrig_compiler::ir::eval::narrow::sign_bias;
use clrig_compiler::ir::{Rounding, Scalar, eval, float_bits};

use super::{Domain, LARGEST_HALF_ANGLE, Limit};
use crate::alu::MAX_ARGUMENTS;
use crate::lanes::{Affine, Mask, Value, vectorise};

/// A range of bit patterns, which may wrap around.
#[derive(Clone, Copy)]
struct Window {
    /// The bits that count, which for a floating value may leave out the sign.
    mask: u64,
    first: u64,
    /// The last pattern, less the first.
    span: u64,
}

impl Window {
    /// The floating values of either sign whose bits, without the sign, are at most these.
    fn magnitudes(ty: Scalar, greatest: u64) -> Self {
        Self { mask: ty.mask() >> 1, first: 0, span: greatest }
    }

    fn finite(ty: Scalar) -> Self {
        let infinity = match ty {
            Scalar::F16 => 0x7c00,
            Scalar::F32 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        };
        Self::magnitudes(ty, infinity - 1)
    }

    /// The values from `first` to `last`, where a floating value counts by its bits.
    fn between(ty: Scalar, first: u64, last: u64) -> Self {
        Self { mask: ty.mask(), first, span: last.wrapping_sub(first) & ty.mask() }
    }

    /// Whether some running lane is outside the window.
    fn misses(self, value: &Value, lanes: &Mask) -> bool {
        let Self { mask, first, span } = self;
        if mask > u32::MAX.into() {
            return value.any(lanes, move |bits| bits.wrapping_sub(first) & mask > span);
        }
        let distance = move |bits: u32| bits.wrapping_sub(first as u32) & mask as u32;
        if lanes.is_dense() && value.uniform().is_none() {
            let words = &value.words::<u32>()[lanes.range()];
            return vectorise!(words.iter().fold(0, |most, &bits| distance(bits).max(most))) > span as u32;
        }
        value.any(lanes, move |bits| distance(bits as u32) > span as u32)
    }
}

impl Domain {
    /// Returns a number such that arguments are fine if none has a bit that is as high.
    pub(crate) fn safe_below(&self) -> u64 {
        match self.limit {
            _ if self.ty.is_float() => 0,
            Some(Limit::Sum | Limit::Difference | Limit::Negation) => 1 << (self.ty.bits() - 2),
            Some(Limit::Product) => 1 << (self.ty.bits() / 2 - 1),
            Some(Limit::Factors24) => 1 << 23,
            _ => 0,
        }
    }

    /// Whether the operation is sure to be defined for two integers that have these formulas.
    #[inline]
    pub(crate) fn admits(&self, x: &Affine, y: &Affine) -> bool {
        let magnitude = |value: &Affine| {
            let (low, high) = value.reach();
            self.ty.integer(value.base).unsigned_abs() + u128::from(low.unsigned_abs().max(high.unsigned_abs()))
        };
        let (first, second, greatest) = (magnitude(x), magnitude(y), u128::from(self.ty.mask() >> 1));
        match self.limit {
            Some(Limit::Sum | Limit::Difference) => first + second <= greatest,
            Some(Limit::Product) => first.saturating_mul(second) <= greatest,
            Some(Limit::Factors24) => first.max(second) < 1 << 23,
            Some(Limit::Quotient { .. }) => y.is_constant() && self.ty.integer(y.base) > 0,
            _ => false,
        }
    }

    /// Whether a look at the result alone shows that no running lane is outside the domain. That is so for most
    /// arithmetic under finite maths.
    #[inline]
    pub(crate) fn is_cleared_by(&self, result: &Value, lanes: &Mask) -> bool {
        self.limit.is_none() && !self.takes_finite && !Window::finite(self.ty).misses(result, lanes)
    }

    /// Whether the operation may be undefined in some running lane. Each value must be uniform or spread.
    pub(crate) fn doubts(&self, arguments: [&Value; MAX_ARGUMENTS], result: &Value, lanes: &Mask) -> bool {
        let has_special = |count: u8, may_be_infinite: bool| {
            let Window { span, .. } = Window::finite(self.ty);
            let window = Window::magnitudes(self.ty, span + u64::from(may_be_infinite));
            arguments[..count.into()].iter().any(|value| window.misses(value, lanes))
        };
        self.gives_finite && Window::finite(self.ty).misses(result, lanes)
            || self.takes_finite && has_special(self.typed, self.takes_infinities())
            || match self.limit() {
                None => false,
                Some(Limit::Extremum) if self.is_lenient => has_special(2, true),
                Some(limit) => doubts_limit(limit, self.ty, arguments, lanes),
            }
    }
}

fn doubts_limit(limit: Limit, ty: Scalar, [x, y, z, w]: [&Value; MAX_ARGUMENTS], lanes: &Mask) -> bool {
    let outside = |window: Window, values: &[&Value]| values.iter().any(|value| window.misses(value, lanes));
    let (real, bias) = (|value: f64| float_bits(value, ty), sign_bias(ty));
    match limit {
        Limit::Sum | Limit::Difference | Limit::Product => may_overflow(limit, ty, x, y, lanes),
        Limit::Quotient { may_overflow } => outside(Window::between(ty, 1, ty.mask() - u64::from(may_overflow)), &[y]),
        Limit::Negation => outside(Window::between(ty, bias + 1, bias - 1), &[x]),
        Limit::Factors24 if ty.is_signed() => outside(Window::between(ty, 0xff80_0000, 0x7f_ffff), &[x, y]),
        Limit::Factors24 => outside(Window::between(ty, 0, 0xff_ffff), &[x, y]),
        Limit::Conversion(to, rounding) => {
            let below = |bound: u64| eval::convert(bound, Scalar::U64, ty, false, Rounding::TowardZero);
            // Truncation also brings in all that lies short of the next integer, such as 255.5 for a `uchar`.
            let greatest = match to.mask() >> u32::from(to.is_signed()) {
                greatest if greatest < u64::MAX && matches!(rounding, Rounding::TowardZero | Rounding::Down) => {
                    below(greatest).max(below(greatest + 1) - 1)
                }
                greatest => below(greatest),
            };
            let window =
                if to.is_signed() { Window::magnitudes(ty, greatest) } else { Window::between(ty, 0, greatest) };
            outside(window, &[x])
        }
        Limit::Clamp => may_descend(ty, y, z, lanes, false),
        Limit::Smoothstep => may_descend(ty, x, y, lanes, true) || outside(Window::finite(ty), &[x, y, z]),
        Limit::Mix => outside(Window::between(ty, 0, real(1.0)), &[z]),
        Limit::Extremum => outside(Window::finite(ty), &[x, y]),
        Limit::Angle => outside(Window::magnitudes(ty, real(LARGEST_HALF_ANGLE)), &[x]),
        Limit::Power { needs_positive, needs_non_zero } => {
            let not_zero = Window { first: 1, ..Window::magnitudes(ty, (ty.mask() >> 1) - 1) };
            needs_positive && outside(Window::between(ty, 0, ty.mask() >> 1), &[x])
                || needs_non_zero && outside(not_zero, &[x]) && outside(not_zero, &[y])
        }
        Limit::Normalize => outside(Window::magnitudes(ty, real(1e18)), &[x, y, z, w]),
    }
}

fn may_overflow(limit: Limit, ty: Scalar, x: &Value, y: &Value, lanes: &Mask) -> bool {
    // A narrow integer is moved to the top of its word, where it overflows just as an `int` does.
    let spare = 32u32.saturating_sub(ty.bits());
    let top = move |bits: u32| (bits << spare).cast_signed();
    macro_rules! wraps {
        ($x:expr, $y:expr, $subtracts:expr) => {{
            let result = if $subtracts { $x.wrapping_sub($y) } else { $x.wrapping_add($y) };
            ($x ^ result) & (if $subtracts { $x ^ $y } else { $y ^ result }) < 0
        }};
    }
    match (limit, ty.size() == 8) {
        (Limit::Sum, false) => x.any_with(y, lanes, move |x: u32, y| wraps!(top(x), top(y), false)),
        (Limit::Difference, false) => x.any_with(y, lanes, move |x: u32, y| wraps!(top(x), top(y), true)),
        (Limit::Sum, true) => x.any_with(y, lanes, |x: u64, y| wraps!(x.cast_signed(), y.cast_signed(), false)),
        (Limit::Difference, true) => x.any_with(y, lanes, |x: u64, y| wraps!(x.cast_signed(), y.cast_signed(), true)),
        // The product of two `float`s is near enough to the exact one, and vectorises.
        (_, false) => x.any_with(y, lanes, move |x: u32, y| (top(x) as f32 * (top(y) >> spare) as f32).abs() > 2.147e9),
        (_, true) => x.any_with(y, lanes, |x: u64, y| x.cast_signed().checked_mul(y.cast_signed()).is_none()),
    }
}

/// Whether `low` may be above `high` in some running lane, or equal to it if the order must be `strict`.
fn may_descend(ty: Scalar, low: &Value, high: &Value, lanes: &Mask, strict: bool) -> bool {
    // With these bits flipped, any number has the order of an unsigned integer, except that -0 comes before 0.
    let (sign, bias) = (u64::from(ty.is_float()) << (ty.bits() - 1), sign_bias(ty));
    let key = move |bits: u64| if bits & sign == 0 { (bits | sign) ^ bias } else { !bits & ty.mask() };
    let descends = move |low: u64, high: u64| key(low).saturating_add(2 * u64::from(strict)) > key(high);
    match ty.size() {
        8 => low.any_with(high, lanes, descends),
        _ => low.any_with(high, lanes, move |low: u32, high| descends(low.into(), high.into())),
    }
}
