//! Operations on `float` and `double`, and the conversions that involve a floating type.

use clrig_compiler::ir::Scalar::{F16, F32, F64, U32};
use clrig_compiler::ir::{BinaryOp, Comparison, Rounding, Scalar, float_bits};

use super::Emitter;
use super::lines::greatest;
use super::value::{SMALL, Value, Words};
use crate::code::Operand::{self, Splat};
use crate::code::vex::{self, Floating};
use crate::code::{Op, ZEROS};

/// Adding this to a `double` leaves the nearest integer in the low bits of its significand.
const ROUNDER: f64 = (3u64 << 51) as f64;
const WORD: f64 = (1u64 << 32) as f64;

/// The predicates of a comparison that C has no operator for.
pub const UNORDERED: u8 = 3;
pub const NOT_LESS: u8 = 5;
pub const NOT_AT_MOST: u8 = 6;

pub fn predicate(comparison: Comparison) -> u8 {
    match comparison {
        Comparison::Equal => 0,
        Comparison::Less => 1,
        Comparison::LessOrEqual => 2,
        Comparison::NotEqual => 4,
        Comparison::GreaterOrEqual => 13,
        Comparison::Greater => 14,
    }
}

pub fn real(number: f64, ty: Scalar) -> Value {
    float_bits(number, ty).into()
}

fn mode(rounding: Rounding) -> u8 {
    match rounding {
        Rounding::NearestEven => 0,
        Rounding::Down => 1,
        Rounding::Up => 2,
        Rounding::TowardZero => 3,
    }
}

