//! The arguments for which an operation has no defined result.
//!
//! OpenCL C gives no result for a signed overflow, for a `float` that does not fit the integer it is converted to, or
//! for `clamp` with its bounds reversed. Devices and optimisers really differ on these. The simulator computes such a
//! result as usual and marks it as [undefined](super::uninit), so it is reported only if something depends on it.
//!
//! [`Domain::fault`] is the exact rule for one lane. Nearly all batches have no fault, and [`screen`] shows that for
//! all their lanes at once.
//!
//! Some faults are only hazards, and well-tested kernels are full of them. Carrying marks costs time, so a hazard is
//! reported as soon as its value is stored in global memory, and its operation is then [`Excused`] for the rest of the
//! launch.
//!
//! # What it misses
//!
//! - GLSL's integers wrap, and its functions are not checked, apart from `pow` and the division of integers.
//! - The range of a `native_` function is the device's choice, so none is assumed.

mod screen;
#[cfg(test)]
mod tests;

use clrig_compiler::ir::{Accuracy, BinaryOp, Function, Op, Operand, Rounding, Routine, Rules, Scalar, UnaryOp};
use clrig_compiler::ir::{eval, float_value};
use clrig_compiler::source::Span;
use rustc_hash::FxHashSet;

use crate::alu::MAX_ARGUMENTS;
use crate::origin::Unspecified;

/// The largest angle that the `half_` functions take.
const LARGEST_HALF_ANGLE: f64 = 65536.0;

/// What limits the arguments of one operation.
#[derive(Clone, Copy, Debug)]
pub struct Domain {
    /// The rule for the operation itself, if it has one.
    limit: Option<Limit>,
    /// The type of the first argument.
    pub ty: Scalar,
    arity: u8,
    /// How many of the leading arguments have that type. Any other is an `int`.
    pub typed: u8,
    /// Whether those arguments must be finite.
    pub takes_finite: bool,
    /// Whether the result must be finite.
    pub gives_finite: bool,
    /// Whether the operation only compares or chooses, and no compiler can know that an argument is an infinity.
    orders_infinities: bool,
    /// Whether the faults that are only hazards are let pass.
    is_lenient: bool,
    /// Whether compilers let an overflow wrap, as they do for constants and for vectors.
    wraps: bool,
}

/// The rule that limits the arguments of one kind of operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // Each is named for its operation.
pub enum Limit {
    /// The quotient must have a divisor, and if it `may_overflow`, it must also fit.
    Quotient {
        may_overflow: bool,
    },
    Sum,
    Difference,
    Product,
    Negation,
    Conversion(Scalar, Rounding),
    Factors24,
    Clamp,
    Smoothstep,
    Mix,
    Extremum,
    Angle,
    /// A power that has either or both of these limits.
    Power {
        needs_positive: bool,
        needs_non_zero: bool,
    },
    Normalize,
}

/// The hazards that a launch has reported, and whose results it no longer marks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excused(FxHashSet<(Span, Unspecified)>);

impl Excused {
    pub(crate) fn add(&mut self, span: Span, hazard: Unspecified) {
        self.0.insert((span, hazard));
    }

    /// Returns what is left of the domain of the operation at this span.
    #[inline]
    pub fn apply(&self, domain: Domain, span: Span) -> Domain {
        Domain { is_lenient: !self.0.is_empty() && self.0.contains(&(span, domain.hazard())), ..domain }
    }
}

impl Limit {
    fn of(op: &Op, rules: Rules) -> Option<Self> {
        use Function as F;
        let is_approximate = rules.accuracy != Accuracy::Full;
        Some(match *op {
            Op::Binary(BinaryOp::Divide | BinaryOp::Remainder, ty) if !ty.is_float() => {
                Self::Quotient { may_overflow: rules.is_opencl_c && ty.is_signed() }
            }
            _ if !rules.is_opencl_c => return None,
            Op::Binary(BinaryOp::Add, ty) if ty.is_signed() => Self::Sum,
            Op::Binary(BinaryOp::Subtract, ty) if ty.is_signed() => Self::Difference,
            Op::Binary(BinaryOp::Multiply, ty) if ty.is_signed() => Self::Product,
            Op::Unary(UnaryOp::Negate, ty) if ty.is_signed() => Self::Negation,
            Op::Convert { from, to, saturate: false, rounding } if from.is_float() && !to.is_float() => {
                Self::Conversion(to, rounding)
            }
            Op::Function(F::Mul24 | F::Mad24, _) => Self::Factors24,
            Op::Function(F::Clamp, _) => Self::Clamp,
            Op::Function(F::Smoothstep, _) => Self::Smoothstep,
            Op::Function(F::Mix, _) => Self::Mix,
            Op::Function(F::Min | F::Max, ty) if ty.is_float() => Self::Extremum,
            Op::Function(F::Sin | F::Cos | F::Tan, _) if rules.accuracy == Accuracy::Half => Self::Angle,
            Op::Function(power @ (F::Pow | F::Pown | F::Powr), Scalar::F32) if is_approximate || rules.is_relaxed => {
                Self::Power { needs_positive: power == F::Powr, needs_non_zero: rules.is_relaxed }
            }
            Op::Function(F::Normalize, _) if is_approximate => Self::Normalize,
            _ => return None,
        })
    }
}

