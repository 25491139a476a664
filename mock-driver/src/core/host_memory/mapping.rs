//! The regions that the host has mapped, and the check that commands keep away from them.
//!
//! If the object's bytes are on the device, the host is given a copy. The map command fills it by a download and the
//! unmap command returns it by an upload, so it is guarded as any [transfer](super::transfers) is. If the bytes have a
//! host address, the host is given that address.
//!
//! A mapping is *open* from the call that enqueues the map until the call that enqueues the unmap. It is *in force*
//! from when the map command runs until the unmap command runs. While it is in force, no command may write the object,
//! and none may read it either if the mapping is for writing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeBounds, RangeInclusive};
use std::sync::Arc;

use clrig::raw::sys::*;
use rustc_hash::FxHashMap;

use super::transfers::HostRegion;
use crate::core::base::{AnyId, ClResult, Intervals, Label, first_overlap, require};
use crate::core::object::MemOperand;
use crate::core::order::{AccessedMemory, Command, MemAccess, MemorySpace, Tick};
use crate::host::HostAllocation;
use crate::host::watch::{Watch, Watched};
use crate::report::{Finding, HostCall, Kind, Log};

/// A valid combination of `cl_map_flags`.
#[derive(Clone, Copy)]
pub struct MapFlags(cl_map_flags);

impl MapFlags {
    pub fn new(flags: cl_map_flags) -> ClResult<Self> {
        require!(
            flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
            CL_INVALID_VALUE,
            "`map_flags` is {flags:#x}, and must be CL_MAP_READ, CL_MAP_WRITE, both, or \
             CL_MAP_WRITE_INVALIDATE_REGION alone"
        );
        Ok(Self(flags))
    }

    pub fn reads(self) -> bool {
        self.0 & CL_MAP_READ != 0
    }

    /// Tells whether the host may write. Drivers treat a mapping with no flags at all as one for reading and writing.
    pub fn writes(self) -> bool {
        self.0 != CL_MAP_READ
    }

    pub fn invalidates(self) -> bool {
        self.0 == CL_MAP_WRITE_INVALIDATE_REGION
    }
}

pub struct Mapping {
    /// The bytes that are mapped.
    pub operand: MemOperand,
    /// The addresses of the whole memory object, since a mapping of any part keeps commands from all of it. For SVM
    /// they are only those of the mapped bytes.
    pub object: Range<usize>,
    /// The object that the mapped one was made from, which counts as mapped too. The parent's other children do not.
    pub parent: Option<Label>,
    pub flags: MapFlags,
    /// The memory behind the pointer that the host was given.
    pub host: HostRegion,
    /// The watch on the host's copy from the call that enqueues the unmap, with that call. It comes before the copy, so
    /// that it is dropped first.
    pub watch: Option<(Box<Watch>, HostCall)>,
    /// The allocation that holds the host's copy, if the bytes are on the device.
    pub copy: Option<HostAllocation>,
    pub call: HostCall,
    /// For a mapping that is only for reading, the map command and the bytes that it gave. A difference from them shows
    /// that the host has written.
    pub original: Option<(Arc<Command>, Vec<u8>)>,
    /// Whether the map command has run and the unmap command has not.
    pub is_in_force: bool,
}

impl Mapping {
    /// Gives a finding if the mapping is only for reading, the host has waited for it, and the host has changed a byte
    /// of it.
    pub fn forbidden_write(&self) -> Option<Finding> {
        let (_, original) = self.original.as_ref().filter(|(command, _)| command.was_learned_before(Tick::MAX))?;
        let offset = self.host.first_change(original)?;
        let label = self.operand.label;
        let call = self.call;
        let message = format!("the host wrote byte {offset} of a mapping of {label} that is only for reading");
        let finding = Finding::on_host(Kind::Mapping, &message, &message).at_bytes(Some(offset), None).about(call);
        Some(finding.note(format!("it was mapped by {call} without CL_MAP_WRITE")).involving(label))
    }

    /// Ends the watch, and gives a finding if the host has read its copy since the unmap was enqueued.
    fn late_load(&mut self) -> Option<Finding> {
        let (watch, unmap) = self.watch.take()?;
        watch.end()?;
        let label = self.operand.label;
        let message = format!("the host read a mapping of {label} after it had enqueued the unmap");
        let finding = Finding::on_host(Kind::Mapping, &message, &message).enqueued_by(unmap);
        Some(finding.note("the pointer is invalid from that call on").involving(label))
    }

