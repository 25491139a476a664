//! Typed buffers and sub-buffers, and the ways to create them.

use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};

use bytemuck::Pod;

use super::contents::Contents;
use super::object::{Allocator, MemObject};
use super::span::Span;
use super::storage::byte_size;
use crate::raw::sys::*;
use crate::safe::base::{Api, MemFlags, Owned, Result};
use crate::safe::device::Context;

/// An array of `T` in device memory.
///
/// `T` is a scalar, an array for a vector (`[f32; 4]` is `float4`), or any other [`Pod`] type for a struct. The host
/// reaches the elements through a [`Queue`](crate::Queue), which reads, writes, copies, fills and maps them.
///
/// A buffer may be empty. Commands on it [do nothing](crate::Queue#empty-commands), and a kernel gets a null pointer
/// for it. OpenCL has no empty buffers, so its C handle is that of a buffer of one byte, which is never used.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let points = context.buffer_from(&[[0.0f32, 1.0], [2.0, 3.0]])?;
/// assert_eq!(queue.read(points.slice(1..))?, [[2.0, 3.0]]);
/// assert_eq!(queue.read(&points.cast::<f32>()?)?, [0.0, 1.0, 2.0, 3.0]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_mem")]
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    object: MemObject,
    /// The buffer that owns the whole allocation. OpenCL allows no sub-buffer of a sub-buffer, so each is made from
    /// this one.
    root: MemObject,
    element: PhantomData<T>,
}

impl Context {
    /// Creates a buffer of `len` elements, whose values are undefined. Use an [allocator](Self::allocator) to give it
    /// flags.
    ///
    /// # Errors
    /// Fails with `CL_INVALID_BUFFER_SIZE` if the buffer is larger than the device allows. Many
    /// drivers allocate on first use, so a lack of memory may show only in a later command.
    #[doc(alias = "clCreateBuffer")]
    #[track_caller]
    pub fn buffer<T: Pod + Send>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocator(MemFlags::READ_WRITE).buffer(len)
    }

    /// Creates a buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// Fails as [`Self::buffer`] does for that many elements.
    #[doc(alias = "clCreateBuffer")]
    #[track_caller]
    pub fn buffer_from<T: Pod + Send>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.allocator(MemFlags::READ_WRITE).buffer_from(data)
    }
}

impl Allocator<'_> {
    /// Creates a buffer of `len` elements, whose values are undefined.
    ///
    /// # Errors
    /// Fails if the allocator's [flags](Self#flags) do not suit a buffer, and as [`Context::buffer`] does.
    #[doc(alias = "clCreateBuffer")]
    #[track_caller]
    pub fn buffer<T: Pod + Send>(self, len: usize) -> Result<Buffer<T>> {
        self.create_buffer(len, Contents::Undefined)
    }

    /// Creates a buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// Fails as [`Self::buffer`] does for that many elements.
    #[doc(alias = "clCreateBuffer")]
    #[track_caller]
    pub fn buffer_from<T: Pod + Send>(self, data: &[T]) -> Result<Buffer<T>> {
        self.create_buffer(data.len(), Contents::copy_of(data))
    }

    /// Creates a buffer that lives in the memory of `data`, and frees that memory when the driver is done with it.
    ///
    /// The host reaches the elements by [mapping](crate::Queue::map) the buffer. Kernels need them aligned to 128
    /// bytes, so if they are not, they are first moved to host memory that is.
    ///
    /// # Errors
    /// Fails if the host has no room for that move, and as [`Self::buffer`] does.
    #[doc(alias = "CL_MEM_USE_HOST_PTR")]
    #[track_caller]
    pub fn buffer_over<T: Pod + Send>(self, data: Vec<T>) -> Result<Buffer<T>> {
        self.create_buffer(data.len(), Contents::host(data)?)
    }

    #[track_caller]
    pub(crate) fn create_buffer<T: Pod>(self, len: usize, contents: Contents) -> Result<Buffer<T>> {
        let context = self.context.as_raw();
        let size = byte_size::<T>(len)?;
        self.require_room(size, CL_INVALID_BUFFER_SIZE)?;
        let contents = if size == 0 { Contents::Undefined } else { contents };
        // SAFETY: any contents have `len` elements.
        let object = unsafe {
            self.create(size, contents, |api, flags, host, status| {
                api.create_buffer(context, flags, size.max(1), host, status)
            })
        }?;
        Ok(Buffer { root: object.clone(), object, element: PhantomData })
    }
}

