//! Integer operations whose arguments and results are [`Line`]s, and which therefore run on scalar registers.

use clrig_compiler::ir::{BinaryOp, Scalar};

use super::Emitter;
use super::value::{Line, SMALL, Value};
use crate::code::Operand::Number;
use crate::code::{Condition, GIVE_UP, Op, ScalarOp};
use crate::context::LANES;

/// The greatest stride of a line. No access is contiguous with a greater one, and the line would wrap more often.
const GREATEST_STRIDE: i64 = 256;
const LAST_LANE: i64 = LANES as i64 - 1;

/// Returns the greatest value of an integer type.
pub fn greatest(ty: Scalar) -> u64 {
    ty.mask() >> u32::from(ty.is_signed())
}

/// Returns a bound on the result of an operator, if its arguments show that the result is neither negative nor wraps.
pub fn bound_of(op: BinaryOp, ty: Scalar, x: &Value, y: &Value) -> Option<u64> {
    let (first, second, constant) = (x.bound().min(ty.mask()), y.bound().min(ty.mask()), y.constant());
    let count = constant.map(|count| count as u32 & (ty.bits() - 1));
    let natural = |bound: u64| Some(bound).filter(|&bound| bound <= greatest(ty));
    natural(match op {
        BinaryOp::Add => first.checked_add(second)?,
        BinaryOp::Subtract => return None,
        BinaryOp::Multiply => first.checked_mul(second)?,
        BinaryOp::And => first.min(second),
        BinaryOp::Or | BinaryOp::Xor => u64::MAX.unbounded_shr((first | second).leading_zeros()),
        BinaryOp::ShiftLeft => first.checked_mul(1 << count?)?,
        BinaryOp::ShiftRight => natural(first)? >> count.unwrap_or(0),
        BinaryOp::Divide => natural(second).and(natural(first))? / constant.unwrap_or(1).max(1),
        BinaryOp::Remainder => natural(first)?.min(natural(second)?.saturating_sub(1)),
    })
}

