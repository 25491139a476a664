//! The entry points that create and query kernels.

use std::sync::Arc;

use clrig::raw::simulated::KERNEL_ARG_ELEMENT;
use clrig::raw::sys::*;
use clrig_compiler::ir::{self, AddressSpace, ImageAccess, ParameterKind};

use crate::api::decode::{Answer, Bytes, Out, Text};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Rejection, rejection, require};
use crate::core::object::{Kernel, KernelEntry, Program};
use crate::core::run::Session;

/// Tells whether two builds of a kernel take the same kinds of parameter.
fn have_one_signature(one: &ir::Kernel, other: &ir::Kernel) -> bool {
    one.parameters.iter().map(|parameter| parameter.kind).eq(other.parameters.iter().map(|parameter| parameter.kind))
}

impl ObjectTable {
    /// Looks up a kernel in each of the program's executables, and gives it with no argument set.
    fn kernel_named(&self, id: Id<Program>, name: &str) -> ClResult<Kernel> {
        let (program, label) = (&self[id], self.label(id));
        let built = program.builds.iter().filter_map(|build| Some((build.device, build.executable.clone()?)));
        let entries: Vec<_> = (built.clone())
            .filter_map(|(device, executable)| {
                let index = executable.find_kernel(name)?;
                Some((device, Arc::new(KernelEntry { executable, index, name: name.into() })))
            })
            .collect();
        // A program with no executable gives `CL_INVALID_PROGRAM_EXECUTABLE`, and one whose executables lack the name
        // gives `CL_INVALID_KERNEL_NAME`.
        let Some((_, first)) = entries.first() else {
            let names: Vec<_> =
                program.executable()?.module().kernels.iter().map(|kernel| &kernel.name).take(20).collect();
            return Err(rejection!(
                CL_INVALID_KERNEL_NAME,
                "`kernel_name` is {name:?}, but {label} has the kernels {names:?}"
            ));
        };
        // One kernel object serves all devices, so the kernel must have the same parameters in every executable.
        // Different build options can break that, which gives `CL_INVALID_KERNEL_DEFINITION`.
        require!(
            entries.len() == built.count()
                && entries.iter().all(|(_, other)| have_one_signature(first.kernel(), other.kernel())),
            CL_INVALID_KERNEL_DEFINITION,
            "kernel `{name}` does not have the same parameters on each device that {label} is built for"
        );
        let arguments = vec![None; first.kernel().parameters.len()];
        Ok(Kernel { context: program.context, program: id, entries, arguments, indirect: Vec::new() })
    }

    /// Finds a kernel and its code for one device. The device may be null only if the kernel has just one. Otherwise it
    /// must be among the kernel's devices, or the code is `CL_INVALID_DEVICE`.
    fn kernel_on(&self, kernel: Handle, device: Handle) -> ClResult<(&Kernel, &Arc<KernelEntry>)> {
        let kernel = &self[self.find::<Kernel>(kernel, "kernel")?];
        let entry = match &kernel.entries[..] {
            [(_, only)] if device == Handle::NULL => Some(only),
            _ => kernel.entry(self.find(device, "device")?),
        };
        let name = &kernel.signature().name;
        Ok((kernel, entry.ok_or_else(|| rejection!(CL_INVALID_DEVICE, "kernel `{name}` is not built for `device`"))?))
    }
}

