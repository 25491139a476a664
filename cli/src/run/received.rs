//! Sorts the messages that the processes of a run send.

use std::collections::HashSet;

use clrig_capi::session::{Injection, Message};

use super::activity::Activity;
use super::findings::Findings;
use super::progress::ProgressLine;
use super::sources::Sources;
use crate::output::remark;

/// What the processes have reported.
#[derive(Default)]
pub struct Received {
    /// Whether any process has started a simulator.
    pub has_started: bool,
    pub findings: Findings,
    /// The entries of the baseline that no finding matched, once the program has ended.
    pub unmatched_entries: Vec<String>,
    pub activity: Activity,
    /// Where sources are saved, if they are.
    pub sources: Option<Sources>,
    pub progress: ProgressLine,
    pub injections: Vec<Injection>,
    pub coverage: Vec<String>,
    pub trace: Vec<String>,
    /// The trace's events that name tracks. They come again with each batch, and are written only once.
    pub track_names: HashSet<String>,
}

impl Received {
    /// Records a message. A finding with a new cause is also printed at once.
    pub fn take(&mut self, message: Message) {
        match message {
            Message::Started => self.has_started = true,
            Message::Finding(finding) => {
                let text = self.findings.take_first(finding);
                self.print(text);
            }
            Message::Repeats { pid, cause, defect, count } => self.findings.take_repeats(pid, cause, defect, count),
            Message::Totals(totals) => {
                for total in totals {
                    let text = self.findings.take_total(total);
                    self.print(text);
                }
            }
            Message::Build(build) => {
                if let Some(sources) = &mut self.sources {
                    build.sources.iter().for_each(|source| sources.save(source));
                }
                self.activity.take_build(build);
            }
            Message::Launches { pid, count, may_hold_back } => self.activity.take_launches(pid, count, may_hold_back),
            Message::Progress(Some(progress)) => self.progress.show(&progress),
            Message::Progress(None) => self.progress.erase(),
            Message::Coverage(part) => self.coverage.push(part),
            Message::Injection(injection) => self.injections.push(injection),
            Message::Trace(events) => {
                let fresh =
                    events.iter().filter(|event| event["ph"] != "M" || self.track_names.insert(event.to_string()));
                self.trace.extend(fresh.map(ToString::to_string));
            }
            Message::Unrecorded(warning) => self.print(Some(format!("warning: {warning}"))),
            Message::Call { .. } => {}
        }
    }

    fn print(&mut self, text: Option<String>) {
        if let Some(text) = text {
            self.progress.erase();
            remark(&text);
        }
    }
}
