//! The steps from which builtins on integers are put together. Each is folded if its operands are constants, so a
//! bit-field with a constant place costs only its shifts.
//!
//! Sums and products here are unsigned, since the interpreter reports an overflow of signed ones.

use super::{Call, Lowering, Operands};
use crate::ir::eval;
use crate::ir::{BinaryOp, Comparison, Function, Op, Operand, Proviso, Rounding, Scalar};

impl Lowering<'_> {
    /// Emits a pure operation, or gives its value if the arguments are constants.
    pub(super) fn folded(&mut self, op: Op, arguments: &[Operand], result: Scalar) -> Operand {
        let mut bits = [0; 4];
        for (bits, argument) in bits.iter_mut().zip(arguments) {
            let Operand::Constant(constant) = *argument else { return self.code.emit(op, arguments, result) };
            *bits = constant;
        }
        eval::fold(&op, bits).map_or_else(|| self.code.emit(op, arguments, result), Operand::Constant)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, ty: Scalar, x: Operand, y: Operand) -> Operand {
        self.folded(Op::Binary(op, ty), &[x, y], ty)
    }

    /// Applies an operator whose right operand is a constant.
    pub(super) fn with(&mut self, op: BinaryOp, ty: Scalar, x: Operand, y: u64) -> Operand {
        self.binary(op, ty, x, Operand::Constant(y))
    }

    pub(super) fn function(&mut self, function: Function, ty: Scalar, arguments: &[Operand]) -> Operand {
        self.folded(Op::Function(function, ty), arguments, ty)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, ty: Scalar, x: Operand, y: Operand) -> Operand {
        self.folded(Op::Compare(comparison, ty), &[x, y], Scalar::I32)
    }

    /// Gives an `int` that is 0 if the value is, and otherwise 1.
    pub(super) fn is_set(&mut self, ty: Scalar, x: Operand) -> Operand {
        self.compare(Comparison::NotEqual, ty, x, Operand::Constant(0))
    }

    pub(super) fn select(&mut self, condition: Operand, x: Operand, y: Operand, ty: Scalar) -> Operand {
        match condition {
            Operand::Constant(0) => y,
            Operand::Constant(_) => x,
            _ => self.code.select(condition, x, y, ty),
        }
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

    /// Gives the values, which are undefined unless the proviso `holds`. A finding quotes the `operands`.
    pub(super) fn provided(
        &mut self,
        proviso: Proviso,
        holds: Operand,
        operands: &[Operand],
        values: Operands,
        element: Scalar,
    ) -> Operands {
        if matches!(holds, Operand::Constant(1..)) {
            return values;
        }
        self.code.emit_many(Op::Provided(proviso), &[&[holds], &values[..], operands].concat(), element, values.len())
    }
}
