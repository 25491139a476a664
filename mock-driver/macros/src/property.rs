//! Finds the parameters and the body of a function that was written inside `proptest!`.
//!
//! That macro passes on a function with no parameters, which ends in
//! `proptest_helper!(@_BODY2 config (PARAMETERS) [] BODY);`. The call is not yet expanded, so the parameters that are
//! references can be taken out of it before proptest looks for their strategies.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use crate::function::Parameter;

pub struct Property {
    /// The statements of the function. The arguments of the call are at `position`.
    statements: Vec<TokenTree>,
    position: usize,
    /// The arguments that come before the parameters.
    head: [TokenTree; 3],
    /// The parameters that proptest generates.
    pub generated: Vec<TokenStream>,
    /// The parameters that the attribute gives.
    pub parameters: Vec<Parameter>,
    /// The body as the user wrote it.
    pub body: TokenTree,
}

impl Property {
    /// Takes the function's body apart, if `proptest!` wrote it.
    pub fn find(body: &Group) -> Option<Self> {
        let statements = Vec::from_iter(body.stream());
        let is_helper = |token: &TokenTree| matches!(token, TokenTree::Ident(name) if name == "proptest_helper");
        let position = statements.iter().position(is_helper)? + 2;
        let TokenTree::Group(arguments) = statements.get(position)? else { return None };
        let arguments = <[TokenTree; 6]>::try_from(Vec::from_iter(arguments.stream()));
        let Ok([at, rule, config, TokenTree::Group(all), _, body]) = arguments else { return None };
        let (mut generated, mut parameters) = (Vec::new(), Vec::new());
        let all = Vec::from_iter(all.stream());
        // A comma may be inside a strategy's type or closure. The pieces on its sides are joined again by `with_body`.
        let pieces = all.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
        for piece in pieces.filter(|piece| !piece.is_empty()).map(|piece| TokenStream::from_iter(piece.to_vec())) {
            match syn::parse2::<Parameter>(piece.clone()) {
                Ok(parameter) if parameter.referent().is_some() => parameters.push(parameter),
                _ => generated.push(piece),
            }
        }
        Some(Self { statements, position, head: [at, rule, config], generated, parameters, body })
    }

    /// Gives the function's statements, with only the generated parameters, and with `body` for each case.
    pub fn with_body(&self, body: &TokenStream) -> TokenStream {
        let Self { head, generated, .. } = self;
        let (before, after) = (&self.statements[..self.position], &self.statements[self.position + 1..]);
        quote!(#(#before)* (#(#head)* (#(#generated),*) [] { #body }) #(#after)*)
    }
}
