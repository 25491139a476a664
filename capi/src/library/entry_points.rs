//! Generates a C function for every entry point from the table, and puts those functions in dispatch tables.

use std::panic::{self, AssertUnwindSafe};

use clrig::raw::sys::*;
use clrig::raw::{Call, Entry, ErrorCode, Word};

use super::{journal, process};

/// The number of slots that `cl_icd_dispatch` has in OpenCL 3.1.
pub const SLOTS: usize = 150;

/// The addresses of functions in the order of `cl_icd_dispatch`, through which a loader calls a driver or a layer.
pub type DispatchTable = [usize; SLOTS];

/// One of the ways in which C calls enter this library: as an ICD, as a loader's layer, or by a function's own name.
pub trait Route {
    /// Hands the call to the driver that serves this route, and gives its result.
    ///
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    unsafe fn send(call: Call) -> u64;
}

/// Sends a call from C down a route. A panic must not unwind into C, so it is reported and the call fails.
///
/// # Safety
/// The requirements are those of [`Route::send`].
pub unsafe fn enter<R: Route>(call: Call) -> u64 {
    let sent = panic::catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: the caller vouches for the arguments.
        let result = unsafe { R::send(call) };
        process::flush_trace();
        result
    }));
    sent.unwrap_or_else(|_| {
        journal::internal_error(call.entry().name());
        // SAFETY: the caller vouches for the arguments.
        unsafe { call.fail(ErrorCode(CL_OUT_OF_HOST_MEMORY)) }
    })
}

macro_rules! functions {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        $(unsafe extern "system" fn $method<R: Route>($($arg: $ty),*) -> $ret {
            // SAFETY: the C caller vouches for the arguments.
            Word::from_word(unsafe { enter::<R>(Call::$Entry { $($arg),* }) })
        })*

        /// Gives the address of the C function that sends calls of `entry` down the route `R`.
        pub fn address<R: Route>(entry: Entry) -> usize {
            [$($method::<R> as *const c_void),*][entry as usize] as usize
        }
    };
}
clrig::for_each_entry_point!(functions);

/// Gives a route's dispatch table, with 0 in each slot that belongs to no entry point.
pub fn dispatch_table<R: Route>() -> DispatchTable {
    let mut table = [0; SLOTS];
    for &entry in Entry::ALL {
        if let Some(slot) = entry.dispatch_slot() {
            table[slot] = address::<R>(entry);
        }
    }
    table
}
