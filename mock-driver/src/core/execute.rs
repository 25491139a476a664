//! Carries out a command, and checks what it touched against other commands and against mappings.

use std::sync::Arc;

use clrig::raw::Entry;
use clrig::raw::sys::{CL_COMPLETE, CL_MEM_SVM_FINE_GRAIN_BUFFER, cl_int};

use super::command::{Clock, Command};
use super::defects;
use super::hazards::{Access, Conflict, Space};
use super::job::Job;
use super::mapping::MappingId;
use super::memory::{Backing, Place, Touched};
use super::region::Region;
use super::state::{Aftermath, Notification, State};
use super::transfers::{Direction, TransferId};
use crate::report::{Finding, Kind};

type Accesses = Vec<Access<Touched>>;

impl State {
    /// Gives the command's status. Unless it `can_race`, a kernel is spared the work of listing what it touched.
    pub(super) fn execute(&mut self, job: Job, clock: &Clock, can_race: bool, aftermath: &mut Aftermath) -> cl_int {
        let (command, mut status) = (&clock.command, CL_COMPLETE);
        let mut accesses = self.host_accesses(&job);
        match job {
            Job::Nothing | Job::Migrate { discard: false, .. } => {}
            Job::Upload { from, to } => {
                self.upload(from, &to);
                accesses.push(to.access(true));
            }
            Job::Download { from, to } => {
                self.check_results(&from, command);
                self.download(&from, to);
                accesses.push(from.access(false));
            }
            Job::Relay { from, to, size } => {
                let bytes = self.take_upload(from, size);
                self.give_download(to, &bytes);
            }
            Job::Copy { from, to } => {
                copy(&from, &to);
                accesses.extend([from.access(false), to.access(true)]);
            }
            Job::Fill { to, pattern } => {
                to.region.rows().for_each(|row| to.storage.memory().fill(row, &pattern));
                accesses.push(to.access(true));
            }
            Job::Migrate { places, discard: true } => {
                let on_device = places.iter().filter(|place| matches!(place.storage.backing, Backing::Device(_)));
                on_device.for_each(|place| place.region.rows().for_each(|row| place.storage.memory().forget(row)));
                accesses.extend(places.iter().map(|place| place.access(true)));
            }
            Job::Map { mapping, place, download } => accesses.extend(self.map(mapping, &place, download, command)),
            Job::Unmap { mapping, place, upload } => {
                accesses.extend(self.unmap(mapping, &place, upload));
                aftermath.unmapped = Some(mapping);
            }
            Job::Launch(dispatches) => {
                let mut rest = dispatches.iter();
                while let Some(dispatch) = rest.next().filter(|_| status == CL_COMPLETE) {
                    status = self.launch(dispatch, command, can_race, &mut accesses);
                }
            }
            Job::Handover(places) => accesses.extend(places.iter().map(|place| place.access(true))),
            Job::FreeSvm { places, callback } => {
                accesses.extend(places.iter().map(|place| place.access(true)));
                let ended = vec![command.tick];
                self.notifications.extend(callback.map(|callback| Notification { callback, ended, holds: Vec::new() }));
            }
        }
        self.check_accesses(clock, accesses);
        status
    }

    fn host_accesses(&self, job: &Job) -> Accesses {
        let sides = job.transfers().into_iter().filter_map(|transfer| self.transfers.host_side(transfer));
        let access = |(ranges, direction)| Access {
            space: Space::Host,
            ranges,
            writes: direction == Direction::Download,
            object: Touched::Host,
        };
        sides.map(|(host, direction)| access((host.addresses().collect(), direction))).collect()
    }

    fn check_accesses(&mut self, clock: &Clock, mut accesses: Accesses) {
        accesses.retain(|access| !access.ranges.is_empty());
        let command = &*clock.command;
        if heeds_mappings(command.call.entry)
            && let Some(finding) = accesses.iter().find_map(|access| self.mappings.check(access, command))
        {
            self.log.add(finding.enqueued_by(command.call));
            // The mapping no longer holds what it did, and that is not the host's doing.
            accesses.iter().for_each(|access| self.mappings.forget_originals(access));
        }
        let conflicts = self.hazards.record(clock, accesses, self.graph.horizon());
        if let Some((access, conflict)) = conflicts.iter().max_by_key(|(access, _)| access.writes) {
            self.log.add(queue_race(command, access, conflict).replayed_by(self.settings.seed));
        }
    }

    fn check_results(&mut self, place: &Place, command: &Command) {
        if let Some(defect) = place.region.rows().find_map(|row| place.storage.memory().check_results(row)) {
            self.log.add(defects::finding(&defect).enqueued_by(command.call).involving(place.label));
        }
    }

    /// Whether the host's side of a transfer is also the device's, so that the bytes must go by way of a copy.
    fn is_in_place(&self, transfer: TransferId, place: &Place) -> bool {
        let sides = place.storage.host_bytes().zip(self.transfers.host_side(transfer));
        sides.is_some_and(|(ours, (theirs, _))| ours.overlaps(theirs.bytes))
    }

