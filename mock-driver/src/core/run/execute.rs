//! Carries out a command's [`Job`], and checks what it touched against other commands and against mappings.

use std::sync::Arc;

use clrig::raw::Entry;
use clrig::raw::sys::{CL_COMPLETE, CL_MEM_SVM_FINE_GRAIN_BUFFER, cl_int};
use clrig_interp::Exposure;

use super::job::Job;
use super::probe::{Ran, Work};
use super::state::State;
use crate::core::base::Label;
use crate::core::host_memory::{Direction, MappingId, TransferId};
use crate::core::object::MemOperand;
use crate::core::order::{AccessedMemory, Author, Clock, Command, MemAccess, MemorySpace};
use crate::report::{Finding, Kind};

impl State {
    /// Carries out a job and gives the command's status. Its accesses are listed and checked only if it `can_race`, has
    /// an `author`, uses a host pointer, or something is mapped.
    pub(super) fn execute(
        &mut self,
        job: &Job,
        command: &Arc<Command>,
        clock: &Clock,
        can_race: bool,
        author: Option<&Author>,
    ) -> cl_int {
        let mut status = CL_COMPLETE;
        let has_host_pointers = !self.host_pointers.is_empty();
        let is_probed = self.settings.probe.is_some();
        let needs_footprints = has_host_pointers && self.lift_guards(job) || can_race || author.is_some() || is_probed;
        if is_probed {
            self.log.watch_arisen();
        }
        let is_listed = needs_footprints || has_host_pointers || !self.mappings.is_empty();
        let mut accesses = if is_listed { self.host_accesses(job) } else { Vec::new() };
        let mut touch = |operand: &MemOperand, writes| {
            if is_listed {
                accesses.push(operand.access(writes));
            }
        };
        match job {
            Job::Nothing | Job::Migrate { discard: false, .. } | Job::BeginReplay(None) | Job::EndReplay(_) => {}
            Job::Upload { from, to } => {
                self.transfers.upload(*from, to);
                touch(to, true);
            }
            Job::Download { from, to } => {
                self.check_results(from, Exposure::Read, command);
                self.log.add_all(self.losses.check_read(from, command));
                self.transfers.download(from, *to);
                touch(from, false);
            }
            &Job::HostCopy { from, to, size } => self.transfers.copy_on_host(from, to, size),
            Job::Copy { from, to } => {
                from.copy_to(to);
                if to.storage.host_bytes().is_some() {
                    self.check_results(to, Exposure::InPlace, command);
                }
                touch(from, false);
                touch(to, true);
            }
            Job::Fill { to, pattern } => {
                for row in to.region.rows() {
                    to.storage.memory().fill(row, pattern);
                }
                touch(to, true);
            }
            Job::Migrate { operands, discard: true } => {
                for operand in operands {
                    operand.discard();
                    touch(operand, true);
                }
            }
            Job::Map { mapping, operand, download } => accesses.extend(self.map(*mapping, operand, *download, command)),
            Job::Unmap { mapping, operand, upload } => accesses.extend(self.unmap(*mapping, operand, *upload)),
            Job::Launch(launch) => status = self.launch(launch, command, needs_footprints, &mut accesses),
            Job::BeginReplay(Some((label, previous))) => {
                self.log.add_all(simultaneous_use(*label, command, clock, previous));
            }
            Job::Handover(operands) | Job::FreeSvm { operands, .. } => {
                for operand in operands {
                    touch(operand, true);
                }
            }
        }
        if has_host_pointers {
            self.check_host_pointers(job, command, &accesses);
        }
        if let Some(author) = author {
            for (operand, access) in accesses.iter().filter_map(|access| Some((job.operand_of(access)?, access))) {
                self.log.add_all(operand.storage.uses().record(author, command, access));
            }
        }
        if !accesses.is_empty() && (can_race || !self.mappings.is_empty()) {
            let checked = if is_probed { accesses.clone() } else { std::mem::take(&mut accesses) };
            self.check_accesses(command, clock, checked);
        }
        if let Some(probe) = self.settings.probe.clone() {
            let (work, printed) = (Work::of(job, &accesses), self.printf.take());
            probe.ran(Ran { tick: command.id.tick, work, findings: self.log.take_arisen(), printed });
        }
        status
    }

    /// Lists the host memory that a job's transfers read or write.
    fn host_accesses(&self, job: &Job) -> Vec<MemAccess> {
        let sides = job.transfers().into_iter().flatten().filter_map(|transfer| self.transfers.host_side(transfer));
        let access = |(ranges, direction)| MemAccess {
            space: MemorySpace::Host,
            ranges,
            writes: direction == Direction::Download,
            atomic_on: None,
            object: AccessedMemory::Host,
        };
        sides.map(|(host, direction)| access((host.addresses().collect(), direction))).collect()
    }

