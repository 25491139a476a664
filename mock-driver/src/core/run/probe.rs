//! Shows a [`Probe`] what each command does to memory.

use std::ops::Range;
use std::sync::Arc;

use clrig_compiler::ir::Module;
use clrig_interp::image::Layout;
use clrig_interp::{Executable, Launch};

use super::job::Job;
use crate::core::base::Region;
use crate::core::object::{BoundArgument, MemOperand};
use crate::core::order::{MemAccess, MemorySpace};
use crate::report::Finding;

/// An observer of commands. It is called under the simulator's lock, and so must make no call of OpenCL.
pub trait Probe: Send + Sync {
    /// Is told of a launch that is about to run.
    fn launching(&self, launching: Launching<'_, '_>);
    /// Is told of a command that has run.
    fn ran(&self, ran: Ran<'_>);
}

/// A launch with its memory as it is beforehand.
#[derive(Clone, Copy)]
#[allow(missing_docs, missing_debug_implementations)]
pub struct Launching<'a, 'b> {
    /// The tick of the command.
    pub tick: u64,
    pub executable: &'a Executable,
    pub launch: &'a Launch<'b>,
    /// For each of the launch's memories, its space and the position of its first byte there.
    pub places: &'a [(MemorySpace, usize)],
}

/// A command that has run.
#[allow(missing_docs, missing_debug_implementations)]
pub struct Ran<'a> {
    pub tick: u64,
    pub work: Work<'a>,
    /// The findings that arose or came again.
    pub findings: Vec<&'a Finding>,
    pub printed: Vec<u8>,
}

/// Some bytes of a space.
pub type Rows = (MemorySpace, Region);

/// What a command has done.
#[allow(missing_docs, missing_debug_implementations)]
pub enum Work<'a> {
    /// It has read or mapped these bytes. The `undefined` ones are listed by their positions in the space, each run
    /// with whether a kernel computed it.
    Show {
        from: Rows,
        undefined: Vec<(Range<usize>, bool)>,
    },
    /// It has written bytes that came from the host.
    Write(Rows),
    Copy {
        from: Rows,
        to: Rows,
    },
    Launch {
        module: &'a Arc<Module>,
        kernel: usize,
        /// The memory of each argument that has any, from the byte that the kernel's pointer leads to.
        arguments: Vec<Option<(Rows, Option<Layout>)>>,
        /// The bytes that were touched, each list with whether they were written.
        accesses: Vec<(MemorySpace, &'a [Range<usize>], bool)>,
    },
    Other,
}

fn rows(operand: &MemOperand) -> Rows {
    (operand.storage.space(), operand.addresses())
}

fn shown(operand: &MemOperand) -> Work<'static> {
    let (memory, base) = (operand.storage.memory(), operand.storage.base());
    let runs = operand.region.rows().flat_map(|row| memory.undefined(row));
    let undefined = runs.map(|(run, is_result)| (base + run.start..base + run.end, is_result)).collect();
    Work::Show { from: rows(operand), undefined }
}

fn argument(argument: &BoundArgument) -> Option<(Rows, Option<Layout>)> {
    Some(match argument {
        BoundArgument::Plain(_) => return None,
        BoundArgument::Buffer(operand) => (rows(operand), None),
        BoundArgument::Image(operand, layout) => (rows(operand), Some(*layout)),
        BoundArgument::Svm(operand, address) => {
            ((MemorySpace::Host, Region::linear(*address..operand.addresses().span().end)), None)
        }
    })
}

impl<'a> Work<'a> {
    /// Describes a job that has just made these accesses.
    #[cold]
    pub(super) fn of(job: &'a Job, accesses: &'a [MemAccess]) -> Self {
        match job {
            Job::Download { from, .. } | Job::Map { operand: from, .. } => shown(from),
            Job::Upload { to, .. } | Job::Fill { to, .. } => Work::Write(rows(to)),
            Job::Unmap { operand, .. } if accesses.iter().any(|access| access.writes) => Work::Write(rows(operand)),
            Job::Copy { from, to } => Work::Copy { from: rows(from), to: rows(to) },
            Job::Launch(launch) => Work::Launch {
                module: launch.entry.executable.module(),
                kernel: launch.entry.index,
                arguments: launch.arguments.iter().map(argument).collect(),
                accesses: accesses.iter().map(|access| (access.space, &access.ranges[..], access.writes)).collect(),
            },
            _ => Work::Other,
        }
    }
}
