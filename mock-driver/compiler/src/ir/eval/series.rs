//! The commonest transcendental functions, as series in `double` that have no branches, so that a loop over work-items
//! vectorises.
//!
//! A series for `float` or `half` is accurate to about 1e-11, so its result is almost always correctly rounded. One for
//! `double` errs by at most about one unit in the last place. All give the same on every machine. Outside the range
//! where it is accurate, a series gives NaN, and [`function`](super::function) takes over.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_10, LOG2_E, LOG10_2, PI, SQRT_2};

use super::narrow::ROUNDER;
use crate::ir::{Function, Scalar, float_bits, float_value};

/// A series. Functions that differ only by a constant share a variant, and so share one loop in the interpreter.
#[derive(Clone, Copy)]
pub enum Series {
    /// 2 to the power of `x` times this factor.
    Exp(f64),
    /// The logarithm of `x` to base 2, times this factor.
    Log(f64),
    /// `x` to the power of `y`.
    Pow,
    /// The sine of `x` plus this multiple of pi.
    Sine(f64),
    /// The hyperbolic tangent of `x`.
    Tanh,
    /// The arc tangent of `x`.
    Atan,
    /// The arc tangent of `x / y`, in the right quadrant.
    Atan2,
    /// The tangent of `x`.
    Tan,
    /// The arc sine of `x`, or else its arc cosine.
    Arc(bool),
    /// The hyperbolic sine of `x`, or else its hyperbolic cosine.
    Hyperbolic(bool),
    /// The cube root of `x`.
    Cbrt,
    /// The length of the vector `(x, y)`.
    Hypot,
    /// For `double`, `e` to the power of `x`.
    ExactExp,
    /// For `double`, the natural logarithm of `x`.
    ExactLog,
    /// For `double`, the sine of `x` plus this many right angles.
    ExactSine(u64),
}

/// Evaluates an expression for a [`Series`]. The expression is repeated for each variant, and sees the series under a
/// name of its choice, so that the match in [`Series::at`] is settled at compile time and not within a loop. The
/// name is that of a function, which gives the series. In the second form, the caller lists the variants that can
/// occur.
#[macro_export]
macro_rules! for_series {
    ($series:expr, |$settled:ident| $body:expr) => {
        $crate::for_series!($series, $settled, $body, Exp(it) Log(it) Pow Sine(it) Tanh Atan Atan2 Tan Arc(it)
            Hyperbolic(it) Cbrt Hypot ExactExp ExactLog ExactSine(it))
    };
    ($series:expr, $settled:ident, $body:expr, $($variant:ident $(($field:ident))?)*) => {
        match $series {
            $($crate::ir::eval::Series::$variant $(($field))? => {
                let $settled = move || $crate::ir::eval::Series::$variant $(($field))?;
                $body
            })*
            #[allow(unreachable_patterns)]
            _ => unreachable!("the caller has listed the series"),
        }
    };
}

impl Series {
    /// The series that computes a function for a floating type, if there is one.
    pub fn of(function: Function, ty: Scalar) -> Option<Self> {
        Some(match (function, ty) {
            (Function::Exp, Scalar::F64) => Self::ExactExp,
            (Function::Log, Scalar::F64) => Self::ExactLog,
            (Function::Sin | Function::Cos, Scalar::F64) => Self::ExactSine((function == Function::Cos).into()),
            _ if !matches!(ty, Scalar::F16 | Scalar::F32) => return None,
            (Function::Exp, _) => Self::Exp(LOG2_E),
            (Function::Exp2, _) => Self::Exp(1.0),
            (Function::Exp10, _) => Self::Exp(LOG2_10),
            (Function::Log, _) => Self::Log(LN_2),
            (Function::Log2, _) => Self::Log(1.0),
            (Function::Log10, _) => Self::Log(LOG10_2),
            (Function::Pow | Function::Powr, _) => Self::Pow,
            (Function::Sin, _) => Self::Sine(0.0),
            (Function::Cos, _) => Self::Sine(0.5),
            (Function::Tanh, _) => Self::Tanh,
            (Function::Atan, _) => Self::Atan,
            (Function::Atan2, _) => Self::Atan2,
            (Function::Tan, _) => Self::Tan,
            (Function::Asin | Function::Acos, _) => Self::Arc(function == Function::Asin),
            (Function::Sinh | Function::Cosh, _) => Self::Hyperbolic(function == Function::Sinh),
            (Function::Cbrt, _) => Self::Cbrt,
            (Function::Hypot, _) => Self::Hypot,
            _ => return None,
        })
    }

    /// Whether the series is for `double`.
    #[inline(always)]
    pub const fn is_exact(self) -> bool {
        matches!(self, Self::ExactExp | Self::ExactLog | Self::ExactSine(_))
    }

