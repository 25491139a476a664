//! Regions that the host has mapped.
//!
//! A mapping of the device's own memory is a copy, made by a download and returned by an upload, so that it is guarded
//! as any transfer is. A mapping of memory that has a host address is that memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use clrig::raw::sys::*;

use super::command::{Command, Tick};
use super::error::{ClResult, require};
use super::hazards::{Access, Space};
use super::intervals::Intervals;
use super::memory::{Place, Touched};
use super::region::first_overlap;
use super::table::AnyId;
use super::transfers::HostRegion;
use crate::host::HostAllocation;
use crate::report::{Finding, HostCall, Kind};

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

    /// Drivers take no flags at all for reading and writing.
    pub fn writes(self) -> bool {
        self.0 != CL_MAP_READ
    }

    pub fn invalidates(self) -> bool {
        self.0 == CL_MAP_WRITE_INVALIDATE_REGION
    }
}

pub struct Mapping {
    pub place: Place,
    pub flags: MapFlags,
    /// What the host sees, from the pointer that it was given.
    pub host: HostRegion,
    pub copy: Option<HostAllocation>,
    pub call: HostCall,
    /// The command that made a mapping for reading, and what the mapping held then.
    pub original: Option<(Arc<Command>, Vec<u8>)>,
    /// From when the map command runs until the unmap command does.
    pub is_in_force: bool,
    /// Until the unmap command is enqueued.
    pub is_open: bool,
}

impl Mapping {
    /// The defect, if the mapping is for reading, the host has been given its bytes, and it has changed one.
    pub fn forbidden_write(&self) -> Option<Finding> {
        let (_, original) = self.original.as_ref().filter(|(command, _)| command.was_learned_before(Tick::MAX))?;
        let (offset, label, call) = (self.host.first_change(original)?, self.place.label, self.call);
        let message = format!("the host wrote byte {offset} of a mapping of {label} that is only for reading");
        let finding = Finding::new(Kind::Mapping, "read only", message).about(call);
        Some(finding.note(format!("it was mapped by {call} without CL_MAP_WRITE")).involving(label))
    }

    fn used_by(&self, access: &Access<Touched>, user: &Command) -> Option<Finding> {
        let Touched::Object(label, origin) = access.object else { return None };
        let is_forbidden = self.is_in_force && (self.flags.writes() || access.writes);
        let rows = is_forbidden.then(|| self.place.addresses().rows())?;
        let bytes = first_overlap(rows, access.ranges.iter().cloned())?;
        let verb = if access.writes { "writes" } else { "reads" };
        let purpose = if self.flags.writes() { "writing" } else { "reading" };
        let (start, end) = (bytes.start.saturating_sub(origin), bytes.end.saturating_sub(origin));
        let message = format!("{user} {verb} bytes {start}..{end} of {label}, which the host has mapped for {purpose}");
        let finding = Finding::new(Kind::Mapping, user.to_string(), message).involving(label);
        Some(finding.also(format!("it was mapped by {}", self.call), self.call))
    }
}

pub type MappingId = u64;

#[derive(Default)]
pub struct Mappings {
    all: BTreeMap<MappingId, Mapping>,
    /// By the span of their bytes.
    spans: BTreeMap<Space, Intervals<MappingId>>,
    /// Those that the host has yet to unmap, by object and by the pointer that it was given.
    open: BTreeSet<(AnyId, usize, MappingId)>,
    count: MappingId,
}

impl Mappings {
    pub fn insert(&mut self, mapping: Mapping) -> MappingId {
        self.count += 1;
        let Mapping { place, host, .. } = &mapping;
        self.spans.entry(place.storage.space()).or_default().insert(place.addresses().span(), self.count);
        self.open.insert((place.owner, host.bytes.address(), self.count));
        self.all.insert(self.count, mapping);
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn get_mut(&mut self, id: MappingId) -> Option<&mut Mapping> {
        self.all.get_mut(&id)
    }

    /// The host has enqueued the unmap.
    pub fn close(&mut self, id: MappingId) {
        if let Some(mapping) = self.all.get_mut(&id) {
            mapping.is_open = false;
            self.open.remove(&(mapping.place.owner, mapping.host.bytes.address(), id));
        }
    }

    pub fn remove(&mut self, id: MappingId) -> Option<Mapping> {
        self.close(id);
        let mapping = self.all.remove(&id)?;
        let space = mapping.place.storage.space();
        let spans = self.spans.get_mut(&space)?;
        spans.remove(mapping.place.addresses().span(), id);
        if spans.is_empty() {
            self.spans.remove(&space);
        }
        Some(mapping)
    }

    /// The mappings whose span meets this one.
    pub fn near(&self, space: Space, span: Range<usize>) -> impl Iterator<Item = (MappingId, &Mapping)> {
        let spans = self.spans.get(&space).map(|spans| spans.overlapping(span));
        spans.into_iter().flatten().map(|id| (id, &self.all[&id]))
    }

    /// The mappings of one object, at these pointers, that the host has yet to unmap.
    pub fn open(&self, owner: AnyId, pointers: RangeInclusive<usize>) -> impl Iterator<Item = (MappingId, &Mapping)> {
        let keys = (owner, *pointers.start(), 0)..=(owner, *pointers.end(), MappingId::MAX);
        self.open.range(keys).map(|&(.., id)| (id, &self.all[&id]))
    }

    pub fn forget_originals(&mut self, access: &Access<Touched>) {
        for id in self.near(access.space, access.span()).map(|(id, _)| id).collect::<Vec<_>>() {
            self.all.entry(id).and_modify(|mapping| mapping.original = None);
        }
    }

    /// The defect in this access by `user`, if it touches what the host has mapped.
    pub fn check(&self, access: &Access<Touched>, user: &Command) -> Option<Finding> {
        self.near(access.space, access.span()).find_map(|(_, mapping)| mapping.used_by(access, user))
    }
}
