//! Duplicates, maps and makes the file descriptors through which memory and semaphores are shared with other APIs.

use std::fs::File;
use std::io::{self, PipeWriter, Seek, SeekFrom};

use super::memory::HostBytes;

/// A file's device and inode, which are the same through every descriptor of that file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u64, u64);

/// A whole file, mapped into memory that is shared with the file's other mappings.
pub struct FileMapping {
    pub bytes: HostBytes,
    /// Whether the file was opened for writing. If it was not, the mapping is private, so that a faulty program which
    /// writes to it does not crash.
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

/// Makes a descriptor for the host to own, which stands for a semaphore. It is the reading end of a pipe, so `poll`
/// reports it as ready once the returned writer is dropped.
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

    /// Duplicates a descriptor of the host's. The number need not be valid.
    pub fn duplicate(descriptor: i32) -> io::Result<File> {
        // SAFETY: if the number is not an open descriptor, the call merely fails.
        match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new, so nothing else owns it.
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
        // SAFETY: the system chooses the address, so no memory that is in use is replaced.
        match unsafe { libc::mmap(std::ptr::null_mut(), size, access, sharing, descriptor, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            // SAFETY: the bytes live as long as the mapping, and each memory object that uses them keeps it alive.
            start => Ok(FileMapping { bytes: unsafe { HostBytes::new(start.cast(), size) }, is_writable }),
        }
    }

    impl Drop for FileMapping {
        fn drop(&mut self) {
            // SAFETY: `map` mapped exactly these bytes.
            unsafe { libc::munmap(self.bytes.pointer().cast(), self.bytes.size()) };
        }
    }
}

/// Stand-ins for other systems, where the device does not list the extensions that would call them.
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
