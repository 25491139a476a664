//! Records one of the many runs of a program.

use std::collections::HashSet;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use clrig::raw::Entry;
use clrig_baseline::{Ending, Leftovers};
use clrig_capi::session::{Finding, Injection, Message};
use serde_json::Value;

/// How many of the last lines of a program's output are quoted when it fails.
const OUTPUT_LINES: usize = 10;
const RUST_PANIC_STATUS: i32 = 101;

/// All that was seen of one run of the program.
#[derive(Default)]
pub struct Outcome {
    /// How the program ended, or `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    /// Whether any process has started a simulator.
    pub has_started: bool,
    /// The first finding of each cause.
    pub findings: Vec<Finding>,
    causes: HashSet<String>,
    /// The objects that the processes never released, whatever the grade of those leaks.
    pub leftovers: Leftovers,
    pub injections: Vec<Injection>,
    /// The calls that were made, each with the id of its process. They are listed only in the first run.
    pub calls: Vec<(u32, Entry)>,
    /// The program's stderr, and without `--compare` its stdout too.
    pub output: Vec<u8>,
    /// With `--compare`, the program's stdout.
    pub result: Vec<u8>,
}

impl Outcome {
    /// Keeps what is needed of a message.
    pub fn take(&mut self, message: Message) {
        match message {
            Message::Started => self.has_started = true,
            Message::Finding(finding) if self.causes.insert(finding.cause.clone()) => self.findings.push(finding),
            Message::Totals(totals) => {
                for leaked in totals.iter().flat_map(leaked) {
                    let [object, call] = ["object", "call"].map(|member| leaked[member].as_str().unwrap_or_default());
                    let [count, references] =
                        ["count", "references"].map(|member| leaked[member].as_u64().unwrap_or(0));
                    self.leftovers.add(object, call, count, references);
                }
            }
            Message::Injection(injection) => self.injections.push(injection),
            Message::Call { pid, name } => self.calls.extend(Entry::from_name(&name).map(|entry| (pid, entry))),
            _ => {}
        }
    }

    pub fn has_succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Tells whether the program came to a bad end, with the words for it. An orderly exit is a fair answer to a fault,
    /// whatever its status.
    pub fn bad_ending(&self) -> Option<(Ending, String)> {
        let Some(status) = self.status else { return Some((Ending::Hang, "hangs".into())) };
        // A shell reports its child's signal as a status above 128.
        let crashes = [libc::SIGILL, libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV];
        if status.signal().is_some() || status.code().is_some_and(|code| crashes.contains(&(code - 128))) {
            return Some((Ending::Crash, format!("crashes ({status})")));
        }
        let has_panicked = || String::from_utf8_lossy(&self.output).contains("panicked at");
        (status.code() == Some(RUST_PANIC_STATUS) && has_panicked()).then(|| (Ending::Panic, "panics".into()))
    }

    /// Describes the first line in which this run's stdout differs from that of another run.
    pub fn difference_from(&self, other: &[u8]) -> Option<String> {
        if self.result == other {
            return None;
        }
        let [mut ours, mut theirs] = [&self.result, other].map(|result| result.split_inclusive(|&byte| byte == b'\n'));
        let (number, ours, theirs) = (1u64..).map(|n| (n, ours.next(), theirs.next())).find(|(_, a, b)| a != b)?;
        let [ours, theirs] = [ours, theirs].map(|line| {
            line.map_or("nothing".into(), |line| {
                format!("`{:.200}`", String::from_utf8_lossy(line).trim_end_matches('\n'))
            })
        });
        Some(format!("line {number} of stdout is {ours} instead of {theirs}"))
    }

    /// Quotes the end of the program's output.
    pub fn last_output(&self) -> String {
        let output = String::from_utf8_lossy(&self.output);
        let lines = output.lines().skip(output.lines().count().saturating_sub(OUTPUT_LINES));
        lines.map(|line| format!("  > {line}\n")).collect()
    }
}

/// Returns the counts of the objects that a finding says were never released. Only a leak has any.
pub fn leaked(finding: &Finding) -> &[Value] {
    finding.rest["leaked"].as_array().map_or(&[], Vec::as_slice)
}
