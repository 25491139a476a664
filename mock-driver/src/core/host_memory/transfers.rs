//! Copies between the host's memory and the device, and the check that the host leaves that memory alone meanwhile.
//!
//! After a non-blocking read or write is enqueued, its host memory belongs to the device until the host has waited for
//! the command. The simulator guards the memory meanwhile:
//! - An *upload*, from the host, takes a snapshot when it is enqueued, and sends the snapshot when it runs. When the
//!   host learns that it is complete, the memory must still equal the snapshot.
//! - A *download*, to the host, fills its destination with a poison pattern when it is enqueued, and keeps the data
//!   aside when it runs. When the host learns that it is complete, the pattern must be intact, and only then does the
//!   data *land*. A host that reads too early gets the pattern, and a watch on the destination sees that it did.
//!
//! Some transfers cannot be guarded like that, and are *direct*: they touch the host's memory when their command runs.
//! They are the blocking ones, those whose memory is also a device's, and those that hand data to each other through
//! the host's memory, as when a read is followed by a write of the same bytes. An upload that waits for a user event
//! also becomes direct once a download into its source is enqueued, because the host is then using the event to order
//! the two.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use clrig::raw::Entry;
use clrig::raw::sys::CL_OUT_OF_HOST_MEMORY;
use slab::Slab;

use super::invalidation::fill_with_marker;
use super::watch_budget::place_of_load;
use crate::core::base::{ClResult, Intervals, Region, rejection};
use crate::core::object::MemOperand;
use crate::host::watch::{Watch, Watched};
use crate::host::{HostBytes, first_difference};
use crate::report::{Finding, HostCall, Kind, Log};

/// Identifies a transfer. Ids sort in the order in which their transfers were enqueued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TransferId {
    serial: u64,
    slot: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the host to the device.
    Upload,
    /// From the device to the host.
    Download,
}

/// Rows of the host's memory. The region's offsets count from the start of `bytes`.
#[derive(Clone, Copy, Debug)]
pub struct HostRegion {
    pub bytes: HostBytes,
    pub region: Region,
}

impl HostRegion {
    pub fn whole(bytes: HostBytes) -> Self {
        Self { bytes, region: Region::linear(0..bytes.size()) }
    }

    pub fn addresses(self) -> impl Iterator<Item = Range<usize>> {
        self.region.shifted(self.bytes.address()).rows()
    }

    /// Copies the rows, without the gaps between them.
    fn snapshot(self) -> ClResult<Vec<u8>> {
        let mut copy = reserve(self.region.size())?;
        for row in self.region.rows() {
            self.bytes.part(row).read(|bytes| copy.extend_from_slice(bytes));
        }
        Ok(copy)
    }

    /// Gives the offset of the first byte that differs from the snapshot.
    pub fn first_change(self, snapshot: &[u8]) -> Option<usize> {
        self.region.paired(self.region.packed()).find_map(|(row, packed)| {
            Some(row.start + self.bytes.part(row).read(|bytes| first_difference(bytes, &snapshot[packed]))?)
        })
    }

    fn first_unpoisoned(self) -> Option<usize> {
        self.region.rows().find_map(|row| Some(row.start + self.bytes.part(row).first_unpoisoned()?))
    }
}

fn reserve(size: usize) -> ClResult<Vec<u8>> {
    let mut bytes = Vec::new();
    let reserved = bytes.try_reserve_exact(size);
    reserved.map_err(|_| rejection!(CL_OUT_OF_HOST_MEMORY, "the simulator cannot allocate {size} bytes to copy"))?;
    Ok(bytes)
}

/// Says how a transfer is guarded against what the host does to its memory while it is in flight.
enum Protection {
    /// The transfer is not guarded, and touches the host's memory when its command runs.
    Direct,
    /// An upload has a copy of its data. The original is `watched` for changes, unless a later download may legally
    /// overwrite it.
    Snapshot { data: Arc<Vec<u8>>, watched: bool },
    /// A download has poisoned its destination. `data` is empty until the command has run, and then waits to land.
    Poisoned { data: Vec<u8> },
    /// The transfer will not touch the host's memory again, because the memory is gone or the transfer is done with it.
    Void,
}

