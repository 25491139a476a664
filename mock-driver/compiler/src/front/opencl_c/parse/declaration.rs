//! Parses declarations, declarators and initialisers.

use super::keyword::Keyword;
use super::{Class, Parsed, Parser, nesting_change};
use crate::front::common::arena::Id;
use crate::front::common::token::{Punct, TokenKind};
use crate::front::opencl_c::ast::{
    Attribute, Base, Declaration, Declarator, Derivation, Designator, Expression, ExpressionKind, ListItem, Specifiers,
    Storage, Subject, TypeName, Values,
};
use crate::warning::Warning;

/// Whether a declarator has a name. That of a variable must, that of a parameter may, and that of a cast must not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Required,
    Optional,
    Absent,
}

impl Parser<'_> {
    pub(super) fn declaration(&mut self) -> Parsed<Declaration> {
        if self.eat_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        let mut declarators = Vec::new();
        let mut more = !self.at(Punct::Semicolon);
        while more {
            let declarator = self.declarator(Naming::Required)?;
            self.declare(&specifiers, &declarator);
            let is_function = matches!(declarator.derivations.last(), Some(Derivation::Function { .. }));
            if is_function && declarators.is_empty() && self.at(Punct::LeftBrace) {
                return self.function_definition(specifiers, declarator);
            }
            declarators.push((declarator, self.eat(Punct::Equal).then(|| self.recovered_initializer())));
            more = self.eat(Punct::Comma);
        }
        let start = self.position;
        if self.expect_semicolon("at end of declaration").is_err() {
            self.skip_statement(start);
        }
        Ok(Declaration::Names(specifiers, declarators))
    }

    fn declare(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let class = match specifiers.storage {
            Some(Storage::Typedef) => Class::Type { is_vector: self.is_vector(specifiers, declarator) },
            _ => Class::Other,
        };
        if let Some(name) = declarator.name {
            self.declared.declare(name.symbol, class);
        }
    }

    pub(super) fn is_vector(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> bool {
        let mut attributes = specifiers.attributes.iter().chain(&declarator.attributes);
        declarator.derivations.is_empty()
            && (attributes.any(|attribute| self.names.text(attribute.name.symbol).contains("vector_"))
                || matches!(specifiers.base, Base::Named(name) if self.class_of(name.symbol) == Class::Type { is_vector: true }))
    }

    fn function_definition(&mut self, specifiers: Specifiers, declarator: Declarator) -> Parsed<Declaration> {
        if self.declared.depth() > 0 {
            return self.fail("function definition is not allowed here");
        }
        let of_gcc = ["always_inline", "noinline", "const", "pure", "unused", "noreturn", "weak", "used", "deprecated"];
        if let Some(Attribute { name, .. }) = declarator.attributes.last()
            && let text = self.names.text(name.symbol).trim_matches('_')
            && of_gcc.contains(&text)
            && self.ends_with_attribute()
        {
            let message = format!("GCC does not allow '{text}' attribute in this position on a function definition");
            self.warn(Warning::GccCompat, name.span, message);
        }
        let body = self.scoped(|parser| {
            if let Some(Derivation::Function { parameters, .. }) = declarator.derivations.last() {
                for name in parameters.iter().filter_map(|&id| parser.ast.type_names[id].declarator.name) {
                    parser.declared.declare(name.symbol, Class::Other);
                }
            }
            parser.statement()
        })?;
        Ok(Declaration::Function { specifiers, declarator, body })
    }

    /// Whether the last tokens that were taken are a list of attributes.
    fn ends_with_attribute(&self) -> bool {
        let mut depth = 0;
        let opening = self.tokens[..self.position].iter().rposition(|token| {
            depth += nesting_change(token.kind);
            depth == 0
        });
        opening.is_some_and(|at| self.tokens[at.saturating_sub(1)].kind.text(self.names).starts_with("__attribute"))
    }

    fn static_assertion(&mut self) -> Parsed<Declaration> {
        self.expect(Punct::LeftParen)?;
        let condition = self.assignment()?;
        let message = if self.eat(Punct::Comma) { Some(self.assignment()?) } else { None };
        if message.is_none() {
            self.warn(Warning::C2xExtensions, self.span(), "'_Static_assert' with no message is a C2x extension");
        }
        self.expect(Punct::RightParen)?;
        self.expect_semicolon("after '_Static_assert'")?;
        Ok(Declaration::StaticAssert { condition, message })
    }

    /// Parses a declaration within a struct or a union.
    pub(super) fn member(&mut self) -> Parsed<Declaration> {
        if self.eat_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let (start, specifiers) = (self.position, self.specifiers()?);
        if self.position == start {
            return self.fail("type name requires a specifier or qualifier");
        }
        let mut declarators = Vec::new();
        let mut more = !self.at(Punct::Semicolon);
        while more {
            if !self.at(Punct::Colon) {
                declarators.push((self.declarator(Naming::Required)?, None));
            }
            if self.at(Punct::Colon) {
                return self.fail("bit-fields are not supported in OpenCL");
            }
            more = self.eat(Punct::Comma);
        }
        if self.at(Punct::RightBrace) {
            self.warn(Warning::Other, self.previous_span().after(), "expected ';' at end of declaration list");
        } else {
            self.expect_semicolon("at end of declaration list")?;
        }
        Ok(Declaration::Names(specifiers, declarators))
    }

    fn declarator(&mut self, naming: Naming) -> Parsed<Declarator> {
        let mut declarator = Declarator::default();
        self.derivations(naming, &mut declarator)?;
        declarator.derivations.reverse();
        self.attributes(&mut declarator.attributes)?;
        if self.keyword() == Some(Keyword::Asm) {
            return self.fail("assembler labels are not supported");
        }
        Ok(declarator)
    }

    /// Parses the pointers, arrays and functions of a declarator. It adds them from the name outwards, which is the
    /// reverse of the order in which they apply.
    fn derivations(&mut self, naming: Naming, into: &mut Declarator) -> Parsed<()> {
        let mut pointers = Vec::new();
        self.attributes(&mut into.attributes)?;
        while self.eat(Punct::Star) {
            pointers.push(Derivation::Pointer(self.qualifiers(&mut into.attributes)?));
        }
        if self.at(Punct::Caret) {
            return self.fail("blocks are not supported");
        }
        if self.at(Punct::LeftParen) && (naming == Naming::Required || !self.opens_parameters()) {
            self.advance();
            self.nested(|parser| parser.derivations(naming, into))?;
            self.expect(Punct::RightParen)?;
        } else {
            into.span = self.span();
            into.name = if naming == Naming::Absent { None } else { self.optional_name() };
            if into.name.is_none() && naming == Naming::Required {
                return self.fail("expected identifier or '('");
            }
        }
        loop {
            if self.eat(Punct::LeftBracket) {
                let is_parameter = naming == Naming::Optional && into.derivations.is_empty();
                into.derivations.push(self.array_suffix(is_parameter)?);
            } else if self.eat(Punct::LeftParen) {
                into.derivations.push(self.nested(|parser| parser.scoped(Self::parameters))?);
            } else {
                into.derivations.extend(pointers.into_iter().rev());
                return Ok(());
            }
        }
    }

    fn opens_parameters(&mut self) -> bool {
        self.starts_type(1) || self.peek_at(1) == TokenKind::Punct(Punct::RightParen)
    }

    fn array_suffix(&mut self, is_parameter: bool) -> Parsed<Derivation> {
        // A parameter may say `[static const 4]`, which changes nothing that is checked here.
        let (start, span) = (self.position, self.span());
        self.qualifiers(&mut Vec::new())?;
        if self.peek().text(self.names) == "static" {
            self.advance();
            self.qualifiers(&mut Vec::new())?;
            if self.at(Punct::RightBracket) {
                self.error(span, "'static' may not be used without an array size");
            }
        }
        if self.position != start && !is_parameter {
            self.error(
                span,
                "only the outermost array of a parameter may have 'static' or a qualifier in its brackets",
            );
        }
        let length = if self.at(Punct::RightBracket) { None } else { Some(self.assignment()?) };
        self.expect(Punct::RightBracket)?;
        Ok(Derivation::Array(length))
    }

    fn parameters(&mut self) -> Parsed<Derivation> {
        let mut is_variadic = false;
        let parameters = self.list(Punct::RightParen, |parser| {
            if parser.eat(Punct::Ellipsis) {
                is_variadic = true;
                return Ok(None);
            }
            if !matches!(parser.peek(), TokenKind::Identifier(_)) {
                return parser.fail("expected parameter declarator");
            }
            let parameter = parser.specified_declarator(Naming::Optional)?;
            if let Some(name) = parser.ast.type_names[parameter].declarator.name {
                if parser.declared.get_here(name.symbol).is_some() {
                    parser.error(name.span, format!("redefinition of parameter '{}'", parser.names.text(name.symbol)));
                }
                parser.declared.declare(name.symbol, Class::Other);
            }
            Ok(Some(parameter))
        })?;
        Ok(Derivation::Function { parameters: parameters.into_iter().flatten().collect(), is_variadic })
    }

    fn specified_declarator(&mut self, naming: Naming) -> Parsed<Id<TypeName>> {
        let specifiers = self.specifiers()?;
        if specifiers.storage.is_some() {
            self.error(specifiers.span, "a storage class specifier is not allowed here");
        }
        if specifiers.is_inline || specifiers.is_kernel || specifiers.is_noreturn {
            self.error(specifiers.span, "'inline', 'kernel' and '_Noreturn' can only appear on functions");
        }
        let declarator = self.declarator(naming)?;
        Ok(self.ast.type_names.add(TypeName { specifiers, declarator }))
    }

    pub(super) fn type_name(&mut self) -> Parsed<Id<TypeName>> {
        if !self.starts_type(0) {
            return self.fail("expected a type");
        }
        self.nested(|parser| parser.specified_declarator(Naming::Absent))
    }

    /// Parses a type if the next token begins one, and otherwise an expression.
    pub(super) fn subject(&mut self) -> Parsed<Subject> {
        if self.starts_type(0) {
            self.type_name().map(Subject::Type)
        } else {
            self.assignment().map(Subject::Expression)
        }
    }

    /// Parses an initialiser, or gives an invalid expression if it has an error. The name is then still declared, and
    /// its uses draw no more errors.
    fn recovered_initializer(&mut self) -> Id<Expression> {
        let (start, span) = (self.position, self.span());
        self.initializer().unwrap_or_else(|_| {
            self.skip_to(start, &[Punct::Comma]);
            self.finish(ExpressionKind::Invalid, span)
        })
    }

    pub(super) fn initializer(&mut self) -> Parsed<Id<Expression>> {
        let start = self.span();
        if !self.eat(Punct::LeftBrace) {
            return self.assignment();
        }
        let items = self.nested(|parser| parser.list(Punct::RightBrace, Self::list_item))?;
        Ok(self.finish(ExpressionKind::List(items), start))
    }

    fn list_item(&mut self) -> Parsed<ListItem> {
        let mut designators = self.designators()?;
        if !designators.is_empty() {
            self.expect(Punct::Equal)?;
        } else if self.peek_at(1) == TokenKind::Punct(Punct::Colon) {
            self.warn(Warning::GnuDesignator, self.span(), "use of GNU old-style field designator extension");
            designators.push(Designator::Member(self.name()?));
            self.advance();
        }
        Ok(ListItem { designators, value: self.initializer()? })
    }

    pub(super) fn designators(&mut self) -> Parsed<Vec<Designator>> {
        let mut designators = Vec::new();
        loop {
            if self.eat(Punct::Dot) {
                designators.push(Designator::Member(self.name()?));
            } else if self.eat(Punct::LeftBracket) {
                designators.push(Designator::Index(self.values()?));
                self.expect(Punct::RightBracket)?;
            } else {
                return Ok(designators);
            }
        }
    }

    pub(super) fn values(&mut self) -> Parsed<Values> {
        let first = self.assignment()?;
        Ok(Values { first, last: if self.eat(Punct::Ellipsis) { Some(self.assignment()?) } else { None } })
    }
}
