//! The steps in allocating and destroying objects that involve several parts of the state.

use std::sync::Arc;

use super::state::State;
use crate::core::base::{AnyId, ClResult, Label};
use crate::core::host_memory::{MappingId, Quarantined};
use crate::core::interop::Semaphore;
use crate::core::object::{Backing, Context, Event, Kernel, Mem, Program, Queue, Storage, Svm};
use crate::host::HostBytes;
use crate::report::{Finding, Kind};

impl State {
    /// Allocates global memory. If there is no room, it first runs the commands that may keep released buffers alive.
    pub fn allocate(&mut self, size: usize, contents: Option<HostBytes>, label: Label) -> ClResult<Arc<Storage>> {
        if self.memory.require_room(size).is_err() {
            self.flush_queue(None);
        }
        self.memory.allocate(size, contents, label)
    }

    /// Destroys each object that has lost its last reference and its last hold.
    #[inline]
    pub(super) fn destroy_unused(&mut self) {
        if self.objects.has_dead() {
            self.destroy_dead();
        }
    }

    fn destroy_dead(&mut self) {
        while let Some((id, mut object)) = self.objects.next_dead() {
            if let Some(mem) = object.downcast_mut::<Mem>() {
                self.destroy_mem(id, mem);
            } else if let Some(context) = object.downcast_mut::<Context>() {
                self.callbacks.add_destructors(&mut context.destructors, &[]);
            } else if let Some(queue) = object.downcast_ref::<Queue>() {
                self.graph.forget_queue(queue.number);
                self.thread_order.forget_queue(queue.number);
            } else if let Some(kernel) = object.downcast_ref::<Kernel>() {
                if let Some(program) = self.objects.get_mut::<Program>(kernel.program.0) {
                    program.kernels -= 1;
                }
            } else if let Some(event) = object.downcast_ref::<Event>() {
                self.graph.abandon(&event.command);
            } else if let Some(semaphore) = object.downcast_ref::<Semaphore>() {
                self.semaphores.leave(semaphore.payload);
            } else if let Ok(svm) = object.downcast::<Svm>() {
                self.destroy_svm(id, *svm);
            }
        }
    }

    /// Ends a memory object's mappings, makes its destructor callbacks due, and gives its bytes back.
    fn destroy_mem(&mut self, id: AnyId, mem: &mut Mem) {
        self.end_open_mappings(id);
        let is_own = self.imports.remove(id).is_none();
        if !mem.destructors.is_empty() {
            let users: Vec<_> = mem.users.iter().map(|user| user.id).collect();
            self.callbacks.add_destructors(&mut mem.destructors, &users);
        }
        match mem.storage.backing {
            Backing::Device(_) if mem.parent.is_none() && is_own => {
                self.memory.free(mem.size());
                self.races.forget(mem.storage.space());
                self.losses.forget(mem.storage.space());
            }
            Backing::Borrowed(bytes) if mem.parent.is_none() => {
                self.host_pointers.untrack(&mem.storage, &mut self.log);
                self.transfers.unshare(bytes, id.serial);
            }
            _ => {}
        }
    }

    fn destroy_svm(&mut self, id: AnyId, Svm { allocation, label, .. }: Svm) {
        let bytes = allocation.bytes();
        self.end_open_mappings(id);
        self.memory.remove_svm(bytes);
        self.transfers.unshare(bytes, id.serial);
        self.retire(Quarantined::new(allocation, label, None));
    }

    /// Ends the mappings that the host never unmapped, of an object that is being destroyed.
    fn end_open_mappings(&mut self, owner: AnyId) {
        if self.mappings.is_empty() {
            return;
        }
        let mut open = Vec::new();
        for (id, mapping) in self.mappings.open(owner, 0..=usize::MAX) {
            // The host's own memory is not compared, because the host may already have freed it.
            if !matches!(mapping.operand.storage.backing, Backing::Borrowed(_)) {
                self.log.add_all(mapping.forbidden_write());
            }
            open.push(id);
        }
        for mapping in open {
            self.end_mapping(mapping);
        }
    }

    /// Forgets a mapping, and puts the host's copy of the bytes, if it had one, in quarantine.
    pub fn end_mapping(&mut self, id: MappingId) {
        self.mappings.end_watches(id..=id, &mut self.log);
        if let Some(mapping) = self.mappings.remove(id)
            && let Some(allocation) = mapping.copy
        {
            self.retire(Quarantined::new(allocation, mapping.operand.label, Some(mapping.call)));
        }
    }

    /// Puts an allocation in quarantine, and reports any transfer that was still using it as host memory.
    fn retire(&mut self, retired: Quarantined) {
        let label = retired.label;
        self.host_pointers.untrack_within(retired.allocation.bytes().addresses(), &mut self.log);
        for user in self.transfers.revoke(retired.allocation.bytes()) {
            let (kind, what) = match retired.mapped_by.is_some() {
                true => (Kind::Mapping, format!("a mapping of {label} ended")),
                false => (Kind::UseAfterRelease, format!("{label} was freed")),
            };
            let message = format!("{what} while a transfer was still using it as host memory");
            self.log.add(Finding::on_host(kind, &message, &message).enqueued_by(user).involving(label));
        }
        self.quarantine.admit(retired, &mut self.log);
    }
}
