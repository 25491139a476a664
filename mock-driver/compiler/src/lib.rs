//! The compiler of clrig's simulator, which turns OpenCL C and GLSL into one [`ir`]. It knows nothing of the API.
//! The crate is internal: its interface changes without notice.
//!
//! Imports run one way, down this table:
//!
//! | where | what |
//! |---|---|
//! | `front/opencl_c`, `front/glsl` | the front ends, side by side; [`build`] is the way into the first |
//! | `front/preprocess`, `front/builtin`, `front/common` | what the front ends share |
//! | `ir` | the form that the interpreter runs, with its builder, validator, printer and scalar operations |
//! | the other modules | what a build takes and gives: source text, options, the target, the log, binaries and the interface |

#![forbid(unsafe_code)]

pub mod binary;
pub mod diagnostic;
pub mod extensions;
mod front;
pub mod interface;
pub mod ir;
pub mod options;
pub mod part;
pub mod source;
pub mod target;
pub mod text;
pub mod unit;
mod warning;

pub use front::builtin;
pub use front::common::{limits, literal, token};
#[cfg(feature = "glsl")]
pub use front::glsl;
pub use front::opencl_c::{Build, Goal, InlineCall, build, build_part, builtin_named, describe};
pub use front::preprocess;
