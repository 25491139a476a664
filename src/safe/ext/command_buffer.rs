//! Replays a command buffer of `cl_khr_command_buffer`.
//!
//! A command buffer has no overrides, suits only queues like the one that it was recorded on, and may not run twice at
//! once. It is enqueued only if none of that stands in the way, and the caller otherwise records a copy.

use std::sync::{Arc, Mutex, PoisonError};

use super::recorded_launch::{RecordedLaunch, Replay};
use crate::raw::sys::*;
use crate::safe::base::{Api, QueueFlags, Result, lock};
use crate::safe::command::{Event, Queue};
use crate::safe::device::Device;

pub(super) struct CommandBuffer {
    /// The device and the flags of the queue that the launches were recorded on.
    recorded_on: (Device, QueueFlags),
    /// The driver does not keep the launches' arguments alive, so these must outlast the latest replay.
    launches: Arc<Vec<RecordedLaunch>>,
    /// The latest replay, which follows all the others.
    latest: Mutex<Option<Event>>,
}

impl CommandBuffer {
    pub fn new(queue: &Queue, launches: Arc<Vec<RecordedLaunch>>) -> Self {
        Self { recorded_on: (queue.device().clone(), queue.flags()), launches, latest: Mutex::default() }
    }

    /// Returns whether every replay has ended.
    pub fn is_idle(&self) -> bool {
        lock(&self.latest).as_ref().is_none_or(Event::poll)
    }

    /// Enqueues the replay, or returns `None` if this command buffer cannot serve it.
    ///
    /// # Safety
    /// `buffer` is the live command buffer of the replay's launches.
    #[inline]
    #[track_caller]
    pub unsafe fn replay(
        &self,
        queue: &Queue,
        buffer: cl_command_buffer_khr,
        replay: &Replay,
    ) -> Result<Option<Event>> {
        // The lock is not awaited, because enqueuing may run a callback that replays the same recording.
        let Ok(mut latest) = self.latest.try_lock() else { return Ok(None) };
        let is_plain = replay.args.is_empty() && replay.ranges.is_empty();
        if !is_plain || (queue.device(), queue.flags()) != (&self.recorded_on.0, self.recorded_on.1) {
            return Ok(None);
        }
        if let Some(latest) = &*latest {
            let follows = queue.has_enqueued(latest) && !queue.flags().contains(QueueFlags::OUT_OF_ORDER);
            // Before revision 0.9.8, a command buffer has another state while it is in flight, and is refused then.
            // SAFETY: the caller vouches for the command buffer.
            let state: u32 =
                unsafe { queue.api().query(Api::get_command_buffer_info, buffer, CL_COMMAND_BUFFER_STATE_KHR) }?;
            if !follows || state != CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR {
                return Ok(None);
            }
        }
        let accesses = replay.accesses(queue)?;
        // SAFETY: the handles are live, and `accesses` covers the memory of the launches.
        let event = unsafe {
            queue.enqueue(&accesses, |api, e| {
                api.enqueue_command_buffer(1, &queue.as_raw(), buffer, e.count, e.waits, e.event)
            })
        }?;
        *latest = Some(event.clone());
        Ok(Some(event))
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        if let Some(latest) = self.latest.get_mut().unwrap_or_else(PoisonError::into_inner) {
            latest.context().api().defer(latest.keep_alive(&self.launches));
        }
    }
}
