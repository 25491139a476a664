//! Runs the tests that [`#[clrig_mock::test]`](macro@crate::test) writes. It is no stable interface.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use clrig::layer::{Fault, Faults};
use clrig::{Cl, Context};
pub use pollster::block_on;

use crate::baseline::{Baseline, unlisted};
use crate::builder::Builder;
use crate::harness::replay::{self, Replay};
use crate::harness::{coverage, environment, output};
use crate::profile::DeviceProfile;
use crate::report::{Finding, Kind};
use crate::run::{Failure, Outcome, Rig, under};
use crate::simulator::Simulator;
use crate::sweep::Sweep;
use crate::vary::Vary;

/// What tells one of a function's tests from the others.
#[derive(Debug)]
pub struct Run {
    pub mode: Mode,
    pub profile: Option<&'static str>,
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Once,
    Sweep,
    Vary,
    Real,
}

/// One test, with the options of its attribute.
#[derive(Debug)]
pub struct Test {
    pub run: Run,
    pub choose: Option<&'static str>,
    pub baseline: Option<&'static str>,
    pub expected: &'static [Kind],
    pub should_panic: bool,
    /// The function in the option `builder`, and the one that makes the calls for `allow` and `deny`.
    pub builder: [fn(Builder) -> Builder; 2],
    pub sweep: fn(Sweep) -> Sweep,
    pub vary: fn(Vary) -> Vary,
}

/// A test that is ready to run its code, once or for each case of a property.
#[derive(Debug)]
pub struct Ready {
    builder: Builder,
    real: Option<RealDriver>,
    expected: &'static [Kind],
    /// Whether the code has panicked while its simulator had a defect.
    has_hidden_defect: AtomicBool,
}

impl Test {
    #[track_caller]
    pub fn run(self, code: &(dyn Fn(&Rig<'_>) -> Result<(), Failure> + Sync)) {
        self.property(&|ready| match self.run.mode {
            Mode::Sweep => relay(&|| {
                let builder = ready.builder.clone();
                (self.sweep)(Sweep::new().simulator(move || builder.clone().build())).sweep(code)
            }),
            Mode::Vary => relay(&|| (self.vary)(Vary::new().base(ready.builder.clone())).search(code)),
            Mode::Once | Mode::Real => {
                if let Some(outcome) = ready.once(&mut |rig| code(rig)) {
                    fail(outcome.to_string());
                }
            }
        });
    }

    /// Sets the test up and calls `runs`. If that fails, it prints the command that replays the test.
    #[track_caller]
    pub fn property(&self, runs: &dyn Fn(&Ready)) {
        // Under `#[should_panic]`, the way to fail is to return.
        let ready = match self.prepare() {
            Ok(ready) => ready,
            Err(error) if self.should_panic => return eprintln!("{error}"),
            Err(error) => panic!("{error}"),
        };
        let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| runs(&ready))) else { return };
        let (message, payload) = match payload.downcast::<Report>() {
            Ok(report) => (report.0, None),
            Err(payload) => (panic_message::panic_message(&payload).into(), Some(payload)),
        };
        let mut notes = String::from_iter(ready.real.iter().map(|real| format!("  = the device is {}\n", real.name)));
        if !message.contains(replay::LABEL) {
            notes += &Replay::of_this_test().line(&[]);
        }
        let Some(payload) = payload else { panic!("{}", format!("{message}\n\n{notes}").trim_end()) };
        eprintln!("{notes}");
        if self.should_panic && ready.has_hidden_defect.into_inner() {
            return eprintln!("the test panicked as it should, but the simulator has a defect too");
        }
        panic::resume_unwind(payload)
    }

    fn prepare(&self) -> Result<Ready, String> {
        environment::check().and_then(|()| coverage::begin())?;
        let Run { mode, profile, seed } = self.run;
        let mut builder = self.builder.iter().fold(Builder::default(), |builder, change| change(builder));
        if let Some(name) = profile {
            builder = builder.profile(DeviceProfile::load(name).map_err(|why| format!("profile = {name:?}: {why}"))?);
        }
        if let Some(choices) = self.choose {
            builder = builder.with_default_profile();
            let chosen = builder.profile.clone().choose(choices);
            builder = builder.profile(chosen.map_err(|why| format!("choose = {choices:?}: {why}"))?);
        }
        if let Some(file) = self.baseline {
            builder = builder.baseline(&Baseline::load(file).map_err(|why| format!("baseline = {file:?}: {why}"))?);
        }
        let builder = seed.into_iter().fold(builder, Builder::seed);
        let real = (mode == Mode::Real).then(RealDriver::open).transpose();
        let real = real.map_err(|error| format!("the test needs a real OpenCL driver: {error}"))?;
        Ok(Ready { builder, real, expected: self.expected, has_hidden_defect: false.into() })
    }
}

/// The text of a failure, on its way to [`Test::property`], whose panic names the line of the test.
struct Report(String);

fn fail(report: String) -> ! {
    panic::resume_unwind(Box::new(Report(report)))
}

/// Runs a helper, and turns its panic, which would name this file, into a [`Report`].
fn relay(helper: &dyn Fn() -> usize) {
    let Err(panic) = output::catch(helper) else { return };
    let is_of_the_test = panic.place.as_ref().is_some_and(|place| !place.starts_with(file!()));
    fail(if is_of_the_test { Failure::Panicked(panic.into()).to_string() } else { panic.message })
}