    /// Gives a finding if this access by the command `user` touches the mapped bytes themselves.
    fn used_by(&self, access: &MemAccess, user: &Command) -> Option<Finding> {
        let is_forbidden = self.is_in_force && (self.flags.writes() || access.writes);
        let rows = is_forbidden.then(|| self.operand.addresses().rows())?;
        let bytes = first_overlap(rows, access.ranges.iter().cloned())?;
        self.defect(access, bytes, user, "which the host has mapped")
    }

    /// Makes the finding for an access by `user` to other bytes of the mapped object, or to its parent.
    fn object_used_by(&self, access: &MemAccess, user: &Command) -> Option<Finding> {
        let bytes = first_overlap(std::iter::once(self.object.clone()), access.ranges.iter().cloned());
        let state = format!("while the host has {} mapped", self.operand.label);
        let finding = self.defect(access, bytes.or(access.ranges.first().cloned())?, user, &state)?;
        Some(finding.note("a mapping of any part of a memory object covers all of it, its sub-buffers and its parent"))
    }

    fn defect(&self, access: &MemAccess, bytes: Range<usize>, user: &Command, state: &str) -> Option<Finding> {
        let AccessedMemory::Object(label, origin) = access.object else { return None };
        let verb = if access.writes { "writes" } else { "reads" };
        let purpose = if self.flags.writes() { "writing" } else { "reading" };
        let (start, end) = (bytes.start.saturating_sub(origin), bytes.end.saturating_sub(origin));
        let message = format!("{user} {verb} bytes {start}..{end} of {label}, {state} for {purpose}");
        let finding = Finding::on_host(Kind::Mapping, &format!("{} used while mapped", label.noun), message)
            .at_bytes(Some(start), Some(end - start));
        Some(finding.involving(label).also(format!("it was mapped by {}", self.call), self.call))
    }
}

pub type MappingId = u64;

/// An index that finds mappings by a range of addresses.
#[derive(Default)]
struct Spans(FxHashMap<MemorySpace, Intervals<MappingId>>);

impl Spans {
    /// Adds a mapping to the index or removes it, as `is_present` says.
    fn set(&mut self, space: MemorySpace, span: Range<usize>, id: MappingId, is_present: bool) {
        let spans = self.0.entry(space).or_default();
        if is_present {
            spans.insert(span, id)
        } else {
            spans.remove(span, id)
        }
        if spans.is_empty() {
            self.0.remove(&space);
        }
    }

    fn overlapping(&self, space: MemorySpace, span: Range<usize>) -> impl Iterator<Item = MappingId> {
        self.0.get(&space).map(|spans| spans.overlapping(span)).into_iter().flatten()
    }
}

