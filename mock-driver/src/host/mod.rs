//! The simulator's dealings with the process that it runs in: the host program's memory and its loads from it, its
//! file descriptors, threads and floating-point mode, and the process's forks and exit.
//!
//! These need `unsafe` or calls to the system, and gathering them here lets `core` be safe Rust. Nothing in this folder
//! imports from the rest of the simulator.

pub mod at_exit;
pub mod descriptor;
pub mod float_mode;
mod memory;
pub mod process;
pub mod threads;
pub mod watch;

pub use memory::{HostAllocation, HostBytes, PAGE_SIZE, first_difference};
