//! Says how each operation is computed by a device that makes other choices in its [`Arithmetic`] than the default.

use clrig_compiler::ir::Scalar::{F32, F64};
use clrig_compiler::ir::{Accuracy, BinaryOp, Function, Op, Rules, Scalar};

use crate::arithmetic::Arithmetic;

/// How a device's result for one operation departs from the exact one.
#[derive(Default)]
pub struct Departure {
    /// What computes the result, if the usual operation does not.
    pub substitute: Option<Substitute>,
    /// How many of the leading arguments are taken for zero if they are subnormal.
    pub flushed_arguments: usize,
    /// What is then done to the result.
    pub finish: Option<Truncation>,
}

/// Another way of computing an operation.
#[derive(Clone, Copy)]
pub enum Substitute {
    /// `mad` on this type rounds only once.
    Fused(Scalar),
    /// A quotient of `float`s is the product with the reciprocal, if both of those are normal numbers.
    ByReciprocal,
}

/// The clearing of a result's lowest bits.
#[derive(Clone, Copy)]
pub struct Truncation {
    /// The type of the result, which is `float` or `double`.
    pub ty: Scalar,
    /// How many bits are cleared.
    pub bits: u32,
    /// Whether a subnormal `float` also becomes zero.
    pub flushes: bool,
}

impl Departure {
    /// Works out the departure for an operation with this many arguments.
    pub fn of(op: &Op, arity: usize, rules: Rules, arithmetic: Arithmetic) -> Self {
        if arithmetic == Arithmetic::default() {
            return Self::default();
        }
        let is_loose = arithmetic.uses_error_bounds && !rules.rounds_correctly;
        let substitute = match *op {
            Op::Function(Function::Mad, ty) if arithmetic.fuses_multiply_add => Some(Substitute::Fused(ty)),
            Op::Binary(BinaryOp::Divide, F32) if is_loose => Some(Substitute::ByReciprocal),
            _ => None,
        };
        let (flushed_arguments, flushes) = if arithmetic.flushes_subnormals { flushing(op, arity) } else { (0, false) };
        let dropped = dropped_bits(op, rules, arithmetic).or(flushes.then_some((F32, 0)));
        let finish = dropped.map(|(ty, bits)| Truncation { ty, bits, flushes });
        Self { substitute, flushed_arguments, finish }
    }
}

/// Returns how many of an operation's leading arguments are `float`s that a device may flush, and whether it may flush
/// the result. Functions that only look at a value's bits or move them flush nothing.
fn flushing(op: &Op, arity: usize) -> (usize, bool) {
    use Function as F;
    match *op {
        Op::Function(F::Fabs | F::Copysign | F::Nan | F::Nextafter | F::Signbit, _) => (0, false),
        Op::Function(F::IsFinite | F::IsInf | F::IsNan | F::IsNormal, _) => (0, false),
        Op::Function(F::Ilogb | F::FrexpExponent | F::LgammaSign | F::RemquoQuotient, F32) | Op::Compare(_, F32) => {
            (arity, false)
        }
        Op::Function(F::Ldexp | F::Pown | F::Rootn, F32) => (1, true),
        Op::Binary(_, F32) | Op::Function(_, F32) => (arity, true),
        Op::Convert { from, to, .. } => (usize::from(from == F32), from == F64 && to == F32),
        _ => (0, false),
    }
}

/// Whether `-cl-fast-relaxed-math` allows a function a much larger error.
fn is_relaxed(function: Function) -> bool {
    use Function as F;
    matches!(function, F::Sin | F::Cos | F::Tan | F::Sinpi | F::Cospi | F::Tanpi | F::Sinh | F::Cosh | F::Tanh)
        || matches!(function, F::Asin | F::Acos | F::Atan | F::Atan2 | F::Asinh | F::Acosh | F::Atanh)
        || matches!(function, F::Asinpi | F::Acospi | F::Atanpi | F::Atan2pi | F::Exp10 | F::Expm1 | F::Log1p)
        || matches!(function, F::Pow | F::Pown | F::Powr | F::Rootn | F::Cbrt)
}

/// Returns the type of a result whose lowest bits the device gets wrong, and how many those are.
///
/// They are cleared, so a result that a few bits can hold, such as that of `exp(0)`, stays exact.
fn dropped_bits(op: &Op, rules: Rules, arithmetic: Arithmetic) -> Option<(Scalar, u32)> {
    use Function as F;
    let (Op::Binary(BinaryOp::Divide, ty @ (F32 | F64)) | Op::Function(_, ty @ (F32 | F64))) = *op else { return None };
    let native = arithmetic.native_bits.and_then(|bits| 23u32.checked_sub(bits.into()));
    let bits = match (rules.accuracy, op) {
        (Accuracy::Native, _) => native?,
        // Drivers build these from native functions, within a bound of at least 4,096 units.
        (_, &Op::Function(function, F32)) if rules.is_relaxed && is_relaxed(function) && native.is_some() => {
            native?.min(11)
        }
        _ if !arithmetic.uses_error_bounds => return None,
        // The specification allows 8,192 units in the last place.
        (Accuracy::Half, _) => 12,
        // It allows these 16 units.
        (_, Op::Function(F::Pow | F::Pown | F::Powr | F::Rootn | F::Erf | F::Erfc | F::Tgamma, _)) => 3,
        // It allows these at least 3 units, and one is the simulator's own error.
        (
            _,
            Op::Function(F::Sin | F::Cos | F::Tan | F::Sinpi | F::Cospi | F::Tanpi | F::Sinh | F::Cosh | F::Tanh, _),
        )
        | (_, Op::Function(F::Asin | F::Acos | F::Atan | F::Atan2 | F::Asinh | F::Acosh | F::Atanh | F::Hypot, _))
        | (_, Op::Function(F::Asinpi | F::Acospi | F::Atanpi | F::Atan2pi, _))
        | (_, Op::Function(F::Exp | F::Exp2 | F::Exp10 | F::Expm1 | F::Log | F::Log2 | F::Log10, _)) => 1,
        (_, Op::Function(F::Sqrt, F32)) if !rules.rounds_correctly => 1,
        _ => return None,
    };
    Some((ty, bits.min(22)))
}
