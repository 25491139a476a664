//! The types of values: those that the source has, and those that only an expression makes.

use std::sync::Arc;

use clrig_compiler::ir::{Form, Names, Scalar};

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A position in [`Names::types`].
    Named(usize),
    /// A scalar, or a vector that has this many components.
    Number(Scalar, u8),
    Pointer(Arc<Type>),
    Array(Arc<Type>, u64),
    /// A type of which only the name and the size are known.
    Opaque(Arc<str>, u64),
}

/// What a type consists of, whoever made it.
pub enum Shape<'a> {
    Number(Scalar, u8),
    Pointer(Type),
    Array(Type, u64),
    Record(&'a [(String, u64, usize)]),
    Opaque,
}

impl Type {
    pub fn pointer(self) -> Self {
        Self::Pointer(Arc::new(self))
    }

    pub fn void() -> Self {
        Self::Opaque("void".into(), 0)
    }

    /// Returns the type that has a name such as `uint`, `size_t` or `float4`.
    pub fn called(name: &str) -> Option<Self> {
        use Scalar::{F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        match name {
            "void" => return Some(Self::void()),
            "size_t" | "uintptr_t" => return Some(Self::Number(U64, 1)),
            "ptrdiff_t" | "intptr_t" => return Some(Self::Number(I64, 1)),
            _ => {}
        }
        [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64].into_iter().find_map(|scalar| {
            match name.strip_prefix(scalar.name())? {
                "" => Some(Self::Number(scalar, 1)),
                width @ ("2" | "3" | "4" | "8" | "16") => Some(Self::Number(scalar, width.parse().ok()?)),
                _ => None,
            }
        })
    }

    pub fn shape<'a>(&self, names: &'a Names) -> Shape<'a> {
        match self {
            Self::Named(position) => match names.types.get(*position).map(|ty| &ty.form) {
                Some(&Form::Number(scalar, width)) => Shape::Number(scalar, width),
                Some(&Form::Pointer(pointee)) => Shape::Pointer(Self::Named(pointee)),
                Some(&Form::Array(element, length)) => Shape::Array(Self::Named(element), length),
                Some(Form::Record(members)) => Shape::Record(members),
                Some(Form::Opaque) | None => Shape::Opaque,
            },
            &Self::Number(scalar, width) => Shape::Number(scalar, width),
            Self::Pointer(pointee) => Shape::Pointer(Self::clone(pointee)),
            Self::Array(element, length) => Shape::Array(Self::clone(element), *length),
            Self::Opaque(..) => Shape::Opaque,
        }
    }

    /// Returns the size in bytes. A vector of three components is as large as one of four.
    pub fn size(&self, names: &Names) -> u64 {
        match self {
            Self::Named(position) => names.types.get(*position).map_or(0, |ty| ty.size),
            Self::Number(scalar, width) => scalar.size() as u64 * u64::from(*width).next_power_of_two(),
            Self::Pointer(_) => 8,
            Self::Array(element, length) => element.size(names).saturating_mul(*length),
            Self::Opaque(_, size) => *size,
        }
    }

    /// Spells the type as C does.
    pub fn name(&self, names: &Names) -> String {
        match self {
            Self::Named(position) => names.types.get(*position).map_or("?", |ty| &ty.name).into(),
            Self::Number(scalar, 1) => scalar.name().into(),
            Self::Number(scalar, width) => format!("{}{width}", scalar.name()),
            Self::Pointer(pointee) => match pointee.name(names) {
                name if name.ends_with(']') => name.replacen('[', " (*)[", 1),
                name if name.ends_with('*') => name + "*",
                name => name + " *",
            },
            Self::Array(element, length) => {
                let name = element.name(names);
                let (base, inner) = name.split_at(name.find('[').unwrap_or(name.len()));
                format!("{base}[{length}]{inner}")
            }
            Self::Opaque(name, _) => name.to_string(),
        }
    }
}
