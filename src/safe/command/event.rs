//! Events, through which a program follows a command and learns how it ended.
//!
//! An event remembers three separate facts: how its command ended, whether the host has waited for that, and whether
//! the program has been told of a failure. The first two differ only on the simulator, which can be asked for the
//! outcome without counting that as a wait.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::raw::simulated::EVENT_STATUS_UNOBSERVED;
use crate::raw::sys::*;
use crate::raw::{CallSite, ErrorCode};
use crate::safe::base::{
    Api, CommandType, Error, Handle, Info, Owned, Reply, Result, fixed_info, identified_by_handle, queries, user_site,
};
use crate::safe::device::Context;

/// How far a command has come. [`Event::status`] returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The command is waiting in its queue.
    Queued,
    /// The command has been handed to the device.
    Submitted,
    /// The device is running the command.
    Running,
    /// The command has succeeded.
    Complete,
    /// The command has ended with this error.
    Failed(ErrorCode),
}

impl Status {
    pub(super) fn from_raw(status: cl_int) -> Self {
        match status {
            ..CL_COMPLETE => Self::Failed(ErrorCode(status)),
            CL_COMPLETE => Self::Complete,
            CL_RUNNING => Self::Running,
            CL_SUBMITTED => Self::Submitted,
            _ => Self::Queued,
        }
    }

    /// Returns whether the command has ended, whether it succeeded or failed.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Complete | Self::Failed(_))
    }

    #[inline]
    fn outcome(self) -> Result<()> {
        if let Self::Failed(code) = self { Err(Error::Command { code }) } else { Ok(()) }
    }
}

fixed_info! { Status: cl_int => Status::from_raw; }

/// A handle to a command that was enqueued, with which to wait for it or to order other commands
/// [after](crate::Queue::after) it. Dropping an event does not stop its command.
///
/// In async code, [await](crate::EventFuture) an event or a reference to one instead of calling [`wait`](Self::wait).
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let buffer = context.buffer::<u32>(16)?;
/// let filled = queue.fill(&buffer, 7)?;
/// filled.wait()?;
/// assert_eq!(filled.status()?, clrig::Status::Complete);
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_event")]
#[derive(Clone)]
pub struct Event(Arc<EventInner>);

/// An event is made for every command, so unlike other objects it does not hold an `Owned`. All that the events of one
/// queue have in common is behind a single `Arc`, which costs one reference count for each command.
struct EventInner {
    handle: Handle,
    source: Arc<EventSource>,
    /// Where the event was made. `Drop` has no caller to track, so its calls are attributed to this line.
    site: CallSite,
    /// The command's position among the commands of its queue, counting from 0.
    number: u64,
    /// The status with which the command ended, or `CL_QUEUED` until the driver has told that.
    end: AtomicI32,
    /// Whether the host has waited for the command to end, or has polled it and found that it has.
    seen_to_end: AtomicBool,
    /// Whether the program has been told that the command failed.
    is_reported: AtomicBool,
}

/// The context and the queue that some events come from. A user event, or one from other code, has no queue.
pub(crate) struct EventSource {
    pub context: Context,
    /// The reference is weak so that an event does not delay the queue's release, which is what flushes a dropped
    /// queue.
    queue: Weak<Owned>,
}

impl EventSource {
    pub fn new(context: &Context, queue: Weak<Owned>) -> Arc<Self> {
        Arc::new(Self { context: context.clone(), queue })
    }
}

impl Drop for EventInner {
    fn drop(&mut self) {
        let api = self.source.context.api();
        let _site = self.site.enter();
        // SAFETY: this is the reference that `adopt` was given.
        api.defer(unsafe { api.release_event(self.handle.0) }.status());
    }
}

identified_by_handle!(Event);

impl Event {
    /// Takes over a reference to the event of the command that has this `number` in its queue.
    ///
    /// # Safety
    /// `raw` is an event of the source, with a reference that is given up to the result.
    pub(crate) unsafe fn adopt(raw: cl_event, source: Arc<EventSource>, site: CallSite, number: u64) -> Self {
        let (end, seen_to_end, is_reported) = (CL_QUEUED.into(), false.into(), false.into());
        Self(Arc::new(EventInner { handle: Handle(raw), source, site, number, end, seen_to_end, is_reported }))
    }

    /// Makes an event that belongs to no queue, such as a user event.
    ///
    /// # Safety
    /// `call` makes an event of `context`.
    #[track_caller]
    pub(crate) unsafe fn create(
        context: &Context,
        call: impl FnOnce(&Api, *mut cl_int) -> Reply<cl_event>,
    ) -> Result<Self> {
        // SAFETY: a new event has one reference, which is ours.
        Ok(unsafe { Self::adopt(context.api().create(call)?, EventSource::new(context, Weak::new()), user_site(), 0) })
    }

    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// The result does not know the event's queue, so flushing that queue is up to the caller.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain the event.
    ///
    /// # Safety
    /// `raw` is a live event of `context`.
    #[doc(alias = "clRetainEvent")]
    #[track_caller]
    pub unsafe fn from_raw(context: &Context, raw: cl_event) -> Result<Self> {
        // SAFETY: the caller vouches for the event, and the new reference is ours.
        unsafe {
            context.api().status(|api| api.retain_event(raw))?;
            Ok(Self::adopt(raw, EventSource::new(context, Weak::new()), user_site(), 0))
        }
    }

