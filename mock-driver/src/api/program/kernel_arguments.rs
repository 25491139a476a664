//! The entry points that set a kernel's arguments and its execution info.
//!
//! The checks give the new value without storing it, so a rejected call leaves the kernel as it was, which the
//! specification requires. A replay of a recording uses the same checks for its overrides.

use clrig::raw::sys::*;
use clrig_compiler::ir::{AddressSpace, ImageAccess, ImageKind, ParameterKind};
use clrig_compiler::target::Version;
use clrig_interp::ValueBytes;

use crate::api::decode::{Bytes, Pointer};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Rejection, rejection, require};
use crate::core::object::{ArgumentValue, Context, Kernel, Sampler, SvmPointer};
use crate::core::run::Session;
use crate::report::{Finding, Kind};

/// Gives the handle that `value` points to, or null if `value` is null. The size must be that of a handle, or the code
/// is `CL_INVALID_ARG_SIZE`.
fn handle_in(value: Bytes, type_name: &str) -> ClResult<Handle> {
    let size = value.size();
    let wanted = size_of::<Handle>();
    require!(size == wanted, CL_INVALID_ARG_SIZE, "`arg_size` is {size}, but a {type_name} takes {wanted} bytes");
    Ok(value.values().get(0).map_or(Handle::NULL, Handle))
}

/// Calls `setting` with the kernel's context and the kind of one parameter, and names that parameter in any rejection.
/// An index past the last parameter gives `CL_INVALID_ARG_INDEX`.
fn for_argument(
    kernel: &Kernel,
    index: cl_uint,
    setting: impl FnOnce(Id<Context>, ParameterKind) -> ClResult<ArgumentValue>,
) -> ClResult<ArgumentValue> {
    let with_kernel = |rejection: Rejection| rejection.with_kernel(&kernel.signature().name);
    let setting = setting(kernel.context, kernel.parameter(index).map_err(with_kernel)?.kind);
    setting.map_err(|rejection| with_kernel(rejection.concerning(&kernel.describe_argument(index as usize))))
}

impl ObjectTable {
    /// Checks the argument for a global or constant pointer. It may be null, which the kernel sees as a null pointer. A
    /// memory object that is not a buffer gives `CL_INVALID_MEM_OBJECT`.
    fn buffer_value(&self, context: Id<Context>, buffer: Handle) -> ClResult<ArgumentValue> {
        if buffer == Handle::NULL {
            return Ok(ArgumentValue::Null);
        }
        let id = self.mem_of(context, buffer, "*arg_value")?;
        let label = self.label(id);
        require!(self[id].image.is_none(), CL_INVALID_MEM_OBJECT, "`*arg_value` is {label}, and must be a buffer");
        Ok(ArgumentValue::Mem(id, label))
    }

    /// Checks the argument for an image parameter.
    fn image_value(
        &self,
        context: Id<Context>,
        image: Handle,
        kind: ImageKind,
        access: ImageAccess,
    ) -> ClResult<ArgumentValue> {
        let id = self.mem_of(context, image, "*arg_value")?;
        let (flags, label) = (self[id].flags, self.label(id));
        // The argument must be an image of the parameter's type, and cannot be null. Anything else gives
        // `CL_INVALID_MEM_OBJECT`.
        let is_of_kind = self.layout_of(id, "*arg_value")?.kind == kind;
        require!(is_of_kind, CL_INVALID_MEM_OBJECT, "`*arg_value` is {label}, which is an image of another type");
        // The image's flags must allow the access that the parameter declares, or the code is `CL_INVALID_ARG_VALUE`.
        // The specification lists no such error for a `read_write` parameter.
        match access {
            ImageAccess::ReadOnly => require!(
                flags.kernel_reads(),
                CL_INVALID_ARG_VALUE,
                "the argument is read_only, but {label} has CL_MEM_WRITE_ONLY"
            ),
            ImageAccess::WriteOnly => require!(
                flags.kernel_writes(),
                CL_INVALID_ARG_VALUE,
                "the argument is write_only, but {label} has CL_MEM_READ_ONLY"
            ),
            ImageAccess::ReadWrite => {}
        }
        Ok(ArgumentValue::Mem(id, label))
    }
}

