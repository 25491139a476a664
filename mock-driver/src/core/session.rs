//! The simulator's lock, and all that involves more than one thread: waits, callbacks and `fork`.
//!
//! Callbacks run on a thread of their own, which exists only while some are pending. Were they called by the thread
//! that flushes, a program that holds a lock across the flush and takes it in the callback would hang.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use clrig::raw::Entry;
use clrig::raw::sys::CL_OUT_OF_RESOURCES;

use super::command::Command;
use super::error::{ClResult, Rejection};
use super::judge::RELEASED;
use super::profile::Profile;
use super::state::{Notification, Settings, State};
use crate::process;
use crate::report::{Finding, HostCall, Kind};

/// How often a blocked thread looks whether the others have ended.
const GLANCE: Duration = Duration::from_millis(50);
/// How long a command with a callback is left unflushed, before the simulator takes it that the host will not flush.
const FLUSH_GRACE: Duration = Duration::from_millis(100);
/// How long a call waits for callbacks, or for a lock after `fork`, neither of which need ever come.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Shared {
    guarded: Mutex<Guarded>,
    changed: Condvar,
    profile: Arc<Profile>,
    /// The process that the state belongs to; see [`process::generation`].
    generation: AtomicU64,
}

struct Guarded {
    state: State,
    threads: Threads,
    is_closed: bool,
}

#[derive(Default)]
struct Threads {
    /// What each blocked thread waits for.
    blocked: Vec<(ThreadId, Vec<Arc<Command>>)>,
    sleepers: usize,
    notifier: Option<ThreadId>,
    is_notifying: bool,
    /// A callback has been too slow once, perhaps waiting for its caller, so no call waits for callbacks any more.
    is_impatient: bool,
}

/// One thread's turn at the simulator.
pub struct Session<'a> {
    shared: &'a Arc<Shared>,
    guard: Option<MutexGuard<'a, Guarded>>,
    pub call: HostCall,
}

impl Shared {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (profile, generation) = (settings.profile.clone(), process::generation().into());
        let guarded = Guarded { state: State::new(settings), threads: Threads::default(), is_closed: false };
        Arc::new(Self { guarded: guarded.into(), changed: Condvar::new(), profile, generation })
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// `None` in the child of a `fork` that happened while another thread had the lock.
    pub fn enter<'a>(self: &'a Arc<Self>, call: HostCall) -> Option<Session<'a>> {
        let guard = if self.is_inherited() { self.adopt()? } else { self.lock() };
        Some(Session { shared: self, guard: Some(guard), call })
    }

    /// A turn for something other than a call of the host's.
    pub fn visit<'a>(self: &'a Arc<Self>) -> Option<Session<'a>> {
        self.enter(HostCall { entry: Entry::Finish, site: None })
    }

    /// A turn for a test, which has no error code to be given.
    pub fn inspect<'a>(self: &'a Arc<Self>) -> Session<'a> {
        self.visit().expect("the process forked while another thread was using the simulator")
    }

    /// Whether this is a forked child that has not used the simulator yet.
    pub fn is_inherited(&self) -> bool {
        self.generation.load(Relaxed) != process::generation()
    }

    fn lock(&self) -> MutexGuard<'_, Guarded> {
        self.guarded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the state over in a forked child. The parent's threads are gone, and its objects and findings are its own.
    #[cold]
    fn adopt(&self) -> Option<MutexGuard<'_, Guarded>> {
        let start = Instant::now();
        let mut guard = loop {
            match self.guarded.try_lock() {
                Ok(guard) => break guard,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) if !self.is_inherited() => return Some(self.lock()),
                Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => return None,
                Err(TryLockError::WouldBlock) => thread::sleep(GLANCE),
            }
        };
        if self.generation.swap(process::generation(), Relaxed) != process::generation() {
            guard.threads = Threads::default();
            guard.state.objects.excuse_all();
            guard.state.log.take(|_| true);
        }
        Some(guard)
    }
}

impl Deref for Session<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.guard.as_ref().expect("locked between waits").state
    }
}

impl DerefMut for Session<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.guarded().state
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if self.guard.is_some() && !thread::panicking() {
            self.publish();
        }
    }
}

