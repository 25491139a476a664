//! Runs the pure operations, which touch only registers: operators, conversions and builtin functions.
//!
//! A *lane* is one work-item of the batch that runs together. An operation has up to three forms: a function for one
//! lane's values, a loop over many lanes that the compiler can vectorise, and a rule that gives all lanes' results from
//! formulas for the arguments ([`Linear`]). What the results are is defined in [`eval`], which constant folding uses
//! too.

#[macro_use]
mod lanewise;
mod conversions;
mod functions;
mod inexact;
mod linear;
mod operators;
#[cfg(test)]
mod tests;

use std::ops::Range;

use clrig_compiler::ir::{Op, Scalar, eval, float_bits};

pub(crate) use clrig_compiler::ir::eval::narrow::{half_from_f32, half_to_f32, low_bits};
pub(crate) use linear::{Linear, bounds};

use crate::lanes::Value;

/// The most arguments that a pure operation has.
pub(crate) const MAX_ARGUMENTS: usize = 4;

/// An operation on one lane's values. They are separate parameters, not an array, so that they stay in the processor's
/// registers.
type OneLane = Box<dyn Fn(u64, u64, u64, u64) -> u64 + Send + Sync>;
/// An operation on a range of lanes. It takes the result, three arguments and the range.
type AllLanes = Box<dyn Fn(&mut Value, &Value, &Value, &Value, &Range<usize>) + Send + Sync>;

/// A loop over a range of lanes. It must not panic on any bits, since lanes that are not running go through it too.
pub(crate) struct Loop {
    pub run: AllLanes,
    /// How many arguments the loop reads.
    pub arity: u8,
    /// For each argument, whether the loop reads it as 64-bit words and not as 32-bit ones.
    pub wide: [bool; 3],
    /// Whether the loop handles only some values. It gives a NaN for the others, and the caller must compute
    /// those lanes again with [`Alu::one`].
    pub partial: bool,
}

/// A pure operation with one result, in each of its forms. The name stands for "arithmetic and logic unit".
pub(crate) struct Alu {
    pub one: OneLane,
    pub all: Option<Loop>,
    pub linear: Option<Linear>,
}

impl Alu {
    /// The forms of an operation, or `None` unless it is pure and has one result. `first` is the type of its first
    /// argument, and `result` is the type of its result.
    pub fn for_op(op: &Op, first: Scalar, result: Scalar) -> Option<Self> {
        let alu = match *op {
            Op::Unary(op, ty) => operators::unary(op, ty),
            Op::Binary(op, ty) => operators::binary(op, ty),
            Op::Compare(comparison, ty) => operators::compare(comparison, ty),
            Op::Select => operators::select(first, result),
            Op::Offset { index, scale } => operators::offset(index, scale),
            Op::Convert { from, to, saturate, rounding } => conversions::convert(from, to, saturate, rounding),
            Op::Function(function, ty) => functions::function(function, ty),
            _ => return None,
        };
        Some(Self { linear: Linear::of(op), ..alu })
    }

    /// An operation that has no loop, and so is run for one lane at a time.
    fn scalar(one: impl Fn([u64; MAX_ARGUMENTS]) -> u64 + Send + Sync + 'static) -> Self {
        Self { one: Box::new(move |x, y, z, w| one([x, y, z, w])), all: None, linear: None }
    }

    #[inline(never)]
    fn looped(one: OneLane, run: AllLanes, widths: &[bool]) -> Self {
        let wide = [0, 1, 2].map(|index| widths.get(index) == Some(&true));
        Self { one, all: Some(Loop { run, arity: widths.len() as u8, wide, partial: false }), linear: None }
    }

    /// Falls back on `whole` for the arguments for which this operation gives a NaN of this type.
    fn or_else(self, whole: eval::Implementation, ty: Scalar) -> Self {
        let (usual, all) = (self.one, self.all.map(|all| Loop { partial: true, ..all }));
        let is_nan = nan_test(ty);
        let one = move |x, y, z, w| {
            Some(usual(x, y, z, w)).filter(|&bits| !is_nan(bits)).unwrap_or_else(|| whole([x, y, z, w]))
        };
        Self { one: Box::new(one), all, linear: None }
    }
}

/// Returns a test of whether some bits are a NaN of a floating type.
#[inline(always)]
pub(crate) fn nan_test(ty: Scalar) -> impl Fn(u64) -> bool + Copy + Send + Sync {
    let (magnitude, infinity) = (ty.mask() >> 1, float_bits(f64::INFINITY, ty));
    move |bits| (bits & magnitude).cast_signed() > infinity.cast_signed()
}
