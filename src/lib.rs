//! OpenCL behind a trait.

pub mod layer;
pub mod raw;
mod safe;

pub use safe::*;
