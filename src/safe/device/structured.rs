//! The queries of a device whose answers are structs, identifiers or lists of pointers. They are core in OpenCL 3.1,
//! and an older device knows them if it has their extension.

use std::ffi::CStr;
use std::ptr::with_exposed_provenance;

use super::object::Device;
use crate::raw::sys::*;
use crate::safe::base::{Result, fixed_info, queries};

bitflags::bitflags! {
    /// The kinds of operand that a device's integer dot products take.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct DotProductCapabilities: cl_bitfield {
        /// Vectors of four 8-bit integers.
        const INPUT_4X8BIT = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT;
        /// Four 8-bit integers that are packed into a `uint`.
        const INPUT_4X8BIT_PACKED = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED;
    }
}

/// Which integer dot products a device computes faster than a kernel's own multiplications and additions.
#[doc(alias = "cl_device_integer_dot_product_acceleration_properties")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DotProductAcceleration {
    /// `dot` of signed operands.
    pub signed: bool,
    /// `dot` of unsigned operands.
    pub unsigned: bool,
    /// `dot` of a signed and an unsigned operand.
    pub mixed: bool,
    /// `dot_acc_sat` of signed operands.
    pub saturating_signed: bool,
    /// `dot_acc_sat` of unsigned operands.
    pub saturating_unsigned: bool,
    /// `dot_acc_sat` of a signed and an unsigned operand.
    pub saturating_mixed: bool,
}

fixed_info! {
    [u8; 8]: [u8; 8] => <[u8; 8]>::from;
    [u8; 16]: [u8; 16] => <[u8; 16]>::from;
    DotProductCapabilities: cl_bitfield => DotProductCapabilities::from_bits_retain;
    DotProductAcceleration: [cl_bool; 6] => |flags: [cl_bool; 6]| {
        let [signed, unsigned, mixed, saturating_signed, saturating_unsigned, saturating_mixed] =
            flags.map(|flag| flag != CL_FALSE);
        DotProductAcceleration { signed, unsigned, mixed, saturating_signed, saturating_unsigned, saturating_mixed }
    };
}

impl Device {
    queries!(info(), "clGetDeviceInfo", "Fails on a device older than OpenCL 3.1 that lacks `cl_khr_device_uuid`." {
        /// Vulkan and other APIs give the same UUID for the same device.
        uuid: [u8; 16] = CL_DEVICE_UUID;
        driver_uuid: [u8; 16] = CL_DRIVER_UUID;
        luid_valid: bool = CL_DEVICE_LUID_VALID;
        /// It means nothing unless [`luid_valid`](Self::luid_valid) is true.
        luid: [u8; 8] = CL_DEVICE_LUID;
        /// It means nothing unless [`luid_valid`](Self::luid_valid) is true.
        node_mask: u32 = CL_DEVICE_NODE_MASK;
    });

    queries!(info(), "clGetDeviceInfo",
        "Fails on a device older than OpenCL 3.1 that lacks `cl_khr_integer_dot_product`." {
        integer_dot_product_capabilities: DotProductCapabilities = CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES;
        integer_dot_product_acceleration: DotProductAcceleration =
            CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT;
        packed_integer_dot_product_acceleration: DotProductAcceleration =
            CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED;
    });

    /// Lists the extended instruction sets that a SPIR-V module may import, such as `OpenCL.std`.
    ///
    /// # Errors
    /// Fails on a device older than OpenCL 3.1 that lacks `cl_khr_spirv_queries`.
    #[doc(alias = "CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS")]
    #[inline]
    #[track_caller]
    pub fn spirv_extended_instruction_sets(&self) -> Result<Vec<String>> {
        self.texts(CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS)
    }

    /// Lists the extensions that a SPIR-V module may use.
    ///
    /// # Errors
    /// Fails as [`Self::spirv_extended_instruction_sets`] does.
    #[doc(alias = "CL_DEVICE_SPIRV_EXTENSIONS")]
    #[inline]
    #[track_caller]
    pub fn spirv_extensions(&self) -> Result<Vec<String>> {
        self.texts(CL_DEVICE_SPIRV_EXTENSIONS)
    }

    /// Lists the capabilities that a SPIR-V module may declare, by their numbers in the specification of SPIR-V.
    ///
    /// # Errors
    /// Fails as [`Self::spirv_extended_instruction_sets`] does.
    #[doc(alias = "CL_DEVICE_SPIRV_CAPABILITIES")]
    #[inline]
    #[track_caller]
    pub fn spirv_capabilities(&self) -> Result<Vec<u32>> {
        self.info(CL_DEVICE_SPIRV_CAPABILITIES)
    }

    /// Asks a query whose answer is an array of pointers to C strings.
    #[inline]
    #[track_caller]
    fn texts(&self, query: cl_device_info) -> Result<Vec<String>> {
        let addresses = self.info::<Vec<usize>>(query)?.into_iter().filter(|&address| address != 0);
        // SAFETY: for both such queries, the driver points to strings of its own that end in a NUL.
        let text = |address| unsafe { CStr::from_ptr(with_exposed_provenance(address)) }.to_string_lossy().into_owned();
        Ok(addresses.map(text).collect())
    }
}
