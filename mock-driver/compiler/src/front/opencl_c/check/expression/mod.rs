//! Checks expressions. This file hands each kind to its own code, and itself checks names, literals, `sizeof` and the
//! like.

mod call;
mod conditional;
pub mod conversion;
mod intrinsic;
mod lvalue;
mod operator;
mod printf;

use super::facts::Constness;
use super::{Checked, Checker, Entity, Meaning, Reported, Syntax, Value};
use crate::front::common::arena::Id;
use crate::front::common::literal::{self, FloatSuffix, Number};
use crate::front::common::token::Symbol;
use crate::front::opencl_c::ast::{self, Designator, ExpressionKind as Form, Measure, Subject, TypeName};
use crate::front::opencl_c::tree::{Data, Definition, ExpressionKind, LvalueKind, Statement};
use crate::front::opencl_c::types::{Qualified, Space, Type};
use crate::front::opencl_c::{builtins, unknown};
use crate::ir::{Scalar, float_bits};
use crate::source::Span;
use crate::target::Version;
use crate::warning::Warning;

impl<'a> Checker<'a> {
    pub fn expression(&mut self, syntax: Syntax) -> Checked<Meaning> {
        let (syntax, expression) = (self.innermost(syntax), self.unparenthesized(syntax));
        let meaning = self.nested(expression.span, |checker| checker.meaning(syntax, expression))?;
        self.note_expression(syntax, meaning);
        self.lint(syntax);
        Ok(meaning)
    }

    /// The expression within any parentheses.
    pub fn innermost(&self, mut syntax: Syntax) -> Syntax {
        while let Form::Parenthesized(inner) = self.ast.expressions[syntax].kind {
            syntax = inner;
        }
        syntax
    }

