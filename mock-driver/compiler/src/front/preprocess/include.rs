//! Handles `#include` and `__has_include`: it reads the header's name, and opens the file unless that would add
//! nothing.

use super::lexer::{Lexeme, unquote};
use super::limits::MAX_INCLUDE_DEPTH;
use super::state::{Preprocessor, Redundant};
use crate::front::common::token::{Punct, TokenKind};
use crate::source::Span;
use crate::unit::Header;
use crate::warning::Warning;

struct HeaderName {
    text: String,
    quoted: bool,
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, span: Span) {
        let Some(name) = self.included_name(span) else { return };
        let Some(header) = self.find(&name, span) else {
            return self.fatal(span, format!("'{}' file not found", name.text));
        };
        match self.progress.redundant.get(&header.name).copied() {
            Some(Redundant::Always) => return,
            Some(Redundant::WhileDefined(guard)) if self.is_defined(guard) => return,
            _ => {}
        }
        if self.progress.in_arguments {
            self.fatal(span, "embedding an #include directive within macro arguments is not supported".into());
        } else if self.progress.includers.len() == MAX_INCLUDE_DEPTH {
            self.fatal(span, format!("#include is nested more than {MAX_INCLUDE_DEPTH} deep"));
        } else if let Some(file) = self.open(header, span) {
            self.progress.includers.push(std::mem::replace(&mut self.file, file));
        }
    }

    pub(super) fn has_include(&mut self, operand: Vec<Lexeme>, span: Span) -> bool {
        self.header_name(operand, span).is_some_and(|name| self.find(&name, span).is_some())
    }

    fn included_name(&mut self, span: Span) -> Option<HeaderName> {
        if let Some(text) = self.file.lexer.take_angled_name() {
            self.end_directive("include");
            return Some(HeaderName { text, quoted: false });
        }
        let line = self.rest_of_line();
        self.header_name(line, span)
    }

    fn header_name(&mut self, mut tokens: Vec<Lexeme>, span: Span) -> Option<HeaderName> {
        if !tokens.first().is_some_and(|first| first.is(Punct::Less)) {
            tokens = self.read_alone(tokens, Self::next_expanded);
        }
        match &tokens[..] {
            [name @ Lexeme { kind: TokenKind::String(_), .. }, extra @ ..] => {
                if let Some(extra) = extra.first() {
                    self.warn(Warning::ExtraTokens, extra.span, "extra tokens after the file name");
                }
                self.charge(name.kind.text(self.names).len(), span);
                Some(HeaderName { text: unquote(name.kind.text(self.names)).into(), quoted: true })
            }
            [first, inner @ .., last] if first.is(Punct::Less) && last.is(Punct::Greater) => {
                Some(HeaderName { text: self.spelling(inner), quoted: false })
            }
            _ => {
                self.error(span, "expected \"FILENAME\" or <FILENAME>");
                None
            }
        }
    }

    fn find(&mut self, name: &HeaderName, span: Span) -> Option<Header> {
        let found = self.files.find(&name.text, name.quoted.then_some(&self.file.name));
        found.map_err(|error| self.fatal(span, format!("cannot read '{}': {error}", name.text))).ok()?
    }
}
