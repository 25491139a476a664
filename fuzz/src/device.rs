//! The simulator that the targets share, and the verdict on it.

use std::sync::LazyLock;
use std::time::Duration;

use clrig_mock::{Builder, DeviceProfile, Kind, Simulator};

/// No memory object of the small device is larger.
pub const MAX_ALLOCATION: usize = 1 << 16;

/// The default device with little memory, on which no legal call takes long.
pub fn small() -> DeviceProfile {
    static SMALL: LazyLock<DeviceProfile> = LazyLock::new(|| {
        let extensions = Simulator::new().cl().device().unwrap().extensions().unwrap().join(" ");
        let text = format!(
            "CL_DEVICE_NAME small\nCL_DEVICE_VERSION OpenCL 3.1\nCL_DEVICE_MAX_MEM_ALLOC_SIZE {MAX_ALLOCATION}\n\
             CL_DEVICE_MEM_BASE_ADDR_ALIGN 64\nCL_DEVICE_EXTENSIONS {extensions}"
        );
        DeviceProfile::from_clinfo(&text).unwrap().remove(0)
    });
    SMALL.clone()
}

/// A simulator that gives up soon on endless loops and waits.
pub fn impatient(profile: DeviceProfile) -> Builder {
    Simulator::builder().profile(profile).step_budget(5_000).deadlock_timeout(Duration::ZERO).capture_printf(true)
}

/// Every finding can be shown, and none is the simulator's own failure or of a `forbidden` kind. The `story`
/// tells how it came about.
pub fn judge(simulator: Simulator, forbidden: &[Kind], story: impl Fn() -> String) {
    for finding in simulator.finish() {
        let report = finding.to_string();
        assert!(finding.kind() != Kind::Internal && !forbidden.contains(&finding.kind()), "{report}\n{}", story());
    }
}
