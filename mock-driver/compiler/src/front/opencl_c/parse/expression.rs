//! Parses expressions, by precedence climbing.

use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::front::common::arena::Id;
use crate::front::common::operator::{assignment_operator, binary_operator};
use crate::front::common::token::{Punct, TokenKind};
use crate::front::opencl_c::ast::{Designator, Expression, ExpressionKind, Measure, Subject, TypeName, UnaryOperator};
use crate::ir::BinaryOp;
use crate::source::Span;

impl Parser<'_> {
    /// Adds an expression that reaches from `start` to the last token taken.
    pub(super) fn finish(&mut self, kind: ExpressionKind, start: Span) -> Id<Expression> {
        self.ast.expressions.add(Expression { kind, span: start.join(self.previous_span()) })
    }

    pub(super) fn expression(&mut self) -> Parsed<Id<Expression>> {
        let (start, first) = (self.span(), self.assignment()?);
        if !self.at(Punct::Comma) {
            return Ok(first);
        }
        let mut parts = vec![first];
        while self.eat(Punct::Comma) {
            parts.push(self.assignment()?);
        }
        Ok(self.finish(ExpressionKind::Comma(parts), start))
    }

    pub(super) fn assignment(&mut self) -> Parsed<Id<Expression>> {
        self.nested(|parser| {
            let start = parser.span();
            let target = parser.conditional()?;
            let Some(op) = assignment_operator(parser.peek()) else { return Ok(target) };
            let (at, value) = (parser.advance(), parser.assignment()?);
            Ok(parser.finish(ExpressionKind::Assign { op, at, target, value }, start))
        })
    }

    fn conditional(&mut self) -> Parsed<Id<Expression>> {
        let (start, condition) = (self.span(), self.binary(0)?);
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let then = if self.at(Punct::Colon) { None } else { Some(self.expression()?) };
        self.expect(Punct::Colon)?;
        let otherwise = self.nested(Self::conditional)?;
        Ok(self.finish(ExpressionKind::Conditional { condition, then, otherwise }, start))
    }

    /// Parses an expression whose binary operators all have a higher precedence than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed<Id<Expression>> {
        let (start, mut left) = (self.span(), self.unary()?);
        while let Some((operator, precedence)) = binary_operator(self.peek()).filter(|found| found.1 > floor) {
            let (at, right) = (self.advance(), self.nested(|parser| parser.binary(precedence))?);
            left = self.finish(ExpressionKind::Binary { operator, at, left, right }, start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Id<Expression>> {
        while self.eat_keyword(Keyword::Extension) {}
        let start = self.span();
        if self.at(Punct::LeftParen) && self.starts_type(1) {
            return self.cast();
        }
        let kind = if let Some(operator) = unary_operator(self.peek()) {
            ExpressionKind::Unary(operator, self.prefixed()?)
        } else if let Some(op) = step_operator(self.peek()) {
            ExpressionKind::Step { op, is_postfix: false, operand: self.prefixed()? }
        } else if let Some(Keyword::Measure(measure)) = self.keyword() {
            self.measure(measure)?
        } else {
            let primary = self.primary()?;
            return self.postfix(primary, start);
        };
        Ok(self.finish(kind, start))
    }

    /// Skips a prefix operator, and parses its operand.
    fn prefixed(&mut self) -> Parsed<Id<Expression>> {
        self.advance();
        self.nested(Self::unary)
    }

    fn measure(&mut self, measure: Measure) -> Parsed<ExpressionKind> {
        if self.peek_at(1) != TokenKind::Punct(Punct::LeftParen) || !self.starts_type(2) {
            return Ok(ExpressionKind::Measure(measure, Subject::Expression(self.prefixed()?)));
        }
        self.advance();
        let (start, ty) = (self.span(), self.parenthesized_type()?);
        let subject =
            if self.at(Punct::LeftBrace) { Subject::Expression(self.cast_of(ty, start)?) } else { Subject::Type(ty) };
        Ok(ExpressionKind::Measure(measure, subject))
    }

    fn parenthesized_type(&mut self) -> Parsed<Id<TypeName>> {
        self.advance();
        let ty = self.type_name()?;
        self.expect(Punct::RightParen)?;
        Ok(ty)
    }

    fn cast(&mut self) -> Parsed<Id<Expression>> {
        let (start, ty) = (self.span(), self.parenthesized_type()?);
        self.cast_of(ty, start)
    }

    fn cast_of(&mut self, ty: Id<TypeName>, start: Span) -> Parsed<Id<Expression>> {
        let operand = if self.at(Punct::LeftBrace) {
            self.initializer()?
        } else if self.at(Punct::LeftParen) && !self.starts_type(1) && self.names_vector(ty) {
            self.primary()?
        } else {
            self.nested(Self::unary)?
        };
        // A postfix operator can follow only a vector literal or a compound literal. In a plain cast, the operand has
        // taken it.
        let cast = self.finish(ExpressionKind::Cast(ty, operand), start);
        self.postfix(cast, start)
    }

    fn names_vector(&mut self, ty: Id<TypeName>) -> bool {
        let type_names = std::mem::take(&mut self.ast.type_names);
        let is_vector = self.is_vector(&type_names[ty].specifiers, &type_names[ty].declarator);
        self.ast.type_names = type_names;
        is_vector
    }

    fn postfix(&mut self, mut base: Id<Expression>, start: Span) -> Parsed<Id<Expression>> {
        loop {
            let kind = if self.eat(Punct::LeftBracket) {
                let index = self.expression()?;
                self.expect(Punct::RightBracket)?;
                ExpressionKind::Subscript(base, index)
            } else if self.eat(Punct::LeftParen) {
                ExpressionKind::Call(base, self.list(Punct::RightParen, Self::subject)?)
            } else if self.at(Punct::Dot) || self.at(Punct::Arrow) {
                let is_arrow = self.at(Punct::Arrow);
                self.advance();
                ExpressionKind::Member { base, member: self.name()?, is_arrow }
            } else if let Some(op) = step_operator(self.peek()) {
                self.advance();
                ExpressionKind::Step { op, is_postfix: true, operand: base }
            } else {
                return Ok(base);
            };
            base = self.finish(kind, start);
        }
    }

    fn primary(&mut self) -> Parsed<Id<Expression>> {
        let start = self.span();
        let kind = match (self.peek(), self.keyword()) {
            (TokenKind::Punct(Punct::LeftParen), _) => self.parenthesized()?,
            (TokenKind::String(_), _) => self.strings(),
            (_, Some(Keyword::OffsetOf)) => self.offset_of()?,
            (_, Some(Keyword::Generic)) => self.generic_selection()?,
            (token, keyword) => self.single_token(token, keyword)?,
        };
        Ok(self.finish(kind, start))
    }

    fn single_token(&mut self, token: TokenKind, keyword: Option<Keyword>) -> Parsed<ExpressionKind> {
        let kind = match (token, keyword) {
            (_, Some(Keyword::Boolean(value))) => ExpressionKind::Boolean(value),
            (_, Some(Keyword::Asm)) => return self.fail("inline assembly is not supported"),
            (TokenKind::Identifier(name), None) => ExpressionKind::Name(name),
            (TokenKind::Number(text), _) => ExpressionKind::Number(text),
            (TokenKind::Character(text), _) => ExpressionKind::Character(text),
            (TokenKind::Punct(Punct::Caret), _) => return self.fail("blocks are not supported"),
            (TokenKind::Punct(Punct::AmpAmp), _) if matches!(self.peek_at(1), TokenKind::Identifier(_)) => {
                return self.fail("expected expression: the address of a label is not supported");
            }
            _ => return self.fail("expected expression"),
        };
        self.advance();
        Ok(kind)
    }

    fn parenthesized(&mut self) -> Parsed<ExpressionKind> {
        self.advance();
        let kind = match self.at(Punct::LeftBrace) {
            true => ExpressionKind::Block(self.block()?),
            false => ExpressionKind::Parenthesized(self.expression()?),
        };
        self.expect(Punct::RightParen)?;
        Ok(kind)
    }

    fn strings(&mut self) -> ExpressionKind {
        let mut parts = Vec::new();
        while let TokenKind::String(text) = self.peek() {
            parts.push(text);
            self.advance();
        }
        ExpressionKind::String(parts)
    }

    fn offset_of(&mut self) -> Parsed<ExpressionKind> {
        self.advance();
        self.expect(Punct::LeftParen)?;
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        let mut path = vec![Designator::Member(self.name()?)];
        path.extend(self.designators()?);
        self.expect(Punct::RightParen)?;
        Ok(ExpressionKind::OffsetOf(ty, path))
    }

    fn generic_selection(&mut self) -> Parsed<ExpressionKind> {
        self.advance();
        self.expect(Punct::LeftParen)?;
        let control = self.assignment()?;
        self.expect(Punct::Comma)?;
        let associations = self.list(Punct::RightParen, |parser| {
            let ty = if parser.eat_keyword(Keyword::Default) { None } else { Some(parser.type_name()?) };
            parser.expect(Punct::Colon)?;
            Ok((ty, parser.assignment()?))
        })?;
        Ok(ExpressionKind::Generic(control, associations))
    }
}

fn unary_operator(token: TokenKind) -> Option<UnaryOperator> {
    let TokenKind::Punct(punct) = token else { return None };
    Some(match punct {
        Punct::Plus => UnaryOperator::Plus,
        Punct::Minus => UnaryOperator::Minus,
        Punct::Tilde => UnaryOperator::Complement,
        Punct::Bang => UnaryOperator::Not,
        Punct::Star => UnaryOperator::Dereference,
        Punct::Amp => UnaryOperator::AddressOf,
        _ => return None,
    })
}

fn step_operator(token: TokenKind) -> Option<BinaryOp> {
    match token {
        TokenKind::Punct(Punct::PlusPlus) => Some(BinaryOp::Add),
        TokenKind::Punct(Punct::MinusMinus) => Some(BinaryOp::Subtract),
        _ => None,
    }
}
