//! Replays the launches that `recorder.rs` recorded with `cl_qcom_recordable_queues`, with other arguments or ranges if
//! need be.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ptr::null;
use std::sync::{Arc, Mutex};

use super::captured_arg::CapturedArg;
use crate::raw::sys::*;
use crate::safe::argument::{Arg, AsArg, Same, boxed};
use crate::safe::base::{Api, Error, Owned, Reply, Result, array, identified_by_handle, lock, user_site};
use crate::safe::command::{Event, EventArgs, Queue};
use crate::safe::memory::Storage;
use crate::safe::program::{Kernel, NdRange};

/// Launches that a [`Recorder`](crate::Recorder) captured, which a queue can [replay](Queue::replay) in one call.
#[derive(Clone)]
pub struct Recording(Arc<RecordingInner>);

struct RecordingInner {
    object: Owned,
    queue: Queue,
    launches: Vec<RecordedLaunch>,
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

identified_by_handle!(Recording);

pub(super) struct RecordedLaunch {
    pub kernel: Kernel,
    pub range: NdRange,
    pub args: Vec<CapturedArg>,
    pub indirect: Vec<Storage>,
    /// The number by which the driver knows the launch. If the range is empty, the driver has not been given the
    /// launch, and this is the number of the next one that it has.
    pub dispatch: cl_uint,
}

/// The arguments and ranges that differ in one replay from what was recorded. They do not carry over to the next
/// replay.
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

impl Recording {
    pub(super) fn new(object: Owned, queue: Queue, launches: Vec<RecordedLaunch>) -> Self {
        Self(Arc::new(RecordingInner { object, queue, launches, overridden: Mutex::default() }))
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    pub fn as_raw(&self) -> cl_recording_qcom {
        self.0.object.raw()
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

impl RecordedLaunch {
    #[track_caller]
    fn checked_arg(&self, index: usize, arg: &dyn Arg) -> Result<CapturedArg> {
        if index >= self.args.len() {
            let reason = format!("kernel `{}` has no argument {index}", self.kernel.name());
            return Err(Error::invalid(CL_INVALID_ARG_INDEX, reason));
        }
        CapturedArg::new(&self.kernel, index, arg)
    }

    /// Returns the `new` range with the parts that it lacks taken from the recorded one.
    #[track_caller]
    fn merged_range(&self, new: &NdRange) -> Result<NdRange> {
        let recorded = self.range;
        let _site = user_site().enter();
        let invalid = |code, what| Err(Error::invalid(code, format!("{new:?} {what} the recorded {recorded:?}")));
        if new.checked_dimensions()? != recorded.checked_dimensions()? {
            return invalid(CL_INVALID_WORK_DIMENSION, "differs in its dimensions from");
        }
        if new.local.is_some() && recorded.local.is_none() {
            return invalid(CL_INVALID_WORK_GROUP_SIZE, "has a local size, unlike");
        }
        let merged =
            NdRange { global: new.global, local: new.local.or(recorded.local), offset: new.offset.or(recorded.offset) };
        merged.checked_dimensions().map(|_| merged)
    }
}

impl Queue {
    /// Starts the recording's launches, in their order, as one command.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the recording belongs to another context, or if a launch does not fit in the
    /// local memory of the queue's device. It can also be [refused like any command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueRecordingQCOM")]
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
        self.context().require_same(recording.0.queue.context(), "the recording")?;
        let (mut args, mut ranges) = (BTreeMap::new(), BTreeMap::new());
        for (&(launch, index), arg) in &overrides.args {
            args.insert((launch, index), recording.launch(launch)?.checked_arg(index, &**arg)?);
        }
        for (&launch, range) in &overrides.ranges {
            ranges.insert(launch, recording.launch(launch)?.merged_range(range)?);
        }
        let launches = &recording.0.launches;
        let arg = |launch: usize, index: usize| args.get(&(launch, index)).unwrap_or(&launches[launch].args[index]);
        let range = |launch: usize| ranges.get(&launch).unwrap_or(&launches[launch].range);
        let running = || (0..launches.len()).filter(|&launch| !range(launch).is_empty());
        let args_of = |launch: usize| (0..launches[launch].args.len()).map(move |index| arg(launch, index));

        if running().next().is_none() {
            return self.no_op();
        }
        if ranges.iter().any(|(&launch, range)| range.is_empty() != launches[launch].range.is_empty()) {
            // The driver can neither skip a launch nor add one, so the launches that do run are recorded anew.
            let mut recorder = self.context().recorder(recording.0.queue.device())?;
            for launch in running() {
                let args: Vec<_> = args_of(launch).map(|arg| arg as &dyn Arg).collect();
                let kernel = launches[launch].kernel.anew(launches[launch].indirect.clone())?;
                recorder.launch(&kernel, *range(launch), &args[..])?;
            }
            return self.replay(&recorder.finish()?);
        }

        let mut accesses = Vec::new();
        for number in running() {
            let (launch, local_sizes) = (&launches[number], args_of(number).map(CapturedArg::local_size));
            launch.kernel.require_local_memory(self.device(), local_sizes.fold(0, usize::saturating_add))?;
            accesses.extend(launch.indirect.iter().map(|storage| storage.access(true)));
            accesses.extend(args_of(number).filter_map(CapturedArg::access));
        }
        let is_recorded = |launch: usize| !launches[launch].range.is_empty();
        // SAFETY: the lists point into checked values that outlive the call, and `accesses` covers the memory in them.
        unsafe {
            self.enqueue(&accesses, |api, events| {
                let mut overridden = lock(&recording.0.overridden);
                let mut lists = OverrideLists::default();
                overridden.args.extend(args.keys().filter(|&&(launch, _)| is_recorded(launch)));
                overridden.ranges.extend(ranges.keys().filter(|&&launch| is_recorded(launch)));
                for &(launch, index) in &overridden.args {
                    lists.add_arg(launches[launch].dispatch, index as cl_uint, arg(launch, index));
                }
                for &launch in &overridden.ranges {
                    lists.add_range(launches[launch].dispatch, range(launch));
                }
                lists.enqueue(api, self.as_raw(), recording.as_raw(), events)
            })
        }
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
    unsafe fn enqueue(&self, api: &Api, queue: cl_command_queue, recording: cl_recording_qcom, e: EventArgs) -> Reply<cl_int> {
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
                    queue, recording, args.len(), array(args).1, svm.len(), svm.as_ptr(), offsets.len(), array(offsets).1,
                    global.len(), array(global).1, local.len(), array(local).1, 0, null(), e.count, e.waits, e.event,
                )
            }
        }
    }
}
