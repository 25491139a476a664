//! The public [`Simulator`] and its [`Builder`]: how a test makes a simulator, takes its findings and ends it.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use clrig::Cl;
use clrig::raw::Driver;
use clrig_interp::Budget;

use crate::api::SimulatedDriver;
use crate::baseline::{Baseline, unlisted};
use crate::core::run::{Ending, Settings, SharedState, State, StateGuard};
use crate::host::at_exit::Registration;
use crate::profile::DeviceProfile;
use crate::report::{Activity, Coverage, Finding, Grade, Kind, Observer};

/// An OpenCL platform with a device of its own, which checks everything that is done with it.
///
/// Simulators are independent of each other, and each may be used from many threads.
///
/// ```
/// # fn main() -> clrig::Result<()> {
/// let simulator = clrig_mock::Simulator::new();
/// let context = simulator.cl().context()?;
/// let buffer = context.buffer_from(&[1, 2, 3])?;
/// assert_eq!(context.queue()?.read(&buffer)?, [1, 2, 3]);
/// # Ok(())
/// # }
/// ```
///
/// # Panics
/// Dropping a simulator does what [`finish`](Self::finish) does, and panics if a defect is left, unless the thread is
/// already panicking. After that, any call through its [`Cl`] other than a release panics. If no defect is left,
/// the [hazards](Grade::Hazard) that the test has not taken are printed to stderr.
///
/// A simulator that is never dropped, such as one in a `static`, is checked when the process ends. If it has a defect
/// that no one has taken, the defect is printed and the process exits with status 101. Leaks do not count there, since
/// an object in a `static` cannot be released.
pub struct Simulator {
    pub(crate) shared: Arc<SharedState>,
    pub(crate) baseline: Option<Baseline>,
    _at_exit: Option<Registration>,
}

/// The settings of a [`Simulator`] that is yet to be made.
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
    baseline: Option<Baseline>,
}

impl Builder {
    /// Sets the seed, which picks the order of whatever the specification leaves unordered: commands, work-groups and
    /// atomics. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Sets the device to imitate.
    pub fn profile(mut self, profile: DeviceProfile) -> Self {
        self.settings.profile = profile.profile.clone();
        self.profile = profile;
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
    pub fn build(self) -> Simulator {
        let shared = SharedState::new(self.settings);
        let (undropped, baseline) = (shared.clone(), self.baseline.clone());
        let check = move || {
            let findings = unlisted(baseline.as_ref(), check_at_exit(&undropped, None)?);
            let has_defect = findings.iter().any(Finding::is_defect);
            if !has_defect {
                print_hazards(&findings);
            }
            has_defect.then(|| format!("error: a simulator that was never dropped has {}", listed(&findings)))
        };
        Simulator { shared, baseline: self.baseline, _at_exit: Some(Registration::new(check)) }
    }

    /// Makes a simulator whose owner calls [`Simulator::judge_at_exit`], and decides what becomes of the process.
    #[doc(hidden)]
    pub fn build_for_process(self) -> Simulator {
        Simulator { shared: SharedState::new(self.settings), baseline: self.baseline, _at_exit: None }
    }
}

impl Simulator {
    /// Makes a simulator with the default settings.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Returns a builder that starts from the default settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Returns the safe API, with this simulator as its driver.
    pub fn cl(&self) -> Cl {
        Cl::new(self.driver())
    }

    /// Returns the simulator as a driver, whose C functions can be called directly or wrapped in a layer.
    pub fn driver(&self) -> Arc<dyn Driver> {
        Arc::new(SimulatedDriver(self.shared.clone()))
    }

    /// Stops reporting findings of this kind, and drops those that have been made so far.
    pub fn allow(&self, kind: Kind) {
        self.shared.inspect().log.allow(kind);
    }

    /// Runs the commands that can run, and takes the findings so far. A finding that has been taken no longer fails the
    /// test.
    pub fn take_findings(&self) -> Vec<Finding> {
        let findings = self.drained().log.take(|_| true);
        unlisted(self.baseline.as_ref(), findings)
    }

    /// Runs the commands that can run, and takes the first finding of this kind.
    ///
    /// Leaks are found only at the end, so look for them in what [`finish`](Self::finish) returns.
    ///
    /// ```
    /// use clrig_mock::{Kind, Simulator};
    ///
    /// # fn main() -> clrig::Result<()> {
    /// let simulator = Simulator::new();
    /// let context = simulator.cl().context()?;
    /// // SAFETY: the simulator catches the overrun, which a real device would not.
    /// let program = unsafe { context.build("kernel void k(global int *out) { out[get_global_id(0)] = 1; }") }?;
    /// let out = context.buffer_from(&[0; 4])?;
    /// context.queue()?.launch(&program.kernel("k")?, 5, (&out,))?;
    ///
    /// let finding = simulator.expect(Kind::OutOfBounds);
    /// assert_eq!(finding.work_item(), Some([4, 0, 0]));
    /// assert_eq!((finding.offset(), finding.size()), (Some(16), Some(4)));
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Panics
    /// Panics if there is no finding of this kind.
    #[track_caller]
    pub fn expect(&self, kind: Kind) -> Finding {
        let mut state = self.drained();
        let mut wanted = Some(kind);
        if let Some(finding) = state.log.take(|finding| wanted.take_if(|kind| *kind == finding.kind()).is_some()).pop()
        {
            return finding;
        }
        let others = listed(state.log.findings());
        drop(state);
        panic!("expected a finding of kind `{kind}`, but the simulator has {others}")
    }

