//! Tests of programs that are linked from several modules, and from modules and sources.

use clrig::{Context, Program, Result};
use clrig_mock::Simulator;

use crate::clang::{LEVELS, to_spirv};
use crate::{each, launch, result_of};

const MAIN: &str = "typedef struct { int a; long b; } Pair; Pair swapped(Pair); extern constant int gain;
    int offset(void) { return 100; }
    kernel void k(global int *x) { int i = get_global_id(0); x[i] = gain * swapped((Pair){0, i}).a; }";
const LIBRARY: &str = "typedef struct { int a; long b; } Pair; int offset(void), unused(void); constant int gain = 3;
    Pair swapped(Pair p) { return (Pair){p.b + offset(), p.a}; }";

fn object(context: &Context, source: &str, is_spirv: bool) -> Result<Program> {
    // SAFETY: on the simulator, no kernel can touch memory that it was not given.
    unsafe {
        if is_spirv {
            context.compile_il(&to_spirv(source, "-O0").unwrap(), &[], "")
        } else {
            context.compile(source, &[], "")
        }
    }
}

fn linked(sources: &[(&str, bool)]) -> Result<Vec<i32>> {
    let simulator = Simulator::new();
    let context = simulator.cl().context()?;
    let objects =
        sources.iter().map(|&(source, is_spirv)| object(&context, source, is_spirv)).collect::<Result<Vec<_>>>()?;
    let library = context.link(&Vec::from_iter(&objects[1..]), "-create-library")?;
    launch(&context.link(&[&objects[0], &library], "")?)
}

#[test]
#[ignore = "needs clang and llvm-spirv"]
fn functions_and_variables_are_shared_in_both_directions_and_both_languages() {
    for (main, library) in [(true, true), (true, false), (false, true)] {
        let result = linked(&[(MAIN, main), (LIBRARY, library)]).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(result, each(|i| 3 * (i + 100)), "{main} {library}");
    }
}

#[test]
#[ignore = "needs clang and llvm-spirv"]
fn a_symbol_must_be_defined_once_and_with_its_type() {
    let wrong = "constant int gain = 3; int swapped(void) { return 0; }";
    for is_spirv in [true, false] {
        for (others, reason) in [
            (&["constant int gain = 3;"][..], "undefined symbol 'swapped'"),
            (&[LIBRARY, "int offset(void) { return 1; }"], "duplicate symbol 'offset'"),
            (&[wrong], "'swapped' has another type"),
        ] {
            let sources =
                Vec::from_iter([(MAIN, is_spirv)].into_iter().chain(others.iter().map(|&other| (other, true))));
            let error = linked(&sources).unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}

#[test]
#[ignore = "needs clang and llvm-spirv"]
fn cpp_for_opencl_runs() {
    let source = "template <typename F> int twice(F f, int x) { return f(f(x)); }
        struct Counter { int value = 3; int next() { return ++value; } };
        kernel void k(global int *x) {
            Counter c; int i = get_global_id(0);
            x[i] = twice([&](int y) { return y * c.next(); }, i); }";
    for level in LEVELS {
        assert_eq!(
            result_of(&to_spirv(source, &format!("-x clcpp -cl-std=clc++2021 {level}")).unwrap()),
            each(|i| 20 * i)
        );
    }
}