impl Emitter<'_> {
    /// Applies an operator to a type of at least 32 bits, if the result is a line. If it `is_checked`, the code gives
    /// up on a signed overflow.
    pub fn binary_of_lines(&mut self, op: BinaryOp, ty: Scalar, x: Line, y: Line, is_checked: bool) -> Option<Line> {
        use BinaryOp::{Add, Multiply, ShiftLeft, Subtract};
        if x.constant().is_some() && y.constant().is_none() && matches!(op, Multiply | BinaryOp::And) {
            return self.binary_of_lines(op, ty, y, x, is_checked);
        }
        let (is_wide, bound) = (ty.size() == 8, bound_of(op, ty, &Value::Line(x), &Value::Line(y)));
        let factor = match op {
            Multiply => y.constant(),
            ShiftLeft => y.constant().map(|count| 1 << (count as u32 & (ty.bits() - 1))),
            _ => None,
        };
        let stride = match (op, factor) {
            (Add, _) => x.stride + y.stride,
            (Subtract, _) => x.stride - y.stride,
            (_, Some(factor)) => x.stride.checked_mul(ty.integer_like(true).integer(factor) as i64)?,
            _ if x.stride == 0 && y.stride == 0 => 0,
            _ => return self.divide_line(op, ty, x, y.constant()?),
        };
        (stride.unsigned_abs() <= GREATEST_STRIDE as u64).then_some(())?;

        // Where 64 bits give the right result, the constant part is kept apart, since it often cancels out.
        let is_exact = if is_wide { !is_checked || bound.is_some() } else { bound.is_some_and(|bound| bound <= SMALL) };
        match (op, factor) {
            (Add, _) if is_exact => {
                let (base, most) =
                    (self.code.scalar(ScalarOp::Add, true, x.base, y.base), x.most.saturating_add(y.most));
                return Some(Line {
                    base,
                    plus: x.plus.wrapping_add(y.plus),
                    stride,
                    most,
                    zeros: x.zeros.min(y.zeros),
                });
            }
            (_, Some(factor)) if is_exact => {
                let base = self.code.scalar(ScalarOp::Multiply, true, x.base, Number(factor));
                let (most, zeros) = (x.most.saturating_mul(factor), (x.zeros + factor.trailing_zeros()).min(64));
                return Some(Line { base, plus: x.plus.wrapping_mul(factor), stride, most, zeros });
            }
            _ => {}
        }
        let is_checked = is_checked && bound.is_none() && matches!(op, Add | Subtract | Multiply);
        if is_checked && is_wide && (x.stride, y.stride) != (0, 0) {
            return None;
        }
        let base = self.scalar_operator(op, ty, x, y, is_checked);
        let zeros = match op {
            Add | Subtract => x.alignment().min(y.alignment()),
            Multiply => (x.alignment() + y.alignment()).min(64),
            ShiftLeft => (x.alignment() + factor.map_or(0, u64::trailing_zeros)).min(64),
            BinaryOp::And => x.alignment().max(y.alignment()),
            _ => 0,
        };
        if stride == 0 {
            return Some(Line { zeros, ..Line::uniform(base, bound.unwrap_or(ty.mask())) });
        }
        let line = Line { base, plus: 0, stride, most: ty.mask(), zeros };
        Some(if is_wide { line } else { self.without_wrap(line) })
    }

    fn scalar_operator(
        &mut self,
        op: BinaryOp,
        ty: Scalar,
        x: Line,
        y: Line,
        is_checked: bool,
    ) -> crate::code::Operand {
        let (is_wide, first, second) = (ty.size() == 8, self.first_lane(x), self.first_lane(y));
        let is_signed = ty.is_signed() && x.bound().max(y.bound()) > greatest(ty);
        let power = y.constant().filter(|divisor| divisor.is_power_of_two() && !is_signed);
        let count = y.constant().map_or(second, |count| Number(count & u64::from(ty.bits() - 1)));
        let (op, second) = match (op, power) {
            (BinaryOp::Add, _) => (ScalarOp::Add, second),
            (BinaryOp::Subtract, _) => (ScalarOp::Subtract, second),
            (BinaryOp::Multiply, _) => (ScalarOp::Multiply, second),
            (BinaryOp::And, _) => (ScalarOp::And, second),
            (BinaryOp::Or, _) => (ScalarOp::Or, second),
            (BinaryOp::Xor, _) => (ScalarOp::Xor, second),
            (BinaryOp::ShiftLeft, _) => (ScalarOp::ShiftLeft, count),
            (BinaryOp::ShiftRight, _) => (if is_signed { ScalarOp::ShiftSign } else { ScalarOp::ShiftRight }, count),
            (BinaryOp::Divide, Some(power)) => (ScalarOp::ShiftRight, Number(power.ilog2().into())),
            (BinaryOp::Remainder, Some(power)) => (ScalarOp::And, Number(power - 1)),
            (BinaryOp::Divide | BinaryOp::Remainder, None) => {
                // The processor traps on both, though -1 is a fault only with the least dividend.
                for divisor in [0, ty.mask()].into_iter().take(1 + usize::from(is_signed)) {
                    if y.constant().is_none_or(|constant| constant == divisor) {
                        self.code.jump_if(Condition::Equal, is_wide, second, Number(divisor), GIVE_UP);
                    }
                }
                (ScalarOp::Divide { is_signed, gives_remainder: op == BinaryOp::Remainder }, second)
            }
        };
        match is_checked {
            true => self.code.pure(Op::Checked(op, is_wide), false, &[first, second]),
            false => self.code.scalar(op, is_wide, first, second),
        }
    }

    /// Divides consecutive numbers by a constant, if the gang's lanes are known to share their quotient. A shift and a
    /// mask count as such divisions.
    fn divide_line(&mut self, op: BinaryOp, ty: Scalar, x: Line, constant: u64) -> Option<Line> {
        let (op, divisor) = match op {
            BinaryOp::ShiftRight => (BinaryOp::Divide, 1 << (constant as u32 & (ty.bits() - 1))),
            BinaryOp::And => (BinaryOp::Remainder, constant.checked_add(1).filter(|it| it.is_power_of_two())?),
            BinaryOp::Divide | BinaryOp::Remainder => (op, constant),
            _ => return None,
        };
        (x.bound() <= SMALL && (1..=greatest(ty)).contains(&divisor)).then_some(())?;
        match op {
            BinaryOp::Divide if divisor == 1 => return Some(x),
            BinaryOp::Divide if x.bound() < divisor => return Some(Line::uniform(Number(0), 0)),
            BinaryOp::Remainder if divisor == 1 => return Some(Line::uniform(Number(0), 0)),
            BinaryOp::Remainder if x.bound() < divisor => return Some(x),
            _ => {}
        }
        let shared = x.alignment().min(divisor.trailing_zeros());
        (x.stride > 0 && (x.stride * LAST_LANE) >> shared == 0).then_some(())?;
        let first =
            self.binary_of_lines(op, Scalar::U32, Line { stride: 0, ..x }, Line::uniform(Number(divisor), 0), false)?;
        Some(if op == BinaryOp::Divide {
            first
        } else {
            Line { stride: x.stride, most: divisor - 1, zeros: shared, ..first }
        })
    }

    /// Gives up if a line of 32 bits steps from the greatest `int` to the least.
    fn without_wrap(&mut self, line: Line) -> Line {
        let reach = Number((line.stride * LAST_LANE) as u32 as u64);
        self.code.pure(Op::Checked(ScalarOp::Add, false), false, &[line.base, reach]);
        line
    }

    /// Converts between integer types without saturation, if the result is a line.
    pub fn resize_line(&mut self, line: Line, from: Scalar, to: Scalar) -> Option<Line> {
        let first = self.first_lane(line);
        let mut extend =
            |scalar, ty: Scalar, is_signed| self.code.pure(Op::Extend(ty.size() as u8, is_signed), false, &[scalar]);
        let (base, zeros) = (
            if to.size() < from.size() { extend(first, to, false) } else { extend(first, from, true) },
            line.alignment(),
        );
        let resized = Line { base, plus: 0, stride: line.stride, most: to.mask(), zeros };
        Some(match (line.stride, to.size()) {
            (0, _) if to.size() > from.size() && !from.is_signed() => {
                Line { most: from.mask(), ..Line { base: first, ..resized } }
            }
            (0, ..8) if to.size() > from.size() => Line { base: extend(base, to, false), ..resized },
            (0, _) => resized,
            (_, 4) => self.without_wrap(resized),
            (_, 8) if from.is_signed() => resized,
            (_, 8) => self.without_sign(resized),
            _ => return None,
        })
    }

    /// Mends a line of `uint`s that has been widened as if it had a sign. Where it wraps from its greatest value to 0,
    /// the lanes on one side are usually idle, as in `if (id > 0) x = a[id - 1]`.
    fn without_sign(&mut self, line: Line) -> Line {
        let (mended, negative, done) = (self.code.register(false), self.code.label(), self.code.label());
        let least = Number((-line.stride * LAST_LANE).max(0) as u64);
        self.code.assign(mended, line.base);
        self.code.jump_if(Condition::Less, true, line.base, least, negative);
        self.code.begin_cold(negative);
        let lanes = self.low(Value::Line(line));
        self.code.effect(Op::JumpIfLanes(crate::code::Overlap::None, done), &[lanes, self.mask]);
        let positive = self.code.not(lanes);
        self.give_up_where(positive);
        let raised = self.code.scalar(ScalarOp::Add, true, line.base, Number(1 << 32));
        self.code.assign(mended, raised);
        self.code.bind(done);
        self.code.end_cold();
        Line { base: mended, ..line }
    }
}
