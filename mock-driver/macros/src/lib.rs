//! The attribute that `clrig-mock` exports as `clrig_mock::test`. Use it from there.
//!
//! [`options`] reads what is between the attribute's brackets, and [`function`] reads the function, with help from
//! [`property`] if `proptest!` wrote it. [`expand`] writes tests that only describe themselves to
//! `clrig_mock::attribute`, which has all the logic.
#![forbid(unsafe_code)]
#![allow(rustdoc::private_intra_doc_links, reason = "the crate has no public page of its own")]

mod expand;
mod function;
mod options;
mod property;

use proc_macro::TokenStream;

#[allow(missing_docs, reason = "`clrig-mock` documents it")]
#[proc_macro_attribute]
pub fn test(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::expand(options.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
