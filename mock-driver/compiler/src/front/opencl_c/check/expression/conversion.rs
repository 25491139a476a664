//! Checks implicit conversions, casts and vector literals.

use crate::front::common::arena::Id;
use crate::front::opencl_c::ast::{ExpressionKind as Form, TypeName};
use crate::front::opencl_c::check::facts::Constness;
use crate::front::opencl_c::check::{Checked, Checker, Meaning, Syntax, Value};
use crate::front::opencl_c::tree::{ExpressionKind, LvalueKind, Part};
use crate::front::opencl_c::types::{Qualified, Record, Space, Type};
use crate::ir::{Scalar, UnaryOp};
use crate::source::Span;
use crate::warning::Warning;

/// A key that orders types for C's usual arithmetic conversions. Floating types rank above integers, then larger types
/// above smaller ones, and then unsigned types above signed ones.
pub fn rank(ty: Type) -> (bool, bool, usize, bool) {
    let element = ty.element();
    let size = if let Type::Wide(_) = ty { 16 } else { element.size() };
    (element.is_float(), ty != Type::Bool, size, !element.is_signed())
}

/// Why a value is being converted, which decides the wording of a diagnostic.
#[derive(Clone, Copy)]
pub enum Context {
    Assigning,
    Initializing,
    /// Initialising from an item in braces.
    Listing,
    Passing,
    Returning,
}

/// How well a value suits a type, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    AddsQualifiers,
    Promotion,
    Conversion,
    /// A scalar fills every component of a vector.
    Splat,
    // These two draw a warning.
    DiscardsQualifiers,
    IncompatiblePointer,
    // The rest are errors.
    ChangesSpace,
    IntegerAndPointer,
    Incompatible,
}

impl Fit {
    pub fn is_allowed(self) -> bool {
        self <= Self::IncompatiblePointer
    }
}

