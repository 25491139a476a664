//! Tests that the simulator's memory grows in proportion to what a program has in flight, and that transfers make no
//! needless copies.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::rig::*;

const LARGE: usize = 16 << 20;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });
thread_local!(static ZEROED: Cell<usize> = const { Cell::new(0) });

/// An allocator that counts the bytes that each thread asks for.
struct Counting;

// SAFETY: every request is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller keeps the same contract as the system's allocator asks for.
        unsafe { System.alloc(layout) }
    }

    /// Zeroed blocks are counted apart, since one costs memory only if the allocator has to clear a block that it
    /// reuses.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ZEROED.set(ZEROED.get() + layout.size());
        // SAFETY: the caller keeps the same contract as the system's allocator asks for.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract as the system's allocator asks for.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocated_by(program: impl FnOnce(&Rig)) -> usize {
    let before = ALLOCATED.get();
    Rig::run(Simulator::builder(), program);
    ALLOCATED.get() - before
}

/// Asserts that 16 times the work allocates less than 32 times the bytes. The slack is for tables that grow by
/// doubling, some of which all the tests share.
#[track_caller]
fn assert_linear(program: fn(&Rig, usize)) {
    let [few, many] = [256, 4096].map(|count| allocated_by(|rig| program(rig, count)));
    assert!(many < 2 * 16 * few, "{few} bytes became {many}");
}

#[test]
fn commands_on_both_sides_of_a_barrier() {
    assert_linear(|rig, count| {
        let (queue, buffer) = (rig.out_of_order(), rig.buffer_with(0, count, NONE));
        let fills = |after: &[Handle]| Vec::from_iter((0..count).map(|at| rig.fill(queue, buffer, at..at + 1, after)));
        let first = fills(&[]);
        enqueue!(rig.enqueue_barrier_with_wait_list(queue) after first);
        let second = fills(&[]);
        fills(&[enqueue!(rig.enqueue_marker_with_wait_list(queue) after second)]);
    });
}

#[test]
fn readers_of_many_ranges_in_one_queue() {
    assert_linear(|rig, count| {
        let (input, output) = (rig.buffer_with(0, count, NONE), rig.buffer_with(0, count, NONE));
        for size in 1..count {
            enqueue!(rig.enqueue_copy_buffer(rig.queue, input, output, 0, 0, size));
        }
    });
}

#[test]
fn unordered_readers_of_many_ranges_and_then_writers() {
    assert_linear(|rig, count| {
        let (queue, input, output) =
            (rig.out_of_order(), rig.buffer_with(0, 2 * count, NONE), rig.buffer_with(0, count * count, NONE));
        for at in 0..count {
            enqueue!(rig.enqueue_copy_buffer(queue, input, output, at, at * count, count));
        }
        enqueue!(rig.enqueue_barrier_with_wait_list(queue));
        for at in 0..count {
            rig.fill(queue, input, at..at + 1, &[]);
        }
    });
}

#[test]
fn producers_that_feed_a_chain() {
    assert_linear(|rig, count| {
        let (queue, parts, total) = (rig.out_of_order(), rig.buffer_with(0, count, NONE), rig.buffer());
        (0..count).fold(rig.fill(queue, total, 0..1, &[]), |last, at| {
            let after = [rig.fill(queue, parts, at..at + 1, &[]), last];
            enqueue!(rig.enqueue_copy_buffer(queue, parts, total, at, 0, 1) after after)
        });
    });
}

#[test]
fn a_chain_through_many_queues() {
    assert_linear(|rig, count| {
        let buffer = rig.buffer();
        (0..count).fold(rig.fill(rig.queue, buffer, 0..4, &[]), |last, _| {
            rig.fill(rig.out_of_order(), buffer, 0..4, &[last])
        });
    });
}

#[test]
fn a_wavefront() {
    assert_linear(|rig, count| {
        let (queue, buffer, side) = (rig.out_of_order(), rig.buffer_with(0, count, NONE), count.isqrt());
        let mut done = Vec::new();
        for tile in 0..count {
            let before = [tile.checked_sub(side), (tile % side > 0).then(|| tile - 1)];
            let after = Vec::from_iter(before.into_iter().flatten().map(|other| done[other]));
            done.push(rig.fill(queue, buffer, tile..tile + 1, &after));
        }
    });
}

#[test]
fn an_untouched_buffer_takes_nothing_from_the_heap() {
    Rig::run(Simulator::builder(), |rig| {
        let before = ZEROED.get();
        rig.buffer_with(0, 1 << 20, NONE);
        assert!(ZEROED.get() - before < 1 << 10);
    });
}

#[test]
fn commands_that_alternate_between_queues() {
    assert_linear(|rig, count| {
        let (queues, buffer, gate) = ([rig.queue, rig.new_queue(0)], rig.buffer(), rig.user_event());
        (0..count).fold(gate, |last, index| rig.fill(queues[index % 2], buffer, 0..4, &[last]));
        ok!(rig.set_user_event_status(gate, CL_COMPLETE));
    });
}

#[test]
fn a_blocking_transfer_makes_no_copy() {
    let (mut own, mut data) = (vec![0u8; LARGE], vec![0u8; LARGE]);
    let allocated = allocated_by(|rig| {
        // A call with a site is the safe API's, whose host memory needs no snapshot either.
        let _site = clrig::raw::CallSite::caller().enter();
        for buffer in
            [rig.buffer_with(0, LARGE, NONE), rig.buffer_with(CL_MEM_USE_HOST_PTR, LARGE, own.as_mut_ptr().cast())]
        {
            enqueue!(rig.enqueue_write_buffer(rig.queue, buffer, CL_TRUE, 0, LARGE, data.as_ptr().cast()));
            enqueue!(rig.enqueue_read_buffer(rig.queue, buffer, CL_TRUE, 0, LARGE, data.as_mut_ptr().cast()));
        }
    });
    assert!(allocated < LARGE / 2, "{allocated} bytes");
}

#[test]
fn uploads_of_one_array_share_one_copy() {
    let data = vec![1u8; LARGE];
    let allocated = allocated_by(|rig| {
        let buffer = rig.buffer_with(0, LARGE, NONE);
        for _ in 0..4 {
            enqueue!(rig.enqueue_write_buffer(rig.queue, buffer, CL_FALSE, 0, LARGE, data.as_ptr().cast()));
        }
        assert_eq!(rig.read(buffer), [0x0101_0101; COUNT]);
    });
    assert!(allocated < 2 * LARGE, "{allocated} bytes");
}

#[test]
fn a_repeated_launch_reuses_its_registers() {
    Rig::run(Simulator::builder(), |rig| {
        let kernel = rig.increment(rig.buffer());
        let [first, .., last] = [(); 6].map(|()| {
            let before = ALLOCATED.get();
            rig.wait(rig.launch(rig.queue, kernel, &[]));
            ALLOCATED.get() - before
        });
        assert!(4 * last < first, "{first} bytes, and then {last}");
    });
}
