//! Tests of the deadlock check, which reports a wait that nothing can end.

use std::time::Duration;

use crate::rig::*;

fn set_unless_bad(rig: &Rig, event: Handle) {
    if !rig.bad {
        ok!(rig.set_user_event_status(event, CL_COMPLETE));
    }
}

twins! { "deadlocks"
    Deadlock a_finish_behind_a_user_event |rig| {
        let gate = rig.user_event();
        rig.launch(rig.queue, rig.increment(rig.buffer()), &[gate]);
        set_unless_bad(rig, gate);
        ok!(rig.finish(rig.queue));
    };
    Deadlock a_wait_for_the_user_event_itself |rig| {
        let gate = rig.user_event();
        set_unless_bad(rig, gate);
        rig.wait(gate);
    };
    Deadlock a_blocking_read_behind_another_queue |rig| {
        let (gate, buffer) = (rig.user_event(), rig.buffer());
        let filled = rig.flushed(rig.fill(rig.new_queue(0), buffer, 0..4, &[gate]));
        enqueue!(rig.enqueue_barrier_with_wait_list(rig.queue) after [filled]);
        set_unless_bad(rig, gate);
        rig.read(buffer);
    };
    Deadlock a_user_event_that_is_released_unset |rig| {
        let gate = rig.user_event();
        rig.fill(rig.queue, rig.buffer(), 0..4, &[gate]);
        set_unless_bad(rig, gate);
        rig.release(gate);
        ok!(rig.finish(rig.queue));
    };
    Deadlock polling_behind_a_released_user_event |rig| {
        let gate = rig.user_event();
        let filled = rig.flushed(rig.fill(rig.queue, rig.buffer(), 0..4, &[gate]));
        set_unless_bad(rig, gate);
        rig.release(gate);
        assert!(rig.status(filled) <= CL_COMPLETE);
    };
    Deadlock a_command_that_is_still_waiting_at_the_end |rig| {
        let gate = rig.user_event();
        rig.fill(rig.queue, rig.buffer(), 0..4, &[gate]);
        set_unless_bad(rig, gate);
    };
}

legal! {
    another_thread_sets_the_event |rig| {
        let (gate, buffer) = (rig.user_event(), rig.buffer());
        rig.launch(rig.queue, rig.increment(buffer), &[gate]);
        let other = Remote::new(rig, gate);
        let setter = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(20));
            other.complete();
        });
        assert_eq!(rig.read(buffer), ramp(1));
        setter.join().unwrap();
    };
    a_callback_sets_the_event |rig| {
        let (gate, buffer) = (rig.user_event(), rig.buffer());
        let filled = rig.fill(rig.new_queue(0), buffer, 0..SIZE, &[]);
        let other = Box::into_raw(Box::new(Remote::new(rig, gate)));
        ok!(rig.set_event_callback(filled, CL_COMPLETE, Some(complete_later), other.cast()));
        rig.flushed(filled);
        // Only the callback orders the kernel after the fill.
        rig.launch(rig.queue, rig.increment(buffer), &[gate]);
        assert_eq!(rig.read(buffer), [1; COUNT]);
    };
}

/// A user event with its driver, in a form that can be handed to another thread or to a callback.
struct Remote {
    driver: std::sync::Arc<dyn clrig::raw::Driver>,
    event: usize,
}

impl Remote {
    fn new(rig: &Rig, event: Handle) -> Self {
        Self { driver: rig.driver.clone(), event: event as usize }
    }

    fn complete(self) {
        assert_eq!(call!(self.set_user_event_status(self.event as Handle, CL_COMPLETE)), CL_SUCCESS);
    }
}

unsafe extern "system" fn complete_later(_: Handle, _: cl_int, remote: Handle) {
    // SAFETY: the `Remote` was boxed for this one call.
    unsafe { Box::from_raw(remote.cast::<Remote>()) }.complete();
}
