//! The layer that records calls, and the times of commands.
//!
//! `decode` copies each call's arguments into a `record`. The `timeline` times commands from the driver's profiling
//! info, and `chrome` exports calls and commands for a viewer. `gl` records the calls of a GL driver in the same list.
//! `log` sends calls to the crate `tracing`, with or without a trace.

#[cfg(feature = "chrome-trace")]
mod chrome;
mod decode;
#[cfg(feature = "gl")]
mod gl;
#[cfg(feature = "tracing")]
pub(crate) mod log;
mod record;
mod timeline;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};
use std::{fmt, mem};

pub use record::{Execution, Record, Value};
use timeline::Timeline;

use super::layered::{Layer, Layered};
use super::lock;
use crate::raw::sys::CL_SUCCESS;
use crate::raw::{Call, CallSite, Driver, Entry, ErrorCode, Returns};

/// A layer that records the calls made to any driver, with their decoded arguments, until it is dropped.
///
/// It keeps every record in memory until [`take`](Self::take) is called, so it suits tests and short measurements. To
/// log calls in production, turn on the `tracing` feature and use no `Trace`: each call of the safe API is then a
/// `DEBUG` event with the target `clrig`, and nothing is kept. Each call that a `Trace` records is such an event too,
/// and no call is logged twice.
///
/// ```
/// use clrig::layer::{Trace, Value};
/// use clrig::raw::Entry;
///
/// let simulator = clrig_mock::Simulator::new();
/// let trace = Trace::new();
/// clrig::Cl::new(trace.over(simulator.driver())).context()?.buffer::<f32>(16)?;
///
/// let creation = trace.calls().into_iter().find(|call| call.entry == Entry::CreateBuffer).unwrap();
/// assert_eq!(creation.argument("size"), Some(&Value::Integer(64)));
/// # Ok::<(), clrig::Error>(())
/// ```
#[derive(Default)]
pub struct Trace(Arc<Recorder>);

/// The state of one trace, which all the drivers that the trace wraps share.
#[derive(Default)]
struct Recorder {
    calls: Mutex<Vec<Record>>,
    executions: Mutex<Vec<Execution>>,
    timeline: Option<Timeline>,
    stopped: AtomicBool,
}

impl Trace {
    /// Makes a trace of calls alone. The driver receives no calls but the program's.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a trace that also times each command that the program waits for. To do so it turns on profiling in every
    /// queue, and holds a reference to a command's event until that wait, or until the trace is dropped.
    pub fn with_timeline() -> Self {
        Self(Arc::new(Recorder { timeline: Some(Timeline::default()), ..Recorder::default() }))
    }

    /// Wraps `driver`, so that its calls are recorded in this trace.
    pub fn over(&self, driver: Arc<dyn Driver>) -> Arc<dyn Driver> {
        Arc::new(Layered { layer: self.0.clone(), next: driver })
    }

    /// Gives the calls recorded so far, in the order in which they returned.
    pub fn calls(&self) -> Vec<Record> {
        lock(&self.0.calls).clone()
    }

    /// Counts the recorded calls of `entry`.
    pub fn count(&self, entry: Entry) -> usize {
        lock(&self.0.calls).iter().filter(|record| record.entry == entry).count()
    }

    /// Gives the commands timed so far. There are none unless the trace came from
    /// [`with_timeline`](Self::with_timeline).
    pub fn executions(&self) -> Vec<Execution> {
        lock(&self.0.executions).clone()
    }

    /// Takes out all that has been recorded, so that a test can examine what follows by itself.
    pub fn take(&self) -> (Vec<Record>, Vec<Execution>) {
        (mem::take(&mut lock(&self.0.calls)), mem::take(&mut lock(&self.0.executions)))
    }

    /// Stops recording, and lets go of the events that the timeline holds.
    #[doc(hidden)]
    pub fn stop(&self) {
        self.0.stopped.store(true, Ordering::Relaxed);
        self.abandon_commands();
    }

    /// Lets go of the events that the timeline holds. Their commands will not be on it.
    #[doc(hidden)]
    pub fn abandon_commands(&self) {
        if let Some(timeline) = &self.0.timeline {
            timeline.abandon();
        }
    }
}

#[cfg(feature = "chrome-trace")]
impl Trace {
    /// Gives the calls and commands so far as a Chrome trace, which Perfetto shows. This needs the `chrome-trace`
    /// feature.
    pub fn to_chrome_json(&self) -> String {
        serde_json::json!({ "traceEvents": chrome::events(&self.calls(), &self.executions()) }).to_string()
    }

    /// Takes out all that has been recorded, as the events of a Chrome trace.
    #[doc(hidden)]
    pub fn take_chrome_events(&self) -> Vec<serde_json::Value> {
        let (calls, executions) = self.take();
        chrome::events(&calls, &executions)
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.stop();
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.calls().iter().map(Record::to_string)).finish()
    }
}

impl Recorder {
    fn keep(&self, record: Record) {
        #[cfg(feature = "tracing")]
        log::emit_for_trace(&record);
        lock(&self.calls).push(record);
    }
}

impl Layer for Recorder {
    unsafe fn intercept(&self, call: Call, next: &Arc<dyn Driver>) -> u64 {
        // SAFETY: the caller vouches for the arguments, which stay valid until this returns.
        unsafe {
            if self.stopped.load(Ordering::Relaxed) {
                return call.send(&**next);
            }
            let send = || match &self.timeline {
                Some(timeline) => {
                    let (result, status, executions) = timeline.send(call, next);
                    lock(&self.executions).extend(executions);
                    (result, status)
                }
                None => call.send_for_status(&**next),
            };
            let (result, record) = observe(call, send);
            self.keep(record);
            result
        }
    }
}

/// Makes an OpenCL call by means of `send`, which gives its result and its status, and gives that result with a record.
///
/// # Safety
/// The call's arguments meet the specification's requirements for the C function.
unsafe fn observe(call: Call, send: impl FnOnce() -> (u64, ErrorCode)) -> (u64, Record) {
    let (entry, start, clock) = (call.entry(), SystemTime::now(), Instant::now());
    let (result, status) = send();
    let record = Record {
        entry,
        duration: clock.elapsed(),
        // SAFETY: the caller vouches for the arguments.
        arguments: unsafe { decode::arguments(call, status == CL_SUCCESS) },
        error: Some(status).filter(|&status| status != CL_SUCCESS),
        returned: (!matches!(entry.returns(), Returns::Status | Returns::Nothing)).then_some(result as usize),
        site: CallSite::current(),
        thread: thread_number(),
        start,
    };
    (result, record)
}

/// Gives this thread's number. Threads are numbered from 1, in the order in which they first ask.
fn thread_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static NUMBER: u32 = NEXT.fetch_add(1, Ordering::Relaxed));
    NUMBER.with(|number| *number)
}
