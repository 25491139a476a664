//! Typed images, the ways to create them, and regions of them.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::null_mut;

use bytemuck::Pod;

use super::format::{ImageFormat, ImageShape};
use crate::raw::sys::*;
use crate::safe::base::{
    Api, BuiltinType, ChannelType, Coords, Error, Info, MemFlags, MemType, Owned, Result, Scalar, queries,
    require_among, require_one_of,
};
use crate::safe::device::Context;
use crate::safe::memory::{Allocator, Buffer, Contents, MemObject, byte_size, require_same_len};

/// An image whose pixels the host sees as `P`, such as `[u8; 4]` for [`ImageFormat::RGBA8`].
///
/// On the host, pixels have no padding between them. They go row after row, and then slice after slice or layer after
/// layer.
///
/// # Examples
/// ```
/// use clrig::ImageFormat;
///
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let image = context.image::<[u8; 4]>(ImageFormat::RGBA8, [4, 4])?;
/// queue.fill_image(&image, [1.0f32, 0.0, 0.0, 1.0])?;
/// assert_eq!(queue.read_image(image.region([2, 3], [2, 1]))?, [[255, 0, 0, 255]; 2]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_mem")]
#[derive(Clone, Debug)]
pub struct Image<P> {
    object: MemObject,
    format: ImageFormat,
    shape: ImageShape,
    pixel: PhantomData<P>,
}

impl Context {
    /// Creates an image whose pixels are undefined. Use an [allocator](Self::allocator) to give it flags.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the format is not one of the core specification's, if `P` does not have the
    /// size of its pixel, or if the shape is empty or larger than the device's memory. Fails with [`Error::Call`] if no
    /// device supports images of this format and size.
    #[doc(alias = "clCreateImage")]
    #[track_caller]
    pub fn image<P: Pod + Send>(&self, format: ImageFormat, shape: impl Into<ImageShape>) -> Result<Image<P>> {
        self.allocator(MemFlags::READ_WRITE).image(format, shape)
    }

    /// Creates an image that holds a copy of `pixels`.
    ///
    /// # Errors
    /// Fails if the number of pixels is not that of the shape, and as [`Self::image`] does.
    #[doc(alias = "clCreateImage")]
    #[track_caller]
    pub fn image_from<P: Pod + Send>(
        &self,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
        pixels: &[P],
    ) -> Result<Image<P>> {
        self.allocator(MemFlags::READ_WRITE).image_from(format, shape, pixels)
    }

    /// Lists the formats that the context supports for images of this type that are made with these flags.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if `mem_type` is not a type of image or a flag is unknown, and with
    /// [`Error::Call`] if the driver refuses the flags.
    #[doc(alias = "clGetSupportedImageFormats")]
    #[track_caller]
    pub fn image_formats(&self, flags: MemFlags, mem_type: MemType) -> Result<Vec<ImageFormat>> {
        use MemType as T;
        let images = [T::IMAGE1D, T::IMAGE1D_BUFFER, T::IMAGE1D_ARRAY, T::IMAGE2D, T::IMAGE2D_ARRAY, T::IMAGE3D];
        require_one_of(mem_type, &images)?;
        require_among(flags, MemFlags::all() | MemFlags::FROM_HOST, "an image")?;
        // SAFETY: the context is live, and `ImageFormat` has the layout of the C struct.
        unsafe {
            self.api().list(ImageFormat::RGBA8, |api, len, formats, count| {
                api.get_supported_image_formats(self.as_raw(), flags.bits(), mem_type.0, len, formats.cast(), count)
            })
        }
    }
}

