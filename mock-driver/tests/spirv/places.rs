//! Tests of where findings and coverage point.

use clrig::NdRange;
use clrig_mock::{Finding, Simulator};

use crate::clang::{LEVELS, to_spirv};
use crate::{SAMPLE, assemble, build, launch};

/// Runs a kernel on a buffer that is too small for it.
fn overrun(module: &[u8]) -> Finding {
    let simulator = Simulator::new();
    let context = simulator.cl().context().unwrap();
    let (kernel, data) =
        (build(&context, module, &[]).unwrap().kernels().unwrap().remove(0), context.buffer_from(&[0; 3]).unwrap());
    context.queue().unwrap().launch(&kernel, NdRange::new(4), (&data,)).unwrap().wait().unwrap();
    drop((context, kernel, data));
    simulator.finish().remove(0)
}

#[test]
fn without_debug_information_a_finding_shows_the_instruction() {
    let finding = overrun(SAMPLE);
    let instructions = include_str!("sample.spvasm").lines().filter(|line| !line.starts_with(';'));
    let line = instructions.take_while(|line| !line.starts_with("%old")).count() + 1;
    assert_eq!(finding.locations()[0].line() as usize, line);
    let text = finding.to_string();
    assert!(
        text.contains("(argument 0, `data`)") && text.contains(".spvasm:") && text.contains("= OpLoad %"),
        "{text}"
    );
}

#[test]
#[ignore = "needs spirv-as"]
fn a_source_that_the_module_carries_is_quoted() {
    let source = "OpName %data \"data\" %file = OpString \"scale.cl\" \
                  OpSource OpenCL_C 120 %file \"// one\n  x = data\" OpSourceContinued \"[i];\"";
    let text = include_str!("sample.spvasm")
        .replace("OpName %data \"data\"", source)
        .replace("%old =", "OpLine %file 2 7 %old =");
    let shown = overrun(&assemble(&text)).to_string();
    assert!(shown.contains("scale.cl:2:7") && shown.contains("x = data[i];") && shown.contains(" ^^^^ "), "{shown}");
}

const SOURCE: &str = "kernel void k(global int *numbers) {
    int i = get_global_id(0);
    if (i > 100)
        i = 0;
    numbers[i] = 1;
}";

#[test]
#[ignore = "needs clang and llvm-spirv"]
fn debug_information_gives_the_line_and_the_names() {
    for level in LEVELS {
        let shown = overrun(&to_spirv(SOURCE, &format!("{level} -g")).unwrap()).to_string();
        assert!(shown.contains("kernel.cl:5:16") && shown.contains("`numbers`"), "{shown}");
    }
}

#[test]
#[ignore = "needs clang and llvm-spirv"]
fn coverage_counts_the_lines_of_the_source() {
    let simulator = Simulator::builder().coverage(true).build();
    launch(&build(&simulator.cl().context().unwrap(), &to_spirv(SOURCE, "-O0 -g").unwrap(), &[]).unwrap()).unwrap();
    let coverage = simulator.coverage();
    let file = coverage.lcov().lines().find_map(|line| line.strip_prefix("SF:").map(String::from)).unwrap();
    assert!(file.ends_with("kernel.cl"), "{file}");
    assert_eq!([3, 4, 5].map(|line| coverage.line(&file, line)), [Some(32), Some(0), Some(32)]);
}
