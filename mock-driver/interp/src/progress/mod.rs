//! The progress check, which ends the loops that would never end and lets the others run.
//!
//! A fixed limit on steps would stop a long kernel that is correct, or else wait long for one that hangs. No analysis
//! of the source knows every way of writing a counter either. So each *run* of a loop, from its entry to its exit, is
//! judged by the values that it computes:
//!
//! 1. If all that [decides](ExitInputs) its end comes back to an earlier state, it never ends, and is reported at once.
//!    Each time that the run has doubled in length, a state is kept, and the next few iterations are compared with it.
//! 2. If it is [counting towards a bound](distance), it goes on for as long as it likes. Twice in each budget, a
//!    *probe* watches the comparisons that one work-item makes for a few iterations.
//! 3. Any other run is ended when it has used up the [`Budget`].
//!
//! A short run costs only the counting of its iterations. The third rule can be wrong: a very long loop that would end
//! without counting, such as a search along a list, needs a higher budget.

mod distance;
mod status;
mod watch;

use std::sync::atomic::Ordering;

use crate::access::Objects;
use crate::defect::{Cause, DefectKind};
use crate::launch::{Abort, Budget, LaunchContext, Observer};
use crate::plan::ExitInputs;
use crate::worker::{Frame, Worker};
use status::Reporter;
pub(crate) use watch::Test;
use watch::{FIRST_STATE, Watch};

/// The steps from one look at [`LaunchContext::interrupt`] to the next.
const POLL_INTERVAL: u64 = 1 << 20;
/// The iterations that the budget pays for however long each is, since an iteration may hold loops that are counting.
const LEAST_ITERATIONS: u64 = 256;

/// What is known of the running batch's progress.
pub(crate) struct Progress<'a> {
    /// The most that one iteration takes from the budget.
    iteration_cost: u64,
    /// The steps between probes.
    probe_interval: u64,
    pub runs: Runs<'a>,
    /// The batch's steps when any loop last ended an iteration.
    latest_iteration: u64,
    /// The batch's steps at which the budget and the interrupt are next looked at.
    next_poll: u64,
    /// Whether comparisons and branches must be shown to [`Self::observe`].
    pub is_probing: bool,
    /// Whether a loop that would never end is left in `verdict`, since another sub-group may yet end it.
    pub defers: bool,
    pub verdict: Option<Verdict>,
    pub reporter: Reporter<'a>,
}

/// The finding that a loop would never end.
pub(crate) struct Verdict {
    site: u32,
    cause: Cause,
    /// Whether it is the first about this run of the loop.
    pub is_new: bool,
}

impl Verdict {
    /// Reports every running lane, and ends the launch.
    pub fn report(self, worker: &mut Worker) -> Result<(), Abort> {
        worker.report_lanes(DefectKind::NoProgress, self.site, |_, _| Some(self.cause.clone()));
        Err(Abort::NoProgress)
    }
}

/// The runs that have ended at least one iteration, the innermost last.
pub(crate) type Runs<'a> = Vec<Run<'a>>;

/// One run of a loop.
pub(crate) struct Run<'a> {
    /// How many calls deep the loop is, and the block that ends its iterations.
    position: (usize, usize),
    iterations: u64,
    /// The batch's steps when the latest iteration ended.
    iteration_ended: u64,
    /// What the run has taken from the budget.
    spent: u64,
    /// What it will have spent when it is next looked at.
    next_look: u64,
    watch: Option<Box<Watch<'a>>>,
    has_verdict: bool,
}

impl Run<'_> {
    fn new(position: (usize, usize), steps: u64, probe_interval: u64) -> Self {
        let next_look = FIRST_STATE.min(probe_interval);
        Self { position, iterations: 0, iteration_ended: steps, spent: 0, next_look, watch: None, has_verdict: false }
    }
}

impl<'a> Progress<'a> {
    pub fn new(budget: Budget, observer: Observer<'a>) -> Self {
        let (iteration_cost, probe_interval) = match budget {
            Budget::Stalling(steps) => ((steps / LEAST_ITERATIONS).max(1), steps / 2),
            Budget::Total(_) => (u64::MAX, u64::MAX),
        };
        let ((runs, latest_iteration, next_poll, is_probing), reporter) = (Default::default(), Reporter::new(observer));
        let (defers, verdict) = (false, None);
        Self {
            iteration_cost,
            probe_interval,
            runs,
            latest_iteration,
            next_poll,
            is_probing,
            defers,
            verdict,
            reporter,
        }
    }

    pub fn begin_batch(&mut self, launch: &LaunchContext) -> Result<(), Abort> {
        self.runs.clear();
        self.latest_iteration = 0;
        self.schedule_poll(launch, 0)
    }

