//! What a vendor's driver shows of itself, which programs look at to choose their paths: the platform's names, the
//! compiler's macros, and the extensions that it has without listing them.

use clrig::raw::sys::*;
use clrig_compiler::target::Vendor;

use super::model::{PlatformNames, Profile};
use super::spelling;

/// Finds a vendor by the id that PCI gives it.
pub(super) fn with_id(id: u64) -> Option<Vendor> {
    Some(match id {
        0x1002 => Vendor::Amd,
        0x13b5 => Vendor::Arm,
        0x8086 => Vendor::Intel,
        0x10de => Vendor::Nvidia,
        0x5143 => Vendor::Qualcomm,
        _ => return None,
    })
}

/// Finds a vendor by the first word of a `CL_DEVICE_VENDOR` or a `CL_PLATFORM_VENDOR`.
fn named(text: &str) -> Option<Vendor> {
    Some(match text.to_ascii_lowercase().split(|next: char| !next.is_alphabetic()).next()? {
        "amd" | "advanced" => Vendor::Amd,
        "apple" => Vendor::Apple,
        "arm" => Vendor::Arm,
        "intel" => Vendor::Intel,
        "nvidia" => Vendor::Nvidia,
        "qualcomm" => Vendor::Qualcomm,
        _ => return None,
    })
}

/// Gives the maker of the device, if it is a GPU.
pub(super) fn of_gpu(device: &Profile) -> Option<Vendor> {
    let vendor = with_id(device.number(CL_DEVICE_VENDOR_ID)).or_else(|| named(device.text(CL_DEVICE_VENDOR)));
    vendor.filter(|_| device.number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU != 0)
}

/// What a profile's text states about the platform, in the order of [`Self::KEYS`].
#[derive(Clone, Default)]
pub(super) struct StatedPlatform(pub [Option<String>; 4]);

impl StatedPlatform {
    pub const KEYS: [&str; 4] =
        ["CL_PLATFORM_NAME", "CL_PLATFORM_VENDOR", "CL_PLATFORM_VERSION", "CL_PLATFORM_ICD_SUFFIX_KHR"];

    /// Gives the vendor of the driver. It need not be the maker of the device: Mesa and Apple drive AMD's GPUs too.
    pub fn vendor_of_driver(&self, device: &Profile) -> Option<Vendor> {
        match &self.0 {
            [_, Some(text), ..] | [Some(text), ..] => named(text),
            _ => of_gpu(device),
        }
    }

    /// Fills in what is not stated from what the vendor's driver says.
    pub fn complete(&self, driver: Option<Vendor>, device: &Profile) -> PlatformNames {
        let of_device = release(device.text(CL_DEVICE_VERSION)).trim_end_matches("clrig");
        let usual = match driver {
            Some(Vendor::Amd) => {
                ["AMD Accelerated Parallel Processing", "Advanced Micro Devices, Inc.", "AMD-APP (3380.4)", "AMD"]
            }
            Some(Vendor::Apple) => ["Apple", "Apple", "(Dec 13 2024 23:09:21)", "APPLE"],
            Some(Vendor::Arm) => ["ARM Platform", "ARM", of_device, "ARM"],
            Some(Vendor::Intel) => ["Intel(R) OpenCL Graphics", "Intel(R) Corporation", "", "INTEL"],
            Some(Vendor::Nvidia) => ["NVIDIA CUDA", "NVIDIA Corporation", "CUDA 12.0.89", "NV"],
            Some(Vendor::Qualcomm) => ["QUALCOMM Snapdragon(TM)", "QUALCOMM", "QUALCOMM build: commit unknown", "QCOM"],
            None => ["clrig", "clrig", "", "CLRIG"],
        };
        let [name, vendor, version, suffix] = self.0.each_ref().map(|text| text.as_deref().filter(|it| !it.is_empty()));
        // A profile may have been taken from the simulator, which names itself at the end of the version.
        let release = version.and_then(|version| release(version).split("clrig").next());
        let stated = [name, vendor, release, suffix];
        PlatformNames::new(std::array::from_fn(|index| stated[index].unwrap_or(usual[index])))
    }
}

/// Gives what follows the number in a version such as `OpenCL 3.0 CUDA`.
fn release(version: &str) -> &str {
    version.splitn(3, ' ').nth(2).unwrap_or_default()
}

/// Lists the extensions that a vendor's driver has, whether or not it lists them.
pub(super) fn unlisted_extensions(driver: Option<Vendor>, device: &Profile) -> &'static [&'static str] {
    const QUALCOMM: &[&str] = &[
        "cl_khr_subgroup_extended_types",
        "cl_qcom_extra_vector_types",
        "cl_qcom_subgroup_constant_load",
        "cl_qcom_subgroup_uniform_load",
    ];
    // Qualcomm's driver ends its version with its compiler's, such as `E031.47.18.42`, or `DX.17.75.00` on Windows.
    let has_compiler = |(series, least): (&str, u32)| {
        let (_, rest) = device.text(CL_DRIVER_VERSION).split_once(series).unwrap_or_default();
        rest.split('.').next().and_then(|major| major.parse().ok()) >= Some(least)
    };
    match driver {
        Some(Vendor::Amd) => &["cl_amd_device_attribute_query"],
        Some(Vendor::Nvidia) => &["cl_nv_device_attribute_query"],
        // From these versions on, programs count on the compiler to broadcast vectors in a sub-group.
        Some(Vendor::Qualcomm) if [("E031.", 47), ("DX.", 17)].into_iter().any(has_compiler) => QUALCOMM,
        Some(Vendor::Qualcomm) => &QUALCOMM[1..],
        _ => &[],
    }
}

/// Lists the macros that a vendor's compiler defines as 1 for this device.
pub(super) fn macros(driver: Option<Vendor>, device: &Profile) -> Vec<String> {
    let words = |text: &str| text.split(' ').map(String::from).collect();
    match driver {
        Some(Vendor::Amd) if of_gpu(device).is_none() => words("__CPU__"),
        Some(Vendor::Amd) => {
            let mut macros: Vec<_> = words("__AMD__ __GPU__");
            // The device's name is its model, such as `Ellesmere`, or `gfx90c:xnack-` with the model's options.
            let model = device.text(CL_DEVICE_NAME).split(':').next().filter(|model| spelling::is_identifier(model));
            macros.extend(model.map(|model| format!("__{model}__")));
            // A driver's version such as `3581.0 (HSA1.1,LC)` names the compiler that is built on LLVM's back end.
            if device.text(CL_DRIVER_VERSION).contains(",LC") {
                macros.extend(words("__AMDGCN__ __AMDGPU__"));
            }
            macros
        }
        Some(Vendor::Apple) => words("__APPLE__"),
        Some(Vendor::Intel) => words("__SPIR__ __SPIR64__"),
        Some(Vendor::Nvidia) => words("__NVPTX__ __PTX__"),
        Some(Vendor::Arm | Vendor::Qualcomm) | None => Vec::new(),
    }
}
