//! The default device, which a simulator has unless it is given a profile. Other profiles take from it whatever they
//! leave out.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use clrig::raw::sys::*;
use clrig_compiler::extensions::{EXTENSIONS, VENDOR_EXTENSIONS};
use clrig_compiler::target::{Target, Version};

use super::model::Value::{self, Bytes, Names, Size, Sizes, Text, Texts, Uint, Ulong};
use super::model::{Profile, SPIR_V, SUB_GROUP_SIZE, packed_version};
use super::{api_extensions, extension_queries};

/// The size of the largest work-group, as on most GPUs. Another profile may state a larger one.
const MAX_GROUP_SIZE: usize = 1024;
const MAX_ALLOCATION: usize = 1 << 30;

const IEEE_754: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

/// The answers that are constants.
const NUMBERS: &[(cl_device_info, Value)] = &[
    (CL_DEVICE_TYPE, Ulong(CL_DEVICE_TYPE_GPU)),
    // PCI gives this id to no vendor. It is not 0, because programs take 0 to mean that the query failed.
    (CL_DEVICE_VENDOR_ID, Uint(0xFFFF)),
    (CL_DEVICE_AVAILABLE, Uint(CL_TRUE)),
    (CL_DEVICE_COMPILER_AVAILABLE, Uint(CL_TRUE)),
    (CL_DEVICE_LINKER_AVAILABLE, Uint(CL_TRUE)),
    (CL_DEVICE_MAX_COMPUTE_UNITS, Uint(2)),
    (CL_DEVICE_MAX_CLOCK_FREQUENCY, Uint(1000)),
    (CL_DEVICE_ADDRESS_BITS, Uint(64)),
    (CL_DEVICE_ENDIAN_LITTLE, Uint(CL_TRUE)),
    (CL_DEVICE_ERROR_CORRECTION_SUPPORT, Uint(CL_FALSE)),
    (CL_DEVICE_HOST_UNIFIED_MEMORY, Uint(CL_FALSE)),
    (CL_DEVICE_EXECUTION_CAPABILITIES, Ulong(CL_EXEC_KERNEL)),
    (CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, Ulong(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)),
    (CL_DEVICE_PROFILING_TIMER_RESOLUTION, Size(1)),
    (CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, Uint(CL_TRUE)),
    (CL_DEVICE_REFERENCE_COUNT, Uint(1)),
    // Work-groups
    (CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, Uint(3)),
    (CL_DEVICE_MAX_WORK_GROUP_SIZE, Size(MAX_GROUP_SIZE)),
    (CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, Size(SUB_GROUP_SIZE)),
    (CL_DEVICE_MAX_NUM_SUB_GROUPS, Uint((MAX_GROUP_SIZE / SUB_GROUP_SIZE) as u32)),
    (CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, Uint(CL_TRUE)),
    (CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, Uint(CL_TRUE)),
    (CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, Uint(CL_TRUE)),
    // Arithmetic
    (CL_DEVICE_HALF_FP_CONFIG, Ulong(IEEE_754)),
    (CL_DEVICE_SINGLE_FP_CONFIG, Ulong(IEEE_754 | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)),
    (CL_DEVICE_DOUBLE_FP_CONFIG, Ulong(IEEE_754)),
    // Memory
    (CL_DEVICE_GLOBAL_MEM_SIZE, Ulong(4 * MAX_ALLOCATION as u64)),
    (CL_DEVICE_MAX_MEM_ALLOC_SIZE, Ulong(MAX_ALLOCATION as u64)),
    (CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, Uint(CL_READ_WRITE_CACHE)),
    (CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, Uint(64)),
    (CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, Ulong(1 << 20)),
    (CL_DEVICE_MEM_BASE_ADDR_ALIGN, Uint(1024)),
    (CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, Uint(128)),
    (CL_DEVICE_LOCAL_MEM_TYPE, Uint(CL_LOCAL)),
    (CL_DEVICE_LOCAL_MEM_SIZE, Ulong(64 << 10)),
    (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, Ulong(4 << 20)),
    (CL_DEVICE_MAX_CONSTANT_ARGS, Uint(16)),
    (CL_DEVICE_MAX_PARAMETER_SIZE, Size(4096)),
    (CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, Size(16 << 20)),
    (CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, Size(16 << 20)),
    (CL_DEVICE_PRINTF_BUFFER_SIZE, Size(16 << 20)),
    (CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, Uint(CL_TRUE)),
    (CL_DEVICE_SVM_CAPABILITIES, Ulong(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER)),
    (CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, Ulong(ATOMICS)),
    (CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, Ulong(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)),
    (CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, Uint(0)),
    (CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, Uint(0)),
    (CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, Uint(0)),
    // Images
    (CL_DEVICE_IMAGE_SUPPORT, Uint(CL_TRUE)),
    (CL_DEVICE_MAX_READ_IMAGE_ARGS, Uint(128)),
    (CL_DEVICE_MAX_WRITE_IMAGE_ARGS, Uint(64)),
    (CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, Uint(64)),
    (CL_DEVICE_MAX_SAMPLERS, Uint(16)),
    (CL_DEVICE_IMAGE2D_MAX_WIDTH, Size(16384)),
    (CL_DEVICE_IMAGE2D_MAX_HEIGHT, Size(16384)),
    (CL_DEVICE_IMAGE3D_MAX_WIDTH, Size(2048)),
    (CL_DEVICE_IMAGE3D_MAX_HEIGHT, Size(2048)),
    (CL_DEVICE_IMAGE3D_MAX_DEPTH, Size(2048)),
    (CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, Size(MAX_ALLOCATION / 16)),
    (CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, Size(2048)),
    (CL_DEVICE_IMAGE_PITCH_ALIGNMENT, Uint(4)),
    (CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, Uint(4)),
    // What is absent: sub-devices, pipes and device-side enqueue
    (CL_DEVICE_PARENT_DEVICE, Size(0)),
    (CL_DEVICE_PARTITION_MAX_SUB_DEVICES, Uint(0)),
    (CL_DEVICE_PARTITION_AFFINITY_DOMAIN, Ulong(0)),
    (CL_DEVICE_PIPE_SUPPORT, Uint(CL_FALSE)),
    (CL_DEVICE_MAX_PIPE_ARGS, Uint(0)),
    (CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, Uint(0)),
    (CL_DEVICE_PIPE_MAX_PACKET_SIZE, Uint(0)),
    (CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, Ulong(0)),
    (CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, Ulong(0)),
    (CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, Uint(0)),
    (CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, Uint(0)),
    (CL_DEVICE_MAX_ON_DEVICE_QUEUES, Uint(0)),
    (CL_DEVICE_MAX_ON_DEVICE_EVENTS, Uint(0)),
];

