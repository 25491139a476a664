//! The simulator's OpenCL C API. Each entry point checks its arguments by the rules of the specification.
//!
//! `driver` turns the raw arguments into the types of `decode`, and calls the method of [`Session`] that has the entry
//! point's name. For each error that the specification lists, the method returns a `Rejection`, which holds the error
//! code and the reason. The specification does not say which error wins if a call breaks several rules.
//!
//! The rule for a check is in the comment beside it, except for these rules, which hold everywhere:
//!
//! - A handle must name a live object of the right type. Otherwise `ObjectTable::find` gives that type's own code, such
//!   as `CL_INVALID_KERNEL`.
//! - The objects of one call must belong to one context, or `require_context` gives `CL_INVALID_CONTEXT`.
//! - A `required_list` may be neither null nor empty, and an `optional_list` must be null exactly when its count is 0.
//!   Both give `CL_INVALID_VALUE`.
//! - A query must be one that the device knows, and its answer must fit in the room that the host gives. Otherwise
//!   `Answer` gives `CL_INVALID_VALUE`.
//! - A callback's `user_data` must be null if the callback is, or `require_function_for_data` gives `CL_INVALID_VALUE`.
//!
//! [`Session`]: crate::core::run::Session
#![allow(clippy::too_many_arguments, reason = "the signatures are the C API's")]

mod answers;
pub mod decode;
mod driver;
mod ext;
mod image;
mod memory;
mod platform;
mod program;
mod queue;

pub use answers::{Answers, QueryAnswer};
pub use driver::SimulatedDriver;
#[cfg(feature = "gl")]
pub use driver::serve;
