//! Devices, and everything that can be asked about one.

use std::ptr::null_mut;

use super::platform::Platform;
use crate::raw::implies;
use crate::raw::sys::*;
use crate::safe::base::{
    Api, AtomicCapabilities, CacheType, DeviceType, Error, ExecCapabilities, FpConfig, Handle, Info, LocalMemType,
    NameVersion, QueueFlags, Result, SvmCapabilities, Version, identified_by_handle, queries,
};

/// A GPU, a CPU or an accelerator that runs kernels.
///
/// Most methods ask the driver one query. A query that is newer than the device's version of OpenCL fails with
/// `CL_INVALID_VALUE`.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let cl = simulator.cl();
/// for device in cl.devices(clrig::DeviceType::ALL)? {
///     println!("{} has {} MiB", device.name()?, device.global_mem_size()? >> 20);
///     assert!(device.max_work_group_size()? >= 1);
/// }
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_device_id")]
#[derive(Clone)]
pub struct Device {
    platform: Platform,
    handle: Handle,
}

identified_by_handle!(Device);

impl Platform {
    /// Lists the platform's devices of these kinds. The list is empty if there are none.
    ///
    /// # Errors
    /// Fails with [`Error::Call`] if the driver does not accept `kinds`.
    #[doc(alias = "clGetDeviceIDs")]
    #[track_caller]
    pub fn devices(&self, kinds: DeviceType) -> Result<Vec<Device>> {
        // SAFETY: the platform is the driver's.
        let found = unsafe {
            self.api.list(null_mut(), |api, len, ids, count| {
                api.get_device_ids(self.as_raw(), kinds.bits(), len, ids, count)
            })
        };
        match found {
            Err(error) if error.is(CL_DEVICE_NOT_FOUND) => Ok(Vec::new()),
            // OpenCL 1.1 does not know of custom devices, and neither does NVIDIA's 3.0.
            Err(error) if error.is(CL_INVALID_DEVICE_TYPE) && kinds.contains(DeviceType::CUSTOM) => {
                let rest = kinds - DeviceType::CUSTOM;
                if rest.is_empty() { Ok(Vec::new()) } else { self.devices(rest) }
            }
            // SAFETY: the platform listed them.
            found => Ok(found?.into_iter().map(|raw| unsafe { Device::from_raw(self, raw) }).collect()),
        }
    }
}

impl Device {
    /// Wraps a C handle from other code. The handle is not retained.
    ///
    /// # Safety
    /// `raw` is a device of `platform`. If it is a sub-device, the caller keeps it retained for as long as this value
    /// is used.
    pub unsafe fn from_raw(platform: &Platform, raw: cl_device_id) -> Self {
        Self { platform: platform.clone(), handle: Handle(raw) }
    }

    /// Returns the C handle.
    pub fn as_raw(&self) -> cl_device_id {
        self.handle.0
    }

    /// Returns the platform that the device belongs to.
    pub fn platform(&self) -> &Platform {
        &self.platform
    }

    /// Returns whether the device lists an extension of exactly this name.
    ///
    /// # Errors
    /// Fails if the driver refuses a query.
    #[track_caller]
    pub fn has_extension(&self, name: &str) -> Result<bool> {
        Ok(self.extensions()?.iter().any(|extension| extension == name))
    }

    #[track_caller]
    pub(crate) fn require_extension(&self, name: &'static str) -> Result<()> {
        self.offers(name)?.then_some(()).ok_or(Error::MissingExtension { name })
    }

    /// Returns whether the device lists the extension, or another extension that includes it.
    #[track_caller]
    pub(crate) fn offers(&self, name: &str) -> Result<bool> {
        Ok(self.extensions()?.iter().any(|listed| implies(listed, name)))
    }

    /// Reads the host's timer, in nanoseconds, as this device's driver sees it.
    ///
    /// # Errors
    /// Fails with [`Error::Missing`] on a platform older than OpenCL 2.1, and with [`Error::Call`] on one that has no
    /// host timer.
    #[doc(alias = "clGetHostTimer")]
    #[track_caller]
    pub fn host_timer(&self) -> Result<u64> {
        let mut host = 0;
        // SAFETY: the device is the driver's.
        unsafe { self.platform.api.status(|api| api.get_host_timer(self.as_raw(), &mut host)) }?;
        Ok(host)
    }

    /// Reads the device's timer and the host's at the same moment, in nanoseconds, and returns them in that order.
    ///
    /// # Errors
    /// Fails as [`Self::host_timer`] does.
    #[doc(alias = "clGetDeviceAndHostTimer")]
    #[track_caller]
    pub fn device_and_host_timer(&self) -> Result<(u64, u64)> {
        let (mut device, mut host) = (0, 0);
        // SAFETY: the device is the driver's.
        unsafe {
            self.platform.api.status(|api| api.get_device_and_host_timer(self.as_raw(), &mut device, &mut host))
        }?;
        Ok((device, host))
    }

