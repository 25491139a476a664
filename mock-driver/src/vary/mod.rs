//! Runs a test on many legal devices and schedules, and narrows a failure to the choice that causes it.
//!
//! [`axes`] lists what is varied, [`search`] decides which devices to run, and [`verdict`] words the result. The
//! command uses those three as well, and this file runs a Rust test for them.

mod axes;
mod search;
mod verdict;

use std::fmt::Debug;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{iter, thread};

use clrig::Cl;
#[cfg(feature = "gl")]
use clrig::gl::Gl;

pub use self::axes::Scope;
use self::verdict::{Blame, Step, Variant, Verdict};
use crate::builder::Builder;
use crate::harness::environment::{self, Variable};
use crate::harness::replay::Replay;
use crate::run::{Failure, Outcome, Rig};
use crate::sweep::{abridged, within};

/// The most runs that go on at once by default, since each may take much memory.
const MAX_JOBS: usize = 8;

/// Runs `test` on a few dozen legal devices and schedules, in parallel, as `clrig vary` runs a program. They differ in
/// the choices that the specification leaves open, such as the size of a sub-group or whether subnormals are kept.
/// If `CLRIG_CHOOSE` is set, only the base device and the one with those choices are run.
///
/// ```
/// clrig_mock::for_each_choice(|cl| {
///     let context = cl.context()?;
///     let aligned = context.device().mem_base_addr_align()? as usize / 8;
///     context.buffer::<u8>(2 * aligned)?.sub_buffer(aligned..).map(drop)
/// });
/// ```
///
/// # Panics
/// Panics if on some device `test` returns an error, panics or shows a defect. The message names the choice that causes
/// the failure, and says how to replay it.
#[track_caller]
pub fn for_each_choice<T, E: Debug>(test: impl Fn(&Cl) -> Result<T, E> + Sync) {
    Vary::new().run(test);
}

/// The runs of [`for_each_choice`], with options.
///
/// ```
/// use clrig_mock::{DeviceProfile, Simulator, Vary};
///
/// let mali = Simulator::builder().profile(DeviceProfile::load("mali")?);
/// Vary::new().base(mali).skip("seed").run(|cl| cl.context().map(drop));
/// # Ok::<(), clrig_mock::ProfileError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Vary {
    base: Builder,
    scope: Scope,
    jobs: usize,
    timeout: Duration,
}

/// One device, and what came of the run on it.
struct Run {
    variant: Variant,
    outcome: Outcome,
}

type Test<'a> = dyn Fn(&Rig<'_>) -> Result<(), Failure> + Sync + 'a;

impl Default for Vary {
    fn default() -> Self {
        let jobs = thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_JOBS);
        Self { base: Builder::default(), scope: Scope::default(), jobs, timeout: Duration::from_secs(300) }
    }
}

impl Vary {
    /// Returns the options that [`for_each_choice`] uses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the simulator that is varied: its profile, its baseline, and the kinds that it allows and denies. A setting
    /// that its profile has [chosen](crate::DeviceProfile::choose) is not varied.
    pub fn base(self, base: Builder) -> Self {
        Self { base, ..self }
    }

    /// Varies only this setting, and any others that further calls name. The name `seed` stands for the schedule.
    pub fn only(mut self, setting: &str) -> Self {
        self.scope.only.push(setting.into());
        self
    }

    /// Leaves this setting as the base has it. The name `seed` stands for the schedule.
    pub fn skip(mut self, setting: &str) -> Self {
        self.scope.skip.push(setting.into());
        self
    }

    /// Sets how many runs go on at once. The default is the number of processors, up to 8.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    /// Sets how long a run may take before it counts as hung. The default is 300 seconds. A thread cannot be stopped,
    /// so the device is then named, and the process ends.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Runs `test` on each device, and returns the number of runs.
    ///
    /// # Panics
    /// Panics in the same cases as [`for_each_choice`]. It also panics if [`only`](Self::only) or [`skip`](Self::skip)
    /// was given an unknown name, or if nothing is left to vary.
    #[track_caller]
    pub fn run<T, E: Debug>(self, test: impl Fn(&Cl) -> Result<T, E> + Sync) -> usize {
        self.compare(|cl| test(cl).map(drop))
    }

    /// Does what [`run`](Self::run) does, and also requires that `test` returns the same value on every device. The
    /// value should be plain data, since an OpenCL object in it would count as a leak.
    ///
    /// # Panics
    /// Panics in the same cases as [`run`](Self::run), and if a value differs from the first.
    #[track_caller]
    pub fn compare<T, E>(self, test: impl Fn(&Cl) -> Result<T, E> + Sync) -> usize
    where
        T: PartialEq + Debug + Send + Sync,
        E: Debug,
    {
        let first = OnceLock::new();
        self.search(&|rig| {
            let other = first.set(test(&rig.cl).map_err(Failure::returned)?).err();
            let Some((value, expected)) = other.zip(first.get()).filter(|(value, first)| value != *first) else {
                return Ok(());
            };
            Err(Failure::Other(format!("gives {}\ninstead of {}", abridged(&value), abridged(expected))))
        })
    }

    /// Does what [`run`](Self::run) does, and gives the test the simulator's GL too. It needs the `gl` feature.
    #[cfg(feature = "gl")]
    #[track_caller]
    pub fn run_with_gl<T, E: Debug>(self, test: impl Fn(&Cl, &Gl) -> Result<T, E> + Sync) -> usize {
        self.search(&|rig| test(&rig.cl, rig.gl()).map(drop).map_err(Failure::returned))
    }

