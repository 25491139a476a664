//! The builtin functions and conversions, on one value at a time. Values are zero-extended bits.

mod convert;
mod float;

mod integer;
mod special;
#[cfg(test)]
mod tests;

pub use clrig_compiler::ir::float_value;
pub use convert::convert;

use clrig_compiler::ir::{Function, Scalar};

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

/// The implementation of `function` for `ty`. It is total; a function that the type does not have gives 0.
pub fn function(function: Function, ty: Scalar) -> Implementation {
    dispatch!(function, ty, integer: I8 U8 I16 U16 I32 U32 I64 U64; float: F16 F32 F64;)
}
