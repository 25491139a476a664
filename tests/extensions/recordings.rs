//! Recording launches, and replaying them.

use clrig::layer::Trace;
use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig::{Buffer, Capability, Cl, Context, Error, Local, NdRange, Overrides, QueueFlags, Recording, Result};
use clrig_mock::Simulator;

use crate::drivers::*;

/// Runs each test with Qualcomm's extension, with command buffers, and on the real driver.
macro_rules! on_each_mechanism {
    ($($test:ident,)*) => {
        where_offered!($($test,)*);

        mod command_buffers {
            $(#[test]
            fn $test() -> clrig::Result<()> {
                super::$test(&crate::with_only("cl_khr_command_buffer").build().cl())
            })*
        }
    };
}

on_each_mechanism!(
    any_queue_replays_a_recording_in_its_order,
    nothing_runs_until_the_replay_which_keeps_the_order,
    an_override_lasts_for_one_replay,
    a_range_is_overridden_in_size_groups_and_offset,
    shared_memory_takes_a_buffers_place,
    overrides_that_do_not_fit_are_refused,
    a_replay_leaves_mapped_memory_alone,
    empty_launches_are_recorded_and_overridden,
    an_option_overrides_an_argument,
);

/// Makes a recording that adds 1 to each of four elements.
fn record_add(context: &Context, buffer: &Buffer<i32>) -> Result<Recording> {
    let mut recorder = context.recorder(context.device())?;
    recorder.launch(&kernel(context, ADD)?, 4, (buffer, 1))?;
    recorder.finish()
}

fn nothing_runs_until_the_replay_which_keeps_the_order(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let digit = kernel(&context, "kernel void k(global int *n, constant int *digit) { *n = *n * 10 + *digit; }")?;
    let (number, mut recorder) = (context.buffer_from(&[0])?, context.recorder(context.device())?);
    for value in 1..=2 {
        assert_eq!(recorder.launch(&digit, 1, (&number, context.buffer_from(&[value])?))?, value as usize - 1);
    }
    let recording = recorder.finish()?;
    assert_eq!(queue.read(&number)?, [0]);
    queue.replay(&recording)?;
    queue.replay(&recording)?;
    drop(recording);
    assert_eq!(queue.read(&number)?, [1212]);
    Ok(())
}

fn any_queue_replays_a_recording_in_its_order(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let digit = kernel(&context, "kernel void k(global int *n, int digit) { *n = *n * 10 + digit; }")?;
    let (number, mut recorder) = (context.buffer_from(&[0])?, context.recorder(context.device())?);
    recorder.launch(&digit, 1, (&number, 1))?;
    recorder.launch(&digit, 1, (&number, 2))?;
    let recording = recorder.finish()?;
    let mut last = queue.replay(&recording)?;
    for flags in [QueueFlags::empty(), QueueFlags::PROFILING, QueueFlags::OUT_OF_ORDER] {
        last = context.queue_with(context.device(), flags)?.after([last]).replay(&recording)?;
    }
    assert_eq!(queue.after([last]).read(&number)?, [12121212]);
    Ok(())
}

#[test]
fn a_command_buffer_is_recorded_again_only_where_it_cannot_serve() -> Result<()> {
    let (simulator, trace) = (crate::with_only("cl_khr_command_buffer").build(), Trace::new());
    let (context, queue) = context_and_queue(&Cl::new(trace.over(simulator.driver())))?;
    let mut recorder = context.recorder(context.device())?;
    recorder.launch(&kernel(&context, "kernel void k(int n) {}")?, 1, (1,))?;
    let recording = recorder.finish()?;
    let counts = || [Entry::CreateCommandBuffer, Entry::EnqueueCommandBuffer].map(|entry| trace.count(entry));
    queue.replay(&recording)?;
    queue.replay(&recording)?;
    assert_eq!((counts(), context.device().max_recorded_launches()?), ([1, 2], u32::MAX));
    // Nothing orders this replay after the others, so the same command buffer would be in simultaneous use.
    context.queue()?.replay(&recording)?;
    queue.replay_with(&recording, &Overrides::new().arg(0, 0, 2))?;
    assert_eq!(counts(), [3, 4]);
    Ok(())
}

#[test]
fn command_buffers_of_an_unknown_revision_are_not_used() -> Result<()> {
    for (revision, is_known) in [(0, false), (5, true), (9, false)] {
        let mut listed = [&make_version(0, 9, revision).to_ne_bytes()[..], b"cl_khr_command_buffer"].concat();
        listed.resize(size_of::<cl_name_version>(), 0);
        let device =
            crate::with_only("cl_khr_command_buffer").answer(CL_DEVICE_EXTENSIONS_WITH_VERSION, listed).build();
        assert_eq!(device.cl().device()?.supports(Capability::Recording)?, is_known);
    }
    Ok(())
}

fn an_override_lasts_for_one_replay(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (recorded, other) = (context.buffer_from(&[0; 4])?, context.buffer_from(&[0; 4])?);
    let recording = record_add(&context, &recorded)?;
    queue.replay_with(&recording, &Overrides::new().arg(0, 0, &other).arg(0, 1, 5).range(0, 2))?;
    assert_eq!(queue.read(&other)?, [5, 5, 0, 0]);
    drop(other);
    queue.replay(&recording)?;
    assert_eq!(queue.read(&recorded)?, [1; 4]);
    Ok(())
}