impl Checker<'_> {
    /// Converts a number or a pointer. The caller must have checked that the conversion is allowed.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        if self.type_of(value) == to {
            value
        } else {
            self.make(ExpressionKind::Convert(value), to, self.span_of(value))
        }
    }

    /// The same as [`convert`](Self::convert), except that `true` fills a vector with -1, as OpenCL C requires.
    fn convert_whole(&mut self, value: Value, to: Type) -> Value {
        if self.type_of(value) != Type::Bool || !to.is_vector() {
            return self.convert(value, to);
        }
        let one = self.convert(value, Type::INT);
        let minus_one = self.make(ExpressionKind::Unary(UnaryOp::Negate, one), Type::INT, self.span_of(value));
        self.convert(minus_one, to)
    }

    /// Whether a value is a null pointer constant: an integer zero, or a zero that is cast to plain `void *`.
    pub fn is_null(&self, value: Value) -> bool {
        let ty = self.type_of(value);
        let is_plain_void = |to: Qualified| to.ty == Type::Void && to.space() == self.dialect.default_space;
        let is_strict = || self.facts.origin(value).is_none_or(|syntax| self.constness(syntax) == Constness::Integer);
        self.program.truth(value) == Some(false)
            && ((ty.is_integer() && is_strict()) || self.program.types.pointee(ty).is_some_and(is_plain_void))
    }

    pub fn fit(&self, value: Value, to: Type) -> Fit {
        let (from, types) = (self.type_of(value), &self.program.types);
        match (from, to) {
            (Type::Void, _) => Fit::Incompatible,
            _ if from == to => Fit::Exact,
            (Type::FLOAT, Type::Scalar(Scalar::F64)) => Fit::Promotion,
            (_, Type::INT) if from.promoted() == to => Fit::Promotion,
            _ if from.is_arithmetic() && to.is_arithmetic() => Fit::Conversion,
            _ if from.is_arithmetic() && to.is_vector() => Fit::Splat,
            (Type::Pointer(_), Type::Bool) => Fit::Conversion,
            (_, Type::Pointer(_)) if self.is_null(value) => Fit::Conversion,
            (Type::Pointer(from), Type::Pointer(to)) => {
                self.pointer_fit(types.pointers[from].pointee, types.pointers[to].pointee)
            }
            (Type::INT | Type::UINT, Type::Sampler) if self.program.integer(value).is_some() => Fit::Conversion,
            (_, Type::Event) if self.program.integer(value) == Some(0) => Fit::Conversion,
            _ if (from.is_pointer() && to.is_integer()) || (from.is_integer() && to.is_pointer()) => {
                Fit::IntegerAndPointer
            }
            _ => Fit::Incompatible,
        }
    }

    fn pointer_fit(&self, from: Qualified, to: Qualified) -> Fit {
        let types = &self.program.types;
        let inner = |ty: Qualified| {
            std::iter::successors(types.pointee(ty.ty), |inner| types.pointee(inner.ty)).map(Qualified::space)
        };
        let is_compatible = types.compatible(from.ty, to.ty);
        if !to.space().encloses(from.space()) || inner(from).zip(inner(to)).any(|(from, to)| from != to) {
            Fit::ChangesSpace
        } else if !is_compatible && from.ty != Type::Void && to.ty != Type::Void {
            Fit::IncompatiblePointer
        } else if !to.qualifiers.covers(from.qualifiers) {
            Fit::DiscardsQualifiers
        } else if is_compatible {
            Fit::AddsQualifiers
        } else {
            Fit::Conversion
        }
    }

    /// Converts a value as an assignment does, with a warning or an error if it does not suit the type.
    pub fn implicit(&mut self, value: Value, to: Type, context: Context) -> Checked<Value> {
        let fit = match (to, context) {
            // A zero may initialise an event or be passed for one, but clang does not let it be assigned.
            (Type::Event, Context::Assigning) if self.type_of(value) != to => Fit::Incompatible,
            _ => self.fit(value, to),
        };
        if fit > Fit::Splat {
            self.report_misfit(value, to, fit, context)?;
        }
        if let Some(syntax) = self.facts.origin(value).filter(|_| fit != Fit::Exact) {
            self.lint_conversion(syntax, to, context);
        }
        Ok(self.convert_whole(value, to))
    }

    fn report_misfit(&mut self, value: Value, to: Type, fit: Fit, context: Context) -> Checked<()> {
        let kinds = if to.is_pointer() { "integer to pointer" } else { "pointer to integer" };
        let size = |ty| self.program.types.pointee(ty).filter(|to| to.ty.is_integer()).map(|to| rank(to.ty).2);
        let kind = match fit {
            Fit::DiscardsQualifiers => Warning::DiscardsQualifiers,
            _ if size(to).is_some() && size(to) == size(self.type_of(value)) => Warning::PointerSign,
            _ => Warning::IncompatiblePointerTypes,
        };
        let (from, to) = (self.show(self.type_of(value)), self.show(to));
        let of = if fit == Fit::Incompatible { "incompatible " } else { "" };
        let action = match context {
            Context::Assigning => format!("assigning to {to} from {of}type {from}"),
            Context::Initializing | Context::Listing => {
                format!("initializing {to} with an expression of {of}type {from}")
            }
            Context::Passing => format!("passing {from} to parameter of {of}type {to}"),
            Context::Returning => format!("returning {from} from a function with {of}result type {to}"),
        };
        let message = match fit {
            Fit::DiscardsQualifiers => action + " discards qualifiers",
            Fit::IncompatiblePointer => format!("incompatible pointer types {action}"),
            Fit::ChangesSpace => action + " changes address space of pointer",
            Fit::IntegerAndPointer => format!("incompatible {kinds} conversion {action}"),
            _ => action,
        };
        if !fit.is_allowed() {
            return self.fail(self.span_of(value), message);
        }
        self.warn(kind, self.span_of(value), message);
        Ok(())
    }

    pub fn cast(&mut self, type_name: Id<TypeName>, operand: Syntax, span: Span) -> Checked<Meaning> {
        let to = self.type_name(type_name)?;
        let value = match self.ast.expressions[operand].kind {
            Form::List(_) => return self.compound_literal(to, operand, span).map(Meaning::Lvalue),
            Form::Parenthesized(inner) if to.ty.is_vector() => match &self.ast.expressions[inner].kind {
                Form::Comma(parts) => self.vector_of_parts(to.ty, parts, span)?,
                _ => {
                    let only = self.value(inner)?;
                    if self.type_of(only).is_arithmetic() {
                        self.convert(only, Type::Scalar(to.ty.element()))
                    } else {
                        only
                    }
                }
            },
            _ => self.value(operand)?,
        };
        self.cast_to_union(value, to.ty, span).unwrap_or_else(|| self.explicit(value, to.ty, span)).map(Meaning::Value)
    }

    /// Checks GNU's cast to a union that has a member of the value's type, or gives `None` for any other cast.
    fn cast_to_union(&mut self, value: Value, to: Type, span: Span) -> Option<Checked<Value>> {
        let (Type::Record(id), from, types) = (to, self.type_of(value), &self.program.types) else { return None };
        let Record { is_union, members, .. } = &types.records[id];
        let is_member = *is_union && members.iter().any(|member| types.compatible(member.ty.ty, from));
        (is_member && self.flow.function.is_some()).then(|| {
            let ty = Qualified::from(to).in_space(Space::Private);
            let literal = LvalueKind::Literal(self.new_variable(None, ty, span), vec![(0, Part::Value(value))]);
            let literal = self.lvalue(literal, ty, span);
            self.read(Meaning::Lvalue(literal))
        })
    }

    fn explicit(&mut self, value: Value, to: Type, span: Span) -> Checked<Value> {
        let (from, types) = (self.type_of(value), &self.program.types);
        if to == Type::Void {
            return Ok(self.make(ExpressionKind::Sequence(Vec::new(), Some(value)), to, span));
        }
        if let Some((source, target)) = types.pointee(from).zip(types.pointee(to))
            && !source.space().encloses(target.space())
            && !target.space().encloses(source.space())
        {
            return self.fail(
                span,
                format!("casting {} to type {} changes address space of pointer", self.show(from), self.show(to)),
            );
        }
        if self.fit(value, to) == Fit::Incompatible || to == Type::Sampler {
            let hint = if from.is_vector() && to.is_vector() { "; use a convert_ or an as_ function" } else { "" };
            return self.fail(span, format!("invalid conversion from {} to {}{hint}", self.show(from), self.show(to)));
        }
        self.require_half(to, "casting to", span)?;
        Ok(self.convert_whole(value, to))
    }

    /// Checks a vector literal, whose parts are scalars and smaller vectors.
    pub fn vector_of_parts(&mut self, ty: Type, parts: &[Syntax], span: Span) -> Checked<Value> {
        let mut values = self.all_values(parts.iter().copied())?;
        for value in &mut values {
            let part = Type::number(ty.element(), self.type_of(*value).width());
            *value = self.implicit(*value, part, Context::Initializing)?;
        }
        let wanted = ty.width();
        let given = values.iter().map(|&value| usize::from(self.type_of(value).width())).sum::<usize>();
        if given != usize::from(wanted) {
            let amount = if given < wanted.into() { "few" } else { "many" };
            return self.fail(
                span,
                format!("too {amount} elements in vector initialization (expected {wanted} elements, have {given})"),
            );
        }
        Ok(self.make(ExpressionKind::Vector(values), ty, span))
    }

    /// Checks a call of an `as_` function, such as `as_int`, which reads the same bytes as another type.
    pub fn reinterpret(&mut self, value: Value, to: Type, span: Span) -> Checked<Value> {
        let (from, types) = (self.type_of(value), &self.program.types);
        let has_bits = |ty: Type| matches!(ty, Type::Scalar(_) | Type::Vector(..) | Type::Pointer(_));
        if !has_bits(from) || !has_bits(to) || types.size(from) != types.size(to) {
            return self.fail(
                span,
                format!("invalid reinterpretation: sizes of {} and {} must match", self.show(to), self.show(from)),
            );
        }
        Ok(self.make(ExpressionKind::Reinterpret(value), to, span))
    }
}
