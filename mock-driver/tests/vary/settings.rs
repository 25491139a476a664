//! Each setting changes what the device does, and the device's queries agree with it.

use clrig::NdRange;
use clrig::raw::sys::*;
use clrig_mock::{DeviceProfile, Simulator};

use crate::{compute, kernel, simulator};

const SUB_GROUPS: &str = "{ if (!get_local_id(0)) { p[0] = get_sub_group_size(); p[1] = get_num_sub_groups(); } }";

fn sub_groups_in_256(simulator: &Simulator) -> Vec<i32> {
    compute(&simulator.cl(), SUB_GROUPS, NdRange::new(256).local(256), &[0; 2]).unwrap()
}

/// A profile whose third line is `line`.
fn by_hand(line: &str) -> Result<Simulator, String> {
    let text = format!(
        "CL_DEVICE_NAME Board\nCL_DEVICE_VERSION OpenCL 2.0\n{line}\nCL_DEVICE_OPENCL_C_VERSION OpenCL C 2.0\n\
         CL_DEVICE_EXTENSIONS cl_khr_subgroups"
    );
    let profile = DeviceProfile::from_clinfo(&text).map_err(|error| error.to_string())?.remove(0);
    Ok(Simulator::builder().profile(profile).build())
}

#[test]
fn sub_groups_have_the_chosen_size_or_the_vendors() {
    for (profile, choices, size) in [
        ("default", "", 32),
        ("default", "sub-group-size=1", 1),
        ("default", "sub-group-size=128", 128),
        ("default", "group-size=256", 32),
        ("default", "sub-group-size=1024,group-size=256", 128),
        ("default", "sub-group-size=4", 4),
        ("mali", "", 16),
        ("mali", "sub-group-size=8", 8),
        ("amd", "", 64),
        ("adreno", "", 64),
    ] {
        let simulator = simulator(profile, choices);
        assert_eq!(sub_groups_in_256(&simulator), [size, 256 / size], "{profile} {choices}");
        let context = simulator.cl().context().unwrap();
        let multiple = kernel(&context, "{}").unwrap().preferred_work_group_size_multiple(context.device());
        assert_eq!(multiple.unwrap(), if profile == "adreno" { 128 } else { size as usize }, "{profile} {choices}");
    }
}

#[test]
fn the_number_of_sub_groups_follows_both_sizes_in_any_order() {
    for choices in ["sub-group-size=8,group-size=256", "group-size=256,sub-group-size=8"] {
        let simulator = simulator("default", choices);
        assert_eq!(simulator.cl().device().unwrap().max_num_sub_groups().unwrap(), 256 / 8);
    }
    let without = simulator("minimum", "sub-group-size=8");
    assert_eq!(without.cl().device().unwrap().max_num_sub_groups().unwrap(), 0);
}

#[test]
fn a_profiles_text_gives_a_setting_and_the_last_line_counts() {
    for (line, size) in [
        ("CLRIG_SUB_GROUP_SIZE 16", 16),
        ("CLRIG_SUB_GROUP_SIZE 16\nclrig_sub_group_size = 4", 4),
        ("[X/0] CL_DEVICE_WAVEFRONT_WIDTH_AMD 64", 64),
        ("[X/0] CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE 128", 128),
        ("[X/0] CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE <build : error -11>", 32),
        ("CLRIG_SUB_GROUP_SIZE 8\nCL_DEVICE_WARP_SIZE_NV 64", 8),
    ] {
        assert_eq!(sub_groups_in_256(&by_hand(line).unwrap()), [size, 256 / size], "{line}");
    }
}

