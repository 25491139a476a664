//! Declarations that no Khronos header has: Qualcomm's extensions and Android's hardware buffers.

#![allow(non_camel_case_types, reason = "these are C types")]

use std::ffi::c_void;

use opencl_sys::{cl_command_queue_properties, cl_context_properties, cl_device_info, cl_uint};
use static_assertions::assert_eq_size;

/// The property of a context that gives the priority of its work, with `cl_qcom_priority_hint`.
pub const CL_CONTEXT_PRIORITY_HINT_QCOM: cl_context_properties = 0x40C9;
/// The highest value of [`CL_CONTEXT_PRIORITY_HINT_QCOM`].
pub const CL_PRIORITY_HINT_HIGH_QCOM: cl_context_properties = 0x40CA;
/// The middle value of [`CL_CONTEXT_PRIORITY_HINT_QCOM`].
pub const CL_PRIORITY_HINT_NORMAL_QCOM: cl_context_properties = 0x40CB;
/// The lowest value of [`CL_CONTEXT_PRIORITY_HINT_QCOM`].
pub const CL_PRIORITY_HINT_LOW_QCOM: cl_context_properties = 0x40CC;

/// The property of a queue whose kernels are recorded and not run.
pub const CL_QUEUE_RECORDABLE_QCOM: cl_command_queue_properties = 1 << 30;
/// The device query for the largest number of launches that one recording can hold. Its answer is a `cl_uint`.
pub const CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE: cl_device_info = 0x41DE;

/// A recorded sequence of kernel launches.
pub type cl_recording_qcom = *mut c_void;

/// Replaces an argument of a recorded launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct cl_array_arg_qcom {
    /// The index of the launch in the recording, counting from 0.
    pub dispatch_index: cl_uint,
    /// The index of the kernel's argument, counting from 0.
    pub arg_index: cl_uint,
    /// The size that `clSetKernelArg` would take. In a list of SVM arguments it is not used, and may be 0.
    pub arg_size: usize,
    /// The pointer that `clSetKernelArg` would take or, in a list of SVM arguments, `clSetKernelArgSVMPointer`.
    pub arg_value: *const c_void,
}

/// Replaces the global offset of a recorded launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct cl_offset_qcom {
    /// The index of the launch in the recording, counting from 0.
    pub dispatch_index: cl_uint,
    /// The offset along each axis.
    pub offsets: [usize; 3],
}

/// Replaces the global or local size of a recorded launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct cl_workgroup_qcom {
    /// The index of the launch in the recording, counting from 0.
    pub dispatch_index: cl_uint,
    /// Points to one size for each dimension of the launch.
    pub workgroup_size: *const usize,
}

/// Replaces what `clSetKernelExecInfo` set for a recorded launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct cl_array_kernel_exec_info_qcom {
    /// The index of the launch in the recording, counting from 0.
    pub dispatch_index: cl_uint,
    /// The `CL_KERNEL_EXEC_INFO_*` name of the setting.
    pub param_name: cl_uint,
    /// The value's size in bytes.
    pub param_value_size: usize,
    /// Points to the setting's new value.
    pub param_value: *const c_void,
}

/// The `allocation_type` of a [`cl_mem_ahardwarebuffer_host_ptr`].
pub const CL_MEM_ANDROID_AHARDWAREBUFFER_HOST_PTR_QCOM: cl_uint = 0x4119;

/// The `host_ptr` with which `cl_qcom_android_ahardwarebuffer_host_ptr` has `clCreateBuffer` import a hardware buffer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct cl_mem_ahardwarebuffer_host_ptr {
    /// This is always [`CL_MEM_ANDROID_AHARDWAREBUFFER_HOST_PTR_QCOM`].
    pub allocation_type: cl_uint,
    /// How the host caches the memory, such as `CL_MEM_HOST_WRITEBACK_QCOM`.
    pub host_cache_policy: cl_uint,
    /// The `AHardwareBuffer*` to import.
    pub hardware_buffer: *mut c_void,
}

/// The format of a hardware buffer whose pixels have four channels of one byte each.
pub const AHARDWAREBUFFER_FORMAT_R8G8B8A8_UNORM: u32 = 1;
/// The format of a hardware buffer of plain bytes, whose width is their number.
pub const AHARDWAREBUFFER_FORMAT_BLOB: u32 = 0x21;
/// The format of a hardware buffer that holds YUV 4:2:0 in planes.
pub const AHARDWAREBUFFER_FORMAT_Y8CB8CR8_420: u32 = 0x23;

/// What `AHardwareBuffer_describe` says of a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct AHardwareBuffer_Desc {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The number of images.
    pub layers: u32,
    /// One of the `AHARDWAREBUFFER_FORMAT_*` values.
    pub format: u32,
    /// Android's usage bits.
    pub usage: u64,
    /// The distance between rows, in pixels.
    pub stride: u32,
    /// Android reserves this field.
    pub rfu0: u32,
    /// Android reserves this field.
    pub rfu1: u64,
}

assert_eq_size!(cl_array_arg_qcom, cl_array_kernel_exec_info_qcom, ([u32; 2], [usize; 2]));
assert_eq_size!(cl_offset_qcom, [usize; 4]);
assert_eq_size!(cl_workgroup_qcom, [usize; 2]);
assert_eq_size!(AHardwareBuffer_Desc, [u8; 40]);