    /// Runs the commands that can run, and takes what kernels have printed. The text is empty unless
    /// [`Builder::capture_printf`] was set.
    pub fn take_printf(&self) -> String {
        String::from_utf8_lossy(&self.drained().printf.take()).into_owned()
    }

    /// Runs the commands that can run, and returns the coverage of every program that has been built so far.
    ///
    /// The coverage is empty unless [`Builder::coverage`] was set.
    pub fn coverage(&self) -> Coverage {
        self.drained().coverage.total()
    }

    /// Runs what is left in the queues, looks for leaks, and returns the findings that have not been taken.
    #[must_use = "the findings no longer fail the test by themselves"]
    pub fn finish(self) -> Vec<Finding> {
        unlisted(self.baseline.as_ref(), self.close())
    }

    /// Does what [`finish`](Self::finish) does, but at the end of a process, so the driver goes on answering calls. It
    /// returns `None` in a forked child that has not used the simulator, since the findings are the parent's. Objects
    /// that are left together with their context are only a hazard here, unless they have piled up.
    #[doc(hidden)]
    pub fn judge_at_exit(&self) -> Option<Vec<Finding>> {
        check_at_exit(&self.shared, Some(Ending::Process))
    }

    /// Makes the final checks, unless they have been made, and takes all the findings, even those in the baseline.
    pub(crate) fn close(&self) -> Vec<Finding> {
        let Some(mut state) = self.shared.visit() else { return Vec::new() };
        if !state.is_closed() {
            run_final_checks(&mut state, Some(Ending::Test));
            state.close();
        }
        state.log.take(|_| true)
    }

    /// Locks the simulator, and brings its findings up to date by running every command that can run.
    fn drained(&self) -> StateGuard<'_> {
        let mut state = self.shared.inspect();
        state.drain();
        let State { quarantine, flushes, log, .. } = &mut *state;
        quarantine.report_late_uses(log);
        flushes.report_suspicions(log);
        state
    }
}

fn check_at_exit(shared: &Arc<SharedState>, leaks: Option<Ending>) -> Option<Vec<Finding>> {
    if shared.is_inherited() {
        return None;
    }
    let mut state = shared.visit_at_exit();
    run_final_checks(&mut state, leaks);
    Some(state.log.findings().to_vec())
}

/// Makes the checks that are possible only when the program is over. Leaks are looked for only if `leaks` is given.
fn run_final_checks(state: &mut StateGuard<'_>, leaks: Option<Ending>) {
    // Nobody will wait for what is still in flight, and the memory that it was given may be gone.
    let State { transfers, host_pointers, mappings, flushes, log, .. } = &mut **state;
    transfers.revoke_all();
    host_pointers.untrack_all(log);
    mappings.end_watches(.., log);
    flushes.report_suspicions(log);
    state.drain();
    // Commands that are stuck behind a user event are not blamed if the exit interrupted a thread, since that thread
    // might have gone on to set the event.
    if !state.is_interrupted() {
        state.report_stuck_commands();
    }
    state.drain();
    let State { quarantine, callbacks, log, .. } = &mut **state;
    quarantine.report_late_uses(log);
    callbacks.report_panics(log);
    if let Some(ending) = leaks {
        state.report_leaks(ending);
    }
}

/// Fails the test if there is a defect among its findings, and otherwise prints its hazards.
#[track_caller]
pub(crate) fn require_no_defect(findings: &[Finding]) {
    assert!(!findings.iter().any(Finding::is_defect), "the simulator has {}", listed(findings));
    print_hazards(findings);
}

/// Prints the hazards of a test that passes. They go straight to stderr, since the test harness would hide what
/// `eprintln!` prints in such a test.
fn print_hazards(findings: &[Finding]) {
    for hazard in findings.iter().filter(|finding| finding.grade() == Grade::Hazard) {
        _ = io::stderr().write_all(format!("{hazard}\n\n").as_bytes());
    }
}

fn listed(findings: &[Finding]) -> String {
    let reports: String = findings.iter().map(|finding| format!("\n\n{finding}")).collect();
    match findings.len() {
        0 => "no findings".into(),
        1 => format!("1 finding:{reports}\n"),
        count => format!("{count} findings:{reports}\n"),
    }
}

impl Default for Simulator {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        let findings = unlisted(self.baseline.as_ref(), self.close());
        if !std::thread::panicking() {
            require_no_defect(&findings);
        } else if !findings.is_empty() {
            // The findings are printed because they are the likeliest cause of the panic that is in progress.
            eprintln!("the simulator has {}", listed(&findings));
        }
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Simulator").finish_non_exhaustive()
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Builder").field("seed", &self.settings.seed).finish_non_exhaustive()
    }
}

static_assertions::assert_impl_all!(Simulator: Send, Sync);