    #[track_caller]
    pub(crate) fn search(mut self, test: &Test<'_>) -> usize {
        self.base = self.base.with_default_profile();
        if let Some(choices) = environment::choices() {
            return self.run_chosen(Variant { choices: vec![choices.into()], seed: environment::seed() }, test);
        }
        self.base = self.base.with_default_seed();
        let mut runs = Vec::<Run>::new();
        let verdicts = loop {
            let results = Vec::from_iter(runs.iter().map(|run| !run.outcome.has_failed()));
            match self.base.vary(&self.scope, self.jobs > 1, &results) {
                Ok(Step::Run { variants, is_parallel }) => runs.extend(self.run_all(variants, is_parallel, test)),
                Ok(Step::Done(verdicts)) => break verdicts,
                Err(error) => panic!("{error}"),
            }
        };
        let (warnings, errors): (Vec<_>, Vec<_>) = verdicts.iter().partition(|verdict| verdict.blame == Blame::Copies);
        for warning in warnings {
            // The test harness would hide what `eprintln!` prints in a test that passes.
            _ = io::stderr().write_all(format!("warning: {}\n\n", self.report(warning, &runs)).as_bytes());
        }
        let reports = Vec::from_iter(errors.iter().map(|verdict| self.report(verdict, &runs)));
        assert!(reports.is_empty(), "{}", reports.join("\n\n"));
        runs.len()
    }

    /// Runs the one device that the environment has chosen. The base device runs first, to give the value to compare.
    #[track_caller]
    fn run_chosen(&self, chosen: Variant, test: &Test<'_>) -> usize {
        let runs = self.run_all(vec![Variant::default(), chosen], false, test);
        if let Some(Run { variant, outcome }) = runs.iter().rfind(|run| run.outcome.has_failed()) {
            let device = if variant.choices.is_empty() { "without" } else { "with" };
            let replay = self.replay(variant, &Replay::of_this_test());
            panic!("the test fails {device} the choices in CLRIG_CHOOSE\n{replay}\n{outcome}");
        }
        runs.len()
    }

    fn run_all(&self, variants: Vec<Variant>, is_parallel: bool, test: &Test<'_>) -> Vec<Run> {
        let mut runs = Vec::from_iter(variants.into_iter().map(|variant| Run { variant, outcome: Outcome::default() }));
        let others = if is_parallel { self.jobs.min(runs.len()).saturating_sub(1) } else { 0 };
        let (left, replay) = (Mutex::new(runs.iter_mut()), Replay::of_this_test());
        let work = || iter::from_fn(|| left.lock().ok()?.next()).for_each(|run| self.run_one(run, &replay, test));
        thread::scope(|scope| {
            for _ in 0..others {
                scope.spawn(work);
            }
            work();
        });
        runs
    }

    fn run_one(&self, Run { variant, outcome }: &mut Run, replay: &Replay, test: &Test<'_>) {
        let last_words = || format!("the test hangs\n{}", self.replay(variant, replay));
        let run = || Outcome::of(self.builder(variant).build_as_set(), &mut |rig| test(rig));
        *outcome = within(self.timeout, last_words, run);
    }

    fn builder(&self, Variant { choices, seed }: &Variant) -> Builder {
        let builder = choices.iter().fold(self.base.clone(), |builder, choice| builder.with_choices(choice));
        builder.seed(seed.unwrap_or(self.base.settings.seed))
    }

    /// Writes the command that repeats a run, and the code that makes a simulator with its device and seed.
    fn replay(&self, variant: &Variant, replay: &Replay) -> String {
        let choices = (!variant.choices.is_empty()).then(|| (Variable::Choose, variant.choices.join(",")));
        let narrowing = choices.into_iter().chain(variant.seed.map(|seed| (Variable::Seed, seed.to_string())));
        let command = replay.line(&Vec::from_iter(narrowing));
        let Builder { settings, profile, .. } = self.builder(variant);
        let seed = if settings.seed == 0 { String::new() } else { format!(".seed({})", settings.seed) };
        format!("{command}\n  = code to replay: Simulator::builder().profile({}){seed}.build()", profile.expression())
    }

    /// Describes a verdict, with the failing run's defects and whatever else it found that the passing run did not.
    fn report(&self, verdict: &Verdict, runs: &[Run]) -> String {
        let Verdict { blame, phrase, notes, failing_run, passing_run, needs } = verdict;
        let Run { variant, outcome } = &runs[*failing_run];
        let mut notes = notes.clone();
        notes.extend((!needs.is_empty()).then(|| {
            format!(
                "if the code is only for devices on which it passes, vary a profile with .choose({:?})",
                needs.join(",")
            )
        }));
        notes.extend((*blame == Blame::Copies).then(|| "`Vary::new().jobs(1)` makes one run at a time".into()));
        let notes = String::from_iter(notes.iter().map(|note| format!("\n  = {note}")));
        let usual = passing_run.map_or(&[][..], |run| &runs[run].outcome.findings);
        let evidence = outcome.report(|finding| usual.iter().all(|other| other.message() != finding.message()));
        format!("the test {phrase}{notes}\n{}\n{evidence}", self.replay(variant, &Replay::of_this_test()))
    }
}
