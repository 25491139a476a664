//! Command queues, and the path that every command takes.
//!
//! `Queue::enqueue` flushes the queues in the wait list, announces the command to each allocation that it uses (which
//! refuses it if the memory is mapped), calls the driver, and records the new event with the queue and with those
//! allocations.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::event::{Event, EventSource, Status};
use super::unchecked::{QueueCleanup, UncheckedCommands};
use super::usage::MemoryAccess;
use crate::raw::sys::*;
use crate::raw::{Entry, ErrorCode};
use crate::safe::base::{
    Api, Error, Info, Owned, Priority, QueueFlags, Reply, Result, array, identified_by_handle, queries, require_among,
    require_one_of, user_site,
};
use crate::safe::device::{Capability, Context, Device};

/// A queue that sends commands to one device. Dropping it does not stop the commands that it has sent.
///
/// Most methods only start a command and return its [`Event`]. Those that block say so.
///
/// # Empty commands
/// A launch of no work-items, and a transfer or a map of no elements, succeed on every driver from OpenCL 1.2 on. A
/// command with no effect takes their place, so the event keeps the order of the queue and of the wait list.
///
/// # Refused commands
/// Beside the reasons that its own method lists, any command is refused:
///
/// - with [`Error::Invalid`], if its memory or an event of the [wait list](Self::after) belongs to another context;
/// - with [`Error::Mapped`], if it would write memory that is [mapped](crate::Mapped), or read memory that is mapped
///   for writing;
/// - with [`Error::Command`], if the context has a failed [`UserEvent`](crate::UserEvent) and an event of the wait list
///   has already failed;
/// - with [`Error::Call`], if the driver refuses it, as when the memory's flags forbid the access or the device runs
///   out of memory.
///
/// # Failed commands
/// A command that was accepted may still fail, and leave its memory as it was. OpenCL reports that only through the
/// command's event, so a later read could return stale data without a word. Here, a blocking transfer, a map,
/// [`finish`](Self::finish) and [`Pending::wait`](crate::Pending::wait) fail with [`Error::Command`] if an earlier
/// command of the queue has an unseen failure: one that the program has not been told of, either by such a call or
/// through the command's [`Event`]. One error stands for all the failures before it, and the queue can then be used
/// again.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// let queue = context.queue()?;
/// let buffer = context.buffer::<i32>(4)?;
/// queue.fill(&buffer, 0)?;
/// queue.write(buffer.slice(1..3), &[5, 6])?;
/// assert_eq!(queue.read(&buffer)?, [0, 5, 6, 0]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_command_queue")]
#[derive(Clone)]
pub struct Queue {
    object: Arc<Owned>,
    source: Arc<EventSource>,
    device: Device,
    flags: QueueFlags,
    /// The wait list, which belongs to this handle and not to the driver's queue.
    after: Vec<Event>,
    pub(crate) unchecked: Arc<UncheckedCommands>,
    /// This field is declared after `object`, so that it is dropped later.
    _last: Arc<LastHandle>,
}

/// Flushes the queue when the user's last handle to it is dropped, if the queue is not released then.
///
/// Releasing a queue flushes it, but shared virtual memory keeps the queue of its latest command, which delays the
/// release.
struct LastHandle(Arc<Owned>);

impl Drop for LastHandle {
    fn drop(&mut self) {
        if Arc::strong_count(&self.0) > 1 {
            let _site = self.0.site.enter();
            // SAFETY: the queue is live.
            self.0.api.defer(unsafe { self.0.api.flush(self.0.raw()) }.status());
        }
    }
}

identified_by_handle!(Queue);

/// The last three arguments of a `clEnqueue*` function: the wait list, and the pointer for the new event.
#[derive(Clone, Copy)]
pub(crate) struct EventArgs {
    pub count: cl_uint,
    pub waits: *const cl_event,
    pub event: *mut cl_event,
}

impl Device {
    /// Checks that each flag is one that this crate names, or one that the device lists for a queue on the host.
    #[track_caller]
    fn require_queue_flags(&self, flags: QueueFlags) -> Result<()> {
        if QueueFlags::all().contains(flags) {
            return Ok(());
        }
        let on_device = QueueFlags::from_bits_retain(CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
        require_among(flags, (QueueFlags::all() | self.queue_on_host_properties()?) - on_device, "a queue")
    }
}

impl Context {
    /// Creates an in-order queue for the context's first device.
    ///
    /// # Errors
    /// Fails only if the driver runs out of resources.
    #[doc(alias = "clCreateCommandQueue", alias = "clCreateCommandQueueWithProperties")]
    #[track_caller]
    pub fn queue(&self) -> Result<Queue> {
        self.queue_with(self.device(), QueueFlags::empty())
    }

