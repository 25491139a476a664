//! Lane loops for the builtin functions that kernels use most. The others are computed by [`eval::function`], one lane
//! at a time.

use clrig_compiler::for_series;
use clrig_compiler::ir::Scalar::{F16, F32, F64, I32, I64, U32, U64};
use clrig_compiler::ir::eval::narrow::{Narrow, half_from_f32, half_to_f32, sign_bias};
use clrig_compiler::ir::eval::{self, Series, maximum, minimum};
use clrig_compiler::ir::{Function, Op, Rounding, Scalar};

use super::{Alu, Loop};
use crate::lanes::Value;

pub(super) fn function(function: Function, ty: Scalar) -> Alu {
    let general = eval::function(function, ty);
    if let Some(series) = Series::of(function, ty) {
        return if ty == F16 { through_float(summed(series)) } else { summed(series) }.or_else(general, ty);
    }
    let looped = match ty {
        F32 => single(function),
        F64 => double(function),
        F16 => half(function),
        I64 | U64 => (function == Function::Rotate).then(|| lanewise!(|x: u64, by: u64| x.rotate_left(by as u32))),
        _ => integer(function, ty),
    };
    looped.unwrap_or_else(|| Alu::scalar(general))
}

fn single(function: Function) -> Option<Alu> {
    Some(match function {
        Function::Mad => lanewise!(|x: f32, y: f32, z: f32| x * y + z),
        Function::Fma => lanewise!(|x: f32, y: f32, z: f32| x.mul_add(y, z)),
        Function::Sqrt => lanewise!(|x: f32| x.sqrt()),
        Function::Rsqrt => lanewise!(|x: f32| 1.0 / x.sqrt()),
        Function::Fabs => lanewise!(|x: f32| x.abs()),
        Function::Floor => lanewise!(|x: f32| x.floor()),
        Function::Ceil => lanewise!(|x: f32| x.ceil()),
        Function::Trunc => lanewise!(|x: f32| x.trunc()),
        Function::Round => lanewise!(|x: f32| x.round()),
        Function::Rint => lanewise!(|x: f32| x.round_ties_even()),
        Function::Fmin | Function::Min => lanewise!(|x: f32, y: f32| minimum(x, y)),
        Function::Fmax | Function::Max => lanewise!(|x: f32, y: f32| maximum(x, y)),
        Function::Clamp => lanewise!(|x: f32, low: f32, high: f32| minimum(maximum(x, low), high)),
        Function::Mix => {
            lanewise!(
                |x: f32, y: f32, share: f32| (f64::from(x) + (f64::from(y) - f64::from(x)) * f64::from(share)) as f32
            )
        }
        _ => return None,
    })
}

fn summed(series: Series) -> Alu {
    match (series.is_exact(), series.arity()) {
        (true, _) => {
            for_series!(series, settled, lanewise!(|x: f64| settled().at(x, 0.0)), ExactExp ExactLog ExactSine(it))
        }
        (_, 2) => {
            for_series!(series, settled, lanewise!(|x: f32, y: f32| settled().at(x.into(), y.into()) as f32),
                Pow Atan2 Hypot)
        }
        _ => for_series!(series, settled, lanewise!(|x: f32| settled().at(x.into(), 0.0) as f32),
            Exp(it) Log(it) Sine(it) Tanh Atan Tan Arc(it) Hyperbolic(it) Cbrt),
    }
}

/// Makes an operation on `half`s from the same operation on `float`s.
fn through_float(single: Alu) -> Alu {
    let convert = |from, to| {
        let op = Op::Convert { from, to, saturate: false, rounding: Rounding::NearestEven };
        Alu::for_op(&op, from, to).and_then(|alu| alu.all)
    };
    let (Some(widen), Some(all), Some(narrow)) = (convert(F16, F32), single.all, convert(F32, F16)) else {
        unreachable!("the conversions and the operation have loops")
    };
    let (one, arity, wide) = (single.one, all.arity, all.wide);
    let widened = |bits: u64| half_to_f32(bits as u32).to_bits().into();
    let run = move |result: &mut Value, x: &Value, y: &Value, z: &Value, lanes: &std::ops::Range<usize>| {
        let [mut first, mut second, mut third, mut exact] = [(); 4].map(|()| Value::new(lanes.end));
        for (single, half) in [&mut first, &mut second, &mut third].into_iter().zip([x, y, z]).take(arity.into()) {
            (widen.run)(single, half, half, half, lanes);
        }
        (all.run)(&mut exact, &first, &second, &third, lanes);
        (narrow.run)(result, &exact, &exact, &exact, lanes);
    };
    Alu {
        one: Box::new(move |x, y, z, _| {
            half_from_f32(f32::from_bits(one(widened(x), widened(y), widened(z), 0) as u32)).into()
        }),
        all: Some(Loop { run: Box::new(run), arity, wide, partial: false }),
        linear: None,
    }
}

