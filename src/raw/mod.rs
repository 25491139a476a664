//! The OpenCL C API as a trait.
//!
//! Most programs use the safe types at the crate's root and never come here. This module is for calling a function that
//! the safe API lacks, for choosing which library to load, and for writing a driver of your own.
//!
//! - A [`Driver`] has one method for each C function. Its arguments and results are the C ones, from [`sys`], so a
//!   driver can stand wherever a real one does, even behind a caller written in C.
//! - [`Library`] is the real driver, which is loaded at run time.
//! - An [`Entry`] names one function, or *entry point*, and a [`Call`] holds one call of it with its arguments.
//!
//! Every entry point is one row of one table, from which `Driver`, `Entry` and `Call` are all generated.
//!
//! ```
//! use std::ptr;
//!
//! use clrig::raw::sys::CL_SUCCESS;
//!
//! let simulator = clrig_mock::Simulator::new();
//! let mut platforms = 0;
//! // SAFETY: the call asks only for the count, and `platforms` has room for it.
//! let status = unsafe { simulator.driver().get_platform_ids(0, ptr::null_mut(), &mut platforms) };
//! assert_eq!((status, platforms), (CL_SUCCESS, 1));
//! ```

mod call;
mod call_site;
mod code;
mod driver;
mod entry;
#[doc(hidden)]
pub mod gl_sys;
mod loader;
#[doc(hidden)]
pub mod simulated;
pub mod sys;
mod table;
mod vendor;

pub use call::Call;
pub use call_site::{CallSite, CallSiteGuard};
pub use code::ErrorCode;
pub use driver::Driver;
pub use entry::{Entry, Origin};
pub(crate) use loader::dynamic;
pub use loader::library::{Attempt, Library};
pub(crate) use loader::library::{has_known_command_buffers, implies, parse_version};
pub use loader::load::LoadError;
pub use loader::search::Os;
#[doc(hidden)]
pub use {call::Word, table::role::*};
