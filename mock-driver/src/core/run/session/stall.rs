//! Decides when to stop hoping that another thread will set a user event or signal a semaphore.

use std::time::{Duration, Instant};

use crate::host::threads::{self, Standstill};

/// How long to wait while some other thread may still act. It is long because it serves only to explain a hang in the
/// end.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// How long every thread must have been waiting before that counts as a deadlock. A thread that waits in another
/// simulator may be about to go on.
const CONFIRMATION: Duration = Duration::from_secs(1);

/// A stretch of time in which a simulator has made no progress.
pub struct Stall {
    since: Instant,
    progress: u64,
    /// What the threads were waiting for when all of them were last seen waiting, and since when that has been so.
    standstill: Option<(Standstill, Instant)>,
}

impl Stall {
    /// Starts the clock. `progress` is any number that changes when something happens.
    pub fn begin(progress: u64) -> Self {
        Self { since: Instant::now(), progress, standstill: None }
    }

    /// Gives how long the stall has lasted. If `progress` has changed, the stall begins anew.
    pub fn length(&mut self, progress: u64) -> Duration {
        if progress != self.progress {
            *self = Self::begin(progress);
        }
        self.since.elapsed()
    }

    /// Gives the reason why the stall will never end, once that is known. It must be called again and again, since it
    /// compares the threads with how they were before.
    pub fn why_endless(&mut self, timeout: Option<Duration>, main_thread_has_work: bool) -> Option<String> {
        let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT);
        if self.since.elapsed() >= timeout {
            return Some(format!("no other thread changed that within the time-out of {timeout:?}"));
        }
        self.has_stood_still(CONFIRMATION, main_thread_has_work).then(|| EVERY_THREAD_WAITS.into())
    }

    /// Tells whether every thread has been waiting for this long. It too must be called again and again.
    pub fn has_stood_still(&mut self, time: Duration, main_thread_has_work: bool) -> bool {
        let now = threads::standstill(main_thread_has_work);
        let earlier = self.standstill.take().filter(|(earlier, _)| Some(earlier) == now.as_ref());
        self.standstill = earlier.or(now.map(|now| (now, Instant::now())));
        self.standstill.as_ref().is_some_and(|(_, since)| since.elapsed() >= time)
    }
}

/// The note for a deadlock in which no thread of the program can act.
pub const EVERY_THREAD_WAITS: &str = "every thread of the program is waiting, so none can change that";
