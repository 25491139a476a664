//! The formats that OpenGL ES allows a shader's images, beside their equals in OpenCL.

use crate::raw::gl_sys::*;
use crate::{ChannelOrder, ChannelType, ImageFormat};

/// A sized internal format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    /// Such as `GL_RGBA8`.
    pub internal: GLenum,
    /// The same in OpenCL.
    pub image: ImageFormat,
    /// The `format` and `type` of host pixels that are stored as they are.
    pub transfer: (GLenum, GLenum),
    /// The `format` and `type` that `glReadPixels` always takes, and the OpenCL channel type of what it then gives.
    pub read: Read,
}

/// `None` for a format that no framebuffer can have.
type Read = Option<(GLenum, GLenum, ChannelType)>;

const UNORM: Read = Some((GL_RGBA, GL_UNSIGNED_BYTE, ChannelType::UNORM_INT8));
const FLOAT: Read = Some((GL_RGBA, GL_FLOAT, ChannelType::FLOAT));
const SIGNED: Read = Some((GL_RGBA_INTEGER, GL_INT, ChannelType::SIGNED_INT32));
const UNSIGNED: Read = Some((GL_RGBA_INTEGER, GL_UNSIGNED_INT, ChannelType::UNSIGNED_INT32));

macro_rules! formats {
    ($($internal:ident $order:ident $channel:ident $format:ident $ty:ident $read:ident;)*) => {
        &[$(TexelFormat {
            internal: $internal,
            image: ImageFormat::new(ChannelOrder::$order, ChannelType::$channel),
            transfer: ($format, $ty),
            read: $read,
        }),*]
    };
}

impl TexelFormat {
    /// Every one.
    pub const ALL: &[Self] = formats! {
        GL_RGBA8 RGBA UNORM_INT8 GL_RGBA GL_UNSIGNED_BYTE UNORM;
        GL_RGBA8_SNORM RGBA SNORM_INT8 GL_RGBA GL_BYTE None;
        GL_RGBA16F RGBA HALF_FLOAT GL_RGBA GL_HALF_FLOAT FLOAT;
        GL_RGBA32F RGBA FLOAT GL_RGBA GL_FLOAT FLOAT;
        GL_R32F R FLOAT GL_RED GL_FLOAT FLOAT;
        GL_RGBA8I RGBA SIGNED_INT8 GL_RGBA_INTEGER GL_BYTE SIGNED;
        GL_RGBA16I RGBA SIGNED_INT16 GL_RGBA_INTEGER GL_SHORT SIGNED;
        GL_RGBA32I RGBA SIGNED_INT32 GL_RGBA_INTEGER GL_INT SIGNED;
        GL_R32I R SIGNED_INT32 GL_RED_INTEGER GL_INT SIGNED;
        GL_RGBA8UI RGBA UNSIGNED_INT8 GL_RGBA_INTEGER GL_UNSIGNED_BYTE UNSIGNED;
        GL_RGBA16UI RGBA UNSIGNED_INT16 GL_RGBA_INTEGER GL_UNSIGNED_SHORT UNSIGNED;
        GL_RGBA32UI RGBA UNSIGNED_INT32 GL_RGBA_INTEGER GL_UNSIGNED_INT UNSIGNED;
        GL_R32UI R UNSIGNED_INT32 GL_RED_INTEGER GL_UNSIGNED_INT UNSIGNED;
    };
}
