//! Ends a recording that `recorder.rs` made, and replays it, with other arguments or ranges if need be.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex};

use super::command_buffer::CommandBuffer;
use super::recordable_queue::RecordableQueue;
use super::recorded_launch::{RecordedLaunch, Replay};
use super::recorder::Recorder;
use crate::raw::sys::*;
use crate::safe::argument::{Arg, AsArg, Same, boxed};
use crate::safe::base::{Api, Error, Owned, Result, identified_by_handle, lock};
use crate::safe::command::{Event, Queue};
use crate::safe::device::{Context, Device};
use crate::safe::program::NdRange;

/// Launches that a [`Recorder`] captured, which a queue can [replay](Queue::replay) in one call.
#[derive(Clone)]
pub struct Recording(Arc<RecordingInner>);

struct RecordingInner {
    object: Owned,
    context: Context,
    device: Device,
    launches: Arc<Vec<RecordedLaunch>>,
    mechanism: Mechanism,
    /// The command buffers that were recorded for one replay each, oldest first. Each stays until its replay has ended,
    /// since dropping it sooner would take a flush and a callback.
    copies: Mutex<VecDeque<Recording>>,
}

/// The extension that a recording was made with.
enum Mechanism {
    RecordableQueue(RecordableQueue),
    CommandBuffer(CommandBuffer),
}

identified_by_handle!(Recording);

/// The arguments and ranges that differ in one replay from what was recorded. They do not carry over to the next
/// replay.
///
/// Only `cl_qcom_recordable_queues` has overrides of its own. With command buffers, a replay that overrides anything
/// records its launches again, and so is no faster than launching them one by one.
///
/// Launches are named by the numbers that [`Recorder::launch`](crate::Recorder::launch) returned.
/// [`Recorder`](crate::Recorder) has an example.
#[derive(Default)]
#[must_use]
pub struct Overrides<'a> {
    args: BTreeMap<(usize, usize), Box<dyn Arg + 'a>>,
    ranges: BTreeMap<usize, NdRange>,
}

impl<'a> Overrides<'a> {
    /// Returns a set that overrides nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the argument at `index`, counting from 0, of one launch. The replay checks it like any other argument.
    pub fn arg(mut self, launch: usize, index: usize, value: impl Same<As: AsArg<impl Sized + 'a> + 'a>) -> Self {
        self.args.insert((launch, index), boxed(value.same()));
        self
    }

    /// Replaces the global size of one launch, and also its local size and its offset if `range` has them.
    ///
    /// The number of dimensions must stay the same, and a local size can be replaced only if one was recorded.
    /// A replay that empties a range, or fills one that was recorded empty, is as slow as recording its launches again.
    pub fn range(mut self, launch: usize, range: impl Into<NdRange>) -> Self {
        self.ranges.insert(launch, range.into());
        self
    }
}

impl fmt::Debug for Overrides<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overrides").field("args", &self.args.keys()).field("ranges", &self.ranges).finish()
    }
}

impl Recorder {
    /// Ends the recording, which can then be [replayed](Queue::replay).
    ///
    /// # Errors
    /// Fails with [`Error::Call`](crate::Error::Call) if the driver refuses to end it.
    #[doc(alias = "clEndRecordingQCOM", alias = "clFinalizeCommandBufferKHR")]
    #[track_caller]
    pub fn finish(self) -> Result<Recording> {
        let end = if self.queue.is_recordable() { Api::end_recording } else { Api::finalize_command_buffer };
        // SAFETY: the recording is live.
        unsafe { self.queue.api().status(|api| end(api, self.object.raw())) }?;
        Ok(Recording::new(self.object, self.queue, self.launches))
    }

    /// Records the launches that run in a replay, with its overrides, and ends the recording.
    #[inline]
    #[track_caller]
    fn copy(mut self, replay: &Replay) -> Result<Recording> {
        for number in replay.running() {
            let RecordedLaunch { kernel, indirect, .. } = &replay.launches[number];
            let args: Vec<_> = replay.args_of(number).map(|arg| arg as &dyn Arg).collect();
            // The memory that the kernel reaches indirectly may have been replaced since it was recorded.
            let reaches_none = indirect.is_empty() && lock(&kernel.0.indirect).is_empty();
            let kernel = if reaches_none { kernel.clone() } else { kernel.anew(indirect.clone())? };
            self.launch(&kernel, *replay.range(number), &args[..])?;
        }
        self.finish()
    }
}

