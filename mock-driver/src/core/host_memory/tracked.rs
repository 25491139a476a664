//! One object of the [check on host pointers](super::host_pointers): where its two copies would differ, and the guard
//! that sees what the host does to it.

use std::ops::Range;
use std::sync::Arc;

use super::watch_budget::{WatchBudget, place_of_load};
use crate::core::base::{Label, RangeMap};
use crate::core::order::Command;
use crate::host::HostBytes;
use crate::host::watch::{self, MOST_WATCHED, Watch, Watched};
use crate::report::{Finding, HostCall, Kind};

/// Memory of at most this many bytes always has a snapshot, whatever the budget says.
const CHEAP_SNAPSHOT: usize = 16 << 10;
/// The most runs of stale or of unseen bytes that an object keeps account of.
pub const MOST_RUNS: usize = 4096;
/// Changes are found in blocks of this many bytes, each from its first changed byte to its last.
const BLOCK: usize = 64;

const MAP_FIRST: &str = "map the memory and wait for the map, and read it through that mapping";

/// Says why the device's copy of some bytes would be wrong.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    HostStore,
    /// They were written through this other object.
    Alias(Label),
    /// This map invalidated them, and the host did not write them.
    Discarded(HostCall),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Change {
    pub cause: Cause,
    /// Whether the host's memory had the change before any command had used the object.
    pub is_early: bool,
}

/// A command that has been enqueued and may write the object.
pub struct PendingWrite {
    pub command: Arc<Command>,
    pub bytes: HostBytes,
    /// The address of a word that the host has loaded since then.
    pub loaded: Option<usize>,
}

/// What a watch is on.
#[derive(Clone, Copy)]
enum Subject {
    Stale,
    Arriving,
    PendingWrite,
}

/// One SVM allocation, or one object over a host pointer with all that is made from it. All ranges are addresses.
pub struct Tracked {
    pub bytes: HostBytes,
    /// For SVM, all the memory that the allocation has to itself.
    surroundings: HostBytes,
    pub label: Label,
    pub is_svm: bool,
    pub is_used: bool,
    pub stale: RangeMap<()>,
    /// The command that made bytes stale last.
    pub writer: Option<Arc<Command>>,
    pub unseen: RangeMap<Change>,
    /// The stale bytes that an invalidating map has filled with the marker.
    pub marked: RangeMap<HostCall>,
    pub pending: Option<PendingWrite>,
    /// Stale bytes that a map or a read has brought up to date, with that command, until the host has waited for it.
    pub arriving: Option<(Range<usize>, Arc<Command>)>,
    snapshot: Option<Vec<u8>>,
    watch: Option<(Box<Watch>, Subject)>,
    pub is_guarded: bool,
    pub is_due: bool,
}

impl Tracked {
    /// Makes the record of a new object, whose guard is due. SVM comes with its `surroundings`.
    pub fn new(bytes: HostBytes, surroundings: Option<HostBytes>, label: Label, unseen: RangeMap<Change>) -> Self {
        Self {
            bytes,
            surroundings: surroundings.unwrap_or(bytes),
            label,
            is_svm: surroundings.is_some(),
            is_used: false,
            stale: RangeMap::default(),
            writer: None,
            unseen,
            marked: RangeMap::default(),
            pending: None,
            arriving: None,
            snapshot: None,
            watch: None,
            is_guarded: false,
            is_due: true,
        }
    }

    pub fn part(&self, addresses: Range<usize>) -> HostBytes {
        let start = self.surroundings.address();
        self.surroundings.part(addresses.start - start..addresses.end - start)
    }

