//! The layer that writes a recording.
//!
//! A call is written after it has succeeded, since only then are its pointers known to be valid. Three kinds are
//! written *before* they are made, and retracted if they fail: a launch, which may crash the process, and a release or
//! the setting of a user event, which another thread may act on at once. A call that names a released object is first
//! written as an *attempt*, which stands if the process dies within it or the driver refuses the object.
//!
//! The data of a read is taken when the host can first know that it is there. So after each wait, poll or callback, the
//! layer looks at the commands that it *follows*.
//!
//! Each of these modules imports only from those before it: `file`, `blocks` (pieces of the host's memory), `log` (the
//! state), `memory` (following the blocks), `encode` (arguments as values), `programs` (sources in place of binaries)
//! and `steps`.

mod blocks;
mod encode;
mod file;
mod log;
mod memory;
mod programs;
mod steps;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{fmt, process, ptr};

use clrig::layer::{Layer, Layered};
use clrig::raw::sys::*;
use clrig::raw::{Call, Class, Driver, Entry, ObjectKind};

use crate::calls::{Treatment, read, require_event, treatment};
use crate::error::{Error, Result};
use crate::format::{Id, Item, Site};
use log::Log;
use steps::Origin;

/// A layer that writes the calls made to any driver into a file, from which they can be [replayed](crate::Replay).
///
/// **The file holds the program's kernels, and all the data that it sends to the device or reads back.**
///
/// Each command is written at once, so a crash leaves a recording that replays up to that point. If the program does
/// something that cannot be recorded, such as sharing memory with GL, a warning on stderr says so, and the recording
/// ends there. The recording is complete when the recorder is [finished](Self::finish) or dropped.
pub struct Recorder(Arc<Shared>);

struct Shared {
    log: Mutex<Log>,
    /// The process that is being recorded, or 0 before its first call and [`STOPPED`] after its last.
    process: AtomicU32,
    itself: Weak<Self>,
}

const STOPPED: u32 = u32::MAX;

impl Recorder {
    /// Starts a recording in a new file, or in place of the file that is there.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        Log::open(path.as_ref(), true).map(Self::new)
    }

    /// Adds this process to a recording that another has created.
    #[doc(hidden)]
    pub fn append(path: &Path) -> Result<Self, Error> {
        Log::open(path, false).map(Self::new)
    }

    fn new(log: Log) -> Self {
        Self(Arc::new_cyclic(|itself| Shared { log: log.into(), process: 0.into(), itself: itself.clone() }))
    }

    /// Gives the warnings to a function, instead of printing them.
    #[must_use]
    pub fn on_warning(self, tell: impl Fn(&str) + Send + 'static) -> Self {
        self.0.log.lock().unwrap_or_else(PoisonError::into_inner).tell = Box::new(tell);
        self
    }

    /// Wraps `driver`, so that its calls are recorded. Objects that were made without the layer are unknown to it.
    pub fn over(&self, driver: Arc<dyn Driver>) -> Arc<dyn Driver> {
        Arc::new(Layered { layer: self.0.clone(), next: driver })
    }

    /// Ends the recording, and tells whether all of it could be written. Later calls are passed on unrecorded.
    pub fn finish(self) -> Result<(), Error> {
        self.stop(true)
    }

    /// Does as [`Self::finish`] does. Unless it `may_call`, it keeps the events that it holds, as it must once the
    /// driver may be gone.
    #[doc(hidden)]
    pub fn stop(&self, may_call: bool) -> Result<(), Error> {
        let is_ours = [0, process::id()].contains(&self.0.process.swap(STOPPED, Relaxed));
        if is_ours { self.0.with(|log| log.end(may_call)) } else { Ok(()) }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // A failure to write has been told as a warning.
        _ = self.stop(true);
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Recorder").finish_non_exhaustive()
    }
}

impl Shared {
    /// Works on the log. Events are released only afterwards, since that may call the program back.
    fn with<R>(&self, work: impl FnOnce(&mut Log) -> R) -> R {
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        let result = work(&mut log);
        if !log.can_go_on() {
            self.process.store(STOPPED, Relaxed);
        }
        let spent = std::mem::take(&mut log.spent);
        drop(log);
        spent.into_iter().for_each(blocks::Held::release);
        result
    }