    fn upload(&mut self, transfer: TransferId, to: &Place) {
        if self.is_in_place(transfer, to) {
            let bytes = self.take_upload(transfer, to.region.size());
            store(to, &bytes);
        } else {
            let mut memory = to.storage.memory();
            self.transfers.upload(transfer, to.region, |offset, bytes| memory.write(offset, bytes));
        }
    }

    fn download(&mut self, from: &Place, transfer: TransferId) {
        if self.is_in_place(transfer, from) {
            self.give_download(transfer, &load(from));
        } else {
            let memory = from.storage.memory();
            self.transfers.download(transfer, from.region, |offset, bytes| memory.read(offset, bytes));
        }
    }

    fn take_upload(&mut self, transfer: TransferId, size: usize) -> Vec<u8> {
        let mut all = Vec::with_capacity(size);
        self.transfers.upload(transfer, Region::linear(0..size), |_, bytes| all.extend_from_slice(bytes));
        all
    }

    fn give_download(&mut self, transfer: TransferId, all: &[u8]) {
        let fill = |offset: usize, bytes: &mut [u8]| bytes.copy_from_slice(&all[offset..][..bytes.len()]);
        self.transfers.download(transfer, Region::linear(0..all.len()), fill);
    }

    fn map(
        &mut self,
        id: MappingId,
        place: &Place,
        download: Option<TransferId>,
        command: &Arc<Command>,
    ) -> Option<Access<Touched>> {
        download.into_iter().for_each(|transfer| self.download(place, transfer));
        let mapping = self.mappings.get_mut(id)?;
        // The host may use fine-grained SVM at any time, so mapping it changes nothing.
        if place.flags.has(CL_MEM_SVM_FINE_GRAIN_BUFFER) {
            return None;
        }
        let flags = mapping.flags;
        mapping.is_in_force = true;
        mapping.original = (!flags.writes()).then(|| (command.clone(), load(place)));
        if flags.reads() {
            self.check_results(place, command);
        }
        Some(place.access(flags.writes()))
    }

    fn unmap(&mut self, id: MappingId, place: &Place, upload: Option<TransferId>) -> Option<Access<Touched>> {
        let mapping = self.mappings.get_mut(id)?;
        let (writes, was_in_force) = (mapping.flags.writes(), std::mem::take(&mut mapping.is_in_force));
        match upload {
            Some(transfer) if was_in_force => self.upload(transfer, place),
            None if writes => place.region.rows().for_each(|row| place.storage.memory().define(row)),
            _ => {}
        }
        was_in_force.then(|| place.access(writes))
    }
}

/// Mapping commands are checked as they are enqueued, and nothing forbids copying or filling mapped SVM.
fn heeds_mappings(entry: Entry) -> bool {
    use Entry::*;
    let maps =
        matches!(entry, EnqueueMapBuffer | EnqueueMapImage | EnqueueUnmapMemObject | EnqueueSvmMap | EnqueueSvmUnmap);
    !maps && !matches!(entry, EnqueueSvmMemcpy | EnqueueSvmMemFill | EnqueueSvmFree)
}

/// The bytes of a place, packed.
fn load(from: &Place) -> Vec<u8> {
    let (memory, mut bytes) = (from.storage.memory(), vec![0; from.region.size()]);
    from.region.paired(from.region.packed()).for_each(|(row, packed)| memory.read(row.start, &mut bytes[packed]));
    bytes
}

fn store(to: &Place, bytes: &[u8]) {
    let mut memory = to.storage.memory();
    to.region.paired(Region::linear(0..bytes.len())).for_each(|(row, packed)| memory.write(row.start, &bytes[packed]));
}

fn copy(from: &Place, to: &Place) {
    let pieces = from.region.paired(to.region);
    if Arc::ptr_eq(&from.storage, &to.storage) {
        let mut memory = to.storage.memory();
        pieces.for_each(|(source, target)| memory.copy_within(source, target.start));
    } else if from.overlaps(to) {
        store(to, &load(from));
    } else {
        let (source_memory, mut memory) = (from.storage.memory(), to.storage.memory());
        pieces.for_each(|(source, target)| memory.copy_from(target.start, &source_memory, source));
    }
}

fn queue_race(command: &Command, access: &Access<Touched>, conflict: &Conflict) -> Finding {
    let Conflict { earlier, earlier_writes, bytes } = conflict;
    let verb = |writes| if writes { "writes" } else { "reads" };
    let what = match access.object {
        Touched::Object(label, origin) => {
            format!("bytes {}..{} of {label}", bytes.start.saturating_sub(origin), bytes.end.saturating_sub(origin))
        }
        Touched::Host => format!("{} bytes of host memory", bytes.len()),
    };
    let message = format!(
        "{command} {} {what}, which {earlier} {} with no order between the two",
        verb(access.writes),
        verb(*earlier_writes)
    );
    let mut finding = Finding::new(Kind::QueueRace, format!("{command} {earlier} {}", earlier.call), message)
        .enqueued_by(command.call)
        .also(format!("the other was enqueued by {}", earlier.call), earlier.call);
    if let Touched::Object(label, _) = access.object {
        finding = finding.involving(label);
    }
    finding.note("put one's event in the other's wait list, or wait on the host between them")
}
