//! Building programs, taking kernels from them, and launching those kernels with checked arguments.

mod build;
mod element;
mod kernel;
mod launch;
mod local_memory;
mod nd_range;
mod object;
mod param;

pub use kernel::Kernel;
pub use nd_range::NdRange;
pub use object::Program;
pub use param::Param;
