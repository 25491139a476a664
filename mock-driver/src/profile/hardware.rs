//! Works out what a device's hardware does, from its profile and its vendor: what it forgives, which turns defects into
//! hazards, and the choices that its queries do not state.

use clrig::raw::sys::*;
use clrig_compiler::target::Vendor;

use super::model::{Hardware, Profile};
use super::vendor;

/// The keys of a profile that give the width of a warp. `clinfo` prints the first two.
pub(super) const WIDTH_KEYS: [&str; 3] = ["CL_DEVICE_WARP_SIZE_NV", "CL_DEVICE_WAVEFRONT_WIDTH_AMD", "CLRIG_WARP_SIZE"];
/// The key of a profile that gives [`Hardware::ignores_buffer_flags`].
pub(super) const FLAGS_KEY: &str = "CLRIG_IGNORES_BUFFER_FLAGS";
/// The key with which `clinfo` gives [`StatedHardware::preferred_multiple`].
pub(super) const MULTIPLE_KEY: &str = "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE";

impl Profile {
    /// Whether the vendor's driver starts a command without a flush, at the latest when it is awaited.
    pub fn has_eager_driver(&self) -> bool {
        matches!(vendor::with_id(self.number(CL_DEVICE_VENDOR_ID)), Some(Vendor::Nvidia | Vendor::Amd | Vendor::Intel))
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
        let (warp_size, ignores_buffer_flags, fuses) = match vendor::of_gpu(device) {
            // A wavefront has 32 or 64 work-items, depending on the model.
            Some(Vendor::Nvidia | Vendor::Amd) => (32, true, true),
            Some(Vendor::Intel) => (0, true, true),
            Some(Vendor::Apple) => (32, false, true),
            Some(Vendor::Arm) => (0, false, true),
            Some(Vendor::Qualcomm) | None => (0, false, false),
        };
        device.hardware = Hardware {
            warp_size: self.warp_size.unwrap_or(warp_size),
            ignores_buffer_flags: self.ignores_buffer_flags.unwrap_or(ignores_buffer_flags),
        };
        device.choices.fuses_multiply_add = fuses && device.number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA != 0;
        device.choices.preferred_multiple = self.preferred_multiple;
        // A device that does not say how many sub-groups it has makes them as wide as its warps. AMD's always do.
        let width = self.warp_size.or(self.preferred_multiple).filter(|width| width.is_power_of_two());
        let is_wavefront = self.warp_size.is_some() && device.has(CL_DEVICE_WAVEFRONT_WIDTH_AMD);
        if let Some(width) = width.filter(|_| is_wavefront || !device.has(CL_DEVICE_MAX_NUM_SUB_GROUPS)) {
            device.choices.sub_group_size = width;
        }
        device.count_sub_groups();
    }
}
