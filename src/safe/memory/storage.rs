//! What buffers, images and shared virtual memory have in common: a range of bytes in an allocation, and the arithmetic
//! on it.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use crate::raw::sys::*;
use crate::safe::base::{Error, Handle, Result};
use crate::safe::command::{MemoryAccess, RangeUse, Usage};
use crate::safe::device::Context;

/// A range of the bytes of an allocation, with the handle by which the driver knows them.
#[derive(Clone)]
pub(crate) struct Storage {
    pub handle: StorageHandle,
    pub context: Context,
    pub usage: Arc<Usage>,
    /// The host address of the allocation, or 0 if the allocation is known to be aligned for every type.
    pub base: usize,
    /// The range of the allocation's bytes that this covers, which is less than all for a sub-buffer or a view.
    pub extent: Range<usize>,
    /// The value that releases or frees the memory when its last clone is dropped.
    pub owner: Arc<dyn Send + Sync>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StorageHandle {
    /// A memory object, whose first byte is the first byte of the extent.
    Object(Handle),
    /// The address of a whole allocation of shared virtual memory, wherever the extent starts in it.
    Svm(Handle),
}

impl Storage {
    /// Returns the memory object's handle or, for shared virtual memory, the address of the extent's first byte.
    pub fn raw(&self) -> *mut c_void {
        match self.handle {
            StorageHandle::Object(object) => object.0,
            StorageHandle::Svm(base) => base.0.wrapping_byte_add(self.extent.start),
        }
    }

    /// Returns the memory object's handle or, for shared virtual memory, the address of the whole allocation.
    pub fn allocation(&self) -> *mut c_void {
        let (StorageHandle::Object(handle) | StorageHandle::Svm(handle)) = self.handle;
        handle.0
    }

    /// Returns whether the extent's first byte lies at a multiple of `alignment`.
    #[inline]
    pub fn is_aligned_to(&self, alignment: usize) -> bool {
        (self.base + self.extent.start).is_multiple_of(alignment)
    }

    pub fn is_svm(&self) -> bool {
        matches!(self.handle, StorageHandle::Svm(_))
    }

    pub fn len<T>(&self) -> usize {
        self.extent.len() / size_of::<T>()
    }

    /// Converts a range of elements to bytes, counted from the start of the extent, after checking that it fits.
    #[track_caller]
    pub fn bytes_of<T>(&self, elements: &impl RangeBounds<usize>) -> Result<Range<usize>> {
        let len = self.len::<T>();
        let start = match elements.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match elements.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            let reason = format!("the range {start}..{end} is not within {len} elements");
            return Err(Error::invalid(CL_INVALID_VALUE, reason));
        }
        Ok(start * size_of::<T>()..end * size_of::<T>())
    }

    /// Converts `bytes`, which are counted from the start of the extent, to a range of the whole allocation.
    pub fn locate(&self, bytes: &Range<usize>) -> Range<usize> {
        self.extent.start + bytes.start..self.extent.start + bytes.end
    }

    /// Returns a command's access to this storage. It covers the whole extent however little the command touches,
    /// because the specification forbids commands on any part of an object that is mapped.
    pub fn access(&self, writes: bool) -> MemoryAccess<'_> {
        let range = RangeUse { bytes: self.extent.clone(), writes };
        MemoryAccess { context: &self.context, usage: &self.usage, range }
    }

    /// Checks that the extent is a whole number of elements of `T`.
    #[track_caller]
    pub fn require_whole<T>(&self) -> Result<()> {
        let (size, element) = (self.extent.len(), element_size::<T>());
        if size.is_multiple_of(element) {
            return Ok(());
        }
        let reason = format!("{size} bytes are not a whole number of {element}-byte elements");
        Err(Error::invalid(CL_INVALID_BUFFER_SIZE, reason))
    }
}

const fn element_size<T>() -> usize {
    const { assert!(size_of::<T>() > 0, "OpenCL has no types of size 0") };
    size_of::<T>()
}

/// Returns the size in bytes of `len` elements, unless that is more than any allocation can have.
#[track_caller]
pub(crate) fn byte_size<T>(len: usize) -> Result<usize> {
    match len.checked_mul(element_size::<T>()) {
        Some(size) if isize::try_from(size).is_ok() => Ok(size),
        _ => Err(Error::invalid(CL_INVALID_BUFFER_SIZE, format!("{len} elements are more than memory can hold"))),
    }
}

/// Checks that the two sides of a transfer have the same number of elements.
#[track_caller]
pub(crate) fn require_same_len(from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    Err(Error::invalid(CL_INVALID_VALUE, format!("the source has {from} elements, but the destination has {to}")))
}

/// Allocates `len` zeroed elements on the host. A lack of memory is an error, and does not abort the process.
pub(crate) fn zeroed<T: bytemuck::Pod>(len: usize) -> Result<Vec<T>> {
    let no_room = |()| Error::invalid(CL_OUT_OF_HOST_MEMORY, format!("the host has no room for {len} elements"));
    bytemuck::allocation::try_zeroed_vec(len).map_err(no_room)
}
