//! Reads the files: it carries out their directives, and passes on the tokens that the conditionals keep.

use super::condition;
use super::definition::Macro;
use super::lexer::{Lexeme, unquote};
use super::state::{Conditional, Meaning, Preprocessor, Redundant};
use crate::front::common::literal;
use crate::front::common::token::{Punct, Symbol, TokenKind};
use crate::source::Span;
use crate::text::decode;
use crate::warning::Warning;
use std::rc::Rc;
use std::sync::Arc;

impl Preprocessor<'_> {
    pub(super) fn next_from_file(&mut self) -> Option<Lexeme> {
        while !self.progress.stopped {
            let has_token = self.file.lexer.seek_token();
            self.report_remark();
            if !has_token {
                if self.progress.in_arguments {
                    return None;
                }
                self.check_end_of_file();
                self.file = self.progress.includers.pop()?;
                continue;
            }
            let opens_file = std::mem::take(&mut self.file.untouched);
            if !self.file.lexer.take_directive_start() {
                return self.file.lexer.next_in_line(self.names);
            }
            if let Some(name) = self.file.lexer.next_in_line(self.names) {
                self.directive(name, opens_file);
            }
        }
        None
    }

    fn report_remark(&mut self) {
        if let Some((kind, span, message)) = self.file.lexer.remark.take() {
            self.warn(kind, span, message);
        }
    }

    fn check_end_of_file(&mut self) {
        if let Some(span) = self.file.lexer.open_comment.take() {
            self.error(span, "unterminated /* comment");
        }
        while let Some(open) = self.file.conditionals.pop() {
            self.error(open.span, "unterminated conditional directive");
        }
    }

    fn directive(&mut self, name: Lexeme, opens_file: bool) {
        if self.shader.is_some() && self.shader_directive(name, opens_file) {
            return;
        }
        let span = name.span;
        if let TokenKind::Number(_) = name.kind {
            let line = [vec![name], self.rest_of_line()].concat();
            return self.renumber(&line, span);
        }
        match name.kind.text(self.names).to_owned().as_str() {
            "define" => self.define(span),
            "undef" => self.undefine(span),
            "include" => self.include(span),
            test @ ("if" | "ifdef" | "ifndef") => self.open_conditional(test, span, opens_file),
            branch @ ("elif" | "elifdef" | "elifndef" | "else" | "endif") => {
                if !self.next_branch(branch, span) {
                    self.skip_branches();
                }
            }
            "line" => {
                let line = self.rest_of_line();
                let line = self.read_alone(line, Self::next_expanded);
                self.renumber(&line, span);
            }
            "pragma" => {
                let line = self.rest_of_line();
                if self.progress.in_arguments {
                    return self.error(span, "embedding a #pragma directive within macro arguments is not supported");
                }
                self.pragma(&line, span);
            }
            severity @ ("error" | "warning") => {
                let line = self.rest_of_line();
                let message = self.spelling(&line);
                if severity == "error" {
                    self.error(span, message)
                } else {
                    self.warn(Warning::Directive, span, message)
                }
            }
            "ident" => _ = self.rest_of_line(),
            other => {
                self.rest_of_line();
                match other {
                    "include_next" | "import" => self.error(span, format!("#{other} is not supported")),
                    _ => self.error(span, "invalid preprocessing directive"),
                }
            }
        }
    }

    pub(super) fn end_directive(&mut self, directive: &str) {
        if let Some(extra) = self.rest_of_line().first() {
            self.frown(Warning::ExtraTokens, extra.span, format!("extra tokens at end of #{directive} directive"));
        }
    }

    /// Reads the macro name that a directive is about. If there is none, it reports that and skips the rest of the
    /// line.
    fn macro_name(&mut self, directive: Span) -> Option<(Symbol, Span)> {
        match self.file.lexer.next_in_line(self.names) {
            Some(Lexeme { kind: TokenKind::Identifier(name), span, .. }) => match self.names.text(name) {
                "defined" => self.error(span, "'defined' cannot be used as a macro name"),
                _ => return Some((name, span)),
            },
            Some(other) => self.error(other.span, "macro name must be an identifier"),
            None => self.error(directive.after(), "macro name missing"),
        }
        self.rest_of_line();
        None
    }

    fn define(&mut self, directive: Span) {
        let Some((name, span)) = self.macro_name(directive) else { return };
        let written = self.rest_of_line();
        self.check_shader_macro(name, span, &written);
        if let Some(first) = written.first().filter(|first| !first.after_space && !first.is(Punct::LeftParen)) {
            self.warn(Warning::C99Extensions, first.span, "ISO C99 requires whitespace after the macro name");
        }
        let parsed = Macro::parse(span, written, self.names);
        let Some(new) = self.report(parsed) else { return };
        match self.meaning(name) {
            Meaning::Macro(old)
                if !old.is_same_as(&new)
                    || (self.shader.is_none() && !old.span.is_nowhere() && !old.is_spaced_as(&new)) =>
            {
                self.frown(Warning::MacroRedefined, span, format!("'{}' macro redefined", self.names.text(name)));
                if !old.span.is_nowhere() {
                    self.diagnostics.note(old.span, "previous definition is here");
                }
            }
            Meaning::Dynamic(_) => self.warn(Warning::BuiltinMacroRedefined, span, "redefining builtin macro"),
            _ => {}
        }
        self.set_meaning(name, Meaning::Macro(Rc::new(new)));
        if self.options.lists_macros {
            self.progress.defined.push(name);
        }
    }

    fn undefine(&mut self, directive: Span) {
        if let Some((name, span)) = self.macro_name(directive) {
            self.check_shader_macro(name, span, &[]);
            if let Meaning::Dynamic(_) = self.meaning(name) {
                self.warn(Warning::BuiltinMacroRedefined, span, "undefining builtin macro");
            }
            self.set_meaning(name, Meaning::Undefined);
            self.end_directive("undef");
        }
    }

    /// Handles `#line`, and the line markers that other preprocessors write, such as `# 12 "file.cl"`.
    fn renumber(&mut self, operands: &[Lexeme], directive: Span) {
        let Some(line) = operands.first().and_then(|number| number.kind.text(self.names).parse().ok()) else {
            return self.error(directive, "#line directive requires a positive integer argument");
        };
        let name = match operands.get(1).map(|name| name.kind) {
            None => None,
            Some(TokenKind::String(name)) => Some(file_name(self.names.text(name))),
            Some(_) => return self.error(operands[1].span, "invalid filename for #line directive"),
        };
        self.charge(name.as_deref().map_or(0, str::len), directive);
        self.sources.renumber(self.file.lexer.here(), line, name);
    }

    fn open_conditional(&mut self, test: &str, span: Span, opens_file: bool) {
        let (taken, tested) = self.test(test, span);
        let guard = tested.filter(|_| opens_file && test == "ifndef");
        self.file.conditionals.push(Conditional { span, taken, has_else: false, guard });
        if !taken {
            self.skip_branches();
        }
    }

    /// Reads the rest of an `#if`, an `#ifdef` or one of their kin. It returns whether the condition holds, and for the
    /// `#ifdef` forms the macro that was tested.
    fn test(&mut self, directive: &str, span: Span) -> (bool, Option<Symbol>) {
        if directive.ends_with("if") {
            let line = self.rest_of_line();
            let tokens = self.read_alone(line, Self::next_in_condition);
            let value = condition::evaluate(&tokens, self.file.lexer.here(), self.names, self.shader.is_some());
            return (self.report(value).unwrap_or(false), None);
        }
        let Some((name, _)) = self.macro_name(span) else { return (false, None) };
        self.end_directive(directive);
        (self.is_defined(name) != directive.ends_with("ndef"), Some(name))
    }

    fn next_in_condition(&mut self) -> Option<Lexeme> {
        let token = self.next_expanded()?;
        if token.kind.text(self.names) != "defined" {
            return Some(token);
        }
        // clang warns only if the macro has no parameters.
        let origin = self.progress.replacements.last().and_then(|replacement| replacement.origin.as_ref());
        if origin.is_some_and(|origin| origin.parameters.is_none()) {
            let message = "macro expansion producing 'defined' has undefined behavior";
            self.warn(Warning::ExpansionToDefined, token.span, message);
        }
        let mut operand = self.next_unexpanded();
        if operand.is_some_and(|first| first.is(Punct::LeftParen)) {
            operand = self.next_unexpanded();
            operand = operand.filter(|_| self.next_unexpanded().is_some_and(|last| last.is(Punct::RightParen)));
        }
        let Some(Lexeme { kind: TokenKind::Identifier(name), .. }) = operand else {
            self.error(token.span, "'defined' needs a macro name, alone or in parentheses");
            return Some(token);
        };
        let defined = self.is_defined(name);
        Some(self.number(defined, token))
    }

    /// Handles `#elif`, `#else` or `#endif`, and says whether the lines after it are kept.
    fn next_branch(&mut self, directive: &str, span: Span) -> bool {
        let Some(open) = self.file.conditionals.pop() else {
            self.error(span, format!("#{directive} without #if"));
            self.rest_of_line();
            return true;
        };
        if directive == "endif" {
            self.end_directive(directive);
            if let Some(guard) = open.guard.filter(|_| !self.file.lexer.seek_token()) {
                self.progress.redundant.entry(self.file.name.clone()).or_insert(Redundant::WhileDefined(guard));
            }
            return true;
        }
        if open.has_else {
            self.error(span, format!("#{directive} after #else"));
        }
        if directive.ends_with("def") {
            self.warn(Warning::C2xExtensions, span, format!("use of a '#{directive}' directive is a C2x extension"));
        }
        let has_else = directive == "else";
        if has_else {
            self.end_directive(directive);
        }
        let kept = !open.taken && (has_else || self.test(directive, span).0);
        self.file.conditionals.push(Conditional { span: open.span, taken: open.taken || kept, has_else, guard: None });
        kept
    }

    fn skip_branches(&mut self) {
        let (mut depth, mut renumberings) = (0usize, Vec::new());
        self.report_remark();
        while !self.progress.stopped && self.file.lexer.seek_directive() {
            self.file.lexer.remark = None;
            let Some(name) = self.file.lexer.next_in_line(self.names) else { continue };
            match name.kind.text(self.names).to_owned().as_str() {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                branch @ ("elif" | "elifdef" | "elifndef" | "else" | "endif")
                    if depth == 0 && self.next_branch(branch, name.span) =>
                {
                    return self.sources.renumber_skipped(renumberings, name.span);
                }
                "line" => {
                    if let [line, Lexeme { kind: TokenKind::String(file), .. }] = self.rest_of_line()[..]
                        && let Ok(line) = line.kind.text(self.names).parse()
                    {
                        renumberings.push((self.file.lexer.here(), line, file_name(self.names.text(file))));
                    }
                }
                _ => {}
            }
        }
    }
}

/// Reads the string in a `#line`. Generators put Windows paths there without doubling their backslashes.
fn file_name(string: &str) -> Arc<str> {
    literal::string(string).map_or_else(|_| unquote(string).into(), |bytes| decode(&bytes).into())
}
