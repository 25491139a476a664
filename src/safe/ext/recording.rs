//! Replays the launches that `recorder.rs` recorded with `cl_qcom_recordable_queues`, with other arguments or ranges if
//! need be.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ptr::null;
use std::sync::{Arc, Mutex};

use crate::raw::sys::*;
use crate::safe::argument::{Arg, AsArg, Same, boxed};
use crate::safe::base::{Api, Error, Handle, Owned, Reply, Result, array, identified_by_handle, lock};
use crate::safe::command::{Event, EventArgs, Queue};
use crate::safe::image::Sampler;
use crate::safe::memory::Storage;
use crate::safe::program::{ArgKind, Kernel, NdRange};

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
}

/// An argument that has been checked, and that keeps what it refers to alive.
pub(super) struct CapturedArg {
    value: CapturedValue,
    /// The memory that the argument refers to, and whether the kernel may write it.
    memory: Option<(Storage, bool)>,
    _sampler: Option<Sampler>,
}

enum CapturedValue {
    Plain(Vec<u8>),
    Local(usize),
    Object(Handle),
    Svm(Handle),
}

impl CapturedArg {
    pub fn new(kernel: &Kernel, index: usize, arg: &dyn Arg) -> Result<Self> {
        let argument = arg.value().0;
        let writes = kernel.check(index, &argument)?.is_some_and(|access| access.range.writes);
        let captured = |value| Self { value, memory: None, _sampler: None };
        Ok(match argument {
            ArgKind::Plain(bytes, _) => captured(CapturedValue::Plain(bytes.into())),
            ArgKind::Local(size, _) => captured(CapturedValue::Local(size)),
            ArgKind::Null(_) => captured(CapturedValue::Object(Handle(std::ptr::null_mut()))),
            ArgKind::Sampler(sampler) => {
                Self { _sampler: Some(sampler.clone()), ..captured(CapturedValue::Object(Handle(sampler.as_raw()))) }
            }
            ArgKind::Global(storage, _) | ArgKind::Image(storage, _) => {
                let value = if storage.is_svm() { CapturedValue::Svm } else { CapturedValue::Object };
                Self { memory: Some((storage.clone(), writes)), ..captured(value(Handle(storage.raw()))) }
            }
        })
    }

    fn local_size(&self) -> usize {
        if let CapturedValue::Local(size) = self.value { size } else { 0 }
    }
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

    fn launch(&self, number: usize) -> Result<&RecordedLaunch> {
        let count = self.0.launches.len();
        let unknown =
            || Error::invalid(CL_INVALID_VALUE, format!("there is no launch {number} in a recording of {count}"));
        self.0.launches.get(number).ok_or_else(unknown)
    }
}

impl RecordedLaunch {
    fn checked_arg(&self, index: usize, arg: &dyn Arg) -> Result<CapturedArg> {
        if index >= self.args.len() {
            let reason = format!("kernel `{}` has no argument {index}", self.kernel.name());
            return Err(Error::invalid(CL_INVALID_ARG_INDEX, reason));
        }
        CapturedArg::new(&self.kernel, index, arg)
    }

    /// Returns the `new` range with the parts that it lacks taken from the recorded one.
    fn merged_range(&self, new: &NdRange) -> Result<NdRange> {
        let recorded = self.range;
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

        let mut accesses = Vec::new();
        for (number, launch) in launches.iter().enumerate() {
            let local_sizes = (0..launch.args.len()).map(|index| arg(number, index).local_size());
            launch.kernel.require_local_memory(self.device(), local_sizes.fold(0, usize::saturating_add))?;
            accesses.extend(launch.indirect.iter().map(|storage| storage.access(true)));
            accesses.extend(
                (0..launch.args.len())
                    .filter_map(|index| arg(number, index).memory.as_ref())
                    .map(|(storage, writes)| storage.access(*writes)),
            );
        }
        // SAFETY: the lists point into checked values that outlive the call, and `accesses` covers the memory in them.
        unsafe {
            self.enqueue(&accesses, |api, events| {
                let mut overridden = lock(&recording.0.overridden);
                let mut lists = OverrideLists::default();
                overridden.args.extend(args.keys());
                overridden.ranges.extend(ranges.keys());
                for &(launch, index) in &overridden.args {
                    lists.add_arg(launch as cl_uint, index as cl_uint, &arg(launch, index).value);
                }
                for &launch in &overridden.ranges {
                    lists.add_range(launch as cl_uint, ranges.get(&launch).unwrap_or(&launches[launch].range));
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
    fn add_arg(&mut self, dispatch_index: cl_uint, arg_index: cl_uint, value: &CapturedValue) {
        let (list, arg_size, arg_value) = match value {
            CapturedValue::Plain(bytes) => (&mut self.args, bytes.len(), bytes.as_ptr().cast()),
            CapturedValue::Local(size) => (&mut self.args, *size, null()),
            CapturedValue::Object(handle) => (&mut self.args, size_of::<Handle>(), (&raw const *handle).cast()),
            CapturedValue::Svm(address) => (&mut self.svm, 0, address.0.cast_const()),
        };
        list.push(cl_array_arg_qcom { dispatch_index, arg_index, arg_size, arg_value });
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
