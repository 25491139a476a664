//! What the bits of a pointer mean.
//!
//! The high bits number the object that the pointer came from, and the low bits are an offset from the middle of that
//! object's range. Arithmetic, integer casts and memory therefore all keep the object, even for a pointer that strays
//! below it. The lowest numbers are left to null and to host addresses, which shared virtual memory uses.

use clrig_compiler::ir::VariableId;

const OFFSET_BITS: u32 = 44;
const FIRST_OBJECT: u64 = 16;

/// A pointer to the start of an object. A module's variables come first, then a launch's arguments.
pub(crate) fn to_object(object: usize) -> u64 {
    (FIRST_OBJECT + object as u64) << OFFSET_BITS | 1 << (OFFSET_BITS - 1)
}

pub(crate) fn to_variable(variable: VariableId) -> u64 {
    to_object(variable.index())
}

/// The number of the object that a pointer came from, if it came from one.
#[inline]
pub(crate) fn object(pointer: u64) -> Option<usize> {
    (pointer >> OFFSET_BITS).checked_sub(FIRST_OBJECT).map(|object| object as usize)
}
