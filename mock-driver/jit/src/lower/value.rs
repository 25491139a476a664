//! The forms that a value of a gang can have, and the ways from one form to another.

use super::Emitter;
use crate::code::Operand::{self, Number, Splat};
use crate::code::{ALL, Condition, GIVE_UP, Op, ScalarOp, ZEROS, vex};

/// The bound of a number that is the same whether it is read as 32 bits or 64, with a sign or without.
pub const SMALL: u64 = i32::MAX as u64;

/// The numbers `base + plus + stride * lane`, which need no vector. With a stride of 0 the line is *uniform*.
///
/// A line of 32 bits never steps from the greatest `int` to the least, and has no `plus` unless it is [`SMALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub base: Operand,
    pub plus: u64,
    pub stride: i64,
    /// No lane is greater than this before `plus` is added.
    pub most: u64,
    /// How many of the lowest bits of `base` are known to be 0.
    pub zeros: u32,
}

/// The low and the high 32 bits of each lane. A value of a smaller type is extended with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    pub low: Operand,
    pub high: Operand,
    /// No running lane's low word is greater than this.
    pub most: u32,
    /// Whether all lanes are the same, even those that are not running.
    pub is_uniform: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Line(Line),
    Words(Words),
    /// Lanes 0, 1, 4 and 5 in one vector, and the rest in another. The flag says whether they are uniform.
    Doubles([Operand; 2], bool),
    /// 1 in the lanes that are all ones and 0 in the others, with the same flag.
    Truth(Operand, bool),
    /// 1 if a condition holds of two scalars of 64 or 32 bits, and otherwise 0.
    Test(Condition, bool, [Operand; 2]),
}

impl Line {
    pub fn uniform(base: Operand, most: u64) -> Self {
        match base {
            Number(plus) => Self { base: Number(0), plus, stride: 0, most: 0, zeros: 64 },
            _ => Self { base, plus: 0, stride: 0, most, zeros: 0 },
        }
    }

    pub fn constant(&self) -> Option<u64> {
        (self.base == Number(0) && self.stride == 0).then_some(self.plus)
    }

    pub fn bound(&self) -> u64 {
        self.most.saturating_add(self.plus)
    }

    /// Returns how many of the lowest bits of the first lane are known to be 0.
    pub fn alignment(&self) -> u32 {
        self.zeros.min(self.plus.trailing_zeros())
    }
}

impl Words {
    pub fn narrow(low: Operand, most: u64, is_uniform: bool) -> Self {
        let most = if let Splat(word) = low { word } else { most.min(u32::MAX.into()) as u32 };
        Self { low, high: ZEROS, most, is_uniform }
    }

    pub fn wide(low: Operand, high: Operand, is_uniform: bool) -> Self {
        Self { high, ..Self::narrow(low, u64::MAX, is_uniform) }
    }
}

impl From<u64> for Value {
    fn from(bits: u64) -> Self {
        Self::Line(Line::uniform(Number(bits), 0))
    }
}

impl Value {
    pub fn constant(&self) -> Option<u64> {
        match *self {
            Self::Line(line) => line.constant(),
            Self::Words(Words { low: Splat(low), high: Splat(high), .. }) => {
                Some(u64::from(high) << 32 | u64::from(low))
            }
            Self::Truth(Splat(lanes), _) => Some((lanes != 0).into()),
            _ => None,
        }
    }

    pub fn is_uniform(&self) -> bool {
        match *self {
            Self::Line(line) => line.stride == 0,
            Self::Words(Words { is_uniform, .. }) | Self::Doubles(_, is_uniform) | Self::Truth(_, is_uniform) => {
                is_uniform
            }
            Self::Test(..) => true,
        }
    }

    /// Returns a number that no running lane is above.
    pub fn bound(&self) -> u64 {
        match *self {
            Self::Line(line) => line.bound(),
            Self::Words(Words { high: Splat(high), most, .. }) => u64::from(high) << 32 | u64::from(most),
            Self::Words(_) | Self::Doubles(..) => u64::MAX,
            Self::Truth(..) | Self::Test(..) => 1,
        }
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        match self {
            Self::Line(Line { base: only, .. }) | Self::Truth(only, _) => [Some(only), None],
            Self::Words(Words { low: first, high: second, .. }) => [Some(first), Some(second)],
            Self::Doubles([first, second], _) | Self::Test(_, _, [first, second]) => [Some(first), Some(second)],
        }
        .into_iter()
        .flatten()
    }
}

