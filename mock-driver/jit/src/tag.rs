//! How compiled code carries the padding of a struct from one memory to another.
//!
//! Padding is undefined, and a finding about it must name the variable or the buffer that it came from. So a byte has a
//! *tag* that says where it was never written. Private variables always have tags. Local and global memory have them
//! only where a struct with padding is copied, and only in code that
//! [carries undefined values](crate::variant::Variant::carries_undefined). Only copies move a tag. Any other access to
//! local or global memory is left to the thread if it meets one.

pub const DEFINED: u8 = 0;
/// The tag of an undefined byte whose origin only the interpreter could tell. It must not reach global memory.
pub const UNKNOWN: u8 = u8::MAX;

/// Returns the tag of an allocation's bytes that have never been written.
pub fn of_fresh(allocation: usize) -> u8 {
    u8::try_from(allocation + 1).unwrap_or(UNKNOWN)
}

/// Returns the [marks](crate::context::PRIVATE_ROW_BYTES) of a word of a variable that has just been declared.
pub fn declared_marks(allocation: usize) -> u32 {
    u32::from_ne_bytes([!of_fresh(allocation); 4])
}
