//! The steps from which builtins on integers are put together. Each is folded if its operands are constants, so a
//! bit-field with a constant place costs only its shifts.
//!
//! Sums and products here are unsigned, since the interpreter reports an overflow of signed ones.

use super::{Call, Lowering};
use crate::ir::eval;
use crate::ir::{BinaryOp, Comparison, Function, Op, Operand, Rounding, Scalar};

impl Lowering<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, ty: Scalar, x: Operand, y: Operand) -> Operand {
        self.code.folded(Op::Binary(op, ty), &[x, y], ty)
    }

    /// Applies an operator whose right operand is a constant.
    pub(super) fn with(&mut self, op: BinaryOp, ty: Scalar, x: Operand, y: u64) -> Operand {
        self.binary(op, ty, x, Operand::Constant(y))
    }

    pub(super) fn function(&mut self, function: Function, ty: Scalar, arguments: &[Operand]) -> Operand {
        self.code.folded(Op::Function(function, ty), arguments, ty)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, ty: Scalar, x: Operand, y: Operand) -> Operand {
        self.code.folded(Op::Compare(comparison, ty), &[x, y], Scalar::I32)
    }

    /// Gives an `int` that is 0 if the value is, and otherwise 1.
    pub(super) fn is_set(&mut self, ty: Scalar, x: Operand) -> Operand {
        self.compare(Comparison::NotEqual, ty, x, Operand::Constant(0))
    }

    pub(super) fn select(&mut self, condition: Operand, x: Operand, y: Operand, ty: Scalar) -> Operand {
        self.code.folded(Op::Select, &[condition, x, y], ty)
    }

    /// Cuts or extends an integer.
    pub(super) fn resize(&mut self, x: Operand, from: Scalar, to: Scalar) -> Operand {
        match x {
            Operand::Constant(bits) => Operand::Constant(eval::convert(bits, from, to, false, Rounding::TowardZero)),
            _ => self.code.convert(x, from, to),
        }
    }

    /// Gives an argument that is an unsigned integer of any size as one of this type.
    pub(super) fn unsigned(&mut self, call: &Call, argument: usize, to: Scalar) -> Operand {
        self.resize(call.scalar(argument), call.element(argument).integer_like(false), to)
    }
}
