//! The simulator's lock, and the cases in which taking it needs care: after `fork`, and at the end of the process.
//!
//! A *turn* is the time from when a thread takes the lock until it gives it up.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::core::order::Command;
use crate::core::run::state::{Settings, State};
use crate::host::float_mode::DefaultFloatMode;
use crate::host::{process, threads, watch};
use crate::profile::Profile;

/// How often a blocked thread wakes to see whether any other thread can still act.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for something that may never come: the return of callbacks, or the lock after `fork` or at exit.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

/// The simulator's state behind its lock. The [`Simulator`](crate::Simulator) and its drivers share one of these.
pub struct SharedState {
    guarded: Mutex<Guarded>,
    /// Wakes the threads that are sleeping until another has had a turn.
    changed: Condvar,
    /// The profile again, where it can be read without the lock.
    profile: Arc<Profile>,
    /// Identifies the process that the state belongs to; see [`process::generation`].
    generation: AtomicU64,
    /// Whether the main thread made the simulator, which shows that it runs the program's own code and is not just a
    /// test harness.
    pub(super) is_of_main_thread: bool,
    /// The thread that is ending the process, if one is.
    exiting: OnceLock<ThreadId>,
    /// The flag with which that thread [stops the others](State::interrupt).
    interrupt: Arc<AtomicBool>,
}

/// All that the lock protects.
pub(super) struct Guarded {
    pub state: State,
    pub threads: Threads,
    /// Whether the simulator has run its final checks, so that nothing would check a later call.
    is_closed: bool,
}

/// What the threads that use the simulator are doing.
#[derive(Default)]
pub(super) struct Threads {
    /// Each thread that is blocked in a wait, with the commands that it waits for.
    pub blocked: Vec<(ThreadId, Vec<Arc<Command>>)>,
    sleepers: usize,
    /// The thread that calls the host's callbacks, while there is one.
    pub notifier: Option<ThreadId>,
    /// Whether the notifier is inside a callback.
    pub is_notifying: bool,
    /// Whether the notifier is asleep because all its callbacks wait for user events or semaphores.
    pub is_watching: bool,
    /// The number of turns that threads have taken. A change shows that the program is still making calls.
    pub turns: u64,
    /// Whether a callback has once been too slow, perhaps because it waited for the calling thread. No call waits for
    /// callbacks after that.
    pub is_impatient: bool,
}

/// One thread's turn at the simulator. It dereferences to the [`State`], and keeps the processor in its default
/// floating-point mode.
pub struct StateGuard<'a> {
    pub(super) shared: &'a Arc<SharedState>,
    guard: Option<MutexGuard<'a, Guarded>>,
    float_mode: Option<DefaultFloatMode>,
    /// Whether a function of the host's has been called since the lock was first taken.
    pub(super) has_called_back: bool,
}

