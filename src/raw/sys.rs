//! The types and constants of the C API.
//!
//! The function declarations that come along from `opencl-sys` are not linked: call a [`Driver`](super::Driver).

pub use std::ffi::{c_char, c_void};

pub use opencl_sys::cl_egl::*;
pub use opencl_sys::*;

pub use super::vendor::*;

/// Receives a context's errors: message, private data, its size, user data.
pub type ContextNotify = Option<unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void)>;
/// Called as a context is destroyed.
pub type ContextDestructor = Option<unsafe extern "system" fn(cl_context, *mut c_void)>;
/// Called as a memory object is destroyed.
pub type MemDestructor = Option<unsafe extern "system" fn(cl_mem, *mut c_void)>;
/// Called when a program has been built, compiled or linked, or as it is destroyed.
pub type ProgramNotify = Option<unsafe extern "system" fn(cl_program, *mut c_void)>;
/// Called when an event reaches an execution status.
pub type EventNotify = Option<unsafe extern "system" fn(cl_event, cl_int, *mut c_void)>;
/// A host function that runs as a command.
pub type NativeKernel = Option<unsafe extern "system" fn(*mut c_void)>;
/// Frees SVM pointers: queue, count, pointers, user data.
pub type SvmFree = Option<unsafe extern "system" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

static_assertions::assert_eq_size!(EventNotify, cl_mem, usize);
static_assertions::assert_eq_size!(cl_image_format, [cl_uint; 2]);
static_assertions::assert_eq_size!(cl_buffer_region, [usize; 2]);
static_assertions::const_assert_eq!(size_of::<cl_image_desc>(), size_of::<([usize; 8], [cl_uint; 2])>());
