//! Holds a command back behind a user event, which is how any driver can be made to delay it or end it in an error.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{mem, ptr};

use crate::layer::inspect::{Handle, query};
use crate::layer::lock;
use crate::raw::sys::*;
use crate::raw::{Call, Driver, ErrorCode};

/// A user event that one command waits for.
struct Gate {
    event: Handle,
    driver: Arc<dyn Driver>,
}

impl Gate {
    /// Enqueues the command behind a new gate. `None` if its queue or wait list is wrong, which the driver will say.
    unsafe fn enqueue(mut call: Call, driver: &Arc<dyn Driver>) -> Option<(Self, u64)> {
        let queue = call.argument::<cl_command_queue>("command_queue")?;
        // SAFETY: the caller vouches for the arguments, and the longer wait list outlives the call.
        unsafe {
            let mut wait_list = call.wait_list()?.to_vec();
            let context: Handle =
                query(|size, out| driver.get_command_queue_info(queue, CL_QUEUE_CONTEXT, size, out, ptr::null_mut()))?;
            let event = ptr::NonNull::new(driver.create_user_event(context as cl_context, ptr::null_mut()))?.as_ptr();
            wait_list.push(event);
            *call.argument_mut("num_events_in_wait_list")? = wait_list.len() as cl_uint;
            *call.argument_mut("event_wait_list")? = wait_list.as_ptr();
            Some((Self { event: event as Handle, driver: driver.clone() }, call.send(&**driver)))
        }
    }

    fn open(self, status: cl_int) {
        // SAFETY: the gate holds the only reference to its event that is not the driver's own.
        unsafe {
            self.driver.set_user_event_status(self.event as cl_event, status);
            self.driver.release_event(self.event as cl_event);
        }
    }
}

/// Enqueues a non-blocking command so that it ends in an error without running.
pub(super) unsafe fn abort(call: Call, code: ErrorCode, driver: &Arc<dyn Driver>) -> Option<u64> {
    // SAFETY: the caller vouches for the arguments.
    let (gate, result) = unsafe { Gate::enqueue(call, driver) }?;
    gate.open(code.0);
    Some(result)
}

/// The timers that will open gates.
#[derive(Default)]
pub(super) struct Gates(Mutex<Vec<JoinHandle<()>>>);

impl Gates {
    /// Enqueues a command so that it starts no sooner than `delay` from now.
    pub unsafe fn delay(&self, call: Call, delay: Duration, driver: &Arc<dyn Driver>) -> Option<u64> {
        if call.is_blocking() {
            thread::sleep(delay);
            // SAFETY: the caller vouches for the arguments.
            return Some(unsafe { call.send(&**driver) });
        }
        // SAFETY: as above.
        let (gate, result) = unsafe { Gate::enqueue(call, driver) }?;
        let mut timers = lock(&self.0);
        timers.retain(|timer| !timer.is_finished());
        timers.push(thread::spawn(move || {
            thread::sleep(delay);
            gate.open(CL_COMPLETE);
        }));
        Some(result)
    }

    pub fn join(&self) {
        let timers = mem::take(&mut *lock(&self.0));
        for timer in timers {
            // A timer that panicked has already said so, through the panic hook.
            let _ = timer.join();
        }
    }
}
