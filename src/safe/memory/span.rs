//! The part of a buffer or of shared virtual memory that a command works on.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};

use super::storage::Storage;
use crate::safe::base::Result;

/// A range of the elements of a [`Buffer`](crate::Buffer) or an [`Svm`](crate::Svm), for a transfer or a map.
///
/// A method that takes `impl Into<Span>` can be given `&buffer` for all the elements, or `buffer.slice(2..6)` for some.
/// If the range does not fit, that method returns the error.
pub struct Span<'a, T> {
    pub(crate) storage: &'a Storage,
    bytes: Result<Range<usize>>,
    element: PhantomData<T>,
}

impl<'a, T> Span<'a, T> {
    #[track_caller]
    pub(crate) fn new(storage: &'a Storage, elements: impl RangeBounds<usize>) -> Self {
        Self { storage, bytes: storage.bytes_of::<T>(&elements), element: PhantomData }
    }

    /// Returns the range in bytes, counted from the start of the storage's extent, or the error if it does not fit.
    pub(crate) fn bytes(&self) -> Result<Range<usize>> {
        self.bytes.clone()
    }

    pub(crate) fn len(&self) -> Result<usize> {
        Ok(self.bytes()?.len() / size_of::<T>())
    }
}

impl<T> fmt::Debug for Span<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Span").field("place", &self.storage.handle).field("bytes", &self.bytes).finish()
    }
}
