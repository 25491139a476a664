//! The macro behind `clrig::kernels!`, which is where it is documented. The crate is internal.
//!
//! Each module imports only from those above it in this table.
//!
//! | module | job |
//! |---|---|
//! | `invocation` | parses what the user wrote |
//! | `source` | compiles the file, and joins it with its headers |
//! | `devices` | learns which declarations differ between devices |
//! | `names` | turns C's identifiers into Rust's |
//! | `types` | chooses the types that are generated, with their names and representations |
//! | `layout_checks` | writes the OpenCL C that holds a device to the Rust layouts |
//! | `records`, `constants`, `kernels` | write the Rust items |
//!
//! The types and constants stand in the user's module. All code with parameters stands in a private module inside it,
//! because Rust does not let a parameter hide a constant or a tuple struct, and C does.

#![forbid(unsafe_code)]

mod constants;
mod devices;
mod invocation;
mod kernels;
mod layout_checks;
mod names;
mod records;
mod source;
mod types;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use devices::Differences;
use invocation::Invocation;
use source::Source;
use types::Types;

#[doc(hidden)]
#[proc_macro]
pub fn kernels(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let invocation = syn::parse_macro_input!(input as Invocation);
    let Invocation { attributes, visibility, name, .. } = &invocation;
    let items = items(&invocation).unwrap_or_else(syn::Error::into_compile_error);
    quote! {
        #(#attributes)*
        #[allow(dead_code, missing_docs, nonstandard_style, unused_imports, clippy::all, clippy::pedantic)]
        #visibility mod #name { #items }
    }
    .into()
}

fn items(invocation: &Invocation) -> syn::Result<TokenStream> {
    let Source { embedded, flags, files, warnings, interface } = Source::load(invocation)?;
    let differences = Differences::find(&embedded, &flags, &interface);
    let mut types = Types::new(&interface, &invocation.clrig);
    let checks = layout_checks::write(&types, &differences, &embedded.macros);
    let text = clrig_compiler::text::readable(&embedded.source).into_owned() + &checks;

    let (definitions, methods): (TokenStream, TokenStream) =
        records::items(&types).into_iter().chain(constants::items(&mut types, &differences)).unzip();
    let (aliases, (launches, args)) = (types.aliases(), kernels::items(&types, &differences));
    // A macro can give a warning only by using something that is deprecated.
    let warning = (!warnings.is_empty()).then(|| {
        let usage = quote_spanned!(invocation.path.span()=> kernel_warning);
        quote!(const _: () = { #[deprecated = #warnings] const fn #usage() {} #usage() };)
    });
    Ok(quote! {
        // These make cargo build the crate again when one of the files changes.
        #(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*
        #warning

        /// The source that the driver is given, with its headers and its `-D` options in it.
        pub const SOURCE: &::core::primitive::str = #text;
        /// The other options with which the source is built.
        pub const OPTIONS: &::core::primitive::str = #flags;
        #definitions
        #aliases

        pub use self::code::{Kernels, build, build_with, from_program};
        mod code { #methods #launches }
        /// For each kernel, its arguments as data on the host, which `clrig_mock::Inputs` generates.
        pub mod args { #args }
    })
}
