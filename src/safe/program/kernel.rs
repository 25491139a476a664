//! Kernels: taking them from a program, learning their parameters once, and everything that can be asked about one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::element::ElementType;
use super::local_memory::LocalMemory;
use super::object::{Program, RENAMED, as_written};
use super::param::{ExpectedArg, Param};
use crate::raw::Entry;
use crate::raw::simulated::KERNEL_ARG_ELEMENT;
use crate::raw::sys::*;
use crate::safe::base::{
    Api, Coords, Error, Info, Owned, Result, array, c_string, identified_by_handle, lock, queries, user_site,
};
use crate::safe::device::Device;
use crate::safe::memory::{Storage, Svm};

/// A kernel function of a [`Program`], which [`Queue::launch`](crate::Queue::launch) runs.
///
/// Arguments are given to each launch and not kept in the kernel, so threads may share it.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// // SAFETY: the kernel is never launched.
/// let program = unsafe { context.build("kernel void scale(global float *data, float gain) {}") }?;
/// let kernel = program.kernel("scale")?;
/// assert_eq!(kernel.arity(), 2);
/// assert_eq!(kernel.params().unwrap()[0].type_name, "float*");
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_kernel")]
#[derive(Clone)]
pub struct Kernel(pub(crate) Arc<KernelInner>);

pub(crate) struct KernelInner {
    object: Owned,
    program: Program,
    name: String,
    pub arity: usize,
    /// This list and `expected` are both empty if the driver does not describe the parameters.
    params: Vec<Param>,
    pub expected: Vec<ExpectedArg>,
    /// The kernel's local memory on each device of the context.
    local_memory: Vec<LocalMemory>,
    /// How many bytes of local arguments fit on every device, so that a launch seldom has to search `local_memory`. It
    /// is `None` if the kernel's own variables do not fit on some device.
    local_room: Option<u64>,
    /// The shared virtual memory that the kernel reaches through pointers stored in memory. This lock is also held
    /// whenever the driver's kernel object is changed, as by setting its arguments.
    pub indirect: Mutex<Vec<Storage>>,
    /// Whether shared virtual memory has ever been one of the arguments.
    pub has_taken_svm: AtomicBool,
}

identified_by_handle!(Kernel);

impl Program {
    /// Creates the kernel of this name.
    ///
    /// # Errors
    /// Fails with `CL_INVALID_KERNEL_NAME` if the program has no such kernel, and the message then lists those that it
    /// has. It also fails if the program is not linked yet, or if the name contains a NUL.
    #[doc(alias = "clCreateKernel")]
    #[track_caller]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let object = match self.create_kernel(name) {
            Err(error) if error.is(CL_INVALID_KERNEL_NAME) => match self.kernel_names() {
                Ok(names) if names.iter().any(|known| known == name) => self.create_kernel(&format!("{RENAMED}{name}")),
                names => {
                    let known = names.map(|names| format!("; it has {names:?}")).unwrap_or_default();
                    Err(Error::invalid(CL_INVALID_KERNEL_NAME, format!("the program has no kernel `{name}`{known}")))
                }
            },
            object => object,
        }?;
        let local_memory = local_memory(self, |device| declared_local_memory(&object, device))?;
        Kernel::new(self, object, local_memory, Vec::new())
    }

    #[track_caller]
    fn create_kernel(&self, name: &str) -> Result<Owned> {
        let name = c_string(name)?;
        // SAFETY: the program is live.
        unsafe {
            Owned::create(self.context().api(), Api::release_kernel, |api, status| {
                api.create_kernel(self.as_raw(), name.as_ptr(), status)
            })
        }
    }

    /// Creates all of the program's kernels.
    ///
    /// # Errors
    /// Fails if the program is not linked yet, or on a platform older than OpenCL 1.2, which cannot list their names.
    #[doc(alias = "clCreateKernelsInProgram")]
    #[track_caller]
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        let mut kernels = Vec::new();
        for name in self.kernel_names()? {
            kernels.push(self.kernel(&name)?);
        }
        Ok(kernels)
    }
}