    /// The number of arguments.
    #[inline(always)]
    pub const fn arity(self) -> usize {
        if matches!(self, Self::Pow | Self::Atan2 | Self::Hypot) { 2 } else { 1 }
    }

    /// Sums the series. A function of one argument ignores `y`. A `half` is rounded from the nearest `float`.
    #[inline(always)]
    pub fn at(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Exp(factor) => exp2(x * factor),
            Self::Log(factor) => log2(x) * factor,
            Self::Pow => exp2(y * log2(x)),
            Self::Sine(phase) => sine(x, phase),
            Self::Tanh => tanh(x),
            Self::Atan => atan2(x, 1.0),
            Self::Atan2 => atan2(x, y),
            Self::Tan => sine(x, 0.0) / sine(x, 0.5),
            Self::Arc(is_sine) => {
                let other = ((1.0 - x) * (1.0 + x)).sqrt();
                atan2(choose(is_sine, x, other), choose(is_sine, other, x))
            }
            Self::Hyperbolic(is_sine) => {
                let power = exp2(x * LOG2_E);
                let small = x * sum(const { terms::<4>(1.0, 1, 2, true) }, x * x);
                choose(is_sine & (x.abs() < 0.125), small, 0.5 * power + choose(is_sine, -0.5, 0.5) / power)
            }
            Self::Cbrt => exp2(log2(x.abs()) / 3.0).copysign(x),
            Self::Hypot => (x * x + y * y).sqrt(),
            Self::ExactExp => exact_exp(x),
            Self::ExactLog => exact_log(x),
            Self::ExactSine(right_angles) => exact_sine(x, right_angles),
        }
    }

    /// Gives the bits of the sum for the bits of arguments of a type, unless they are outside the series' range.
    pub fn of_bits(self, ty: Scalar, x: u64, y: u64) -> Option<u64> {
        let sum = Some(self.at(float_value(x, ty), float_value(y, ty))).filter(|sum| !sum.is_nan())?;
        Some(float_bits(if self.is_exact() { sum } else { (sum as f32).into() }, ty))
    }
}

#[inline(always)]
fn choose(condition: bool, then: f64, otherwise: f64) -> f64 {
    if condition { then } else { otherwise }
}

/// The first `N` coefficients of a series. Coefficient `k` is `sign^k` divided by `first + k * step`, or by the
/// factorial of that number.
const fn terms<const N: usize>(sign: f64, first: usize, step: usize, factorial: bool) -> [f64; N] {
    let (mut terms, mut k) = ([0.0; N], 0);
    while k < N {
        let (mut divisor, mut factor) = (1.0, first + k * step);
        while factor > 1 {
            divisor *= factor as f64;
            factor = if factorial { factor - 1 } else { 1 };
        }
        terms[k] = if k % 2 == 0 { 1.0 } else { sign } / divisor;
        k += 1;
    }
    terms
}

/// The polynomial in `x` with these coefficients. The even and the odd terms are summed separately, which halves the
/// chain of operations that wait for each other.
#[inline(always)]
fn sum<const N: usize>(terms: [f64; N], x: f64) -> f64 {
    let (mut even, mut odd, square) = (terms[N - 2], terms[N - 1], x * x);
    for pair in (0..N / 2 - 1).rev() {
        (even, odd) = (even * square + terms[2 * pair], odd * square + terms[2 * pair + 1]);
    }
    even + odd * x
}

#[inline(always)]
fn exp2(x: f64) -> f64 {
    // Beyond these exponents, the result as a `float` is zero or infinite anyway.
    let x = choose(x < -200.0, -200.0, choose(x > 200.0, 200.0, x));
    let rounded = x + ROUNDER;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    power * sum(const { terms::<10>(1.0, 0, 1, true) }, (x - (rounded - ROUNDER)) * LN_2)
}

#[inline(always)]
fn log2(x: f64) -> f64 {
    let exponent = (x * SQRT_2).to_bits() >> 52;
    let fraction = f64::from_bits(x.to_bits().wrapping_sub(exponent.wrapping_sub(1023) << 52));
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let whole = f64::from_bits(ROUNDER.to_bits() + exponent) - (ROUNDER + 1023.0);
    let result = whole + 2.0 * LOG2_E * ratio * sum(const { terms::<8>(1.0, 1, 2, false) }, ratio * ratio);
    choose((x > 0.0) & (x < f64::INFINITY), result, f64::NAN)
}

