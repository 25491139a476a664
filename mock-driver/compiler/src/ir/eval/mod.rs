//! Defines what each pure operation gives for one work-item. Constant folding and the interpreter both use these
//! definitions, so an expression has the same value whether or not it is folded.
//!
//! A value is its bits, zero-extended to 64. Every operation gives a result for any bits: what the language leaves
//! undefined, such as a division by zero, gives some value and never a panic. Reporting such a defect is the
//! interpreter's job. The sign of a NaN that arithmetic gives is the one that the host's processor gives it.
//!
//! The interpreter runs an operation in a *lane loop*, a loop over many work-items. Its loops call the operators and
//! the [`Series`] here with a constant for the operation, so that each loop compiles to a few vector instructions. For
//! some common conversions and builtin functions it has faster forms of its own, which its tests compare with [`fold`],
//! bit for bit.

mod convert;
mod float;
mod integer;
pub mod narrow;
mod operator;
mod series;
mod special;
#[cfg(test)]
mod tests;

pub use convert::{convert, integral};
pub use operator::{binary, compare, holds, maximum, minimum, narrow_binary, unary};
pub use series::Series;

use super::{BinaryOp, Function, Op, Scalar};

/// A function of up to four values. The arguments that it does not take are 0.
pub type Implementation = fn([u64; 4]) -> u64;

/// Names a [`Scalar`] at compile time, so that each function is made once for each type.
trait Typed {
    const TYPE: Scalar;
}

macro_rules! dispatch {
    ($function:ident, $ty:ident, $($module:ident: $($name:ident)*;)*) => {
        match $ty {
            $($(Scalar::$name => {
                struct Marker;
                impl Typed for Marker {
                    const TYPE: Scalar = Scalar::$name;
                }
                $module::implementation::<Marker>($function)
            })*)*
        }
    };
}

/// The general implementation of a builtin function for one type. It gives 0 if the type does not have the function.
/// Where the type has a [`Series`] for the function, this is only the fallback.
pub fn function(function: Function, ty: Scalar) -> Implementation {
    dispatch!(function, ty, integer: I8 U8 I16 U16 I32 U32 I64 U64; float: F16 F32 F64;)
}

/// The result of an operation whose arguments are all constants. The arguments that it does not take must be 0.
///
/// An operation that is not arithmetic gives `None`. So does an integer division by zero, which the run must report.
pub fn fold(op: &Op, arguments: [u64; 4]) -> Option<u64> {
    let [x, y, ..] = arguments;
    Some(match *op {
        Op::Unary(op, ty) => unary(op, ty, x),
        Op::Binary(BinaryOp::Divide | BinaryOp::Remainder, ty) if y == 0 && !ty.is_float() => return None,
        Op::Binary(op, ty) => binary(op, ty, x, y),
        Op::Compare(comparison, ty) => compare(comparison, ty, x, y).into(),
        Op::Convert { from, to, saturate, rounding } => convert(x, from, to, saturate, rounding),
        Op::Function(called, ty) => {
            let sum = Series::of(called, ty).and_then(|series| series.of_bits(ty, x, y));
            sum.unwrap_or_else(|| function(called, ty)(arguments))
        }
        _ => return None,
    })
}
