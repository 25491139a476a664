//! A value, and where it lives.

use clrig_compiler::ir::Scalar;
use clrig_interp::Object;

use super::types::Type;

/// A variable, a part of one, or the result of an expression. It has a meaning only at the moment and in the work-item
/// of the scope that gave it.
#[derive(Clone, Debug)]
pub struct Value {
    pub(super) ty: Type,
    pub(super) content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// The value is at this address, which may be out of bounds.
    Memory(u64),
    /// The value has these bytes. One that is uninitialised is `None`.
    Bytes(Vec<Option<u8>>),
}

/// A variable or a parameter that is in scope.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The name in the source.
    pub name: String,
    /// Whether it is a parameter of the function.
    pub is_parameter: bool,
    /// Whether it is declared outside the function.
    pub is_global: bool,
    /// What it holds.
    pub value: Value,
}

/// The bytes of memory that hold a value.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The variable or the buffer that has the bytes.
    pub object: Object,
    /// The offset of the first byte from the start of the object.
    pub offset: usize,
    /// The number of bytes.
    pub size: usize,
}

impl Place {
    /// Returns the kernel's pointer to the first byte.
    pub fn pointer(&self) -> u64 {
        self.object.base + self.offset as u64
    }
}

/// Cuts a number into bytes. `None` stands for a number that is uninitialised.
pub fn bytes_of(bits: Option<u64>, size: usize) -> impl Iterator<Item = Option<u8>> {
    (0..size).map(move |byte| bits.map(|bits| bits.to_le_bytes()[byte]))
}

impl Value {
    pub(super) fn at(ty: Type, pointer: u64) -> Self {
        Self { ty, content: Content::Memory(pointer) }
    }

    /// Makes a scalar or a vector from the bits of its components.
    pub(super) fn number(scalar: Scalar, components: &[Option<u64>]) -> Self {
        let bytes = components.iter().flat_map(|&bits| bytes_of(bits, scalar.size())).collect();
        Self { ty: Type::Number(scalar, components.len() as u8), content: Content::Bytes(bytes) }
    }

    pub(super) fn truth(truth: Option<bool>) -> Self {
        Self::number(Scalar::I32, &[truth.map(u64::from)])
    }

    pub(super) fn pointer(ty: Type, bits: Option<u64>) -> Self {
        Self { ty, content: Content::Bytes(bytes_of(bits, 8).collect()) }
    }

    /// Returns the value of type `ty` that begins at an offset within this one.
    pub(super) fn part(&self, offset: u64, ty: Type) -> Self {
        let content = match &self.content {
            Content::Memory(pointer) => Content::Memory(pointer.wrapping_add(offset)),
            Content::Bytes(bytes) => Content::Bytes(bytes.get(offset as usize..).unwrap_or_default().into()),
        };
        Self { ty, content }
    }
}