impl Emitter<'_> {
    /// Applies an instruction to `float`s or `double`s.
    pub fn float(&mut self, op: Floating, ty: Scalar, arguments: &[Value]) -> Value {
        let (is_uniform, mut parts) = (arguments.iter().all(Value::is_uniform), [[Operand::None; 3]; 2]);
        for (index, &argument) in arguments.iter().enumerate() {
            [parts[0][index], parts[1][index]] =
                if ty == F64 { self.doubles(argument) } else { [self.low(argument); 2] };
        }
        match ty {
            F64 => Value::Doubles(parts.map(|part| self.code.pure(Op::Vector(op[1]), true, &part)), is_uniform),
            _ => Value::Words(Words::narrow(self.code.pure(Op::Vector(op[0]), true, &parts[0]), ty.mask(), is_uniform)),
        }
    }

    pub fn compare_floats(&mut self, predicate: u8, ty: Scalar, x: Value, y: Value) -> Value {
        let holds = self.float(vex::FLOAT_COMPARE.map(|op| op.with(predicate)), ty, &[x, y]);
        Value::Truth(self.low(holds), holds.is_uniform())
    }

    pub fn round(&mut self, x: Value, ty: Scalar, rounding: Rounding) -> Value {
        self.float(vex::ROUND.map(|op| op.with(mode(rounding) | 8)), ty, &[x])
    }

    /// Keeps these bits of a value of any floating type.
    pub fn keep_bits(&mut self, x: Value, ty: Scalar, bits: u64) -> Value {
        self.float([vex::AND; 2], ty, &[x, (bits & ty.mask()).into()])
    }

    pub fn magnitude(&mut self, x: Value, ty: Scalar) -> Value {
        self.keep_bits(x, ty, ty.mask() >> 1)
    }

    pub fn is_nan(&mut self, x: Value, ty: Scalar) -> Value {
        self.compare_floats(UNORDERED, ty, x, x)
    }

    /// Whether a value is a NaN, or has a magnitude that is above a limit.
    pub fn is_beyond(&mut self, x: Value, ty: Scalar, limit: f64) -> Value {
        let magnitude = self.magnitude(x, ty);
        self.compare_floats(NOT_AT_MOST, ty, magnitude, real(limit, ty))
    }

    /// Gives `fmax` or `fmin`.
    pub fn float_extremum(&mut self, is_greater: bool, ty: Scalar, x: Value, y: Value) -> Value {
        let usual = self.float(if is_greater { vex::FLOAT_GREATER } else { vex::FLOAT_LESSER }, ty, &[y, x]);
        let is_nan = self.is_nan(x, ty);
        self.select((is_nan, false), ty, y, usual)
    }

    /// Returns the low 32 bits of `double`s that are whole numbers below 2^51.
    pub fn low_bits(&mut self, whole: Value) -> Operand {
        let rounded = self.float(vex::FLOAT_ADD, F64, &[whole, real(ROUNDER, F64)]);
        self.low(rounded)
    }

    pub fn words_to_double(&mut self, words: Operand, is_signed: bool, is_uniform: bool) -> Value {
        const TWO_TO_52: f64 = (1u64 << 52) as f64;
        let bias = u32::from(is_signed) << 31;
        if let Splat(word) = words {
            return real(f64::from(word ^ bias) - f64::from(bias), F64);
        }
        // The words become the low bits of a significand in which each bit is worth a whole number.
        let raised = Words::wide(
            self.code.vector(vex::XOR, words, Splat(bias)),
            Splat((TWO_TO_52.to_bits() >> 32) as u32),
            is_uniform,
        );
        self.float(vex::FLOAT_SUBTRACT, F64, &[Value::Words(raised), real(TWO_TO_52 + f64::from(bias), F64)])
    }

    /// Packs the low 16 bits of each word into the first half of a vector.
    fn packed_halves(&mut self, words: Operand) -> Operand {
        let packed = self.code.vector(vex::PACK_WORDS, words, words);
        self.code.unary(vex::PICK_PAIRS.with(0x08), packed)
    }

    /// Converts to a floating type, if that can be done here with this rounding.
    pub fn convert_to_float(&mut self, x: Value, from: Scalar, to: Scalar, rounding: Rounding) -> Option<Value> {
        let is_uniform = x.is_uniform();
        let narrow = |low| Value::Words(Words::narrow(low, to.mask(), is_uniform));
        Some(match (from, to) {
            _ if from == to => x,
            (F16, F32) => {
                let low = self.low(x);
                let halves = self.packed_halves(low);
                narrow(self.code.unary(vex::HALF_TO_FLOAT, halves))
            }
            (F32, F16) => {
                let low = self.low(x);
                let halves = self.code.unary(vex::FLOAT_TO_HALF.with(mode(rounding)), low);
                let words = self.code.unary(vex::WIDEN_SHORTS, halves);
                // The next operation on the result then need not wait for it to be widened and packed again.
                let (packed, singles) = (self.packed_halves(words), self.code.unary(vex::HALF_TO_FLOAT, halves));
                self.code.equate(vex::HALF_TO_FLOAT, packed, singles);
                narrow(words)
            }
            (F32, F64) => {
                let low = self.low(x);
                let halves = [0x08, 0x0D]
                    .map(|pairs| if is_uniform { low } else { self.code.unary(vex::PICK_PAIRS.with(pairs), low) });
                Value::Doubles(halves.map(|half| self.code.unary(vex::FLOAT_TO_DOUBLE, half)), is_uniform)
            }
            (F16, _) => {
                let single = self.convert(x, F16, F32);
                self.convert(single, F32, F64)
            }
            _ if rounding != Rounding::NearestEven => return None,
            (F64, F32) => {
                let halves = self.doubles(x).map(|part| self.code.unary(vex::DOUBLE_TO_FLOAT, part));
                let [first, second] = halves.map(|half| self.code.unary(vex::PICK_PAIRS.with(0x10), half));
                narrow(self.code.vector(vex::ZIP_PAIRS[0], first, second))
            }
            (F64, _) => return None,
            // An integer that `float` rounds is too large for `half` anyway.
            (_, F16) => {
                let single = self.convert_to_float(x, from, F32, rounding)?;
                self.convert(single, F32, F16)
            }
            _ => self.integer_to_float(x, from, to),
        })
    }

    fn integer_to_float(&mut self, x: Value, from: Scalar, to: Scalar) -> Value {
        let words = self.words(x, from.size() == 8);
        let (is_long, is_uniform) = (words.high != ZEROS, words.is_uniform);
        let low = if from.size() < 4 { self.with_sign(words, from) } else { words.low };
        let is_signed = from.is_signed() && from.size() < 8;
        let single = |emitter: &mut Self, words| {
            Value::Words(Words::narrow(emitter.code.unary(vex::INT_TO_FLOAT, words), u64::MAX, is_uniform))
        };
        // Each of two parts is exact, so only their sum is rounded.
        let (upper, lower, scale) = match to {
            F64 if !is_long => return self.words_to_double(low, is_signed, is_uniform),
            F64 => {
                let upper = self.words_to_double(words.high, from.is_signed(), is_uniform);
                (upper, self.words_to_double(low, false, is_uniform), WORD)
            }
            _ if is_long => {
                // In a large number, the bits that a `double` has no room for only matter by whether any is set.
                let code = &mut self.code;
                let biased = code.vector(vex::ADD, words.high, Splat(u32::from(from.is_signed()) << 15));
                let excess = code.vector(vex::SHIFT_RIGHT, biased, Splat(16));
                let is_small = code.vector(vex::EQUAL, excess, ZEROS);
                let dropped = code.vector(vex::AND_NOT, is_small, Splat(0x7FF));
                let lost = code.vector(vex::AND, low, dropped);
                let carried = code.vector(vex::ADD, lost, dropped);
                let sticky = code.vector(vex::OR, low, carried);
                let kept = Words::wide(code.vector(vex::AND_NOT, dropped, sticky), words.high, is_uniform);
                let exact = self.integer_to_float(Value::Words(kept), from, F64);
                return self.convert(exact, F64, F32);
            }
            _ if is_signed || x.bound() <= SMALL => return single(self, low),
            _ => {
                let parts =
                    [(vex::SHIFT_RIGHT, 16), (vex::AND, 0xFFFF)].map(|(op, by)| self.code.vector(op, low, Splat(by)));
                (single(self, parts[0]), single(self, parts[1]), 65536.0)
            }
        };
        self.float(vex::FUSED, to, &[upper, real(scale, to), lower])
    }

    /// Converts a floating value to an integer. If it `must_fit`, one that does not is a fault, and otherwise the
    /// result is the nearest that the type has.
    pub fn convert_to_integer(
        &mut self,
        x: Value,
        from: Scalar,
        to: Scalar,
        rounding: Rounding,
        must_fit: bool,
    ) -> Value {
        let work = if from == F64 || to.size() == 8 { F64 } else { F32 };
        let x = self.convert(x, from, work);
        let whole = self.round(x, work, rounding);
        let limit = (greatest(to) / 2 + 1) as f64 * 2.0;
        let least = if to.is_signed() { -limit } else { 0.0 };
        let is_below = self.compare_floats(predicate(Comparison::Less), work, whole, real(least, work));
        let is_above = self.compare_floats(NOT_LESS, work, whole, real(limit, work));
        let is_uniform = whole.is_uniform();
        let words = match work {
            _ if to.size() == 8 => {
                let scaled = self.float(vex::FLOAT_MULTIPLY, F64, &[whole, real(1.0 / WORD, F64)]);
                let upper = self.round(scaled, F64, Rounding::Down);
                let lower = self.float(vex::FUSED, F64, &[upper, real(-WORD, F64), whole]);
                Words::wide(self.low_bits(lower), self.low_bits(upper), is_uniform)
            }
            _ => {
                let low = match work {
                    F64 => self.low_bits(whole),
                    _ => self.single_to_word(whole, to),
                };
                Words::narrow(self.code.vector(vex::AND, low, Splat(to.mask() as u32)), to.mask(), is_uniform)
            }
        };
        if must_fit {
            let is_outside = self.integer(BinaryOp::Or, U32, is_below, is_above, false);
            self.fault_if(is_outside);
            return Value::Words(words);
        }
        let is_nan = self.is_nan(whole, work);
        let ends = [(is_above, greatest(to)), (is_below, to.mask() ^ greatest(to)), (is_nan, 0)];
        ends.into_iter()
            .fold(Value::Words(words), |result, (holds, end)| self.select((holds, false), to, end.into(), result))
    }

    fn single_to_word(&mut self, whole: Value, to: Scalar) -> Operand {
        let low = self.low(whole);
        let signed = self.code.unary(vex::FLOAT_TO_INT, low);
        if to != U32 {
            return signed;
        }
        // A number that is too large for an `int` has given its sign bit.
        let lowered = self.float(vex::FLOAT_SUBTRACT, F32, &[whole, real(WORD, F32)]);
        let lowered = self.low(lowered);
        let wrapped = self.code.unary(vex::FLOAT_TO_INT, lowered);
        self.code.blend(signed, wrapped, signed)
    }
}
