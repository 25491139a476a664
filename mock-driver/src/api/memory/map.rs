//! The commands that map memory into the host and unmap it. Images and SVM share all but their first checks with
//! buffers.

use clrig::raw::sys::*;

use crate::api::decode::{Events, Pointer};
use crate::api::queue::{Submission, require_host_access};
use crate::core::base::{ClResult, Handle, rejection, require};
use crate::core::host_memory::{Direction, HostRegion, MapFlags, Mapping};
use crate::core::object::{Mem, MemOperand};
use crate::core::run::{Job, Session, State};
use crate::host::HostAllocation;

impl Session<'_> {
    pub fn enqueue_map_buffer(
        &mut self,
        queue: Handle,
        buffer: Handle,
        blocking: bool,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        events: Events,
    ) -> ClResult<Handle> {
        let submission = self.submission(queue, events)?;
        let buffer = self.objects.buffer_of(&submission, buffer, "buffer")?;
        let operand = self.objects.buffer_range(buffer, offset, size, "offset")?;
        // Unlike a read or a write, a map may not be empty: `CL_INVALID_VALUE`.
        require!(size > 0, CL_INVALID_VALUE, "`size` is 0, and a mapping cannot be empty");
        self.map_object(submission, operand, flags, blocking)
    }

    /// Checks the flags of a map of a buffer or an image, and enqueues it.
    pub fn map_object(
        &mut self,
        submission: Submission,
        operand: MemOperand,
        flags: cl_map_flags,
        blocking: bool,
    ) -> ClResult<Handle> {
        // An unknown flag, or `CL_MAP_WRITE_INVALIDATE_REGION` with any other, gives `CL_INVALID_VALUE`.
        let flags = MapFlags::new(flags)?;
        // A map for reading or for writing that the object's `CL_MEM_HOST_*` flag forbids gives `CL_INVALID_OPERATION`.
        if flags.reads() {
            require_host_access(&operand, Direction::Download)?;
        }
        if flags.writes() {
            require_host_access(&operand, Direction::Upload)?;
            // Two maps for writing may not overlap: `CL_INVALID_OPERATION`.
            if let Some(other) = self.mappings.open_for_writing(&operand) {
                let (label, call) = (other.operand.label, other.call);
                let refusal =
                    rejection!(CL_INVALID_OPERATION, "the region overlaps one of {label} that is mapped for writing");
                return Err(refusal.amended(|finding| finding.also(format!("it was mapped by {call}"), call)));
            }
        }
        self.submit_map(submission, operand, flags, blocking)
    }

    /// Enqueues a map that has been checked, and gives the address for the host.
    ///
    /// Memory that already lives in the host is mapped where it is. Any other is mapped as a copy, which the map
    /// command fills and the unmap command writes back.
    pub fn submit_map(
        &mut self,
        submission: Submission,
        operand: MemOperand,
        flags: MapFlags,
        blocking: bool,
    ) -> ClResult<Handle> {
        let (span, call) = (operand.region.span(), self.call);
        let (bytes, copy) = match operand.storage.host_bytes() {
            Some(all) => (all.part(span), None),
            None => {
                // The copy starts as far from an aligned address as the region does in its allocation. If the host has
                // no room for it, the region cannot be mapped: `CL_MAP_FAILURE`.
                let (size, skew) = (span.len(), span.start % HostAllocation::ALIGNMENT);
                let is_watched = self.watch_budget.grants(call, size);
                let copy = HostAllocation::with_pages(skew + size, is_watched)
                    .ok_or_else(|| rejection!(CL_MAP_FAILURE, "the host cannot give the simulator {size} bytes"))?;
                (copy.bytes().part(skew..skew + size), Some(copy))
            }
        };
        let host = HostRegion { bytes, region: operand.region.starting_at(0) };
        let fill =
            |copy: &HostAllocation| self.transfers.begin(Direction::Download, host, blocking, copy.pages(), call);
        let (download, original, watch) = (copy.as_ref().map(fill).transpose()?, None, None);
        let (mem, base) = (self.objects.get::<Mem>(operand.owner), operand.storage.base());
        let object = mem.map_or(operand.addresses().span(), |mem| base + mem.bytes.start..base + mem.bytes.end);
        let parent = mem.and_then(|mem| mem.parent).map(|parent| self.objects.label(parent));
        let mapping = Mapping {
            operand: operand.clone(),
            object,
            parent,
            flags,
            host,
            watch,
            copy,
            call,
            original,
            is_in_force: false,
        };
        let mapping = self.mappings.insert(mapping);
        let submitted = self.submit(submission, Job::Map { mapping, operand, download }, blocking);
        submitted.map(|()| Handle(bytes.address())).inspect_err(|_| self.end_mapping(mapping))
    }

    pub fn enqueue_unmap_mem_object(
        &mut self,
        queue: Handle,
        mem: Handle,
        pointer: Pointer,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let owner = self.objects.whole_operand(self.objects.mem_of(submission.context, mem, "memobj")?);
        self.submit_unmap(submission, &owner, pointer, "mapped_ptr")
    }

    /// Enqueues the unmap of the mapping of `owner` that starts at `pointer`, an argument whose C name is `argument`.
    pub fn submit_unmap(
        &mut self,
        submission: Submission,
        owner: &MemOperand,
        pointer: Pointer,
        argument: &str,
    ) -> ClResult {
        let (address, label) = (pointer.address(), owner.label);
        // The pointer must be one that a map of this same object returned and that is still mapped, or else
        // `CL_INVALID_VALUE`.
        let found = self.mappings.open(owner.owner, address..=address).next();
        let (id, mapping) = found.ok_or_else(|| {
            rejection!(CL_INVALID_VALUE, "`{argument}` is not a mapping of {label}, or has already been unmapped")
        })?;
        let (operand, host) = (mapping.operand.clone(), mapping.host);
        let (is_copy, writes, call) = (mapping.copy.is_some(), mapping.flags.writes(), self.call);
        // A transfer that was enqueued while the mapping was open may still use it.
        let is_idle = !self.transfers.uses(host);
        let state: &mut State = self;
        if !is_copy {
            state.host_pointers.unmap(&operand, writes, &mut state.log);
        }
        // Writing to a map that was only for reading is undefined and has no error code, so it is a finding.
        state.log.add_all(state.mappings.get(id).and_then(Mapping::forbidden_write));
        let upload = (is_copy && writes).then(|| self.begin_transfer(Direction::Upload, host, false)).transpose()?;
        self.mappings.close(id);
        if is_idle {
            self.mappings.watch(id, call);
        }
        self.submit(submission, Job::Unmap { mapping: id, operand, upload }, false)
    }
}
