//! The sweep: it makes each call of a piece of code fail in turn, each time on a fresh simulator.
//!
//! A first run, with no fault, lists the calls. A "point" is one of those calls, named by its function and by its
//! number among that function's calls: the second `clCreateBuffer`, for example. The code is then run again for each
//! point, and for each [`Manner`] in which that call can fail.

mod trial;

use std::collections::HashMap;
use std::fmt::{self, Debug};
use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

#[cfg(feature = "gl")]
use clrig::gl::Gl;
use clrig::layer::{Faults, Manner, Trace};
use clrig::raw::{CallSite, Entry};
use clrig::{Cl, Error};
use clrig_baseline::{Ending, Point};

use self::trial::{Known, Symptom, Trial};
use crate::baseline::{Baseline, unlisted};
use crate::harness::environment::{self, Variable};
use crate::harness::output;
use crate::harness::replay::Replay;
use crate::host::threads::PassiveThread;
use crate::report::Kind;
use crate::run::{Failure, Rig, under};
use crate::simulator::{Simulator, require_no_defect};

/// Code that meets this many failures in one run is taken to be retrying for ever.
const MAX_FAILURES: u32 = 100_000;

/// The most failures that the panic's message describes.
const SHOWN: usize = 10;

/// The most bytes of a wrong result that the message shows.
const SHOWN_BYTES: usize = 1000;

/// Checks that `code` survives the failure of each of its OpenCL calls.
///
/// It runs `code` once to learn the calls. For each call that can fail, it then runs `code` with that call failing, and
/// with every call from there on failing. If the call enqueues a command, there is also a run in which that command is
/// aborted. `code` may return whatever error it likes. [`Sweep::compare`] also checks what it returns as `Ok`.
///
/// ```
/// clrig_mock::for_each_fault_point(|cl| {
///     let context = cl.context()?;
///     context.queue()?.read(&context.buffer_from(&[1, 2])?)
/// });
/// ```
///
/// # Panics
/// Panics if in any run `code` panics, retries without end, leaks or shows another defect. It also panics if `code`
/// fails when no fault is injected, or makes no call that can fail.
#[track_caller]
pub fn for_each_fault_point<T, E: Debug>(code: impl FnMut(&Cl) -> Result<T, E>) {
    Sweep::new().run(code);
}

/// The sweep of [`for_each_fault_point`], with options.
#[must_use]
pub struct Sweep {
    simulator: Box<dyn Fn() -> Simulator>,
    baseline: Option<Baseline>,
    releases: bool,
    first: u64,
    only: Option<(Entry, u64)>,
    timeout: Duration,
}

impl Default for Sweep {
    fn default() -> Self {
        Self {
            simulator: Box::new(Simulator::new),
            baseline: None,
            releases: false,
            first: u64::MAX,
            only: None,
            timeout: Duration::from_secs(300),
        }
    }
}

impl Sweep {
    /// Returns a sweep with the options that [`for_each_fault_point`] uses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes each run's simulator with `make`.
    pub fn simulator(self, make: impl Fn() -> Simulator + 'static) -> Self {
        Self { simulator: Box::new(make), ..self }
    }

    /// Fails only on problems that `baseline` does not list. Without this, the sweep uses the baseline of its
    /// [simulators](Self::simulator), if they have one.
    ///
    /// A hang ends the process, so the calls whose hang is listed are not made to fail at all.
    ///
    /// ```
    /// # fn main() -> Result<(), clrig_mock::BaselineError> {
    /// let baseline = "version = 1\n[[fault]]\ncall = 'clCreateBuffer'\noutcome = 'panic'".parse()?;
    /// clrig_mock::Sweep::new().baseline(&baseline).run(|cl| {
    ///     cl.context().map(|context| drop(context.buffer::<u8>(1).unwrap()))
    /// });
    /// # Ok(())
    /// # }
    /// ```
    pub fn baseline(self, baseline: &Baseline) -> Self {
        Self { baseline: Some(baseline.clone()), ..self }
    }