struct Transfer {
    id: TransferId,
    host: HostRegion,
    direction: Direction,
    protection: Protection,
    call: HostCall,
    /// Whether the transfer was enqueued behind a user event that was not set, and has not run since.
    is_gated: bool,
    /// The watch on a download's poisoned destination.
    watch: Option<Box<Watch>>,
}

/// The transfers in flight, with an index by host address for each way of guarding them.
#[derive(Default)]
pub struct Transfers {
    in_flight: Slab<Transfer>,
    watched_uploads: Intervals<TransferId>,
    poisoned_downloads: Intervals<TransferId>,
    direct: Intervals<TransferId>,
    /// The host memory that is also a device's, such as SVM and that of `CL_MEM_USE_HOST_PTR`, under the serial number
    /// of its object.
    shared: Intervals<u64>,
    begun: u64,
    /// The findings that [`Self::report_interference`] has yet to log.
    interference: Vec<Finding>,
}

impl Transfers {
    /// Starts guarding the host's side of a transfer that is being enqueued. If it is a download that is guarded, the
    /// `watched` bytes are watched for loads.
    pub fn begin(
        &mut self,
        direction: Direction,
        host: HostRegion,
        blocking: bool,
        watched: Option<HostBytes>,
        call: HostCall,
    ) -> ClResult<TransferId> {
        let is_direct = self.make_way(host, direction)
            || blocking
            || touches(&self.direct, host).next().is_some()
            || touches(&self.shared, host).next().is_some();
        let protection = match direction {
            _ if is_direct => Protection::Direct,
            Direction::Upload => Protection::Snapshot { data: self.snapshot(host)?, watched: true },
            Direction::Download => {
                let data = reserve(host.region.size())?;
                for row in host.region.rows() {
                    host.bytes.part(row).poison();
                }
                Protection::Poisoned { data }
            }
        };
        let watched = watched.filter(|_| matches!(protection, Protection::Poisoned { .. }));
        let watch = watched.and_then(|bytes| Watch::begin(bytes, Watched::Poison));
        self.begun += 1;
        let id = TransferId { serial: self.begun, slot: self.in_flight.vacant_key() };
        self.in_flight.insert(Transfer { id, host, direction, protection, call, is_gated: false, watch });
        self.index(id, Intervals::insert);
        Ok(id)
    }

    /// Records that the transfer waits for a user event that is not set.
    pub fn mark_gated(&mut self, id: TransferId) {
        if let Some(transfer) = self.get_mut(id) {
            transfer.is_gated = true;
        }
    }

    /// Takes the snapshot for an upload. Uploads of the same bytes share one, since programs often send one array many
    /// times before they wait.
    fn snapshot(&self, host: HostRegion) -> ClResult<Arc<Vec<u8>>> {
        let other = touches(&self.watched_uploads, host).next().map(|id| &self.in_flight[id.slot].protection);
        match other {
            Some(Protection::Snapshot { data, .. })
                if data.len() == host.region.size() && host.first_change(data).is_none() =>
            {
                Ok(data.clone())
            }
            _ => host.snapshot().map(Arc::new),
        }
    }

    /// Stops guarding the transfers whose memory a new use would disturb, and tells whether that use must be direct.
    fn make_way(&mut self, host: HostRegion, direction: Direction) -> bool {
        if self.in_flight.is_empty() {
            return false;
        }
        let mut disturbed: BTreeSet<_> = touches(&self.poisoned_downloads, host).collect();
        let mut is_direct = !disturbed.is_empty();
        if direction == Direction::Download {
            disturbed.extend(touches(&self.watched_uploads, host));
        }
        for id in disturbed {
            self.index(id, Intervals::remove);
            let transfer = &mut self.in_flight[id.slot];
            let is_there = transfer.check_and_land(&mut self.interference);
            transfer.protection = match std::mem::replace(&mut transfer.protection, Protection::Void) {
                Protection::Snapshot { .. } if transfer.is_gated && is_there => {
                    is_direct = true;
                    Protection::Direct
                }
                Protection::Snapshot { data, .. } => Protection::Snapshot { data, watched: false },
                Protection::Poisoned { data } if is_there && data.is_empty() => Protection::Direct,
                _ => Protection::Void,
            };
            self.index(id, Intervals::insert);
        }
        is_direct
    }

