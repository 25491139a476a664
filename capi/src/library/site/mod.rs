//! Finds where the program made the current OpenCL call. A caller in C does not say, so the stack is searched.
//!
//! The work has two halves. At a call, only the return addresses are noted (`stack`), with the line that Python or
//! clrig's safe API states (`python`, `safe_api`). Calls that agree in these share one [`Caller`], so memory does not
//! grow with the number of calls. When a finding needs a caller's place, the addresses are looked up in the libraries'
//! files (`symbols`), each function is judged to be the program's own or not (`owner`), and one is chosen (`place`).
//!
//! Nothing here waits for the simulator, the dynamic linker's main lock or Python's lock while it holds its own.

mod libraries;
mod owner;
mod place;
mod python;
pub mod safe_api;
mod stack;
mod symbols;

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use clrig::raw::Entry;
use clrig_mock::{Caller, Place};
use rustc_hash::FxHashMap;

use libraries::{Address, Libraries};
use stack::Stacks;
use symbols::Symbols;

/// The most traces that are kept unresolved. Recursion can give each call a stack of its own, so further traces are
/// resolved at once and only their places are kept.
const MOST_TRACES: usize = 4096;

/// All that is noted at the time of a call.
#[derive(PartialEq, Eq, Hash)]
struct Trace {
    /// The calls that are in progress, the innermost first.
    stack: Arc<[Address]>,
    stated: Option<Stated>,
}

/// A line that the program's language or binding reports, and that therefore needs no debug information.
#[derive(PartialEq, Eq, Hash)]
struct Stated {
    file: String,
    line: u32,
    /// The function, which Python tells and the safe API does not.
    function: Option<String>,
    test: Option<String>,
}

#[derive(Default)]
struct Sites {
    libraries: Libraries,
    stacks: Stacks,
    callers: Callers,
}

#[derive(Default)]
struct Callers {
    symbols: Symbols,
    by_trace: FxHashMap<Arc<Trace>, &'static Caller>,
    by_place: FxHashMap<Place, &'static Caller>,
}

static SITES: LazyLock<Mutex<Sites>> = LazyLock::new(Mutex::default);

thread_local! {
    // Neither has a destructor, so both still work while the thread or the process is ending.
    static IS_LOCKING: Cell<bool> = const { Cell::new(false) };
    static HELD_OVER_FORK: Cell<Option<ManuallyDrop<MutexGuard<'static, Sites>>>> = const { Cell::new(None) };
}

/// Prepares the search. It must be called before [`caller`], while no lock of the simulator's is held.
pub fn start() {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    if !IS_STARTED.swap(true, Ordering::Relaxed) {
        // SAFETY: the handlers stay loaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
        python::start();
    }
}

/// Identifies the code that made the call of `entry` which is in progress on this thread.
pub fn caller(entry: Entry) -> Option<&'static Caller> {
    with_sites(|sites| {
        sites.refresh();
        let Sites { libraries, stacks, callers } = sites;
        stacks.with_current(entry, libraries, &mut |stack| match safe_api::stated().or_else(python::stated) {
            None if stack.caller.is_some() => stack.caller,
            stated => {
                let is_silent = stated.is_none();
                let caller = callers.intern(Trace { stack: stack.calls.clone(), stated }, libraries);
                stack.caller = if is_silent { caller } else { stack.caller };
                caller
            }
        })
    })
}

/// Describes the caller as the report of a fault does, as in `launch at ./sample.c:73:5`.
pub fn of_injection(entry: Entry) -> Option<String> {
    start();
    let Place { function, file, line, column, address, .. } = caller(entry)?.place()?;
    let column = column.map(|column| format!(":{column}")).unwrap_or_default();
    let source = file.as_ref().zip(*line).map(|(file, line)| format!("{file}:{line}{column}"));
    match (function, source) {
        (Some(function), Some(source)) => Some(format!("{function} at {source}")),
        (function, source) => source.or(function.clone()).or(address.clone()),
    }
}

impl Sites {
    /// Notices the libraries that have come or gone, after which an address may have another meaning.
    fn refresh(&mut self) {
        if self.libraries.refresh() {
            self.stacks = Stacks::default();
        }
    }
}

impl Callers {
    fn intern(&mut self, trace: Trace, libraries: &Libraries) -> Option<&'static Caller> {
        if let Some(caller) = self.by_trace.get(&trace) {
            return Some(caller);
        }
        let (trace, thread) = (Arc::new(trace), super::journal::thread_name());
        if self.by_trace.len() >= MOST_TRACES {
            let entry = self.by_place.entry(place::of(&trace, &thread, libraries, &mut self.symbols)?);
            return Some(entry.or_insert_with_key(|place| {
                let place = place.clone();
                Box::leak(Box::new(Caller::new(move || Some(place))))
            }));
        }
        let entry = self.by_trace.entry(trace.clone());
        let resolve =
            move || with_sites(|sites| place::of(&trace, &thread, &sites.libraries, &mut sites.callers.symbols));
        Some(entry.or_insert(Box::leak(Box::new(Caller::new(resolve)))))
    }
}

/// Runs `work` under the lock. It gives `None` if `work` panics, since a finding matters more than its place, and in a
/// signal handler that has interrupted other work.
fn with_sites<T>(work: impl FnOnce(&mut Sites) -> Option<T>) -> Option<T> {
    if IS_LOCKING.replace(true) {
        return None;
    }
    let result = panic::catch_unwind(AssertUnwindSafe(|| work(&mut lock())));
    IS_LOCKING.set(false);
    result.ok().flatten()
}

fn lock() -> MutexGuard<'static, Sites> {
    SITES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes the lock, so that the child does not inherit it from a thread that the child lacks.
extern "C" fn before_fork() {
    if !IS_LOCKING.replace(true) {
        HELD_OVER_FORK.set(Some(ManuallyDrop::new(lock())));
    }
}

extern "C" fn after_fork() {
    if let Some(guard) = HELD_OVER_FORK.take() {
        drop(ManuallyDrop::into_inner(guard));
        IS_LOCKING.set(false);
    }
}
