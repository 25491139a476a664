//! The entry points of `cl_khr_command_buffer`, in its revision 0.9.8.
//!
//! Most functions that record a command are served by the method of its enqueued form, whose rules they share.

use clrig::raw::sys::*;

use crate::api::decode::{Answer, Events, In, Properties, pairs};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Rejection, require};
use crate::core::object::{Action, CommandBuffer, Queue, Recording};
use crate::core::run::{Job, Session};

/// The flags that further extensions define.
const LAYERED_FLAGS: cl_command_buffer_flags_khr =
    CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;

impl ObjectTable {
    /// Finds the queue in a list. Without `cl_khr_command_buffer_multi_device`, a list of any other length than one
    /// gives `CL_INVALID_VALUE`.
    fn only_queue(&self, queues: In<Handle>) -> ClResult<Id<Queue>> {
        require!(queues.count() <= 1, CL_INVALID_VALUE, "`num_queues` is {}, and must be 1", queues.count());
        self.find(queues.required_list()?[0], "queues")
    }
}

impl Session<'_> {
    pub fn create_command_buffer(
        &mut self,
        queues: In<Handle>,
        properties: Properties<cl_command_buffer_properties_khr>,
    ) -> ClResult<Handle> {
        let id = self.objects.only_queue(queues)?;
        // A list that is not valid gives `CL_INVALID_VALUE`, and one that the device lacks `CL_INVALID_PROPERTY`.
        let properties = properties.list(CL_INVALID_VALUE)?;
        for (name, flags) in pairs(&properties) {
            let is_known = name == CL_COMMAND_BUFFER_FLAGS_KHR;
            require!(is_known, CL_INVALID_VALUE, "`properties` has {name:#x}, which no command buffer takes");
            let unknown = flags & !LAYERED_FLAGS;
            require!(unknown == 0, CL_INVALID_VALUE, "the flags are {flags:#x}, in which {unknown:#x} has no meaning");
            if flags != 0 {
                let what = "command buffers that are mutable, in simultaneous use or on several devices";
                return Err(Rejection::unsupported(CL_INVALID_PROPERTY, what));
            }
        }
        let queue = &self.objects[id];
        let (recording, holds) = (Recording::new(queue, queue.placement().after_all), [queue.context.0, id.0]);
        Ok(self.create(CommandBuffer { recording, queue: id, properties, latest: None }, &holds))
    }

    pub fn finalize_command_buffer(&mut self, buffer: Handle) -> ClResult {
        let id = self.objects.find::<CommandBuffer>(buffer, "command_buffer")?;
        let was_open = std::mem::take(&mut self.objects[id].recording.is_open);
        require!(was_open, CL_INVALID_OPERATION, "{} has already been finalized", self.objects.label(id));
        Ok(())
    }

    pub fn command_barrier_with_wait_list(&mut self, queue: Handle, events: Events) -> ClResult {
        let step = self.submission(queue, events)?.step.expect("the function only records");
        self.record(step, Action::Barrier, None);
        Ok(())
    }

    pub fn enqueue_command_buffer(&mut self, queues: In<Handle>, buffer: Handle, events: Events) -> ClResult {
        let id = self.objects.find::<CommandBuffer>(buffer, "command_buffer")?;
        let (CommandBuffer { recording, queue: own, latest, .. }, label) = (&self.objects[id], self.objects.label(id));
        require!(!recording.is_open, CL_INVALID_OPERATION, "{label} has not been finalized");
        // Another queue may take the place of the command buffer's own, if it has the same context and the same device.
        let queue = if queues.optional_list()?.is_empty() { *own } else { self.objects.only_queue(queues)? };
        let (Queue { context, device, .. }, queue_label) = (&self.objects[queue], self.objects.label(queue));
        self.objects.require_context(queue, *context, recording.context, "queues")?;
        require!(*device == recording.device, CL_INVALID_DEVICE, "{queue_label} is not on the device of {label}");
        let is_ordinary = !self.objects[queue].is_recordable();
        require!(is_ordinary, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, "{queue_label} has CL_QUEUE_RECORDABLE_QCOM");
        let submission = self.submission_to(queue, events)?;
        let steps = self.check_steps(&submission, &recording.steps, |index| format!("command {index} of {label}"))?;
        let (begin, is_in_order) =
            (Job::BeginReplay(latest.clone().map(|latest| (label, latest))), recording.is_in_order);
        self.objects[id].latest = Some(self.replay(submission, begin, steps, is_in_order)?);
        Ok(())
    }

    pub fn get_command_buffer_info(
        &mut self,
        buffer: Handle,
        name: cl_command_buffer_info_khr,
        answer: Answer,
    ) -> ClResult {
        let id = self.objects.find::<CommandBuffer>(buffer, "command_buffer")?;
        let CommandBuffer { queue, recording: Recording { context, is_open, .. }, .. } = self.objects[id];
        match name {
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => answer.count(1),
            CL_COMMAND_BUFFER_QUEUES_KHR => answer.handle(self.objects.lend(queue)),
            CL_COMMAND_BUFFER_CONTEXT_KHR => answer.handle(self.objects.lend(context)),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => answer.value(self.objects.reference_count(id)),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => answer.list(&self.objects[id].properties),
            CL_COMMAND_BUFFER_STATE_KHR if is_open => answer.value(CL_COMMAND_BUFFER_STATE_RECORDING_KHR),
            CL_COMMAND_BUFFER_STATE_KHR => answer.value(CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR),
            _ => answer.unknown(),
        }
    }
}
