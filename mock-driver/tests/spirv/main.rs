//! Tests of SPIR-V that need no compiler of OpenCL C, or that ask for what no such compiler writes. The `as_spirv`
//! tests of `language` and `kernel_checks` cover the rest.

#[path = "../support/clang.rs"]
mod clang;

mod api;
mod control;
mod instructions;
mod linking;
mod malformed;
mod places;

use clrig::{Context, NdRange, Program, Result};
use clrig_mock::{Finding, Simulator};

/// The module that `sample.spvasm` describes.
const SAMPLE: &[u8] = include_bytes!("sample.spv");

/// How many work-items run, all in one group.
const ITEMS: usize = 32;

fn assemble(text: &str) -> Vec<u8> {
    clang::run("spirv-as", "--target-env spv1.4", "module.spvasm", text.as_bytes()).unwrap()
}

/// Assembles a kernel `k`. Its body starts with `%i`, the work-item's id, and must end with `%result`, which it stores.
/// Text before the first `---` goes among the decorations, and text before the second among the constants.
fn kernel(text: &str) -> Vec<u8> {
    let [notes, constants, body] = text.splitn(3, "---").collect::<Vec<_>>()[..] else { panic!("{text}") };
    let numbers = String::from_iter((0..=ITEMS).map(|number| format!("%n{number} = OpConstant %int {number}\n")));
    assemble(&format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int64
        OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k "k" %ids OpDecorate %ids BuiltIn GlobalInvocationId
        {notes}
        %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 0 %long = OpTypeInt 64 0 %long3 = OpTypeVector %long 3
        %to_ids = OpTypePointer Input %long3 %ids = OpVariable %to_ids Input %to_int = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %to_int {numbers} {constants}
        %k = OpFunction %void None %signature %out = OpFunctionParameter %to_int %start = OpLabel
        %all = OpLoad %long3 %ids %id = OpCompositeExtract %long %all 0 %i = OpUConvert %int %id
        {body}
        %own = OpInBoundsPtrAccessChain %to_int %out %id OpStore %own %result OpReturn OpFunctionEnd"#
    ))
}

fn build(context: &Context, module: &[u8], constants: &[(u32, &[u8])]) -> Result<Program> {
    // SAFETY: on the simulator, no kernel can touch memory that it was not given.
    unsafe { context.build_il(module, constants, "") }
}

/// Runs the first kernel of a program on the numbers from 0, and gives what it leaves.
fn launch(program: &Program) -> Result<Vec<i32>> {
    let (queue, data) = (program.context().queue()?, program.context().buffer_from(&each(|i| i))?);
    queue.launch(&program.kernels()?[0], NdRange::new(ITEMS).local(ITEMS), (&data,))?;
    queue.read(&data)
}

fn run(module: &[u8]) -> (Result<Vec<i32>>, Vec<Finding>) {
    let simulator = Simulator::new();
    let result = simulator.cl().context().and_then(|context| launch(&build(&context, module, &[])?));
    (result, simulator.finish())
}

/// Runs a module that must draw no finding.
fn result_of(module: &[u8]) -> Vec<i32> {
    let (result, findings) = run(module);
    assert!(findings.is_empty(), "{}", findings[0]);
    result.unwrap_or_else(|error| panic!("{error}"))
}

fn each(expected: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..ITEMS as i32).map(expected).collect()
}