    /// Creates a queue with these flags for one of the context's devices.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the device is not one of the context's, or if a flag has no name in
    /// [`QueueFlags`] and is not among the [device's own](Device::queue_on_host_properties). Fails with [`Error::Call`]
    /// if the device does not support a named flag.
    #[doc(alias = "clCreateCommandQueue", alias = "clCreateCommandQueueWithProperties")]
    #[track_caller]
    pub fn queue_with(&self, device: &Device, flags: QueueFlags) -> Result<Queue> {
        device.require_queue_flags(flags)?;
        self.create_queue(device, flags, &[])
    }

    /// Creates a queue like [`queue_with`](Self::queue_with), with a hint of how urgent its commands are.
    ///
    /// # Errors
    /// Fails if the device lacks [`Capability::QueuePriorities`], if `priority` is none of the three named values, and
    /// as `queue_with` does.
    #[track_caller]
    pub fn queue_with_priority(&self, device: &Device, flags: QueueFlags, priority: Priority) -> Result<Queue> {
        require_one_of(priority, &[Priority::HIGH, Priority::MEDIUM, Priority::LOW])?;
        device.require_queue_flags(flags)?;
        device.require(Capability::QueuePriorities)?;
        self.create_queue(device, flags, &[CL_QUEUE_PRIORITY_KHR, priority.0.into()])
    }

    #[track_caller]
    pub(crate) fn create_queue(
        &self,
        device: &Device,
        flags: QueueFlags,
        more: &[cl_queue_properties],
    ) -> Result<Queue> {
        let context = self.as_raw();
        let id = self.device_id(device)?;
        let properties = [&[CL_QUEUE_PROPERTIES.into(), flags.bits()], more, &[0]].concat();
        // SAFETY: the device is the context's, and the properties end with 0.
        let object = unsafe {
            Owned::create(self.api(), Api::release_command_queue, |api, status| {
                if api.driver.provides(Entry::CreateCommandQueueWithProperties) {
                    api.create_command_queue_with_properties(context, id, properties.as_ptr(), status)
                } else {
                    api.create_command_queue(context, id, flags.bits(), status)
                }
            })
        }?;
        Ok(Queue::new(object, self, device.clone(), flags))
    }
}

impl Queue {
    fn new(object: Owned, context: &Context, device: Device, flags: QueueFlags) -> Self {
        let object = Arc::new(object);
        let _last = Arc::new(LastHandle(object.clone()));
        let source = EventSource::new(context, Arc::downgrade(&object));
        Self { source, object, device, flags, after: Vec::new(), unchecked: Arc::default(), _last }
    }

    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain the queue, or to tell its device and flags.
    ///
    /// # Safety
    /// `raw` is a live host queue of `context`.
    #[doc(alias = "clRetainCommandQueue")]
    #[track_caller]
    pub unsafe fn from_raw(context: &Context, raw: cl_command_queue) -> Result<Self> {
        // SAFETY: the caller vouches for the queue, whose device is one of the context's.
        unsafe {
            let object = Owned::retain(context.api(), raw, Api::retain_command_queue, Api::release_command_queue)?;
            let id = object.api.query(Api::get_command_queue_info, raw, CL_QUEUE_DEVICE)?;
            let flags = object.api.query(Api::get_command_queue_info, raw, CL_QUEUE_PROPERTIES)?;
            Ok(Self::new(object, context, Device::from_raw(context.device().platform(), id), flags))
        }
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    pub fn as_raw(&self) -> cl_command_queue {
        self.object.raw()
    }

    /// Returns the context that the queue belongs to.
    pub fn context(&self) -> &Context {
        &self.source.context
    }

    /// Returns the device that the queue sends its commands to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Returns the flags that the queue was made with.
    pub fn flags(&self) -> QueueFlags {
        self.flags
    }

    /// Returns a handle to the same queue with a wait list: each command that is sent through that handle also waits
    /// for `events`.
    ///
    /// Sending such a command flushes the queues of those events, as the specification demands of a wait across queues.
    ///
    /// # Examples
    /// ```
    /// # let simulator = clrig_mock::Simulator::new();
    /// # let context = simulator.cl().context()?;
    /// let producer = context.queue()?;
    /// let consumer = context.queue()?;
    /// let buffer = context.buffer::<i32>(2)?;
    /// let filled = producer.fill(&buffer, 9)?;
    /// assert_eq!(consumer.after([&filled]).read(&buffer)?, [9, 9]);
    /// # Ok::<(), clrig::Error>(())
    /// ```
    #[must_use = "the wait list belongs to the queue that is returned"]
    pub fn after(&self, events: impl IntoIterator<Item = impl AsRef<Event>>) -> Self {
        let mut queue = self.clone();
        queue.after.extend(events.into_iter().map(|event| event.as_ref().clone()));
        queue
    }

    /// Hands the commands that have been enqueued so far to the device, without waiting for them.
    ///
    /// # Errors
    /// Fails only if the driver runs out of resources.
    #[doc(alias = "clFlush")]
    #[track_caller]
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { self.api().status(|api| api.flush(self.as_raw())) }
    }

