//! The maths, integer, common, geometric and relational functions, conversions and shuffles.

use super::form::Slot::{Each, Element, Generic, Signed, Truth, Unsigned};
use super::form::{
    ANY_WIDTH, FLOATS, Form, INT, INTEGERS, NUMBERS, Pointee, Slot, VECTORS, WRITABLE, only, strip_rounding,
};
use super::{Builtin, Overloads};
use crate::front::opencl_c::dialect::Dialect;
use crate::front::opencl_c::types::parse_number_type;
use crate::ir::Scalar::{self, F32, I8, I16, I32, I64, U8, U16, U32, U64};
use crate::ir::{Accuracy, Comparison, Function as F, Rounding};
use crate::target::Version;

const GENERICS: [Slot; 3] = [Generic; 3];

pub fn find(name: &str, dialect: &Dialect) -> Option<Overloads> {
    if let Some((function, count)) = float_function(name) {
        return Some(uniform(Builtin::Map(function), FLOATS, count));
    }
    mixed_math(name)
        .or_else(|| integer(name, dialect))
        .or_else(|| with_scalars(name))
        .or_else(|| geometric(name))
        .or_else(|| relational(name))
        .or_else(|| approximate(name.strip_prefix("native_")?, Accuracy::Native))
        .or_else(|| approximate(name.strip_prefix("half_")?, Accuracy::Half))
        .or_else(|| conversion(name.strip_prefix("convert_")?, dialect))
        .or_else(|| gnu(name.strip_prefix("__builtin_")?))
}

/// A builtin whose `count` arguments and whose result are all of the generic type.
fn uniform(builtin: Builtin, elements: &'static [Scalar], count: usize) -> Overloads {
    single(builtin, elements, Generic, &GENERICS[..count])
}

/// A builtin that has one form, for scalars and for vectors of every width.
fn single(builtin: Builtin, elements: &'static [Scalar], result: Slot, parameters: &[Slot]) -> Overloads {
    Overloads::new(builtin, [Form::new(elements, ANY_WIDTH, result, parameters)])
}

/// A function whose arguments and result are all of one floating type, and the number of its arguments.
fn float_function(name: &str) -> Option<(F, usize)> {
    Some(match name {
        "acos" => (F::Acos, 1),
        "acosh" => (F::Acosh, 1),
        "acospi" => (F::Acospi, 1),
        "asin" => (F::Asin, 1),
        "asinh" => (F::Asinh, 1),
        "asinpi" => (F::Asinpi, 1),
        "atan" => (F::Atan, 1),
        "atan2" => (F::Atan2, 2),
        "atanh" => (F::Atanh, 1),
        "atanpi" => (F::Atanpi, 1),
        "atan2pi" => (F::Atan2pi, 2),
        "cbrt" => (F::Cbrt, 1),
        "ceil" => (F::Ceil, 1),
        "copysign" => (F::Copysign, 2),
        "cos" => (F::Cos, 1),
        "cosh" => (F::Cosh, 1),
        "cospi" => (F::Cospi, 1),
        "degrees" => (F::Degrees, 1),
        "erf" => (F::Erf, 1),
        "erfc" => (F::Erfc, 1),
        "exp" => (F::Exp, 1),
        "exp2" => (F::Exp2, 1),
        "exp10" => (F::Exp10, 1),
        "expm1" => (F::Expm1, 1),
        "fabs" => (F::Fabs, 1),
        "fdim" => (F::Fdim, 2),
        "floor" => (F::Floor, 1),
        "fma" => (F::Fma, 3),
        "fmod" => (F::Fmod, 2),
        "hypot" => (F::Hypot, 2),
        "lgamma" => (F::Lgamma, 1),
        "log" => (F::Log, 1),
        "log2" => (F::Log2, 1),
        "log10" => (F::Log10, 1),
        "log1p" => (F::Log1p, 1),
        "logb" => (F::Logb, 1),
        "mad" => (F::Mad, 3),
        "maxmag" => (F::Maxmag, 2),
        "minmag" => (F::Minmag, 2),
        "nextafter" => (F::Nextafter, 2),
        "pow" => (F::Pow, 2),
        "powr" => (F::Powr, 2),
        "radians" => (F::Radians, 1),
        "remainder" => (F::Remainder, 2),
        "rint" => (F::Rint, 1),
        "round" => (F::Round, 1),
        "rsqrt" => (F::Rsqrt, 1),
        "sign" => (F::Sign, 1),
        "sin" => (F::Sin, 1),
        "sinh" => (F::Sinh, 1),
        "sinpi" => (F::Sinpi, 1),
        "sqrt" => (F::Sqrt, 1),
        "tan" => (F::Tan, 1),
        "tanh" => (F::Tanh, 1),
        "tanpi" => (F::Tanpi, 1),
        "tgamma" => (F::Tgamma, 1),
        "trunc" => (F::Trunc, 1),
        _ => return None,
    })
}

