//! The scalar and vector types of OpenCL C, and how to find one from its name or from the Rust type that stands for it.

use std::any::TypeId;
use std::fmt;

/// The size of `long16`, the largest built-in type. Memory that is aligned to it is aligned for every type.
pub(crate) const LARGEST_ALIGNMENT: usize = 128;

/// A scalar type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// The name and the size in bytes of each scalar, in the order of the enum.
const SCALARS: [(&str, Scalar, usize); 11] = [
    ("char", Scalar::Char, 1),
    ("uchar", Scalar::UChar, 1),
    ("short", Scalar::Short, 2),
    ("ushort", Scalar::UShort, 2),
    ("int", Scalar::Int, 4),
    ("uint", Scalar::UInt, 4),
    ("long", Scalar::Long, 8),
    ("ulong", Scalar::ULong, 8),
    ("half", Scalar::Half, 2),
    ("float", Scalar::Float, 4),
    ("double", Scalar::Double, 8),
];

impl Scalar {
    /// Returns the scalar's size in bytes.
    pub fn size(self) -> usize {
        SCALARS[self as usize].2
    }
}

/// A scalar or vector type of OpenCL C. A scalar has one lane, and `float4` has four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BuiltinType {
    pub scalar: Scalar,
    pub lanes: usize,
}

macro_rules! rust_types {
    (@vector $rust:ty, $scalar:expr, $lanes:literal) => {
        (TypeId::of::<[$rust; $lanes]>(), BuiltinType { scalar: $scalar, lanes: $lanes })
    };
    ($($(#[$only:meta])? $rust:ty => $scalar:expr,)*) => {
        &[
            $($(#[$only])? (TypeId::of::<$rust>(), BuiltinType { scalar: $scalar, lanes: 1 }),)*
            $(
                $(#[$only])? rust_types!(@vector $rust, $scalar, 2),
                $(#[$only])? rust_types!(@vector $rust, $scalar, 3),
                $(#[$only])? rust_types!(@vector $rust, $scalar, 4),
                $(#[$only])? rust_types!(@vector $rust, $scalar, 8),
                $(#[$only])? rust_types!(@vector $rust, $scalar, 16),
            )*
        ]
    };
}

/// The Rust types that stand for built-in types. This is a table and not a trait, so that a user's struct needs to
/// implement `Pod` and nothing more.
const RUST_TYPES: &[(TypeId, BuiltinType)] = rust_types! {
    f32 => Scalar::Float, u32 => Scalar::UInt, i32 => Scalar::Int, f64 => Scalar::Double,
    u8 => Scalar::UChar, i8 => Scalar::Char, u16 => Scalar::UShort, i16 => Scalar::Short,
    u64 => Scalar::ULong, i64 => Scalar::Long,
    usize => if usize::BITS == 64 { Scalar::ULong } else { Scalar::UInt },
    isize => if isize::BITS == 64 { Scalar::Long } else { Scalar::Int },
    #[cfg(feature = "half")] half::f16 => Scalar::Half,
};

impl BuiltinType {
    /// Returns the built-in type that a Rust type stands for, or `None` for any other type, such as a user's struct.
    #[inline]
    pub fn of(rust: TypeId) -> Option<Self> {
        RUST_TYPES.iter().find(|(known, _)| *known == rust).map(|(_, builtin)| *builtin)
    }

    /// Returns the built-in type of exactly this name. A typedef, or a name that merely contains a built-in one, gives
    /// `None`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().replacen("unsigned ", "u", 1);
        SCALARS.iter().find_map(|&(scalar_name, scalar, _)| {
            let lanes = match name.strip_prefix(scalar_name)? {
                "" => 1,
                lanes @ ("2" | "3" | "4" | "8" | "16") => lanes.parse().ok()?,
                _ => return None,
            };
            Some(Self { scalar, lanes })
        })
    }

    /// Returns the type's size in bytes. A vector of three takes the room of four.
    pub fn size(self) -> usize {
        self.scalar.size() * self.lanes.next_power_of_two()
    }
}

impl fmt::Display for BuiltinType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SCALARS[self.scalar as usize].0)?;
        if self.lanes > 1 { self.lanes.fmt(f) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::{BuiltinType, Scalar};

    #[test]
    fn only_whole_names_are_built_in() {
        assert_eq!(BuiltinType::named("unsigned int"), Some(BuiltinType { scalar: Scalar::UInt, lanes: 1 }));
        assert_eq!(BuiltinType::named("double3").map(BuiltinType::size), Some(32));
        for name in ["Point", "interval", "float5", "float04", "int32_t", "my_float", "float*", "half_t"] {
            assert_eq!(BuiltinType::named(name), None, "{name}");
        }
    }
}
