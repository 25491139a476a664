//! Conversions. Plain casts get loops; saturation and other rounding modes go through [`scalar::convert`].

use clrig_compiler::ir::Scalar::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use clrig_compiler::ir::{Rounding, Scalar};

use super::Alu;
use crate::scalar;

pub(super) fn convert(from: Scalar, to: Scalar, saturate: bool, rounding: Rounding) -> Alu {
    let general = || Alu::scalar(move |[x, ..]| scalar::convert(x, from, to, saturate, rounding));
    // Rust's casts from floats saturate.
    if saturate && !from.is_float() || rounding != Rounding::default_for(to) && (from.is_float() || to.is_float()) {
        return general();
    }
    macro_rules! cast {
        ($from:ty => $($pattern:pat => $to:ty),+) => {
            with_type!(to, T in [$($pattern => $to),+] lanewise!(|x: $from| x as T), else general())
        };
    }
    match from {
        I8 => cast!(i8 => I32 | U32 => i32, F32 => f32),
        I16 => cast!(i16 => I32 | U32 => i32, F32 => f32),
        I32 => cast!(i32 => I8 | U8 => u8, I16 | U16 => u16, I64 | U64 => i64, F32 => f32, F64 => f64),
        U8 | U16 | U32 => cast!(u32 => I8 | U8 => u8, I16 | U16 => u16, I64 | U64 => u64, F32 => f32, F64 => f64),
        I64 => cast!(i64 => I32 | U32 => u32, F32 => f32, F64 => f64),
        U64 => cast!(u64 => I32 | U32 => u32, F32 => f32, F64 => f64),
        F32 => cast!(f32 => U8 => u8, I32 => i32, U32 => u32, F64 => f64),
        F64 => cast!(f64 => I32 => i32, F32 => f32),
        Scalar::F16 => general(),
    }
}
