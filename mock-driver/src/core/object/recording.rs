//! The recordings of `cl_qcom_recordable_queues`: lists of launches that can be enqueued again and again.

use clrig::raw::sys::CL_INVALID_VALUE;

use super::kernel::Kernel;
use super::plain::{Context, Device};
use super::work_sizes::WorkSizes;
use crate::core::base::{Id, object_type};

/// The most launches in one recording, which is the answer to `CL_DEVICE_RECORDABLE_QUEUE_MAX_SIZE`.
pub const MOST_LAUNCHES: usize = 1024;

pub struct Recording {
    pub context: Id<Context>,
    pub device: Id<Device>,
    /// Each launch has a copy of its kernel, with the arguments that were recorded or that a replay last overrode.
    pub launches: Vec<(Kernel, WorkSizes)>,
    pub is_open: bool,
}

object_type!(Recording, "recording", CL_INVALID_VALUE);
