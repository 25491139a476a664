//! Parses the macro's input: `pub mod name = "file.cl", options = "…"`.

use proc_macro2::TokenTree;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, LitStr, Token, Visibility};

syn::custom_keyword!(options);

pub struct Invocation {
    /// The path of the crate `clrig`, which the user may have renamed.
    pub clrig: TokenTree,
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    pub path: LitStr,
    pub options: Option<LitStr>,
}

impl Parse for Invocation {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (clrig, attributes, visibility) = (input.parse()?, input.call(Attribute::parse_outer)?, input.parse()?);
        let (_, name, _, path): (Token![mod], _, Token![=], _) =
            (input.parse()?, input.parse()?, input.parse()?, input.parse()?);
        let mut invocation = Self { clrig, attributes, visibility, name, path, options: None };
        if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let (_, _, text, _): (options, Token![=], _, Option<Token![,]>) =
                (input.parse()?, input.parse()?, input.parse()?, input.parse()?);
            invocation.options = Some(text);
        }
        Ok(invocation)
    }
}
