//! What the bits of a pointer mean.
//!
//! The high bits number the object that the pointer came from, and the low bits are an offset from the middle of that
//! object's range. A pointer therefore keeps its object through arithmetic, through casts to integers and back, and
//! through being stored, even if it strays below the object's start. The lowest numbers are left to null and to host
//! addresses, which shared virtual memory uses.

use clrig_compiler::ir::VariableId;

const OFFSET_BITS: u32 = 44;
const FIRST_OBJECT: u64 = 16;

/// Returns a pointer to the start of the object with this number. A module's variables are numbered first, and then a
/// launch's arguments.
pub(crate) fn to_object(object: usize) -> u64 {
    (FIRST_OBJECT + object as u64) << OFFSET_BITS | 1 << (OFFSET_BITS - 1)
}

/// Returns a pointer to the start of a variable.
pub fn to_variable(variable: VariableId) -> u64 {
    to_object(variable.index())
}

/// Returns the number of the object that a pointer came from, if it came from one.
#[inline]
pub fn object(pointer: u64) -> Option<usize> {
    (pointer >> OFFSET_BITS).checked_sub(FIRST_OBJECT).map(|object| object as usize)
}
