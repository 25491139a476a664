//! Empty memory and empty launches, which need no guard.

use clrig::raw::sys::*;
use clrig::{Buffer, Cl, Error, Event, Grid, Local, MemFlags, MigrateFlags, NdRange, Queue, QueueFlags, Result};
use clrig_mock::{DeviceProfile, Kind, Simulator};
use futures_executor::block_on;

use crate::drivers::*;

on_both_drivers!(
    every_command_takes_an_empty_buffer,
    every_command_takes_empty_shared_memory,
    code_without_guards_runs_on_no_elements,
    an_empty_launch_runs_nothing_but_is_checked,
    an_empty_command_keeps_its_place,
    an_empty_map_tells_of_an_earlier_failure,
);

const SUM: &str = "kernel void k(global const int *in, uint len, global int *sum, local int *tile) {
    *sum = 0;
    for (global const int *end = in + len; in != end; in++) *sum += *in;
}";

fn every_command_takes_an_empty_buffer(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (full, sum) = (context.buffer_from(&[1, 2, 3])?, context.buffer::<i32>(1)?);
    let (add_up, row) = (kernel(&context, SUM)?, Grid::rows(0));
    for empty in [
        context.buffer::<i32>(0)?,
        context.buffer_from(&[])?,
        context.allocator(MemFlags::READ_ONLY).buffer_over(Vec::new())?,
        context.buffer::<[u8; 3]>(0)?.cast()?,
        context.buffer(0)?.sub_buffer(..)?,
        full.sub_buffer(1..1)?,
        full.sub_buffer(3..)?,
    ] {
        assert_eq!((empty.len(), empty.is_empty(), empty.size()?), (0, true, 0));
        queue.write(&empty, &[])?;
        queue.fill(&empty, 9)?;
        queue.copy(&empty, full.slice(3..))?;
        queue.copy(&empty, &empty)?;
        queue.migrate(&[&empty], MigrateFlags::empty())?;
        queue.migrate(&[], MigrateFlags::empty())?;
        queue.write_rect((&empty, row), (&[], row), [0, 4])?;
        queue.copy_rect((&empty, row), (&full, Grid::rows(3)), [0, 1])?;
        queue.read_rect((&empty, row), (&mut [], row), [0, 4])?;
        assert_eq!(queue.read(&empty)?, [0; 0]);
        assert_eq!(queue.write_async(&empty, Vec::new())?.wait()?, [0; 0]);
        assert_eq!(block_on(queue.read_async(empty.slice(..))?)?, [0; 0]);
        assert_eq!(queue.map(&empty)?.len() + queue.map_mut(&empty)?.len() + queue.map_discard(&empty)?.len(), 0);
        assert_fails(queue.write(&empty, &[1]), CL_INVALID_VALUE);
        assert_fails(queue.read(empty.slice(..1)), CL_INVALID_VALUE);
        queue.launch(&add_up, 1, (&empty, 0u32, &sum, Local::<i32>::new(0)))?;
        assert_eq!(queue.read(&sum)?, [0]);
    }
    assert_eq!(queue.read(&full)?, [1, 2, 3]);
    Ok(())
}

fn every_command_takes_empty_shared_memory(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (add_up, sum) = (kernel(&context, SUM)?, context.buffer::<i32>(1)?);
    for empty in [context.svm::<i32>(0)?, context.svm(3)?.view(3..)?, context.svm::<u8>(3)?.view(1..1)?.cast()?] {
        assert!(empty.is_empty());
        queue.write(&empty, &[])?;
        queue.fill(&empty, 9)?;
        queue.copy(&empty, &empty)?;
        queue.migrate_svm(&empty, MigrateFlags::empty())?;
        assert_eq!(queue.read(&empty)?.len() + queue.map_mut(&empty)?.len(), 0);
        add_up.set_indirect(&[&empty])?;
        queue.launch(&add_up, 1, (&empty, 0u32, &sum, Local::<i32>::new(0)))?;
        assert_eq!(queue.read(&sum)?, [0]);
    }
    Ok(())
}

