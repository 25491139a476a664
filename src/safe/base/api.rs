//! The one path by which the safe API calls a driver. It checks that the function exists, tells the driver which line
//! of the user's program the call stems from, and turns the status code into a `Result`.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::call_site::user_site;
use super::error::{Error, Result};
use super::handle::Handle;
use crate::raw::simulated::{CallbackPanic, PLATFORM_CALLBACK_PANICKED};
use crate::raw::sys::*;
use crate::raw::{CallSite, Driver, Entry, ErrorCode};
#[cfg(feature = "tracing")]
use crate::{layer::log, raw::Call, raw::Word};

/// The most deferred errors that are kept, so that a program that never takes them does not grow without bound.
pub(crate) const MAX_DEFERRED_ERRORS: usize = 1024;

/// A driver, with the list of its deferred errors: those that arose where no caller could be given them, as in `Drop`.
///
/// The methods on the path to a call are inlined, because after a driver's system call the processor mispredicts the
/// return from each frame.
pub(crate) struct Api {
    pub driver: Arc<dyn Driver>,
    /// The platform's handle if it is the simulator, which answers [some queries of its own](crate::raw::simulated).
    simulator: Option<Handle>,
    deferred: Arc<Mutex<Deferred>>,
}

/// The errors that the program has not taken yet.
#[derive(Default)]
struct Deferred {
    errors: Vec<Error>,
    /// This is set when the program takes the errors. The simulator fails a test for a callback's panic that is never
    /// taken, and watches this flag to know.
    are_taken: Arc<AtomicBool>,
    /// More flags of that kind, which belong to a simulator in another shared library.
    are_taken_elsewhere: Vec<&'static AtomicBool>,
}

impl Deferred {
    fn push(&mut self, error: Error) {
        if self.errors.len() < MAX_DEFERRED_ERRORS {
            self.errors.push(error);
        }
    }
}

/// What a call of the driver returned. The value is `None` if the driver lacks the function.
#[must_use]
pub(crate) struct Reply<T> {
    call: Entry,
    value: Option<T>,
}

impl<T> Reply<T> {
    /// Returns the value, or an error that names the missing function.
    pub fn provided(self) -> Result<T> {
        let Some(value) = self.value else { return Err(Error::Missing { call: self.call }) };
        Ok(value)
    }
}

impl Reply<cl_int> {
    /// Turns the status code into a `Result`.
    #[inline]
    pub fn status(self) -> Result<()> {
        let call = self.call;
        check(call, self.provided()?)
    }
}

impl Reply<*mut c_void> {
    /// Returns the pointer, given the status that came with it through `errcode_ret`. A null pointer with no error,
    /// which is how `clSVMAlloc` fails, counts as `CL_OUT_OF_RESOURCES`.
    pub fn pointer(self, status: cl_int) -> Result<*mut c_void> {
        let call = self.call;
        let pointer = self.provided()?;
        check(call, if status == CL_SUCCESS && pointer.is_null() { CL_OUT_OF_RESOURCES } else { status })?;
        Ok(pointer)
    }
}

/// Turns the status code that `call` gave into a `Result`.
#[inline]
pub(crate) fn check(call: Entry, status: cl_int) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(Error::Call { call, code: ErrorCode(status) }) }
}

/// Gives `Api` one method for each entry point, which calls the driver only if the driver provides that function.
macro_rules! functions {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        #[allow(dead_code, clippy::too_many_arguments, reason = "one method for each row of the table")]
        impl Api {$(
            #[inline(always)]
            pub unsafe fn $method(&self, $($arg: $ty),*) -> Reply<$ret> {
                // SAFETY: the caller vouches for the arguments.
                let value = self.driver.provides(Entry::$Entry).then(|| unsafe {
                    #[cfg(feature = "tracing")]
                    if log::is_wanted() {
                        return Word::from_word(log::send(Call::$Entry { $($arg),* }, &*self.driver));
                    }
                    self.driver.$method($($arg),*)
                });
                Reply { call: Entry::$Entry, value }
            }
        )*}
    };
}
crate::for_each_entry_point!(functions);

impl Api {
    pub fn new(driver: Arc<dyn Driver>) -> Self {
        Self { driver, simulator: None, deferred: Arc::default() }
    }

