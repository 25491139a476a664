//! The library's end of the journal: it sends messages to the command, and prints the findings that cannot be sent.

use std::ffi::CStr;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, process, ptr};

use serde_json::json;

use super::pipe::{self, say};
use super::settings::SETTINGS;
use crate::journal::lines;
use crate::session::{Finding, Message, Origin};

/// The id of this process, once it has a defect that could not be sent to the command. A flag would not do, since a
/// forked child would inherit it.
static UNHEARD_IN: AtomicU32 = AtomicU32::new(0);

/// Sends a message to the command. If that fails, a finding is printed to stderr, and any other message is dropped.
pub fn send(message: &Message) {
    let (Err(_), Message::Finding(finding)) = (deliver(message), message) else { return };
    if finding.defect && SETTINGS.journal.is_some() {
        UNHEARD_IN.store(process::id(), Ordering::Relaxed);
    }
    say(&format!("{}\n", finding.rendered));
}

/// Writes a message to the pipe. No buffer or descriptor is kept from one message to the next, so nothing is lost if
/// the process is killed, forks or closes all its descriptors.
fn deliver(message: &Message) -> io::Result<()> {
    let address = SETTINGS.journal.as_ref().ok_or(io::ErrorKind::NotFound)?;
    // The sender is random, since a process in another container may have the same ids.
    let sender = || RandomState::new().hash_one((process::id(), thread_id()));
    let json = serde_json::to_vec(message)?;
    pipe::write(address, |mut pipe| lines(sender, &json).try_for_each(|line| pipe.write_all(&line)))
}

/// Exits with status 1 if this process has a defect that the command never heard of, since the status is then the only
/// way to fail the run. It is called at the very end of the process.
pub fn fail_if_unheard() {
    if UNHEARD_IN.load(Ordering::Relaxed) == process::id() {
        say("clrig: this process exits with status 1, because it has a defect and cannot reach `clrig run`");
        // SAFETY: `fflush` takes null to mean every stream. Flushing them is all that `exit` had left to do.
        unsafe {
            libc::fflush(ptr::null_mut());
            libc::_exit(1);
        }
    }
}

/// Describes the current process and thread.
pub fn origin() -> Origin {
    Origin {
        pid: process::id(),
        program: env::current_exe().unwrap_or_default().to_string_lossy().into(),
        thread: thread_name(),
        thread_id: thread_id(),
    }
}

/// Gives the current thread's name, as the system has it.
pub fn thread_name() -> String {
    let mut name = [0u8; 64];
    // SAFETY: the length that is passed is the buffer's own.
    unsafe { libc::pthread_getname_np(libc::pthread_self(), name.as_mut_ptr().cast(), name.len()) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into()
}

fn thread_id() -> u64 {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    use libc::gettid as current;
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    use libc::pthread_self as current;
    // SAFETY: the function takes no arguments, and cannot fail.
    unsafe { current() as u64 }
}

/// Puts one of the simulator's findings in the form that the command reads, with this thread as its origin.
pub fn finding(finding: &clrig_mock::Finding) -> Finding {
    let mut members = json!(finding);
    members["defect"] = json!(finding.is_defect());
    members["rendered"] = json!(finding.to_string());
    members["origin"] = json!(origin());
    serde_json::from_value(members).expect("the simulator's finding has the members that the command reads")
}

/// Reports a panic in clrig as a defect, so that the run cannot pass.
pub fn internal_error(during: &str) {
    let message = format!("clrig panicked during {during}; this is a fault in clrig, not in the program");
    let mut finding = Finding::internal(message, origin());
    finding.rest["seed"] = json!(SETTINGS.seed);
    send(&Message::Finding(finding));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_of_the_command_has_the_same_members_as_one_of_the_simulator() {
        let simulator = clrig_mock::Simulator::new();
        std::mem::forget(simulator.cl().context().unwrap());
        let mut leak = json!(finding(&simulator.finish()[0]));
        // A report has these two only where they are known.
        leak.as_object_mut().unwrap().retain(|member, _| !["leaked", "variable"].contains(&member.as_str()));
        let internal = json!(Finding::internal("lost".into(), Origin::default()));
        assert!(leak.as_object().unwrap().keys().eq(internal.as_object().unwrap().keys()), "{leak}\n{internal}");
        assert_eq!(json!([leak["kind"], leak["defect"], leak["call"]]), json!(["leak", true, "clCreateContext"]));
    }
}