impl Emitter<'_> {
    /// Returns a vector of `first + stride * lane`.
    pub fn steps(&mut self, first: u64, stride: i64) -> Operand {
        self.code.table(std::array::from_fn(|lane| first.wrapping_add_signed(stride * lane as i64) as u32))
    }

    /// Returns the number in a line's first lane.
    pub fn first_lane(&mut self, line: Line) -> Operand {
        self.code.scalar(ScalarOp::Add, true, line.base, Number(line.plus))
    }

    /// Returns a value as a line, if it is one or is uniform.
    pub fn line(&mut self, value: Value) -> Option<Line> {
        match value {
            Value::Line(line) => Some(line),
            _ => value.is_uniform().then(|| self.line_of_first(value)),
        }
    }

    /// Returns the uniform line that has a value's first lane.
    pub fn line_of_first(&mut self, value: Value) -> Line {
        let base = match (value, value.constant()) {
            (_, Some(bits)) => Number(bits),
            (Value::Line(line), _) => self.first_lane(line),
            (Value::Test(condition, is_wide, operands), _) => {
                self.code.pure(Op::Set(condition, is_wide), false, &operands)
            }
            (Value::Words(Words { high: ZEROS, .. }) | Value::Truth(..), _) => {
                let low = self.low(value);
                self.code.pure(Op::First(false), false, &[low])
            }
            _ => {
                let [first, _] = self.doubles(value);
                self.code.pure(Op::First(true), false, &[first])
            }
        };
        Line::uniform(base, value.bound())
    }

    /// Returns the low 32 bits of each lane.
    pub fn low(&mut self, value: Value) -> Operand {
        self.words(value, false).low
    }

    /// Returns a value as words. It `is_wide` if its type has 64 bits.
    pub fn words(&mut self, value: Value, is_wide: bool) -> Words {
        match value {
            Value::Words(words) => words,
            Value::Line(line) => self.words_of_line(line, is_wide),
            Value::Doubles([first, second], is_uniform) => {
                let [low, high] = vex::UNZIP.map(|op| self.code.vector(op, first, second));
                Words::wide(low, high, is_uniform)
            }
            Value::Truth(lanes, is_uniform) => {
                Words::narrow(self.code.vector(vex::SHIFT_RIGHT, lanes, Splat(31)), 1, is_uniform)
            }
            Value::Test(..) => {
                let line = self.line_of_first(value);
                self.words_of_line(line, false)
            }
        }
    }

    fn words_of_line(&mut self, line: Line, is_wide: bool) -> Words {
        let most = line.most.saturating_add(line.plus & u64::from(u32::MAX));
        if !is_wide || most <= u32::MAX.into() {
            let (base, steps) = (self.code.repeat(line.base), self.steps(line.plus, line.stride));
            let low = Words::narrow(self.code.vector(vex::ADD, base, steps), most, line.stride == 0);
            return Words { high: Splat(if is_wide { (line.plus >> 32) as u32 } else { 0 }), ..low };
        }
        let first = self.first_lane(line);
        let high = self.code.scalar(ScalarOp::ShiftRight, true, first, Number(32));
        let first = Words::wide(self.code.repeat(first), self.code.repeat(high), true);
        let signs = self.code.table(std::array::from_fn(|lane| ((line.stride * lane as i64) >> 32) as u32));
        let steps = Words::wide(self.steps(0, line.stride), signs, line.stride == 0);
        self.add_wide(first, steps)
    }

    pub fn doubles(&mut self, value: Value) -> [Operand; 2] {
        match (value, value.constant()) {
            (Value::Doubles(pair, _), _) => pair,
            (_, Some(bits)) => [self.code.table(bytemuck::must_cast([bits; 4])); 2],
            (Value::Line(line @ Line { stride: 0, .. }), _) => {
                let scalar = self.first_lane(line);
                [self.code.pure(Op::Repeat(true), true, &[scalar]); 2]
            }
            _ => {
                let Words { low, high, .. } = self.words(value, true);
                vex::ZIP.map(|op| self.code.vector(op, low, high))
            }
        }
    }

    /// Returns all ones in the lanes where a value, of 64 bits if it `is_wide`, is not 0.
    pub fn truth(&mut self, value: Value, is_wide: bool) -> Operand {
        if let Value::Truth(lanes, _) = value {
            return lanes;
        }
        let Words { low, high, .. } = self.words(value, is_wide);
        if value.bound() <= 1 {
            return self.code.vector(vex::SUBTRACT, ZEROS, low);
        }
        let either = self.code.vector(vex::OR, low, high);
        let is_zero = self.code.vector(vex::EQUAL, either, ZEROS);
        self.code.not(is_zero)
    }

    /// Returns the condition that a uniform value is not 0.
    pub fn test(&mut self, value: Value) -> (Condition, bool, [Operand; 2]) {
        match value {
            Value::Test(condition, is_wide, operands) => (condition, is_wide, operands),
            _ => {
                let line = self.line_of_first(value);
                (Condition::NotEqual, true, [self.first_lane(line), Number(0)])
            }
        }
    }

    /// Gives up if a value of at most 32 bits is not 0 in some running lane.
    pub fn give_up_if(&mut self, value: Value) {
        match (value, value.constant()) {
            (_, Some(0)) => {}
            (Value::Line(Line { stride: 0, .. }) | Value::Test(..), _) if !self.may_be_idle => {
                let (condition, is_wide, [x, y]) = self.test(value);
                self.code.jump_if(condition, is_wide, x, y, GIVE_UP);
            }
            _ => {
                let lanes = self.truth(value, false);
                self.give_up_where(lanes);
            }
        }
    }

    /// Gives up if a vector has its sign bit in some running lane.
    pub fn give_up_where(&mut self, lanes: Operand) {
        self.code.jump_if_any(lanes, self.mask, GIVE_UP);
    }

    /// Returns a bit for each running lane.
    pub fn running_bits(&mut self) -> Operand {
        match self.mask {
            _ if self.teams.width == 1 && !self.may_be_idle => Number(1),
            ALL => Number(0xFF),
            mask => self.code.pure(Op::Signs, false, &[mask]),
        }
    }
}
