//! The entry points of `cl_qcom_recordable_queues`, which records launches and replays them with one call.
//!
//! The extension has no public specification, so the rules and error codes here are the simulator's choice.
//! `docs/reference/extensions.md` lists them.

use std::borrow::Cow;

use clrig::raw::sys::*;

use crate::api::decode::{Bytes, Events, In, Pointer};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, rejection, require};
use crate::core::object::{Kernel, MOST_LAUNCHES, Queue, Recording, WorkSizes};
use crate::core::run::{Job, Session};

/// The launches of one replay. A kernel is copied only if an argument or its execution info is overridden.
struct Replay<'a>(Vec<(Cow<'a, Kernel>, WorkSizes)>);

impl<'a> Replay<'a> {
    /// Gives the launch that an override names. An index past the last launch gives `CL_INVALID_VALUE`.
    fn launch(&mut self, index: cl_uint) -> ClResult<&mut (Cow<'a, Kernel>, WorkSizes)> {
        let count = self.0.len();
        self.0.get_mut(index as usize).ok_or_else(|| {
            rejection!(
                CL_INVALID_VALUE,
                "a `dispatch_index` is {index}, but the recording has {count} launches, counted from 0"
            )
        })
    }

    /// Reads an override of a global or local size. It gives the launch's sizes, for the caller to change, and the new
    /// size, which is `None` if the host passed null.
    fn sizes(&mut self, given: cl_workgroup_qcom) -> ClResult<(&mut WorkSizes, Option<[usize; 3]>)> {
        let (_, extent) = self.launch(given.dispatch_index)?;
        // SAFETY: the host must give one size for each dimension of the launch, or null.
        let sizes = unsafe { In::new((given.workgroup_size, extent.dimensions as usize, &["", ""])) }.axes(1);
        Ok((extent, sizes))
    }
}

impl ObjectTable {
    /// Gives the queue's latest recording, if that still exists and has not been ended.
    fn open_recording(&mut self, queue: Id<Queue>) -> Option<&mut Recording> {
        let latest = self[queue].recording?;
        self.get_mut::<Recording>(latest).filter(|recording| recording.is_open)
    }

    /// Adds a launch, which the caller has checked, to the queue's open recording.
    pub fn record(&mut self, queue: Id<Queue>, kernel: Id<Kernel>, extent: WorkSizes, events: Events) -> ClResult {
        // A recorded launch is not a command, so it can neither wait for events nor give one.
        let is_plain = events.list.count() == 0 && events.list.is_null() && events.event.is_null();
        require!(is_plain, CL_INVALID_OPERATION, "a launch that is being recorded can have no wait list and no event");
        let (kernel, label) = (self[kernel].clone(), self.label(queue));
        let recording = (self.open_recording(queue))
            .ok_or_else(|| rejection!(CL_INVALID_OPERATION, "{label} is recordable, but has no open recording"))?;
        require!(
            recording.launches.len() < MOST_LAUNCHES,
            CL_OUT_OF_RESOURCES,
            "the recording already has {MOST_LAUNCHES} launches (CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE)"
        );
        recording.launches.push((kernel, extent));
        Ok(())
    }
}

