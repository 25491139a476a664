//! Parses statements.

use super::keyword::{Keyword, Specifier};
use super::{Class, Parsed, Parser};
use crate::front::common::arena::Id;
use crate::front::common::token::{Punct, TokenKind};
use crate::front::opencl_c::ast::{
    Attribute, Declaration, Derivation, Expression, ExpressionKind, Hints, Label, Statement, StatementKind, Storage,
};
use crate::source::Span;
use crate::warning::Warning;

impl Parser<'_> {
    /// Parses statements in braces.
    pub(super) fn block(&mut self) -> Parsed<Vec<Id<Statement>>> {
        self.advance();
        let statements = self.scoped(|parser| {
            let mut statements = Vec::new();
            while !parser.at(Punct::RightBrace) && !parser.at_end() {
                let start = parser.position;
                match parser.statement() {
                    Ok(statement) => statements.push(statement),
                    Err(_) => parser.skip_statement(start),
                }
            }
            parser.statement_pragmas();
            statements
        });
        // The statements are kept even if the brace is missing, so that they are still checked.
        if !self.eat(Punct::RightBrace) && matches!(self.peek(), TokenKind::End) {
            self.error(self.span(), "expected '}'");
        }
        Ok(statements)
    }

    pub(super) fn statement(&mut self) -> Parsed<Id<Statement>> {
        self.nested(|parser| {
            let hints = Hints { counts: parser.statement_pragmas(), attributes: parser.statement_attributes()? };
            let token = parser.position;
            let kind = parser.statement_kind()?;
            let statement = parser.add_statement(kind, token);
            Ok(match hints.counts.is_empty() && hints.attributes.is_empty() {
                true => statement,
                false => parser.add_statement(StatementKind::Hinted(Box::new(hints), statement), token),
            })
        })
    }

    fn add_statement(&mut self, kind: StatementKind, token: usize) -> Id<Statement> {
        self.ast.statements.add(Statement { kind, span: self.tokens[token].span, token })
    }

    /// Skips any attributes, without reading them.
    fn skip_attributes(&mut self) {
        while self.eat_keyword(Keyword::Specifier(Specifier::Attribute)) {
            self.skip_group();
        }
    }

    /// Whether a loop comes next, perhaps after attributes.
    pub(super) fn at_loop(&mut self) -> bool {
        let start = self.position;
        self.skip_attributes();
        let is_loop = matches!(self.keyword(), Some(Keyword::For | Keyword::While | Keyword::Do));
        self.position = start;
        is_loop
    }

    /// Parses the attributes of a statement, such as `opencl_unroll_hint` and `fallthrough`. If a declaration follows,
    /// they are left for it to read.
    fn statement_attributes(&mut self) -> Parsed<Vec<Attribute>> {
        while self.eat_keyword(Keyword::Extension) {}
        let (start, mut attributes) = (self.position, Vec::new());
        self.skip_attributes();
        let are_own = self.position != start && !self.starts_type(0);
        self.position = start;
        if are_own {
            self.attributes(&mut attributes)?;
        }
        Ok(attributes)
    }

    fn statement_kind(&mut self) -> Parsed<StatementKind> {
        if self.at_label() {
            return self.labelled();
        }
        match self.keyword() {
            Some(Keyword::If) => self.if_ladder(),
            Some(Keyword::Switch) => Ok(StatementKind::Switch(self.condition()?, self.body()?)),
            Some(Keyword::While) => Ok(StatementKind::For {
                start: None,
                condition: Some(self.condition()?),
                step: None,
                body: self.body()?,
            }),
            Some(Keyword::Do) => self.do_loop(),
            Some(Keyword::For) => self.scoped(Self::for_loop),
            Some(keyword @ (Keyword::Goto | Keyword::Break | Keyword::Continue | Keyword::Return)) => {
                self.jump(keyword)
            }
            _ if self.at(Punct::LeftBrace) => Ok(StatementKind::Block(self.block()?, self.previous_span())),
            _ => self.simple_statement(),
        }
    }

    fn starts_declaration(&mut self) -> bool {
        let unknown_type =
            self.class_at(0) == Some(Class::Other) && (self.class_at(1) == Some(Class::Other) || self.starts_type(1));
        self.starts_type(0) || unknown_type || self.keyword() == Some(Keyword::StaticAssert)
    }

    fn simple_statement(&mut self) -> Parsed<StatementKind> {
        if self.eat(Punct::Semicolon) {
            return Ok(StatementKind::Empty);
        }
        if self.at_assembly() {
            return self.assembly();
        }
        if self.starts_declaration() {
            return Ok(StatementKind::Declaration(Box::new(self.declaration()?)));
        }
        let expression = self.expression()?;
        self.expect_semicolon("after expression")?;
        Ok(StatementKind::Expression(expression))
    }

    /// Whether inline assembly starts here. Plain `asm` is not a keyword, so it counts only if the source has not
    /// declared that name.
    fn at_assembly(&mut self) -> bool {
        let is_free_asm = matches!(self.peek(), TokenKind::Identifier(word)
            if self.names.text(word) == "asm" && self.declared.get(word).is_none());
        is_free_asm || self.keyword() == Some(Keyword::Asm)
    }

    /// Parses an `asm` statement that has no instructions, and so only restrains an optimiser. Any other is an error.
    fn assembly(&mut self) -> Parsed<StatementKind> {
        let open = 1 + usize::from(self.class_at(1) == Some(Class::Keyword(Keyword::Specifier(Specifier::Volatile))));
        if self.peek_at(open + 1).text(self.names) != "\"\"" || matches!(self.peek_at(open + 2), TokenKind::String(_)) {
            return self
                .fail("inline assembly is not supported: the simulator lacks PTX and every other instruction set");
        }
        self.position += open;
        self.skip_group();
        self.expect_semicolon("after asm statement")?;
        Ok(StatementKind::Empty)
    }

    /// Parses the body of an `if`, a loop or a `switch`, which cannot be a declaration.
    fn body(&mut self) -> Parsed<Id<Statement>> {
        let statement = self.statement()?;
        if let Statement { kind: StatementKind::Declaration(_), span, .. } = self.ast.statements[statement] {
            self.error(span, "expected expression: a declaration here needs braces around it");
        }
        Ok(statement)
    }

    fn at_label(&mut self) -> bool {
        match self.class_at(0) {
            Some(Class::Keyword(keyword)) => matches!(keyword, Keyword::Case | Keyword::Default),
            Some(_) => self.peek_at(1) == TokenKind::Punct(Punct::Colon),
            None => false,
        }
    }

    fn labelled(&mut self) -> Parsed<StatementKind> {
        let mut labels: Vec<(Label, Span)> = Vec::new();
        while self.at_label() && (labels.is_empty() || !self.at_pragma()) {
            let span = self.span();
            let label = if self.eat_keyword(Keyword::Case) {
                Label::Case(self.values()?)
            } else if self.eat_keyword(Keyword::Default) {
                Label::Default
            } else {
                Label::Named(self.name()?.symbol)
            };
            self.expect(Punct::Colon)?;
            if let Label::Named(_) = label {
                // Attributes that come here, such as `unused`, are the label's.
                self.attributes(&mut Vec::new())?;
            }
            labels.push((label, span));
        }
        // C23 and recent drivers let a label stand before a declaration or at the end of a block. Others do not.
        let statement = if self.at(Punct::RightBrace) {
            self.error(self.span(), "label at end of compound statement: expected statement");
            self.add_statement(StatementKind::Empty, self.position)
        } else {
            self.statement()?
        };
        if let Statement { kind: StatementKind::Declaration(_), span, .. } = self.ast.statements[statement] {
            self.error(span, "expected expression: a declaration cannot follow a label, so put a ';' between them");
        }
        Ok(StatementKind::Labelled(labels, statement))
    }

    /// Parses a keyword such as `if`, and the expression in parentheses that follows it.
    fn condition(&mut self) -> Parsed<Id<Expression>> {
        self.advance();
        self.expect(Punct::LeftParen)?;
        let (start, span) = (self.position, self.span());
        let condition = self.expression().unwrap_or_else(|_| {
            self.skip_to(start, &[Punct::RightParen, Punct::LeftBrace]);
            self.finish(ExpressionKind::Invalid, span)
        });
        if !self.eat(Punct::RightParen) {
            self.error(self.span(), "expected ')'");
        }
        Ok(condition)
    }

    fn if_ladder(&mut self) -> Parsed<StatementKind> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.condition()?, self.body()?));
            if !self.eat_keyword(Keyword::Else) {
                if let Some(span) = arms.last().and_then(|arm| self.open_else(arm.1)) {
                    self.warn(Warning::DanglingElse, span, "add explicit braces to avoid dangling else");
                }
                return Ok(StatementKind::If { arms, otherwise: None });
            }
            if self.keyword() != Some(Keyword::If) || self.at_pragma() {
                return Ok(StatementKind::If { arms, otherwise: Some(self.body()?) });
            }
        }
    }

    /// The place of an `else` in a statement, if no braces show that it belongs there and not to an outer `if`.
    fn open_else(&self, mut statement: Id<Statement>) -> Option<Span> {
        loop {
            let Statement { kind, span, .. } = &self.ast.statements[statement];
            statement = match *kind {
                StatementKind::For { body, .. } | StatementKind::Switch(_, body) | StatementKind::Hinted(_, body) => {
                    body
                }
                StatementKind::If { ref arms, otherwise } => {
                    return (arms.len() > 1 || otherwise.is_some()).then_some(*span);
                }
                _ => return None,
            };
        }
    }

    fn do_loop(&mut self) -> Parsed<StatementKind> {
        self.advance();
        let body = self.body()?;
        if self.keyword() != Some(Keyword::While) {
            return self.fail("expected 'while' in do/while loop");
        }
        let condition = self.condition()?;
        self.expect_semicolon("after do/while statement")?;
        Ok(StatementKind::Do(body, condition))
    }

    fn for_loop(&mut self) -> Parsed<StatementKind> {
        self.advance();
        self.expect(Punct::LeftParen)?;
        let (token, kind) = (self.position, self.simple_statement()?);
        if let StatementKind::Declaration(declaration) = &kind {
            self.check_loop_declaration(declaration, self.tokens[token].span);
        }
        let start = Some(self.add_statement(kind, token));
        let condition = self.optional_expression(Punct::Semicolon)?;
        self.expect_semicolon("in 'for' statement specifier")?;
        let step = self.optional_expression(Punct::RightParen)?;
        self.expect(Punct::RightParen)?;
        Ok(StatementKind::For { start, condition, step, body: self.body()? })
    }

    /// Checks the first clause of a `for`, which may declare only automatic variables.
    fn check_loop_declaration(&mut self, declaration: &Declaration, span: Span) {
        let Declaration::Names(specifiers, declarators) = declaration else { return };
        let has_function =
            declarators.iter().any(|it| matches!(it.0.derivations.last(), Some(Derivation::Function { .. })));
        if has_function || specifiers.storage == Some(Storage::Typedef) {
            self.error(span, "non-variable declaration in 'for' loop");
        } else if specifiers.storage.is_some() {
            self.error(span, "declaration of non-local variable in 'for' loop");
        }
    }

    fn optional_expression(&mut self, end: Punct) -> Parsed<Option<Id<Expression>>> {
        if self.at(end) { Ok(None) } else { self.expression().map(Some) }
    }

    fn jump(&mut self, keyword: Keyword) -> Parsed<StatementKind> {
        self.advance();
        let (kind, after) = match keyword {
            Keyword::Goto => (StatementKind::Goto(self.name()?), "after goto statement"),
            Keyword::Break => (StatementKind::Break, "after break statement"),
            Keyword::Continue => (StatementKind::Continue, "after continue statement"),
            _ => (StatementKind::Return(self.optional_expression(Punct::Semicolon)?), "after return statement"),
        };
        self.expect_semicolon(after)?;
        Ok(kind)
    }
}
