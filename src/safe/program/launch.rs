//! Launches a kernel: checks each argument against its parameter, sets it, and enqueues the kernel, all under the
//! kernel's lock.

use std::ptr::{null, null_mut};
use std::sync::MutexGuard;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::element::ElementType;
use super::kernel::Kernel;
use super::nd_range::NdRange;
use crate::raw::sys::*;
use crate::raw::{Entry, ErrorCode};
use crate::safe::argument::{Arg, ArgKind, Args, Same};
use crate::safe::base::{Api, Coords, Error, LARGEST_ALIGNMENT, Reply, Result, array, known_user_site, lock};
use crate::safe::command::{Event, EventArgs, MemoryAccess, Queue};
use crate::safe::memory::Storage;

impl Queue {
    /// Starts `kernel` over the work-items of `range`, with a [tuple](Args) of [arguments](Arg).
    ///
    /// The arguments may be dropped at once, because their memory lives until the kernel has ended. If the range is
    /// [empty](Self#empty-commands), the arguments are checked and nothing runs.
    ///
    /// # Errors
    /// Fails with [`Error::Argument`] if an argument does not suit its parameter, is not [aligned](Arg#alignment) for
    /// it, or belongs to another context. Fails with [`Error::Invalid`] if the number of arguments is wrong, if the
    /// kernel belongs to another context or needs more local memory than the device has, or if the range is
    /// [malformed](NdRange#malformed-ranges). Fails with [`Error::Call`] if the driver refuses the range, as for a
    /// work-group that is too large. It can also be [refused like any command](crate::Queue#refused-commands).
    ///
    /// # Examples
    /// ```
    /// # let simulator = clrig_mock::Simulator::new();
    /// # let context = simulator.cl().context()?;
    /// # let queue = context.queue()?;
    /// let source = "kernel void scale(global float *x, float gain) { x[get_global_id(0)] *= gain; }";
    /// // SAFETY: the kernel runs over as many work-items as its buffer has elements.
    /// let scale = unsafe { context.build(source) }?.kernel("scale")?;
    /// let buffer = context.buffer_from(&[1.0f32, 2.0])?;
    /// queue.launch(&scale, buffer.len(), (&buffer, 3.0f32))?;
    /// assert_eq!(queue.read(&buffer)?, [3.0, 6.0]);
    ///
    /// // An `f64` does not suit a `float`.
    /// let refused = queue.launch(&scale, buffer.len(), (&buffer, 3.0f64));
    /// assert!(matches!(refused, Err(clrig::Error::Argument { index: 1, .. })));
    /// # Ok::<(), clrig::Error>(())
    /// ```
    #[doc(alias = "clEnqueueNDRangeKernel", alias = "clSetKernelArg")]
    #[track_caller]
    pub fn launch(
        &self,
        kernel: &Kernel,
        range: impl Into<NdRange>,
        args: impl Same<As: Args<impl Sized>>,
    ) -> Result<Event> {
        self.launch_with(kernel, &range.into(), args.same().as_list().as_ref())
    }

    /// Returns the size of the work-groups that [`launch`](Self::launch) would use for these arguments, if `range` left
    /// the choice to the driver. A local size in `range` is not looked at, and nothing runs.
    ///
    /// # Errors
    /// Fails with [`Error::Missing`] on a platform older than OpenCL 3.1 that lacks `cl_khr_suggested_local_work_size`.
    /// It also fails for an empty range, and for the kernels, ranges and arguments that `launch` refuses.
    ///
    /// # Examples
    /// ```
    /// # let simulator = clrig_mock::Simulator::new();
    /// # let context = simulator.cl().context()?;
    /// # let queue = context.queue()?;
    /// // SAFETY: the kernel writes one element.
    /// let kernel = unsafe { context.build("kernel void k(global int *x) { *x = 1; }") }?.kernel("k")?;
    /// let local = queue.suggested_local_size(&kernel, 1000, (&context.buffer::<i32>(1)?,))?;
    /// assert_eq!(1000 % local.as_slice()[0], 0);
    /// # Ok::<(), clrig::Error>(())
    /// ```
    #[doc(alias = "clGetKernelSuggestedLocalWorkSize", alias = "clGetKernelSuggestedLocalWorkSizeKHR")]
    #[track_caller]
    pub fn suggested_local_size(
        &self,
        kernel: &Kernel,
        range: impl Into<NdRange>,
        args: impl Same<As: Args<impl Sized>>,
    ) -> Result<Coords> {
        self.suggest(kernel, &NdRange { local: None, ..range.into() }, args.same().as_list().as_ref())
    }

