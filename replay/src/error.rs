//! The reasons why a recording cannot be made or used.

use std::io;
use std::path::PathBuf;

/// Why a recording cannot be written, or cannot be used at all. A defect or a difference is no error: it is part of a
/// [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file's path.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file does not begin as a recording does.
    #[error("this is not a recording; `clrig run --record FILE` makes one")]
    NotARecording,
    /// A later release wrote the file, in the format that has this number.
    #[error("the recording has format {0}, and needs a later release of clrig")]
    LaterFormat(u32),
    /// The file has been changed since it was written.
    #[error("the recording is damaged: {0}")]
    Damaged(String),
    /// The replay would need more than this many bytes. See [`Replay::memory_limit`](crate::Replay::memory_limit).
    #[error("the recording needs more memory than the limit of {} MiB, or than the system gives", .0 >> 20)]
    TooLarge(u64),
    /// The recording is whole, but what was asked cannot be done with it.
    #[error("{0}")]
    Unusable(String),
}

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

pub fn damaged<T>(reason: impl ToString) -> Result<T> {
    Err(Error::Damaged(reason.to_string()))
}
