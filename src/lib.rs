//! OpenCL behind a trait.

pub mod raw;
