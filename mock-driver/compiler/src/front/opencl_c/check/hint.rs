//! Checks the hints that stand before a statement: the counts of `#pragma unroll` and its kin, and attributes.

use super::facts::Constness;
use super::{Checked, Checker, Syntax};
use crate::front::opencl_c::ast::{Attribute, Hints, StatementKind, Subject};
use crate::front::opencl_c::types::Type;

impl Checker<'_> {
    pub fn hints(&mut self, hints: &Hints, statement: &StatementKind) {
        for &count in &hints.counts {
            _ = self.unroll_count(count);
        }
        for attribute in &hints.attributes {
            _ = self.statement_attribute(attribute, statement);
        }
    }

    fn unroll_count(&mut self, syntax: Syntax) -> Checked<()> {
        let span = self.ast.expressions[syntax].span;
        match self.integer_constant(syntax, Constness::Integer)? {
            _ if self.plain_type(syntax) == Type::Bool => {
                self.fail(span, "invalid argument of type 'bool'; expected an integer type")
            }
            count @ ..=0 => self.fail(span, format!("invalid value '{count}'; must be positive")),
            count if count > i32::MAX.into() => self.fail(span, format!("value '{count}' is too large")),
            _ => Ok(()),
        }
    }

    fn statement_attribute(&mut self, attribute: &Attribute, statement: &StatementKind) -> Checked<()> {
        let name = self.attribute_name(attribute);
        let is_loop = matches!(statement, StatementKind::For { .. } | StatementKind::Do(..));
        let problem = match (name, &attribute.arguments[..]) {
            ("opencl_unroll_hint", _) if !is_loop => "only applies to 'for', 'while', and 'do' statements",
            ("opencl_unroll_hint", []) => return Ok(()),
            ("opencl_unroll_hint", &[Subject::Expression(count)]) => {
                match self.integer_constant(count, Constness::Integer)? {
                    1..=0x7fff_ffff if self.plain_type(count) != Type::Bool => return Ok(()),
                    _ => "requires a positive integral compile time constant expression",
                }
            }
            ("opencl_unroll_hint", _) => "takes no more than 1 argument, which is an integer constant",
            ("fallthrough", _) if !matches!(statement, StatementKind::Empty) => "only applies to empty statements",
            ("fallthrough", _) if self.flow.cases.is_none() => "is outside a switch statement",
            ("fallthrough" | "always_inline" | "noinline" | "nomerge", _) => return Ok(()),
            _ if self.is_known_attribute(attribute) => "cannot be applied to a statement",
            _ => return Ok(()),
        };
        self.fail(attribute.name.span, format!("'{name}' attribute {problem}"))
    }
}
