//! The public [`Builder`]: how a test and its environment set a simulator up.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use clrig_interp::Budget;

use crate::api::{Answers, QueryAnswer};
use crate::baseline::Baseline;
use crate::core::run::Settings;
use crate::harness::{coverage, environment, output};
use crate::profile::DeviceProfile;
use crate::report::{Activity, Finding, Kind, Observer};
use crate::simulator::Simulator;

/// The settings of a [`Simulator`] that is yet to be made.
///
/// What the code leaves open comes from the environment variables `CLRIG_SEED`, `CLRIG_PROFILE` and `CLRIG_CHOOSE`.
/// `CLRIG_COVERAGE` names an lcov file, into which the coverage of all simulators is summed.
///
/// ```
/// use clrig_mock::{Kind, Simulator};
///
/// let simulator = Simulator::builder().seed(7).allow(Kind::Leak).build();
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    pub(crate) settings: Settings,
    /// The profile in `settings`, with its name.
    pub(crate) profile: DeviceProfile,
    /// Whether the seed and the profile have been set, so that the environment has no say in them.
    has_seed: bool,
    pub(crate) has_profile: bool,
    answers: Arc<Answers>,
    baseline: Option<Baseline>,
}

impl Builder {
    /// Sets the seed, which picks the order of whatever the specification leaves unordered: commands, work-groups and
    /// atomics. The default is `CLRIG_SEED`, or else 0.
    pub fn seed(mut self, seed: u64) -> Self {
        (self.settings.seed, self.has_seed) = (seed, true);
        self
    }

    /// Sets the device to imitate. The default is the one that `CLRIG_PROFILE` names, or else the default device.
    pub fn profile(mut self, profile: DeviceProfile) -> Self {
        self.settings.profile = profile.profile.clone();
        (self.profile, self.has_profile) = (profile, true);
        self
    }

    /// Gives `answer` to each `clGet*Info` query of this name, whichever platform, device, kernel or other object is
    /// asked. [`QueryAnswer`] lists what an answer can be, an error among it.
    ///
    /// Only the answer changes, so it may be one that no correct driver gives. For a limit that is enforced too, use a
    /// [profile](Self::profile).
    ///
    /// ```
    /// use clrig::raw::ErrorCode;
    /// use clrig::raw::sys::*;
    ///
    /// let simulator = clrig_mock::Simulator::builder()
    ///     .answer(CL_DEVICE_MAX_COMPUTE_UNITS, 0)
    ///     .answer(CL_DEVICE_NAME, "Mali-G78")
    ///     .answer(CL_DRIVER_VERSION, ErrorCode(CL_INVALID_VALUE))
    ///     .build();
    /// let device = simulator.cl().device()?;
    /// assert_eq!((device.max_compute_units()?, &*device.name()?), (0, "Mali-G78"));
    /// assert!(device.driver_version().unwrap_err().is(CL_INVALID_VALUE));
    /// # Ok::<(), clrig::Error>(())
    /// ```
    ///
    /// # Panics
    /// Panics if the answer is a code that is not an error. It also panics if the answer is a value, and the safe API
    /// relies on the query to keep memory safe. Those queries are `CL_EVENT_COMMAND_EXECUTION_STATUS`,
    /// `CL_IMAGE_FORMAT`, `CL_IMAGE_ELEMENT_SIZE`, `CL_PROGRAM_BINARIES`, `CL_PROGRAM_BINARY_SIZES`,
    /// `CL_DEVICE_SPIRV_EXTENSIONS` and `CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS`.
    #[track_caller]
    pub fn answer(mut self, query: u32, answer: impl Into<QueryAnswer>) -> Self {
        Arc::make_mut(&mut self.answers).insert(query, answer.into());
        self
    }

    /// Stops the simulator from reporting findings of this kind.
    pub fn allow(mut self, kind: Kind) -> Self {
        self.settings.allowed.insert(kind);
        self
    }

