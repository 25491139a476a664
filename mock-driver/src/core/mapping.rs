//! Regions that the host has mapped.
//!
//! A mapping of the device's own memory is a copy, made by a download and returned by an upload, so that it is guarded
//! as any transfer is. A mapping of memory that has a host address is that memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use clrig::raw::sys::*;

use super::command::{Command, Tick};
use super::error::{ClResult, require};
use super::hazards::{Access, Space};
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
    /// The first byte that the host has changed, if the mapping is for reading and the host has been given its bytes.
    pub fn forbidden_write(&self) -> Option<usize> {
        let (command, original) = self.original.as_ref()?;
        self.host.first_change(original).filter(|_| command.was_learned_before(Tick::MAX))
    }

    fn used_by(&self, access: &Access<Touched>, user: &str) -> Option<Finding> {
        let Touched::Object(label, origin) = access.object else { return None };
        let is_forbidden = self.is_in_force && (self.flags.writes() || access.writes);
        let bytes =
            first_overlap(self.place.addresses().rows().filter(|_| is_forbidden), access.ranges.iter().cloned())?;
        let verb = if access.writes { "writes" } else { "reads" };
        let purpose = if self.flags.writes() { "writing" } else { "reading" };
        let (start, end) = (bytes.start.saturating_sub(origin), bytes.end.saturating_sub(origin));
        let message = format!("{user} {verb} bytes {start}..{end} of {label}, which the host has mapped for {purpose}");
        let finding = Finding::new(Kind::Mapping, user, message).involving(label);
        Some(finding.also(format!("it was mapped by {}", self.call), self.call))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MappingId(Space, u64);

#[derive(Default)]
pub struct Mappings {
    all: BTreeMap<MappingId, Mapping>,
    count: u64,
}

impl Mappings {
    pub fn insert(&mut self, mapping: Mapping) -> MappingId {
        self.count += 1;
        let id = MappingId(mapping.place.storage.space(), self.count);
        self.all.insert(id, mapping);
        id
    }

    pub fn get_mut(&mut self, id: MappingId) -> Option<&mut Mapping> {
        self.all.get_mut(&id)
    }

    pub fn remove(&mut self, id: MappingId) -> Option<Mapping> {
        self.all.remove(&id)
    }

    pub fn in_space(&self, space: Space) -> impl Iterator<Item = (MappingId, &Mapping)> {
        self.all.range(MappingId(space, 0)..=MappingId(space, u64::MAX)).map(|(&id, mapping)| (id, mapping))
    }

    /// The mappings of one object that the host has yet to unmap.
    pub fn open(&self, space: Space, owner: AnyId) -> impl Iterator<Item = (MappingId, &Mapping)> {
        self.in_space(space).filter(move |(_, mapping)| mapping.is_open && mapping.place.owner == owner)
    }

    pub fn forget_originals(&mut self, space: Space) {
        let all = self.all.range_mut(MappingId(space, 0)..=MappingId(space, u64::MAX));
        all.for_each(|(_, mapping)| mapping.original = None);
    }

    /// The defect in this access by `user`, if it touches what the host has mapped.
    pub fn check(&self, access: &Access<Touched>, user: impl Fn() -> String) -> Option<Finding> {
        self.in_space(access.space).find_map(|(_, mapping)| mapping.used_by(access, &user()))
    }
}
