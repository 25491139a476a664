//! Linking, and what the device's features decide.

use clrig_compiler::target::{Target, Version};
use clrig_compiler::unit::Unit;
use clrig_compiler::{Build, Goal};

use crate::{assert_builds, assert_fails, build_for, kernel};

fn link(sources: &[&str], goal: Goal) -> Build {
    let mut units: Vec<_> = sources.iter().map(|source| Unit::new(source.as_bytes(), "")).collect();
    clrig_compiler::build(&mut units, goal, &Target::default())
}

const CALLER: &str = "int f(int); kernel void k(global int *p) { *p = f(*p); }";
const CALLEE: &str = "int f(int x) { return x; }";

#[test]
fn only_an_executable_needs_every_definition() {
    assert_builds(link(&[CALLER], Goal::Object));
    assert_builds(link(&[CALLER], Goal::Library));
    assert_builds(link(&[CALLER, CALLEE], Goal::Executable));
    assert_fails(link(&[CALLER, &format!("static {CALLEE}")], Goal::Executable), "undefined symbol 'f'");
}

#[test]
fn a_symbol_has_one_definition_unless_it_is_static_or_inline() {
    assert_fails(link(&[CALLEE, CALLEE], Goal::Library), "duplicate symbol 'f'");
    for word in ["static", "inline"] {
        let shared = format!("{word} {CALLEE}");
        assert_builds(link(&[&shared, &shared, CALLEE, CALLER], Goal::Executable));
    }
}

#[test]
fn only_an_external_definition_of_an_inline_function_is_seen_by_other_units() {
    let (inline, external) = (format!("inline {CALLEE}"), format!("extern inline {CALLEE}"));
    assert_fails(link(&[CALLER, &inline], Goal::Executable), "undefined symbol 'f'");
    assert_builds(link(&[CALLER, &inline, &external], Goal::Executable));
    assert_fails(link(&[&external, &external], Goal::Library), "duplicate symbol 'f'");
}

#[test]
fn units_must_agree_on_a_signature_and_not_recurse() {
    assert_fails(link(&[CALLER, "long f(int2 x) { return 1; }"], Goal::Executable), "defined with another type");
    let cycle = ["int g(int); int f(int x) { return g(x); }", "int f(int); int g(int x) { return f(x); }"];
    assert_fails(link(&cycle, Goal::Executable), "recursion is not supported");
}

#[test]
fn a_device_refuses_what_it_lacks() {
    let least = Target {
        language_versions: vec![Version::V1_2, Version::V3_0],
        extensions: Vec::new(),
        features: Vec::new(),
        images: false,
        ..Target::default()
    };
    for (source, message) in [
        (kernel("{ double d; }"), "requires cl_khr_fp64 support"),
        (kernel("{ half4 h; }"), "requires cl_khr_fp16 support"),
        ("kernel void k(image2d_t i) {}".into(), "requires __opencl_c_images support"),
        (kernel("{ int *q = p; }"), "changes address space"),
        ("int counter;".into(), "must reside in constant address space"),
        (kernel("{ *p = work_group_any(1); }"), "undeclared identifier 'work_group_any'"),
        (kernel("{ *p = get_sub_group_id(); }"), "undeclared identifier 'get_sub_group_id'"),
        (kernel("{ *p = memory_order_seq_cst; }"), "undeclared identifier 'memory_order_seq_cst'"),
    ] {
        assert_builds(build_for(&Target::default(), &source, "-cl-std=CL3.0"));
        assert_fails(build_for(&least, &source, "-cl-std=CL3.0"), message);
    }
    assert_fails(build_for(&least, "", "-cl-std=CL2.0"), "does not support OpenCL C 2.0");
}

#[test]
fn the_bytes_of_a_pointer_are_not_a_constant() {
    let reading = |ty: &str, index: usize| {
        let copy = format!("constant {ty} copy = ((constant {ty} *)&pointer)[{index}];");
        let variables = format!("constant int target = 1; constant int *constant pointer = &target; {copy}");
        link(&[&(variables + &kernel("{ *p = copy; }"))], Goal::Executable)
    };
    for (ty, index) in [("long", 0), ("int", 0), ("int", 1)] {
        assert_fails(reading(ty, index), "not a compile-time constant");
    }
}