    /// Checks a command's accesses against the mappings in force, and against the commands that it has no order with.
    fn check_accesses(&mut self, command: &Arc<Command>, clock: &Clock, mut accesses: Vec<MemAccess>) {
        accesses.retain(|access| !access.ranges.is_empty());
        // The specification does not forbid copying to mapped SVM, or filling it.
        use Entry::{CommandSvmMemFill, CommandSvmMemcpy, EnqueueSvmMemFill, EnqueueSvmMemcpy};
        if matches!(command.call.entry, EnqueueSvmMemcpy | EnqueueSvmMemFill | CommandSvmMemcpy | CommandSvmMemFill) {
            self.mappings.forget_originals(accesses.iter().filter(|access| access.writes));
        } else if heeds_mappings(command.call.entry)
            && let Some(finding) = accesses.iter().find_map(|access| self.mappings.check(access, command))
        {
            self.log.add(finding.of_command(command));
            // The command may have changed what the mapping holds, and the host must not be blamed for that too.
            self.mappings.forget_originals(accesses.iter());
        }
        let races = self.races.record(command, clock, accesses);
        self.log.add_all(races.into_iter().map(|finding| finding.replayed_by(self.settings.seed)));
    }

    /// Reports the results that kernels computed from undefined values, as they are about to reach the host.
    fn check_results(&mut self, operand: &MemOperand, exposure: Exposure, command: &Command) {
        for defect in operand.storage.memory().check_results(operand.region.rows(), exposure) {
            let finding = Finding::of_defect(&defect, |finding| finding.at_command(command));
            self.log.add(finding.involving(operand.label));
        }
    }

    /// Runs a map command, and gives its access for the queue-race check.
    fn map(
        &mut self,
        id: MappingId,
        operand: &MemOperand,
        download: Option<TransferId>,
        command: &Arc<Command>,
    ) -> Option<MemAccess> {
        match download {
            Some(transfer) if self.mappings.get(id).is_some_and(|mapping| mapping.flags.invalidates()) => {
                self.transfers.download_marker(operand, transfer);
            }
            Some(transfer) => self.transfers.download(operand, transfer),
            None => {}
        }
        // The host may use fine-grained SVM at any time, so mapping it changes nothing.
        if operand.flags.has(CL_MEM_SVM_FINE_GRAIN_BUFFER) {
            return None;
        }
        let (mapping, _) = self.mappings.set_in_force(id, true)?;
        let flags = mapping.flags;
        mapping.original = (!flags.writes()).then(|| (command.clone(), operand.load()));
        if flags.reads() {
            self.log.add_all(self.losses.check_read(operand, command));
        }
        if !flags.invalidates() {
            self.check_results(operand, if flags.reads() { Exposure::Read } else { Exposure::InPlace }, command);
        }
        Some(operand.access(flags.writes()))
    }

    /// Runs an unmap command, and gives its access for the queue-race check.
    fn unmap(&mut self, id: MappingId, operand: &MemOperand, upload: Option<TransferId>) -> Option<MemAccess> {
        let (mapping, was_in_force) = self.mappings.set_in_force(id, false)?;
        let (writes, call) = (mapping.flags.writes(), mapping.call);
        match upload {
            Some(transfer) if was_in_force && mapping.flags.invalidates() => {
                let bytes = self.transfers.take_upload(transfer, operand.region.size());
                self.losses.write_back(operand, &bytes, call);
            }
            Some(transfer) if was_in_force => self.transfers.upload(transfer, operand),
            None if writes => operand.define(),
            _ => {}
        }
        was_in_force.then(|| operand.access(writes))
    }
}

/// Gives a finding unless this enqueuing of a command buffer follows the previous one. The specification calls that
/// *simultaneous use*, and leaves it undefined whatever memory the commands touch.
fn simultaneous_use(buffer: Label, command: &Command, clock: &Clock, previous: &Command) -> Option<Finding> {
    (!clock.follows(previous)).then(|| {
        let message = format!("{buffer} is enqueued again with no order after its previous enqueuing");
        Finding::on_host(Kind::QueueRace, "simultaneous use of a command buffer", message)
            .at_command(command)
            .against(previous)
            .involving(buffer)
            .note("put the previous event in the wait list, or enqueue both on one in-order queue")
    })
}

/// Tells whether a command from this function must keep away from mapped memory. The commands that map and unmap are
/// checked when they are enqueued instead.
fn heeds_mappings(entry: Entry) -> bool {
    use Entry::*;
    let maps =
        matches!(entry, EnqueueMapBuffer | EnqueueMapImage | EnqueueUnmapMemObject | EnqueueSvmMap | EnqueueSvmUnmap);
    !maps && entry != EnqueueSvmFree
}
