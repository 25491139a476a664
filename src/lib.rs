//! OpenCL behind a trait.

pub mod raw;
mod safe;

pub use safe::*;