    /// Returns the bytes of the answer to any query, such as a vendor's own.
    ///
    /// # Errors
    /// Fails with [`Error::Call`] if the driver does not know the query.
    #[doc(alias = "clGetDeviceInfo")]
    #[track_caller]
    pub fn info_bytes(&self, query: cl_device_info) -> Result<Vec<u8>> {
        self.info(query)
    }

    #[track_caller]
    pub(crate) fn info<T: Info>(&self, query: cl_device_info) -> Result<T> {
        // SAFETY: the device is the driver's.
        unsafe { self.platform.api.query(Api::get_device_info, self.as_raw(), query) }
    }

    queries!(info(), "clGetDeviceInfo", "Fails if the driver does not know this query." {
        name: String = CL_DEVICE_NAME;
        vendor: String = CL_DEVICE_VENDOR;
        vendor_id: u32 = CL_DEVICE_VENDOR_ID;
        device_type: DeviceType = CL_DEVICE_TYPE;
        profile: String = CL_DEVICE_PROFILE;
        version_text: String = CL_DEVICE_VERSION;
        numeric_version: Version = CL_DEVICE_NUMERIC_VERSION;
        driver_version: String = CL_DRIVER_VERSION;
        opencl_c_version: String = CL_DEVICE_OPENCL_C_VERSION;
        opencl_c_all_versions: Vec<NameVersion> = CL_DEVICE_OPENCL_C_ALL_VERSIONS;
        opencl_c_features: Vec<NameVersion> = CL_DEVICE_OPENCL_C_FEATURES;
        extensions: Vec<String> = CL_DEVICE_EXTENSIONS;
        extensions_with_version: Vec<NameVersion> = CL_DEVICE_EXTENSIONS_WITH_VERSION;
        built_in_kernels: Vec<String> = CL_DEVICE_BUILT_IN_KERNELS;
        built_in_kernels_with_version: Vec<NameVersion> = CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION;
        il_version: Vec<String> = CL_DEVICE_IL_VERSION;
        ils_with_version: Vec<NameVersion> = CL_DEVICE_ILS_WITH_VERSION;
        latest_conformance_version_passed: String = CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
        available: bool = CL_DEVICE_AVAILABLE;
        compiler_available: bool = CL_DEVICE_COMPILER_AVAILABLE;
        linker_available: bool = CL_DEVICE_LINKER_AVAILABLE;
        endian_little: bool = CL_DEVICE_ENDIAN_LITTLE;
        address_bits: u32 = CL_DEVICE_ADDRESS_BITS;
        error_correction_support: bool = CL_DEVICE_ERROR_CORRECTION_SUPPORT;
        execution_capabilities: ExecCapabilities = CL_DEVICE_EXECUTION_CAPABILITIES;
        reference_count: u32 = CL_DEVICE_REFERENCE_COUNT;

        max_compute_units: u32 = CL_DEVICE_MAX_COMPUTE_UNITS;
        /// The frequency is in MHz.
        max_clock_frequency: u32 = CL_DEVICE_MAX_CLOCK_FREQUENCY;
        max_work_item_dimensions: u32 = CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS;
        /// OpenCL 3.1 calls this query `CL_DEVICE_MAX_WORK_GROUP_SIZES`.
        #[doc(alias = "CL_DEVICE_MAX_WORK_GROUP_SIZES")]
        max_work_item_sizes: Vec<usize> = CL_DEVICE_MAX_WORK_ITEM_SIZES;
        max_work_group_size: usize = CL_DEVICE_MAX_WORK_GROUP_SIZE;
        preferred_work_group_size_multiple: usize = CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
        non_uniform_work_group_support: bool = CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT;
        work_group_collective_functions_support: bool = CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT;
        generic_address_space_support: bool = CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT;
        max_num_sub_groups: u32 = CL_DEVICE_MAX_NUM_SUB_GROUPS;
        sub_group_independent_forward_progress: bool = CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS;
        max_parameter_size: usize = CL_DEVICE_MAX_PARAMETER_SIZE;
        printf_buffer_size: usize = CL_DEVICE_PRINTF_BUFFER_SIZE;
        /// The resolution is in nanoseconds.
        profiling_timer_resolution: usize = CL_DEVICE_PROFILING_TIMER_RESOLUTION;
        preferred_interop_user_sync: bool = CL_DEVICE_PREFERRED_INTEROP_USER_SYNC;

        preferred_vector_width_char: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR;
        preferred_vector_width_short: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT;
        preferred_vector_width_int: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT;
        preferred_vector_width_long: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG;
        preferred_vector_width_half: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF;
        preferred_vector_width_float: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT;
        preferred_vector_width_double: u32 = CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE;
        native_vector_width_char: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR;
        native_vector_width_short: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT;
        native_vector_width_int: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_INT;
        native_vector_width_long: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG;
        native_vector_width_half: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF;
        native_vector_width_float: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT;
        native_vector_width_double: u32 = CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE;
        /// Only a device with `cl_khr_fp16` knows this query.
        half_fp_config: FpConfig = CL_DEVICE_HALF_FP_CONFIG;
        single_fp_config: FpConfig = CL_DEVICE_SINGLE_FP_CONFIG;
        double_fp_config: FpConfig = CL_DEVICE_DOUBLE_FP_CONFIG;

        global_mem_size: u64 = CL_DEVICE_GLOBAL_MEM_SIZE;
        max_mem_alloc_size: u64 = CL_DEVICE_MAX_MEM_ALLOC_SIZE;
        /// The alignment is in bits, not bytes. A sub-buffer must start at a multiple of it.
        mem_base_addr_align: u32 = CL_DEVICE_MEM_BASE_ADDR_ALIGN;
        min_data_type_align_size: u32 = CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE;
        global_mem_cache_type: CacheType = CL_DEVICE_GLOBAL_MEM_CACHE_TYPE;
        global_mem_cache_size: u64 = CL_DEVICE_GLOBAL_MEM_CACHE_SIZE;
        global_mem_cacheline_size: u32 = CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE;
        max_constant_buffer_size: u64 = CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE;
        max_constant_args: u32 = CL_DEVICE_MAX_CONSTANT_ARGS;
        local_mem_type: LocalMemType = CL_DEVICE_LOCAL_MEM_TYPE;
        local_mem_size: u64 = CL_DEVICE_LOCAL_MEM_SIZE;
        max_global_variable_size: usize = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE;
        global_variable_preferred_total_size: usize = CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE;
        host_unified_memory: bool = CL_DEVICE_HOST_UNIFIED_MEMORY;
        svm_capabilities: SvmCapabilities = CL_DEVICE_SVM_CAPABILITIES;
        atomic_memory_capabilities: AtomicCapabilities = CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES;
        atomic_fence_capabilities: AtomicCapabilities = CL_DEVICE_ATOMIC_FENCE_CAPABILITIES;
        preferred_platform_atomic_alignment: u32 = CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT;
        preferred_global_atomic_alignment: u32 = CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT;
        preferred_local_atomic_alignment: u32 = CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT;

        image_support: bool = CL_DEVICE_IMAGE_SUPPORT;
        max_samplers: u32 = CL_DEVICE_MAX_SAMPLERS;
        max_read_image_args: u32 = CL_DEVICE_MAX_READ_IMAGE_ARGS;
        max_write_image_args: u32 = CL_DEVICE_MAX_WRITE_IMAGE_ARGS;
        max_read_write_image_args: u32 = CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS;
        image2d_max_width: usize = CL_DEVICE_IMAGE2D_MAX_WIDTH;
        image2d_max_height: usize = CL_DEVICE_IMAGE2D_MAX_HEIGHT;
        image3d_max_width: usize = CL_DEVICE_IMAGE3D_MAX_WIDTH;
        image3d_max_height: usize = CL_DEVICE_IMAGE3D_MAX_HEIGHT;
        image3d_max_depth: usize = CL_DEVICE_IMAGE3D_MAX_DEPTH;
        image_max_buffer_size: usize = CL_DEVICE_IMAGE_MAX_BUFFER_SIZE;
        image_max_array_size: usize = CL_DEVICE_IMAGE_MAX_ARRAY_SIZE;
        image_pitch_alignment: u32 = CL_DEVICE_IMAGE_PITCH_ALIGNMENT;
        image_base_address_alignment: u32 = CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT;

        queue_on_host_properties: QueueFlags = CL_DEVICE_QUEUE_ON_HOST_PROPERTIES;
        queue_on_device_properties: QueueFlags = CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES;
        queue_on_device_preferred_size: u32 = CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE;
        queue_on_device_max_size: u32 = CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE;
        max_on_device_queues: u32 = CL_DEVICE_MAX_ON_DEVICE_QUEUES;
        max_on_device_events: u32 = CL_DEVICE_MAX_ON_DEVICE_EVENTS;
        device_enqueue_capabilities: cl_bitfield = CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES;
        pipe_support: bool = CL_DEVICE_PIPE_SUPPORT;
        max_pipe_args: u32 = CL_DEVICE_MAX_PIPE_ARGS;
        pipe_max_active_reservations: u32 = CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS;
        pipe_max_packet_size: u32 = CL_DEVICE_PIPE_MAX_PACKET_SIZE;
        partition_max_sub_devices: u32 = CL_DEVICE_PARTITION_MAX_SUB_DEVICES;
        partition_properties: Vec<isize> = CL_DEVICE_PARTITION_PROPERTIES;
        partition_affinity_domain: cl_bitfield = CL_DEVICE_PARTITION_AFFINITY_DOMAIN;
        partition_type: Vec<isize> = CL_DEVICE_PARTITION_TYPE;
    });
}