    /// Also fails releases and other calls that clean up. After such a failure, leaks are not held against the code.
    pub fn releases(self) -> Self {
        Self { releases: true, ..self }
    }

    /// Fails only the first `count` calls of each function, for code with long loops.
    pub fn first(self, count: u64) -> Self {
        Self { first: count, ..self }
    }

    /// Fails only the `nth` call of `entry`, to replay a failure. Without this, the sweep takes such a call from
    /// `CLRIG_FAULT`, if that is set to a text such as `clCreateBuffer:2`.
    pub fn only(self, entry: Entry, nth: u64) -> Self {
        Self { only: Some((entry, nth)), ..self }
    }

    /// Sets how long a run may take before it counts as hung. The default is 300 seconds. A thread cannot be stopped,
    /// so the sweep then names the call that it failed, and ends the process.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Runs the sweep, and returns the number of calls that it made fail.
    ///
    /// # Panics
    /// Panics in the same cases as [`for_each_fault_point`].
    #[track_caller]
    pub fn run<T, E: Debug>(self, mut code: impl FnMut(&Cl) -> Result<T, E>) -> usize {
        self.compare(|cl| code(cl).map(drop))
    }

    /// Does what [`run`](Self::run) does, and also requires that whenever `code` returns `Ok`, the value is the one
    /// that it gives with no fault. This finds errors that are ignored, such as that of `fill` below. The value should
    /// be plain data, since an OpenCL object in it would count as a leak.
    ///
    /// ```should_panic
    /// clrig_mock::Sweep::new().compare(|cl| {
    ///     let context = cl.context()?;
    ///     let (queue, buffer) = (context.queue()?, context.buffer_from(&[1, 2])?);
    ///     let _ = queue.fill(&buffer, 0);
    ///     queue.read(&buffer)
    /// });
    /// ```
    ///
    /// # Panics
    /// Panics in the same cases as [`for_each_fault_point`], and if a result differs or is not equal to itself, as NaN
    /// is.
    #[track_caller]
    pub fn compare<T: PartialEq + Debug, E: Debug>(self, mut code: impl FnMut(&Cl) -> Result<T, E>) -> usize {
        self.sweep(|rig| code(&rig.cl).map_err(Failure::returned))
    }

    /// Does what [`run`](Self::run) does, and fails the calls of EGL, GLX and GL too. It needs the `gl` feature.
    #[cfg(feature = "gl")]
    #[track_caller]
    pub fn run_with_gl<T, E: Debug>(self, mut code: impl FnMut(&Cl, &Gl) -> Result<T, E>) -> usize {
        self.compare_with_gl(|cl, gl| code(cl, gl).map(drop))
    }

    /// Does what [`compare`](Self::compare) does, and fails the calls of EGL, GLX and GL too. It needs the `gl`
    /// feature.
    #[cfg(feature = "gl")]
    #[track_caller]
    pub fn compare_with_gl<T: PartialEq + Debug, E: Debug>(
        self,
        mut code: impl FnMut(&Cl, &Gl) -> Result<T, E>,
    ) -> usize {
        self.sweep(|rig| code(&rig.cl, rig.gl()).map_err(Failure::returned))
    }

