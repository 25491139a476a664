//! Warns of values that are computed and then dropped.

use crate::front::common::operator::Operator;
use crate::front::opencl_c::ast::{ExpressionKind as Form, StatementKind};
use crate::front::opencl_c::check::{Checker, Meaning, Syntax};
use crate::front::opencl_c::tree::ExpressionKind;
use crate::front::opencl_c::types::Type;
use crate::warning::Warning;

/// How deep the search goes into the operands of `&&`, `||`, `?:` and the comma before it gives up.
const DEPTH: u32 = 8;

/// Why it is suspicious to drop a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dropped {
    Value,
    Comparison,
    /// The result of a function that does nothing else.
    Computation,
    /// The result of a function that has the attribute `warn_unused_result`.
    Result,
}

impl Checker<'_> {
    /// Looks at an expression that is a statement.
    pub fn lint_unused(&mut self, syntax: Syntax) {
        self.report_dropped(syntax, "expression result unused");
    }

    pub(super) fn lint_comma(&mut self, parts: &[Syntax]) {
        for (index, &part) in parts[..parts.len() - 1].iter().enumerate() {
            if index == 0 || !self.is_zero(part) {
                self.report_dropped(part, "left operand of comma operator has no effect");
            }
        }
    }

    fn report_dropped(&mut self, syntax: Syntax, message: &str) {
        let Some((dropped, culprit)) = self.dropped(syntax, DEPTH) else { return };
        let span = self.place(culprit);
        match dropped {
            Dropped::Result => {
                let message = "ignoring return value of function declared with 'warn_unused_result' attribute";
                self.warn(Warning::UnusedResult, span, message);
            }
            // A macro may be meant for use both as a value and as a statement.
            _ if span.is_from_macro_body() || self.place(syntax).is_from_macro_body() => {}
            Dropped::Comparison => self.warn(Warning::UnusedComparison, span, "comparison result unused"),
            Dropped::Computation => {
                self.warn(
                    Warning::UnusedValue,
                    span,
                    "ignoring return value of function declared with const or pure attribute",
                );
            }
            Dropped::Value => self.warn_if_reached(Warning::UnusedValue, span, message),
        }
    }

    /// Whether an expression is a literal 0, which macros put last after a comma to hide a value.
    fn is_zero(&self, syntax: Syntax) -> bool {
        matches!(self.form(syntax), Form::Number(_)) && self.known_integer(syntax) == Some(0)
    }

    /// Says why an expression's value should not be dropped, and which part of the expression is at fault.
    fn dropped(&self, syntax: Syntax, depth: u32) -> Option<(Dropped, Syntax)> {
        let (ty, depth) = (self.written_type(syntax)?, depth.checked_sub(1)?);
        let dropped = match *self.form(syntax) {
            Form::Assign { .. } | Form::Step { .. } | Form::Generic(..) => return None,
            Form::Comma(ref parts) => return self.dropped(*parts.last().filter(|&&last| !self.is_zero(last))?, depth),
            Form::Conditional { then, otherwise, .. } => {
                return self.dropped(then?, depth).and(self.dropped(otherwise, depth));
            }
            Form::Block(ref statements) => match self.ast.statements[*statements.last()?].kind {
                StatementKind::Expression(last) if !self.place(syntax).is_from_macro() => {
                    return self.dropped(last, depth);
                }
                _ => return None,
            },
            _ if ty.ty == Type::Void || (ty.qualifiers.is_volatile && !ty.ty.is_aggregate()) => return None,
            Form::Binary { operator: Operator::And | Operator::Or, left, right, .. } => {
                self.dropped(left, depth).and(self.dropped(right, depth)).map(|_| Dropped::Value)?
            }
            Form::Binary { operator: Operator::Compare(_), .. } => Dropped::Comparison,
            Form::Call(..) => {
                let Meaning::Value(value) = self.fact(syntax)?.meaning else { return None };
                match self.program.expressions[value].kind {
                    ExpressionKind::Builtin(builtin, _) if builtin.only_computes() => Dropped::Computation,
                    ExpressionKind::Call(id, _) if self.program.functions[id].traits.must_be_used => Dropped::Result,
                    ExpressionKind::Call(id, _) if self.program.functions[id].traits.only_computes => {
                        Dropped::Computation
                    }
                    _ => return None,
                }
            }
            _ => Dropped::Value,
        };
        Some((dropped, syntax))
    }
}
