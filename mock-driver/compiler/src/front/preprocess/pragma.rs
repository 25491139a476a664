//! Handles `#pragma` and `_Pragma`. A pragma that is not named here is a hint that the simulator has no use for, and is
//! ignored.

use super::lexer::{Lexeme, Lexer, unquote};
use super::state::{ExtensionPragma, PlacedPragma, Placement, Preprocessor, Redundant};
use crate::front::common::token::{Token, TokenKind};
use crate::source::Span;
use crate::warning::{Level, Warning};

/// The pragmas that give a hint for the loop that follows them.
const LOOP_HINTS: [&str; 7] =
    ["unroll", "nounroll", "unroll_and_jam", "nounroll_and_jam", "GCC unroll", "GCC nounroll", "clang loop"];

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, operator: Lexeme) {
        let Some(operand) = self.operand(operator) else { return };
        let [literal @ Lexeme { kind: TokenKind::String(_), .. }] = self.read_alone(operand, Self::next_expanded)[..]
        else {
            return self.error(operator.span, "_Pragma takes a parenthesized string literal");
        };
        let text = unquote(literal.kind.text(self.names)).replace("\\\"", "\"").replace("\\\\", "\\");
        self.charge(text.len(), operator.span);
        let tokens = Lexer::tokenize(&text, self.names);
        self.pragma(&tokens, operator.span);
    }

    pub(super) fn pragma(&mut self, tokens: &[Lexeme], span: Span) {
        let words: Vec<String> = tokens.iter().take(5).map(|token| token.kind.text(self.names).into()).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let is_named = |name: &&str| name.split(' ').enumerate().all(|(at, word)| words.get(at) == Some(&word));
        if let Some(name) = LOOP_HINTS.into_iter().find(is_named) {
            return self.loop_hint(name, &tokens[name.split(' ').count()..], span);
        }
        match words[..] {
            ["once", ..] if self.progress.includers.is_empty() && !self.file.name.ends_with(".h") => {
                self.warn(Warning::PragmaOnceOutsideHeader, span, "#pragma once in main file");
                self.progress.redundant.insert(self.file.name.clone(), Redundant::Always);
            }
            ["once", ..] => _ = self.progress.redundant.insert(self.file.name.clone(), Redundant::Always),
            ["OPENCL", "EXTENSION", name, ":", state @ ("enable" | "disable")] if tokens.len() == 5 => {
                self.extension(name, state == "enable", span);
            }
            ["OPENCL", "EXTENSION", ..] => {
                self.warn(Warning::IgnoredPragmas, span, "expected 'name : enable' or 'name : disable' - ignoring");
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", state @ ("ON" | "OFF" | "DEFAULT")] => {
                self.output.contractions.push((self.output.tokens.len(), state != "OFF"));
                self.place("FP_CONTRACT", Placement::StartOfBlock, Vec::new(), span);
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON" | "OFF" | "DEFAULT", _, ..] => {
                self.error(tokens[3].span, "extra tokens at end of '#pragma FP_CONTRACT'");
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", ..] => {
                self.warn(Warning::UnknownPragmas, span, "expected 'ON' or 'OFF' or 'DEFAULT' in pragma");
            }
            ["STDC", "CX_LIMITED_RANGE" | "FENV_ACCESS" | "FENV_ROUND", ..] => {}
            ["STDC", ..] => self.warn(Warning::UnknownPragmas, span, "unknown pragma in STDC namespace"),
            ["clang", "fp", ref options @ ..] => {
                if let ["contract", "(", state, ..] = *options {
                    self.output.contractions.push((self.output.tokens.len(), state != "off"));
                }
                self.place("clang fp", Placement::StartOfBlock, Vec::new(), span);
            }
            ["clang" | "GCC", "diagnostic", ref operands @ ..] => self.diagnostic(operands, span),
            ["push_macro", "(", name, ")"] => {
                let name = self.names.intern(name.trim_matches('"'));
                let meaning = self.meaning(name);
                self.progress.pushed_macros.entry(name).or_default().push(meaning);
            }
            ["pop_macro", "(", name, ")"] => {
                let name = self.names.intern(name.trim_matches('"'));
                if let Some(meaning) = self.progress.pushed_macros.get_mut(&name).and_then(Vec::pop) {
                    self.set_meaning(name, meaning);
                }
            }
            ["pack", ..] => self.pack(&tokens[1..], span),
            ["GCC", "error", message] => self.error(span, message.trim_matches('"')),
            ["GCC", "warning", message] | ["message", message] | ["message", "(", message, ..] => {
                self.warn_gently(message.trim_matches('"'), span);
            }
            _ => {}
        }
    }

    /// Shows the message of a pragma, which `-Werror` does not make an error.
    fn warn_gently(&mut self, message: &str, span: Span) {
        let filter = self.diagnostics.filter;
        if filter.level(Warning::PragmaMessages).is_none() {
            self.diagnostics.filter.set("#pragma-messages", Level::Warning);
        }
        self.warn(Warning::PragmaMessages, span, message);
        self.diagnostics.filter = filter;
    }

    fn place(&mut self, name: &'static str, placement: Placement, operands: Vec<Token>, span: Span) {
        let before_token = self.output.tokens.len();
        self.output.pragmas.push(PlacedPragma { before_token, span, name, placement, operands });
    }

    fn loop_hint(&mut self, name: &'static str, operands: &[Lexeme], span: Span) {
        let operands = self.read_alone(operands.to_vec(), Self::next_expanded);
        // The tokens of `_Pragma` lie in no file.
        let placed =
            |token: Lexeme| Token { kind: token.kind, span: if token.span.is_nowhere() { span } else { token.span } };
        let mut operands: Vec<_> = operands.into_iter().map(placed).collect();
        operands.push(Token { kind: TokenKind::End, span: operands.last().map_or(span, |last| last.span.after()) });
        self.place(name.trim_start_matches("GCC "), Placement::BeforeLoop, operands, span);
    }

    /// Handles `#pragma clang diagnostic`, which changes what becomes of a kind of warning from here on.
    fn diagnostic(&mut self, operands: &[&str], span: Span) {
        let filter = &mut self.diagnostics.filter;
        match *operands {
            ["push"] => self.progress.pushed_filters.push(*filter),
            ["pop"] => match self.progress.pushed_filters.pop() {
                Some(pushed) => *filter = pushed,
                None => {
                    self.warn(Warning::UnknownPragmas, span, "pragma diagnostic pop could not pop, no matching push")
                }
            },
            [level @ ("ignored" | "warning" | "error" | "fatal"), flag]
                if flag.starts_with("\"-W") && flag.ends_with('"') =>
            {
                let level = match level {
                    "ignored" => Level::Ignored,
                    "warning" => Level::Warning,
                    _ => Level::Error,
                };
                filter.set(&unquote(flag)["-W".len()..], level);
            }
            _ => {
                let message = "pragma diagnostic expected 'push', 'pop', or a level and an option such as \"-Wformat\"";
                self.warn(Warning::UnknownPragmas, span, message);
            }
        }
        self.output.filters.push((self.output.tokens.len(), self.diagnostics.filter));
    }

    /// Handles `#pragma pack`, whose operands are `()`, `(n)`, `(push)`, `(push, n)` or `(pop)`.
    fn pack(&mut self, operands: &[Lexeme], span: Span) {
        let operands = self.read_alone(operands.to_vec(), Self::next_expanded);
        let words: Vec<_> = operands.iter().map(|token| token.kind.text(self.names)).collect();
        let current = self.output.packing_at(self.output.tokens.len());
        let bytes = |word: &str| word.parse().ok().filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8 | 16)).map(Some);
        let packing = match words[..] {
            ["(", ")"] | ["(", "0", ")"] => Some(None),
            ["(", "pop", ")"] => self.progress.pushed_packings.pop().map(|pushed| pushed.0),
            ["(", "push", ")"] => Some(current),
            ["(", "push", ",", word, ")"] | ["(", word, ")"] => bytes(word),
            _ => None,
        };
        let Some(packing) = packing else {
            let message = "'#pragma pack' takes 1, 2, 4, 8, 16, 'push', or 'pop' after a 'push' - ignoring";
            return self.warn(Warning::IgnoredPragmas, span, message);
        };
        if words[1] == "push" {
            self.progress.pushed_packings.push((current, span));
        }
        self.output.packings.push((self.output.tokens.len(), packing));
        self.place("pack", Placement::BetweenMembers, Vec::new(), span);
    }

    pub(super) fn check_open_packings(&mut self) {
        if let Some(&(_, span)) = self.progress.pushed_packings.last() {
            self.warn(Warning::PragmaPack, span, "unterminated '#pragma pack (push, ...)' at end of file");
        }
    }

    fn extension(&mut self, name: &str, enable: bool, span: Span) {
        self.place("OPENCL EXTENSION", Placement::BetweenStatements, Vec::new(), span);
        if name == "all" && enable {
            self.warn(Warning::IgnoredPragmas, span, "'all' can only be disabled - ignoring");
        } else if name == "all" || self.target.has_extension(name) {
            let before_token = self.output.tokens.len();
            self.output.extensions.push(ExtensionPragma { before_token, name: self.names.intern(name), enable });
        } else {
            self.warn(Warning::IgnoredPragmas, span, format!("unsupported OpenCL extension '{name}' - ignoring"));
        }
    }
}