    #[track_caller]
    pub(crate) fn sweep<T: PartialEq + Debug>(mut self, mut code: impl FnMut(&Rig<'_>) -> Result<T, Failure>) -> usize {
        if self.only.is_none() {
            self.only = environment::fault();
        }
        let (expected, points, known) = self.learn(&mut code);
        if let (Some((entry, nth)), []) = (self.only, &points[..]) {
            panic!("there is no call to fail: the code makes no call {nth} of {entry}");
        }
        assert!(!points.is_empty(), "there is no call to fail: the code must use the `Cl` that it is given");
        assert!(
            expected.eq(&expected),
            "the result cannot be compared, since it is not equal to itself: {}",
            abridged(&expected)
        );
        let mut wrong_result = |rig: &Rig<'_>| {
            let result = code(rig).ok().filter(|result| *result != expected)?;
            Some(format!("it gives {}\ninstead of {}", abridged(&result), abridged(&expected)))
        };
        let replay = Replay::of_this_test();
        let trials = Vec::from_iter(points.iter().map(|call| self.try_point(call, &known, &replay, &mut wrong_result)));
        let failures = report(&trials, &known.baseline.unwrap_or_default());
        let shown = failures[..failures.len().min(SHOWN)].join("\n\n");
        assert!(failures.is_empty(), "{} of {} faults were not survived\n\n{shown}", failures.len(), points.len());
        points.len()
    }

    /// Runs the code with no fault, and returns its result, the calls to fail, and what is wrong even so.
    #[track_caller]
    fn learn<T>(&self, code: &mut impl FnMut(&Rig<'_>) -> Result<T, Failure>) -> (T, Vec<Call>, Known) {
        let (simulator, trace) = ((self.simulator)(), Trace::new());
        let result = code(&under!(trace, simulator));
        let expected = match result {
            Ok(expected) => expected,
            Err(failure) => failure.raise_without_fault(simulator),
        };
        let findings = simulator.close();
        let known = Known::new(self.baseline.clone().or_else(|| simulator.baseline.clone()), &findings);
        require_no_defect(&unlisted(known.baseline.as_ref(), findings));

        let mut counts = HashMap::new();
        let numbered = trace.calls().into_iter().map(|call| {
            let nth = *counts.entry(call.entry).and_modify(|n| *n += 1).or_insert(1);
            Call { entry: call.entry, nth, site: call.site }
        });
        let is_wanted = |entry: Entry| !entry.failures().is_empty() && (self.releases || !entry.is_clean_up());
        let points = numbered.filter(|&Call { entry, nth, .. }| {
            self.only.map_or(is_wanted(entry) && nth <= self.first, |only| only == (entry, nth))
        });
        (expected, points.collect(), known)
    }

    /// Tries each manner of failure at one point, and returns the runs in which something went wrong. Without a
    /// baseline, the first of those is enough.
    fn try_point(&self, call: &Call, known: &Known, replay: &Replay, code: &mut Code<'_>) -> Vec<Trial> {
        if known.baseline.as_ref().is_some_and(|baseline| baseline.lists(call.point().ends_in(Ending::Hang))) {
            return Vec::new();
        }
        let &Call { entry, nth, .. } = call;
        let trials = Manner::all_for(entry).filter_map(|manner| {
            let faults = Faults::new().with(manner.fault(entry, nth).optional());
            let trial = |symptoms| Trial {
                cause: format!("call {nth} of {entry} {manner}"),
                injection: faults.injections().first().map_or(String::new(), |first| format!("  = {first}\n")),
                command: replay.line(&[(Variable::Fault, format!("{entry}:{nth}"))]),
                replay: format!("Sweep::new().only(Entry::{entry:?}, {nth})"),
                symptoms,
            };
            let last_words = || {
                // A baseline that is recording takes the hang now, so that the next run gets past it.
                let recorded = known.baseline.as_ref().map(|known| known.judge(&[call.point().ends_in(Ending::Hang)]));
                let is_recorded = recorded.is_some_and(|verdicts| verdicts.is_ok_and(|it| it[0].is_listed()));
                let advice = if is_recorded { "\n  = the baseline now lists this; run the tests again" } else { "" };
                trial(Vec::new()).heading("hangs") + advice
            };
            let symptoms = within(self.timeout, last_words, || self.symptoms(&faults, call, manner, known, code));
            (!symptoms.is_empty()).then(|| trial(symptoms))
        });
        let enough = if known.baseline.is_some() { usize::MAX } else { 1 };
        trials.take(enough).collect()
    }

    /// Runs the code once under `faults`, and returns all that goes wrong.
    fn symptoms(
        &self,
        faults: &Faults,
        call: &Call,
        manner: Manner,
        known: &Known,
        code: &mut Code<'_>,
    ) -> Vec<Symptom> {
        let met = AtomicU32::new(0);
        faults.observe(move |_| {
            let is_endless = met.fetch_add(1, Ordering::Relaxed) == MAX_FAILURES && !thread::panicking();
            assert!(!is_endless, "it is still retrying after {MAX_FAILURES} failures");
        });
        let simulator = (self.simulator)();
        if call.entry.is_clean_up() {
            simulator.allow(Kind::Leak);
        }
        let rig = under!(faults, simulator);
        let ran = output::catch(|| code(&rig));
        let (findings, point) = (simulator.close(), call.point());
        let mut deferred = rig.cl.take_deferred_errors().into_iter();
        let in_callback = deferred.find(|error| matches!(error, Error::CallbackPanicked { .. }));
        let (panic, wrong_result) = match ran {
            Ok(wrong_result) => (in_callback.map(|error| error.to_string()), wrong_result),
            Err(panic) => (Some(format!("it {panic}")), None),
        };
        let mut symptoms = Vec::from_iter(panic.map(|evidence| Symptom::panic(&point, evidence)));
        symptoms.extend(known.defects(&findings, &point, manner));
        symptoms.extend(wrong_result.map(|evidence| Symptom::wrong_result(&point, evidence)));
        symptoms
    }
}

/// A function that runs the code under test, and describes its result if that is wrong.
type Code<'a> = dyn FnMut(&Rig<'_>) -> Option<String> + 'a;

