//! What the rest of the safe API is built on: calling the driver, errors, queries, reference counts and constants.

mod api;
mod builtin_type;
mod call_site;
pub(crate) mod callback;
mod constants;
mod coords;
mod error;
mod handle;
mod info;
mod owned;
mod version;

pub(crate) use api::*;
pub(crate) use builtin_type::{BuiltinType, LARGEST_ALIGNMENT, Scalar};
pub(crate) use call_site::{known_user_site, user_site};
pub use constants::*;
pub use coords::Coords;
pub use error::{Error, Result};
pub(crate) use handle::Handle;
pub(crate) use info::{Info, fixed_info, queries};
pub(crate) use owned::{Owned, identified_by_handle};
pub use version::{NameVersion, Version};
