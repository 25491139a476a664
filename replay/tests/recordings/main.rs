//! Tests of recordings. Most are made on the simulator, and `samples` has two from a GPU.

mod calls;
mod extract;
mod files;
mod results;
mod samples;

use std::fs;
use std::sync::{Arc, Mutex};

use clrig::raw::Driver;
use clrig::{Cl, Context, Queue, Result};
use clrig_mock::{Builder, Simulator};
use clrig_replay::internal::{pack, unpack};
use clrig_replay::{Recorder, Replay, Report};

/// Records a program on a simulator, and gives the file's bytes and the recorder's warnings.
fn record_on(device: Builder, program: impl FnOnce(&Context, &Queue) -> Result<()>) -> (Vec<u8>, Vec<String>) {
    record_raw(device, |_, context, queue| program(context, queue))
}

/// Does the same for a program that also calls the driver itself.
fn record_raw(
    device: Builder,
    program: impl FnOnce(&dyn Driver, &Context, &Queue) -> Result<()>,
) -> (Vec<u8>, Vec<String>) {
    let (file, warnings) = (tempfile::NamedTempFile::new().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (simulator, told) = (device.build(), warnings.clone());
    let recorder = Recorder::create(file.path()).unwrap().on_warning(move |it| told.lock().unwrap().push(it.into()));
    {
        let driver = recorder.over(simulator.driver());
        let context = Cl::new(driver.clone()).context().unwrap();
        program(&*driver, &context, &context.queue().unwrap()).unwrap();
    }
    recorder.finish().unwrap();
    simulator.take_findings();
    (fs::read(file.path()).unwrap(), warnings.lock().unwrap().clone())
}

#[track_caller]
fn record(program: impl FnOnce(&Context, &Queue) -> Result<()>) -> Vec<u8> {
    let (bytes, warnings) = record_on(Simulator::builder(), program);
    assert_eq!(warnings, [""; 0]);
    bytes
}

#[track_caller]
fn replay(bytes: &[u8]) -> Report {
    Replay::from_bytes(bytes).unwrap().run().unwrap()
}

/// Asserts that a recording replays in full with no defect and no difference, and that its report has this text.
#[track_caller]
fn assert_clean(bytes: &[u8], text: &str) {
    let report = replay(bytes);
    assert!(!report.has_failed() && report.is_complete() && report.to_string().contains(text), "{report}");
}

/// Lists the kinds of a report's defects.
fn defects(report: &Report) -> Vec<&'static str> {
    report.findings().iter().filter(|it| it.is_defect()).map(|it| it.kind().name()).collect()
}

/// Replaces some bytes, which must be in the recording exactly once, as if the recorded device had given others.
#[track_caller]
fn plant(recording: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut frames, mut count) = (unpack(recording).unwrap(), 0);
    for (.., contents) in &mut frames {
        while let Some(at) = contents.windows(old.len()).position(|bytes| bytes == old) {
            contents[at..][..old.len()].copy_from_slice(new);
            count += 1;
        }
    }
    assert_eq!(count, 1);
    pack(frames.iter().map(|(process, kind, contents)| (*process, *kind, &contents[..])))
}

fn kernel(context: &Context, source: &str, name: &str) -> Result<clrig::Kernel> {
    // SAFETY: the kernel runs on the simulator, which checks each access.
    unsafe { context.build(&format!("#line 1 \"test.cl\"\n{source}")) }?.kernel(name)
}

/// Squares the numbers from 0 to 63, copies the upper half to another buffer, and reads that.
fn squares(context: &Context, queue: &Queue) -> Result<()> {
    let source = "kernel void count(global int *out) { out[get_global_id(0)] = get_global_id(0); }
        kernel void square(global const int *in, global int *out) {
            size_t i = get_global_id(0);
            out[i] = in[i] * in[i];
        }";
    let (numbers, squares, half) = (context.buffer::<i32>(64)?, context.buffer::<i32>(64)?, context.buffer(32)?);
    queue.launch(&kernel(context, source, "count")?, 64, (&numbers,))?;
    queue.launch(&kernel(context, source, "square")?, 64, (&numbers, &squares))?;
    queue.copy(squares.slice(32..), &half)?;
    queue.read(&half).map(drop)
}
