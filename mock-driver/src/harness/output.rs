//! Keeps a test that runs its code many times from printing a report for each run.
//!
//! Rust prints a panic where it happens, even if it is then caught. So a panic hook keeps quiet about the panics that
//! [`catch`] is waiting for, whose caller reports them. It does the same inside a property, where proptest catches a
//! panic for each step of shrinking, and shows what belongs to the last of them when the property itself fails. On a
//! thread that has made no simulator, the hook only calls the one that was there before.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Mutex, Once, PoisonError};
use std::{mem, thread};

use super::replay;
use crate::report::{Finding, Grade};

/// A panic that was caught before anything was printed.
#[derive(Debug)]
pub struct Panic {
    pub message: String,
    /// The file, the line and the column. They are unknown if the program has replaced the hook.
    pub place: Option<String>,
    backtrace: Backtrace,
}

#[derive(Default)]
struct Thread {
    has_simulator: bool,
    is_catching: bool,
    /// The latest panic that the hook kept quiet about.
    panic: Option<Panic>,
    /// The causes of the findings that have been printed.
    printed: BTreeSet<String>,
    held: Held,
}

/// The findings that the cases of a property would have printed.
#[derive(Default)]
struct Held {
    latest: String,
    /// Whether no simulator has been made since, so that `latest` is of the case that is running.
    is_current: bool,
    /// Those of the latest case that panicked.
    of_panic: String,
}

/// Gives `None` on a thread that is ending.
fn with_thread<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    thread_local!(static THREAD: RefCell<Thread> = RefCell::default());
    THREAD.try_with(|thread| thread.try_borrow_mut().ok().map(|mut thread| work(&mut thread))).ok()?
}

/// Notes that this thread begins a run of a test's code.
pub fn begin_run() {
    static HOOK: Once = Once::new();
    if !thread::panicking() {
        HOOK.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| on_panic(info, &*previous)));
        });
    }
    with_thread(|thread| (thread.has_simulator, thread.held.is_current) = (true, false));
}

fn on_panic(info: &PanicHookInfo<'_>, previous: &dyn Fn(&PanicHookInfo<'_>)) {
    let message = info.payload_as_str().unwrap_or_default();
    let afterword = with_thread(|thread| {
        if cfg!(panic = "unwind") && (thread.is_catching || thread.has_simulator && is_in_property()) {
            let place = info.location().map(ToString::to_string);
            thread.panic = Some(Panic { message: message.into(), place, backtrace: Backtrace::capture() });
            thread.held.of_panic = if thread.held.is_current { thread.held.latest.clone() } else { String::new() };
            return None;
        }
        // proptest's own panic quotes the message of the last case that failed.
        let Held { latest, of_panic, .. } = mem::take(&mut thread.held);
        Some(match thread.panic.take().filter(|panic| message.contains(&panic.message)) {
            // A report with a command is the simulator's own, and is complete.
            Some(panic) if panic.message.contains(replay::LABEL) => String::new(),
            Some(panic) => format!("that case panicked{}{}\n{of_panic}", panic.whereabouts(), panic.trail()),
            None if latest.is_empty() => latest,
            None => format!("in the last case that had findings, {latest}"),
        })
    });
    if let Some(afterword) = afterword.unwrap_or(Some(String::new())) {
        previous(info);
        eprint!("{afterword}");
    }
}

/// Whether proptest is running a case on this thread. It tells no one, so the stack is searched. That takes
/// milliseconds, and is done only when there is something to print.
fn is_in_property() -> bool {
    Backtrace::force_capture().to_string().contains("proptest::test_runner::")
}

/// Runs `work`, and returns its panic instead of printing it.
pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Panic> {
    begin_run();
    let outer = with_thread(|thread| (mem::replace(&mut thread.is_catching, true), thread.panic.take()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let seen = outer.and_then(|(was_catching, panic)| {
        with_thread(|thread| {
            thread.is_catching = was_catching;
            mem::replace(&mut thread.panic, panic)
        })?
    });
    result.map_err(|payload| {
        let message = panic_message::panic_message(&payload).into();
        match seen {
            Some(seen) => Panic { message, ..seen },
            None => Panic { message, place: None, backtrace: Backtrace::disabled() },
        }
    })
}

/// Whether the caller of [`catch`] will report a panic of this thread.
pub fn is_catching() -> bool {
    with_thread(|thread| thread.is_catching) == Some(true)
}

impl Panic {
    fn whereabouts(&self) -> String {
        self.place.as_ref().map_or(String::new(), |place| format!(" at {place}"))
    }

    /// Gives the backtrace on lines of its own, if `RUST_BACKTRACE` asked for one.
    fn trail(&self) -> String {
        let is_captured = self.backtrace.status() == BacktraceStatus::Captured;
        if is_captured { format!("\nstack backtrace:\n{}", self.backtrace) } else { String::new() }
    }
}

impl Display for Panic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "panicked{}:\n{}{}", self.whereabouts(), self.message, self.trail())
    }
}

/// Prints findings that may explain a failure which is not the simulator's own: a panic, or an error that the test is
/// about to return. The harness shows them only if the test fails. They are followed by what `footer` gives.
pub fn explain(findings: &[Finding], has_panicked: bool, footer: fn() -> String) {
    let is_printed = |thread: &mut Thread| findings.iter().all(|finding| thread.printed.contains(finding.cause()));
    if findings.is_empty() || with_thread(is_printed) == Some(true) {
        return;
    }
    let text = format!("the simulator has {}{}\n", listed(findings), footer());
    if is_in_property() {
        with_thread(|Thread { held, .. }| {
            if has_panicked {
                held.of_panic.clone_from(&text);
            }
            (held.latest, held.is_current) = (text, true);
        });
    } else {
        with_thread(|thread| thread.printed.extend(findings.iter().map(|finding| finding.cause().into())));
        eprint!("{text}");
    }
}

/// Prints the hazards of a test that passes, each cause once in a process. They go straight to stderr, since the test
/// harness would hide what `eprintln!` prints in such a test.
pub fn print_hazards(findings: &[Finding]) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    for hazard in findings.iter().filter(|finding| finding.grade() == Grade::Hazard) {
        if PRINTED.lock().unwrap_or_else(PoisonError::into_inner).insert(hazard.cause().into()) {
            _ = io::stderr().write_all(format!("{hazard}\n\n").as_bytes());
        }
    }
}

/// Writes the words that follow "the simulator has".
pub fn listed(findings: &[Finding]) -> String {
    let reports: String = findings.iter().map(|finding| format!("\n\n{finding}")).collect();
    match findings.len() {
        0 => "no findings".into(),
        1 => format!("1 finding:{reports}\n"),
        count => format!("{count} findings:{reports}\n"),
    }
}
