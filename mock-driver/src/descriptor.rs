//! File descriptors that the host passes, and the files behind them.

use std::fs::File;
use std::io::{self, PipeWriter, Seek, SeekFrom};

use crate::host::HostBytes;

/// What all descriptors of one file have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(u64, u64);

/// All of a file, in memory that is shared with its other mappings.
pub struct FileMapping {
    pub bytes: HostBytes,
    /// If not, writes stay in this mapping, so that a faulty program does not crash.
    pub is_writable: bool,
}

impl FileMapping {
    pub fn new(mut file: &File) -> io::Result<Self> {
        // A dma_buf may tell its size only by seeking.
        let size = match file.metadata()?.len() {
            0 => file.seek(SeekFrom::End(0))?,
            size => size,
        };
        system::map(file, size.try_into().map_err(io::Error::other)?)
    }
}

/// A descriptor for the host to own, which polls as ready once the writer is dropped.
pub fn token() -> io::Result<(File, FileId, PipeWriter)> {
    let (file, writer) = system::pipe()?;
    let id = identity(&file)?;
    Ok((file, id, writer))
}

pub use system::{close, duplicate, give_away, identity};

#[cfg(unix)]
mod system {
    use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
    use std::os::unix::fs::MetadataExt;

    use super::*;

    /// A descriptor of our own for one of the host's, which may be any number.
    pub fn duplicate(descriptor: i32) -> io::Result<File> {
        // SAFETY: the call only fails on a number that is not open.
        match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new.
            copy => Ok(unsafe { File::from_raw_fd(copy) }),
        }
    }

    /// Closes a descriptor that the host has handed over by importing it.
    pub fn close(descriptor: i32) {
        // SAFETY: the specification forbids the host to use it again.
        unsafe { libc::close(descriptor) };
    }

    pub fn give_away(file: File) -> i32 {
        file.into_raw_fd()
    }

    pub fn identity(file: &File) -> io::Result<FileId> {
        file.metadata().map(|metadata| FileId(metadata.dev(), metadata.ino()))
    }

    pub fn pipe() -> io::Result<(File, PipeWriter)> {
        io::pipe().map(|(reader, writer)| (OwnedFd::from(reader).into(), writer))
    }

    pub fn map(file: &File, size: usize) -> io::Result<FileMapping> {
        let (descriptor, access) = (file.as_raw_fd(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: this only asks how the file was opened.
        let is_writable = unsafe { libc::fcntl(descriptor, libc::F_GETFL) } & libc::O_ACCMODE != libc::O_RDONLY;
        let sharing = if is_writable { libc::MAP_SHARED } else { libc::MAP_PRIVATE };
        // SAFETY: the system chooses the address.
        match unsafe { libc::mmap(std::ptr::null_mut(), size, access, sharing, descriptor, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            // SAFETY: the bytes live as long as the mapping, which each memory object over them keeps.
            start => Ok(FileMapping { bytes: unsafe { HostBytes::new(start.cast(), size) }, is_writable }),
        }
    }

    impl Drop for FileMapping {
        fn drop(&mut self) {
            // SAFETY: mapped in `map`.
            unsafe { libc::munmap(self.bytes.pointer().cast(), self.bytes.size()) };
        }
    }
}

/// The device does not list the extensions that would lead here.
#[cfg(not(unix))]
mod system {
    use std::io::ErrorKind::Unsupported;

    use super::*;

    pub fn duplicate(_: i32) -> io::Result<File> {
        Err(Unsupported.into())
    }

    pub fn close(_: i32) {}

    pub fn give_away(_: File) -> i32 {
        -1
    }

    pub fn identity(_: &File) -> io::Result<FileId> {
        Err(Unsupported.into())
    }

    pub fn pipe() -> io::Result<(File, PipeWriter)> {
        Err(Unsupported.into())
    }

    pub fn map(_: &File, _: usize) -> io::Result<FileMapping> {
        Err(Unsupported.into())
    }
}