#[test]
fn a_wrong_setting_or_value_is_refused_with_what_would_do() {
    for (choices, message) in [
        ("subgroup-size=8", "`subgroup-size` is not a setting; the nearest is `sub-group-size`"),
        ("colour=red", "`colour` is not a setting; the settings are sub-group-size, native-bits,"),
        ("", "`` is not a setting"),
        ("sub-group-size=24", "`24` is not a value of `sub-group-size`; it takes a power of two from 1 to 8192"),
        ("local-size=0", "`0` is not a value of `local-size`; it takes a number from 1 to 8192"),
        ("native-bits=99999999999999999999", "`99999999999999999999` is not a value of `native-bits`"),
        ("maths=loose,subnormals", "`` is not a value of `subnormals`; it takes kept or flushed"),
    ] {
        let error = DeviceProfile::default().choose(choices).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    for (line, message) in [
        ("CLRIG_SUBNORMALS no", "`no` is not a value of CLRIG_SUBNORMALS; it takes kept or flushed"),
        ("CLRIG_SUBGROUP_SIZE 8", "`CLRIG_SUBGROUP_SIZE` is not a setting; the nearest is CLRIG_SUB_GROUP_SIZE"),
    ] {
        assert_eq!(by_hand(line).unwrap_err(), format!("line 3 of the profile: {message}"));
    }
}

#[test]
fn the_driver_picks_a_local_size_by_its_settings() {
    let text = "{ if (!get_global_linear_id()) for (int i = 0; i < 3; i++) p[i] = get_local_size(i); }";
    for (choices, global, local) in [
        ("", [1000, 1, 1], [250, 1, 1]),
        ("", [64, 64, 1], [64, 4, 1]),
        ("local-size=1", [64, 64, 1], [1, 1, 1]),
        ("local-size=1024", [2048, 1, 1], [1024, 1, 1]),
        ("local-size=1024,kernel-group-size=128", [2048, 1, 1], [128, 1, 1]),
        ("local-shape=tiles", [64, 64, 1], [16, 16, 1]),
        ("local-shape=tiles,local-size=64", [16, 16, 16], [4, 4, 4]),
        ("local-shape=tiles", [1, 1, 512], [1, 1, 256]),
        ("local-shape=columns", [64, 64, 1], [4, 64, 1]),
        ("local-shape=columns,group-depth=64", [8, 1, 128], [4, 1, 64]),
        ("local-shape=uneven", [1000, 1, 1], [256, 1, 1]),
    ] {
        let picked = compute(&simulator("default", choices).cl(), text, NdRange::new(global), &[0; 3]).unwrap();
        assert_eq!(picked, local, "{choices} {global:?}");
    }
}

#[test]
fn a_kernel_that_needs_even_groups_gets_them_from_any_driver() -> clrig::Result<()> {
    let simulator = simulator("default", "local-shape=uneven");
    let context = simulator.cl().context()?;
    // SAFETY: the buffer has a place for each work-item.
    let program =
        unsafe { context.build("kernel void k(global int *p) { p[get_global_id(0)] = get_local_size(0); }") }?;
    let (queue, sizes) = (context.queue()?, context.buffer::<i32>(1000)?);
    queue.launch(&program.kernel("k")?, 1000, (&sizes,))?;
    assert_eq!(queue.read(&sizes)?, [250; 1000]);
    Ok(())
}

#[test]
fn a_kernels_limit_is_enforced_and_makes_room_for_the_size_that_it_requires() -> clrig::Result<()> {
    let simulator = simulator("default", "kernel-group-size=128");
    let context = simulator.cl().context()?;
    let (device, queue, buffer) = (context.device(), context.queue()?, context.buffer_from(&[0])?);
    let launch = |kernel: &_, size: usize| queue.launch(kernel, NdRange::new(size).local(size), (&buffer,)).map(drop);
    assert_eq!(device.max_work_group_size()?, 1024);

    let plain = kernel(&context, "{}")?;
    assert_eq!(plain.work_group_size(device)?, 128);
    launch(&plain, 128)?;
    assert!(launch(&plain, 129).unwrap_err().is(CL_INVALID_WORK_GROUP_SIZE));

    let required = kernel(&context, "__attribute__((reqd_work_group_size(512, 1, 1))) {}")?;
    assert_eq!(required.work_group_size(device)?, 512);
    launch(&required, 512)
}

#[test]
fn the_queries_report_what_was_chosen_and_add_nothing_that_the_device_lacks() -> clrig::Result<()> {
    let choices = "group-size=512,group-depth=4,compute-units=7,local-memory=1000,constant-memory=2000,\
                   base-alignment=256,memory=unified,subnormals=flushed,vector-width=4";
    let simulator = simulator("mali", choices);
    let device = simulator.cl().device()?;
    assert_eq!((device.max_work_group_size()?, device.max_work_item_sizes()?), (512, vec![512, 512, 4]));
    assert_eq!((device.max_compute_units()?, device.local_mem_size()?), (7, 1000));
    assert_eq!((device.max_constant_buffer_size()?, device.mem_base_addr_align()?), (2000, 256 * 8));
    assert!(device.host_unified_memory()?);
    assert_eq!(device.single_fp_config()?.bits() & (CL_FP_DENORM | CL_FP_INF_NAN), CL_FP_INF_NAN);
    assert_eq!((device.preferred_vector_width_float()?, device.preferred_vector_width_double()?), (4, 0));
    Ok(())
}
