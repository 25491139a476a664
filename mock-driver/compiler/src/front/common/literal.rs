//! Works out the values of numbers, character constants and string literals from their spelling. An error is a message
//! for the build log.

use crate::text::{byte_of, encode};

/// An integer constant. Its type is the first that its suffix and base allow and that holds the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// The value.
    pub value: u64,
    /// Whether the type is unsigned.
    pub unsigned: bool,
    /// Whether the type has 64 bits rather than 32.
    pub long: bool,
    /// Whether the type is `long long`, by its suffix or because no `long` holds a decimal value.
    pub long_long: bool,
}

/// The suffix of a floating constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatSuffix {
    /// `h`
    Half,
    /// `f`
    Float,
    /// No suffix.
    None,
    /// `l`
    Long,
}

/// A numeric constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer constant.
    Integer(Integer),
    /// A floating constant. Its value is the nearest `float` if its suffix is `f`, and otherwise the nearest `double`.
    Float(f64, FloatSuffix),
}

/// The value of a preprocessing number.
pub fn number(text: &str) -> Result<Number, String> {
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x' | b'X', next, ..] if next.is_ascii_hexdigit() || *next == b'.' => (16, &text[2..]),
        [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let (whole, rest) = split_digits(body, radix.max(10));
    match (radix, rest.as_bytes().first()) {
        (10, Some(b'.' | b'e' | b'E')) | (16, Some(b'.' | b'p' | b'P')) => float(body, radix),
        (10, _) if whole.starts_with('0') => integer(whole, 8, rest).map(Number::Integer),
        _ => integer(whole, radix, rest).map(Number::Integer),
    }
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.find(|character: char| !character.is_digit(radix)).unwrap_or(text.len()))
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Result<Integer, String> {
    if let Some(digit) = digits.chars().find(|digit| !digit.is_digit(radix)) {
        return Err(format!("invalid digit '{digit}' in {} constant", if radix == 8 { "octal" } else { "binary" }));
    }
    let width = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let (unsigned, width) = (width.is_some(), width.unwrap_or(suffix));
    if !matches!(width, "" | "l" | "L" | "ll" | "LL") {
        return Err(format!("invalid suffix '{suffix}' on integer constant"));
    }
    let value = u64::from_str_radix(digits, radix)
        .map_err(|_| "integer literal is too large to be represented in any integer type")?;
    let largest_in_32_bits = if unsigned || radix != 10 { u32::MAX.into() } else { i32::MAX as u64 };
    let long = !width.is_empty() || value > largest_in_32_bits;
    let largest_signed = if long { i64::MAX as u64 } else { i32::MAX as u64 };
    let long_long = width.len() == 2 || (radix == 10 && !unsigned && value > largest_signed);
    Ok(Integer { value, unsigned: unsigned || value > largest_signed, long, long_long })
}

fn float(text: &str, radix: u32) -> Result<Number, String> {
    let (whole, rest) = split_digits(text, radix);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), |rest| split_digits(rest, radix));
    let (exponent, suffix_text) = match rest.strip_prefix(if radix == 16 { ['p', 'P'] } else { ['e', 'E'] }) {
        Some(rest) => exponent(rest)?,
        None if radix == 16 => return Err("hexadecimal floating constant requires an exponent".into()),
        None => (0, rest),
    };
    let suffix = match suffix_text {
        "" => FloatSuffix::None,
        "f" | "F" => FloatSuffix::Float,
        "h" | "H" | "f16" | "F16" => FloatSuffix::Half,
        "l" | "L" => FloatSuffix::Long,
        _ => return Err(format!("invalid suffix '{suffix_text}' on floating constant")),
    };
    let digits = &text[..text.len() - suffix_text.len()];
    let value = match (radix, suffix) {
        _ if whole.is_empty() && fraction.is_empty() => None,
        (16, FloatSuffix::Float) => Some(f64::from(hexadecimal(whole, fraction, exponent, 24, -149) as f32)),
        (16, _) => Some(hexadecimal(whole, fraction, exponent, 53, -1074)),
        (_, FloatSuffix::Float) => digits.parse::<f32>().ok().map(f64::from),
        _ => digits.parse().ok(),
    };
    Ok(Number::Float(value.ok_or("floating constant has no digits")?, suffix))
}