    pub fn unparenthesized(&self, syntax: Syntax) -> &'a ast::Expression {
        &self.ast.expressions[self.innermost(syntax)]
    }

    fn meaning(&mut self, syntax: Syntax, expression: &'a ast::Expression) -> Checked<Meaning> {
        let span = expression.span;
        let value = match expression.kind {
            Form::Name(name) => return self.name(name, span),
            Form::String(_) => return self.string_bytes(syntax).and_then(|bytes| self.string(bytes, span)),
            Form::Unary(operator, operand) => return self.unary(operator, operand, span),
            Form::Cast(ty, operand) => return self.cast(ty, operand, span),
            Form::Subscript(base, index) => return self.subscript(base, index, span),
            Form::Member { base, member, is_arrow } => return self.select_member(base, member, is_arrow, span),
            Form::Generic(control, ref associations) => return self.generic_selection(control, associations, span),
            Form::Invalid | Form::Parenthesized(_) => Err(Reported),
            Form::List(_) => self.fail(span, "expected expression"),
            Form::Number(text) => self.number(text, span),
            Form::Character(text) => self.character(text, span),
            Form::Boolean(value) => Ok(self.constant(value.into(), Type::Bool, span)),
            Form::Comma(ref parts) => self.comma(parts, span),
            Form::Step { op, is_postfix, operand } => self.step(op, is_postfix, operand, span),
            Form::Binary { operator, at, left, right } => self.binary(operator, at, left, right, span),
            Form::Assign { op, at, target, value } => self.assignment(op, at, target, value, span),
            Form::Conditional { condition, then, otherwise } => self.conditional(condition, then, otherwise, span),
            Form::Call(callee, ref arguments) => self.call(callee, arguments, span),
            Form::Measure(measure, subject) => self.measure(measure, subject, span),
            Form::OffsetOf(ty, ref path) => self.offset_of(ty, path, span),
            Form::Block(ref statements) => self.statement_expression(statements, span),
        };
        value.map(Meaning::Value)
    }

    /// Checks an expression and gives its value. An lvalue is read, and an array becomes a pointer to its first
    /// element.
    pub fn value(&mut self, syntax: Syntax) -> Checked<Value> {
        let meaning = self.expression(syntax)?;
        self.read(meaning).inspect(|&value| self.facts.note_origin(value, syntax))
    }

    /// The same as [`value`](Self::value), for an expression that is not a part of another.
    pub fn full_value(&mut self, syntax: Syntax) -> Checked<Value> {
        self.value(syntax).inspect(|_| self.lint_access(syntax))
    }

    /// Checks every expression, even after one of them has an error, so that all their errors are reported.
    pub fn all_values(&mut self, syntax: impl IntoIterator<Item = Syntax>) -> Checked<Vec<Value>> {
        syntax.into_iter().map(|syntax| self.value(syntax)).collect::<Vec<_>>().into_iter().collect()
    }

    /// The value of an integer that must be at least as constant as `needed` says.
    pub fn integer_constant(&mut self, syntax: Syntax, needed: Constness) -> Checked<i128> {
        let value = self.wanting_constant(|checker| checker.value(syntax))?;
        let span = self.ast.expressions[syntax].span;
        let integer = self.program.integer(value).filter(|_| self.constness(syntax) <= needed);
        integer.ok_or_else(|| self.error(span, "expression is not an integer constant expression"))
    }

    pub fn static_assertion(&mut self, condition: Syntax, message: Option<Syntax>) -> Checked<()> {
        if self.integer_constant(condition, Constness::Integer)? != 0 {
            return Ok(());
        }
        let message = message.map(|message| self.string_bytes(message)).transpose()?;
        let reason = message.map(|bytes| format!(": {}", String::from_utf8_lossy(&bytes))).unwrap_or_default();
        self.fail(self.ast.expressions[condition].span, format!("static assertion failed{reason}"))
    }

    fn name(&mut self, name: Symbol, span: Span) -> Checked<Meaning> {
        match self.ordinary.get(name) {
            Some(Entity::Variable(id)) => {
                self.program.variables[id].is_used = true;
                Ok(Meaning::Lvalue(self.lvalue(LvalueKind::Variable(id), self.program.variables[id].ty, span)))
            }
            Some(Entity::Enumerator(value, _)) => {
                Ok(Meaning::Value(self.make(ExpressionKind::Convert(value), self.type_of(value), span)))
            }
            Some(Entity::Function(_)) => self.fail(span, "taking address of function is not allowed"),
            Some(Entity::Typedef { .. }) => {
                self.fail(span, format!("unexpected type name '{}': expected expression", self.names.text(name)))
            }
            Some(Entity::Invalid) => Err(Reported),
            None => self.predeclared(self.names.text(name), span),
        }
    }

    fn predeclared(&mut self, name: &str, span: Span) -> Checked<Meaning> {
        if let Some(value) = self.dialect.predeclared_constant(name) {
            return Ok(Meaning::Value(self.constant(value, Type::INT, span)));
        }
        match (name, self.flow.function) {
            ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                self.string(self.names.text(function).into(), span)
            }
            _ if builtins::find(name, None, &self.dialect).is_some() => {
                self.fail(span, "taking address of function is not allowed")
            }
            _ => Err(self.undeclared(name, span)),
        }
    }

    pub fn undeclared(&mut self, name: &str, span: Span) -> Reported {
        if self.diagnostics.is_full() {
            return Reported;
        }
        let declared = self.ordinary.names().filter(|entry| !matches!(entry.1, Entity::Invalid));
        let message = unknown::identifier(name, &self.dialect, declared.map(|entry| self.names.text(entry.0)));
        self.error(span, message)
    }

    fn number(&mut self, text: Symbol, span: Span) -> Checked<Value> {
        let (value, suffix) =
            match literal::number(self.names.text(text)).map_err(|message| self.error(span, message))? {
                Number::Integer(integer) => {
                    let element = Scalar::integer_of_size(if integer.long { 8 } else { 4 }, !integer.unsigned);
                    let ty = if integer.long_long { Type::Wide(element) } else { Type::Scalar(element) };
                    return Ok(self.constant(integer.value, ty, span));
                }
                Number::Float(value, suffix) => (value, suffix),
            };
        let has_double = self.dialect.has_double && (self.double_enabled || self.dialect.version >= Version::V1_2);
        let element = match suffix {
            FloatSuffix::Half => Scalar::F16,
            FloatSuffix::Float => Scalar::F32,
            FloatSuffix::None if self.dialect.options.single_precision_constant => Scalar::F32,
            FloatSuffix::None | FloatSuffix::Long if has_double => Scalar::F64,
            FloatSuffix::None | FloatSuffix::Long => {
                self.warn(
                    Warning::Other,
                    span,
                    "double precision constant requires cl_khr_fp64, casting to single precision",
                );
                Scalar::F32
            }
        };
        self.require_half(Type::Scalar(element), "a constant of", span)?;
        let bits = float_bits(value, element);
        let ty = if (suffix, element) == (FloatSuffix::Long, Scalar::F64) {
            Type::Wide(element)
        } else {
            Type::Scalar(element)
        };
        self.lint_magnitude(text, value, suffix, span);
        Ok(self.constant(bits, ty, span))
    }

    fn character(&mut self, text: Symbol, span: Span) -> Checked<Value> {
        let value = literal::character(self.names.text(text)).map_err(|message| self.error(span, message))?;
        self.lint_escapes(text, span);
        if literal::string(self.names.text(text)).is_ok_and(|bytes| !matches!(bytes.len(), 1 | 4)) {
            self.warn(Warning::Multichar, span, "multi-character character constant");
        }
        Ok(self.constant(value as u64, Type::INT, span))
    }

    /// The bytes of a string literal, without the closing NUL.
    pub fn string_bytes(&mut self, syntax: Syntax) -> Checked<Vec<u8>> {
        let ast::Expression { kind: Form::String(parts), span } = self.unparenthesized(syntax) else {
            return self.fail(self.ast.expressions[syntax].span, "expected string literal");
        };
        parts.iter().for_each(|&part| self.lint_escapes(part, *span));
        let parts: Result<Vec<_>, _> = parts.iter().map(|&part| literal::string(self.names.text(part))).collect();
        parts.map(|parts| parts.concat()).map_err(|message| self.error(*span, message))
    }

    fn string(&mut self, mut bytes: Vec<u8>, span: Span) -> Checked<Meaning> {
        bytes.push(0);
        let ty = Qualified::from(self.array_of(Type::CHAR, Some(bytes.len() as u64), span)?).in_space(Space::Constant);
        let variable = self.new_variable(None, ty, span);
        self.program.variables[variable].definition = Definition::Data(Data { bytes, relocations: Vec::new() });
        Ok(Meaning::Lvalue(self.lvalue(LvalueKind::Variable(variable), ty, span)))
    }

    fn comma(&mut self, parts: &[Syntax], span: Span) -> Checked<Value> {
        let mut values = self.all_values(parts.iter().copied())?;
        let last = values.pop().ok_or(Reported)?;
        values.retain(|&value| self.program.constant(value).is_none());
        if values.is_empty() {
            return Ok(last);
        }
        let statements = values.into_iter().map(Statement::Evaluate).collect();
        Ok(self.make(ExpressionKind::Sequence(statements, Some(last)), self.type_of(last), span))
    }

    fn measure(&mut self, measure: Measure, subject: Subject, span: Span) -> Checked<Value> {
        let ty = self.subject_type(subject)?;
        self.require_complete(ty.ty, "cannot take the size or alignment of an", span)?;
        Ok(match measure {
            Measure::Size => self.constant(self.program.types.size(ty.ty), Type::ULONG, span),
            Measure::Alignment => self.constant(self.program.types.align(ty).into(), Type::ULONG, span),
            Measure::VectorStep if ty.ty.is_numeric() => {
                self.constant(ty.ty.width().next_power_of_two().into(), Type::INT, span)
            }
            Measure::VectorStep => {
                return self.fail(
                    span,
                    format!("'vec_step' requires built-in scalar or vector type, {} invalid", self.show(ty.ty)),
                );
            }
        })
    }

    fn offset_of(&mut self, ty: Id<TypeName>, mut path: &'a [Designator], span: Span) -> Checked<Value> {
        let (mut ty, mut total) = (self.type_name(ty)?.ty, 0u64);
        while !path.is_empty() {
            let (index, _, rest) = self.designate(ty, path, span)?;
            let (child, offset) = self.program.types.child(ty, index);
            (ty, total, path) = (child, total.wrapping_add(offset), rest);
        }
        Ok(self.constant(total, Type::ULONG, span))
    }

    fn generic_selection(
        &mut self,
        control: Syntax,
        associations: &[(Option<Id<TypeName>>, Syntax)],
        span: Span,
    ) -> Checked<Meaning> {
        let control = self.skipping(true, |checker| checker.value(control)).map(|value| self.type_of(value))?;
        let mut chosen = associations.iter().find(|association| association.0.is_none());
        for association in associations {
            let ty = association.0.map(|ty| self.type_name(ty)).transpose()?;
            if ty.is_some_and(|ty| !ty.qualifiers.is_const && self.program.types.compatible(ty.ty, control)) {
                chosen = Some(association);
            }
        }
        match chosen {
            Some(association) => self.expression(association.1),
            None => self.fail(
                span,
                format!(
                    "controlling expression type {} not compatible with any generic association type",
                    self.show(control)
                ),
            ),
        }
    }
}
