//! Shared virtual memory (SVM): arrays that have the same address on the host and on the devices.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;

use super::object::Allocator;
use super::span::Span;
use super::storage::{Storage, StorageHandle, byte_size};
use crate::raw::CallSite;
use crate::raw::sys::*;
use crate::safe::base::{
    Error, Handle, LARGEST_ALIGNMENT, MemFlags, MigrateFlags, Owned, Result, SvmCapabilities, array, require_among,
};
use crate::safe::command::{Event, Queue, Usage};
use crate::safe::device::Context;

/// An array of `T` in shared virtual memory (SVM), which has the same address on the host and in kernels, and so can
/// hold pointers. It is transferred, mapped and given to kernels like a buffer.
///
/// The host must [map](Queue::map) coarse-grained memory to use it, and can use fine-grained memory [in
/// place](Self::host). The memory is freed once its last handle has been dropped and its last command has ended.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let shared = context.svm::<i32>(3)?;
/// queue.map_discard(&shared)?.copy_from_slice(&[1, 2, 3]);
/// assert_eq!(queue.read(shared.slice(1..))?, [2, 3]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[derive(Clone)]
pub struct Svm<T> {
    pub(crate) storage: Storage,
    fine_grained: bool,
    element: PhantomData<T>,
}

/// The allocation itself, which is freed when this is dropped.
struct SvmBlock {
    context: Context,
    address: Handle,
    site: CallSite,
    /// This is set if commands may outlive this value, in which case dropping it must not free the memory.
    is_abandoned: AtomicBool,
}

impl Drop for SvmBlock {
    fn drop(&mut self) {
        if *self.is_abandoned.get_mut() {
            return;
        }
        let _site = self.site.enter();
        let api = self.context.api();
        // SAFETY: the address came from this context, and every command that used it has ended.
        api.defer(unsafe { api.svm_free(self.context.as_raw(), self.address.0) }.provided());
    }
}

/// The user's share of the block. The driver does not keep SVM alive for the commands that use it, as it does a memory
/// object, so dropping this hands the block on to the unfinished ones.
struct SvmOwner {
    block: Arc<SvmBlock>,
    usage: Arc<Usage>,
}

impl Drop for SvmOwner {
    fn drop(&mut self) {
        let (events, queue) = (self.usage.unfinished(), self.usage.swap_queue(None));
        if let Err(error) = events.iter().try_for_each(|event| event.keep_alive(&self.block)) {
            self.block.is_abandoned.store(true, Ordering::Relaxed);
            self.block.context.api().defer(queue.map_or(Err(error), |queue| self.block.free_after(&queue, &events)));
        }
    }
}

impl SvmBlock {
    /// Has the queue free the memory after `events`. This is the last resort, for a driver that will not tell when
    /// commands end.
    fn free_after(&self, queue: &Owned, events: &[Event]) -> Result<()> {
        let waits: Vec<_> = events.iter().map(Event::as_raw).collect();
        let (count, waits) = array(&waits);
        let mut address = self.address.0;
        let _site = self.site.enter();
        // SAFETY: the address came from the queue's context, and the command waits for all that use it.
        let reply = unsafe {
            queue.api.enqueue_svm_free(queue.raw(), 1, &mut address, None, null_mut(), count, waits, null_mut())
        };
        reply.status()
    }
}

impl Context {
    /// Allocates coarse-grained shared virtual memory for `len` elements, whose values are undefined.
    ///
    /// # Errors
    /// Fails with [`Error::Missing`] on a platform older than OpenCL 2.0, and with [`Error::Invalid`] if the device has
    /// no shared virtual memory. The driver gives no reason for any other failure, which is reported as
    /// `CL_OUT_OF_RESOURCES`.
    #[doc(alias = "clSVMAlloc")]
    #[track_caller]
    pub fn svm<T: Pod>(&self, len: usize) -> Result<Svm<T>> {
        self.allocator(MemFlags::READ_WRITE).svm(len)
    }
}

