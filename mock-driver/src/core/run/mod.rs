//! Puts the parts of the simulator together, and runs commands.
//!
//! [`state`] lists the parts. [`schedule`] follows a command from its enqueuing to its end, and is the place to start
//! reading. [`execute`] and [`launch`] carry a command out. [`deadlock`], [`flushes`] and [`leaks`] are checks on the
//! program as a whole. [`probe`] shows commands to a replay. [`session`] has the lock under which all of that happens.

mod callbacks;
mod completion;
mod deadlock;
mod execute;
mod flushes;
mod host_pointers;
mod job;
mod launch;
mod launch_setup;
mod leaks;
mod lifetime;
mod other_api;
mod output;
mod probe;
mod schedule;
mod session;
mod state;

pub use {callbacks::*, deadlock::*, job::*, leaks::Ending, probe::*, session::*, state::*};
#[cfg(feature = "gl")]
pub use {launch_setup::LaunchSetup, leaks::leak};
