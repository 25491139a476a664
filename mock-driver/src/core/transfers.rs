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
use slab::Slab;

use super::error::{ClResult, rejection};
use super::intervals::Intervals;
use super::region::Region;
use crate::host::{HostBytes, first_difference};
use crate::report::HostCall;

/// Ids are in the order of enqueuing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TransferId {
    serial: u64,
    slot: usize,
}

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
    id: TransferId,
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
    in_flight: Slab<Transfer>,
    watched_uploads: Intervals<TransferId>,
    poisoned_downloads: Intervals<TransferId>,
    direct: Intervals<TransferId>,
    /// Host memory that is also a device's: SVM, and that of `CL_MEM_USE_HOST_PTR`.
    shared: Intervals<u64>,
    begun: u64,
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
        let is_direct = self.make_way(host, direction)
            || blocking
            || touches(&self.direct, host).next().is_some()
            || touches(&self.shared, host).next().is_some();
        let guard = match direction {
            _ if is_direct => Guard::Direct,
            Direction::Upload => Guard::Snapshot { data: self.snapshot(host)?, watched: true },
            Direction::Download => {
                let data = reserve(host.region.size())?;
                host.region.rows().for_each(|row| host.bytes.part(row).poison());
                Guard::Poisoned { data }
            }
        };
        self.begun += 1;
        let id = TransferId { serial: self.begun, slot: self.in_flight.vacant_key() };
        self.in_flight.insert(Transfer { id, host, direction, guard, call, is_gated: false });
        self.index(id, Intervals::insert);
        Ok(id)
    }

    pub fn mark_gated(&mut self, id: TransferId) {
        self.get_mut(id).into_iter().for_each(|transfer| transfer.is_gated = true);
    }

    /// Uploads of the same bytes share one copy, since programs send one array many times before they wait.
    fn snapshot(&self, host: HostRegion) -> ClResult<Arc<Vec<u8>>> {
        let other = touches(&self.watched_uploads, host).next().map(|id| &self.in_flight[id.slot].guard);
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
            self.index(id, Intervals::remove);
            let transfer = &mut self.in_flight[id.slot];
            let is_there = transfer.check_and_land(&mut self.interference);
            transfer.guard = match std::mem::replace(&mut transfer.guard, Guard::Void) {
                Guard::Snapshot { .. } if transfer.is_gated && is_there => {
                    is_direct = true;
                    Guard::Direct
                }
                Guard::Snapshot { data, .. } => Guard::Snapshot { data, watched: false },
                Guard::Poisoned { data } if is_there && data.is_empty() => Guard::Direct,
                _ => Guard::Void,
            };
            self.index(id, Intervals::insert);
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
        self.get(id).is_some()
    }

    pub fn host_side(&self, id: TransferId) -> Option<(HostRegion, Direction)> {
        self.get(id).map(|transfer| (transfer.host, transfer.direction))
    }

    /// Runs an upload: hands `store` each piece of the data, with its place in `target`.
    pub fn upload(&mut self, id: TransferId, target: Region, mut store: impl FnMut(usize, &[u8])) {
        let Some(Transfer { host, guard, is_gated, .. }) = self.get_mut(id) else { return };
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
        let Some(Transfer { host, guard, .. }) = self.get_mut(id) else { return };
        match guard {
            Guard::Poisoned { data } => {
                data.resize(source.size(), 0);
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
        if matches!(self.get(id), Some(Transfer { guard: Guard::Direct, .. })) {
            self.abandon(id);
        }
    }

    /// The host has learned that the transfer is complete.
    pub fn settle(&mut self, id: TransferId) {
        if let Some(transfer) = self.remove(id) {
            transfer.check_and_land(&mut self.interference);
        }
    }

    /// Forgets a transfer without touching the host's memory again.
    pub fn abandon(&mut self, id: TransferId) {
        self.remove(id);
    }

    /// Keeps every transfer away from memory that is about to be freed. Gives the calls that were still using it.
    pub fn revoke(&mut self, bytes: HostBytes) -> Vec<HostCall> {
        let indexes = [&self.watched_uploads, &self.poisoned_downloads, &self.direct];
        let users: BTreeSet<_> = indexes.iter().flat_map(|index| touches(index, HostRegion::whole(bytes))).collect();
        users.into_iter().filter_map(|id| Some(self.remove(id)?.call)).collect()
    }

    /// Keeps every transfer away from the host's memory, which may be gone when the program is ending.
    pub fn revoke_all(&mut self) {
        self.in_flight.retain(|_, transfer| matches!(transfer.guard, Guard::Snapshot { .. }));
        for (_, transfer) in &mut self.in_flight {
            if let Guard::Snapshot { watched, .. } = &mut transfer.guard {
                *watched = false;
            }
        }
        (self.watched_uploads, self.poisoned_downloads, self.direct) = Default::default();
    }

    fn get(&self, id: TransferId) -> Option<&Transfer> {
        self.in_flight.get(id.slot).filter(|transfer| transfer.id == id)
    }

    fn get_mut(&mut self, id: TransferId) -> Option<&mut Transfer> {
        self.in_flight.get_mut(id.slot).filter(|transfer| transfer.id == id)
    }

    /// Adds or removes the rows of a transfer in flight, in the index for its guard.
    fn index(&mut self, id: TransferId, change: impl Fn(&mut Intervals<TransferId>, Range<usize>, TransferId)) {
        let transfer = &self.in_flight[id.slot];
        let index = match transfer.guard {
            Guard::Direct => &mut self.direct,
            Guard::Snapshot { watched: true, .. } => &mut self.watched_uploads,
            Guard::Poisoned { .. } => &mut self.poisoned_downloads,
            Guard::Snapshot { watched: false, .. } | Guard::Void => return,
        };
        transfer.host.addresses().for_each(|row| change(index, row, id));
    }

    fn remove(&mut self, id: TransferId) -> Option<Transfer> {
        self.get(id)?;
        self.index(id, Intervals::remove);
        Some(self.in_flight.remove(id.slot))
    }
}

impl Transfer {
    /// Notes any interference, if it is guarded, and lands what it has downloaded. False if its memory is gone.
    fn check_and_land(&self, interference: &mut Vec<Interference>) -> bool {
        let Transfer { host, direction, call, .. } = *self;
        let mut note = |changed| interference.push(Interference { call, direction, size: host.region.size(), changed });
        let changed = match &self.guard {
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
        if let Guard::Poisoned { data } = &self.guard {
            for (to, from) in host.region.paired(Region::linear(0..data.len())) {
                host.bytes.part(to).write(|bytes| bytes.copy_from_slice(&data[from]));
            }
        }
        true
    }
}

fn touches<T: Copy + Ord>(index: &Intervals<T>, host: HostRegion) -> impl Iterator<Item = T> {
    host.addresses().take_while(|_| !index.is_empty()).flat_map(|row| index.overlapping(row))
}
