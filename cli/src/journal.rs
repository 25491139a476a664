//! The command's end of the journal, which is the pipe through which the processes of a run send their messages.

use std::ffi::CString;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use clrig_capi::journal::Assembler;
use clrig_capi::session::{Address, Message};
use tempfile::{Builder, TempPath};

/// The line with which the command tells its own listener that the program has ended.
const END: &[u8] = b"end";

/// How long the listener leaves the pipe alone once it has emptied it. A write that wakes a reader takes as long as a
/// whole small test, so the messages of a busy program are collected in bunches.
const REST: Duration = Duration::from_millis(2);
/// The listener does not rest if one read gives this many bytes, since the pipe might then fill up meanwhile.
const BUSY_BYTES: usize = 32 << 10;

/// A named pipe in the temporary folder, with both its ends open.
pub struct Journal {
    reader: File,
    writer: File,
    path: TempPath,
}

impl Journal {
    pub fn create() -> Result<Self> {
        let made = Builder::new().prefix("clrig-").make(make_pipe).context("cannot make a temporary file")?;
        let path = made.into_temp_path();
        // If the pipe were opened for reading alone, the call would wait for a writer.
        let reader = OpenOptions::new().read(true).write(true).open(&path)?;
        Ok(Self { reader, writer: OpenOptions::new().write(true).open(&path)?, path })
    }

    /// Lets `command` inherit the pipe, and returns the address by which its processes find it.
    pub fn share_with(&self, command: &mut Command) -> Result<Address> {
        let (descriptor, pipe) = (self.writer.as_raw_fd(), self.writer.metadata()?);
        // SAFETY: `fcntl` may be called between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::fcntl(descriptor, libc::F_SETFD, 0);
                Ok(())
            });
        }
        let paths = vec![self.path.to_path_buf(), format!("/proc/{}/fd/{descriptor}", process::id()).into()];
        Ok(Address { descriptor, paths, identity: (pipe.dev(), pipe.ino()) })
    }

    /// Passes each message to `take` as it comes, until `wait` has returned and all that was sent by then has been
    /// read.
    pub fn listen<T>(self, take: impl FnMut(Message) + Send, wait: impl FnOnce() -> io::Result<T>) -> Result<T> {
        let Self { reader, mut writer, path: _path } = self;
        thread::scope(|scope| {
            let listener = scope.spawn(|| read(reader, take));
            let outcome = wait();
            // The write fails only if the listener has stopped, and the listener's own error is reported below.
            let _ = writer.write_all(&[b"\n", END, b"\n"].concat());
            listener.join().expect("the listener does not panic").context("cannot read the findings")?;
            Ok(outcome?)
        })
    }
}

fn make_pipe(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the path is a C string.
    if unsafe { libc::mkfifo(path.as_ptr(), 0o600) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Reads from a pipe, with a [`REST`] after each read that empties it.
struct Resting {
    pipe: File,
    was_emptied: bool,
}

impl Read for Resting {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        if self.was_emptied {
            thread::sleep(REST);
        }
        self.pipe.read(room).inspect(|&count| self.was_emptied = count < room.len())
    }
}

/// Reads messages up to the line [`END`], and then closes the pipe. A process that outlives the program then fails to
/// write, and so knows to print its own findings.
fn read(pipe: File, mut take: impl FnMut(Message)) -> io::Result<()> {
    let mut assembler = Assembler::default();
    for line in BufReader::with_capacity(BUSY_BYTES, Resting { pipe, was_emptied: false }).split(b'\n') {
        match &line?[..] {
            END => break,
            [] => {}
            line => assembler.take(line).into_iter().for_each(&mut take),
        }
    }
    assembler.finish().into_iter().for_each(take);
    Ok(())
}
