//! Fails each call of a piece of code in turn, each time on a fresh simulator.

use std::collections::HashMap;
use std::fmt::{self, Debug};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

#[cfg(feature = "gl")]
use clrig::gl::Gl;
use clrig::layer::{Fault, Faults, Trace};
use clrig::raw::Entry;
use clrig::{Cl, Error};

use crate::report::{Finding, Kind};
use crate::simulator::Simulator;

/// Code that meets this many failures in one run is taken to retry for ever.
const MAX_FAILURES: u32 = 100_000;

/// How many failures the message describes.
const SHOWN: usize = 10;

struct Drivers {
    cl: Cl,
    #[cfg(feature = "gl")]
    gl: Gl,
}

/// A simulator's [`Drivers`] under a trace or under faults.
macro_rules! under {
    ($layer:ident, $simulator:ident) => {
        Drivers {
            cl: Cl::new($layer.over($simulator.driver())),
            #[cfg(feature = "gl")]
            gl: Gl::new($layer.over_gl($simulator.gl_driver())),
        }
    };
}

/// Runs `code` once to learn its OpenCL calls, then twice more for each that can fail: with that call failing, and
/// with every call from there on failing. `code` may return whatever error it likes.
///
/// # Panics
/// If in any run `code` panics, retries without end, leaks or shows another defect, or if it fails with no fault.
#[track_caller]
pub fn for_each_fault_point<T, E: Debug>(code: impl FnMut(&Cl) -> Result<T, E>) {
    Sweep::new().run(code);
}

/// [`for_each_fault_point`], with options.
#[must_use]
pub struct Sweep {
    simulator: Box<dyn Fn() -> Simulator>,
    releases: bool,
    first: u64,
    only: Option<(Entry, u64)>,
    timeout: Duration,
}

impl Default for Sweep {
    fn default() -> Self {
        Self {
            simulator: Box::new(Simulator::new),
            releases: false,
            first: u64::MAX,
            only: None,
            timeout: Duration::from_secs(300),
        }
    }
}

impl Sweep {
    /// The sweep that [`for_each_fault_point`] makes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes each run's simulator with `make`.
    pub fn simulator(self, make: impl Fn() -> Simulator + 'static) -> Self {
        Self { simulator: Box::new(make), ..self }
    }

    /// Also fails releases and other clean-up, after which leaks are not held against the code.
    pub fn releases(self) -> Self {
        Self { releases: true, ..self }
    }

    /// Fails only the first `count` calls of each function, for code with long loops.
    pub fn first(self, count: u64) -> Self {
        Self { first: count, ..self }
    }

    /// Fails only the `nth` call of `entry`, to replay a failure.
    pub fn only(self, entry: Entry, nth: u64) -> Self {
        Self { only: Some((entry, nth)), ..self }
    }

    /// When a run counts as hung; 300 seconds unless set. A thread cannot be stopped, so the sweep then names the
    /// call and ends the process.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Makes the sweep, and gives the number of calls that were failed.
    ///
    /// # Panics
    /// As [`for_each_fault_point`] does.
    #[track_caller]
    pub fn run<T, E: Debug>(self, mut code: impl FnMut(&Cl) -> Result<T, E>) -> usize {
        self.sweep(|drivers| code(&drivers.cl))
    }

    /// As [`run`](Self::run), and fails the calls of EGL, GLX and GL too. Needs the `gl` feature.
    #[cfg(feature = "gl")]
    #[track_caller]
    pub fn run_with_gl<T, E: Debug>(self, mut code: impl FnMut(&Cl, &Gl) -> Result<T, E>) -> usize {
        self.sweep(|drivers| code(&drivers.cl, &drivers.gl))
    }

    #[track_caller]
    fn sweep<T, E: Debug>(self, mut code: impl FnMut(&Drivers) -> Result<T, E>) -> usize {
        let points = self.points(&mut code);
        assert!(!points.is_empty(), "there is no call to fail: the code must use the `Cl` that it is given");
        let failures: Vec<_> = points.iter().filter_map(|&point| self.try_point(point, &mut code)).collect();
        let shown = failures[..failures.len().min(SHOWN)].join("\n\n");
        assert!(failures.is_empty(), "{} of {} faults were not survived\n\n{shown}", failures.len(), points.len());
        points.len()
    }

