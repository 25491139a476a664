//! What a device accepts in a module, as the OpenCL SPIR-V Environment specification lays down.

use clrig_compiler::target::{Target, Version};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{AddressingModel, Capability, MemoryModel, Op};

use crate::Result;
use crate::parse::Operands;

/// The answer to `CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS`.
pub const INSTRUCTION_SETS: [&str; 2] = [STANDARD_SET, "OpenCL.DebugInfo.100"];
pub(crate) const STANDARD_SET: &str = "OpenCL.std";

/// The capabilities that the simulator has. Each group is headed by the features and extensions of which a device needs
/// one.
const CAPABILITIES: &[(&[&str], &[Capability])] = {
    use Capability::*;
    &[
        (&[], &[Addresses, Float16Buffer, Int8, Int16, Kernel, Linkage, Vector16]),
        (&["__opencl_c_int64"], &[Int64]),
        (&["__opencl_c_fp64"], &[Float64]),
        (&["__opencl_c_generic_address_space"], &[GenericPointer]),
        (&["__opencl_c_images"], &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer]),
        (&["__opencl_c_read_write_images"], &[ImageReadWrite]),
        (&["__opencl_c_subgroups", "__opencl_c_work_group_collective_functions"], &[Groups]),
        (&["__opencl_c_subgroups"], &[SubgroupDispatch]),
        (&["cl_khr_fp16"], &[Float16]),
        (&["cl_khr_int64_base_atomics"], &[Int64Atomics]),
        (&["cl_khr_expect_assume"], &[ExpectAssumeKHR]),
        (&["cl_khr_extended_bit_ops"], &[BitInstructions]),
        (&["cl_khr_integer_dot_product"], &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked]),
        (&["cl_khr_subgroup_non_uniform_vote", "cl_khr_subgroup_shuffle"], &[GroupNonUniform]),
        (&["cl_khr_subgroup_non_uniform_vote"], &[GroupNonUniformVote]),
        (&["cl_khr_subgroup_ballot"], &[GroupNonUniformBallot]),
        (&["cl_khr_subgroup_non_uniform_arithmetic"], &[GroupNonUniformArithmetic]),
        (&["cl_khr_subgroup_clustered_reduce"], &[GroupNonUniformClustered]),
        (&["cl_khr_subgroup_shuffle"], &[GroupNonUniformShuffle]),
        (&["cl_khr_subgroup_shuffle_relative"], &[GroupNonUniformShuffleRelative]),
        (&["cl_khr_subgroup_rotate"], &[GroupNonUniformRotateKHR]),
        (&["cl_intel_subgroups"], &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL]),
    ]
};

/// The extensions of SPIR-V that the simulator has, each with the extension of OpenCL that brings it, if one must.
const EXTENSIONS: [(&str, &[&str]); 8] = [
    ("SPV_INTEL_subgroups", &["cl_intel_subgroups"]),
    ("SPV_KHR_bit_instructions", &["cl_khr_extended_bit_ops"]),
    ("SPV_KHR_expect_assume", &["cl_khr_expect_assume"]),
    ("SPV_KHR_integer_dot_product", &["cl_khr_integer_dot_product"]),
    ("SPV_KHR_linkonce_odr", &["cl_khr_spirv_linkonce_odr"]),
    ("SPV_KHR_no_integer_wrap_decoration", &["cl_khr_spirv_no_integer_wrap_decoration"]),
    ("SPV_KHR_non_semantic_info", &[]),
    ("SPV_KHR_subgroup_rotate", &["cl_khr_subgroup_rotate"]),
];

fn has_any(target: &Target, needs: &[&str]) -> bool {
    let newest = target.language_versions.last().copied().unwrap_or(Version::V1_0);
    needs.is_empty() || needs.iter().any(|name| target.has_extension(name) || target.has_feature(name, newest))
}

/// The answer to `CL_DEVICE_SPIRV_CAPABILITIES`.
pub fn capabilities(target: &Target) -> Vec<u32> {
    let groups = CAPABILITIES.iter().filter(|(needs, _)| has_any(target, needs));
    groups.flat_map(|(_, group)| *group).map(|&capability| capability as u32).collect()
}

/// The answer to `CL_DEVICE_SPIRV_EXTENSIONS`.
pub fn extensions(target: &Target) -> Vec<&'static str> {
    EXTENSIONS.into_iter().filter(|(_, needs)| has_any(target, needs)).map(|(name, _)| name).collect()
}

/// Tells whether the instructions of an extended set only describe the source.
pub(crate) fn is_debug_set(name: &str) -> bool {
    matches!(name, "OpenCL.DebugInfo.100" | "SPIRV.debug" | "DebugInfo") || name.starts_with("NonSemantic.")
}

/// Checks an instruction by which a module says what it needs.
pub(crate) fn check(instruction: &Instruction, target: &Target) -> Result {
    let (what, needs) = match (instruction.op(), &instruction.operands[..]) {
        (Op::Capability, &[Operand::Capability(capability)]) => {
            ensure!(
                !matches!(capability, Capability::Shader | Capability::Matrix),
                "the module is a shader for Vulkan or OpenGL, and OpenCL takes only kernels"
            );
            let needs = CAPABILITIES.iter().find(|(_, group)| group.contains(&capability)).map(|row| row.0);
            (format!("the capability {capability:?}"), needs)
        }
        (Op::Extension, _) => {
            let name = instruction.text(0)?;
            let needs = EXTENSIONS.iter().find(|row| row.0 == name).map(|row| row.1);
            (format!("the extension {name}"), needs)
        }
        (Op::ExtInstImport, _) => {
            let name = instruction.text(0)?;
            (format!("the instruction set {name}"), (name == STANDARD_SET || is_debug_set(name)).then_some(&[][..]))
        }
        (Op::MemoryModel, &[Operand::AddressingModel(addressing), Operand::MemoryModel(model)]) => {
            ensure!(model == MemoryModel::OpenCL, "the memory model must be OpenCL");
            ensure!(
                addressing == AddressingModel::Physical64,
                "the device has 64-bit addresses, so the addressing model must be Physical64; compile for spir64"
            );
            return Ok(());
        }
        _ => return Ok(()),
    };
    let Some(needs) = needs else { fail!("the simulator lacks {what}") };
    ensure!(has_any(target, needs), "{what} needs {}, which the device lacks", needs.join(" or "));
    Ok(())
}
