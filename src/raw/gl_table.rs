//! The table of the EGL, GLX and OpenGL ES entry points that compute shaders and sharing need.

use super::code::ErrorCode;
use super::gl_sys::{EGL_BAD_ALLOC, EGL_NOT_INITIALIZED, GL_OUT_OF_MEMORY, X_BAD_ALLOC};

pub(super) const EGL_ABSENT: ErrorCode = ErrorCode(EGL_NOT_INITIALIZED);
pub(super) const EGL_MEMORY: ErrorCode = ErrorCode(EGL_BAD_ALLOC);
pub(super) const GL_MEMORY: ErrorCode = ErrorCode::from_gl(GL_OUT_OF_MEMORY);
pub(super) const X_MEMORY: ErrorCode = ErrorCode(X_BAD_ALLOC);

/// Calls the macro `$generate` with any `$earlier` rows, and then with every row of this table.
///
/// The rows have the form of OpenCL's, and their types need `gl::raw::sys::*` in scope.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_gl_entry_point {
    ($generate:ident $($earlier:tt)*) => {
        $generate! {
            $($earlier)*

            EglGetError eglGetError (graphics(Origin::Egl, &[]))
            fn egl_get_error() -> EGLint;
            EglGetDisplay eglGetDisplay (graphics(Origin::Egl, &[]))
            fn egl_get_display(native_display: *mut c_void) -> EGLDisplay;
            EglGetPlatformDisplay eglGetPlatformDisplayEXT (graphics(Origin::Egl, &[]))
            fn egl_get_platform_display(platform: EGLenum, native_display: *mut c_void,
                attrib_list: *const EGLint) -> EGLDisplay;
            EglQueryDevices eglQueryDevicesEXT (graphics(Origin::Egl, &[EGL_MEMORY]))
            fn egl_query_devices(max_devices: EGLint, devices: *mut EGLDevice, num_devices: *mut EGLint) -> EGLBoolean;
            EglInitialize eglInitialize (graphics(Origin::Egl, &[EGL_ABSENT]))
            fn egl_initialize(display: EGLDisplay, major: *mut EGLint, minor: *mut EGLint) -> EGLBoolean;
            EglTerminate eglTerminate (graphics(Origin::Egl, &[]))
            fn egl_terminate(display: EGLDisplay) -> EGLBoolean;
            EglQueryString eglQueryString (graphics(Origin::Egl, &[]))
            fn egl_query_string(display: EGLDisplay, name: EGLint) -> *const c_char;
            EglBindApi eglBindAPI (graphics(Origin::Egl, &[]))
            fn egl_bind_api(api: EGLenum) -> EGLBoolean;
            EglChooseConfig eglChooseConfig (graphics(Origin::Egl, &[EGL_MEMORY]))
            fn egl_choose_config(display: EGLDisplay, attrib_list: *const EGLint, configs: *mut EGLConfig,
                config_size: EGLint, num_config: *mut EGLint) -> EGLBoolean;
            EglCreateContext eglCreateContext (graphics(Origin::Egl, &[EGL_MEMORY]))
            fn egl_create_context(display: EGLDisplay, config: EGLConfig, share_context: EGLContext,
                attrib_list: *const EGLint) -> EGLContext;
            EglDestroyContext eglDestroyContext (graphics(Origin::Egl, &[]))
            fn egl_destroy_context(display: EGLDisplay, context: EGLContext) -> EGLBoolean;
            EglMakeCurrent eglMakeCurrent (graphics(Origin::Egl, &[EGL_MEMORY]))
            fn egl_make_current(display: EGLDisplay, draw: EGLSurface, read: EGLSurface,
                context: EGLContext) -> EGLBoolean;
            EglGetCurrentContext eglGetCurrentContext (graphics(Origin::Egl, &[]))
            fn egl_get_current_context() -> EGLContext;
            EglGetCurrentDisplay eglGetCurrentDisplay (graphics(Origin::Egl, &[]))
            fn egl_get_current_display() -> EGLDisplay;
            EglGetCurrentSurface eglGetCurrentSurface (graphics(Origin::Egl, &[]))
            fn egl_get_current_surface(readdraw: EGLint) -> EGLSurface;
            EglCreateImage eglCreateImageKHR (graphics(Origin::Egl, &[EGL_MEMORY]))
            fn egl_create_image(display: EGLDisplay, context: EGLContext, target: EGLenum, buffer: *mut c_void,
                attrib_list: *const EGLint) -> EGLImage;
            EglDestroyImage eglDestroyImageKHR (graphics(Origin::Egl, &[]))
            fn egl_destroy_image(display: EGLDisplay, image: EGLImage) -> EGLBoolean;
            EglCreateSync eglCreateSyncKHR (graphics(Origin::Egl, &[EGL_MEMORY]))
            fn egl_create_sync(display: EGLDisplay, sync_type: EGLenum, attrib_list: *const EGLint) -> EGLSync;
            EglClientWaitSync eglClientWaitSyncKHR (graphics(Origin::Egl, &[]))
            fn egl_client_wait_sync(display: EGLDisplay, sync: EGLSync, flags: EGLint, timeout: u64) -> EGLint;
            EglDestroySync eglDestroySyncKHR (graphics(Origin::Egl, &[]))
            fn egl_destroy_sync(display: EGLDisplay, sync: EGLSync) -> EGLBoolean;

            XOpenDisplay XOpenDisplay (graphics(Origin::Glx, &[X_MEMORY]))
            fn x_open_display(display_name: *const c_char) -> XDisplay;
            XCloseDisplay XCloseDisplay (graphics(Origin::Glx, &[]))
            fn x_close_display(display: XDisplay) -> c_int;
            XDefaultScreen XDefaultScreen (graphics(Origin::Glx, &[]))
            fn x_default_screen(display: XDisplay) -> c_int;
            XFree XFree (graphics(Origin::Glx, &[]))
            fn x_free(data: *mut c_void) -> c_int;
            GlxChooseFbConfig glXChooseFBConfig (graphics(Origin::Glx, &[X_MEMORY]))
            fn glx_choose_fb_config(display: XDisplay, screen: c_int, attrib_list: *const c_int,
                nelements: *mut c_int) -> *mut GLXFBConfig;
            GlxCreateNewContext glXCreateNewContext (graphics(Origin::Glx, &[X_MEMORY]))
            fn glx_create_new_context(display: XDisplay, config: GLXFBConfig, render_type: c_int,
                share_list: GLXContext, direct: c_int) -> GLXContext;
            GlxDestroyContext glXDestroyContext (graphics(Origin::Glx, &[]))
            fn glx_destroy_context(display: XDisplay, context: GLXContext) -> ();
            GlxCreatePbuffer glXCreatePbuffer (graphics(Origin::Glx, &[X_MEMORY]))
            fn glx_create_pbuffer(display: XDisplay, config: GLXFBConfig, attrib_list: *const c_int) -> GLXDrawable;
            GlxDestroyPbuffer glXDestroyPbuffer (graphics(Origin::Glx, &[]))
            fn glx_destroy_pbuffer(display: XDisplay, pbuffer: GLXDrawable) -> ();
            GlxMakeContextCurrent glXMakeContextCurrent (graphics(Origin::Glx, &[X_MEMORY]))
            fn glx_make_context_current(display: XDisplay, draw: GLXDrawable, read: GLXDrawable,
                context: GLXContext) -> c_int;
            GlxGetCurrentContext glXGetCurrentContext (graphics(Origin::Glx, &[]))
            fn glx_get_current_context() -> GLXContext;
            GlxGetCurrentDisplay glXGetCurrentDisplay (graphics(Origin::Glx, &[]))
            fn glx_get_current_display() -> XDisplay;
            GlxGetCurrentDrawable glXGetCurrentDrawable (graphics(Origin::Glx, &[]))
            fn glx_get_current_drawable() -> GLXDrawable;
            GlxGetCurrentReadDrawable glXGetCurrentReadDrawable (graphics(Origin::Glx, &[]))
            fn glx_get_current_read_drawable() -> GLXDrawable;

            GlGetError glGetError (graphics(Origin::Gles, &[]))
            fn get_error() -> GLenum;
            GlGetString glGetString (graphics(Origin::Gles, &[]))
            fn get_string(name: GLenum) -> *const c_char;
            GlGetIntegerv glGetIntegerv (graphics(Origin::Gles, &[]))
            fn get_integerv(pname: GLenum, data: *mut GLint) -> ();
            GlGetIntegeriV glGetIntegeri_v (graphics(Origin::Gles, &[]))
            fn get_integeri_v(target: GLenum, index: GLuint, data: *mut GLint) -> ();
            GlFlush glFlush (graphics(Origin::Gles, &[]))
            fn flush() -> ();
            GlFinish glFinish (graphics(Origin::Gles, &[]))
            fn finish() -> ();
            GlMemoryBarrier glMemoryBarrier (graphics(Origin::Gles, &[]))
            fn memory_barrier(barriers: GLbitfield) -> ();
            GlFenceSync glFenceSync (graphics(Origin::Gles, &[GL_MEMORY]))
            fn fence_sync(condition: GLenum, flags: GLbitfield) -> GLsync;
            GlClientWaitSync glClientWaitSync (graphics(Origin::Gles, &[]))
            fn client_wait_sync(sync: GLsync, flags: GLbitfield, timeout: u64) -> GLenum;
            GlDeleteSync glDeleteSync (graphics(Origin::Gles, &[]))
            fn delete_sync(sync: GLsync) -> ();

            GlGenBuffers glGenBuffers (graphics(Origin::Gles, &[GL_MEMORY]))
            fn gen_buffers(n: GLsizei, buffers: *mut GLuint) -> ();
            GlDeleteBuffers glDeleteBuffers (graphics(Origin::Gles, &[]))
            fn delete_buffers(n: GLsizei, buffers: *const GLuint) -> ();
            GlBindBuffer glBindBuffer (graphics(Origin::Gles, &[]))
            fn bind_buffer(target: GLenum, buffer: GLuint) -> ();
            GlBindBufferBase glBindBufferBase (graphics(Origin::Gles, &[]))
            fn bind_buffer_base(target: GLenum, index: GLuint, buffer: GLuint) -> ();
            GlBindBufferRange glBindBufferRange (graphics(Origin::Gles, &[]))
            fn bind_buffer_range(target: GLenum, index: GLuint, buffer: GLuint, offset: GLintptr,
                size: GLsizeiptr) -> ();
            GlBufferData glBufferData (graphics(Origin::Gles, &[GL_MEMORY]))
            fn buffer_data(target: GLenum, size: GLsizeiptr, data: *const c_void, usage: GLenum) -> ();
            GlBufferSubData glBufferSubData (graphics(Origin::Gles, &[GL_MEMORY]))
            fn buffer_sub_data(target: GLenum, offset: GLintptr, size: GLsizeiptr, data: *const c_void) -> ();
            GlMapBufferRange glMapBufferRange (graphics(Origin::Gles, &[GL_MEMORY]))
            fn map_buffer_range(target: GLenum, offset: GLintptr, length: GLsizeiptr,
                access: GLbitfield) -> *mut c_void;
            GlUnmapBuffer glUnmapBuffer (graphics(Origin::Gles, &[]))
            fn unmap_buffer(target: GLenum) -> GLboolean;

            GlGenTextures glGenTextures (graphics(Origin::Gles, &[GL_MEMORY]))
            fn gen_textures(n: GLsizei, textures: *mut GLuint) -> ();
            GlDeleteTextures glDeleteTextures (graphics(Origin::Gles, &[]))
            fn delete_textures(n: GLsizei, textures: *const GLuint) -> ();
            GlActiveTexture glActiveTexture (graphics(Origin::Gles, &[]))
            fn active_texture(texture: GLenum) -> ();
            GlBindTexture glBindTexture (graphics(Origin::Gles, &[]))
            fn bind_texture(target: GLenum, texture: GLuint) -> ();
            GlTexParameteri glTexParameteri (graphics(Origin::Gles, &[]))
            fn tex_parameteri(target: GLenum, pname: GLenum, param: GLint) -> ();
            GlTexStorage2d glTexStorage2D (graphics(Origin::Gles, &[GL_MEMORY]))
            fn tex_storage_2d(target: GLenum, levels: GLsizei, internalformat: GLenum, width: GLsizei,
                height: GLsizei) -> ();
            GlTexStorage3d glTexStorage3D (graphics(Origin::Gles, &[GL_MEMORY]))
            fn tex_storage_3d(target: GLenum, levels: GLsizei, internalformat: GLenum, width: GLsizei, height: GLsizei,
                depth: GLsizei) -> ();
            GlPixelStorei glPixelStorei (graphics(Origin::Gles, &[]))
            fn pixel_storei(pname: GLenum, param: GLint) -> ();
            GlTexSubImage2d glTexSubImage2D (graphics(Origin::Gles, &[GL_MEMORY]))
            fn tex_sub_image_2d(target: GLenum, level: GLint, xoffset: GLint, yoffset: GLint, width: GLsizei,
                height: GLsizei, format: GLenum, data_type: GLenum, pixels: *const c_void) -> ();
            GlTexSubImage3d glTexSubImage3D (graphics(Origin::Gles, &[GL_MEMORY]))
            fn tex_sub_image_3d(target: GLenum, level: GLint, xoffset: GLint, yoffset: GLint, zoffset: GLint,
                width: GLsizei, height: GLsizei, depth: GLsizei, format: GLenum, data_type: GLenum,
                pixels: *const c_void) -> ();
            GlBindImageTexture glBindImageTexture (graphics(Origin::Gles, &[]))
            fn bind_image_texture(unit: GLuint, texture: GLuint, level: GLint, layered: GLboolean, layer: GLint,
                access: GLenum, format: GLenum) -> ();

            GlGenRenderbuffers glGenRenderbuffers (graphics(Origin::Gles, &[GL_MEMORY]))
            fn gen_renderbuffers(n: GLsizei, renderbuffers: *mut GLuint) -> ();
            GlDeleteRenderbuffers glDeleteRenderbuffers (graphics(Origin::Gles, &[]))
            fn delete_renderbuffers(n: GLsizei, renderbuffers: *const GLuint) -> ();
            GlBindRenderbuffer glBindRenderbuffer (graphics(Origin::Gles, &[]))
            fn bind_renderbuffer(target: GLenum, renderbuffer: GLuint) -> ();
            GlRenderbufferStorage glRenderbufferStorage (graphics(Origin::Gles, &[GL_MEMORY]))
            fn renderbuffer_storage(target: GLenum, internalformat: GLenum, width: GLsizei, height: GLsizei) -> ();
            GlGenFramebuffers glGenFramebuffers (graphics(Origin::Gles, &[GL_MEMORY]))
            fn gen_framebuffers(n: GLsizei, framebuffers: *mut GLuint) -> ();
            GlDeleteFramebuffers glDeleteFramebuffers (graphics(Origin::Gles, &[]))
            fn delete_framebuffers(n: GLsizei, framebuffers: *const GLuint) -> ();
            GlBindFramebuffer glBindFramebuffer (graphics(Origin::Gles, &[]))
            fn bind_framebuffer(target: GLenum, framebuffer: GLuint) -> ();
            GlFramebufferTexture2d glFramebufferTexture2D (graphics(Origin::Gles, &[]))
            fn framebuffer_texture_2d(target: GLenum, attachment: GLenum, textarget: GLenum, texture: GLuint,
                level: GLint) -> ();
            GlFramebufferTextureLayer glFramebufferTextureLayer (graphics(Origin::Gles, &[]))
            fn framebuffer_texture_layer(target: GLenum, attachment: GLenum, texture: GLuint, level: GLint,
                layer: GLint) -> ();
            GlFramebufferRenderbuffer glFramebufferRenderbuffer (graphics(Origin::Gles, &[]))
            fn framebuffer_renderbuffer(target: GLenum, attachment: GLenum, renderbuffertarget: GLenum,
                renderbuffer: GLuint) -> ();
            GlReadPixels glReadPixels (graphics(Origin::Gles, &[GL_MEMORY]))
            fn read_pixels(x: GLint, y: GLint, width: GLsizei, height: GLsizei, format: GLenum, data_type: GLenum,
                pixels: *mut c_void) -> ();

            GlCreateShader glCreateShader (graphics(Origin::Gles, &[GL_MEMORY]))
            fn create_shader(shader_type: GLenum) -> GLuint;
            GlDeleteShader glDeleteShader (graphics(Origin::Gles, &[]))
            fn delete_shader(shader: GLuint) -> ();
            GlShaderSource glShaderSource (graphics(Origin::Gles, &[GL_MEMORY]))
            fn shader_source(shader: GLuint, count: GLsizei, string: *const *const c_char, length: *const GLint) -> ();
            GlCompileShader glCompileShader (graphics(Origin::Gles, &[GL_MEMORY]))
            fn compile_shader(shader: GLuint) -> ();
            GlGetShaderiv glGetShaderiv (graphics(Origin::Gles, &[]))
            fn get_shaderiv(shader: GLuint, pname: GLenum, params: *mut GLint) -> ();
            GlGetShaderInfoLog glGetShaderInfoLog (graphics(Origin::Gles, &[]))
            fn get_shader_info_log(shader: GLuint, buf_size: GLsizei, length: *mut GLsizei,
                info_log: *mut c_char) -> ();
            GlCreateProgram glCreateProgram (graphics(Origin::Gles, &[GL_MEMORY]))
            fn create_program() -> GLuint;
            GlDeleteProgram glDeleteProgram (graphics(Origin::Gles, &[]))
            fn delete_program(program: GLuint) -> ();
            GlAttachShader glAttachShader (graphics(Origin::Gles, &[]))
            fn attach_shader(program: GLuint, shader: GLuint) -> ();
            GlLinkProgram glLinkProgram (graphics(Origin::Gles, &[GL_MEMORY]))
            fn link_program(program: GLuint) -> ();
            GlGetProgramiv glGetProgramiv (graphics(Origin::Gles, &[]))
            fn get_programiv(program: GLuint, pname: GLenum, params: *mut GLint) -> ();
            GlGetProgramInfoLog glGetProgramInfoLog (graphics(Origin::Gles, &[]))
            fn get_program_info_log(program: GLuint, buf_size: GLsizei, length: *mut GLsizei,
                info_log: *mut c_char) -> ();
            GlUseProgram glUseProgram (graphics(Origin::Gles, &[]))
            fn use_program(program: GLuint) -> ();
            GlGetUniformBlockIndex glGetUniformBlockIndex (graphics(Origin::Gles, &[]))
            fn get_uniform_block_index(program: GLuint, name: *const c_char) -> GLuint;
            GlGetActiveUniformBlockiv glGetActiveUniformBlockiv (graphics(Origin::Gles, &[]))
            fn get_active_uniform_blockiv(program: GLuint, index: GLuint, pname: GLenum, params: *mut GLint) -> ();
            GlGetUniformLocation glGetUniformLocation (graphics(Origin::Gles, &[]))
            fn get_uniform_location(program: GLuint, name: *const c_char) -> GLint;
            GlUniform1fv glUniform1fv (graphics(Origin::Gles, &[]))
            fn uniform1fv(location: GLint, count: GLsizei, value: *const GLfloat) -> ();
            GlUniform2fv glUniform2fv (graphics(Origin::Gles, &[]))
            fn uniform2fv(location: GLint, count: GLsizei, value: *const GLfloat) -> ();
            GlUniform3fv glUniform3fv (graphics(Origin::Gles, &[]))
            fn uniform3fv(location: GLint, count: GLsizei, value: *const GLfloat) -> ();
            GlUniform4fv glUniform4fv (graphics(Origin::Gles, &[]))
            fn uniform4fv(location: GLint, count: GLsizei, value: *const GLfloat) -> ();
            GlUniform1iv glUniform1iv (graphics(Origin::Gles, &[]))
            fn uniform1iv(location: GLint, count: GLsizei, value: *const GLint) -> ();
            GlUniform2iv glUniform2iv (graphics(Origin::Gles, &[]))
            fn uniform2iv(location: GLint, count: GLsizei, value: *const GLint) -> ();
            GlUniform3iv glUniform3iv (graphics(Origin::Gles, &[]))
            fn uniform3iv(location: GLint, count: GLsizei, value: *const GLint) -> ();
            GlUniform4iv glUniform4iv (graphics(Origin::Gles, &[]))
            fn uniform4iv(location: GLint, count: GLsizei, value: *const GLint) -> ();
            GlUniform1uiv glUniform1uiv (graphics(Origin::Gles, &[]))
            fn uniform1uiv(location: GLint, count: GLsizei, value: *const GLuint) -> ();
            GlUniform2uiv glUniform2uiv (graphics(Origin::Gles, &[]))
            fn uniform2uiv(location: GLint, count: GLsizei, value: *const GLuint) -> ();
            GlUniform3uiv glUniform3uiv (graphics(Origin::Gles, &[]))
            fn uniform3uiv(location: GLint, count: GLsizei, value: *const GLuint) -> ();
            GlUniform4uiv glUniform4uiv (graphics(Origin::Gles, &[]))
            fn uniform4uiv(location: GLint, count: GLsizei, value: *const GLuint) -> ();
            GlUniformMatrix2fv glUniformMatrix2fv (graphics(Origin::Gles, &[]))
            fn uniform_matrix2fv(location: GLint, count: GLsizei, transpose: GLboolean, value: *const GLfloat) -> ();
            GlUniformMatrix3fv glUniformMatrix3fv (graphics(Origin::Gles, &[]))
            fn uniform_matrix3fv(location: GLint, count: GLsizei, transpose: GLboolean, value: *const GLfloat) -> ();
            GlUniformMatrix4fv glUniformMatrix4fv (graphics(Origin::Gles, &[]))
            fn uniform_matrix4fv(location: GLint, count: GLsizei, transpose: GLboolean, value: *const GLfloat) -> ();
            GlDispatchCompute glDispatchCompute (graphics(Origin::Gles, &[GL_MEMORY]))
            fn dispatch_compute(num_groups_x: GLuint, num_groups_y: GLuint, num_groups_z: GLuint) -> ();
        }
    };
}
