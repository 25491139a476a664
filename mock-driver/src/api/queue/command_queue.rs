//! The entry points for command-queues, markers and barriers.

use clrig::raw::sys::*;

use crate::api::decode::{Answer, Events, In, Out, Properties, pairs};
use crate::core::base::{ClResult, Handle, ObjectTable, Rejection, require};
use crate::core::object::Queue;
use crate::core::run::{Job, Session};

/// The core properties that a queue on the host may have.
const ON_HOST: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
/// The properties that ask for a queue on the device.
const ON_DEVICE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

impl ObjectTable {
    /// Checks a queue's handle, and gives the number by which the graph of commands knows the queue.
    fn queue_number(&self, queue: Handle) -> ClResult<u64> {
        Ok(self[self.find::<Queue>(queue, "command_queue")?].number)
    }
}

impl Session<'_> {
    pub fn create_command_queue(
        &mut self,
        context: Handle,
        device: Handle,
        bits: cl_command_queue_properties,
    ) -> ClResult<Handle> {
        self.new_queue(context, device, bits, Vec::new())
    }

    pub fn create_command_queue_with_properties(
        &mut self,
        context: Handle,
        device: Handle,
        properties: Properties<cl_queue_properties>,
    ) -> ClResult<Handle> {
        // A list that is not valid gives `CL_INVALID_VALUE`, unlike the list of a context. That covers a repeated name,
        // an unknown name, and a value that its name cannot have.
        let list = properties.list(CL_INVALID_VALUE)?;
        let (mut bits, mut is_sized) = (0, false);
        for (name, value) in pairs(&list) {
            match name.try_into() {
                Ok(CL_QUEUE_PROPERTIES) => bits = value,
                Ok(CL_QUEUE_SIZE) => is_sized = true,
                _ => self.profile().check_queue_property(name, value)?,
            }
        }
        // An on-device queue must be out of order, and only such a queue may have a size or be the default. A request
        // that breaks these rules is not valid. One that keeps to them is valid but not supported, which gives
        // `CL_INVALID_QUEUE_PROPERTIES`.
        if is_sized || bits & ON_DEVICE != 0 {
            let needed = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
            require!(
                bits & needed == needed && bits & !(ON_HOST | ON_DEVICE) == 0,
                CL_INVALID_VALUE,
                "CL_QUEUE_PROPERTIES is {bits:#x}, but an on-device queue must have CL_QUEUE_ON_DEVICE and be out of \
                 order, and no other takes CL_QUEUE_SIZE or CL_QUEUE_ON_DEVICE_DEFAULT"
            );
            return Err(Rejection::unsupported(CL_INVALID_QUEUE_PROPERTIES, "on-device queues"));
        }
        self.new_queue(context, device, bits, list)
    }

    /// Makes a queue on the host. `property_list` is the list as the host wrote it, for `CL_QUEUE_PROPERTIES_ARRAY`.
    fn new_queue(
        &mut self,
        context: Handle,
        device: Handle,
        properties: cl_command_queue_properties,
        property_list: Vec<cl_queue_properties>,
    ) -> ClResult<Handle> {
        let context = self.objects.find(context, "context")?;
        let device = self.objects.device_of(context, device, "device")?;
        let can_record = self.profile().has_extension("cl_qcom_recordable_queues");
        let unknown = properties & !ON_HOST & !(if can_record { CL_QUEUE_RECORDABLE_QCOM } else { 0 });
        let supported = self.profile().number(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES);
        // A bit that has no meaning gives `CL_INVALID_VALUE`.
        require!(
            unknown == 0,
            CL_INVALID_VALUE,
            "the properties are {properties:#x}, in which {unknown:#x} has no meaning"
        );
        // A bit that has a meaning, but that this device does not support, gives `CL_INVALID_QUEUE_PROPERTIES`.
        require!(
            properties & ON_HOST & !supported == 0,
            CL_INVALID_QUEUE_PROPERTIES,
            "the properties are {properties:#x}, but CL_DEVICE_QUEUE_ON_HOST_PROPERTIES is {supported:#x}"
        );
        let number = self.objects.next_label("queue", self.call).number;
        Ok(self.create(Queue { number, context, device, properties, property_list, recording: None }, &[context.0]))
    }

    pub fn retain_command_queue(&mut self, queue: Handle) -> ClResult {
        self.retain::<Queue>(queue, "command_queue")
    }

    /// Flushes the queue and then releases it. The specification makes every release of a queue a flush.
    pub fn release_command_queue(&mut self, queue: Handle) -> ClResult {
        self.flush(queue)?;
        self.release::<Queue>(queue, "command_queue")
    }

    pub fn get_command_queue_info(&mut self, queue: Handle, name: cl_command_queue_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Queue>(queue, "command_queue")?;
        let Queue { context, device, properties, .. } = self.objects[id];
        match self.profile().known_query(name) {
            CL_QUEUE_CONTEXT => answer.handle(self.objects.lend(context)),
            CL_QUEUE_DEVICE => answer.handle(self.objects.handle(device)),
            CL_QUEUE_REFERENCE_COUNT => answer.value(self.objects.reference_count(id)),
            CL_QUEUE_PROPERTIES => answer.value(properties),
            CL_QUEUE_PROPERTIES_ARRAY => answer.list(&self.objects[id].property_list),
            // A device without on-device queues has no default one.
            CL_QUEUE_DEVICE_DEFAULT => answer.handle(Handle::NULL),
            // Only an on-device queue has a size, so this queue is the wrong one to ask. That is no finding, because
            // programs that print every property ask anyway.
            CL_QUEUE_SIZE => Err(Rejection::quiet(CL_INVALID_COMMAND_QUEUE)),
            _ => answer.unknown(),
        }
    }

    pub fn flush(&mut self, queue: Handle) -> ClResult {
        let number = self.objects.queue_number(queue)?;
        self.flushes.note_flush(number);
        self.flush_queue(Some(number));
        Ok(())
    }

    pub fn finish(&mut self, queue: Handle) -> ClResult {
        let number = self.objects.queue_number(queue)?;
        let last = self.graph.last_commands(number);
        self.flushes.note_flush(number);
        self.hear(number);
        self.wait(&last)
    }

    /// Enqueues a marker or a barrier. Either waits for its wait list, or for all earlier commands of its queue if it
    /// has no list. A barrier also holds back all later commands.
    fn synchronise(&mut self, queue: Handle, events: Events, is_barrier: bool) -> ClResult {
        let mut submission = self.submission(queue, events)?;
        submission.placement.after_all |= events.list.count() == 0;
        submission.placement.is_barrier = is_barrier;
        self.submit(submission, Job::Nothing, false)
    }

    pub fn enqueue_marker_with_wait_list(&mut self, queue: Handle, events: Events) -> ClResult {
        self.synchronise(queue, events, false)
    }

    pub fn enqueue_barrier_with_wait_list(&mut self, queue: Handle, events: Events) -> ClResult {
        self.synchronise(queue, events, true)
    }

    pub fn enqueue_marker(&mut self, queue: Handle, event: Out<Handle>) -> ClResult {
        self.objects.queue_number(queue)?;
        // Unlike other commands, the marker of OpenCL 1.1 must give an event, or the code is `CL_INVALID_VALUE`.
        require!(!event.is_null(), CL_INVALID_VALUE, "`event` is null, and a marker is of no use without one");
        self.synchronise(queue, Events { event, ..Events::NONE }, false)
    }

    pub fn enqueue_barrier(&mut self, queue: Handle) -> ClResult {
        self.synchronise(queue, Events::NONE, true)
    }

    /// Enqueues the OpenCL 1.1 form of a barrier with a wait list.
    pub fn enqueue_wait_for_events(&mut self, queue: Handle, list: In<Handle>) -> ClResult {
        self.objects.queue_number(queue)?;
        // The list is required, and its mistakes have the codes of `clWaitForEvents` instead of
        // `CL_INVALID_EVENT_WAIT_LIST`. It is therefore checked here first.
        self.objects.event_list(list)?;
        self.synchronise(queue, Events { list, ..Events::NONE }, true)
    }
}
