//! Records launches with `cl_qcom_recordable_queues`. `recording.rs` replays them.

use std::fmt;
use std::ptr::{null, null_mut};

use super::captured_arg::CapturedArg;
use super::recording::{RecordedLaunch, Recording};
use crate::raw::sys::*;
use crate::safe::argument::{Args, Same};
use crate::safe::base::{Api, Owned, QueueFlags, Result};
use crate::safe::command::{EventArgs, Queue};
use crate::safe::device::{Capability, Context, Device};
use crate::safe::program::{Kernel, NdRange};

/// Captures launches without running them, to make a [`Recording`].
///
/// # Examples
/// ```
/// use clrig::Overrides;
///
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// // SAFETY: the kernel runs over as many work-items as its buffer has elements.
/// let program = unsafe { context.build("kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }") }?;
/// let buffer = context.buffer_from(&[0, 0])?;
///
/// let mut recorder = context.recorder(context.device())?;
/// let launch = recorder.launch(&program.kernel("add")?, 2, (&buffer, 1))?;
/// let recording = recorder.finish()?;
///
/// queue.replay(&recording)?;
/// queue.replay_with(&recording, &Overrides::new().arg(launch, 1, 10))?;
/// assert_eq!(queue.read(&buffer)?, [11, 11]);
/// # Ok::<(), clrig::Error>(())
/// ```
pub struct Recorder {
    object: Owned,
    queue: Queue,
    launches: Vec<RecordedLaunch>,
}

impl Context {
    /// Starts a recording for one of the context's devices.
    ///
    /// # Errors
    /// Fails if the device lacks [`Capability::Recording`], or is not one of the context's.
    #[doc(alias = "clNewRecordingQCOM")]
    #[track_caller]
    pub fn recorder(&self, device: &Device) -> Result<Recorder> {
        device.require(Capability::Recording)?;
        let queue = self.create_queue(device, QueueFlags::from_bits_retain(CL_QUEUE_RECORDABLE_QCOM), &[])?;
        // SAFETY: the queue is live.
        let object = unsafe {
            Owned::create(self.api(), Api::release_recording, |api, status| api.new_recording(queue.as_raw(), status))
        }?;
        Ok(Recorder { object, queue, launches: Vec::new() })
    }
}

impl Recorder {
    /// Records the launch that [`Queue::launch`] would start, and returns its number, by which
    /// [`Overrides`](crate::Overrides) refer to it. The recording keeps the arguments alive.
    ///
    /// # Errors
    /// Fails for the kernels, ranges and arguments that `Queue::launch` refuses. The driver also refuses more launches
    /// than [`Device::max_recorded_launches`].
    #[track_caller]
    pub fn launch(
        &mut self,
        kernel: &Kernel,
        range: impl Into<NdRange>,
        args: impl Same<As: Args<impl Sized>>,
    ) -> Result<usize> {
        let (range, tuple) = (range.into(), args.same());
        let args = tuple.as_list();
        let prepared = kernel.prepare(&self.queue, &range, args.as_ref(), drop)?;
        let indirect = prepared.indirect.clone();
        let captured = args.as_ref().iter().enumerate().map(|(index, arg)| CapturedArg::new(kernel, index, *arg));
        let args = captured.collect::<Result<_>>()?;
        if !range.is_empty() {
            let events = EventArgs { count: 0, waits: null(), event: null_mut() };
            // SAFETY: the queue only records, so no memory is touched yet.
            unsafe { self.queue.api().status(|api| prepared.enqueue(api, self.queue.as_raw(), events)) }?;
        }
        let dispatch = self.launches.last().map_or(0, |last| last.dispatch + cl_uint::from(!last.range.is_empty()));
        self.launches.push(RecordedLaunch { kernel: kernel.clone(), range, args, indirect, dispatch });
        Ok(self.launches.len() - 1)
    }

    /// Ends the recording, which can then be [replayed](Queue::replay).
    ///
    /// # Errors
    /// Fails with [`Error::Call`](crate::Error::Call) if the driver refuses to end it.
    #[doc(alias = "clEndRecordingQCOM")]
    #[track_caller]
    pub fn finish(self) -> Result<Recording> {
        // SAFETY: the recording is live.
        unsafe { self.queue.api().status(|api| api.end_recording(self.object.raw())) }?;
        Ok(Recording::new(self.object, self.queue, self.launches))
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("launches", &self.launches.len()).finish_non_exhaustive()
    }
}
