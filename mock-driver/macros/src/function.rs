//! Reads the signature of the function under the attribute. The body stays tokens, so `syn` need not know statements.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Ident, Result, Token, Type, Visibility, token};

const SHAPE: &str = "`#[clrig_mock::test]` goes on a function such as `fn name(cl: &Cl) -> Result<()>`";

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub is_async: bool,
    pub name: Ident,
    pub parameters: Vec<Parameter>,
    /// The arrow and the type, or nothing.
    pub output: TokenStream,
    pub body: Group,
}

pub struct Parameter {
    pub pattern: TokenStream,
    pub of_type: Type,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<Visibility>()?;
        let is_async = input.parse::<Option<Token![async]>>()?.is_some();
        input.parse::<Token![fn]>().map_err(|error| Error::new(error.span(), SHAPE))?;
        let name = input.parse()?;
        if !input.peek(token::Paren) {
            return Err(input.error("a test cannot be generic"));
        }
        let parameters;
        syn::parenthesized!(parameters in input);
        let parameters = parameters.parse_terminated(Parameter::parse, Token![,])?.into_iter().collect();
        let mut rest = Vec::from_iter(input.parse::<TokenStream>()?);
        match rest.pop() {
            Some(TokenTree::Group(body)) if matches!(body.delimiter(), Delimiter::Brace | Delimiter::None) => {
                Ok(Self { attributes, is_async, name, parameters, output: rest.into_iter().collect(), body })
            }
            _ => Err(Error::new(name.span(), SHAPE)),
        }
    }
}

impl Parse for Parameter {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (span, mut pattern) = (input.span(), TokenStream::new());
        while input.parse::<Option<Token![:]>>()?.is_none() {
            if input.is_empty() || input.peek(Token![,]) {
                return Err(Error::new(span, SHAPE));
            }
            pattern.extend([input.parse::<TokenTree>()?]);
        }
        Ok(Self { pattern, of_type: input.parse()? })
    }
}

impl Parameter {
    /// Gives the last word of the type, if the type is a reference: `Cl` for `&clrig::Cl`.
    pub fn referent(&self) -> Option<&Ident> {
        let Type::Reference(reference) = ungrouped(&self.of_type) else { return None };
        let Type::Path(path) = ungrouped(&reference.elem) else { return None };
        Some(&path.path.segments.last()?.ident)
    }
}

/// Looks through the invisible brackets in which a `macro_rules!` passes a type on.
fn ungrouped(of_type: &Type) -> &Type {
    if let Type::Group(group) = of_type { ungrouped(&group.elem) } else { of_type }
}
