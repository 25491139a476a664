//! C functions for every entry point, made from the table.

use std::ffi::CStr;
use std::panic::{self, AssertUnwindSafe};

use clrig::raw::sys::*;
use clrig::raw::{Call, Entry, ErrorCode, Word};

use super::{journal, process};

/// The slots of `cl_icd_dispatch` in OpenCL 3.0.
pub const SLOTS: usize = 149;

/// Addresses of functions, in the order of `cl_icd_dispatch`.
pub type DispatchTable = [usize; SLOTS];

/// A way into the library.
pub trait Route {
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    unsafe fn send(call: Call) -> u64;
}

/// Sends a call from C down a route, and stops any panic from crossing back.
///
/// # Safety
/// As for [`Route::send`].
pub unsafe fn enter<R: Route>(call: Call) -> u64 {
    let sent = panic::catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: the caller vouches for the arguments.
        let result = unsafe { R::send(call) };
        process::flush_trace();
        result
    }));
    sent.unwrap_or_else(|_| {
        journal::internal_error(call.entry().name());
        // SAFETY: as above.
        unsafe { call.fail(ErrorCode(CL_OUT_OF_HOST_MEMORY)) }
    })
}

/// The name that the call asks for, if it is a look-up of an extension function.
///
/// # Safety
/// As for [`Route::send`], and the name is not used after the call.
pub unsafe fn wanted_function<'a>(call: Call) -> Option<&'a str> {
    let (Call::GetExtensionFunctionAddress { func_name }
    | Call::GetExtensionFunctionAddressForPlatform { func_name, .. }) = call
    else {
        return None;
    };
    // SAFETY: the caller vouches for a name that is not null.
    let name = (!func_name.is_null()).then(|| unsafe { CStr::from_ptr(func_name) });
    Some(name.unwrap_or_default().to_str().unwrap_or_default())
}

macro_rules! functions {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        $(unsafe extern "system" fn $method<R: Route>($($arg: $ty),*) -> $ret {
            // SAFETY: the C caller vouches for the arguments.
            Word::from_word(unsafe { enter::<R>(Call::$Entry { $($arg),* }) })
        })*

        /// The address of the C function that sends calls of `entry` down a route.
        pub fn address<R: Route>(entry: Entry) -> usize {
            [$($method::<R> as *const c_void),*][entry as usize] as usize
        }
    };
}
clrig::for_each_entry_point!(functions);

/// A route's dispatch table, with 0 in the slots that no entry point has.
pub fn dispatch_table<R: Route>() -> DispatchTable {
    let mut table = [0; SLOTS];
    for &entry in Entry::ALL {
        if let Some(slot) = entry.dispatch_slot() {
            table[slot] = address::<R>(entry);
        }
    }
    table
}
