//! The settings that a test takes from environment variables, wherever its own code leaves them open.

use std::cell::Cell;
use std::env::{self, VarError};
use std::error::Error;
use std::sync::LazyLock;

use clrig::raw::Entry;

use crate::profile::DeviceProfile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variable {
    Profile,
    Choose,
    Seed,
    Fault,
}

struct Settings {
    profile: Option<DeviceProfile>,
    choices: Option<String>,
    seed: Option<u64>,
    fault: Option<(Entry, u64)>,
}

static SETTINGS: LazyLock<Result<Settings, String>> = LazyLock::new(|| {
    Ok(Settings {
        profile: Variable::Profile.parse(|name| Ok(DeviceProfile::load(name)?))?,
        choices: Variable::Choose.parse(|text| Ok(DeviceProfile::default().choose(text).map(|_| text.into())?))?,
        seed: Variable::Seed.parse(|text| Ok(text.parse().or(Err("a seed is a whole number from 0, such as 7"))?))?,
        fault: Variable::Fault.parse(fault_point)?,
    })
});

thread_local! {
    /// How often this thread, and so this test, has asked for each variable.
    static USES: [Cell<usize>; Variable::ALL.len()] = const { [const { Cell::new(0) }; Variable::ALL.len()] };
}

impl Variable {
    pub const ALL: [Self; 4] = [Self::Profile, Self::Choose, Self::Seed, Self::Fault];

    pub fn name(self) -> &'static str {
        ["CLRIG_PROFILE", "CLRIG_CHOOSE", "CLRIG_SEED", "CLRIG_FAULT"][self as usize]
    }

    /// Whether several parts of this test have asked for the variable. Setting it for one would change the others.
    pub fn is_shared(self) -> bool {
        USES.with(|uses| uses[self as usize].get() > 1)
    }

    /// Reads the variable, unless it is unset or empty.
    fn parse<T>(self, parse: fn(&str) -> Result<T, Box<dyn Error>>) -> Result<Option<T>, String> {
        let name = self.name();
        match env::var(name) {
            Ok(text) if !text.is_empty() => parse(&text).map(Some).map_err(|why| format!("{name}={text:?}: {why}")),
            Err(error @ VarError::NotUnicode(_)) => Err(format!("{name}: {error}")),
            _ => Ok(None),
        }
    }

    #[track_caller]
    fn consult(self) -> &'static Settings {
        USES.with(|uses| uses[self as usize].update(|count| count.saturating_add(1)));
        match &*SETTINGS {
            Ok(settings) => settings,
            Err(error) => panic!("{error}"),
        }
    }
}

fn fault_point(text: &str) -> Result<(Entry, u64), Box<dyn Error>> {
    let point = text.split_once(':').and_then(|(call, nth)| Some((call, nth.parse().ok().filter(|&nth| nth > 0)?)));
    let (call, nth) = point.ok_or("a fault point is a function and a count from 1, such as clCreateBuffer:2")?;
    let entry = Entry::from_name(call).ok_or(format!("`{call}` is not an OpenCL function"))?;
    if entry.failures().is_empty() { Err(format!("{call} cannot fail").into()) } else { Ok((entry, nth)) }
}

/// Gives the error with which the functions below would panic.
pub fn check() -> Result<(), String> {
    SETTINGS.as_ref().map(drop).map_err(String::clone)
}

#[track_caller]
pub fn profile() -> Option<DeviceProfile> {
    Variable::Profile.consult().profile.clone()
}

/// Gives the device's choices, as [`DeviceProfile::choose`] takes them.
#[track_caller]
pub fn choices() -> Option<&'static str> {
    Variable::Choose.consult().choices.as_deref()
}

#[track_caller]
pub fn seed() -> Option<u64> {
    Variable::Seed.consult().seed
}

/// Gives the call to fail, as a function and the number of the call among that function's.
#[track_caller]
pub fn fault() -> Option<(Entry, u64)> {
    Variable::Fault.consult().fault
}