impl Kernel {
    #[track_caller]
    fn new(program: &Program, object: Owned, local_memory: Vec<LocalMemory>, indirect: Vec<Storage>) -> Result<Self> {
        let name = as_written(kernel_info(&object, CL_KERNEL_FUNCTION_NAME)?);
        let arity: cl_uint = kernel_info(&object, CL_KERNEL_NUM_ARGS)?;
        let params = match describe_params(&object, arity) {
            Err(error) if error.is(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) || matches!(error, Error::Missing { .. }) => {
                Vec::new()
            }
            params => params?,
        };
        let mut expected = Vec::new();
        for (index, param) in params.iter().enumerate() {
            let mut declared = param.expected();
            if object.api.is_simulator()
                && let Some(element @ ElementType::Unknown) = declared.element_mut()
            {
                *element = resolved_element(&object, index as cl_uint)?;
            }
            expected.push(declared);
        }
        Ok(Self(Arc::new(KernelInner {
            object,
            program: program.clone(),
            name,
            arity: arity as usize,
            params,
            expected,
            local_room: local_memory.iter().map(|known| known.total.checked_sub(known.declared)).min().flatten(),
            local_memory,
            indirect: Mutex::new(indirect),
            has_taken_svm: false.into(),
        })))
    }

    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain or to describe the kernel.
    ///
    /// # Safety
    /// `raw` is a live kernel of `program`, and nothing else sets its arguments during a launch of the result.
    #[doc(alias = "clRetainKernel")]
    #[track_caller]
    pub unsafe fn from_raw(program: &Program, raw: cl_kernel) -> Result<Self> {
        // SAFETY: the caller vouches for the kernel.
        let object = unsafe { Owned::retain(program.context().api(), raw, Api::retain_kernel, Api::release_kernel) }?;
        // The size of the kernel's own local variables is taken as 0. If asked, the driver would add the local
        // arguments that other code has already set.
        Self::new(program, object, local_memory(program, |_| Ok(0))?, Vec::new())
    }

