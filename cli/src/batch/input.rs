//! Gives every run the same stdin, which is the command's own.
//!
//! That may be a pipe which never ends or is never closed. So it is read only as far as some run has taken it, and
//! never with a call that could block.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::process::ChildStdin;
use std::sync::{Mutex, MutexGuard};

/// The most bytes that are read or written at a time. It is what a pipe holds on Linux.
const PIECE: usize = 64 << 10;

pub struct Input(Mutex<Spool>);

struct Spool {
    /// The command's stdin, until it has ended.
    source: Option<File>,
    /// All that has been read from it.
    bytes: Vec<u8>,
}

/// The stdin of one run. The program reads the end of its input when this is dropped.
pub struct Feed<'a> {
    input: &'a Input,
    pipe: ChildStdin,
    sent: usize,
}

impl Input {
    /// Takes the command's stdin, unless that is closed or is a terminal, at which nobody would type for each run.
    pub fn of_command() -> Option<Self> {
        let source = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
        (!source.is_terminal()).then(|| Self(Mutex::new(Spool { source: Some(source), bytes: Vec::new() })))
    }

    /// Tells whether no run has been given any input.
    pub fn is_empty(&self) -> bool {
        self.spool().bytes.is_empty()
    }

    pub(super) fn feed(&self, pipe: ChildStdin) -> Feed<'_> {
        // SAFETY: the call only sets a flag of a descriptor that is ours.
        unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
        Feed { input: self, pipe, sent: 0 }
    }

    fn spool(&self) -> MutexGuard<'_, Spool> {
        self.0.lock().expect("a worker does not panic")
    }
}

impl Spool {
    /// Reads what the source has ready. An error ends the input, as it would for the program.
    fn read(&mut self) {
        let Some(source) = &mut self.source else { return };
        let mut wanted = libc::pollfd { fd: source.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the list has the one entry that the count says.
        if unsafe { libc::poll(&mut wanted, 1, 0) } == 1 {
            let mut piece = [0; PIECE];
            match source.read(&mut piece) {
                Ok(count @ 1..) => self.bytes.extend(&piece[..count]),
                Err(error) if may_pass(&error) => {}
                _ => self.source = None,
            }
        }
    }
}

impl Feed<'_> {
    /// Sends what the pipe has room for. It returns `None` when all is sent, or the program has closed its end.
    pub fn advance(mut self) -> Option<Self> {
        let mut spool = self.input.spool();
        if self.sent == spool.bytes.len() {
            spool.read();
        }
        match &spool.bytes[self.sent..] {
            [] if spool.source.is_none() => return None,
            [] => {}
            unsent => match self.pipe.write(&unsent[..unsent.len().min(PIECE)]) {
                Ok(count) => self.sent += count,
                Err(error) if may_pass(&error) => {}
                Err(_) => return None,
            },
        }
        Some(self)
    }
}

fn may_pass(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
