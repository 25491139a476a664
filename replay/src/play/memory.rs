//! The host's memory in a replay.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Acquire, Ordering::Relaxed, Ordering::Release};

use clrig::raw::sys::*;
use clrig::raw::{Call, Driver};
use clrig_mock::probe::Region;
use rustc_hash::FxHashMap;

use super::Player;
use crate::calls::{Extent, flags_of};
use crate::error::{Error, Result, damaged};
use crate::format::{self, Id, PAGE_BYTES, Value};

/// Memory that stands for some of the recorded program's own.
pub struct Block {
    /// The allocation, which is reached only through `address`.
    bytes: Vec<u8>,
    address: usize,
    used: Arc<AtomicU64>,
}

impl Drop for Block {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes.len() as u64, Relaxed);
    }
}

enum Owner {
    Replay(Arc<Block>),
    Svm {
        is_fine: bool,
    },
    /// It is a mapping of a memory object, to which a reference is held so that the mapping stays.
    Mapping(cl_mem),
    /// It is a mapping of this block of SVM.
    SvmMapping(Id),
}

struct Entry {
    owner: Owner,
    address: usize,
    /// The offsets of its bytes, all of which are valid for as long as the entry is there.
    extent: Extent,
}

pub struct Memory {
    pub most: u64,
    used: Arc<AtomicU64>,
    entries: FxHashMap<Id, Entry>,
    /// The blocks under memory objects, each with a flag that is set when its object has been destroyed.
    kept: Vec<(Arc<Block>, Arc<AtomicBool>)>,
    swept_at: usize,
}

/// Copies packed bytes into rows.
///
/// # Safety
/// The addresses are valid, and no command is using them.
unsafe fn scatter(bytes: &[u8], rows: Region) -> Result {
    if bytes.len() != rows.size() {
        return damaged("some data has the wrong size");
    }
    for (row, packed) in rows.paired(rows.packed()) {
        // SAFETY: the caller vouches for the row.
        unsafe {
            ptr::copy_nonoverlapping(bytes[packed].as_ptr(), ptr::with_exposed_provenance_mut(row.start), row.len())
        };
    }
    Ok(())
}

impl Memory {
    pub fn new(most: u64) -> Self {
        Self { most, used: Arc::default(), entries: FxHashMap::default(), kept: Vec::new(), swept_at: 0 }
    }

    /// Allocates a block and fills its rows. It is known by its number unless that is 0.
    pub fn allocate(
        &mut self,
        id: Id,
        extent: Extent,
        skew: u16,
        contents: Option<&[u8]>,
    ) -> Result<(Arc<Block>, usize)> {
        let size = extent.room.saturating_add(2 * PAGE_BYTES);
        let has_room = |memory: &Self| memory.used.load(Relaxed).saturating_add(size as u64) <= memory.most;
        if self.kept.len() >= self.swept_at || !has_room(self) {
            self.kept.retain(|(_, is_destroyed)| !is_destroyed.load(Acquire));
            self.swept_at = 16 + 2 * self.kept.len();
        }
        let allocated = has_room(self).then(|| bytemuck::try_zeroed_vec::<u8>(size).ok()).flatten();
        let mut bytes = allocated.ok_or(Error::TooLarge(self.most))?;
        let address =
            bytes.as_mut_ptr().expose_provenance().next_multiple_of(PAGE_BYTES) + usize::from(skew) % PAGE_BYTES;
        self.used.fetch_add(size as u64, Relaxed);
        let block = Arc::new(Block { bytes, address, used: self.used.clone() });
        // SAFETY: the rows are within the extent's room, and no one else knows of the block yet.
        contents.map_or(Ok(()), |contents| unsafe { scatter(contents, extent.rows.shifted(address)) })?;
        if id != 0 {
            self.add(id, Entry { owner: Owner::Replay(block.clone()), address: block.address, extent })?;
        }
        Ok((block, address))
    }

    fn add(&mut self, id: Id, entry: Entry) -> Result {
        if self.entries.contains_key(&id) {
            return damaged("two blocks of memory have one number");
        }
        self.entries.insert(id, entry);
        Ok(())
    }

    fn entry(&self, id: Id) -> Option<&Entry> {
        let is_there = |entry: &&Entry| match entry.owner {
            Owner::SvmMapping(svm) => self.svm(svm, 0, 0).is_ok_and(|start| {
                start <= entry.address && self.svm(svm, (entry.address - start) as u64, entry.extent.room).is_ok()
            }),
            _ => true,
        };
        self.entries.get(&id).filter(is_there)
    }

    /// Gives the address at an offset in a block of the replay's or of SVM, from which `size` bytes must be within it.
    pub fn within(&self, id: Id, offset: u64, size: usize) -> Result<(Option<Arc<Block>>, usize)> {
        let has_room = |entry: &&Entry| offset.saturating_add(size as u64) <= entry.extent.room as u64;
        match self.entries.get(&id).filter(has_room) {
            Some(Entry { owner: Owner::Replay(block), address, .. }) => {
                Ok((Some(block.clone()), address + offset as usize))
            }
            Some(Entry { owner: Owner::Svm { .. }, address, .. }) => Ok((None, address + offset as usize)),
            _ => damaged("a pointer is outside its memory"),
        }
    }

    /// Does as [`Self::within`] does, for a block that must be SVM.
    pub fn svm(&self, id: Id, offset: u64, size: usize) -> Result<usize> {
        match self.within(id, offset, size)? {
            (None, address) => Ok(address),
            _ => damaged("a pointer is not into shared virtual memory"),
        }
    }

