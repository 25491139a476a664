//! The making and the destruction of memory, and of the other objects that have something to tidy up.

use std::sync::Arc;

use clrig::raw::sys::*;
use clrig_interp::Memory;

use super::command::CommandId;
use super::error::{ClResult, rejection, require};
use super::kernel::Kernel;
use super::mapping::MappingId;
use super::memory::{Backing, Mem, Storage, Svm};
use super::objects::{Callback, Context, Event, Queue};
use super::program::Program;
use super::quarantine::Retired;
use super::semaphore::Semaphore;
use super::state::{Notification, State};
use super::table::{AnyId, Label, Remains};
use crate::host::HostBytes;
use crate::report::{Finding, Kind};

impl State {
    /// Refuses to take more global memory than the device has left.
    pub fn require_room(&self, size: usize) -> ClResult {
        let (total, used) = (self.profile().number(CL_DEVICE_GLOBAL_MEM_SIZE), self.allocated);
        require!(
            size as u64 <= total - used,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{size} bytes do not fit: {used} of the device's {total} (CL_DEVICE_GLOBAL_MEM_SIZE) are in use"
        );
        Ok(())
    }

    /// Global memory for the object that will have this label: `size` bytes of `contents`, or else uninitialised.
    pub fn allocate(&mut self, size: usize, contents: Option<HostBytes>, label: Label) -> ClResult<Arc<Storage>> {
        if self.require_room(size).is_err() {
            // Commands that have not run may be all that keeps released buffers alive.
            self.flush_queue(None);
            self.require_room(size)?;
        }
        let memory = match contents {
            Some(contents) => contents.read(|bytes| Memory::with_contents(bytes, label.as_origin())),
            None => Memory::new(size, label.as_origin()),
        };
        let memory = memory.map_err(|_| {
            rejection!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host cannot give the simulator {size} bytes")
        })?;
        self.allocated += size as u64;
        self.storages_made += 1;
        Ok(Storage::on_device(self.storages_made, memory))
    }

    /// Destroys each object that has lost its last reference and its last hold.
    #[inline]
    pub(super) fn destroy_unused(&mut self) {
        if self.objects.has_remains() {
            self.destroy_remains();
        }
    }

    fn destroy_remains(&mut self) {
        while let Some(Remains { id, mut object }) = self.objects.next_remains() {
            if let Some(mem) = object.downcast_mut::<Mem>() {
                self.destroy_mem(id, mem);
            } else if let Some(context) = object.downcast_mut::<Context>() {
                self.call_destructors(&mut context.destructors, &[]);
            } else if let Some(queue) = object.downcast_ref::<Queue>() {
                self.graph.forget_queue(queue.number);
            } else if let Some(kernel) = object.downcast_ref::<Kernel>() {
                self.objects.get_mut::<Program>(kernel.program.0).into_iter().for_each(|program| program.kernels -= 1);
            } else if let Some(event) = object.downcast_ref::<Event>() {
                event.command.abandon();
                self.may_be_stuck |= event.queue.is_none() && !event.command.has_ended();
            } else if let Some(semaphore) = object.downcast_ref::<Semaphore>() {
                self.semaphores.leave(semaphore.payload);
            } else if let Ok(svm) = object.downcast::<Svm>() {
                self.destroy_svm(id, *svm);
            }
        }
    }

    /// The last one registered goes first.
    fn call_destructors(&mut self, destructors: &mut Vec<Callback>, ended: &[CommandId]) {
        let notification = |callback| Notification { callback, ended: ended.into(), holds: Vec::new() };
        self.notifications.extend(destructors.drain(..).rev().map(notification));
    }

    fn destroy_mem(&mut self, id: AnyId, mem: &mut Mem) {
        self.end_open_mappings(id);
        let is_own = self.loans.remove(id).is_none();
        if !mem.destructors.is_empty() {
            let users: Vec<_> = mem.users.iter().map(|user| user.id).collect();
            self.call_destructors(&mut mem.destructors, &users);
        }
        match mem.storage.backing {
            Backing::Device(_) if mem.parent.is_none() && is_own => {
                self.allocated -= mem.size() as u64;
                self.hazards.forget(mem.storage.space());
            }
            Backing::Borrowed(bytes) if mem.parent.is_none() => self.transfers.unshare(bytes, id.serial),
            _ => {}
        }
    }

    fn destroy_svm(&mut self, id: AnyId, Svm { allocation, label, .. }: Svm) {
        let bytes = allocation.bytes();
        self.end_open_mappings(id);
        self.svm.remove(&bytes.address());
        self.transfers.unshare(bytes, id.serial);
        self.allocated -= bytes.size() as u64;
        self.retire(Retired { allocation, label, was_mapping: false });
    }

    fn end_open_mappings(&mut self, owner: AnyId) {
        if self.mappings.is_empty() {
            return;
        }
        let mut open = Vec::new();
        for (id, mapping) in self.mappings.open(owner, 0..=usize::MAX) {
            // The host may have freed what it lent.
            if !matches!(mapping.place.storage.backing, Backing::Borrowed(_)) {
                mapping.forbidden_write().into_iter().for_each(|finding| self.log.add(finding));
            }
            open.push(id);
        }
        open.into_iter().for_each(|mapping| self.end_mapping(mapping));
    }

    pub fn end_mapping(&mut self, id: MappingId) {
        if let Some(mapping) = self.mappings.remove(id)
            && let Some(allocation) = mapping.copy
        {
            self.retire(Retired { allocation, label: mapping.place.label, was_mapping: true });
        }
    }

    fn retire(&mut self, retired: Retired) {
        let label = retired.label;
        for user in self.transfers.revoke(retired.allocation.bytes()) {
            let (kind, what) = match retired.was_mapping {
                true => (Kind::Mapping, format!("a mapping of {label} ended")),
                false => (Kind::UseAfterRelease, format!("{label} was freed")),
            };
            let message = format!("{what} while a transfer was still using it as host memory");
            self.log.add(Finding::new(kind, "revoked", message).enqueued_by(user).involving(label));
        }
        self.quarantine.admit(retired).into_iter().for_each(|finding| self.log.add(finding));
    }
}
