//! The entry points that enqueue a kernel, or ask how it would be launched.

use std::thread;
use std::time::Duration;

use clrig::raw::sys::*;
use clrig_compiler::ir::{AddressSpace, ImageAccess, ParameterKind};
use clrig_interp::Argument;

use crate::api::decode::{Events, In, Out};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, rejection, require};
use crate::core::object::{
    Action, ArgumentValue, BoundArgument, Device, Kernel, KernelEntry, MemOperand, Queue, SvmPointer, WorkSizes,
};
use crate::core::run::{Job, KernelLaunch, Session};
use crate::profile::Profile;

/// How long a launch waits for another thread to set its kernel's arguments, when it [should](Kernel::should_linger).
const LINGER: Duration = Duration::from_millis(2);

/// Tells whether a parameter counts towards one of the device's limits.
type IsCounted = fn(ParameterKind) -> bool;

/// The limits on how many arguments of one sort a kernel may have. A row has the test for the sort, the query that
/// gives its limit, and its name for a message.
const ARGUMENT_LIMITS: [(IsCounted, cl_device_info, &str); 5] = [
    (|kind| kind == ParameterKind::Pointer(AddressSpace::Constant), CL_DEVICE_MAX_CONSTANT_ARGS, "constant pointer"),
    (|kind| kind == ParameterKind::Sampler, CL_DEVICE_MAX_SAMPLERS, "sampler"),
    (
        |kind| matches!(kind, ParameterKind::Image(_, ImageAccess::ReadOnly)),
        CL_DEVICE_MAX_READ_IMAGE_ARGS,
        "read_only image",
    ),
    (
        |kind| matches!(kind, ParameterKind::Image(_, ImageAccess::WriteOnly)),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
        "write_only image",
    ),
    (
        |kind| matches!(kind, ParameterKind::Image(_, ImageAccess::ReadWrite)),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
        "read_write image",
    ),
];

impl ObjectTable {
    /// Resolves one argument for a launch. An argument that has not been set gives `CL_INVALID_KERNEL_ARGS`.
    ///
    /// A kernel does not retain its arguments, so an object may have been released since it was set. The specification
    /// has no code for that, and the simulator gives the same one with a `use-after-release` finding.
    fn bind(&self, kernel: &Kernel, index: usize) -> ClResult<BoundArgument> {
        let role = || kernel.describe_argument(index);
        let setting = kernel.arguments[index].as_ref().map(|set| &set.value);
        Ok(match setting.ok_or_else(|| rejection!(CL_INVALID_KERNEL_ARGS, "{} has not been set", role()))? {
            ArgumentValue::Value(bytes) => BoundArgument::Plain(Argument::Value(bytes.clone())),
            ArgumentValue::Null => BoundArgument::Plain(Argument::Address(0)),
            &ArgumentValue::Local(size) => BoundArgument::Plain(Argument::Local(size)),
            ArgumentValue::Svm(pointer) => BoundArgument::Svm(self.bind_svm(pointer, role)?, pointer.address),
            &ArgumentValue::Sampler(id, label) => {
                self.require_usable(id.0, label, CL_INVALID_KERNEL_ARGS, role)?;
                BoundArgument::Plain(Argument::Sampler(self[id].bits))
            }
            &ArgumentValue::Mem(id, label) => {
                self.require_usable(id.0, label, CL_INVALID_KERNEL_ARGS, role)?;
                match self[id].image {
                    Some(layout) => BoundArgument::Image(self.whole_operand(id), layout),
                    None => BoundArgument::Buffer(self.whole_operand(id)),
                }
            }
        })
    }

    /// Gives the allocation behind an SVM pointer, which must not have been freed since the pointer was set.
    fn bind_svm(&self, pointer: &SvmPointer, role: impl Fn() -> String) -> ClResult<MemOperand> {
        self.require_usable(pointer.allocation.0, pointer.label, CL_INVALID_KERNEL_ARGS, role)?;
        Ok(self.whole_svm(pointer.allocation))
    }
}

