//! The types of registers.

/// A number type. Pointers, images and events are `U64`; a sampler is the `U32` of its `CLK_*` bits; `bool` is `U8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// The size in bytes.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The size in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// A mask with a one in every bit that the type has.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Whether the type is `half`, `float` or `double`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether the type is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The integer type of this many bytes.
    pub const fn integer_of_size(size: usize, signed: bool) -> Self {
        use Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};
        [[U8, I8], [U16, I16], [U32, I32], [U64, I64]][size.ilog2() as usize][signed as usize]
    }

    /// The integer type that is as large as this type.
    pub const fn integer_like(self, signed: bool) -> Self {
        Self::integer_of_size(self.size(), signed)
    }

    /// The value of an integer of this type, given its zero-extended bits.
    #[inline]
    pub const fn integer(self, bits: u64) -> i128 {
        let spare = 64 - self.bits();
        if self.is_signed() { (((bits << spare) as i64) >> spare) as i128 } else { bits as i128 }
    }

    /// The value that an integer has once it is cut down to this type. It is unchanged if it fits.
    #[inline]
    pub const fn wrapped(self, value: i128) -> i128 {
        self.integer(value as u64 & self.mask())
    }

    /// The name in OpenCL C.
    #[inline]
    pub const fn name(self) -> &'static str {
        match self {
            Self::I8 => "char",
            Self::U8 => "uchar",
            Self::I16 => "short",
            Self::U16 => "ushort",
            Self::I32 => "int",
            Self::U32 => "uint",
            Self::I64 => "long",
            Self::U64 => "ulong",
            Self::F16 => "half",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }
}
