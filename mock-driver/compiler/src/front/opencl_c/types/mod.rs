//! The types of OpenCL C and their layout. Each derived type is stored only once, in [`Types`], so `==` compares types.

mod table;

pub use table::Types;

use crate::front::common::arena::Id;
use crate::front::common::token::Symbol;
use crate::ir::{AddressSpace, ImageAccess, ImageKind, Scalar};
use crate::source::Span;
use rustc_hash::FxHashMap;

/// A type without qualifiers. An enum is represented by its integer type, and its qualifiers say which enum it is.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Type {
    #[default]
    Void,
    Bool,
    Scalar(Scalar),
    /// `long long`, `unsigned long long` or `long double`. Real compilers give it 128 bits, so it outranks every other
    /// type and no builtin takes it. Here it is stored and computed in the 64 bits of this scalar.
    Wide(Scalar),
    Vector(Scalar, u8),
    Atomic(Scalar),
    Pointer(Id<Pointer>),
    Array(Id<Array>),
    Record(Id<Record>),
    Image(Image),
    Sampler,
    Event,
}

impl Type {
    pub const CHAR: Self = Self::Scalar(Scalar::I8);
    pub const INT: Self = Self::Scalar(Scalar::I32);
    pub const UINT: Self = Self::Scalar(Scalar::U32);
    pub const LONG: Self = Self::Scalar(Scalar::I64);
    pub const ULONG: Self = Self::Scalar(Scalar::U64);
    pub const FLOAT: Self = Self::Scalar(Scalar::F32);

    /// A vector, or a scalar if `width` is 1.
    pub const fn number(element: Scalar, width: u8) -> Self {
        if width == 1 { Self::Scalar(element) } else { Self::Vector(element, width) }
    }

    /// The type of the registers that hold a value of this type. Aggregates live only in memory, so they and `void`
    /// have none.
    pub fn register(self) -> Option<Scalar> {
        match self {
            Self::Bool => Some(Scalar::U8),
            Self::Scalar(element) | Self::Wide(element) | Self::Vector(element, _) | Self::Atomic(element) => {
                Some(element)
            }
            Self::Pointer(_) | Self::Image(_) | Self::Event => Some(Scalar::U64),
            Self::Sampler => Some(Scalar::U32),
            Self::Void | Self::Array(_) | Self::Record(_) => None,
        }
    }

    /// The same as [`register`](Self::register), except that an aggregate counts as a pointer to it.
    pub fn element(self) -> Scalar {
        self.register().unwrap_or(Scalar::U64)
    }

    /// The number of components, which is 1 unless the type is a vector.
    pub fn width(self) -> u8 {
        if let Self::Vector(_, width) = self { width } else { 1 }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }

    /// Whether the type is a single number, `bool` included.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Bool | Self::Scalar(_) | Self::Wide(_))
    }

    /// Whether the type is a single number or a vector.
    pub fn is_numeric(self) -> bool {
        self.is_arithmetic() || self.is_vector()
    }

    /// Whether the type is a single integer, `bool` included.
    pub fn is_integer(self) -> bool {
        self.is_arithmetic() && self.has_integers()
    }

    /// Whether the type is an integer or a vector of integers.
    pub fn has_integers(self) -> bool {
        self.is_numeric() && !self.element().is_float()
    }

    /// Whether a value of the type can be a condition.
    pub fn is_testable(self) -> bool {
        self.is_arithmetic() || self.is_pointer()
    }

    /// The type after C's integer promotions, which leave vectors alone.
    pub fn promoted(self) -> Self {
        if self.is_integer() && self.element().size() < 4 { Self::INT } else { self }
    }

    /// The type of the result when two values of this type are compared.
    pub fn truth(self) -> Self {
        if let Self::Vector(element, width) = self {
            Self::Vector(element.integer_like(true), width)
        } else {
            Self::INT
        }
    }
}

/// The number of components that the digits at the end of a name such as `float4` or `vload4` stand for. No digits
/// stand for 1.
pub fn parse_width(digits: &str) -> Option<u8> {
    [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)].iter().find(|row| row.0 == digits).map(|row| row.1)
}

/// Whether a vector may have this many components.
pub fn is_vector_width(width: u64) -> bool {
    matches!(width, 2 | 3 | 4 | 8 | 16)
}

