//! Warns of accesses and pointers that are wrong by their constants alone.

use crate::front::opencl_c::ast::{ExpressionKind as Form, UnaryOperator};
use crate::front::opencl_c::check::{Checker, Meaning, Syntax, Value};
use crate::front::opencl_c::tree::{ExpressionKind, LvalueKind, Operation};
use crate::front::opencl_c::types::{Space, Type};
use crate::warning::Warning;

impl Checker<'_> {
    /// Looks at an operand, an argument or a whole expression that names memory or takes its address.
    pub fn lint_access(&mut self, mut syntax: Syntax) {
        if let Form::Unary(UnaryOperator::Dereference, pointer) = *self.form(syntax)
            && self.known_bits(pointer) == Some(0)
            && self.written_type(syntax).is_some_and(|ty| !ty.qualifiers.is_volatile)
        {
            let message = "indirection of non-volatile null pointer will be deleted, not trap";
            self.warn_if_reached(Warning::NullDereference, self.place(syntax), message);
        }
        let mut addresses = 0;
        loop {
            syntax = match *self.form(syntax) {
                Form::Subscript(base, index) => {
                    self.lint_subscript(base, index, addresses > 0);
                    base
                }
                Form::Member { base, .. } if !self.plain_type(base).is_vector() => base,
                Form::Unary(operator @ (UnaryOperator::AddressOf | UnaryOperator::Dereference), operand) => {
                    addresses += if operator == UnaryOperator::AddressOf { 1 } else { -1 };
                    operand
                }
                _ => return,
            };
        }
    }

    fn lint_subscript(&mut self, base: Syntax, index: Syntax, may_be_end: bool) {
        let Some((_, Some(length @ 1..))) = self.program.types.array(self.plain_type(base)) else { return };
        let Some((value, fact)) = self.known_integer(index).zip(self.fact(base)) else { return };
        // A last member with one element is the old way to write a flexible array.
        let Meaning::Lvalue(array) = fact.meaning else { return };
        let is_union = |ty| matches!(ty, Type::Record(id) if self.program.types.records[id].is_union);
        let is_flexible = match self.program.lvalues[array].kind {
            LvalueKind::Member { base, is_last, .. } => {
                length == 1 && is_last && !is_union(self.program.lvalues[base].ty.ty)
            }
            _ => false,
        };
        let place = match value {
            ..0 => "before the beginning of the array".into(),
            _ if is_flexible || value < i128::from(length) + i128::from(may_be_end) => return,
            _ => format!(
                "past the end of the array (which contains {length} element{})",
                if length == 1 { "" } else { "s" }
            ),
        };
        self.warn_if_reached(Warning::ArrayBounds, self.place(index), format!("array index {value} is {place}"));
    }

    /// Warns if a returned pointer points into one of the function's own variables.
    pub fn lint_returned(&mut self, returned: Value) {
        let mut pointer = returned;
        while self.type_of(pointer).is_pointer() {
            pointer = match self.program.expressions[pointer].kind {
                ExpressionKind::Convert(inner) | ExpressionKind::Binary(Operation::Offset(_), inner, _) => inner,
                ExpressionKind::AddressOf(lvalue) => {
                    if let LvalueKind::Variable(id) = self.program.root(lvalue).kind
                        && let variable = &self.program.variables[id]
                        && let (Some(name), Space::Private) = (variable.name, variable.ty.space())
                    {
                        let message =
                            format!("address of stack memory associated with '{}' returned", self.names.text(name));
                        self.warn(Warning::ReturnStackAddress, self.span_of(returned), message);
                    }
                    return;
                }
                _ => return,
            };
        }
    }
}
