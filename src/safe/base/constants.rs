//! The specification's bit fields and enumerations as Rust types, and the checks that a value is one that we know.

use std::fmt;

use super::error::{Error, Result};
use super::info::fixed_info;
use crate::raw::sys::*;

/// Refuses any flag outside `allowed`, because a driver may end the process on it, or give it a meaning of its own.
/// `of` names what the flags are for, as in "a queue".
#[track_caller]
pub(crate) fn require_among<F: bitflags::Flags + Copy + fmt::Debug>(flags: F, allowed: F, of: &str) -> Result<()> {
    let others = flags.difference(allowed);
    if others.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(CL_INVALID_VALUE, format!("{others:?} cannot be given for {of}")))
}

/// Refuses a value that is none of `known`.
#[track_caller]
pub(crate) fn require_one_of<T: PartialEq + fmt::Debug>(value: T, known: &[T]) -> Result<()> {
    if known.contains(&value) {
        return Ok(());
    }
    Err(Error::invalid(CL_INVALID_VALUE, format!("{value:?} is not one of {known:?}")))
}

/// Defines a `bitflags` type for each of the specification's bit fields.
macro_rules! flags {
    ($($(#[$doc:meta])* $Name:ident { $($FLAG:ident = $value:ident,)* })*) => {$(
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $Name: cl_bitfield {
                $(#[doc = concat!("This is `", stringify!($value), "`.")] const $FLAG = $value as cl_bitfield;)*
            }
        }
        fixed_info! { $Name: cl_bitfield => $Name::from_bits_retain; }
    )*};
}

/// Defines a type for each of the specification's enumerations. They are structs and not enums, because extensions add
/// values.
macro_rules! enumerations {
    ($($(#[$doc:meta])* $Name:ident($raw:ty) { $($CASE:ident = $value:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $Name(pub $raw);

        impl $Name {
            $(#[doc = concat!("This is `", stringify!($value), "`.")] pub const $CASE: Self = Self($value);)*
        }

        impl fmt::Debug for $Name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$CASE => f.write_str(stringify!($value)),)*
                    Self(other) => write!(f, "{other:#x}"),
                }
            }
        }
        fixed_info! { $Name: $raw => $Name; }
    )*};
}

