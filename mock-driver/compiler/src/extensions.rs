//! The extensions and features of the language that the simulator implements.

/// The features that OpenCL C 2.0 requires and 3.0 made optional.
pub(crate) const FEATURES_OF_2_0: [&str; 7] = [
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_work_group_collective_functions",
];

/// The extensions of one vendor. A device has them only if its profile lists them.
pub const VENDOR_EXTENSIONS: &[&str] = &[];

/// The extensions that the default device has.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroups",
];

/// The other features that the simulator implements.
pub(crate) const FURTHER_FEATURES: [&str; 6] = [
    "__opencl_c_3d_image_writes",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
];
