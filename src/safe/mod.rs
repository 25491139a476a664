//! Owned, typed objects over a [`Driver`](crate::raw::Driver). The crate's root exports them.
//!
//! A module adds the methods that make or use its type to the types below it: `Context::buffer` is in `buffer.rs`.

mod api;
mod callback;
mod cl;
mod constants;
mod context;
mod device;
mod error;
mod info;
mod object;
mod platform;
mod version;

pub use cl::Cl;
pub use constants::*;
pub use context::Context;
pub use device::Device;
pub use error::{Error, Result};
pub use platform::Platform;
pub use version::{NameVersion, Version};
