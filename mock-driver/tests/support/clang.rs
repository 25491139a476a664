//! Compiles OpenCL C to SPIR-V, with Debian's clang and llvm-spirv.

use std::process::Command;

/// The options for a module that follows its source, and for one that an optimiser has been over.
pub const LEVELS: [&str; 2] = ["-O0 -g", "-O2"];

/// Runs a tool on a file with this name and these contents, and gives what the tool writes.
pub fn run(tool: &str, options: &str, name: &str, contents: &[u8]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    let mut command = Command::new(tool);
    command.current_dir(&folder).args(shlex::split(options).unwrap()).args([name, "-o", "-"]);
    let output = command.output().unwrap_or_else(|error| panic!("{tool}: {error}"));
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("{tool}: {}", String::from_utf8_lossy(&output.stderr)))
    }
}

/// Compiles a source, which findings call `kernel.cl`. It is an error if either tool refuses.
pub fn to_spirv(source: &str, options: &str) -> Result<Vec<u8>, String> {
    let text = run("clang-15", &format!("-target spir64 -emit-llvm -S -w {options}"), "kernel.cl", source.as_bytes())?;
    // This llvm-spirv does not know `freeze`. Later ones take it for a copy, as is done here.
    let copy = |line: &str| {
        let (result, operand) = line.split_once(" = freeze ")?;
        Some(format!("{result} = bitcast {operand} to {}", operand.rsplit_once(' ')?.0))
    };
    let text = Vec::from_iter(String::from_utf8_lossy(&text).lines().map(|line| copy(line).unwrap_or(line.into())));
    let bitcode = run("llvm-as-15", "", "kernel.ll", text.join("\n").as_bytes())?;
    let extensions = "+SPV_INTEL_subgroups,+SPV_KHR_bit_instructions,+SPV_KHR_expect_assume,+SPV_KHR_subgroup_rotate";
    run("llvm-spirv-15", &format!("--spirv-max-version=1.4 --spirv-ext={extensions}"), "kernel.bc", &bitcode)
}
