//! What the error about an unknown name says.

use clrig_compiler::target::{Target, Version};

use crate::{assert_builds, assert_fails, build, build_for, kernel};

#[test]
fn a_near_name_is_suggested() {
    for (body, meant) in [
        ("{ int count; *p = cuont; }", "count"),
        ("{ *p = get_globl_id(0); }", "get_global_id"),
        ("{ *p = sqrtf(1.0f); }", "sqrt"),
        ("{ *p = convert_uchar_st(1); }", "convert_uchar_sat"),
        ("{ barrier(CLK_LOCAL_MEMFENCE); }", "CLK_LOCAL_MEM_FENCE"),
        ("{ flaot4 v; }", "float4"),
        ("{ float4 v = (flaot4)(1); }", "float4"),
        ("{ typedef int Index; index i; }", "Index"),
        ("{ gloabl int *q; }", "global"),
        ("{ struct { int width; } s; s.widht = 1; }", "width"),
        ("{ goto finsh; finish:; }", "finish"),
    ] {
        assert_fails(build(&kernel(body)), &format!("; did you mean '{meant}'?"));
    }
}

#[test]
fn a_name_that_is_far_or_out_of_scope_is_not_suggested() {
    for body in
        ["{ *p = q; }", "{ *p = frobnicate(1); }", "{ { int amount; } *p = amuont; }", "{ *p = work_group_al(1); }"]
    {
        let build = build(&kernel(body));
        assert!(!build.succeeded && !build.log.contains("did you mean"), "{}", build.log);
    }
}

#[test]
fn a_name_of_a_later_version_says_which() {
    for body in ["{ *p = ctz(1); }", "{ atomic_int a; }", "{ *p = CLK_IMAGE_MEM_FENCE; }", "{ to_global(p); }"] {
        assert_fails(build(&kernel(body)), "it needs OpenCL C 2.0, and this is 1.2: build with -cl-std=CL2.0");
    }
    let (source, only_3) = (kernel("{ *p = get_sub_group_id(); }"), vec![Version::V1_2, Version::V3_0]);
    assert_fails(build(&source), "cl_khr_subgroups and OpenCL C 2.0");
    // OpenCV's optical flow is built like this.
    assert_builds(build(&format!("#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n{source}")));
    let newer = Target { language_versions: only_3, ..Target::default() };
    assert_fails(build_for(&newer, &source, ""), "build with -cl-std=CL3.0");
    let older = Target { language_versions: vec![Version::V1_2], ..Target::default() };
    assert_fails(build_for(&older, &source, ""), "OpenCL C 2.0, which the device lacks");
    assert_builds(build_for(&Target { extensions: vec!["cl_intel_subgroups".into()], ..older }, &source, ""));
}

#[test]
fn a_name_that_the_device_lacks_says_what_it_needs() {
    let least = Target { extensions: Vec::new(), features: Vec::new(), images: false, ..Target::default() };
    let least = Target { language_versions: vec![Version::V1_2, Version::V3_0], ..least };
    for (body, needed) in [
        ("{ convert_double(1); }", "cl_khr_fp64"),
        ("{ *p = DBL_MAX; }", "cl_khr_fp64"),
        ("{ as_half2(1); }", "cl_khr_fp16"),
        ("{ sub_group_any(1); }", "cl_khr_subgroups"),
        ("{ bit_reverse(1); }", "cl_khr_extended_bit_ops"),
        ("{ sub_group_ballot(1); }", "cl_khr_subgroup_ballot and cl_khr_subgroups"),
        ("{ intel_sub_group_block_read_us(p); }", "cl_intel_subgroups and cl_intel_subgroups_short"),
        ("{ arm_dot(1, 1); }", "cl_arm_integer_dot_product_int8"),
        ("{ amd_bfe(1, 1, 1); }", "cl_amd_media_ops2"),
        ("{ *p = CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM; }", "cl_qcom_subgroup_shuffle"),
        ("{ work_group_any(1); }", "__opencl_c_work_group_collective_functions"),
        ("{ get_image_width(1); }", "__opencl_c_images"),
        ("{ atomic_long a; }", "cl_khr_int64_base_atomics and cl_khr_int64_extended_atomics"),
    ] {
        assert_fails(
            build_for(&least, &kernel(body), "-cl-std=CL3.0"),
            &format!("it needs {needed}, which the device"),
        );
    }
}

#[test]
fn vendors_have_printf_before_opencl_c_1_2() {
    let source = kernel("{ printf(\"here\"); }");
    for extension in ["cl_amd_printf", "cl_arm_printf"] {
        let target = Target { extensions: vec![extension.into()], ..Target::default() };
        assert!(build_for(&target, &source, "-cl-std=CL1.1").module.is_some(), "{extension}");
    }
    assert_fails(build_for(&Target::default(), &source, "-cl-std=CL1.1"), "it needs OpenCL C 1.2");
}

#[test]
fn a_name_that_the_simulator_lacks_names_its_extension() {
    for (name, extension) in [
        ("work_group_reduce_mul", "cl_khr_work_group_uniform_arithmetic"),
        ("intel_sub_group_media_block_read_ui", "cl_intel_media_block_io"),
        ("__builtin_amdgcn_sdot4", "the instruction set of AMD's GPUs"),
        ("read_pipe", "__opencl_c_pipes"),
    ] {
        assert_fails(
            build(&kernel(&format!("{{ {name}(1); }}"))),
            &format!("it belongs to {extension}, which the simulator"),
        );
    }
}

#[test]
fn a_required_size_of_sub_group_needs_its_extension_and_a_device_that_has_the_size() {
    let source = |attribute: &str| format!("__attribute__(({attribute})) {}", kernel("{}"));
    let extensions = vec!["cl_intel_required_subgroup_size".into(), "cl_qcom_reqd_sub_group_size".into()];
    let target = Target { extensions, sub_group_sizes: vec![16, 32], ..Target::default() };
    for (attribute, size) in [("intel_reqd_sub_group_size(16)", 16), ("qcom_reqd_sub_group_size(\"full\")", 128)] {
        let built = build_for(&target, &source(attribute), "-Werror").module.unwrap().kernels.remove(0);
        assert_eq!((built.sub_group_size, &*built.attributes), (Some(size), attribute));
        let elsewhere = build(&source(attribute));
        assert!(elsewhere.log.contains("ignored; it needs cl_"), "{}", elsewhere.log);
        assert_eq!(elsewhere.module.unwrap().kernels[0].sub_group_size, None);
    }
    assert_fails(build_for(&target, &source("intel_reqd_sub_group_size(8)"), ""), "no sub-groups of 8");
    assert_fails(build_for(&target, &source("qcom_reqd_sub_group_size(64)"), ""), "requires \"half\" or \"full\"");
}
