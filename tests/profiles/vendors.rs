//! A vendor's profile shows what programs look at to choose that vendor's path, and no other profile does.

use clrig::raw::sys::*;
use clrig::{Device, DeviceType, DotProductCapabilities, NdRange};
use clrig_mock::{DeviceProfile, Kind, Simulator};

use crate::{kernel, simulator, where_it_works};

fn imitating(text: &str, device: usize) -> Simulator {
    Simulator::builder().profile(DeviceProfile::from_clinfo(text).unwrap().remove(device)).build()
}

fn number(device: &Device, query: cl_device_info) -> clrig::Result<u32> {
    Ok(u32::from_ne_bytes(device.info_bytes(query)?.try_into().unwrap()))
}

/// Gives the platform's name, vendor, suffix and version, without the simulator's own version.
fn platform_of(simulator: &Simulator) -> String {
    let platform = simulator.cl().device().unwrap().platform().clone();
    let suffix = String::from_utf8(platform.info_bytes(CL_PLATFORM_ICD_SUFFIX_KHR).unwrap()).unwrap();
    let version = platform.version_text().unwrap();
    let version = version.strip_suffix(concat!(" clrig ", env!("CARGO_PKG_VERSION"))).unwrap();
    [&platform.name().unwrap(), &platform.vendor().unwrap(), suffix.trim_end_matches('\0'), version].join(" | ")
}

#[test]
fn the_platform_has_the_vendors_names_and_says_last_that_it_is_simulated() {
    for (profile, names) in [
        ("default", "clrig | clrig | CLRIG | OpenCL 3.1"),
        ("opencl-1.2", "clrig | clrig | CLRIG | OpenCL 1.2"),
        ("nvidia", "NVIDIA CUDA | NVIDIA Corporation | NV | OpenCL 3.0 CUDA 12.0.89"),
        ("mali", "ARM Platform | ARM | ARM | OpenCL 2.1 v1.g6p0-01eac0.efb75e2978d783a80fe78be1bfb0efc1"),
        ("adreno-750", "QUALCOMM Snapdragon(TM) | QUALCOMM | QCOM | OpenCL 3.0 QUALCOMM build: commit unknown"),
        ("intel", "Intel(R) OpenCL Graphics | Intel(R) Corporation | INTEL | OpenCL 3.0"),
        (
            "amd",
            "AMD Accelerated Parallel Processing | Advanced Micro Devices, Inc. | AMD | OpenCL 2.0 AMD-APP (3380.4)",
        ),
    ] {
        assert_eq!(platform_of(&simulator(profile)), names);
    }
}

#[test]
fn an_adrenos_model_and_compiler_are_where_programs_look_for_them() -> clrig::Result<()> {
    for (profile, model, compiler) in [("adreno", "650", "E031.37.12.01"), ("adreno-750", "750", "E031.45.02.06")] {
        let simulator = simulator(profile);
        let device = simulator.cl().device()?;
        assert!(device.version_text()?.ends_with(model) && device.driver_version()?.ends_with(compiler));
    }
    Ok(())
}

#[test]
fn an_adreno_compiles_what_its_compiler_has_without_listing_it() -> clrig::Result<()> {
    for (compiler, broadcasts) in [("E031.45.02.06", false), ("E031.47.18.42", true), ("DX.17.75.00", true)] {
        let text = format!(
            "CL_DEVICE_NAME Adreno\nCL_DEVICE_VENDOR QUALCOMM\nCL_DEVICE_VERSION OpenCL 3.0\n\
             CL_DRIVER_VERSION OpenCL 3.0 Compiler {compiler}\nCL_DEVICE_EXTENSIONS cl_khr_subgroups"
        );
        let simulator = imitating(&text, 0);
        let context = simulator.cl().context()?;
        assert_eq!(context.device().extensions()?, ["cl_khr_subgroups"]);
        kernel(&context, "", "#pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable\nfloat32 wide;")?;
        let broadcast = kernel(&context, "-cl-std=CL3.0", "float8 all = sub_group_broadcast((float8)1, 0);");
        assert_eq!(broadcast.is_ok(), broadcasts, "{compiler}");
    }
    Ok(())
}