impl Ready {
    /// Runs one case of a property. The case's own error goes back to proptest, since it may only reject the inputs.
    #[track_caller]
    pub fn case<E: Debug>(&self, code: impl FnOnce(&Rig<'_>) -> Result<(), E>) -> Result<(), E> {
        let (mut code, mut result) = (Some(code), Ok(()));
        let outcome = self.once(&mut |rig| {
            result = code.take().map_or(Ok(()), |code| code(rig));
            result.as_ref().copied().map_err(Failure::returned)
        });
        let Some(outcome) = outcome else { return Ok(()) };
        assert!(result.is_err() && !outcome.has_defect(), "{outcome}");
        output::explain(&outcome.findings, false, String::new);
        result
    }

    /// Runs the code on a new simulator or on the real driver, and returns the outcome if the run failed. A panic of
    /// the code's own goes on as it is.
    fn once(&self, code: &mut dyn FnMut(&Rig<'_>) -> Result<(), Failure>) -> Option<Outcome> {
        if let Some(RealDriver { cl, .. }) = &self.real {
            output::begin_run();
            let result = code(&Rig::new(cl.clone(), None));
            let deferred = cl.take_deferred_errors().into_iter().next();
            let deferred = deferred.map(|error| Failure::Other(format!("left the deferred error: {error}")));
            return result.err().or(deferred).map(|failure| Outcome { failure: Some(failure), findings: Vec::new() });
        }
        let simulator = self.builder.clone().build();
        let ran = panic::catch_unwind(AssertUnwindSafe(|| match environment::fault() {
            None => code(&Rig::new(simulator.cl(), Some(&simulator))),
            Some((entry, nth)) => {
                let faults = Faults::new().with(Fault::on(entry).nth(nth).optional());
                let result = code(&under!(faults, simulator));
                let unfired = || Failure::Other(format!("makes no call {nth} of {entry}, which CLRIG_FAULT names"));
                result.and(faults.injections().first().map(drop).ok_or_else(unfired))
            }
        }));
        let is_expected = |finding: &Finding| self.expected.contains(&finding.kind());
        let (found, others): (Vec<_>, Vec<_>) = simulator.close().into_iter().partition(is_expected);
        let mut outcome = Outcome { failure: None, findings: unlisted(simulator.baseline.as_ref(), others) };
        let result = ran.unwrap_or_else(|payload| {
            self.has_hidden_defect.fetch_or(outcome.has_defect(), Relaxed);
            output::explain(&[&found[..], &outcome.findings].concat(), true, String::new);
            panic::resume_unwind(payload)
        });
        outcome.failure = result.err().filter(|_| !found.iter().any(fails_a_call));
        if let Some(missing) = self.expected.iter().find(|&&kind| found.iter().all(|finding| finding.kind() != kind)) {
            let own = outcome.failure.map_or(String::new(), |failure| format!(", and {failure}"));
            outcome.failure = Some(Failure::Other(format!("expects a finding of kind `{missing}`, but has none{own}")));
        }
        if !outcome.has_failed() {
            output::print_hazards(&outcome.findings);
        }
        outcome.has_failed().then_some(outcome)
    }
}

/// Whether the finding comes with an error for the program, which a test that expects the finding may then return.
fn fails_a_call(finding: &Finding) -> bool {
    finding.code().is_some() || matches!(finding.kind(), Kind::Deadlock | Kind::NoProgress)
}

/// The system's driver, which is known to have a device.
#[derive(Debug)]
struct RealDriver {
    cl: Cl,
    name: String,
}

impl RealDriver {
    /// Gives the number of tests that are on the real driver, and a context that lasts while there are any. PoCL may
    /// crash if one thread makes a context while another releases the last one.
    fn users() -> MutexGuard<'static, (usize, Option<Context>)> {
        static USERS: Mutex<(usize, Option<Context>)> = Mutex::new((0, None));
        USERS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open() -> clrig::Result<Self> {
        let (mut users, cl) = (Self::users(), Cl::system()?);
        let context = users.1.clone().map_or_else(|| cl.context(), Ok)?;
        let name = format!("{}, with the driver {}", context.device().name()?, context.device().driver_version()?);
        *users = (users.0 + 1, Some(context));
        Ok(Self { cl, name })
    }
}

impl Drop for RealDriver {
    fn drop(&mut self) {
        let (count, context) = &mut *Self::users();
        *count -= 1;
        context.take_if(|_| *count == 0);
    }
}

#[diagnostic::on_unimplemented(
    message = "a test cannot take a `{Self}`",
    label = "not one of `&Cl`, `&Simulator` and `&Gl`",
    note = "`&Gl` needs the `gl` feature of clrig-mock"
)]
pub trait Parameter<'a> {
    fn of(rig: &'a Rig<'a>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a> Parameter<'a> for &'a Cl {
    fn of(rig: &'a Rig<'a>) -> Self {
        &rig.cl
    }
}

#[diagnostic::do_not_recommend]
impl<'a> Parameter<'a> for &'a Simulator {
    fn of(rig: &'a Rig<'a>) -> Self {
        rig.simulator.expect("a test that runs on the real driver cannot take a `Simulator`")
    }
}

#[cfg(feature = "gl")]
#[diagnostic::do_not_recommend]
impl<'a> Parameter<'a> for &'a clrig::gl::Gl {
    fn of(rig: &'a Rig<'a>) -> Self {
        rig.gl()
    }
}

#[diagnostic::on_unimplemented(
    message = "a test cannot return `{Self}`",
    label = "neither `()` nor a `Result<(), E>` whose error has `Debug`"
)]
pub trait Returned {
    fn result(self) -> Result<(), Failure>;
}

#[diagnostic::do_not_recommend]
impl Returned for () {
    fn result(self) -> Result<(), Failure> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Debug> Returned for Result<(), E> {
    fn result(self) -> Result<(), Failure> {
        self.map_err(Failure::returned)
    }
}
