//! The findings of one simulator, with repeats folded.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::finding::Finding;
use super::kind::Kind;

/// Hears of each finding when it first arises.
pub(crate) type Sink = Arc<dyn Fn(&Finding) + Send + Sync>;

pub(crate) struct Log {
    findings: Vec<Finding>,
    positions: HashMap<(Kind, String), usize>,
    allowed: BTreeSet<Kind>,
    sink: Option<Sink>,
}

impl Log {
    pub fn new(allowed: BTreeSet<Kind>, sink: Option<Sink>) -> Self {
        Self { findings: Vec::new(), positions: HashMap::new(), allowed, sink }
    }

    pub fn add(&mut self, finding: Finding) {
        if self.allowed.contains(&finding.kind) {
            return;
        }
        let position = *self.positions.entry((finding.kind, finding.identity.clone())).or_insert(self.findings.len());
        match self.findings.get_mut(position) {
            Some(first) => first.count += finding.count,
            None => {
                // The panic hook has shown the message, and the call that is under way must go on.
                self.sink.iter().for_each(|sink| drop(catch_unwind(AssertUnwindSafe(|| sink(&finding)))));
                self.findings.push(finding);
            }
        }
    }

    /// Drops the findings of this kind, past and future.
    pub fn allow(&mut self, kind: Kind) {
        self.allowed.insert(kind);
        self.take(|finding| finding.kind == kind);
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn take(&mut self, mut wanted: impl FnMut(&Finding) -> bool) -> Vec<Finding> {
        let taken = self.findings.extract_if(.., |finding| wanted(finding)).collect();
        let keys = self.findings.iter().map(|finding| (finding.kind, finding.identity.clone()));
        self.positions = keys.zip(0..).collect();
        taken
    }
}
