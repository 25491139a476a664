//! Tells the command what the simulator does: its builds, how many kernels it has run, how often a finding has
//! repeated, and how far a long launch has come.
//!
//! Counts are sent as they grow, since a process that is killed sends nothing at its end. To keep the messages few, a
//! large count is sent only at [milestones](is_milestone).

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{process, thread};

use clrig::raw::Entry;
use clrig_mock::{Activity, Builder, Finding, ProgramSource};

use super::journal;
use super::settings::SETTINGS;
use crate::session::{Build, Message, Progress, Source};

/// Every count below this power of two is sent.
const ALWAYS_SENT: u64 = 32;

/// How long a launch runs before its progress is shown.
const PROGRESS_DELAY: Duration = Duration::from_secs(2);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// The time that the command is given to erase the line of progress, before the program can print over it.
const ERASING_TIME: Duration = Duration::from_millis(20);

/// The launches of this process.
static LAUNCHES: AtomicU64 = AtomicU64::new(0);
/// How many of those launches the command has been told of.
static LAUNCHES_SENT: AtomicU64 = AtomicU64::new(0);
/// How many milliseconds the current launch had run when its progress was last sent, or 0 if none was sent.
static PROGRESS_SENT_AT: AtomicU64 = AtomicU64::new(0);

/// Has the process's simulator report its activity, if there is a command to report to.
pub fn observe(builder: Builder) -> Builder {
    extern "C" fn start_afresh() {
        for count in [&LAUNCHES, &LAUNCHES_SENT, &PROGRESS_SENT_AT] {
            count.store(0, Relaxed);
        }
    }
    if SETTINGS.journal.is_none() {
        return builder;
    }
    // SAFETY: the handler only stores to atomics, which is allowed in the child of a `fork`.
    unsafe { libc::pthread_atfork(None, None, Some(start_afresh)) };
    builder.on_activity(take).on_repeat(send_repeats)
}

/// Sends the launches that were held back. It is called as the process exits.
pub fn finish() {
    if LAUNCHES.load(Relaxed) >= ALWAYS_SENT {
        send_launches(false);
    }
}

fn take(activity: &Activity<'_>) {
    match *activity {
        Activity::Built { call, sources, options, succeeded, log, .. } => journal::send(&Message::Build(Build {
            call: call.to_string(),
            makes_program: succeeded && call != Entry::CompileProgram,
            sources: sources.iter().map(source).collect(),
            options: options.into(),
            failure: (!succeeded).then(|| (log.into(), journal::origin())),
        })),
        Activity::Launched { .. } => {
            let launches = LAUNCHES.fetch_add(1, Relaxed) + 1;
            if is_milestone(launches - 1, launches) {
                send_launches(launches >= ALWAYS_SENT);
            }
        }
        Activity::Progress { kernel, groups_done, groups, elapsed, .. } if SETTINGS.progress => {
            let last = Duration::from_millis(PROGRESS_SENT_AT.load(Relaxed));
            if elapsed >= PROGRESS_DELAY.max(last + PROGRESS_INTERVAL) {
                PROGRESS_SENT_AT.store(elapsed.as_millis() as u64, Relaxed);
                let progress = Progress { kernel: kernel.into(), groups_done, groups, elapsed };
                journal::send(&Message::Progress(Some(progress)));
            }
        }
        Activity::Finished { .. } if PROGRESS_SENT_AT.swap(0, Relaxed) != 0 => {
            journal::send(&Message::Progress(None));
            thread::sleep(ERASING_TIME);
        }
        _ => {}
    }
}

fn source(source: &ProgramSource) -> Source {
    let text = SETTINGS.sources.then(|| source.text.clone());
    Source { name: source.name.clone(), options: source.options.clone(), text }
}

fn send_launches(may_hold_back: bool) {
    let launches = LAUNCHES.load(Relaxed);
    let count = launches.saturating_sub(LAUNCHES_SENT.fetch_max(launches, Relaxed));
    journal::send(&Message::Launches { pid: process::id(), count, may_hold_back });
}

fn send_repeats(finding: &Finding, before: u64) {
    if is_milestone(before, finding.count()) {
        let (cause, defect, count) = (finding.cause().into(), finding.is_defect(), finding.count());
        journal::send(&Message::Repeats { pid: process::id(), cause, defect, count });
    }
}

/// Whether a count has grown enough to be sent: one of its five highest bits has changed. That takes 16 messages for
/// each doubling, and the last count that was sent is never short by more than a sixteenth.
fn is_milestone(before: u64, now: u64) -> bool {
    let low_bits = (now / ALWAYS_SENT).checked_ilog2().map_or(0, |highest| highest + 1);
    before >> low_bits != now >> low_bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_counts_are_all_sent_and_large_ones_seldom_but_closely() {
        let (mut sent, mut messages) = (0, 0);
        for count in 1..=1 << 20 {
            if is_milestone(count - 1, count) {
                (sent, messages) = (count, messages + 1);
            }
            assert!(if count <= ALWAYS_SENT { sent == count } else { count - sent < count / 16 }, "{sent} of {count}");
        }
        assert_eq!(messages, 32 + 16 * 15);
    }
}
