//! The file to which a process appends its frames.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

/// A program may close every descriptor and reuse their numbers, so the file is recognised before each write.
pub struct Appended {
    pub path: PathBuf,
    file: ManuallyDrop<File>,
    identity: Option<(u64, u64)>,
}

#[cfg(unix)]
fn identity(file: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> (u64, u64) {
    (0, 0)
}

impl Appended {
    pub fn open(path: &Path, is_new: bool) -> io::Result<Self> {
        if is_new {
            File::create(path)?;
        }
        let file = OpenOptions::new().append(true).open(path)?;
        Ok(Self { path: path.into(), identity: Some(identity(&file.metadata()?)), file: ManuallyDrop::new(file) })
    }

    fn is_ours(&self) -> bool {
        self.file.metadata().ok().as_ref().map(identity) == self.identity
    }
}

impl Write for Appended {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_ours() {
            *self = Self::open(&self.path.clone(), false)?;
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Appended {
    fn drop(&mut self) {
        if self.is_ours() {
            // SAFETY: the file is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}