    /// Makes the `Api` for one platform's driver. It shares its deferred errors with this one.
    pub fn bound_to(&self, driver: Arc<dyn Driver>, simulator: Option<Handle>) -> Self {
        Self { driver, simulator, deferred: self.deferred.clone() }
    }

    /// Returns whether the driver has a function only in the form of the extension that it came from.
    pub fn has_only(&self, extension: Entry, core: Entry) -> bool {
        !self.driver.provides(core) && self.driver.provides(extension)
    }

    pub fn is_simulator(&self) -> bool {
        self.simulator.is_some()
    }

    /// Calls a function that returns a status.
    #[track_caller]
    #[inline(always)]
    pub fn status(&self, call: impl FnOnce(&Self) -> Reply<cl_int>) -> Result<()> {
        let _site = user_site().enter();
        call(self).status()
    }

    /// Calls a function that returns a pointer. `call` is given the pointer to pass as `errcode_ret`.
    #[track_caller]
    pub fn create(&self, call: impl FnOnce(&Self, *mut cl_int) -> Reply<*mut c_void>) -> Result<*mut c_void> {
        let _site = user_site().enter();
        let mut status = CL_SUCCESS;
        let reply = call(self, &mut status);
        reply.pointer(status)
    }

    /// Calls a function that takes a capacity, an array and a pointer for the count: first to count the items, and then
    /// to fetch them. The array is filled with `blank` beforehand.
    #[track_caller]
    pub fn list<T: Clone>(
        &self,
        blank: T,
        call: impl Fn(&Self, cl_uint, *mut T, *mut cl_uint) -> Reply<cl_int>,
    ) -> Result<Vec<T>> {
        let mut count = 0;
        self.status(|api| call(api, 0, null_mut(), &mut count))?;
        let mut items = vec![blank; count as usize];
        if count > 0 {
            self.status(|api| call(api, count, items.as_mut_ptr(), null_mut()))?;
        }
        Ok(items)
    }

    /// Keeps the error, if there is one, of an operation that has no caller to return it to.
    pub fn defer<T>(&self, result: Result<T>) {
        if let Err(error) = result {
            lock(&self.deferred).push(error);
        }
    }

    /// Keeps the panic of a callback that was registered at `site`, and tells the simulator of it.
    pub fn defer_panic(&self, message: String, site: CallSite) {
        let mut deferred = lock(&self.deferred);
        deferred.push(Error::CallbackPanicked { message: message.clone() });
        if !(CallbackPanic { details: Some((message, site)), is_taken: deferred.are_taken.clone() }).announce() {
            deferred.are_taken_elsewhere.extend(self.tell_of_panic());
        }
    }

    /// Tells a simulator in another library that a callback has panicked, and returns the flag to set when the program
    /// takes that error. The simulator runs no callback during a query, so this may be called under a lock.
    fn tell_of_panic(&self) -> Option<&'static AtomicBool> {
        let platform = self.simulator?.0;
        // SAFETY: the platform is the simulator, whose answer is the address of a flag that is never freed.
        unsafe {
            let flag: *mut c_void = self.query(Self::get_platform_info, platform, PLATFORM_CALLBACK_PANICKED).ok()?;
            flag.cast::<AtomicBool>().as_ref()
        }
    }

    pub fn take_deferred(&self) -> Vec<Error> {
        let Deferred { errors, are_taken, are_taken_elsewhere } = std::mem::take(&mut *lock(&self.deferred));
        for flag in are_taken_elsewhere.into_iter().chain([&*are_taken]) {
            flag.store(true, Ordering::Release);
        }
        errors
    }
}

/// Locks a mutex even if it is poisoned. No lock here guards a change that a panic could leave half made, and `Drop`
/// must not panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the count and the pointer for a C array parameter. OpenCL wants the pointer to be null when the array is
/// empty.
pub(crate) fn array<T>(items: &[T]) -> (cl_uint, *const T) {
    (items.len() as cl_uint, if items.is_empty() { std::ptr::null() } else { items.as_ptr() })
}

#[track_caller]
pub(crate) fn c_string(text: &str) -> Result<CString> {
    let Ok(string) = CString::new(text) else {
        return Err(Error::invalid(CL_INVALID_VALUE, format!("{text:?} contains a NUL character")));
    };
    Ok(string)
}
