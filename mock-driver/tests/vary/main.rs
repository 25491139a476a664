//! The choices that a device may make, and the search for the one that makes a test fail.

mod arithmetic;
mod assumptions;
mod search;
mod settings;

use std::panic::{self, AssertUnwindSafe};

use clrig::{Cl, Context, Kernel, NdRange};
use clrig_mock::{DeviceProfile, Simulator, for_each_choice};

fn simulator(profile: &str, choices: &str) -> Simulator {
    let profile = DeviceProfile::load(profile).unwrap();
    let profile = if choices.is_empty() { profile } else { profile.choose(choices).unwrap() };
    Simulator::builder().profile(profile).build()
}

/// Builds the kernel `k(global int *p)` in OpenCL C 2.0. `text` is its body, which attributes may precede.
fn kernel(context: &Context, text: &str) -> clrig::Result<Kernel> {
    let (attributes, body) = text.split_at(text.find('{').unwrap());
    let source = format!("kernel {attributes} void k(global int *p) {body}");
    // SAFETY: the simulator contains whatever a kernel does.
    unsafe { context.build_with(&source, "-cl-std=CL2.0") }?.kernel("k")
}

/// Runs a [`kernel`] on a buffer that holds `data`, and returns what the buffer then holds.
fn compute(cl: &Cl, text: &str, range: NdRange, data: &[i32]) -> clrig::Result<Vec<i32>> {
    let context = cl.context()?;
    let (queue, buffer) = (context.queue()?, context.buffer_from(data)?);
    queue.launch(&kernel(&context, text)?, range, (&buffer,))?;
    queue.read(&buffer)
}

/// Returns the message with which `test` panics.
#[track_caller]
fn failure<T>(test: impl FnOnce() -> T) -> String {
    let Err(payload) = panic::catch_unwind(AssertUnwindSafe(test)) else { panic!("the test should fail") };
    *payload.downcast().unwrap()
}

/// Returns the first line of each report in a message, without its subject.
fn verdicts(message: &str) -> Vec<&str> {
    message.lines().filter_map(|line| line.strip_prefix("the test fails ")).collect()
}

/// Requires that `test` passes everywhere if it is not bad, and otherwise gets this one verdict. Returns the message.
#[track_caller]
fn twins(verdict: &str, test: impl Fn(&Cl, bool) -> clrig::Result<()> + Sync) -> String {
    for_each_choice(|cl| test(cl, false));
    let message = failure(|| for_each_choice(|cl| test(cl, true)));
    assert_eq!(verdicts(&message), [verdict], "{message}");
    message
}