#[test]
fn each_query_is_known_only_to_the_devices_that_have_its_extension() {
    for (query, profiles) in [
        (CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, "nvidia"),
        (CL_DEVICE_BOARD_NAME_AMD, "amd"),
        (CL_DEVICE_NUM_THREADS_PER_EU_INTEL, "intel"),
        (CL_DEVICE_PCI_BUS_INFO_KHR, "nvidia intel"),
        (CL_DEVICE_PAGE_SIZE_QCOM, "default adreno adreno-750"),
        (CL_DEVICE_SPIRV_EXTENSIONS, "default"),
        (CL_DEVICE_UUID, "default nvidia mali intel"),
    ] {
        assert_eq!(where_it_works(|context| context.device().info_bytes(query)), profiles, "{query:#x}");
    }
}

#[test]
fn amds_queries_agree_with_what_is_chosen() -> clrig::Result<()> {
    let profile = DeviceProfile::load("amd").unwrap().choose("sub-group-size=32,group-size=128").unwrap();
    let simulator = Simulator::builder().profile(profile).build();
    let device = simulator.cl().device()?;
    assert_eq!(number(&device, CL_DEVICE_WAVEFRONT_WIDTH_AMD)?, 32);
    for query in [CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD] {
        assert_eq!(device.info_bytes(query)?, 128_usize.to_ne_bytes());
    }
    Ok(())
}

#[test]
fn a_vendors_options_build_on_its_profile_alone() {
    for (options, profiles) in [
        ("-cl-nv-verbose -cl-nv-maxrregcount=32 -cl-nv-arch sm_75 -w", "nvidia"),
        ("-O3 -fno-bin-source -save-temps=x", "amd"),
        ("-qcom-accelerate-16-bit=true", "adreno adreno-750"),
        ("-cl-intel-greater-than-4GB-buffer-required", "intel"),
        ("-fregister-allocation=64", "mali"),
        ("-fregister-allocation=k:32,other:64", "mali"),
        ("-fregister-allocation=48", ""),
        ("-cl-nv-unheard-of", ""),
        ("-cl-nv-arch", ""),
    ] {
        assert_eq!(where_it_works(|context| kernel(context, options, "")), profiles, "{options}");
    }
    let simulator = simulator("amd");
    assert!(kernel(&simulator.cl().context().unwrap(), "-cl-nv-verbose", "").unwrap_err().is(CL_INVALID_BUILD_OPTIONS));
    assert!(simulator.finish()[0].message().contains("'-cl-nv-verbose' is NVIDIA's own"));
}

#[test]
fn a_vendors_macros_are_defined_on_its_profile_alone() {
    for (condition, profiles) in [
        ("__NV_CL_C_VERSION >= 120 && __NVPTX__ && cl_nv_pragma_unroll", "nvidia"),
        ("__AMD__ && __GPU__ && __Ellesmere__ && !__AMDGCN__", "amd"),
        ("__APPLE__", "apple"),
        ("CL_VERSION_3_1 == 310 && __OPENCL_VERSION__ == 310", "default"),
    ] {
        let body = format!("#if !({condition})\n#error\n#endif");
        assert_eq!(where_it_works(|context| kernel(context, "", &body)), profiles, "{condition}");
    }
}

#[test]
fn uneven_work_groups_come_with_opencl_c_2_or_with_arms_option() {
    let uneven = |options| {
        where_it_works(|context| {
            let (queue, sizes) = (context.queue()?, context.buffer::<i32>(5)?);
            let kernel = kernel(context, options, "p[get_global_id(0)] = get_local_size(0);")?;
            queue.launch(&kernel, NdRange::new(5).local(3), (&sizes,))?;
            queue.read(&sizes).map(|sizes| assert_eq!(sizes, [3, 3, 3, 2, 2]))
        })
    };
    assert_eq!(uneven(""), "");
    assert_eq!(uneven("-cl-std=CL2.0"), "default mali adreno amd adreno-750");
    assert_eq!(uneven("-cl-arm-non-uniform-work-group-size"), "mali");
}

/// Two drivers for AMD's GPUs, of which the first is Mesa's.
const AMD: &str = "\
  CL_PLATFORM_NAME  rusticl
  CL_PLATFORM_VENDOR  Mesa/X.org
  CL_PLATFORM_VERSION  OpenCL 3.0
  CL_PLATFORM_ICD_SUFFIX_KHR  MESA
  CL_PLATFORM_NAME  AMD Accelerated Parallel Processing
  CL_PLATFORM_VENDOR  Advanced Micro Devices, Inc.
  CL_PLATFORM_VERSION  OpenCL 2.1 AMD-APP (3581.0)
  CL_PLATFORM_ICD_SUFFIX_KHR  AMD
