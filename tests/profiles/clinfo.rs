//! Profiles that are read from the output of `clinfo --raw`, which is how users describe their own devices.

use std::fs;
use std::process::Command;

use clrig::raw::sys::*;
use clrig::{Cl, DeviceType, Error, NdRange, SvmCapabilities};
use clrig_mock::{DeviceProfile, Simulator};

use crate::{kernel, simulator, use_local_memory};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/profiles/two-devices.clinfo");
const TEXT: &str = include_str!("two-devices.clinfo");

fn device_name(profile: &str) -> String {
    simulator(profile).cl().device().unwrap().name().unwrap()
}

#[test]
fn a_device_has_the_files_values_as_far_as_they_are_simulated() -> clrig::Result<()> {
    let simulator = simulator(&format!("{FILE}#0"));
    let device = simulator.cl().device()?;
    assert_eq!((device.vendor_id()?, device.driver_version()?), (0xabcd, "7.1".into()));
    assert_eq!(device.max_work_item_sizes()?, [512, 512, 8]);
    assert_eq!(device.extensions()?, ["cl_khr_fp16", "cl_khr_icd"]);
    assert_eq!(device.svm_capabilities()?, SvmCapabilities::COARSE_GRAIN_BUFFER);
    assert!(!device.pipe_support()? && device.double_fp_config()?.is_empty());
    // For this query, the file holds an error message instead of a value.
    assert_eq!(device.max_compute_units()?, Simulator::new().cl().device()?.max_compute_units()?);
    Ok(())
}

#[test]
fn the_files_limits_are_enforced() -> clrig::Result<()> {
    let simulator = simulator(&format!("{FILE}#0"));
    let context = simulator.cl().context()?;
    use_local_memory(&context, 40 << 10)?;
    assert!(use_local_memory(&context, 64 << 10).unwrap_err().is(CL_OUT_OF_RESOURCES));
    let deep = NdRange::new([1, 1, 9]).local([1, 1, 9]);
    let launch = context.queue()?.launch(&kernel(&context, "", "")?, deep, (&context.buffer::<i32>(1)?,));
    assert!(launch.unwrap_err().is(CL_INVALID_WORK_ITEM_SIZE));
    Ok(())
}

#[test]
fn an_opencl_1_1_cpu_runs_kernels_and_lacks_what_came_later() -> clrig::Result<()> {
    let simulator = simulator(&format!("{FILE}#CPU"));
    let context = simulator.cl().context()?;
    assert_eq!(context.device().device_type()?, DeviceType::CPU);
    assert!(simulator.cl().devices(DeviceType::GPU)?.is_empty());
    assert_eq!(context.device().max_work_group_size()?, 8192);
    use_local_memory(&context, 16)?;
    assert!(matches!(context.queue()?.fill(&context.buffer::<i32>(1)?, 0), Err(Error::Missing { .. })));
    assert!(kernel(&context, "-cl-std=CL1.2", "").is_err());
    Ok(())
}

#[test]
fn a_device_is_chosen_by_number_or_by_name() {
    for (choice, name) in [("0", "GPU 20"), ("1", "CPU 10"), ("GPU", "GPU 20"), ("U 10", "CPU 10")] {
        assert_eq!(device_name(&format!("{FILE}#{choice}")), format!("Example {name}"));
    }
    for unclear in ["", "#Example", "#Radeon", "#2"] {
        let error = DeviceProfile::load(format!("{FILE}{unclear}")).unwrap_err().to_string();
        assert!(error.ends_with("the file has #0 `Example GPU 20`, #1 `Example CPU 10`"), "{error}");
    }
}

#[test]
fn a_work_group_size_that_cannot_be_simulated_is_lowered_with_a_warning() {
    let warning = simulator(&format!("{FILE}#CPU")).expect(clrig_mock::Kind::Unsupported);
    let expected = "line 32 of the profile allows 1000000 work-items, and a simulated work-group has at most 8192";
    assert_eq!(warning.message(), expected);
}

#[test]
fn the_extensions_that_are_dropped_are_named_in_one_warning() {
    let [warning] = &simulator(&format!("{FILE}#GPU")).finish()[..] else { panic!("there is one finding") };
    assert!(!warning.is_defect() && warning.message().starts_with("line 24 of the profile"), "{warning}");
    assert!(warning.message().ends_with("the device is without them: cl_example_warp_tricks"), "{warning}");
}

#[test]
fn a_bom_line_endings_tabs_and_stray_bytes_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a #1 copy.txt");
    let text = format!("\u{feff}{}", TEXT.replace('\n', " \r\n").replace("    ", "\t"));
    fs::write(&path, [text.as_bytes(), b"\xff\xfe stray\n"].concat()).unwrap();
    assert_eq!(device_name(&format!("{}#0", path.display())), "Example GPU 20");
    assert_eq!(DeviceProfile::from_clinfo(&TEXT.replace('\n', "\r")).unwrap()[1].name(), "Example CPU 10");
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let mistakes = [
        (String::new(), "line 1 of the profile: the text ends without a CL_DEVICE_NAME"),
        ("\nNumber of platforms   1\n".into(), "line 2 of the profile: this is not the output of `clinfo --raw`"),
        (
            TEXT.replace("40960", "40 KiB"),
            "line 21 of the profile: `40 KiB` is not a value of CL_DEVICE_LOCAL_MEM_SIZE",
        ),
        (TEXT.replace("512 512 8", "512 0 8"), "line 15 of the profile: `512 0 8` is not a value"),
        (TEXT[..TEXT.find("warning").unwrap()].into(), "line 8 of the profile: the device that starts here has no"),
        ("CL_DEVICE_NAME x\n".repeat(1000), "line 257 of the profile: there are more than 256 devices"),
    ];
    for (text, message) in mistakes {
        let error = DeviceProfile::from_clinfo(&text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    let error = DeviceProfile::load("nvidea").unwrap_err().to_string();
    assert!(error.starts_with("`nvidea` is not a built-in profile (default, minimum, opencl-1.2, nvidia,"), "{error}");
}

#[test]
#[ignore = "needs a real OpenCL driver and clinfo"]
fn the_real_device_is_imitated_from_its_clinfo() -> clrig::Result<()> {
    let (real, output) = (Cl::system()?.device()?, Command::new("clinfo").arg("--raw").output().unwrap());
    let devices = DeviceProfile::from_clinfo(&String::from_utf8_lossy(&output.stdout)).unwrap();
    let profile = devices.into_iter().find(|device| device.name() == real.name().unwrap()).unwrap();
    let simulator = Simulator::builder().profile(profile).build();
    let ours = simulator.cl().device()?;
    for query in [CL_DEVICE_TYPE, CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MEM_BASE_ADDR_ALIGN, CL_DEVICE_VERSION] {
        assert_eq!(ours.info_bytes(query)?, real.info_bytes(query)?, "query {query:#x}");
    }
    assert_eq!(ours.max_work_group_size()?, real.max_work_group_size()?);
    use_local_memory(&ours.context()?, real.local_mem_size()?)
}
