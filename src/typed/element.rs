//! The types of a typed kernel's data, and how a value of each is made from generated numbers.

use std::fmt::{self, Debug};

use bytemuck::Pod;

/// The Rust type of `half`. It is `f16` with the feature `half`, and otherwise a type that only holds the two bytes.
#[cfg(feature = "half")]
pub type Half = crate::f16;

/// The Rust type of `half`. It is `f16` with the feature `half`, and otherwise a type that only holds the two bytes.
#[cfg(not(feature = "half"))]
pub type Half = opaque::NeedsTheFeatureHalf;

#[cfg(not(feature = "half"))]
mod opaque {
    /// Compile errors show this name. An alias of `u16` would break a crate when another one turned the feature on.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(transparent)]
    pub struct NeedsTheFeatureHalf(u16);

    // SAFETY: the type has the layout of `u16`, and any bits are valid.
    unsafe impl bytemuck::Zeroable for NeedsTheFeatureHalf {}
    // SAFETY: as above.
    unsafe impl bytemuck::Pod for NeedsTheFeatureHalf {}
}

/// The Rust type of a `bool` in a kernel's memory. Rust's own would not do, since memory may hold any byte.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Bool(u8);

// SAFETY: the type has the layout of `u8`, and any bits are valid.
unsafe impl bytemuck::Zeroable for Bool {}
// SAFETY: as above.
unsafe impl Pod for Bool {}

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.0 != 0
    }
}

impl Debug for Bool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bool::from(*self).fmt(f)
    }
}

impl Element for Bool {
    fn generate(source: &mut dyn Source) -> Self {
        (source.choice(2) == 1).into()
    }
}

/// A type that a typed kernel's memory can hold.
pub trait Element: Pod + Send + Debug {
    /// Makes a value, with zeros in its padding.
    fn generate(source: &mut dyn Source) -> Self;
}

/// Gives the numbers that values are made of.
pub trait Source {
    /// Gives the bits of a number of `size` bytes.
    fn number(&mut self, kind: Number, size: usize) -> u64;

    /// Gives a number below `count`, or 0 if that is 0.
    fn choice(&mut self, count: usize) -> usize;
}

/// A kind of scalar.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
}

macro_rules! numbers {
    ($($kind:ident: $($ty:ty => $bits:ty),*;)*) => {$($(
        impl Element for $ty {
            #[inline]
            fn generate(source: &mut dyn Source) -> Self {
                bytemuck::must_cast(source.number(Number::$kind, size_of::<Self>()) as $bits)
            }
        }
    )*)*};
}

numbers! {
    Signed: i8 => u8, i16 => u16, i32 => u32, i64 => u64;
    Unsigned: u8 => u8, u16 => u16, u32 => u32, u64 => u64;
    Float: Half => u16, f32 => u32, f64 => u64;
}

impl<T: Element, const N: usize> Element for [T; N] {
    fn generate(source: &mut dyn Source) -> Self {
        std::array::from_fn(|_| T::generate(source))
    }
}
