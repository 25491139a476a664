//! What a version of OpenCL C offers on a device, and the types and constants that it declares.

use super::types::{Image, Space, Type, parse_number_type};
use crate::extensions::Extension;
use crate::front::common::token::Names;
use crate::front::preprocess::Preprocessed;
use crate::ir::{ImageAccess, ImageKind, Scalar, memory_order, memory_scope};
use crate::options::Options;
use crate::target::{Target, Version};

/// The language that one source is written in: a version of OpenCL C, with the build's options and the device's
/// features.
#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    pub version: Version,
    pub options: &'a Options,
    pub target: &'a Target,
    /// The address space that a pointer points into if its declaration names none.
    pub default_space: Space,
    pub has_double: bool,
    pub has_half: bool,
    pub has_long: bool,
    /// Whether a pragma enables `cl_khr_subgroups`, which brings its functions into versions before 2.0.
    pub enables_sub_groups: bool,
    /// Whether a pragma enables Qualcomm's vectors of 32 components. Without it, `float32` is a name like any other.
    pub enables_wide_vectors: bool,
    /// Whether to leave out the builtins that only an extension gives.
    pub is_core_only: bool,
}

impl<'a> Dialect<'a> {
    pub fn new(options: &'a Options, target: &'a Target) -> Self {
        let version = options.language(target);
        let generic = target.has_feature("__opencl_c_generic_address_space", version);
        Self {
            version,
            options,
            target,
            default_space: if generic { Space::Generic } else { Space::Private },
            has_double: target.has_feature("__opencl_c_fp64", version),
            has_half: target.has_extension(Extension::Half.name()),
            has_long: target.has_feature("__opencl_c_int64", version),
            enables_sub_groups: false,
            enables_wide_vectors: false,
            is_core_only: false,
        }
    }

    /// Adds what the source's pragmas enable anywhere in it.
    pub fn with_pragmas(self, text: &Preprocessed, names: &Names) -> Self {
        let [enables_sub_groups, enables_wide_vectors] =
            [Extension::SubGroups, Extension::QcomWideVectors].map(|wanted| {
                text.extensions.iter().any(|pragma| pragma.enable && names.text(pragma.name) == wanted.name())
            });
        Self { enables_sub_groups, enables_wide_vectors, ..self }
    }

    /// Whether the program may use this feature, such as `__opencl_c_images`.
    pub fn has(&self, feature: &str) -> bool {
        self.target.has_feature(feature, self.version)
    }

    pub fn has_extension(&self, extension: Extension) -> bool {
        self.target.has_extension(extension.name())
    }

    /// Whether the builtins of an extension exist, since the device has it or the language has taken it in.
    pub fn offers(&self, extension: Extension) -> bool {
        (self.version >= Version::V3_1 && extension.is_core_in_3_1())
            || (!self.is_core_only && self.has_extension(extension))
    }

    /// Whether the sub-group functions exist. Before OpenCL C 2.0, they need a pragma or Intel's extension.
    pub fn has_sub_groups(&self) -> bool {
        self.has("__opencl_c_subgroups") || self.enables_sub_groups || self.has_extension(Extension::IntelSubGroups)
    }

