//! Lets a driver call a Rust closure back, once, without a panic ever unwinding into the driver.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::api::{Api, Reply};
use super::call_site::user_site;
use super::error::Result;
use crate::raw::CallSite;
use crate::raw::dynamic::in_callback;
use crate::raw::sys::*;

/// What the driver holds as a callback's user data: the closure, and where to report its panic.
struct Callback {
    api: Arc<Api>,
    site: CallSite,
    run: Box<dyn FnOnce(*mut c_void, cl_int) + Send>,
}

/// Has the driver call `run` with the object's handle and, for an event, its status.
///
/// # Safety
/// `set` registers [`on_event`] or [`on_destroy`] to be called once, with the pointer that it is given as user data.
#[track_caller]
pub(crate) unsafe fn register(
    api: &Arc<Api>,
    run: impl FnOnce(*mut c_void, cl_int) + Send + 'static,
    set: impl FnOnce(&Api, *mut c_void) -> Reply<cl_int>,
) -> Result<()> {
    let callback = Box::into_raw(Box::new(Callback { api: api.clone(), site: user_site(), run: Box::new(run) }));
    // SAFETY: a driver that refuses a callback never calls it, so the box is still ours.
    api.status(|api| set(api, callback.cast())).inspect_err(|_| drop(unsafe { Box::from_raw(callback) }))
}

/// The C function that a driver calls when an event has ended. It runs the closure and frees it.
pub(crate) unsafe extern "system" fn on_event(object: *mut c_void, status: cl_int, user_data: *mut c_void) {
    in_callback(|| {
        // SAFETY: this is the box that `register` made, and the only call with it.
        let Callback { api, site, run } = *unsafe { Box::from_raw(user_data.cast::<Callback>()) };
        run_caught(&api, site, || run(object, status));
    });
}

/// Runs a callback that was registered at `site`, and turns its panic into a deferred error.
pub(crate) fn run_caught(api: &Api, site: CallSite, run: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(run)) {
        api.defer_panic(panic_message(payload), site);
    }
}

/// The C function that a driver calls when it destroys a context or a memory object.
pub(crate) unsafe extern "system" fn on_destroy(object: *mut c_void, user_data: *mut c_void) {
    // SAFETY: the contract is the same.
    unsafe { on_event(object, CL_COMPLETE, user_data) }
}

fn panic_message(payload: Box<dyn Any + Send>) -> String {
    match payload.downcast::<String>().map_err(|payload| payload.downcast::<&str>()) {
        Ok(message) => *message,
        Err(Ok(message)) => (*message).to_owned(),
        Err(Err(unknown)) => {
            // The payload's destructor could panic again, and that panic would unwind into the driver.
            std::mem::forget(unknown);
            "the panic's payload is not text".to_owned()
        }
    }
}
