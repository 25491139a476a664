//! Words the error for a name that is not declared. It says which version of the language or which extension has the
//! name, or else which known name is nearest to it.

use super::builtins;
use super::dialect::Dialect;
use super::types::parse_number_type;
use crate::extensions::{Extension, VENDOR_EXTENSIONS};
use crate::front::preprocess::{predefined_macro, predefined_names};
use crate::options::Options;
use crate::target::{Target, Version};

/// A longer name gets no suggestion, since comparing two names takes time in proportion to both their lengths.
const LONGEST_NAME: usize = 64;

const NUMBER_TYPES: &str = "char uchar short ushort int uint long ulong half float double";
const OTHER_TYPES: &str = "bool void unsigned size_t ptrdiff_t intptr_t uintptr_t sampler_t event_t cl_mem_fence_flags \
    image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t image2d_depth_t \
    memory_order memory_scope atomic_int atomic_uint atomic_long atomic_ulong atomic_float atomic_double atomic_flag \
    image2d_array_depth_t";
/// The keywords that may stand where a type is expected.
const SPECIFIERS: &str = "bool void unsigned kernel __kernel global __global local __local constant __constant private \
    __private const volatile static inline typedef struct read_only __read_only write_only __write_only return";
const OTHER_VALUES: &str = "printf to_global to_local to_private memory_order_relaxed memory_order_acquire \
    memory_order_release memory_order_acq_rel memory_order_seq_cst memory_scope_work_item memory_scope_work_group \
    memory_scope_device memory_scope_all_svm_devices memory_scope_sub_group";

/// The optional parts of OpenCL C that the simulator lacks, each with its names. A `*` stands for any text.
const ABSENT: &[(&str, &str)] = &[
    ("__opencl_c_pipes", "read_pipe write_pipe *_read_pipe *_write_pipe reserve_id_t is_valid_reserve_id get_pipe_*"),
    (
        "__opencl_c_device_enqueue",
        "queue_t ndrange_t clk_event_t enqueue_kernel enqueue_marker get_default_queue ndrange_*D retain_event \
         release_event create_user_event is_valid_event set_user_event_status capture_event_profiling_info \
         get_kernel_*_size get_kernel_*_multiple get_kernel_*_for_ndrange kernel_enqueue_flags_t CLK_ENQUEUE_FLAGS_*",
    ),
    ("cl_khr_subgroup_named_barrier", "named_barrier_*"),
    ("cl_khr_work_group_uniform_arithmetic", "work_group_*_mul work_group_*_and work_group_*_or work_group_*_xor"),
    ("cl_khr_extended_async_copies", "async_work_group_copy_2D2D async_work_group_copy_3D3D"),
    ("cl_khr_async_work_group_copy_fence", "async_work_group_copy_fence"),
    ("cl_khr_kernel_clock", "clock_read_*"),
    ("cl_khr_gl_msaa_sharing", "image2d_*msaa_t image2d_*msaa_depth_t get_image_num_samples"),
    ("cl_khr_mipmap_image", "get_image_num_mip_levels"),
    ("cl_ext_float_atomics", "atomic_half"),
    ("cl_intel_media_block_io", "intel_sub_group_media_block_*"),
    ("cl_intel_subgroup_2d_block_io", "intel_sub_group_2d_block_*"),
    ("cl_intel_subgroup_buffer_prefetch", "intel_sub_group_block_prefetch*"),
    (
        "cl_intel_subgroup_matrix_multiply_accumulate",
        "intel_sub_group_*_matrix_mad_k8 intel_sub_group_*_matrix_mad_k16 \
         intel_sub_group_*_matrix_mad_k32 intel_sub_group_*_matrix_mad_k64",
    ),
    ("cl_arm_core_id", "arm_get_core_id"),
    ("the instruction set of AMD's GPUs", "__builtin_amdgcn_*"),
    ("the instruction set of NVIDIA's GPUs", "__nvvm_* __builtin_nvvm_*"),
    ("the instruction set of Intel's GPUs", "__builtin_IB_*"),
    ("the atomics of GNU C", "__sync_* __atomic_*"),
];

/// The message for a name that is used as a value or called. `declared` holds the names that are in scope.
pub fn identifier<'a>(name: &str, dialect: &Dialect, declared: impl Iterator<Item = &'a str>) -> String {
    if let Some(message) = absence(name) {
        return message;
    }
    let reinterpretations = number_types().map(|ty| format!("as_{ty}"));
    let own = builtins::names().chain(reinterpretations).chain(words(OTHER_VALUES)).chain(predefined_names());
    let own = own.chain(number_types()).filter(|own| distance(name, own).is_some() && is_predeclared(own, dialect));
    let remark = origin(name, dialect).unwrap_or_else(|| suggestion(name, declared.map(String::from).chain(own)));
    format!("use of undeclared identifier '{name}'{remark}")
}

/// The message for a name that is used as a type. `declared` holds the typedefs that are in scope.
pub fn type_name<'a>(name: &str, dialect: &Dialect, declared: impl Iterator<Item = &'a str>) -> String {
    let own = number_types()
        .chain(words(OTHER_TYPES))
        .filter(|own| distance(name, own).is_some() && is_predeclared(own, dialect));
    let candidates = declared.map(String::from).chain(own).chain(words(SPECIFIERS));
    let remark = || {
        let (extension, enabled) = (Extension::QcomWideVectors, Dialect { enables_wide_vectors: true, ..*dialect });
        match enabled.predeclared_type(name).is_some_and(|ty| ty.width() == 32) {
            true if dialect.has_extension(extension) => {
                format!("; it needs a pragma that enables {}", extension.name())
            }
            true => format!("; as a vector it needs {}, which the device lacks", extension.name()),
            false => origin(name, dialect).unwrap_or_else(|| suggestion(name, candidates)),
        }
    };
    absence(name).unwrap_or_else(|| format!("unknown type name '{name}'{}", remark()))
}

