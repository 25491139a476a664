//! The check on memory that the host can address but may use only through a map: that of `CL_MEM_USE_HOST_PTR`, and
//! coarse-grained SVM.
//!
//! A device with memory of its own keeps a copy of such an object, and only a map and an unmap bring the two into line.
//! The simulator works in place, so that a program which ignores this still computes what it meant to. It keeps account
//! of where the two copies would differ:
//! - Bytes are *stale* when the device has written them and the host has not mapped them since. They are watched, and a
//!   load from them is a finding.
//! - Bytes are *unseen* when they have changed behind the device's back: by a store of the host's, which a comparison
//!   with a snapshot shows, or through another object over the same memory. A command that reads them is a finding.
//!
//! The snapshot and the watch are the object's *guard*. It is lifted before a command touches the memory, and is set
//! again when the call returns to the host. So a launch that runs within the blocking map after it is never watched.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::invalidation::{fill_with_marker, left_unwritten, marked_runs, surely_unwritten};
use super::tracked::{Cause, Change, MOST_RUNS, PendingWrite, Tracked};
use super::watch_budget::WatchBudget;
use crate::core::base::{Intervals, Label, RangeMap};
use crate::core::object::{MemOperand, Storage};
use crate::core::order::{Command, MemAccess, Tick};
use crate::host::HostBytes;
use crate::report::{Finding, HostCall, Kind, Log};

/// The most objects over the same bytes that are told of a write.
const MOST_ALIASES: usize = 16;
/// The most objects whose arriving bytes are watched at one time.
const MOST_AWAITED: usize = 64;

const UNIFIED: &str = "this is harmless here, since the device works in the host's memory, but others keep a copy";
const NOT_YET_COPIED: &str =
    "this is harmless where the driver copies the memory at the object's first use, as most do";

/// Identifies a tracked object, by the address of its storage.
type Key = usize;

fn key_of(storage: &Arc<Storage>) -> Key {
    Arc::as_ptr(storage).addr()
}

#[derive(Default)]
pub struct HostPointers {
    tracked: BTreeMap<Key, Tracked>,
    all: Intervals<Key>,
    /// The objects that have a guard. They do not overlap, since an object that shares its bytes gets none.
    guarded: Intervals<Key>,
    /// The objects whose guards are to be set when the call returns.
    due: Vec<Key>,
    /// The objects that have bytes arriving.
    awaited: Vec<Key>,
    /// Whether the device works in the host's memory, which makes the findings hazards.
    is_unified: bool,
}

