//! Warns where operators bind in another way than the source suggests, and of conditions that look mistyped.

use crate::front::common::operator::Operator::{self, Arithmetic, Compare};
use crate::front::opencl_c::ast::{ExpressionKind as Form, UnaryOperator};
use crate::front::opencl_c::check::{Checker, Syntax};
use crate::front::opencl_c::types::Type;
use crate::ir::BinaryOp::{Add, And, Or, ShiftLeft, ShiftRight, Subtract, Xor};
use crate::ir::Comparison;
use crate::source::Span;
use crate::warning::Warning;

impl Checker<'_> {
    /// The binary operator of an expression that has no parentheses around it.
    fn bare_operator(&self, syntax: Syntax) -> Option<Operator> {
        if let Form::Binary { operator, .. } = self.ast.expressions[syntax].kind { Some(operator) } else { None }
    }

    pub(super) fn lint_precedence(&mut self, operator: Operator, at: Span, left: Syntax, right: Syntax) {
        let inner = [left, right].map(|operand| self.bare_operator(operand));
        let count = |is: fn(&Operator) -> bool| inner.iter().flatten().filter(|&operator| is(operator)).count();
        match operator {
            Arithmetic(And | Or | Xor)
                if count(|it| matches!(it, Compare(_))) == 1
                    && count(|it| matches!(it, Arithmetic(And | Or | Xor))) == 0 =>
            {
                let message =
                    "a bitwise operator has lower precedence than a comparison, which will be evaluated first";
                self.warn(Warning::Parentheses, at, message);
            }
            Arithmetic(op @ (ShiftLeft | ShiftRight))
                if count(|it| matches!(it, Arithmetic(Add | Subtract))) > 0
                    && (op == ShiftRight || self.plain_type(left).is_integer()) =>
            {
                let message = "a shift has lower precedence than '+' and '-', which will be evaluated first";
                self.warn(Warning::ShiftOpParentheses, at, message);
            }
            _ => {}
        }
        if let Compare(_) | Arithmetic(And) = operator
            && let Form::Unary(UnaryOperator::Not, operand) = self.ast.expressions[left].kind
            && !self.is_boolean(operand)
            && !self.is_boolean(right)
            && !self.plain_type(left).is_vector()
            && !self.plain_type(right).is_vector()
        {
            self.warn(
                Warning::LogicalNotParentheses,
                at,
                "logical not is only applied to the left hand side of this operator",
            );
        }
    }

    /// Warns of `a + (b < c) ? d : e`, where the whole sum is the condition.
    pub(super) fn lint_conditional_precedence(&mut self, condition: Syntax) {
        let Form::Binary { operator: Arithmetic(op), at, right, .. } = self.ast.expressions[condition].kind else {
            return;
        };
        if op != Xor && (self.is_boolean(right) || matches!(self.plain_type(right), Type::Pointer(_))) {
            let kind =
                if matches!(op, And | Or) { Warning::BitwiseConditionalParentheses } else { Warning::Parentheses };
            self.warn(kind, at, "operator '?:' has lower precedence than this one, which will be evaluated first");
        }
    }

    /// Looks at the condition of an `if` or a loop.
    pub fn lint_condition(&mut self, syntax: Syntax) {
        let written = &self.ast.expressions[syntax];
        match (&written.kind, self.form(syntax)) {
            (&Form::Assign { op: None | Some(Or), at, .. }, _) => {
                self.warn(
                    Warning::Parentheses,
                    at,
                    "using the result of an assignment as a condition without parentheses",
                );
            }
            (Form::Parenthesized(_), &Form::Binary { operator: Compare(Comparison::Equal), at, left, .. })
                if !written.span.is_from_macro() && self.is_modifiable(left) =>
            {
                self.warn(Warning::ParenthesesEquality, at, "equality comparison with extraneous parentheses");
            }
            _ => {}
        }
    }

    fn is_modifiable(&self, syntax: Syntax) -> bool {
        let lvalue = self.fact(syntax).and_then(|fact| self.true_lvalue(fact.meaning));
        lvalue.map(|id| self.program.lvalues[id].ty).is_some_and(|ty| !ty.is_read_only() && !ty.ty.is_aggregate())
    }
}
