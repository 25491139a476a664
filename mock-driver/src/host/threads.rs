//! Tells the threads of the process apart, and finds out whether any of them can still act, so that the deadlock check
//! need not wait for its time-out. Only Linux and Android tell that, through `/proc`.
//!
//! A thread that runs, sleeps for a time or waits for input may yet set a user event. A thread that waits with no
//! time-out for a lock, a condition, a channel or another thread cannot, until some other thread wakes it.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The system's number for a thread.
pub type Tid = u64;

/// One thread of the process. The record outlives the thread.
pub struct HostThread {
    /// A number that no other thread ever has, unlike `tid`.
    pub number: u64,
    pub tid: Tid,
    has_ended: AtomicBool,
}

/// Marks a thread as ended, which happens before a join of it returns.
struct Life(Arc<HostThread>);

impl Drop for Life {
    fn drop(&mut self) {
        self.0.has_ended.store(true, Relaxed);
    }
}

impl HostThread {
    /// Gives the calling thread, unless it is ending.
    pub fn current() -> Option<Arc<Self>> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        thread_local!(static LIFE: Life = Life(Arc::new(HostThread {
            number: COUNT.fetch_add(1, Relaxed),
            tid: system::current(),
            has_ended: false.into(),
        })));
        LIFE.try_with(|life| life.0.clone()).ok()
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }
}

static PASSIVE_THREADS: Mutex<BTreeSet<Tid>> = Mutex::new(BTreeSet::new());

fn passive_threads() -> MutexGuard<'static, BTreeSet<Tid>> {
    PASSIVE_THREADS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A guard that marks this thread as one that will not act, although it waits with a time-out and so would look live.
/// Such a thread is either a timer of clrig's, or is waiting in some simulator for a user event or a semaphore and
/// wakes only to check for a deadlock.
pub struct PassiveThread(Tid);

impl PassiveThread {
    pub fn begin() -> Self {
        let tid = system::current();
        passive_threads().insert(tid);
        Self(tid)
    }
}

impl Drop for PassiveThread {
    fn drop(&mut self) {
        passive_threads().remove(&self.0);
    }
}

/// A record of a moment at which no thread could act. It lists every thread with how often it has gone to sleep, so if
/// two records are equal, no thread ran between them.
#[derive(PartialEq, Eq)]
pub struct Standstill(Vec<(Tid, u64)>);

/// Returns how many threads the process has, if the system tells.
pub fn count() -> Option<usize> {
    all().map(|threads| threads.len())
}

/// Whether this is the thread that the process began with.
pub fn is_main() -> bool {
    system::current() == Tid::from(std::process::id())
}

/// Returns a record if every thread is waiting. It returns `None` if some thread may still act by itself, or if the
/// system does not tell.
///
/// The main thread of Rust's test harness waits with a time-out, in order to say that a test is slow. It counts as
/// unable to act, unless `has_work` says that the main thread runs the program's own code.
pub fn standstill(has_work: bool) -> Option<Standstill> {
    let threads = all()?;
    let passive_threads = passive_threads().clone();
    let harness = (!has_work && is_built_as_test()).then(|| Tid::from(std::process::id()));
    let sleeps = |&tid: &Tid| {
        if passive_threads.contains(&tid) {
            return Some((tid, 0));
        }
        let wait = FutexWait::of(tid)?;
        // A wait on a shared futex might be ended by another process. The exception is a wait for a thread to end,
        // whose futex is shared but holds the id of one of our threads.
        let is_internal = wait.is_private || threads.contains(&wait.expected);
        (is_internal && (!wait.is_timed || harness == Some(tid))).then_some((tid, times_asleep(tid)?))
    };
    threads.iter().map(sleeps).collect::<Option<_>>().map(Standstill)
}

/// Lists the threads of the process, if the system tells.
pub fn all() -> Option<BTreeSet<Tid>> {
    fs::read_dir("/proc/self/task").ok()?.map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect()
}

/// Whether this program is a test. Cargo runs only tests and benchmarks from a folder called `deps`.
fn is_built_as_test() -> bool {
    std::env::current_exe().is_ok_and(|program| program.parent().is_some_and(|folder| folder.ends_with("deps")))
}

fn times_asleep(tid: Tid) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/self/task/{tid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?.trim().parse().ok()
}

/// A thread's wait in `futex`, the system call on which locks, conditions, channels and joins are all built.
struct FutexWait {
    is_private: bool,
    is_timed: bool,
    expected: u64,
}

impl FutexWait {
    fn of(tid: Tid) -> Option<Self> {
        const WAIT: u64 = 0;
        const WAIT_BITSET: u64 = 9;
        const PRIVATE: u64 = 128;
        // The line holds the number of the system call that the thread is in, and then the call's arguments.
        let line = fs::read_to_string(format!("/proc/self/task/{tid}/syscall")).ok()?;
        let (number, arguments) = line.split_once(' ')?;
        let argument = |index| u64::from_str_radix(arguments.split(' ').nth(index)?.strip_prefix("0x")?, 16).ok();
        let [operation, expected, timeout] = [argument(1)?, argument(2)?, argument(3)?];
        (system::is_futex(number.parse().ok()?) && matches!(operation & (PRIVATE - 1), WAIT | WAIT_BITSET))
            .then_some(Self { is_private: operation & PRIVATE != 0, is_timed: timeout != 0, expected })
    }
}

#[cfg(any(target_os = "linux", target_os = "android"))]
mod system {
    pub fn current() -> super::Tid {
        // SAFETY: the call has no arguments, and cannot fail.
        unsafe { libc::syscall(libc::SYS_gettid) as super::Tid }
    }

    pub fn is_futex(call: libc::c_long) -> bool {
        call == libc::SYS_futex
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod system {
    /// Threads are not told apart on these systems, so each one counts as the main thread.
    pub fn current() -> super::Tid {
        std::process::id().into()
    }

    pub fn is_futex(_: i64) -> bool {
        false
    }
}