/// Reads an exponent, and gives it with the text that follows it.
fn exponent(text: &str) -> Result<(i64, &str), String> {
    let (digits, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text), 10);
    if digits.is_empty() {
        return Err("exponent has no digits".into());
    }
    let magnitude = i64::from(digits.parse().unwrap_or(u32::MAX));
    Ok((if text.starts_with('-') { -magnitude } else { magnitude }, rest))
}

/// The value of a hexadecimal floating constant. It is rounded only once, to `precision` bits, of which none is worth
/// less than 2 to the power of `least_exponent`.
fn hexadecimal(whole: &str, fraction: &str, exponent: i64, precision: i64, least_exponent: i64) -> f64 {
    let (mut significand, mut exponent) = (0u128, exponent - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()).filter_map(|digit| digit.to_digit(16)) {
        if significand >> 96 == 0 {
            significand = significand << 4 | u128::from(digit);
        } else {
            significand |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let bits = i64::from(128 - significand.leading_zeros());
    let dropped = (bits - precision).max(least_exponent - exponent).clamp(0, 126);
    let (kept, twice_rest) = (significand >> dropped, (significand & ((1 << dropped) - 1)) << 1);
    let rounded = kept + u128::from(twice_rest + (kept & 1) > 1 << dropped);
    // The power of two is applied in two halves, so that neither factor overflows.
    let exponent = (exponent + dropped).clamp(-1100, 1100);
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    rounded as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
}

/// The value of a character constant, whose type is `int`.
pub fn character(text: &str) -> Result<i32, String> {
    match string(text)?[..] {
        [] => Err("empty character constant".into()),
        [byte] => Ok((byte as i8).into()),
        _ if text.contains(|wide: char| !wide.is_ascii() && byte_of(wide).is_none()) => {
            Err("character too large for enclosing character literal type".into())
        }
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes of a string literal, without the closing NUL.
pub fn string(text: &str) -> Result<Vec<u8>, String> {
    let Some(quoted) = text.strip_prefix(['"', '\'']) else {
        return Err("wide characters and strings are not supported".into());
    };
    let (mut bytes, mut rest) = (Vec::new(), &quoted[..quoted.len() - 1]);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend_from_slice(&encode(plain));
        rest = escape(escaped, &mut bytes)?;
    }
    bytes.extend_from_slice(&encode(rest));
    Ok(bytes)
}

/// The first character of a literal that follows a backslash and begins no escape sequence.
pub fn unknown_escape(text: &str) -> Option<char> {
    let mut characters = text.chars();
    while characters.any(|character| character == '\\') {
        match characters.next()? {
            '0'..='7' | 'x' | 'u' | 'U' | 'a' | 'b' | 'e' | 'E' | 'f' | 'n' | 'r' | 't' | 'v' => {}
            '\\' | '\'' | '"' | '?' | '(' | '{' | '[' | '%' => {}
            unknown => return Some(unknown),
        }
    }
    None
}

/// Appends what the text after a backslash stands for, and gives the text after the escape sequence.
fn escape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Result<&'a str, String> {
    let (byte, length) = match text.as_bytes().first() {
        Some(b'0'..=b'7') => {
            let length = text.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            (u8::from_str_radix(&text[..length], 8).map_err(|_| "octal escape sequence out of range")?, length)
        }
        Some(b'x') => match split_digits(&text[1..], 16).0 {
            "" => return Err("\\x used with no following hex digits".into()),
            digits => {
                (u8::from_str_radix(digits, 16).map_err(|_| "hex escape sequence out of range")?, 1 + digits.len())
            }
        },
        Some(&marker @ (b'u' | b'U')) => {
            let end = if marker == b'u' { 5 } else { 9 };
            let code = text.get(1..end).and_then(|digits| u32::from_str_radix(digits, 16).ok());
            let character = code.and_then(char::from_u32).ok_or("invalid universal character name")?;
            bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Ok(&text[end..]);
        }
        Some(b'a') => (7, 1),
        Some(b'b') => (8, 1),
        Some(b'e' | b'E') => (27, 1),
        Some(b'f') => (12, 1),
        Some(b'n') => (b'\n', 1),
        Some(b'r') => (b'\r', 1),
        Some(b't') => (b'\t', 1),
        Some(b'v') => (11, 1),
        Some(b'\\') => (b'\\', 1),
        _ => return Ok(text),
    };
    bytes.push(byte);
    Ok(&text[length..])
}
