//! `MemObject`, which is a buffer or an image with its type erased, and `Allocator`, which creates memory with flags.

use std::borrow::Borrow;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use super::contents::Contents;
use super::storage::{Storage, StorageHandle};
use crate::raw::sys::*;
use crate::safe::base::{
    Api, Error, Handle, Info, MemFlags, MemType, MigrateFlags, Owned, Reply, Result, array, callback,
    identified_by_handle, queries, require_among,
};
use crate::safe::command::{Event, EventArgs, Queue};
use crate::safe::device::Context;

/// A buffer or an image with its element type erased. Both [`Buffer`](crate::Buffer) and [`Image`](crate::Image)
/// dereference to it, so its methods can be called on either.
#[doc(alias = "cl_mem")]
#[derive(Clone)]
pub struct MemObject(pub(crate) Storage);

identified_by_handle!(MemObject);

impl MemObject {
    /// Wraps an object that has an allocation of `size` bytes to itself.
    pub(crate) fn root(context: &Context, object: Owned, size: usize) -> Self {
        let handle = StorageHandle::Object(Handle(object.raw()));
        let context = context.clone();
        Self(Storage { handle, context, usage: Arc::default(), base: 0, extent: 0..size, owner: Arc::new(object) })
    }

    /// Wraps an object that was made over `extent` of this one's allocation. The result keeps this one alive, because
    /// not every driver does.
    pub(crate) fn child(&self, object: Owned, extent: Range<usize>) -> Self {
        let handle = StorageHandle::Object(Handle(object.raw()));
        Self(Storage { handle, extent, owner: Arc::new((object, self.0.owner.clone())), ..self.0.clone() })
    }

    /// # Safety
    /// `raw` is a live memory object of `context`.
    #[track_caller]
    pub(crate) unsafe fn retain(context: &Context, raw: cl_mem) -> Result<Self> {
        // SAFETY: the caller vouches for the object.
        let object = unsafe { Owned::retain(context.api(), raw, Api::retain_mem_object, Api::release_mem_object) }?;
        Self::with_queried_size(context, object)
    }

    /// Creates an object over memory from elsewhere, such as GL's, and asks the driver for its size.
    ///
    /// # Safety
    /// `call` makes a memory object of `context` with the `errcode_ret` that it is given.
    #[track_caller]
    pub(crate) unsafe fn create(
        context: &Context,
        call: impl FnOnce(&Api, *mut cl_int) -> Reply<cl_mem>,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for `call`.
        Self::with_queried_size(context, unsafe { Owned::create(context.api(), Api::release_mem_object, call) }?)
    }

    #[track_caller]
    fn with_queried_size(context: &Context, object: Owned) -> Result<Self> {
        let mut object = Self::root(context, object, 0);
        object.0.extent.end = object.info(CL_MEM_SIZE)?;
        Ok(object)
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    pub fn as_raw(&self) -> cl_mem {
        self.0.raw()
    }

    /// Returns the context that the object belongs to.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Has `callback` called when the driver destroys the object, which is after its last handle has been dropped and
    /// its last command has ended.
    ///
    /// # Errors
    /// Fails if the driver refuses the callback, which is then never called.
    #[doc(alias = "clSetMemObjectDestructorCallback")]
    #[track_caller]
    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let raw = self.as_raw();
        // SAFETY: the object is live, and is destroyed once.
        unsafe {
            let set = |api: &Api, data| api.set_mem_object_destructor_callback(raw, Some(callback::on_destroy), data);
            callback::register(self.context().api(), |_, _| callback(), set)
        }
    }

    /// Returns `CL_MEM_SIZE`, which is in bytes, or 0 for an empty buffer.
    ///
    /// # Errors
    /// Fails only if the driver runs out of resources.
    #[doc(alias = "clGetMemObjectInfo", alias = "CL_MEM_SIZE")]
    #[track_caller]
    pub fn size(&self) -> Result<usize> {
        if self.0.extent.is_empty() { Ok(0) } else { self.info(CL_MEM_SIZE) }
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_mem_info) -> Result<T> {
        // SAFETY: the object is live.
        unsafe { self.context().api().query(Api::get_mem_object_info, self.as_raw(), query) }
    }

    queries!(info(), "clGetMemObjectInfo", "Fails if the driver does not know this query." {
        mem_type: MemType = CL_MEM_TYPE;
        flags: MemFlags = CL_MEM_FLAGS;
        /// The offset is in bytes, from the start of a sub-buffer's parent.
        offset: usize = CL_MEM_OFFSET;
        host_ptr: *mut c_void = CL_MEM_HOST_PTR;
        associated_object: cl_mem = CL_MEM_ASSOCIATED_MEMOBJECT;
        uses_svm_pointer: bool = CL_MEM_USES_SVM_POINTER;
        map_count: u32 = CL_MEM_MAP_COUNT;
        reference_count: u32 = CL_MEM_REFERENCE_COUNT;
        properties: Vec<u64> = CL_MEM_PROPERTIES;
    });
}

