//! Records launches with `cl_qcom_recordable_queues` or `cl_khr_command_buffer`. `recording.rs` ends and replays them.

use std::fmt;
use std::ptr::{null, null_mut};

use super::captured_arg::CapturedArg;
use super::recorded_launch::RecordedLaunch;
use crate::raw::sys::*;
use crate::safe::argument::{Args, Same};
use crate::safe::base::{Api, Owned, QueueFlags, Result};
use crate::safe::command::{EventArgs, Queue};
use crate::safe::device::{Capability, Context, Device};
use crate::safe::program::{Kernel, NdRange};

/// Captures launches without running them, to make a [`Recording`](crate::Recording).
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
    pub(super) object: Owned,
    pub(super) queue: Queue,
    pub(super) launches: Vec<RecordedLaunch>,
    /// In a command buffer, the latest launch. The next one waits for it, since the queue may be out of order.
    sync_point: Option<cl_sync_point_khr>,
}

impl Context {
    /// Starts a recording for one of the context's devices.
    ///
    /// # Errors
    /// Fails if the device lacks [`Capability::Recording`], or is not one of the context's.
    #[doc(alias = "clNewRecordingQCOM", alias = "clCreateCommandBufferKHR")]
    #[track_caller]
    pub fn recorder(&self, device: &Device) -> Result<Recorder> {
        device.require(Capability::Recording)?;
        let flags = match device.records_to_command_buffers()? {
            true => device.info(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR)?,
            false => CL_QUEUE_RECORDABLE_QCOM,
        };
        Recorder::on(self.create_queue(device, QueueFlags::from_bits_retain(flags), &[])?)
    }
}

impl Queue {
    pub(super) fn is_recordable(&self) -> bool {
        self.flags().bits() & CL_QUEUE_RECORDABLE_QCOM != 0
    }
}

impl Recorder {
    /// Starts a recording of Qualcomm's on a recordable queue, and a command buffer on any other.
    #[track_caller]
    pub(super) fn on(queue: Queue) -> Result<Self> {
        let (api, raw) = (queue.api(), queue.as_raw());
        // SAFETY: the queue is live.
        let object = unsafe {
            match queue.is_recordable() {
                true => Owned::create(api, Api::release_recording, |api, status| api.new_recording(raw, status)),
                false => Owned::create(api, Api::release_command_buffer, |api, status| {
                    api.create_command_buffer(1, &raw, null(), status)
                }),
            }
        }?;
        Ok(Self { object, queue, launches: Vec::new(), sync_point: None })
    }

    /// Records the launch that [`Queue::launch`] would start, and returns its number, by which
    /// [`Overrides`](crate::Overrides) refer to it. The recording keeps the arguments alive.
    ///
    /// # Errors
    /// Fails for the kernels, ranges and arguments that `Queue::launch` refuses. The driver also refuses more launches
    /// than [`Device::max_recorded_launches`].
    #[doc(alias = "clCommandNDRangeKernelKHR")]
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
            let (events, mut own) = (EventArgs { count: 0, waits: null(), event: null_mut() }, 0);
            // SAFETY: the launch is only recorded, so no memory is touched yet.
            self.queue.api().status(|api| unsafe {
                match self.queue.is_recordable() {
                    true => prepared.enqueue(api, self.queue.as_raw(), events),
                    false => prepared.record(api, self.object.raw(), self.sync_point.as_slice(), &mut own),
                }
            })?;
            self.sync_point = Some(own);
        }
        let dispatch = self.launches.last().map_or(0, |last| last.dispatch + cl_uint::from(!last.range.is_empty()));
        self.launches.push(RecordedLaunch { kernel: kernel.clone(), range, args, indirect, dispatch });
        Ok(self.launches.len() - 1)
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("launches", &self.launches.len()).finish_non_exhaustive()
    }
}