/// The maths functions that take or give integers too, or that store a second result through a pointer.
fn mixed_math(name: &str) -> Option<Overloads> {
    const TO_GENERIC: Slot = Slot::Pointer(&Generic, Pointee::Plain, WRITABLE);
    const TO_INTS: Slot = Slot::Pointer(&Each(I32), Pointee::Plain, WRITABLE);
    let storing = |returned, stored| Builtin::MapAndStore { returned, stored };
    let (builtin, result, parameters): (_, _, &[Slot]) = match name {
        "fract" => (storing(F::Fract, F::Floor), Generic, &[Generic, TO_GENERIC]),
        "modf" => (storing(F::Modf, F::Trunc), Generic, &[Generic, TO_GENERIC]),
        "sincos" => (storing(F::Sin, F::Cos), Generic, &[Generic, TO_GENERIC]),
        "frexp" => (storing(F::Frexp, F::FrexpExponent), Generic, &[Generic, TO_INTS]),
        "lgamma_r" => (storing(F::Lgamma, F::LgammaSign), Generic, &[Generic, TO_INTS]),
        "remquo" => (storing(F::Remainder, F::RemquoQuotient), Generic, &[Generic, Generic, TO_INTS]),
        "ilogb" => (Builtin::Map(F::Ilogb), Each(I32), &[Generic]),
        "nan" => (Builtin::Map(F::Nan), Generic, &[Unsigned]),
        "pown" => (Builtin::Map(F::Pown), Generic, &[Generic, Each(I32)]),
        "rootn" => (Builtin::Map(F::Rootn), Generic, &[Generic, Each(I32)]),
        _ => return None,
    };
    Some(single(builtin, FLOATS, result, parameters))
}

/// The functions that have further overloads with scalars beside a vector, as `min(float4, float)` has.
fn with_scalars(name: &str) -> Option<Overloads> {
    let (function, elements, plain, mixed): (_, _, &[Slot], &[Slot]) = match name {
        "min" => (F::Min, NUMBERS, &[Generic; 2], &[Generic, Element]),
        "max" => (F::Max, NUMBERS, &[Generic; 2], &[Generic, Element]),
        "clamp" => (F::Clamp, NUMBERS, &GENERICS, &[Generic, Element, Element]),
        "fmin" => (F::Fmin, FLOATS, &[Generic; 2], &[Generic, Element]),
        "fmax" => (F::Fmax, FLOATS, &[Generic; 2], &[Generic, Element]),
        "mix" => (F::Mix, FLOATS, &GENERICS, &[Generic, Generic, Element]),
        "step" => (F::Step, FLOATS, &[Generic; 2], &[Element, Generic]),
        "smoothstep" => (F::Smoothstep, FLOATS, &GENERICS, &[Element, Element, Generic]),
        "ldexp" => (F::Ldexp, FLOATS, &[Generic, Each(I32)], &[Generic, INT]),
        _ => return None,
    };
    let forms = [Form::new(elements, ANY_WIDTH, Generic, plain), Form::new(elements, VECTORS, Generic, mixed)];
    Some(Overloads::new(Builtin::Map(function), forms))
}

