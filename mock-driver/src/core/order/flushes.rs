//! What the check for missing flushes remembers of the host's polls and waits.

use std::collections::BTreeMap;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::command::{CommandId, Tick};
use crate::report::{Finding, Log};

/// A host that was silent, and that stirs within this time of a callback, was waiting for it.
pub const REACTION: Duration = Duration::from_millis(200);

/// The polls of one command that is held back.
pub struct Polls {
    pub count: u32,
    /// The tick of the newest command at the last poll, and the number and the start of the polls since it changed. A
    /// host that still enqueues is not stuck, since drivers flush a queue that fills up.
    pub newest: Tick,
    pub idle: (u32, Instant),
}

#[derive(Default)]
pub struct Flushes {
    pub polls: BTreeMap<CommandId, Polls>,
    /// Each suspicion, with the queue that was not flushed and the thread that waited.
    pub suspicions: Vec<(u64, ThreadId, Finding)>,
    /// The hazard to report if the host stirs soon after this time.
    pub reaction: Option<(Instant, Box<Finding>)>,
    /// Whether the host has been found to await a callback that needs a flush.
    pub awaits_callbacks: bool,
}

impl Flushes {
    /// Records that the calling thread flushes a queue.
    #[inline]
    pub fn note_flush(&mut self, queue: u64) {
        self.suspicions.retain(|&(unflushed, waiter, _)| unflushed != queue || waiter == thread::current().id());
    }

    /// Records that the host makes a call or ends.
    #[inline]
    pub fn note_stirring(&mut self, log: &mut Log) {
        if let Some((_, finding)) = self.reaction.take().filter(|(since, _)| since.elapsed() < REACTION) {
            self.awaits_callbacks = true;
            log.add(*finding);
        }
    }

    /// Reports the suspicions that no thread has cleared.
    pub fn report_suspicions(&mut self, log: &mut Log) {
        self.note_stirring(log);
        log.add_all(self.suspicions.drain(..).map(|(.., finding)| finding));
    }
}
