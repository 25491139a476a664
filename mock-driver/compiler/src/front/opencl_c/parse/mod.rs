//! The parser, which makes the [`Ast`] from tokens by recursive descent.
//!
//! After a syntax error it skips to the next statement or declaration and goes on, so that one build reports many
//! errors. This file has the parser's state, its helpers for tokens, and that recovery.

mod declaration;
pub mod expression;
mod keyword;
mod pragma;
mod specifier;
mod statement;

use super::ast::{Ast, Item, Name, Problem};
use super::dialect::Dialect;
use super::types::Type;
use super::unknown;
use crate::diagnostic::MAX_ERRORS;
use crate::front::common::scopes::Scopes;
use crate::front::common::token::{Names, Punct, Symbol, Token, TokenKind};
use crate::front::common::{limits, stack};
use crate::front::preprocess::{PlacedPragma, Placement, Preprocessed};
use crate::source::Span;
use crate::warning::Warning;
use keyword::Keyword;

/// Says that parsing failed. The error has been recorded, and the caller should skip ahead.
struct Failed;

type Parsed<T> = Result<T, Failed>;

/// What the grammar needs to know about an identifier. C cannot be parsed without knowing which names are types.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Keyword(Keyword),
    /// The name of a type. In `(T)(a, b).x`, the `.x` applies to the whole literal if `T` is a vector, and otherwise to
    /// `(a, b)`.
    Type {
        is_vector: bool,
    },
    /// The name of an image type. Unlike the names of other predeclared types, it is a keyword.
    Image,
    Other,
}

struct Parser<'a> {
    text: &'a Preprocessed,
    tokens: &'a [Token],
    position: usize,
    names: &'a Names,
    dialect: Dialect<'a>,
    /// For each symbol, its class when the source has not declared it. It is worked out when the symbol is first met.
    predeclared: Vec<Option<Class>>,
    /// The class of each name that the source has declared.
    declared: Scopes<Class>,
    depth: u32,
    /// The pragmas that have not been reached yet.
    pragmas: &'a [PlacedPragma],
    problems: Vec<Problem>,
    error_count: usize,
    ast: Ast,
}

/// Parses a translation unit, whose last token is [`TokenKind::End`].
pub fn parse(text: &Preprocessed, names: &Names, dialect: Dialect) -> Ast {
    let tokens = &text.tokens;
    let mut parser = Parser {
        text,
        tokens,
        position: 0,
        names,
        dialect,
        predeclared: vec![None; names.count()],
        declared: Scopes::new(names.count()),
        depth: 0,
        pragmas: &text.pragmas,
        problems: Vec::new(),
        error_count: 0,
        ast: Ast::default(),
    };
    if let Some(span) = too_deep_bracket(tokens) {
        parser.error(span, format!("bracket nesting level exceeded maximum of {}", limits::BRACKET_DEPTH));
    } else {
        while !parser.at_end() {
            parser.item();
        }
        parser.pragmas_between(&[Placement::StartOfBlock, Placement::BetweenStatements]);
    }
    let end = parser.position;
    parser.ast.items.push(Item { declaration: None, tokens: end..end, problems: std::mem::take(&mut parser.problems) });
    for (&name, tokens) in text.macros.iter().filter(|(_, tokens)| too_deep_bracket(tokens).is_none()) {
        (parser.tokens, parser.position, parser.pragmas, parser.error_count) = (tokens, 0, &[], 0);
        if let Ok(expression) = parser.assignment()
            && parser.at_end()
            && parser.error_count == 0
        {
            parser.ast.macros.insert(name, expression);
        }
    }
    parser.ast
}

fn too_deep_bracket(tokens: &[Token]) -> Option<Span> {
    let mut depth = 0usize;
    let first = tokens.iter().find(|token| {
        depth = depth.saturating_add_signed(nesting_change(token.kind));
        depth > limits::BRACKET_DEPTH
    });
    first.map(|token| token.span)
}

