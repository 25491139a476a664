//! `Gl`, the value from which a program starts. Every call of the safe GL API goes through it, and has its failure
//! turned into a `Result`.

use std::ffi::CStr;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::error::{Error, Result};
use crate::gl::raw::sys::*;
use crate::gl::raw::{GlDriver, GlLibrary};
use crate::raw::{Entry, ErrorCode, Origin, Word};
use crate::safe::base::{MAX_DEFERRED_ERRORS, lock};
#[cfg(feature = "tracing")]
use crate::{layer::log, raw::Call};

/// A GL driver: the system's, a simulated one, or either of them wrapped in a layer. The [module](crate::gl) has an
/// example.
#[derive(Clone)]
pub struct Gl {
    driver: Arc<dyn GlDriver>,
    deferred: Arc<Mutex<Vec<Error>>>,
}

impl Gl {
    /// Loads the system's EGL, GLX and OpenGL ES libraries.
    ///
    /// # Errors
    /// Fails with [`Error::Load`], which lists what was tried, if neither EGL nor GLX can be loaded.
    pub fn system() -> Result<Self> {
        Ok(Self::new(Arc::new(GlLibrary::system()?)))
    }

    /// Wraps any driver, such as a layer over another driver.
    pub fn new(driver: Arc<dyn GlDriver>) -> Self {
        Self { driver, deferred: Arc::default() }
    }

    /// Returns the driver, to make raw calls on or to wrap in a layer.
    pub fn driver(&self) -> &Arc<dyn GlDriver> {
        &self.driver
    }

    /// Takes the deferred errors, which are the failures in `Drop` that had no caller to return to. The oldest 1,024
    /// are kept.
    pub fn take_deferred_errors(&self) -> Vec<Error> {
        std::mem::take(&mut lock(&self.deferred))
    }

    pub(crate) fn defer<T>(&self, result: Result<T>) {
        let mut deferred = lock(&self.deferred);
        if deferred.len() < MAX_DEFERRED_ERRORS {
            deferred.extend(result.err());
        }
    }

    /// Makes a call if the driver has the function, and finds out whether it failed. OpenGL ES sets an error flag, EGL
    /// returns 0 and then gives a code, and GLX and X only return 0.
    fn checked(&self, call: Entry, has_result: bool, send: &dyn Fn() -> u64) -> Result<u64> {
        if !self.driver.provides(call) {
            return Err(Error::Missing { call });
        }
        let result = send();
        let is_failure = result == 0 && has_result && (call.origin() == Origin::Egl || !call.failures().is_empty());
        // SAFETY: neither function has requirements.
        let code = unsafe {
            match call.origin() {
                Origin::Gles => Some(ErrorCode::from_gl(self.driver.get_error())),
                Origin::Egl if is_failure => Some(ErrorCode(self.driver.egl_get_error())),
                _ => None,
            }
        };
        let code = code.filter(|code| ![0, EGL_SUCCESS].contains(&code.0));
        if is_failure || code.is_some() { Err(Error::Call { call, code }) } else { Ok(result) }
    }
}

/// Gives `Gl` one method for each entry point, which returns an error if the call failed.
macro_rules! gl_functions {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        #[allow(dead_code, clippy::too_many_arguments, reason = "one method for each row of the table")]
        impl Gl {$(
            pub(crate) unsafe fn $method(&self, $($arg: $ty),*) -> Result<$ret> {
                // SAFETY: the caller vouches for the arguments.
                let send = || unsafe { self.driver.$method($($arg),*) }.to_word();
                #[cfg(feature = "tracing")]
                let send = || match log::is_wanted() {
                    // SAFETY: the caller vouches for the arguments.
                    true => unsafe { log::send_gl(Call::$Entry { $($arg),* }, &send) },
                    false => send(),
                };
                self.checked(Entry::$Entry, size_of::<$ret>() > 0, &send).map(Word::from_word)
            }
        )*}
    };
}
crate::for_each_gl_entry_point!(gl_functions);

impl fmt::Debug for Gl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gl").finish_non_exhaustive()
    }
}

/// Copies a string that the driver returned. A null pointer gives an empty string.
///
/// # Safety
/// `text` is null or a C string.
pub(crate) unsafe fn owned_text(text: *const c_char) -> String {
    // SAFETY: the caller vouches for a pointer that is not null.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into() }
}

/// Converts a size or a count to the narrower integer type that GL takes, or fails if it does not fit.
pub(crate) fn narrow<T: TryFrom<usize>>(value: usize) -> Result<T> {
    T::try_from(value).map_err(|_| Error::invalid(format!("{value} is too large for GL")))
}
