//! The entry points for events: user events, waits, polls, callbacks and profiling.

use std::sync::Arc;

use clrig::raw::Entry;
use clrig::raw::simulated::{EVENT_STATUS_KNOWN, EVENT_STATUS_UNOBSERVED};
use clrig::raw::sys::*;

use crate::api::decode::{Answer, In, Pointer, callbacks};
use crate::core::base::{ClResult, Handle, ObjectTable, require};
use crate::core::object::{Context, Event};
use crate::core::order::Command;
use crate::core::run::{Listener, Session};

impl ObjectTable {
    /// Gives the commands behind a list of events. The list must not be empty, and its events must all belong to one
    /// context.
    pub fn event_list(&self, list: In<Handle>) -> ClResult<Vec<Arc<Command>>> {
        let (mut commands, mut first_context) = (Vec::new(), None);
        for handle in list.required_list()? {
            let id = self.find::<Event>(handle, "event_list")?;
            let Event { context, ref command, .. } = self[id];
            self.require_context(id, context, *first_context.get_or_insert(context), "event_list")?;
            commands.push(command.clone());
        }
        Ok(commands)
    }
}

impl Session<'_> {
    pub fn create_user_event(&mut self, context: Handle) -> ClResult<Handle> {
        let (context, call) = (self.objects.find::<Context>(context, "context")?, self.call);
        let command = self.graph.add_user_event(call);
        Ok(self.create(Event { context, queue: None, command }, &[context.0]))
    }

    pub fn set_user_event_status(&mut self, event: Handle, status: cl_int) -> ClResult {
        let id = self.objects.find::<Event>(event, "event")?;
        let (command, label) = (self.objects[id].command.clone(), self.objects.label(id));
        // The host may set the status only of a user event. Any other event gives `CL_INVALID_EVENT`.
        let is_user_event = command.call.entry == Entry::CreateUserEvent;
        require!(is_user_event, CL_INVALID_EVENT, "`event` is {label}, of {command}, and must be a user event");
        // The status must end the event, so it is `CL_COMPLETE`, which is 0, or a negative error code.
        let is_final = status <= CL_COMPLETE;
        require!(is_final, CL_INVALID_VALUE, "`execution_status` is {status}, and must be CL_COMPLETE or negative");
        // The status can be set only once, and a second time gives `CL_INVALID_OPERATION`.
        require!(
            !command.has_ended(),
            CL_INVALID_OPERATION,
            "the status of {label} is already {}, and can be set only once",
            command.status()
        );
        self.set_user_event(&command, status);
        Ok(())
    }

    pub fn wait_for_events(&mut self, list: In<Handle>) -> ClResult {
        let commands = self.objects.event_list(list)?;
        self.wait_for_success(&commands)
    }

    /// Gives a command's status to a host that polls it. A poll is no flush, but a host that keeps asking gets its
    /// answer in the end. Seeing that the command has ended counts as a wait for it.
    pub fn poll(&mut self, command: &Arc<Command>) -> cl_int {
        if command.queue.is_some() && !command.has_ended() {
            let call = self.call;
            self.check_poll(command, call);
            self.run_ready(0);
            self.fail_hopeless_poll(command, call);
        }
        if command.has_ended() {
            self.learn(command.id.into());
            command.queue.into_iter().for_each(|queue| self.hear(queue));
        }
        command.status()
    }

    pub fn get_event_info(&mut self, event: Handle, name: cl_event_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Event>(event, "event")?;
        let Event { context, queue, ref command } = self.objects[id];
        match self.profile().known_query(name) {
            // An event that belongs to no queue, such as a user event, answers with null.
            CL_EVENT_COMMAND_QUEUE => answer.handle(queue.map_or(Handle::NULL, |queue| self.objects.lend(queue))),
            CL_EVENT_CONTEXT => answer.handle(self.objects.lend(context)),
            CL_EVENT_COMMAND_TYPE => answer.value(command_type(command.call.entry)),
            CL_EVENT_COMMAND_EXECUTION_STATUS => answer.value(self.poll(&command.clone())),
            // This query is clrig's own. It lets the safe API see the status without running or waiting for anything.
            EVENT_STATUS_UNOBSERVED => answer.value(command.status()),
            EVENT_STATUS_KNOWN if command.was_learned_before(u64::MAX) => answer.value(command.status()),
            EVENT_STATUS_KNOWN => answer.value(CL_QUEUED),
            CL_EVENT_REFERENCE_COUNT => answer.value(self.objects.reference_count(id)),
            _ => answer.unknown(),
        }
    }

    pub fn set_event_callback(
        &mut self,
        event: Handle,
        status: cl_int,
        notify: EventNotify,
        user_data: Pointer,
    ) -> ClResult {
        let id = self.objects.find::<Event>(event, "event")?;
        // The callback must not be null, and must be for one of the three statuses after `CL_QUEUED`. Either mistake
        // gives `CL_INVALID_VALUE`.
        let notify = callbacks::about_event(notify, event, user_data)?;
        require!(
            matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
            CL_INVALID_VALUE,
            "`command_exec_callback_type` is {status}, and must be CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"
        );
        // The callback receives the event's handle, so the event stays valid until then even if the host releases it.
        self.objects.lend(id);
        let command = self.objects[id].command.clone();
        self.objects.hold(id.0);
        let call = self.call;
        self.callbacks.listen(Listener { event: id.0, command, status, call, notify });
        Ok(())
    }

    pub fn get_event_profiling_info(&mut self, event: Handle, name: cl_profiling_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Event>(event, "event")?;
        let (command, label) = (self.objects[id].command.clone(), self.objects.label(id));
        // Only a command of a queue with profiling has times, so a user event never has. Other events give
        // `CL_PROFILING_INFO_NOT_AVAILABLE`.
        require!(
            self.objects[id].queue.is_some_and(|queue| self.objects[queue].properties & CL_QUEUE_PROFILING_ENABLE != 0),
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "{label} is not from a queue with CL_QUEUE_PROFILING_ENABLE"
        );
        let stage = match self.profile().known_query(name) {
            CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
            CL_PROFILING_COMMAND_START => CL_RUNNING,
            // The two times differ only for a kernel that enqueues child kernels, which the simulator lacks.
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
            _ => return answer.unknown(),
        };
        // A command has no times until it is complete, and gives the same code until then. The status is read before
        // the poll, so a host that has not waited is refused, but one that keeps asking gets its answer.
        let status = command.status();
        self.poll(&command);
        require!(
            status == CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "the status of {label} is {status}, and it has no times until it is CL_COMPLETE"
        );
        answer.value(command.time_of(stage))
    }
}

