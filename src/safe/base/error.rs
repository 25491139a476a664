//! The error type of the safe API.

use std::fmt;

use super::call_site::known_user_site;
use crate::raw::sys::*;
use crate::raw::{CallSite, Entry, ErrorCode, LoadError};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the driver, or a request that this crate refused before it reached the driver.
///
/// Each function says under "Errors" what makes it fail. Beyond that, any function that calls the driver fails with
/// [`Call`](Self::Call) if the driver [runs out of memory](Self::is_out_of_memory), and with [`Missing`](Self::Missing)
/// if the driver lacks the C function.
///
/// `Debug` gives the text of `Display`, so that `unwrap` and `main` show a build log line by line. For a request that
/// this crate refused, it adds the line of your program that made the request.
///
/// # Examples
/// ```
/// use clrig::raw::sys::CL_INVALID_VALUE;
///
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let buffer = context.buffer::<i32>(4)?;
/// let error = queue.write(&buffer, &[1, 2, 3]).unwrap_err();
/// assert!(error.is(CL_INVALID_VALUE));
/// assert!(error.to_string().starts_with("the source has 3 elements, but the destination has 4"));
/// # Ok::<(), clrig::Error>(())
/// ```
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// No OpenCL library could be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),

    /// No platform has a device, or a context was asked for with an empty list of devices.
    #[error("no OpenCL device was found")]
    NoDevice,

    /// The driver, or the platform's version of OpenCL, lacks the function `call`.
    #[error("{call} is not provided by this OpenCL platform")]
    #[non_exhaustive]
    Missing { call: Entry },

    /// The device lacks the extension `name`, so no call was made.
    #[error("the device does not have the extension {name}")]
    #[non_exhaustive]
    MissingExtension { name: &'static str },

    /// The function `call` returned `code`.
    #[error("{call} failed with {code}")]
    #[non_exhaustive]
    Call { call: Entry, code: ErrorCode },

    /// Building, compiling or linking failed, and the compiler said why in `log`.
    #[error("{call} failed with {code}:\n{log}")]
    #[non_exhaustive]
    Build { call: Entry, code: ErrorCode, log: String },

    /// The driver accepted a command, which later ended with the error `code`.
    #[error("the command ended with {code}")]
    #[non_exhaustive]
    Command { code: ErrorCode },

    /// The argument at `index`, counting from 0, does not suit that parameter of `kernel`, for `reason`. `name` is the
    /// parameter's name, if the driver tells it, and `site` is the line of the launch.
    #[error("argument {index}{} of kernel `{kernel}`: {reason}", name.as_ref().map_or(String::new(), |name| format!(" (`{name}`)")))]
    #[non_exhaustive]
    Argument {
        kernel: String,
        index: usize,
        name: Option<String>,
        code: ErrorCode,
        reason: String,
        site: Option<CallSite>,
    },

    /// This crate refused the request, for `reason`. `code` is the specification's code for that kind of mistake, and
    /// `site` is the line of your program, if that is known.
    #[error("{reason} ({code})")]
    #[non_exhaustive]
    Invalid { code: ErrorCode, reason: String, site: Option<CallSite> },

    /// The memory is mapped, and the request would change what the map's guard can read, or use what the guard can
    /// write. Drop the [guard](crate::Mapped) first.
    #[error("the memory is mapped: drop the map's guard first")]
    Mapped,

    /// A callback panicked with `message`. See [`Cl::take_deferred_errors`](crate::Cl::take_deferred_errors).
    #[error("a callback panicked: {message}")]
    #[non_exhaustive]
    CallbackPanicked { message: String },
}

impl Error {
    /// Returns the OpenCL status code, for the errors that have one.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Call { code, .. }
            | Self::Build { code, .. }
            | Self::Command { code }
            | Self::Argument { code, .. }
            | Self::Invalid { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// Returns the OpenCL function that failed or is missing, if the error names one.
    pub fn call(&self) -> Option<Entry> {
        match self {
            Self::Missing { call } | Self::Call { call, .. } | Self::Build { call, .. } => Some(*call),
            _ => None,
        }
    }

    /// Returns whether the status code is `code`, such as [`CL_OUT_OF_RESOURCES`].
    pub fn is(&self, code: cl_int) -> bool {
        self.code() == Some(ErrorCode(code))
    }

    /// Returns whether the device or the host ran out of memory or resources, in which case a smaller request may
    /// succeed.
    pub fn is_out_of_memory(&self) -> bool {
        [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY].iter().any(|&code| self.is(code))
    }

    #[cfg(unix)]
    #[track_caller]
    pub(crate) fn not_a_descriptor(kind: impl fmt::Debug) -> Self {
        Self::invalid(CL_INVALID_VALUE, format!("the handle type {kind:?} is not a file descriptor"))
    }

    #[cold]
    #[track_caller]
    pub(crate) fn invalid(code: cl_int, reason: impl Into<String>) -> Self {
        Self::Invalid { code: ErrorCode(code), reason: reason.into(), site: known_user_site() }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument { site: Some(site), .. } | Self::Invalid { site: Some(site), .. } => {
                write!(f, "{self}\n  = called at {site}")
            }
            _ => fmt::Display::fmt(self, f),
        }
    }
}
