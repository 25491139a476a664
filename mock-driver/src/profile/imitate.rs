//! Turns what a real device reports into a device that the simulator can be, and whose answers agree with each other.

use std::collections::{BTreeMap, BTreeSet};

use clrig::raw::sys::*;
use clrig_compiler::target::{Target, Vendor, Version};

use super::clinfo::DeviceReport;
use super::model::{Profile, SPIR_V, SUB_GROUP_SIZE, Value, packed_version};
use super::{answer, extension_queries, standard, vendor};

type Values = BTreeMap<cl_device_info, Value>;

/// Makes the profile for a report. What the report leaves out is taken from the default device, and what the simulator
/// lacks is taken away.
pub(super) fn imitate(mut report: DeviceReport) -> Profile {
    let mut shortfalls = report.cap_work_groups();
    let standard = Profile::standard();
    let mut values = standard.values().clone();
    let group = report.values.get(&CL_DEVICE_MAX_WORK_GROUP_SIZE).map_or(0, Value::number) as usize;
    if group > standard.size(CL_DEVICE_MAX_WORK_GROUP_SIZE) {
        // If the report leaves these out, the default device's values would forbid a one-dimensional work-group of the
        // full size, and would make its sub-groups larger.
        values.insert(CL_DEVICE_MAX_WORK_ITEM_SIZES, Value::Sizes(vec![group; 3]));
        values.insert(CL_DEVICE_MAX_NUM_SUB_GROUPS, Value::Uint((group / SUB_GROUP_SIZE) as u32));
    }
    values.insert(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, Value::Uint(CL_FALSE));
    values.extend(extension_queries::answers(|_| true));
    values.append(&mut report.values);
    if answer::version(values[&CL_DEVICE_VERSION].text()) >= Some(Version::V3_1) {
        add_what_3_1_requires(&mut values);
    }
    let reported = Profile::new(values.clone(), Target::default());
    let (extensions, dropped) = sort_extensions(&reported);
    if !dropped.is_empty() {
        let (line, dropped) = (report.extensions_line(), dropped.join(", "));
        shortfalls.push(format!(
            "line {line} of the profile lists extensions that the simulator lacks, so the device is without them: \
             {dropped:.4000}"
        ));
    }
    let driver = report.platform.vendor_of_driver(&reported);
    let target = target(&reported, &extensions, driver);

    values.extend(standard::extension_lists(&extensions));
    values.extend(standard::il_lists(&Vec::from_iter(reported.listed_il_versions())));
    values.extend(standard::spirv_lists(&target));
    values.insert(CL_DEVICE_NUMERIC_VERSION, Value::Uint(packed_version(target.device_version)));
    // Programs look for the space that the specification puts after the number, which the end of a line loses.
    for query in [CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION] {
        if reported.text(query).ends_with(&format!(" {}", version_of(&reported, query))) {
            values.insert(query, Value::Text(format!("{} ", reported.text(query))));
        }
    }
    if !values[&CL_DEVICE_VERSION].text().starts_with(&format!("OpenCL {} ", target.device_version)) {
        values.insert(CL_DEVICE_VERSION, Value::Text(format!("OpenCL {} clrig", target.device_version)));
    }
    values.insert(CL_DEVICE_OPENCL_C_FEATURES, standard::feature_list(&target));
    if let Some(Value::Names(names)) = values.get_mut(&CL_DEVICE_OPENCL_C_ALL_VERSIONS) {
        names.retain(|(_, version)| target.language_versions.iter().any(|&known| packed_version(known) == *version));
    }
    if target.has_extension("cl_khr_subgroups") {
        values.insert(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, Value::Uint(CL_TRUE));
    }
    clear_what_is_absent(&mut values, &target);
    values.retain(|&query, _| is_known(query, &target));
    let mut profile = Profile::new(values, target);
    profile.shortfalls = [shortfalls, report.unread].concat();
    profile.platform = report.platform.complete(driver, &profile);
    report.hardware.complete(&mut profile);
    extension_queries::derive(&mut profile);
    for (setting, value) in report.choices {
        (setting.set)(&mut profile, value);
    }
    profile
}

/// The extensions that every device of OpenCL 3.1 lists.
const REQUIRED_BY_3_1: &str = "cl_khr_device_uuid cl_khr_extended_bit_ops cl_khr_integer_dot_product \
    cl_khr_spirv_queries cl_khr_subgroup_extended_types cl_khr_subgroup_rotate cl_khr_subgroup_shuffle \
    cl_khr_subgroup_shuffle_relative cl_khr_suggested_local_work_size";

