//! Maps buffers and shared virtual memory into the host, as guards that dereference to Rust slices.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;

use super::mapping::Mapping;
use super::span::Span;
use super::svm::Svm;
use crate::raw::sys::*;
use crate::safe::base::{Error, Handle, Result};
use crate::safe::command::{Event, EventArgs, Queue, RangeUse};

/// A guard for mapped memory, which dereferences to `[T]`. Dropping it unmaps the memory, and waits for that.
///
/// While it lives, a command or another map that would conflict with it is refused with [`Error::Mapped`]. For
/// commands, a map of any part of a buffer counts as a map of all of it, and so of each of its sub-buffers.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let buffer = context.buffer_from(&[1, 2, 3])?;
/// let mut elements = queue.map_mut(&buffer)?;
/// elements[0] = 10;
/// assert!(matches!(queue.read(&buffer), Err(clrig::Error::Mapped)));
/// drop(elements);
/// assert_eq!(queue.read(&buffer)?, [10, 2, 3]);
/// # Ok::<(), clrig::Error>(())
/// ```
pub struct Mapped<T, const WRITABLE: bool = false> {
    mapping: Mapping,
    first: Handle,
    len: usize,
    element: PhantomData<T>,
}

/// [Mapped] memory that the host may write.
pub type MappedMut<T> = Mapped<T, true>;

impl Queue {
    /// Maps a buffer, shared virtual memory or a range of either for reading. It blocks until the commands that write
    /// the memory, on any queue, have ended.
    ///
    /// # Errors
    /// Fails with [`Error::Mapped`] if some of the range is mapped for writing, and with [`Error::Command`] if a
    /// command that it waited for has an [unseen failure](Self#failed-commands). Fails with [`Error::Invalid`] if the
    /// range does not fit, if the mapping is not aligned for `T`, or if the memory is shared with GL and has not been
    /// acquired since GL last used it. It can also be [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueMapBuffer", alias = "clEnqueueSVMMap")]
    #[track_caller]
    pub fn map<'a, T: Pod>(&self, memory: impl Into<Span<'a, T>>) -> Result<Mapped<T>> {
        self.map_span(memory.into(), CL_MAP_READ)
    }

    /// Maps memory for reading and writing. It blocks until the commands that use the memory, on any queue, have ended.
    ///
    /// # Errors
    /// Fails with [`Error::Mapped`] if some of the range is mapped at all, and otherwise as [`Self::map`] does.
    #[doc(alias = "clEnqueueMapBuffer", alias = "clEnqueueSVMMap")]
    #[track_caller]
    pub fn map_mut<'a, T: Pod>(&self, memory: impl Into<Span<'a, T>>) -> Result<MappedMut<T>> {
        self.map_span(memory.into(), CL_MAP_WRITE)
    }

    /// Maps memory that the host is going to overwrite. It is like [`map_mut`](Self::map_mut), but the values start
    /// undefined, which saves downloading them.
    ///
    /// # Errors
    /// Fails as `map_mut` does.
    #[doc(alias = "CL_MAP_WRITE_INVALIDATE_REGION")]
    #[track_caller]
    pub fn map_discard<'a, T: Pod>(&self, memory: impl Into<Span<'a, T>>) -> Result<MappedMut<T>> {
        self.map_span(memory.into(), CL_MAP_WRITE_INVALIDATE_REGION)
    }

    #[track_caller]
    fn map_span<T, const WRITABLE: bool>(&self, span: Span<T>, flags: cl_map_flags) -> Result<Mapped<T, WRITABLE>> {
        let (queue, storage, bytes) = (self.as_raw(), span.storage, span.bytes()?);
        let (raw, offset, size) = (storage.raw(), bytes.start, bytes.len());
        let range = RangeUse { bytes: storage.locate(&bytes), writes: WRITABLE };
        if size == 0 {
            self.end_blocking(self.no_op())?;
            return Mapped::new(Mapping::direct(storage, range, NonNull::<T>::dangling().as_ptr().cast())?, 0);
        }
        // SAFETY: the range is in bounds and borrowed, and the call blocks.
        let mapping = unsafe {
            Mapping::new(self, storage, range, |api, EventArgs { count, waits, event }| {
                if storage.is_svm() {
                    let address = raw.wrapping_byte_add(offset);
                    api.enqueue_svm_map(queue, CL_BLOCKING, flags, address, size, count, waits, event).status()?;
                    return Ok(address);
                }
                let mut status = CL_SUCCESS;
                api.enqueue_map_buffer(queue, raw, CL_BLOCKING, flags, offset, size, count, waits, event, &mut status)
                    .pointer(status)
            })
        }?;
        Mapped::new(mapping, span.len()?)
    }
}

impl<T: Pod> Svm<T> {
    /// Lets the host read fine-grained memory in place, with no map command. It blocks until the commands that write
    /// the memory have ended.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the memory is coarse-grained or not aligned for `T`, with [`Error::Mapped`] if
    /// the host is already writing some of it, and with [`Error::Command`] if a command that it waited for has an
    /// [unseen failure](Queue#failed-commands).
    #[track_caller]
    pub fn host(&self) -> Result<Mapped<T>> {
        self.in_place()
    }

    /// Lets the host read and write fine-grained memory in place. It blocks until the commands that use the memory have
    /// ended.
    ///
    /// # Errors
    /// Fails with [`Error::Mapped`] if the host is already reading or writing some of it, and otherwise as
    /// [`Self::host`] does.
    #[track_caller]
    pub fn host_mut(&self) -> Result<MappedMut<T>> {
        self.in_place()
    }

    #[track_caller]
    fn in_place<const WRITABLE: bool>(&self) -> Result<Mapped<T, WRITABLE>> {
        if !self.is_fine_grained() {
            return Err(Error::invalid(CL_INVALID_OPERATION, "the host reaches coarse-grained memory only by a map"));
        }
        let range = self.storage.access(WRITABLE).range;
        Mapped::new(Mapping::direct(&self.storage, range, self.storage.raw())?, self.len())
    }
}

impl<T, const WRITABLE: bool> Mapped<T, WRITABLE> {
    fn new(mapping: Mapping, len: usize) -> Result<Self> {
        Ok(Self { first: Handle(mapping.address::<T>()?.cast()), mapping, len, element: PhantomData })
    }

    /// Starts unmapping and, unlike dropping the guard, does not wait for that. It returns `None` if no command was
    /// needed, as for an empty range or for memory from [`Svm::host`].
    ///
    /// # Errors
    /// Fails if the driver refuses the command. The guard is then dropped, which tries once more.
    #[doc(alias = "clEnqueueUnmapMemObject", alias = "clEnqueueSVMUnmap")]
    #[track_caller]
    pub fn unmap(mut self) -> Result<Option<Event>> {
        self.mapping.unmap()
    }
}

impl<T, const WRITABLE: bool> Deref for Mapped<T, WRITABLE> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are mapped, aligned and `Pod`, and the borrow keeps writers away.
        unsafe { std::slice::from_raw_parts(self.first.0.cast(), self.len) }
    }
}

impl<T> DerefMut for MappedMut<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the elements are mapped, aligned and `Pod`, and the borrow keeps all others away.
        unsafe { std::slice::from_raw_parts_mut(self.first.0.cast(), self.len) }
    }
}

impl<T: fmt::Debug, const WRITABLE: bool> fmt::Debug for Mapped<T, WRITABLE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
