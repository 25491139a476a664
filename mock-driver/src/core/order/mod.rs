//! The order of commands, and the check for races between commands that have no order.
//!
//! [`graph`] decides which commands may run. [`clock`] and [`chains`] answer whether one command is sure to end before
//! another starts. [`queue_races`] and [`history`] put that question for the commands that touch the same bytes.
//! [`thread_races`] asks whether an order that rests on a wait is known to the thread that relies on it. [`flushes`]
//! remembers how the host has awaited commands that it has not flushed.

mod chains;
mod clock;
mod command;
mod flushes;
mod graph;
mod history;
mod queue_races;
mod thread_races;

pub use {clock::*, command::*, flushes::*, graph::*, history::*, queue_races::*, thread_races::*};