impl Session<'_> {
    /// Gives the host a new kernel object, and counts it in its program, which cannot be built again while it has any.
    fn attach(&mut self, kernel: Kernel) -> Handle {
        let program = kernel.program;
        self.objects[program].kernels += 1;
        self.create(kernel, &[program.0])
    }

    pub fn create_kernel(&mut self, program: Handle, name: Text) -> ClResult<Handle> {
        let program = self.objects.find::<Program>(program, "program")?;
        // A null name gives `CL_INVALID_VALUE`, unlike a name that is not found.
        let name = name.text().ok_or_else(|| rejection!(CL_INVALID_VALUE, "`kernel_name` is null"))?;
        let kernel = self.objects.kernel_named(program, &name)?;
        Ok(self.attach(kernel))
    }

    pub fn create_kernels_in_program(
        &mut self,
        program: Handle,
        handles: Out<Handle>,
        count: Out<cl_uint>,
    ) -> ClResult {
        let program = self.objects.find::<Program>(program, "program")?;
        let declared = self.objects[program].executable()?.module().kernels.iter();
        // A kernel whose definition differs between devices is left out, and is no error here.
        let kernels: Vec<_> =
            declared.filter_map(|kernel| self.objects.kernel_named(program, &kernel.name).ok()).collect();
        let needed = kernels.len();
        if !handles.is_null() {
            // Unlike a list of devices, this list is never cut short. Too little room gives `CL_INVALID_VALUE`.
            let room = handles.room();
            require!(room >= needed, CL_INVALID_VALUE, "`num_kernels` is {room}, but the program has {needed} kernels");
            handles.set_all(&kernels.into_iter().map(|kernel| self.attach(kernel)).collect::<Vec<_>>());
        }
        count.set(needed as cl_uint);
        Ok(())
    }

    /// Makes a new kernel object that starts with the same arguments and execution info.
    pub fn clone_kernel(&mut self, kernel: Handle) -> ClResult<Handle> {
        let copy = self.objects[self.objects.find::<Kernel>(kernel, "source_kernel")?].clone();
        Ok(self.attach(copy))
    }

    pub fn get_kernel_info(&mut self, kernel: Handle, name: cl_kernel_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Kernel>(kernel, "kernel")?;
        let (Kernel { context, program, .. }, signature) = (&self.objects[id], self.objects[id].signature());
        let (context, program) = (*context, *program);
        match self.profile().known_query(name) {
            CL_KERNEL_FUNCTION_NAME => answer.text(&signature.name),
            CL_KERNEL_NUM_ARGS => answer.count(signature.parameters.len()),
            CL_KERNEL_REFERENCE_COUNT => answer.value(self.objects.reference_count(id)),
            CL_KERNEL_CONTEXT => answer.handle(self.objects.lend(context)),
            CL_KERNEL_PROGRAM => answer.handle(self.objects.lend(program)),
            CL_KERNEL_ATTRIBUTES => answer.text(&signature.attributes),
            CL_KERNEL_MAX_WARP_COUNT_ARM => self.profile().extension_device_info(CL_DEVICE_MAX_WARP_COUNT_ARM, answer),
            _ => answer.unknown(),
        }
    }

    pub fn get_kernel_work_group_info(
        &mut self,
        kernel: Handle,
        device: Handle,
        name: cl_kernel_work_group_info,
        answer: Answer,
    ) -> ClResult {
        let ((kernel, entry), profile) = (self.objects.kernel_on(kernel, device)?, self.profile());
        match self.profile().known_query(name) {
            CL_KERNEL_WORK_GROUP_SIZE => answer.value(entry.group_size_limit(profile)),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => answer.list(&entry.kernel().required_group_size.unwrap_or_default()),
            CL_KERNEL_LOCAL_MEM_SIZE => answer.value(kernel.local_memory_size(entry)),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                answer.value(entry.kernel().sub_group_size.unwrap_or_else(|| profile.preferred_multiple()))
            }
            // The simulator has as many registers as a kernel needs.
            CL_KERNEL_SPILL_MEM_SIZE_INTEL => answer.value::<cl_ulong>(0),
            CL_KERNEL_PRIVATE_MEM_SIZE => answer.value(entry.executable.private_memory_size(entry.index)),
            _ => answer.unknown(),
        }
    }

    pub fn get_kernel_sub_group_info(
        &mut self,
        kernel: Handle,
        device: Handle,
        name: cl_kernel_sub_group_info,
        input: Bytes,
        answer: Answer,
    ) -> ClResult {
        let ((_, entry), profile) = (self.objects.kernel_on(kernel, device)?, self.profile());
        let (size, limit) = (entry.sub_group_size(profile), entry.group_size_limit(profile));
        let most = limit.div_ceil(size);
        // Sub-groups are optional, and a device without them gives `CL_INVALID_OPERATION` for every query.
        require!(profile.has_sub_groups(), CL_INVALID_OPERATION, "the device has no sub-groups");
        // Some queries take an input, which is a local size of 1 to 3 numbers or a single count. An input that is null
        // or has another size gives `CL_INVALID_VALUE`.
        let product = |longest: usize| -> ClResult<usize> {
            sizes_in(input.size(), longest, "input_value_size")?;
            require!(!input.is_null(), CL_INVALID_VALUE, "`input_value` is null");
            Ok(input.values().iter().fold(1, usize::saturating_mul))
        };
        match self.profile().known_query(name) {
            // A size that the kernel demands holds even for a smaller work-group.
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
                answer.value(entry.kernel().sub_group_size.unwrap_or(size.min(product(3)?)))
            }
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => answer.value(product(3)?.div_ceil(size)),
            // The room for the answer says how many dimensions the host wants. If no work-group has that many
            // sub-groups, the answer is all zeros.
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let (count, dimensions) =
                    (product(1)?, sizes_in(answer.value.room().max(size_of::<usize>()), 3, "param_value_size")?);
                let local = entry.kernel().required_group_size.unwrap_or([count.saturating_mul(size).min(limit), 1, 1]);
                let fits = count > 0 && local[..dimensions].iter().product::<usize>().div_ceil(size) == count;
                answer.list(&if fits { local } else { [0; 3] }[..dimensions])
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => answer.value(most),
            // OpenCL C has no way to require a number of sub-groups, and 0 says that none is required.
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => answer.value(0usize),
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => answer.value(entry.kernel().sub_group_size.unwrap_or(0)),
            _ => answer.unknown(),
        }
    }

    pub fn get_kernel_arg_info(
        &mut self,
        kernel: Handle,
        index: cl_uint,
        name: cl_kernel_arg_info,
        answer: Answer,
    ) -> ClResult {
        let kernel = &self.objects[self.objects.find::<Kernel>(kernel, "kernel")?];
        // An index past the last parameter gives `CL_INVALID_ARG_INDEX`.
        let parameter = kernel.parameter(index)?;
        // The information exists only after a build with `-cl-kernel-arg-info`. Its absence is no finding, because
        // bindings ask for it just in case. The specification promises it only for a program from source, but the
        // simulator gives it for a binary too.
        if !self.objects[kernel.program].builds.iter().any(|build| build.has_argument_info()) {
            return Err(Rejection::quiet(CL_KERNEL_ARG_INFO_NOT_AVAILABLE));
        }
        match self.profile().known_query(name) {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => answer.value(match parameter.kind {
                ParameterKind::Pointer(AddressSpace::Global) | ParameterKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ParameterKind::Pointer(AddressSpace::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
                ParameterKind::Pointer(AddressSpace::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => answer.value(match parameter.kind {
                ParameterKind::Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ParameterKind::Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                ParameterKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => answer.value(cl_bitfield::from(
                u32::from(parameter.is_const) * CL_KERNEL_ARG_TYPE_CONST
                    + u32::from(parameter.is_restrict) * CL_KERNEL_ARG_TYPE_RESTRICT
                    + u32::from(parameter.is_volatile) * CL_KERNEL_ARG_TYPE_VOLATILE,
            )),
            CL_KERNEL_ARG_TYPE_NAME => answer.text(&parameter.type_name),
            CL_KERNEL_ARG_NAME => answer.text(&parameter.name),
            // This query is clrig's own. It tells the safe API what type lies behind a typedef or a struct's name.
            KERNEL_ARG_ELEMENT => answer.text(match parameter.element {
                Some(ParameterKind::Number { element, components: 1 }) => element.name().into(),
                Some(ParameterKind::Number { element, components }) => format!("{}{components}", element.name()),
                Some(ParameterKind::Aggregate { size }) => size.to_string(),
                _ => String::new(),
            }),
            _ => answer.unknown(),
        }
    }
}

/// Gives the number of `size_t` values in `bytes` bytes. It must be a whole number from 1 to `most`, or the code is
/// `CL_INVALID_VALUE`.
fn sizes_in(bytes: usize, most: usize, name: &str) -> ClResult<usize> {
    let count = bytes / size_of::<usize>();
    let is_valid = bytes.is_multiple_of(size_of::<usize>()) && (1..=most).contains(&count);
    require!(is_valid, CL_INVALID_VALUE, "`{name}` is {bytes}, and must be the size of 1 to {most} size_t");
    Ok(count)
}