impl Allocator<'_> {
    /// Creates an image whose pixels are undefined.
    ///
    /// # Errors
    /// Fails if the allocator's [flags](Self#flags) do not suit an image, and as [`Context::image`] does.
    #[doc(alias = "clCreateImage")]
    #[track_caller]
    pub fn image<P: Pod + Send>(self, format: ImageFormat, shape: impl Into<ImageShape>) -> Result<Image<P>> {
        self.create_image(format, shape.into(), Contents::Undefined)
    }

    /// Creates an image that holds a copy of `pixels`.
    ///
    /// # Errors
    /// Fails if the number of pixels is not that of the shape, and as [`Self::image`] does.
    #[doc(alias = "clCreateImage")]
    #[track_caller]
    pub fn image_from<P: Pod + Send>(
        self,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
        pixels: &[P],
    ) -> Result<Image<P>> {
        self.create_image(format, shape.into(), Contents::copy_of(pixels))
    }

    /// Creates an image that lives in the memory of `pixels`, and frees that memory when the driver is done with it.
    ///
    /// Pixels that are not aligned are moved first, as for [`buffer_over`](Self::buffer_over).
    ///
    /// # Errors
    /// Fails if the host has no room for that move, and as [`Self::image_from`] does.
    #[doc(alias = "CL_MEM_USE_HOST_PTR")]
    #[track_caller]
    pub fn image_over<P: Pod + Send>(
        self,
        format: ImageFormat,
        shape: impl Into<ImageShape>,
        pixels: Vec<P>,
    ) -> Result<Image<P>> {
        self.create_image(format, shape.into(), Contents::host(pixels)?)
    }

    #[track_caller]
    pub(crate) fn create_image<P: Pod>(
        self,
        format: ImageFormat,
        shape: ImageShape,
        contents: Contents,
    ) -> Result<Image<P>> {
        let size = image_size::<P>(format, shape)?;
        require_same_len(contents.len::<P>().unwrap_or(shape.pixels()), shape.pixels())?;
        self.require_room(size, CL_INVALID_IMAGE_SIZE)?;
        let (context, description) = (self.context.as_raw(), shape.describe(null_mut()));
        // SAFETY: any contents have the shape's pixels, each of the format's size.
        let object = unsafe {
            self.create(size, contents, |api, flags, host, status| {
                api.create_image(context, flags, (&raw const format).cast(), &description, host, status)
            })
        }?;
        Image::new(object, format, shape)
    }
}

impl<P: Pod> Buffer<P> {
    /// Creates an `image1d_buffer_t` that shares this buffer's memory, with one pixel for each element.
    ///
    /// # Errors
    /// Fails if the buffer is longer than [`Device::image_max_buffer_size`](crate::Device::image_max_buffer_size), and
    /// for the formats that [`Context::image`] refuses.
    #[doc(alias = "clCreateImage")]
    #[track_caller]
    pub fn image_1d(&self, format: ImageFormat) -> Result<Image<P>> {
        self.image_over(format, ImageShape::new(MemType::IMAGE1D_BUFFER, [self.len(), 1, 1]))
    }

    /// Creates an `image2d_t` that shares this buffer's memory, with as many whole rows of `width` pixels as the buffer
    /// holds.
    ///
    /// # Errors
    /// Fails unless the buffer holds a row and `width` is a multiple of
    /// [`Device::image_pitch_alignment`](crate::Device::image_pitch_alignment), which is 0 on a device that has no such
    /// images. It also fails for the formats and sizes that [`Context::image`] refuses.
    #[doc(alias = "clCreateImage")]
    #[track_caller]
    pub fn image_2d(&self, format: ImageFormat, width: usize) -> Result<Image<P>> {
        self.image_over(format, [width, self.len().checked_div(width).unwrap_or(0)].into())
    }

    #[track_caller]
    fn image_over(&self, format: ImageFormat, shape: ImageShape) -> Result<Image<P>> {
        image_size::<P>(format, shape)?;
        let (context, description) = (self.context(), shape.describe(self.as_raw()));
        // SAFETY: the buffer is live, and holds the shape's pixels.
        let object = unsafe {
            Owned::create(context.api(), Api::release_mem_object, |api, status| {
                api.create_image(context.as_raw(), 0, (&raw const format).cast(), &description, null_mut(), status)
            })
        }?;
        Image::new(self.child(object, self.0.extent.clone()), format, shape)
    }
}

/// Returns the size in bytes of an image's pixels with no padding, after checking that the format exists, that `P`
/// suits it, and that the shape is neither empty nor too large.
#[track_caller]
pub(crate) fn image_size<P: Pod>(format: ImageFormat, shape: ImageShape) -> Result<usize> {
    require_pixel::<P>(format, format.pixel_size().filter(|_| format.packing_matches_channels()))?;
    if shape.size().contains(&0) {
        return Err(Error::invalid(CL_INVALID_IMAGE_SIZE, format!("{shape:?} has no pixels")));
    }
    let Ok(size) = byte_size::<P>(shape.pixels()) else {
        return Err(Error::invalid(CL_INVALID_IMAGE_SIZE, format!("{shape:?} is more than memory can hold")));
    };
    Ok(size)
}

#[track_caller]
fn require_pixel<P: Pod>(format: ImageFormat, size: Option<usize>) -> Result<()> {
    let is_half = BuiltinType::of(TypeId::of::<P>()).is_some_and(|pixel| pixel.scalar == Scalar::Half);
    let reason = match size {
        Some(_) if is_half && format.channel_type != ChannelType::HALF_FLOAT => {
            format!("the channels of {format:?} are not `half`s, but those of `{}` are", type_name::<P>())
        }
        Some(size) if size == size_of::<P>() => return Ok(()),
        Some(size) => {
            format!("a pixel of {format:?} has {size} bytes, but `{}` has {}", type_name::<P>(), size_of::<P>())
        }
        None => format!("{format:?} is not a format of the core specification"),
    };
    Err(Error::invalid(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, reason))
}

