//! The host's side of transfers in flight.
//!
//! A non-blocking upload sends a snapshot taken when it was enqueued. A non-blocking download poisons its destination
//! and lands when the host learns that it is complete. Either way the host's memory is compared then, which shows
//! whether the host touched it meanwhile.
//!
//! Commands may legally hand data to each other through host memory, as when a read is followed by a write of the same
//! bytes. Such transfers, and blocking ones, are *direct*: they touch the host's memory when they run, unguarded. So is a
//! write that waits for a user event, once a read into its source is enqueued: the host is then taking turns with both.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use clrig::raw::sys::CL_OUT_OF_HOST_MEMORY;
use rustc_hash::FxHashMap;

use super::error::{ClResult, rejection};
use super::intervals::Intervals;
use super::region::Region;
use crate::host::{HostBytes, first_difference};
use crate::report::HostCall;

pub type TransferId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Upload,
    Download,
}

/// Rows of host memory.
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

    /// A copy of the rows, packed.
    fn snapshot(self) -> ClResult<Vec<u8>> {
        let mut copy = reserve(self.region.size())?;
        self.region.rows().for_each(|row| self.bytes.part(row).read(|bytes| copy.extend_from_slice(bytes)));
        Ok(copy)
    }

    /// The offset of the first byte that is no longer as in `snapshot`.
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

enum Guard {
    Direct,
    /// An upload's data. It is watched until a later download may legally overwrite the original.
    Snapshot {
        data: Arc<Vec<u8>>,
        watched: bool,
    },
    /// A download's data, which is empty until the command has run.
    Poisoned {
        data: Vec<u8>,
    },
    /// The host's memory is gone, or the transfer is done with it.
    Void,
}

struct Transfer {
    host: HostRegion,
    direction: Direction,
    guard: Guard,
    call: HostCall,
    /// It was enqueued behind a user event that was not set, and has not run.
    is_gated: bool,
}

/// Something that the host did to the memory of a transfer in flight.
pub struct Interference {
    pub call: HostCall,
    pub direction: Direction,
    pub size: usize,
    /// The offset of the first byte that changed, or `None` if the memory was freed.
    pub changed: Option<usize>,
}

#[derive(Default)]
pub struct Transfers {
    in_flight: FxHashMap<TransferId, Transfer>,
    watched_uploads: Intervals,
    poisoned_downloads: Intervals,
    direct: Intervals,
    /// Host memory that is also a device's: SVM, and that of `CL_MEM_USE_HOST_PTR`.
    shared: Intervals,
    last_id: TransferId,
    pub interference: Vec<Interference>,
}

impl Transfers {
    pub fn begin(
        &mut self,
        direction: Direction,
        host: HostRegion,
        blocking: bool,
        call: HostCall,
    ) -> ClResult<TransferId> {
        let mut is_direct = self.make_way(host, direction) || blocking;
        is_direct =
            is_direct || [&self.direct, &self.shared].iter().any(|others| touches(others, host).next().is_some());
        let guard = match direction {
            _ if is_direct => Guard::Direct,
            Direction::Upload => Guard::Snapshot { data: self.snapshot(host)?, watched: true },
            Direction::Download => {
                let data = reserve(host.region.size())?;
                host.region.rows().for_each(|row| host.bytes.part(row).poison());
                Guard::Poisoned { data }
            }
        };
        self.last_id += 1;
        self.file(self.last_id, Transfer { host, direction, guard, call, is_gated: false });
        Ok(self.last_id)
    }

    pub fn mark_gated(&mut self, id: TransferId) {
        self.in_flight.entry(id).and_modify(|transfer| transfer.is_gated = true);
    }

    /// Uploads of the same bytes share one copy, since programs send one array many times before they wait.
    fn snapshot(&self, host: HostRegion) -> ClResult<Arc<Vec<u8>>> {
        let other = touches(&self.watched_uploads, host).next().map(|id| &self.in_flight[&id].guard);
        match other {
            Some(Guard::Snapshot { data, .. })
                if data.len() == host.region.size() && host.first_change(data).is_none() =>
            {
                Ok(data.clone())
            }
            _ => host.snapshot().map(Arc::new),
        }
    }

