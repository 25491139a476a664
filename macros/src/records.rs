//! Writes the Rust types for structs and unions.
//!
//! Each is `Pod`, and so may have no gaps: a struct has a field for each stretch of padding, and a union is its bytes.

use clrig_compiler::interface::{Record, Type};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use crate::names::{Namespace, PATTERNS};
use crate::types::{Scope, Types, label};

/// For each record, its definition and its code.
pub fn items(types: &Types) -> Vec<(TokenStream, TokenStream)> {
    let item = |ty: &&Type| {
        let (&&Type::Record(index), Some(name)) = (ty, types.name(ty)) else { return None };
        let (record, clrig) = (&types.interface.records[index], types.clrig);
        let (definition, code) = (if record.is_union { union } else { structure })(types, index, record, name);
        let (representation, size) = (types.representation(index), Literal::u64_unsuffixed(record.size));
        let definition = quote!(#[derive(Clone, Copy)] #[repr(#representation)] #definition);
        let code = quote! {
            #code
            const _: () = ::core::assert!(::core::mem::size_of::<super::#name>() == #size);
            // Each field is `Pod`, and their sizes add up to the size that has just been asserted.
            unsafe impl #clrig::typed::Zeroable for super::#name {}
            unsafe impl #clrig::typed::Pod for super::#name {}
            impl ::core::default::Default for super::#name {
                #[inline]
                fn default() -> Self { #clrig::typed::Zeroable::zeroed() }
            }
        };
        Some((definition, code))
    };
    types.generated.iter().filter_map(item).collect()
}

fn structure(types: &Types, index: usize, record: &Record, name: &Ident) -> (TokenStream, TokenStream) {
    let (clrig, members) = (types.clrig, types.members(index));
    let (mut names, mut bindings) = (Namespace::new(""), Namespace::new(PATTERNS));
    let labels: Vec<_> = members.iter().map(|(member, _)| label(member)).collect();
    let fields: Vec<_> = labels.iter().map(|label| names.claim(label)).collect();
    let parameters: Vec<_> = labels.iter().map(|label| bindings.claim(label)).collect();
    let inner = members.iter().map(|(member, _)| types.value(&member.ty, Scope::Inner).0);
    let offsets = members.iter().map(|&(_, offset)| Literal::u64_unsuffixed(offset));

    let (mut declarations, mut paddings, mut end) = (TokenStream::new(), Vec::new(), 0);
    let mut padding = |size: u64| {
        (size > 0).then(|| {
            let (name, size) = (names.claim(&format!("_padding{}", paddings.len())), Literal::u64_unsuffixed(size));
            paddings.push(quote!(#name: [0; #size]));
            quote! {
                /// Padding, which `new` and `..Default::default()` fill.
                pub #name: [::core::primitive::u8; #size],
            }
        })
    };
    for (&(member, offset), field) in members.iter().zip(&fields) {
        let ((ty, size), doc) = (types.value(&member.ty, Scope::Outer), format!("The member at offset {offset}."));
        declarations.extend(padding(offset - end));
        declarations.extend(quote!(#[doc = #doc] pub #field: #ty,));
        end = offset + size;
    }
    declarations.extend(padding(record.size - end));

    let (title, doc) = (name.unraw().to_string(), format!("A struct of the kernels, of {} bytes.", record.size));
    let generated = fields.iter().map(|_| quote!(#clrig::typed::Element::generate(source)));
    // The braces copy a field, which need not be aligned for a reference.
    let code = quote! {
        #(const _: () = ::core::assert!(::core::mem::offset_of!(super::#name, #fields) == #offsets);)*
        impl super::#name {
            /// Returns the struct that has these members.
            #[inline]
            pub const fn new(#(#parameters: #inner),*) -> Self {
                Self { #(#fields: #parameters,)* #(#paddings,)* }
            }
        }
        impl ::core::cmp::PartialEq for super::#name {
            #[inline]
            fn eq(&self, other: &Self) -> bool { true #(&& { self.#fields } == { other.#fields })* }
        }
        impl ::core::fmt::Debug for super::#name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(#title) #(.field(#labels, &{ self.#fields }))* .finish()
            }
        }
        impl #clrig::typed::Element for super::#name {
            #[inline]
            fn generate(source: &mut dyn #clrig::typed::Source) -> Self { Self::new(#(#generated),*) }
        }
    };
    (quote!(#[doc = #doc] pub struct #name { #declarations }), code)
}

fn union(types: &Types, index: usize, record: &Record, name: &Ident) -> (TokenStream, TokenStream) {
    let (clrig, size) = (types.clrig, Literal::u64_unsuffixed(record.size));
    let (mut names, mut methods, mut choices) = (Namespace::new(""), TokenStream::new(), Vec::new());
    for (member, offset) in types.members(index) {
        let label = label(member);
        let [get, set, from] = ["", "set_", "from_"].map(|verb| names.claim(&format!("{verb}{label}")));
        let (ty, size) = types.value(&member.ty, Scope::Inner);
        let [start, end] = [offset, offset + size].map(Literal::u64_unsuffixed);
        methods.extend(quote! {
            /// Reads the bytes as this member.
            #[inline]
            pub fn #get(&self) -> #ty { #clrig::typed::pod_read_unaligned(&self.bytes[#start..#end]) }
            /// Writes this member, and leaves any other bytes as they are.
            #[inline]
            pub fn #set(&mut self, value: #ty) {
                self.bytes[#start..#end].copy_from_slice(#clrig::typed::bytes_of(&value));
            }
            /// Returns the union that holds this member, and zeros in any other bytes.
            #[inline]
            pub fn #from(value: #ty) -> Self {
                let mut all = <Self as ::core::default::Default>::default();
                Self::#set(&mut all, value);
                all
            }
        });
        choices.push(from);
    }
    let (title, count, numbers) = (name.unraw().to_string(), choices.len(), 0..choices.len());
    let definition = quote! {
        /// A union of the kernels. Each member `m` has the methods `m`, `set_m` and `from_m`.
        #[derive(PartialEq, Eq)]
        pub struct #name {
            /// The bytes that the members share.
            pub bytes: [::core::primitive::u8; #size],
        }
    };
    let code = quote! {
        impl super::#name { #methods }
        impl ::core::fmt::Debug for super::#name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(#title).field("bytes", &self.bytes).finish()
            }
        }
        impl #clrig::typed::Element for super::#name {
            #[inline]
            fn generate(source: &mut dyn #clrig::typed::Source) -> Self {
                match source.choice(#count) {
                    #(#numbers => Self::#choices(#clrig::typed::Element::generate(source)),)*
                    _ => ::core::default::Default::default(),
                }
            }
        }
    };
    (definition, code)
}