/// Finds a function of the `native_` or `half_` family by its name without that prefix.
fn approximate(name: &str, accuracy: Accuracy) -> Option<Overloads> {
    let (builtin, count) = match name {
        "divide" => (Builtin::Divide(accuracy), 2),
        "recip" => (Builtin::Divide(accuracy), 1),
        "cos" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "powr" | "rsqrt" | "sin" | "sqrt" | "tan" => {
            float_function(name).map(|(function, count)| (Builtin::Approximate(accuracy, function), count))?
        }
        _ => return None,
    };
    Some(uniform(builtin, &[F32], count))
}

fn integer(name: &str, dialect: &Dialect) -> Option<Overloads> {
    let (function, count) = match name {
        "abs" => return Some(single(Builtin::Map(F::Abs), INTEGERS, Unsigned, &[Generic])),
        "abs_diff" => return Some(single(Builtin::Map(F::AbsDiff), INTEGERS, Unsigned, &[Generic; 2])),
        "upsample" => {
            return Some(single(Builtin::Upsample, &[I8, U8, I16, U16, I32, U32], Slot::Doubled, &[Generic, Unsigned]));
        }
        "mul24" => return Some(uniform(Builtin::Map(F::Mul24), &[I32, U32], 2)),
        "mad24" => return Some(uniform(Builtin::Map(F::Mad24), &[I32, U32], 3)),
        "add_sat" => (F::AddSat, 2),
        "sub_sat" => (F::SubSat, 2),
        "hadd" => (F::Hadd, 2),
        "rhadd" => (F::Rhadd, 2),
        "clz" => (F::Clz, 1),
        "ctz" if dialect.version >= Version::V2_0 => (F::Ctz, 1),
        "popcount" if dialect.version >= Version::V1_2 => (F::Popcount, 1),
        "mul_hi" => (F::MulHi, 2),
        "mad_hi" => (F::MadHi, 3),
        "mad_sat" => (F::MadSat, 3),
        "rotate" => (F::Rotate, 2),
        _ => return None,
    };
    Some(uniform(Builtin::Map(function), INTEGERS, count))
}

fn geometric(name: &str) -> Option<Overloads> {
    let elements = if name.starts_with("fast_") { &[F32] } else { FLOATS };
    let (builtin, result, count) = match name {
        "cross" => return Some(Overloads::new(Builtin::Cross, [Form::new(FLOATS, &[3, 4], Generic, &[Generic; 2])])),
        "dot" => (Builtin::Dot, Element, 2),
        "length" => (Builtin::Length, Element, 1),
        "distance" => (Builtin::Distance, Element, 2),
        "normalize" => (Builtin::Normalize, Generic, 1),
        "fast_length" => (Builtin::Approximate(Accuracy::Half, F::Length), Element, 1),
        "fast_distance" => (Builtin::Approximate(Accuracy::Half, F::Length), Element, 2),
        "fast_normalize" => (Builtin::Approximate(Accuracy::Half, F::Normalize), Generic, 1),
        _ => return None,
    };
    Some(Overloads::new(builtin, [Form::new(elements, &[1, 2, 3, 4], result, &GENERICS[..count])]))
}

