//! Tests of what a user sees of a test: the attribute, the environment's settings, and the reports of failures.
//!
//! Most of that is printed by the test harness, so these tests run this program again as a child. The tests that they
//! run there are in `specimens`, where they pass unless the child has been told to plant their bugs.

mod answers;
mod attribute;
mod child;
mod coverage;
mod environment;
mod failures;
mod specimens;

use clrig::{Cl, NdRange, Result};

/// Runs the kernel `k(global int *p)`, which has this body, on a buffer that holds `data`.
fn compute(cl: &Cl, body: &str, range: impl Into<NdRange>, data: &[i32]) -> Result<Vec<i32>> {
    let context = cl.context()?;
    // SAFETY: the simulator contains whatever a kernel does, and a real driver gets only kernels that keep in bounds.
    let program = unsafe { context.build(&format!("kernel void k(global int *p) {{ {body} }}")) }?;
    let (queue, buffer) = (context.queue()?, context.buffer_from(data)?);
    queue.launch(&program.kernel("k")?, range.into(), (&buffer,))?;
    queue.read(&buffer)
}

/// Doubles each element, with `surplus` more work-items than there are elements.
fn double(cl: &Cl, data: &[i32], surplus: usize) -> Result<Vec<i32>> {
    compute(cl, "p[get_global_id(0)] *= 2;", data.len() + surplus, data)
}

/// Launches a kernel on this many bytes of constant memory, of which the default device has 4 MiB.
fn use_constant_memory(cl: &Cl, bytes: usize) -> Result<()> {
    let context = cl.context()?;
    // SAFETY: the kernel touches nothing.
    let kernel = unsafe { context.build("kernel void k(constant char *table) {}") }?.kernel("k")?;
    context.queue()?.launch(&kernel, 1, (&context.buffer::<i8>(bytes)?,))?.wait()
}

/// Returns the order in which eight work-groups take a number from an atomic counter.
fn arrivals(cl: &Cl) -> Result<Vec<i32>> {
    let tickets = compute(cl, "p[1 + atomic_inc(p)] = get_group_id(0);", NdRange::new(8).local(1), &[0; 9])?;
    Ok(tickets[1..].into())
}
