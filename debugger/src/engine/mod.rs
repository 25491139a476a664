//! Runs a recording under the control of a front end, forwards and backwards.
//!
//! [`debug`] first replays the recording once, to make a [`Survey`] of its launches, findings and sources. It then
//! calls [`Frontend::stopped`] with a [`Stop`], first before anything has run and again each time that the run stops.
//! The front end looks at the stop, changes the [`Breakpoints`], and returns a [`Resume`].
//!
//! A replay is deterministic, so a point in time is a launch and a count of the instructions that have run in it. The
//! debugged launch runs on a copy of its memory. To go back, the engine runs it again from its start: once to find the
//! last point that fits, and once more to stop there. An earlier launch needs a new replay.
//!
//! Work-items run in batches, all of a batch in lock-step, and a work-item's position in its batch is its *lane*. A
//! stop shows the whole batch, and one lane is in focus. Stepping follows that lane, and the others move with it.
// Each of these modules imports only from those before it: `sources`, `survey`, `tracker`, `target`, `breakpoints`,
// `stop`, `task`, `pass` and `session`.

mod breakpoints;
mod pass;
mod session;
mod sources;
mod stop;
mod survey;
mod target;
mod task;
mod tracker;

pub use breakpoints::{Breakpoint, Breakpoints, Spot, Trigger, Watched};
pub use session::debug;
pub use sources::{Line, SourceFile, printable};
pub use stop::{Frontend, Paused, Reason, Resume, Stop};
pub use survey::Survey;

/// The global id of a work-item.
pub type WorkItem = [usize; 3];

/// Names a work-item as findings do, as in "work-item (2, 0, 0)".
pub fn work_item_name([x, y, z]: WorkItem) -> String {
    format!("work-item ({x}, {y}, {z})")
}
