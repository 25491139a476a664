//! Lowers the binary operators. A sum of a product becomes one `mad`, which a device may fuse.

use super::{Lowering, Operands};
use crate::front::common::arena::Id;
use crate::front::opencl_c::tree::{Expression, ExpressionKind, Operation};
use crate::ir::{BinaryOp, Op, Operand, Scalar, UnaryOp, eval};
use crate::source::Span;

/// An operand of a binary operator, once it has been evaluated.
pub(super) enum Term {
    Value(Operands),
    /// The factors of a product that the operator is to take in.
    Product(Operands, Operands),
}

impl Lowering<'_, '_> {
    /// Evaluates an operand of this operation. A product is left unmultiplied if the operation can take it in.
    pub(super) fn term(&mut self, operation: Operation, id: Id<Expression>) -> Term {
        let Expression { ref kind, ty, .. } = self.program.expressions[id];
        match (operation, kind) {
            (
                Operation::Arithmetic(BinaryOp::Add | BinaryOp::Subtract),
                &ExpressionKind::Binary(Operation::Arithmetic(BinaryOp::Multiply), left, right),
            ) if self.code.contracts && ty.element().is_float() => Term::Product(self.value(left), self.value(right)),
            _ => Term::Value(self.value(id)),
        }
    }

    pub(super) fn binary(
        &mut self,
        operation: Operation,
        left: Id<Expression>,
        right: Id<Expression>,
        span: Span,
    ) -> Operands {
        let xs = self.term(operation, left);
        let ys =
            if matches!(xs, Term::Value(_)) { self.term(operation, right) } else { Term::Value(self.value(right)) };
        self.code.span = span;
        self.operate(operation, xs, ys, self.type_of(right).element())
    }

    /// Applies an operation to each pair of components. `element` is the element type of the right operand.
    pub(super) fn operate(&mut self, operation: Operation, xs: Term, ys: Term, element: Scalar) -> Operands {
        let subtracts = matches!(operation, Operation::Arithmetic(BinaryOp::Subtract));
        let (mut factors, others, mut addends, is_product_first) = match (xs, ys) {
            (Term::Value(xs), Term::Value(ys)) => {
                self.code.rules.is_vector = xs.len() > 1;
                let one = |(&x, &y): (&Operand, &Operand)| match operation {
                    Operation::Arithmetic(op) => self.code.binary(op, element, x, y),
                    Operation::Offset(scale) => self.code.offset(x, y, element, scale),
                };
                return xs.iter().zip(&ys).map(one).collect();
            }
            (Term::Product(xs, ys), Term::Value(zs)) => (xs, ys, zs, true),
            (Term::Value(zs), Term::Product(xs, ys)) => (xs, ys, zs, false),
            (Term::Product(..), Term::Product(..)) => unreachable!("a sum takes in only one product"),
        };
        if subtracts {
            for value in if is_product_first { &mut addends } else { &mut factors } {
                *value = match *value {
                    Operand::Constant(bits) => Operand::Constant(eval::unary(UnaryOp::Negate, element, bits)),
                    _ => self.code.emit(Op::Unary(UnaryOp::Negate, element), &[*value], element),
                };
            }
        }
        (0..addends.len()).map(|at| self.code.multiply_add(element, [factors[at], others[at], addends[at]])).collect()
    }
}
