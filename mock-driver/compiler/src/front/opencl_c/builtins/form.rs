//! Describes the overloads of a builtin as the specification's tables do, by a signature in terms of a generic type.

use crate::front::opencl_c::dialect::Dialect;
use crate::front::opencl_c::types::{Qualified, Qualifiers, Signature, Space, Type, Types};
use crate::ir::{Rounding, Scalar};
use Scalar::{F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};

pub const NUMBERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, F16];
pub const INTEGERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64];
pub const FLOATS: &[Scalar] = &[F32, F64, F16];

pub const ANY_WIDTH: &[u8] = &[1, 2, 3, 4, 8, 16];
pub const VECTORS: &[u8] = &[2, 3, 4, 8, 16];

pub const VOID: Slot = Slot::Fixed(Type::Void);
pub const INT: Slot = Slot::Fixed(Type::INT);
pub const UINT: Slot = Slot::Fixed(Type::UINT);
pub const SIZE: Slot = Slot::Fixed(Type::ULONG);

/// The type of a parameter or a result, in terms of the generic type. The examples take `float4` as that type.
#[derive(Clone, Copy)]
pub enum Slot {
    /// A type that does not depend on the generic type.
    Fixed(Type),
    /// The generic type itself, which the specification calls `gentype`.
    Generic,
    /// One component of the generic type: `float`.
    Element,
    /// A type with as many components as the generic type, each of this type: `Each(I32)` is `int4`.
    Each(Scalar),
    /// The signed integers of the same size and number: `int4`.
    Signed,
    /// The unsigned integers of the same size and number: `uint4`.
    Unsigned,
    /// The result of comparing two values of the generic type: `int4`, or `int` for any scalar.
    Truth,
    /// Integers of twice the size, as `upsample` gives.
    Doubled,
    /// The result of a shuffle, which has as many components as the last argument.
    Shuffled,
    /// The last argument of a shuffle: unsigned integers of the size of the components.
    Mask,
    /// The atomic type of one component: `atomic_float`.
    AtomicElement,
    /// A pointer to another slot's type, into any one of these address spaces.
    Pointer(&'static Slot, Pointee, &'static [Space]),
}

/// The qualifier of the type that a pointer parameter points to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointee {
    Plain,
    Const,
    Volatile,
}

pub const WRITABLE: &[Space] = &[Space::Private, Space::Global, Space::Local, Space::Generic];
pub const READABLE: &[Space] = &[Space::Private, Space::Global, Space::Local, Space::Generic, Space::Constant];

/// A family of overloads: one for each choice of an element type and a number of components for the generic type.
pub struct Form {
    elements: &'static [Scalar],
    widths: &'static [u8],
    result: Slot,
    parameters: Vec<Slot>,
}

impl Form {
    pub fn new(elements: &'static [Scalar], widths: &'static [u8], result: Slot, parameters: &[Slot]) -> Self {
        Self { elements, widths, result, parameters: parameters.to_vec() }
    }

    /// A form whose generic type is never a vector.
    pub fn scalar(elements: &'static [Scalar], result: Slot, parameters: &[Slot]) -> Self {
        Self::new(elements, &[1], result, parameters)
    }

    /// A form that does not use the generic type, and so has one overload.
    pub fn fixed(result: Slot, parameters: &[Slot]) -> Self {
        Self::scalar(&[I32], result, parameters)
    }

    /// Adds a signature for each element type. Only the number of components that the arguments have is tried, since no
    /// other could be the best overload.
    pub fn instantiate(&self, arguments: &[Type], dialect: &Dialect, types: &mut Types, into: &mut Vec<Signature>) {
        let mut widths = arguments.iter().map(|&ty| types.pointee(ty).map_or(ty, |pointee| pointee.ty).width());
        let width = if let [only] = *self.widths { only } else { widths.find(|&width| width > 1).unwrap_or(1) };
        if arguments.len() != self.parameters.len() || !self.widths.contains(&width) {
            return;
        }
        let last_width = arguments.last().map_or(1, |ty| ty.width());
        if matches!(last_width, 1 | 3) && matches!(self.parameters.last(), Some(Slot::Mask)) {
            // No shuffle gives one or three components.
            return;
        }
        for &element in self.elements.iter().filter(|&&element| dialect.missing_for(element).is_none()) {
            let generic = Generic { element, width, last_width };
            let parameters = self.parameters.iter().zip(arguments).map(|(slot, &ty)| generic.fill(*slot, ty, types));
            let parameters = parameters.collect();
            into.push(Signature { result: generic.fill(self.result, Type::Void, types), parameters });
        }
    }
}

/// One choice of the generic type.
struct Generic {
    element: Scalar,
    width: u8,
    last_width: u8,
}

impl Generic {
    fn fill(&self, slot: Slot, argument: Type, types: &mut Types) -> Type {
        let Self { element, width, last_width } = *self;
        match slot {
            Slot::Fixed(ty) => ty,
            Slot::Generic => Type::number(element, width),
            Slot::Element => Type::Scalar(element),
            Slot::Each(element) => Type::number(element, width),
            Slot::Signed => Type::number(element.integer_like(true), width),
            Slot::Unsigned => Type::number(element.integer_like(false), width),
            Slot::Truth => Type::number(element, width).truth(),
            Slot::Doubled => Type::number(Scalar::integer_of_size(2 * element.size(), element.is_signed()), width),
            Slot::Shuffled => Type::Vector(element, last_width),
            Slot::Mask => Type::Vector(element.integer_like(false), last_width),
            Slot::AtomicElement => Type::Atomic(element),
            Slot::Pointer(pointee, qualifier, spaces) => {
                let space = types.pointee(argument).map(Qualified::space).filter(|space| spaces.contains(space));
                let qualifiers = Qualifiers {
                    is_const: qualifier == Pointee::Const,
                    is_volatile: qualifier == Pointee::Volatile,
                    ..Qualifiers::in_space(space.unwrap_or(spaces[0]))
                };
                let ty = self.fill(*pointee, Type::Void, types);
                types.pointer_to(Qualified { ty, qualifiers })
            }
        }
    }
}

/// The list of widths that holds only this one.
pub fn only(width: u8) -> &'static [u8] {
    ANY_WIDTH.chunks(1).find(|chunk| chunk[0] == width).unwrap_or_default()
}

/// Splits a rounding suffix such as `_rte` off a name, and gives the rest with the mode that the suffix names.
pub fn strip_rounding(name: &str) -> (&str, Option<Rounding>) {
    match name.rsplit_once('_') {
        Some((rest, "rte")) => (rest, Some(Rounding::NearestEven)),
        Some((rest, "rtz")) => (rest, Some(Rounding::TowardZero)),
        Some((rest, "rtp")) => (rest, Some(Rounding::Up)),
        Some((rest, "rtn")) => (rest, Some(Rounding::Down)),
        _ => (name, None),
    }
}
