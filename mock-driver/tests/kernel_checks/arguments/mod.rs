//! Tests of what a kernel may do with the memory that it is given as arguments.

mod aliasing;
mod threads;

use clrig::{Context, Kernel, Queue, Result};
use clrig_mock::{Kind, Simulator};

use crate::harness::{assert_twins, launch, run};

const WRITES_THROUGH_CONST: &str = "
    void clear(global int *x) { *x = 0; } //!
    kernel void k(global const int *in, global int *out) { clear(BAD ? (global int *)in : out); }";

fn on_two_buffers(context: &Context, queue: &Queue, kernel: &Kernel) -> Result<Vec<i32>> {
    let (input, output) = (context.buffer_from(&[1])?, context.buffer_from(&[1])?);
    queue.launch(kernel, 1, (&input, &output))?;
    queue.read(&output)
}

#[test]
fn a_write_through_a_const_parameter_breaks_the_safe_api_s_promise() {
    assert_twins(Kind::AccessFlags, WRITES_THROUGH_CONST, on_two_buffers);
    assert_twins(Kind::AccessFlags, WRITES_THROUGH_CONST, |context, queue, kernel| {
        let (input, output) = (context.svm::<i32>(1)?, context.svm::<i32>(1)?);
        queue.launch(kernel, 1, (&input, &output))?.wait().map(|()| Vec::new())
    });
}

#[test]
fn a_buffer_may_be_both_a_const_input_and_the_output() {
    let (result, findings) = run(WRITES_THROUGH_CONST, true, 0, |context, queue, kernel| {
        let both = context.buffer_from(&[1])?;
        queue.launch(kernel, 1, (&both, &both))?;
        queue.read(&both)
    });
    assert_eq!((result.unwrap(), findings.len()), (vec![0], 0));
}

#[test]
fn an_access_through_an_uninitialised_index_is_reported_and_carried_out() {
    let source = "
        int bin = clamp(fresh[i], 0, 0), few[2] = {5, 6};
        few[bin] += data[i + bin];
        out[i + bin] = few[bin];
        atomic_add(out + i + bin, 10);
        atomic_cmpxchg(out + i + bin, i + 15, 2 * (i + 15));";
    let (result, findings) = run(source, false, 0, launch);
    assert!(!findings.is_empty() && findings.iter().all(|finding| finding.kind() == Kind::Uninitialised));
    assert_eq!(result.unwrap(), Vec::from_iter((0..128).map(|i| 2 * (i + 15))));
}

#[test]
fn a_pointer_to_a_program_s_variable_serves_a_kernel_that_does_not_name_it() -> Result<()> {
    let source = "
        global int counter = 41;
        kernel void keep(global ulong *slot) { *slot = (ulong)&counter; }
        kernel void use(global ulong *slot) { *slot = ++*(global int *)*slot; }";
    let simulator = Simulator::new();
    let context = simulator.cl().context()?;
    // SAFETY: on the simulator, no kernel can touch memory that it was not given.
    let program = unsafe { context.build_with(source, "-cl-std=CL3.0") }?;
    let (queue, slot) = (context.queue()?, context.buffer::<u64>(1)?);
    for expected in [42, 43] {
        queue.launch(&program.kernel("keep")?, 1, (&slot,))?;
        queue.launch(&program.kernel("use")?, 1, (&slot,))?;
        assert_eq!(queue.read(&slot)?, [expected]);
    }
    Ok(())
}

/// With so many work-items, the race check changes its record of accesses to one flat array, and must lose nothing.
#[test]
fn a_race_is_found_late_in_a_large_scatter() {
    let source = "kernel void k(global int *out) {
        size_t i = get_global_id(0), items = get_global_size(0);
        out[(BAD && i == items - 1 ? 5 : i) * 7919 % items] = i; //!
    }";
    assert_twins(Kind::DataRace, source, |context, queue, kernel| {
        queue.launch(kernel, 1 << 20, (&context.buffer::<i32>(1 << 20)?,))?.wait().map(|()| Vec::new())
    });
}
