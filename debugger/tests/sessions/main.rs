//! Sessions of the debugger, on recordings that the tests make.

mod adapter;
mod prompt;
mod values;

use std::fs::{self, File};
use std::io::Cursor;

use clrig::{Cl, Context, Program, Queue, Result};
use clrig_mock::Simulator;
use clrig_replay::{Recorder, Replay};
use tempfile::TempDir;

/// A host program, which is given a built source.
type Host = fn(&Context, &Queue, &Program) -> Result<()>;

/// Records a host program in a folder. The source is called `test.cl`.
fn record(source: &str, host: Host) -> (Replay, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let recording = folder.path().join("test.clrig");
    let (simulator, recorder) = (Simulator::new(), Recorder::create(&recording).unwrap());
    {
        let context = Cl::new(recorder.over(simulator.cl().driver().clone())).context().unwrap();
        let source = format!("#line 1 \"test.cl\"\n{source}");
        // SAFETY: the kernels run on the simulator, which checks each access.
        let program = unsafe { context.build_with(&source, "-cl-std=CL3.0") }.unwrap();
        host(&context, &context.queue().unwrap(), &program).unwrap();
    }
    recorder.finish().unwrap();
    simulator.take_findings();
    (Replay::open(&recording).unwrap(), folder)
}

/// Types some lines at the prompt. Returns the transcript, and whether the debugger says that there is a defect.
fn typed(source: &str, host: Host, lines: String) -> (String, bool) {
    let (replay, folder) = record(source, host);
    let output = folder.path().join("output");
    let has_defect = clrig_debugger::prompt_with(replay, Cursor::new(lines), File::create(&output).unwrap()).unwrap();
    (fs::read_to_string(output).unwrap(), has_defect)
}

/// Launches `k` over four work-items, on the numbers from 10 to 13, and reads them back.
fn four(context: &Context, queue: &Queue, program: &Program) -> Result<()> {
    let buffer = context.buffer_from(&[10, 11, 12, 13])?;
    queue.launch(&program.kernel("k")?, 4, (&buffer,))?;
    queue.read(&buffer).map(drop)
}

const CALLS: &str = "\
int square(int x) {
    int y = x * x;
    return y;
}

int sum_of_squares(int a, int b) {
    int first = square(a);
    return first + square(b);
}

kernel void k(global int *data) {
    int i = get_global_id(0);
    int total = sum_of_squares(data[i], i);
    if (i % 2)
        total = -total;
    else
        total += 1;
    data[i] = total;
}";
