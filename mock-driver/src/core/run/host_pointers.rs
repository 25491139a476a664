//! Tells the [check on host pointers](crate::core::host_memory::HostPointers) what each command does.

use std::sync::Arc;

use clrig::raw::sys::CL_MEM_USE_HOST_PTR;
use smallvec::SmallVec;

use super::job::Job;
use super::state::State;
use crate::core::base::{AnyId, Label, first_overlap};
use crate::core::object::{Mem, MemOperand};
use crate::core::order::{AccessedMemory, Command, MemAccess, MemorySpace};
use crate::report::{Finding, Kind};

impl State {
    /// Checks a command that has just been enqueued, given its operands that have host addresses, and whether it may
    /// produce data in each.
    pub(super) fn enqueue_on_host_pointers(&mut self, operands: &[(MemOperand, bool)], command: &Arc<Command>) {
        // The host may use memory as it likes until it sets the user event that a command waits for.
        for (operand, _) in operands.iter().filter(|(_, writes)| *writes && !self.graph.has_unset_user_event()) {
            self.host_pointers.expect_write(operand, command);
        }
        let buffers = operands.iter().filter_map(|(operand, _)| Some((self.buffer_over_pointer(operand)?, operand)));
        let buffers: SmallVec<[_; 4]> = buffers.collect();
        for (index, &((root, label), operand)) in buffers.iter().enumerate() {
            let shares =
                |other: &MemOperand| first_overlap(operand.addresses().rows(), other.addresses().rows()).is_some();
            if let Some(&((_, other), _)) = buffers[..index].iter().find(|(its, other)| its.0 != root && shares(other))
            {
                let message = format!("{command} uses {other} and {label}, which were created over the same memory");
                let finding = Finding::on_host(Kind::Aliasing, "two buffers over the same memory", message)
                    .hazard()
                    .of_command(command)
                    .note("the result is undefined, but is harmless unless one buffer must see a write to the other");
                self.log.add(finding.involving(other).involving(label));
            }
        }
    }

    /// Gives the buffer with `CL_MEM_USE_HOST_PTR` that an operand is, or is a sub-buffer of.
    fn buffer_over_pointer(&self, operand: &MemOperand) -> Option<(AnyId, Label)> {
        let mem = self.objects.get::<Mem>(operand.owner)?;
        let root = mem.parent.map_or((operand.owner, operand.label), |parent| (parent.0, self.objects.label(parent)));
        (mem.image.is_none() && mem.flags.has(CL_MEM_USE_HOST_PTR)).then_some(root)
    }

    /// Lifts the guards on the memory that a job is about to touch, and tells whether it has a tracked operand.
    pub(super) fn lift_guards(&mut self, job: &Job) -> bool {
        let mut is_tracked = false;
        job.for_each_operand(|operand| {
            if let Some(bytes) = operand.storage.host_bytes() {
                self.host_pointers.lift(bytes.addresses(), &mut self.log);
                is_tracked |= self.host_pointers.is_tracked(operand);
            }
        });
        for (host, _) in job.transfers().into_iter().flatten().filter_map(|id| self.transfers.host_side(id)) {
            self.host_pointers.lift(host.bytes.addresses(), &mut self.log);
        }
        is_tracked
    }

    /// Checks and records the accesses of a command that has run. Its reads come before its writes.
    pub(super) fn check_host_pointers(&mut self, job: &Job, command: &Arc<Command>, accesses: &[MemAccess]) {
        match job {
            Job::Map { mapping, operand, .. } => {
                let invalidates = self.mappings.get(*mapping).is_some_and(|mapping| mapping.flags.invalidates());
                if !invalidates && self.host_pointers.is_tracked(operand) {
                    self.log.add_all(self.host_pointers.check_read(operand, &operand.access(false), command, true));
                    let first_row = operand.addresses().rows().next().unwrap_or_default();
                    self.host_pointers.expect_arrival(operand, first_row, command);
                }
                return self.host_pointers.refresh(operand, invalidates.then_some(command.call));
            }
            // Drivers differ in whether a migration to the host brings the host's memory up to date.
            Job::Migrate { operands, .. } => {
                return operands.iter().for_each(|operand| self.host_pointers.refresh(operand, None));
            }
            Job::Unmap { .. } | Job::Handover(_) | Job::FreeSvm { .. } => return,
            _ => {}
        }
        let is_mapped = |access: &MemAccess| {
            self.mappings.near(MemorySpace::Host, access.span()).any(|(_, mapping)| mapping.is_in_force)
        };
        let on_host = accesses.iter().filter(|access| access.space == MemorySpace::Host && !access.ranges.is_empty());
        let of_objects = on_host.clone().filter_map(|access| Some((job.operand_of(access)?, access)));
        // A use of mapped memory has a finding of its own.
        for (operand, access) in of_objects.clone().filter(|(_, access)| !access.writes && !is_mapped(access)) {
            self.log.add_all(self.host_pointers.check_read(operand, access, command, false));
        }
        for (operand, access) in of_objects {
            self.log.add_all(self.host_pointers.note_access(operand, access, command));
        }
        let own =
            if let Job::Upload { to: own, .. } | Job::Download { from: own, .. } = job { Some(own) } else { None };
        for access in on_host.filter(|access| matches!(access.object, AccessedMemory::Host)) {
            if let Job::Download { from, .. } = job {
                self.host_pointers.expect_arrival(from, access.ranges[0].clone(), command);
            }
            self.log.add_all(self.host_pointers.note_host_side(access, own, is_mapped(access)));
        }
    }
}