fn relational(name: &str) -> Option<Overloads> {
    let shuffle =
        |parameters| Overloads::new(Builtin::Shuffle, [Form::new(NUMBERS, &[2, 4, 8, 16], Slot::Shuffled, parameters)]);
    let (builtin, count) = match name {
        "any" | "all" => {
            return Some(single(Builtin::SignBits { all: name == "all" }, &[I8, I16, I32, I64], INT, &[Generic]));
        }
        "bitselect" => return Some(uniform(Builtin::BitSelect, NUMBERS, 3)),
        "select" => {
            let forms =
                [Signed, Unsigned].map(|mask| Form::new(NUMBERS, ANY_WIDTH, Generic, &[Generic, Generic, mask]));
            return Some(Overloads::new(Builtin::Select, forms));
        }
        "shuffle" => return Some(shuffle(&[Generic, Slot::Mask])),
        "shuffle2" => return Some(shuffle(&[Generic, Generic, Slot::Mask])),
        "isequal" => (Builtin::Compare(Comparison::Equal), 2),
        "isnotequal" => (Builtin::Compare(Comparison::NotEqual), 2),
        "isgreater" => (Builtin::Compare(Comparison::Greater), 2),
        "isgreaterequal" => (Builtin::Compare(Comparison::GreaterOrEqual), 2),
        "isless" => (Builtin::Compare(Comparison::Less), 2),
        "islessequal" => (Builtin::Compare(Comparison::LessOrEqual), 2),
        "islessgreater" => (Builtin::LessOrGreater, 2),
        "isordered" => (Builtin::Ordered(true), 2),
        "isunordered" => (Builtin::Ordered(false), 2),
        "isfinite" => (Builtin::Test(F::IsFinite), 1),
        "isinf" => (Builtin::Test(F::IsInf), 1),
        "isnan" => (Builtin::Test(F::IsNan), 1),
        "isnormal" => (Builtin::Test(F::IsNormal), 1),
        "signbit" => (Builtin::Test(F::Signbit), 1),
        _ => return None,
    };
    Some(single(builtin, FLOATS, Truth, &GENERICS[..count]))
}

/// Finds a conversion by the part of its name after `convert_`.
fn conversion(name: &str, dialect: &Dialect) -> Option<Overloads> {
    let (name, rounding) = strip_rounding(name);
    let (name, saturate) = name.strip_suffix("_sat").map_or((name, false), |rest| (rest, true));
    let to = parse_number_type(name).filter(|to| dialect.missing_for(to.element()).is_none())?;
    let builtin = Builtin::Convert { saturate, rounding: rounding.unwrap_or(Rounding::default_for(to.element())) };
    (!saturate || to.has_integers())
        .then(|| Overloads::new(builtin, [Form::new(NUMBERS, only(to.width()), Slot::Fixed(to), &[Generic])]))
}

/// Finds a function of C's library or one of GNU's bit functions by the part of its name after `__builtin_`. Most of
/// them exist for one type only.
fn gnu(name: &str) -> Option<Overloads> {
    let one = |builtin, elements, result, count| {
        Overloads::new(builtin, [Form::scalar(elements, result, &GENERICS[..count])])
    };
    let library = |name| match name {
        "fmin" => Some((F::Fmin, 2)),
        "fmax" => Some((F::Fmax, 2)),
        _ => float_function(name),
    };
    let (stem, words): (_, &[Scalar]) = match name.trim_end_matches('l') {
        stem if stem == name => (stem, &[U32]),
        stem => (stem, &[U64]),
    };
    Some(match stem {
        "clz" => one(Builtin::Map(F::Clz), words, INT, 1),
        "ctz" => one(Builtin::Map(F::Ctz), words, INT, 1),
        "popcount" => one(Builtin::Map(F::Popcount), words, INT, 1),
        "bswap16" => one(Builtin::ByteSwap, &[U16], Generic, 1),
        "bswap32" => one(Builtin::ByteSwap, &[U32], Generic, 1),
        "bswap64" => one(Builtin::ByteSwap, &[U64], Generic, 1),
        "rotateleft32" => one(Builtin::Map(F::Rotate), &[U32], Generic, 2),
        "rotateleft64" => one(Builtin::Map(F::Rotate), &[U64], Generic, 2),
        "abs" => one(Builtin::Map(F::Abs), &[I32], Generic, 1),
        "frexp" | "frexpf" => mixed_math("frexp")?,
        "modf" | "modff" => mixed_math("modf")?,
        "ldexp" | "ldexpf" => with_scalars("ldexp")?,
        _ if name.starts_with("is") || name == "signbit" => relational(name)?,
        _ => match library(name) {
            Some((function, count)) => one(Builtin::Map(function), &[Scalar::F64], Generic, count),
            None => library(name.strip_suffix('f')?)
                .map(|(function, count)| one(Builtin::Map(function), &[F32], Generic, count))?,
        },
    })
}
