//! The missing-flush check: finds a host that awaits a command which no driver is obliged to start.
//!
//! A command may stay in its queue until that queue is flushed, by `clFlush`, a blocking call, a wait for one of its
//! events or its release. The simulator leaves it there too. If the host awaits it all the same, by polling, through a
//! callback or from another queue, the simulator reports that and flushes the queue, so that the program goes on.
//!
//! Another thread may have been about to flush. So in a process with several threads the finding is only a *suspicion*
//! at first, and is dropped if another thread does flush that queue.

use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use clrig::raw::Entry;

use super::state::State;
use crate::core::order::{Command, Polls, REACTION};
use crate::host::threads;
use crate::report::{Finding, HostCall, Kind};

/// A host that polls this often is waiting, and not just having a look.
const MOST_POLLS: u32 = 200;
/// So is one that polls this often over this time.
const SLOW_POLLING: (u32, Duration) = (5, Duration::from_millis(700));

impl State {
    /// Checks the commands that a blocking call waits for, whose own queues it has flushed.
    pub(super) fn check_wait(&mut self, commands: &[Arc<Command>], call: HostCall) {
        if let Some(unflushed) = self.culprit(commands) {
            let finding = self.missing_flush(&format!("{} waits, through a wait list, for", call.entry), &unflushed);
            self.suspect(&unflushed, finding.called_by(call));
        }
    }

    /// Counts a poll of a command. If it is held back for want of a flush and the host keeps asking, it is flushed.
    pub fn check_poll(&mut self, command: &Arc<Command>, call: HostCall) {
        let polled = std::slice::from_ref(command);
        if !command.is_unflushed() && self.graph.unflushed(polled).is_empty() {
            return;
        }
        // Nothing could start a command that a user event holds up, so polling it shows nothing.
        if self.graph.has_unset_user_event() && !self.graph.blockers(polled).is_empty() {
            return self.submit_with_dependencies(polled);
        }
        // The counts of the commands that have ended are dropped, so that they do not pile up.
        while self.flushes.polls.first_key_value().is_some_and(|(&oldest, _)| oldest.tick < self.graph.horizon()) {
            self.flushes.polls.pop_first();
        }
        let (newest, now) = (self.graph.newest(), Instant::now());
        let polls = self.flushes.polls.entry(command.id).or_insert(Polls { count: 0, newest, idle: (0, now) });
        if std::mem::replace(&mut polls.newest, newest) != newest {
            polls.idle = (0, now);
        }
        (polls.count, polls.idle.0) = (polls.count + 1, polls.idle.0 + 1);
        let is_slow = polls.idle.0 >= SLOW_POLLING.0 && now - polls.idle.1 >= SLOW_POLLING.1;
        if polls.count < MOST_POLLS && !is_slow {
            return;
        }
        let is_stuck = is_slow || polls.idle.0 >= MOST_POLLS / 2;
        if let Some(unflushed) = self.culprit(polled).filter(|_| is_stuck) {
            let how =
                if unflushed.id == command.id { "keeps polling" } else { "keeps polling a command that waits for" };
            let finding = self.missing_flush(&format!("{} {how}", call.entry), &unflushed);
            self.suspect(&unflushed, finding.called_by(call));
        }
        self.submit_with_dependencies(polled);
    }

    /// Flushes all queues for the sake of callbacks. The host `is_stuck` if all its threads wait, and `is_silent` if it
    /// has made no call for a while.
    pub(super) fn flush_for_callbacks(&mut self, is_stuck: bool, is_silent: bool) {
        let awaited = self.callbacks.listened_to();
        let unflushed = self.culprit(&awaited).filter(|unflushed| {
            (is_stuck || is_silent) && self.graph.blockers(std::slice::from_ref(unflushed)).is_empty()
        });
        let start = Instant::now();
        self.flush_queue(None);
        let Some(unflushed) = unflushed else { return };
        if is_stuck {
            let finding = self.missing_flush("every thread is waiting for a callback that needs", &unflushed);
            self.log.add(finding.of_command(&unflushed));
            self.flushes.awaits_callbacks = true;
        } else if start.elapsed() < REACTION {
            let finding = never_flushed("the host seems to be waiting for a callback that needs", &unflushed)
                .hazard()
                .note("this is harmless if the host was busy with other work, and flushes or waits after that");
            self.flushes.reaction = Some((Instant::now(), Box::new(finding.of_command(&unflushed))));
        }
    }

    /// Finds the latest command that is not flushed, among these and all that they wait for. The specification asks for
    /// no flush on behalf of a semaphore.
    fn culprit(&self, commands: &[Arc<Command>]) -> Option<Arc<Command>> {
        let mut unflushed = self.graph.unflushed(commands);
        unflushed.pop().filter(|last| {
            unflushed.iter().chain([last]).all(|command| command.call.entry != Entry::EnqueueSignalSemaphores)
        })
    }

    fn missing_flush(&self, deed: &str, unflushed: &Command) -> Finding {
        let finding = never_flushed(deed, unflushed);
        match self.forgiven.missing_flush {
            true => finding.hazard().note("this is harmless here, since this driver starts commands by itself"),
            false => finding,
        }
    }

    fn suspect(&mut self, unflushed: &Command, finding: Finding) {
        let finding = finding.also(format!("the command was enqueued by {}", unflushed.call), unflushed.call);
        let (queue, waiter) = (unflushed.queue.unwrap_or_default(), thread::current().id());
        let is_same = |(its_queue, its_waiter, known): &&mut (u64, ThreadId, Finding)| {
            (*its_queue, *its_waiter) == (queue, waiter) && known.cause == finding.cause
        };
        match self.flushes.suspicions.iter_mut().find(is_same) {
            Some((.., known)) => known.count += 1,
            None if threads::count() == Some(1) => self.log.add(finding),
            None => self.flushes.suspicions.push((queue, waiter, finding)),
        }
    }
}

fn never_flushed(deed: &str, unflushed: &Command) -> Finding {
    Finding::on_host(Kind::MissingFlush, deed, format!("{deed} {unflushed}, and that queue has not been flushed"))
        .note("a driver such as Mali's never starts the command: call clFlush on its queue first")
}
