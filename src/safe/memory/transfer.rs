//! Reading, writing, copying and filling ranges of buffers and of shared virtual memory.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::span::Span;
use super::storage::{Storage, require_same_len, zeroed};
use crate::raw::sys::*;
use crate::safe::base::{Api, Error, QueueFlags, Reply, Result};
use crate::safe::command::{Event, EventArgs, MemoryAccess, Pending, Queue};

/// The source or the destination of a transfer. An address is either host memory or shared virtual memory.
#[derive(Clone, Copy)]
enum Endpoint {
    Object { object: cl_mem, offset: usize },
    Address(*mut c_void),
}

impl Endpoint {
    fn of(storage: &Storage, bytes: &Range<usize>) -> Self {
        if storage.is_svm() {
            Self::Address(storage.raw().wrapping_byte_add(bytes.start))
        } else {
            Self::Object { object: storage.raw(), offset: bytes.start }
        }
    }
}

impl Queue {
    /// Downloads a buffer, shared virtual memory or a range of either into a new vector, and blocks until it has
    /// arrived.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit, or if the host has no room for it. It can also be
    /// [refused like any command](crate::Queue#refused-commands), or report that it or an earlier command has
    /// [failed](crate::Queue#failed-commands).
    #[doc(alias = "clEnqueueReadBuffer")]
    #[track_caller]
    pub fn read<'a, T: Pod>(&self, from: impl Into<Span<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        let mut data = zeroed(from.len()?)?;
        self.read_into(from, &mut data)?;
        Ok(data)
    }

    /// Downloads elements into a slice of the same length, and blocks until they have arrived.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit, or if the lengths differ. It can also be [refused like
    /// any command](crate::Queue#refused-commands), or report that it or an earlier command has
    /// [failed](crate::Queue#failed-commands).
    #[doc(alias = "clEnqueueReadBuffer", alias = "clEnqueueSVMMemcpy")]
    #[track_caller]
    pub fn read_into<'a, T: Pod>(&self, from: impl Into<Span<'a, T>>, to: &mut [T]) -> Result<Event> {
        // SAFETY: the call blocks.
        self.end_blocking(unsafe { self.download(from.into(), to, CL_BLOCKING) })
    }

    /// Starts a download into a new vector, which [`Pending::wait`] returns.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit, or if the host has no room for it. It can also be
    /// [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueReadBuffer")]
    #[track_caller]
    pub fn read_async<'a, T: Pod + Send>(&self, from: impl Into<Span<'a, T>>) -> Result<Pending<T>> {
        let from = from.into();
        let data = zeroed(from.len()?)?;
        self.read_into_async(from, data)
    }

    /// Starts a download into a vector of the same length, which [`Pending::wait`] gives back.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit, or if the lengths differ. It can also be [refused like
    /// any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueReadBuffer")]
    #[track_caller]
    pub fn read_into_async<'a, T: Pod + Send>(
        &self,
        from: impl Into<Span<'a, T>>,
        mut to: Vec<T>,
    ) -> Result<Pending<T>> {
        // SAFETY: `Pending` keeps the elements until the command has ended.
        let event = unsafe { self.download(from.into(), to.as_mut_slice(), CL_NON_BLOCKING) }?;
        Ok(Pending::new(self, to, event))
    }

    /// Uploads a slice into a buffer, shared virtual memory or a range of either, and blocks until it has arrived.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit, or if its length is not that of the slice. It can also
    /// be [refused like any command](crate::Queue#refused-commands), or report that it or an earlier command has
    /// [failed](crate::Queue#failed-commands).
    #[doc(alias = "clEnqueueWriteBuffer", alias = "clEnqueueSVMMemcpy")]
    #[track_caller]
    pub fn write<'a, T: Pod>(&self, to: impl Into<Span<'a, T>>, from: &[T]) -> Result<Event> {
        // SAFETY: the call blocks.
        self.end_blocking(unsafe { self.upload(to.into(), from, CL_BLOCKING) })
    }

    /// Starts an upload from a vector, which [`Pending::wait`] gives back.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit, or if its length is not that of the vector. It can also
    /// be [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueWriteBuffer")]
    #[track_caller]
    pub fn write_async<'a, T: Pod + Send>(&self, to: impl Into<Span<'a, T>>, from: Vec<T>) -> Result<Pending<T>> {
        // SAFETY: `Pending` keeps the elements until the command has ended.
        let event = unsafe { self.upload(to.into(), &from, CL_NON_BLOCKING) }?;
        Ok(Pending::new(self, from, event))
    }

    /// Starts a copy between two ranges of buffers, or between two ranges of shared virtual memory.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if a range does not fit, if the ranges differ in length or overlap, or if one is
    /// of a buffer and the other of shared virtual memory, for which OpenCL has no command. It can also be [refused
    /// like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueCopyBuffer", alias = "clEnqueueSVMMemcpy")]
    #[track_caller]
    pub fn copy<'a, T: Pod>(&self, from: impl Into<Span<'a, T>>, to: impl Into<Span<'a, T>>) -> Result<Event> {
        let (from, to) = (from.into(), to.into());
        require_same_len(from.len()?, to.len()?)?;
        if from.storage.is_svm() != to.storage.is_svm() {
            let reason = "OpenCL cannot copy between a buffer and shared memory; map one and transfer to the other";
            return Err(Error::invalid(CL_INVALID_OPERATION, reason));
        }
        let source = from.bytes()?;
        let target = to.bytes()?;
        let (read, written) = (from.storage.locate(&source), to.storage.locate(&target));
        if Arc::ptr_eq(&from.storage.usage, &to.storage.usage) && read.start < written.end && written.start < read.end {
            return Err(Error::invalid(CL_MEM_COPY_OVERLAP, "the source overlaps the destination"));
        }
        let accesses = [from.storage.access(false), to.storage.access(true)];
        let ends = (Endpoint::of(from.storage, &source), Endpoint::of(to.storage, &target));
        // SAFETY: both ranges are in bounds and among the accesses.
        unsafe { self.transfer(&accesses, ends, source.len(), CL_NON_BLOCKING) }
    }

    /// Starts setting each element of a buffer, shared virtual memory or a range of either to `value`.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit, if the size of `T` is not a power of two up to 128
    /// bytes, or if shared virtual memory is not aligned to that size. It can also be [refused like any
    /// command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueFillBuffer", alias = "clEnqueueSVMMemFill")]
    #[track_caller]
    pub fn fill<'a, T: Pod>(&self, to: impl Into<Span<'a, T>>, value: T) -> Result<Event> {
        let to = to.into();
        self.fill_bytes(to.storage, to.bytes()?, bytemuck::bytes_of(&value))
    }

    #[track_caller]
    pub(crate) fn fill_bytes(&self, to: &Storage, bytes: Range<usize>, pattern: &[u8]) -> Result<Event> {
        /// Room for the pattern. Drivers read a pattern as the vector type of its size, and count on that type's
        /// alignment.
        #[repr(align(128))]
        struct Aligned([u8; 128]);

        let (mut aligned, step, size) = (Aligned([0; 128]), pattern.len(), bytes.len());
        let Some(room) = aligned.0.get_mut(..step).filter(|_| step.is_power_of_two()) else {
            let reason = format!("a fill's value has {step} bytes, which is not a power of two up to 128");
            return Err(Error::invalid(CL_INVALID_VALUE, reason));
        };
        room.copy_from_slice(pattern);
        if size == 0 {
            return self.no_op();
        }
        if to.is_svm() && !to.is_aligned_to(step) {
            let reason = format!("the memory is not aligned for a fill's value of {step} bytes");
            return Err(Error::invalid(CL_INVALID_VALUE, reason));
        }
        let (queue, pattern) = (self.as_raw(), room.as_ptr().cast());
        // SAFETY: the range is in bounds and among the accesses, and the pattern is copied during the call.
        unsafe {
            self.enqueue(&[to.access(true)], |api, e| match Endpoint::of(to, &bytes) {
                Endpoint::Object { object, offset } => {
                    api.enqueue_fill_buffer(queue, object, pattern, step, offset, size, e.count, e.waits, e.event)
                }
                Endpoint::Address(to) => {
                    api.enqueue_svm_mem_fill(queue, to, pattern, step, size, e.count, e.waits, e.event)
                }
            })
        }
    }

    /// Enqueues what stands in for a command that has nothing to do, since drivers disagree on whether that is an
    /// error. Its event is ordered as the command's would have been.
    #[track_caller]
    #[cold]
    pub(crate) fn no_op(&self) -> Result<Event> {
        if self.flags().contains(QueueFlags::OUT_OF_ORDER) {
            // Unlike other commands of such a queue, a marker may wait for all the commands so far.
            return self.fill(&self.context().buffer::<u8>(1)?, 0);
        }
        self.marker()
    }

    /// # Safety
    /// Unless the call is blocking, `to` is left alone until the command has ended.
    #[track_caller]
    unsafe fn download<T>(&self, from: Span<T>, to: &mut [T], blocking: cl_bool) -> Result<Event> {
        require_same_len(from.len()?, to.len())?;
        let ends = (Endpoint::of(from.storage, &from.bytes()?), Endpoint::Address(to.as_mut_ptr().cast()));
        // SAFETY: the range is in bounds and among the accesses, and the caller vouches for the host's side.
        unsafe { self.transfer(&[from.storage.access(false)], ends, size_of_val(to), blocking) }
    }

    /// # Safety
    /// Unless the call is blocking, `from` stays as it is until the command has ended.
    #[track_caller]
    unsafe fn upload<T>(&self, to: Span<T>, from: &[T], blocking: cl_bool) -> Result<Event> {
        require_same_len(from.len(), to.len()?)?;
        let ends = (Endpoint::Address(from.as_ptr().cast_mut().cast()), Endpoint::of(to.storage, &to.bytes()?));
        // SAFETY: the range is in bounds and among the accesses, and the caller vouches for the host's side.
        unsafe { self.transfer(&[to.storage.access(true)], ends, size_of_val(from), blocking) }
    }

    /// Enqueues the read, write or copy that moves `size` bytes from the first of the `ends` to the second.
    ///
    /// # Safety
    /// Both ends have `size` bytes, which stay valid until the command has ended, and `accesses` covers them.
    #[track_caller]
    unsafe fn transfer(
        &self,
        accesses: &[MemoryAccess],
        ends: (Endpoint, Endpoint),
        size: usize,
        blocking: cl_bool,
    ) -> Result<Event> {
        if size == 0 {
            return self.no_op();
        }
        // SAFETY: the contract is the same.
        unsafe { self.enqueue(accesses, |api, events| move_bytes(api, self.as_raw(), ends, size, blocking, events)) }
    }
}

/// # Safety
/// As for the C function that suits the two ends.
unsafe fn move_bytes(
    api: &Api,
    queue: cl_command_queue,
    ends: (Endpoint, Endpoint),
    size: usize,
    blocking: cl_bool,
    EventArgs { count, waits, event }: EventArgs,
) -> Reply<cl_int> {
    // SAFETY: the caller vouches for the arguments.
    unsafe {
        match ends {
            (Endpoint::Object { object, offset }, Endpoint::Object { object: to, offset: to_offset }) => {
                api.enqueue_copy_buffer(queue, object, to, offset, to_offset, size, count, waits, event)
            }
            (Endpoint::Object { object, offset }, Endpoint::Address(to)) => {
                api.enqueue_read_buffer(queue, object, blocking, offset, size, to, count, waits, event)
            }
            (Endpoint::Address(from), Endpoint::Object { object, offset }) => {
                api.enqueue_write_buffer(queue, object, blocking, offset, size, from, count, waits, event)
            }
            (Endpoint::Address(from), Endpoint::Address(to)) => {
                api.enqueue_svm_memcpy(queue, blocking, to, from, size, count, waits, event)
            }
        }
    }
}