flags! {
    /// The kinds of device. A device reports its own, and a search can ask for several.
    #[doc(alias = "cl_device_type")]
    DeviceType {
        DEFAULT = CL_DEVICE_TYPE_DEFAULT, CPU = CL_DEVICE_TYPE_CPU, GPU = CL_DEVICE_TYPE_GPU,
        ACCELERATOR = CL_DEVICE_TYPE_ACCELERATOR, CUSTOM = CL_DEVICE_TYPE_CUSTOM, ALL = CL_DEVICE_TYPE_ALL,
    }
    /// How a queue runs its commands. With no flag, it runs them in order and does not time them.
    #[doc(alias = "cl_command_queue_properties")]
    QueueFlags {
        OUT_OF_ORDER = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, PROFILING = CL_QUEUE_PROFILING_ENABLE,
    }
    /// Whether kernels and the host may read and write some memory, and where that memory lives.
    #[doc(alias = "cl_mem_flags")]
    MemFlags {
        READ_WRITE = CL_MEM_READ_WRITE, WRITE_ONLY = CL_MEM_WRITE_ONLY, READ_ONLY = CL_MEM_READ_ONLY,
        ALLOC_HOST_PTR = CL_MEM_ALLOC_HOST_PTR, HOST_WRITE_ONLY = CL_MEM_HOST_WRITE_ONLY,
        HOST_READ_ONLY = CL_MEM_HOST_READ_ONLY, HOST_NO_ACCESS = CL_MEM_HOST_NO_ACCESS,
        SVM_FINE_GRAIN_BUFFER = CL_MEM_SVM_FINE_GRAIN_BUFFER, SVM_ATOMICS = CL_MEM_SVM_ATOMICS,
        KERNEL_READ_AND_WRITE = CL_MEM_KERNEL_READ_AND_WRITE,
    }
    /// Where a migration moves memory to, and whether its contents matter. With no flag, it moves to the queue's
    /// device.
    #[doc(alias = "cl_mem_migration_flags")]
    MigrateFlags {
        HOST = CL_MIGRATE_MEM_OBJECT_HOST, CONTENT_UNDEFINED = CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
    }
    /// What a device's floating-point arithmetic offers.
    FpConfig {
        DENORM = CL_FP_DENORM, INF_NAN = CL_FP_INF_NAN, ROUND_TO_NEAREST = CL_FP_ROUND_TO_NEAREST,
        ROUND_TO_ZERO = CL_FP_ROUND_TO_ZERO, ROUND_TO_INF = CL_FP_ROUND_TO_INF, FMA = CL_FP_FMA,
        SOFT_FLOAT = CL_FP_SOFT_FLOAT, CORRECTLY_ROUNDED_DIVIDE_SQRT = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    }
    /// The kinds of shared virtual memory that a device has.
    SvmCapabilities {
        COARSE_GRAIN_BUFFER = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, FINE_GRAIN_BUFFER = CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        FINE_GRAIN_SYSTEM = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, ATOMICS = CL_DEVICE_SVM_ATOMICS,
    }
    /// The memory orders and scopes that a device supports in atomic operations or in fences.
    AtomicCapabilities {
        ORDER_RELAXED = CL_DEVICE_ATOMIC_ORDER_RELAXED, ORDER_ACQ_REL = CL_DEVICE_ATOMIC_ORDER_ACQ_REL,
        ORDER_SEQ_CST = CL_DEVICE_ATOMIC_ORDER_SEQ_CST, SCOPE_WORK_ITEM = CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        SCOPE_WORK_GROUP = CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP, SCOPE_DEVICE = CL_DEVICE_ATOMIC_SCOPE_DEVICE,
        SCOPE_ALL_DEVICES = CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
    }
    /// The kinds of kernel that a device runs.
    ExecCapabilities { KERNEL = CL_EXEC_KERNEL, NATIVE_KERNEL = CL_EXEC_NATIVE_KERNEL, }
    /// The qualifiers of a kernel parameter's type.
    TypeQualifiers {
        CONST = CL_KERNEL_ARG_TYPE_CONST, RESTRICT = CL_KERNEL_ARG_TYPE_RESTRICT,
        VOLATILE = CL_KERNEL_ARG_TYPE_VOLATILE, PIPE = CL_KERNEL_ARG_TYPE_PIPE,
    }
}