    #[track_caller]
    fn points<T, E: Debug>(&self, code: &mut impl FnMut(&Drivers) -> Result<T, E>) -> Vec<(Entry, u64)> {
        let (simulator, trace) = ((self.simulator)(), Trace::new());
        if let Err(error) = code(&under!(trace, simulator)) {
            panic!("with no fault injected, the code fails: {error:?}");
        }
        drop(simulator);
        let mut counts = HashMap::new();
        let numbered = trace
            .calls()
            .into_iter()
            .map(|call| (call.entry, *counts.entry(call.entry).and_modify(|n| *n += 1).or_insert(1)));
        let is_wanted = |entry: Entry| !entry.failures().is_empty() && (self.releases || !entry.is_clean_up());
        numbered
            .filter(|&point| self.only.map_or(is_wanted(point.0) && point.1 <= self.first, |only| only == point))
            .collect()
    }

    /// Describes how the code fails at this point, if it does.
    fn try_point<T, E>(
        &self,
        (entry, nth): (Entry, u64),
        code: &mut impl FnMut(&Drivers) -> Result<T, E>,
    ) -> Option<String> {
        let once = Fault::on(entry).nth(nth).optional();
        [(once.clone(), "fails"), (once.persistent(), "and every call after it fail")].into_iter().find_map(
            |(fault, manner)| {
                let faults = Faults::new().with(fault);
                let describe = |problem: &str| {
                    let first = faults.injections().first().map_or(String::new(), |first| format!("  = {first}\n"));
                    let replay = format!("Sweep::new().only(Entry::{entry:?}, {nth}).run(..)");
                    format!("when call {nth} of {entry} {manner}, the code {problem}\n{first}  = replay: {replay}")
                };
                let (problem, evidence) =
                    within(self.timeout, || describe("hangs"), || self.problem(&faults, entry, code))?;
                Some(format!("{}\n{evidence}", describe(problem)))
            },
        )
    }

    /// What goes wrong under `faults`, and the evidence.
    fn problem<T, E>(
        &self,
        faults: &Faults,
        entry: Entry,
        code: &mut impl FnMut(&Drivers) -> Result<T, E>,
    ) -> Option<(&'static str, String)> {
        let met = AtomicU32::new(0);
        faults.observe(move |_| {
            let is_endless = met.fetch_add(1, Ordering::Relaxed) == MAX_FAILURES && !thread::panicking();
            assert!(!is_endless, "it is still retrying after {MAX_FAILURES} failures");
        });
        let simulator = (self.simulator)();
        if entry.is_clean_up() {
            simulator.allow(Kind::Leak);
        }
        let drivers = under!(faults, simulator);
        let ran = panic::catch_unwind(AssertUnwindSafe(|| drop(code(&drivers))));
        let defects: Vec<_> =
            simulator.finish().into_iter().filter(Finding::is_defect).map(|defect| defect.to_string()).collect();
        if let Err(payload) = ran {
            return Some(("panics", panic_message::panic_message(&payload).into()));
        }
        let mut deferred = drivers.cl.take_deferred_errors().into_iter();
        if let Some(error) = deferred.find(|error| matches!(error, Error::CallbackPanicked { .. })) {
            return Some(("panics", error.to_string()));
        }
        (!defects.is_empty()).then(|| ("has a defect", defects.join("\n")))
    }
}

impl Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").field("releases", &self.releases).field("only", &self.only).finish_non_exhaustive()
    }
}

/// Runs `work`, and if it outlasts `timeout` ends the process with `last_words`.
fn within<R>(timeout: Duration, last_words: impl FnOnce() -> String + Send, work: impl FnOnce() -> R) -> R {
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            if done.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                // Not `eprintln!`, which a test harness captures and would now never show.
                let _ = writeln!(io::stderr(), "{}", last_words());
                process::exit(101);
            }
        });
        work()
    })
}
