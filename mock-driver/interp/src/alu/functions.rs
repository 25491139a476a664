//! Loops for the builtin functions that processors have vector instructions for. The rest are in [`scalar`].

use clrig_compiler::ir::Scalar::{F32, F64, I32, U32};
use clrig_compiler::ir::{Function, Scalar};

use super::Alu;
use crate::scalar;

pub(super) fn function(function: Function, ty: Scalar) -> Alu {
    let general = || Alu::scalar(scalar::function(function, ty));
    macro_rules! float {
        (|$($name:ident),+| $body:expr) => {
            with_type!(ty, T in [F32 => f32, F64 => f64] lanewise!(|$($name: T),+| $body), else general())
        };
    }
    macro_rules! integer {
        (|$($name:ident),+| $body:expr) => {
            with_type!(ty, T in [I32 => i32, U32 => u32] lanewise!(|$($name: T),+| $body), else general())
        };
    }
    match function {
        Function::Mad => float!(|x, y, z| x * y + z),
        Function::Fma => float!(|x, y, z| x.mul_add(y, z)),
        Function::Sqrt => float!(|x| x.sqrt()),
        Function::Rsqrt => float!(|x| 1.0 / x.sqrt()),
        Function::Fabs => float!(|x| x.abs()),
        Function::Floor => float!(|x| x.floor()),
        Function::Ceil => float!(|x| x.ceil()),
        Function::Trunc => float!(|x| x.trunc()),
        Function::Rint => float!(|x| x.round_ties_even()),
        Function::Fmin => float!(|x, y| if y < x || x.is_nan() { y } else { x }),
        Function::Fmax => float!(|x, y| if x < y || x.is_nan() { y } else { x }),
        Function::Min if ty.is_float() => float!(|x, y| if y < x { y } else { x }),
        Function::Max if ty.is_float() => float!(|x, y| if x < y { y } else { x }),
        Function::Min => integer!(|x, y| x.min(y)),
        Function::Max => integer!(|x, y| x.max(y)),
        Function::Clamp => integer!(|x, low, high| x.max(low).min(high)),
        Function::Abs if ty == I32 => lanewise!(|x: i32| x.unsigned_abs()),
        Function::Mul24 => integer!(|x, y| x.wrapping_mul(y)),
        Function::Mad24 => integer!(|x, y, z| x.wrapping_mul(y).wrapping_add(z)),
        Function::Rotate if ty.size() == 4 => lanewise!(|x: u32, count: u32| x.rotate_left(count)),
        Function::Rotate if ty.size() == 8 => lanewise!(|x: u64, count: u64| x.rotate_left(count as u32)),
        Function::MulHi if ty == U32 => lanewise!(|x: u32, y: u32| ((u64::from(x) * u64::from(y)) >> 32) as u32),
        Function::Popcount => integer!(|x| x.count_ones()),
        _ => general(),
    }
}