impl Session<'_> {
    /// Opens a recording. The queue must be recordable, and can have only one open recording at a time.
    pub fn new_recording(&mut self, queue: Handle) -> ClResult<Handle> {
        let queue = self.objects.find::<Queue>(queue, "command_queue")?;
        let (Queue { context, device, .. }, label) = (&self.objects[queue], self.objects.label(queue));
        let (context, device, call) = (*context, *device, self.call);
        let is_recordable = self.objects[queue].is_recordable();
        require!(is_recordable, CL_INVALID_COMMAND_QUEUE, "{label} lacks CL_QUEUE_RECORDABLE_QCOM");
        let is_idle = self.objects.open_recording(queue).is_none();
        require!(is_idle, CL_INVALID_OPERATION, "{label} has a recording that is not ended");
        let id =
            self.objects.insert(Recording { context, device, launches: Vec::new(), is_open: true }, &[context.0], call);
        self.objects[queue].recording = Some(id.0);
        Ok(self.objects.handle(id))
    }

    pub fn end_recording(&mut self, recording: Handle) -> ClResult {
        let id = self.objects.find::<Recording>(recording, "recording")?;
        let was_open = std::mem::take(&mut self.objects[id].is_open);
        require!(was_open, CL_INVALID_OPERATION, "{} has already been ended", self.objects.label(id));
        Ok(())
    }

    pub fn enqueue_recording(
        &mut self,
        queue: Handle,
        recording: Handle,
        arguments: In<cl_array_arg_qcom>,
        offsets: In<cl_offset_qcom>,
        globals: In<cl_workgroup_qcom>,
        locals: In<cl_workgroup_qcom>,
        events: Events,
    ) -> ClResult {
        self.enqueue_recording_svm(queue, recording, arguments, In::NULL, offsets, globals, locals, In::NULL, events)
    }

    /// Replays a recording as one command, with the host's overrides applied to its launches.
    pub fn enqueue_recording_svm(
        &mut self,
        queue: Handle,
        recording: Handle,
        arguments: In<cl_array_arg_qcom>,
        svm_arguments: In<cl_array_arg_qcom>,
        offsets: In<cl_offset_qcom>,
        globals: In<cl_workgroup_qcom>,
        locals: In<cl_workgroup_qcom>,
        infos: In<cl_array_kernel_exec_info_qcom>,
        events: Events,
    ) -> ClResult {
        let submission = self.submission(queue, events)?;
        let id = self.objects.find::<Recording>(recording, "recording")?;
        let (&Recording { context, device, ref launches, is_open }, label) =
            (&self.objects[id], self.objects.label(id));
        self.objects.require_context(id, context, submission.context, "recording")?;
        // A recording can be replayed only after its end, and only on the device that its launches were checked for.
        require!(!is_open, CL_INVALID_OPERATION, "{label} has not been ended");
        let is_same_device = device == self.objects[submission.queue].device;
        require!(is_same_device, CL_INVALID_COMMAND_QUEUE, "{label} was made for another device");

        let mut replay = Replay(launches.iter().map(|(kernel, extent)| (Cow::Borrowed(kernel), *extent)).collect());
        for given in arguments.long_list()? {
            let kernel = replay.launch(given.dispatch_index)?.0.to_mut();
            // SAFETY: the two fields are what `clSetKernelArg` takes.
            let value = unsafe { Bytes::new(given.arg_value, given.arg_size) };
            let setting = self.objects.argument_value(kernel, given.arg_index, value)?;
            kernel.arguments[given.arg_index as usize] = Some(setting.into());
        }
        for given in svm_arguments.long_list()? {
            let kernel = replay.launch(given.dispatch_index)?.0.to_mut();
            let setting = self.svm_value(kernel, given.arg_index, Pointer::new(given.arg_value))?;
            kernel.arguments[given.arg_index as usize] = Some(setting.into());
        }
        for given in infos.long_list()? {
            let kernel = replay.launch(given.dispatch_index)?.0.to_mut();
            // SAFETY: the two fields are what `clSetKernelExecInfo` takes.
            let value = unsafe { Bytes::new(given.param_value, given.param_value_size) };
            kernel.indirect = self.indirect_after(kernel, given.param_name, value)?;
        }
        for given in offsets.long_list()? {
            let (_, extent) = replay.launch(given.dispatch_index)?;
            let axes = ..extent.dimensions as usize;
            extent.offset[axes].copy_from_slice(&given.offsets[axes]);
        }
        for given in globals.long_list()? {
            let (extent, sizes) = replay.sizes(given)?;
            extent.global =
                sizes.ok_or_else(|| rejection!(CL_INVALID_GLOBAL_WORK_SIZE, "a `workgroup_size` is null"))?;
        }
        for given in locals.long_list()? {
            let (extent, sizes) = replay.sizes(given)?;
            extent.local = sizes;
        }
        // Each launch is checked again, because an override may have made it wrong, or an argument may have been
        // released.
        let dispatches = replay.0.iter().enumerate().map(|(index, (kernel, extent))| {
            let dispatch = self.dispatch(kernel, device, *extent);
            dispatch.map_err(|rejection| rejection.concerning(&format!("launch {index} of the recording")))
        });
        let job = Job::Launch(dispatches.collect::<ClResult<_>>()?);
        // Overridden arguments and execution info stay for later replays, which programs rely on. They are stored only
        // now, so that a rejected replay changes nothing. Overridden sizes and offsets do not stay.
        let changed = replay.0.into_iter().enumerate().filter(|(_, (kernel, _))| matches!(kernel, Cow::Owned(_)));
        for (index, kernel) in changed.map(|(index, (kernel, _))| (index, kernel.into_owned())).collect::<Vec<_>>() {
            self.objects[id].launches[index].0 = kernel;
        }
        self.submit(submission, job, false)
    }
}
