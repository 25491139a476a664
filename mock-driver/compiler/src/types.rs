//! The types of OpenCL C and their layout. Types are interned, so `==` compares them.

use crate::arena::{Arena, Id};
use crate::ir::{AddressSpace, ImageAccess, ImageKind, Scalar};
use crate::source::Span;
use crate::token::Symbol;
use rustc_hash::FxHashMap;

/// A type without qualifiers. An enum is its integer type.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Type {
    #[default]
    Void,
    Bool,
    Scalar(Scalar),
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

    /// The type of the registers that hold a value, unless it lives only in memory or is `void`.
    pub fn register(self) -> Option<Scalar> {
        match self {
            Self::Bool => Some(Scalar::U8),
            Self::Scalar(element) | Self::Vector(element, _) | Self::Atomic(element) => Some(element),
            Self::Pointer(_) | Self::Image(_) | Self::Event => Some(Scalar::U64),
            Self::Sampler => Some(Scalar::U32),
            Self::Void | Self::Array(_) | Self::Record(_) => None,
        }
    }

    /// As [`register`](Self::register), where an aggregate is the pointer to it.
    pub fn element(self) -> Scalar {
        self.register().unwrap_or(Scalar::U64)
    }

    /// The number of components: 1 unless it is a vector.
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

    /// Whether it is one number.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Bool | Self::Scalar(_))
    }

    /// Whether it is one number or a vector.
    pub fn is_numeric(self) -> bool {
        self.is_arithmetic() || self.is_vector()
    }

    /// Whether it is one integer.
    pub fn is_integer(self) -> bool {
        self.is_arithmetic() && self.has_integers()
    }

    /// Whether it is an integer or a vector of them.
    pub fn has_integers(self) -> bool {
        self.is_numeric() && !self.element().is_float()
    }

    /// Whether it can be tested against zero.
    pub fn is_testable(self) -> bool {
        self.is_arithmetic() || self.is_pointer()
    }

    /// After the integer promotions, which leave vectors alone.
    pub fn promoted(self) -> Self {
        if self.is_integer() && self.element().size() < 4 { Self::INT } else { self }
    }

    /// The type of a comparison of two such values.
    pub fn truth(self) -> Self {
        if let Self::Vector(element, width) = self {
            Self::Vector(integer_like(element, true), width)
        } else {
            Self::INT
        }
    }
}

/// The integer type of this many bytes.
pub const fn integer_of_size(size: usize, signed: bool) -> Scalar {
    use Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
    [[U8, I8], [U16, I16], [U32, I32], [U64, I64]][size.ilog2() as usize][signed as usize]
}

/// The integer type that is as large as `element`.
pub const fn integer_like(element: Scalar, signed: bool) -> Scalar {
    integer_of_size(element.size(), signed)
}

/// The width that a name such as `float4` or `vload4` ends with: 1 for none.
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

    /// Where an object so qualified lives.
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

/// The qualifiers of an array are those of its elements.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Always known for what a pointer points to and for a variable.
    pub space: Option<Space>,
    /// The alignment, where `aligned` or `packed` makes it other than the type's.
    pub align: Option<u32>,
}

impl Qualifiers {
    pub fn in_space(space: Space) -> Self {
        Self { space: Some(space), ..Self::default() }
    }

    /// Those of both; the space and the alignment of `self` come first.
    pub fn union(self, other: Self) -> Self {
        Self {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
            space: self.space.or(other.space),
            align: self.align.or(other.align),
        }
    }

    /// Whether it has each of `const` and `volatile` that `other` has.
    pub fn covers(self, other: Self) -> bool {
        (self.is_const || !other.is_const) && (self.is_volatile || !other.is_volatile)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl Qualified {
    pub fn space(self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    /// Whether no assignment may change it.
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
    /// None for an anonymous struct or union.
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub offset: u64,
}

/// A struct or a union.
#[derive(Default)]
pub struct Record {
    pub is_union: bool,
    /// As diagnostics call it: `struct tag`, or the first typedef. Empty until it has either.
    pub name: String,
    pub span: Span,
    /// None until it is defined.
    pub layout: Option<Layout>,
    pub members: Vec<Member>,
    /// For each name, the member that has it or the anonymous member that holds it.
    pub by_name: FxHashMap<Symbol, usize>,
    pub has_const_member: bool,
    pub has_pointer: bool,
    /// Whether it holds a `bool`, a `size_t` or the like, which the host cannot pass.
    pub has_device_sized_member: bool,
    /// Whether a member was dropped for an error.
    pub is_invalid: bool,
}

/// Every derived type of a program.
#[derive(Default)]
pub struct Types {
    pub pointers: Arena<Pointer>,
    pub arrays: Arena<Array>,
    pub records: Arena<Record>,
    pointer_ids: FxHashMap<Qualified, Id<Pointer>>,
    array_ids: FxHashMap<(Type, Option<u64>), Id<Array>>,
}

impl Types {
    pub fn pointer_to(&mut self, pointee: Qualified) -> Type {
        let depth = self.depth(pointee.ty) + 1;
        Type::Pointer(*self.pointer_ids.entry(pointee).or_insert_with(|| self.pointers.add(Pointer { pointee, depth })))
    }

    /// The element type is complete.
    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        let layout =
            Layout { size: self.size(element).saturating_mul(length.unwrap_or(0)), align: self.align(element.into()) };
        let array = Array { element, length, layout, depth: self.depth(element) + 1 };
        Type::Array(*self.array_ids.entry((element, length)).or_insert_with(|| self.arrays.add(array)))
    }

    pub fn pointee(&self, ty: Type) -> Option<Qualified> {
        if let Type::Pointer(id) = ty { Some(self.pointers[id].pointee) } else { None }
    }

    /// The element type and the length, if it is an array.
    pub fn array(&self, ty: Type) -> Option<(Type, Option<u64>)> {
        if let Type::Array(id) = ty { Some((self.arrays[id].element, self.arrays[id].length)) } else { None }
    }

    /// The type and the offset of an element or a member of an aggregate.
    pub fn child(&self, aggregate: Type, index: u64) -> (Type, u64) {
        if let Type::Record(id) = aggregate {
            let member = self.records[id].members[index as usize];
            return (member.ty.ty, member.offset);
        }
        let element = self.array(aggregate).map_or(Type::Void, |array| array.0);
        // An array that has no length yet may be given one that is then refused.
        (element, index.saturating_mul(self.size(element)).min(1 << 62))
    }

    /// The type itself, or the innermost element type of an array.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some((element, _)) = self.array(ty) {
            ty = element;
        }
        ty
    }