    pub fn set_guard(&mut self, budget: &mut WatchBudget) {
        let (created, size) = (self.label.created, self.bytes.size().min(MOST_WATCHED));
        if !std::mem::replace(&mut self.is_guarded, true)
            && !watch::is_under_valgrind()
            && (size <= CHEAP_SNAPSHOT || budget.grants(created, size))
            && !self.bytes.is_gone()
        {
            let mut snapshot = Vec::new();
            self.snapshot = snapshot.try_reserve_exact(size).ok().map(|()| {
                self.bytes.part(0..size).read(|bytes| snapshot.extend_from_slice(bytes));
                snapshot
            });
        }
        if self.watch.is_some() {
            return;
        }
        self.pending.take_if(|pending| pending.command.has_ended());
        let arriving = self.arriving.as_ref().map(|(run, command)| (run.clone(), command, Subject::Arriving));
        let stale = || Some((self.longest_stale(self.bytes.addresses())?, self.writer.as_ref()?, Subject::Stale));
        if let Some((run, command, subject)) = arriving.or_else(stale) {
            // A run that reaches an end of the allocation takes in the padding there, and so covers whole pages.
            let (bytes, all) = (self.bytes.addresses(), self.surroundings.addresses());
            let start = if run.start == bytes.start { all.start } else { run.start };
            let run = self.part(start..if run.end == bytes.end { all.end } else { run.end });
            let watch = budget.grants(command.call, run.size()).then(|| Watch::begin(run, Watched::Forbidden));
            self.watch = watch.flatten().map(|watch| (watch, subject));
        } else if let Some(pending) = self.pending.as_ref().filter(|pending| budget.grants(pending.command.call, 0)) {
            self.watch = Watch::begin(pending.bytes, Watched::Shared).map(|watch| (watch, Subject::PendingWrite));
        }
    }

    pub fn longest_stale(&self, addresses: Range<usize>) -> Option<Range<usize>> {
        self.stale.within(addresses).map(|(run, ())| run).max_by_key(Range::len)
    }

    /// Ends the watch, and gives a finding if the host has loaded bytes that are not up to date.
    pub fn end_watch(&mut self) -> Option<Finding> {
        let (watch, subject) = self.watch.take()?;
        let address = watch.end()?.address;
        match subject {
            Subject::Stale => self.stale_load(address),
            Subject::Arriving => Some(self.early_load(&self.arriving.as_ref()?.1, address)),
            Subject::PendingWrite => {
                let pending = self.pending.as_mut()?;
                pending.loaded = pending.loaded.or(address);
                None
            }
        }
    }

    pub fn stale_load(&self, address: Option<usize>) -> Option<Finding> {
        let (label, writer) = (self.label, self.writer.as_ref()?);
        let message = format!("the host read the memory of {label} without a map, after {writer} had written it");
        let finding = Finding::on_host(Kind::Mapping, &format!("{} read without a map", label.noun), message);
        let cure = format!("a device with its own memory leaves old data there: {MAP_FIRST}");
        Some(finding.of_command(writer).note_if_any(place_of_load(address, self.bytes)).note(cure).involving(label))
    }

    /// Makes the finding for a load of bytes that a command in flight writes, or brings up to date.
    pub fn early_load(&self, command: &Command, address: Option<usize>) -> Finding {
        let label = self.label;
        let kind = if command.is_map() { Kind::Mapping } else { Kind::HostRace };
        let message = format!("the host read the memory of {label} before it knew that {command} was complete");
        let finding = Finding::on_host(kind, &format!("{} read during a command", label.noun), message);
        finding.of_command(command).note_if_any(place_of_load(address, self.bytes)).note(MAP_FIRST).involving(label)
    }

    /// Notes the bytes that differ from the snapshot as stores by the host.
    pub fn compare(&mut self) {
        let Some(snapshot) = self.snapshot.take().filter(|_| !self.bytes.is_gone()) else { return };
        let (start, mut stores) = (self.bytes.address(), Vec::<Range<usize>>::new());
        self.bytes.part(0..snapshot.len()).read(|bytes| {
            let blocks = (bytes != snapshot).then(|| bytes.chunks(BLOCK).zip(snapshot.chunks(BLOCK)).enumerate());
            for (index, (now, before)) in blocks.into_iter().flatten().filter(|(_, (now, before))| now != before) {
                let mut changed = (0..now.len()).filter(|&at| now[at] != before[at]);
                let changed = changed.next().map(|first| (first, changed.next_back().unwrap_or(first)));
                let Some((first, last)) = changed else { continue };
                let store = start + index * BLOCK + first..start + index * BLOCK + last + 1;
                match stores.last_mut() {
                    Some(previous) if store.start - previous.end < size_of::<u64>() => previous.end = store.end,
                    _ => stores.push(store),
                }
            }
        });
        for store in stores {
            self.stale.remove(store.clone());
            self.note_store(store);
        }
    }

    pub fn note_store(&mut self, addresses: Range<usize>) {
        if self.unseen.len() < MOST_RUNS {
            self.unseen.insert(addresses, Change { cause: Cause::HostStore, is_early: !self.is_used && !self.is_svm });
        }
    }
}