/// A call to fail, as the run without a fault made it.
struct Call {
    entry: Entry,
    nth: u64,
    site: Option<CallSite>,
}

impl Call {
    /// Names the call for a baseline. Rust tells the file of a caller but not its function, so the file stands for it.
    fn point(&self) -> Point {
        let caller = self.site.map(|site| site.file().replace('\\', "/")).unwrap_or_default();
        Point { call: self.entry.to_string(), caller, position: self.site.map(|site| site.to_string()) }
    }
}

/// Takes the trials of each point, and describes the first of each that shows something that `baseline` does not list.
#[track_caller]
fn report(points: &[Vec<Trial>], baseline: &Baseline) -> Vec<String> {
    let symptoms = points.iter().flatten().flat_map(|trial| &trial.symptoms);
    let mut verdicts = match baseline.judge(&Vec::from_iter(symptoms.map(|symptom| symptom.problem.clone()))) {
        Ok(verdicts) => verdicts.into_iter(),
        Err(error) => panic!("{error}"),
    };
    let mut reports = |trials: &[Trial]| Vec::from_iter(trials.iter().filter_map(|trial| trial.report(&mut verdicts)));
    points.iter().filter_map(|trials| reports(trials).into_iter().next()).collect()
}

/// Formats a result, and cuts the text short, since a result may be a whole buffer.
pub(crate) fn abridged(result: &impl Debug) -> String {
    let text = format!("{result:?}");
    if text.len() > SHOWN_BYTES { format!("{}...", &text[..text.floor_char_boundary(SHOWN_BYTES)]) } else { text }
}

impl Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").field("releases", &self.releases).field("only", &self.only).finish_non_exhaustive()
    }
}

/// Runs `work`. If that takes longer than `timeout`, it prints `last_words` and ends the process.
pub(crate) fn within<R>(timeout: Duration, last_words: impl FnOnce() -> String + Send, work: impl FnOnce() -> R) -> R {
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            let _passive = PassiveThread::begin();
            if done.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                // A test harness would capture the output of `eprintln!`, and would never get to show it.
                let _ = writeln!(io::stderr(), "{}", last_words());
                process::exit(101);
            }
        });
        work()
    })
}
