//! Awaiting events and transfers, and cancelling that.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use clrig::layer::{Fault, Faults, Trace};
use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig::{Cl, Error, ImageFormat, Result};
use clrig_mock::{Kind, Simulator};
use futures_executor::block_on;

use crate::drivers::*;

on_both_drivers!(
    events_and_transfers_are_awaited,
    tasks_on_many_threads_wait_for_each_other,
    only_the_latest_waker_is_woken,
    a_command_that_fails_while_it_is_awaited_gives_its_error,
    a_callback_is_told_of_a_failure_that_comes_later,
    injected_failures_and_delays_reach_the_task,
    a_refused_callback_is_an_error,
    a_cancelled_future_lets_go_of_its_task_and_the_command_goes_on,
    a_transfer_is_given_back_once,
    awaiting_orders_the_commands_of_two_queues,
);

/// A task that tells of each time that it is woken.
struct Task(mpsc::Sender<()>);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

/// Polls the future once as a task of its own, and demands that it is pending. The channel that it gives has a message
/// when that task is woken, and is closed when nothing holds the task any more.
fn start(future: &mut (impl Future + Unpin)) -> mpsc::Receiver<()> {
    let (sender, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Task(sender)));
    assert!(Pin::new(future).poll(&mut Context::from_waker(&waker)).is_pending());
    woken
}

/// Gives the output of a future whose task has been woken.
fn finish<F: Future + Unpin>(mut future: F, woken: &mpsc::Receiver<()>) -> F::Output {
    woken.recv_timeout(PATIENCE).unwrap();
    match Pin::new(&mut future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("the task was woken before the command had ended"),
    }
}

fn events_and_transfers_are_awaited(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, image) = (context.buffer::<i32>(3)?, context.image_from(ImageFormat::RGBA8, [2, 1], &[5u32, 6])?);
    block_on(async {
        assert_eq!(queue.write_async(&buffer, vec![1, 2, 3])?.await?, [1, 2, 3]);
        let launch = queue.launch(&kernel(&context, ADD)?, 3, (&buffer, 10))?;
        (&launch).await?;
        launch.await?;
        assert_eq!(queue.read_async(&buffer)?.await?, [11, 12, 13]);
        assert_eq!(queue.read_image_async(&image)?.await?, [5, 6]);
        Ok(())
    })
}

fn tasks_on_many_threads_wait_for_each_other(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_time().build().unwrap();
    let (first, mut downloads) = (context.user_event()?, Vec::new());
    let mut turn = first.clone();
    for value in 0..20 {
        let (queue, buffer, next) = (context.queue()?, context.buffer_from(&[value])?, context.user_event()?);
        let mine = std::mem::replace(&mut turn, next.clone());
        downloads.push(runtime.spawn(queue.after([&mine]).read_async(&buffer)?));
        runtime.spawn(async move { mine.await.and_then(|()| next.complete()).unwrap() });
    }
    runtime.block_on(async {
        assert!(tokio::time::timeout(Duration::from_millis(1), &turn).await.is_err());
        first.complete()?;
        for (download, value) in downloads.into_iter().zip(0..) {
            assert_eq!(download.await.unwrap()?, [value]);
        }
        turn.await
    })
}

fn only_the_latest_waker_is_woken(cl: &Cl) -> Result<()> {
    let gate = cl.context()?.user_event()?;
    let mut future = (&gate).into_future();
    let (earlier, latest) = (start(&mut future), start(&mut future));
    gate.complete()?;
    finish(future, &latest)?;
    assert_eq!(earlier.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    Ok(())
}

fn a_command_that_fails_while_it_is_awaited_gives_its_error(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, gate) = (context.buffer_from(&[1])?, context.user_event()?);
    let mut fill = queue.after([&gate]).fill(&buffer, 2)?.into_future();
    let mut download = context.queue()?.after([&gate]).read_async(&buffer)?;
    let woken = [start(&mut fill), start(&mut download)];
    gate.fail(CL_OUT_OF_RESOURCES)?;
    assert!(matches!(finish(fill, &woken[0]), Err(Error::Command { .. })));
    assert!(matches!(finish(download, &woken[1]), Err(Error::Command { .. })));
    // The program has seen the failure, so the queue does not tell of it again.
    queue.finish()
}

fn a_callback_is_told_of_a_failure_that_comes_later(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let ((sender, outcomes), gate) = (mpsc::channel(), context.user_event()?);
    queue.after([&gate]).marker()?.on_complete(move |outcome| sender.send(outcome).unwrap())?;
    drop(queue);
    gate.fail(CL_OUT_OF_RESOURCES)?;
    assert!(matches!(outcomes.recv_timeout(PATIENCE).unwrap(), Err(Error::Command { .. })));
    Ok(())
}

