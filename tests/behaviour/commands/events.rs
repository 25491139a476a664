//! Events, callbacks and the order of commands.

use std::sync::mpsc::{self, RecvTimeoutError};

use clrig::raw::sys::*;
use clrig::{Cl, CommandType, Context, DeviceType, Error, Event, QueueFlags, Result, Status};

use crate::drivers::*;

on_both_drivers!(
    a_user_event_holds_back_a_command,
    a_wait_list_orders_two_queues,
    wait_lists_order_an_out_of_order_queue,
    a_barrier_orders_an_out_of_order_queue,
    a_marker_ends_after_the_commands_before_it,
    profiled_times_are_in_order,
    times_need_a_profiling_queue,
    a_callback_runs_with_no_further_call,
    a_panic_in_a_callback_becomes_a_deferred_error,
    an_error_reaches_waiters,
    waiting_for_all_goes_past_an_error_and_gives_it,
    a_dropped_user_event_fails_instead_of_blocking,
    all_devices_of_a_context_share_its_memory,
    an_event_of_another_context_is_refused,
);

fn a_user_event_holds_back_a_command(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, gate) = (context.buffer::<i32>(1)?, context.user_event()?);
    assert_eq!((gate.status()?, gate.command_type()?), (Status::Submitted, CommandType::USER));
    let fill = queue.after([&gate]).fill(&buffer, 1)?;
    queue.flush()?;
    assert!(matches!(fill.status()?, Status::Queued | Status::Submitted));
    gate.complete()?;
    fill.wait()?;
    assert_eq!(fill.status()?, Status::Complete);
    Ok(())
}

fn a_wait_list_orders_two_queues(cl: &Cl) -> Result<()> {
    let (context, first) = context_and_queue(cl)?;
    let buffer = context.buffer::<i32>(2)?;
    let upload = first.write_async(&buffer, vec![1, 2])?;
    assert_eq!(context.queue()?.after([&upload]).read(&buffer)?, [1, 2]);
    Ok(())
}

fn wait_lists_order_an_out_of_order_queue(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let queue = context.queue_with(context.device(), QueueFlags::OUT_OF_ORDER)?;
    let buffer = context.buffer::<i32>(2)?;
    let fills = [queue.fill(buffer.slice(..1), 1)?, queue.fill(buffer.slice(1..), 2)?];
    let added = queue.after(&fills).launch(&kernel(&context, ADD)?, 2, (&buffer, 10))?;
    assert_eq!(queue.after([added]).read(&buffer)?, [11, 12]);
    Ok(())
}

fn a_barrier_orders_an_out_of_order_queue(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let queue = context.queue_with(context.device(), QueueFlags::OUT_OF_ORDER)?;
    let buffer = context.buffer::<i32>(1)?;
    queue.fill(&buffer, 1)?;
    assert_eq!(queue.barrier()?.command_type()?, CommandType::BARRIER);
    assert_eq!(queue.read(&buffer)?, [1]);
    Ok(())
}

fn a_marker_ends_after_the_commands_before_it(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let fill = queue.fill(&context.buffer::<i32>(1)?, 1)?;
    let marker = queue.marker()?;
    marker.wait()?;
    assert_eq!((fill.status()?, marker.command_type()?), (Status::Complete, CommandType::MARKER));
    Ok(())
}

fn profiled_times_are_in_order(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let queue = context.queue_with(context.device(), QueueFlags::PROFILING)?;
    let launch = queue.launch(&kernel(&context, ADD)?, 64, (&context.buffer_from(&count_to(64))?, 1))?;
    queue.finish()?;
    let times =
        [launch.queued_at()?, launch.submitted_at()?, launch.started_at()?, launch.ended_at()?, launch.completed_at()?];
    assert!(times.is_sorted() && times[0] < times[4], "{times:?}");
    assert_eq!(launch.duration()?.as_nanos(), u128::from(times[3] - times[2]));
    Ok(())
}

fn times_need_a_profiling_queue(cl: &Cl) -> Result<()> {
    let marker = cl.context()?.queue()?.marker()?;
    marker.wait()?;
    assert_fails(marker.duration(), CL_PROFILING_INFO_NOT_AVAILABLE);
    Ok(())
}

