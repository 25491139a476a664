//! Warns of conversions that change a constant's value, or that lose a part of a pointer.

use crate::front::common::arena::Id;
use crate::front::opencl_c::ast::{ExpressionKind as Form, UnaryOperator};
use crate::front::opencl_c::check::expression::conversion::{Context, rank};
use crate::front::opencl_c::check::{Checker, Syntax};
use crate::front::opencl_c::types::{Enumeration, Qualified, Type};
use crate::ir::{Rounding, eval, float_value};
use crate::source::Span;
use crate::warning::Warning;
use smallvec::{SmallVec, smallvec};

impl Checker<'_> {
    /// Looks at an expression that is converted as by assignment. Each arm of a `?:` counts as converted on its own.
    pub fn lint_conversion(&mut self, syntax: Syntax, to: Type, context: Context) {
        let mut waiting: SmallVec<[_; 4]> = smallvec![syntax];
        while let Some(syntax) = waiting.pop() {
            match *self.form(syntax) {
                Form::Conditional { condition, then: Some(then), otherwise } if to.is_numeric() => {
                    let truth = self.known_bits(condition).map(|bits| bits != 0);
                    waiting.extend((truth != Some(true)).then_some(otherwise));
                    waiting.extend((truth != Some(false)).then_some(then));
                }
                _ if to.is_pointer() => self.lint_to_pointer(syntax, to),
                _ if !to.is_numeric() => {}
                _ if to.element().is_float() => self.lint_to_float(syntax, to),
                _ if self.plain_type(syntax).is_integer() => self.lint_narrowing(syntax, to, context),
                _ => self.lint_float_literal(syntax, to),
            }
        }
    }

    /// Looks at two operands that the usual arithmetic conversions bring to one type.
    pub(super) fn lint_balancing(&mut self, left: Syntax, right: Syntax) {
        let common = std::cmp::max_by_key(self.plain_type(left), self.plain_type(right), |&ty| rank(ty));
        if common.is_numeric() && common.element().is_float() {
            self.lint_to_float(left, common);
            self.lint_to_float(right, common);
        }
    }

    fn changes(&self, syntax: Syntax, to: Type, old: impl std::fmt::Display, new: i128) -> String {
        let (from, to) = (self.show(self.plain_type(syntax)), self.show(to));
        format!("implicit conversion from {from} to {to} changes value from {old} to {new}")
    }

    fn lint_narrowing(&mut self, syntax: Syntax, to: Type, context: Context) {
        let (Some(value), Type::Scalar(element) | Type::Vector(element, _)) = (self.known_integer(syntax), to) else {
            return;
        };
        let (bits, new) = (8 * element.size(), element.wrapped(value));
        // A value whose bits all fit may be meant as a pattern of bits, unless it is a signed decimal one.
        let is_pattern = !element.is_signed()
            || !self.plain_type(syntax).element().is_signed()
            || self.digits(self.innermost(syntax)).is_some_and(|digits| digits.starts_with('0'))
            || (bits == 8 && matches!(context, Context::Listing));
        if new != value && !(is_pattern && (-1 << (bits - 1)..1 << bits).contains(&value)) {
            self.warn_if_reached(Warning::ConstantConversion, self.place(syntax), self.changes(syntax, to, value, new));
        }
    }

    fn lint_to_float(&mut self, syntax: Syntax, to: Type) {
        let Some(value) = self.strict_integer(syntax).filter(|_| !matches!(to, Type::Wide(_))) else { return };
        let from = self.plain_type(syntax).element();
        let rounded = eval::convert(value as u64 & from.mask(), from, to.element(), false, Rounding::NearestEven);
        let new = float_value(rounded, to.element()) as i128;
        if new != value {
            self.warn_if_reached(Warning::IntFloatConversion, self.place(syntax), self.changes(syntax, to, value, new));
        }
    }

    fn lint_float_literal(&mut self, syntax: Syntax, to: Type) {
        let unsigned = match *self.form(syntax) {
            Form::Unary(UnaryOperator::Minus | UnaryOperator::Plus, operand) => operand,
            _ => syntax,
        };
        let (Form::Number(_), Some(bits)) = (self.form(unsigned), self.known_bits(syntax)) else { return };
        let (value, element) = (float_value(bits, self.plain_type(syntax).element()), to.element());
        let whole = value as i128;
        let new = if to == Type::Bool { (value != 0.0).into() } else { element.wrapped(whole) };
        let is_in_range = new == whole || to == Type::Bool || (matches!(to, Type::Wide(_)) && value.abs() < 1e38);
        let new = if matches!(to, Type::Wide(_)) { whole } else { new };
        let message = if is_in_range && (new as f64).to_bits() == value.to_bits() {
            return;
        } else if is_in_range {
            let shown =
                if self.plain_type(syntax) == Type::FLOAT { (value as f32).to_string() } else { value.to_string() };
            self.changes(syntax, to, shown, new)
        } else {
            let types = format!("from {} to {}", self.show(self.plain_type(syntax)), self.show(to));
            format!("implicit conversion of out of range value {types} is undefined")
        };
        self.warn(Warning::LiteralConversion, self.place(syntax), message);
    }

    fn lint_to_pointer(&mut self, syntax: Syntax, to: Type) {
        let types = &self.program.types;
        if self.known_integer(syntax) == Some(0) && !matches!(self.form(syntax), Form::Number(_)) {
            let is_bool = self.plain_type(syntax) == Type::Bool;
            let kind = if is_bool { Warning::BoolConversion } else { Warning::NonLiteralNullConversion };
            let message = format!(
                "expression which evaluates to zero treated as a null pointer constant of type {}",
                self.show(to)
            );
            self.warn(kind, self.place(syntax), message);
        } else if let Form::Unary(UnaryOperator::AddressOf, operand) = *self.form(syntax)
            && let Form::Member { base, member, .. } = *self.form(operand)
            && let Type::Record(id) = types.pointee(self.plain_type(base)).map_or(self.plain_type(base), |to| to.ty)
            && types.records[id].is_packed
            && let Some((from, to)) = self.written_type(operand).zip(types.pointee(to))
            && types.align(from) < types.align(from.ty.into()).min(types.align(to))
        {
            let message = format!(
                "taking address of packed member '{}' may result in an unaligned pointer value",
                self.text(member)
            );
            self.warn(Warning::AddressOfPackedMember, member.span, message);
        }
    }

    /// Warns if a value of one enum is stored in an object of another.
    pub fn lint_enum_conversion(&mut self, syntax: Syntax, to: Qualified) {
        if let Some((from, to)) = to.qualifiers.enumeration.and_then(|to| Some((self.enumeration_of(syntax)?, to)))
            && from != to
            && let Some((from, to)) = self.enum_names(from, to)
        {
            let message =
                format!("implicit conversion from enumeration type '{from}' to different enumeration type '{to}'");
            self.warn(Warning::EnumConversion, self.place(syntax), message);
        }
    }

    /// The names of two enums, unless one has none. An enum without a name is only a list of constants.
    pub(super) fn enum_names(&self, one: Id<Enumeration>, other: Id<Enumeration>) -> Option<(&str, &str)> {
        let name = |id| Some(self.program.types.enumerations[id].name.as_str()).filter(|name| !name.is_empty());
        name(one).zip(name(other))
    }

    pub(super) fn lint_cast(&mut self, operand: Syntax, to: Type, span: Span) {
        let from = self.plain_type(operand);
        let is_small = |ty: Type| ty.is_integer() && ty != Type::Bool && ty.element().size() < 8;
        if matches!(from, Type::Pointer(_) | Type::Array(_)) && is_small(to) {
            let message = format!("cast to smaller integer type {} from {}", self.show(to), self.show(from));
            self.warn(Warning::PointerToIntCast, span, message);
        } else if to.is_pointer()
            && is_small(from)
            && self.strict_integer(operand).is_none()
            && self.enumeration_of(operand).is_none()
        {
            let message = format!("cast to {} from smaller integer type {}", self.show(to), self.show(from));
            self.warn(Warning::IntToPointerCast, span, message);
        }
    }
}
