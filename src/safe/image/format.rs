//! The formats and shapes of images.

use crate::raw::sys::*;
use crate::safe::base::{ChannelOrder, ChannelType, MemType, Scalar, fixed_info};

/// How the pixels of an image are stored.
#[doc(alias = "cl_image_format")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct ImageFormat {
    /// Which channels a pixel has, and in what order.
    pub order: ChannelOrder,
    /// How each channel is stored.
    pub channel_type: ChannelType,
}

static_assertions::assert_eq_size!(ImageFormat, cl_image_format);
fixed_info! { ImageFormat: [u32; 2] => |[order, channel]: [u32; 2]| ImageFormat::new(ChannelOrder(order), ChannelType(channel)); }

impl ImageFormat {
    /// Four channels of one byte each, which kernels see as `float`s from 0 to 1. The host's pixel is `[u8; 4]`.
    pub const RGBA8: Self = Self::new(ChannelOrder::RGBA, ChannelType::UNORM_INT8);
    /// Four channels of one `half` each. The host's pixel is `[f16; 4]`, with the feature `half`.
    pub const RGBA16F: Self = Self::new(ChannelOrder::RGBA, ChannelType::HALF_FLOAT);
    /// Four channels of one `float` each. The host's pixel is `[f32; 4]`.
    pub const RGBA32F: Self = Self::new(ChannelOrder::RGBA, ChannelType::FLOAT);

    /// Returns the format with these channels. [`Context::image_formats`](crate::Context::image_formats) lists the
    /// formats that a context supports.
    pub const fn new(order: ChannelOrder, channel_type: ChannelType) -> Self {
        Self { order, channel_type }
    }

    /// Returns the size of a pixel in bytes, or `None` if the format is not one of the core specification's.
    pub fn pixel_size(self) -> Option<usize> {
        use {ChannelOrder as O, ChannelType as T};
        let channel = match self.channel_type {
            T::UNORM_SHORT_565 | T::UNORM_SHORT_555 => return Some(2),
            T::UNORM_INT_101010 | T::UNORM_INT_101010_2 => return Some(4),
            T::SNORM_INT8 | T::UNORM_INT8 | T::SIGNED_INT8 | T::UNSIGNED_INT8 => 1,
            T::SNORM_INT16 | T::UNORM_INT16 | T::SIGNED_INT16 | T::UNSIGNED_INT16 | T::HALF_FLOAT => 2,
            T::SIGNED_INT32 | T::UNSIGNED_INT32 | T::FLOAT => 4,
            _ => return None,
        };
        let channels = match self.order {
            O::R | O::A | O::INTENSITY | O::LUMINANCE | O::DEPTH => 1,
            O::RG | O::RA | O::RX => 2,
            O::RGB | O::RGX | O::SRGB => 3,
            O::RGBA | O::BGRA | O::ARGB | O::ABGR | O::RGBX | O::SRGBX | O::SRGBA | O::SBGRA => 4,
            _ => return None,
        };
        Some(channel * channels)
    }

    /// Returns `false` if the type packs several channels into one word and the order has other channels than those.
    /// Drivers disagree on the size of such a pixel.
    pub(crate) fn packing_matches_channels(self) -> bool {
        use {ChannelOrder as O, ChannelType as T};
        match self.channel_type {
            T::UNORM_SHORT_565 | T::UNORM_SHORT_555 | T::UNORM_INT_101010 => matches!(self.order, O::RGB | O::RGBX),
            T::UNORM_INT_101010_2 => self.order == O::RGBA,
            _ => true,
        }
    }

    /// Returns the scalar type in which kernels and fills give a channel's value.
    pub(crate) fn color_type(self) -> Scalar {
        match self.channel_type {
            ChannelType::SIGNED_INT8 | ChannelType::SIGNED_INT16 | ChannelType::SIGNED_INT32 => Scalar::Int,
            ChannelType::UNSIGNED_INT8 | ChannelType::UNSIGNED_INT16 | ChannelType::UNSIGNED_INT32 => Scalar::UInt,
            _ => Scalar::Float,
        }
    }
}

/// The type of an image, and its size in pixels.
///
/// A function that takes `impl Into<ImageShape>` can be given `width`, `[width, height]` or `[width, height, depth]`
/// for an image of one, two or three dimensions.
#[doc(alias = "cl_image_desc")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageShape {
    mem_type: MemType,
    size: [usize; 3],
}

impl ImageShape {
    /// Returns the shape of an `image1d_array_t`: `layers` images of one dimension.
    pub fn array_1d(width: usize, layers: usize) -> Self {
        Self::new(MemType::IMAGE1D_ARRAY, [width, layers, 1])
    }

    /// Returns the shape of an `image2d_array_t`: `layers` images of two dimensions.
    pub fn array_2d([width, height]: [usize; 2], layers: usize) -> Self {
        Self::new(MemType::IMAGE2D_ARRAY, [width, height, layers])
    }

    pub(crate) fn new(mem_type: MemType, size: [usize; 3]) -> Self {
        Self { mem_type, size }
    }

    /// Returns the type of image.
    pub fn mem_type(self) -> MemType {
        self.mem_type
    }

    /// Returns the size along each axis, which is 1 for an axis that the image lacks. An array's layers count as the
    /// axis after those of one layer.
    pub fn size(self) -> [usize; 3] {
        self.size
    }

    /// Returns the number of pixels, or `usize::MAX` if counting them overflows.
    pub(crate) fn pixels(self) -> usize {
        self.size.into_iter().fold(1, usize::saturating_mul)
    }

    /// Returns the shape as the C struct. `buffer` is the buffer that the image is made over, or null.
    pub(crate) fn describe(self, buffer: cl_mem) -> cl_image_desc {
        let [image_width, second, third] = self.size;
        let (image_height, image_depth, image_array_size) = match self.mem_type {
            MemType::IMAGE1D_ARRAY => (0, 0, second),
            MemType::IMAGE2D => (second, 0, 0),
            MemType::IMAGE2D_ARRAY => (second, 0, third),
            MemType::IMAGE3D => (second, third, 0),
            _ => (0, 0, 0),
        };
        cl_image_desc {
            image_type: self.mem_type.0,
            image_width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        }
    }
}

impl From<usize> for ImageShape {
    fn from(width: usize) -> Self {
        Self::new(MemType::IMAGE1D, [width, 1, 1])
    }
}

impl From<[usize; 2]> for ImageShape {
    fn from([width, height]: [usize; 2]) -> Self {
        Self::new(MemType::IMAGE2D, [width, height, 1])
    }
}

impl From<[usize; 3]> for ImageShape {
    fn from(size: [usize; 3]) -> Self {
        Self::new(MemType::IMAGE3D, size)
    }
}
