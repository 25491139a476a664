//! Expands macros: it collects the arguments, substitutes them into the body, and scans the result for more macros.

use super::definition::{Element, Macro, Parameters, Role};
use super::lexer::{Lexeme, Lexer, spell};
use super::limits::{MAX_CONSTANT_EXPANSION, MAX_NESTING};
use super::state::{Dynamic, Meaning, Preprocessor, Replacement};
use crate::front::common::token::{Punct, Token, TokenKind};
use crate::source::Span;
use std::rc::Rc;

/// The attributes that have an effect here, for which `__has_attribute` gives 1.
const ATTRIBUTES: &str = "aligned packed overloadable weak ext_vector_type vector_size reqd_work_group_size work_group_size_hint vec_type_hint";

#[derive(Default)]
struct Argument {
    written: Vec<Lexeme>,
    expanded: Option<Vec<Lexeme>>,
}

/// One use of a macro.
struct Call {
    span: Span,
    arguments: Vec<Argument>,
    variadic: bool,
}

impl Preprocessor<'_> {
    /// Returns the replacement that the next token comes from, and drops those that are used up. A macro stays active,
    /// and so cannot expand again, until a token past the end of its replacement is wanted.
    fn current_replacement(&mut self) -> Option<&mut Replacement> {
        let replacements = &mut self.progress.replacements;
        while let Some(Replacement { tokens, next, origin: Some(origin) }) = replacements.last()
            && *next == tokens.len()
        {
            origin.active.set(false);
            replacements.pop();
        }
        replacements.last_mut()
    }

    pub(super) fn next_unexpanded(&mut self) -> Option<Lexeme> {
        if self.progress.stopped {
            return None;
        }
        let Some(replacement) = self.current_replacement() else { return self.next_from_file() };
        let token = *replacement.tokens.get(replacement.next)?;
        replacement.next += 1;
        Some(token)
    }

    fn sees_parenthesis(&mut self) -> bool {
        match self.current_replacement() {
            Some(Replacement { tokens, next, .. }) => tokens.get(*next).is_some_and(|token| token.is(Punct::LeftParen)),
            None => self.file.lexer.sees_parenthesis(),
        }
    }

    pub(super) fn next_expanded(&mut self) -> Option<Lexeme> {
        loop {
            let token = self.next_unexpanded()?;
            let (TokenKind::Identifier(name), false) = (token.kind, token.painted) else { return Some(token) };
            match self.meaning(name) {
                Meaning::Undefined => return Some(token),
                Meaning::Dynamic(dynamic) => return self.dynamic(dynamic, token),
                Meaning::Macro(called) if called.active.get() => return Some(Lexeme { painted: true, ..token }),
                Meaning::Macro(called) if called.parameters.is_some() && !self.sees_parenthesis() => {
                    return Some(token);
                }
                Meaning::Macro(called) => self.replace(called, token),
            }
        }
    }

    /// Makes `tokens` the only input for a while, and collects all that `next` gives from them.
    pub(super) fn read_alone(&mut self, tokens: Vec<Lexeme>, next: fn(&mut Self) -> Option<Lexeme>) -> Vec<Lexeme> {
        self.progress.nesting += 1;
        if self.progress.nesting > MAX_NESTING {
            let span = tokens.first().map_or(self.file.lexer.here(), |first| first.span);
            self.fatal(span, format!("macro calls are nested more than {MAX_NESTING} deep"));
        }
        self.progress.replacements.push(Replacement { tokens, next: 0, origin: None });
        let mut result = Vec::new();
        while let Some(token) = next(self) {
            result.push(token);
        }
        self.progress.replacements.pop();
        self.progress.nesting -= 1;
        result
    }

    /// Expands each macro without parameters that the source has left defined. One that has an error, or is too long
    /// to be a constant, is passed over.
    pub(super) fn list_macros(&mut self) {
        let (log, has_stopped) = (std::mem::take(self.diagnostics), self.progress.stopped);
        for name in self.progress.defined.clone() {
            let Meaning::Macro(definition) = self.meaning(name) else { continue };
            if definition.parameters.is_some() || has_stopped {
                continue;
            }
            self.start_afresh(MAX_CONSTANT_EXPANSION);
            let (kind, span) = (TokenKind::Identifier(name), definition.span);
            let usage = Lexeme { kind, span, after_space: false, painted: false };
            let expansion = self.read_alone(vec![usage], Self::next_expanded);
            if !self.diagnostics.has_errors()
                && !expansion.iter().any(|token| matches!(token.kind, TokenKind::Stray(_)))
            {
                let tokens = expansion.iter().map(|token| token.kind).chain([TokenKind::End]);
                self.output.macros.insert(name, tokens.map(|kind| Token { kind, span }).collect());
            }
        }
        *self.diagnostics = log;
    }

    fn replace(&mut self, called: Rc<Macro>, name: Lexeme) {
        let mut call = match called.parameters {
            None => Call { span: name.span, arguments: Vec::new(), variadic: false },
            Some(parameters) => {
                let Some(call) = self.call(name, parameters, called.span) else { return };
                call
            }
        };
        let mut tokens = Vec::with_capacity(called.body.len());
        self.substitute(&called.body, &mut call, &mut tokens);
        if let Some(first) = tokens.first_mut() {
            first.after_space = name.after_space;
        }
        called.active.set(true);
        self.progress.replacements.push(Replacement { tokens, next: 0, origin: Some(called) });
    }

    fn call(&mut self, name: Lexeme, parameters: Parameters, definition: Span) -> Option<Call> {
        let Parameters { count, variadic } = parameters;
        let (mut arguments, span) = self.arguments(name, if variadic { count } else { usize::MAX })?;
        if count == 0 && arguments.len() == 1 && arguments[0].written.is_empty() {
            arguments.clear();
        } else if variadic && arguments.len() == count - 1 {
            arguments.push(Argument::default());
        }
        if arguments.len() != count {
            let amount = if arguments.len() > count { "many" } else { "few" };
            self.error(span, format!("too {amount} arguments provided to function-like macro invocation"));
            self.diagnostics.note(definition, format!("macro '{}' defined here", name.kind.text(self.names)));
            return None;
        }
        Some(Call { span, arguments, variadic })
    }

    /// Reads from a `(` to its `)`, and splits the tokens at commas into at most `most` arguments. It also returns the
    /// span of the whole call.
    fn arguments(&mut self, name: Lexeme, most: usize) -> Option<(Vec<Argument>, Span)> {
        let was_in_arguments = std::mem::replace(&mut self.progress.in_arguments, true);
        self.next_unexpanded();
        let (mut arguments, mut written, mut depth) = (Vec::new(), Vec::new(), 0usize);
        let closing = loop {
            let Some(token) = self.next_unexpanded() else { break None };
            self.charge(1, name.span);
            let closes = token.is(Punct::RightParen);
            if depth == 0 && (closes || (token.is(Punct::Comma) && arguments.len() + 1 < most)) {
                arguments.push(Argument { written: std::mem::take(&mut written), expanded: None });
                if closes {
                    break Some(token.span);
                }
            } else {
                depth = depth + usize::from(token.is(Punct::LeftParen)) - usize::from(closes);
                written.push(token);
            }
        };
        self.progress.in_arguments = was_in_arguments;
        if closing.is_none() {
            self.error(name.span, "unterminated function-like macro invocation");
        }
        Some((arguments, name.span.join(closing?)))
    }

    fn substitute(&mut self, body: &[Element], call: &mut Call, tokens: &mut Vec<Lexeme>) {
        // This is where the left operand of the next `##` starts. The operand is empty if no token has been added
        // since.
        let mut left_start = tokens.len();
        for (position, element) in body.iter().enumerate() {
            let start = tokens.len();
            self.append(element, call, tokens);
            self.charge((tokens.len() - start).max(1), call.span);
            if self.progress.stopped {
                return;
            }
            if !element.after_paste {
                left_start = start;
                if let Some(first) = tokens.get_mut(start) {
                    first.after_space = element.token.after_space;
                }
            } else if body[position - 1].token.is(Punct::Comma)
                && matches!(element.role, Role::Parameter { index, .. } if call.variadic && index + 1 == call.arguments.len())
            {
                // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows it.
                if tokens.len() == start {
                    tokens.pop();
                }
            } else if left_start < start && start < tokens.len() {
                let right = tokens.remove(start);
                let span = element.token.span.expanded_at(call.span);
                tokens[start - 1] = self.paste(tokens[start - 1], right, span);
            }
        }
    }

    fn append(&mut self, element: &Element, call: &mut Call, tokens: &mut Vec<Lexeme>) {
        let token = Lexeme { span: element.token.span.expanded_at(call.span), ..element.token };
        match &element.role {
            Role::Token => tokens.push(token),
            &Role::Parameter { index, expanded: false } => tokens.extend(&call.arguments[index].written),
            &Role::Parameter { index, expanded: true } => tokens.extend(self.expanded(&mut call.arguments[index])),
            &Role::Stringized(index) => tokens.push(self.stringize(&call.arguments[index].written, token)),
            Role::Optional(body) => {
                if call.arguments.last_mut().is_some_and(|rest| !self.expanded(rest).is_empty()) {
                    self.substitute(body, call, tokens);
                }
            }
        }
    }

    fn expanded<'a>(&mut self, argument: &'a mut Argument) -> &'a [Lexeme] {
        argument.expanded.get_or_insert_with(|| self.read_alone(argument.written.clone(), Self::next_expanded))
    }

    /// Returns the tokens as text. The text's length is first counted towards the limit on expansion, since many copies
    /// of one long token are cheap until they are spelt out.
    pub(super) fn spelling(&mut self, tokens: &[Lexeme]) -> String {
        for token in tokens {
            self.charge(token.kind.text(self.names).len(), token.span);
        }
        if self.progress.stopped { String::new() } else { spell(tokens, self.names) }
    }

    fn stringize(&mut self, tokens: &[Lexeme], at: Lexeme) -> Lexeme {
        let mut inside = String::new();
        for token in tokens {
            if token.after_space && !inside.is_empty() {
                inside.push(' ');
            }
            let text = self.spelling(std::slice::from_ref(token));
            // Only the backslashes of literals are doubled, so that `\n` as an argument becomes a line break.
            inside += &if text.contains(['"', '\'']) { escape(&text) } else { text };
        }
        if (inside.len() - inside.trim_end_matches('\\').len()) % 2 == 1 {
            inside.pop();
        }
        self.quoted(&inside, at)
    }

    fn string(&mut self, text: &str, at: Lexeme) -> Lexeme {
        self.quoted(&escape(text), at)
    }

    fn quoted(&mut self, inside: &str, at: Lexeme) -> Lexeme {
        self.charge(inside.len(), at.span);
        Lexeme { kind: TokenKind::String(self.names.intern(&format!("\"{inside}\""))), ..at }
    }

    pub(super) fn number(&mut self, value: impl Into<u64>, at: Lexeme) -> Lexeme {
        Lexeme { kind: TokenKind::Number(self.names.intern(&value.into().to_string())), ..at }
    }

    fn paste(&mut self, left: Lexeme, right: Lexeme, span: Span) -> Lexeme {
        let text = [left.kind.text(self.names), right.kind.text(self.names)].concat();
        self.charge(text.len(), span);
        match Lexer::tokenize(&text, self.names)[..] {
            [pasted] => Lexeme { span, after_space: left.after_space, ..pasted },
            _ => {
                self.error(span, format!("pasting formed '{text}', an invalid preprocessing token"));
                left
            }
        }
    }

    fn dynamic(&mut self, dynamic: Dynamic, name: Lexeme) -> Option<Lexeme> {
        let (file, line) = self.sources.line(name.span.after()).unwrap_or_default();
        let value = match dynamic {
            Dynamic::File => {
                let file = file.to_owned();
                return Some(self.string(&file, name));
            }
            Dynamic::Line => line,
            Dynamic::IncludeLevel => self.progress.includers.len() as u32,
            Dynamic::Counter => {
                self.progress.counter += 1;
                self.progress.counter - 1
            }
            Dynamic::HasInclude => {
                let operand = self.operand(name)?;
                self.has_include(operand, name.span).into()
            }
            Dynamic::HasAttribute => {
                let operand = self.operand(name)?;
                let asked = self.spelling(&operand);
                ATTRIBUTES.split(' ').any(|known| known == asked.trim_matches('_')).into()
            }
            Dynamic::HasOther => self.operand(name).map(|_| 0)?,
        };
        Some(self.number(value, name))
    }

    /// Reads the tokens in the parentheses after an operator such as `_Pragma`.
    pub(super) fn operand(&mut self, operator: Lexeme) -> Option<Vec<Lexeme>> {
        if !self.sees_parenthesis() {
            self.fatal(operator.span, format!("missing '(' after '{}'", operator.kind.text(self.names)));
        }
        Some(self.arguments(operator, 1)?.0.pop()?.written)
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
