//! The public [`Simulator`]: how a test takes its findings and ends it.

use std::sync::Arc;
use std::{fmt, thread};

use clrig::Cl;
use clrig::raw::Driver;

use crate::api::{Answers, SimulatedDriver};
use crate::baseline::{Baseline, unlisted};
use crate::core::run::{Ending, Settings, SharedState, State, StateGuard};
use crate::harness::coverage;
use crate::harness::output::{self, listed, print_hazards};
use crate::harness::replay::Replay;
use crate::host::at_exit::Registration;
use crate::report::{Coverage, Finding, Grade, Kind};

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
/// the [hazards](Grade::Hazard) that the test has not taken are printed to stderr. The reasons for rejected calls are
/// printed too, where the test harness shows them only if the test fails.
///
/// A simulator that is never dropped, such as one in a `static`, is checked when the process ends. If it has a defect
/// that no one has taken, the defect is printed and the process exits with status 101. Leaks do not count there, since
/// an object in a `static` cannot be released.
pub struct Simulator {
    pub(crate) shared: Arc<SharedState>,
    pub(crate) baseline: Option<Baseline>,
    answers: Arc<Answers>,
    at_exit: Option<Registration>,
}

impl Simulator {
    /// Makes a simulator that is not checked when the process ends.
    pub(crate) fn with(settings: Settings, answers: Arc<Answers>, baseline: Option<Baseline>) -> Self {
        Self { shared: SharedState::new(settings), answers, baseline, at_exit: None }
    }

    /// Has the simulator checked when the process ends, unless it is dropped before that.
    pub(crate) fn checked_at_exit(mut self) -> Self {
        let (undropped, baseline) = (self.shared.clone(), self.baseline.clone());
        self.at_exit = Some(Registration::new(move || {
            let findings = unlisted(baseline.as_ref(), check_at_exit(&undropped, None)?);
            let has_defect = findings.iter().any(Finding::is_defect);
            if !has_defect {
                print_hazards(&findings);
            }
            let report =
                has_defect.then(|| format!("error: a simulator that was never dropped has {}", listed(&findings)));
            // The process may have saved its coverage before this simulator added to it.
            [report, coverage::save()].into_iter().flatten().reduce(|report, error| report + &error)
        }));
        self
    }

    /// Returns the safe API, with this simulator as its driver.
    pub fn cl(&self) -> Cl {
        Cl::new(self.driver())
    }

    /// Returns the simulator as a driver, whose C functions can be called directly or wrapped in a layer.
    pub fn driver(&self) -> Arc<dyn Driver> {
        Arc::new(SimulatedDriver(self.shared.clone(), self.answers.clone()))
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
    /// [`Builder::capture_printf`](crate::Builder::capture_printf) was set.
    pub fn take_printf(&self) -> String {
        String::from_utf8_lossy(&self.drained().printf.take()).into_owned()
    }

    /// Runs the commands that can run, and returns the coverage of every program that has been built so far.
    ///
    /// The coverage is empty unless [`Builder::coverage`](crate::Builder::coverage) was set.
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
        self.close_as(Some(Ending::Test))
    }

    /// Ends the replay of a process, and gives its findings. Leaks count only if the process came to its end.
    #[doc(hidden)]
    pub fn finish_replay(self, has_ended: bool) -> Vec<Finding> {
        unlisted(self.baseline.as_ref(), self.close_as(has_ended.then_some(Ending::Process)))
    }

    fn close_as(&self, leaks: Option<Ending>) -> Vec<Finding> {
        let Some(mut state) = self.shared.visit() else { return Vec::new() };
        if !state.is_closed() {
            run_final_checks(&mut state, leaks);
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
    coverage::add(|| state.coverage.total());
}

/// Fails the test if there is a defect among its findings, and otherwise prints its hazards.
#[track_caller]
pub(crate) fn require_no_defect(findings: &[Finding]) {
    assert!(!findings.iter().any(Finding::is_defect), "the simulator has {}{}", listed(findings), replay());
    print_hazards(findings);
}

/// Gives the last lines of a report. There are none inside a helper that runs the test, which knows the command better.
/// The line is ended, since proptest puts a full stop after a message.
fn replay() -> String {
    if output::is_catching() { String::new() } else { format!("\n{}\n", Replay::of_this_test().line(&[])) }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        let mut findings = unlisted(self.baseline.as_ref(), self.close());
        if !thread::panicking() {
            require_no_defect(&findings);
            findings.retain(|finding| finding.grade() == Grade::Explanation);
        }
        // These are the likeliest cause of a panic that is in progress, or of an error that the test is returning.
        output::explain(&findings, thread::panicking(), replay);
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Simulator").finish_non_exhaustive()
    }
}

static_assertions::assert_impl_all!(Simulator: Send, Sync);
