//! Parses declaration specifiers: base types, qualifiers and attributes.

use super::keyword::{Keyword, Specifier, TypeWord};
use super::{Class, Parsed, Parser};
use crate::front::common::arena::Id;
use crate::front::common::token::{Punct, TokenKind};
use crate::front::opencl_c::ast::{Attribute, Base, Declaration, Members, Name, Specifiers, Storage, Subject};
use crate::front::opencl_c::types::{Qualifiers, Space, Type};
use crate::ir::Scalar;
use crate::target::Version;
use crate::warning::Warning;

impl Parser<'_> {
    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let mut specifiers = Specifiers { span: self.span(), ..Specifiers::default() };
        let mut words = Vec::new();
        while let TokenKind::Identifier(symbol) = self.peek() {
            let has_type = !words.is_empty() || !matches!(specifiers.base, Base::Missing);
            match self.class_of(symbol) {
                Class::Keyword(Keyword::Specifier(Specifier::Word(word)))
                    if matches!(specifiers.base, Base::Missing) =>
                {
                    if words.contains(&word) && matches!(word, TypeWord::Signed | TypeWord::Unsigned | TypeWord::Short)
                    {
                        self.duplicate();
                    } else {
                        words.push(word);
                    }
                    self.advance();
                }
                Class::Keyword(Keyword::Specifier(specifier)) => {
                    self.specifier(specifier, has_type, &mut specifiers)?
                }
                Class::Keyword(Keyword::Extension) => _ = self.advance(),
                Class::Type { .. } | Class::Image if !has_type => {
                    specifiers.base = Base::Named(Name { symbol, span: self.advance() })
                }
                Class::Other if !has_type && self.follows_type() => {
                    let span = self.advance();
                    self.unknown_type(Name { symbol, span });
                    // If a real type follows, the word was meant as a qualifier or a macro.
                    if !self.starts_type(0) {
                        specifiers.base = Base::Invalid;
                    }
                }
                _ => break,
            }
        }
        if !words.is_empty() {
            specifiers.base = basic_type(&mut words).map(Base::Basic).unwrap_or_else(|message| {
                self.error(specifiers.span, message);
                Base::Invalid
            });
        }
        Ok(specifiers)
    }

    /// Warns that the next token repeats an earlier specifier.
    fn duplicate(&mut self) {
        let message = format!("duplicate '{}' declaration specifier", self.peek().text(self.names));
        self.warn(Warning::DuplicateDeclSpecifier, self.span(), message);
    }

    /// Whether what comes after this identifier shows that it was meant as a type.
    fn follows_type(&self) -> bool {
        matches!(self.peek_at(1), TokenKind::Identifier(_) | TokenKind::Punct(Punct::Star))
    }

    fn specifier(&mut self, specifier: Specifier, has_type: bool, into: &mut Specifiers) -> Parsed<()> {
        use Specifier::{Atomic, Enum, Inferred, Struct, TypeOf, Union, Word};
        match specifier {
            Atomic if self.peek_at(1) != TokenKind::Punct(Punct::LeftParen) => {
                return self.fail("'_Atomic' without a type in parentheses is not supported");
            }
            Word(_) | Struct | Union | Enum | TypeOf | Inferred | Atomic if has_type => {
                return self.fail("cannot combine with previous type specifier");
            }
            Struct | Union => into.base = self.nested(|parser| parser.record(specifier == Union))?,
            Enum => into.base = self.enumeration()?,
            TypeOf => into.base = Base::TypeOf(self.keyword_argument()?),
            Inferred => {
                into.base = Base::Inferred;
                self.advance();
            }
            Atomic => match self.keyword_argument()? {
                Subject::Type(ty) => into.base = Base::Atomic(ty),
                Subject::Expression(_) => return self.fail("expected a type"),
            },
            Specifier::Attribute => self.qualifying_attributes(&mut into.attributes, &mut into.qualifiers)?,
            Specifier::AlignAs => {
                let name = self.word()?;
                self.position -= 1;
                into.attributes.push(Attribute { name, arguments: vec![self.keyword_argument()?] });
            }
            Specifier::Unsupported(message) => return self.fail(message),
            _ => self.flag(specifier, into),
        }
        Ok(())
    }

    /// Takes a specifier that is a single word and is not part of the base type, such as `static` or `const`.
    fn flag(&mut self, specifier: Specifier, into: &mut Specifiers) {
        let (word, span, version) = (self.peek().text(self.names), self.span(), self.dialect.version);
        let forbidden = || format!("OpenCL C version {version} does not support the '{word}' storage class specifier");
        match specifier {
            Specifier::ForbiddenStorage => self.error(span, forbidden()),
            Specifier::Storage(Storage::Extern | Storage::Static) if version < Version::V1_2 => {
                self.error(span, forbidden())
            }
            Specifier::Storage(storage) if into.storage.is_some_and(|other| other != storage) => {
                self.error(span, "cannot combine with previous storage class specifier");
            }
            Specifier::Storage(_) if into.storage.is_some() => self.duplicate(),
            Specifier::Storage(storage) => into.storage = Some(storage),
            Specifier::Access(access) if into.access.is_some_and(|other| other != access) => {
                self.error(span, "multiple access qualifiers");
            }
            Specifier::Access(_) if into.access.is_some() => self.duplicate(),
            Specifier::Access(access) => into.access = Some(access),
            Specifier::Inline if into.is_inline => self.duplicate(),
            Specifier::Inline => into.is_inline = true,
            Specifier::NoReturn => into.is_noreturn = true,
            Specifier::Kernel => into.is_kernel = true,
            _ => _ = self.qualifier(specifier, &mut into.qualifiers),
        }
        self.advance();
    }

    /// Adds the specifier if it is a qualifier, and says whether it was.
    fn qualifier(&mut self, specifier: Specifier, into: &mut Qualifiers) -> bool {
        let (before, errors) = (*into, self.error_count);
        match specifier {
            Specifier::Const => into.is_const = true,
            Specifier::Volatile => into.is_volatile = true,
            Specifier::Restrict => into.is_restrict = true,
            Specifier::Space(Space::Generic) if self.dialect.default_space != Space::Generic => {
                let version = self.dialect.version;
                self.error(
                    self.span(),
                    format!("OpenCL C version {version} does not support the 'generic' type qualifier"),
                );
            }
            Specifier::Space(space) if into.space.is_some_and(|other| other != space) => {
                self.error(self.span(), "multiple address spaces specified for type");
            }
            Specifier::Space(space) => into.space = Some(space),
            _ => return false,
        }
        if *into == before && self.error_count == errors {
            self.duplicate();
        }
        true
    }

    /// Parses the qualifiers and attributes that may follow the `*` of a declarator.
    pub(super) fn qualifiers(&mut self, attributes: &mut Vec<Attribute>) -> Parsed<Qualifiers> {
        let mut qualifiers = Qualifiers::default();
        loop {
            self.qualifying_attributes(attributes, &mut qualifiers)?;
            match self.keyword() {
                Some(Keyword::Specifier(specifier)) if self.qualifier(specifier, &mut qualifiers) => self.advance(),
                _ => return Ok(qualifiers),
            };
        }
    }

    /// Parses attributes among qualifiers, where those such as `opencl_global` stand for an address space.
    fn qualifying_attributes(&mut self, into: &mut Vec<Attribute>, qualifiers: &mut Qualifiers) -> Parsed<()> {
        self.attributes(into)?;
        into.retain(|attribute| {
            let name = self.names.text(attribute.name.symbol).trim_matches('_').strip_prefix("opencl_");
            let mut spaces = [Space::Private, Space::Local, Space::Global, Space::Constant, Space::Generic].into_iter();
            let space = spaces.find(|space| space.name().strip_prefix("__") == name);
            space.is_none_or(|space| !self.qualifier(Specifier::Space(space), qualifiers))
        });
        Ok(())
    }

    /// Parses a keyword that is followed by a type or an expression in parentheses.
    fn keyword_argument(&mut self) -> Parsed<Subject> {
        self.advance();
        self.expect(Punct::LeftParen)?;
        let subject = if self.starts_type(0) { self.subject()? } else { Subject::Expression(self.expression()?) };
        self.expect(Punct::RightParen)?;
        Ok(subject)
    }

    /// Takes an identifier or a keyword, since an attribute may be named `const`.
    fn word(&mut self) -> Parsed<Name> {
        match self.peek() {
            TokenKind::Identifier(symbol) => Ok(Name { symbol, span: self.advance() }),
            _ => self.fail("expected identifier"),
        }
    }

    /// Parses any number of `__attribute__((...))`.
    pub(super) fn attributes(&mut self, into: &mut Vec<Attribute>) -> Parsed<()> {
        while self.eat_keyword(Keyword::Specifier(Specifier::Attribute)) {
            self.expect(Punct::LeftParen)?;
            self.expect(Punct::LeftParen)?;
            while !self.eat(Punct::RightParen) {
                if self.eat(Punct::Comma) {
                    continue;
                }
                let name = self.word()?;
                let arguments =
                    if self.eat(Punct::LeftParen) { self.list(Punct::RightParen, Self::subject)? } else { Vec::new() };
                into.push(Attribute { name, arguments });
                if !self.at(Punct::Comma) && !self.at(Punct::RightParen) {
                    return self.fail("expected ')'");
                }
            }
            self.expect(Punct::RightParen)?;
        }
        Ok(())
    }

    /// Parses `struct`, `union` or `enum`, with the attributes and the tag that come before the body.
    fn tag(&mut self, attributes: &mut Vec<Attribute>) -> Parsed<Option<Name>> {
        self.advance();
        self.attributes(attributes)?;
        let tag = self.optional_name();
        if tag.is_none() && !self.at(Punct::LeftBrace) { self.fail("expected identifier or '{'") } else { Ok(tag) }
    }

    fn record(&mut self, is_union: bool) -> Parsed<Base> {
        let mut attributes = Vec::new();
        let tag = self.tag(&mut attributes)?;
        let mut body = None;
        if self.eat(Punct::LeftBrace) {
            body = Some(self.members()?);
            self.attributes(&mut attributes)?;
        }
        Ok(Base::Record { is_union, tag, body, attributes })
    }

    fn members(&mut self) -> Parsed<Id<Members>> {
        let (mut members, packing) = (Vec::new(), self.text.packing_at(self.position - 1));
        while !self.at(Punct::RightBrace) && !self.at_end() {
            let start = self.position;
            self.pragmas_between(&[]);
            if self.eat(Punct::Semicolon) {
                continue;
            }
            members.push(self.member().unwrap_or_else(|_| {
                self.skip_statement(start);
                Declaration::Names(Specifiers { base: Base::Invalid, ..Specifiers::default() }, Vec::new())
            }));
        }
        self.pragmas_between(&[]);
        self.expect(Punct::RightBrace)?;
        Ok(self.ast.bodies.add(Members { declarations: members, packing }))
    }

    fn enumeration(&mut self) -> Parsed<Base> {
        let mut attributes = Vec::new();
        let tag = self.tag(&mut attributes)?;
        if self.at(Punct::Colon) && self.starts_type(1) && self.peek_at(2) == TokenKind::Punct(Punct::LeftBrace) {
            return self.fail("enums with a fixed underlying type are not supported");
        }
        let mut body = None;
        if self.eat(Punct::LeftBrace) {
            self.ast.enum_tags.extend(tag.map(|tag| tag.symbol));
            if self.at(Punct::RightBrace) {
                return self.fail("use of empty enum");
            }
            body = Some(self.list(Punct::RightBrace, |parser| {
                let name = parser.name()?;
                parser.attributes(&mut Vec::new())?;
                let value = if parser.eat(Punct::Equal) { Some(parser.assignment()?) } else { None };
                parser.declared.declare(name.symbol, Class::Other);
                Ok((name, value))
            })?);
            self.attributes(&mut attributes)?;
        }
        Ok(Base::Enum { tag, body, attributes })
    }
}

fn basic_type(words: &mut [TypeWord]) -> Result<Type, &'static str> {
    use TypeWord::{Bool, Char, Double, Float, Half, Int, Long, Short, Signed, Unsigned, Void};
    words.sort_unstable();
    let (signed, rest) = match &*words {
        [Half] => return Ok(Type::Scalar(Scalar::F16)),
        [Float] => return Ok(Type::FLOAT),
        [Double] => return Ok(Type::Scalar(Scalar::F64)),
        [Bool] => return Ok(Type::Bool),
        [Void] => return Ok(Type::Void),
        [Long, Double] => return Err("'long double' is not supported"),
        [Unsigned, rest @ ..] => (false, rest),
        [Signed, rest @ ..] | rest => (true, rest),
    };
    let size = match rest {
        [Char] => 1,
        [Short] | [Short, Int] => 2,
        [] | [Int] => 4,
        [Long] | [Long, Int] => 8,
        [Long, Long] | [Long, Long, Int] => return Ok(Type::Wide(Scalar::integer_of_size(8, signed))),
        _ => return Err("cannot combine these type specifiers"),
    };
    Ok(Type::Scalar(Scalar::integer_of_size(size, signed)))
}