    /// Records that this host memory is also a device's, until [`unshare`](Self::unshare) is called with the same
    /// `owner`.
    pub fn share(&mut self, bytes: HostBytes, owner: u64) {
        self.make_way(HostRegion::whole(bytes), Direction::Download);
        self.shared.insert(bytes.addresses(), owner);
    }

    pub fn unshare(&mut self, bytes: HostBytes, owner: u64) {
        self.shared.remove(bytes.addresses(), owner);
    }

    /// Tells whether a transfer in flight, or a device, may touch this memory.
    pub fn uses(&self, host: HostRegion) -> bool {
        let indexes = [&self.watched_uploads, &self.poisoned_downloads, &self.direct];
        indexes.iter().any(|index| touches(index, host).next().is_some())
            || touches(&self.shared, host).next().is_some()
    }

    pub fn is_in_flight(&self, id: TransferId) -> bool {
        self.get(id).is_some()
    }

    pub fn host_side(&self, id: TransferId) -> Option<(HostRegion, Direction)> {
        self.get(id).map(|transfer| (transfer.host, transfer.direction))
    }

    /// Tells whether the host's side of a transfer overlaps the operand's storage, so that the bytes must go by way of
    /// a copy.
    fn is_in_place(&self, transfer: TransferId, operand: &MemOperand) -> bool {
        let overlaps =
            |ours: HostBytes| self.host_side(transfer).is_some_and(|(theirs, _)| ours.overlaps(theirs.bytes));
        operand.storage.host_bytes().is_some_and(overlaps)
    }

    /// Runs an upload.
    pub fn upload(&mut self, transfer: TransferId, to: &MemOperand) {
        if self.is_in_place(transfer, to) {
            let bytes = self.take_upload(transfer, to.region.size());
            to.store(&bytes);
        } else {
            let mut memory = to.storage.memory();
            self.send(transfer, to.region, |offset, bytes| memory.write(offset, bytes));
        }
    }

    /// Runs a download.
    pub fn download(&mut self, from: &MemOperand, transfer: TransferId) {
        if self.is_in_place(transfer, from) {
            self.give_download(transfer, &from.load());
        } else {
            let memory = from.storage.memory();
            self.receive(transfer, from.region, |offset, bytes| memory.read(offset, bytes));
        }
    }

    /// Runs the download of a map that invalidates its region, which gives the host nothing but the marker.
    pub fn download_marker(&mut self, from: &MemOperand, transfer: TransferId) {
        self.receive(transfer, from.region, fill_with_marker);
    }

    /// Runs an upload, and gives its data to the caller.
    pub fn take_upload(&mut self, transfer: TransferId, size: usize) -> Vec<u8> {
        let mut all = Vec::with_capacity(size);
        self.send(transfer, Region::linear(0..size), |_, bytes| all.extend_from_slice(bytes));
        all
    }

    fn give_download(&mut self, transfer: TransferId, all: &[u8]) {
        let fill = |offset: usize, bytes: &mut [u8]| bytes.copy_from_slice(&all[offset..][..bytes.len()]);
        self.receive(transfer, Region::linear(0..all.len()), fill);
    }

    /// Runs a copy of `size` bytes from host memory to host memory.
    pub fn copy_on_host(&mut self, from: TransferId, to: TransferId, size: usize) {
        let bytes = self.take_upload(from, size);
        self.give_download(to, &bytes);
    }

