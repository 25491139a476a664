//! What the compiler knows of the device that it compiles for.

use std::fmt;

use crate::extensions::{EXTENSIONS, FEATURES_OF_2_0, FURTHER_FEATURES};

/// A version of OpenCL or of OpenCL C, as `__OPENCL_VERSION__` spells it: 120 is 1.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u32);

#[allow(missing_docs)]
impl Version {
    pub const V1_0: Self = Self(100);
    pub const V1_1: Self = Self(110);
    pub const V1_2: Self = Self(120);
    pub const V2_0: Self = Self(200);
    pub const V3_0: Self = Self(300);
    pub const V3_1: Self = Self(310);
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0 / 100, self.0 / 10 % 10)
    }
}

/// A maker of GPUs whose compiler has options and macros of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Vendor {
    Amd,
    Apple,
    Arm,
    Intel,
    Nvidia,
    Qualcomm,
}

impl fmt::Display for Vendor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amd => formatter.write_str("AMD"),
            Self::Nvidia => formatter.write_str("NVIDIA"),
            _ => fmt::Debug::fmt(self, formatter),
        }
    }
}

/// The device's properties that decide the predefined macros and what compiles.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// `CL_DEVICE_VERSION`
    pub device_version: Version,
    /// `CL_DEVICE_OPENCL_C_ALL_VERSIONS`
    pub language_versions: Vec<Version>,
    /// `CL_DEVICE_EXTENSIONS`
    pub extensions: Vec<String>,
    /// `CL_DEVICE_OPENCL_C_FEATURES`
    pub features: Vec<String>,
    /// `CL_DEVICE_IMAGE_SUPPORT`
    pub images: bool,
    /// Whether `CL_DEVICE_PROFILE` is the embedded one.
    pub embedded_profile: bool,
    /// Whether `CL_DEVICE_SINGLE_FP_CONFIG` has `CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT`.
    pub correctly_rounded_divide_sqrt: bool,
    /// `CL_DEVICE_SUB_GROUP_SIZES_INTEL`, which is empty on a device without that query.
    pub sub_group_sizes: Vec<usize>,
    /// The vendor whose compiler is imitated.
    pub vendor: Option<Vendor>,
    /// The macros that this vendor's compiler defines as 1.
    pub vendor_macros: Vec<String>,
    /// Whether a module is to have its [`Names`](crate::ir::Names).
    pub names_variables: bool,
    /// Whether `#include` may look on the disk.
    pub reads_files: bool,
}

impl Default for Target {
    /// An OpenCL 3.1 device with all that the simulator implements, except what belongs to one vendor.
    fn default() -> Self {
        Self {
            device_version: Version::V3_1,
            language_versions: [100, 110, 120, 200, 300, 310].map(Version).into(),
            extensions: EXTENSIONS.iter().map(|&name| name.into()).collect(),
            features: FEATURES_OF_2_0.into_iter().chain(FURTHER_FEATURES).map(String::from).collect(),
            images: true,
            embedded_profile: false,
            correctly_rounded_divide_sqrt: true,
            sub_group_sizes: Vec::new(),
            vendor: None,
            vendor_macros: Vec::new(),
            names_variables: false,
            reads_files: true,
        }
    }
}

impl Target {
    /// Whether the device has this extension.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }

    /// Whether a program in this version of the language may use the feature, such as `__opencl_c_images`.
    pub fn has_feature(&self, name: &str, language: Version) -> bool {
        let listed = || self.features.iter().any(|feature| feature == name);
        match name {
            "__opencl_c_images" => self.images,
            "__opencl_c_int64" => !self.embedded_profile || self.has_extension("cles_khr_int64") || listed(),
            "__opencl_c_fp64" => self.has_extension("cl_khr_fp64"),
            "__opencl_c_3d_image_writes" => self.has_extension("cl_khr_3d_image_writes"),
            _ if language < Version::V2_0 => false,
            "__opencl_c_subgroups" => self.has_extension("cl_khr_subgroups") || listed(),
            "__opencl_c_integer_dot_product_input_4x8bit" | "__opencl_c_integer_dot_product_input_4x8bit_packed" => {
                self.has_extension("cl_khr_integer_dot_product")
            }
            "__opencl_c_read_write_images" if language == Version::V2_0 => self.images,
            _ => listed() || (language == Version::V2_0 && FEATURES_OF_2_0.contains(&name)),
        }
    }

    /// The version of the language that applies without `-cl-std`: the highest 1.x version that the device has.
    pub fn default_language(&self) -> Version {
        self.language_versions.iter().copied().filter(|&version| version < Version::V2_0).max().unwrap_or(Version::V1_2)
    }
}