enumerations! {
    /// The kind of cache that a device has for global memory.
    CacheType(cl_uint) { NONE = CL_NONE, READ_ONLY = CL_READ_ONLY_CACHE, READ_WRITE = CL_READ_WRITE_CACHE, }
    /// Whether a device has dedicated local memory, or takes it from global memory.
    LocalMemType(cl_uint) { NONE = CL_NONE, LOCAL = CL_LOCAL, GLOBAL = CL_GLOBAL, }
    /// The kind of a memory object.
    MemType(cl_uint) {
        BUFFER = CL_MEM_OBJECT_BUFFER, IMAGE1D = CL_MEM_OBJECT_IMAGE1D, IMAGE1D_BUFFER = CL_MEM_OBJECT_IMAGE1D_BUFFER,
        IMAGE1D_ARRAY = CL_MEM_OBJECT_IMAGE1D_ARRAY, IMAGE2D = CL_MEM_OBJECT_IMAGE2D,
        IMAGE2D_ARRAY = CL_MEM_OBJECT_IMAGE2D_ARRAY, IMAGE3D = CL_MEM_OBJECT_IMAGE3D,
    }
    /// The channels of a pixel, in their order in memory.
    ChannelOrder(cl_uint) {
        R = CL_R, A = CL_A, RG = CL_RG, RA = CL_RA, RGB = CL_RGB, RGBA = CL_RGBA, BGRA = CL_BGRA, ARGB = CL_ARGB,
        ABGR = CL_ABGR, INTENSITY = CL_INTENSITY, LUMINANCE = CL_LUMINANCE, DEPTH = CL_DEPTH, RX = CL_Rx, RGX = CL_RGx,
        RGBX = CL_RGBx, SRGB = CL_sRGB, SRGBX = CL_sRGBx, SRGBA = CL_sRGBA, SBGRA = CL_sBGRA,
    }
    /// How each channel of a pixel is stored.
    ChannelType(cl_uint) {
        SNORM_INT8 = CL_SNORM_INT8, SNORM_INT16 = CL_SNORM_INT16, UNORM_INT8 = CL_UNORM_INT8,
        UNORM_INT16 = CL_UNORM_INT16, UNORM_SHORT_565 = CL_UNORM_SHORT_565, UNORM_SHORT_555 = CL_UNORM_SHORT_555,
        UNORM_INT_101010 = CL_UNORM_INT_101010, UNORM_INT_101010_2 = CL_UNORM_INT_101010_2,
        SIGNED_INT8 = CL_SIGNED_INT8, SIGNED_INT16 = CL_SIGNED_INT16, SIGNED_INT32 = CL_SIGNED_INT32,
        UNSIGNED_INT8 = CL_UNSIGNED_INT8, UNSIGNED_INT16 = CL_UNSIGNED_INT16, UNSIGNED_INT32 = CL_UNSIGNED_INT32,
        HALF_FLOAT = CL_HALF_FLOAT, FLOAT = CL_FLOAT,
    }
    /// What a sampler gives for coordinates outside the image.
    Addressing(cl_uint) {
        NONE = CL_ADDRESS_NONE, CLAMP_TO_EDGE = CL_ADDRESS_CLAMP_TO_EDGE, CLAMP = CL_ADDRESS_CLAMP,
        REPEAT = CL_ADDRESS_REPEAT, MIRRORED_REPEAT = CL_ADDRESS_MIRRORED_REPEAT,
    }
    /// What a sampler gives for coordinates between pixels.
    Filter(cl_uint) { NEAREST = CL_FILTER_NEAREST, LINEAR = CL_FILTER_LINEAR, }
    /// The outcome of a program's latest build.
    BuildStatus(cl_int) {
        SUCCESS = CL_BUILD_SUCCESS, NONE = CL_BUILD_NONE, ERROR = CL_BUILD_ERROR, IN_PROGRESS = CL_BUILD_IN_PROGRESS,
    }
    /// What a program's binary is: a compiled object, a library or an executable.
    BinaryType(cl_uint) {
        NONE = CL_PROGRAM_BINARY_TYPE_NONE, COMPILED_OBJECT = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        LIBRARY = CL_PROGRAM_BINARY_TYPE_LIBRARY, EXECUTABLE = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    }
    /// The address space that a kernel parameter points into, or `PRIVATE` for a value.
    AddressSpace(cl_uint) {
        GLOBAL = CL_KERNEL_ARG_ADDRESS_GLOBAL, LOCAL = CL_KERNEL_ARG_ADDRESS_LOCAL,
        CONSTANT = CL_KERNEL_ARG_ADDRESS_CONSTANT, PRIVATE = CL_KERNEL_ARG_ADDRESS_PRIVATE,
    }
    /// What a kernel may do with an image parameter, or `NONE` for other parameters.
    AccessQualifier(cl_uint) {
        READ_ONLY = CL_KERNEL_ARG_ACCESS_READ_ONLY, WRITE_ONLY = CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
        READ_WRITE = CL_KERNEL_ARG_ACCESS_READ_WRITE, NONE = CL_KERNEL_ARG_ACCESS_NONE,
    }
    /// How urgent a queue's commands are, compared with those of other queues.
    Priority(cl_uint) {
        HIGH = CL_QUEUE_PRIORITY_HIGH_KHR, MEDIUM = CL_QUEUE_PRIORITY_MED_KHR, LOW = CL_QUEUE_PRIORITY_LOW_KHR,
    }
    /// The kind of handle through which a semaphore is shared with another API. `OPAQUE_FD` shares the semaphore
    /// itself, and `SYNC_FD` carries a single signal.
    SemaphoreHandle(cl_uint) { OPAQUE_FD = CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, SYNC_FD = CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, }
    /// The kind of handle through which another API shares memory.
    MemoryHandle(cl_uint) {
        OPAQUE_FD = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, DMA_BUF = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
    }
    /// The kind of command that an event stands for.
    CommandType(cl_uint) {
        NDRANGE_KERNEL = CL_COMMAND_NDRANGE_KERNEL, TASK = CL_COMMAND_TASK, NATIVE_KERNEL = CL_COMMAND_NATIVE_KERNEL,
        READ_BUFFER = CL_COMMAND_READ_BUFFER, WRITE_BUFFER = CL_COMMAND_WRITE_BUFFER,
        COPY_BUFFER = CL_COMMAND_COPY_BUFFER, FILL_BUFFER = CL_COMMAND_FILL_BUFFER, MAP_BUFFER = CL_COMMAND_MAP_BUFFER,
        READ_BUFFER_RECT = CL_COMMAND_READ_BUFFER_RECT, WRITE_BUFFER_RECT = CL_COMMAND_WRITE_BUFFER_RECT,
        COPY_BUFFER_RECT = CL_COMMAND_COPY_BUFFER_RECT, READ_IMAGE = CL_COMMAND_READ_IMAGE,
        WRITE_IMAGE = CL_COMMAND_WRITE_IMAGE, COPY_IMAGE = CL_COMMAND_COPY_IMAGE, FILL_IMAGE = CL_COMMAND_FILL_IMAGE,
        MAP_IMAGE = CL_COMMAND_MAP_IMAGE, COPY_IMAGE_TO_BUFFER = CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        COPY_BUFFER_TO_IMAGE = CL_COMMAND_COPY_BUFFER_TO_IMAGE, UNMAP_MEM_OBJECT = CL_COMMAND_UNMAP_MEM_OBJECT,
        MIGRATE_MEM_OBJECTS = CL_COMMAND_MIGRATE_MEM_OBJECTS, MARKER = CL_COMMAND_MARKER, BARRIER = CL_COMMAND_BARRIER,
        USER = CL_COMMAND_USER, SVM_FREE = CL_COMMAND_SVM_FREE, SVM_MEMCPY = CL_COMMAND_SVM_MEMCPY,
        SVM_MEMFILL = CL_COMMAND_SVM_MEMFILL, SVM_MAP = CL_COMMAND_SVM_MAP, SVM_UNMAP = CL_COMMAND_SVM_UNMAP,
        SVM_MIGRATE_MEM = CL_COMMAND_SVM_MIGRATE_MEM, SEMAPHORE_WAIT = CL_COMMAND_SEMAPHORE_WAIT_KHR,
        SEMAPHORE_SIGNAL = CL_COMMAND_SEMAPHORE_SIGNAL_KHR,
        ACQUIRE_EXTERNAL = CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR,
        RELEASE_EXTERNAL = CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR,
        ACQUIRE_GL_OBJECTS = CL_COMMAND_ACQUIRE_GL_OBJECTS, RELEASE_GL_OBJECTS = CL_COMMAND_RELEASE_GL_OBJECTS,
        GL_FENCE_SYNC = CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR, ACQUIRE_EGL_OBJECTS = CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR,
        RELEASE_EGL_OBJECTS = CL_COMMAND_RELEASE_EGL_OBJECTS_KHR, EGL_FENCE_SYNC = CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR,
    }
}
