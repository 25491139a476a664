//! Records a program's OpenCL calls on any driver, and replays them on the simulator with every check.
//!
//! A *recording* holds all that is needed to make the calls again without the program: the device's profile, the
//! sources, the arguments, the data that was sent and the data that came back. A [`Recorder`] writes one. A [`Replay`]
//! runs it, and compares each result with what the recorded device gave.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("sum.clrig");
//! # let simulator = clrig_mock::Simulator::new();
//! # let system = simulator.cl();
//! let recorder = clrig_replay::Recorder::create(&file)?;
//! let context = clrig::Cl::new(recorder.over(system.driver().clone())).context()?;
//! assert_eq!(context.queue()?.read(&context.buffer_from(&[1, 2])?)?, [1, 2]);
//! drop(context);
//! recorder.finish()?;
//!
//! clrig_replay::check(&file);    // panics on a defect or a difference
//! # Ok(())
//! # }
//! ```
// Each of these modules imports only from those before it: `error`, `format` (the file), `calls` (what is known of a
// call's arguments), `record`, `compare` (who wrote a byte, and whether two results agree), `play` (one pass over the
// calls), `report`, `replay` (the passes that make a verdict), and `extract`.
#![warn(missing_debug_implementations)]

mod calls;
mod compare;
mod error;
mod extract;
mod format;
mod play;
mod record;
mod replay;
mod report;

pub use error::Error;
pub use extract::Extract;
pub use record::Recorder;
pub use replay::{Replay, check};
pub use report::{Difference, Report};

/// What the debugger and the fuzz target need. It is not a stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::compare::{Command, Provenance, Writer};
    pub use crate::format::{pack, unpack};
    pub use crate::play::Watcher;
}
