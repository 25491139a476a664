//! Kernel objects and their arguments.

use std::sync::Arc;

use clrig::raw::sys::*;
use clrig_compiler::ir;
use clrig_interp::image::Layout;
use clrig_interp::{Argument, Executable, ValueBytes};

use super::memory::{Mem, Svm};
use super::operand::MemOperand;
use super::plain::{Context, Device, Sampler};
use super::program::Program;
use crate::core::base::{ClResult, Id, Label, object_type, rejection};

/// One kernel function in an executable that was built for one device.
pub struct KernelEntry {
    pub executable: Arc<Executable>,
    pub index: usize,
    pub name: Arc<str>,
}

/// An argument as the host set it. A kernel does not retain the objects in its arguments, so the host may have released
/// them since; the label is kept to report that.
#[derive(Clone)]
pub enum ArgumentValue {
    Value(ValueBytes),
    Null,
    Local(usize),
    Mem(Id<Mem>, Label),
    Svm(SvmPointer),
    Sampler(Id<Sampler>, Label),
}

/// An address that the host gave a kernel, with the SVM allocation that it lies in.
#[derive(Clone, Copy)]
pub struct SvmPointer {
    pub allocation: Id<Svm>,
    pub label: Label,
    pub address: usize,
}

/// An argument as it was fixed when a launch was enqueued.
pub enum BoundArgument {
    /// An argument that names no memory, and so is ready for the interpreter.
    Plain(Argument),
    Buffer(MemOperand),
    Image(MemOperand, Layout),
    /// A whole SVM allocation, and the address in it that the kernel is given.
    Svm(MemOperand, usize),
}

impl BoundArgument {
    pub fn operand(&self) -> Option<&MemOperand> {
        match self {
            Self::Buffer(operand) | Self::Image(operand, _) | Self::Svm(operand, _) => Some(operand),
            Self::Plain(_) => None,
        }
    }
}

#[derive(Clone)]
pub struct Kernel {
    pub context: Id<Context>,
    pub program: Id<Program>,
    /// The code for each device that the program is built for. There is at least one, and all have the same parameters.
    pub entries: Vec<(Id<Device>, Arc<KernelEntry>)>,
    /// The value of each argument, or `None` until the host sets it.
    pub arguments: Vec<Option<ArgumentValue>>,
    /// The SVM that the kernel may reach through pointers in memory, from `CL_KERNEL_EXEC_INFO_SVM_PTRS`.
    pub indirect: Vec<SvmPointer>,
}

object_type!(Kernel, "kernel", CL_INVALID_KERNEL);

impl Kernel {
    pub fn signature(&self) -> &ir::Kernel {
        self.entries[0].1.kernel()
    }

    pub fn entry(&self, device: Id<Device>) -> Option<&Arc<KernelEntry>> {
        self.entries.iter().find(|(built_for, _)| *built_for == device).map(|(_, entry)| entry)
    }

    pub fn parameter(&self, index: cl_uint) -> ClResult<&ir::Parameter> {
        let ir::Kernel { name, parameters, .. } = self.signature();
        let count = parameters.len();
        parameters.get(index as usize).ok_or_else(|| {
            rejection!(
                CL_INVALID_ARG_INDEX,
                "`arg_index` is {index}, but kernel `{name}` has {count} arguments, counted from 0"
            )
        })
    }

    /// Names an argument for a report.
    pub fn describe_argument(&self, index: usize) -> String {
        let kernel = &self.signature().name;
        let parameter = &self.signature().parameters[index];
        format!("argument {index} (`{} {}`) of kernel `{kernel}`", parameter.type_name, parameter.name)
    }

    /// Gives the bytes of local memory that a launch would need now: the kernel's own variables, and its local
    /// arguments as they are set.
    pub fn local_memory_size(&self, entry: &KernelEntry) -> u64 {
        let sizes =
            self.arguments.iter().map(|set| if let Some(ArgumentValue::Local(size)) = set { *size as u64 } else { 0 });
        sizes.fold(entry.executable.local_memory_size(entry.index), u64::saturating_add)
    }
}

impl KernelEntry {
    pub fn kernel(&self) -> &ir::Kernel {
        &self.executable.module().kernels[self.index]
    }
}
