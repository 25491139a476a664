//! Decides which queries a device knows, by its version and its extensions, and answers those of the extensions.

use clrig::raw::sys::*;
use clrig_compiler::options::REGISTER_ALLOCATIONS;
use clrig_compiler::target::Version;

use super::hints::{ARM_SCHEDULING, MOST_WARPS};
use crate::api::decode::Answer;
use crate::core::base::ClResult;
use crate::core::object::MOST_LAUNCHES;
use crate::profile::Profile;

/// A type of external handle: the name of the extension that defines it, and its constant.
pub type HandleType = (&'static str, cl_uint);

/// The types of handle from which the simulator can import memory.
pub const MEMORY_HANDLES: [HandleType; 2] = [
    ("cl_khr_external_memory_opaque_fd", CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR),
    ("cl_khr_external_memory_dma_buf", CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR),
];
/// The types of handle that the simulator can import and export for a semaphore.
pub const SEMAPHORE_HANDLES: [HandleType; 2] = [
    ("cl_khr_external_semaphore_opaque_fd", CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR),
    ("cl_khr_external_semaphore_sync_fd", CL_SEMAPHORE_HANDLE_SYNC_FD_KHR),
];

/// Gives the OpenCL version that introduced a query of a platform or an object. A device's own queries are not listed,
/// because its profile holds only those that it knows.
fn introduced_in(name: cl_uint) -> Version {
    match name {
        CL_CONTEXT_NUM_DEVICES | CL_MEM_ASSOCIATED_MEMOBJECT | CL_MEM_OFFSET | CL_EVENT_CONTEXT => Version::V1_1,
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE | CL_KERNEL_PRIVATE_MEM_SIZE => Version::V1_1,
        CL_IMAGE_ARRAY_SIZE..=CL_IMAGE_NUM_SAMPLES | CL_KERNEL_ATTRIBUTES => Version::V1_2,
        CL_PROGRAM_NUM_KERNELS | CL_PROGRAM_KERNEL_NAMES | CL_PROGRAM_BINARY_TYPE => Version::V1_2,
        CL_QUEUE_SIZE | CL_MEM_USES_SVM_POINTER | CL_PROFILING_COMMAND_COMPLETE => Version::V2_0,
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Version::V2_0,
        CL_PLATFORM_HOST_TIMER_RESOLUTION | CL_QUEUE_DEVICE_DEFAULT | CL_PROGRAM_IL => Version(210),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT..=CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Version(210),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => Version(220),
        CL_PLATFORM_NUMERIC_VERSION | CL_PLATFORM_EXTENSIONS_WITH_VERSION => Version::V3_0,
        CL_QUEUE_PROPERTIES_ARRAY | CL_MEM_PROPERTIES | CL_SAMPLER_PROPERTIES => Version::V3_0,
        // No version has these two in its core.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL | CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => Version(u32::MAX),
        _ => Version::V1_0,
    }
}

/// Gives the extension with which a device knows such a query, whatever its version.
fn brought_by(name: cl_uint) -> Option<&'static str> {
    Some(match name {
        CL_PLATFORM_NUMERIC_VERSION | CL_PLATFORM_EXTENSIONS_WITH_VERSION => "cl_khr_extended_versioning",
        CL_PROGRAM_IL => "cl_khr_il_program",
        CL_KERNEL_SPILL_MEM_SIZE_INTEL | CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => "cl_intel_required_subgroup_size",
        _ => return None,
    })
}

impl Profile {
    /// Gives `name`, unless that query needs a version or an extension that the device lacks. It then gives 0, which
    /// names no query, so that the caller's `match` rejects it as unknown.
    pub fn known_query(&self, name: cl_uint) -> cl_uint {
        let is_core = introduced_in(name) <= self.version();
        if is_core || brought_by(name).is_some_and(|extension| self.has_extension(extension)) { name } else { 0 }
    }

    /// Gives those of the handle types whose extensions the device has.
    pub fn handle_types(&self, types: [HandleType; 2]) -> Vec<cl_uint> {
        types.into_iter().filter(|(extension, _)| self.has_extension(extension)).map(|(_, name)| name).collect()
    }

    /// Gives the handle type that a property's name stands for, if the device has that type.
    pub fn handle_type(&self, types: [HandleType; 2], name: u64) -> Option<cl_uint> {
        self.handle_types(types).into_iter().find(|&known| u64::from(known) == name)
    }

    /// Answers a platform's query from an extension. The platform supports what all its devices do, and they are alike,
    /// so the matching query of a device has the answer.
    pub fn extension_platform_info(&self, name: cl_platform_info, answer: Answer) -> ClResult {
        let of_devices = match name {
            CL_PLATFORM_SEMAPHORE_TYPES_KHR => CL_DEVICE_SEMAPHORE_TYPES_KHR,
            CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR => CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR,
            CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
            CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR,
            _ => return answer.unknown(),
        };
        self.extension_device_info(of_devices, answer)
    }

    /// Answers a device's query from an extension. A device without the extension does not know the query.
    pub fn extension_device_info(&self, name: cl_device_info, answer: Answer) -> ClResult {
        let words = |words: &[cl_uint]| bytemuck::cast_slice(words).to_vec();
        let bits = |bits: cl_bitfield| bits.to_ne_bytes().to_vec();
        let (extension, bytes) = match name {
            CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE => ("cl_qcom_recordable_queues", words(&[MOST_LAUNCHES as cl_uint])),
            CL_DEVICE_SEMAPHORE_TYPES_KHR => ("cl_khr_semaphore", words(&[CL_SEMAPHORE_TYPE_BINARY_KHR])),
            CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR | CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
                ("cl_khr_external_semaphore", words(&self.handle_types(SEMAPHORE_HANDLES)))
            }
            CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
            | CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => {
                ("cl_khr_external_memory", words(&self.handle_types(MEMORY_HANDLES)))
            }
            CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
                ("cl_khr_command_buffer", bits(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR))
            }
            CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => ("cl_khr_command_buffer", bits(0)),
            CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
                ("cl_khr_command_buffer", bits(self.number(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)))
            }
            // The device has all eight controls, of which the limit on compute units has the highest bit.
            CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM => {
                (ARM_SCHEDULING, bits(2 * CL_DEVICE_SCHEDULING_COMPUTE_UNIT_LIMIT_ARM - 1))
            }
            CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM => {
                (ARM_SCHEDULING, bytemuck::cast_slice(&REGISTER_ALLOCATIONS).to_vec())
            }
            CL_DEVICE_MAX_WARP_COUNT_ARM => (ARM_SCHEDULING, words(&[MOST_WARPS])),
            CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => {
                ("cl_khr_extended_versioning", words(&[self.opencl_c_numeric_version()]))
            }
            _ => return answer.unknown(),
        };
        if self.has_extension(extension) { answer.list(&bytes) } else { answer.unknown() }
    }
}
