//! Faults and the trace on every row of the table, and on what is special about the extensions.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use clrig::layer::{Fault, Faults, Trace};
use clrig::raw::sys::*;
use clrig::raw::{Call, Driver, Entry};
use clrig::{Cl, Error, MemFlags, Pages};
use clrig_mock::Simulator;

use crate::{twice, under};

macro_rules! blank_calls {
    ($($Entry:ident $symbol:ident $facts:tt fn $method:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// Makes one call of each function, with null or 0 for every argument.
        fn blank_calls() -> Vec<Call> {
            // SAFETY: each argument is an integer, a pointer or an optional function.
            unsafe { vec![$(Call::$Entry { $($arg: std::mem::zeroed()),* }),*] }
        }
    };
}
clrig::for_each_entry_point!(blank_calls);

/// A driver that provides no function, so that not even a failed wait has anything to call.
struct Absent;

// SAFETY: each method fails.
unsafe impl Driver for Absent {
    fn provides(&self, _: Entry) -> bool {
        false
    }
}

#[test]
fn each_function_that_can_fail_does_so_with_a_code_of_its_own_and_no_call_below() {
    for call in blank_calls().into_iter().filter(|call| !call.entry().failures().is_empty()) {
        let (entry, above, below) = (call.entry(), Trace::new(), Trace::new());
        let faults = Faults::new().with(format!("{entry}:1").parse().unwrap());
        // SAFETY: null is never followed.
        unsafe { call.send(&*above.over(faults.over(below.over(Arc::new(Absent))))) };
        let record = above.calls().remove(0);
        // This is the only function that has no way to return an error code.
        let expected = (entry != Entry::SvmAlloc).then_some(entry.failures()[0]);
        assert_eq!((record.error, record.returned.unwrap_or(0), below.calls().len()), (expected, 0, 0), "{entry}");
    }
}

#[test]
fn a_missing_function_is_named_and_has_no_address() {
    let (simulator, below) = (Simulator::new(), Trace::new());
    let faults = Faults::new().with(Fault::on(Entry::CreateSemaphoreWithProperties).missing());
    let driver = faults.over(below.over(simulator.driver()));
    let context = Cl::new(driver.clone()).context().unwrap();
    let missing = context.semaphore(context.device());
    assert!(matches!(missing, Err(Error::Missing { call: Entry::CreateSemaphoreWithProperties, .. })), "{missing:?}");

    let (platform, name) = (context.device().platform().as_raw(), c"clCreateSemaphoreWithPropertiesKHR");
    below.take();
    // SAFETY: the platform is the driver's.
    assert!(unsafe { driver.get_extension_function_address_for_platform(platform, name.as_ptr()) }.is_null());
    assert!(below.calls().is_empty());
}

#[test]
fn imported_memory_costs_nothing_and_cannot_fail_late() {
    let simulator = Simulator::new();
    let faults = Faults::new().with(Fault::any().memory_budget(100)).with(Fault::any().late_allocation().optional());
    let context = Cl::new(faults.over(simulator.driver())).context().unwrap();
    let allocator = context.allocator(MemFlags::READ_WRITE);
    let host = allocator.import_host(Pages::<u8>::zeroed(4096).unwrap()).unwrap();
    let queue = context.queue().unwrap();
    queue.fill(&host, 1).unwrap().wait().unwrap();
    #[cfg(unix)]
    {
        let file = tempfile::tempfile().unwrap();
        file.set_len(4096).unwrap();
        // SAFETY: nothing else has the file.
        let external = unsafe { allocator.import_buffer::<u8>(clrig::MemoryHandle::OPAQUE_FD, file.into(), 4096) };
        let (external, _room) = (external.unwrap(), context.buffer::<u8>(100).unwrap());
        let _acquired = queue.acquire_external(&[&external]).unwrap();
        queue.fill(&external, 1).unwrap().wait().unwrap();
    }
    assert!(context.buffer::<u8>(101).is_err());
}

#[test]
fn an_abort_passes_over_a_launch_that_is_recorded_and_strikes_the_replay() {
    let simulator = Simulator::new();
    let launches = Fault::any().when(|call| !matches!(call, Call::EnqueueReadBuffer { .. }));
    let (faults, context) = under(launches.abort(), simulator.driver());
    let (buffer, mut recorder) = (context.buffer_from(&[1]).unwrap(), context.recorder(context.device()).unwrap());
    recorder.launch(&twice(&context).unwrap(), 1, (&buffer,)).unwrap();
    let replay = context.queue().unwrap().replay(&recorder.finish().unwrap()).unwrap();

    assert!(replay.wait().unwrap_err().is(CL_OUT_OF_RESOURCES));
    assert_eq!(context.queue().unwrap().read(&buffer).unwrap(), [1]);
    assert_eq!(
        faults.injections().iter().map(|injection| injection.entry).collect::<Vec<_>>(),
        [Entry::EnqueueRecording]
    );
}

#[test]
fn a_lost_device_refuses_semaphores_and_still_releases_them() {
    let simulator = Simulator::new();
    let (_faults, context) = under(Fault::on(Entry::EnqueueSignalSemaphores).device_lost(), simulator.driver());
    let (queue, semaphore) = (context.queue().unwrap(), context.semaphore(context.device()).unwrap());
    assert!(queue.signal_semaphores(&[&semaphore]).unwrap_err().is(CL_OUT_OF_RESOURCES));
    assert!(queue.wait_semaphores(&[&semaphore]).unwrap_err().is(CL_OUT_OF_RESOURCES));
}

#[test]
fn the_timeline_has_replays_and_semaphores_but_not_what_is_only_recorded() {
    let (simulator, trace) = (Simulator::new(), Trace::with_timeline());
    let context = Cl::new(trace.over(simulator.driver())).context().unwrap();
    let (buffer, mut recorder) = (context.buffer_from(&[1]).unwrap(), context.recorder(context.device()).unwrap());
    recorder.launch(&twice(&context).unwrap(), 1, (&buffer,)).unwrap();
    let (queue, semaphore) = (context.queue().unwrap(), context.semaphore(context.device()).unwrap());
    queue.replay(&recorder.finish().unwrap()).unwrap();
    queue.signal_semaphores(&[&semaphore]).unwrap().wait().unwrap();

    let commands: Vec<_> = trace.executions().iter().map(|command| command.entry).collect();
    assert_eq!(commands, [Entry::EnqueueRecording, Entry::EnqueueSignalSemaphores]);
    let signal = trace.calls().into_iter().find(|call| call.entry == Entry::EnqueueSignalSemaphores).unwrap();
    assert_eq!(signal.argument("sema_objects").unwrap().to_string(), format!("[{:p}]", semaphore.as_raw()));
}

#[test]
fn faults_and_the_timeline_find_the_queue_of_a_command_buffer_that_names_none() {
    let (simulator, trace) =
        (Simulator::builder().answer(CL_DEVICE_EXTENSIONS, "cl_khr_command_buffer").build(), Trace::with_timeline());
    let faults = Faults::new().with("clEnqueueCommandBufferKHR:1=abort".parse().unwrap());
    let driver = trace.over(faults.over(simulator.driver()));
    let context = Cl::new(driver.clone()).context().unwrap();
    let (buffer, mut recorder) = (context.buffer_from(&[1]).unwrap(), context.recorder(context.device()).unwrap());
    recorder.launch(&twice(&context).unwrap(), 1, (&buffer,)).unwrap();
    let recording = recorder.finish().unwrap();
    // SAFETY: the handles are live, and each event is released once.
    let outcomes = [(); 2].map(|()| unsafe {
        let mut event = null_mut();
        driver.enqueue_command_buffer(0, null(), recording.as_raw(), 0, null(), &mut event);
        (driver.wait_for_events(1, &event), driver.release_event(event)).0
    });
    assert_eq!(outcomes, [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_SUCCESS]);
    assert_eq!(
        trace.executions().iter().map(|command| command.entry).collect::<Vec<_>>(),
        [Entry::EnqueueCommandBuffer]
    );
    assert_eq!(context.queue().unwrap().read(&buffer).unwrap(), [2]);
}

#[test]
fn a_late_allocation_fails_the_first_command_that_is_recorded_with_it() {
    let simulator = Simulator::builder().answer(CL_DEVICE_EXTENSIONS, "cl_khr_command_buffer").build();
    let (_faults, context) = under(Fault::any().late_allocation(), simulator.driver());
    let (buffer, mut recorder) = (context.buffer_from(&[1]).unwrap(), context.recorder(context.device()).unwrap());
    let error = recorder.launch(&twice(&context).unwrap(), 1, (&buffer,)).unwrap_err();
    assert!(error.is(CL_MEM_OBJECT_ALLOCATION_FAILURE) && error.call() == Some(Entry::CommandNdRangeKernel), "{error}");
}
