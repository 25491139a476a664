//! What the fuzz targets do with an input. Each function panics, or crashes, on a bug in clrig.

mod device;
mod grammar;
mod programs;
mod raw;
mod recording;
mod safe;

pub use programs::{binary, compile_and_run, compiler, profile, spirv};
pub use raw::raw_api;
pub use recording::{mutate_recording, recording};
pub use safe::safe_api;