    /// Forgets the runs of a routine that has returned to a caller which is `depth` calls deep.
    #[inline]
    pub fn return_to(&mut self, depth: usize) {
        while self.runs.pop_if(|run| run.position.0 > depth).is_some() {}
    }

    fn schedule_poll(&mut self, launch: &LaunchContext, steps: u64) -> Result<(), Abort> {
        self.next_poll = match launch.budget {
            Budget::Stalling(_) => steps + POLL_INTERVAL,
            Budget::Total(most) => most.min(steps + POLL_INTERVAL),
        };
        let is_ended = launch.interrupt.load(Ordering::Relaxed) || launch.abandoned.load(Ordering::Relaxed);
        if is_ended { Err(Abort::Interrupted) } else { Ok(()) }
    }

    /// Makes the run at this position the innermost. Lanes can enter a loop again only by the backward edge of a later
    /// block, so a run has ended exactly if such a block has run.
    #[inline(never)]
    fn enter(&mut self, position: (usize, usize), steps: u64) {
        while self.runs.pop_if(|run| run.position.0 == position.0 && run.position.1 < position.1).is_some() {}
        if self.runs.last().is_none_or(|run| run.position != position) {
            self.runs.push(Run::new(position, steps, self.probe_interval));
        }
    }

    /// Counts an iteration of the loop that ends in the frame's block.
    #[inline(always)]
    pub fn end_iteration(&mut self, worker: &mut Worker, objects: &Objects, frame: &Frame<'a>) -> Result<(), Abort> {
        let (position, steps) = ((worker.control.callers.len(), frame.block), worker.control.steps);
        if self.runs.last().is_none_or(|run| run.position != position) {
            self.enter(position, steps);
        }
        self.latest_iteration = steps;
        let Some(run) = self.runs.last_mut() else { return Ok(()) };
        run.iterations += 1;
        run.spent += (steps - run.iteration_ended).min(self.iteration_cost);
        run.iteration_ended = steps;
        if run.spent >= run.next_look {
            self.look_at_run(worker, objects, frame)?;
        }
        self.check_budget(worker, frame.routine.blocks[frame.block].site)
    }

    /// Looks at the interrupt and at the steps taken, if that is due. It is called at each call and each iteration.
    #[inline(always)]
    pub fn check_budget(&mut self, worker: &mut Worker, site: u32) -> Result<(), Abort> {
        if worker.control.steps <= self.next_poll { Ok(()) } else { self.poll(worker, site) }
    }

    #[cold]
    fn poll(&mut self, worker: &mut Worker, site: u32) -> Result<(), Abort> {
        let (taken, steps) = match worker.launch.budget {
            Budget::Stalling(most) => (worker.control.steps - self.latest_iteration, most),
            Budget::Total(most) => (worker.control.steps, most),
        };
        if taken > steps {
            return Verdict { site, cause: Cause::OverBudget { steps }, is_new: true }.report(worker);
        }
        self.reporter.poll(worker);
        self.schedule_poll(worker.launch, worker.control.steps)
    }

    /// Applies the first two rules to the innermost run, which has become long.
    #[cold]
    fn look_at_run(&mut self, worker: &mut Worker, objects: &Objects, frame: &Frame<'a>) -> Result<(), Abort> {
        let Some(run) = self.runs.last_mut() else { return Ok(()) };
        let block = &frame.routine.blocks[frame.block];
        let watch = run.watch.get_or_insert_with(|| {
            let inputs = block.exit_inputs.get_or_init(|| Box::new(ExitInputs::of(&frame.routine.blocks, frame.block)));
            Box::new(Watch::new(inputs, run.position, worker.control.steps, self.probe_interval))
        });
        let cause = if watch.has_repeated(worker, objects, run.iterations, run.spent) {
            Cause::RepeatingLoop
        } else if watch.has_stalled(worker, run.iterations, run.spent, self.probe_interval, self.iteration_cost) {
            Cause::StalledLoop { steps: self.probe_interval * 2 }
        } else {
            self.is_probing |= watch.is_probing();
            run.next_look = watch.next_look();
            return Ok(());
        };
        let verdict = Verdict { site: block.site, cause, is_new: !run.has_verdict };
        if !self.defers {
            return verdict.report(worker);
        }
        *run = Run { has_verdict: true, ..Run::new(run.position, worker.control.steps, self.probe_interval) };
        self.verdict = Some(verdict);
        Ok(())
    }

    /// Shows a comparison to each probe.
    #[cold]
    pub fn observe(&mut self, worker: &Worker, test: Test) {
        self.is_probing = false;
        for run in &mut self.runs {
            if let Some(watch) = run.watch.as_mut().filter(|watch| watch.is_probing()) {
                self.is_probing = true;
                watch.observe(worker, test, run.iterations);
            }
        }
    }
}
