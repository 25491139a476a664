//! The devices that the simulator can imitate: the built-in ones, and those that users bring as the output of
//! `clinfo --raw`.
//!
//! [`model`] has the type that the rest of the simulator reads its limits from, and [`standard`] has the default
//! device. Any other device starts as text. [`clinfo`] reads that, with help from [`answer`], [`queries`] and
//! [`spelling`], and [`imitate`] makes a consistent device of it. [`vendor`] has what a vendor's driver shows of
//! itself, and [`extension_queries`] the queries that extensions add. [`hardware`] has what the device forgives, and
//! [`choices`] has the settings by which one legal device differs from another. [`recorded`] writes the text for a real
//! device.

mod answer;
mod api_extensions;
mod built_in;
mod choices;
mod clinfo;
mod error;
mod extension_queries;
mod hardware;
mod imitate;
mod model;
mod queries;
mod recorded;
mod spelling;
mod standard;
mod vendor;

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use built_in::BUILT_IN;
pub(crate) use choices::{GROUP_SIZE, KERNEL_GROUP_SIZE, SETTINGS, Setting, Values};
use clinfo::DeviceReport;
pub use error::ProfileError;
pub(crate) use model::{LocalShape, Profile, Value, packed_version};

/// The largest file that is read as a profile. `clinfo` prints less than this for a machine with a hundred devices.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// A device for the simulator to be. Its limits are enforced, what it lacks does not compile, and calls newer than its
/// version are missing.
///
/// ```
/// use clrig_mock::{DeviceProfile, Simulator};
///
/// let simulator = Simulator::builder().profile(DeviceProfile::load("apple")?).build();
/// assert!(!simulator.cl().device()?.has_extension("cl_khr_fp64")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct DeviceProfile {
    name: String,
    /// The texts that [`choose`](Self::choose) was given.
    choices: Vec<String>,
    pub(crate) profile: Arc<Profile>,
}

impl DeviceProfile {
    /// Gives the built-in profiles: `default`, `minimum`, `opencl-1.2`, `nvidia`, `mali`, `adreno`, `apple`, `intel`,
    /// `amd` and `adreno-750`.
    pub fn built_in() -> Vec<Self> {
        static ALL: LazyLock<Vec<DeviceProfile>> = LazyLock::new(|| {
            let parsed = BUILT_IN.map(|(name, text)| {
                let mut profile = imitate::imitate(clinfo::parse(text).expect("a built-in profile is valid").remove(0));
                // The manual says what these devices are without, and a legal program gets no output.
                profile.shortfalls.clear();
                DeviceProfile { name: name.into(), choices: Vec::new(), profile: profile.into() }
            });
            [DeviceProfile::default()].into_iter().chain(parsed).collect()
        });
        ALL.clone()
    }

    /// Loads a built-in profile by its name, or the device in a file that holds the output of `clinfo --raw`.
    ///
    /// If the file has several devices, `FILE#1` chooses the second, and `FILE#Radeon` the one with that in its name.
    ///
    /// # Errors
    ///
    /// - [`ProfileError::Unreadable`] if the name is neither that of a built-in profile nor that of a readable file.
    /// - [`ProfileError::Malformed`] if the file's text is not a profile.
    /// - [`ProfileError::Choice`] if the name does not single out one of the file's devices.
    pub fn load(name_or_file: impl AsRef<Path>) -> Result<Self, ProfileError> {
        let whole = name_or_file.as_ref();
        let name = name_or_file.as_ref().to_string_lossy();
        if let Some(built_in) = Self::built_in().into_iter().find(|built_in| built_in.name == name) {
            return Ok(built_in);
        }
        let split = name.rsplit_once('#').filter(|_| !whole.exists());
        let (path, choice) = split.map_or((whole, ""), |(path, choice)| (Path::new(path), choice));
        let mut devices = clinfo::parse(&read(path)?)?;
        let chosen: Vec<_> = match choice.parse::<usize>() {
            Ok(index) => (index < devices.len()).then_some(index).into_iter().collect(),
            Err(_) => (0..devices.len()).filter(|&index| devices[index].name().contains(choice)).collect(),
        };
        match chosen[..] {
            [index] => Ok(Self::imitating(name.into(), devices.swap_remove(index))),
            _ => Err(ProfileError::Choice { devices: devices.iter().map(|device| device.name().into()).collect() }),
        }
    }

    /// Reads every device in the output of `clinfo --raw`, in order. There is always at least one.
    ///
    /// # Errors
    ///
    /// [`ProfileError::Malformed`] if a line cannot be read, or if the text has no complete device.
    pub fn from_clinfo(text: &str) -> Result<Vec<Self>, ProfileError> {
        Ok(clinfo::parse(text)?.into_iter().map(|report| Self::imitating(report.name().into(), report)).collect())
    }

    /// Gives the same device, but with other choices where the specification leaves them open. `choices` is written as
    /// for `clrig run --choose`: pairs of `setting=value`, with commas between them. The device's queries agree with
    /// what is chosen, and [`Vary`](crate::Vary) leaves those settings alone.
    ///
    /// ```
    /// use clrig_mock::{DeviceProfile, Simulator};
    ///
    /// let profile = DeviceProfile::default().choose("subnormals=flushed,local-memory=32768")?;
    /// let simulator = Simulator::builder().profile(profile).build();
    /// assert_eq!(simulator.cl().device()?.local_mem_size()?, 32768);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ProfileError::Setting`] if a setting is unknown, or cannot have the value.
    pub fn choose(mut self, choices: &str) -> Result<Self, ProfileError> {
        let profile = Arc::make_mut(&mut self.profile);
        for choice in choices.split(',') {
            profile.choose(choice).map_err(|reason| ProfileError::Setting { reason })?;
        }
        self.choices.push(choices.into());
        Ok(self)
    }

    /// Whether [`load`](Self::load) knows the profile's name.
    pub(crate) fn is_loadable(&self) -> bool {
        Self::load(&self.name).is_ok()
    }

    /// Writes the Rust expression that makes this profile again.
    pub(crate) fn expression(&self) -> String {
        let name = &self.name;
        let loaded =
            if self.is_loadable() { format!("DeviceProfile::load({name:?})?") } else { format!("/* {name} */") };
        if self.choices.is_empty() { loaded } else { format!("{loaded}.choose({:?})?", self.choices.join(",")) }
    }

    fn imitating(name: String, report: DeviceReport) -> Self {
        Self { name, choices: Vec::new(), profile: imitate::imitate(report).into() }
    }

    /// Gives the name that [`load`](Self::load) was given, or the device's own name if the profile came from
    /// [`from_clinfo`](Self::from_clinfo).
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// Reads the text of a file, which is in UTF-8 unless its byte order mark names another encoding.
fn read(path: &Path) -> Result<String, ProfileError> {
    let mut bytes = Vec::new();
    let cause = match std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= MAX_FILE_BYTES => return Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
        Ok(_) => std::io::Error::other(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)),
        Err(cause) => cause,
    };
    Err(ProfileError::Unreadable { path: path.into(), cause })
}

impl Default for DeviceProfile {
    /// Gives an OpenCL 3.1 GPU that has every feature that the simulator implements.
    fn default() -> Self {
        Self { name: "default".into(), choices: Vec::new(), profile: Profile::standard() }
    }
}

impl fmt::Debug for DeviceProfile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = formatter.debug_tuple("DeviceProfile");
        self.choices.iter().fold(tuple.field(&self.name), |tuple, choices| tuple.field(choices)).finish()
    }
}
