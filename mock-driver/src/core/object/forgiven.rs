//! The host's mistakes that have no effect on the imitated device, and are hazards there instead of defects.

use clrig::raw::sys::*;

use crate::profile::Profile;

#[derive(Clone, Copy)]
pub struct Forgiven {
    /// Whether the device works in the host's memory, and so needs no map to keep a copy in line.
    pub missing_map: bool,
    pub missing_flush: bool,
}

impl Forgiven {
    pub fn by(profile: &Profile) -> Self {
        let is_cpu = profile.number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU != 0;
        Self {
            missing_map: is_cpu || profile.has(CL_DEVICE_HOST_UNIFIED_MEMORY),
            missing_flush: is_cpu || profile.has_eager_driver(),
        }
    }
}
