//! The OpenCL C API: each entry point checks its arguments as its paragraph of the specification says.
//!
//! `driver` turns the raw arguments into the types of `arguments`, and calls the method of [`Session`] that has the
//! entry point's name. A method returns a `Rejection`, with its reason, for each error that the specification lists.
//!
//! [`Session`]: crate::core::session::Session
#![allow(clippy::too_many_arguments, reason = "the signatures are the C API's")]

mod absent;
pub mod arguments;
mod buffer;
mod buffer_commands;
mod build;
mod callbacks;
mod context;
mod driver;
mod enqueue;
mod event;
mod external_memory;
mod gl_sharing;
mod image;
mod image_commands;
mod image_view;
mod import;
mod kernel;
mod kernel_arguments;
mod launch;
mod map;
mod platform;
mod program;
mod queries;
mod queue;
mod recording;
mod references;
mod sampler;
mod semaphore;
mod svm;

pub use driver::SimulatedDriver;
#[cfg(feature = "gl")]
pub use driver::serve;
