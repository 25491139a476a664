//! The bytes of an allocation: the simulator's own, or the host's.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// Bytes that the host owns and lends to the device.
#[derive(Debug)]
pub struct HostBytes {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: plain bytes belong to no thread, and `new`'s contract covers every thread that holds the value.
unsafe impl Send for HostBytes {}
// SAFETY: a shared reference only reads.
unsafe impl Sync for HostBytes {}

impl HostBytes {
    /// Borrows `len` bytes from `start`.
    ///
    /// # Safety
    /// Whenever a [`Memory`](super::Memory) made from this is read, written or launched on, the bytes must be valid
    /// for that, and nothing else may be writing them. Dropping it touches nothing.
    pub unsafe fn new(start: NonNull<u8>, len: usize) -> Self {
        Self { start, len }
    }
}

#[derive(Debug)]
pub(super) enum Storage {
    Own(Vec<u8>),
    Host(HostBytes),
}

impl Deref for Storage {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Own(bytes) => bytes,
            // SAFETY: valid while it is in use, by the contract of `HostBytes::new`.
            Self::Host(host) => unsafe { std::slice::from_raw_parts(host.start.as_ptr(), host.len) },
        }
    }
}

impl DerefMut for Storage {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Own(bytes) => bytes,
            // SAFETY: valid and written by nothing else while it is in use, by the contract of `HostBytes::new`.
            Self::Host(host) => unsafe { std::slice::from_raw_parts_mut(host.start.as_ptr(), host.len) },
        }
    }
}
