//! C's arithmetic on the bits of scalars.

use clrig_compiler::ir::{Scalar, float_bits, float_value};

/// Applies the integer promotions.
pub fn promoted(scalar: Scalar) -> Scalar {
    if !scalar.is_float() && scalar.size() < 4 { Scalar::I32 } else { scalar }
}

/// Applies the usual arithmetic conversions. Scalars are declared in the order of their ranks.
pub fn common(left: Scalar, right: Scalar) -> Scalar {
    promoted(left).max(promoted(right))
}

pub fn is_comparison(operator: &str) -> bool {
    matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=")
}

pub fn is_nonzero(bits: u64, scalar: Scalar) -> bool {
    if scalar.is_float() { float_value(bits, scalar) != 0.0 } else { bits != 0 }
}

pub fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    match (from.is_float(), to.is_float()) {
        (true, true) => float_bits(float_value(bits, from), to),
        (true, false) => float_value(bits, from) as i128 as u64 & to.mask(),
        (false, true) if to == Scalar::F32 => (from.integer(bits) as f32).to_bits().into(),
        (false, true) => float_bits(from.integer(bits) as f64, to),
        (false, false) => from.integer(bits) as u64 & to.mask(),
    }
}

fn compare<T: PartialOrd>(operator: &str, left: T, right: T) -> u64 {
    u64::from(match operator {
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        _ => left >= right,
    })
}

/// Applies an operator to two numbers of one type. A comparison gives 0 or 1.
pub fn binary(operator: &str, left: u64, right: u64, scalar: Scalar) -> Result<u64, String> {
    if scalar.is_float() {
        let (left, right) = (float_value(left, scalar), float_value(right, scalar));
        let result = match operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "/" => left / right,
            _ if is_comparison(operator) => return Ok(compare(operator, left, right)),
            _ => return Err(format!("`{operator}` takes integers, not `{}`", scalar.name())),
        };
        return Ok(float_bits(result, scalar));
    }
    let (left, right) = (scalar.integer(left), scalar.integer(right));
    // OpenCL C uses only the low bits of a shift's count.
    let count = right as u32 % scalar.bits();
    let result = match operator {
        "/" | "%" if right == 0 => return Err("the expression divides by zero".into()),
        "+" => left + right,
        "-" => left - right,
        "*" => left.wrapping_mul(right),
        "/" => left / right,
        "%" => left % right,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "<<" => left << count,
        ">>" => left >> count,
        _ => return Ok(compare(operator, left, right)),
    };
    Ok(result as u64 & scalar.mask())
}

/// Prints a number. A floating one gets the fewest digits that tell it from its neighbours.
pub fn spell(bits: u64, scalar: Scalar) -> String {
    if !scalar.is_float() {
        return scalar.integer(bits).to_string();
    }
    let value = float_value(bits, scalar);
    if value.is_nan() {
        return "nan".into();
    }
    let mut rounded = (0..17).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
    // A whole number is printed in full while that is short, so that the greatest `half` is 65504 and not 65500.
    let is_whole = value.fract() == 0.0 && value.abs() < 1e9;
    let shortest = rounded.find(|&it| !is_whole && float_bits(it, scalar) == bits).unwrap_or(value);
    if shortest == 0.0 || (1e-5..1e16).contains(&shortest.abs()) {
        shortest.to_string()
    } else {
        format!("{shortest:e}")
    }
}