    /// Calls `store` with each piece of an upload's data, and with the offset in `target` that it goes to.
    fn send(&mut self, id: TransferId, target: Region, mut store: impl FnMut(usize, &[u8])) {
        let Some(Transfer { host, protection, is_gated, .. }) = self.get_mut(id) else { return };
        *is_gated = false;
        match protection {
            Protection::Snapshot { data, .. } => {
                for (to, from) in target.paired(target.packed()) {
                    store(to.start, &data[from]);
                }
            }
            Protection::Direct if !host.bytes.is_gone() => {
                for (to, from) in target.paired(host.region) {
                    host.bytes.part(from).read(|bytes| store(to.start, bytes));
                }
            }
            _ => {}
        }
        self.retire_direct(id);
    }

    /// Calls `load` to fill in each piece of a download's data, with the offset in `source` that it comes from.
    fn receive(&mut self, id: TransferId, source: Region, mut load: impl FnMut(usize, &mut [u8])) {
        let Some(Transfer { host, protection, .. }) = self.get_mut(id) else { return };
        match protection {
            Protection::Poisoned { data } => {
                data.resize(source.size(), 0);
                for (from, to) in source.paired(source.packed()) {
                    load(from.start, &mut data[to]);
                }
            }
            Protection::Direct if !host.bytes.is_gone() => {
                for (from, to) in source.paired(host.region) {
                    host.bytes.part(to).write(|bytes| load(from.start, bytes));
                }
            }
            _ => {}
        }
        self.retire_direct(id);
    }

    /// Forgets a direct transfer that has run, since nothing is left to check or to land.
    fn retire_direct(&mut self, id: TransferId) {
        if matches!(self.get(id), Some(Transfer { protection: Protection::Direct, .. })) {
            self.abandon(id);
        }
    }

    /// Ends a transfer that the host has learned to be complete: checks its memory, and lands a download's data.
    pub fn settle(&mut self, id: TransferId) {
        if let Some(mut transfer) = self.remove(id) {
            transfer.check_and_land(&mut self.interference);
        }
    }

    /// Forgets a transfer without touching the host's memory again.
    pub fn abandon(&mut self, id: TransferId) {
        self.remove(id);
    }

    /// Keeps every transfer away from memory that is about to be freed, and gives the calls of those that were still
    /// using it.
    pub fn revoke(&mut self, bytes: HostBytes) -> Vec<HostCall> {
        let indexes = [&self.watched_uploads, &self.poisoned_downloads, &self.direct];
        let users: BTreeSet<_> = indexes.iter().flat_map(|index| touches(index, HostRegion::whole(bytes))).collect();
        users.into_iter().filter_map(|id| Some(self.remove(id)?.call)).collect()
    }

    /// Keeps every transfer away from the host's memory, which may be gone when the program is ending. Uploads can
    /// still send their snapshots.
    pub fn revoke_all(&mut self) {
        for (_, transfer) in &mut self.in_flight {
            let is_intact = |host: HostRegion| !host.bytes.is_unmapped() && host.first_unpoisoned().is_none();
            self.interference.extend(transfer.end_watch().filter(|_| is_intact(transfer.host)));
        }
        self.in_flight.retain(|_, transfer| matches!(transfer.protection, Protection::Snapshot { .. }));
        for (_, transfer) in &mut self.in_flight {
            if let Protection::Snapshot { watched, .. } = &mut transfer.protection {
                *watched = false;
            }
        }
        (self.watched_uploads, self.poisoned_downloads, self.direct) = Default::default();
    }

    /// Reports what the host has done to the memory of transfers in flight since the last call.
    #[inline]
    pub fn report_interference(&mut self, log: &mut Log) {
        log.add_all(self.interference.drain(..));
    }

    fn get(&self, id: TransferId) -> Option<&Transfer> {
        self.in_flight.get(id.slot).filter(|transfer| transfer.id == id)
    }

    fn get_mut(&mut self, id: TransferId) -> Option<&mut Transfer> {
        self.in_flight.get_mut(id.slot).filter(|transfer| transfer.id == id)
    }

