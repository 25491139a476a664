//! The seam for a faster way of running a kernel, which may try each launch before the interpreter does.
//!
//! A [`Tier`] reports nothing. It either runs a launch that has no defect to its end, or gives up and leaves memory as
//! it was. All findings therefore come from the interpreter.

use std::sync::atomic::AtomicBool;

use clrig_compiler::ir::{Kernel, Module};

pub use crate::check::domain::{Domain, Limit, spells_infinity};
pub use crate::coverage::Counters;
pub use crate::lanes::vectorised;
pub use crate::launch::{Backoff, Crew};
pub use crate::memory::{DEFINED, FRESH};
pub use crate::object::{Object, Subject};
pub use crate::ops::combine as combine_atomically;
pub use crate::plan::{Departure, Substitute, Truncation, has_nested_loops};
pub use crate::pointer::{object as object_number, to_variable};

use crate::arithmetic::Arithmetic;
use crate::launch::{Budget, Effort, Footprint, NdRange};
use crate::memory::Memory;

/// A way of running the launches of one kernel.
pub trait Tier: Send {
    /// Whether to make an [`Attempt`] at a launch. It is asked before every launch, so it must be quick.
    fn wants(&mut self, prospect: Prospect) -> bool;

    /// Runs the launch, or gives up.
    fn run(&mut self, attempt: Attempt) -> Option<Success>;
}

/// What a tier says of a launch that it has run.
pub struct Success {
    /// The [footprints](Attempt::footprints) that were asked for.
    pub footprints: Vec<Footprint>,
    /// How many threads the launch ran on.
    pub threads: usize,
}

/// What is known of a launch's cost before it runs.
#[derive(Clone, Copy, Debug)]
pub struct Prospect {
    /// The number of work-items.
    pub items: usize,
    /// Whether the kernel has any loop.
    pub has_loops: bool,
    /// The steps that the interpreter has spent on the kernel in all earlier launches.
    pub interpreted: u64,
    /// The launch's budget.
    pub budget: Budget,
    /// How much of the host the launch may use.
    pub effort: Effort,
}

/// A launch whose arguments have been bound. It uses no shared virtual memory, and needs none of the checks on
/// declarations, on arguments that share bytes or on `read_write` images.
pub struct Attempt<'a> {
    /// What [`Tier::wants`] was told.
    pub prospect: Prospect,
    /// The module that has the kernel.
    pub module: &'a Module,
    /// The kernel to run.
    pub kernel: &'a Kernel,
    /// The index space.
    pub range: NdRange,
    /// How the device computes.
    pub arithmetic: Arithmetic,
    /// The seed that picks the order of atomics.
    pub seed: u64,
    /// Another thread sets this to end the launch early.
    pub interrupt: &'a AtomicBool,
    /// What each parameter register of the kernel starts with.
    pub parameters: &'a [u64],
    /// The arguments, and the variables that the kernel names.
    pub objects: &'a [Object],
    /// The memory of each [allocation](Object::allocation), with the launch's own first.
    pub memories: Vec<&'a mut Memory>,
    /// How many of the first memories need a footprint.
    pub footprints: usize,
    /// The counts of what has run.
    pub counters: &'a mut Counters,
    /// Whether this launch must be added to those counts.
    pub coverage: bool,
    /// A function to call a few times a second, with the share of the launch that is done.
    pub tell_progress: &'a mut dyn FnMut(f64),
}