impl Domain {
    /// Returns the domain of an operation on these arguments, unless it takes any. The kernel
    /// `spells_infinity` if it has one among its constants.
    pub fn of(op: &Op, arguments: &[Operand], rules: Rules, spells_infinity: bool) -> Option<Self> {
        use Function as F;
        let (arity, wraps) =
            (arguments.len(), rules.is_vector || arguments.iter().all(|given| matches!(given, Operand::Constant(_))));
        let (ty, typed, computes) = match *op {
            Op::Function(F::Ldexp | F::Pown | F::Rootn, ty) => (ty, 1, true),
            Op::Function(F::Nan, ty) => (ty, 0, true),
            Op::Binary(_, ty) | Op::Compare(_, ty) | Op::Function(_, ty) => (ty, arity, true),
            // Changing a sign or a format moves an infinity about, as a copy does.
            Op::Unary(_, ty) | Op::Convert { from: ty, .. } => (ty, arity, false),
            _ => return None,
        };
        let gives_integer = matches!(op, Op::Compare(..))
            || matches!(op, Op::Function(F::IsFinite | F::IsInf | F::IsNan | F::IsNormal | F::Signbit, _))
            || matches!(op, Op::Function(F::Ilogb | F::FrexpExponent | F::LgammaSign | F::RemquoQuotient, _));
        let is_finite = rules.is_finite && ty.is_float() && computes;
        // The result of these is not finite unless all their arguments are, so it alone needs a look.
        let passes_on = matches!(op, Op::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, _))
            || matches!(op, Op::Function(F::Mad | F::Fma, _));
        // The result of these is one of their arguments.
        let chooses = matches!(op, Op::Function(F::Min | F::Max | F::Fmin | F::Fmax | F::Clamp, _));
        let (takes_finite, gives_finite) = (is_finite && !passes_on, is_finite && !gives_integer && !chooses);
        let orders_infinities = (chooses || matches!(op, Op::Compare(..))) && !spells_infinity;
        let (limit, arity, typed) = (Limit::of(op, rules), arity as u8, typed as u8);
        (limit.is_some() || is_finite).then_some(Self {
            limit,
            ty,
            arity,
            typed,
            takes_finite,
            gives_finite,
            orders_infinities,
            is_lenient: false,
            wraps,
        })
    }

    /// Returns the one hazard that the operation could have.
    fn hazard(&self) -> Unspecified {
        match self.limit {
            Some(Limit::Mix) => Unspecified::Extrapolation,
            Some(Limit::Extremum) => Unspecified::InfiniteExtremum,
            _ if self.ty.is_float() => Unspecified::ComparedInfinity,
            _ => Unspecified::WrappedOverflow(self.ty),
        }
    }

    /// Returns the rule for the operation itself, unless it has none or all that breaks it is let pass.
    pub fn limit(&self) -> Option<Limit> {
        use Limit::{Difference, Mix, Negation, Product, Sum};
        let is_hazard = |limit| limit == Mix || self.wraps && matches!(limit, Sum | Difference | Product | Negation);
        self.limit.filter(|&limit| !(self.is_lenient && is_hazard(limit)))
    }

    /// Whether an infinite argument is let pass, although the arguments should be finite.
    pub fn takes_infinities(&self) -> bool {
        self.is_lenient && if self.takes_finite { self.orders_infinities } else { self.limit == Some(Limit::Extremum) }
    }

    pub(crate) fn is_division(&self) -> bool {
        matches!(self.limit, Some(Limit::Quotient { .. }))
    }

    /// Gives each of the arguments its type.
    pub(crate) fn typed(&self, arguments: [u64; MAX_ARGUMENTS]) -> Vec<(u64, Scalar)> {
        let ty = |index| if index < self.typed { self.ty } else { Scalar::I32 };
        (0..self.arity).map(|index| (arguments[usize::from(index)], ty(index))).collect()
    }

    /// Whether the result for these arguments is defined.
    pub fn holds(&self, arguments: [u64; MAX_ARGUMENTS], result: u64) -> bool {
        self.fault(arguments, result).is_none()
    }

    /// Says why the result for these arguments is unspecified, if it is.
    pub(crate) fn fault(&self, arguments: [u64; MAX_ARGUMENTS], result: u64) -> Option<Unspecified> {
        if !self.ty.is_float() {
            return self.fault_of_integers(self.limit?, arguments).filter(|reason| self.minds(*reason));
        }
        let values = arguments.map(|bits| float_value(bits, self.ty));
        let checked = &values[..if self.takes_finite { self.typed.into() } else { 0 }];
        let has_infinity = checked.iter().any(|value| value.is_infinite());
        if checked.iter().any(|value| value.is_nan())
            || has_infinity && !self.orders_infinities
            || self.gives_finite && !float_value(result, self.ty).is_finite()
        {
            return Some(Unspecified::NotFinite);
        }
        let fault = self.limit.and_then(|limit| fault_of_floats(limit, values));
        fault.or(has_infinity.then_some(Unspecified::ComparedInfinity)).filter(|reason| self.minds(*reason))
    }

    fn minds(&self, reason: Unspecified) -> bool {
        !(self.is_lenient && reason.is_hazard())
    }

    fn fault_of_integers(&self, limit: Limit, [x, y, z, _]: [u64; MAX_ARGUMENTS]) -> Option<Unspecified> {
        let ty = self.ty;
        let [x, y, z] = [x, y, z].map(|bits| ty.integer(bits));
        let exact = match limit {
            Limit::Quotient { .. } if y == 0 => return Some(Unspecified::DivisionByZero),
            Limit::Quotient { may_overflow: true } if y == -1 => -x,
            Limit::Sum => x + y,
            Limit::Difference => x - y,
            Limit::Product => x * y,
            Limit::Negation => -x,
            Limit::Factors24 => {
                let low = |factor: i128| ty.integer((factor as u64) << 8 & ty.mask()) >> 8;
                return ((x * y) as u32 != (low(x) * low(y)) as u32).then_some(Unspecified::WideFactor);
            }
            Limit::Clamp => return (y > z).then_some(Unspecified::ReversedBounds),
            _ => return None,
        };
        let reason = if self.wraps { Unspecified::WrappedOverflow(ty) } else { Unspecified::Overflow(ty) };
        (ty.wrapped(exact) != exact).then_some(reason)
    }
}