impl Session<'_> {
    fn guarded(&mut self) -> &mut Guarded {
        self.guard.as_mut().expect("locked between waits")
    }

    pub fn is_closed(&mut self) -> bool {
        self.guarded().is_closed
    }

    pub fn close(&mut self) {
        self.guarded().is_closed = true;
    }

    /// Tidies up, and lets other threads know of what has changed.
    fn publish(&mut self) {
        self.destroy_unused();
        if !self.transfers.interference.is_empty() {
            self.report_interference();
        }
        if self.guarded().threads.sleepers > 0 {
            self.shared.changed.notify_all();
        }
        if !self.notifications.is_empty() || self.has_unflushed_listeners() {
            self.start_notifier();
        }
    }

    #[cold]
    fn start_notifier(&mut self) {
        if self.guarded().threads.notifier.is_none() {
            let shared = self.shared.clone();
            let notify = move || shared.visit().into_iter().for_each(Session::notify_until_idle);
            // If no thread is to be had, the next call tries again.
            let spawned = thread::Builder::new().name("clrig callbacks".into()).spawn(notify);
            self.guarded().threads.notifier = spawned.ok().map(|notifier| notifier.thread().id());
        }
    }

    fn has_unflushed_listeners(&self) -> bool {
        !self.listeners.is_empty() && self.graph.has_unflushed()
    }

    fn sleep(&mut self, longest: Duration) {
        self.guarded().threads.sleepers += 1;
        let woken = self.guard.take().map(|guard| self.shared.changed.wait_timeout(guard, longest));
        self.guard = woken.map(|woken| woken.unwrap_or_else(PoisonError::into_inner).0);
        self.guarded().threads.sleepers -= 1;
    }

    /// Does something slow, or something of the host's, while other threads have their turn.
    pub fn unlocked<R>(&mut self, action: impl FnOnce() -> R) -> R {
        self.publish();
        self.guard = None;
        let result = action();
        self.guard = Some(self.shared.lock());
        result
    }

    fn notify_until_idle(mut self) {
        let mut idle_since = Instant::now();
        loop {
            if let Some(Notification { callback, ended, holds }) = self.notifications.pop_front() {
                self.learn(ended);
                self.guarded().threads.is_notifying = true;
                self.unlocked(callback);
                self.guarded().threads.is_notifying = false;
                holds.into_iter().for_each(|held| self.objects.let_go(held));
                idle_since = Instant::now();
            } else if !self.has_unflushed_listeners() {
                self.guarded().threads.notifier = None;
                return;
            } else if let Some(rest) = FLUSH_GRACE.checked_sub(idle_since.elapsed()) {
                self.sleep(rest);
                continue;
            } else {
                self.flush_queue(None);
                idle_since = Instant::now();
            }
            self.publish();
        }
    }

    /// Destroys what a release has left unused, and gives any destructor callbacks the time to return.
    pub fn await_destructors(&mut self) {
        let due = self.notifications.len();
        self.destroy_unused();
        if self.notifications.len() > due {
            self.await_callbacks();
        }
    }

    /// Gives the callbacks that are due the time to return. Nothing promises that, but programs count on it.
    fn await_callbacks(&mut self) {
        self.publish();
        let mut start = None;
        loop {
            let Guarded { state, threads, .. } = self.guarded();
            let is_pending = threads.is_notifying || !state.notifications.is_empty();
            if !is_pending || threads.is_impatient || threads.notifier == Some(thread::current().id()) {
                return;
            }
            match PATIENCE.checked_sub(start.get_or_insert_with(Instant::now).elapsed()) {
                Some(rest) => self.sleep(rest),
                None => threads.is_impatient = true,
            }
        }
    }

    /// Runs all that can run, and the callbacks too, which may enqueue more. The host learns nothing by it.
    pub fn drain(&mut self) {
        let start = Instant::now();
        loop {
            self.flush_queue(None);
            self.publish();
            let Guarded { state, threads, .. } = self.guarded();
            let is_pending = threads.is_notifying || !state.notifications.is_empty();
            let is_own = threads.notifier == Some(thread::current().id());
            if !is_pending || is_own || start.elapsed() > state.settings.deadlock_timeout.max(10 * PATIENCE) {
                return;
            }
            self.sleep(GLANCE);
        }
    }

    /// Blocks until these commands have ended, and tells the host so.
    pub fn wait(&mut self, commands: &[Arc<Command>]) -> ClResult {
        commands.iter().filter_map(|command| command.queue).for_each(|queue| self.mark_submitted(Some(queue)));
        let to_run = commands.iter().filter(|command| command.queue.is_some() && !command.has_ended());
        self.run_ready(to_run.map(|command| command.id.tick).max().unwrap_or(0));
        let ended = if all_ended(commands) { Ok(()) } else { self.block(commands) };
        self.learn(commands.iter().map(|command| command.id).collect());
        self.await_callbacks();
        ended
    }

    /// Waits for another thread to set a user event or signal a semaphore.
    #[cold]
    fn block(&mut self, commands: &[Arc<Command>]) -> ClResult {
        let me = thread::current().id();
        self.guarded().threads.blocked.push((me, commands.to_vec()));
        self.publish();
        let (mut since, mut progress, mut ended) = (Instant::now(), self.graph.ended_count(), Ok(()));
        while !all_ended(commands) {
            if progress != self.graph.ended_count() {
                (since, progress) = (Instant::now(), self.graph.ended_count());
            }
            if let Some((blocker, reason)) = self.why_hopeless(commands, since) {
                // Only the other API blocks in a wait for a semaphore.
                let is_outside = self.call.entry == Entry::EnqueueWaitSemaphores;
                let waiter = if is_outside { "the other API's wait" } else { self.call.entry.name() };
                let message = format!("{waiter} can never return: it waits for {}", blocker.obstacle());
                let finding = Finding::new(Kind::Deadlock, "wait", message).called_by(self.call).note(reason);
                self.break_deadlock(commands, finding);
                ended = Err(Rejection::quiet(CL_OUT_OF_RESOURCES));
            } else {
                self.sleep(GLANCE.min(self.settings.deadlock_timeout));
            }
        }
        self.guarded().threads.blocked.retain(|(thread, _)| *thread != me);
        ended
    }

    /// The user event or gate that will never end, and why not.
    fn why_hopeless(&mut self, commands: &[Arc<Command>], since: Instant) -> Option<(Arc<Command>, String)> {
        let (timeout, blockers) = (self.settings.deadlock_timeout, self.graph.blockers(commands));
        if let Some(abandoned) = blockers.iter().find(|blocker| blocker.is_abandoned()) {
            return Some((abandoned.clone(), RELEASED.into()));
        }
        let stuck = self.guarded().threads.blocked.iter().filter(|(_, commands)| !all_ended(commands)).count();
        let reason = if process::thread_count() == Some(stuck) {
            Some("every thread of the program is blocked in OpenCL, so none can change that".into())
        } else {
            (since.elapsed() >= timeout)
                .then(|| format!("no other thread changed that within the time-out of {timeout:?}"))
        };
        blockers.into_iter().next().zip(reason)
    }
}

fn all_ended(commands: &[Arc<Command>]) -> bool {
    commands.iter().rev().all(|command| command.has_ended())
}