impl HostPointers {
    pub fn new(is_unified: bool) -> Self {
        Self { is_unified, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.tracked.is_empty()
    }

    pub fn is_tracked(&self, operand: &MemOperand) -> bool {
        self.tracked.contains_key(&key_of(&operand.storage))
    }

    /// Starts keeping account of a new object. SVM comes with its `surroundings`.
    pub fn track(&mut self, storage: &Arc<Storage>, label: Label, surroundings: Option<HostBytes>, log: &mut Log) {
        let Some(bytes) = storage.host_bytes().filter(|_| !label.created.is_from_safe_api()) else { return };
        self.lift(bytes.addresses(), log);
        let mut unseen = RangeMap::default();
        for other in self.all.overlapping(bytes.addresses()).take(MOST_ALIASES).map(|key| &self.tracked[&key]) {
            for (run, ()) in other.stale.within(bytes.addresses()) {
                unseen.insert(run, Change { cause: Cause::Alias(other.label), is_early: false });
            }
        }
        self.tracked.insert(key_of(storage), Tracked::new(bytes, surroundings, label, unseen));
        self.all.insert(bytes.addresses(), key_of(storage));
        self.due.push(key_of(storage));
    }

    /// Stops keeping account of an object. Its memory is not compared, because the host may already have freed it.
    pub fn untrack(&mut self, storage: &Arc<Storage>, log: &mut Log) {
        self.remove(key_of(storage), log);
    }

    /// Stops keeping account of the objects over memory that the simulator takes back.
    pub fn untrack_within(&mut self, addresses: Range<usize>, log: &mut Log) {
        for key in Vec::from_iter(self.all.overlapping(addresses)) {
            self.remove(key, log);
        }
    }

    fn remove(&mut self, key: Key, log: &mut Log) {
        let Some(mut tracked) = self.tracked.remove(&key) else { return };
        self.all.remove(tracked.bytes.addresses(), key);
        self.guarded.remove(tracked.bytes.addresses(), key);
        log.add_all(tracked.end_watch().map(|finding| graded(finding, self.is_unified)));
    }

    /// Stops keeping account of every object, as the program is ending.
    pub fn untrack_all(&mut self, log: &mut Log) {
        let mut all = Vec::from_iter(std::mem::replace(self, Self::new(self.is_unified)).tracked.into_values());
        all.sort_by_key(|tracked| (tracked.label.noun, tracked.label.number));
        log.add_all(all.iter_mut().filter_map(Tracked::end_watch).map(|finding| graded(finding, self.is_unified)));
    }

    /// Lifts the guards on these addresses, so that the simulator may touch them, and notes what the host has done.
    pub fn lift(&mut self, addresses: Range<usize>, log: &mut Log) {
        for key in Vec::from_iter(self.guarded.overlapping(addresses)) {
            let Some(tracked) = self.tracked.get_mut(&key) else { continue };
            self.guarded.remove(tracked.bytes.addresses(), key);
            tracked.is_guarded = false;
            log.add_all(tracked.end_watch().map(|finding| graded(finding, self.is_unified)));
            tracked.compare();
            self.make_due(key);
        }
    }

    fn make_due(&mut self, key: Key) {
        if self.tracked.get_mut(&key).is_some_and(|tracked| !std::mem::replace(&mut tracked.is_due, true)) {
            self.due.push(key);
        }
    }

    /// Sets the guards that are due, as the host is about to run again.
    #[inline]
    pub fn set_guards(&mut self, budget: &mut WatchBudget) {
        while let Some(key) = self.due.pop() {
            let Some(tracked) = self.tracked.get_mut(&key) else { continue };
            tracked.is_due = false;
            if self.all.overlapping(tracked.bytes.addresses()).nth(1).is_none() {
                if !tracked.is_guarded {
                    self.guarded.insert(tracked.bytes.addresses(), key);
                }
                tracked.set_guard(budget);
            }
        }
    }

    /// Records that a command which may write the operand has been enqueued.
    pub fn expect_write(&mut self, operand: &MemOperand, command: &Arc<Command>) {
        let key = key_of(&operand.storage);
        if let Some(tracked) = self.tracked.get_mut(&key)
            && tracked.pending.as_ref().is_none_or(|pending| pending.command.has_ended())
        {
            let bytes = tracked.bytes.part(operand.region.span());
            tracked.pending = Some(PendingWrite { command: command.clone(), bytes, loaded: None });
            self.make_due(key);
        }
    }

    /// Gives a finding if a command has read bytes that the device would have got wrong. A map takes the host's own
    /// stores as they are.
    pub fn check_read(
        &self,
        operand: &MemOperand,
        access: &MemAccess,
        command: &Command,
        is_map: bool,
    ) -> Option<Finding> {
        let tracked = self.tracked.get(&key_of(&operand.storage)).filter(|tracked| !tracked.unseen.is_empty())?;
        let mut changes = access.ranges.iter().flat_map(|range| tracked.unseen.within(range.clone()));
        let (run, change) = changes.find(|(_, change)| !is_map || matches!(change.cause, Cause::Alias(_)))?;
        let (byte, label) = (run.start - operand.storage.base() - operand.origin, operand.label);
        let finding = |kind, subject: &str, reason: &str| {
            let message = format!("{command} reads byte {byte} of {label}, {reason}");
            Finding::on_host(kind, &format!("{} {subject}", label.noun), message).at_bytes(Some(byte), None)
        };
        let finding = match change.cause {
            Cause::HostStore => finding(Kind::Mapping, "written without a map", "which the host wrote without a map")
                .note("a device with its own memory does not see that write: map the memory for writing, and unmap it"),
            Cause::Alias(other) => {
                let reason = format!("which was written through {other}, another object over the same host memory");
                finding(Kind::Aliasing, "written through another", &reason)
                    .note("a device may keep a copy for each object: use one object, or sub-buffers of one")
                    .involving(other)
            }
            Cause::Discarded(call) => {
                finding(Kind::Uninitialised, "read after it was discarded", "whose data an invalidating map discarded")
                    .also(left_unwritten(call), call)
            }
        };
        let finding = finding.of_command(command).involving(label);
        Some(match change.is_early && !self.is_unified {
            true => finding.hazard().note(NOT_YET_COPIED),
            false => graded(finding, self.is_unified),
        })
    }

    /// Records an access by the device. It gives a finding if the host had loaded some of the written bytes while the
    /// command was in flight.
    pub fn note_access(&mut self, operand: &MemOperand, access: &MemAccess, command: &Arc<Command>) -> Option<Finding> {
        let key = key_of(&operand.storage);
        let tracked = self.tracked.get_mut(&key)?;
        tracked.is_used = true;
        if !access.writes {
            return None;
        }
        tracked.writer = Some(command.clone());
        for range in &access.ranges {
            tracked.unseen.remove(range.clone());
            if tracked.stale.len() < MOST_RUNS {
                tracked.stale.insert(range.clone(), ());
            }
        }
        let loaded = tracked.pending.as_ref().filter(|pending| pending.command.id == command.id);
        let loaded = loaded.and_then(|pending| pending.loaded);
        let label = tracked.label;
        self.make_due(key);
        self.tell_aliases(key, label, access.ranges.iter().cloned(), false);
        // The load touched some part of a word, so it is sure to have met the write only if all of the word is written.
        let end = (loaded? + size_of::<u64>()).min(operand.addresses().span().end);
        let byte = loaded.filter(|&word| access.ranges.iter().any(|range| range.start <= word && end <= range.end))?;
        Some(self.tracked.get(&key)?.early_load(command, Some(byte)))
    }

    /// Records that these bytes of an object have been written, in each other object that lies over them.
    fn tell_aliases(&mut self, key: Key, label: Label, ranges: impl Iterator<Item = Range<usize>>, is_on_host: bool) {
        let others = self.all.overlapping(self.tracked[&key].bytes.addresses()).filter(|&other| other != key);
        let others = Vec::from_iter(others.take(MOST_ALIASES));
        for range in ranges.take(if others.is_empty() { 0 } else { MOST_RUNS }) {
            for other in &others {
                let Some(other) = self.tracked.get_mut(other).filter(|other| other.unseen.len() < MOST_RUNS) else {
                    continue;
                };
                let change = Change { cause: Cause::Alias(label), is_early: is_on_host && !other.is_used };
                other.unseen.insert(range.clone(), change);
            }
        }
    }

    /// Records that a command is about to bring these addresses of the operand's memory up to date. The host may read
    /// them only once it has waited for that command.
    pub fn expect_arrival(&mut self, operand: &MemOperand, addresses: Range<usize>, command: &Arc<Command>) {
        let key = key_of(&operand.storage);
        let Some(tracked) = self.tracked.get_mut(&key) else { return };
        // Bytes that two commands bring may be read after a wait for either.
        tracked.arriving.take_if(|(run, _)| run.start < addresses.end && addresses.start < run.end);
        if tracked.arriving.is_none()
            && let Some(run) = tracked.longest_stale(addresses).filter(|_| self.awaited.len() < MOST_AWAITED)
        {
            tracked.arriving = Some((run, command.clone()));
            self.awaited.push(key);
        }
    }

    /// Gives the host the arriving bytes whose commands it has learned of.
    #[inline]
    pub fn learn(&mut self, log: &mut Log) {
        for key in std::mem::take(&mut self.awaited) {
            let Some((run, command)) = self.tracked.get(&key).and_then(|tracked| tracked.arriving.as_ref()) else {
                continue;
            };
            if command.was_learned_before(Tick::MAX) {
                self.lift(run.clone(), log);
                self.tracked.entry(key).and_modify(|tracked| tracked.arriving = None);
            } else {
                self.awaited.push(key);
            }
        }
    }

    /// Records that a command has brought the host's copy of the operand up to date, or, with `invalidated_by`, has
    /// mapped it without doing so.
    pub fn refresh(&mut self, operand: &MemOperand, invalidated_by: Option<HostCall>) {
        let Some(tracked) = self.tracked.get_mut(&key_of(&operand.storage)) else { return };
        for row in operand.addresses().rows() {
            if let Some(call) = invalidated_by.filter(|_| !self.is_unified) {
                for (run, ()) in tracked.stale.within(row.clone()) {
                    tracked.part(run.clone()).write(|bytes| fill_with_marker(run.start, bytes));
                    tracked.marked.insert(run, call);
                }
            }
            tracked.stale.remove(row);
        }
    }

    /// Records that the host has enqueued the unmap of the operand, which sends what it has written to the device.
    pub fn unmap(&mut self, operand: &MemOperand, writes: bool, log: &mut Log) {
        let key = key_of(&operand.storage);
        self.lift(operand.storage.addresses(), log);
        let Some(tracked) = self.tracked.get_mut(&key) else { return };
        for row in operand.addresses().rows() {
            tracked.unseen.remove(row.clone());
            for (run, call) in tracked.marked.within(row.clone()) {
                let runs = tracked.part(run.clone()).read(|bytes| marked_runs(run.start, bytes));
                for unwritten in runs.into_iter().flat_map(surely_unwritten).take(MOST_RUNS) {
                    tracked.unseen.insert(unwritten, Change { cause: Cause::Discarded(call), is_early: false });
                }
            }
            tracked.marked.remove(row);
        }
        let label = tracked.label;
        if writes {
            self.tell_aliases(key, label, operand.addresses().rows(), true);
        }
    }

    /// Records that a transfer to or from the object `own` has used these bytes as its host memory. It gives a finding
    /// for an upload of stale bytes.
    pub fn note_host_side(&mut self, access: &MemAccess, own: Option<&MemOperand>, is_mapped: bool) -> Option<Finding> {
        let mut finding = None;
        for key in Vec::from_iter(self.all.overlapping(access.span()).take(MOST_ALIASES)) {
            let Some(tracked) = self.tracked.get_mut(&key) else { continue };
            // A driver knows its own SVM wherever it is given a pointer.
            let is_in_step = tracked.is_svm || is_mapped || own.is_some_and(|own| key_of(&own.storage) == key);
            for range in &access.ranges {
                if !access.writes && !is_in_step {
                    let stale = tracked.stale.within(range.clone()).next();
                    finding = finding.or_else(|| stale.and_then(|(run, ())| tracked.stale_load(Some(run.start))));
                    continue;
                }
                tracked.stale.remove(range.clone());
                if is_in_step {
                    tracked.unseen.remove(range.clone());
                } else {
                    tracked.note_store(range.clone());
                }
            }
        }
        finding.map(|finding| graded(finding, self.is_unified))
    }
}

fn graded(finding: Finding, is_unified: bool) -> Finding {
    if is_unified { finding.hazard().note(UNIFIED) } else { finding }
}
