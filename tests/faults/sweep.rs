//! The sweep, which runs a program many times and fails each of its calls in turn.

use std::process::Command;
use std::time::Duration;
use std::{env, mem, thread};

use clrig::Cl;
use clrig::layer::Trace;
use clrig::raw::Entry;
use clrig_mock::{Simulator, Sweep, for_each_fault_point};

use crate::{panic_message, twice};

fn doubled(cl: &Cl) -> clrig::Result<Vec<i32>> {
    let context = cl.context()?;
    let (queue, buffer) = (context.queue()?, context.buffer::<i32>(2)?);
    queue.write_async(&buffer, vec![1, 2])?.wait()?;
    queue.launch(&twice(&context)?, 2, (&buffer,))?;
    queue.read_async(&buffer)?.wait()
}

fn leaks_if_the_second_buffer_fails(cl: &Cl) -> clrig::Result<()> {
    let context = cl.context()?;
    let first = mem::ManuallyDrop::new(context.buffer::<u8>(1)?);
    context.buffer::<u8>(1)?;
    drop(mem::ManuallyDrop::into_inner(first));
    Ok(())
}

#[test]
fn sound_code_survives_the_failure_of_each_call_that_is_not_clean_up() {
    let (simulator, trace) = (Simulator::new(), Trace::new());
    doubled(&Cl::new(trace.over(simulator.driver()))).unwrap();
    let releases = trace.calls().iter().filter(|call| call.entry.name().starts_with("clRelease")).count();

    assert_eq!(Sweep::new().compare(doubled), trace.calls().len() - releases);
    assert_eq!(Sweep::new().releases().run(doubled), trace.calls().len());
}

#[test]
fn a_leak_on_an_error_path_is_found_and_replayed() {
    let message = panic_message(|| for_each_fault_point(leaks_if_the_second_buffer_fails));
    let call = "when call 2 of clCreateBuffer fails, the code has a defect";
    let site = format!("clCreateBuffer failed with CL_MEM_OBJECT_ALLOCATION_FAILURE at {}:", file!());
    for expected in [call, &site, "Sweep::new().only(Entry::CreateBuffer, 2)", "[leak]"] {
        assert!(message.contains(expected), "no `{expected}` in:\n{message}");
    }

    let replay = |nth| Sweep::new().only(Entry::CreateBuffer, nth).run(leaks_if_the_second_buffer_fails);
    assert!(panic_message(|| _ = replay(2)).starts_with("1 of 1 faults"));
    assert_eq!(replay(1), 1);
}

#[test]
fn a_panic_on_an_error_path_is_found() {
    let message =
        panic_message(|| for_each_fault_point(|cl| cl.context().map(|context| drop(context.buffer::<u8>(1).unwrap()))));
    assert!(message.contains("when call 1 of clCreateBuffer fails, the code panics"), "{message}");
}

#[test]
fn a_panic_in_a_callback_is_found() {
    let code = |cl: &Cl| {
        let context = cl.context()?;
        let (marker, spare) = (context.queue()?.marker()?, context.buffer::<u8>(1));
        marker.on_complete(move |_| drop(spare.unwrap()))?;
        marker.wait()
    };
    let message = panic_message(|| _ = Sweep::new().only(Entry::CreateBuffer, 1).run(code));
    assert!(message.contains("the code panics") && message.contains("a callback panicked"), "{message}");
}

#[test]
fn an_ignored_error_is_found_by_comparing_results() {
    let ignores = |cl: &Cl| {
        let context = cl.context()?;
        let (queue, buffer) = (context.queue()?, context.buffer_from(&[1, 2])?);
        let _ = queue.fill(&buffer, 0);
        queue.read(&buffer)
    };
    for_each_fault_point(ignores);
    let message = panic_message(|| _ = Sweep::new().compare(ignores));
    let call = "when call 1 of clEnqueueFillBuffer fails, the code returns `Ok` with another result";
    for expected in [call, "only(Entry::EnqueueFillBuffer, 1).compare(..)", "it gives [1, 2]\ninstead of [0, 0]"] {
        assert!(message.contains(expected), "no `{expected}` in:\n{message}");
    }
}

#[test]
fn an_ignored_failure_of_a_command_is_found_by_aborting_it() {
    let code = |cl: &Cl, heeds: bool| {
        let context = cl.context()?;
        let (queue, buffer) = (context.queue()?, context.buffer_from(&[1, 2])?);
        let launch = queue.launch(&twice(&context)?, 2, (&buffer,))?;
        if !heeds {
            let _ = launch.wait();
        }
        queue.read(&buffer)
    };
    Sweep::new().compare(|cl| code(cl, true));
    let message = panic_message(|| _ = Sweep::new().compare(|cl| code(cl, false)));
    assert!(message.contains("of clEnqueueNDRangeKernel is accepted and its command is aborted"), "{message}");
}

#[test]
fn what_kernels_do_after_an_aborted_command_is_not_held_against_the_code() {
    Sweep::new().compare(|cl| {
        let context = cl.context()?;
        // SAFETY: the index is 0 once it has been filled, and the simulator contains any other.
        let gather = unsafe { context.build("kernel void k(global int *i, global int *x) { x[*i] += 1; }") }?;
        let (queue, index, data) = (context.queue()?, context.buffer::<i32>(1)?, context.buffer_from(&[1])?);
        queue.fill(&index, 0)?;
        queue.launch(&gather.kernel("k")?, 1, (&index, &data))?;
        queue.read(&data)
    });
}

#[test]
fn a_result_that_differs_from_itself_is_not_compared() {
    let message = panic_message(|| _ = Sweep::new().compare(|cl| cl.context().map(|_| f32::NAN)));
    assert!(message.starts_with("the result cannot be compared"), "{message}");
}

#[test]
fn a_long_loop_costs_no_more_than_a_short_one_with_first() {
    let points = |rounds| {
        let code = |cl: &Cl| cl.context().and_then(|context| (0..rounds).try_for_each(|_| context.queue().map(drop)));
        Sweep::new().first(10).run(code)
    };
    assert_eq!((points(10), points(100)), (points(9) + 1, points(10)));
}

#[test]
fn a_retry_without_end_is_found_when_the_fault_persists() {
    let retries = |cl: &Cl| cl.context().map(|context| while context.buffer::<u8>(1).is_err() {});
    let message = panic_message(|| _ = Sweep::new().only(Entry::CreateBuffer, 1).run(retries));
    assert!(message.contains("and every call after it fail") && message.contains("still retrying"), "{message}");
}

/// A hang ends the process, so the test runs itself in a child process.
#[test]
fn a_hang_is_named() {
    if env::var_os("SWEEP_A_HANG").is_some() {
        let waits_for_help = |cl: &Cl| {
            while cl.context().is_err() {
                thread::park();
            }
            Ok::<_, ()>(())
        };
        Sweep::new().only(Entry::CreateContext, 1).timeout(Duration::from_secs(2)).run(waits_for_help);
        return;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.args(["--exact", "sweep::a_hang_is_named"]).env("SWEEP_A_HANG", "1").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("of clCreateContext fails, the code hangs"), "{message}");
}

#[test]
fn code_that_fails_with_no_fault_is_not_swept() {
    let message = panic_message(|| for_each_fault_point(|cl| cl.context()?.buffer::<u8>(usize::MAX)));
    assert!(message.starts_with("with no fault injected, the code fails"), "{message}");
}
