//! Parses what follows the name in a `#define`: the macro's parameters and its body.

use super::lexer::Lexeme;
use crate::front::common::token::{Names, Punct, Symbol, TokenKind};
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// The place of an error, and its message.
pub(super) type Problem = (Span, String);

/// What an element of a macro's body turns into when the macro is expanded.
pub(super) enum Role {
    Token,
    /// A parameter. Its argument is expanded first unless it is an operand of `##`.
    Parameter {
        index: usize,
        expanded: bool,
    },
    Stringized(usize),
    /// The contents of `__VA_OPT__(...)`, which are used only if there are variable arguments.
    Optional(Vec<Element>),
}

/// One item of a macro's body.
pub(super) struct Element {
    pub token: Lexeme,
    pub role: Role,
    pub after_paste: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Parameters {
    /// The number of parameters, in which `...` counts as one.
    pub count: usize,
    pub variadic: bool,
}

#[derive(Default)]
pub(super) struct Macro {
    pub span: Span,
    pub parameters: Option<Parameters>,
    pub body: Vec<Element>,
    /// The definition as it was written, to compare a redefinition with.
    written: Vec<Lexeme>,
    /// Whether the macro's own expansion is being scanned, during which its name is not expanded again.
    pub active: Cell<bool>,
}

impl Macro {
    pub fn parse(span: Span, written: Vec<Lexeme>, names: &mut Names) -> Result<Self, Problem> {
        let mut parser = Parser { rest: &written, indices: FxHashMap::default(), parameters: None, optional: None };
        if written.first().is_some_and(|first| first.is(Punct::LeftParen) && !first.after_space) {
            parser.next();
            parser.parameter_list(span, names)?;
        }
        let body = parser.body(None)?;
        Ok(Self { span, parameters: parser.parameters, body, written, active: Cell::new(false) })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let same = |(one, other): (&Lexeme, &Lexeme)| one.kind == other.kind;
        self.parameters.is_some() == other.parameters.is_some()
            && self.written.len() == other.written.len()
            && self.written.iter().zip(&other.written).all(same)
    }

    /// Whether two definitions of the same tokens have white space between the same ones in their bodies.
    pub fn is_spaced_as(&self, other: &Self) -> bool {
        self.body.iter().zip(&other.body).skip(1).all(|(one, other)| one.token.after_space == other.token.after_space)
    }
}

struct Parser<'a> {
    rest: &'a [Lexeme],
    indices: FxHashMap<Symbol, usize>,
    parameters: Option<Parameters>,
    /// The symbol `__VA_OPT__` if the macro is variadic, since only then is that name special.
    optional: Option<Symbol>,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<Lexeme> {
        self.rest.split_off_first().copied()
    }

    fn take(&mut self, punct: Punct) -> Option<Lexeme> {
        self.rest.first().filter(|first| first.is(punct))?;
        self.next()
    }

    fn parameter_list(&mut self, span: Span, names: &mut Names) -> Result<(), Problem> {
        let unclosed = || (span, "missing ')' in macro parameter list".to_owned());
        let mut variadic = false;
        while self.take(Punct::RightParen).is_none() {
            if variadic || (!self.indices.is_empty() && self.take(Punct::Comma).is_none()) {
                return Err(unclosed());
            }
            let token = self.next().ok_or_else(unclosed)?;
            let name;
            (name, variadic) = match token.kind {
                TokenKind::Identifier(name) => (name, self.take(Punct::Ellipsis).is_some()),
                TokenKind::Punct(Punct::Ellipsis) => (names.intern("__VA_ARGS__"), true),
                _ => return Err((token.span, "invalid token in macro parameter list".into())),
            };
            if self.indices.insert(name, self.indices.len()).is_some() {
                return Err((token.span, format!("duplicate macro parameter name '{}'", names.text(name))));
            }
        }
        self.parameters = Some(Parameters { count: self.indices.len(), variadic });
        self.optional = variadic.then(|| names.intern("__VA_OPT__"));
        Ok(())
    }

    fn index_of(&self, token: Lexeme) -> Option<usize> {
        let TokenKind::Identifier(name) = token.kind else { return None };
        self.indices.get(&name).copied()
    }

    /// Reads a body to the end of the definition. If `inside` gives the span of a `__VA_OPT__`, it reads only to its
    /// `)`.
    fn body(&mut self, inside: Option<Span>) -> Result<Vec<Element>, Problem> {
        let (mut body, mut paste, mut depth) = (Vec::<Element>::new(), None, 0);
        loop {
            let token = match (self.next(), inside) {
                (None, None) => break,
                (None, Some(span)) => return Err((span, "missing ')' after '__VA_OPT__('".into())),
                (Some(token), Some(_)) if depth == 0 && token.is(Punct::RightParen) => break,
                (Some(token), _) => token,
            };
            depth += i32::from(token.is(Punct::LeftParen)) - i32::from(token.is(Punct::RightParen));
            if !token.is(Punct::HashHash) {
                let after_paste = paste.take().is_some();
                body.push(Element { token, role: self.role(token, after_paste, inside)?, after_paste });
                continue;
            }
            let left = body.last_mut().ok_or((token.span, "'##' cannot appear at start of macro expansion".into()))?;
            if let Role::Parameter { expanded, .. } = &mut left.role {
                *expanded = false;
            }
            paste = Some(token.span);
        }
        paste.map_or(Ok(body), |span| Err((span, "'##' cannot appear at end of macro expansion".into())))
    }

    fn role(&mut self, token: Lexeme, after_paste: bool, inside: Option<Span>) -> Result<Role, Problem> {
        if token.is(Punct::Hash) && self.parameters.is_some() {
            let index = self.next().and_then(|operand| self.index_of(operand));
            return index.map(Role::Stringized).ok_or((token.span, "'#' is not followed by a macro parameter".into()));
        }
        if self.optional.map(TokenKind::Identifier) == Some(token.kind) {
            if inside.is_some() || self.take(Punct::LeftParen).is_none() {
                return Err((token.span, "'__VA_OPT__' needs a '(' and cannot be nested".into()));
            }
            return self.body(Some(token.span)).map(Role::Optional);
        }
        Ok(self.index_of(token).map_or(Role::Token, |index| Role::Parameter { index, expanded: !after_paste }))
    }
}