    /// Makes the hazards and explanations of this kind fail the test, as defects do. A kind that is also
    /// [allowed](Self::allow) is not reported at all.
    ///
    /// ```
    /// use clrig_mock::{Kind, Simulator};
    ///
    /// # fn main() -> clrig::Result<()> {
    /// let simulator = Simulator::builder().deny(Kind::RejectedCall).build();
    /// let context = simulator.cl().context()?;
    /// // SAFETY: the program has no kernel to run.
    /// let program = unsafe { context.build("") }?;
    /// assert!(program.kernel("missing").is_err());
    /// assert!(simulator.expect(Kind::RejectedCall).is_defect());
    /// # Ok(())
    /// # }
    /// ```
    pub fn deny(mut self, kind: Kind) -> Self {
        self.settings.denied.insert(kind);
        self
    }

    /// Makes every hazard and explanation fail the test. See [`deny`](Self::deny).
    pub fn deny_all(mut self) -> Self {
        self.settings.denied.extend(Kind::ALL);
        self
    }

    /// Drops the findings that `baseline` lists: they neither print nor fail the test, and
    /// [`take_findings`](Simulator::take_findings) and [`finish`](Simulator::finish) leave them out.
    /// [`expect`](Simulator::expect) and [`on_finding`](Self::on_finding) still see them.
    pub fn baseline(mut self, baseline: &Baseline) -> Self {
        self.baseline = Some(baseline.clone());
        self
    }

    /// Sets how many steps one work-group may take, whatever it does, before it is ended as [`Kind::NoProgress`].
    ///
    /// By default a loop that counts towards its bound is never ended, and any other loop gets a few seconds' worth of
    /// steps. Set a high budget for a kernel that needs more, or a low one to keep a fuzzer's runs short.
    pub fn step_budget(mut self, steps: u64) -> Self {
        self.settings.budget = Budget::Total(steps);
        self
    }

    /// Keeps the default rules for loops, but changes the budget of a loop that does not count towards a bound. It lets
    /// clrig's own tests try those rules quickly.
    #[doc(hidden)]
    pub fn stalling_budget(mut self, steps: u64) -> Self {
        self.settings.budget = Budget::Stalling(steps);
        self
    }

    /// Sets the most threads that one launch may run on, where 0 counts as 1. Results and findings are the same for any
    /// number.
    ///
    /// By default a long launch takes the cores that no other launch of the process is using, so tests that run in
    /// parallel do not compete with each other's threads.
    pub fn threads(mut self, most: usize) -> Self {
        self.settings.effort.threads = Some(most.max(1));
        self
    }

    /// Sets whether kernels that run long are compiled to machine code. They are by default, if the feature `jit` is on
    /// and the processor is an x86-64 with AVX2. Results and findings are the same either way.
    pub fn jit(mut self, is_on: bool) -> Self {
        self.settings.compiles = is_on;
        self
    }

    /// Makes even the smallest launch use its threads and be compiled. It lets clrig's own tests try those paths
    /// quickly.
    #[doc(hidden)]
    pub fn eager(mut self) -> Self {
        self.settings.effort.is_eager = true;
        self
    }

    /// Sets how long a wait or a callback gives other threads to set a user event or signal a semaphore, before it is
    /// ended as [`Kind::Deadlock`]. The default is ten minutes. On Linux it is ended sooner if every thread is waiting.
    pub fn deadlock_timeout(mut self, timeout: Duration) -> Self {
        self.settings.deadlock_timeout = Some(timeout);
        self
    }

    /// Sets whether to keep the counts that [`Simulator::coverage`] returns. By default they are not kept.
    pub fn coverage(mut self, is_wanted: bool) -> Self {
        self.settings.coverage = is_wanted;
        self
    }

    /// Sets how many devices the platform has. They are all alike, and the default is one.
    pub fn devices(mut self, count: usize) -> Self {
        self.settings.devices = count;
        self
    }

    /// Sets whether the output of `printf` in kernels is kept for [`Simulator::take_printf`], instead of going to
    /// stdout.
    pub fn capture_printf(mut self, is_captured: bool) -> Self {
        self.settings.capture_printf = is_captured;
        self
    }

