//! Tests of the safe wrappers of extensions, of capability groups and of GPU families.
//!
//! With `-- --ignored`, the tests in which the simulator need not play another API run on the system's driver too. If
//! that driver lacks the extension, they check only that the refusal names it, and print a line to say so.
#![cfg(unix)]

#[macro_use]
#[allow(dead_code, reason = "it is shared with the behaviour tests")]
#[path = "../behaviour/drivers.rs"]
mod drivers;

macro_rules! where_offered {
    ($($test:tt)*) => { on_both_drivers!(really through crate::or_refused; $($test)*); };
}

mod capabilities;
mod external_memory;
mod families;
mod imports;
mod loaders;
mod local_sizes;
mod recordings;
mod semaphores;

use clrig::{Cl, Error, Result};
use clrig_mock::{Builder, DeviceProfile, Simulator};

/// Imitates an OpenCL 3.0 device that has only this extension.
fn with_only(extension: &str) -> Builder {
    let report = format!("CL_DEVICE_NAME Board\nCL_DEVICE_VERSION OpenCL 3.0\nCL_DEVICE_EXTENSIONS {extension}");
    Simulator::builder().profile(DeviceProfile::from_clinfo(&report).unwrap().remove(0))
}

fn or_refused(outcome: Result<()>) -> Result<()> {
    let Err(Error::MissingExtension { name, .. }) = outcome else { return outcome };
    assert!(!Cl::system()?.device()?.has_extension(name)?, "{name} was refused, but the device lists it");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    drivers::announce(&format!("{test}: the device lacks {name}, so only the refusal was checked"));
    Ok(())
}
