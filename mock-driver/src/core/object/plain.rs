//! The objects that are little more than their properties: the platform, devices, contexts, queues, samplers and
//! events.

use std::sync::Arc;

use clrig::raw::sys::*;

use crate::core::base::{AnyId, Id, object_type};
use crate::core::order::{Command, QueuePlacement};

/// A function of the host's, bound to its arguments. It is called without the simulator's lock.
pub type Callback = Box<dyn FnOnce() + Send>;

/// A function of the host's that takes the text which a kernel has printed. It is called without the simulator's lock.
pub type Printer = Arc<dyn Fn(Vec<u8>) + Send + Sync>;

pub struct Platform;

/// A device has no state of its own, because all devices of a simulator share one profile and one memory.
pub struct Device;

/// Identifies a set of GL contexts that have their objects in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShareGroup(pub usize);

pub struct Context {
    pub devices: Vec<Id<Device>>,
    /// The list as the host gave it, with its terminator. It is empty if the host gave none.
    pub properties: Vec<cl_context_properties>,
    /// The share group of the GL context that this context was made from.
    pub share_group: Option<ShareGroup>,
    pub destructors: Vec<Callback>,
    /// The function of `CL_PRINTF_CALLBACK_ARM`.
    pub printer: Option<Printer>,
    /// The most bytes that one launch may print.
    pub print_limit: usize,
}

pub struct Queue {
    /// The number in the queue's label, by which the graph knows it.
    pub number: u64,
    pub context: Id<Context>,
    pub device: Id<Device>,
    pub properties: cl_command_queue_properties,
    /// The list as the host gave it, with its terminator. It is empty if the host gave none.
    pub property_list: Vec<cl_queue_properties>,
    /// The latest recording that was begun on this queue. The queue does not hold it, so it may be gone.
    pub recording: Option<AnyId>,
}

impl Queue {
    pub fn is_recordable(&self) -> bool {
        self.properties & CL_QUEUE_RECORDABLE_QCOM != 0
    }

    /// Says how this queue orders an ordinary command. Markers and barriers amend the answer.
    pub fn placement(&self) -> QueuePlacement {
        let in_order = self.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        QueuePlacement {
            queue: self.number,
            after_all: in_order,
            is_barrier: false,
            is_timed: self.properties & CL_QUEUE_PROFILING_ENABLE != 0,
        }
    }
}

pub struct Sampler {
    pub context: Id<Context>,
    pub normalized_coords: bool,
    pub addressing_mode: cl_addressing_mode,
    pub filter_mode: cl_filter_mode,
    /// The three settings above, packed as the value of a `sampler_t` in a kernel.
    pub bits: u32,
    /// The list as the host gave it, with its terminator. It is empty if the host gave none.
    pub properties: Vec<cl_sampler_properties>,
}

pub struct Event {
    pub context: Id<Context>,
    /// The queue of the command, or `None` for a user event.
    pub queue: Option<Id<Queue>>,
    pub command: Arc<Command>,
}

object_type!(Platform, "platform", CL_INVALID_PLATFORM);
object_type!(Device, "device", CL_INVALID_DEVICE);
object_type!(Context, "context", CL_INVALID_CONTEXT);
object_type!(Queue, "queue", CL_INVALID_COMMAND_QUEUE);
object_type!(Sampler, "sampler", CL_INVALID_SAMPLER);
object_type!(Event, "event", CL_INVALID_EVENT);
