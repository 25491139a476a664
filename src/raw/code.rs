//! Status codes and their symbolic names.

use std::fmt;

use super::gl_sys::{EGL_ERRORS, GL_ERRORS, X_ERRORS};
use super::sys::{self, cl_int};

/// A status code of OpenCL, or an error of GL, EGL or X. It displays as its symbolic name, or as its number if it has
/// no name.
///
/// ```
/// use clrig::raw::ErrorCode;
/// use clrig::raw::sys::CL_OUT_OF_RESOURCES;
///
/// assert_eq!(ErrorCode(-5), CL_OUT_OF_RESOURCES);
/// assert_eq!(ErrorCode(-5).to_string(), "CL_OUT_OF_RESOURCES");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
#[doc(alias = "cl_int", alias = "errcode_ret")]
pub struct ErrorCode(pub cl_int);

macro_rules! names {
    ($($name:ident)*) => { &[$((sys::$name, stringify!($name))),*] };
}

const NAMES: &[(cl_int, &str)] = names! {
    CL_SUCCESS CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE CL_MEM_OBJECT_ALLOCATION_FAILURE
    CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP
    CL_IMAGE_FORMAT_MISMATCH CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MAP_FAILURE
    CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_COMPILE_PROGRAM_FAILURE
    CL_LINKER_NOT_AVAILABLE CL_LINK_PROGRAM_FAILURE CL_DEVICE_PARTITION_FAILED CL_KERNEL_ARG_INFO_NOT_AVAILABLE
    CL_INVALID_VALUE CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT
    CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE CL_INVALID_SAMPLER CL_INVALID_BINARY
    CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME
    CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE
    CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE
    CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT CL_INVALID_OPERATION CL_INVALID_GL_OBJECT
    CL_INVALID_BUFFER_SIZE CL_INVALID_MIP_LEVEL CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY
    CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS CL_INVALID_DEVICE_PARTITION_COUNT
    CL_INVALID_PIPE_SIZE CL_INVALID_DEVICE_QUEUE CL_INVALID_SPEC_ID CL_MAX_SIZE_RESTRICTION_EXCEEDED
    CL_PLATFORM_NOT_FOUND_KHR CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR CL_EGL_RESOURCE_NOT_ACQUIRED_KHR
    CL_INVALID_EGL_OBJECT_KHR CL_INVALID_SEMAPHORE_KHR CL_INVALID_COMMAND_BUFFER_KHR
    CL_INVALID_SYNC_POINT_WAIT_LIST_KHR CL_INCOMPATIBLE_COMMAND_QUEUE_KHR
};

/// Gives every known code with its name. The numbers of OpenCL, GL, EGL and X do not collide.
fn names() -> impl Iterator<Item = (cl_int, &'static str)> {
    let graphics = GL_ERRORS.iter().map(|&(code, name)| (code as cl_int, name));
    let graphics = graphics.chain(EGL_ERRORS.iter().chain(X_ERRORS).copied());
    NAMES.iter().copied().chain(graphics.filter(|_| cfg!(feature = "gl")))
}

impl ErrorCode {
    /// The code of a call whose driver does not provide the function, which is `CL_INVALID_OPERATION`.
    pub const NOT_PROVIDED: Self = Self(sys::CL_INVALID_OPERATION);

    /// Gives the code's symbolic name, such as `CL_OUT_OF_RESOURCES`, if it is a known code.
    pub fn name(self) -> Option<&'static str> {
        names().find(|(code, _)| *code == self.0).map(|(_, name)| name)
    }

    /// Gives the code that has this symbolic name.
    pub fn from_name(name: &str) -> Option<Self> {
        names().find(|(_, known)| *known == name).map(|(code, _)| Self(code))
    }
}

impl From<cl_int> for ErrorCode {
    fn from(code: cl_int) -> Self {
        Self(code)
    }
}

#[cfg(feature = "gl")]
impl ErrorCode {
    /// Gives the code for a result of `glGetError`. The errors of EGL and X are signed, and convert with `from`.
    pub const fn from_gl(error: u32) -> Self {
        Self(error as cl_int)
    }
}

impl PartialEq<cl_int> for ErrorCode {
    fn eq(&self, code: &cl_int) -> bool {
        self.0 == *code
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => self.0.fmt(f),
        }
    }
}

impl fmt::Debug for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ErrorCode {}
