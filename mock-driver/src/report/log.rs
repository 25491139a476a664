//! Keeps the findings of one simulator. A repeat only raises the count of the first finding like it.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::finding::Finding;
use super::kind::Kind;

/// A function that is told of each finding when it first arises.
pub(crate) type Sink = Arc<dyn Fn(&Finding) + Send + Sync>;

pub(crate) struct Log {
    findings: Vec<Finding>,
    /// The index in `findings` of the finding with each cause.
    positions: HashMap<String, usize>,
    /// The kinds that are not reported.
    allowed: BTreeSet<Kind>,
    /// The kinds whose hazards and explanations fail the test.
    denied: BTreeSet<Kind>,
    sink: Option<Sink>,
    /// A function that is told of each repeat, with the finding and the count that it had before.
    pub on_repeat: Option<fn(&Finding, u64)>,
    /// The positions of the findings that have arisen or come again, while someone is watching for them.
    arisen: Option<BTreeSet<usize>>,
}

impl Log {
    pub fn new(allowed: BTreeSet<Kind>, denied: BTreeSet<Kind>, sink: Option<Sink>) -> Self {
        Self { findings: Vec::new(), positions: HashMap::new(), allowed, denied, sink, on_repeat: None, arisen: None }
    }

    pub fn watch_arisen(&mut self) {
        self.arisen = Some(BTreeSet::new());
    }

    /// Gives the findings that have been added since [`Self::watch_arisen`]. None may have been taken meanwhile.
    pub fn take_arisen(&mut self) -> Vec<&Finding> {
        self.arisen.take().into_iter().flatten().map(|position| &self.findings[position]).collect()
    }

    pub fn add(&mut self, mut finding: Finding) {
        if self.allowed.contains(&finding.kind) {
            return;
        }
        finding.is_denied = self.denies(finding.kind);
        let position = *self.positions.entry(finding.cause.clone()).or_insert(self.findings.len());
        self.arisen.iter_mut().for_each(|arisen| _ = arisen.insert(position));
        match self.findings.get_mut(position) {
            Some(first) => {
                first.count += finding.count;
                self.on_repeat.inspect(|tell| tell(first, first.count - finding.count));
                for (total, more) in first.leaked.iter_mut().zip(&finding.leaked) {
                    total.count += more.count;
                    total.references += more.references;
                }
            }
            None => {
                // A panic in the sink is dropped: the panic hook has shown its message, and the OpenCL call that is
                // under way must go on.
                if let Some(sink) = &self.sink {
                    _ = catch_unwind(AssertUnwindSafe(|| sink(&finding)));
                }
                self.findings.push(finding);
            }
        }
    }

    pub fn denies(&self, kind: Kind) -> bool {
        self.denied.contains(&kind)
    }

    /// Whether a finding with the same cause is here.
    pub fn has(&self, finding: &Finding) -> bool {
        self.positions.contains_key(&finding.cause)
    }

    /// Puts the final form of a finding in the place of an early one. This is no repeat, and the sink is not told.
    pub fn revise(&mut self, finding: Finding) {
        if let Some(&position) = self.positions.get(&finding.cause) {
            let Finding { count, is_denied, .. } = self.findings[position];
            self.findings[position] = Finding { count, is_denied, ..finding };
        }
    }

    /// Adds the findings of a check, which may be an `Option`.
    pub fn add_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add(finding);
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

    /// Removes and returns the findings that are `wanted`. If one of them happens again, it is a new finding.
    pub fn take(&mut self, mut wanted: impl FnMut(&Finding) -> bool) -> Vec<Finding> {
        let taken = self.findings.extract_if(.., |finding| wanted(finding)).collect();
        let keys = self.findings.iter().map(|finding| finding.cause.clone());
        self.positions = keys.zip(0..).collect();
        taken
    }
}
