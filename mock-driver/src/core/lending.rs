//! Acquiring and releasing lent memory, and the findings for its use at the wrong time.

use std::sync::Arc;

use clrig::raw::CallSite;

use super::command::Command;
use super::hazards::{Conflict, Space};
use super::loan::{Lender, Loan, SharedFile, Tenure};
use super::memory::Mem;
use super::state::State;
use super::table::AnyId;
use crate::host::HostBytes;
use crate::report::{Finding, Kind};

impl Loan {
    /// The defect in a use by this command now.
    fn misuse(&self, command: &Command) -> Option<Finding> {
        let (label, acquirer) = (self.label, self.lender.acquirer()?);
        let ended = self.lender.store().and_then(|store| {
            let (theirs, custody) = (store.label, store.custody());
            let deleted = custody.deleted.filter(|_| matches!(self.lender, Lender::Gl(..)));
            let replaced = custody.replaced.map(|call| (format!("given {theirs} other storage"), call));
            replaced.or_else(|| deleted.map(|call| (format!("deleted {theirs}"), call)))
        });
        let finding = match ended {
            Some((deed, call)) => {
                let message = format!("{command} uses {label}, but GL has {deed} since it was shared");
                Finding::new(Kind::UseAfterRelease, "replaced", message).also(format!("that was done by {call}"), call)
            }
            None if self.acquired.is_some() => return None,
            None => {
                let message = format!("{command} uses {label}, which belongs to another API and is not acquired");
                Finding::new(Kind::NotAcquired, command.to_string(), message).note(format!("enqueue {acquirer} first"))
            }
        };
        Some(finding.enqueued_by(command.call).involving(label))
    }
}

impl State {
    /// Checks that a command may use a memory object, or the lent one that it was made from.
    pub(super) fn check_loan(&mut self, object: AnyId, command: &Command) {
        let mut lineage = std::iter::successors(Some(object), |&id| Some(self.objects.get::<Mem>(id)?.parent?.0));
        if let Some(finding) = lineage.find_map(|id| self.loans.by_object.get(&id)?.misuse(command)) {
            self.log.add(finding);
        }
    }

    pub fn acquire(&mut self, object: AnyId, command: &Arc<Command>) {
        let Some(Loan { lender, label, acquired }) = self.loans.by_object.get_mut(&object) else { return };
        let (label, earlier) = (*label, acquired.replace(command.call));
        let mut report = |finding: Finding| self.log.add(finding.enqueued_by(command.call).involving(label));
        match (&*lender, earlier) {
            (Lender::External(..), Some(earlier)) => {
                let finding = Finding::new(Kind::StillAcquired, "twice", format!("{label} is acquired twice"));
                report(finding.also(format!("no release has followed {earlier}"), earlier));
            }
            (Lender::External(file, _), None) => {
                file.tenures().push_back(Tenure { owner: object, label, acquire: command.clone(), release: None });
            }
            (Lender::Gl(store, _) | Lender::Egl(store), _) => {
                let mut custody = store.custody();
                custody.acquired = Some(command.call);
                if let Some(user) = custody.unfinished {
                    let message = format!("{label} is acquired while GL may still be using {}", store.label);
                    let finding = Finding::new(Kind::QueueRace, "unfinished", message);
                    report(finding.also(format!("it was used by {user}"), user).note("call glFinish first"));
                }
            }
            (Lender::Import { .. } | Lender::Pages(_), _) => {}
        }
    }

    pub fn give_back(&mut self, object: AnyId, command: &Arc<Command>) {
        let Some(Loan { lender, label, acquired }) = self.loans.by_object.get_mut(&object) else { return };
        if acquired.take().is_none() {
            let finding =
                Finding::new(Kind::NotAcquired, "release", format!("{label} is released but is not acquired"));
            self.log.add(finding.enqueued_by(command.call).involving(*label));
        } else if let Some(store) = lender.store() {
            let mut custody = store.custody();
            (custody.acquired, custody.release) = (None, Some(command.clone()));
        } else if let Lender::External(file, _) = lender
            && let Some(tenure) = file.tenures().iter_mut().rfind(|tenure| tenure.owner == object)
        {
            tenure.release = Some(command.clone());
        }
    }

    /// Checks that the other API may touch these bytes now, of a file or of a hardware buffer.
    pub fn check_outside_use(&mut self, bytes: HostBytes, file: Option<&SharedFile>, writes: bool, site: CallSite) {
        if bytes.size() == 0 {
            return;
        }
        if !self.loans.by_object.is_empty() {
            // A device may have got this far, whatever the host has flushed.
            self.flush_queue(None);
        }
        let deed = if writes { "the other API writes" } else { "the other API reads" };
        let during_tenure = file.and_then(|file| use_during_tenure(file, deed));
        if let Some(mut finding) = during_tenure.or_else(|| self.race_with_outside(bytes, writes, deed)) {
            finding.identity += &site.to_string();
            finding.notes.insert(0, format!("it did so at {site}"));
            finding.call_sites.insert(0, site);
            self.log.add(finding);
        }
    }

    fn race_with_outside(&mut self, bytes: HostBytes, writes: bool, deed: &str) -> Option<Finding> {
        let now = self.graph.now();
        let Conflict { earlier, earlier_writes, .. } =
            self.hazards.check(&now, Space::Host, bytes.addresses(), writes)?;
        let verb = if earlier_writes { "writing" } else { "reading" };
        let finding = Finding::new(Kind::HostRace, deed, format!("{deed} memory that {earlier} may still be {verb}"));
        Some(finding.enqueued_by(earlier.call).note("wait for the command first"))
    }
}

/// An acquire that still waits for something is no obstacle.
fn use_during_tenure(file: &SharedFile, deed: &str) -> Option<Finding> {
    let tenures = file.tenures();
    let mut begun = tenures.iter().take_while(|tenure| tenure.acquire.has_ended());
    let Tenure { label, acquire, release, .. } = begun.find(|tenure| !tenure.is_over())?;
    let (when, cure) = match release {
        Some(_) => {
            ("before it knows that OpenCL has released it", "wait for a semaphore or an event after the release")
        }
        None => ("while OpenCL has it acquired", "release it first, or make the acquire wait for a semaphore"),
    };
    let finding = Finding::new(Kind::StillAcquired, deed, format!("{deed} the memory of {label} {when}"));
    Some(finding.also(format!("it was acquired by {}", acquire.call), acquire.call).involving(*label).note(cure))
}
