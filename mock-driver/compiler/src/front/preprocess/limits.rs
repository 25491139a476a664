//! The limits of preprocessing. Within them, its cost is linear in the text that it reads and the tokens that it makes.

/// The most bytes in the source and the files that it includes. A file counts again each time that it is read.
pub(super) const MAX_SOURCE_BYTES: usize = 64 << 20;
/// The fewest bytes that reading a file counts as, so that small files which include each other also reach the limit.
pub(super) const MIN_FILE_BYTES: usize = 512;
pub(super) const MAX_INCLUDE_DEPTH: usize = 200;
/// The most tokens that a translation unit may have after preprocessing.
pub(super) const MAX_TOKENS: usize = 1 << 23;
/// The most work that macros may cause. It counts the tokens that they take and make, and the bytes that `#` and `##`
/// make.
pub(super) const MAX_EXPANSION: usize = 1 << 24;
/// The most work of that kind that is spent on learning whether one macro stands for a constant.
pub(super) const MAX_CONSTANT_EXPANSION: usize = 1 << 13;
/// How deeply macro calls may nest inside arguments, and operators inside an `#if`.
pub(super) const MAX_NESTING: usize = 256;
