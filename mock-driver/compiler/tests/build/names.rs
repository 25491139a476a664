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
    for (body, needed) in [
        ("{ convert_double(1); }", "cl_khr_fp64"),
        ("{ *p = DBL_MAX; }", "cl_khr_fp64"),
        ("{ as_half2(1); }", "cl_khr_fp16"),
        ("{ sub_group_any(1); }", "cl_khr_subgroups"),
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
fn a_name_that_the_simulator_lacks_names_its_extension() {
    for (name, extension) in [
        ("sub_group_shuffle_up", "cl_khr_subgroup_shuffle_relative"),
        ("get_sub_group_eq_mask", "cl_khr_subgroup_ballot"),
        ("intel_sub_group_block_read4", "cl_intel_subgroups"),
        ("dot_4x8packed_uu_uint", "cl_khr_integer_dot_product"),
        ("read_pipe", "__opencl_c_pipes"),
    ] {
        assert_fails(
            build(&kernel(&format!("{{ {name}(1); }}"))),
            &format!("it belongs to {extension}, which the simulator"),
        );
    }
}
