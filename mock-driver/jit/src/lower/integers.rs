//! Integer operators, comparisons and conversions, on lines where that is possible and otherwise on vectors.

use clrig_compiler::ir::Scalar::{F64, I32, U32};
use clrig_compiler::ir::{BinaryOp, Comparison, Op as IrOp, Rounding, Scalar};

use super::Emitter;
use super::lines::{bound_of, greatest};
use super::value::{Line, SMALL, Value, Words};
use crate::code::Operand::{self, Splat};
use crate::code::{ALL, Condition, Op, ZEROS, vex};
use crate::context::Computation;

const SIGN: Operand = Splat(1 << 31);

impl Emitter<'_> {
    /// Applies an operator to integers. If it `is_checked`, a signed overflow is a fault. A divisor must have
    /// been checked already.
    pub fn integer(&mut self, op: BinaryOp, ty: Scalar, x: Value, y: Value, is_checked: bool) -> Value {
        let is_logic = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        match (op, x, y) {
            (BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add, ..) if y.constant() == Some(0) => return x,
            (BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add, ..) if x.constant() == Some(0) => return y,
            (_, Value::Truth(first, _), Value::Truth(second, _)) if is_logic => {
                return Value::Truth(self.code.vector(bitwise(op), first, second), x.is_uniform() && y.is_uniform());
            }
            _ => {}
        }
        let is_line = |value: Value| matches!(value, Value::Line(_)) || value.is_uniform();
        if ty.size() >= 4
            && (is_line(x) && is_line(y))
            && let (Some(first), Some(second)) = (self.line(x), self.line(y))
            && let Some(line) = self.binary_of_lines(op, ty, first, second, is_checked)
        {
            return Value::Line(line);
        }
        let bound = bound_of(op, ty, &x, &y);
        let (is_wide, is_checked) = (ty.size() == 8, is_checked && bound.is_none());
        let (first, second) = (self.words(x, is_wide), self.words(y, is_wide));
        let is_uniform = first.is_uniform && second.is_uniform;
        // Numbers that fit in 32 bits are computed in 32, unless the result needs more.
        let is_short =
            first.high == ZEROS && second.high == ZEROS && bound.is_some_and(|bound| bound <= u32::MAX.into());
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        if is_wide && (!is_short || is_shift) {
            let words = self.wide(op, ty, first, second, is_checked);
            let most =
                bound.filter(|_| op != BinaryOp::Add).map_or(u32::MAX, |bound| bound.min(u32::MAX.into()) as u32);
            let high = if bound.is_some_and(|bound| bound <= u32::MAX.into()) { ZEROS } else { words.high };
            return Value::Words(Words { high, most: most.min(words.most), is_uniform, ..words });
        }
        let low = self.narrow(op, if is_wide { U32 } else { ty }, first, second, is_checked);
        let mask = if bound.is_some() || is_logic || ty.size() >= 4 { ALL } else { Splat(ty.mask() as u32) };
        Value::Words(Words::narrow(self.code.vector(vex::AND, low, mask), bound.unwrap_or(ty.mask()), is_uniform))
    }

    /// Returns the words of a type of up to 32 bits, with any sign extended.
    pub fn with_sign(&mut self, words: Words, ty: Scalar) -> Operand {
        let spare = Splat(if u64::from(words.most) > greatest(ty) && ty.is_signed() { 32 - ty.bits() } else { 0 });
        let top = self.code.vector(vex::SHIFT_LEFT, words.low, spare);
        self.code.vector(vex::SHIFT_SIGN, top, spare)
    }

    /// Applies an operator to a type of up to 32 bits. The bits that the type lacks may be anything.
    fn narrow(&mut self, op: BinaryOp, ty: Scalar, x: Words, y: Words, is_checked: bool) -> Operand {
        let (first, second) = (self.with_sign(x, ty), self.with_sign(y, ty));
        let count = self.code.vector(vex::AND, y.low, if y.most < ty.bits() { ALL } else { Splat(ty.bits() - 1) });
        let is_signed = ty.is_signed() && u64::from(x.most.max(y.most)) > greatest(ty);
        let result = match op {
            BinaryOp::Add => self.code.vector(vex::ADD, first, second),
            BinaryOp::Subtract => self.code.vector(vex::SUBTRACT, first, second),
            BinaryOp::Multiply => self.code.vector(vex::MULTIPLY, first, second),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => return self.code.vector(bitwise(op), x.low, y.low),
            BinaryOp::ShiftLeft => return self.code.vector(vex::SHIFT_LEFT, first, count),
            BinaryOp::ShiftRight => {
                return self.code.vector(if is_signed { vex::SHIFT_SIGN } else { vex::SHIFT_RIGHT }, first, count);
            }
            BinaryOp::Divide => return self.quotient(first, second, is_signed),
            BinaryOp::Remainder => {
                if let (Splat(divisor), false) = (second, is_signed)
                    && divisor.is_power_of_two()
                {
                    return self.code.vector(vex::AND, first, Splat(divisor - 1));
                }
                let quotient = self.quotient(first, second, is_signed);
                let whole = self.code.vector(vex::MULTIPLY, quotient, second);
                return self.code.vector(vex::SUBTRACT, first, whole);
            }
        };
        match op {
            _ if !is_checked => {}
            _ if ty.size() < 4 => {
                let cut = self.with_sign(Words::narrow(result, u64::MAX, false), ty);
                self.fault_unless_equal(cut, result);
            }
            BinaryOp::Multiply => {
                let (high, sign) =
                    (self.high_product(first, second, true), self.code.vector(vex::SHIFT_SIGN, result, Splat(31)));
                self.fault_unless_equal(high, sign);
            }
            _ => self.fault_on_overflow(op, first, second, result),
        }
        result
    }

    fn fault_unless_equal(&mut self, x: Operand, y: Operand) {
        let equal = self.code.vector(vex::EQUAL, x, y);
        if self.variant.carries_undefined {
            let differs = self.code.not(equal);
            self.fault_if(Value::Truth(differs, false));
        } else {
            self.code.jump_unless_all(equal, self.mask, crate::code::GIVE_UP);
        }
    }

    /// Finds the lanes in which the signs of a sum or a difference and of its arguments show an overflow.
    fn fault_on_overflow(&mut self, op: BinaryOp, x: Operand, y: Operand, result: Operand) {
        let overflows = match (op, y) {
            (BinaryOp::Add, Splat(..0x8000_0000)) => self.code.vector(vex::AND_NOT, x, result),
            (BinaryOp::Subtract, Splat(..0x8000_0000)) => self.code.vector(vex::AND_NOT, result, x),
            _ => {
                let changed = self.code.vector(vex::XOR, x, result);
                let other = self.code.vector(vex::XOR, y, if op == BinaryOp::Add { result } else { x });
                self.code.vector(vex::AND, changed, other)
            }
        };
        if self.variant.carries_undefined {
            let lanes = self.code.vector(vex::SHIFT_SIGN, overflows, Splat(31));
            self.fault_if(Value::Truth(lanes, false));
        } else {
            self.give_up_where(overflows);
        }
    }

    /// Returns the high words of the products.
    fn high_product(&mut self, x: Operand, y: Operand, is_signed: bool) -> Operand {
        match (x, y) {
            (Splat(_), _) if !matches!(y, Splat(_)) => self.high_product(y, x, is_signed),
            (_, ZEROS) => ZEROS,
            (_, Splat(power)) if power.is_power_of_two() && power < 1 << 31 => self.code.vector(
                if is_signed { vex::SHIFT_SIGN } else { vex::SHIFT_RIGHT },
                x,
                Splat(32 - power.ilog2()),
            ),
            _ => {
                let multiply = vex::MULTIPLY_EVEN[usize::from(is_signed)];
                let [odd_x, odd_y] =
                    [x, y].map(|it| if matches!(it, Splat(_)) { it } else { self.code.unary(vex::ODD_LANES, it) });
                let (even, odd) = (self.code.vector(multiply, x, y), self.code.vector(multiply, odd_x, odd_y));
                let even = self.code.unary(vex::ODD_LANES, even);
                self.code.vector(vex::MIX_LANES.with(0xAA), even, odd)
            }
        }
    }

    /// Divides 32-bit integers. A `double` finds the quotient exactly, and no vector instruction divides integers.
    fn quotient(&mut self, x: Operand, y: Operand, is_signed: bool) -> Operand {
        match y {
            Splat(power @ ..0x8000_0000) if power.is_power_of_two() && is_signed => {
                let sign = self.code.vector(vex::SHIFT_SIGN, x, Splat(31));
                let bias = self.code.vector(vex::AND, sign, Splat(power - 1));
                let biased = self.code.vector(vex::ADD, x, bias);
                self.code.vector(vex::SHIFT_SIGN, biased, Splat(power.ilog2()))
            }
            Splat(power) if power.is_power_of_two() && !is_signed => {
                self.code.vector(vex::SHIFT_RIGHT, x, Splat(power.ilog2()))
            }
            _ => {
                let [x, y] = [x, y].map(|words| self.words_to_double(words, is_signed, false));
                let exact = self.float(vex::FLOAT_DIVIDE, F64, &[x, y]);
                let whole = self.round(exact, F64, Rounding::TowardZero);
                self.low_bits(whole)
            }
        }
    }

    /// Returns all ones in the lanes where `x` is below `y`, without signs.
    pub fn below(&mut self, x: Operand, y: Operand) -> Operand {
        let [x, y] = [x, y].map(|words| self.code.vector(vex::XOR, words, SIGN));
        self.code.vector(vex::GREATER, y, x)
    }

    pub fn add_wide(&mut self, x: Words, y: Words) -> Words {
        let (low, high) = (self.code.vector(vex::ADD, x.low, y.low), self.code.vector(vex::ADD, x.high, y.high));
        let most = x.most.checked_add(y.most);
        let carry =
            if most.is_some() { ZEROS } else { self.below(low, if let Splat(_) = x.low { x.low } else { y.low }) };
        let high = self.code.vector(vex::SUBTRACT, high, carry);
        Words { low, high, most: most.unwrap_or(u32::MAX), is_uniform: x.is_uniform && y.is_uniform }
    }

    fn wide(&mut self, op: BinaryOp, ty: Scalar, x: Words, y: Words, is_checked: bool) -> Words {
        let result = match op {
            BinaryOp::Add => self.add_wide(x, y),
            BinaryOp::Subtract => {
                let [low, high] =
                    [(x.low, y.low), (x.high, y.high)].map(|(x, y)| self.code.vector(vex::SUBTRACT, x, y));
                let borrow = if y.low == ZEROS { ZEROS } else { self.below(x.low, y.low) };
                Words::wide(low, self.code.vector(vex::ADD, high, borrow), false)
            }
            BinaryOp::Multiply => return self.multiply_wide(ty, x, y, is_checked),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let [low, high] = [(x.low, y.low), (x.high, y.high)].map(|(x, y)| self.code.vector(bitwise(op), x, y));
                return Words::wide(low, high, false);
            }
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => return self.shift_wide(op, ty, x, y.low),
            BinaryOp::Divide | BinaryOp::Remainder => return self.divide_wide(op, ty, x, y),
        };
        if is_checked {
            self.fault_on_overflow(op, x.high, y.high, result.high);
        }
        result
    }

    fn multiply_wide(&mut self, ty: Scalar, x: Words, y: Words, is_checked: bool) -> Words {
        if is_checked {
            // The product of two `double`s is near enough to the exact one.
            let factors = [x, y].map(|words| self.convert(Value::Words(words), ty, F64));
            let product = self.float(vex::FLOAT_MULTIPLY, F64, &factors);
            let is_beyond = self.is_beyond(product, F64, 9.2e18);
            self.fault_if(is_beyond);
        }
        let most = x.most.checked_mul(y.most);
        let mut high = if most.is_some() { ZEROS } else { self.high_product(x.low, y.low, false) };
        for (first, second) in [(x.low, y.high), (x.high, y.low)] {
            let cross = self.code.vector(vex::MULTIPLY, first, second);
            high = self.code.vector(vex::ADD, high, cross);
        }
        Words {
            low: self.code.vector(vex::MULTIPLY, x.low, y.low),
            high,
            most: most.unwrap_or(u32::MAX),
            is_uniform: false,
        }
    }

    fn shift_wide(&mut self, op: BinaryOp, ty: Scalar, x: Words, count: Operand) -> Words {
        let count = self.code.vector(vex::AND, count, Splat(63));
        let (short_of, beyond) =
            (self.code.vector(vex::SUBTRACT, Splat(32), count), self.code.vector(vex::SUBTRACT, count, Splat(32)));
        // A shift to the right brings in ones if it is done on the complement.
        let is_signed = op == BinaryOp::ShiftRight && ty.is_signed();
        let sign = if is_signed { self.code.vector(vex::SHIFT_SIGN, x.high, Splat(31)) } else { ZEROS };
        let [low, high] = [x.low, x.high].map(|words| self.code.vector(vex::XOR, words, sign));
        let (forth, back, giver, taker) = match op {
            BinaryOp::ShiftLeft => (vex::SHIFT_LEFT, vex::SHIFT_RIGHT, low, high),
            _ => (vex::SHIFT_RIGHT, vex::SHIFT_LEFT, high, low),
        };
        let mut taken = self.code.vector(forth, taker, count);
        for (shift, count) in [(back, short_of), (forth, beyond)] {
            let given = self.code.vector(shift, giver, count);
            taken = self.code.vector(vex::OR, taken, given);
        }
        let left = self.code.vector(forth, giver, count);
        let [low, high] = if op == BinaryOp::ShiftLeft { [left, taken] } else { [taken, left] };
        let [low, high] = [low, high].map(|words| self.code.vector(vex::XOR, words, sign));
        Words::wide(low, high, false)
    }

    /// Divides in 32 bits where the numbers turn out to fit, as ids and sizes do, and otherwise lane by lane.
    fn divide_wide(&mut self, op: BinaryOp, ty: Scalar, x: Words, y: Words) -> Words {
        let [dividend, divisor] = [x, y].map(Value::Words);
        if let Some(power) = divisor.constant().filter(|power| power.is_power_of_two() && !ty.is_signed()) {
            let (op, by) = if op == BinaryOp::Divide {
                (BinaryOp::ShiftRight, power.ilog2().into())
            } else {
                (BinaryOp::And, power - 1)
            };
            let result = self.integer(op, ty, dividend, by.into(), false);
            return self.words(result, true);
        }
        let ([low, high], long) = ([true; 2].map(|is_vector| self.code.register(is_vector)), self.code.label());
        let either = self.code.vector(vex::OR, x.high, y.high);
        let fits = self.code.vector(vex::EQUAL, either, ZEROS);
        self.code.jump_unless_all(fits, self.mask, long);
        let short = self.narrow(op, U32, x, y, false);
        self.code.assign(low, short);
        self.code.assign(high, ZEROS);
        self.code.begin_cold(long);
        let result = self.request(Computation::Other(IrOp::Binary(op, ty), 2), &[(dividend, ty), (divisor, ty)], ty);
        let result = self.words(result, true);
        self.code.assign(low, result.low);
        self.code.assign(high, result.high);
        self.code.end_cold();
        Words::wide(low, high, false)
    }

    pub fn compare_integers(&mut self, comparison: Comparison, ty: Scalar, x: Value, y: Value) -> Value {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let is_signed = ty.is_signed() && x.bound().max(y.bound()) > greatest(ty);
        match (comparison, x, y.constant()) {
            (NotEqual, Value::Truth(..) | Value::Test(..), Some(0)) => return x,
            (Equal, Value::Truth(lanes, is_uniform), Some(0)) => return Value::Truth(self.code.not(lanes), is_uniform),
            (_, _, Some(limit)) if !is_signed && x.bound() < limit => {
                return u64::from(matches!(comparison, Less | LessOrEqual | NotEqual)).into();
            }
            _ => {}
        }
        let (is_wide, is_uniform) = (ty.size() == 8, x.is_uniform() && y.is_uniform());
        if is_uniform && (ty.size() >= 4 || !is_signed) {
            let [signed, unsigned] = match comparison {
                Equal => [Condition::Equal; 2],
                NotEqual => [Condition::NotEqual; 2],
                Less => [Condition::Less, Condition::Below],
                LessOrEqual => [Condition::NotGreater, Condition::NotAbove],
                Greater => [Condition::Greater, Condition::Above],
                GreaterOrEqual => [Condition::NotLess, Condition::NotBelow],
            };
            let operands = [x, y].map(|value| self.scalar_of(value));
            return Value::Test(if is_signed { signed } else { unsigned }, is_wide, operands);
        }
        let (mut first, mut second) = (self.words(x, is_wide), self.words(y, is_wide));
        if matches!(comparison, Greater | LessOrEqual) {
            (first, second) = (second, first);
        }
        let highs_equal = self.code.vector(vex::EQUAL, first.high, second.high);
        let lows = match comparison {
            Equal | NotEqual => self.code.vector(vex::EQUAL, first.low, second.low),
            _ if is_signed && !is_wide => {
                let [first, second] = [first, second].map(|words| self.with_sign(words, ty));
                self.code.vector(vex::GREATER, second, first)
            }
            _ if u64::from(first.most.max(second.most)) <= SMALL => {
                self.code.vector(vex::GREATER, second.low, first.low)
            }
            _ => self.below(first.low, second.low),
        };
        let highs = match comparison {
            Equal | NotEqual => ZEROS,
            _ if ty.is_signed() => self.code.vector(vex::GREATER, second.high, first.high),
            _ => self.below(first.high, second.high),
        };
        let decided_by_lows = self.code.vector(vex::AND, highs_equal, lows);
        let holds = self.code.vector(vex::OR, highs, decided_by_lows);
        Value::Truth(
            if matches!(comparison, Equal | Less | Greater) { holds } else { self.code.not(holds) },
            is_uniform,
        )
    }

    /// Returns the scalar of a uniform value.
    pub fn scalar_of(&mut self, value: Value) -> Operand {
        let line = self.line_of_first(value);
        self.first_lane(line)
    }

    /// Gives `then` where the condition, of 64 bits if it `is_wide`, is not 0.
    pub fn select(&mut self, (condition, is_wide): (Value, bool), ty: Scalar, then: Value, otherwise: Value) -> Value {
        if let Some(bits) = condition.constant().or((then == otherwise).then_some(0)) {
            return if bits == 0 { otherwise } else { then };
        }
        let is_uniform = [condition, then, otherwise].iter().all(Value::is_uniform);
        if is_uniform && !ty.is_float() {
            let operands = [condition, then, otherwise].map(|value| self.scalar_of(value));
            return Value::Line(Line::uniform(
                self.code.pure(Op::Choose, false, &operands),
                then.bound().max(otherwise.bound()),
            ));
        }
        let mask = self.truth(condition, is_wide);
        self.blend(mask, ty, then, otherwise, is_uniform)
    }

    /// Gives `then` in the lanes of a mask, and `otherwise` in the rest.
    pub fn blend(&mut self, mask: Operand, ty: Scalar, then: Value, otherwise: Value, is_uniform: bool) -> Value {
        if ty == F64 {
            let [then, otherwise] = [then, otherwise].map(|value| self.doubles(value));
            let masks = vex::ZIP.map(|op| if let Splat(_) = mask { mask } else { self.code.vector(op, mask, mask) });
            return Value::Doubles(
                [0, 1].map(|part| self.code.blend(masks[part], then[part], otherwise[part])),
                is_uniform,
            );
        }
        let [then, otherwise] = [then, otherwise].map(|value| self.words(value, ty.size() == 8));
        let (low, high) =
            (self.code.blend(mask, then.low, otherwise.low), self.code.blend(mask, then.high, otherwise.high));
        Value::Words(Words { low, high, most: then.most.max(otherwise.most), is_uniform })
    }

    /// Gives the lesser or the greater of two integers.
    pub fn extremum(&mut self, is_greater: bool, ty: Scalar, x: Value, y: Value) -> Value {
        let is_uniform = x.is_uniform() && y.is_uniform();
        if is_uniform || ty.size() == 8 || ty.size() < 4 && ty.is_signed() {
            let less = self.compare_integers(Comparison::Less, ty, x, y);
            return if is_greater {
                self.select((less, false), ty, y, x)
            } else {
                self.select((less, false), ty, x, y)
            };
        }
        let [first, second] = [x, y].map(|value| self.words(value, false));
        let op = if is_greater { vex::MAXIMUM } else { vex::MINIMUM }[usize::from(ty.is_signed())];
        let (lower, higher) = (u64::from(first.most.min(second.most)), u64::from(first.most.max(second.most)));
        let most = match is_greater {
            true if lower <= greatest(ty) => higher.min(greatest(ty)),
            false if higher <= greatest(ty) => lower,
            _ => higher,
        };
        Value::Words(Words::narrow(self.code.vector(op, first.low, second.low), most, false))
    }

    /// Converts between integer types, and wraps.
    pub fn resize(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let is_strided = matches!(value, Value::Line(line) if line.stride != 0);
        let limit = if is_strided { if to.size() < 4 { 0 } else { SMALL } } else { greatest(from).min(to.mask()) };
        if from.size() == to.size() || value.bound() <= limit {
            return value;
        }
        if let Some(line) = self.line(value).and_then(|line| self.resize_line(line, from, to)) {
            return Value::Line(line);
        }
        let words = self.words(value, from.size() == 8);
        let low = if to.size() > from.size() { self.with_sign(words, from) } else { words.low };
        let most = if low == words.low { words.most.into() } else { u64::MAX };
        if to.size() == 8 {
            let high = if from.is_signed() { self.code.vector(vex::SHIFT_SIGN, low, Splat(31)) } else { ZEROS };
            return Value::Words(Words { high, ..Words::narrow(low, most, false) });
        }
        let mask = if most <= to.mask() { ALL } else { Splat(to.mask() as u32) };
        Value::Words(Words::narrow(self.code.vector(vex::AND, low, mask), most.min(to.mask()), false))
    }

    /// Converts between integer types, and gives the nearest value that the second has.
    pub fn saturate(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let (mut value, work) = if from.size() < 4 { (self.resize(value, from, I32), I32) } else { (value, from) };
        if from.is_signed() && (!to.is_signed() || to.size() < from.size()) {
            let least = if to.is_signed() { !greatest(to) & work.mask() } else { 0 };
            value = self.extremum(true, work, value, least.into());
        }
        if greatest(to) < greatest(from) {
            value = self.extremum(false, work, value, greatest(to).into());
        }
        self.resize(value, work, to)
    }
}

fn bitwise(op: BinaryOp) -> vex::Vex {
    match op {
        BinaryOp::And => vex::AND,
        BinaryOp::Or => vex::OR,
        _ => vex::XOR,
    }
}