impl Profile {
    /// Checks a launch against the device's limits on local and private memory, on the size and number of arguments,
    /// and on the size of each constant buffer. These limits have no codes of their own, so each gives
    /// `CL_OUT_OF_RESOURCES`. The work-groups have `group` work-items.
    fn require_resources(
        &self,
        kernel: &Kernel,
        entry: &KernelEntry,
        group: usize,
        arguments: &[BoundArgument],
    ) -> ClResult {
        let name = &entry.kernel().name;
        let kinds = entry.kernel().parameters.iter().map(|parameter| parameter.kind);
        let require_within = |needed: u64, limit: cl_device_info, what: std::fmt::Arguments<'_>| {
            let most = self.number(limit);
            require!(
                needed <= most,
                CL_OUT_OF_RESOURCES,
                "kernel `{name}` needs {needed} {what}, and the device allows {most}"
            );
            Ok(())
        };
        let local_bytes = kernel.local_memory_size(entry);
        require_within(local_bytes, CL_DEVICE_LOCAL_MEM_SIZE, format_args!("bytes of local memory"))?;
        // No query gives this limit, and a driver keeps private memory in an allocation of its own.
        let private_bytes = entry.executable.private_memory_size(entry.index).saturating_mul(group as u64);
        require_within(
            private_bytes,
            CL_DEVICE_MAX_MEM_ALLOC_SIZE,
            format_args!("bytes of private memory for a work-group"),
        )?;
        let bytes: usize = kinds.clone().map(|kind| kind.value_size().unwrap_or(size_of::<usize>())).sum();
        require_within(bytes as u64, CL_DEVICE_MAX_PARAMETER_SIZE, format_args!("bytes of arguments"))?;
        for (is_counted, limit, sort) in ARGUMENT_LIMITS {
            let count = kinds.clone().filter(|&kind| is_counted(kind)).count();
            require_within(count as u64, limit, format_args!("{sort} arguments"))?;
        }
        for (kind, binding) in kinds.zip(arguments) {
            if let (
                ParameterKind::Pointer(AddressSpace::Constant),
                BoundArgument::Buffer(MemOperand { region, label, .. }),
            ) = (kind, binding)
            {
                let what = format_args!("bytes of constant memory for {label}");
                require_within(region.size() as u64, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, what)?;
            }
        }
        Ok(())
    }
}

/// Reads a launch's sizes. A null offset means zeros, and a null local size leaves the choice to the device. A null
/// global size is treated as a size of 0: both launch nothing from OpenCL 2.1 on, and are errors before it.
fn work_sizes(offset: In<usize>, global: In<usize>, local: In<usize>) -> WorkSizes {
    WorkSizes {
        dimensions: global.count() as cl_uint,
        offset: offset.axes(0).unwrap_or_default(),
        global: global.axes(1).unwrap_or_default(),
        local: local.axes(1),
    }
}

