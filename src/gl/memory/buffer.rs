//! Typed GL buffer objects, and the host's reads, writes and maps of them.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, null};
use std::slice;

use bytemuck::Pod;

use crate::gl::base::{Error, Result, narrow};
use crate::gl::context::{CurrentGuard, GlContext, GlObject, generated};
use crate::gl::raw::sys::*;
use crate::raw::{CallSite, Entry};
use crate::safe::base::user_site;
use crate::safe::memory::{byte_size, zeroed};

/// The binding point that transfers use. The rest of a program is unlikely to count on what is bound there.
const TARGET: GLenum = GL_COPY_WRITE_BUFFER;

/// An array of `T` in a GL buffer object, which shaders can use for storage blocks, uniform blocks or atomic counters.
/// [`GlContext`] has an example.
#[derive(Debug)]
pub struct GlBuffer<T> {
    pub(crate) object: GlObject,
    len: usize,
    /// Whether OpenCL has ever been given a view of the buffer.
    pub(crate) is_shared: Cell<bool>,
    element: PhantomData<T>,
}

impl GlContext {
    /// Creates a buffer of `len` elements, whose values are undefined.
    ///
    /// # Errors
    /// Fails if `len` is too large for GL. It can also fail [as any GL call can](crate::gl#errors).
    #[doc(alias = "glGenBuffers", alias = "glBufferData")]
    #[track_caller]
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<GlBuffer<T>> {
        self.create_buffer(len, None)
    }

    /// Creates a buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// Fails as [`Self::buffer`] does for that many elements.
    #[doc(alias = "glBufferData")]
    #[track_caller]
    pub fn buffer_from<T: Pod>(&self, data: &[T]) -> Result<GlBuffer<T>> {
        self.create_buffer(data.len(), Some(data))
    }

    #[track_caller]
    fn create_buffer<T: Pod>(&self, len: usize, data: Option<&[T]>) -> Result<GlBuffer<T>> {
        let size = narrow(byte_size::<T>(len)?)?;
        let gl = self.enter()?;
        let object = generated!(self, gen_buffers, delete_buffers)?;
        // SAFETY: the context is current, and any data has `size` bytes.
        unsafe {
            gl.bind_buffer(TARGET, object.raw)?;
            gl.buffer_data(TARGET, size, data.map_or(null(), |data| data.as_ptr().cast()), GL_DYNAMIC_COPY)?;
        }
        Ok(GlBuffer { object, len, is_shared: Cell::new(false), element: PhantomData })
    }
}

impl<T: Pod> GlBuffer<T> {
    /// Returns the number by which GL names the buffer.
    pub fn as_raw(&self) -> GLuint {
        self.object.raw
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns a copy of the elements, including all that earlier dispatches wrote.
    ///
    /// # Errors
    /// Fails if OpenCL has the buffer mapped, or if the host has no room for the copy. It can also fail [as any GL call
    /// can](crate::gl#errors).
    #[track_caller]
    pub fn read(&self) -> Result<Vec<T>> {
        let mut data = zeroed::<T>(self.len)?;
        let _gl = self.object.context.enter()?;
        let start = self.map_bytes(GL_MAP_READ_BIT)?;
        // SAFETY: both have the buffer's size.
        unsafe { ptr::copy_nonoverlapping(start, data.as_mut_ptr().cast(), size_of_val(&data[..])) };
        self.unmap_from(user_site())?;
        Ok(data)
    }

    /// Replaces the elements from index `start` on with `data`, after earlier dispatches are done with them.
    ///
    /// # Errors
    /// Fails if `data` does not fit, or if OpenCL has the buffer mapped. It can also fail [as any GL call
    /// can](crate::gl#errors).
    #[doc(alias = "glBufferSubData")]
    #[track_caller]
    pub fn write(&self, start: usize, data: &[T]) -> Result<()> {
        if start.saturating_add(data.len()) > self.len {
            let (count, len) = (data.len(), self.len);
            return Err(Error::invalid(format!("{count} elements from {start} on do not fit in a buffer of {len}")));
        }
        let offset = narrow(start * size_of::<T>())?;
        let size = narrow(size_of_val(data))?;
        // SAFETY: the buffer is bound, and the data has `size` bytes.
        unsafe { self.bind_for_host()?.buffer_sub_data(TARGET, offset, size, data.as_ptr().cast()) }
    }

    /// Maps the buffer, so that the host can read and write the elements in place. They include all that earlier
    /// dispatches wrote.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the mapping is not aligned for `T`, or if the buffer has ever been shared with
    /// OpenCL, which could change it under the host's references. It can also fail [as any GL call
    /// can](crate::gl#errors).
    #[doc(alias = "glMapBufferRange")]
    #[track_caller]
    pub fn map(&mut self) -> Result<GlMapped<'_, T>> {
        if self.is_shared.get() {
            return Err(Error::invalid("a buffer that is shared with OpenCL can be read and written, but not mapped"));
        }
        let start = self.map_bytes(GL_MAP_READ_BIT | GL_MAP_WRITE_BIT)?.cast::<T>();
        let mapped = GlMapped { buffer: self, start, site: user_site() };
        if start.is_aligned() { Ok(mapped) } else { Err(Error::invalid("the mapping is not aligned for its elements")) }
    }

    /// Makes the context current, issues the barrier that the host's access needs, and binds the buffer to `TARGET`.
    #[track_caller]
    fn bind_for_host(&self) -> Result<CurrentGuard<'_>> {
        self.object.begin_use()?;
        let gl = self.object.context.enter()?;
        self.object.context.await_shaders(GL_BUFFER_UPDATE_BARRIER_BIT)?;
        // SAFETY: the context is current.
        unsafe { gl.bind_buffer(TARGET, self.as_raw()) }?;
        Ok(gl)
    }

    #[track_caller]
    fn map_bytes(&self, access: GLbitfield) -> Result<*mut u8> {
        // GL refuses to map no bytes.
        if self.is_empty() {
            return Ok(ptr::dangling_mut::<T>().cast());
        }
        let size = narrow(self.len * size_of::<T>())?;
        // SAFETY: the buffer is bound.
        Ok(unsafe { self.bind_for_host()?.map_buffer_range(TARGET, 0, size, access) }?.cast())
    }

    fn unmap_from(&self, site: CallSite) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let gl = self.object.context.enter_from(site)?;
        // SAFETY: the context is current, and nothing refers to the mapping any more.
        let is_intact = unsafe { gl.bind_buffer(TARGET, self.as_raw()).and_then(|()| gl.unmap_buffer(TARGET)) }? != 0;
        if is_intact { Ok(()) } else { Err(Error::Call { call: Entry::GlUnmapBuffer, code: None }) }
    }
}

/// A guard for a mapped [`GlBuffer`], which dereferences to `[T]`. Dropping it unmaps the buffer.
#[doc(alias = "glUnmapBuffer")]
#[derive(Debug)]
pub struct GlMapped<'a, T: Pod> {
    buffer: &'a mut GlBuffer<T>,
    start: *mut T,
    site: CallSite,
}

impl<T: Pod> Deref for GlMapped<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the mapping is aligned and covers the buffer, which is borrowed, not shared and bound to no shader.
        unsafe { slice::from_raw_parts(self.start, self.buffer.len) }
    }
}

impl<T: Pod> DerefMut for GlMapped<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and it is mapped for writing.
        unsafe { slice::from_raw_parts_mut(self.start, self.buffer.len) }
    }
}

impl<T: Pod> Drop for GlMapped<'_, T> {
    fn drop(&mut self) {
        self.buffer.object.context.gl().defer(self.buffer.unmap_from(self.site));
    }
}