    // Few programs call this function, and `inline` spares the others from compiling it.
    #[inline]
    #[track_caller]
    fn suggest(&self, kernel: &Kernel, range: &NdRange, args: &[&dyn Arg]) -> Result<Coords> {
        let prepared = kernel.prepare(self, range, args, drop)?;
        let ([offset, global, _], dimensions, mut local) = (prepared.sizes(), prepared.dimensions, [0; 3]);
        let ask = match self
            .api()
            .has_only(Entry::GetKernelSuggestedLocalWorkSizeKhr, Entry::GetKernelSuggestedLocalWorkSize)
        {
            true => Api::get_kernel_suggested_local_work_size_khr,
            false => Api::get_kernel_suggested_local_work_size,
        };
        let (queue, kernel) = (self.as_raw(), kernel.as_raw());
        // SAFETY: the handles are live, and each array has room for `dimensions` entries.
        unsafe { self.api().status(|api| ask(api, queue, kernel, dimensions, offset, global, local.as_mut_ptr())) }?;
        Ok(Coords::from_slice(&local[..dimensions as usize]))
    }

    #[track_caller]
    fn launch_with(&self, kernel: &Kernel, range: &NdRange, args: &[&dyn Arg]) -> Result<Event> {
        match self.launch_once(kernel, range, args) {
            // Once a parameter has had shared virtual memory, NVIDIA's driver takes no buffer or null pointer for it.
            Err(Error::Call { code, .. }) if code == CL_INVALID_KERNEL_ARGS && kernel.0.has_taken_svm.load(Relaxed) => {
                let indirect = lock(&kernel.0.indirect).clone();
                self.launch_once(&kernel.anew(indirect)?, range, args)
            }
            outcome => outcome,
        }
    }

    #[track_caller]
    fn launch_once(&self, kernel: &Kernel, range: &NdRange, args: &[&dyn Arg]) -> Result<Event> {
        self.flush_wait_list()?;
        // This clone keeps the indirect memory alive until the command has been recorded as one of its users, even if
        // another thread replaces the kernel's list meanwhile.
        let indirect;
        let mut accesses = SmallVec::<[MemoryAccess; 8]>::new();
        let prepared = kernel.prepare(self, range, args, |access| accesses.push(access))?;
        if range.is_empty() {
            drop(prepared);
            return self.no_op();
        }
        if !prepared.indirect.is_empty() {
            indirect = prepared.indirect.clone();
            accesses.extend(indirect.iter().map(|storage| storage.access(true)));
        }
        // SAFETY: the program's maker vouches that the kernel keeps to `accesses`.
        unsafe { self.enqueue_flushed(&accesses, |api, events| prepared.enqueue(api, self.as_raw(), events)) }
    }
}

/// A kernel whose arguments have been set. It holds the kernel's lock, so that they stay set until the kernel has been
/// enqueued.
pub(crate) struct PreparedLaunch<'a> {
    kernel: &'a Kernel,
    range: &'a NdRange,
    dimensions: cl_uint,
    /// The guard of the kernel's lock, which also gives the memory that the kernel reaches indirectly.
    pub indirect: MutexGuard<'a, Vec<Storage>>,
}

impl PreparedLaunch<'_> {
    /// Returns the range's offset, global size and local size as the C functions take them.
    #[inline(always)]
    fn sizes(&self) -> [*const usize; 3] {
        let start = |part: Option<&Coords>| part.map_or(null(), |part| part.as_slice().as_ptr());
        [start(self.range.offset.as_ref()), start(Some(&self.range.global)), start(self.range.local.as_ref())]
    }

    /// # Safety
    /// `queue` is a live queue of the kernel's context, and the memory that the kernel uses is accounted for.
    #[inline(always)]
    pub unsafe fn enqueue(self, api: &Api, queue: cl_command_queue, e: EventArgs) -> Reply<cl_int> {
        let (kernel, dimensions, [offset, global, local]) = (self.kernel.as_raw(), self.dimensions, self.sizes());
        // SAFETY: the arrays have `dimensions` entries, and the caller vouches for the rest.
        unsafe {
            api.enqueue_nd_range_kernel(queue, kernel, dimensions, offset, global, local, e.count, e.waits, e.event)
        }
    }

    /// Adds the launch to a command buffer, after the commands at the sync points `after`, and stores its own in `own`.
    ///
    /// # Safety
    /// `buffer` is a live command buffer of the kernel's context.
    #[rustfmt::skip]
    pub unsafe fn record(
        self, api: &Api, buffer: cl_command_buffer_khr, after: &[cl_sync_point_khr], own: &mut cl_sync_point_khr,
    ) -> Reply<cl_int> {
        let (kernel, dimensions, [offset, global, local]) = (self.kernel.as_raw(), self.dimensions, self.sizes());
        let (count, after) = array(after);
        // SAFETY: the arrays have `dimensions` entries, and the caller vouches for the rest.
        unsafe {
            api.command_nd_range_kernel(
                buffer, null_mut(), null(), kernel, dimensions, offset, global, local, count, after, own, null_mut(),
            )
        }
    }
}

