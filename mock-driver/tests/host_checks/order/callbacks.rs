//! Tests of the check on what a callback calls.

use std::sync::mpsc;

use clrig_mock::Grade;

use super::{Remote, boxed, call_closure};
use crate::rig::*;

/// Runs `body` in the callback of a command, with a queue of its own and a buffer, and then waits for that queue.
fn in_callback(rig: &Rig, body: impl FnOnce(Remote, usize, usize) + Send + 'static) {
    let (remote, queue, buffer) = (Remote::new(rig), rig.new_queue(0) as usize, rig.buffer() as usize);
    let (called, was_called) = mpsc::channel();
    let filled = rig.flushed(rig.fill(rig.queue, rig.buffer(), 0..4, &[]));
    rig.on_complete(filled, move || {
        body(remote, queue, buffer);
        called.send(()).unwrap();
    });
    was_called.recv().unwrap();
    ok!(rig.finish(queue as Handle));
}

twins! { "callbacks"
    BlockingCallback a_finish |rig| {
        let bad = rig.bad;
        in_callback(rig, move |remote, queue, buffer| {
            remote.fill(queue, buffer, 0..4, &[]);
            if bad { remote.finish(queue) } else { remote.flush(queue) }
        });
    };
    BlockingCallback a_blocking_read |rig| {
        let (bad, mut target) = (rig.bad, ramp(9));
        let address = target.as_mut_ptr() as usize;
        in_callback(rig, move |remote, queue, buffer| remote.read(queue, buffer, bad, address as *mut i32));
        assert_eq!(target, ramp(0));
    };
    BlockingCallback a_build_without_a_callback_of_its_own |rig| {
        unsafe extern "system" fn ignore(_: Handle, _: Handle) {}
        let (bad, program) = (rig.bad, rig.source("kernel void k() {}") as usize);
        in_callback(rig, move |remote, _, _| {
            let notify = if bad { None } else { Some(ignore as unsafe extern "system" fn(Handle, Handle)) };
            assert_eq!(call!(remote.build_program(program as Handle, 0, null(), null(), notify, NONE)), CL_SUCCESS);
        });
    };
    BlockingCallback a_finish_in_a_destructor |rig| {
        let (remote, bad, queue, doomed) = (Remote::new(rig), rig.bad, rig.queue as usize, rig.buffer());
        let (called, was_called) = mpsc::channel();
        rig.fill(rig.queue, rig.buffer(), 0..4, &[]);
        let destructor = boxed(move || {
            if bad { remote.finish(queue) } else { remote.flush(queue) }
            called.send(()).unwrap();
        });
        ok!(rig.set_mem_object_destructor_callback(doomed, Some(call_closure), destructor));
        rig.release(doomed);
        was_called.recv().unwrap();
    };
}

#[test]
fn a_wait_with_nothing_to_wait_for_is_a_hazard() {
    let rig = Rig::new(Simulator::builder());
    in_callback(&rig, |remote, queue, _| remote.finish(queue));
    assert_eq!(Vec::from_iter(rig.finish().iter().map(|finding| finding.grade())), [Grade::Hazard]);
}

legal! {
    another_thread_may_block_while_a_callback_runs |rig| {
        in_callback(rig, |remote, queue, _| std::thread::spawn(move || remote.finish(queue)).join().unwrap());
    };
}