fn injected_failures_and_delays_reach_the_task(cl: &Cl) -> Result<()> {
    let faults = Faults::new()
        .with(Fault::on(Entry::EnqueueFillBuffer).abort())
        .with(Fault::on(Entry::EnqueueReadBuffer).slow(Duration::from_millis(5)));
    let (context, queue) = context_and_queue(&Cl::new(faults.over(cl.driver().clone())))?;
    let buffer = context.buffer_from(&[1])?;
    block_on(async {
        assert_fails(queue.fill(&buffer, 2)?.await, CL_OUT_OF_RESOURCES);
        assert_eq!(queue.read_async(&buffer)?.await?, [1]);
        queue.fill(&buffer, 2)?;
        assert_fails(queue.read_async(&buffer)?.await, CL_OUT_OF_RESOURCES);
        Ok(())
    })
}

fn a_refused_callback_is_an_error(cl: &Cl) -> Result<()> {
    let faults = Faults::new().with(Fault::on(Entry::SetEventCallback).code(CL_OUT_OF_HOST_MEMORY));
    let gate = Cl::new(faults.over(cl.driver().clone())).context()?.user_event()?;
    assert_fails(block_on((&gate).into_future()), CL_OUT_OF_HOST_MEMORY);
    gate.complete()
}

fn a_cancelled_future_lets_go_of_its_task_and_the_command_goes_on(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (buffer, gate) = (context.buffer::<i32>(3)?, context.user_event()?);
    let held = queue.after([&gate]);
    drop(held.write_async(buffer.slice(..1), vec![1])?);
    let mut upload = held.write_async(buffer.slice(1..2), vec![2])?;
    let mut fill = held.fill(buffer.slice(2..), 3)?.into_future();
    let mut download = held.read_async(&buffer)?;
    let tasks = [start(&mut upload), start(&mut fill), start(&mut download)];
    drop((upload, fill, download));
    for woken in tasks {
        assert_eq!(woken.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    }
    gate.complete()?;
    assert_eq!(block_on(queue.read_async(&buffer)?)?, [1, 2, 3]);
    Ok(())
}

fn a_transfer_is_given_back_once(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let mut download = queue.read_async(&context.buffer_from(&[1])?)?;
    assert_eq!(block_on(&mut download)?, [1]);
    assert_fails(download.wait(), CL_INVALID_OPERATION);
    Ok(())
}

fn awaiting_orders_the_commands_of_two_queues(cl: &Cl) -> Result<()> {
    let trace = Trace::new();
    let (context, queue) = context_and_queue(&Cl::new(trace.over(cl.driver().clone())))?;
    let (buffer, other) = (context.buffer::<i32>(1)?, context.queue()?);
    block_on(queue.fill(&buffer, 4)?.into_future())?;
    assert_eq!(block_on(other.read_async(&buffer)?)?, [4]);
    assert_eq!(trace.count(Entry::WaitForEvents) + trace.count(Entry::Finish), 0);
    Ok(())
}

#[test]
fn a_forgotten_future_keeps_its_memory_for_the_driver() -> Result<()> {
    let simulator = Simulator::new();
    let (context, queue) = context_and_queue(&simulator.cl())?;
    let (buffer, gate) = (context.buffer::<i32>(2)?, context.user_event()?);
    let mut upload = queue.after([&gate]).write_async(&buffer, vec![1, 2])?;
    let woken = start(&mut upload);
    std::mem::forget(upload);
    gate.complete()?;
    woken.recv_timeout(PATIENCE).unwrap();
    assert_eq!(queue.read(&buffer)?, [1, 2]);
    simulator.allow(Kind::Leak);
    Ok(())
}

#[test]
fn a_future_that_can_never_finish_is_reported_at_its_line() -> Result<()> {
    let simulator = Simulator::builder().deadlock_timeout(Duration::from_millis(50)).build();
    let (context, queue) = context_and_queue(&simulator.cl())?;
    let gate = context.user_event()?;
    let held = queue.after([&gate]).marker()?;
    let (outcome, line) = (block_on(async { (&held).await }), line!());
    assert!(matches!(outcome, Err(Error::Command { .. })));
    let report = simulator.expect(Kind::Deadlock).to_string();
    assert!(report.contains(&format!("{}:{line}", file!())), "{report}");
    drop(gate);
    assert!(simulator.take_findings().is_empty());
    Ok(())
}