impl Kernel {
    /// Checks and sets the arguments. `note` is called with each access to memory that the launch makes through them.
    #[track_caller]
    #[inline(always)]
    pub(crate) fn prepare<'a, 'b>(
        &'a self,
        queue: &Queue,
        range: &'a NdRange,
        args: &[&'b dyn Arg],
        mut note: impl FnMut(MemoryAccess<'b>),
    ) -> Result<PreparedLaunch<'a>> {
        queue.context().require_same(self.program().context(), "the kernel")?;
        let dimensions = range.checked_dimensions()?;
        if args.len() != self.arity() {
            let reason = format!("kernel `{}` takes {} arguments, but got {}", self.name(), self.arity(), args.len());
            return Err(Error::invalid(CL_INVALID_KERNEL_ARGS, reason));
        }

        let mut local_size = 0;
        self.require_local_memory(queue.device(), local_size)?;
        let indirect = lock(&self.0.indirect);
        for (index, &arg) in args.iter().enumerate() {
            let argument = arg.value().0;
            if let Some(access) = self.check(index, &argument)? {
                note(access);
            }
            if let ArgKind::Local(size, _) = argument {
                local_size = size.saturating_add(local_size);
                self.require_local_memory(queue.device(), local_size)?;
            }
            // SAFETY: the lock is held, and the argument has been checked.
            unsafe { self.set(index, &argument) }?;
        }
        Ok(PreparedLaunch { kernel: self, range, dimensions, indirect })
    }

    /// Checks the argument at `index`, and returns the access to memory that the kernel makes through it, if any.
    #[inline]
    #[track_caller]
    pub(crate) fn check<'a>(&self, index: usize, argument: &ArgKind<'a>) -> Result<Option<MemoryAccess<'a>>> {
        let expected = self.0.expected.get(index);
        if let (Some(expected), Some(params)) = (expected, self.params())
            && !expected.accepts(argument)
        {
            return Err(self.argument_error(index, CL_INVALID_ARG_VALUE, &params[index].mismatch(*expected, argument)));
        }
        let (context, storage) = match *argument {
            ArgKind::Global(storage, rust) if !storage.is_aligned_to(LARGEST_ALIGNMENT) => {
                let needed = expected.map_or(ElementType::Unknown, |expected| expected.element()).alignment(&rust);
                if !storage.is_aligned_to(needed) {
                    let reason =
                        format!("its memory does not start at a multiple of {needed} bytes, as the kernel may assume");
                    return Err(self.argument_error(index, CL_INVALID_ARG_VALUE, &reason));
                }
                (&storage.context, Some(storage))
            }
            ArgKind::Global(storage, _) | ArgKind::Image(storage, _) => (&storage.context, Some(storage)),
            ArgKind::Plain([], _) => {
                return Err(self.argument_error(index, CL_INVALID_ARG_SIZE, "it has no bytes"));
            }
            ArgKind::Sampler(sampler) => (sampler.context(), None),
            ArgKind::Plain(..) | ArgKind::Local(..) | ArgKind::Null(_) => return Ok(None),
        };
        if context != self.program().context() {
            return Err(self.argument_error(index, CL_INVALID_CONTEXT, "it belongs to another context"));
        }
        Ok(storage.map(|storage| storage.access(expected.is_none_or(|expected| expected.may_write))))
    }

    /// Sets the argument at `index`. If the driver finds it invalid, the error names the argument.
    ///
    /// # Safety
    /// The kernel's lock is held, and the argument has been checked.
    #[track_caller]
    #[inline(always)]
    unsafe fn set(&self, index: usize, argument: &ArgKind) -> Result<()> {
        let (kernel, slot) = (self.as_raw(), index as cl_uint);
        // SAFETY: each value has the size given, and is copied during the call.
        let outcome = unsafe {
            self.api().status(|api| {
                let handle =
                    |raw: *mut c_void| api.set_kernel_arg(kernel, slot, size_of_val(&raw), (&raw const raw).cast());
                match argument {
                    ArgKind::Plain(bytes, _) => api.set_kernel_arg(kernel, slot, bytes.len(), bytes.as_ptr().cast()),
                    ArgKind::Local(size, _) => api.set_kernel_arg(kernel, slot, *size, null()),
                    ArgKind::Global(storage, _) if storage.is_svm() => {
                        self.0.has_taken_svm.store(true, Relaxed);
                        api.set_kernel_arg_svm_pointer(kernel, slot, storage.raw())
                    }
                    ArgKind::Global(storage, _) | ArgKind::Image(storage, _) => handle(storage.raw()),
                    ArgKind::Sampler(sampler) => handle(sampler.as_raw()),
                    ArgKind::Null(_) => handle(null_mut()),
                }
            })
        };
        match outcome {
            Err(error @ Error::Call { code, .. }) if code.0 <= CL_INVALID_VALUE => {
                Err(self.argument_error(index, code.0, &error.to_string()))
            }
            outcome => outcome,
        }
    }

    #[cold]
    #[track_caller]
    fn argument_error(&self, index: usize, code: cl_int, reason: &str) -> Error {
        let name = self.params().map(|params| params[index].name.clone());
        let (kernel, site) = (self.name().to_owned(), known_user_site());
        Error::Argument { kernel, index, name, code: ErrorCode(code), reason: reason.into(), site }
    }
}
