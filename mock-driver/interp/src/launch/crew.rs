//! Shares the work of one launch among threads.
//!
//! The threads last only as long as the launch. A resident pool would be counted by the deadlock check, and would not
//! survive `fork`.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use super::processor::Processor;

/// The least work for which another thread is started. Starting and joining one takes about a third of this.
const WORK_PER_THREAD: Duration = Duration::from_micros(100);
/// A launch runs for this long before its pace is believed.
const LEAST_SAMPLE: Duration = Duration::from_micros(10);
/// A claim takes the units that are left, divided by this for each thread.
const CLAIMS_PER_THREAD: usize = 8;

/// The threads of this process that are running kernels.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// How much of the host a launch may use. It changes neither results nor findings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// The most threads. Without a number, a launch may take the cores that no other launch of the process is using.
    pub threads: Option<usize>,
    /// Whether even the smallest launch is shared among threads and compiled, as tests of those paths need.
    pub is_eager: bool,
}

impl Effort {
    /// Returns how many more threads a running launch may start now.
    pub(crate) fn spare_threads(self) -> usize {
        static CORES: AtomicUsize = AtomicUsize::new(0);
        if let Some(threads) = self.threads {
            return threads.saturating_sub(1);
        }
        if CORES.load(Relaxed) == 0 {
            CORES.store(thread::available_parallelism().map_or(1, usize::from), Relaxed);
        }
        CORES.load(Relaxed).saturating_sub(RUNNING.load(Relaxed))
    }
}

/// Counts a thread as running a kernel, until it is dropped.
pub(crate) struct Running(());

impl Running {
    pub fn begin() -> Self {
        RUNNING.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Relaxed);
    }
}

/// The threads that work through some numbered *units* of a launch, such as its batches.
pub struct Crew {
    units: Range<usize>,
    effort: Effort,
    next: AtomicUsize,
    threads: AtomicUsize,
    pub(crate) is_stopped: AtomicBool,
}

impl Crew {
    /// Makes a crew that so far has only the calling thread.
    pub fn new(units: Range<usize>, effort: Effort) -> Self {
        let (next, threads) = (units.start.into(), 1.into());
        Self { units, effort, next, threads, is_stopped: false.into() }
    }

    /// Takes the next units for the calling thread. The claims grow smaller, so that all threads end together.
    pub fn claim(&self) -> Option<Range<usize>> {
        let parts = CLAIMS_PER_THREAD * self.threads.load(Relaxed);
        let after = |first: usize| (first < self.units.end).then(|| first + (self.units.end - first).div_ceil(parts));
        let first = self.next.fetch_update(Relaxed, Relaxed, after).ok()?;
        Some(first..after(first)?)
    }

    /// Returns about what share of all units has ended, given how many the leading thread has ended.
    pub fn share_done(&self, ended: usize) -> f64 {
        let claimed = self.next.load(Relaxed);
        claimed.min(self.units.start + ended * self.threads.load(Relaxed)) as f64 / self.units.end as f64
    }

    fn unclaimed(&self) -> usize {
        self.units.end - self.next.load(Relaxed)
    }

    /// Tells all threads that their work will be thrown away.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// Whether [`Self::stop`] has been called.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    /// Runs `lead` on this thread, and `help` on each other. Returns their results, with that of `lead` first.
    ///
    /// `lead` is given a function to call now and then, with the number of units that it has ended. That starts the
    /// other threads, once the work that is left would pay for them.
    pub fn work<R: Send>(&self, lead: impl FnOnce(&mut dyn FnMut(usize)) -> R, help: impl Fn() -> R + Sync) -> Vec<R> {
        let (began, help) = (Instant::now(), &help);
        thread::scope(|scope| {
            let mut helpers = Vec::new();
            let mut review = |ended: usize| {
                let wanted = self.helpers_wanted(began.elapsed(), ended).saturating_sub(helpers.len());
                let allowed = match self.effort {
                    _ if wanted == 0 => 0,
                    Effort { threads: Some(most), .. } => most.saturating_sub(1 + helpers.len()),
                    effort => effort.spare_threads(),
                };
                for _ in 0..wanted.min(allowed) {
                    let (running, taken) = (Running::begin(), Processor::current());
                    let work = move || {
                        let _running = running;
                        taken.leave();
                        help()
                    };
                    // If the system has no more threads to give, those that there are do all the work.
                    helpers.extend(thread::Builder::new().name("clrig".into()).spawn_scoped(scope, work));
                    // A thread that is queued behind this one must run before it can leave.
                    thread::yield_now();
                }
                self.threads.store(1 + helpers.len(), Relaxed);
            };
            if self.effort.is_eager {
                review(0);
            }
            let own = lead(&mut review);
            let joined = helpers.into_iter().map(|helper| helper.join());
            let others = joined.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            [own].into_iter().chain(others).collect()
        })
    }

    fn helpers_wanted(&self, elapsed: Duration, ended: usize) -> usize {
        let left = elapsed.as_secs_f64() / ended.max(1) as f64 * (self.units.len() - ended) as f64;
        let paid_for = match self.effort.is_eager {
            true => usize::MAX,
            false if elapsed < LEAST_SAMPLE => 0,
            false => (left / WORK_PER_THREAD.as_secs_f64()) as usize,
        };
        paid_for.min(self.unclaimed())
    }
}

/// Spaces out the tries of something that may go on failing for a kernel, so that little is wasted on them.
#[derive(Debug, Default)]
pub struct Backoff {
    failures: u32,
    /// The chances that are still to be passed up.
    pause: u32,
}

impl Backoff {
    /// Whether to try now.
    pub fn is_due(&mut self) -> bool {
        let is_due = self.pause == 0;
        self.pause = self.pause.saturating_sub(1);
        is_due
    }

    /// Notes how a try ended.
    pub fn note(&mut self, has_succeeded: bool) {
        self.failures = if has_succeeded { self.failures.saturating_sub(1) } else { (self.failures + 1).min(8) };
        self.pause = if has_succeeded { 0 } else { (1 << self.failures) - 2 };
    }
}
