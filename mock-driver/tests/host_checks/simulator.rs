//! Tests of the methods by which a Rust test takes findings and coverage from a `Simulator`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use clrig::Result;

use crate::rig::*;

fn leak(simulator: &Simulator) -> u32 {
    std::mem::forget(simulator.cl().context().unwrap());
    line!() - 1
}

fn run(simulator: &Simulator, source: &str) -> Result<Vec<i32>> {
    let context = simulator.cl().context()?;
    // SAFETY: on the simulator, no kernel can touch memory that it was not given.
    let (kernel, queue) = (unsafe { context.build(source) }?.kernel("k")?, context.queue()?);
    let out = context.buffer_from(&[0; 4])?;
    queue.launch(&kernel, 4, (&out,))?;
    queue.read(&out)
}

fn overrun(simulator: &Simulator) {
    run(simulator, "kernel void k(global int *out) { out[get_global_id(0) + 1] = 1; }").unwrap();
}

fn panic_of(test: impl FnOnce()) -> String {
    let panic = catch_unwind(AssertUnwindSafe(test)).unwrap_err();
    panic.downcast_ref::<String>().cloned().unwrap_or_else(|| panic.downcast_ref::<&str>().unwrap().to_string())
}

#[test]
fn a_defect_that_is_left_over_fails_the_test() {
    assert!(panic_of(|| overrun(&Simulator::new())).contains("error[out-of-bounds]"));
}

#[test]
fn a_test_that_is_already_failing_keeps_its_own_panic() {
    let test = || {
        let simulator = Simulator::new();
        leak(&simulator);
        panic!("the test's own");
    };
    assert_eq!(panic_of(test), "the test's own");
}

#[test]
fn a_finding_that_is_expected_taken_or_allowed_fails_nothing() {
    let simulator = Simulator::builder().allow(Kind::Leak).build();
    leak(&simulator);
    overrun(&simulator);
    assert_eq!(simulator.expect(Kind::OutOfBounds).work_item(), Some([3, 0, 0]));
    for _ in 0..3 {
        overrun(&simulator);
    }
    assert_eq!(Vec::from_iter(simulator.take_findings().iter().map(|finding| finding.count())), [3]);
    overrun(&simulator);
    simulator.allow(Kind::OutOfBounds);
    assert_eq!(simulator.finish(), []);
}

#[test]
fn expecting_what_did_not_happen_fails() {
    assert!(panic_of(|| _ = Simulator::new().expect(Kind::DataRace)).contains("`data-race`"));
}

#[test]
fn a_leak_names_the_line_that_made_the_object() {
    let simulator = Simulator::new();
    let line = leak(&simulator);
    let site = simulator.finish()[0].call_sites()[0];
    assert_eq!((site.file(), site.line()), (file!(), line));
}

#[test]
fn a_call_after_the_end_fails_loudly() {
    let cl = Simulator::new().cl();
    assert!(panic_of(|| _ = cl.context()).contains("after the end of its simulator"));
}

#[test]
fn a_sink_hears_of_each_finding_once() {
    let (sender, heard) = mpsc::channel();
    let simulator = Simulator::builder().on_finding(move |finding| sender.send(finding.kind()).unwrap()).build();
    for _ in 0..2 {
        overrun(&simulator);
    }
    assert_eq!(Vec::from_iter(heard.try_iter()), [Kind::OutOfBounds]);
    simulator.expect(Kind::OutOfBounds);
}

#[test]
fn coverage_counts_work_items_by_line_and_by_branch() -> Result<()> {
    let source = "#line 1 \"pick.cl\"
        kernel void k(global int *out) {
            if (get_global_id(0) == 0)
                out[0] = 1;
            if (get_global_id(0) > 9)
                out[1] = 1;
        }";
    // The second simulator gets its module from the cache, and must not get the counts with it.
    for runs in [1, 2] {
        let simulator = Simulator::builder().coverage(true).build();
        (0..runs).try_for_each(|_| run(&simulator, source).map(drop))?;
        let coverage = simulator.coverage();
        assert_eq!([2, 3, 5].map(|line| coverage.line("pick.cl", line)), [4 * runs, runs, 0].map(Some));
        let lcov = coverage.lcov();
        for record in ["SF:pick.cl", "FN:1,k", &format!("DA:3,{runs}"), "DA:5,0", "BRF:4", "BRH:3", "end_of_record"] {
            assert!(lcov.lines().any(|line| line == record), "{record} is not in:\n{lcov}");
        }
    }
    Ok(())
}

#[test]
fn an_edited_header_is_not_hidden_by_the_cache() -> Result<()> {
    let header = format!("{}/edited-{}.h", env!("CARGO_TARGET_TMPDIR"), std::process::id()).replace('\\', "/");
    let source = format!("#include \"{header}\"\nkernel void k(global int *out) {{ out[get_global_id(0)] = VALUE; }}");
    for value in [1, 2] {
        std::fs::write(&header, format!("#define VALUE {value}")).unwrap();
        assert_eq!(run(&Simulator::new(), &source)?, [value; 4]);
    }
    std::fs::remove_file(header).unwrap();
    Ok(())
}

#[test]
fn programs_of_one_source_have_variables_of_their_own() {
    Rig::run(Simulator::builder(), |rig| {
        for _ in 0..2 {
            let program = rig.source("global int calls; kernel void k(global int *out) { *out = ++calls; }");
            ok!(rig.build_program(program, 0, null(), c"-cl-std=CL2.0".as_ptr(), None, NONE));
            let (kernel, out) =
                (rig.own(create!(rig.create_kernel(program, c"k".as_ptr())), Sort::Kernel), rig.buffer());
            rig.set(kernel, 0, &out);
            enqueue!(rig.enqueue_task(rig.queue, kernel));
            assert_eq!(rig.read(out)[0], 1);
        }
    });
}

#[test]
fn a_listener_that_panics_loses_no_finding_and_stops_no_command() {
    let mut rig = Rig::new(Simulator::builder().on_finding(|_| panic!("the listener's own bug")));
    rig.bad = true;
    let overrun = rig.kernel("kernel void k(global int *data) { data[get_global_id(0) + 1] = 0; }", &[rig.buffer()]);
    rig.wait(rig.launch(rig.queue, overrun, &[]));
    assert_eq!(rig.finish().iter().map(|finding| finding.kind()).collect::<Vec<_>>(), [Kind::OutOfBounds]);
}

#[test]
fn a_device_without_sub_groups_prefers_a_multiple_that_a_gpu_would() {
    Rig::run(profile("nvidia"), |rig| {
        let (kernel, name) = (rig.increment(rig.buffer()), CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
        assert_eq!(query!(rig.get_kernel_work_group_info(kernel, NONE, name) as usize), [32]);
    });
}

#[test]
fn the_extension_answers_for_sub_groups_on_a_device_of_opencl_2_0() {
    for name in ["adreno", "amd"] {
        Rig::run(profile(name), |rig| {
            let (kernel, local) = (rig.increment(rig.buffer()), 200_usize);
            let (size, input) = (size_of_val(&local), (&raw const local).cast());
            let ask = |name| query!(rig.get_kernel_sub_group_info_khr(kernel, NONE, name, size, input) as usize)[0];
            let width = ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
            assert_eq!(ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), local.div_ceil(width));
        });
    }
}