fn a_range_is_overridden_in_size_groups_and_offset(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let source = "kernel void k(global int *out, local int *room) {
        room[get_local_id(0)] = get_local_size(0);
        out[get_global_id(0)] = room[get_local_id(0)];
    }";
    let (buffer, mut recorder) = (context.buffer_from(&[0; 6])?, context.recorder(context.device())?);
    recorder.launch(&kernel(&context, source)?, NdRange::new(1).local(1), (&buffer, Local::<i32>::new(1)))?;
    let overrides = Overrides::new().range(0, NdRange::new(4).local(2).offset(1)).arg(0, 1, Local::<i32>::new(2));
    let recording = recorder.finish()?;
    let too_much = Overrides::new().arg(0, 1, Local::<i32>::new(usize::MAX));
    assert!(matches!(queue.replay_with(&recording, &too_much), Err(Error::Invalid { .. })));
    queue.replay_with(&recording, &overrides)?;
    assert_eq!(queue.read(&buffer)?, [0, 2, 2, 2, 2, 0]);
    Ok(())
}

fn shared_memory_takes_a_buffers_place(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (recording, svm) = (record_add(&context, &context.buffer(4)?)?, context.svm(4)?);
    queue.write(&svm, &count_to(4))?;
    queue.replay_with(&recording, &Overrides::new().arg(0, 0, &svm))?;
    assert_eq!(queue.read(&svm)?, [1, 2, 3, 4]);
    Ok(())
}

fn overrides_that_do_not_fit_are_refused(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let recording = record_add(&context, &context.buffer(4)?)?;
    let replay = |overrides| queue.replay_with(&recording, &overrides);
    assert_fails(replay(Overrides::new().arg(1, 1, 5)), CL_INVALID_VALUE);
    assert_fails(replay(Overrides::new().arg(0, 2, 5)), CL_INVALID_ARG_INDEX);
    assert_fails(replay(Overrides::new().range(0, [2, 2])), CL_INVALID_WORK_DIMENSION);
    assert_fails(replay(Overrides::new().range(0, NdRange::new(4).local(2))), CL_INVALID_WORK_GROUP_SIZE);
    assert!(replay(Overrides::new().arg(0, 1, 5.0)).unwrap_err().to_string().contains("`amount`"));
    assert_fails(cl.context()?.queue()?.replay(&recording), CL_INVALID_CONTEXT);
    Ok(())
}

fn a_replay_leaves_mapped_memory_alone(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let buffer = context.buffer_from(&[0; 4])?;
    let (recording, _mapped) = (record_add(&context, &buffer)?, queue.map(&buffer)?);
    assert!(matches!(queue.replay(&recording), Err(Error::Mapped)));
    Ok(())
}

#[test]
fn what_was_once_overridden_is_restated_since_the_driver_keeps_it() -> Result<()> {
    let (simulator, trace) = (Simulator::new(), Trace::new());
    let (context, queue) = context_and_queue(&Cl::new(trace.over(simulator.driver())))?;
    let recording = record_add(&context, &context.buffer_from(&[0; 4])?)?;
    queue.replay(&recording)?;
    queue.replay_with(&recording, &Overrides::new().arg(0, 1, 5))?;
    queue.replay(&recording)?;
    let replays = trace.calls().into_iter().filter(|call| call.entry == Entry::EnqueueRecording);
    assert_eq!(replays.map(|call| call.argument("num_args").unwrap().to_string()).collect::<Vec<_>>(), ["0", "1", "1"]);
    Ok(())
}

fn empty_launches_are_recorded_and_overridden(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let (add, buffer, empty) = (kernel(&context, ADD)?, context.buffer_from(&[0, 0])?, context.buffer::<i32>(0)?);
    let mut recorder = context.recorder(context.device())?;
    let idle = recorder.launch(&add, 0, (&empty, 100))?;
    let busy = recorder.launch(&add, 2, (&buffer, 1))?;
    let recording = recorder.finish()?;
    let replay = |overrides| queue.replay_with(&recording, &overrides).and_then(|_| queue.read(&buffer));
    assert_eq!(replay(Overrides::new())?, [1, 1]);
    assert_eq!(replay(Overrides::new().arg(idle, 1, 5).arg(busy, 1, 10).range(busy, 1))?, [11, 1]);
    assert_eq!(replay(Overrides::new().arg(busy, 0, &empty).range(busy, 0))?, [11, 1]);
    assert_eq!(replay(Overrides::new().arg(idle, 0, &buffer).range(idle, 1))?, [112, 2]);
    assert_eq!(replay(Overrides::new().arg(idle, 0, &buffer).range(idle, 2).range(busy, 0))?, [212, 102]);
    assert_eq!(replay(Overrides::new())?, [213, 103]);
    Ok(())
}

fn an_option_overrides_an_argument(cl: &Cl) -> Result<()> {
    let (context, queue) = context_and_queue(cl)?;
    let add = kernel(&context, "kernel void k(global int *sum, global int *in) { *sum += in ? *in : 1; }")?;
    let (sum, ten) = (context.buffer_from(&[0])?, context.buffer_from(&[10])?);
    let mut recorder = context.recorder(context.device())?;
    let launch = recorder.launch(&add, 1, (&sum, Some(&ten)))?;
    let recording = recorder.finish()?;
    queue.replay_with(&recording, &Overrides::new().arg(launch, 1, None::<&Buffer<i32>>))?;
    queue.replay(&recording)?;
    assert_eq!(queue.read(&sum)?, [11]);
    Ok(())
}