impl<T: Pod> Buffer<T> {
    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain the buffer, or if the buffer is not a whole number of elements.
    ///
    /// # Safety
    /// `raw` is a live buffer of `context`, and any host memory that it lives in is aligned for the kernels that get
    /// it. This crate can keep a [map](crate::Mapped) safe only from the uses that it sees: those through the result,
    /// its clones and what is made from them. So while the buffer is mapped through the result, no other code may use
    /// its memory in a way that the map forbids.
    #[doc(alias = "clRetainMemObject")]
    #[track_caller]
    pub unsafe fn from_raw(context: &Context, raw: cl_mem) -> Result<Self> {
        // SAFETY: the caller vouches for the buffer.
        Self::from_object(unsafe { MemObject::retain(context, raw) }?)
    }

    /// Gives a memory object, which must be a buffer, the element type `T`.
    #[track_caller]
    pub(crate) fn from_object(object: MemObject) -> Result<Self> {
        object.0.require_whole::<T>()?;
        Ok(Self { root: object.clone(), object, element: PhantomData })
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.object.0.len::<T>()
    }

    /// Returns whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.object.0.extent.is_empty()
    }

    /// Selects a range of the elements for a transfer or a map. The command that is given the range checks it.
    #[track_caller]
    pub fn slice(&self, elements: impl RangeBounds<usize>) -> Span<'_, T> {
        Span::new(&self.object.0, elements)
    }

    /// Returns a handle to the same buffer with elements of another type.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`](crate::Error::Invalid) if the buffer is not a whole number of `U`s.
    #[track_caller]
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        self.object.0.require_whole::<U>()?;
        Ok(Buffer { object: self.object.clone(), root: self.root.clone(), element: PhantomData })
    }

    /// Creates a buffer that shares a range of this one's elements. Unlike a [slice](Self::slice), it can be given to a
    /// kernel.
    ///
    /// # Errors
    /// Fails if the range is not within the buffer. The driver fails with `CL_MISALIGNED_SUB_BUFFER_OFFSET`
    /// unless the range is empty or starts at a multiple of
    /// [`Device::mem_base_addr_align`](crate::Device::mem_base_addr_align), counted from the start of the whole
    /// allocation.
    #[doc(alias = "clCreateSubBuffer")]
    #[track_caller]
    pub fn sub_buffer(&self, elements: impl RangeBounds<usize>) -> Result<Self> {
        self.sub_buffer_with(elements, MemFlags::empty())
    }

    /// Creates a [sub-buffer](Self::sub_buffer) whose `flags` restrict what kernels or the host may do with it.
    ///
    /// # Errors
    /// Fails if a flag is not about access, if two flags exclude each other, or if they allow what the whole allocation
    /// forbids. It also fails as `sub_buffer` does.
    #[doc(alias = "clCreateSubBuffer")]
    #[track_caller]
    pub fn sub_buffer_with(&self, elements: impl RangeBounds<usize>, flags: MemFlags) -> Result<Self> {
        let extent = self.object.0.locate(&self.object.0.bytes_of::<T>(&elements)?);
        let bits = flags.checked(MemFlags::ACCESS, "a sub-buffer")?;
        if extent.is_empty() {
            return self.context().allocator(flags).create_buffer(0, Contents::Undefined);
        }
        let region = cl_buffer_region { origin: extent.start, size: extent.len() };
        let (root, region) = (self.root.as_raw(), (&raw const region).cast());
        // SAFETY: the buffer is live, and `region` is of the type named.
        let object = unsafe {
            Owned::create(self.context().api(), Api::release_mem_object, |api, status| {
                api.create_sub_buffer(root, bits, CL_BUFFER_CREATE_TYPE_REGION, region, status)
            })
        }?;
        Ok(Self { object: self.root.child(object, extent), root: self.root.clone(), element: PhantomData })
    }
}

impl<T> Deref for Buffer<T> {
    type Target = MemObject;

    fn deref(&self) -> &MemObject {
        &self.object
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for Span<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.slice(..)
    }
}