    /// Returns a function that turns the command's last status into its outcome, and notes that the program has seen
    /// it. The function does not keep the event alive.
    pub(super) fn reporter(&self) -> impl FnOnce(Status) -> Result<()> + Send + 'static {
        let event = Arc::downgrade(&self.0);
        move |status| {
            if let Some(event) = event.upgrade() {
                event.is_reported.fetch_or(status != Status::Complete, Ordering::AcqRel);
            }
            status.outcome()
        }
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    #[inline]
    pub fn as_raw(&self) -> cl_event {
        self.0.handle.0
    }

    /// Returns the context that the event belongs to.
    pub fn context(&self) -> &Context {
        &self.0.source.context
    }

    /// Blocks until the command has ended.
    ///
    /// It reports on this command alone, whereas [`Queue::finish`](crate::Queue::finish) reports on all the commands of
    /// a queue.
    ///
    /// # Errors
    /// Fails with [`Error::Command`] if the command failed. Any other error means that the wait itself failed, and that
    /// the command may still be running.
    #[doc(alias = "clWaitForEvents")]
    #[track_caller]
    #[inline]
    pub fn wait(&self) -> Result<()> {
        self.wait_for_end()?;
        self.outcome()
    }

    /// Blocks until all the commands have ended. It goes on waiting for the rest after one has failed.
    ///
    /// # Errors
    /// Returns the first error that [`Self::wait`] gives for any of the events.
    #[doc(alias = "clWaitForEvents")]
    #[track_caller]
    pub fn wait_all(events: impl IntoIterator<Item = impl AsRef<Event>>) -> Result<()> {
        let mut outcome = Ok(());
        for event in events {
            outcome = outcome.and(event.as_ref().wait());
        }
        outcome
    }

    /// Asks how far the command has come, without blocking. If it is still in its queue, this flushes that queue, so
    /// that a loop which polls does end.
    ///
    /// A failure that is returned here counts as [seen](crate::Queue#failed-commands).
    ///
    /// # Errors
    /// Fails if the driver refuses the query. A command that has failed is no error here, but [`Status::Failed`].
    #[doc(alias = "clGetEventInfo")]
    #[track_caller]
    pub fn status(&self) -> Result<Status> {
        let status = self.poll_status()?;
        self.take_failure();
        Ok(status)
    }

    /// Returns how long the command ran on the device.
    ///
    /// # Errors
    /// Fails with `CL_PROFILING_INFO_NOT_AVAILABLE` unless the command is complete and its queue was made with
    /// [`QueueFlags::PROFILING`](crate::QueueFlags::PROFILING).
    #[doc(alias = "clGetEventProfilingInfo")]
    #[track_caller]
    pub fn duration(&self) -> Result<Duration> {
        Ok(Duration::from_nanos(self.ended_at()?.saturating_sub(self.started_at()?)))
    }

    /// Waits for the command to end, and succeeds even if the command failed. An error means that it may still be
    /// running.
    #[track_caller]
    #[inline(always)]
    pub(crate) fn wait_for_end(&self) -> Result<()> {
        // SAFETY: the event is live.
        let waited = unsafe { self.api().status(|api| api.wait_for_events(1, &self.as_raw())) };
        // NVIDIA's wait succeeds on a user event that has failed, so in a context that has one, success proves nothing.
        if waited.is_err() || self.context().has_failed_user_event().load(Ordering::Acquire) {
            return self.resolve_doubt(waited);
        }
        self.note_end(CL_COMPLETE);
        Ok(())
    }