    /// Inserts or removes the rows of a transfer, as `change` does, in the index for its kind of protection.
    fn index(&mut self, id: TransferId, change: impl Fn(&mut Intervals<TransferId>, Range<usize>, TransferId)) {
        let transfer = &self.in_flight[id.slot];
        let index = match transfer.protection {
            Protection::Direct => &mut self.direct,
            Protection::Snapshot { watched: true, .. } => &mut self.watched_uploads,
            Protection::Poisoned { .. } => &mut self.poisoned_downloads,
            Protection::Snapshot { watched: false, .. } | Protection::Void => return,
        };
        for row in transfer.host.addresses() {
            change(index, row, id);
        }
    }

    fn remove(&mut self, id: TransferId) -> Option<Transfer> {
        self.get(id)?;
        self.index(id, Intervals::remove);
        Some(self.in_flight.remove(id.slot))
    }
}

impl Transfer {
    /// Makes the finding for a host that changed the byte at offset `changed`, or with `None` freed the memory.
    fn interference(&self, changed: Option<usize>) -> Finding {
        let deed = changed.map_or("freed".into(), |offset| format!("changed byte {offset} of"));
        self.finding(&deed).at_bytes(changed, None)
    }

    /// Ends the watch, and gives a finding if it has seen an access. That was a load if the poison is intact.
    fn end_watch(&mut self) -> Option<Finding> {
        let load = self.watch.take()?.end()?;
        Some(self.finding("read").note_if_any(place_of_load(load.address, self.host.bytes)))
    }

    fn finding(&self, deed: &str) -> Finding {
        let Self { call, direction, host, .. } = *self;
        let size = host.region.size();
        let (kind, message, cure) = match (call.entry, direction) {
            (Entry::EnqueueUnmapMemObject, _) => (
                Kind::Mapping,
                format!("the host {deed} a mapping after it had enqueued the unmap"),
                "the pointer is invalid from that call on",
            ),
            (Entry::EnqueueMapBuffer | Entry::EnqueueMapImage, _) => (
                Kind::Mapping,
                format!("the host {deed} a mapping before it knew that the map command was complete"),
                "wait for the command's event, or make the call blocking",
            ),
            (_, direction) => {
                let role = if direction == Direction::Upload { "source" } else { "destination" };
                (
                    Kind::HostRace,
                    format!("the host {deed} the {role} of a non-blocking transfer of {size} bytes that was in flight"),
                    "the memory is the device's until the host has waited for the command, or for a later one",
                )
            }
        };
        Finding::on_host(kind, &message, &message).enqueued_by(call).note(cure)
    }

    /// If the transfer is guarded, checks that the host has left its memory alone, and lands any downloaded data. It
    /// gives `false`, and adds a finding, if the host has changed or freed the memory.
    fn check_and_land(&mut self, interference: &mut Vec<Finding>) -> bool {
        let (host, early_load) = (self.host, self.end_watch());
        let changed = match &self.protection {
            Protection::Direct | Protection::Void | Protection::Snapshot { watched: false, .. } => return true,
            _ if host.bytes.is_gone() => {
                interference.push(self.interference(None));
                return false;
            }
            Protection::Snapshot { data, .. } => host.first_change(data),
            Protection::Poisoned { .. } => host.first_unpoisoned(),
        };
        if changed.is_some() {
            // The memory may have been freed and reused, so nothing more is written to it.
            interference.push(self.interference(changed));
            return false;
        }
        interference.extend(early_load);
        if let Protection::Poisoned { data } = &self.protection {
            for (to, from) in host.region.paired(Region::linear(0..data.len())) {
                host.bytes.part(to).write(|bytes| bytes.copy_from_slice(&data[from]));
            }
        }
        true
    }
}

/// Gives the names in the index whose ranges overlap the rows of `host`.
fn touches<T: Copy + Ord>(index: &Intervals<T>, host: HostRegion) -> impl Iterator<Item = T> {
    host.addresses().take_while(|_| !index.is_empty()).flat_map(|row| index.overlapping(row))
}
