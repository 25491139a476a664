//! Device profiles: the built-in ones, those from `clinfo`, and tests that run over many.

mod built_in;
mod by_hand;
mod clinfo;
mod planted;
mod vendors;

use clrig::{Context, Kernel};
use clrig_mock::{DeviceProfile, Simulator};

fn simulator(profile: &str) -> Simulator {
    Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).build()
}

/// Returns the names of the built-in profiles on which `works` succeeds.
fn where_it_works<T>(works: impl Fn(&clrig::Context) -> clrig::Result<T>) -> String {
    let works = |name: &&str| works(&simulator(name).cl().context().unwrap()).is_ok();
    DeviceProfile::built_in().iter().map(DeviceProfile::name).filter(works).collect::<Vec<_>>().join(" ")
}

/// Builds the kernel `k(global int *p)` with this body.
fn kernel(context: &Context, options: &str, body: &str) -> clrig::Result<Kernel> {
    // SAFETY: the simulator contains whatever a kernel does.
    unsafe { context.build_with(&format!("kernel void k(global int *p) {{\n{body}\n}}"), options) }?.kernel("k")
}

/// Launches one work-item that uses this many bytes of local memory.
fn use_local_memory(context: &Context, bytes: u64) -> clrig::Result<()> {
    let kernel = kernel(context, "", &format!("local char tile[{bytes}]; tile[*p] = 1; *p = tile[0];"))?;
    context.queue()?.launch(&kernel, 1, (&context.buffer_from(&[0])?,))?.wait()
}
