//! A call of a builtin, with as much of its types as lowering needs.

use super::Operands;
use crate::ir::{AddressSpace, ImageKind, Operand, Scalar};

/// The type of an argument or a result.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The type of the register that holds each component.
    pub element: Scalar,
    /// The number of components, which is 0 for `void`.
    pub width: u8,
    /// What the value points to, if it is a pointer.
    pub pointee: Option<Pointee>,
    /// The kind of image, if the value is one.
    pub image: Option<ImageKind>,
}

/// The type that a pointer points to.
#[derive(Clone, Copy)]
pub struct Pointee {
    pub element: Scalar,
    pub size: u32,
    pub align: u32,
    pub space: AddressSpace,
}

/// A call whose arguments have been evaluated.
pub struct Call {
    pub arguments: Vec<Operands>,
    pub types: Vec<Shape>,
    pub result: Shape,
}

impl Call {
    /// The element type of an argument.
    pub fn element(&self, argument: usize) -> Scalar {
        self.types[argument].element
    }

    /// What an argument points to. The front end has checked that it is a pointer.
    pub fn pointee(&self, argument: usize) -> Pointee {
        let bytes = Pointee { element: Scalar::U8, size: 1, align: 1, space: AddressSpace::Private };
        self.types[argument].pointee.unwrap_or(bytes)
    }

    /// The operand of an argument that has one component.
    pub fn scalar(&self, argument: usize) -> Operand {
        self.arguments[argument][0]
    }

    /// One component of each of the first `count` arguments. A scalar argument stands for every component.
    pub fn lane(&self, lane: usize, count: usize) -> Operands {
        self.arguments[..count].iter().map(|values| values[lane.min(values.len() - 1)]).collect()
    }
}