impl SharedState {
    pub fn new(settings: Settings) -> Arc<Self> {
        watch::look_for_scanners();
        let profile = settings.profile.clone();
        let guarded = Guarded { state: State::new(settings), threads: Threads::default(), is_closed: false };
        Arc::new(Self {
            interrupt: guarded.state.interrupt.clone(),
            guarded: guarded.into(),
            changed: Condvar::new(),
            profile,
            generation: process::generation().into(),
            is_of_main_thread: threads::is_main(),
            exiting: OnceLock::new(),
        })
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Takes the lock. It gives `None` in the child of a `fork` that happened while another thread had the lock.
    pub fn visit<'a>(self: &'a Arc<Self>) -> Option<StateGuard<'a>> {
        let mut guard = if self.is_inherited() { self.adopt()? } else { self.lock() };
        guard.threads.turns += 1;
        Some(StateGuard {
            shared: self,
            guard: Some(guard),
            float_mode: Some(DefaultFloatMode::enter()),
            has_called_back: false,
        })
    }

    /// Takes the lock for a method of the test's, which has no error code to return. It panics where [`Self::visit`]
    /// gives `None`.
    pub fn inspect<'a>(self: &'a Arc<Self>) -> StateGuard<'a> {
        self.visit().expect("the process forked while another thread was using the simulator")
    }

    /// Tells whether this process is the child of a `fork` and has not used the simulator yet.
    pub fn is_inherited(&self) -> bool {
        self.generation.load(Relaxed) != process::generation()
    }

    /// Takes the lock for the thread that is ending the process. If another thread's kernel keeps it waiting too long,
    /// that kernel is interrupted.
    pub fn visit_at_exit<'a>(self: &'a Arc<Self>) -> StateGuard<'a> {
        self.exiting.get_or_init(|| thread::current().id());
        watch::note_exit();
        let mut guard = self.inspect();
        guard.is_exiting = true;
        guard
    }

    fn is_exiting_thread(&self) -> bool {
        self.exiting.get().is_some_and(|&exiting| exiting == thread::current().id())
    }

    fn lock(&self) -> MutexGuard<'_, Guarded> {
        if self.is_exiting_thread() {
            match self.lock_soon() {
                Some(guard) => return guard,
                None => self.interrupt.store(true, Relaxed),
            }
        }
        self.guarded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the lock, or gives `None` if it is not to be had within [`PATIENCE`].
    #[cold]
    fn lock_soon(&self) -> Option<MutexGuard<'_, Guarded>> {
        let start = Instant::now();
        loop {
            match self.guarded.try_lock() {
                Ok(guard) => return Some(guard),
                Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => return None,
                Err(TryLockError::WouldBlock) => thread::sleep(POLL_INTERVAL),
            }
        }
    }

    /// Takes the state over in the child of a `fork`. The parent's threads do not exist here, and the parent's objects
    /// and findings are not the child's to answer for.
    #[cold]
    fn adopt(&self) -> Option<MutexGuard<'_, Guarded>> {
        let mut guard = self.lock_soon().or_else(|| (!self.is_inherited()).then(|| self.lock()))?;
        if self.generation.swap(process::generation(), Relaxed) != process::generation() {
            guard.threads = Threads::default();
            guard.state.objects.allow_all_leaks();
            guard.state.log.take(|_| true);
            guard.state.callbacks.forget_panics();
            guard.state.flushes = Default::default();
        }
        Some(guard)
    }
}

impl Deref for StateGuard<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.guard.as_ref().expect("locked between waits").state
    }
}

impl DerefMut for StateGuard<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.guarded().state
    }
}

impl Drop for StateGuard<'_> {
    fn drop(&mut self) {
        if self.guard.is_some() && !thread::panicking() {
            self.publish();
            self.unlock();
        }
    }
}

impl StateGuard<'_> {
    pub(super) fn guarded(&mut self) -> &mut Guarded {
        self.guard.as_mut().expect("locked between waits")
    }

    pub fn is_closed(&mut self) -> bool {
        self.guarded().is_closed
    }

    pub fn close(&mut self) {
        self.guarded().is_closed = true;
    }

    /// Ends the turn. A thread that has been interrupted stops here for good: the process is about to end, and the
    /// program must not act on a failure that no device would have shown it.
    fn unlock(&mut self) {
        self.guard = None;
        self.float_mode = None;
        while self.shared.interrupt.load(Relaxed) && !self.shared.is_exiting_thread() {
            thread::park();
        }
    }

    /// Does what must be done before another thread has a turn: destroys unused objects, logs pending findings, guards
    /// host pointers, wakes sleeping threads, and starts the notifier if callbacks need it.
    pub(super) fn publish(&mut self) {
        self.destroy_unused();
        let Guarded { state, threads, .. } = self.guarded();
        state.transfers.report_interference(&mut state.log);
        state.host_pointers.set_guards(&mut state.watch_budget);
        if threads.sleepers > 0 || threads.is_watching && state.callbacks.due_count() > 0 {
            self.shared.changed.notify_all();
        }
        if self.callbacks.due_count() > 0 || self.callbacks.has_listeners() {
            self.start_notifier();
        }
    }

    /// Gives up the lock until another thread has had a turn, or for at most `longest`.
    pub(super) fn sleep(&mut self, longest: Duration) {
        self.guarded().threads.sleepers += 1;
        self.doze(longest);
        self.guarded().threads.sleepers -= 1;
    }

    /// Sleeps as [`Self::sleep`] does, but without asking to be woken after every turn.
    pub(super) fn doze(&mut self, longest: Duration) {
        let woken = self.guard.take().map(|guard| self.shared.changed.wait_timeout(guard, longest));
        self.guard = woken.map(|woken| woken.unwrap_or_else(PoisonError::into_inner).0);
    }

    /// Calls a function of the host's without the lock, and in the host's own floating-point mode.
    pub fn unlocked<R>(&mut self, action: impl FnOnce() -> R) -> R {
        self.publish();
        self.unlock();
        let result = action();
        self.has_called_back = true;
        self.guard = Some(self.shared.lock());
        self.float_mode = Some(DefaultFloatMode::enter());
        result
    }
}