impl Session<'_> {
    /// Checks the bytes that `clSetKernelArg` was given against the parameter, and gives the argument's new value.
    pub fn argument_value(&self, kernel: &Kernel, index: cl_uint, value: Bytes) -> ClResult<ArgumentValue> {
        let size = value.size();
        for_argument(kernel, index, |context, kind| match kind {
            // For local memory the host gives only a size, so the value must be null. Before OpenCL 3.1, a size of 0
            // gives `CL_INVALID_ARG_SIZE`.
            ParameterKind::Pointer(AddressSpace::Local) => {
                require!(
                    value.is_null(),
                    CL_INVALID_ARG_VALUE,
                    "`arg_value` must be null, since local memory takes only a size"
                );
                let is_valid = size > 0 || self.profile().version() >= Version::V3_1;
                require!(is_valid, CL_INVALID_ARG_SIZE, "`arg_size` is 0, and empty local memory needs OpenCL 3.1");
                Ok(ArgumentValue::Local(size))
            }
            ParameterKind::Pointer(_) => self.objects.buffer_value(context, handle_in(value, "cl_mem")?),
            ParameterKind::Image(kind, access) => {
                self.objects.image_value(context, handle_in(value, "cl_mem")?, kind, access)
            }
            // A sampler cannot be null. Anything but a valid one gives `CL_INVALID_SAMPLER`.
            ParameterKind::Sampler => {
                let id = self.objects.find::<Sampler>(handle_in(value, "cl_sampler")?, "*arg_value")?;
                self.objects.require_context(id, self.objects[id].context, context, "*arg_value")?;
                Ok(ArgumentValue::Sampler(id, self.objects.label(id)))
            }
            // The value is copied now, so it must be there. Its size must be exactly that of the parameter's type, or
            // the code is `CL_INVALID_ARG_SIZE`.
            ParameterKind::Number { .. } | ParameterKind::Aggregate { .. } => {
                let wanted = kind.value_size().unwrap_or_default();
                require!(!value.is_null(), CL_INVALID_ARG_VALUE, "`arg_value` is null, and must point to the value");
                let is_right_size = size == wanted;
                require!(is_right_size, CL_INVALID_ARG_SIZE, "`arg_size` is {size}, but the type takes {wanted} bytes");
                Ok(ArgumentValue::Value(value.checked("arg_value")?.read(ValueBytes::from_slice)))
            }
        })
    }

    pub fn set_kernel_arg(&mut self, kernel: Handle, index: cl_uint, value: Bytes) -> ClResult {
        let id = self.objects.find::<Kernel>(kernel, "kernel")?;
        let (value, call) = (self.argument_value(&self.objects[id], index, value)?, self.call);
        // A device of no vendor stands for every device in use, and nearly all of those are older.
        if matches!(value, ArgumentValue::Local(0)) && self.profile().target().vendor.is_none() {
            let argument = self.objects[id].describe_argument(index as usize);
            let message = format!("{argument} is given 0 bytes of local memory, which needs OpenCL 3.1");
            let why = "an older device refuses the call with CL_INVALID_ARG_SIZE, so give it at least one byte";
            self.log
                .add(Finding::on_host(Kind::InvalidArgument, &argument, message).hazard().called_by(call).note(why));
        }
        self.objects[id].set_argument(index, value, call);
        Ok(())
    }

    /// Finds the SVM allocation that an address points into, and rejects the call with `code` if there is none. As in
    /// C, a pointer may also point just past the end.
    fn svm_pointer(&self, context: Id<Context>, address: usize, argument: &str, code: cl_int) -> ClResult<SvmPointer> {
        let is_past_end =
            self.memory.svm_at(address).is_none() && self.memory.svm_at(address.wrapping_sub(1)).is_some();
        let allocation = self.find_svm(context, address - usize::from(is_past_end), argument, code)?;
        Ok(SvmPointer { allocation, label: self.objects.label(allocation), address })
    }

    pub fn set_kernel_arg_svm_pointer(&mut self, kernel: Handle, index: cl_uint, pointer: Pointer) -> ClResult {
        let id = self.objects.find::<Kernel>(kernel, "kernel")?;
        let (value, call) = (self.svm_value(&self.objects[id], index, pointer)?, self.call);
        self.objects[id].set_argument(index, value, call);
        Ok(())
    }

    /// Checks an SVM pointer against the parameter, and gives the argument's new value.
    pub fn svm_value(&self, kernel: &Kernel, index: cl_uint, pointer: Pointer) -> ClResult<ArgumentValue> {
        for_argument(kernel, index, |context, kind| {
            // A device without SVM gives `CL_INVALID_OPERATION`.
            self.profile().require_svm()?;
            // SVM can be passed only for a global or constant pointer. It must be null or point into an allocation,
            // because the device has no system SVM. Either mistake gives `CL_INVALID_ARG_VALUE`.
            let takes_svm = matches!(kind, ParameterKind::Pointer(AddressSpace::Global | AddressSpace::Constant));
            require!(takes_svm, CL_INVALID_ARG_VALUE, "only a global or constant pointer can be given SVM");
            match pointer.address() {
                0 => Ok(ArgumentValue::Null),
                address => {
                    self.svm_pointer(context, address, "arg_value", CL_INVALID_ARG_VALUE).map(ArgumentValue::Svm)
                }
            }
        })
    }

    pub fn set_kernel_exec_info(&mut self, kernel: Handle, name: cl_kernel_exec_info, value: Bytes) -> ClResult {
        let id = self.objects.find::<Kernel>(kernel, "kernel")?;
        self.objects[id].indirect = self.indirect_after(&self.objects[id], name, value)?;
        Ok(())
    }

    /// Checks the arguments of `clSetKernelExecInfo`. It gives the SVM that the kernel may then reach through pointers
    /// that are not among its arguments.
    pub fn indirect_after(
        &self,
        kernel: &Kernel,
        name: cl_kernel_exec_info,
        value: Bytes,
    ) -> ClResult<Vec<SvmPointer>> {
        if self.profile().is_scheduling_control(name, value)? {
            return Ok(kernel.indirect.clone());
        }
        // All other execution info is about SVM, so a device without SVM gives `CL_INVALID_OPERATION`.
        self.profile().require_svm()?;
        let size = value.size();
        // A null value with a size, a size that does not suit the name, and an unknown name all give
        // `CL_INVALID_VALUE`.
        let has_value = size == 0 || !value.is_null();
        require!(has_value, CL_INVALID_VALUE, "`param_value` is null, but `param_value_size` is {size}");
        match name {
            // The new list of pointers replaces the previous one.
            CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                let is_whole = size.is_multiple_of(size_of::<usize>());
                require!(
                    is_whole,
                    CL_INVALID_VALUE,
                    "`param_value_size` is {size}, which is no whole number of pointers"
                );
                let addresses = value.values::<usize>().long_list()?;
                let addresses = addresses.into_iter().filter(|&address| address != 0);
                let pointer = |address| self.svm_pointer(kernel.context, address, "param_value", CL_INVALID_VALUE);
                addresses.map(pointer).collect()
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                let is_bool_size = size == size_of::<cl_bool>();
                require!(is_bool_size, CL_INVALID_VALUE, "`param_value_size` is {size}, and must be that of a cl_bool");
                // Turning system SVM off changes nothing. Turning it on gives `CL_INVALID_OPERATION` on a device that
                // lacks it.
                match value.values::<cl_bool>().get(0) {
                    Some(CL_FALSE) => Ok(kernel.indirect.clone()),
                    _ => Err(Rejection::unsupported(CL_INVALID_OPERATION, "fine-grained system SVM")),
                }
            }
            _ => {
                Err(rejection!(CL_INVALID_VALUE, "`param_name` is {name:#x}, which is no CL_KERNEL_EXEC_INFO_* value"))
            }
        }
    }
}