impl Queue {
    /// Starts moving buffers and images to the queue's device, or to the host, ahead of their use there.
    ///
    /// # Errors
    /// Fails if a flag has no name in [`MigrateFlags`]. It can also be [refused like any
    /// command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueMigrateMemObjects")]
    #[track_caller]
    pub fn migrate(&self, objects: &[&MemObject], flags: MigrateFlags) -> Result<Event> {
        require_among(flags, MigrateFlags::all(), "a migration")?;
        if objects.is_empty() {
            return self.no_op();
        }
        // SAFETY: the command touches only the objects that it is given.
        unsafe {
            self.enqueue_on_objects(objects, |api, count, handles, e| {
                api.enqueue_migrate_mem_objects(self.as_raw(), count, handles, flags.bits(), e.count, e.waits, e.event)
            })
        }
    }

    /// Enqueues a command that takes an array of memory objects, and counts as writing all of them.
    ///
    /// # Safety
    /// `call` enqueues one command on this queue with the array and the `EventArgs` that it is given, and that command
    /// touches no other memory.
    #[track_caller]
    pub(crate) unsafe fn enqueue_on_objects(
        &self,
        objects: &[impl Borrow<MemObject>],
        call: impl FnOnce(&Api, cl_uint, *const cl_mem, EventArgs) -> Reply<cl_int>,
    ) -> Result<Event> {
        let accesses: Vec<_> = objects.iter().map(|object| object.borrow().0.access(true)).collect();
        let handles: Vec<_> = objects.iter().map(|object| object.borrow().as_raw()).collect();
        let (count, handles) = array(&handles);
        // SAFETY: the objects are live, `accesses` covers all of them, and the caller vouches for `call`.
        unsafe { self.enqueue(&accesses, |api, events| call(api, count, handles, events)) }
    }
}

/// Creates buffers, images and shared virtual memory that all have the same flags. [`Context::allocator`] returns one.
///
/// # Flags
/// Any memory takes one of `READ_WRITE`, `READ_ONLY` and `WRITE_ONLY`, which say what kernels may do. Buffers, images
/// and imports also take one of the three `HOST_` flags. Buffers and images that are not imported take
/// `ALLOC_HOST_PTR`, and shared virtual memory takes the two `SVM_` flags. Any other choice of [`MemFlags`] fails with
/// [`Error::Invalid`].
///
/// # Examples
/// ```
/// use clrig::MemFlags;
///
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// let weights = context.allocator(MemFlags::READ_ONLY).buffer_from(&[0.25f32, 0.5, 0.25])?;
/// assert!(weights.flags()?.contains(MemFlags::READ_ONLY));
/// # Ok::<(), clrig::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Allocator<'a> {
    pub(crate) context: &'a Context,
    pub(crate) flags: MemFlags,
}

impl Context {
    /// Returns an allocator, which creates memory with these flags.
    pub fn allocator(&self, flags: MemFlags) -> Allocator<'_> {
        Allocator { context: self, flags }
    }
}

impl Allocator<'_> {
    /// Fails with `code` if no device has `size` bytes of global memory. Oclgrind would try to allocate them, and end
    /// the process if the host lacks them too.
    #[track_caller]
    pub(crate) fn require_room(self, size: usize, code: cl_int) -> Result<()> {
        /// Every device has this many bytes, so a small allocation costs no query.
        const SURELY_THERE: usize = 1 << 20;

        if size <= SURELY_THERE {
            return Ok(());
        }
        let mut most = 0;
        for device in self.context.devices() {
            most = device.global_mem_size()?.max(most);
            if size as u64 <= most {
                return Ok(());
            }
        }
        Err(Error::invalid(code, format!("{size} bytes are more than the {most} of the device's global memory")))
    }

    /// Creates a buffer or an image with the allocator's flags, and keeps any host memory alive until it is destroyed.
    ///
    /// # Safety
    /// `create` makes a memory object of at least `size` bytes with the flags, host pointer and `errcode_ret` that it
    /// is given, and any `contents` have that size.
    #[track_caller]
    pub(crate) unsafe fn create(
        self,
        size: usize,
        contents: Contents,
        create: impl FnOnce(&Api, cl_mem_flags, *mut c_void, *mut cl_int) -> Reply<cl_mem>,
    ) -> Result<MemObject> {
        // The backing is declared before the object, so that on an error it is freed after it.
        let (source, host, backing) = match contents {
            Contents::Undefined => (0, null_mut(), None),
            Contents::CopyOf(bytes) => (CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut(), None),
            Contents::Host(bytes, owner) => (CL_MEM_USE_HOST_PTR, bytes.cast(), Some(Arc::new(Mutex::new(owner)))),
        };
        let flags = self.flags.checked(MemFlags::FOR_OBJECTS, "a buffer or an image")? | source;
        // SAFETY: the caller vouches for `create`. A copy is made during the call, and a backing outlives the object.
        let object = unsafe {
            Owned::create(self.context.api(), Api::release_mem_object, |api, status| {
                create(api, flags, host.cast(), status)
            })
        }?;
        let object = MemObject::root(self.context, object, size);
        if let Some(backing) = backing.clone() {
            object.on_destroy(move || drop(backing))?;
        }
        Ok(object)
    }
}