    /// Tells whether this process is being recorded. The child of a `fork` is only if its parent had not begun.
    fn is_recording(&self, entry: Entry) -> bool {
        let (process, ours) = (self.process.load(Relaxed), process::id());
        if process == 0 && treatment(entry) != Treatment::Ignored {
            self.with(|log| self.process.compare_exchange(0, ours, Relaxed, Relaxed).map(|_| log.start()).ok());
            return self.is_recording(entry);
        }
        if ![0, ours, STOPPED].contains(&process) && self.process.swap(STOPPED, Relaxed) != STOPPED {
            // Another thread of the parent may have had the lock.
            let warning = "the recording leaves out a process that was forked after its parent had used OpenCL";
            self.log.try_lock().into_iter().for_each(|log| (log.tell)(warning));
        }
        process == ours
    }

    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    unsafe fn record(&self, mut call: Call, driver: &Arc<dyn Driver>) -> u64 {
        let (asked, origin, mut own_event) = (call, origin_of(call.entry()), ptr::null_mut());
        // SAFETY: the caller vouches for the arguments, and the command's event has a place that outlasts the call.
        unsafe {
            let begun = self.with(|log| log.before(asked, &origin, &**driver));
            let place = begun.needs_event().then(|| require_event(&mut call, &mut own_event)).flatten();
            let (result, status) = call.send_for_status(&**driver);
            let event = place.filter(|_| status.0 == CL_SUCCESS).map(|place| {
                if own_event.is_null() {
                    driver.retain_event(place.read());
                }
                blocks::Held { event: place.read().expose_provenance(), driver: driver.clone() }
            });
            self.with(|log| log.after(asked, &origin, &**driver, begun, (result, status.0), event));
            result
        }
    }

    /// Registers a callback through which the layer hears that the host has learnt of an event's end.
    ///
    /// # Safety
    /// The arguments meet the specification's requirements for the C function.
    unsafe fn await_event(&self, event: cl_event, notify: Notify, data: *mut c_void, driver: &dyn Driver) -> cl_int {
        let id = self.with(|log| log.known(event, ObjectKind::Event).inspect(|&id| log.out.item(&Item::Awaited(id))));
        let awaiting = Box::into_raw(Box::new(Awaiting { recorder: self.itself.clone(), id, notify, data }));
        // SAFETY: the caller vouches for the event. The driver calls back once, unless it refuses the callback.
        unsafe {
            let status = driver.set_event_callback(event, CL_COMPLETE, Some(called_back), awaiting.cast());
            if status != CL_SUCCESS {
                drop(Box::from_raw(awaiting));
            }
            status
        }
    }
}

type Notify = unsafe extern "system" fn(cl_event, cl_int, *mut c_void);

struct Awaiting {
    recorder: Weak<Shared>,
    id: Option<Id>,
    notify: Notify,
    data: *mut c_void,
}

unsafe extern "system" fn called_back(event: cl_event, status: cl_int, awaiting: *mut c_void) {
    // SAFETY: this is the box that was registered with the callback, which is called once.
    let Awaiting { recorder, id, notify, data } = *unsafe { Box::from_raw(awaiting.cast()) };
    if let Some((recorder, id)) = recorder.upgrade().zip(id).filter(|(it, _)| it.is_recording(Entry::GetEventInfo)) {
        _ = catch_unwind(AssertUnwindSafe(|| recorder.with(|log| log.learn(&Item::CalledBack(id)))));
    }
    // SAFETY: the program vouched for its function and its data.
    unsafe { notify(event, status, data) }
}

impl Layer for Shared {
    unsafe fn intercept(&self, call: Call, next: &Arc<dyn Driver>) -> u64 {
        // SAFETY: the caller vouches for the arguments. An answer is read only after its query has succeeded.
        unsafe {
            match call {
                _ if !self.is_recording(call.entry()) => call.send(&**next),
                Call::SetEventCallback {
                    event,
                    command_exec_callback_type: CL_COMPLETE,
                    pfn_notify: Some(notify),
                    user_data,
                } => self.await_event(event, notify, user_data, &**next) as u64,
                Call::SetEventCallback { .. } => call.send(&**next),
                _ if treatment(call.entry()) != Treatment::Ignored => self.record(call, next),
                _ => {
                    let result = call.send(&**next);
                    match call {
                        _ if call.entry().class() != Class::Query || result != 0 => {}
                        Call::GetEventInfo {
                            event,
                            param_name: CL_EVENT_COMMAND_EXECUTION_STATUS,
                            param_value,
                            ..
                        } => {
                            let status = read(param_value.cast::<cl_int>());
                            status.into_iter().for_each(|status| self.with(|log| log.polled(event, status)));
                        }
                        Call::GetProgramInfo { program, param_name: CL_PROGRAM_BINARIES, param_value, .. } => {
                            self.with(|log| log.note_binaries(program, param_value.cast(), &**next));
                        }
                        _ => {}
                    }
                    result
                }
            }
        }
    }
}

fn origin_of(entry: Entry) -> Origin {
    static THREADS: AtomicU32 = AtomicU32::new(1);
    // It has no destructor, and so still works while the thread is ending.
    thread_local!(static THREAD: Cell<u32> = const { Cell::new(0) });
    if THREAD.get() == 0 {
        THREAD.set(THREADS.fetch_add(1, Relaxed));
    }
    let place = clrig_mock::probe::calling_place(entry);
    let site = place.map(|it| Site { function: it.function, file: it.file, line: it.line, address: it.address });
    Origin { thread: THREAD.get(), site }
}
