//! Turns what a real device reports into a device that the simulator can be, and whose answers agree with each other.

use std::collections::BTreeMap;

use clrig::raw::sys::*;
use clrig_compiler::target::{Target, Version};

use super::clinfo::DeviceReport;
use super::model::{Profile, SUB_GROUP_SIZE, Value, packed_version};
use super::{answer, standard};

type Values = BTreeMap<cl_device_info, Value>;

/// Makes the profile for a report. What the report leaves out is taken from the default device, and what the simulator
/// lacks is taken away.
pub(super) fn imitate(mut report: DeviceReport) -> Profile {
    let shortfalls = report.cap_work_groups();
    let standard = Profile::standard();
    let mut values = standard.values().clone();
    let group = report.values.get(&CL_DEVICE_MAX_WORK_GROUP_SIZE).map_or(0, Value::number) as usize;
    if group > standard.size(CL_DEVICE_MAX_WORK_GROUP_SIZE) {
        // If the report leaves these out, the default device's values would forbid a one-dimensional work-group of the
        // full size, and would make its sub-groups larger.
        values.insert(CL_DEVICE_MAX_WORK_ITEM_SIZES, Value::Sizes(vec![group; 3]));
        values.insert(CL_DEVICE_MAX_NUM_SUB_GROUPS, Value::Uint((group / SUB_GROUP_SIZE) as u32));
    }
    values.extend(report.values);
    let reported = Profile::new(values.clone(), Target::default());
    let offered: Vec<_> = reported.text(CL_DEVICE_EXTENSIONS).split_whitespace().collect();
    let mut extensions: Vec<_> = standard::simulated_extensions().filter(|ours| offered.contains(ours)).collect();
    extensions.sort_unstable();
    let target = target(&reported, &extensions);

    values.extend(standard::extension_lists(&extensions));
    values.extend(standard::il_lists(&reported.il_versions()));
    values.insert(CL_DEVICE_NUMERIC_VERSION, Value::Uint(packed_version(target.device_version)));
    // Programs look for the space that the specification puts after the number.
    if !reported.text(CL_DEVICE_VERSION).starts_with(&format!("OpenCL {} ", target.device_version)) {
        values.insert(CL_DEVICE_VERSION, Value::Text(format!("OpenCL {} clrig", target.device_version)));
    }
    retain(&mut values, CL_DEVICE_OPENCL_C_FEATURES, |name, _| target.features.iter().any(|feature| feature == name));
    retain(&mut values, CL_DEVICE_OPENCL_C_ALL_VERSIONS, |_, version| {
        target.language_versions.iter().any(|&known| packed_version(known) == version)
    });
    clear_what_is_absent(&mut values, &target);
    let has_pitches = target.has_extension("cl_khr_image2d_from_buffer");
    values.retain(|&query, _| match query {
        CL_DEVICE_HALF_FP_CONFIG => target.has_extension("cl_khr_fp16"),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT if has_pitches => true,
        CL_DEVICE_IL_VERSION if target.has_extension("cl_khr_il_program") => true,
        _ => introduced_in(query) <= target.device_version,
    });
    let mut profile = Profile::new(values, target);
    profile.shortfalls = shortfalls;
    report.hardware.complete(&mut profile);
    for (setting, value) in report.choices {
        (setting.set)(&mut profile, value);
    }
    profile
}

fn version_of(profile: &Profile, query: cl_device_info) -> Version {
    answer::version(profile.text(query)).unwrap_or(Version::V1_0)
}

/// Describes the device to the compiler, with only the versions and features that both it and the simulator have.
fn target(reported: &Profile, extensions: &[&str]) -> Target {
    let ours = Target::default();
    let names = |query| if let Some(Value::Names(names)) = reported.value(query) { &names[..] } else { &[] };
    let device_version = version_of(reported, CL_DEVICE_VERSION).min(ours.device_version);
    let has_language = |&version: &Version| match device_version {
        _ if version > device_version => false,
        Version::V3_0 | Version::V3_1 => {
            names(CL_DEVICE_OPENCL_C_ALL_VERSIONS).iter().any(|row| row.1 == packed_version(version))
        }
        _ => version <= version_of(reported, CL_DEVICE_OPENCL_C_VERSION).min(device_version),
    };
    let has_feature = |feature: &String| {
        device_version >= Version::V3_0 && names(CL_DEVICE_OPENCL_C_FEATURES).iter().any(|row| row.0 == *feature)
    };
    Target {
        device_version,
        language_versions: ours.language_versions.into_iter().filter(has_language).collect(),
        extensions: extensions.iter().map(|&name| name.into()).collect(),
        features: ours.features.into_iter().filter(has_feature).collect(),
        images: reported.has(CL_DEVICE_IMAGE_SUPPORT),
        embedded_profile: reported.text(CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE",
        correctly_rounded_divide_sqrt: reported.number(CL_DEVICE_SINGLE_FP_CONFIG)
            & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
            != 0,
    }
}

/// Keeps only some of the entries in an answer that is a list of names with versions.
fn retain(values: &mut Values, query: cl_device_info, keep: impl Fn(&str, cl_version) -> bool) {
    if let Some(Value::Names(names)) = values.get_mut(&query) {
        names.retain(|(name, version)| keep(name, *version));
    }
}

/// For each feature of the language, the queries whose answers must be 0 on a device that lacks it.
const NEEDS_FEATURE: &[(&str, &[cl_device_info])] = &[
    (
        "__opencl_c_fp64",
        &[CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE],
    ),
    ("__opencl_c_generic_address_space", &[CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT]),
    (
        "__opencl_c_program_scope_global_variables",
        &[CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE],
    ),
    ("__opencl_c_read_write_images", &[CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS]),
    ("__opencl_c_subgroups", &[CL_DEVICE_MAX_NUM_SUB_GROUPS]),
    ("__opencl_c_work_group_collective_functions", &[CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT]),
];

fn clear_what_is_absent(values: &mut Values, target: &Target) {
    let newest = target.language_versions.last().copied().unwrap_or(Version::V1_0);
    let absent = NEEDS_FEATURE.iter().filter(|(feature, _)| !target.has_feature(feature, newest));
    let mut cleared: Vec<_> = absent.flat_map(|(_, queries)| *queries).copied().collect();
    if !target.has_extension("cl_khr_fp16") {
        cleared.extend([CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF]);
    }
    if target.device_version >= Version::V3_0 && !target.has_extension("cl_khr_image2d_from_buffer") {
        cleared.extend([CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT]);
    }
    for query in cleared {
        match values.get_mut(&query) {
            Some(Value::Uint(number)) => *number = 0,
            Some(Value::Ulong(number)) => *number = 0,
            Some(Value::Size(number)) => *number = 0,
            _ => {}
        }
    }
}

/// Gives the version of OpenCL that brought a query. The core queries are numbered in the order of their versions.
fn introduced_in(query: cl_device_info) -> Version {
    match query {
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF..=CL_DEVICE_OPENCL_C_VERSION => Version::V1_1,
        CL_DEVICE_LINKER_AVAILABLE..=CL_DEVICE_PRINTF_BUFFER_SIZE => Version::V1_2,
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Version::V2_0,
        CL_DEVICE_IL_VERSION..=CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Version(210),
        CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Version::V3_0,
        _ => Version::V1_0,
    }
}
