//! The work that a command carries, as plain data. An entry point builds a [`Job`] when the command is enqueued, and
//! `execute.rs` carries it out later.

use std::sync::Arc;

use clrig_interp::NdRange;

use crate::core::base::{AnyId, Id, Label};
use crate::core::host_memory::{MappingId, TransferId};
use crate::core::object::{BoundArgument, Callback, Context, Device, KernelEntry, MemOperand};
use crate::core::order::{AccessedMemory, Author, Command, MemAccess};

/// The work of one command, with its arguments checked.
pub enum Job {
    /// Does nothing but order other commands, as a marker, a barrier and a semaphore's signal or wait do.
    Nothing,
    /// Copies from the host to the device.
    Upload { from: TransferId, to: MemOperand },
    /// Copies from the device to the host.
    Download { from: MemOperand, to: TransferId },
    /// Copies from host memory to host memory, as `clEnqueueSVMMemcpy` may.
    HostCopy { from: TransferId, to: TransferId, size: usize },
    /// Copies within the device.
    Copy { from: MemOperand, to: MemOperand },
    /// Repeats a pattern over the operand.
    Fill { to: MemOperand, pattern: Vec<u8> },
    /// All devices share one memory, so a migration has an effect only if it discards the contents.
    Migrate { operands: Vec<MemOperand>, discard: bool },
    /// Puts a mapping in force. If the host is given a copy of the bytes, `download` fills it.
    Map { mapping: MappingId, operand: MemOperand, download: Option<TransferId> },
    /// Takes a mapping out of force. If the host had a copy that it could write, `upload` brings it back.
    Unmap { mapping: MappingId, operand: MemOperand, upload: Option<TransferId> },
    /// Runs a kernel.
    Launch(KernelLaunch),
    /// Comes before the steps of a replay. A command buffer has its label here with its previous enqueuing, if any.
    BeginReplay(Option<(Label, Arc<Command>)>),
    /// Comes after all these commands of a replay, and stands for them in its event. The first is the one that began
    /// it.
    EndReplay(Vec<Arc<Command>>),
    /// Acquires or releases memory of another API. It counts as a write, so every use must be ordered against it.
    Handover(Vec<MemOperand>),
    /// Frees SVM. The host's callback does that if there is one; otherwise it happens when the command drops its holds.
    FreeSvm { operands: Vec<MemOperand>, callback: Option<Callback> },
}

/// A job with its queue. The queue, and the memory that the job names, are held until the job has run.
pub struct QueuedJob {
    pub job: Job,
    pub queue: AnyId,
    /// The thread that enqueued it, if the thread-race check wants its accesses.
    pub author: Option<Author>,
}

/// A kernel with the arguments that it had when it was enqueued.
pub struct KernelLaunch {
    pub entry: Arc<KernelEntry>,
    pub context: Id<Context>,
    pub device: Id<Device>,
    pub range: NdRange,
    pub arguments: Vec<BoundArgument>,
    /// The SVM that the kernel may reach through pointers in memory.
    pub indirect: Vec<MemOperand>,
}

impl KernelLaunch {
    pub fn operands(&self) -> impl Iterator<Item = &MemOperand> {
        self.arguments.iter().filter_map(BoundArgument::operand).chain(&self.indirect)
    }
}

impl Job {
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a MemOperand)) {
        match self {
            Self::Nothing | Self::HostCopy { .. } | Self::BeginReplay(_) | Self::EndReplay(_) => {}
            Self::Upload { to: operand, .. }
            | Self::Download { from: operand, .. }
            | Self::Fill { to: operand, .. }
            | Self::Map { operand, .. }
            | Self::Unmap { operand, .. } => visit(operand),
            Self::Copy { from, to } => [from, to].into_iter().for_each(visit),
            Self::Migrate { operands, .. } | Self::FreeSvm { operands, .. } | Self::Handover(operands) => {
                operands.iter().for_each(visit)
            }
            Self::Launch(launch) => launch.operands().for_each(visit),
        }
    }

    /// Finds the operand that an access of this job went through.
    pub fn operand_of(&self, access: &MemAccess) -> Option<&MemOperand> {
        let AccessedMemory::Object(label, _) = access.object else { return None };
        let mut found = None;
        self.for_each_operand(|operand| found = found.or((operand.label == label).then_some(operand)));
        found
    }

    /// Tells whether the job may write an operand with data that the host does not have.
    pub fn may_produce(&self, operand: &MemOperand) -> bool {
        match self {
            Self::Launch(_) => operand.flags.kernel_writes(),
            Self::Copy { to, .. } | Self::Fill { to, .. } => std::ptr::eq(to, operand),
            _ => false,
        }
    }

    pub fn transfers(&self) -> [Option<TransferId>; 2] {
        match *self {
            Self::Upload { from: transfer, .. } | Self::Download { to: transfer, .. } => [Some(transfer), None],
            Self::HostCopy { from, to, .. } => [Some(from), Some(to)],
            Self::Map { download: transfer, .. } | Self::Unmap { upload: transfer, .. } => [transfer, None],
            _ => [None; 2],
        }
    }

    pub fn kernel_name(&self) -> Option<Arc<str>> {
        if let Self::Launch(launch) = self { Some(launch.entry.name.clone()) } else { None }
    }
}