fn nesting_change(token: TokenKind) -> isize {
    match token {
        TokenKind::Punct(Punct::LeftParen | Punct::LeftBracket | Punct::LeftBrace) => 1,
        TokenKind::Punct(Punct::RightParen | Punct::RightBracket | Punct::RightBrace) => -1,
        _ => 0,
    }
}

impl Parser<'_> {
    fn item(&mut self) {
        let start = self.position;
        self.pragmas_between(&[Placement::StartOfBlock, Placement::BetweenStatements]);
        if self.eat(Punct::Semicolon) {
            return;
        }
        let declaration = match self.at(Punct::RightBrace) {
            true => self.fail("extraneous closing brace ('}')"),
            false => self.declaration(),
        };
        if declaration.is_err() {
            self.skip_statement(start);
            self.position = self.position.max(start + 1).min(self.tokens.len() - 1);
        }
        let problems = std::mem::take(&mut self.problems);
        self.ast.items.push(Item { declaration: declaration.ok(), tokens: start..self.position, problems });
    }

    fn peek_at(&self, ahead: usize) -> TokenKind {
        self.tokens.get(self.position + ahead).map_or(TokenKind::End, |token| token.kind)
    }

    fn peek(&self) -> TokenKind {
        self.tokens[self.position].kind
    }

    fn span(&self) -> Span {
        self.tokens[self.position].span
    }

    fn previous_span(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].span
    }

    fn at_end(&self) -> bool {
        matches!(self.peek(), TokenKind::End) || self.error_count >= MAX_ERRORS
    }

    fn advance(&mut self) -> Span {
        let span = self.span();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    fn at(&self, punct: Punct) -> bool {
        self.peek() == TokenKind::Punct(punct)
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.at(punct);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, punct: Punct) -> Parsed<()> {
        if self.eat(punct) { Ok(()) } else { self.fail(format!("expected '{}'", punct.text())) }
    }

    /// Takes a semicolon. If it is missing before what looks like a new statement, the error is recorded and parsing
    /// goes on, so that the next statement is still checked.
    fn expect_semicolon(&mut self, after: &str) -> Parsed<()> {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        self.error(self.previous_span().after(), format!("expected ';' {after}"));
        if matches!(self.peek(), TokenKind::Identifier(_)) || self.at(Punct::RightBrace) { Ok(()) } else { Err(Failed) }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        // A second error at the same place is only a consequence of the first.
        if self.problems.last().is_none_or(|last| last.span != span || last.warning.is_some()) {
            self.problems.push(Problem { span, message: message.into(), warning: None });
            self.error_count += 1;
        }
    }

    fn warn(&mut self, kind: Warning, span: Span, message: impl Into<String>) {
        self.problems.push(Problem { span, message: message.into(), warning: Some(kind) });
    }

    fn fail<T>(&mut self, message: impl Into<String>) -> Parsed<T> {
        self.error(self.span(), message);
        Err(Failed)
    }

    fn class_of(&mut self, symbol: Symbol) -> Class {
        self.declared.get(symbol).unwrap_or_else(|| {
            *self.predeclared[symbol.index()].get_or_insert_with(|| {
                let text = self.names.text(symbol);
                let as_type = || match self.dialect.predeclared_type(text)? {
                    Type::Image(_) => Some(Class::Image),
                    ty => Some(Class::Type { is_vector: ty.is_vector() }),
                };
                keyword::keyword(text, self.dialect.version)
                    .map(Class::Keyword)
                    .or_else(as_type)
                    .unwrap_or(Class::Other)
            })
        })
    }

    fn class_at(&mut self, ahead: usize) -> Option<Class> {
        if let TokenKind::Identifier(symbol) = self.peek_at(ahead) { Some(self.class_of(symbol)) } else { None }
    }

    fn keyword(&mut self) -> Option<Keyword> {
        if let Some(Class::Keyword(keyword)) = self.class_at(0) { Some(keyword) } else { None }
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword() == Some(keyword);
        self.position += usize::from(found);
        found
    }

    fn starts_type(&mut self, ahead: usize) -> bool {
        matches!(self.class_at(ahead), Some(Class::Type { .. } | Class::Image | Class::Keyword(Keyword::Specifier(_))))
    }

    /// Takes an identifier, if the next token is one and is not a keyword.
    fn optional_name(&mut self) -> Option<Name> {
        let TokenKind::Identifier(symbol) = self.peek() else { return None };
        if self.class_of(symbol) == Class::Image {
            self.error(self.span(), format!("expected identifier: '{}' is a keyword", self.names.text(symbol)));
        }
        self.keyword().is_none().then(|| Name { symbol, span: self.advance() })
    }

    fn name(&mut self) -> Parsed<Name> {
        self.optional_name().map_or_else(|| self.fail("expected identifier"), Ok)
    }

    fn unknown_type(&mut self, name: Name) {
        let typedefs = self.declared.names().filter(|(_, class)| matches!(class, Class::Type { .. }));
        let typedefs = typedefs.map(|(name, _)| self.names.text(name));
        let message = unknown::type_name(self.names.text(name.symbol), &self.dialect, typedefs);
        self.error(name.span, message);
    }

    /// Parses one level deeper, unless that passes the limit on nesting.
    fn nested<T: Send>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T> + Send) -> Parsed<T> {
        if self.depth >= limits::TREE_DEPTH {
            self.error(self.span(), format!("nesting level exceeded maximum of {}", limits::TREE_DEPTH));
            self.error_count = MAX_ERRORS;
            return Err(Failed);
        }
        self.depth += 1;
        let parsed = stack::deeper(|| parse(self));
        self.depth -= 1;
        parsed
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.declared.enter();
        let parsed = parse(self);
        self.declared.leave();
        parsed
    }

    /// Parses items that are separated by commas, and then the closing bracket.
    fn list<T>(&mut self, close: Punct, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        let mut more = !self.at(close);
        while more {
            items.push(item(self)?);
            more = self.eat(Punct::Comma) && !(close == Punct::RightBrace && self.at(close));
        }
        self.expect(close)?;
        Ok(items)
    }

    /// Skips past an error, to the next semicolon, closing brace or token of `stops` that no bracket encloses. It
    /// counts the brackets from the token at `start`, but never stops before the error.
    fn skip_to(&mut self, start: usize, stops: &[Punct]) {
        let (error, mut braces, mut others) = (self.position, 0usize, 0usize);
        if self.at_end() {
            return;
        }
        self.position = start;
        while !self.at_end() {
            let reached = self.position >= error && braces == 0;
            match self.peek() {
                TokenKind::Punct(Punct::RightBrace) if reached => return,
                TokenKind::Punct(Punct::Semicolon) if reached => return,
                TokenKind::Punct(stop) if reached && others == 0 && stops.contains(&stop) => return,
                TokenKind::Punct(Punct::LeftBrace) if reached && stops.contains(&Punct::LeftBrace) => return,
                TokenKind::Punct(Punct::LeftBrace) => braces += 1,
                TokenKind::Punct(Punct::RightBrace) => braces = braces.saturating_sub(1),
                other => others = others.saturating_add_signed(nesting_change(other)),
            }
            self.advance();
        }
    }

    /// Skips past the statement or declaration that began at `start`.
    fn skip_statement(&mut self, start: usize) {
        self.skip_to(start, &[Punct::LeftBrace]);
        if self.at(Punct::LeftBrace) {
            self.skip_group();
        }
        self.eat(Punct::Semicolon);
    }

    /// Skips from an opening bracket to just past the bracket that closes it.
    fn skip_group(&mut self) {
        let mut depth = 0;
        while !self.at_end() {
            depth += nesting_change(self.peek());
            self.advance();
            if depth <= 0 {
                break;
            }
        }
    }
}
