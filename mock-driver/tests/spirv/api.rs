//! Tests of the calls that create, specialise and store a program from IL.

use clrig::raw::sys::*;
use clrig::{Cl, Result};
use clrig_mock::{DeviceProfile, Simulator};

use crate::{SAMPLE, assemble, build, each, launch, result_of};

#[test]
fn a_constant_keeps_its_default() {
    assert_eq!(result_of(SAMPLE), each(|i| 2 * i));
}

#[clrig_mock::test]
fn constants_are_specialised_and_what_depends_on_them_is_worked_out(cl: &Cl) -> Result<()> {
    let (context, five) = (cl.context()?, 5u32.to_ne_bytes());
    assert_eq!(launch(&build(&context, SAMPLE, &[(7, &five)])?)?, each(|i| 5 * i));
    assert_eq!(launch(&build(&context, SAMPLE, &[(7, &[1; 4]), (9, &[8]), (7, &five)])?)?, each(|i| -5 * i));
    Ok(())
}

#[test]
fn a_constant_needs_a_known_id_and_its_own_size() {
    let simulator = Simulator::new();
    let context = simulator.cl().context().unwrap();
    assert!(build(&context, SAMPLE, &[(8, &[0; 4])]).unwrap_err().is(CL_INVALID_SPEC_ID));
    assert!(build(&context, SAMPLE, &[(7, &[0; 8])]).unwrap_err().is(CL_INVALID_VALUE));
    assert!(build(&context, SAMPLE, &[(9, &[0; 4])]).unwrap_err().is(CL_INVALID_VALUE));
    drop(context);
    assert!(simulator.finish()[0].message().contains("no constant whose SpecId is 8"));
}

#[clrig_mock::test]
fn a_binary_keeps_the_module_and_its_constants(cl: &Cl) -> Result<()> {
    let context = cl.context()?;
    let fresh = build(&context, SAMPLE, &[(7, &3u32.to_ne_bytes()), (9, &[1])])?.binaries()?.remove(0);
    // The second is the same program, as format 3 first stored it.
    for binary in [&fresh[..], include_bytes!("format-3.bin")] {
        // SAFETY: the kernel stays within its buffer.
        assert_eq!(launch(&unsafe { context.build_binaries(&[binary], "") }?)?, each(|i| -3 * i));
    }
    Ok(())
}

#[test]
fn a_device_takes_only_the_versions_that_it_lists() {
    for (profile, minor, code) in
        [("nvidia", 0, CL_INVALID_OPERATION), ("intel", 3, CL_INVALID_VALUE), ("default", 5, CL_INVALID_VALUE)]
    {
        let simulator = Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).build();
        let module = [&SAMPLE[..5], &[minor], &SAMPLE[6..]].concat();
        assert!(build(&simulator.cl().context().unwrap(), &module, &[]).unwrap_err().is(code), "{profile}");
        _ = simulator.finish();
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn the_sample_is_what_its_text_says() {
    // The header names the assembler's version.
    assert_eq!(assemble(include_str!("sample.spvasm"))[20..], SAMPLE[20..]);
}

#[test]
#[ignore = "needs spirv-as"]
fn a_capability_must_be_the_devices() {
    let with = |line: &str| assemble(&format!("{line}\n{}", include_str!("sample.spvasm")));
    for (profile, line, reason) in [
        ("mali", "OpCapability Float64", "the capability Float64 needs __opencl_c_fp64, which the device lacks"),
        ("default", "OpCapability Pipes", "the simulator lacks the capability Pipes"),
        ("default", "OpCapability Shader", "a shader for Vulkan"),
        ("default", r#"OpExtension "SPV_INTEL_subgroups""#, "needs cl_intel_subgroups"),
        ("default", "OpMemoryModel Physical32 OpenCL", "compile for spir64"),
    ] {
        let simulator = Simulator::builder().profile(DeviceProfile::load(profile).unwrap()).build();
        let mut module = with(line);
        module[5] = 0;
        let error = build(&simulator.cl().context().unwrap(), &module, &[]).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
