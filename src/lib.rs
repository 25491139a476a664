//! OpenCL behind a trait.

#[cfg(feature = "gl")]
pub mod gl;
pub mod layer;
pub mod raw;
mod safe;

pub use safe::*;
