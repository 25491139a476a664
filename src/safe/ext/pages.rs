//! Host memory that shares no page with anything else.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::safe::base::Result;
use crate::safe::memory::{byte_size, zeroed};

/// The largest page size, in bytes, that Android and Apple's systems use.
const PAGE: usize = 16 << 10;

/// An array that has its memory pages to itself, for [`Allocator::import_host`](crate::Allocator::import_host). It
/// dereferences to `[T]`.
///
/// Drivers pin whole pages, and refuse two imports that share a page, as two `Vec`s may.
pub struct Pages<T> {
    /// The allocation, which has a page to spare so that the elements can start on a page boundary.
    bytes: Vec<u8>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Pages<T> {
    /// Allocates `len` elements whose bytes are all 0.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`](crate::Error::Invalid) if the host has no room for them.
    #[track_caller]
    pub fn zeroed(len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= PAGE) };
        Ok(Self { bytes: zeroed(byte_size::<T>(len)?.next_multiple_of(PAGE) + PAGE)?, len, element: PhantomData })
    }

    /// Returns the range of `bytes` that holds the elements.
    fn used(&self) -> std::ops::Range<usize> {
        let start = self.bytes.as_ptr().addr().wrapping_neg() % PAGE;
        start..start + self.len * size_of::<T>()
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.used()])
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        let used = self.used();
        bytemuck::cast_slice_mut(&mut self.bytes[used])
    }
}

impl<T> fmt::Debug for Pages<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pages").field("len", &self.len).finish_non_exhaustive()
    }
}