/// The message for a name that real devices may have and the simulator lacks, which must not blame the source.
fn absence(name: &str) -> Option<String> {
    let matches = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    };
    match ABSENT.iter().find(|(_, patterns)| patterns.split(' ').any(matches)) {
        Some((part, _)) => Some(format!("'{name}' is not supported: it belongs to {part}, which the simulator lacks")),
        None => name.starts_with("__builtin_").then(|| format!("the builtin '{name}' is not supported")),
    }
}

/// The end of a message, which asks whether the nearest candidate was meant. It is empty if none is near. Of two that
/// are as near, the earlier wins.
pub fn suggestion(name: &str, candidates: impl Iterator<Item = impl AsRef<str>>) -> String {
    let near = candidates.filter_map(|candidate| Some((distance(name, candidate.as_ref())?, candidate)));
    near.min_by_key(|near| near.0).map(|near| format!("; did you mean '{}'?", near.1.as_ref())).unwrap_or_default()
}

/// How many edits make a name into a candidate, first with case ignored and then with it. It is `None` if they are not
/// near: as in clang, at most a third of the name may change.
fn distance(name: &str, candidate: &str) -> Option<(usize, usize)> {
    let most = name.len() / 3;
    if name.len() > LONGEST_NAME || candidate.len().abs_diff(name.len()) > most || candidate == name {
        return None;
    }
    let edits = strsim::osa_distance(&name.to_ascii_lowercase(), &candidate.to_ascii_lowercase());
    (edits <= most).then(|| (edits, strsim::osa_distance(name, candidate)))
}

fn words(list: &'static str) -> impl Iterator<Item = String> {
    list.split(' ').map(String::from)
}

fn number_types() -> impl Iterator<Item = String> {
    words(NUMBER_TYPES).flat_map(|element| ["", "2", "3", "4", "8", "16"].map(|width| format!("{element}{width}")))
}

/// Whether the dialect gives the name a meaning: as a function, a type, a constant or a macro.
fn is_predeclared(name: &str, dialect: &Dialect) -> bool {
    let reinterpreted = name.strip_prefix("as_").and_then(parse_number_type);
    builtins::find(name, None, dialect).is_some()
        || dialect.has_intrinsic(name)
        || reinterpreted.is_some_and(|ty| dialect.missing_for(ty.element()).is_none())
        || dialect.predeclared_type(name).is_some()
        || dialect.predeclared_constant(name).is_some()
        || predefined_macro(name, dialect.options, dialect.target).is_some()
}

/// Gives a device the extensions of every vendor.
pub fn with_vendors(mut target: Target) -> Target {
    target.extensions.extend(VENDOR_EXTENSIONS.iter().map(|&name| name.into()));
    target
}

/// The end of a message, which says what would give the name a meaning, if anything would.
fn origin(name: &str, dialect: &Dialect) -> Option<String> {
    // No table says what each name needs. Other versions and devices are tried, so the answer cannot go stale.
    let is_known = |target: &Target, version| {
        let options = Options { standard: Some(version), ..Options::default() };
        is_predeclared(name, &Dialect::new(&options, target))
    };
    if is_known(dialect.target, dialect.version) {
        // It is a macro that the source has undefined, or has used without arguments.
        return None;
    }
    // A vendor's extension is named only if nothing portable would do.
    let portable = Target::default();
    let is_portable = portable.language_versions.iter().any(|&version| is_known(&portable, version));
    let full = if is_portable { portable } else { with_vendors(portable) };
    let later = || full.language_versions.iter().copied().filter(|&version| version >= dialect.version);
    let first = later().find(|&version| is_known(&full, version))?;
    let offered = |version: &Version| dialect.target.language_versions.contains(version);
    if let Some(version) = later().filter(offered).find(|&version| is_known(dialect.target, version)) {
        let (own, extension) = (dialect.version, if name.contains("sub_group") { "cl_khr_subgroups and " } else { "" });
        return Some(format!(
            "; it needs {extension}OpenCL C {first}, and this is {own}: build with -cl-std=CL{version}"
        ));
    }
    let extensions = full.extensions.iter().filter(|extension| !dialect.target.has_extension(extension));
    let parts: Vec<_> = extensions.chain(full.features.iter().filter(|feature| !dialect.has(feature))).collect();
    // Parts are taken from the full device for as long as the name stays known. Those that remain are needed.
    let (mut least, mut needed) = (full.clone(), Vec::new());
    for &part in parts.iter().rev() {
        let mut without = least.clone();
        without.extensions.retain(|other| other != part);
        without.features.retain(|other| other != part);
        without.images &= part != "__opencl_c_images";
        without.embedded_profile |= part == "__opencl_c_int64";
        if is_known(&without, Version::V3_0) { least = without } else { needed.insert(0, part.as_str()) }
    }
    if first > dialect.version && !dialect.target.language_versions.iter().any(|&version| version >= first) {
        return Some(format!("; it needs OpenCL C {first}, which the device lacks"));
    }
    (!needed.is_empty()).then(|| format!("; it needs {}, which the device lacks", needed.join(" and ")))
}
