//! The extensions and features of the language that the simulator implements.
//!
//! The table here is the one source of their names. A device lists some of them, and its list decides both the
//! predefined macros and the builtins that a program may call.

/// Defines [`Extension`] and the two lists of names.
macro_rules! extensions {
    (khronos { $($portable:ident $portable_name:literal)* } vendors { $($own:ident $own_name:literal)* }) => {
        /// An extension of OpenCL C or of SPIR-V.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Extension {
            $($portable,)*
            $($own,)*
        }

        impl Extension {
            /// The name in a device's list, which is also that of the macro.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$portable => $portable_name,)*
                    $(Self::$own => $own_name,)*
                }
            }
        }

        /// The extensions that the default device has.
        pub const EXTENSIONS: &[&str] = &[$($portable_name),*];

        /// The extensions of one vendor. A device has them only if its profile lists them.
        pub const VENDOR_EXTENSIONS: &[&str] = &[$($own_name),*];
    };
}

extensions! {
    khronos {
        VolumeWrites "cl_khr_3d_image_writes"
        ByteStores "cl_khr_byte_addressable_store"
        DepthImages "cl_khr_depth_images"
        ExpectAssume "cl_khr_expect_assume"
        BitOperations "cl_khr_extended_bit_ops"
        Half "cl_khr_fp16"
        Double "cl_khr_fp64"
        GlobalBaseAtomics "cl_khr_global_int32_base_atomics"
        GlobalExtendedAtomics "cl_khr_global_int32_extended_atomics"
        LongBaseAtomics "cl_khr_int64_base_atomics"
        LongExtendedAtomics "cl_khr_int64_extended_atomics"
        IntegerDot "cl_khr_integer_dot_product"
        LocalBaseAtomics "cl_khr_local_int32_base_atomics"
        LocalExtendedAtomics "cl_khr_local_int32_extended_atomics"
        SpirvLinkOnce "cl_khr_spirv_linkonce_odr"
        SpirvNoWrap "cl_khr_spirv_no_integer_wrap_decoration"
        Ballot "cl_khr_subgroup_ballot"
        ClusteredReduce "cl_khr_subgroup_clustered_reduce"
        SubGroupTypes "cl_khr_subgroup_extended_types"
        NonUniformArithmetic "cl_khr_subgroup_non_uniform_arithmetic"
        NonUniformVote "cl_khr_subgroup_non_uniform_vote"
        Rotate "cl_khr_subgroup_rotate"
        Shuffle "cl_khr_subgroup_shuffle"
        RelativeShuffle "cl_khr_subgroup_shuffle_relative"
        SubGroups "cl_khr_subgroups"
    }
    vendors {
        AmdMedia "cl_amd_media_ops"
        AmdMedia2 "cl_amd_media_ops2"
        AmdPopcnt "cl_amd_popcnt"
        AmdPrintf "cl_amd_printf"
        ArmDotAccumulate16 "cl_arm_integer_dot_product_accumulate_int16"
        ArmDotAccumulate8 "cl_arm_integer_dot_product_accumulate_int8"
        ArmDotSaturate "cl_arm_integer_dot_product_accumulate_saturate_int8"
        ArmDot "cl_arm_integer_dot_product_int8"
        ArmMatrixMultiply "cl_arm_matrix_multiply"
        ArmNonUniformGroups "cl_arm_non_uniform_work_group_size"
        ArmPrintf "cl_arm_printf"
        IntelRequiredSize "cl_intel_required_subgroup_size"
        IntelSubGroups "cl_intel_subgroups"
        IntelChar "cl_intel_subgroups_char"
        IntelLong "cl_intel_subgroups_long"
        IntelShort "cl_intel_subgroups_short"
        QcomDot "cl_qcom_dot_product8"
        QcomWideVectors "cl_qcom_extra_vector_types"
        QcomRequiredSize "cl_qcom_reqd_sub_group_size"
        QcomConstantLoad "cl_qcom_subgroup_constant_load"
        QcomShuffle "cl_qcom_subgroup_shuffle"
        QcomUniformLoad "cl_qcom_subgroup_uniform_load"
    }
}

impl Extension {
    /// Whether OpenCL C 3.1 has made the extension a part of the language.
    pub(crate) const fn is_core_in_3_1(self) -> bool {
        use Extension::{BitOperations, IntegerDot, RelativeShuffle, Rotate, Shuffle, SubGroupTypes};
        matches!(self, BitOperations | IntegerDot | SubGroupTypes | Rotate | Shuffle | RelativeShuffle)
    }
}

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

/// The other features that the simulator implements.
pub(crate) const FURTHER_FEATURES: [&str; 8] = [
    "__opencl_c_3d_image_writes",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
];
