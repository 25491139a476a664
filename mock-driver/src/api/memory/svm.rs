//! The entry points for shared virtual memory (SVM): allocations of coarse or fine grain from `clSVMAlloc`.
//!
//! The device has no system SVM, which would let commands use any host memory. For a pointer that is outside every
//! allocation, or a range that runs past the end of one, the specification mostly leaves the result undefined. The
//! simulator rejects those with `CL_INVALID_VALUE`.

use std::collections::HashSet;

use clrig::raw::sys::*;

use super::commands::{fill_pattern, migration_discards};
use crate::api::decode::{Bytes, Events, In, Pointer, callbacks};
use crate::api::queue::Submission;
use crate::core::base::{ClResult, Handle, Id, Object, ObjectTable, Region, Rejection, rejection, require};
use crate::core::host_memory::{Direction, HostRegion, MapFlags};
use crate::core::object::{Backing, Context, MemFlags, MemOperand, Storage, Svm};
use crate::core::run::{Job, Session, State};
use crate::host::HostAllocation;
use crate::profile::Profile;
use crate::report::{Finding, Kind};

impl ObjectTable {
    /// Gives all of an allocation as the operand of a command.
    pub fn whole_svm(&self, id: Id<Svm>) -> MemOperand {
        let Svm { flags, storage, allocation, label, .. } = &self[id];
        let region = Region::linear(0..allocation.bytes().size());
        MemOperand { owner: id.0, label: *label, flags: *flags, storage: storage.clone(), origin: 0, region }
    }

    /// Gives `size` bytes from a pointer into this allocation. A range that runs past its end gives `CL_INVALID_VALUE`.
    fn svm_range(&self, id: Id<Svm>, pointer: Pointer, size: usize, argument: &str) -> ClResult<MemOperand> {
        let whole = self.whole_svm(id);
        let (offset, room, label) = (pointer.address() - whole.storage.base(), whole.region.size(), whole.label);
        require!(
            size <= room - offset,
            CL_INVALID_VALUE,
            "{size} bytes from `{argument}`, at offset {offset}, reach past the end of {label}, which has {room}"
        );
        Ok(MemOperand { region: Region::linear(offset..offset + size), ..whole })
    }
}

impl Profile {
    /// Rejects a use of SVM on a device that has none, with `CL_INVALID_OPERATION`.
    pub fn require_svm(&self) -> ClResult {
        require!(self.has(CL_DEVICE_SVM_CAPABILITIES), CL_INVALID_OPERATION, "the device has no SVM");
        Ok(())
    }
}

