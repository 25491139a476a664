//! Calls the host's callbacks.
//!
//! Callbacks run on a thread of their own, the *notifier*, which exists only while some are pending. If the thread that
//! flushes called them, a program that holds a lock across the flush and takes it in the callback would hang. The
//! notifier also watches for deadlocks, because a program that awaits a callback is not inside any call that could
//! notice one.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use clrig::raw::simulated::CallbackPanic;

use super::guard::{Guarded, PATIENCE, POLL_INTERVAL, StateGuard};
use super::stall::Stall;
use crate::core::order::Command;
use crate::core::run::callbacks::DueCallback;
use crate::host::threads::PassiveThread;
use crate::report::{Finding, Kind};

/// How long a command with a callback is left unflushed before the simulator assumes that the host will not flush it,
/// and does so itself. It is no round number, so that a host which sleeps is unlikely to wake just after it.
const FLUSH_GRACE: Duration = Duration::from_millis(730);
/// The grace is cut short once every thread has been waiting for this long.
const STANDSTILL: Duration = Duration::from_millis(150);
/// The least time that the end of a test gives callbacks to return.
const FINAL_PATIENCE: Duration = Duration::from_secs(30);

impl StateGuard<'_> {
    /// Starts the notifier if there is work for it and it is not running.
    #[cold]
    pub(super) fn start_notifier(&mut self) {
        let has_work = self.callbacks.due_count() > 0 || self.has_unflushed_listeners() || self.may_watch();
        if has_work && self.guarded().threads.notifier.is_none() {
            let shared = self.shared.clone();
            let notify = move || shared.visit().into_iter().for_each(StateGuard::notify_until_idle);
            // If no thread can be started, the next call tries again.
            let spawned = thread::Builder::new().name("clrig callbacks".into()).spawn(notify);
            self.guarded().threads.notifier = spawned.ok().map(|notifier| notifier.thread().id());
        }
    }

    pub(super) fn has_unflushed_listeners(&self) -> bool {
        self.callbacks.has_listeners() && self.graph.has_unflushed()
    }

    /// Tells whether there are callbacks that the program may still be awaiting.
    fn may_watch(&mut self) -> bool {
        self.callbacks.has_listeners() && !self.is_exiting && !self.is_closed()
    }

    /// Runs the notifier's main loop, which ends when no callback is due or awaited.
    fn notify_until_idle(mut self) {
        let mut idle_since = Instant::now();
        let mut stall = Stall::begin(0);
        loop {
            if let Some(DueCallback { callback, ended, holds }) = self.callbacks.next_due() {
                self.learn(ended);
                let now = self.graph.tick();
                self.thread_order.tell_all(now);
                self.guarded().threads.is_notifying = true;
                let panics = self.unlocked(|| CallbackPanic::caught_in(callback));
                self.callbacks.add_panics(panics);
                self.guarded().threads.is_notifying = false;
                for held in holds {
                    self.objects.drop_hold(held);
                }
                idle_since = Instant::now();
            } else if !self.has_unflushed_listeners() {
                if !self.may_watch() {
                    self.guarded().threads.notifier = None;
                    return;
                }
                self.watch_listeners(&mut stall);
                idle_since = Instant::now();
            } else if self.await_flush(idle_since, &mut stall) {
                continue;
            } else {
                idle_since = Instant::now();
            }
            self.publish();
        }
    }

    /// Gives the host a little more time to flush the commands that callbacks wait for, and tells whether it did so.
    /// When the time is up, it flushes them itself.
    fn await_flush(&mut self, idle_since: Instant, stall: &mut Stall) -> bool {
        let _passive = PassiveThread::begin();
        let silence = stall.length(self.guarded().threads.turns + self.graph.ended_count());
        let is_stuck = silence >= POLL_INTERVAL && stall.has_stood_still(STANDSTILL, self.shared.is_of_main_thread);
        // A host that is known to await callbacks without a flush is not made to wait long each time.
        let grace = if self.flushes.awaits_callbacks { POLL_INTERVAL / 10 } else { FLUSH_GRACE };
        let rest = grace.checked_sub(idle_since.elapsed()).filter(|_| !is_stuck);
        match rest {
            Some(rest) => self.sleep(rest.min(POLL_INTERVAL)),
            None => self.flush_for_callbacks(is_stuck, silence >= FLUSH_GRACE / 2),
        }
        rest.is_some()
    }

    /// Sleeps a little, and fails the user events that callbacks wait for if nothing will ever set them.
    fn watch_listeners(&mut self, stall: &mut Stall) {
        let _passive = PassiveThread::begin();
        self.guarded().threads.is_watching = true;
        self.doze(POLL_INTERVAL);
        self.guarded().threads.is_watching = false;
        let Guarded { state, threads, .. } = self.guarded();
        // A program that keeps making calls is doing more than awaiting a callback. A thread that is blocked in a wait
        // looks for a deadlock itself.
        let is_quiet = stall.length(threads.turns + state.graph.ended_count()) >= PATIENCE;
        if !is_quiet || !threads.blocked.is_empty() || !self.may_watch() {
            return;
        }
        let commands = self.callbacks.listened_to();
        let mut blockers = self.graph.blockers(&commands);
        // A callback on a user event that was released unset is never called, and no command is held up by that.
        blockers.retain(|blocker| !blocker.is_abandoned() || !self.callbacks.is_listening_to(blocker.id));
        if let Some((blocker, reason)) = self.why_hopeless(blockers, stall) {
            let message = format!("a callback can never be called: it waits for {}", blocker.obstacle());
            let mut finding = Finding::on_host(Kind::Deadlock, &message, &message).note(reason);
            let is_held_up = |command: &&Arc<Command>| {
                self.graph.blockers(std::slice::from_ref(command)).iter().any(|other| other.id == blocker.id)
            };
            if let Some(call) = commands.iter().find(is_held_up).and_then(|held| self.callbacks.registration(held.id)) {
                let what = if call.is_from_safe_api() { "callback, or the future that needs it," } else { "callback" };
                finding = finding.also(format!("the {what} was set up by {call}"), call);
            }
            self.break_deadlock(&commands, finding);
        }
    }

    /// Destroys what a release has left unused, and gives any destructor callbacks the time to return.
    pub fn await_destructors(&mut self) {
        let due = self.callbacks.due_count();
        self.destroy_unused();
        if self.callbacks.due_count() > due {
            self.await_callbacks();
        }
    }

    /// Gives the callbacks that are due the time to return. The specification does not promise that they have returned
    /// when a wait does, but programs count on it.
    pub(super) fn await_callbacks(&mut self) {
        self.publish();
        let mut start = None;
        loop {
            let Guarded { state, threads, .. } = self.guarded();
            let is_pending = threads.is_notifying || state.callbacks.due_count() > 0;
            if !is_pending || threads.is_impatient || threads.notifier == Some(thread::current().id()) {
                return;
            }
            match PATIENCE.checked_sub(start.get_or_insert_with(Instant::now).elapsed()) {
                Some(rest) => self.sleep(rest),
                None => threads.is_impatient = true,
            }
        }
    }

    /// Runs every command that can run, and the callbacks too, which may enqueue more. This does not count as a wait by
    /// the host.
    pub fn drain(&mut self) {
        let start = Instant::now();
        loop {
            self.flush_queue(None);
            self.publish();
            let Guarded { state, threads, .. } = self.guarded();
            let is_pending = threads.is_notifying || state.callbacks.due_count() > 0;
            let is_own = threads.notifier == Some(thread::current().id());
            let is_late = start.elapsed() > state.settings.deadlock_timeout.unwrap_or_default().max(FINAL_PATIENCE);
            if !is_pending || is_own || is_late || state.is_interrupted() {
                return;
            }
            self.sleep(POLL_INTERVAL);
        }
    }
}
