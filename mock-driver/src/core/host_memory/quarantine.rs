//! Keeps the memory that the host may no longer touch: ended mappings and freed SVM.
//!
//! Such memory is *poisoned*, that is, filled with a known pattern, and is kept for a while instead of being freed. A
//! late write shows as a change in the pattern. A late read gets nonsense, and is seen if the allocation has pages of
//! its own to watch. Neither crashes the program.

use std::collections::VecDeque;

use crate::core::base::Label;
use crate::host::HostAllocation;
use crate::host::watch::{Watch, Watched};
use crate::report::{Finding, HostCall, Kind, Log};

const MOST_BYTES: usize = 64 << 20;
const MOST_ALLOCATIONS: usize = 256;

/// An allocation that the host has given back.
pub struct Quarantined {
    /// The watch comes first, so that it is dropped before its memory.
    watch: Option<Box<Watch>>,
    pub allocation: HostAllocation,
    /// The label of the SVM allocation, or of the object that was mapped.
    pub label: Label,
    /// The call that mapped it, unless it is SVM.
    pub mapped_by: Option<HostCall>,
}

impl Quarantined {
    pub fn new(allocation: HostAllocation, label: Label, mapped_by: Option<HostCall>) -> Self {
        Self { watch: None, allocation, label, mapped_by }
    }

    /// Reports a use by the host, if there has been one, and poisons the bytes again so that it is reported once.
    fn report_late_use(&mut self, log: &mut Log) {
        let load = self.watch.take().and_then(|watch| watch.end());
        let (label, changed) = (self.label, self.allocation.bytes().first_unpoisoned());
        let Some(deed) = changed.map(|offset| format!("wrote byte {offset} of")).or(load.map(|_| "read".into())) else {
            return;
        };
        let (kind, message) = match self.mapped_by {
            Some(_) => (Kind::Mapping, format!("the host {deed} a mapping of {label} after it had ended")),
            None => (Kind::UseAfterRelease, format!("the host {deed} {label} after freeing it")),
        };
        let finding = Finding::on_host(kind, &message, &message).at_bytes(changed, None);
        log.add(match self.mapped_by.filter(|_| changed.is_none()) {
            Some(call) => finding.also(format!("it was mapped by {call}"), call).involving(label),
            None => finding.involving(label),
        });
        self.allocation.bytes().poison();
    }
}

#[derive(Default)]
pub struct Quarantine {
    retired: VecDeque<Quarantined>,
    bytes: usize,
}

impl Quarantine {
    /// Poisons and keeps an allocation, and reports late uses of the older ones that make room for it.
    pub fn admit(&mut self, mut retired: Quarantined, log: &mut Log) {
        let bytes = retired.allocation.bytes();
        if bytes.size() > MOST_BYTES {
            return;
        }
        bytes.poison();
        retired.watch = retired.allocation.pages().and_then(|pages| Watch::begin(pages, Watched::Poison));
        self.bytes += bytes.size();
        self.retired.push_back(retired);
        while (self.bytes > MOST_BYTES || self.retired.len() > MOST_ALLOCATIONS)
            && let Some(mut oldest) = self.retired.pop_front()
        {
            self.bytes -= oldest.allocation.bytes().size();
            oldest.report_late_use(log);
        }
    }

    /// Reports the uses that the host has made of quarantined memory since the last call.
    pub fn report_late_uses(&mut self, log: &mut Log) {
        for retired in &mut self.retired {
            retired.report_late_use(log);
        }
    }

    /// Finds the freed SVM allocation that this address lies in.
    pub fn freed_svm(&self, address: usize) -> Option<Label> {
        let mut freed = self.retired.iter().filter(|retired| retired.mapped_by.is_none());
        freed.find(|retired| retired.allocation.bytes().addresses().contains(&address)).map(|retired| retired.label)
    }
}
