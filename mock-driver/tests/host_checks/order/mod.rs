//! Tests of the checks on how the host awaits commands: flushes, callbacks and threads.

mod callbacks;
mod flushes;
mod threads;

use std::sync::Arc;

use clrig::raw::Driver;

use crate::rig::*;

/// The rig's driver, in a form that can be handed to another thread or to a callback. Handles travel as numbers.
#[derive(Clone)]
struct Remote {
    driver: Arc<dyn Driver>,
}

impl Remote {
    fn new(rig: &Rig) -> Self {
        Self { driver: rig.driver.clone() }
    }

    /// Enqueues a fill of these bytes, after the events.
    fn fill(&self, queue: usize, buffer: usize, bytes: std::ops::Range<usize>, after: &[Handle]) {
        let (queue, buffer, count) = (queue as Handle, buffer as Handle, after.len() as u32);
        let (zero, start, size) = (pointer(&0u8), bytes.start, bytes.len());
        let code = call!(self.enqueue_fill_buffer(queue, buffer, zero, 1, start, size, count, list(after), null_mut()));
        assert_eq!(code, CL_SUCCESS);
    }

    fn read(&self, queue: usize, buffer: usize, is_blocking: bool, to: *mut i32) {
        let (queue, buffer, blocking) = (queue as Handle, buffer as Handle, is_blocking.into());
        let code = call!(self.enqueue_read_buffer(queue, buffer, blocking, 0, SIZE, to.cast(), 0, null(), null_mut()));
        assert_eq!(code, CL_SUCCESS);
    }

    fn finish(&self, queue: usize) {
        assert_eq!(call!(self.finish(queue as Handle)), CL_SUCCESS);
    }

    fn flush(&self, queue: usize) {
        assert_eq!(call!(self.flush(queue as Handle)), CL_SUCCESS);
    }
}

type Closure = Box<dyn FnOnce() + Send>;

unsafe extern "system" fn call_closure(_: Handle, closure: Handle) {
    // SAFETY: the closure was boxed for this one call.
    (unsafe { Box::from_raw(closure.cast::<Closure>()) })();
}

fn boxed(closure: impl FnOnce() + Send + 'static) -> Handle {
    Box::into_raw(Box::<Closure>::new(Box::new(closure))).cast()
}

impl Rig {
    pub fn on_complete(&self, event: Handle, closure: impl FnOnce() + Send + 'static) {
        unsafe extern "system" fn on_event(event: Handle, _: cl_int, closure: Handle) {
            // SAFETY: the contract is the same.
            unsafe { call_closure(event, closure) }
        }
        ok!(self.set_event_callback(event, CL_COMPLETE, Some(on_event), boxed(closure)));
    }
}