    /// Blocks until all the commands that have been enqueued so far have ended.
    ///
    /// # Errors
    /// Fails with [`Error::Command`] for the first [unseen failure](Self#failed-commands) among them.
    #[doc(alias = "clFinish")]
    #[track_caller]
    pub fn finish(&self) -> Result<()> {
        let end = self.unchecked.next_number();
        // SAFETY: the queue is live.
        unsafe { self.api().status(|api| api.finish(self.as_raw())) }
            .map_err(|error| self.unchecked.cause_of(error))?;
        self.unchecked.report_before(end)
    }

    /// Enqueues a command that does nothing but end after the [wait list](Self::after). With no wait list, it ends
    /// after all the commands so far.
    ///
    /// # Errors
    /// Fails if it is [refused, as any command can be](crate::Queue#refused-commands). It needs OpenCL 1.2.
    #[doc(alias = "clEnqueueMarkerWithWaitList")]
    #[track_caller]
    pub fn marker(&self) -> Result<Event> {
        // SAFETY: the queue is live.
        unsafe {
            self.enqueue(&[], |api, e| api.enqueue_marker_with_wait_list(self.as_raw(), e.count, e.waits, e.event))
        }
    }

    /// Enqueues a [marker](Self::marker) that also holds back all later commands of the queue.
    ///
    /// # Errors
    /// Fails if it is [refused, as any command can be](crate::Queue#refused-commands). It needs OpenCL 1.2.
    #[doc(alias = "clEnqueueBarrierWithWaitList")]
    #[track_caller]
    pub fn barrier(&self) -> Result<Event> {
        // SAFETY: the queue is live.
        unsafe {
            self.enqueue(&[], |api, e| api.enqueue_barrier_with_wait_list(self.as_raw(), e.count, e.waits, e.event))
        }
    }

    /// Returns whether the event's command was enqueued on this queue.
    pub(crate) fn has_enqueued(&self, event: &Event) -> bool {
        event.is_from(&self.object)
    }

    pub(crate) fn api(&self) -> &Arc<Api> {
        &self.object.api
    }

    /// Returns a handle to the same queue with no wait list.
    pub(crate) fn without_wait_list(&self) -> Self {
        Self { after: Vec::new(), ..self.clone() }
    }

    /// Completes a blocking call by waiting for its event and reporting failures. The driver's own blocking is not
    /// enough: a blocking write may return before it has ended, and this or an earlier command may have failed.
    #[track_caller]
    pub(crate) fn end_blocking(&self, enqueued: Result<Event>) -> Result<Event> {
        match enqueued {
            Ok(event) => self.unchecked.wait(&event).map(|()| event),
            Err(error) => Err(self.unchecked.cause_of(error)),
        }
    }

    /// Enqueues a command that makes these `accesses` to memory.
    ///
    /// # Safety
    /// `call` enqueues one command on this queue with the `EventArgs` that it is given, and that command touches no
    /// buffer, image or shared virtual memory beyond `accesses`.
    #[track_caller]
    pub(crate) unsafe fn enqueue(
        &self,
        accesses: &[MemoryAccess],
        call: impl FnOnce(&Api, EventArgs) -> Reply<cl_int>,
    ) -> Result<Event> {
        self.flush_wait_list()?;
        // SAFETY: the contract is the same.
        unsafe { self.enqueue_flushed(accesses, call) }
    }

