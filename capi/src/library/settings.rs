//! Turns the command's settings into a simulator and a plan of faults.

use std::env;
use std::error::Error;
use std::sync::LazyLock;

use clrig::layer::{Fault, Faults};
use clrig_mock::{Builder, DeviceProfile, Simulator};

use super::pipe;
use crate::session::{SETTINGS_VARIABLE, Settings};

/// The settings that this process was given in its environment. They are checked as they are read, and the process
/// exits with status 2 if they are not usable.
pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let Some(json) = env::var_os(SETTINGS_VARIABLE) else { return Settings::default() };
    parse(json.as_encoded_bytes()).unwrap_or_else(|error| {
        pipe::say(&format!("clrig: {SETTINGS_VARIABLE}: {error}"));
        // SAFETY: `_exit` has no requirements. It is used because running on with other settings would give a
        // meaningless result, and because the handlers that `exit` runs might call back into this half-initialised
        // library.
        unsafe { libc::_exit(2) }
    })
});

fn parse(json: &[u8]) -> Result<Settings, Box<dyn Error>> {
    let settings = serde_json::from_slice(json)?;
    check(&settings).map(|()| settings)
}

/// Checks the settings by making, and dropping, all that they describe.
pub fn check(settings: &Settings) -> Result<(), Box<dyn Error>> {
    simulator(settings).and_then(|_| faults(settings)).map(drop)
}

pub fn simulator(settings: &Settings) -> Result<Builder, Box<dyn Error>> {
    let mut builder = Simulator::builder().coverage(settings.coverage);
    for kind in &settings.allow {
        builder = builder.allow(kind.parse()?);
    }
    for kind in &settings.deny {
        builder = if kind == "all" { builder.deny_all() } else { builder.deny(kind.parse()?) };
    }
    let mut profile = DeviceProfile::default();
    if let Some(name) = &settings.profile {
        let is_built_in = DeviceProfile::built_in().iter().any(|profile| profile.name() == name);
        let folder = settings.folder.clone().filter(|_| !is_built_in).unwrap_or_default();
        profile = DeviceProfile::load(folder.join(name))?;
    }
    // A replay tells by this whether to use the recorded device.
    if settings.profile.is_some() || !settings.choices.is_empty() {
        builder = builder.profile(settings.choices.iter().try_fold(profile, |profile, choice| profile.choose(choice))?);
    }
    if let Some(seed) = settings.seed {
        builder = builder.seed(seed);
    }
    if let Some(steps) = settings.step_budget {
        builder = builder.step_budget(steps);
    }
    if let Some(threads) = settings.threads {
        builder = builder.threads(threads);
    }
    builder = builder.jit(!settings.no_jit);
    if let Some(timeout) = settings.deadlock_timeout {
        builder = builder.deadlock_timeout(timeout);
    }
    Ok(builder)
}

/// Parses the faults, and makes each optional. One process cannot tell that a fault fired nowhere, so it is the command
/// that reports a fault which never fired.
pub fn faults(settings: &Settings) -> Result<Faults, Box<dyn Error>> {
    settings.faults.iter().try_fold(Faults::new(), |plan, text| Ok(plan.with(text.parse::<Fault>()?.optional())))
}