fn code_without_guards_runs_on_no_elements(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let add = kernel(&context, ADD)?;
    for values in [vec![], vec![1]] {
        let (buffer, len) = (context.buffer_from(&values)?, values.len());
        for range in [len.into(), NdRange::covering(len, 1), NdRange::new(len).local(len), NdRange::new([len, 1])] {
            queue.launch(&add, range, (&buffer, 10))?;
        }
        assert_eq!(queue.read(&buffer)?, values.iter().map(|value| value + 40).collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn every_built_in_device_runs_on_no_elements() -> Result<()> {
    for profile in DeviceProfile::built_in() {
        let simulator = Simulator::builder().profile(profile).build();
        code_without_guards_runs_on_no_elements(&simulator.cl())?;
        every_command_takes_an_empty_buffer(&simulator.cl())?;
    }
    Ok(())
}

fn an_empty_launch_runs_nothing_but_is_checked(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (add, buffer) = (kernel(&context, ADD)?, context.buffer_from(&[1])?);
    queue.launch(&add, [1, 0, 1], (&buffer, 1))?;
    queue.launch(&add, NdRange::covering([0, 5], [64, 2]), (&buffer, 1))?;
    assert_eq!(queue.read(&buffer)?, [1]);
    assert!(matches!(queue.launch(&add, 0, (&buffer, 1.0)), Err(Error::Argument { index: 1, .. })));
    assert!(matches!(queue.launch(&add, 0, (&context.buffer::<f32>(0)?, 1)), Err(Error::Argument { index: 0, .. })));
    assert_fails(queue.launch(&add, NdRange::new(0).local([1, 1]), (&buffer, 1)), CL_INVALID_WORK_DIMENSION);
    Ok(())
}

fn empty_launch(queue: &Queue) -> Result<Event> {
    queue.launch(&kernel(queue.context(), ADD)?, 0, (&queue.context().buffer::<i32>(0)?, 1))
}

fn an_empty_command_keeps_its_place(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, gate, open) = (context.buffer::<i32>(1)?, context.user_event()?, context.user_event()?);
    queue.after([&gate]).fill(&buffer, 7)?;
    // The first waits for the fill through the order of its queue, and the second through its wait list.
    let first = empty_launch(&queue.after([&open]))?;
    let second = empty_launch(&context.queue()?.after([&first]))?;
    open.complete()?;
    assert!(!first.status()?.has_ended() && !second.status()?.has_ended());
    gate.complete()?;
    assert_eq!(context.queue()?.after([&second]).read(&buffer)?, [7]);
    Ok(())
}

/// A real driver may run such a queue in order, as NVIDIA's does, and would then wait for ever.
#[clrig_mock::test]
fn an_empty_command_waits_for_no_more_than_a_full_one(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let queue = context.queue_with(context.device(), QueueFlags::OUT_OF_ORDER)?;
    let (buffer, gate) = (context.buffer::<i32>(1)?, context.user_event()?);
    queue.after([&gate]).fill(&buffer, 7)?;
    empty_launch(&queue)?.wait()?;
    queue.barrier()?;
    let behind_the_barrier = empty_launch(&queue)?;
    assert!(!behind_the_barrier.status()?.has_ended());
    gate.complete()?;
    queue.finish()
}

fn an_empty_map_tells_of_an_earlier_failure(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let gate = context.user_event()?;
    queue.after([&gate]).fill(&context.buffer(1)?, 7)?;
    gate.fail(CL_OUT_OF_RESOURCES)?;
    assert!(matches!(queue.map(&context.buffer::<i32>(0)?), Err(Error::Command { .. })));
    queue.finish()
}

#[test]
fn a_kernel_that_touches_empty_memory_is_found_out() -> Result<()> {
    let simulator = Simulator::new();
    let (context, queue) = context_and_queue(&simulator.cl())?;
    let buffers: [Buffer<u8>; 2] = [context.buffer(0)?, context.buffer_from(&[1, 2])?.sub_buffer(..0)?];
    for (buffer, body) in buffers.iter().zip(["*x = 1;", "x[0] += 2;"]) {
        queue.launch(&kernel(&context, &format!("kernel void k(global uchar *x) {{ {body} }}"))?, 1, (buffer,))?;
        _ = queue.finish();
        assert!(simulator.expect(Kind::NullPointer).is_defect());
    }
    queue.launch(&kernel(&context, "kernel void k(local int *x) { *x = 1; }")?, 1, (Local::<i32>::new(0),))?;
    _ = queue.finish();
    assert!(simulator.expect(Kind::OutOfBounds).is_defect());
    Ok(())
}