fn double(function: Function) -> Option<Alu> {
    Some(match function {
        Function::Mad => lanewise!(|x: f64, y: f64, z: f64| x * y + z),
        Function::Fma => lanewise!(|x: f64, y: f64, z: f64| x.mul_add(y, z)),
        Function::Sqrt => lanewise!(|x: f64| x.sqrt()),
        Function::Rsqrt => lanewise!(|x: f64| 1.0 / x.sqrt()),
        Function::Fabs => lanewise!(|x: f64| x.abs()),
        Function::Floor => lanewise!(|x: f64| x.floor()),
        Function::Fmin | Function::Min => lanewise!(|x: f64, y: f64| minimum(x, y)),
        Function::Fmax | Function::Max => lanewise!(|x: f64, y: f64| maximum(x, y)),
        _ => return None,
    })
}

fn half(function: Function) -> Option<Alu> {
    use Function::{Ceil, Clamp, Floor, Fmax, Fmin, Max, Min, Rint, Round, Sqrt, Trunc};
    match function {
        Function::Mad => Some(lanewise!(|x: u32, y: u32, z: u32| {
            half_from_f32(half_to_f32(half_from_f32(half_to_f32(x) * half_to_f32(y))) + half_to_f32(z))
        })),
        // These give the same when they are computed in `float`.
        Min | Max | Fmin | Fmax | Clamp | Floor | Ceil | Trunc | Rint | Round | Sqrt => {
            single(function).map(through_float)
        }
        _ => None,
    }
}

fn integer(function: Function, ty: Scalar) -> Option<Alu> {
    let (narrow, bias) = (Narrow::of(ty), sign_bias(ty) as u32);
    Some(match (function, ty) {
        (Function::Min, _) => lanewise!(|x: u32, y: u32| (x ^ bias).min(y ^ bias) ^ bias),
        (Function::Max, _) => lanewise!(|x: u32, y: u32| (x ^ bias).max(y ^ bias) ^ bias),
        (Function::Clamp, _) => {
            lanewise!(|x: u32, low: u32, high: u32| (x ^ bias).max(low ^ bias).min(high ^ bias) ^ bias)
        }
        (Function::AbsDiff, _) => lanewise!(|x: u32, y: u32| (x ^ bias).abs_diff(y ^ bias)),
        (Function::Abs, _) => lanewise!(|x: u32| (x ^ bias).abs_diff(bias)),
        (Function::Popcount, _) => lanewise!(|x: u32| x.count_ones()),
        (Function::Mul24, I32 | U32) => lanewise!(|x: u32, y: u32| x.wrapping_mul(y)),
        (Function::Mad24, I32 | U32) => lanewise!(|x: u32, y: u32, z: u32| x.wrapping_mul(y).wrapping_add(z)),
        (Function::Rotate, I32 | U32) => lanewise!(|x: u32, by: u32| x.rotate_left(by)),
        (Function::MulHi, U32) => lanewise!(|x: u32, y: u32| ((u64::from(x) * u64::from(y)) >> 32) as u32),
        (_, I32 | U32) => return None,
        (Function::AddSat, _) => {
            lanewise!(|x: u32, y: u32| narrow.saturate(narrow.value(x).wrapping_add(narrow.value(y))))
        }
        (Function::SubSat, _) => {
            lanewise!(|x: u32, y: u32| narrow.saturate(narrow.value(x).wrapping_sub(narrow.value(y))))
        }
        _ => return None,
    })
}
