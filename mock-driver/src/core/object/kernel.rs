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
use super::setters::Setters;
use crate::core::base::{ClResult, Id, Label, object_type, rejection};
use crate::report::{Finding, HostCall, Kind};

/// One kernel function in an executable that was built for one device.
pub struct KernelEntry {
    pub executable: Arc<Executable>,
    pub index: usize,
    pub name: Arc<str>,
}

/// An argument as the host set it. A kernel does not retain the objects in its arguments, so the host may have released
/// them since; the label is kept to report that.
#[derive(Clone, PartialEq)]
pub enum ArgumentValue {
    Value(ValueBytes),
    Null,
    Local(usize),
    Mem(Id<Mem>, Label),
    Svm(SvmPointer),
    Sampler(Id<Sampler>, Label),
}

/// An argument's value, and the threads that have set it.
#[derive(Clone)]
pub struct SetArgument {
    pub value: ArgumentValue,
    setters: Setters<ArgumentValue>,
}

impl From<ArgumentValue> for SetArgument {
    fn from(value: ArgumentValue) -> Self {
        Self { value, setters: Setters::default() }
    }
}

/// An address that the host gave a kernel, with the SVM allocation that it lies in.
#[derive(Clone, Copy, PartialEq)]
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
    pub arguments: Vec<Option<SetArgument>>,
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

    /// Gives an argument the value that this thread's call has set.
    pub fn set_argument(&mut self, index: cl_uint, value: ArgumentValue, call: HostCall) {
        match &mut self.arguments[index as usize] {
            Some(set) => set.setters.set(Some(std::mem::replace(&mut set.value, value)), call),
            unset => unset.insert(value.into()).setters.set(None, call),
        }
    }

    /// Whether this thread's launch should let other threads run before it takes the arguments.
    pub fn should_linger(&mut self) -> bool {
        self.arguments.iter_mut().flatten().fold(false, |should, set| set.setters.should_linger() | should)
    }

    /// Notes that this thread's `launch` takes the arguments. Gives a finding if another thread has replaced one that
    /// this thread had set for it.
    pub fn take_arguments(&mut self, launch: HostCall) -> Option<Finding> {
        let mut lost = None;
        for (index, set) in self.arguments.iter_mut().enumerate() {
            let replaced_by = set.as_mut().and_then(|set| set.setters.take(&set.value));
            lost = lost.or(replaced_by.map(|call| (index, call)));
        }
        let (index, replaced_by) = lost?;
        let argument = self.describe_argument(index);
        let message = format!("another thread set {argument} after this thread had set it, and before its launch");
        let finding = Finding::on_host(Kind::ThreadRace, "arguments", message)
            .with_kernel(Some(&self.signature().name))
            .enqueued_by(launch)
            .also(format!("the launch takes the value of the other thread's {replaced_by}"), replaced_by);
        Some(finding.note(
            "a kernel object has one set of arguments: give each thread a kernel of its own, or hold one lock from \
             the first clSetKernelArg until the launch is enqueued",
        ))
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
        let values = self.arguments.iter().flatten().map(|set| &set.value);
        let sizes = values.map(|value| if let ArgumentValue::Local(size) = value { *size as u64 } else { 0 });
        sizes.fold(entry.executable.local_memory_size(entry.index), u64::saturating_add)
    }
}

impl KernelEntry {
    pub fn kernel(&self) -> &ir::Kernel {
        &self.executable.module().kernels[self.index]
    }
}