/// Whether a routine that is compiled for finite maths has an infinity among its constants, which a compiler may take
/// for a value that cannot occur.
pub fn spells_infinity(routine: &Routine) -> bool {
    let is_infinite = |operand: &Operand| {
        let Operand::Constant(bits) = *operand else { return false };
        let is_of = |ty: Scalar| bits <= ty.mask() && float_value(bits, ty).is_infinite();
        [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().any(is_of)
    };
    let takes_floats = |op: &Op| !matches!(*op, Op::Binary(_, ty) | Op::Compare(_, ty) if !ty.is_float());
    let instructions = routine.blocks.iter().flat_map(|block| &block.instructions);
    instructions
        .take_while(|found| found.rules.is_finite)
        .any(|found| takes_floats(&found.op) && found.arguments.iter().any(is_infinite))
}

fn fault_of_floats(limit: Limit, [x, y, z, w]: [f64; MAX_ARGUMENTS]) -> Option<Unspecified> {
    let (is_faulty, reason) = match limit {
        Limit::Conversion(to, rounding) => {
            let limit = 2.0 * ((to.mask() >> u32::from(to.is_signed())) / 2 + 1) as f64;
            let fitting = if to.is_signed() { -limit..limit } else { 0.0..limit };
            (!fitting.contains(&eval::integral(x, rounding).trunc()), Unspecified::Conversion(to))
        }
        Limit::Clamp => (y > z, Unspecified::ReversedBounds),
        Limit::Smoothstep => (x >= y || [x, y, z].iter().any(|value| value.is_nan()), Unspecified::Edges),
        Limit::Mix => (!(0.0..=1.0).contains(&z), Unspecified::Extrapolation),
        Limit::Extremum if x.is_nan() != y.is_nan() => (true, Unspecified::NanExtremum),
        Limit::Extremum => (!x.is_finite() || !y.is_finite(), Unspecified::InfiniteExtremum),
        Limit::Angle => (x.abs() > LARGEST_HALF_ANGLE, Unspecified::LargeAngle),
        Limit::Power { needs_positive: true, .. } if x < 0.0 => (true, Unspecified::NegativeBase),
        Limit::Power { needs_non_zero, .. } => (needs_non_zero && x == 0.0 && y == 0.0, Unspecified::ZeroPower),
        Limit::Normalize => (x * x + y * y + z * z + w * w > f32::MAX.into(), Unspecified::LongVector),
        _ => return None,
    };
    is_faulty.then_some(reason)
}
