//! Chooses which of the source's types are generated, and gives each its Rust name and its representation.

use std::collections::{HashMap, HashSet, VecDeque};

use clrig_compiler::interface::{Interface, Member, ParameterKind, Type, TypeName};
use clrig_compiler::ir::Scalar;
use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use crate::names::Namespace;

pub struct Types<'a> {
    pub interface: &'a Interface,
    /// The path of the crate `clrig`.
    pub clrig: &'a TokenTree,
    /// The structs, unions and enums that are generated, in order.
    pub generated: Vec<&'a Type>,
    /// The names of the module's constants and functions. An enum is a tuple struct, and so takes one too.
    pub values: Namespace,
    names: HashMap<&'a Type, Ident>,
    aliases: Vec<(Ident, &'a TypeName)>,
    /// The records that a packed one holds. Rust does not let them ask for an alignment.
    within_packed: HashSet<usize>,
}

/// The module in which a type is named.
#[derive(Clone, Copy)]
pub enum Scope {
    Outer,
    Inner,
}

impl<'a> Types<'a> {
    pub fn new(interface: &'a Interface, clrig: &'a TokenTree) -> Self {
        // A derived `PartialEq` has a parameter called `other`.
        const RESERVED: &str = "Kernels args code build build_with from_program SOURCE OPTIONS other";
        let (mut namespace, values) = (Namespace::new(RESERVED), Namespace::new(RESERVED));
        let (generated, names, aliases, within_packed) = Default::default();
        let mut types = Self { interface, clrig, generated, values, names, aliases, within_packed };
        let mut seen = HashSet::new();
        // `typedef struct point point` needs one name.
        for name in interface.names.iter().filter(|name| seen.insert((&name.name, &name.ty))) {
            let ident = namespace.claim(&name.name);
            if matches!(name.ty, Type::Record(_) | Type::Enum(..)) && !types.names.contains_key(&name.ty) {
                types.add(&name.ty, ident);
            } else {
                types.aliases.push((ident, name));
            }
        }

        // A record without a name is called after the first thing that has its type.
        let mut users: VecDeque<_> = types.aliases.iter().map(|(_, alias)| (alias.name.clone(), &alias.ty)).collect();
        users.extend(interface.constants.iter().map(|constant| (constant.name.clone(), &constant.ty)));
        let parameters = interface.kernels.iter().flat_map(|kernel| &kernel.parameters);
        users.extend(parameters.filter_map(|parameter| Some((parameter.name.clone(), element(&parameter.kind)?))));
        users.extend(types.generated.iter().flat_map(|ty| types.named_members(ty)));
        while let Some((user, ty)) = users.pop_front() {
            let ty = innermost(ty);
            if matches!(ty, Type::Record(_)) && !types.names.contains_key(ty) {
                types.add(ty, namespace.claim(&format!("{user}_type")));
                users.extend(types.named_members(ty));
            }
        }
        let packed = (0..interface.records.len()).filter(|&index| types.is_packed(index));
        let held = packed.flat_map(|index| &interface.records[index].members).map(|member| &member.ty);
        types.within_packed = types.records_within(held);
        types
    }

    fn add(&mut self, ty: &'a Type, name: Ident) {
        if let Type::Enum(..) = ty {
            self.values.claim(&name.unraw().to_string());
        }
        self.generated.push(ty);
        self.names.insert(ty, name);
    }

    /// The types of a generated record's members, each with a name such as `Body_inner`. An enum has none.
    fn named_members(&self, ty: &Type) -> Vec<(String, &'a Type)> {
        let (&Type::Record(index), owner) = (ty, self.names[ty].unraw()) else { return Vec::new() };
        self.members(index).into_iter().map(|(member, _)| (format!("{owner}_{}", label(member)), &member.ty)).collect()
    }

    /// The name of a generated type.
    pub fn name(&self, ty: &Type) -> Option<&Ident> {
        self.names.get(ty)
    }

    /// The members of a record as C lets them be named, each with its offset in that record. The members of an
    /// anonymous struct or union count as the record's own, except that a Rust struct needs a field to hold a union.
    pub fn members(&self, record: usize) -> Vec<(&'a Member, u64)> {
        let records = &self.interface.records;
        let mut pending: Vec<_> = records[record].members.iter().rev().map(|member| (member, member.offset)).collect();
        let mut members = Vec::new();
        while let Some((member, offset)) = pending.pop() {
            match member.ty {
                Type::Record(inner)
                    if member.name.is_none() && (records[record].is_union || !records[inner].is_union) =>
                {
                    pending.extend(records[inner].members.iter().rev().map(|inner| (inner, offset + inner.offset)));
                }
                _ => members.push((member, offset)),
            }
        }
        members
    }