    /// Checks that `device` has room for the kernel's own local variables and for `arguments` more bytes.
    #[inline]
    #[track_caller]
    pub(crate) fn require_local_memory(&self, device: &Device, arguments: usize) -> Result<()> {
        if Some(arguments as u64) <= self.0.local_room {
            return Ok(());
        }
        let Some(known) = self.0.local_memory.iter().find(|known| known.device == *device) else { return Ok(()) };
        known.require_room(self.name(), arguments)
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    pub fn as_raw(&self) -> cl_kernel {
        self.0.object.raw()
    }

    /// Returns the program that the kernel belongs to.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// Returns the name of the kernel function.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Returns the number of the kernel's parameters.
    pub fn arity(&self) -> usize {
        self.0.arity
    }

    /// Returns the kernel's parameters, or `None` if the driver does not describe them. In that case a launch cannot
    /// check the types of its arguments.
    #[doc(alias = "clGetKernelArgInfo")]
    pub fn params(&self) -> Option<&[Param]> {
        (self.0.params.len() == self.0.arity).then_some(&self.0.params)
    }

    /// Creates a second kernel object for the same function. The launches of one object take turns to set their
    /// arguments, so threads that launch very often can each use a duplicate instead.
    ///
    /// # Errors
    /// Fails with [`Error::Missing`] on a platform older than OpenCL 2.1.
    #[doc(alias = "clCloneKernel")]
    #[track_caller]
    pub fn duplicate(&self) -> Result<Self> {
        let indirect = lock(&self.0.indirect);
        // SAFETY: the kernel is live, and the lock keeps it from changing.
        let object = unsafe {
            Owned::create(self.api(), Api::release_kernel, |api, status| api.clone_kernel(self.as_raw(), status))
        }?;
        let twin = Self::new(self.program(), object, self.0.local_memory.clone(), indirect.clone())?;
        // The driver copies the arguments too.
        twin.0.has_taken_svm.store(self.0.has_taken_svm.load(Relaxed), Relaxed);
        Ok(twin)
    }

    /// Declares the shared virtual memory that later launches reach through pointers stored in memory, instead of
    /// through an argument. The kernel keeps that memory alive.
    ///
    /// The list replaces any that was declared before. To declare memory of several types, [cast](Svm::cast) each to
    /// `u8`.
    ///
    /// # Errors
    /// Fails if some of the memory belongs to another context, or if the driver has no shared virtual memory.
    #[doc(alias = "clSetKernelExecInfo")]
    #[track_caller]
    pub fn set_indirect<T: Pod>(&self, memory: &[&Svm<T>]) -> Result<()> {
        self.declare_indirect(memory.iter().map(|svm| svm.storage.clone()).collect())
    }

    /// Creates another object for the same function, which has had no arguments and reaches this memory indirectly.
    #[track_caller]
    pub(crate) fn anew(&self, indirect: Vec<Storage>) -> Result<Self> {
        let kernel = self.program().kernel(self.name())?;
        if !indirect.is_empty() {
            kernel.declare_indirect(indirect)?;
        }
        Ok(kernel)
    }

    #[track_caller]
    fn declare_indirect(&self, memory: Vec<Storage>) -> Result<()> {
        let context = self.program().context();
        for storage in &memory {
            context.require_same(&storage.context, "the shared memory")?;
        }
        // Any address in an allocation declares all of it, and an empty view may start just after its allocation.
        let addresses: Vec<_> = memory.iter().map(Storage::allocation).collect();
        let (size, addresses) = (size_of_val(addresses.as_slice()), array(&addresses).1.cast());
        let mut indirect = lock(&self.0.indirect);
        // SAFETY: the addresses are of live allocations, and the lock is held.
        unsafe {
            self.api()
                .status(|api| api.set_kernel_exec_info(self.as_raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, size, addresses))
        }?;
        let former = std::mem::replace(&mut *indirect, memory);
        // The lock is released first, because freeing calls the driver, which may run a callback that launches this
        // kernel.
        drop(indirect);
        drop(former);
        Ok(())
    }

    /// Returns the size of the largest sub-group in a work-group of size `local`.
    ///
    /// # Errors
    /// Fails if the device has no sub-groups, or is not one of the context's.
    #[doc(alias = "clGetKernelSubGroupInfo")]
    #[track_caller]
    pub fn max_sub_group_size(&self, device: &Device, local: impl Into<Coords>) -> Result<usize> {
        self.sub_group_info_for(device, local.into().as_slice(), CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE)
    }

    /// Returns the number of sub-groups in a work-group of size `local`.
    ///
    /// # Errors
    /// Fails if the device has no sub-groups, or is not one of the context's.
    #[doc(alias = "clGetKernelSubGroupInfo")]
    #[track_caller]
    pub fn sub_group_count(&self, device: &Device, local: impl Into<Coords>) -> Result<usize> {
        self.sub_group_info_for(device, local.into().as_slice(), CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)
    }

    /// Returns a work-group size that gives `count` sub-groups, or zeros if no size does.
    ///
    /// # Errors
    /// Fails if the device has no sub-groups, or is not one of the context's.
    #[doc(alias = "clGetKernelSubGroupInfo")]
    #[track_caller]
    pub fn local_size_for_sub_groups(&self, device: &Device, count: usize) -> Result<[usize; 3]> {
        self.sub_group_info_for(device, &[count], CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT)
    }

    pub(crate) fn api(&self) -> &Arc<Api> {
        &self.0.object.api
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_kernel_info) -> Result<T> {
        kernel_info(&self.0.object, query)
    }

    #[track_caller]
    fn group_info<T: Info>(&self, device: &Device, query: cl_kernel_work_group_info) -> Result<T> {
        self.program().context().device_id(device)?;
        let _unchanging = lock(&self.0.indirect);
        // SAFETY: the device is of the kernel's context.
        unsafe { work_group_info(&self.0.object, device, query) }
    }

    #[track_caller]
    fn sub_group_info<T: Info>(&self, device: &Device, query: cl_kernel_sub_group_info) -> Result<T> {
        self.sub_group_info_for(device, &[], query)
    }

    #[track_caller]
    fn sub_group_info_for<T: Info>(
        &self,
        device: &Device,
        input: &[usize],
        query: cl_kernel_sub_group_info,
    ) -> Result<T> {
        let raw = self.as_raw();
        let device = self.program().context().device_id(device)?;
        let (input_size, input) = (size_of_val(input), array(input).1.cast());
        let ask = match self.api().has_only(Entry::GetKernelSubGroupInfoKhr, Entry::GetKernelSubGroupInfo) {
            true => Api::get_kernel_sub_group_info_khr,
            false => Api::get_kernel_sub_group_info,
        };
        // SAFETY: the kernel is live, the device is of its context, and the input has that size.
        unsafe {
            self.api().info(|api, size, value, ret| ask(api, raw, device, query, input_size, input, size, value, ret))
        }
    }

    queries!(info(), "clGetKernelInfo", "Fails if the driver does not know this query." {
        attributes: String = CL_KERNEL_ATTRIBUTES;
        reference_count: u32 = CL_KERNEL_REFERENCE_COUNT;
    });

    queries!(group_info(device: &Device), "clGetKernelWorkGroupInfo", "Fails if the device is not the kernel's." {
        /// It is the most work-items that a work-group of this kernel can have.
        work_group_size: usize = CL_KERNEL_WORK_GROUP_SIZE;
        /// It is the size in the kernel's `reqd_work_group_size` attribute, or zeros if the kernel has none.
        compile_work_group_size: [usize; 3] = CL_KERNEL_COMPILE_WORK_GROUP_SIZE;
        preferred_work_group_size_multiple: usize = CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
        local_mem_size: u64 = CL_KERNEL_LOCAL_MEM_SIZE;
        private_mem_size: u64 = CL_KERNEL_PRIVATE_MEM_SIZE;
    });

    queries!(sub_group_info(device: &Device), "clGetKernelSubGroupInfo",
        "Fails if the device has no sub-groups, or is not one of the context's." {
        max_num_sub_groups: usize = CL_KERNEL_MAX_NUM_SUB_GROUPS;
        compile_num_sub_groups: usize = CL_KERNEL_COMPILE_NUM_SUB_GROUPS;
    });
}

#[track_caller]
fn kernel_info<T: Info>(kernel: &Owned, query: cl_kernel_info) -> Result<T> {
    // SAFETY: the kernel is live.
    unsafe { kernel.api.query(Api::get_kernel_info, kernel.raw(), query) }
}

/// # Safety
/// `device` is one of the devices of the kernel's context.
#[track_caller]
unsafe fn work_group_info<T: Info>(kernel: &Owned, device: &Device, query: cl_kernel_work_group_info) -> Result<T> {
    // SAFETY: the kernel is live, and the caller vouches for the device.
    kernel.api.info(|api, size, value, ret| unsafe {
        api.get_kernel_work_group_info(kernel.raw(), device.as_raw(), query, size, value, ret)
    })
}

#[track_caller]
fn arg_info<T: Info>(kernel: &Owned, index: cl_uint, query: cl_kernel_arg_info) -> Result<T> {
    // SAFETY: the kernel is live.
    unsafe {
        kernel.api.info(|api, size, value, ret| api.get_kernel_arg_info(kernel.raw(), index, query, size, value, ret))
    }
}

/// Asks the simulator what is behind a parameter's type, whose name the user gave it.
#[track_caller]
fn resolved_element(kernel: &Owned, index: cl_uint) -> Result<ElementType> {
    match arg_info::<String>(kernel, index, KERNEL_ARG_ELEMENT) {
        // The simulator inside the `clrig` command may be of another release, which does not know this query.
        Err(error) if error.is(CL_INVALID_VALUE) => Ok(ElementType::Unknown),
        answer => Ok(ElementType::resolved(&answer?)),
    }
}

/// Returns a kernel's local memory on each device. `declared` gives the size of the kernel's own variables there.
#[track_caller]
fn local_memory(program: &Program, declared: impl Fn(&Device) -> Result<u64>) -> Result<Vec<LocalMemory>> {
    let mut all = Vec::new();
    for device in program.context().devices() {
        let _site = user_site().enter();
        let total = device.local_mem_size()?;
        all.push(LocalMemory { device: device.clone(), total, declared: declared(device)? });
    }
    Ok(all)
}

/// Returns the size of the kernel's own local variables. No argument may have been set yet, because the driver would
/// count the local ones too.
fn declared_local_memory(kernel: &Owned, device: &Device) -> Result<u64> {
    // SAFETY: the device is of the kernel's context.
    match unsafe { work_group_info(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE) } {
        // A program from other code need not be built for every device.
        Err(error) if error.is(CL_INVALID_DEVICE) => Ok(0),
        answer => answer,
    }
}

#[track_caller]
fn describe_params(kernel: &Owned, arity: cl_uint) -> Result<Vec<Param>> {
    let mut params = Vec::new();
    for index in 0..arity {
        params.push(Param {
            name: as_written(arg_info(kernel, index, CL_KERNEL_ARG_NAME)?),
            type_name: arg_info(kernel, index, CL_KERNEL_ARG_TYPE_NAME)?,
            address_space: arg_info(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)?,
            access: arg_info(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER)?,
            qualifiers: arg_info(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER)?,
        });
    }
    Ok(params)
}
