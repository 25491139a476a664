//! The errors in loading a profile, and in changing one.

use std::path::PathBuf;

use super::built_in::BUILT_IN;

/// The reason why a [`DeviceProfile`](crate::DeviceProfile) cannot be loaded or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// The name is not that of a built-in profile, nor of a file that can be read.
    #[error("`{}` is not a built-in profile ({}), and cannot be read as a file: {cause}", path.display(), built_in())]
    #[non_exhaustive]
    Unreadable {
        /// The name that was given.
        path: PathBuf,
        /// The error from reading the file.
        cause: std::io::Error,
    },
    /// A line cannot be read or cannot be imitated, or the text is not the output of `clinfo --raw`.
    #[error("line {line} of the profile: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// The number of the line, counted from 1.
        line: usize,
        /// What is wrong with the line.
        reason: String,
    },
    /// The choice after `#` does not single out one device, or there is no choice and the file has several.
    #[error("choose one device with FILE#NUMBER or FILE#PART-OF-ITS-NAME; the file has {}", numbered(devices))]
    #[non_exhaustive]
    Choice {
        /// The names of the file's devices, in order.
        devices: Vec<String>,
    },
    /// The text given to [`choose`](crate::DeviceProfile::choose) is not a setting with one of its values.
    #[error("{reason}")]
    #[non_exhaustive]
    Setting {
        /// What is wrong with the text.
        reason: String,
    },
}

impl ProfileError {
    pub(super) fn malformed(line: usize, reason: impl Into<String>) -> Self {
        Self::Malformed { line, reason: reason.into() }
    }
}

fn built_in() -> String {
    ["default"].into_iter().chain(BUILT_IN.map(|(name, _)| name)).collect::<Vec<_>>().join(", ")
}

fn numbered(devices: &[String]) -> String {
    devices.iter().enumerate().map(|(index, name)| format!("#{index} `{name}`")).collect::<Vec<_>>().join(", ")
}