[MESA/*]  CL_PLATFORM_NAME  rusticl
[MESA/0]  CL_DEVICE_NAME  AMD Radeon
[MESA/0]  CL_DEVICE_VENDOR_ID  0x1002
[MESA/0]  CL_DEVICE_VERSION  OpenCL 3.0
[MESA/0]  CL_DEVICE_UUID_KHR  00010203-0405-0607-0809-0a0b0c0d0e0f
[MESA/0]  CL_DEVICE_PCI_BUS_INFO_KHR  PCI-E, 0002:1b:03.1
[MESA/0]  CL_DEVICE_IL_VERSION  SPIR-V_1.0 SPIR-V_1.4 SPIR-V_1.6
[MESA/0]  CL_DEVICE_EXTENSIONS  cl_khr_device_uuid cl_khr_pci_bus_info cl_khr_il_program
[AMD/*]  CL_PLATFORM_NAME  AMD Accelerated Parallel Processing
[AMD/0]  CL_DEVICE_NAME  gfx1030:xnack-
[AMD/0]  CL_DEVICE_VENDOR_ID  0x1002
[AMD/0]  CL_DEVICE_VERSION  OpenCL 2.0
[AMD/0]  CL_DRIVER_VERSION  3581.0 (HSA1.1,LC)
[AMD/0]  CL_DEVICE_BOARD_NAME_AMD  Board
[AMD/0]  CL_DEVICE_TOPOLOGY_AMD  PCI-E, 2f:00.1
[AMD/0]  CL_DEVICE_WAVEFRONT_WIDTH_AMD  32
[AMD/0]  CL_DEVICE_GFXIP_MAJOR_AMD  10
[AMD/0]  CL_DEVICE_GLOBAL_MEM_SIZE  8388608
[AMD/0]  CL_DEVICE_EXTENSIONS  cl_amd_device_attribute_query
";

#[test]
fn a_file_gives_its_platform_and_its_vendors_answers() -> clrig::Result<()> {
    let simulator = imitating(AMD, 1);
    assert!(platform_of(&simulator).ends_with("Inc. | AMD | OpenCL 2.0 AMD-APP (3581.0)"));
    let context = simulator.cl().context()?;
    let device = context.device();
    assert_eq!(device.version_text()?, "OpenCL 2.0 ");
    assert_eq!(device.info_bytes(CL_DEVICE_BOARD_NAME_AMD)?, b"Board\0");
    assert_eq!((number(device, CL_DEVICE_WAVEFRONT_WIDTH_AMD)?, number(device, CL_DEVICE_GFXIP_MAJOR_AMD)?), (32, 10));
    let topology = device.info_bytes(CL_DEVICE_TOPOLOGY_AMD)?;
    assert_eq!((&topology[..4], &topology[21..]), (&1_u32.to_ne_bytes()[..], &[0x2f, 0, 1][..]));
    assert!(device.info_bytes(CL_DEVICE_GLOBAL_FREE_MEMORY_AMD)?.starts_with(&8192_usize.to_ne_bytes()));
    kernel(&context, "-O3", "*p = __gfx1030__ + __AMDGCN__;")?;
    drop(context);
    assert!(simulator.finish().is_empty());
    Ok(())
}

#[test]
fn a_vendors_gpu_under_another_driver_has_neither_its_options_nor_its_macros() -> clrig::Result<()> {
    let simulator = imitating(AMD, 0);
    assert_eq!(platform_of(&simulator), "rusticl | Mesa/X.org | MESA | OpenCL 3.0");
    let context = simulator.cl().context()?;
    assert!(kernel(&context, "-O3", "").is_err() && kernel(&context, "", "*p = __AMD__;").is_err());
    assert_eq!(context.device().il_version()?, ["SPIR-V_1.0", "SPIR-V_1.4"]);
    Ok(())
}

#[test]
fn the_devices_of_one_simulator_have_their_own_uuids_and_buses() -> clrig::Result<()> {
    let profile = DeviceProfile::from_clinfo(AMD).unwrap().remove(0);
    let simulator = Simulator::builder().profile(profile).devices(2).build();
    let devices = simulator.cl().devices(DeviceType::ALL)?;
    assert_eq!(devices[0].uuid()?, std::array::from_fn(|index| index as u8));
    assert_ne!(devices[0].uuid()?, devices[1].uuid()?);
    assert_eq!(devices[0].driver_uuid()?, devices[1].driver_uuid()?);
    for (device, bus) in devices.iter().zip([0x1b, 0x1c]) {
        assert_eq!(device.info_bytes(CL_DEVICE_PCI_BUS_INFO_KHR)?, [2, bus, 3, 1].map(u32::to_ne_bytes).concat());
        assert!(!device.luid_valid()?);
    }
    Ok(())
}

#[test]
fn a_vendor_that_is_written_by_hand_brings_its_platform_and_its_queries() -> clrig::Result<()> {
    let text = "CL_DEVICE_NAME Card\nCL_DEVICE_VENDOR NVIDIA\nCL_DEVICE_VERSION OpenCL 1.2\nCL_DEVICE_EXTENSIONS\n";
    let simulator = imitating(&format!("{text}CLRIG_WARP_SIZE 0"), 0);
    assert!(platform_of(&simulator).starts_with("NVIDIA CUDA | NVIDIA Corporation | NV | OpenCL 1.2 CUDA"));
    assert_eq!(number(&simulator.cl().device()?, CL_DEVICE_WARP_SIZE_NV)?, 32);
    assert!(platform_of(&imitating(&format!("{text}CL_PLATFORM_NAME Mine"), 0)).starts_with("Mine | "));
    Ok(())
}

#[test]
fn an_answer_that_cannot_be_read_is_passed_over_with_a_warning() {
    let warning = imitating(&AMD.replace("PCI-E, 2f:00.1", "somewhere"), 1).expect(Kind::Unsupported);
    assert!(warning.message().starts_with("line 23 of the profile is passed over, since `somewhere`"), "{warning}");
}

#[test]
fn a_profile_of_opencl_3_1_has_all_that_it_requires() -> clrig::Result<()> {
    let text = "CL_DEVICE_NAME Board\nCL_DEVICE_VERSION OpenCL 3.1\nCL_DEVICE_EXTENSIONS\nCL_DEVICE_IL_VERSION\n\
        CL_DEVICE_OPENCL_C_FEATURES\nCL_DEVICE_OPENCL_C_ALL_VERSIONS\nCL_DEVICE_MAX_NUM_SUB_GROUPS 0";
    for simulator in [imitating(text, 0), Simulator::new()] {
        let context = simulator.cl().context()?;
        let device = context.device();
        assert_eq!(device.il_version()?, ["SPIR-V_1.0", "SPIR-V_1.1", "SPIR-V_1.2", "SPIR-V_1.3", "SPIR-V_1.4"]);
        assert_eq!(device.opencl_c_all_versions()?.len(), 5);
        assert!(device.max_num_sub_groups()? >= 1);
        for name in "device_uuid extended_bit_ops integer_dot_product spirv_queries subgroup_extended_types \
            subgroup_rotate subgroup_shuffle subgroup_shuffle_relative suggested_local_work_size"
            .split(' ')
        {
            assert!(device.has_extension(&format!("cl_khr_{name}"))?, "{name}");
        }
        assert_eq!(device.integer_dot_product_capabilities()?, DotProductCapabilities::all());
        assert!(device.spirv_extended_instruction_sets()?.contains(&"OpenCL.std".into()));
        assert!(device.spirv_extensions()?.contains(&"SPV_KHR_integer_dot_product".into()));
        // SPIR-V numbers the capability Kernel 6, and Float64 10.
        let capabilities = device.spirv_capabilities()?;
        assert!(capabilities.contains(&6) && capabilities.contains(&10) == device.has_extension("cl_khr_fp64")?);
        assert!(device.packed_integer_dot_product_acceleration()?.saturating_mixed);
        let body = "*p = sub_group_shuffle(bit_reverse(*p), __opencl_c_integer_dot_product_input_4x8bit_packed);";
        kernel(&context, "-cl-std=CL3.1", body)?;
    }
    Ok(())
}

#[test]
fn a_device_has_the_versions_of_spir_v_that_the_real_one_lists() {
    let newest = |profile| simulator(profile).cl().device().unwrap().il_version().ok().map(|all| all.last().cloned());
    assert_eq!([newest("mali"), newest("intel")], ["SPIR-V_1.0", "SPIR-V_1.2"].map(|it| Some(Some(it.into()))));
    assert_eq!([newest("nvidia"), newest("minimum"), newest("adreno")], [Some(None), Some(None), None]);
}

#[test]
fn sub_groups_make_progress_by_themselves_where_the_extension_promises_it() {
    let promises = |context: &clrig::Context| {
        context.device().sub_group_independent_forward_progress()?.then_some(()).ok_or(clrig::Error::NoDevice)
    };
    assert_eq!(where_it_works(promises), "default mali intel adreno-750");
}
