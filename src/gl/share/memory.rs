//! OpenCL memory over GL buffers, textures and renderbuffers.

use bytemuck::Pod;

use super::sharing::{GL_SHARING, Sharing};
use crate::gl::buffer::GlBuffer;
use crate::gl::error::Result;
use crate::gl::raw::sys::{GL_TEXTURE_3D, GLenum, GLint, GLuint};
use crate::gl::renderbuffer::Renderbuffer;
use crate::gl::texture::Texture;
use crate::raw::Entry;
use crate::raw::sys::*;
use crate::safe::api::{Api, Reply};
use crate::{Buffer, Image, MemFlags, MemObject};

/// The GL object behind a memory object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlObjectInfo {
    /// Such as `CL_GL_OBJECT_BUFFER`.
    pub object_type: cl_gl_object_type,
    /// GL's name for it.
    pub name: GLuint,
}

/// The part of a GL texture that is behind an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlTextureInfo {
    /// Such as `GL_TEXTURE_2D`.
    pub target: GLenum,
    /// The mipmap level.
    pub level: GLint,
}

impl Sharing {
    /// OpenCL's view of a buffer, for use while it is [acquired](Self::acquire).
    ///
    /// `flags` is `READ_WRITE`, `READ_ONLY` or `WRITE_ONLY`, here and in the other methods.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, buffer: &GlBuffer<T>, flags: MemFlags) -> Result<Buffer<T>> {
        self.gl.require_same(&buffer.object.context, "the buffer")?;
        // SAFETY: it is borrowed, so it is not mapped, and it is never mapped from now on.
        unsafe { self.raw_buffer(buffer.as_raw(), flags) }.inspect(|_| buffer.is_shared.set(true))
    }

    /// OpenCL's view of a texture, for use while it is [acquired](Self::acquire).
    #[track_caller]
    pub fn texture<P: Pod>(&self, texture: &Texture<P>, flags: MemFlags) -> Result<Image<P>> {
        self.gl.require_same(&texture.object.context, "the texture")?;
        // SAFETY: its storage is immutable, and deleting it under OpenCL may corrupt only its pixels.
        unsafe { self.raw_texture(texture.target, 0, texture.as_raw(), flags) }
    }

    /// OpenCL's view of a renderbuffer, for use while it is [acquired](Self::acquire).
    #[track_caller]
    pub fn renderbuffer<P: Pod>(&self, renderbuffer: &Renderbuffer<P>, flags: MemFlags) -> Result<Image<P>> {
        self.gl.require_same(&renderbuffer.object.context, "the renderbuffer")?;
        // SAFETY: it is never given other storage, and deleting it under OpenCL may corrupt only its pixels.
        unsafe { self.raw_renderbuffer(renderbuffer.as_raw(), flags) }
    }

    /// OpenCL's view of a buffer that other code made.
    ///
    /// # Safety
    /// Neither API uses the buffer while the other has it mapped, and GL does not resize it while the result is in use.
    #[track_caller]
    pub unsafe fn raw_buffer<T: Pod>(&self, name: GLuint, flags: MemFlags) -> Result<Buffer<T>> {
        let create = |api: &Api, context, status| {
            // SAFETY: the context is live, and the driver checks the name.
            unsafe { api.create_from_gl_buffer(context, flags.bits(), name, status) }
        };
        Ok(Buffer::from_object(self.create(GL_SHARING, create)?)?)
    }

    /// OpenCL's view of one level of a texture that other code made.
    ///
    /// # Safety
    /// GL gives it no other storage while the result is in use, and neither API uses it while the other has it mapped.
    #[track_caller]
    pub unsafe fn raw_texture<P: Pod>(
        &self,
        target: GLenum,
        level: GLint,
        name: GLuint,
        flags: MemFlags,
    ) -> Result<Image<P>> {
        let create = |api: &Api, context, status| {
            let function = match target {
                _ if api.driver.provides(Entry::CreateFromGlTexture) => Api::create_from_gl_texture,
                GL_TEXTURE_3D => Api::create_from_gl_texture_3d,
                _ => Api::create_from_gl_texture_2d,
            };
            // SAFETY: the context is live, and the driver checks the rest.
            unsafe { function(api, context, flags.bits(), target, level, name, status) }
        };
        Ok(Image::from_object(self.create(GL_SHARING, create)?)?)
    }

    /// OpenCL's view of a renderbuffer that other code made.
    ///
    /// # Safety
    /// GL gives it no other storage while the result is in use, and neither API uses it while the other has it mapped.
    #[track_caller]
    pub unsafe fn raw_renderbuffer<P: Pod>(&self, name: GLuint, flags: MemFlags) -> Result<Image<P>> {
        let create = |api: &Api, context, status| {
            // SAFETY: the context is live, and the driver checks the name.
            unsafe { api.create_from_gl_renderbuffer(context, flags.bits(), name, status) }
        };
        Ok(Image::from_object(self.create(GL_SHARING, create)?)?)
    }

    /// `call` makes a memory object in the context that it is given.
    #[track_caller]
    pub(super) fn create(
        &self,
        extension: &'static str,
        call: impl FnOnce(&Api, cl_context, *mut cl_int) -> Reply<cl_mem>,
    ) -> Result<MemObject> {
        self.device().require_extension(extension)?;
        let (context, _current) = (self.context(), self.gl.enter()?);
        // SAFETY: every caller is in this module, and keeps to the above.
        Ok(unsafe { MemObject::create(context, |api, status| call(api, context.as_raw(), status)) }?)
    }

    /// Which GL object a memory object was made from.
    #[track_caller]
    pub fn object_info(&self, object: &MemObject) -> Result<GlObjectInfo> {
        let (api, mut object_type, mut name) = (self.api_for(object)?, 0, 0);
        // SAFETY: the object is live.
        unsafe { api.status(|api| api.get_gl_object_info(object.as_raw(), &mut object_type, &mut name)) }?;
        Ok(GlObjectInfo { object_type, name })
    }

    /// Which target and level of a texture an image was made from.
    #[track_caller]
    pub fn texture_info(&self, image: &MemObject) -> Result<GlTextureInfo> {
        let (api, mut answers) = (self.api_for(image)?, [0u32; 2]);
        for (answer, query) in answers.iter_mut().zip([CL_GL_TEXTURE_TARGET, CL_GL_MIPMAP_LEVEL]) {
            // SAFETY: the object is live.
            *answer = unsafe {
                api.info(|api, size, value, ret| api.get_gl_texture_info(image.as_raw(), query, size, value, ret))
            }?;
        }
        Ok(GlTextureInfo { target: answers[0], level: answers[1] as GLint })
    }

    #[track_caller]
    fn api_for(&self, object: &MemObject) -> Result<&Api> {
        self.device().require_extension(GL_SHARING)?;
        self.context().require_same(object.context(), "the memory")?;
        Ok(self.context().api())
    }
}
