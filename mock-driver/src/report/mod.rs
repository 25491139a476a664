//! What the simulator has to say about a program: findings, and the coverage of its kernels.

mod coverage;
mod finding;
mod kind;
mod log;
mod render;

pub use coverage::Coverage;
pub(crate) use finding::HostCall;
pub use finding::{Finding, Location};
pub use kind::{Kind, ParseKindError};
pub(crate) use log::{Log, Sink};
