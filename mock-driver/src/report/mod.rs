//! What the simulator reports about a program: its findings, and the coverage of its kernels.
//!
//! A check makes a [`Finding`] and adds it to the simulator's [`Log`], which counts the repeats. A finding stays data
//! until it is displayed, which is the job of `render`.

mod activity;
mod call;
mod coverage;
mod defects;
mod finding;
mod grade;
mod kind;
mod log;
mod on_host;
mod render;
pub(crate) mod source_name;

pub(crate) use activity::Observer;
pub use activity::{Activity, ProgramSource};
pub(crate) use call::{CallIdentity, HostCall};
pub use call::{Caller, Place, as_called_by, set_caller_search};
pub use coverage::Coverage;
pub(crate) use coverage::FileCounts;
pub use finding::{Finding, Leaked, Location};
pub use grade::Grade;
pub use kind::{Kind, ParseKindError};
pub(crate) use log::{Log, Sink};