impl Session<'_> {
    pub fn enqueue_nd_range_kernel(
        &mut self,
        queue: Handle,
        kernel: Handle,
        offset: In<usize>,
        global: In<usize>,
        local: In<usize>,
        events: Events,
    ) -> ClResult {
        self.enqueue_kernel(queue, kernel, work_sizes(offset, global, local), events)
    }

    /// Gives the local size that a launch with a null one would have, by making the same checks and the same choice.
    pub fn get_kernel_suggested_local_work_size(
        &mut self,
        queue: Handle,
        kernel: Handle,
        offset: In<usize>,
        global: In<usize>,
        suggested: Out<usize>,
    ) -> ClResult {
        let Queue { context, device, .. } = self.objects[self.objects.find::<Queue>(queue, "command_queue")?];
        let id = self.objects.find::<Kernel>(kernel, "kernel")?;
        self.objects.require_context(id, self.objects[id].context, context, "kernel")?;
        let range = self.dispatch(&self.objects[id], device, work_sizes(offset, global, In::NULL))?.range;
        // Unlike a launch, the query needs at least one work-item.
        require!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "`global_work_size` is null or has a 0");
        require!(!suggested.is_null(), CL_INVALID_VALUE, "`suggested_local_work_size` is null");
        suggested.set_all(&range.local[..range.dimensions as usize]);
        Ok(())
    }

    /// Enqueues a launch of one work-group that has one work-item.
    pub fn enqueue_task(&mut self, queue: Handle, kernel: Handle, events: Events) -> ClResult {
        let one_item = WorkSizes { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
        self.enqueue_kernel(queue, kernel, one_item, events)
    }

    /// Checks a launch, and enqueues or records it.
    fn enqueue_kernel(&mut self, queue: Handle, kernel: Handle, extent: WorkSizes, events: Events) -> ClResult {
        let (mut found, call) = (self.objects.find::<Kernel>(kernel, "kernel"), self.call);
        // A call site shows that the launch came through the safe API, which holds a lock of its own.
        if !call.is_from_safe_api() && found.as_ref().is_ok_and(|&id| self.objects[id].should_linger()) {
            self.unlocked(|| thread::sleep(LINGER));
            found = self.objects.find(kernel, "kernel");
        }
        let (submission, id) = (self.submission(queue, events)?, found?);
        let race = self.objects[id].take_arguments(call);
        self.log.add_all(race);
        let kernel = &self.objects[id];
        self.objects.require_context(id, kernel.context, submission.context, "kernel")?;
        let launch = self.dispatch(kernel, self.objects[submission.queue].device, extent)?;
        let Some(step) = submission.step else { return self.submit(submission, Job::Launch(launch), false) };
        let action = Action::Launch(kernel.clone(), extent);
        self.record(step, action, Some(id.0));
        Ok(())
    }

    /// Checks a launch, and copies the kernel's arguments into it, so that setting them again does not affect it.
    pub fn dispatch(&self, kernel: &Kernel, device: Id<Device>, extent: WorkSizes) -> ClResult<KernelLaunch> {
        self.check_launch(kernel, device, extent).map_err(|rejection| rejection.with_kernel(&kernel.signature().name))
    }

    fn check_launch(&self, kernel: &Kernel, device: Id<Device>, extent: WorkSizes) -> ClResult<KernelLaunch> {
        let (name, dimensions) = (&kernel.signature().name, extent.dimensions);
        // The program must have been built for the queue's device, or the code is `CL_INVALID_PROGRAM_EXECUTABLE`.
        let entry = (kernel.entry(device).cloned()).ok_or_else(|| {
            rejection!(CL_INVALID_PROGRAM_EXECUTABLE, "kernel `{name}` is not built for the queue's device")
        })?;
        // A launch has from 1 to `CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS` dimensions, and the simulator has three.
        let is_valid = (1..=3).contains(&dimensions);
        require!(is_valid, CL_INVALID_WORK_DIMENSION, "`work_dim` is {dimensions}, and must be 1, 2 or 3");
        let mut arguments = Vec::with_capacity(kernel.arguments.len());
        for index in 0..kernel.arguments.len() {
            arguments.push(self.objects.bind(kernel, index)?);
        }
        let role = || "one of CL_KERNEL_EXEC_INFO_SVM_PTRS".into();
        let mut indirect = Vec::new();
        for pointer in &kernel.indirect {
            indirect.push(self.objects.bind_svm(pointer, role)?);
        }
        // `KernelEntry::range` has the rules for the global size, the offset and the local size.
        let range = entry.range(self.profile(), extent)?;
        self.profile().require_resources(kernel, &entry, range.local.iter().product(), &arguments)?;
        Ok(KernelLaunch { entry, context: kernel.context, device, range, arguments, indirect })
    }
}
