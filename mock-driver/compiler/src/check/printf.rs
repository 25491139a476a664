//! Calls of `printf`, and the warnings about their formats.

use super::conversion::Context;
use super::{Checked, Checker, Value};
use crate::ast::Subject;
use crate::builtins::Builtin;
use crate::ir::Scalar;
use crate::source::Span;
use crate::tree::{Definition, ExpressionKind};
use crate::types::{Qualified, Qualifiers, Space, Type};

impl Checker<'_> {
    pub(super) fn printf(&mut self, arguments: &[Subject], span: Span) -> Checked<Value> {
        self.require_count(1, arguments.len().min(1), span)?;
        let mut values = self.arguments(arguments)?;
        let qualifiers = Qualifiers { is_const: true, ..Qualifiers::in_space(Space::Constant) };
        let format = self.program.types.pointer_to(Qualified { ty: Type::CHAR, qualifiers });
        values[0] = self.implicit(values[0], format, Context::Passing)?;
        self.check_format(&values, span);
        for value in &mut values[1..] {
            let promoted = match self.type_of(*value) {
                Type::Scalar(Scalar::F16 | Scalar::F32) => {
                    Type::Scalar(if self.dialect.has_double { Scalar::F64 } else { Scalar::F32 })
                }
                ty if ty.is_numeric() || ty.is_pointer() => ty.promoted(),
                ty => {
                    return self.fail(
                        self.span_of(*value),
                        format!("cannot pass a value of type {} to 'printf'", self.show(ty)),
                    );
                }
            };
            *value = self.convert(*value, promoted);
        }
        Ok(self.make(ExpressionKind::Builtin(Builtin::Printf, values), Type::INT, span))
    }

    /// Warns of what makes the call print nothing.
    fn check_format(&mut self, values: &[Value], span: Span) {
        let ExpressionKind::StaticAddress(variable, 0) = self.program.expressions[values[0]].kind else { return };
        let Definition::Data(data) = &self.program.variables[variable].definition else { return };
        let format =
            String::from_utf8_lossy(data.bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned();
        let mut arguments = values[1..].iter();
        for specifier in specifiers(&format) {
            let Some(&argument) = arguments.next() else {
                return self.warn(span, "more '%' conversions than data arguments");
            };
            let ty = self.type_of(argument);
            match suits(specifier, ty) {
                Some(true) => {}
                Some(false) => {
                    let message =
                        format!("format specifies '%{specifier}' but the argument has type {}", self.show(ty));
                    self.warn(self.span_of(argument), message);
                }
                None => {
                    return self.warn(self.span_of(values[0]), format!("invalid conversion specifier '%{specifier}'"));
                }
            }
        }
    }
}

/// What follows each `%` that takes an argument, up to its conversion.
fn specifiers(mut format: &str) -> impl Iterator<Item = &str> {
    let all = std::iter::from_fn(move || {
        let rest = format.split_once('%')?.1;
        let modifiers = rest.len() - rest.trim_start_matches(|next| "-+ #.0123456789vhlzt".contains(next)).len();
        let specifier;
        (specifier, format) = rest.split_at(rest.ceil_char_boundary(modifiers + 1));
        Some(specifier)
    });
    all.filter(|specifier| !specifier.ends_with('%'))
}

/// None if the specifier is invalid.
fn suits(specifier: &str, ty: Type) -> Option<bool> {
    let width = match specifier.split_once('v') {
        Some((_, rest)) => rest.trim_end_matches(char::is_alphabetic).parse().ok()?,
        None => 1,
    };
    let is_of_kind = match specifier.chars().last()? {
        'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'c' => ty.has_integers(),
        'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => ty.element().is_float(),
        's' | 'p' => ty.is_pointer(),
        _ => return None,
    };
    Some(is_of_kind && ty.width() == width)
}
