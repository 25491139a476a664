//! What the simulator shows to the replay of a recording and to the debugger. None of it is a stable interface.

use std::sync::Arc;

pub use crate::core::base::{RangeMap, Region};
pub use crate::core::order::MemorySpace;
pub use crate::core::run::{Launching, Probe, Ran, Rows, Work};
use crate::host::HostBytes;
use crate::report::HostCall;
pub use crate::report::{Caller, Place, as_called_by};
use crate::{Builder, Finding, Simulator};

/// Gives the place in the program that has made the call of `entry` which is in progress on this thread.
pub fn calling_place(entry: clrig::raw::Entry) -> Option<Place> {
    let call = HostCall::current(entry);
    let stated = |site: clrig::raw::CallSite| Place {
        file: Some(site.file().into()),
        line: Some(site.line()),
        key: site.to_string(),
        ..Place::default()
    };
    call.site.map(stated).or_else(|| Some(call.placed()?.place.clone()))
}

/// Tells whether the program has given the memory at these addresses back to the system.
pub fn is_gone(addresses: std::ops::Range<usize>) -> bool {
    // SAFETY: the value is only used to ask the system about the addresses.
    unsafe { HostBytes::new(std::ptr::with_exposed_provenance_mut(addresses.start), addresses.len()) }.is_gone()
}

impl Builder {
    /// Has each command shown to `probe`, which also gets the output of `printf`. The device then has at most this much
    /// memory, its compiler reads no file, and its programs know the names of their variables.
    #[doc(hidden)]
    pub fn probed(mut self, probe: Arc<dyn Probe>, most_memory: u64) -> Self {
        Arc::make_mut(&mut self.settings.profile).isolate(most_memory);
        self.settings.probe = Some(probe);
        self.capture_printf(true)
    }

    /// Makes choices on the device that the builder has.
    #[doc(hidden)]
    pub fn choosing(self, choices: &str) -> Result<Self, crate::ProfileError> {
        let profile = self.profile.clone().choose(choices)?;
        Ok(self.profile(profile))
    }

    /// Uses this profile, unless the builder has been given one.
    #[doc(hidden)]
    pub fn or_profile(self, profile: crate::DeviceProfile) -> Self {
        if self.has_profile { self } else { self.profile(profile) }
    }
}

impl Simulator {
    /// Gives the tick of the latest command. Each later command has a greater one.
    #[doc(hidden)]
    pub fn tick(&self) -> u64 {
        self.shared.inspect().graph.tick()
    }
}

impl Finding {
    /// Makes the finding for a defect in a launch.
    #[doc(hidden)]
    pub fn of_inspected(defect: &clrig_interp::Defect) -> Self {
        Self::of_defect(defect, |finding| finding)
    }
}