    /// The records that these types are, or hold at any depth.
    pub fn records_within<'t>(&self, types: impl Iterator<Item = &'t Type>) -> HashSet<usize> {
        let index = |ty: &Type| if let Type::Record(index) = innermost(ty) { Some(*index) } else { None };
        let (mut pending, mut found): (Vec<_>, _) = (types.filter_map(index).collect(), HashSet::new());
        while let Some(record) = pending.pop() {
            if found.insert(record) {
                pending.extend(self.interface.records[record].members.iter().filter_map(|member| index(&member.ty)));
            }
        }
        found
    }

    /// Whether a struct has a member that is less aligned than Rust would have it.
    fn is_packed(&self, index: usize) -> bool {
        let record = &self.interface.records[index];
        let is_misaligned = |&(member, offset): &(&Member, u64)| {
            let align = match innermost(&member.ty) {
                Type::Record(inner) => self.interface.records[*inner].align,
                Type::Number(scalar, _) | Type::Enum(scalar, _) => scalar.size() as u64,
                Type::Bool | Type::Array(..) => 1,
            };
            align > record.align || !offset.is_multiple_of(align)
        };
        !record.is_union && self.members(index).iter().any(is_misaligned)
    }

    /// What stands in the `repr` attribute of a record.
    pub fn representation(&self, index: usize) -> TokenStream {
        let align = Literal::u64_unsuffixed(self.interface.records[index].align);
        match (self.is_packed(index), self.within_packed.contains(&index)) {
            (true, _) => quote!(C, packed),
            (_, true) => quote!(C),
            _ => quote!(C, align(#align)),
        }
    }

    /// The Rust type of an element of memory, in which a vector of three has the room of four.
    pub fn stored(&self, ty: &Type, scope: Scope) -> TokenStream {
        let clrig = self.clrig;
        match (ty, self.names.get(ty), scope) {
            (_, Some(name), Scope::Outer) => quote!(self::#name),
            (_, Some(name), Scope::Inner) => quote!(super::#name),
            (Type::Bool, ..) => quote!(#clrig::typed::Bool),
            (Type::Number(scalar, 1) | Type::Enum(scalar, _), ..) => self.scalar(*scalar),
            (Type::Number(scalar, width), ..) => array(self.scalar(*scalar), width.next_power_of_two().into()),
            (Type::Array(element, length), ..) => array(self.stored(element, scope), *length),
            (Type::Record(_), ..) => unreachable!("every record that is used has a name"),
        }
    }

    /// The Rust type of a field, a constant or an argument, in which a vector of three is an array of three, with its
    /// size in bytes.
    pub fn value(&self, ty: &Type, scope: Scope) -> (TokenStream, u64) {
        match ty {
            Type::Number(scalar, 3) => (array(self.scalar(*scalar), 3), 3 * scalar.size() as u64),
            _ => (self.stored(ty, scope), self.interface.size(ty)),
        }
    }

    pub fn scalar(&self, scalar: Scalar) -> TokenStream {
        if scalar == Scalar::F16 {
            let clrig = self.clrig;
            return quote!(#clrig::typed::Half);
        }
        let name = format_ident!("{}", format!("{scalar:?}").to_lowercase());
        quote!(::core::primitive::#name)
    }

    /// A type alias for each typedef or tag that did not give a generated type its name.
    pub fn aliases(&self) -> TokenStream {
        let aliases = self.aliases.iter().map(|(name, alias)| {
            let (doc, ty) = (format!("The kernels' type `{}`.", alias.spelling), self.stored(&alias.ty, Scope::Outer));
            quote!(#[doc = #doc] pub type #name = #ty;)
        });
        aliases.collect()
    }
}

/// What a member is called in Rust.
pub fn label(member: &Member) -> &str {
    member.name.as_deref().unwrap_or("anonymous")
}

/// The type that a parameter has, or points to.
pub fn element(kind: &ParameterKind) -> Option<&Type> {
    match kind {
        ParameterKind::Value(ty) => Some(ty),
        ParameterKind::Global(ty) | ParameterKind::Local(ty) => ty.as_ref(),
        ParameterKind::Image(_) | ParameterKind::Sampler => None,
    }
}

fn innermost(mut ty: &Type) -> &Type {
    while let Type::Array(element, _) = ty {
        ty = element;
    }
    ty
}

pub fn array(element: TokenStream, length: u64) -> TokenStream {
    let length = Literal::u64_unsuffixed(length);
    quote!([#element; #length])
}