fn a_callback_runs_with_no_further_call(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (sender, outcomes) = mpsc::channel();
    queue.fill(&context.buffer::<i32>(1)?, 1)?.on_complete(move |outcome| sender.send(outcome).unwrap())?;
    outcomes.recv_timeout(PATIENCE).unwrap()
}

fn a_panic_in_a_callback_becomes_a_deferred_error(cl: &Cl) -> Result<()> {
    let gate = cl.context()?.user_event()?;
    gate.on_complete(|_| panic!("callback {}", 7))?;
    gate.complete()?;
    let deferred = (0..PATIENCE.as_millis()).find_map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        cl.take_deferred_errors().pop()
    });
    assert_eq!(deferred.unwrap().to_string(), "a callback panicked: callback 7");
    Ok(())
}

fn an_error_reaches_waiters(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, gate) = (context.buffer_from(&[1])?, context.user_event()?);
    let (event, download) = (gate.clone(), queue.after([&gate]).read_async(&buffer)?);
    gate.fail(CL_OUT_OF_RESOURCES)?;
    assert_eq!(event.wait().unwrap_err().to_string(), "the command ended with CL_OUT_OF_RESOURCES");
    assert_eq!(event.status()?, Status::Failed(CL_OUT_OF_RESOURCES.into()));
    let download = download.wait();
    assert!(matches!(download, Err(Error::Command { .. })), "{download:?}");
    Ok(())
}

/// This runs on the simulator alone: the specification asks for these callbacks, but PoCL 3.1 never makes them.
#[test]
fn an_error_runs_each_callback_once_and_frees_it() -> Result<()> {
    let simulator = clrig_mock::Simulator::new();
    let (context, queue) = context_and_queue(&simulator.cl())?;
    let (buffer, gate) = (context.buffer::<i32>(1)?, context.user_event()?);
    let fill = queue.after([&gate]).fill(&buffer, 1)?;
    let (sender, outcomes) = mpsc::channel();
    for event in [&*gate, &fill, &fill] {
        let sender = sender.clone();
        event.on_complete(move |outcome| sender.send(outcome).unwrap())?;
    }
    drop(sender);
    gate.fail(CL_OUT_OF_RESOURCES)?;
    assert!(fill.wait().is_err());
    for _ in 0..3 {
        let outcome = outcomes.recv_timeout(PATIENCE).unwrap();
        assert!(matches!(outcome, Err(Error::Command { .. })), "{outcome:?}");
    }
    assert_eq!(outcomes.recv_timeout(PATIENCE).unwrap_err(), RecvTimeoutError::Disconnected);
    Ok(())
}

fn a_dropped_user_event_fails_instead_of_blocking(cl: &Cl) -> Result<()> {
    let event = cl.context()?.user_event()?.clone();
    assert_fails(event.wait(), CL_INVALID_EVENT);
    Ok(())
}

/// CI gives PoCL two devices with `POCL_DEVICES="pthread pthread"`.
fn all_devices_of_a_context_share_its_memory(cl: &Cl) -> Result<()> {
    let devices = cl.device()?.platform().devices(DeviceType::ALL)?;
    let context = Context::new(&devices)?;
    let (add, buffer) = (kernel(&context, ADD)?, context.buffer_from(&[0])?);
    let mut last = None;
    for device in context.devices() {
        last = Some(context.queue_with(device, QueueFlags::empty())?.after(last).launch(&add, 1, (&buffer, 1))?);
    }
    assert_eq!(context.queue()?.after(last).read(&buffer)?, [devices.len() as i32]);
    assert_eq!(add.program().binaries()?.len(), devices.len());
    Ok(())
}

fn an_event_of_another_context_is_refused(cl: &Cl) -> Result<()> {
    assert_fails(cl.context()?.queue()?.after([&cl.context()?.user_event()?]).marker(), CL_INVALID_CONTEXT);
    Ok(())
}

fn waiting_for_all_goes_past_an_error_and_gives_it(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let gate = context.user_event()?;
    let events = [(*gate).clone(), queue.fill(&context.buffer::<i32>(1)?, 1)?];
    gate.fail(CL_OUT_OF_RESOURCES)?;
    assert!(Event::wait_all(&events).unwrap_err().is_out_of_memory());
    assert_eq!(events[1].status()?, Status::Complete);
    assert!(!context.buffer::<i32>(usize::MAX).unwrap_err().is_out_of_memory());
    Ok(())
}
