//! What the source's types and scopes say about an instruction that uses a pointer.

use super::Scalar;

/// Facts about an instruction that change nothing in what it does, but matter to the checks on memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// Whether the lvalue is `volatile`.
    pub is_volatile: bool,
    /// If the lvalue is reached through a pointer to a vector of three, or to a type that holds one, this is the size
    /// in bytes of that type. Otherwise it is 0, as it is for a type that is too large.
    pub padded_size: u16,
    /// The type of the lvalue, unless it may alias any other, as characters, aggregates and members of unions may.
    pub alias: Option<AliasType>,
    /// What becomes of a pointer, if the instruction is a move that stands for a cast.
    pub cast: Option<Cast>,
    /// The number of the innermost block of the source that holds the instruction. The blocks of a module are numbered
    /// in the order in which they open, so those within one block have a [range](super::Variable::scopes) of numbers.
    pub scope: u32,
}

/// A type as the rules of aliasing see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasType {
    /// The type of the scalar or of each component, or `None` for a pointer.
    pub element: Option<Scalar>,
    /// The number of components, if the lvalue is a vector or a part of one. Otherwise it is 1.
    pub width: u8,
}

impl AliasType {
    /// Returns a number below 16 that is equal for the types that may alias each other. An integer may alias its
    /// unsigned twin, and a vector its components.
    pub fn class(self) -> u8 {
        self.element.map_or(0, |element| 1 + element.size().ilog2() as u8 * 2 + u8::from(element.is_float()))
    }
}

/// A conversion of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// The result points to another type than the memory may have been given. So does the address of a union's member.
    Retypes,
    /// The result is an integer, from which the program may learn how the pointer is aligned.
    Exposes,
}

/// Gives the `members` of an [`Op::Copy`](super::Op::Copy), from the offset and the size of each scalar or vector.
pub fn member_words(parts: impl IntoIterator<Item = (u64, usize)>) -> u64 {
    let mut is_member = [false; 256];
    for (offset, size) in parts {
        is_member.iter_mut().skip(offset as usize).take(size).for_each(|byte| *byte = true);
    }
    is_member.chunks(4).rev().fold(0, |words, bytes| words << 1 | u64::from(bytes == [true; 4]))
}
