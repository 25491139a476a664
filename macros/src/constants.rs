//! Writes the Rust items for constants and enums.
//!
//! A kernel may store any integer in an enum, so an enum becomes a struct around its integer, and not a Rust enum.

use std::collections::HashMap;

use clrig_compiler::interface::{Constant, Type};
use clrig_compiler::ir::Scalar;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use crate::devices::Differences;
use crate::types::{Scope, Types};

/// A constant of more bytes than this gets no Rust item. Devices need only have 64 KiB of constant memory.
const MAX_BYTES: u64 = 1 << 20;

/// For each constant and each enum, its definition and its code.
pub fn items(types: &mut Types, differences: &Differences) -> Vec<(TokenStream, TokenStream)> {
    let (mut items, mut enumerators) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for constant in types.interface.constants.iter().filter(|constant| !differences.constants.contains(&constant.name))
    {
        let (ty, size) = types.value(&constant.ty, Scope::Outer);
        if size <= MAX_BYTES {
            let (name, value) = (types.values.claim(&constant.name), value(types, constant, size));
            let doc = format!("The kernels' constant `{}`.", constant.name);
            items.push((quote!(#[doc = #doc] pub const #name: #ty = #value;), TokenStream::new()));
            enumerators.entry(&constant.ty).or_default().push(name);
        }
    }
    for &ty in &types.generated {
        if let (Type::Enum(integer, _), Some(name)) = (ty, types.name(ty)) {
            items.push(enumeration(types, name, *integer, &enumerators.remove(ty).unwrap_or_default()));
        }
    }
    items
}

/// A number is written as a literal, which the crate's documentation shows. Any other value is written as its bytes.
fn value(types: &Types, constant: &Constant, size: u64) -> TokenStream {
    let mut bytes = constant.bytes.clone();
    bytes.resize(size as usize, 0);
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let literal = match constant.ty {
        Type::Number(Scalar::F32, 1) if single.is_finite() => Literal::f32_unsuffixed(single),
        Type::Number(Scalar::F64, 1) if double.is_finite() => Literal::f64_unsuffixed(double),
        Type::Number(scalar, 1) | Type::Enum(scalar, _) if !scalar.is_float() => {
            Literal::i128_unsuffixed(scalar.integer(bits))
        }
        _ => {
            let (clrig, bytes) = (types.clrig, Literal::byte_string(&bytes));
            return quote!(#clrig::typed::must_cast(*#bytes));
        }
    };
    types.name(&constant.ty).map_or(quote!(#literal), |name| quote!(#name { 0: #literal }))
}

fn enumeration(types: &Types, name: &Ident, integer: Scalar, enumerators: &[Ident]) -> (TokenStream, TokenStream) {
    let (clrig, integer, title) = (types.clrig, types.scalar(integer), name.unraw().to_string());
    let labels = enumerators.iter().map(|enumerator| enumerator.unraw().to_string());
    let definition = quote! {
        /// An enum of the kernels, which can hold any value of its integer.
        #[derive(Clone, Copy, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct #name(pub #integer);
    };
    let code = quote! {
        impl super::#name {
            #(#[doc = "One of the enum's named values."] pub const #enumerators: Self = super::#enumerators;)*
        }
        // The type has the layout of its integer.
        unsafe impl #clrig::typed::Zeroable for super::#name {}
        unsafe impl #clrig::typed::Pod for super::#name {}
        impl ::core::hash::Hash for super::#name {
            fn hash<H: ::core::hash::Hasher>(&self, state: &mut H) { ::core::hash::Hash::hash(&self.0, state) }
        }
        impl ::core::fmt::Debug for super::#name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                #(if *self == Self::#enumerators { return f.write_str(#labels); })*
                f.debug_tuple(#title).field(&self.0).finish()
            }
        }
        impl #clrig::typed::Element for super::#name {
            #[inline]
            fn generate(source: &mut dyn #clrig::typed::Source) -> Self {
                let named: &[Self] = &[#(Self::#enumerators),*];
                named.get(source.choice(named.len())).copied().unwrap_or_default()
            }
        }
    };
    (definition, code)
}
