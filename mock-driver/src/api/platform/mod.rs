//! The entry points for the platform, devices and contexts, and the queries and reference counts that all objects
//! share.

mod context;
mod device;
mod hints;
mod queries;
mod references;

pub use {context::*, queries::*};