    /// Gives the address of a mapping.
    pub fn mapping(&self, id: Id) -> Result<usize> {
        match self.entries.get(&id) {
            Some(Entry { owner: Owner::Mapping(_), address, .. }) => Ok(*address),
            _ => damaged("an unmap has no mapping"),
        }
    }

    pub fn is_shared(&self, id: Id) -> bool {
        matches!(self.entries.get(&id), Some(Entry { owner: Owner::Svm { is_fine: true }, .. }))
    }

    /// Fills a block, and gives its addresses.
    pub fn put(&self, id: Id, bytes: &[u8]) -> Result<Range<usize>> {
        let Some(entry) = self.entry(id) else { return damaged("the host writes memory that it does not have") };
        let rows = entry.extent.rows.shifted(entry.address);
        // SAFETY: the entry's bytes are valid. The simulator runs commands only within calls.
        unsafe { scatter(bytes, rows) }.map(|()| rows.span())
    }

    /// Copies a block's bytes out, and gives their addresses too.
    pub fn bytes(&self, id: Id) -> Option<(Vec<u8>, Range<usize>)> {
        let rows = self.entry(id).map(|entry| entry.extent.rows.shifted(entry.address))?;
        let mut bytes = Vec::with_capacity(rows.size());
        for row in rows.rows() {
            // SAFETY: the entry's bytes are valid.
            bytes.extend(unsafe { clrig::layer::elements(ptr::with_exposed_provenance::<u8>(row.start), row.len()) });
        }
        Some((bytes, rows.span()))
    }

    /// Forgets the number of a block of the replay's. It stays for as long as anything holds it.
    pub fn forget(&mut self, id: Id) {
        if let Some(Entry { owner: Owner::Replay(_), .. }) = self.entries.get(&id) {
            self.entries.remove(&id);
        }
    }

    /// Keeps blocks until the replay has ended.
    pub fn keep(&mut self, blocks: Vec<Arc<Block>>) {
        self.kept.extend(blocks.into_iter().map(|block| (block, Arc::default())));
    }

    /// Gives up the references that open mappings hold.
    ///
    /// # Safety
    /// The driver is the one on which they were made.
    pub unsafe fn let_go(&mut self, driver: &dyn Driver) {
        self.entries.retain(|_, entry| {
            let Owner::Mapping(mem) = entry.owner else { return true };
            // SAFETY: the reference is ours.
            unsafe { driver.release_mem_object(mem) };
            false
        });
    }
}

unsafe extern "system" fn destroyed(_: cl_mem, flag: *mut c_void) {
    // SAFETY: this is the pointer that was registered with the callback, which is called once.
    unsafe { Arc::from_raw(flag.cast::<AtomicBool>()) }.store(true, Release);
}

impl Player<'_> {
    /// Notes the memory that a call has made, mapped or given back.
    ///
    /// # Safety
    /// The call has succeeded with this result.
    pub(super) unsafe fn note_memory(
        &mut self,
        (call, holds): (Call, &[Arc<Block>]),
        recorded: &format::Call,
        result: *mut c_void,
    ) -> Result {
        let (id, tracer, memory) = (recorded.result, self.tracer(), &mut self.memory);
        let renew = |addresses: &Range<usize>, is_host_pointer| {
            tracer.into_iter().for_each(|tracer| tracer.state().provenance.renew(addresses.clone(), is_host_pointer));
        };
        // SAFETY: the caller vouches for the call, and so for its memory objects.
        unsafe {
            let extent =
                || Extent::of(call, &*self.driver).ok_or(Error::Unusable("the driver's pitches make no sense".into()));
            match (call, &recorded.arguments[..]) {
                (Call::SvmAlloc { flags, size, .. }, _) => {
                    let (address, is_fine) = (result.expose_provenance(), flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0);
                    renew(&(address..address + size), false);
                    memory.add(id, Entry { owner: Owner::Svm { is_fine }, address, extent: Extent::linear(size) })?;
                }
                (Call::SvmFree { .. }, &[_, Value::Within(block, _)]) => _ = memory.entries.remove(&block),
                (Call::EnqueueSvmFree { .. }, [_, _, Value::AllWithin(all), ..]) => {
                    all.iter().for_each(|(block, _)| _ = memory.entries.remove(block));
                }
                (Call::EnqueueMapBuffer { buffer: mem, .. } | Call::EnqueueMapImage { image: mem, .. }, _) => {
                    memory.add(
                        id,
                        Entry { owner: Owner::Mapping(mem), address: result.expose_provenance(), extent: extent()? },
                    )?;
                    self.driver.retain_mem_object(mem);
                }
                (Call::EnqueueSvmMap { svm_ptr, .. }, &[_, _, _, Value::Within(svm, _), ..]) => {
                    memory
                        .add(id, Entry { owner: Owner::SvmMapping(svm), address: svm_ptr.addr(), extent: extent()? })?;
                }
                (Call::EnqueueUnmapMemObject { .. }, &[_, _, Value::Within(mapping, _), ..]) => {
                    if let Some(Entry { owner: Owner::Mapping(mem), .. }) = memory.entries.remove(&mapping) {
                        self.driver.release_mem_object(mem);
                    }
                }
                _ if flags_of(call) & CL_MEM_USE_HOST_PTR != 0 && !result.is_null() => {
                    for block in holds {
                        let flag = Arc::new(AtomicBool::new(false));
                        self.driver.set_mem_object_destructor_callback(
                            result,
                            Some(destroyed),
                            Arc::into_raw(flag.clone()).cast_mut().cast(),
                        );
                        if recorded.arguments.iter().any(|value| matches!(value, Value::Host { .. })) {
                            renew(&(block.address..block.bytes.as_ptr_range().end.addr()), true);
                        }
                        memory.kept.push((block.clone(), flag));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
