//! Turns the command's settings into a simulator and a plan of faults.

use std::error::Error;
use std::ffi::{CStr, CString, c_char};
use std::sync::LazyLock;
use std::{env, panic, ptr};

use clrig::layer::{Fault, Faults};
use clrig_mock::{Builder, DeviceProfile, Simulator};

use crate::session::{CheckSettings, SETTINGS_VARIABLE, Settings};

/// This process's settings, which are known to be usable.
pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let Some(json) = env::var_os(SETTINGS_VARIABLE) else { return Settings::default() };
    parse(json.as_encoded_bytes()).unwrap_or_else(|error| {
        eprintln!("clrig: {SETTINGS_VARIABLE}: {error}");
        // SAFETY: always safe. Running on with other settings would give a result that means nothing, and exit
        // handlers may call back into this half-made library.
        unsafe { libc::_exit(2) }
    })
});

fn parse(json: &[u8]) -> Result<Settings, Box<dyn Error>> {
    let settings = serde_json::from_slice(json)?;
    let _ = (simulator(&settings)?, faults(&settings)?);
    Ok(settings)
}

pub fn simulator(settings: &Settings) -> Result<Builder, Box<dyn Error>> {
    let mut builder = Simulator::builder().coverage(settings.coverage);
    for kind in &settings.allow {
        builder = builder.allow(kind.parse()?);
    }
    if let Some(name) = &settings.profile {
        let is_built_in = DeviceProfile::built_in().iter().any(|profile| profile.name() == name);
        let folder = settings.folder.clone().filter(|_| !is_built_in).unwrap_or_default();
        builder = builder.profile(DeviceProfile::load(folder.join(name))?);
    }
    if let Some(seed) = settings.seed {
        builder = builder.seed(seed);
    }
    if let Some(steps) = settings.step_budget {
        builder = builder.step_budget(steps);
    }
    if let Some(timeout) = settings.deadlock_timeout {
        builder = builder.deadlock_timeout(timeout);
    }
    Ok(builder)
}

/// Only the command sees every process, so it is for the command to say that a fault never fired.
pub fn faults(settings: &Settings) -> Result<Faults, Box<dyn Error>> {
    settings.faults.iter().try_fold(Faults::new(), |plan, text| Ok(plan.with(text.parse::<Fault>()?.optional())))
}

#[unsafe(export_name = "clrigCheckSettings")]
unsafe extern "C" fn check_settings(json: *const c_char) -> *const c_char {
    // SAFETY: the command passes a C string.
    let json = unsafe { CStr::from_ptr(json) }.to_bytes();
    let error = panic::catch_unwind(|| parse(json).err().map(|error| error.to_string().replace('\0', "")));
    let message = error.unwrap_or_else(|_| Some("internal error".into()));
    message.map_or(ptr::null(), |message| CString::new(message).unwrap_or_default().into_raw())
}

const _: CheckSettings = check_settings;
