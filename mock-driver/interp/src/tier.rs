//! The seam for a faster way of running a kernel, which may try each launch before the interpreter does.
//!
//! A [`Tier`] reports nothing. It either runs work-items that have no defect to their end, or gives up and leaves
//! memory as it was. All findings therefore come from the interpreter.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clrig_compiler::ir::{Kernel, Module};

pub use crate::check::domain::{Domain, Excused, Limit, spells_infinity};
pub use crate::coverage::Counters;
pub use crate::lanes::vectorised;
pub use crate::launch::{Backoff, Crew, Finished};
pub use crate::memory::{DEFINED, FRESH, Unwritten};
pub use crate::object::{Object, Subject};
pub use crate::ops::combine as combine_atomically;
pub use crate::plan::{Departure, Substitute, Truncation, has_nested_loops};
pub use crate::pointer::{object as object_number, to_variable};

use crate::arithmetic::Arithmetic;
use crate::launch::{Budget, Effort, Footprint, NdRange};
use crate::memory::Memory;

/// A way of running the launches of one kernel.
pub trait Tier: Send {
    /// Says when to make an [`Attempt`] at a launch. It is asked before every launch, so it must be quick.
    fn interest(&mut self, prospect: Prospect) -> Interest;

    /// Runs the launch, or the rest of it, or gives up.
    fn run(&mut self, attempt: Attempt) -> Option<Success>;
}

/// When a tier wants to be given a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// The interpreter should run it all.
    Never,
    /// At once, and if that fails, as for [`Self::AfterFindings`].
    Now,
    /// Once the interpreter has found something, since the other work-items may have nothing more.
    AfterFindings,
    /// As soon as it shows that the interpreter would take longer than this.
    UnlessWithin(Duration),
}

/// What a tier says of the work that it has done.
pub struct Success {
    /// The [footprints](Prospect::footprints) that were asked for. If the launch had [begun](Attempt::begun), there is
    /// one for each allocation.
    pub footprints: Vec<Footprint>,
    /// How many threads the launch ran on.
    pub threads: usize,
    /// The objects from which bytes have been copied that nothing had written.
    pub read_fresh: Vec<usize>,
}

/// What is known of a launch before it runs.
#[derive(Clone, Copy, Debug)]
pub struct Prospect<'a> {
    /// The index space.
    pub range: NdRange,
    /// What each parameter register of the kernel starts with.
    pub parameters: &'a [u64],
    /// How many work-items the interpreter would run side by side.
    pub lanes: usize,
    /// Whether the kernel has any loop.
    pub has_loops: bool,
    /// The steps that the interpreter has spent on the kernel in all earlier launches.
    pub interpreted: u64,
    /// The launch's budget.
    pub budget: Budget,
    /// How much of the host the launch may use.
    pub effort: Effort,
    /// How the device computes.
    pub arithmetic: Arithmetic,
    /// How many of the first memories need a footprint.
    pub footprints: usize,
    /// Whether the launch must be added to the counts of what has run.
    pub coverage: bool,
}

impl Prospect<'_> {
    /// Returns the number of work-items.
    pub fn items(&self) -> usize {
        self.range.global.iter().fold(1, |items: usize, &size| items.saturating_mul(size))
    }
}

/// The part of a launch that the interpreter has run.
pub struct Begun {
    /// The work-items that the tier must leave out.
    pub finished: Finished,
    /// What they have touched of each allocation. The tier must give up unless its own accesses are
    /// [apart](Footprint::are_apart) from those, and if it writes an allocation that has no footprint here.
    pub footprints: Vec<Option<Footprint>>,
    /// The hazards that they have reported.
    pub excused: Excused,
}

/// A launch whose arguments have been bound. It uses no shared virtual memory, and needs none of the checks on
/// declarations, on arguments that share bytes or on `read_write` images.
pub struct Attempt<'a> {
    /// What [`Tier::interest`] was told.
    pub prospect: Prospect<'a>,
    /// What the interpreter has done already, if anything.
    pub begun: Option<&'a Begun>,
    /// The module that has the kernel.
    pub module: &'a Module,
    /// The kernel to run.
    pub kernel: &'a Kernel,
    /// The seed that picks the order of atomics.
    pub seed: u64,
    /// Another thread sets this to end the launch early.
    pub interrupt: &'a AtomicBool,
    /// The arguments, and the variables that the kernel names.
    pub objects: &'a [Object],
    /// The memory of each [allocation](Object::allocation), with the launch's own first.
    pub memories: Vec<&'a mut Memory>,
    /// Where each of the `counts` lies.
    pub counters: &'a Counters,
    /// The counts of what has run.
    pub counts: &'a mut [u64],
    /// A function to call a few times a second, with the share of the launch that is done.
    pub tell_progress: &'a mut dyn FnMut(f64),
}
