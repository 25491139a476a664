//! Lowers the operators, the comparisons and the other pure functions of the core instruction set.

use clrig_compiler::builtin::{Builtin, Shape};
use clrig_compiler::ir::{self, BinaryOp, Comparison, Function, Operand, Proviso, Rules, Scalar, UnaryOp};
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, FPFastMathMode, Op};

use super::{Lowered, Lowering, ONE, Parts, ZERO, numbers};
use crate::module::{BOOL, Leaf};
use crate::parse::Operands;
use crate::{Id, Result};

/// How an instruction reads the bits of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Signed,
    Unsigned,
    Float,
}
use Reading::{Float, Signed, Unsigned};

/// What an instruction does to each component.
#[derive(Clone, Copy)]
enum Operator {
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// A remainder that has the sign of the dividend.
    Remainder,
    /// A remainder that has the sign of the divisor.
    Modulo,
    Holds(Test),
    Fails(Test),
}

#[derive(Clone, Copy)]
enum Test {
    Compare(Comparison),
    Function(Function),
    LessOrGreater,
    Ordered,
    IsFalse,
}

/// Gives an instruction's operator. `wrapping` is how to read integers whose result does not depend on their sign.
fn operator(op: Op, wrapping: Reading) -> Option<(Operator, Reading)> {
    use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    use Operator::{Binary, Fails, Holds, Unary};
    use Test::Compare;
    Some(match op {
        Op::SNegate => (Unary(UnaryOp::Negate), wrapping),
        Op::FNegate => (Unary(UnaryOp::Negate), Float),
        Op::Not => (Unary(UnaryOp::Not), Unsigned),
        Op::LogicalNot => (Holds(Test::IsFalse), Unsigned),
        Op::IAdd => (Binary(BinaryOp::Add), wrapping),
        Op::ISub => (Binary(BinaryOp::Subtract), wrapping),
        Op::IMul => (Binary(BinaryOp::Multiply), wrapping),
        Op::FAdd => (Binary(BinaryOp::Add), Float),
        Op::FSub => (Binary(BinaryOp::Subtract), Float),
        Op::FMul => (Binary(BinaryOp::Multiply), Float),
        Op::UDiv => (Binary(BinaryOp::Divide), Unsigned),
        Op::SDiv => (Binary(BinaryOp::Divide), Signed),
        Op::FDiv => (Binary(BinaryOp::Divide), Float),
        Op::UMod => (Operator::Remainder, Unsigned),
        Op::SRem => (Operator::Remainder, Signed),
        Op::FRem => (Operator::Remainder, Float),
        Op::SMod => (Operator::Modulo, Signed),
        Op::FMod => (Operator::Modulo, Float),
        Op::BitwiseAnd | Op::LogicalAnd => (Binary(BinaryOp::And), Unsigned),
        Op::BitwiseOr | Op::LogicalOr => (Binary(BinaryOp::Or), Unsigned),
        Op::BitwiseXor => (Binary(BinaryOp::Xor), Unsigned),
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => (Holds(Compare(Equal)), Unsigned),
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => (Holds(Compare(NotEqual)), Unsigned),
        Op::ULessThan => (Holds(Compare(Less)), Unsigned),
        Op::ULessThanEqual => (Holds(Compare(LessOrEqual)), Unsigned),
        Op::UGreaterThan => (Holds(Compare(Greater)), Unsigned),
        Op::UGreaterThanEqual => (Holds(Compare(GreaterOrEqual)), Unsigned),
        Op::SLessThan => (Holds(Compare(Less)), Signed),
        Op::SLessThanEqual => (Holds(Compare(LessOrEqual)), Signed),
        Op::SGreaterThan => (Holds(Compare(Greater)), Signed),
        Op::SGreaterThanEqual => (Holds(Compare(GreaterOrEqual)), Signed),
        Op::FOrdEqual => (Holds(Compare(Equal)), Float),
        Op::FOrdLessThan => (Holds(Compare(Less)), Float),
        Op::FOrdLessThanEqual => (Holds(Compare(LessOrEqual)), Float),
        Op::FOrdGreaterThan => (Holds(Compare(Greater)), Float),
        Op::FOrdGreaterThanEqual => (Holds(Compare(GreaterOrEqual)), Float),
        Op::FUnordNotEqual => (Holds(Compare(NotEqual)), Float),
        Op::FUnordLessThan => (Fails(Compare(GreaterOrEqual)), Float),
        Op::FUnordLessThanEqual => (Fails(Compare(Greater)), Float),
        Op::FUnordGreaterThan => (Fails(Compare(LessOrEqual)), Float),
        Op::FUnordGreaterThanEqual => (Fails(Compare(Less)), Float),
        Op::FOrdNotEqual | Op::LessOrGreater => (Holds(Test::LessOrGreater), Float),
        Op::FUnordEqual => (Fails(Test::LessOrGreater), Float),
        Op::Ordered => (Holds(Test::Ordered), Float),
        Op::Unordered => (Fails(Test::Ordered), Float),
        Op::IsNan => (Holds(Test::Function(Function::IsNan)), Float),
        Op::IsInf => (Holds(Test::Function(Function::IsInf)), Float),
        Op::IsFinite => (Holds(Test::Function(Function::IsFinite)), Float),
        Op::IsNormal => (Holds(Test::Function(Function::IsNormal)), Float),
        Op::SignBitSet => (Holds(Test::Function(Function::Signbit)), Float),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Gives the rules of the build options, with what the instruction's decorations add.
    pub(super) fn rules(&self, it: &Instruction) -> Rules {
        let flags = self.module.notes.number(it.result(), Decoration::FPFastMathMode).unwrap_or(0);
        let (flags, mut rules) = (FPFastMathMode::from_bits_truncate(flags), self.module.rules);
        rules.is_relaxed |= flags.contains(FPFastMathMode::FAST);
        rules.is_finite |=
            flags.contains(FPFastMathMode::FAST) || flags.contains(FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF);
        rules
    }

    /// Gives the type in which an instruction reads each component of a value of the type `ty`.
    pub(super) fn element(&self, ty: Id, reading: Reading) -> Result<Scalar> {
        let Shape { element, width, .. } = self.module.shape(ty, reading == Signed)?;
        let kind = if reading == Float { "floating-point numbers" } else { "integers" };
        ensure!(width > 0 && element.is_float() == (reading == Float), "the type %{ty} must hold {kind}");
        Ok(element)
    }

    /// Gives the first and the last operand, which must have one type, and the type in which their components are read.
    fn alike(&mut self, it: &Instruction, reading: Reading) -> Result<(Parts, Parts, Scalar)> {
        let (ty, last) = (self.type_of(it.id(0)?)?, it.id(it.operands.len() - 1)?);
        Ok((self.value(it.id(0)?)?, self.value_like(last, ty)?, self.element(ty, reading)?))
    }

    pub(super) fn arithmetic(&mut self, it: &Instruction) -> Lowered {
        // Only a signed operation of the IR can overflow, and only this decoration makes an overflow undefined.
        let wrapping = if self.module.notes.has(it.result(), Decoration::NoSignedWrap) { Signed } else { Unsigned };
        if let Some((operator, reading)) = operator(it.op(), wrapping) {
            let (xs, ys, element) = self.alike(it, reading)?;
            return Ok(Some(xs.into_iter().zip(ys).map(|(x, y)| self.operate(operator, element, x, y)).collect()));
        }
        Ok(Some(match it.op() {
            Op::ShiftLeftLogical => self.shift(it, BinaryOp::ShiftLeft, Unsigned)?,
            Op::ShiftRightLogical => self.shift(it, BinaryOp::ShiftRight, Unsigned)?,
            Op::ShiftRightArithmetic => self.shift(it, BinaryOp::ShiftRight, Signed)?,
            Op::Any | Op::All => {
                let op = if it.op() == Op::All { BinaryOp::And } else { BinaryOp::Or };
                let parts = self.integers(it.id(0)?, BOOL)?.0.into_iter();
                Vec::from_iter(parts.reduce(|x, y| self.code.binary(op, BOOL, x, y)))
            }
            Op::VectorTimesScalar => {
                let element = self.element(it.ty(), Float)?;
                let factor = self.value_like(it.id(1)?, self.module.part(it.ty(), 0)?.0)?[0];
                let parts = self.value_like(it.id(0)?, it.ty())?.into_iter();
                parts.map(|part| self.code.binary(BinaryOp::Multiply, element, part, factor)).collect()
            }
            Op::Dot => {
                let (xs, ys, element) = self.alike(it, Float)?;
                let shape = numbers(element, xs.len() as u8);
                self.call(Builtin::Dot, vec![(xs, shape), (ys, shape)], numbers(element, 1))
            }
            Op::PtrDiff => vec![self.distance(it)?],
            Op::IAddCarry => self.in_two_halves(it, BinaryOp::Add, Unsigned)?,
            Op::ISubBorrow => self.in_two_halves(it, BinaryOp::Subtract, Unsigned)?,
            Op::UMulExtended => self.in_two_halves(it, BinaryOp::Multiply, Unsigned)?,
            Op::SMulExtended => self.in_two_halves(it, BinaryOp::Multiply, Signed)?,
            Op::SDot | Op::SDotAccSat => self.integer_dot(it, [Signed, Signed])?,
            Op::UDot | Op::UDotAccSat => self.integer_dot(it, [Unsigned, Unsigned])?,
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(it, [Signed, Unsigned])?,
            _ => return Ok(None),
        }))
    }

    fn operate(&mut self, operator: Operator, element: Scalar, x: Operand, y: Operand) -> Operand {
        match operator {
            Operator::Unary(op) => self.code.emit(ir::Op::Unary(op, element), &[x], element),
            Operator::Binary(op) => self.code.binary(op, element, x, y),
            Operator::Remainder if element.is_float() => {
                self.code.emit(ir::Op::Function(Function::Fmod, element), &[x, y], element)
            }
            Operator::Remainder => self.code.binary(BinaryOp::Remainder, element, x, y),
            Operator::Modulo => self.modulo(element, x, y),
            Operator::Holds(test) => self.test(test, element, x, y),
            Operator::Fails(test) => {
                let holds = self.test(test, element, x, y);
                self.code.binary(BinaryOp::Xor, BOOL, holds, ONE)
            }
        }
    }

    fn test(&mut self, test: Test, element: Scalar, x: Operand, y: Operand) -> Operand {
        let builtin = match test {
            Test::Compare(comparison) => return self.code.compare(comparison, element, x, y),
            Test::IsFalse => return self.code.compare(Comparison::Equal, element, x, ZERO),
            Test::Function(function) => return self.code.emit(ir::Op::Function(function, element), &[x], BOOL),
            Test::LessOrGreater => Builtin::LessOrGreater,
            Test::Ordered => Builtin::Ordered(true),
        };
        self.call(builtin, vec![super::scalar(x, element), super::scalar(y, element)], numbers(BOOL, 1))[0]
    }

    /// Adds the divisor to a remainder whose sign is the other one.
    fn modulo(&mut self, element: Scalar, x: Operand, y: Operand) -> Operand {
        let (remainder, code) = (self.operate(Operator::Remainder, element, x, y), &mut self.code);
        let [is_below, is_above, goes_down] =
            [(Comparison::Less, remainder), (Comparison::Greater, remainder), (Comparison::Less, y)]
                .map(|(comparison, value)| code.compare(comparison, element, value, ZERO));
        let differs = code.select(goes_down, is_above, is_below, BOOL);
        let sum = code.binary(BinaryOp::Add, element, remainder, y);
        let result = code.select(differs, sum, remainder, element);
        if element.is_float() {
            code.emit(ir::Op::Function(Function::Copysign, element), &[result, y], element)
        } else {
            result
        }
    }

    /// Counts the elements between two pointers, which must point into one array.
    fn distance(&mut self, it: &Instruction) -> Result<Operand> {
        /// No object is this long, and the simulator keeps any two objects farther apart.
        const FAR: u64 = 1 << 38;
        let ((x, to), (y, _)) = (self.pointer(it.id(0)?)?, self.pointer(it.id(1)?)?);
        let (bytes, size) = (self.code.binary(BinaryOp::Subtract, Scalar::U64, x, y), self.module.ty(to)?.size);
        let count = self.code.binary(BinaryOp::Divide, Scalar::I64, bytes, Operand::Constant(size));
        let reach = self.code.binary(BinaryOp::Add, Scalar::U64, bytes, Operand::Constant(FAR));
        let count = self.if_below(Proviso::SameObject, [reach, Operand::Constant(2 * FAR)], count, Scalar::I64);
        Ok(self.code.convert(count, Scalar::I64, self.element(it.ty(), Signed)?))
    }

    /// Lowers a shift. Unlike OpenCL C's, it is undefined for a count of the width or more.
    fn shift(&mut self, it: &Instruction, op: BinaryOp, reading: Reading) -> Result<Parts> {
        let (element, count) = (self.element(it.ty(), reading)?, it.id(1)?);
        let width = u64::from(element.bits());
        // clang masks each count, and then no check is needed.
        let made = Some(self.module.notes.definition(count)?).filter(|made| made.op() == Op::BitwiseAnd);
        let mask = made.and_then(|made| self.module.leaves(made.id(1).ok()?).ok());
        let is_masked =
            mask.is_some_and(|mask| mask.iter().all(|&leaf| matches!(leaf, Leaf::Bits(bits) if bits < width)));
        let (values, counts) =
            (self.value_like(it.id(0)?, it.ty())?, self.integers(count, element.integer_like(false))?.0);
        let mut shifted =
            Vec::from_iter(values.into_iter().zip(counts).map(|(x, by)| self.code.binary(op, element, x, by)));
        if !is_masked {
            for (value, count) in shifted.iter_mut().zip(self.integers(count, Scalar::U64)?.0) {
                *value = self.if_below(Proviso::ShiftFits, [count, Operand::Constant(width)], *value, element);
            }
        }
        Ok(shifted)
    }

    /// Lowers an instruction that gives a struct of the low bits of its result, and of the carry or the high bits.
    fn in_two_halves(&mut self, it: &Instruction, op: BinaryOp, reading: Reading) -> Result<Parts> {
        let (xs, ys, element) = self.alike(it, reading)?;
        let halves = |(x, y)| {
            let low = self.code.binary(op, element.integer_like(false), x, y);
            if op == BinaryOp::Multiply {
                return (low, self.code.emit(ir::Op::Function(Function::MulHi, element), &[x, y], element));
            }
            let wrapped = self.code.compare(Comparison::Less, element, if op == BinaryOp::Add { low } else { x }, y);
            (low, self.code.convert(wrapped, BOOL, element))
        };
        let (low, high): (Parts, Parts) = xs.into_iter().zip(ys).map(halves).unzip();
        Ok([low, high].concat())
    }

    /// Lowers a dot product of integers, whose two vectors are read in these ways.
    fn integer_dot(&mut self, it: &Instruction, readings: [Reading; 2]) -> Result<Parts> {
        let (signs, ids) = (readings.map(|reading| reading == Signed), it.ids(0));
        let (mut arguments, result) = (Vec::new(), numbers(self.element(it.ty(), readings[0])?, 1));
        for (&id, reading) in ids.iter().zip(readings) {
            let (parts, element) =
                (self.value_like(id, self.type_of(ids[0])?)?, self.element(self.type_of(id)?, reading)?);
            let shape = numbers(element, parts.len() as u8);
            arguments.push((parts, shape));
        }
        if let Some(&accumulator) = ids.get(2) {
            arguments.push((self.value_like(accumulator, it.ty())?, result));
        }
        Ok(self.call(Builtin::IntegerDot { packed_signs: signs, saturates: true }, arguments, result))
    }
}
