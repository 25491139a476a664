//! Records the calls of a GL driver in a trace.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Instant, SystemTime};

use super::{Record, Recorder, Trace, decode, thread_number};
use crate::gl::raw::GlDriver;
use crate::gl::raw::layered::{GlLayer, GlLayered};
use crate::gl::raw::sys::EGL_SUCCESS;
use crate::raw::{Call, CallSite, Entry, ErrorCode, Origin, Returns};

impl Trace {
    /// Wraps a GL driver, so that its calls are recorded in this trace among those of OpenCL. This needs the `gl`
    /// feature.
    ///
    /// GL reports errors later, so an error appears in the record of the `glGetError` or `eglGetError` that gave it.
    pub fn over_gl(&self, driver: Arc<dyn GlDriver>) -> Arc<dyn GlDriver> {
        Arc::new(GlLayered { layer: self.0.clone(), next: driver })
    }
}

impl GlLayer for Recorder {
    unsafe fn intercept(&self, call: Call, send: &dyn Fn() -> u64) -> u64 {
        if self.stopped.load(Ordering::Relaxed) {
            return send();
        }
        // SAFETY: the contract is the same.
        let (result, record) = unsafe { observe(call, send) };
        self.keep(record);
        result
    }
}

/// Makes a GL call by means of `send`, and gives its result with a record.
///
/// # Safety
/// The call's arguments meet the specification's requirements for the C function.
pub(super) unsafe fn observe(call: Call, send: &dyn Fn() -> u64) -> (u64, Record) {
    let (entry, start, clock) = (call.entry(), SystemTime::now(), Instant::now());
    let result = send();
    let is_error_query = matches!(entry, Entry::GlGetError | Entry::EglGetError);
    let record = Record {
        entry,
        duration: clock.elapsed(),
        // SAFETY: the caller vouches for the name of a uniform or of a block, which is all that is followed.
        arguments: unsafe { decode::arguments(call, entry.origin() == Origin::Gles) },
        error: Some(ErrorCode(result as i32)).filter(|code| is_error_query && ![0, EGL_SUCCESS].contains(&code.0)),
        returned: (entry.returns() != Returns::Nothing && !is_error_query).then_some(result as usize),
        site: CallSite::current(),
        thread: thread_number(),
        start,
    };
    (result, record)
}
