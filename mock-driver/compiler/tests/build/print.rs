//! The IR as text.

use clrig_compiler::ir;
use clrig_compiler::target::Target;

use crate::build_for;

fn printed(options: &str, source: &str) -> String {
    ir::print(&build_for(&Target::default(), source, options).module.unwrap())
}

#[test]
fn a_module_shows_its_variables_kernels_and_routines_with_their_source_lines() {
    let source = r#"constant short table[2] = {1, -2};
constant short *constant second = table + 1;
static float scaled(float x) { return x * 1.5f; }
kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(global float *p, int2 n) {
    switch (n.x) { case -1: return; }
    if (n.y < *second)
        p[get_global_id(0)] = scaled(NAN);
}"#;
    let expected = r#"variable @0 "second": constant, 8 bytes
    02 00 00 00 00 00 00 00
    at offset 0, add @1
variable @1 "table": constant, 4 bytes
    01 00 fe ff
kernel k(p: global pointer, n: int2) runs #0 in work-groups of 8 x 1 x 1

routine #0 k(r0: ulong, r1: int, r2: int)
b0:
    ; <source>:5
    switch r1 [-1: b1, default: b2]
b1:
    return
b2:
    ; <source>:6
    r3: ulong = load.ulong(align 8) @0
    r4: short = load.short(align 2) r3
    r5: int = convert.short.to.int r4
    r6: int = less.int r2, r5
    branch r6 ? b3 : b4
b3:
    ; <source>:7
    r7: float = call #1 scaled 0x7fc00000
    r8: ulong = work_item.global_id 0
    r9: ulong = offset.ulong(scale 4) r0, r8
    store.float(align 4) r9, r7
    jump b4
b4:
    return

routine #1 scaled(r0: float) -> float
b0:
    ; <source>:3
    r1: float = multiply.float r0, 1.5
    return r1
"#;
    assert_eq!(printed("", source), expected);
}

#[test]
fn an_operation_shows_its_types_and_modes() {
    let text = printed(
        "-cl-std=CL2.0",
        r#"kernel void k(global int *p, float x, read_only image2d_t image, sampler_t sampler) {
            int unset;
            int grid[2][3] = {};
            *p = convert_int_sat_rtp(x) + as_char4(x).w + grid[1][unset] + atomic_max(p, 7) + get_image_width(image);
            barrier(CLK_LOCAL_MEM_FENCE);
            printf("%v4hlf %d", read_imagef(image, sampler, (float2)x), sub_group_scan_inclusive_add(-*p));
        }"#,
    );
    for expected in [
        "image: read_only image2d, sampler: sampler",
        "undefined \"unset\"",
        "zero(size 24, align 4) @0",
        "convert.float.to.int.saturate.up r1",
        "repack.float.to.char r1",
        "check_index.int(length 3) r4",
        "atomic.max.int r0, 7",
        "image_info.width r2",
        "barrier.work_group 1",
        "sample_image.float.at.float r2, r3, r1, r1",
        "negate.int",
        "sub_group.inclusive_scan.add.int",
        "printf(float4, int) @1",
    ] {
        assert!(text.contains(expected), "no {expected:?} in:\n{text}");
    }
}

#[test]
fn a_pragma_about_contraction_lasts_to_the_end_of_its_function_or_file() {
    let function = |name: &str, pragma: &str| format!("float {name}(float x) {{\n{pragma}\nreturn x * x + 1; }}\n");
    let [on, off] = ["ON", "OFF"].map(|state| format!("#pragma OPENCL FP_CONTRACT {state}\n"));
    let functions = [function("a", &off), function("b", ""), off.clone(), function("c", ""), on, function("d", "")];
    let text = printed("", &functions.concat());
    let fused = Vec::from_iter(text.split("routine").skip(1).map(|routine| routine.contains("mad.float")));
    assert_eq!(fused, [false, true, false, true], "{text}");
}
