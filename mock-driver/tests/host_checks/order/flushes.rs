//! Tests of the check for a host that awaits a command which it has not flushed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use clrig_mock::Grade;

use super::Remote;
use crate::rig::*;

fn flush_unless_bad(rig: &Rig, event: Handle) -> Handle {
    if rig.bad { event } else { rig.flushed(event) }
}

fn spin(rig: &Rig, event: Handle) {
    while rig.status(event) != CL_COMPLETE {}
}

fn fill(rig: &Rig, queue: Handle, after: &[Handle]) -> Handle {
    rig.fill(queue, rig.buffer(), 0..4, after)
}

twins! { "flushes"
    MissingFlush polling |rig| spin(rig, flush_unless_bad(rig, fill(rig, rig.queue, &[])));
    MissingFlush a_flush_that_comes_before_the_command |rig| {
        rig.flushed(fill(rig, rig.queue, &[]));
        spin(rig, flush_unless_bad(rig, fill(rig, rig.queue, &[])));
    };
    MissingFlush polling_behind_another_queue |rig| {
        let first = flush_unless_bad(rig, fill(rig, rig.new_queue(0), &[]));
        spin(rig, rig.flushed(fill(rig, rig.queue, &[first])));
    };
    MissingFlush finishing_only_the_later_queue |rig| {
        fill(rig, rig.queue, &[flush_unless_bad(rig, fill(rig, rig.new_queue(0), &[]))]);
        ok!(rig.finish(rig.queue));
    };
    MissingFlush a_blocking_read_two_queues_away |rig| {
        let first = flush_unless_bad(rig, fill(rig, rig.new_queue(0), &[]));
        fill(rig, rig.queue, &[rig.flushed(fill(rig, rig.out_of_order(), &[first]))]);
        assert_eq!(rig.read(rig.buffer()), ramp(0));
    };
}

legal! {
    each_implicit_flush |rig| {
        let flushes: [fn(&Rig, Handle); 5] = [
            |rig, queue| ok!(rig.finish(queue)),
            |rig, queue| rig.release(queue),
            |rig, queue| rig.wait(fill(rig, queue, &[])),
            |rig, queue| _ = enqueue!(rig.enqueue_write_buffer(queue, rig.buffer(), CL_TRUE, 0, 4, pointer(&0))),
            |rig, queue| _ = enqueue!(rig.enqueue_svm_memcpy(queue, CL_TRUE, rig.svm(0), pointer(&0), 4)),
        ];
        for flush in flushes {
            let queue = rig.out_of_order();
            let filled = fill(rig, queue, &[]);
            flush(rig, queue);
            assert_eq!(rig.status(filled), CL_COMPLETE);
        }
    };
    a_look_before_a_wait |rig| {
        let filled = fill(rig, rig.queue, &[]);
        assert!((0..20).all(|_| rig.status(filled) == CL_QUEUED));
        rig.wait(filled);
    };
    polling_while_more_is_enqueued |rig| {
        let (first, buffer) = (fill(rig, rig.queue, &[]), rig.buffer());
        while rig.status(first) != CL_COMPLETE {
            rig.fill(rig.queue, buffer, 0..4, &[]);
        }
    };
    the_flush_comes_after_the_dependant |rig| {
        let first = fill(rig, rig.new_queue(0), &[]);
        let second = rig.flushed(fill(rig, rig.queue, &[first]));
        rig.flushed(first);
        rig.wait(second);
    };
    one_wait_for_both_queues |rig| {
        let first = fill(rig, rig.new_queue(0), &[]);
        ok!(rig.wait_for_events(2, [fill(rig, rig.queue, &[first]), first].as_ptr()));
    };
    another_thread_flushes |rig| {
        let (other, remote) = (rig.new_queue(0), Remote::new(rig));
        fill(rig, rig.queue, &[fill(rig, other, &[])]);
        let other = other as usize;
        let flusher = thread::spawn(move || {
            thread::sleep(Duration::from_millis(20));
            remote.flush(other);
        });
        ok!(rig.finish(rig.queue));
        flusher.join().unwrap();
    };
    a_callback_and_then_a_wait |rig| {
        let is_called = Arc::new(AtomicBool::new(false));
        let flag = is_called.clone();
        rig.on_complete(fill(rig, rig.queue, &[]), move || flag.store(true, SeqCst));
        ok!(rig.finish(rig.queue));
        assert!(is_called.load(SeqCst));
    };
}

#[test]
fn the_grade_goes_by_the_vendor() {
    for (name, grade) in [("default", Grade::Defect), ("mali", Grade::Defect), ("nvidia", Grade::Hazard)] {
        let rig = Rig::new(profile(name));
        spin(&rig, fill(&rig, rig.queue, &[]));
        assert_eq!(Vec::from_iter(rig.finish().iter().map(|finding| finding.grade())), [grade], "{name}");
    }
}

#[test]
fn the_safe_api_flushes_what_is_polled_or_awaited() -> clrig::Result<()> {
    let simulator = Simulator::builder().deny_all().build();
    let context = simulator.cl().context()?;
    let (queue, other, buffer) = (context.queue()?, context.queue()?, context.buffer::<u32>(4)?);
    assert!(queue.fill(&buffer, 1)?.status()?.has_ended());
    assert_eq!(other.after([queue.fill(&buffer, 2)?]).read(&buffer)?, [2; 4]);
    Ok(())
}
