//! The extensions of the API that the simulator implements. The compiler lists those that affect the language.

use clrig::raw::sys::{CL_DEVICE_OPENCL_C_VERSION, cl_version, make_version};

use super::answer;
use super::model::{Profile, packed_version};

/// The extensions of the default device, in groups, each with whether this build has it.
const COMMON: [(bool, &[&str]); 3] = [
    (
        true,
        &[
            "cl_arm_import_memory",
            "cl_arm_import_memory_android_hardware_buffer",
            "cl_arm_import_memory_host",
            "cl_khr_device_uuid",
            "cl_khr_command_buffer",
            "cl_khr_create_command_queue",
            "cl_khr_extended_versioning",
            "cl_khr_icd",
            "cl_khr_il_program",
            "cl_khr_image2d_from_buffer",
            "cl_khr_priority_hints",
            "cl_khr_semaphore",
            "cl_khr_spirv_queries",
            "cl_khr_suggested_local_work_size",
            "cl_khr_throttle_hints",
            "cl_qcom_android_ahardwarebuffer_host_ptr",
            "cl_qcom_recordable_queues",
        ],
    ),
    (
        cfg!(unix),
        &[
            "cl_arm_import_memory_dma_buf",
            "cl_khr_external_memory",
            "cl_khr_external_memory_dma_buf",
            "cl_khr_external_memory_opaque_fd",
            "cl_khr_external_semaphore",
            "cl_khr_external_semaphore_opaque_fd",
            "cl_khr_external_semaphore_sync_fd",
        ],
    ),
    (cfg!(feature = "gl"), &["cl_khr_egl_event", "cl_khr_egl_image", "cl_khr_gl_event", "cl_khr_gl_sharing"]),
];

/// The extensions that a device has only if its profile lists them.
pub(super) const OF_VENDORS: &[&str] =
    &["cl_arm_printf", "cl_arm_scheduling_controls", "cl_qcom_perf_hint", "cl_qcom_priority_hint"];

/// The extensions whose version is not 1.0.0, each with the revision that the simulator implements.
const REVISIONS: [(&str, [u32; 3]); 11] = [
    ("cl_arm_import_memory", [1, 1, 0]),
    ("cl_arm_import_memory_android_hardware_buffer", [1, 1, 0]),
    ("cl_arm_import_memory_dma_buf", [1, 1, 0]),
    ("cl_arm_import_memory_host", [1, 1, 0]),
    ("cl_arm_printf", [2, 0, 0]),
    ("cl_arm_scheduling_controls", [0, 6, 0]),
    ("cl_khr_command_buffer", [0, 9, 8]),
    ("cl_khr_external_memory", [1, 0, 1]),
    ("cl_khr_external_semaphore", [1, 0, 1]),
    ("cl_khr_integer_dot_product", [2, 0, 0]),
    ("cl_qcom_perf_hint", [1, 0, 5]),
];

/// Lists the extensions of the default device.
pub(super) fn common<'a>() -> impl Iterator<Item = &'a str> {
    COMMON.into_iter().filter(|&(is_built, _)| is_built).flat_map(|(_, names)| names).copied()
}

/// Gives the version of any extension that the simulator implements.
pub(super) fn version(name: &str) -> cl_version {
    let [major, minor, patch] = REVISIONS.iter().find(|(known, _)| *known == name).map_or([1, 0, 0], |row| row.1);
    make_version(major, minor, patch)
}

impl Profile {
    /// Gives the version in `CL_DEVICE_OPENCL_C_VERSION` as a number, for `cl_khr_extended_versioning`.
    pub fn opencl_c_numeric_version(&self) -> cl_version {
        answer::version(self.text(CL_DEVICE_OPENCL_C_VERSION)).map_or(0, packed_version)
    }
}
