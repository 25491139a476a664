//! Warns of comparisons whose result is always the same, or that compare unlike things.

use crate::front::opencl_c::ast::{ExpressionKind as Form, UnaryOperator};
use crate::front::opencl_c::check::expression::conversion::rank;
use crate::front::opencl_c::check::{Checker, Meaning, Syntax};
use crate::front::opencl_c::types::Type;
use crate::ir::eval::holds;
use crate::ir::{Comparison, Scalar};
use crate::source::Span;
use crate::warning::Warning;

impl Checker<'_> {
    pub(super) fn lint_comparison(&mut self, comparison: Comparison, at: Span, left: Syntax, right: Syntax) {
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if let Some((one, other)) = self.named_variable(left).zip(self.named_variable(right))
            && !self.is_skipped
            && !self.place(left).is_from_macro()
            && !self.place(right).is_from_macro()
        {
            let is_array = |syntax| matches!(self.plain_type(syntax), Type::Array(_));
            if is_array(left) && is_array(right) {
                self.warn(Warning::TautologicalCompare, at, "array comparison always evaluates to a constant");
            } else if one == other && !self.plain_type(left).element().is_float() {
                let message = format!("self-comparison always evaluates to {}", holds(comparison, 0, 0));
                self.warn(Warning::TautologicalCompare, at, message);
            }
        }
        let named = |syntax| self.written_type(syntax).filter(|ty| ty.ty.is_integer())?.qualifiers.enumeration;
        if let Some((one, other)) = named(left).zip(named(right)).filter(|pair| pair.0 != pair.1)
            && let Some(names) = self.enum_names(one, other)
        {
            let message = format!("comparison of different enumeration types ('{}' and '{}')", names.0, names.1);
            self.warn(Warning::EnumCompare, at, message);
        }
        for (one, other, is_right) in [(left, right, false), (right, left, true)] {
            if matches!(self.form(one), Form::String(_)) && self.known_bits(other) != Some(0) {
                let message = "result of comparison against a string literal is unspecified";
                self.warn_if_reached(Warning::StringCompare, at, message);
            }
            if is_equality {
                self.lint_null_comparison(one, other, at);
                self.lint_inexact_literal(one, other, comparison == Comparison::NotEqual, at);
            }
            self.lint_range(comparison, at, one, other, is_right);
        }
    }

    fn lint_null_comparison(&mut self, pointer: Syntax, other: Syntax, at: Span) {
        let variable = match *self.form(pointer) {
            Form::Unary(UnaryOperator::AddressOf, operand) => self.named_variable(operand),
            _ if matches!(self.plain_type(pointer), Type::Array(_)) => self.named_variable(pointer),
            _ => None,
        };
        if let Some(name) = variable.and_then(|id| self.program.variables[id].name)
            && matches!(self.fact(other).map(|fact| fact.meaning), Some(Meaning::Value(value)) if self.is_null(value))
            && !at.is_from_macro()
            && !self.place(pointer).is_from_macro()
        {
            let message = format!("the address of '{}' is never a null pointer", self.names.text(name));
            self.warn(Warning::TautologicalPointer, at, message);
        }
    }

    /// Warns if a `float` is tested for equality with a `double` literal that no `float` equals.
    fn lint_inexact_literal(&mut self, literal: Syntax, other: Syntax, result: bool, at: Span) {
        if matches!(self.form(literal), Form::Number(_))
            && (self.plain_type(literal), self.plain_type(other)) == (Type::Scalar(Scalar::F64), Type::FLOAT)
            && self.known_bits(literal).map(f64::from_bits).is_some_and(|value| f64::from(value as f32) != value)
        {
            let reason = "constant cannot be represented exactly in type 'float'";
            self.warn(Warning::LiteralRange, at, format!("floating-point comparison is always {result}; {reason}"));
        }
    }

    /// Warns if every value of the other operand's type compares with a constant in the same way.
    fn lint_range(&mut self, comparison: Comparison, at: Span, constant: Syntax, other: Syntax, is_right: bool) {
        let Some(written) = self.strict_integer(constant) else { return };
        let ty = self.plain_type(other);
        if !ty.is_integer() || matches!(ty, Type::Wide(_)) || self.strict_integer(other).is_some() {
            return;
        }
        let (bits, is_boolean) = (8 * ty.element().size(), self.is_boolean(other));
        let (least, most) = match ty.element().is_signed() {
            _ if is_boolean => (0, 1),
            true => (-1i128 << (bits - 1), (1 << (bits - 1)) - 1),
            false => (0, (1 << bits) - 1),
        };
        let common = std::cmp::max_by_key(ty.promoted(), self.plain_type(constant).promoted(), |&ty| rank(ty));
        let converted = |value: i128| match common {
            Type::Wide(_) => value,
            _ => common.element().wrapped(value),
        };
        // If the common type is unsigned, the negative values move to the top of its range.
        let parts =
            [(least, most.min(-1)), (0, most)].map(|(from, to)| (from <= to).then(|| converted(from)..=converted(to)));
        let (parts, value) = (parts.iter().flatten(), converted(written));
        let is_within = parts.clone().any(|part| part.contains(&value));
        let mut results = parts.flat_map(|part| [*part.start(), *part.end()]).map(|end| match is_right {
            true => holds(comparison, end, value),
            false => holds(comparison, value, end),
        });
        let result = results.next() == Some(true);
        let is_named =
            matches!(self.form(constant), Form::Name(_)) || self.ast.expressions[constant].span.is_from_macro();
        let kind = match is_within {
            _ if results.any(|other| other != result) => return,
            true if !is_boolean || is_named => return,
            true => Warning::TautologicalConstant,
            false => Warning::TautologicalOutOfRange,
        };
        let subject =
            if is_boolean { "boolean expression".into() } else { format!("expression of type {}", self.show(ty)) };
        self.warn_if_reached(
            kind,
            at,
            format!("result of comparison of constant {written} with {subject} is always {result}"),
        );
    }
}