impl Session<'_> {
    /// Finds the allocation that holds the address, or gives `None` for ordinary host memory.
    ///
    /// An allocation that the host has freed is rejected with `code` and reported as a use after release. One of
    /// another context, whose use is undefined, gives `CL_INVALID_CONTEXT`.
    pub fn svm_if_any(
        &self,
        context: Id<Context>,
        address: usize,
        argument: &str,
        code: cl_int,
    ) -> ClResult<Option<Id<Svm>>> {
        let svm = self.memory.svm_at(address);
        let freeing = svm.filter(|&svm| self.objects.references(svm) == 0).map(|svm| self.objects.label(svm));
        if let Some(label) = freeing.or_else(|| self.quarantine.freed_svm(address).filter(|_| svm.is_none())) {
            let message = format!("`{argument}` points into {label}, which the host has already freed");
            let finding = Finding::on_host(Kind::UseAfterRelease, &format!("{} as `{argument}`", label.noun), message);
            return Err(Rejection::with(code, finding.involving(label)));
        }
        svm.into_iter()
            .try_for_each(|svm| self.objects.require_context(svm, self.objects[svm].context, context, argument))?;
        Ok(svm)
    }

    /// Finds the allocation that holds the address, like `svm_if_any`, but also rejects ordinary memory with `code`.
    pub fn find_svm(&self, context: Id<Context>, address: usize, argument: &str, code: cl_int) -> ClResult<Id<Svm>> {
        self.svm_if_any(context, address, argument, code)?.ok_or_else(|| {
            rejection!(
                code,
                "`{argument}` does not point into memory from clSVMAlloc, and the device has no system SVM"
            )
        })
    }

    fn svm_operand(
        &self,
        submission: &Submission,
        pointer: Pointer,
        size: usize,
        argument: &str,
    ) -> ClResult<MemOperand> {
        let id = self.find_svm(submission.context, pointer.address(), argument, CL_INVALID_VALUE)?;
        self.objects.svm_range(id, pointer, size, argument)
    }

    fn svm_submission(&self, queue: Handle, events: Events) -> ClResult<Submission> {
        let submission = self.submission(queue, events)?;
        self.profile().require_svm().map(|()| submission)
    }

    /// `clSVMAlloc` reports every failure as a null pointer, so the codes here serve only the explanation that is
    /// printed.
    pub fn svm_alloc(
        &mut self,
        context: Handle,
        flags: cl_svm_mem_flags,
        size: usize,
        alignment: cl_uint,
    ) -> ClResult<Handle> {
        // The flags must be those of SVM, and atomics need fine grain.
        let (context, flags) = (self.objects.find(context, "context")?, MemFlags::for_svm(flags)?);
        self.profile().require_svm()?;
        // Fine grain and atomics are optional, so the device must have whichever is asked for.
        for (flag, capability, name) in [
            (CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "FINE_GRAIN_BUFFER"),
            (CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS, "ATOMICS"),
        ] {
            let is_served = !flags.has(flag) || self.profile().number(CL_DEVICE_SVM_CAPABILITIES) & capability != 0;
            require!(
                is_served,
                CL_INVALID_VALUE,
                "`flags` has CL_MEM_SVM_{name}, but the device lacks CL_DEVICE_SVM_{name}"
            );
        }
        self.profile().require_allocation_size(size)?;
        self.memory.require_room(size)?;
        // An alignment must be a power of two, or 0 for the default. A driver may also fail on one that it cannot
        // serve.
        let is_valid = alignment == 0 || alignment.is_power_of_two();
        require!(is_valid, CL_INVALID_VALUE, "`alignment` is {alignment}, and must be 0 or a power of two");
        if alignment as usize > HostAllocation::ALIGNMENT {
            let what = format!("SVM that is aligned to more than {} bytes", HostAllocation::ALIGNMENT);
            return Err(Rejection::unsupported(CL_INVALID_VALUE, &what));
        }
        let call = self.call;
        let allocation = HostAllocation::with_pages(size, self.watch_budget.grants(call, size))
            .ok_or_else(|| rejection!(CL_OUT_OF_HOST_MEMORY, "the host cannot give the simulator {size} bytes"))?;
        let bytes = allocation.bytes();
        let (storage, label) =
            (Storage::at_host_address(bytes, Backing::Svm), self.objects.next_label(Svm::NOUN, call));
        if !flags.has(CL_MEM_SVM_FINE_GRAIN_BUFFER) {
            let State { host_pointers, log, .. } = &mut ***self;
            host_pointers.track(&storage, label, Some(allocation.pages().unwrap_or(bytes)), log);
        }
        let id = self.objects.insert(Svm { context, flags, storage, allocation, label }, &[context.0], call);
        self.memory.add_svm(id, bytes);
        self.transfers.share(bytes, id.0.serial);
        Ok(Handle(bytes.address()))
    }

    /// Finds the allocation that a pointer frees. Only the very pointer that `clSVMAlloc` returned can free it.
    fn allocation_to_free(&self, context: Id<Context>, pointer: Pointer, argument: &str) -> ClResult<Id<Svm>> {
        let id = self.find_svm(context, pointer.address(), argument, CL_INVALID_VALUE)?;
        let (offset, label) = (pointer.address() - self.objects[id].storage.base(), self.objects.label(id));
        let is_start = offset == 0;
        require!(is_start, CL_INVALID_VALUE, "`{argument}` points {offset} bytes into {label}, and must be its start");
        Ok(id)
    }

    pub fn svm_free(&mut self, context: Handle, pointer: Pointer) -> ClResult {
        let (context, call) = (self.objects.find(context, "context")?, self.call);
        // Freeing null, or freeing on a device without SVM, does nothing.
        if pointer.is_null() || self.profile().require_svm().is_err() {
            return Ok(());
        }
        let id = self.allocation_to_free(context, pointer, "svm_pointer")?;
        // The program must finish its commands and release its buffers over the memory first. This function returns no
        // code, so freeing too early is a finding.
        if self.objects.holders(id) > 0 {
            let label = self.objects.label(id);
            let message = format!("clSVMFree frees {label} while a command or a buffer may still be using it");
            let finding = Finding::on_host(Kind::UseAfterRelease, "SVM allocation in use", message)
                .called_by(call)
                .involving(label);
            self.log.add(finding.note("clSVMFree does not wait: finish the commands first, or use clEnqueueSVMFree"));
        }
        self.objects.release(id, "svm_pointer", call)
    }

    pub fn enqueue_svm_free(
        &mut self,
        queue: Handle,
        pointers: In<Pointer>,
        function: SvmFree,
        user_data: Pointer,
        events: Events,
    ) -> ClResult {
        let (submission, call) = (self.svm_submission(queue, events)?, self.call);
        // The list may be empty, but it gives `CL_INVALID_VALUE` unless it is null exactly when its count is 0.
        let pointers = pointers.optional_list()?;
        // If the host gives a function, that does the freeing: the pointers may then be anything, and it calls
        // `clSVMFree` itself for those that are SVM.
        let own = pointers.iter().filter(|pointer| function.is_none() && !pointer.is_null());
        let freed = own.map(|&pointer| self.allocation_to_free(submission.context, pointer, "svm_pointers"));
        let freed = freed.collect::<ClResult<Vec<_>>>()?;
        // Freeing an allocation twice would be undefined, so it is rejected.
        let mut seen = HashSet::new();
        let are_distinct = freed.iter().all(|svm| seen.insert(svm.0.serial));
        require!(are_distinct, CL_INVALID_VALUE, "`svm_pointers` names an allocation twice");
        let operands = freed.iter().map(|&svm| self.objects.whole_svm(svm)).collect();
        if function.is_some() {
            // The callback is given the queue, which the host may have released by then.
            self.objects.lend(submission.queue);
        }
        let callback = callbacks::freeing_svm(function, queue, pointers, user_data);
        self.submit(submission, Job::FreeSvm { operands, callback }, false)?;
        freed.into_iter().try_for_each(|svm| self.objects.release(svm, "svm_pointers", call))
    }

    pub fn enqueue_svm_memcpy(
        &mut self,
        queue: Handle,
        blocking: bool,
        target: Bytes,
        source: Bytes,
        size: usize,
        events: Events,
    ) -> ClResult {
        let submission = self.svm_submission(queue, events)?;
        // Either side may be SVM or ordinary host memory. A null pointer gives `CL_INVALID_VALUE`.
        let side = |bytes: Bytes, argument| -> ClResult<_> {
            let pointer = bytes.start();
            let host = HostRegion::whole(bytes.checked(argument)?);
            let svm = self.svm_if_any(submission.context, pointer.address(), argument, CL_INVALID_VALUE)?;
            Ok((host, svm.map(|svm| self.objects.svm_range(svm, pointer, size, argument)).transpose()?))
        };
        let ((to_host, to), (from_host, from)) = (side(target, "dst_ptr")?, side(source, "src_ptr")?);
        // Ranges that overlap give `CL_MEM_COPY_OVERLAP`.
        let distance = source.start().address().abs_diff(target.start().address());
        require!(
            distance >= size,
            CL_MEM_COPY_OVERLAP,
            "`src_ptr` and `dst_ptr` are {distance} bytes apart, and `size` is {size}"
        );
        let mut begin = |direction, host| self.begin_transfer(direction, host, blocking);
        let job = match (from, to) {
            (Some(from), Some(to)) => Job::Copy { from, to },
            (Some(from), None) => Job::Download { from, to: begin(Direction::Download, to_host)? },
            (None, Some(to)) => Job::Upload { from: begin(Direction::Upload, from_host)?, to },
            (None, None) => Job::HostCopy {
                from: begin(Direction::Upload, from_host)?,
                to: begin(Direction::Download, to_host)?,
                size,
            },
        };
        self.submit(submission, job, blocking)
    }

    /// Records a copy. Unlike an enqueued one, it may use ordinary host memory only on a device with system SVM.
    pub fn command_svm_memcpy(
        &mut self,
        queue: Handle,
        target: Bytes,
        source: Bytes,
        size: usize,
        events: Events,
    ) -> ClResult {
        let submission = self.svm_submission(queue, events)?;
        let to = self.svm_operand(&submission, target.start(), size, "dst_ptr")?;
        let from = self.svm_operand(&submission, source.start(), size, "src_ptr")?;
        self.submit_copy(submission, from, to)
    }

    pub fn enqueue_svm_mem_fill(
        &mut self,
        queue: Handle,
        pointer: Pointer,
        pattern: Bytes,
        size: usize,
        events: Events,
    ) -> ClResult {
        let submission = self.svm_submission(queue, events)?;
        let to = self.svm_operand(&submission, pointer, size, "svm_ptr")?;
        // The address takes the place of a buffer's offset, so it must be aligned to the pattern's size.
        let pattern = fill_pattern(pattern, pointer.address(), "svm_ptr", size)?;
        self.submit(submission, Job::Fill { to, pattern }, false)
    }

    pub fn enqueue_svm_map(
        &mut self,
        queue: Handle,
        blocking: bool,
        flags: cl_map_flags,
        pointer: Pointer,
        size: usize,
        events: Events,
    ) -> ClResult {
        let submission = self.svm_submission(queue, events)?;
        let operand = self.svm_operand(&submission, pointer, size, "svm_ptr")?;
        // An empty map, or flags that `clEnqueueMapBuffer` would not take, give `CL_INVALID_VALUE`.
        require!(size > 0, CL_INVALID_VALUE, "`size` is 0, and a mapping cannot be empty");
        self.submit_map(submission, operand, MapFlags::new(flags)?, blocking).map(drop)
    }

    pub fn enqueue_svm_unmap(&mut self, queue: Handle, pointer: Pointer, events: Events) -> ClResult {
        let submission = self.svm_submission(queue, events)?;
        let owner = self.svm_operand(&submission, pointer, 0, "svm_ptr")?;
        self.submit_unmap(submission, &owner, pointer, "svm_ptr")
    }

    pub fn enqueue_svm_migrate_mem(
        &mut self,
        queue: Handle,
        pointers: In<Pointer>,
        sizes: In<usize>,
        flags: cl_mem_migration_flags,
        events: Events,
    ) -> ClResult {
        let submission = self.svm_submission(queue, events)?;
        let mut operands = Vec::new();
        // An empty or null list, or a range that is not within one allocation, gives `CL_INVALID_VALUE`. A size that is
        // 0 or absent stands for the whole allocation.
        for (index, pointer) in pointers.required_list()?.into_iter().enumerate() {
            let id = self.find_svm(submission.context, pointer.address(), "svm_pointers", CL_INVALID_VALUE)?;
            operands.push(match sizes.get(index) {
                None | Some(0) => self.objects.whole_svm(id),
                Some(size) => self.objects.svm_range(id, pointer, size, "svm_pointers")?,
            });
        }
        self.submit(submission, Job::Migrate { operands, discard: migration_discards(flags)? }, false)
    }
}