    /// Finds out how the command ended, after a wait that leaves that in doubt.
    #[track_caller]
    #[cold]
    fn resolve_doubt(&self, waited: Result<()>) -> Result<()> {
        match waited {
            Ok(()) if self.poll() => {}
            Ok(()) => self.note_end(CL_COMPLETE),
            Err(error)
                if error.is(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) && self.query_status()?.has_ended() => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    #[inline]
    pub(super) fn note_end(&self, status: cl_int) {
        self.0.end.store(status, Ordering::Release);
        self.0.seen_to_end.store(true, Ordering::Release);
    }

    /// Asks the driver for the status. Unlike [`status`](Self::status), this does not count a failure as seen.
    #[track_caller]
    fn query_status(&self) -> Result<Status> {
        let status: cl_int = self.info(CL_EVENT_COMMAND_EXECUTION_STATUS)?;
        if status <= CL_COMPLETE {
            self.note_end(status);
        }
        Ok(Status::from_raw(status))
    }

    /// Returns the status like [`query_status`](Self::query_status), and flushes a command that is still queued.
    #[track_caller]
    pub(super) fn poll_status(&self) -> Result<Status> {
        match self.query_status()? {
            Status::Queued => self.flush().and_then(|()| self.query_status()),
            status => Ok(status),
        }
    }

    /// Returns the status like [`query_status`](Self::query_status), but in a way that the simulator does not count as
    /// the program's wait. Otherwise this crate's own questions would hide a wait that the program forgot.
    #[track_caller]
    pub(crate) fn status_unobserved(&self) -> Result<Status> {
        if self.known_status().has_ended() {
            return Ok(self.known_status());
        }
        if !self.api().is_simulator() {
            return self.query_status();
        }
        match self.info(EVENT_STATUS_UNOBSERVED) {
            // A layer may report the failure with a code of its own, which only the ordinary query shows.
            Ok(Status::Failed(_)) => self.query_status(),
            Ok(Status::Complete) => {
                self.0.end.store(CL_COMPLETE, Ordering::Release);
                Ok(Status::Complete)
            }
            // The simulator inside the `clrig` command may be of another release, which does not know this query.
            Err(error) if error.is(CL_INVALID_VALUE) => self.query_status(),
            other => other,
        }
    }

    /// Returns how the command ended if that is already known, and `Queued` if not.
    #[inline]
    fn known_status(&self) -> Status {
        Status::from_raw(self.0.end.load(Ordering::Acquire))
    }

    /// Waits like [`wait`](Self::wait), but does not count a failure as seen. It is for `Drop`, which has no caller to
    /// tell.
    #[track_caller]
    pub(crate) fn wait_unseen(&self) -> Result<()> {
        self.wait_for_end()?;
        self.known_status().outcome()
    }

    /// Returns how a command that has been [waited for](Self::wait_for_end) ended, and counts a failure as seen.
    #[inline]
    pub(crate) fn outcome(&self) -> Result<()> {
        self.known_status().outcome().inspect_err(|_| self.0.is_reported.store(true, Ordering::Release))
    }

    /// Returns the code of a known failure that the program has not seen yet, and counts it as seen from now on.
    pub(crate) fn take_failure(&self) -> Option<ErrorCode> {
        let Status::Failed(code) = self.known_status() else { return None };
        (!self.0.is_reported.swap(true, Ordering::AcqRel)).then_some(code)
    }

    /// Returns whether there is nothing left to report: the command is known to be complete, or the program has seen
    /// its failure.
    #[inline]
    pub(crate) fn is_accounted_for(&self) -> bool {
        self.known_status() == Status::Complete || self.0.is_reported.load(Ordering::Acquire)
    }

    pub(crate) fn is_last_handle(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    pub(crate) fn number(&self) -> u64 {
        self.0.number
    }

    pub(crate) fn seen_to_end(&self) -> bool {
        self.0.seen_to_end.load(Ordering::Acquire)
    }

    /// Returns whether the command has ended, without blocking. If the driver will not say, the answer is `false`.
    #[track_caller]
    pub(crate) fn poll(&self) -> bool {
        self.seen_to_end() || self.poll_status().is_ok_and(Status::has_ended)
    }

    pub(crate) fn is_from(&self, queue: &Arc<Owned>) -> bool {
        self.0.source.queue.as_ptr() == Arc::as_ptr(queue)
    }

    /// Flushes the command's queue, unless the event has no queue or the queue has been released.
    #[track_caller]
    pub(crate) fn flush(&self) -> Result<()> {
        let Some(queue) = self.0.source.queue.upgrade() else { return Ok(()) };
        // SAFETY: the queue is live.
        unsafe { self.api().status(|api| api.flush(queue.raw())) }
    }

    /// Returns where the event was made, which is the line that the calls of a `Drop` are attributed to.
    pub(super) fn site(&self) -> CallSite {
        self.0.site
    }

    pub(super) fn api(&self) -> &Arc<Api> {
        self.context().api()
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_event_info) -> Result<T> {
        // SAFETY: the event is live.
        unsafe { self.api().query(Api::get_event_info, self.as_raw(), query) }
    }

    #[track_caller]
    fn time(&self, query: cl_profiling_info) -> Result<u64> {
        // SAFETY: the event is live.
        unsafe { self.api().query(Api::get_event_profiling_info, self.as_raw(), query) }
    }

    queries!(info(), "clGetEventInfo", "Fails only if the driver runs out of resources." {
        command_type: CommandType = CL_EVENT_COMMAND_TYPE;
        reference_count: u32 = CL_EVENT_REFERENCE_COUNT;
    });

    queries!(time(), "clGetEventProfilingInfo", "Fails unless the command is complete and was profiled." {
        /// Like the other times of a command, it is in nanoseconds of the device's timer.
        queued_at: u64 = CL_PROFILING_COMMAND_QUEUED;
        submitted_at: u64 = CL_PROFILING_COMMAND_SUBMIT;
        started_at: u64 = CL_PROFILING_COMMAND_START;
        ended_at: u64 = CL_PROFILING_COMMAND_END;
        completed_at: u64 = CL_PROFILING_COMMAND_COMPLETE;
    });
}

impl AsRef<Event> for Event {
    fn as_ref(&self) -> &Event {
        self
    }
}
