//! Warns of operators that probably do not compute what was meant.

use crate::front::common::operator::Operator;
use crate::front::opencl_c::ast::{Base, ExpressionKind as Form, Measure, Subject, TypeName, UnaryOperator};
use crate::front::opencl_c::check::{Checker, Entity, Syntax};
use crate::front::opencl_c::types::Type;
use crate::ir::BinaryOp;
use crate::source::Span;
use crate::warning::Warning;

impl Checker<'_> {
    pub(super) fn lint_arithmetic(&mut self, op: BinaryOp, at: Span, left: Syntax, right: Syntax, ty: Type) {
        let is_string = |syntax| matches!(self.form(syntax), Form::String(_));
        match op {
            BinaryOp::Add if is_string(left) || is_string(right) => {
                self.warn(Warning::StringPlusInt, at, "adding an integer to a string does not append to the string");
            }
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => self.lint_overflow(op, at, left, right, ty),
            BinaryOp::Divide => self.lint_size_quotient(at, left, right),
            BinaryOp::Xor => self.lint_power(at, left, right),
            _ => {}
        }
    }

    fn lint_overflow(&mut self, op: BinaryOp, at: Span, left: Syntax, right: Syntax, ty: Type) {
        let (Type::INT | Type::LONG, Some(x)) = (ty, self.known_integer(left)) else { return };
        let Some(y) = self.known_integer(right).filter(|_| !self.is_skipped) else { return };
        let exact = match op {
            BinaryOp::Add => x + y,
            BinaryOp::Subtract => x - y,
            _ => x * y,
        };
        let wrapped = ty.element().wrapped(exact);
        if wrapped != exact {
            let message = format!("overflow in expression; result is {wrapped} with type {}", self.show(ty));
            self.warn(Warning::IntegerOverflow, at, message);
        }
    }

    /// Warns of `2 ^ 8` and `10 ^ 3`.
    fn lint_power(&mut self, at: Span, left: Syntax, right: Syntax) {
        let is_decimal = |digits: &&str| !digits.starts_with('0') || digits.len() == 1;
        if let Some(base @ ("2" | "10")) = self.digits(left)
            && let Some(exponent) = self.digits(right).filter(is_decimal)
            && !at.is_from_macro()
            && !(self.place(left).is_from_macro() && self.place(right).is_from_macro())
        {
            let meant = if base == "2" { "1 << " } else { "1e" };
            let message = format!("'{base} ^ {exponent}' is an exclusive or; did you mean '{meant}{exponent}'?");
            self.warn(Warning::XorUsedAsPow, at, message);
        }
    }

    pub(super) fn lint_logical(&mut self, operator: Operator, at: Span, left: Syntax, right: Syntax) {
        let is_plain = |syntax| self.plain_type(syntax).is_integer() && self.plain_type(syntax) != Type::Bool;
        if let Some(value) = self.known_integer(right)
            && is_plain(left)
            && !at.is_from_macro()
            && (!matches!(value, 0 | 1) || (is_plain(right) && !self.place(right).is_from_macro()))
        {
            let operator = if operator == Operator::And { "&&" } else { "||" };
            self.warn(
                Warning::ConstantLogicalOperand,
                at,
                format!("use of logical '{operator}' with constant operand"),
            );
        }
    }

    pub(super) fn lint_assignment(&mut self, at: Span, target: Syntax, value: Syntax) {
        if let Some(ty) = self.written_type(target) {
            self.lint_enum_conversion(value, ty);
        }
        if let Form::Unary(UnaryOperator::Minus | UnaryOperator::Plus, operand) = self.ast.expressions[value].kind
            && !at.is_from_macro()
            && let Some(text) = self.sources.between(at, self.ast.expressions[operand].span)
            && text.starts_with(['-', '+'])
            && text.ends_with([' ', '\t'])
        {
            let message =
                format!("use of unary operator that may be intended as compound assignment ({}=)", &text[..1]);
            self.warn(Warning::Other, at, message);
        }
    }

    pub(super) fn lint_sizeof(&mut self, operand: Syntax) {
        let (span, is_array) = (self.place(operand), |syntax| matches!(self.plain_type(syntax), Type::Array(_)));
        if self.fact(operand).is_some_and(|fact| fact.uses.stores) && !span.is_from_macro() {
            self.warn(
                Warning::UnevaluatedExpression,
                span,
                "expression with side effects has no effect in an unevaluated context",
            );
        } else if self.named_variable(operand).is_some_and(|id| self.flow.array_parameters.contains(&id)) {
            self.warn(
                Warning::SizeofArrayArgument,
                span,
                "sizeof on array function parameter will return the size of a pointer",
            );
        } else if let Form::Binary { left, right, .. } = *self.form(operand)
            && self.plain_type(operand).is_pointer()
            && (is_array(left) || is_array(right))
        {
            self.warn(Warning::SizeofArrayDecay, span, "sizeof on pointer operation will return the size of a pointer");
        }
    }

    /// Warns of `sizeof a / sizeof b` if it looks like the length of an array and is not.
    fn lint_size_quotient(&mut self, at: Span, left: Syntax, right: Syntax) {
        let (Form::Measure(Measure::Size, Subject::Expression(whole)), Form::Measure(Measure::Size, part)) =
            (&self.ast.expressions[left].kind, &self.ast.expressions[right].kind)
        else {
            return;
        };
        let (ty, types) = (self.plain_type(*whole), &self.program.types);
        let divisor = self.known_integer(right);
        let is_size_of = |ty: Type| divisor == Some(types.size(ty).into());
        let is_element = |element: Type| match *part {
            Subject::Expression(part) => self.plain_type(part) == element,
            Subject::Type(id) => {
                let TypeName { specifiers, declarator } = &self.ast.type_names[id];
                let named = match specifiers.base {
                    Base::Basic(ty) => Some(ty),
                    Base::Named(name) => match self.ordinary.get(name.symbol) {
                        Some(Entity::Typedef { ty, .. }) => Some(ty.ty),
                        _ => self.dialect.predeclared_type(self.text(name)),
                    },
                    _ => None,
                };
                declarator.derivations.is_empty() && named == Some(element)
            }
        };
        if types.pointee(ty).is_some_and(|to| !to.ty.is_pointer() && is_element(to.ty)) {
            self.warn(
                Warning::SizeofPointerDiv,
                at,
                "'sizeof' will return the size of the pointer, not the array itself",
            );
        } else if let Some((element, _)) = types.array(ty)
            && !matches!(element, Type::Array(_))
            && types.size(element) > 1
            && !is_size_of(element)
        {
            self.warn(Warning::SizeofArrayDiv, at, "expression does not compute the number of elements in this array");
        }
    }
}
