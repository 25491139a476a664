//! What a program offers to its host, for `clrig::kernels!` to make Rust items from: its kernels, types and constants.

use crate::ir::{ImageKind, Scalar};

/// The declarations at program scope of one unit.
#[derive(Debug, Default)]
pub struct Interface {
    /// Whether the unit has no error. If it has one, some declarations may be missing.
    pub is_complete: bool,
    /// The place, as `file:line`, of the first string or character constant that has a byte which is not UTF-8.
    pub foreign_literal: Option<String>,
    /// The kernels that the unit defines, in order.
    pub kernels: Vec<Kernel>,
    /// The typedefs in order, and then the tags.
    pub names: Vec<TypeName>,
    /// Every struct and union, whatever its scope. [`Type::Record`] holds an index into this list.
    pub records: Vec<Record>,
    /// The enumerators, the variables in constant memory, and the macros that stand for a number or a vector.
    pub constants: Vec<Constant>,
}

/// A type that the host can hold. An atomic type is given as its integer, and a pointer as a `ulong`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A `bool`, which takes one byte.
    Bool,
    /// A vector with this many components, or a scalar if there is one.
    Number(Scalar, u8),
    /// An enum, with the integer that holds it and a number that tells it from other enums.
    Enum(Scalar, usize),
    /// A struct or a union that has been defined.
    Record(usize),
    /// An array of this length. A flexible array member has the length 0.
    Array(Box<Type>, u64),
}

/// A typedef or a tag.
#[derive(Debug)]
pub struct TypeName {
    /// The identifier.
    pub name: String,
    /// How C names the type, such as `Point` or `struct point`.
    pub spelling: String,
    /// The type that the name stands for.
    pub ty: Type,
}

/// A struct or a union.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Record {
    pub is_union: bool,
    pub size: u64,
    pub align: u64,
    pub members: Vec<Member>,
}

/// A member of a struct or a union.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Member {
    /// The member's name, or `None` for an anonymous struct or union.
    pub name: Option<String>,
    pub ty: Type,
    pub offset: u64,
}

/// A value that is known when the program is built.
#[derive(Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Constant {
    pub name: String,
    pub ty: Type,
    /// The start of the value as it lies in memory. Any further bytes are zero.
    pub bytes: Vec<u8>,
}

/// A kernel function.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Kernel {
    pub name: String,
    /// The file and the line of the definition, as `file:line`.
    pub place: String,
    pub parameters: Vec<Parameter>,
}

/// A parameter of a kernel.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Parameter {
    pub name: String,
    /// The type as it was written, without qualifiers, such as `real*`.
    pub type_name: String,
    pub kind: ParameterKind,
}

/// The kind of argument that a parameter takes. A pointer to `void` or to an undefined struct has no type.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum ParameterKind {
    Value(Type),
    /// A pointer to global or constant memory.
    Global(Option<Type>),
    Local(Option<Type>),
    Image(ImageKind),
    Sampler,
}

impl Interface {
    /// The size of a type in bytes.
    pub fn size(&self, ty: &Type) -> u64 {
        match ty {
            Type::Bool => 1,
            Type::Number(scalar, width) => scalar.size() as u64 * u64::from(width.next_power_of_two()),
            Type::Enum(scalar, _) => scalar.size() as u64,
            Type::Record(index) => self.records[*index].size,
            Type::Array(element, length) => self.size(element) * length,
        }
    }
}
