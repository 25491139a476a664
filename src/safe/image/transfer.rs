//! Reading, writing, copying and filling images.

use std::any::{TypeId, type_name};

use bytemuck::Pod;

use super::object::ImageRegion;
use crate::raw::sys::*;
use crate::safe::base::{BuiltinType, Error, Handle, MemFlags, MemType, QueueFlags, Result};
use crate::safe::command::{Event, Pending, Queue};
use crate::safe::memory::{Contents, Span, Storage, StorageHandle, require_same_len, zeroed};

/// The name of PoCL's platform.
const POCL: &str = "Portable Computing Language";

impl Queue {
    /// Downloads an image, or a region of one, into a new vector, and blocks until the pixels have arrived.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the region is empty or does not fit, or if the host has no room for it. It can
    /// also be [refused like any command](crate::Queue#refused-commands), or report that it or an earlier command has
    /// [failed](crate::Queue#failed-commands).
    #[doc(alias = "clEnqueueReadImage")]
    #[track_caller]
    pub fn read_image<'a, P: Pod>(&self, from: impl Into<ImageRegion<'a, P>>) -> Result<Vec<P>> {
        let from = from.into();
        let mut pixels = zeroed(from.len()?)?;
        self.read_image_into(from, &mut pixels)?;
        Ok(pixels)
    }

    /// Downloads pixels into a slice of the same length, and blocks until they have arrived.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the region is empty or does not fit, or if the lengths differ. It can also be
    /// [refused like any command](crate::Queue#refused-commands), or report that it or an earlier command has
    /// [failed](crate::Queue#failed-commands).
    #[doc(alias = "clEnqueueReadImage")]
    #[track_caller]
    pub fn read_image_into<'a, P: Pod>(&self, from: impl Into<ImageRegion<'a, P>>, to: &mut [P]) -> Result<Event> {
        // SAFETY: the call blocks.
        self.end_blocking(unsafe { self.download_pixels(from.into(), to, CL_BLOCKING) })
    }

    /// Starts a download of pixels into a new vector, which [`Pending::wait`] returns.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the region is empty or does not fit, or if the host has no room for it. It can
    /// also be [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueReadImage")]
    #[track_caller]
    pub fn read_image_async<'a, P: Pod + Send>(&self, from: impl Into<ImageRegion<'a, P>>) -> Result<Pending<P>> {
        let from = from.into();
        let mut pixels = zeroed(from.len()?)?;
        // SAFETY: `Pending` keeps the pixels until the command has ended.
        let event = unsafe { self.download_pixels(from, &mut pixels, CL_NON_BLOCKING) }?;
        Ok(Pending::new(self, pixels, event))
    }

    /// Uploads a slice into an image, or a region of one, and blocks until the pixels have arrived.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the region is empty or does not fit, or if the lengths differ. It can also be
    /// [refused like any command](crate::Queue#refused-commands), or report that it or an earlier command has
    /// [failed](crate::Queue#failed-commands).
    #[doc(alias = "clEnqueueWriteImage")]
    #[track_caller]
    pub fn write_image<'a, P: Pod>(&self, to: impl Into<ImageRegion<'a, P>>, from: &[P]) -> Result<Event> {
        // SAFETY: the call blocks.
        self.end_blocking(unsafe { self.upload_pixels(to.into(), from, CL_BLOCKING) })
    }

    /// Starts an upload of pixels from a vector, which [`Pending::wait`] gives back.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the region is empty or does not fit, or if the lengths differ. It can also be
    /// [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueWriteImage")]
    #[track_caller]
    pub fn write_image_async<'a, P: Pod + Send>(
        &self,
        to: impl Into<ImageRegion<'a, P>>,
        from: Vec<P>,
    ) -> Result<Pending<P>> {
        // SAFETY: `Pending` keeps the pixels until the command has ended.
        let event = unsafe { self.upload_pixels(to.into(), &from, CL_NON_BLOCKING) }?;
        Ok(Pending::new(self, from, event))
    }

    /// Starts setting each pixel to `color`, whose channels are in RGBA order whatever the image's order is.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the region is empty or does not fit, or if `C` is the wrong type. It must be
    /// `i32` for a signed integer format, `u32` for an unsigned one, and `f32` for any other. It can also be [refused
    /// like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueFillImage")]
    #[track_caller]
    pub fn fill_image<'a, P: Pod, C: Pod>(&self, to: impl Into<ImageRegion<'a, P>>, color: [C; 4]) -> Result<Event> {
        /// Drivers read the colour as a vector, and count on a vector's alignment.
        #[repr(align(16))]
        struct Aligned<C>([C; 4]);

        let (to, color) = (to.into(), Aligned(color));
        to.len()?;
        let (format, scalar) = (to.image.format(), to.image.format().color_type());
        if BuiltinType::of(TypeId::of::<C>()) != Some(BuiltinType { scalar, lanes: 1 }) {
            let reason = format!("the channels of a colour for {format:?} are {scalar:?}, not `{}`", type_name::<C>());
            return Err(Error::invalid(CL_INVALID_VALUE, reason));
        }
        if to.image.shape().mem_type() == MemType::IMAGE1D_BUFFER && self.device().platform().name()? == POCL {
            return self.fill_through_buffer(to, color.0);
        }
        let image = to.image.as_raw();
        let color = color.0.as_ptr().cast();
        let origin = to.origin.as_ptr();
        let size = to.size.as_ptr();
        // SAFETY: the region is in bounds and among the accesses, and the colour is of the type that the format needs.
        unsafe {
            self.enqueue(&[to.image.0.access(true)], |api, e| {
                api.enqueue_fill_image(self.as_raw(), image, color, origin, size, e.count, e.waits, e.event)
            })
        }
    }

    /// Fills an image that is made over a buffer, which PoCL would crash on. The driver first converts the colour to a
    /// pixel by filling a one-pixel image, on a queue of its own so that no other command holds that up. The buffer is
    /// then filled with that pixel.
    #[track_caller]
    fn fill_through_buffer<P: Pod, C: Pod>(&self, to: ImageRegion<P>, color: [C; 4]) -> Result<Event> {
        let allocator = self.context().allocator(MemFlags::READ_WRITE);
        let aside = self.context().queue_with(self.device(), QueueFlags::empty())?;
        let sample = allocator.create_image::<P>(to.image.format(), [1, 1].into(), Contents::Undefined)?;
        aside.fill_image(&sample, color)?;
        let buffer =
            Storage { handle: StorageHandle::Object(Handle(to.image.associated_object()?)), ..to.image.0.clone() };
        let bytes = to.origin[0] * size_of::<P>()..(to.origin[0] + to.size[0]) * size_of::<P>();
        self.fill_bytes(&buffer, bytes, bytemuck::cast_slice(&aside.read_image(&sample)?))
    }

    /// Starts a copy between two images, or regions of images, of the same size and format.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if a region is empty or does not fit, or if the sizes differ. Fails with
    /// [`Error::Call`] if the formats differ or the regions overlap. It can also be [refused like any
    /// command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueCopyImage")]
    #[track_caller]
    pub fn copy_image<'a, P: Pod>(
        &self,
        from: impl Into<ImageRegion<'a, P>>,
        to: impl Into<ImageRegion<'a, P>>,
    ) -> Result<Event> {
        let (from, to) = (from.into(), to.into());
        if from.len()? != to.len()? || from.size != to.size {
            let reason = format!("the source's size is {:?}, but the destination's is {:?}", from.size, to.size);
            return Err(Error::invalid(CL_INVALID_VALUE, reason));
        }
        let (queue, source, target) = (self.as_raw(), from.image.as_raw(), to.image.as_raw());
        let (from_origin, to_origin, size) = (from.origin.as_ptr(), to.origin.as_ptr(), to.size.as_ptr());
        // SAFETY: both regions are in bounds and among the accesses.
        unsafe {
            self.enqueue(&[from.image.0.access(false), to.image.0.access(true)], |api, e| {
                api.enqueue_copy_image(queue, source, target, from_origin, to_origin, size, e.count, e.waits, e.event)
            })
        }
    }

    /// Starts a copy from an image, or a region of one, to as many elements of a buffer.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the region or the range does not fit, if their lengths differ, or if the range
    /// is of shared virtual memory. It can also be [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueCopyImageToBuffer")]
    #[track_caller]
    pub fn copy_image_to_buffer<'a, P: Pod>(
        &self,
        from: impl Into<ImageRegion<'a, P>>,
        to: impl Into<Span<'a, P>>,
    ) -> Result<Event> {
        let (from, to) = (from.into(), to.into());
        require_same_len(from.len()?, to.len()?)?;
        let (image, origin, size) = (from.image.as_raw(), from.origin.as_ptr(), from.size.as_ptr());
        let queue = self.as_raw();
        let (buffer, offset) = buffer_and_offset(&to)?;
        // SAFETY: the region and the range are in bounds and among the accesses.
        unsafe {
            self.enqueue(&[from.image.0.access(false), to.storage.access(true)], |api, e| {
                api.enqueue_copy_image_to_buffer(queue, image, buffer, origin, size, offset, e.count, e.waits, e.event)
            })
        }
    }

    /// Starts a copy from a buffer, or a range of one, to as many pixels of an image.
    ///
    /// # Errors
    /// Fails as [`Self::copy_image_to_buffer`] does.
    #[doc(alias = "clEnqueueCopyBufferToImage")]
    #[track_caller]
    pub fn copy_buffer_to_image<'a, P: Pod>(
        &self,
        from: impl Into<Span<'a, P>>,
        to: impl Into<ImageRegion<'a, P>>,
    ) -> Result<Event> {
        let (from, to) = (from.into(), to.into());
        require_same_len(from.len()?, to.len()?)?;
        let queue = self.as_raw();
        let (buffer, offset) = buffer_and_offset(&from)?;
        let (image, origin, size) = (to.image.as_raw(), to.origin.as_ptr(), to.size.as_ptr());
        // SAFETY: the range and the region are in bounds and among the accesses.
        unsafe {
            self.enqueue(&[from.storage.access(false), to.image.0.access(true)], |api, e| {
                api.enqueue_copy_buffer_to_image(queue, buffer, image, offset, origin, size, e.count, e.waits, e.event)
            })
        }
    }

    /// # Safety
    /// Unless the call is blocking, `to` is left alone until the command has ended.
    #[track_caller]
    unsafe fn download_pixels<P>(&self, from: ImageRegion<P>, to: &mut [P], blocking: cl_bool) -> Result<Event> {
        require_same_len(from.len()?, to.len())?;
        let (queue, to) = (self.as_raw(), to.as_mut_ptr().cast());
        let (image, origin, size) = (from.image.as_raw(), from.origin.as_ptr(), from.size.as_ptr());
        // SAFETY: the region is in bounds and among the accesses, and the caller vouches for the host's side.
        unsafe {
            self.enqueue(&[from.image.0.access(false)], |api, e| {
                api.enqueue_read_image(queue, image, blocking, origin, size, 0, 0, to, e.count, e.waits, e.event)
            })
        }
    }

    /// # Safety
    /// Unless the call is blocking, `from` stays as it is until the command has ended.
    #[track_caller]
    unsafe fn upload_pixels<P>(&self, to: ImageRegion<P>, from: &[P], blocking: cl_bool) -> Result<Event> {
        require_same_len(from.len(), to.len()?)?;
        let (queue, from) = (self.as_raw(), from.as_ptr().cast());
        let (image, origin, size) = (to.image.as_raw(), to.origin.as_ptr(), to.size.as_ptr());
        // SAFETY: the region is in bounds and among the accesses, and the caller vouches for the host's side.
        unsafe {
            self.enqueue(&[to.image.0.access(true)], |api, e| {
                api.enqueue_write_image(queue, image, blocking, origin, size, 0, 0, from, e.count, e.waits, e.event)
            })
        }
    }
}

#[track_caller]
fn buffer_and_offset<P>(span: &Span<P>) -> Result<(cl_mem, usize)> {
    if span.storage.is_svm() {
        return Err(Error::invalid(CL_INVALID_MEM_OBJECT, "an image is copied to and from buffers, not shared memory"));
    }
    Ok((span.storage.raw(), span.bytes()?.start))
}