fn add_what_3_1_requires(values: &mut Values) {
    values.extend(standard::il_lists(&SPIR_V));
    let group = values[&CL_DEVICE_MAX_WORK_GROUP_SIZE].number() as usize;
    for (&query, value) in values {
        match (query, value) {
            (CL_DEVICE_EXTENSIONS, Value::Text(text)) => *text = format!("{text} {REQUIRED_BY_3_1}"),
            (CL_DEVICE_OPENCL_C_FEATURES, Value::Names(names)) => names.push(("__opencl_c_subgroups".into(), 0)),
            (CL_DEVICE_OPENCL_C_ALL_VERSIONS, Value::Names(names)) => {
                let required =
                    [100, 110, 120, 300, 310].map(|known| ("OpenCL C".into(), packed_version(Version(known))));
                *names = BTreeSet::from_iter(names.drain(..).chain(required)).into_iter().collect();
            }
            (CL_DEVICE_MAX_NUM_SUB_GROUPS, Value::Uint(count @ 0)) => *count = group.div_ceil(SUB_GROUP_SIZE) as u32,
            _ => {}
        }
    }
}

/// Divides the reported extensions into those that are simulated and those that are not, each in alphabetical order.
fn sort_extensions(reported: &Profile) -> (Vec<&str>, Vec<&str>) {
    let simulated = BTreeSet::from_iter(standard::simulated_extensions());
    let has_spir_v = !reported.il_versions().is_empty();
    let is_simulated = |name: &&str| {
        simulated.contains(name) && (has_spir_v || !(*name == "cl_khr_il_program" || name.contains("_spirv_")))
    };
    BTreeSet::from_iter(reported.text(CL_DEVICE_EXTENSIONS).split_whitespace()).into_iter().partition(is_simulated)
}

fn version_of(profile: &Profile, query: cl_device_info) -> Version {
    answer::version(profile.text(query)).unwrap_or(Version::V1_0)
}

/// Describes the device to the compiler, with only the versions and features that both it and the simulator have.
fn target(reported: &Profile, extensions: &[&str], vendor: Option<Vendor>) -> Target {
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
        device_version >= Version::V3_0
            && if feature.starts_with("__opencl_c_integer_dot_product") {
                extensions.contains(&"cl_khr_integer_dot_product")
            } else {
                names(CL_DEVICE_OPENCL_C_FEATURES).iter().any(|row| row.0 == *feature)
            }
    };
    let unlisted = vendor::unlisted_extensions(vendor, reported).iter().filter(|&name| !extensions.contains(name));
    let sub_group_sizes = match reported.value(CL_DEVICE_SUB_GROUP_SIZES_INTEL) {
        Some(Value::Sizes(sizes)) if extensions.contains(&"cl_intel_required_subgroup_size") => sizes.clone(),
        _ => Vec::new(),
    };
    Target {
        device_version,
        language_versions: ours.language_versions.into_iter().filter(has_language).collect(),
        extensions: extensions.iter().chain(unlisted).map(|&name| name.into()).collect(),
        features: ours.features.into_iter().filter(has_feature).collect(),
        sub_group_sizes,
        vendor,
        vendor_macros: vendor::macros(vendor, reported),
        names_variables: false,
        reads_files: true,
        images: reported.has(CL_DEVICE_IMAGE_SUPPORT),
        embedded_profile: reported.text(CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE",
        correctly_rounded_divide_sqrt: reported.number(CL_DEVICE_SINGLE_FP_CONFIG)
            & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
            != 0,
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
    ("__opencl_c_subgroups", &[CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS]),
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

/// Tells whether the device's version or one of its extensions has a query.
fn is_known(query: cl_device_info, target: &Target) -> bool {
    let early = match query {
        CL_DEVICE_HALF_FP_CONFIG => return target.has_extension("cl_khr_fp16"),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS..=CL_DEVICE_SPIRV_CAPABILITIES => {
            return target.has_extension("cl_khr_spirv_queries");
        }
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => "cl_khr_image2d_from_buffer",
        CL_DEVICE_IL_VERSION => "cl_khr_il_program",
        CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => "cl_khr_extended_versioning",
        _ => "",
    };
    match extension_queries::extension_of(query) {
        Some(extension) => target.has_extension(extension),
        None => introduced_in(query) <= target.device_version || target.has_extension(early),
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