    /// The extension or feature that arithmetic on `element` needs and the device lacks.
    pub fn missing_for(&self, element: Scalar) -> Option<&'static str> {
        match element {
            Scalar::F64 if !self.has_double => Some(Extension::Double.name()),
            Scalar::F16 if !self.has_half => Some(Extension::Half.name()),
            Scalar::I64 | Scalar::U64 if !self.has_long => Some("__opencl_c_int64"),
            _ => None,
        }
    }

    /// The type that a predeclared name such as `size_t` stands for. As with a typedef, an inner scope may hide the
    /// name.
    pub fn predeclared_type(&self, name: &str) -> Option<Type> {
        let since_2_0 = self.version >= Version::V2_0;
        Some(match name {
            "size_t" | "uintptr_t" => Type::ULONG,
            "ptrdiff_t" | "intptr_t" => Type::LONG,
            "cl_mem_fence_flags" => Type::UINT,
            "sampler_t" => Type::Sampler,
            "event_t" => Type::Event,
            "memory_order" | "memory_scope" if since_2_0 => Type::UINT,
            _ if name.starts_with("image") => Type::Image(self.image(name)?),
            _ if since_2_0 && name.starts_with("atomic_") => Type::Atomic(self.atomic(name)?),
            _ => match name.strip_suffix("32").filter(|_| self.enables_wide_vectors).and_then(parse_number_type) {
                Some(Type::Scalar(element)) => Type::Vector(element, 32),
                _ => return parse_number_type(name),
            },
        })
    }

    fn image(&self, name: &str) -> Option<Image> {
        let has_depth = || self.version >= Version::V2_0 || self.has_extension(Extension::DepthImages);
        let (kind, depth) = match name {
            "image1d_t" => (ImageKind::Image1d, false),
            "image1d_buffer_t" => (ImageKind::Image1dBuffer, false),
            "image1d_array_t" => (ImageKind::Image1dArray, false),
            "image2d_t" => (ImageKind::Image2d, false),
            "image2d_array_t" => (ImageKind::Image2dArray, false),
            "image3d_t" => (ImageKind::Image3d, false),
            "image2d_depth_t" if has_depth() => (ImageKind::Image2d, true),
            "image2d_array_depth_t" if has_depth() => (ImageKind::Image2dArray, true),
            _ => return None,
        };
        Some(Image { kind, depth, access: ImageAccess::ReadOnly })
    }

    fn atomic(&self, name: &str) -> Option<Scalar> {
        let element = match name {
            "atomic_int" | "atomic_flag" => Scalar::I32,
            "atomic_uint" => Scalar::U32,
            "atomic_float" => Scalar::F32,
            "atomic_long" | "atomic_intptr_t" | "atomic_ptrdiff_t" => Scalar::I64,
            "atomic_ulong" | "atomic_uintptr_t" | "atomic_size_t" => Scalar::U64,
            "atomic_double" => Scalar::F64,
            _ => return None,
        };
        let has_wide =
            || self.has_extension(Extension::LongBaseAtomics) && self.has_extension(Extension::LongExtendedAtomics);
        (element.size() == 4 || has_wide()).then_some(element)
    }

    /// Whether the dialect has this builtin function, of those few that the checker itself describes.
    pub fn has_intrinsic(&self, name: &str) -> bool {
        match name {
            "printf" => {
                let extensions = [Extension::AmdPrintf, Extension::ArmPrintf];
                self.version >= Version::V1_2 || extensions.into_iter().any(|extension| self.has_extension(extension))
            }
            "qcom_sub_group_constant_load4" | "qcom_sub_group_constant_load8" => {
                self.offers(Extension::QcomConstantLoad)
            }
            "to_global" | "to_local" | "to_private" => self.default_space == Space::Generic,
            _ => false,
        }
    }

    /// The value of a predeclared enumerator, such as `memory_order_relaxed`.
    pub fn predeclared_constant(&self, name: &str) -> Option<u64> {
        match name {
            "CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM" => return self.offers(Extension::QcomShuffle).then_some(0),
            "CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM" => return self.offers(Extension::QcomShuffle).then_some(4),
            "CLK_SUB_GROUP_SHUFFLE_WIDTH_W8_QCOM" => return self.offers(Extension::QcomShuffle).then_some(8),
            "QCOM_CLK_CONST_LOAD_SYNC" => return self.offers(Extension::QcomConstantLoad).then_some(1),
            _ if self.version < Version::V2_0 => return None,
            _ => {}
        }
        let (value, feature) = match name {
            "memory_order_relaxed" => (memory_order::RELAXED, None),
            "memory_order_acquire" => (memory_order::ACQUIRE, None),
            "memory_order_release" => (memory_order::RELEASE, None),
            "memory_order_acq_rel" => (memory_order::ACQ_REL, None),
            "memory_order_seq_cst" => (memory_order::SEQ_CST, Some("__opencl_c_atomic_order_seq_cst")),
            "memory_scope_work_item" => (memory_scope::WORK_ITEM, None),
            "memory_scope_work_group" => (memory_scope::WORK_GROUP, None),
            "memory_scope_device" => (memory_scope::DEVICE, None),
            "memory_scope_all_devices" if self.version < Version::V3_0 => return None,
            "memory_scope_all_svm_devices" | "memory_scope_all_devices" => {
                (memory_scope::ALL_DEVICES, Some("__opencl_c_atomic_scope_all_devices"))
            }
            "memory_scope_sub_group" => (memory_scope::SUB_GROUP, Some("__opencl_c_subgroups")),
            _ => return None,
        };
        feature.is_none_or(|feature| self.has(feature)).then_some(value)
    }
}

/// Whether the size of this predeclared type is the device's choice, so that the host cannot pass one.
pub fn is_pointer_sized(name: &str) -> bool {
    matches!(name, "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t")
}