    /// Checks the wait list, and flushes the other queues that its events come from.
    ///
    /// A flush may run callbacks, so this must come before any lock is taken or any access is announced.
    #[track_caller]
    #[inline]
    pub(crate) fn flush_wait_list(&self) -> Result<()> {
        for event in &self.after {
            self.context().require_same(event.context(), "an event of the wait list")?;
            if !event.is_from(&self.object) && !event.seen_to_end() {
                event.flush()?;
            }
            // PoCL leaves a command waiting for ever on an event that has failed already.
            if self.context().has_failed_user_event().load(Ordering::Acquire)
                && matches!(event.status_unobserved()?, Status::Failed(_))
            {
                return Err(Error::Command { code: ErrorCode(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) });
            }
        }
        Ok(())
    }

    /// Does the rest of [`enqueue`](Self::enqueue), for a caller that had to take a lock after the flush.
    ///
    /// # Safety
    /// As for [`enqueue`](Self::enqueue), and [`flush_wait_list`](Self::flush_wait_list) has succeeded.
    #[track_caller]
    pub(crate) unsafe fn enqueue_flushed(
        &self,
        accesses: &[MemoryAccess],
        call: impl FnOnce(&Api, EventArgs) -> Reply<cl_int>,
    ) -> Result<Event> {
        let mut announced = Announcements(&[]);
        for (index, access) in accesses.iter().enumerate() {
            self.context().require_same(access.context, "the memory")?;
            access.announce()?;
            announced.0 = &accesses[..=index];
        }
        // SAFETY: the contract is the same.
        let (event, cleanup) = unsafe { self.submit_flushed(|api, events| call(api, events).status()) }?;
        announced.0 = &[];
        self.record(accesses, &event, true);
        cleanup.run();
        Ok(event)
    }

    /// Enqueues a command without announcing its accesses. It is for maps and unmaps, which hold a borrow of the memory
    /// instead.
    ///
    /// # Safety
    /// `call` succeeds exactly if it has enqueued one command on this queue with the `EventArgs` that it is given.
    #[track_caller]
    pub(crate) unsafe fn submit(&self, call: impl FnOnce(&Api, EventArgs) -> Result<()>) -> Result<Event> {
        self.flush_wait_list()?;
        // SAFETY: the contract is the same.
        let (event, cleanup) = unsafe { self.submit_flushed(call) }?;
        cleanup.run();
        Ok(event)
    }

    #[track_caller]
    unsafe fn submit_flushed(
        &self,
        call: impl FnOnce(&Api, EventArgs) -> Result<()>,
    ) -> Result<(Event, QueueCleanup<'_>)> {
        let site = user_site();
        let _site = site.enter();
        let waits: Vec<_> = self.after.iter().map(Event::as_raw).collect();
        let (count, waits) = array(&waits);
        let mut event = null_mut();
        call(self.api(), EventArgs { count, waits, event: &mut event })?;
        // SAFETY: the driver has stored a new event, whose reference is ours.
        Ok(self.unchecked.add(|number| unsafe { Event::adopt(event, self.source.clone(), site, number) }))
    }

    /// Notes in the `Usage` of each allocation that this queue's latest command, `event`, makes these `accesses`.
    #[track_caller]
    #[inline]
    pub(crate) fn record(&self, accesses: &[MemoryAccess], event: &Event, were_announced: bool) {
        let mut due = SmallVec::<[_; 8]>::new();
        for access in accesses {
            due.push(access.record(event, were_announced));
        }
        for (cleanup, access) in due.iter_mut().zip(accesses) {
            cleanup.run();
            access.usage.swap_queue(Some(&self.object));
        }
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_command_queue_info) -> Result<T> {
        // SAFETY: the queue is live.
        unsafe { self.api().query(Api::get_command_queue_info, self.as_raw(), query) }
    }

    queries!(info(), "clGetCommandQueueInfo", "Fails if the driver does not know this query." {
        reference_count: u32 = CL_QUEUE_REFERENCE_COUNT;
        properties_array: Vec<u64> = CL_QUEUE_PROPERTIES_ARRAY;
    });
}

/// The accesses that have been announced for a command that has no event yet. If the command is refused, dropping this
/// withdraws them.
struct Announcements<'a>(&'a [MemoryAccess<'a>]);

impl Drop for Announcements<'_> {
    fn drop(&mut self) {
        for access in self.0 {
            access.withdraw();
        }
    }
}