    /// Stops guarding the transfers whose memory a new use would disturb. Tells whether that use must be direct.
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
            let Some(mut transfer) = self.unfile(id) else { continue };
            let is_there = self.check_and_land(&transfer);
            transfer.guard = match transfer.guard {
                Guard::Snapshot { .. } if transfer.is_gated && is_there => {
                    is_direct = true;
                    Guard::Direct
                }
                Guard::Snapshot { data, .. } => Guard::Snapshot { data, watched: false },
                Guard::Poisoned { data } if is_there && data.is_empty() => Guard::Direct,
                _ => Guard::Void,
            };
            self.file(id, transfer);
        }
        is_direct
    }

    /// Marks host memory as a device's too, until [`unshare`](Self::unshare) with the same `owner`.
    pub fn share(&mut self, bytes: HostBytes, owner: u64) {
        self.make_way(HostRegion::whole(bytes), Direction::Download);
        self.shared.insert(bytes.addresses(), owner);
    }

    pub fn unshare(&mut self, bytes: HostBytes, owner: u64) {
        self.shared.remove(bytes.addresses(), owner);
    }

    pub fn is_in_flight(&self, id: TransferId) -> bool {
        self.in_flight.contains_key(&id)
    }

    pub fn host_side(&self, id: TransferId) -> Option<(HostRegion, Direction)> {
        self.in_flight.get(&id).map(|transfer| (transfer.host, transfer.direction))
    }

    /// Runs an upload: hands `store` each piece of the data, with its place in `target`.
    pub fn upload(&mut self, id: TransferId, target: Region, mut store: impl FnMut(usize, &[u8])) {
        let Some(Transfer { host, guard, is_gated, .. }) = self.in_flight.get_mut(&id) else { return };
        *is_gated = false;
        match guard {
            Guard::Snapshot { data, .. } => {
                target.paired(target.packed()).for_each(|(to, from)| store(to.start, &data[from]))
            }
            Guard::Direct if !host.bytes.is_gone() => {
                target
                    .paired(host.region)
                    .for_each(|(to, from)| host.bytes.part(from).read(|bytes| store(to.start, bytes)));
            }
            _ => {}
        }
        self.retire_direct(id);
    }

    /// Runs a download: has `load` fill in each piece of the data, from its place in `source`.
    pub fn download(&mut self, id: TransferId, source: Region, mut load: impl FnMut(usize, &mut [u8])) {
        let Some(Transfer { host, guard, .. }) = self.in_flight.get_mut(&id) else { return };
        match guard {
            Guard::Poisoned { data } => {
                *data = vec![0; source.size()];
                source.paired(source.packed()).for_each(|(from, to)| load(from.start, &mut data[to]));
            }
            Guard::Direct if !host.bytes.is_gone() => {
                source
                    .paired(host.region)
                    .for_each(|(from, to)| host.bytes.part(to).write(|bytes| load(from.start, bytes)));
            }
            _ => {}
        }
        self.retire_direct(id);
    }

    fn retire_direct(&mut self, id: TransferId) {
        if matches!(self.in_flight.get(&id), Some(Transfer { guard: Guard::Direct, .. })) {
            self.abandon(id);
        }
    }

    /// The host has learned that the transfer is complete.
    pub fn settle(&mut self, id: TransferId) {
        if let Some(transfer) = self.unfile(id) {
            self.check_and_land(&transfer);
        }
    }

    /// Forgets a transfer without touching the host's memory again.
    pub fn abandon(&mut self, id: TransferId) {
        self.unfile(id);
    }

    /// Keeps every transfer away from memory that is about to be freed. Gives the calls that were still using it.
    pub fn revoke(&mut self, bytes: HostBytes) -> Vec<HostCall> {
        let indexes = [&self.watched_uploads, &self.poisoned_downloads, &self.direct];
        let users: BTreeSet<_> = indexes.iter().flat_map(|index| touches(index, HostRegion::whole(bytes))).collect();
        users.into_iter().filter_map(|id| Some(self.unfile(id)?.call)).collect()
    }

    /// Keeps every transfer away from the host's memory, which may be gone when the program is ending.
    pub fn revoke_all(&mut self) {
        self.in_flight.retain(|_, transfer| matches!(transfer.guard, Guard::Snapshot { .. }));
        for transfer in self.in_flight.values_mut() {
            if let Guard::Snapshot { watched, .. } = &mut transfer.guard {
                *watched = false;
            }
        }
        (self.watched_uploads, self.poisoned_downloads, self.direct) = Default::default();
    }

    /// Notes any interference with a guarded transfer, and lands what it has downloaded. False if its memory is gone.
    fn check_and_land(&mut self, transfer: &Transfer) -> bool {
        let Transfer { host, direction, call, .. } = *transfer;
        let mut note =
            |changed| self.interference.push(Interference { call, direction, size: host.region.size(), changed });
        let changed = match &transfer.guard {
            Guard::Direct | Guard::Void | Guard::Snapshot { watched: false, .. } => return true,
            _ if host.bytes.is_gone() => {
                note(None);
                return false;
            }
            Guard::Snapshot { data, .. } => host.first_change(data),
            Guard::Poisoned { .. } => host.first_unpoisoned(),
        };
        if changed.is_some() {
            // The memory may have been freed and reused, so nothing more is written to it.
            note(changed);
            return false;
        }
        if let Guard::Poisoned { data } = &transfer.guard {
            for (to, from) in host.region.paired(Region::linear(0..data.len())) {
                host.bytes.part(to).write(|bytes| bytes.copy_from_slice(&data[from]));
            }
        }
        true
    }

    fn index_of(&mut self, guard: &Guard) -> Option<&mut Intervals> {
        match guard {
            Guard::Direct => Some(&mut self.direct),
            Guard::Snapshot { watched: true, .. } => Some(&mut self.watched_uploads),
            Guard::Poisoned { .. } => Some(&mut self.poisoned_downloads),
            Guard::Snapshot { watched: false, .. } | Guard::Void => None,
        }
    }

    fn file(&mut self, id: TransferId, transfer: Transfer) {
        if let Some(index) = self.index_of(&transfer.guard) {
            transfer.host.addresses().for_each(|row| index.insert(row, id));
        }
        self.in_flight.insert(id, transfer);
    }

    fn unfile(&mut self, id: TransferId) -> Option<Transfer> {
        let transfer = self.in_flight.remove(&id)?;
        if let Some(index) = self.index_of(&transfer.guard) {
            transfer.host.addresses().for_each(|row| index.remove(row, id));
        }
        Some(transfer)
    }
}

fn touches(index: &Intervals, host: HostRegion) -> impl Iterator<Item = TransferId> {
    host.addresses().take_while(|_| !index.is_empty()).flat_map(|row| index.overlapping(row))
}
