//! Warns of literals that do not stand for what they spell.

use crate::front::common::literal::{self, FloatSuffix};
use crate::front::common::token::Symbol;
use crate::front::opencl_c::check::Checker;
use crate::source::Span;
use crate::warning::Warning;

/// The least value that a `half` rounds to infinity.
const HALF_OVERFLOW: f64 = 65_520.0;

impl Checker<'_> {
    /// Warns if a floating constant has become an infinity or a zero.
    pub fn lint_magnitude(&mut self, text: Symbol, value: f64, suffix: FloatSuffix, span: Span) {
        let text = self.names.text(text);
        let has_digit = |radix, exponent: [char; 2]| {
            text.chars().take_while(|it| !exponent.contains(it)).any(|digit| digit != '0' && digit.is_digit(radix))
        };
        let size = match suffix {
            FloatSuffix::Long => return,
            FloatSuffix::Half if value >= HALF_OVERFLOW => "large",
            FloatSuffix::Half => return,
            _ if value.is_infinite() => "large",
            _ if value != 0.0 => return,
            _ if text.contains(['x', 'X']) && has_digit(16, ['p', 'P']) => "small",
            _ if !text.contains(['x', 'X']) && has_digit(10, ['e', 'E']) => "small",
            _ => return,
        };
        self.warn(Warning::LiteralRange, span, format!("magnitude of floating-point constant too {size} for its type"));
    }

    pub fn lint_escapes(&mut self, text: Symbol, span: Span) {
        if let Some(letter) = literal::unknown_escape(self.names.text(text)) {
            self.warn(Warning::UnknownEscapeSequence, span, format!("unknown escape sequence '\\{letter}'"));
        }
    }
}