    /// Calls `sink` with each finding as it first arises, before the OpenCL call returns. Repeats only raise its count.
    ///
    /// The simulator is locked meanwhile, so `sink` must not use it.
    pub fn on_finding(mut self, sink: impl Fn(&Finding) + Send + Sync + 'static) -> Self {
        self.settings.sink = Some(Arc::new(sink));
        self
    }

    /// Calls `tell` when a finding repeats, with the count that it had before. It lets the command count the repeats in
    /// a process that is killed.
    #[doc(hidden)]
    pub fn on_repeat(mut self, tell: fn(&Finding, u64)) -> Self {
        self.settings.on_repeat = Some(tell);
        self
    }

    /// Calls `observer` when a program has been built or has failed to build, and as each kernel runs. It is called
    /// whichever kinds of finding are [allowed](Self::allow).
    ///
    /// The simulator is locked meanwhile, so `observer` must not use it.
    ///
    /// ```
    /// use clrig_mock::{Activity, Simulator};
    ///
    /// let builder = Simulator::builder().on_activity(|activity| match activity {
    ///     Activity::Built { succeeded: false, log, .. } => eprintln!("a build failed:\n{log}"),
    ///     Activity::Launched { kernel, .. } => eprintln!("running {kernel}"),
    ///     _ => {}
    /// });
    /// ```
    pub fn on_activity(mut self, observer: impl Fn(&Activity<'_>) + Send + Sync + 'static) -> Self {
        self.settings.observer = Observer::new(observer);
        self
    }

    /// Makes the simulator.
    ///
    /// # Panics
    /// Panics if one of the environment variables has a value that cannot be used.
    #[track_caller]
    pub fn build(self) -> Simulator {
        let builder = self.with_default_seed().with_default_profile();
        environment::choices().into_iter().fold(builder, Self::with_choices).build_as_set()
    }

    /// Makes a simulator whose owner calls [`Simulator::judge_at_exit`], and decides what becomes of the process. It
    /// takes nothing from the environment.
    #[doc(hidden)]
    pub fn build_for_process(self) -> Simulator {
        Simulator::with(self.settings, self.answers, self.baseline)
    }

    /// Makes a simulator for a test, with the seed and the device that the builder has now.
    #[track_caller]
    pub(crate) fn build_as_set(mut self) -> Simulator {
        output::begin_run();
        match coverage::begin() {
            Ok(is_summed) => self.settings.coverage |= is_summed,
            Err(error) => panic!("{error}"),
        }
        self.build_for_process().checked_at_exit()
    }

    /// Takes the seed from the environment, unless it has been set.
    #[track_caller]
    pub(crate) fn with_default_seed(self) -> Self {
        if self.has_seed { self } else { environment::seed().into_iter().fold(self, Self::seed) }
    }

    /// Takes the profile from the environment, unless it has been set.
    #[track_caller]
    pub(crate) fn with_default_profile(self) -> Self {
        if self.has_profile { self } else { environment::profile().into_iter().fold(self, Self::profile) }
    }

    /// Makes those of the choices that the profile has not made itself. They are known to be valid.
    pub(crate) fn with_choices(self, choices: &str) -> Self {
        let is_made = |choice: &str| {
            self.settings.profile.chosen.iter().any(|&it| choice.split('=').next().map(str::trim) == Some(it))
        };
        let mut open = choices.split(',').filter(|choice| !is_made(choice));
        let profile = open.try_fold(self.profile.clone(), DeviceProfile::choose);
        self.profile(profile.expect("a choice that is valid for one device is valid for all"))
    }
}

impl Simulator {
    /// Makes a simulator with the default settings.
    ///
    /// # Panics
    /// Panics as [`Builder::build`] does.
    #[track_caller]
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Returns a builder that starts from the default settings.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Default for Simulator {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Builder").field("seed", &self.settings.seed).finish_non_exhaustive()
    }
}
