//! Decides whether a Rust type can stand for the type of a parameter, or for the type that a parameter points to.

use crate::safe::argument::RustType;
use crate::safe::base::{BuiltinType, LARGEST_ALIGNMENT, Scalar};

/// What is known of a parameter's type or, for a pointer, of the type that it points to.
#[derive(Clone, Copy)]
pub(crate) enum ElementType {
    /// The type is declared by the name of this scalar or vector.
    Builtin(BuiltinType),
    /// The type is `void`, or has a name that the user gave it, which is all that a real driver tells.
    Unknown,
    /// The simulator says that the type is a typedef, an enum or an atomic type that stands for this one.
    Alias(BuiltinType),
    /// The simulator says that the type is a struct or a union of this many bytes.
    Struct(usize),
}

impl ElementType {
    pub fn named(name: &str) -> Self {
        BuiltinType::named(name).map_or(Self::Unknown, Self::Builtin)
    }

    /// Reads the simulator's answer to [`KERNEL_ARG_ELEMENT`](crate::raw::simulated::KERNEL_ARG_ELEMENT), which is the
    /// name of a built-in type or the size of a struct.
    pub fn resolved(answer: &str) -> Self {
        BuiltinType::named(answer).map(Self::Alias).or(answer.parse().ok().map(Self::Struct)).unwrap_or(Self::Unknown)
    }

    /// Returns whether a value of this Rust type can be passed for a parameter of this type.
    #[inline]
    pub fn is_passed_as(self, rust: &RustType) -> bool {
        match self {
            Self::Builtin(wanted) => rust.size == wanted.size() && has_scalars(rust, wanted.scalar),
            Self::Alias(wanted) => {
                rust.size == wanted.size() && (is_bytes(rust) || has_like_scalars(rust, wanted.scalar))
            }
            Self::Struct(size) => rust.size == size,
            Self::Unknown => true,
        }
    }

    /// Returns whether a kernel can read memory of this Rust type through a pointer to this type.
    #[inline]
    pub fn is_stored_as(self, rust: &RustType) -> bool {
        match self {
            // A user's own one-byte type stands for untyped memory, which a program needs if it chooses its kernel at
            // run time.
            _ if rust.size == 1 && rust.builtin.is_none() => true,
            Self::Builtin(wanted) => has_scalars(rust, wanted.scalar) && lines_up(rust, wanted),
            Self::Unknown => true,
            _ if rust.size == 1 => true,
            Self::Alias(wanted) if wanted.size() == 1 => true,
            Self::Alias(wanted) => has_like_scalars(rust, wanted.scalar) && lines_up(rust, wanted),
            // A number or an array may be a part of the kernel's struct, or may hold several of them. A Rust struct
            // must have the same size as the kernel's.
            Self::Struct(size) if rust.builtin.is_some() || rust.name.starts_with('[') => one_divides(size, rust.size),
            Self::Struct(size) => rust.size == size,
        }
    }

    /// Returns the alignment that a kernel may count on when it reads memory of this Rust type as this type.
    pub fn alignment(self, rust: &RustType) -> usize {
        // A type's alignment divides its size, which gives the most that an unknown type can need. The simulator knows
        // more, but is held to this too, or a test would pass with memory that is refused on a real driver.
        let largest_possible = (1 << rust.size.trailing_zeros()).min(LARGEST_ALIGNMENT);
        match self {
            Self::Builtin(wanted) => wanted.size(),
            Self::Alias(wanted) => wanted.size().max(largest_possible),
            Self::Unknown | Self::Struct(_) => largest_possible,
        }
    }
}

/// Returns whether the Rust type is made of this scalar, as far as can be told. A `u16` may carry the bits of a
/// `half`.
#[inline]
fn has_scalars(rust: &RustType, wanted: Scalar) -> bool {
    if let Some(given) = rust.builtin {
        return wanted == given.scalar || (wanted, given.scalar) == (Scalar::Half, Scalar::UShort);
    }
    // The type is the user's own, so only its size and alignment are known. Narrower integers may be packed into a
    // wider one, but a `float` is never made of narrower numbers. An alignment of 1 tells nothing, because the struct
    // may be packed.
    let least_alignment = match wanted {
        Scalar::Float => align_of::<f32>(),
        Scalar::Double => align_of::<f64>(),
        _ => 1,
    };
    rust.size.is_multiple_of(wanted.size()) && (rust.alignment == 1 || rust.alignment >= least_alignment)
}

/// Answers like [`has_scalars`], but accepts integers of either sign, because the compiler chooses the sign of an enum.
fn has_like_scalars(rust: &RustType, wanted: Scalar) -> bool {
    let is_integer = |scalar| !matches!(scalar, Scalar::Half | Scalar::Float | Scalar::Double);
    let is_like = |given: Scalar| is_integer(given) && is_integer(wanted) && given.size() == wanted.size();
    has_scalars(rust, wanted) || rust.builtin.is_some_and(|given| is_like(given.scalar))
}

fn is_bytes(rust: &RustType) -> bool {
    rust.builtin.is_some_and(|given| given.scalar == Scalar::UChar)
}

/// Returns whether the Rust elements line up with the kernel's vectors. Scalars may be read as vectors and vectors as
/// scalars, but an array of three scalars lacks the padding that a vector of three has.
#[inline]
fn lines_up(rust: &RustType, wanted: BuiltinType) -> bool {
    wanted.lanes == 1 || one_divides(wanted.size(), rust.size)
}

fn one_divides(one: usize, other: usize) -> bool {
    one.is_multiple_of(other) || other.is_multiple_of(one)
}
