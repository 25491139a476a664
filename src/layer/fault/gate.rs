//! Holds a command back behind a user event, which is here called a gate.
//!
//! A gate works on any driver. Completing it late delays the command, and giving it an error status aborts the command.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{mem, ptr};

use crate::layer::inspect::{Handle, query};
use crate::layer::lock;
use crate::raw::sys::*;
use crate::raw::{Argument, Call, Driver};

/// When this many commands are held back, the next enqueue waits for the oldest, as it would if a real queue were full.
const MAX_HELD: usize = 256;

/// A user event that one command waits for.
pub(super) struct Gate {
    event: Handle,
    driver: Arc<dyn Driver>,
}

impl Gate {
    /// Enqueues the command so that it waits for `wait_list` and for a new gate, and gives the gate and the call's
    /// result.
    ///
    /// It gives `None` if the driver refuses. Then either the call is wrong, or its queue is recording and takes no
    /// wait list.
    pub unsafe fn enqueue(
        mut call: Call,
        mut wait_list: Vec<cl_event>,
        driver: &Arc<dyn Driver>,
    ) -> Option<(Self, u64)> {
        // SAFETY: the caller vouches for the arguments, and the longer wait list outlives the call.
        unsafe {
            let queue = call.queue(&**driver)?;
            let context: Handle =
                query(|size, out| driver.get_command_queue_info(queue, CL_QUEUE_CONTEXT, size, out, ptr::null_mut()))?;
            let event = ptr::NonNull::new(driver.create_user_event(context as cl_context, ptr::null_mut()))?.as_ptr();
            wait_list.push(event);
            call.visit(&mut |_, argument| match argument {
                Argument::WaitCount(count) => *count = wait_list.len() as cl_uint,
                Argument::WaitList(list, _) => *list = wait_list.as_ptr(),
                _ => {}
            });
            let gate = Self { event: event as Handle, driver: driver.clone() };
            let (result, status) = call.send_for_status(&**driver);
            if status != CL_SUCCESS {
                gate.open(CL_COMPLETE);
                return None;
            }
            Some((gate, result))
        }
    }

    /// Ends the gate with `status`. `CL_COMPLETE` lets the command run, and an error code aborts it.
    pub fn open(self, status: cl_int) {
        // SAFETY: the gate holds the only reference to its event that is not the driver's own.
        unsafe {
            self.driver.set_user_event_status(self.event as cl_event, status);
            self.driver.release_event(self.event as cl_event);
        }
    }
}

/// The timer threads, each of which will open the gate of one slow command.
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
        // SAFETY: the caller vouches for the arguments.
        let (gate, result) = unsafe { Gate::enqueue(call, call.wait_list()?.to_vec(), driver) }?;
        let mut timers = lock(&self.0);
        timers.retain(|timer| !timer.is_finished());
        timers.push(thread::spawn(move || {
            thread::sleep(delay);
            gate.open(CL_COMPLETE);
        }));
        let oldest = (timers.len() > MAX_HELD).then(|| timers.remove(0));
        drop(timers);
        if let Some(oldest) = oldest {
            join(oldest);
        }
        Some(result)
    }

    /// Waits until every gate has been opened.
    pub fn join(&self) {
        let timers = mem::take(&mut *lock(&self.0));
        for timer in timers {
            join(timer);
        }
    }
}

fn join(timer: JoinHandle<()>) {
    // Opening a gate may run the program's callbacks on the timer's thread. If one of them gets here, that thread must
    // not wait for itself.
    if timer.thread().id() != thread::current().id() {
        // A timer that panicked has already said so, through the panic hook.
        let _ = timer.join();
    }
}
