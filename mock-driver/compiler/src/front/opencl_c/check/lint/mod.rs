//! The warnings that clang gives by default about code that is valid but suspicious.
//!
//! Under `-Werror` each of them fails a real build, so each follows clang's rule for when it is given. Where the rule
//! is not followed in full, the warning is left out: a build that a driver accepts must never fail here.

mod access;
mod comparison;
mod conversion;
mod declaration;
mod literal;
mod operator;
mod precedence;
pub mod sequence;
mod statement;
mod unused;

use super::{Checker, Syntax};
use crate::front::common::operator::Operator;
use crate::front::opencl_c::ast::{ExpressionKind as Form, Measure, Subject, UnaryOperator};
use crate::front::opencl_c::types::Type;
use crate::source::Span;

impl Checker<'_> {
    /// Gives the warnings about an expression that has just been checked. Its operands have had theirs.
    pub fn lint(&mut self, syntax: Syntax) {
        match *self.form(syntax) {
            Form::Binary { operator, at, left, right } => {
                self.lint_precedence(operator, at, left, right);
                match operator {
                    Operator::Arithmetic(op) => self.lint_arithmetic(op, at, left, right, self.plain_type(syntax)),
                    Operator::Compare(comparison) => self.lint_comparison(comparison, at, left, right),
                    _ => self.lint_logical(operator, at, left, right),
                }
                if !matches!(operator, Operator::And | Operator::Or) || self.plain_type(syntax).is_vector() {
                    self.lint_balancing(left, right);
                }
                self.lint_access(left);
                self.lint_access(right);
            }
            Form::Assign { op, at, target, value } => {
                match op {
                    Some(_) => self.lint_balancing(target, value),
                    None => self.lint_assignment(at, target, value),
                }
                self.lint_access(target);
                self.lint_access(value);
            }
            Form::Conditional { condition, then: Some(then), otherwise } => {
                self.lint_conditional_precedence(condition);
                if self.known_bits(condition).is_none() {
                    self.lint_balancing(then, otherwise);
                    self.lint_access(then);
                    self.lint_access(otherwise);
                }
            }
            Form::Unary(UnaryOperator::AddressOf | UnaryOperator::Dereference, _) => {}
            Form::Unary(_, operand) | Form::Step { operand, .. } => self.lint_access(operand),
            Form::Call(_, ref arguments) => {
                for argument in arguments {
                    if let Subject::Expression(argument) = *argument {
                        self.lint_access(argument);
                    }
                }
            }
            Form::Comma(ref parts) => self.lint_comma(parts),
            Form::Cast(_, operand) => self.lint_cast(operand, self.plain_type(syntax), self.place(syntax)),
            Form::Measure(Measure::Size, Subject::Expression(operand)) => self.lint_sizeof(operand),
            _ => {}
        }
    }

    /// The place that a warning about an expression points to: its operator, if it has two operands.
    fn place(&self, syntax: Syntax) -> Span {
        match *self.form(syntax) {
            Form::Binary { at, .. } | Form::Assign { at, .. } => at,
            Form::Member { member, .. } => member.span,
            _ => self.unparenthesized(syntax).span,
        }
    }

    /// Whether an expression can only be 0 or 1.
    fn is_boolean(&self, syntax: Syntax) -> bool {
        let is_test = matches!(
            self.form(syntax),
            Form::Unary(UnaryOperator::Not, _)
                | Form::Binary { operator: Operator::Compare(_) | Operator::And | Operator::Or, .. }
        );
        self.plain_type(syntax) == if is_test { Type::INT } else { Type::Bool }
    }

    /// How a number is written, if the expression is one and has no parentheses.
    fn digits(&self, syntax: Syntax) -> Option<&str> {
        if let Form::Number(text) = self.ast.expressions[syntax].kind { Some(self.names.text(text)) } else { None }
    }
}
