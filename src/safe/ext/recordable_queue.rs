//! Replays a recording of `cl_qcom_recordable_queues`, whose driver applies the overrides itself.

use std::collections::BTreeSet;
use std::ptr::null;
use std::sync::Mutex;

use super::captured_arg::CapturedArg;
use super::recorded_launch::Replay;
use crate::raw::sys::*;
use crate::safe::base::{Api, Reply, Result, array, lock};
use crate::safe::command::{Event, EventArgs, Queue};
use crate::safe::program::NdRange;

pub(super) struct RecordableQueue {
    _queue: Queue,
    /// Everything that any replay has overridden. The driver keeps an overridden argument for later replays, and may
    /// keep an overridden range too. So each later replay sends these again, with the recorded value unless it has an
    /// override of its own.
    overridden: Mutex<Overridden>,
}

#[derive(Default)]
struct Overridden {
    /// Each entry is the number of a launch and the index of one of its arguments.
    args: BTreeSet<(usize, usize)>,
    /// Each entry is the number of a launch.
    ranges: BTreeSet<usize>,
}

impl RecordableQueue {
    pub fn new(queue: Queue) -> Self {
        Self { _queue: queue, overridden: Mutex::default() }
    }

    /// Enqueues the replay, or returns `None` if it empties or fills a range, since the driver can neither skip a
    /// launch nor add one.
    ///
    /// # Safety
    /// `recording` is the live recording of the replay's launches.
    #[inline]
    #[track_caller]
    pub unsafe fn replay(&self, queue: &Queue, recording: cl_recording_qcom, replay: &Replay) -> Result<Option<Event>> {
        let Replay { launches, args, ranges } = replay;
        let is_recorded = |launch: usize| !launches[launch].range.is_empty();
        if ranges.iter().any(|(&launch, range)| range.is_empty() == is_recorded(launch)) {
            return Ok(None);
        }
        let accesses = replay.accesses(queue)?;
        // SAFETY: the lists point into checked values that outlive the call, and `accesses` covers the memory in them.
        let event = unsafe {
            queue.enqueue(&accesses, |api, events| {
                let mut overridden = lock(&self.overridden);
                let mut lists = OverrideLists::default();
                overridden.args.extend(args.keys().filter(|&&(launch, _)| is_recorded(launch)));
                overridden.ranges.extend(ranges.keys().filter(|&&launch| is_recorded(launch)));
                for &(launch, index) in &overridden.args {
                    lists.add_arg(launches[launch].dispatch, index as cl_uint, replay.arg(launch, index));
                }
                for &launch in &overridden.ranges {
                    lists.add_range(launches[launch].dispatch, replay.range(launch));
                }
                lists.enqueue(api, queue.as_raw(), recording, events)
            })
        };
        event.map(Some)
    }
}

/// The overrides in the arrays that the C functions take. The entries point into the values that they were made from.
#[derive(Default)]
struct OverrideLists {
    args: Vec<cl_array_arg_qcom>,
    svm: Vec<cl_array_arg_qcom>,
    offsets: Vec<cl_offset_qcom>,
    global: Vec<cl_workgroup_qcom>,
    local: Vec<cl_workgroup_qcom>,
}

impl OverrideLists {
    fn add_arg(&mut self, dispatch_index: cl_uint, arg_index: cl_uint, arg: &CapturedArg) {
        let list = if arg.is_svm() { &mut self.svm } else { &mut self.args };
        list.push(arg.as_override(dispatch_index, arg_index));
    }

    fn add_range(&mut self, dispatch_index: cl_uint, range: &NdRange) {
        let size = |size: &[usize]| cl_workgroup_qcom { dispatch_index, workgroup_size: size.as_ptr() };
        self.offsets
            .push(cl_offset_qcom { dispatch_index, offsets: range.offset.map_or([0; 3], |offset| offset.origin()) });
        self.global.push(size(range.global.as_slice()));
        self.local.extend(range.local.as_ref().map(|local| size(local.as_slice())));
    }

    /// # Safety
    /// The handles are live, and so is all that the lists point to.
    #[rustfmt::skip]
    unsafe fn enqueue(
        &self, api: &Api, queue: cl_command_queue, recording: cl_recording_qcom, e: EventArgs,
    ) -> Reply<cl_int> {
        let Self { args, svm, offsets, global, local } = self;
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            if svm.is_empty() {
                api.enqueue_recording(
                    queue, recording, args.len(), array(args).1, offsets.len(), array(offsets).1,
                    global.len(), array(global).1, local.len(), array(local).1, e.count, e.waits, e.event,
                )
            } else {
                api.enqueue_recording_svm(
                    queue, recording, args.len(), array(args).1, svm.len(), svm.as_ptr(),
                    offsets.len(), array(offsets).1, global.len(), array(global).1, local.len(), array(local).1,
                    0, null(), e.count, e.waits, e.event,
                )
            }
        }
    }
}