/// The sine of `x + phase * PI`.
#[inline(always)]
fn sine(x: f64, phase: f64) -> f64 {
    /// The leading bits of pi. They are few enough that multiplying them by a number of half turns is exact.
    const HEAD: f64 = f64::from_bits(PI.to_bits() & !0xF_FFFF);
    /// The rest of pi. The last term is the error of `PI` as a `double`, which equals the sine of `PI`.
    const TAIL: f64 = PI - HEAD + 1.224_646_799_147_353_2e-16;
    let rounded = x * FRAC_1_PI + phase + ROUNDER;
    let turns = rounded - ROUNDER - phase;
    let rest = x - turns * HEAD - turns * TAIL;
    let result = rest * sum(const { terms::<8>(-1.0, 1, 2, true) }, rest * rest);
    choose(x.abs() < 1e5, f64::from_bits(result.to_bits() ^ rounded.to_bits() << 63), f64::NAN)
}

#[inline(always)]
fn tanh(x: f64) -> f64 {
    let power = exp2(2.0 * LOG2_E * x);
    choose(x.abs() < 1e-5, x, (power - 1.0) / (power + 1.0))
}

#[inline(always)]
fn atan2(y: f64, x: f64) -> f64 {
    let steep = y.abs() > x.abs();
    let (rise, run) = (choose(steep, x, y).abs(), choose(steep, y, x).abs());
    let turned = rise > run * (SQRT_2 - 1.0);
    let ratio = choose(turned, rise - run, rise) / choose(turned, rise + run, run);
    let angle = choose(turned, FRAC_PI_4, 0.0) + ratio * sum(const { terms::<14>(-1.0, 1, 2, false) }, ratio * ratio);
    let angle = choose(steep, FRAC_PI_2 - angle, angle);
    choose(x < 0.0, PI - angle, angle).copysign(y)
}

/// The natural logarithm of 2 in two parts. The first has so few bits that its product with an exponent is exact.
const LN_2_HEAD: f64 = f64::from_bits(LN_2.to_bits() & !0xFFF);
const LN_2_TAIL: f64 = LN_2 - LN_2_HEAD + 2.319_046_813_846_299_6e-17;

#[inline(always)]
fn exact_exp(x: f64) -> f64 {
    let rounded = x * LOG2_E + ROUNDER;
    let (whole, power) = (rounded - ROUNDER, f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52));
    let (head, tail) = (x - whole * LN_2_HEAD, whole * LN_2_TAIL);
    let rest = head - tail;
    let beyond_linear = rest * rest * sum(const { terms::<12>(1.0, 2, 1, true) }, rest);
    choose(x.abs() < 700.0, power * (1.0 + (head + (beyond_linear - tail))), f64::NAN)
}

#[inline(always)]
fn exact_log(x: f64) -> f64 {
    let exponent = (x * SQRT_2).to_bits() >> 52;
    let excess = f64::from_bits(x.to_bits().wrapping_sub(exponent.wrapping_sub(1023) << 52)) - 1.0;
    let whole = f64::from_bits(ROUNDER.to_bits() + exponent) - (ROUNDER + 1023.0);
    // The logarithm is twice the inverse hyperbolic tangent of `ratio`. Its leading term is written in terms of
    // `excess`, which is exact.
    let (ratio, half_square) = (excess / (2.0 + excess), 0.5 * excess * excess);
    let rest = 2.0 * ratio * ratio * sum(const { terms::<10>(1.0, 3, 2, false) }, ratio * ratio);
    let small = half_square - (ratio * (half_square + rest) + whole * LN_2_TAIL);
    choose((x > 1e-300) & (x < 1e300), whole * LN_2_HEAD - (small - excess), f64::NAN)
}

#[inline(always)]
fn exact_sine(x: f64, right_angles: u64) -> f64 {
    /// A right angle in three parts, of which the first two have exact products with the number of right angles.
    const HEAD: f64 = f64::from_bits(FRAC_PI_2.to_bits() & !0xF_FFFF);
    const MIDDLE: f64 = FRAC_PI_2 - HEAD;
    const TAIL: f64 = 6.123_233_995_736_766e-17;
    let rounded = x * (2.0 * FRAC_1_PI) + ROUNDER;
    let (turns, quadrant) = (rounded - ROUNDER, rounded.to_bits().wrapping_add(right_angles));
    let (head, tail) = (x - turns * HEAD - turns * MIDDLE, turns * TAIL);
    let (rest, square) = (head - tail, (head - tail) * (head - tail));
    let lost = head - rest - tail;
    let sine = rest - (rest * square * sum(const { terms::<8>(-1.0, 3, 2, true) }, square) - lost);
    let cosine =
        1.0 - (0.5 * square - (square * square * sum(const { terms::<8>(-1.0, 4, 2, true) }, square) - rest * lost));
    let result = f64::from_bits(choose(quadrant & 1 == 0, sine, cosine).to_bits() ^ quadrant >> 1 << 63);
    // Very near a multiple of a right angle, the three parts are too few.
    choose((x.abs() < 1e5) & (rest.abs() > 1e-9), result, f64::NAN)
}
