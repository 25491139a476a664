//! The entry points of `cl_qcom_recordable_queues`, which records launches and replays them with one call.
//!
//! The extension has no public specification, so the rules and error codes here are the simulator's choice.
//! `docs/reference/extensions.md` lists them.

use std::borrow::Cow;

use clrig::raw::sys::*;

use crate::api::decode::{Bytes, Events, In, Pointer};
use crate::core::base::{ClResult, Handle, rejection, require};
use crate::core::object::{Action, Kernel, Queue, Recording, Step, WorkSizes};
use crate::core::run::{Job, Session};

/// The steps of one replay. They are copied only if something is overridden.
struct Replay<'a>(Cow<'a, [Step]>);

impl Replay<'_> {
    /// Gives the launch that an override names. An index past the last launch gives `CL_INVALID_VALUE`.
    fn launch(&mut self, index: cl_uint) -> ClResult<(&mut Kernel, &mut WorkSizes)> {
        let count = self.0.len();
        match self.0.to_mut().get_mut(index as usize) {
            Some(Step { action: Action::Launch(kernel, extent), .. }) => Ok((kernel, extent)),
            _ => Err(rejection!(
                CL_INVALID_VALUE,
                "a `dispatch_index` is {index}, but the recording has {count} launches, counted from 0"
            )),
        }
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

impl Session<'_> {
    /// Opens a recording. The queue must be recordable, and can have only one open recording at a time.
    pub fn new_recording(&mut self, queue: Handle) -> ClResult<Handle> {
        let queue = self.objects.find::<Queue>(queue, "command_queue")?;
        let (label, call) = (self.objects.label(queue), self.call);
        let is_recordable = self.objects[queue].is_recordable();
        require!(is_recordable, CL_INVALID_COMMAND_QUEUE, "{label} lacks CL_QUEUE_RECORDABLE_QCOM");
        let is_idle = self.objects.open_recording(queue).is_none();
        require!(is_idle, CL_INVALID_OPERATION, "{label} has a recording that is not ended");
        let (recording, context) = (Recording::new(&self.objects[queue], true), self.objects[queue].context);
        let id = self.objects.insert(recording, &[context.0], call);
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

    /// Replays a recording, with the host's overrides applied to its launches.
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
        let (&Recording { context, device, ref steps, is_open, .. }, label) =
            (&self.objects[id], self.objects.label(id));
        self.objects.require_context(id, context, submission.context, "recording")?;
        // A recording can be replayed only after its end, and only on the device that its launches were checked for.
        require!(!is_open, CL_INVALID_OPERATION, "{label} has not been ended");
        let is_same_device = device == self.objects[submission.queue].device;
        require!(is_same_device, CL_INVALID_COMMAND_QUEUE, "{label} was made for another device");

        let mut replay = Replay(Cow::Borrowed(steps));
        for given in arguments.long_list()? {
            let kernel = replay.launch(given.dispatch_index)?.0;
            // SAFETY: the two fields are what `clSetKernelArg` takes.
            let value = unsafe { Bytes::new(given.arg_value, given.arg_size) };
            let setting = self.argument_value(kernel, given.arg_index, value)?;
            kernel.arguments[given.arg_index as usize] = Some(setting.into());
        }
        for given in svm_arguments.long_list()? {
            let kernel = replay.launch(given.dispatch_index)?.0;
            let setting = self.svm_value(kernel, given.arg_index, Pointer::new(given.arg_value))?;
            kernel.arguments[given.arg_index as usize] = Some(setting.into());
        }
        for given in infos.long_list()? {
            let kernel = replay.launch(given.dispatch_index)?.0;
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
        let checked = self.check_steps(&submission, &replay.0, |index| format!("launch {index} of the recording"))?;
        // Overridden arguments and execution info stay for later replays, which programs rely on. They are stored only
        // now, so that a rejected replay changes nothing. Overridden sizes and offsets do not stay.
        if let Cow::Owned(overridden) = replay.0 {
            for (step, new) in self.objects[id].steps.iter_mut().zip(overridden) {
                if let (Action::Launch(kernel, _), Action::Launch(new, _)) = (&mut step.action, new.action) {
                    *kernel = new;
                }
            }
        }
        self.replay(submission, Job::BeginReplay(None), checked, true).map(drop)
    }
}