/// Gives all the answers: the constants, and the texts and lists that depend on what the compiler supports.
fn values(target: &Target) -> BTreeMap<cl_device_info, Value> {
    let mut extensions: Vec<&str> =
        target.extensions.iter().map(String::as_str).chain(api_extensions::common()).collect();
    extensions.sort_unstable();
    // The compiler accepts -cl-std=CL2.0, but listing that version would promise pipes and device-side enqueue.
    let languages = target.language_versions.iter().filter(|&&version| version != Version::V2_0);
    let languages = languages.map(|&version| ("OpenCL C".into(), packed_version(version)));
    let others = [
        (CL_DEVICE_NAME, Text("clrig simulator".into())),
        (CL_DEVICE_VENDOR, Text("clrig".into())),
        (CL_DRIVER_VERSION, Text(env!("CARGO_PKG_VERSION").into())),
        (CL_DEVICE_PROFILE, Text("FULL_PROFILE".into())),
        (CL_DEVICE_VERSION, Text(format!("OpenCL {} clrig", target.device_version))),
        (CL_DEVICE_NUMERIC_VERSION, Uint(packed_version(target.device_version))),
        (CL_DEVICE_OPENCL_C_VERSION, Text(format!("OpenCL C {} clrig", target.default_language()))),
        (CL_DEVICE_OPENCL_C_ALL_VERSIONS, Names(languages.collect())),
        (CL_DEVICE_OPENCL_C_FEATURES, feature_list(target)),
        (CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, Text("v0000-01-01-00".into())),
        (CL_DEVICE_MAX_WORK_ITEM_SIZES, Sizes(vec![MAX_GROUP_SIZE; 3])),
        (CL_DEVICE_PARTITION_PROPERTIES, Sizes(vec![0])),
        (CL_DEVICE_PARTITION_TYPE, Sizes(Vec::new())),
        (CL_DEVICE_BUILT_IN_KERNELS, Text(String::new())),
        (CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, Names(Vec::new())),
    ];
    // Like most GPUs, the device works on scalars: every preferred and native vector width is 1.
    let widths = Profile::vector_widths().map(|query| (query, Uint(1)));
    NUMBERS
        .iter()
        .cloned()
        .chain(others)
        .chain(extension_lists(&extensions))
        .chain(il_lists(&SPIR_V))
        .chain(spirv_lists(target))
        .chain(widths)
        .chain(extension_queries::answers(|name| extensions.contains(&name)))
        .collect()
}