impl Recording {
    /// Wraps a finished recording of Qualcomm's or, if `queue` is not a recordable one, a finalized command buffer.
    fn new(object: Owned, queue: Queue, launches: Vec<RecordedLaunch>) -> Self {
        let (context, device, launches) = (queue.context().clone(), queue.device().clone(), Arc::new(launches));
        let mechanism = match queue.is_recordable() {
            true => Mechanism::RecordableQueue(RecordableQueue::new(queue)),
            false => Mechanism::CommandBuffer(CommandBuffer::new(&queue, launches.clone())),
        };
        Self(Arc::new(RecordingInner { object, context, device, launches, mechanism, copies: Mutex::default() }))
    }

    /// Returns the C handle, which stays valid for as long as this value lives. On a device without
    /// `cl_qcom_recordable_queues` it is a `cl_command_buffer_khr`.
    pub fn as_raw(&self) -> cl_recording_qcom {
        self.0.object.raw()
    }

    fn is_idle(&self) -> bool {
        matches!(&self.0.mechanism, Mechanism::CommandBuffer(buffer) if buffer.is_idle())
    }

    #[track_caller]
    fn launch(&self, number: usize) -> Result<&RecordedLaunch> {
        let Some(launch) = self.0.launches.get(number) else {
            let reason = format!("there is no launch {number} in a recording of {}", self.0.launches.len());
            return Err(Error::invalid(CL_INVALID_VALUE, reason));
        };
        Ok(launch)
    }
}

impl Queue {
    /// Starts the recording's launches, in their order, as one command.
    ///
    /// A command buffer serves the first queue that replays it, if that has no flags. For any other queue the launches
    /// are recorded again each time, as they are for [`Overrides`].
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the recording belongs to another context, or if a launch does not fit in the
    /// local memory of the queue's device. It can also be [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueRecordingQCOM", alias = "clEnqueueCommandBufferKHR")]
    #[inline]
    #[track_caller]
    pub fn replay(&self, recording: &Recording) -> Result<Event> {
        self.replay_with(recording, &Overrides::new())
    }

    /// Starts the recording's launches like [`replay`](Self::replay), with some arguments or ranges replaced.
    ///
    /// # Errors
    /// Fails with [`Error::Argument`] if a new argument does not suit its parameter. Fails with [`Error::Invalid`] if
    /// an override names a launch or an argument that does not exist, or breaks the rules of [`Overrides::range`]. It
    /// also fails as `replay` does.
    #[doc(alias = "clEnqueueRecordingQCOM", alias = "clEnqueueRecordingSVMQCOM")]
    // This is a large function that few programs call, and `inline` spares the others from compiling it.
    #[inline]
    #[track_caller]
    pub fn replay_with(&self, recording: &Recording, overrides: &Overrides<'_>) -> Result<Event> {
        self.context().require_same(&recording.0.context, "the recording")?;
        let mut replay = Replay { launches: &recording.0.launches, args: BTreeMap::new(), ranges: BTreeMap::new() };
        for (&(launch, index), arg) in &overrides.args {
            replay.args.insert((launch, index), recording.launch(launch)?.checked_arg(index, &**arg)?);
        }
        for (&launch, range) in &overrides.ranges {
            replay.ranges.insert(launch, recording.launch(launch)?.merged_range(range)?);
        }
        if replay.running().next().is_none() {
            return self.no_op();
        }
        // SAFETY: the handle is of the recording's own mechanism.
        let served = unsafe {
            match &recording.0.mechanism {
                Mechanism::RecordableQueue(queue) => queue.replay(self, recording.as_raw(), &replay),
                Mechanism::CommandBuffer(buffer) => buffer.replay(self, recording.as_raw(), &replay),
            }
        }?;
        match (served, &recording.0.mechanism) {
            (Some(event), _) => Ok(event),
            (None, Mechanism::RecordableQueue(_)) => {
                self.replay(&self.context().recorder(&recording.0.device)?.copy(&replay)?)
            }
            (None, Mechanism::CommandBuffer(_)) => {
                let copy = Recorder::on(self.without_wait_list())?.copy(&replay)?;
                let event = self.replay(&copy)?;
                let mut copies = lock(&recording.0.copies);
                let ended = copies.iter().take_while(|copy| copy.is_idle()).count();
                let ended: Vec<_> = copies.drain(..ended).collect();
                copies.push_back(copy);
                // The lock is released first, because freeing calls the driver, which may run a callback.
                drop(copies);
                drop(ended);
                Ok(event)
            }
        }
    }
}
