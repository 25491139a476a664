//! Sends calls to the crate `tracing`, and keeps nothing.
//!
//! The safe API logs its own calls, and a [`Trace`](super::Trace) logs those that it records. So that a call is one
//! event and not two, the safe API stays silent about a call during which a trace beneath it has spoken.

use std::cell::Cell;

use super::Record;
use crate::raw::{Call, Driver};

thread_local! {
    /// How many calls the traces have logged on this thread.
    static LOGGED_BY_TRACES: Cell<u64> = const { Cell::new(0) };
}

/// Whether a subscriber wants the calls. If none does, a call costs only this question.
#[inline]
pub(crate) fn is_wanted() -> bool {
    tracing::event_enabled!(target: "clrig", tracing::Level::DEBUG)
}

/// Makes a call of the safe API's, logs it, and gives its result.
///
/// # Safety
/// The arguments meet the specification's requirements for the C function.
#[cold]
pub(crate) unsafe fn send(call: Call, driver: &dyn Driver) -> u64 {
    // SAFETY: the caller vouches for the arguments.
    emit_once(&|| unsafe { super::observe(call, || call.send_for_status(driver)) })
}

/// Does for GL what [`send`] does for OpenCL.
///
/// # Safety
/// As for [`send`].
#[cfg(feature = "gl")]
#[cold]
pub(crate) unsafe fn send_gl(call: Call, send: &dyn Fn() -> u64) -> u64 {
    // SAFETY: the caller vouches for the arguments.
    emit_once(&|| unsafe { super::gl::observe(call, send) })
}

fn emit_once(observe: &dyn Fn() -> (u64, Record)) -> u64 {
    let before = LOGGED_BY_TRACES.get();
    let (result, record) = observe();
    if LOGGED_BY_TRACES.get() == before {
        emit(&record);
    }
    result
}

pub(super) fn emit_for_trace(record: &Record) {
    LOGGED_BY_TRACES.set(LOGGED_BY_TRACES.get() + 1);
    emit(record);
}

fn emit(record: &Record) {
    let site = record.site.map(tracing::field::display);
    tracing::debug!(target: "clrig", call = record.entry.name(), site, duration = ?record.duration, "{record}");
}