    /// How many derivations it is made of. A struct's members do not count behind a pointer, which may lead back.
    pub fn depth(&self, ty: Type) -> u32 {
        match ty {
            Type::Pointer(id) => self.pointers[id].depth,
            Type::Array(id) => self.arrays[id].depth,
            _ => 0,
        }
    }

    /// None for an incomplete type.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        match ty {
            Type::Void => None,
            Type::Array(id) => self.arrays[id].length.map(|_| self.arrays[id].layout),
            Type::Record(id) => self.records[id].layout,
            _ => {
                let size = ty.element().size() as u32 * u32::from(ty.width().next_power_of_two());
                Some(Layout { size: size.into(), align: size })
            }
        }
    }

    /// 0 for an incomplete type.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(0, |layout| layout.size)
    }

    pub fn align(&self, ty: Qualified) -> u32 {
        ty.qualifiers.align.unwrap_or_else(|| self.layout(self.innermost(ty.ty)).map_or(1, |layout| layout.align))
    }

    /// Whether they are equal but for unknown lengths, `restrict` and alignment.
    pub fn compatible(&self, mut one: Type, mut other: Type) -> bool {
        while one != other {
            (one, other) = match (one, other) {
                (Type::Array(a), Type::Array(b)) => {
                    let (a, b) = (&self.arrays[a], &self.arrays[b]);
                    if a.length.zip(b.length).is_some_and(|(a, b)| a != b) {
                        return false;
                    }
                    (a.element, b.element)
                }
                (Type::Pointer(a), Type::Pointer(b)) => {
                    let (a, b) = (self.pointers[a].pointee, self.pointers[b].pointee);
                    let key = |ty: Qualified| (ty.space(), ty.qualifiers.is_const, ty.qualifiers.is_volatile);
                    if key(a) != key(b) {
                        return false;
                    }
                    (a.ty, b.ty)
                }
                _ => return false,
            };
        }
        true
    }

    /// The type as C spells it.
    pub fn describe(&self, ty: impl Into<Qualified>) -> String {
        let (mut ty, mut declarator): (Qualified, _) = (ty.into(), String::new());
        loop {
            let Qualifiers { is_const, is_volatile, is_restrict, space, .. } = ty.qualifiers;
            let flags = [(is_const, "const"), (is_volatile, "volatile"), (is_restrict, "restrict")];
            let words = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).chain(space.map(Space::name));
            let words: String = words.flat_map(|word| [word, " "]).collect();
            if let Some(pointee) = self.pointee(ty.ty) {
                (declarator, ty) = (format!("*{words}{declarator}"), pointee);
            } else if let Some((element, length)) = self.array(ty.ty) {
                if declarator.starts_with('*') {
                    declarator = format!("({})", declarator.trim_end());
                }
                declarator += &length.map_or("[]".into(), |length| format!("[{length}]"));
                ty.ty = element;
            } else {
                let gap = if declarator.starts_with(['*', '(']) { " " } else { "" };
                return format!("{words}{}{gap}{}", self.base_name(ty.ty), declarator.trim_end());
            }
        }
    }

    fn base_name(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Vector(element, width) => format!("{}{width}", element.name()),
            Type::Atomic(element) => format!("atomic_{}", element.name()),
            Type::Record(id) => match &self.records[id] {
                Record { name, .. } if !name.is_empty() => name.clone(),
                Record { is_union, .. } => format!("{} (unnamed)", if *is_union { "union" } else { "struct" }),
            },
            Type::Image(image) => match image.access {
                ImageAccess::ReadOnly => format!("__read_only {}", image.name()),
                ImageAccess::WriteOnly => format!("__write_only {}", image.name()),
                ImageAccess::ReadWrite => format!("__read_write {}", image.name()),
            },
            Type::Sampler => "sampler_t".into(),
            Type::Event => "event_t".into(),
            Type::Scalar(_) | Type::Pointer(_) | Type::Array(_) => ty.element().name().into(),
        }
    }
}
