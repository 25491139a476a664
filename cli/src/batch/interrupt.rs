//! Stops all the runs when the command is told to end. Each run has a process group of its own, which the terminal's
//! Ctrl-C does not reach.

use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicI32, Ordering};

/// The signal that has come, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// The error with which the work is given up after a signal.
#[derive(Debug, thiserror::Error)]
#[error("interrupted by signal {0}")]
pub struct Interrupted(c_int);

impl Interrupted {
    pub fn check() -> Result<(), Self> {
        match SIGNAL.load(Ordering::Relaxed) {
            0 => Ok(()),
            signal => Err(Self(signal)),
        }
    }

    /// Returns the status of a process that this signal has killed.
    pub fn status(&self) -> ExitStatus {
        ExitStatus::from_raw(self.0)
    }
}

/// Makes the signals that end a process fail [`Interrupted::check`] instead. One that is ignored, as under `nohup`,
/// stays so.
pub fn catch_interrupts() {
    extern "C" fn note(signal: c_int) {
        SIGNAL.store(signal, Ordering::Relaxed);
    }

    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic.
        unsafe {
            if libc::signal(signal, note as *const () as usize) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}
