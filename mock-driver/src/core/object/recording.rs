//! Commands that are recorded once and enqueued again and again: the command buffers of `cl_khr_command_buffer`, and
//! the recordings of `cl_qcom_recordable_queues`.

use std::collections::BTreeSet;
use std::sync::Arc;

use clrig::raw::sys::*;

use super::kernel::Kernel;
use super::operand::MemOperand;
use super::plain::{Context, Device, Queue};
use super::work_sizes::WorkSizes;
use crate::core::base::{AnyId, Id, ObjectTable, object_type};
use crate::core::order::Command;
use crate::report::HostCall;

/// The most launches in one of Qualcomm's recordings, which is the answer to `CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE`.
pub const MOST_LAUNCHES: usize = 1024;

/// What a recorded command does.
#[derive(Clone)]
pub enum Action {
    /// Holds back all later steps.
    Barrier,
    Copy {
        from: MemOperand,
        to: MemOperand,
    },
    Fill {
        to: MemOperand,
        pattern: Vec<u8>,
    },
    /// Runs a copy of a kernel, which has the arguments that were recorded or that a replay last overrode.
    Launch(Kernel, WorkSizes),
}

impl Action {
    /// Lists the memory of a copy or a fill.
    pub fn operands(&self) -> impl Iterator<Item = &MemOperand> {
        let operands = match self {
            Self::Copy { from, to } => [Some(from), Some(to)],
            Self::Fill { to, .. } => [Some(to), None],
            Self::Barrier | Self::Launch(..) => [None; 2],
        };
        operands.into_iter().flatten()
    }
}

/// One recorded command.
#[derive(Clone)]
pub struct Step {
    pub action: Action,
    /// The call that recorded it.
    pub call: HostCall,
    /// The indexes of the earlier steps that it waits for.
    pub after: Vec<usize>,
    /// The number by which the host names the step. No other step of the simulator has it.
    pub sync_point: cl_sync_point_khr,
}

/// A list of steps with the order between them. By itself it is a recording of Qualcomm's.
pub struct Recording {
    pub context: Id<Context>,
    pub device: Id<Device>,
    pub steps: Vec<Step>,
    /// Whether steps can still be added.
    pub is_open: bool,
    /// Whether each step waits for the one before.
    pub is_in_order: bool,
    /// The steps for which no other waits. To wait for them is to wait for all.
    frontier: BTreeSet<usize>,
    latest_barrier: Option<usize>,
}

pub struct CommandBuffer {
    pub recording: Recording,
    pub queue: Id<Queue>,
    /// The list as the host gave it, with its terminator. It is empty if the host gave none.
    pub properties: Vec<cl_command_buffer_properties_khr>,
    /// The command of the latest enqueuing, which the next one must follow.
    pub latest: Option<Arc<Command>>,
}

object_type!(Recording, "recording", CL_INVALID_VALUE);
object_type!(CommandBuffer, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR);

impl Recording {
    /// Makes an open recording with no steps, for the device of this queue.
    pub fn new(queue: &Queue, is_in_order: bool) -> Self {
        let (context, device, (steps, frontier, latest_barrier)) = (queue.context, queue.device, Default::default());
        Self { context, device, steps, is_open: true, is_in_order, frontier, latest_barrier }
    }

    /// Adds a step whose `after` is the host's wait list, and adds to that list the steps that it waits for unasked.
    pub fn push(&mut self, mut step: Step) {
        let (index, is_barrier) = (self.steps.len(), matches!(step.action, Action::Barrier));
        if self.is_in_order || (is_barrier && step.after.is_empty()) {
            step.after = self.frontier.iter().copied().collect();
        } else {
            step.after.extend(self.latest_barrier);
        }
        for earlier in &step.after {
            self.frontier.remove(earlier);
        }
        self.frontier.insert(index);
        self.latest_barrier = is_barrier.then_some(index).or(self.latest_barrier);
        self.steps.push(step);
    }

    /// Gives the index of the step that has this sync point.
    pub fn step_at(&self, sync_point: cl_sync_point_khr) -> Option<usize> {
        self.steps.binary_search_by_key(&sync_point, |step| step.sync_point).ok()
    }
}

impl ObjectTable {
    /// Gives the steps of a recording or of a command buffer, if that still exists.
    pub fn recording(&self, id: AnyId) -> Option<&Recording> {
        self.get(id).or_else(|| self.get(id).map(|buffer: &CommandBuffer| &buffer.recording))
    }

    pub fn recording_mut(&mut self, id: AnyId) -> Option<&mut Recording> {
        match self.get::<Recording>(id) {
            Some(_) => self.get_mut(id),
            None => self.get_mut(id).map(|buffer: &mut CommandBuffer| &mut buffer.recording),
        }
    }
}