/// Gives the `CL_EVENT_COMMAND_TYPE` of an event that this function made.
fn command_type(entry: Entry) -> cl_command_type {
    match entry {
        Entry::EnqueueNdRangeKernel | Entry::EnqueueRecording | Entry::EnqueueRecordingSvm => CL_COMMAND_NDRANGE_KERNEL,
        Entry::EnqueueCommandBuffer => CL_COMMAND_COMMAND_BUFFER_KHR,
        Entry::EnqueueTask => CL_COMMAND_TASK,
        Entry::EnqueueReadBuffer => CL_COMMAND_READ_BUFFER,
        Entry::EnqueueWriteBuffer => CL_COMMAND_WRITE_BUFFER,
        Entry::EnqueueCopyBuffer => CL_COMMAND_COPY_BUFFER,
        Entry::EnqueueReadBufferRect => CL_COMMAND_READ_BUFFER_RECT,
        Entry::EnqueueWriteBufferRect => CL_COMMAND_WRITE_BUFFER_RECT,
        Entry::EnqueueCopyBufferRect => CL_COMMAND_COPY_BUFFER_RECT,
        Entry::EnqueueFillBuffer => CL_COMMAND_FILL_BUFFER,
        Entry::EnqueueReadImage => CL_COMMAND_READ_IMAGE,
        Entry::EnqueueWriteImage => CL_COMMAND_WRITE_IMAGE,
        Entry::EnqueueCopyImage => CL_COMMAND_COPY_IMAGE,
        Entry::EnqueueFillImage => CL_COMMAND_FILL_IMAGE,
        Entry::EnqueueCopyImageToBuffer => CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        Entry::EnqueueCopyBufferToImage => CL_COMMAND_COPY_BUFFER_TO_IMAGE,
        Entry::EnqueueMapBuffer => CL_COMMAND_MAP_BUFFER,
        Entry::EnqueueMapImage => CL_COMMAND_MAP_IMAGE,
        Entry::EnqueueUnmapMemObject => CL_COMMAND_UNMAP_MEM_OBJECT,
        Entry::EnqueueMigrateMemObjects => CL_COMMAND_MIGRATE_MEM_OBJECTS,
        Entry::EnqueueMarker | Entry::EnqueueMarkerWithWaitList => CL_COMMAND_MARKER,
        Entry::EnqueueBarrierWithWaitList => CL_COMMAND_BARRIER,
        Entry::EnqueueSvmFree => CL_COMMAND_SVM_FREE,
        Entry::EnqueueSvmMemcpy => CL_COMMAND_SVM_MEMCPY,
        Entry::EnqueueSvmMemFill => CL_COMMAND_SVM_MEMFILL,
        Entry::EnqueueSvmMap => CL_COMMAND_SVM_MAP,
        Entry::EnqueueSvmUnmap => CL_COMMAND_SVM_UNMAP,
        Entry::EnqueueSvmMigrateMem => CL_COMMAND_SVM_MIGRATE_MEM,
        Entry::EnqueueWaitSemaphores => CL_COMMAND_SEMAPHORE_WAIT_KHR,
        Entry::EnqueueSignalSemaphores => CL_COMMAND_SEMAPHORE_SIGNAL_KHR,
        Entry::EnqueueAcquireExternalMemObjects => CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR,
        Entry::EnqueueReleaseExternalMemObjects => CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR,
        Entry::EnqueueAcquireGlObjects => CL_COMMAND_ACQUIRE_GL_OBJECTS,
        Entry::EnqueueReleaseGlObjects => CL_COMMAND_RELEASE_GL_OBJECTS,
        Entry::EnqueueAcquireEglObjects => CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR,
        Entry::EnqueueReleaseEglObjects => CL_COMMAND_RELEASE_EGL_OBJECTS_KHR,
        Entry::CreateEventFromGlSync => CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR,
        Entry::CreateEventFromEglSync => CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR,
        _ => CL_COMMAND_USER,
    }
}