/// An index of the mappings in force that are for reading, or of those that are for writing. They are kept apart so
/// that the first one that a search finds is a defect, and the search can end there.
#[derive(Default)]
struct InForce {
    /// The mappings by the addresses of their whole objects.
    objects: Spans,
    /// The mappings by the noun and the number in their parents' labels.
    parents: BTreeSet<(&'static str, u64, MappingId)>,
}

impl InForce {
    /// Finds a mapping whose object, or whose object's parent, this access touches.
    fn met_by(&self, access: &MemAccess) -> Option<MappingId> {
        let AccessedMemory::Object(Label { noun, number, .. }, _) = access.object else { return None };
        let of_child = self.parents.range((noun, number, 0)..=(noun, number, MappingId::MAX)).next();
        let mut of_bytes = access.ranges.iter().flat_map(|range| self.objects.overlapping(access.space, range.clone()));
        of_bytes.next().or(of_child.map(|&(.., id)| id))
    }
}

#[derive(Default)]
pub struct Mappings {
    all: BTreeMap<MappingId, Mapping>,
    /// All mappings, by the span of their bytes.
    spans: Spans,
    /// The open mappings that are for writing, by the span of their bytes.
    open_for_writing: Spans,
    reading: InForce,
    writing: InForce,
    /// The open mappings, by their object and the pointer that the host was given.
    open: BTreeSet<(AnyId, usize, MappingId)>,
    count: MappingId,
}

impl Mappings {
    pub fn insert(&mut self, mapping: Mapping) -> MappingId {
        self.count += 1;
        let Mapping { operand, host, flags, .. } = &mapping;
        self.spans.set(operand.storage.space(), operand.addresses().span(), self.count, true);
        self.open_for_writing.set(operand.storage.space(), operand.addresses().span(), self.count, flags.writes());
        self.open.insert((operand.owner, host.bytes.address(), self.count));
        self.all.insert(self.count, mapping);
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn get(&self, id: MappingId) -> Option<&Mapping> {
        self.all.get(&id)
    }

    /// Watches the host's copy, if it has pages of its own, now that `unmap` has taken it from the host.
    pub fn watch(&mut self, id: MappingId, unmap: HostCall) {
        if let Some(mapping) = self.all.get_mut(&id)
            && let Some(pages) = mapping.copy.as_ref().and_then(HostAllocation::pages)
        {
            mapping.watch = Watch::begin(pages, Watched::Forbidden).map(|watch| (watch, unmap));
        }
    }

    /// Ends the watches on the mappings with these ids, and reports the loads that they have seen.
    pub fn end_watches(&mut self, ids: impl RangeBounds<MappingId>, log: &mut Log) {
        log.add_all(self.all.range_mut(ids).filter_map(|(_, mapping)| mapping.late_load()));
    }

    /// Records that the map command or the unmap command runs. It gives the mapping, and whether that was in force
    /// before.
    pub fn set_in_force(&mut self, id: MappingId, is_in_force: bool) -> Option<(&mut Mapping, bool)> {
        let mapping = self.all.get_mut(&id)?;
        let was_in_force = std::mem::replace(&mut mapping.is_in_force, is_in_force);
        if was_in_force != is_in_force {
            let index = if mapping.flags.writes() { &mut self.writing } else { &mut self.reading };
            index.objects.set(mapping.operand.storage.space(), mapping.object.clone(), id, is_in_force);
            if let Some(key) = mapping.parent.map(|parent| (parent.noun, parent.number, id)) {
                _ = if is_in_force { index.parents.insert(key) } else { index.parents.remove(&key) };
            }
        }
        Some((mapping, was_in_force))
    }

    /// Records that the host has enqueued the unmap.
    pub fn close(&mut self, id: MappingId) {
        if let Some(Mapping { operand, host, .. }) = self.all.get(&id) {
            self.open.remove(&(operand.owner, host.bytes.address(), id));
            self.open_for_writing.set(operand.storage.space(), operand.addresses().span(), id, false);
        }
    }

    pub fn remove(&mut self, id: MappingId) -> Option<Mapping> {
        self.close(id);
        self.set_in_force(id, false);
        let mapping = self.all.remove(&id)?;
        self.spans.set(mapping.operand.storage.space(), mapping.operand.addresses().span(), id, false);
        Some(mapping)
    }

    /// Gives the mappings whose span overlaps this one. Their rows need not overlap it.
    pub fn near(&self, space: MemorySpace, span: Range<usize>) -> impl Iterator<Item = (MappingId, &Mapping)> {
        self.spans.overlapping(space, span).map(|id| (id, &self.all[&id]))
    }

    /// Finds an open mapping for writing that overlaps the operand.
    pub fn open_for_writing(&self, operand: &MemOperand) -> Option<&Mapping> {
        let near = self.open_for_writing.overlapping(operand.storage.space(), operand.addresses().span());
        near.map(|id| &self.all[&id]).find(|other| other.operand.overlaps(operand))
    }

    /// Gives the open mappings of one object whose pointers are in this range.
    pub fn open(&self, owner: AnyId, pointers: RangeInclusive<usize>) -> impl Iterator<Item = (MappingId, &Mapping)> {
        let keys = (owner, *pointers.start(), 0)..=(owner, *pointers.end(), MappingId::MAX);
        self.open.range(keys).map(|&(.., id)| (id, &self.all[&id]))
    }

    /// Stops watching for the host's writes in the mappings that these accesses touch, since a command may have changed
    /// them.
    pub fn forget_originals<'a>(&mut self, accesses: impl Iterator<Item = &'a MemAccess>) {
        for id in accesses.flat_map(|access| self.spans.overlapping(access.space, access.span())) {
            self.all.entry(id).and_modify(|mapping| mapping.original = None);
        }
    }

    /// Gives a finding if this access by the command `user` touches what the host has mapped.
    pub fn check(&self, access: &MemAccess, user: &Command) -> Option<Finding> {
        let met = self.writing.met_by(access).or_else(|| access.writes.then(|| self.reading.met_by(access))?)?;
        let of_bytes = self.near(access.space, access.span()).find_map(|(_, mapping)| mapping.used_by(access, user));
        of_bytes.or_else(|| self.all[&met].object_used_by(access, user))
    }
}
