//! The front ends, each of which turns one language into the [`ir`](crate::ir).
//!
//! No front end imports from another. They share the preprocessor, what is in `common`, and the lowering of
//! OpenCL's functions in `builtin`.

#[allow(missing_docs)] // Each variant is the function of its name.
pub mod builtin;
pub mod common;
#[cfg(feature = "glsl")]
pub mod glsl;
pub mod opencl_c;
pub mod preprocess;
