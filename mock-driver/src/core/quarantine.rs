//! Memory that the host may no longer touch: ended mappings and freed SVM.
//!
//! It is poisoned and kept for a while, so that a late read gets nonsense and a late write is seen, not a crash.

use std::collections::VecDeque;

use super::table::Label;
use crate::host::HostAllocation;
use crate::report::{Finding, Kind};

const MOST_BYTES: usize = 64 << 20;
const MOST_ALLOCATIONS: usize = 256;

pub struct Retired {
    pub allocation: HostAllocation,
    /// The SVM allocation, or the object that was mapped.
    pub label: Label,
    pub was_mapping: bool,
}

impl Retired {
    fn late_write(&self) -> Option<Finding> {
        let (offset, label) = (self.allocation.bytes().first_unpoisoned()?, self.label);
        let (kind, message) = match self.was_mapping {
            true => (Kind::Mapping, format!("the host wrote byte {offset} of a mapping of {label} after it had ended")),
            false => (Kind::UseAfterRelease, format!("the host wrote byte {offset} of {label} after freeing it")),
        };
        Some(Finding::new(kind, format!("late write {}", label.created), message).involving(label))
    }
}

#[derive(Default)]
pub struct Quarantine {
    retired: VecDeque<Retired>,
    bytes: usize,
}

impl Quarantine {
    /// Gives the late writes to what had to make room.
    pub fn admit(&mut self, retired: Retired) -> Vec<Finding> {
        let bytes = retired.allocation.bytes();
        if bytes.size() > MOST_BYTES {
            return Vec::new();
        }
        bytes.poison();
        self.bytes += bytes.size();
        self.retired.push_back(retired);
        let mut findings = Vec::new();
        while (self.bytes > MOST_BYTES || self.retired.len() > MOST_ALLOCATIONS)
            && let Some(oldest) = self.retired.pop_front()
        {
            self.bytes -= oldest.allocation.bytes().size();
            findings.extend(oldest.late_write());
        }
        findings
    }

    /// The late writes since the last time that this was asked.
    pub fn late_writes(&self) -> Vec<Finding> {
        let written =
            self.retired.iter().filter_map(|retired| Some((retired.late_write()?, retired.allocation.bytes())));
        written.inspect(|(_, bytes)| bytes.poison()).map(|(finding, _)| finding).collect()
    }

    /// The freed SVM allocation that this address lies in.
    pub fn freed_svm(&self, address: usize) -> Option<Label> {
        let mut freed = self.retired.iter().filter(|retired| !retired.was_mapping);
        freed.find(|retired| retired.allocation.bytes().addresses().contains(&address)).map(|retired| retired.label)
    }
}