impl<P: Pod> Image<P> {
    /// Gives a memory object the pixel type `P`. Transfers rely on the pixel's size to stay in bounds, so the size is
    /// confirmed with the driver.
    #[track_caller]
    pub(crate) fn new(object: MemObject, format: ImageFormat, shape: ImageShape) -> Result<Self> {
        require_pixel::<P>(format, Some(image_info(&object, CL_IMAGE_ELEMENT_SIZE)?))?;
        Ok(Self { object, format, shape, pixel: PhantomData })
    }

    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain or to describe the image, or if `P` does not have the size of its pixel.
    ///
    /// # Safety
    /// `raw` is a live image of `context`, and the rule of [`Buffer::from_raw`] about maps holds for it.
    #[doc(alias = "clRetainMemObject")]
    #[track_caller]
    pub unsafe fn from_raw(context: &Context, raw: cl_mem) -> Result<Self> {
        // SAFETY: the caller vouches for the image.
        Self::from_object(unsafe { MemObject::retain(context, raw) }?)
    }

    /// Wraps a memory object, which must be an image, and asks the driver for its format and shape.
    #[track_caller]
    pub(crate) fn from_object(mut object: MemObject) -> Result<Self> {
        // Drivers may give an image's size as 0, and an empty extent would never conflict with a map.
        object.0.extent.end = object.0.extent.end.max(1);
        let mem_type = object.mem_type()?;
        let axes: &[_] = match mem_type {
            MemType::IMAGE1D_ARRAY => &[CL_IMAGE_WIDTH, CL_IMAGE_ARRAY_SIZE],
            MemType::IMAGE2D => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT],
            MemType::IMAGE2D_ARRAY => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE],
            MemType::IMAGE3D => &[CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH],
            _ => &[CL_IMAGE_WIDTH],
        };
        let mut size = [1; 3];
        for (size, &axis) in size.iter_mut().zip(axes) {
            *size = image_info(&object, axis)?;
        }
        let format = image_info(&object, CL_IMAGE_FORMAT)?;
        Self::new(object, format, ImageShape::new(mem_type, size))
    }

    /// Returns how the image's pixels are stored.
    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// Returns the image's type and size.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// Selects a box of pixels for a transfer or a map. For an array, the last coordinate is the layer. The command
    /// that is given the region checks it.
    pub fn region(&self, origin: impl Into<Coords>, size: impl Into<Coords>) -> ImageRegion<'_, P> {
        ImageRegion { image: self, origin: origin.into().origin(), size: size.into().extent() }
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_image_info) -> Result<T> {
        image_info(&self.object, query)
    }

    queries!(info(), "clGetImageInfo", "Fails if the driver does not know this query." {
        /// The pitch is in bytes, and describes the image on the device.
        row_pitch: usize = CL_IMAGE_ROW_PITCH;
        /// The pitch is in bytes, and describes the image on the device.
        slice_pitch: usize = CL_IMAGE_SLICE_PITCH;
        num_mip_levels: u32 = CL_IMAGE_NUM_MIP_LEVELS;
        num_samples: u32 = CL_IMAGE_NUM_SAMPLES;
    });
}

#[track_caller]
fn image_info<T: Info>(image: &MemObject, query: cl_image_info) -> Result<T> {
    // SAFETY: the object is live.
    unsafe { image.context().api().query(Api::get_image_info, image.as_raw(), query) }
}

impl<P> Deref for Image<P> {
    type Target = MemObject;

    fn deref(&self) -> &MemObject {
        &self.object
    }
}

/// A box of the pixels of an [`Image`], for a transfer or a map.
///
/// A method that takes `impl Into<ImageRegion>` can be given `&image` for all the pixels, or an [`Image::region`] for
/// some.
#[derive(Clone, Copy, Debug)]
pub struct ImageRegion<'a, P> {
    pub(crate) image: &'a Image<P>,
    pub(crate) origin: [usize; 3],
    pub(crate) size: [usize; 3],
}

impl<P> ImageRegion<'_, P> {
    /// Returns the number of pixels, after checking that the region is not empty and lies within the image.
    #[track_caller]
    pub(crate) fn len(&self) -> Result<usize> {
        let Self { origin, size, image } = self;
        let whole = image.shape.size();
        if (0..3).all(|axis| size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= whole[axis]) {
            return Ok(size.iter().product());
        }
        let reason = format!("a region of {size:?} at {origin:?} is empty or not within an image of {whole:?}");
        Err(Error::invalid(CL_INVALID_VALUE, reason))
    }
}

impl<'a, P: Pod> From<&'a Image<P>> for ImageRegion<'a, P> {
    fn from(image: &'a Image<P>) -> Self {
        image.region(0, image.shape.size())
    }
}