impl Allocator<'_> {
    /// Allocates shared virtual memory for `len` elements, whose values are undefined. It is fine-grained if the
    /// allocator has [`MemFlags::SVM_FINE_GRAIN_BUFFER`].
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the allocator's [flags](Self#flags) do not suit shared virtual memory or ask
    /// for more than the device has, and as [`Context::svm`] does.
    #[doc(alias = "clSVMAlloc")]
    #[track_caller]
    pub fn svm<T: Pod>(self, len: usize) -> Result<Svm<T>> {
        let context = self.context.clone();
        let size = byte_size::<T>(len)?;
        let flags = self.flags.checked(MemFlags::FOR_SVM, "shared memory")?;
        // An alignment of 0 asks the driver for one that suits every type of OpenCL C.
        let alignment = if align_of::<T>() > LARGEST_ALIGNMENT { align_of::<T>() as cl_uint } else { 0 };
        // OpenCL has no empty allocations, so an empty one has a byte that nothing uses.
        let room = size.max(1);
        // SAFETY: the context is live.
        let address = unsafe { context.api().create(|api, _| api.svm_alloc(context.as_raw(), flags, room, alignment)) };
        let address = Handle(match address {
            Err(error) if error.code().is_some() => return Err(self.why_no_svm().unwrap_or(error)),
            address => address?,
        });
        let usage = Usage::for_svm();
        let site = CallSite::caller();
        let block = Arc::new(SvmBlock { context: context.clone(), address, site, is_abandoned: false.into() });
        let owner = Arc::new(SvmOwner { block, usage: usage.clone() });
        let handle = StorageHandle::Svm(address);
        let storage = Storage { handle, context, usage, base: address.0.addr(), extent: 0..size, owner };
        Ok(Svm { storage, fine_grained: self.flags.contains(MemFlags::SVM_FINE_GRAIN_BUFFER), element: PhantomData })
    }

    /// Looks for the reason why `clSVMAlloc` failed. That function gives no code, so without a reason from here its
    /// failure reads as a lack of memory.
    #[track_caller]
    fn why_no_svm(self) -> Option<Error> {
        let mut needed = SvmCapabilities::COARSE_GRAIN_BUFFER;
        needed.set(SvmCapabilities::FINE_GRAIN_BUFFER, self.flags.contains(MemFlags::SVM_FINE_GRAIN_BUFFER));
        needed.set(SvmCapabilities::ATOMICS, self.flags.contains(MemFlags::SVM_ATOMICS));
        let lacking = needed - self.context.device().svm_capabilities().ok()?;
        if lacking.is_empty() {
            return None;
        }
        Some(Error::invalid(CL_INVALID_OPERATION, format!("the device lacks {lacking:?}")))
    }
}

impl<T: Pod> Svm<T> {
    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.storage.len::<T>()
    }

    /// Returns whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.storage.extent.is_empty()
    }

    /// Returns the address of the first element, which is the same on the host and in kernels.
    pub fn as_ptr(&self) -> *mut T {
        self.storage.raw().cast()
    }

    /// Returns the context that the memory belongs to.
    pub fn context(&self) -> &Context {
        &self.storage.context
    }

    /// Returns whether the host may use the memory [without a map](Self::host).
    pub fn is_fine_grained(&self) -> bool {
        self.fine_grained
    }

    /// Selects a range of the elements for a transfer or a map. The command that is given the range checks it.
    #[track_caller]
    pub fn slice(&self, elements: impl RangeBounds<usize>) -> Span<'_, T> {
        Span::new(&self.storage, elements)
    }

    /// Returns a handle to a range of the elements. Unlike a [slice](Self::slice), it can be given to a kernel,
    /// provided that it is [aligned](crate::Arg#alignment).
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the range does not fit.
    #[track_caller]
    pub fn view(&self, elements: impl RangeBounds<usize>) -> Result<Self> {
        let mut view = self.clone();
        view.storage.extent = self.storage.locate(&self.storage.bytes_of::<T>(&elements)?);
        Ok(view)
    }

    /// Returns a handle to the same memory with elements of another type.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the memory is not a whole number of `U`s.
    #[track_caller]
    pub fn cast<U: Pod>(&self) -> Result<Svm<U>> {
        self.storage.require_whole::<U>()?;
        Ok(Svm { storage: self.storage.clone(), fine_grained: self.fine_grained, element: PhantomData })
    }
}

impl<T> fmt::Debug for Svm<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Svm({:p}, {} bytes)", self.storage.raw(), self.storage.extent.len())
    }
}

impl<'a, T: Pod> From<&'a Svm<T>> for Span<'a, T> {
    fn from(svm: &'a Svm<T>) -> Self {
        svm.slice(..)
    }
}

impl Queue {
    /// Starts moving shared virtual memory to the queue's device, or to the host, ahead of its use there.
    ///
    /// # Errors
    /// Fails on a platform older than OpenCL 2.1, or if a flag has no name in [`MigrateFlags`]. It can also be [refused
    /// like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueSVMMigrateMem")]
    #[track_caller]
    pub fn migrate_svm<T: Pod>(&self, svm: &Svm<T>, flags: MigrateFlags) -> Result<Event> {
        require_among(flags, MigrateFlags::all(), "a migration")?;
        if svm.is_empty() {
            // The driver would take a size of 0 to mean the whole allocation.
            return self.no_op();
        }
        let queue = self.as_raw();
        let mut address = svm.storage.raw().cast_const();
        let size = svm.storage.extent.len();
        // SAFETY: the range is within a live allocation, and is among the accesses.
        unsafe {
            self.enqueue(&[svm.storage.access(true)], |api, e| {
                api.enqueue_svm_migrate_mem(queue, 1, &mut address, &size, flags.bits(), e.count, e.waits, e.event)
            })
        }
    }
}