/// Gives the two answers that list a device's extensions.
pub(super) fn extension_lists(names: &[&str]) -> [(cl_device_info, Value); 2] {
    let with_versions = names.iter().map(|&name| (name.into(), api_extensions::version(name))).collect();
    [(CL_DEVICE_EXTENSIONS, Text(names.join(" "))), (CL_DEVICE_EXTENSIONS_WITH_VERSION, Names(with_versions))]
}

/// Gives the answer that lists a device's features, all of which came with OpenCL C 3.0.
pub(super) fn feature_list(target: &Target) -> Value {
    Names(target.features.iter().map(|name| (name.clone(), packed_version(Version::V3_0))).collect())
}

/// Gives the two answers that list a device's versions of SPIR-V.
pub(super) fn il_lists(versions: &[Version]) -> [(cl_device_info, Value); 2] {
    let text = Vec::from_iter(versions.iter().map(|version| format!("SPIR-V_{version}"))).join(" ");
    let with_versions = versions.iter().map(|&version| ("SPIR-V".into(), packed_version(version))).collect();
    [(CL_DEVICE_IL_VERSION, Text(text)), (CL_DEVICE_ILS_WITH_VERSION, Names(with_versions))]
}

/// Gives the three answers that say what a module of SPIR-V may use.
pub(super) fn spirv_lists(target: &Target) -> [(cl_device_info, Value); 3] {
    let capabilities = clrig_spirv::capabilities(target).into_iter().flat_map(u32::to_ne_bytes);
    [
        (CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS, Texts(clrig_spirv::INSTRUCTION_SETS.into())),
        (CL_DEVICE_SPIRV_EXTENSIONS, Texts(clrig_spirv::extensions(target))),
        (CL_DEVICE_SPIRV_CAPABILITIES, Bytes(capabilities.collect())),
    ]
}

/// Lists every extension that the simulator implements: those of the default device, and those of vendors.
pub(super) fn simulated_extensions<'a>() -> impl Iterator<Item = &'a str> {
    [EXTENSIONS, VENDOR_EXTENSIONS, api_extensions::OF_VENDORS, extension_queries::OF_VENDORS]
        .concat()
        .into_iter()
        .chain(api_extensions::common())
}

impl Profile {
    /// Gives the default device: an OpenCL 3.1 GPU that has every feature that the simulator implements.
    pub fn standard() -> Arc<Self> {
        static STANDARD: LazyLock<Arc<Profile>> = LazyLock::new(|| {
            let target = Target::default();
            Arc::new(Profile::new(values(&target), target))
        });
        STANDARD.clone()
    }
}
