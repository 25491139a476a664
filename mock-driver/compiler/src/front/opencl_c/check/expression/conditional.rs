//! Checks the operator `?:`.

use super::conversion::rank;
use crate::front::opencl_c::builtins::Builtin;
use crate::front::opencl_c::check::{Checked, Checker, Meaning, Syntax, Value};
use crate::front::opencl_c::tree::{ExpressionKind, LvalueKind, Part};
use crate::front::opencl_c::types::{Qualified, Qualifiers, Space, Type};
use crate::source::Span;
use crate::warning::Warning;

impl Checker<'_> {
    pub fn conditional(
        &mut self,
        condition: Syntax,
        then: Option<Syntax>,
        otherwise: Syntax,
        span: Span,
    ) -> Checked<Value> {
        let condition = self.value(condition);
        let truth = condition.ok().filter(|&it| self.type_of(it).is_testable()).and_then(|it| self.outcome(it));
        let then = then.map(|then| self.skipping(truth == Some(false), |checker| checker.value(then)));
        let otherwise = self.skipping(truth == Some(true), |checker| checker.value(otherwise));
        match then {
            Some(then) => self.choose(condition?, then?, otherwise?, span),
            None => self.or_else(condition?, otherwise?, span),
        }
    }

    /// Checks GNU's `first ?: otherwise`, which evaluates `first` only once.
    fn or_else(&mut self, first: Value, otherwise: Value, span: Span) -> Checked<Value> {
        if self.program.constant(first).is_some() {
            return self.choose(first, first, otherwise, span);
        }
        let ty = Qualified::from(self.type_of(first)).in_space(Space::Private);
        let variable = self.new_variable(None, ty, span);
        let kinds = [LvalueKind::Literal(variable, vec![(0, Part::Value(first))]), LvalueKind::Variable(variable)];
        let [condition, then] = kinds.map(|kind| {
            let lvalue = self.lvalue(kind, ty, span);
            self.read(Meaning::Lvalue(lvalue))
        });
        if ty.ty.is_vector() {
            return self.fail(span, "'?:' without a middle operand is not supported on vectors");
        }
        self.choose(condition?, then?, otherwise, span)
    }

    fn choose(&mut self, condition: Value, then: Value, otherwise: Value, span: Span) -> Checked<Value> {
        let tested = self.type_of(condition);
        if tested.is_numeric() && !tested.has_integers() {
            return self.fail(
                self.span_of(condition),
                format!("used type {} where floating point type is not allowed", self.show(tested)),
            );
        }
        if tested.is_vector() {
            let ty = self.selected_type(tested, self.type_of(then), self.type_of(otherwise), span)?;
            let arguments = vec![self.convert(otherwise, ty), self.convert(then, ty), condition];
            return Ok(self.make(ExpressionKind::Builtin(Builtin::Select, arguments), ty, span));
        }
        let (condition, ty) = (self.condition(condition)?, self.chosen_type(then, otherwise, span)?);
        let [then, otherwise] = [then, otherwise].map(|value| match ty {
            Type::Void => self.make(ExpressionKind::Sequence(Vec::new(), Some(value)), ty, span),
            _ => self.convert(value, ty),
        });
        Ok(match self.program.truth(condition) {
            Some(true) => then,
            Some(false) => otherwise,
            None => self.make(ExpressionKind::Conditional { condition, then, otherwise }, ty, span),
        })
    }

    /// The type of the result when the condition is a vector, which selects each component separately.
    fn selected_type(&mut self, tested: Type, then: Type, otherwise: Type, span: Span) -> Checked<Type> {
        let ty = match then.is_arithmetic() && otherwise.is_arithmetic() {
            true => Type::Vector(std::cmp::max_by_key(then, otherwise, |&ty| rank(ty)).element(), tested.width()),
            false => self.common_type(then, otherwise, span)?,
        };
        if ty.truth() != tested.truth() {
            let types = format!("vector condition type {} and result type {}", self.show(tested), self.show(ty));
            return self.fail(span, format!("{types} do not have the same number and size of elements"));
        }
        Ok(ty)
    }

    /// The type of the result when the condition is a scalar.
    fn chosen_type(&mut self, then: Value, otherwise: Value, span: Span) -> Checked<Type> {
        let (left, right) = (self.type_of(then), self.type_of(otherwise));
        match (left, right) {
            _ if left.is_numeric() && right.is_numeric() => self.common_type(left, right, span),
            _ if left == right && !matches!(left, Type::Image(_) | Type::Sampler) => Ok(left),
            (Type::Void, other) | (other, Type::Void) if !other.is_vector() => Ok(Type::Void),
            (Type::Pointer(_), _) if self.is_null(otherwise) => Ok(left),
            (_, Type::Pointer(_)) if self.is_null(then) => Ok(right),
            (pointer @ Type::Pointer(_), other) | (other, pointer @ Type::Pointer(_)) if other.is_integer() => {
                let types = format!("({} and {})", self.show(left), self.show(right));
                let message = format!("pointer/integer type mismatch in conditional expression {types}");
                self.warn(Warning::ConditionalTypeMismatch, span, message);
                Ok(pointer)
            }
            (Type::Pointer(one), Type::Pointer(other)) => {
                let is_compatible = self.compare_pointers(left, right, span)?;
                let pointers = &self.program.types.pointers;
                let (one, other) = (pointers[one].pointee, pointers[other].pointee);
                if !is_compatible && one.ty != Type::Void && other.ty != Type::Void {
                    let message = format!("pointer type mismatch ({} and {})", self.show(left), self.show(right));
                    self.warn(Warning::PointerTypeMismatch, span, message);
                }
                let space = if one.space().encloses(other.space()) { one.space() } else { other.space() };
                let qualifiers = Qualifiers::in_space(space).union(one.qualifiers).union(other.qualifiers);
                Ok(self
                    .program
                    .types
                    .pointer_to(Qualified { ty: if is_compatible { one.ty } else { Type::Void }, qualifiers }))
            }
            _ => self.fail(span, format!("incompatible operand types ({} and {})", self.show(left), self.show(right))),
        }
    }
}