/// The type that a name such as `uint` or `float4` stands for.
pub fn parse_number_type(name: &str) -> Option<Type> {
    let (element, digits) = name.split_at(name.bytes().position(|byte| byte.is_ascii_digit()).unwrap_or(name.len()));
    let element = match element {
        "char" => Scalar::I8,
        "uchar" => Scalar::U8,
        "short" => Scalar::I16,
        "ushort" => Scalar::U16,
        "int" => Scalar::I32,
        "uint" => Scalar::U32,
        "long" => Scalar::I64,
        "ulong" => Scalar::U64,
        "half" => Scalar::F16,
        "float" => Scalar::F32,
        "double" => Scalar::F64,
        _ => return None,
    };
    Some(Type::number(element, parse_width(digits)?))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Image {
    pub kind: ImageKind,
    pub depth: bool,
    pub access: ImageAccess,
}

impl Image {
    /// The name of the type, without the access qualifier.
    pub fn name(self) -> String {
        let shape = match self.kind {
            ImageKind::Image1d => "1d",
            ImageKind::Image1dBuffer => "1d_buffer",
            ImageKind::Image1dArray => "1d_array",
            ImageKind::Image2d => "2d",
            ImageKind::Image2dArray => "2d_array",
            ImageKind::Image3d => "3d",
        };
        format!("image{shape}{}_t", if self.depth { "_depth" } else { "" })
    }
}

/// An address space qualifier.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Local,
    Global,
    Constant,
    Generic,
}

impl Space {
    /// Whether a pointer into `other` converts implicitly to a pointer into this space.
    pub fn encloses(self, other: Self) -> bool {
        self == other || (self == Self::Generic && other != Self::Constant)
    }

    /// The address space that holds an object with this qualifier.
    pub fn of_object(self) -> AddressSpace {
        match self {
            Self::Private | Self::Generic => AddressSpace::Private,
            Self::Local => AddressSpace::Local,
            Self::Global => AddressSpace::Global,
            Self::Constant => AddressSpace::Constant,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Private => "__private",
            Self::Local => "__local",
            Self::Global => "__global",
            Self::Constant => "__constant",
            Self::Generic => "__generic",
        }
    }
}

/// The qualifiers of a type. Those of an array apply to its elements.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Whether the attribute `may_alias` lets the type alias any other.
    pub may_alias: bool,
    /// The address space. It is never `None` for a variable, or for the type that a pointer points to.
    pub space: Option<Space>,
    /// The alignment, if `aligned` or `packed` makes it differ from that of the type.
    pub align: Option<u32>,
    /// The enum that an integer was declared as. Only warnings depend on it.
    pub enumeration: Option<Id<Enumeration>>,
}

impl Qualifiers {
    pub fn in_space(space: Space) -> Self {
        Self { space: Some(space), ..Self::default() }
    }

    /// The qualifiers of both. If both have an address space or an alignment, that of `self` is kept.
    pub fn union(self, other: Self) -> Self {
        Self {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
            may_alias: self.may_alias || other.may_alias,
            space: self.space.or(other.space),
            align: self.align.or(other.align),
            enumeration: self.enumeration.or(other.enumeration),
        }
    }

    /// Whether these qualifiers have `const` and `volatile` wherever `other` has them.
    pub fn covers(self, other: Self) -> bool {
        (self.is_const || !other.is_const) && (self.is_volatile || !other.is_volatile)
    }
}

/// A type with its qualifiers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl Qualified {
    pub fn space(self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    /// Whether an object of this type cannot be assigned to.
    pub fn is_read_only(self) -> bool {
        self.qualifiers.is_const || self.space() == Space::Constant
    }

    pub fn in_space(self, space: Space) -> Self {
        Self { qualifiers: Qualifiers { space: Some(space), ..self.qualifiers }, ..self }
    }

    /// Another type with the same qualifiers.
    pub fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, qualifiers: Qualifiers::default() }
    }
}

/// The type of a function.
#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
}

pub struct Pointer {
    pub pointee: Qualified,
    depth: u32,
}

pub struct Array {
    pub element: Type,
    pub length: Option<u64>,
    layout: Layout,
    depth: u32,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy)]
pub struct Member {
    /// The member's name, or `None` for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub offset: u64,
}

/// An enum.
#[derive(Default)]
pub struct Enumeration {
    /// What diagnostics call the type, as for a [`Record`].
    pub name: String,
    pub enumerators: Vec<(Symbol, i128)>,
    /// The integer type that holds it.
    pub integer: Type,
}

/// A struct or a union.
#[derive(Default)]
pub struct Record {
    pub is_union: bool,
    /// What diagnostics call the type: `struct tag`, or the name of its first typedef. It is empty until the type has
    /// either.
    pub name: String,
    pub span: Span,
    /// The size and the alignment, or `None` until the type is defined.
    pub layout: Option<Layout>,
    pub members: Vec<Member>,
    /// For each name, the position of the member that has it, or of the anonymous member that holds it.
    pub by_name: FxHashMap<Symbol, usize>,
    pub has_const_member: bool,
    pub is_packed: bool,
    pub has_pointer: bool,
    pub has_half: bool,
    /// Whether the type holds a vector of three components, which takes the room of four.
    pub has_triple: bool,
    /// Whether the type holds a `bool`, a `size_t` or another type whose size the device chooses. The host cannot pass
    /// such a type to a kernel.
    pub has_device_sized_member: bool,
    /// Whether a member was dropped because of an error. A use of an unknown member then draws no further error.
    pub is_invalid: bool,
}

/// The alignment of the address that lies `offset` bytes past an address with the alignment `align`.
pub fn align_at(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}
