//! Sends news to the command, or without one prints findings.

use std::ffi::CStr;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::{env, process};

use super::settings::SETTINGS;
use crate::session::{Finding, Location, Message, Origin};

pub fn send(message: &Message) {
    if let (Err(_), Message::Finding(finding)) = (append(message), message) {
        // With stderr gone too, there is nobody left to tell.
        let _ = io::stderr().write_all(format!("{}\n\n", finding.rendered).as_bytes());
    }
}

/// One open and one write for each message: it survives a kill, a fork and a program that closes every descriptor,
/// and does not interleave with another process's.
fn append(message: &Message) -> io::Result<()> {
    let journal = SETTINGS.journal.as_ref().ok_or(io::ErrorKind::NotFound)?;
    let line = serde_json::to_string(message)? + "\n";
    OpenOptions::new().append(true).open(journal)?.write_all(line.as_bytes())
}

pub fn origin() -> Origin {
    let mut name = [0u8; 64];
    // SAFETY: the buffer is as long as is said.
    unsafe { libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len()) };
    Origin {
        pid: process::id(),
        program: env::current_exe().unwrap_or_default().to_string_lossy().into(),
        thread: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        thread_id: thread_id(),
    }
}

fn thread_id() -> u64 {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    use libc::gettid as current;
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    use libc::pthread_self as current;
    // SAFETY: it takes nothing, and cannot fail.
    unsafe { current() as u64 }
}

pub fn finding(finding: &clrig_mock::Finding) -> Finding {
    let location = |place: &clrig_mock::Location| Location {
        file: place.file().into(),
        line: place.line().into(),
        column: place.column().into(),
        label: place.label().into(),
    };
    Finding {
        kind: finding.kind().name().into(),
        defect: finding.is_defect(),
        message: finding.message().into(),
        count: finding.count(),
        seed: finding.seed(),
        locations: finding.locations().iter().map(location).collect(),
        work_item: finding.work_item(),
        objects: finding.objects().into(),
        notes: finding.notes().into(),
        call: finding.call().map(|entry| entry.to_string()),
        code: finding.code().map(|code| code.to_string()),
        origin: origin(),
        rendered: finding.to_string(),
    }
}

/// Reports a panic of ours, so that the run cannot pass.
pub fn internal_error(during: &str) {
    let message = format!("clrig panicked during {during}; this is a fault in clrig, not in the program");
    send(&Message::Finding(Finding {
        kind: clrig_mock::Kind::Internal.name().into(),
        defect: true,
        rendered: format!("error[{}]: {message}", clrig_mock::Kind::Internal),
        message,
        count: 1,
        seed: SETTINGS.seed,
        locations: Vec::new(),
        work_item: None,
        objects: Vec::new(),
        notes: Vec::new(),
        call: None,
        code: None,
        origin: origin(),
    }));
}
