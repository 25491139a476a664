//! Works out what a device's hardware does, from its profile and its vendor: what it forgives, which turns defects into
//! hazards, and the choices that its queries do not state.

use clrig::raw::sys::*;

use super::model::{Hardware, Profile};

const AMD: u64 = 0x1002;
const ARM: u64 = 0x13b5;
const INTEL: u64 = 0x8086;
const NVIDIA: u64 = 0x10de;

/// The keys of a profile that give the width of a warp. `clinfo` prints the first two.
pub(super) const WIDTH_KEYS: [&str; 3] = ["CL_DEVICE_WARP_SIZE_NV", "CL_DEVICE_WAVEFRONT_WIDTH_AMD", "CLRIG_WARP_SIZE"];
/// The key of a profile that gives [`Hardware::ignores_buffer_flags`].
pub(super) const FLAGS_KEY: &str = "CLRIG_IGNORES_BUFFER_FLAGS";
/// The key with which `clinfo` gives [`StatedHardware::preferred_multiple`].
pub(super) const MULTIPLE_KEY: &str = "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE";

impl Profile {
    /// Whether the vendor's driver starts a command without a flush, at the latest when it is awaited.
    pub fn has_eager_driver(&self) -> bool {
        [NVIDIA, AMD, INTEL].contains(&self.number(CL_DEVICE_VENDOR_ID))
    }
}

/// What a profile's text states about the hardware.
#[derive(Clone, Copy, Default)]
pub(super) struct StatedHardware {
    pub warp_size: Option<usize>,
    pub ignores_buffer_flags: Option<bool>,
    /// The preferred multiple of the kernel that `clinfo` builds.
    pub preferred_multiple: Option<usize>,
}

impl StatedHardware {
    /// Gives `device` what is stated, and fills in the rest from what is known of the vendor's GPUs.
    pub fn complete(self, device: &mut Profile) {
        let (id, vendor) = (device.number(CL_DEVICE_VENDOR_ID), device.text(CL_DEVICE_VENDOR).to_ascii_lowercase());
        let (warp_size, ignores_buffer_flags, fuses) = match () {
            () if device.number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU == 0 => (0, false, false),
            () if id == NVIDIA || vendor.starts_with("nvidia") => (32, true, true),
            // A wavefront has 32 or 64 work-items, depending on the model.
            () if id == AMD || vendor == "amd" || vendor.starts_with("advanced micro devices") => (32, true, true),
            () if id == INTEL || vendor.starts_with("intel") => (0, true, true),
            () if vendor.starts_with("apple") => (32, false, true),
            () if id == ARM || vendor == "arm" => (0, false, true),
            () => (0, false, false),
        };
        device.hardware = Hardware {
            warp_size: self.warp_size.unwrap_or(warp_size),
            ignores_buffer_flags: self.ignores_buffer_flags.unwrap_or(ignores_buffer_flags),
        };
        device.choices.fuses_multiply_add = fuses && device.number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA != 0;
        device.choices.preferred_multiple = self.preferred_multiple;
        // A device that does not say how many sub-groups it has makes them as wide as its warps.
        let width = self.warp_size.or(self.preferred_multiple).filter(|width| width.is_power_of_two());
        if let Some(width) = width.filter(|_| !device.has(CL_DEVICE_MAX_NUM_SUB_GROUPS)) {
            device.choices.sub_group_size = width;
        }
    }
}
