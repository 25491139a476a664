//! Checks calls of `printf`, and warns about their formats.

use super::conversion::Context;
use crate::front::opencl_c::ast::Subject;
use crate::front::opencl_c::builtins::Builtin;
use crate::front::opencl_c::check::{Checked, Checker, Value};
use crate::front::opencl_c::tree::{Definition, ExpressionKind};
use crate::front::opencl_c::types::{Qualified, Qualifiers, Space, Type};
use crate::ir::{Scalar, Specification};
use crate::source::Span;
use crate::warning::Warning;

impl Checker<'_> {
    /// The type of the first parameter of `printf`.
    pub fn format_type(&mut self) -> Type {
        let qualifiers = Qualifiers { is_const: true, ..Qualifiers::in_space(Space::Constant) };
        self.program.types.pointer_to(Qualified { ty: Type::CHAR, qualifiers })
    }

    pub fn printf(&mut self, arguments: &[Subject], span: Span) -> Checked<Value> {
        self.require_count(1, arguments.len().min(1), span)?;
        let mut values = self.arguments(arguments)?;
        let format = self.format_type();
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

    /// Warns if a format that is known at build time is invalid or does not suit the arguments.
    fn check_format(&mut self, values: &[Value], span: Span) {
        let ExpressionKind::StaticAddress(variable, 0) = self.program.expressions[values[0]].kind else {
            let variable = self.facts.origin(values[0]).and_then(|format| self.named_variable(format));
            if values.len() == 1 && variable.is_some_and(|id| !self.program.variables[id].ty.is_read_only()) {
                self.warn(
                    Warning::FormatSecurity,
                    span,
                    "format string is not a string literal (potentially insecure)",
                );
            }
            return;
        };
        let Definition::Data(data) = &self.program.variables[variable].definition else { return };
        let format = data.bytes.split(|&byte| byte == 0).next().unwrap_or_default().to_vec();
        let (mut arguments, mut rest) = (values[1..].iter(), &format[..]);
        while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
            let start = &rest[percent..];
            rest = &start[1..];
            let parsed = Specification::parse(&mut rest);
            let rest_of_letter = rest.iter().take_while(|&&byte| parsed.is_none() && byte & 0xC0 == 0x80).count();
            let written = String::from_utf8_lossy(&start[..start.len() - rest.len() + rest_of_letter]);
            let Some(specification) = parsed else {
                return self.warn(
                    Warning::FormatInvalidSpecifier,
                    self.span_of(values[0]),
                    format!("invalid conversion specifier '{written}'"),
                );
            };
            if specification.conversion == b'%' {
                continue;
            }
            let Some(&argument) = arguments.next() else {
                return self.warn(Warning::FormatInsufficientArgs, span, "more '%' conversions than data arguments");
            };
            let ty = self.type_of(argument);
            let is_text = self
                .program
                .types
                .pointee(ty)
                .is_some_and(|to| matches!(to.ty, Type::Void | Type::Scalar(Scalar::I8 | Scalar::U8)));
            if !suits(&specification, &written, ty) || (specification.conversion == b's' && !is_text) {
                let message = format!("format specifies '{written}' but the argument has type {}", self.show(ty));
                self.warn(Warning::Format, self.span_of(argument), message);
            } else if has_idle_part(&specification, &written) {
                let message = format!("a part of '{written}' results in undefined behavior or has no effect");
                self.warn(Warning::Format, self.span_of(values[0]), message);
            }
        }
        if let Some(&unused) = arguments.next() {
            self.warn(Warning::FormatExtraArgs, self.span_of(unused), "data argument not used by format string");
        }
    }
}

fn is_floating(specification: &Specification) -> bool {
    b"fega".contains(&specification.conversion.to_ascii_lowercase())
}

fn suits(specification: &Specification, written: &str, ty: Type) -> bool {
    let (bits, asked, is_wide) =
        (8 * ty.element().size() as u32, specification.integer_bits, matches!(ty, Type::Wide(_)));
    let is_of_kind = match specification.conversion {
        b's' | b'p' => ty.is_pointer(),
        // A vector without a length modifier is taken to hold `double`s.
        _ if is_floating(specification) && ty.is_vector() => {
            ty.element().is_float() && bits == if written.contains(['h', 'l']) { asked } else { 64 }
        }
        _ if is_floating(specification) => ty.element().is_float() && !is_wide,
        letter if ty.is_vector() && ty.element().is_signed() != b"di".contains(&letter) => false,
        _ if ty.is_vector() || asked == 64 => ty.has_integers() && bits == asked && is_wide == written.contains("ll"),
        _ => ty.has_integers() && bits <= asked,
    };
    is_of_kind && usize::from(ty.width()) == specification.components
}

/// Whether a flag, the precision or the length modifier means nothing for the conversion, or beside another flag.
fn has_idle_part(specification: &Specification, written: &str) -> bool {
    let (has, is_any) = (|flag| specification.has(flag), |letters: &[u8]| letters.contains(&specification.conversion));
    (has(b'#') && is_any(b"diucsp"))
        || ((has(b'+') || has(b' ')) && is_any(b"ouxXcsp"))
        || (has(b'0') && (has(b'-') || is_any(b"csp")))
        || (has(b'+') && has(b' '))
        || (specification.precision.is_some() && is_any(b"cp"))
        || (is_floating(specification) && specification.components == 1 && written.contains(['h', 'l']))
}
