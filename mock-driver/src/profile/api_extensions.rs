//! The extensions of the API that the simulator implements. The compiler lists those that affect the language.

use clrig::raw::sys::cl_version;
use clrig_compiler::target::Version;

use super::model::packed_version;

/// The extensions of the default device, in groups, each with whether this build has it.
const COMMON: [(bool, &[&str]); 3] = [
    (
        true,
        &[
            "cl_arm_import_memory",
            "cl_arm_import_memory_android_hardware_buffer",
            "cl_arm_import_memory_host",
            "cl_khr_icd",
            "cl_khr_image2d_from_buffer",
            "cl_khr_priority_hints",
            "cl_khr_semaphore",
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
#[expect(dead_code)]
pub(super) const OF_VENDORS: &[&str] = &[];

/// Lists the extensions of the default device.
pub(super) fn common<'a>() -> impl Iterator<Item = &'a str> {
    COMMON.into_iter().filter(|&(is_built, _)| is_built).flat_map(|(_, names)| names).copied()
}

/// Gives the version of any extension that the simulator implements.
pub(super) fn version(name: &str) -> cl_version {
    packed_version(if name.starts_with("cl_arm_import_memory") { Version::V1_1 } else { Version::V1_0 })
}
