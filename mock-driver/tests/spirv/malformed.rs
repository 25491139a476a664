//! Tests of modules that are damaged, or that ask for too much. Each gets an error, and nothing panics.

use clrig::raw::sys::*;
use clrig_mock::{Kind, Simulator};

use crate::{SAMPLE, build, kernel, launch, run};

#[test]
fn what_is_no_module_is_refused_with_the_reason() {
    let swapped = Vec::from_iter(SAMPLE.chunks(4).flat_map(|word| word.iter().rev().copied()));
    for (bytes, reason) in [
        (&b"kernel void k() {}\n\n"[..], "magic number"),
        (&swapped, "magic number"),
        (&SAMPLE[..8], "ends within its header"),
        (&SAMPLE[..SAMPLE.len() - 1], "not a whole number of words"),
        (&SAMPLE[..SAMPLE.len() - 12], "cut short"),
    ] {
        let (result, findings) = run(bytes);
        assert!(result.unwrap_err().is(CL_INVALID_VALUE));
        assert!(findings[0].message().contains(reason), "{}", findings[0]);
    }
}

#[test]
fn no_damaged_word_makes_the_simulator_fail() {
    let (mut random, mut built) = (fastrand::Rng::with_seed(0), 0);
    for at in (0..SAMPLE.len()).step_by(2).flat_map(|at| [at; 3]) {
        let (mut module, simulator) = (SAMPLE.to_vec(), Simulator::new());
        module[at] = random.u8(..if at % 8 == 0 { 255 } else { 24 });
        if let Ok(program) = build(&simulator.cl().context().unwrap(), &module, &[]) {
            built += usize::from(program.kernel_names().unwrap().len() == 1 && launch(&program).is_ok());
        }
        assert!(simulator.finish().iter().all(|finding| finding.kind() != Kind::Internal), "byte {at}");
    }
    assert!(built > 20, "only {built} damaged modules ran");
}

#[test]
#[ignore = "needs spirv-as"]
fn a_private_array_that_would_exhaust_the_host_is_refused_at_the_launch() {
    let module = kernel(
        "--- %big = OpConstant %int 0x8000000 %huge = OpTypeArray %int %big %to_huge = OpTypePointer Function %huge ---
        %array = OpVariable %to_huge Function %result = OpCopyObject %int %i",
    );
    assert!(run(&module).0.unwrap_err().is(CL_OUT_OF_RESOURCES));
}

#[test]
#[ignore = "needs spirv-as"]
fn an_invalid_module_fails_to_build_with_the_reason() {
    for (text, reason) in [
        ("--- --- %result = OpIAdd %int %i %id", "must have the type"),
        ("--- --- %result = OpFAdd %int %i %i", "must hold floating-point numbers"),
        ("--- --- %result = OpIAdd %int %later %i %later = OpCopyObject %int %i", "is used where it has no value"),
        ("--- --- %result = OpCompositeExtract %int %all 3", "has no part 3"),
        ("--- --- %nothing = OpFunctionCall %void %k %out %result = OpCopyObject %int %i", "calls itself"),
        (
            "--- --- OpSwitch %i %end 1 %one %one = OpLabel %result = OpNot %int %i OpBranch %end %end = OpLabel",
            "before it is written",
        ),
        ("--- %big = OpConstant %int 0x10000000 %huge = OpTypeArray %int %big --- %x = OpUndef %huge", "too complex"),
        ("--- %big = OpConstant %int 0x7fffffff %huge = OpTypeArray %int %big ---", "larger than the limit"),
    ] {
        let error = run(&kernel(text)).0.unwrap_err();
        assert!(error.is(CL_BUILD_PROGRAM_FAILURE) && error.to_string().contains(reason), "{error}");
    }
}
