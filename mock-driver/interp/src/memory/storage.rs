//! The storage behind an allocation, which comes from the heap, from the system or from the host program.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;
use memmap2::MmapMut;

use super::OutOfMemory;

/// Storage of at least two huge pages asks the system for such pages.
const HUGE_PAGES_FROM: usize = 4 << 20;

/// Bytes that the host owns and lends to the device.
#[derive(Debug)]
pub struct HostBytes(pub(super) Storage<u8>);

impl HostBytes {
    /// Borrows `len` bytes from `start`.
    ///
    /// # Safety
    /// Whenever a [`Memory`](super::Memory) made from this is read, written or launched on, the bytes must be valid
    /// for that, and nothing else may be writing them. Dropping it touches nothing.
    pub unsafe fn new(start: NonNull<u8>, len: usize) -> Self {
        Self(Storage { start, len, owner: Owner::Host })
    }
}

/// A slice that is reached in the same way whoever owns it.
#[derive(Debug)]
pub(crate) struct Storage<T> {
    start: NonNull<T>,
    len: usize,
    owner: Owner<T>,
}

#[derive(Debug)]
enum Owner<T> {
    Heap(#[expect(dead_code, reason = "it is kept only to be dropped")] Vec<T>),
    Pages(MmapMut),
    Host,
}

// SAFETY: plain data belongs to no thread, and the contract of `HostBytes::new` covers every thread that holds it.
unsafe impl<T: Pod> Send for Storage<T> {}
// SAFETY: a shared reference only reads.
unsafe impl<T: Pod> Sync for Storage<T> {}

impl<T: Pod> Storage<T> {
    /// Allocates zeros. From `paged_from` bytes on they are fresh pages of the system's, which cost nothing until they
    /// are touched. The allocator cannot promise that: it clears a block that it has had before, which touches all of
    /// it.
    pub fn zeroed(len: usize, paged_from: usize) -> Result<Self, OutOfMemory> {
        let size = len.checked_mul(size_of::<T>()).ok_or(OutOfMemory)?;
        if size < paged_from {
            return super::zeroed(len).map(Self::from);
        }
        let mut pages = MmapMut::map_anon(size).map_err(|_| OutOfMemory)?;
        let start = NonNull::from(bytemuck::cast_slice_mut::<u8, T>(&mut pages)).cast();
        Ok(Self { start, len, owner: Owner::Pages(pages) })
    }

    /// Copies the items into storage of its own.
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let mut copy = Self::zeroed(self.len, HUGE_PAGES_FROM)?;
        copy.expect_dense_use();
        copy.copy_from_slice(self);
        Ok(copy)
    }

    /// Readies untouched zeros for being used all over, since taking a fault for each page would be slow. Small storage
    /// moves to the heap, whose pages are likely to be mapped already, and large storage asks for huge pages.
    pub fn expect_dense_use(&mut self) {
        match &self.owner {
            Owner::Pages(pages) if pages.len() < HUGE_PAGES_FROM => {
                if let Ok(zeros) = super::zeroed(self.len) {
                    *self = zeros.into();
                }
            }
            #[cfg(target_os = "linux")]
            Owner::Pages(pages) => _ = pages.advise(memmap2::Advice::HugePage),
            _ => {}
        }
    }

    /// Returns the address of the first item, if the storage is the host's.
    pub fn host_address(&self) -> Option<usize> {
        matches!(self.owner, Owner::Host).then(|| self.start.addr().get())
    }
}

impl<T: Pod> From<Vec<T>> for Storage<T> {
    fn from(mut items: Vec<T>) -> Self {
        Self { start: NonNull::from(&mut items[..]).cast(), len: items.len(), owner: Owner::Heap(items) }
    }
}

impl<T: Pod> Default for Storage<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> Deref for Storage<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the owner keeps the items where they are, or else the contract of `HostBytes::new` does.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Storage<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`; nothing else writes them while they are in use.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}
