//! Programs, and everything that can be asked about one.

use std::ptr::null_mut;
use std::sync::Arc;

use crate::raw::sys::*;
use crate::safe::base::{Api, BinaryType, BuildStatus, Info, Owned, Result, identified_by_handle, queries};
use crate::safe::device::{Context, Device};

/// A set of kernels that has been built for the devices of a context, or a compiled part that is yet to be
/// [linked](Context::link).
///
/// # The promise
/// A kernel is foreign code, which can reach any memory that its device can, so making a program is `unsafe`, as
/// loading a library is. It is the only `unsafe` that an ordinary user of this crate writes. The caller promises that
/// each launch of the program's kernels is free of undefined behaviour, which means that the kernel:
///
/// - stays within its arguments and the memory that was [declared](crate::Kernel::set_indirect) to it;
/// - writes nothing through a pointer to `const`;
/// - gets arguments of the right types where [a real driver cannot describe them](crate::Arg).
///
/// The simulator is there to test that promise.
///
/// # Examples
/// ```
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// let source = "kernel void set(global int *x) { *x = VALUE; }";
/// // SAFETY: the kernel is never launched.
/// let program = unsafe { context.build_with(source, "-D VALUE=42") }?;
/// assert_eq!(program.kernel_names()?, ["set"]);
///
/// // SAFETY: as above.
/// let error = unsafe { context.build(source) }.unwrap_err();
/// assert!(matches!(error, clrig::Error::Build { log, .. } if log.contains("VALUE")));
/// # Ok::<(), clrig::Error>(())
/// ```
#[doc(alias = "cl_program")]
#[derive(Clone)]
pub struct Program {
    object: Arc<Owned>,
    context: Context,
}

identified_by_handle!(Program);

/// What PoCL puts before any name that a builtin function has too, such as that of a kernel called `step`.
pub(super) const RENAMED: &str = "_cl_";

/// Returns the name that the source gives to what the driver calls `name`.
pub(super) fn as_written(name: String) -> String {
    name.strip_prefix(RENAMED).map(String::from).unwrap_or(name)
}

impl Program {
    pub(crate) fn new(context: &Context, object: Owned) -> Self {
        Self { object: Arc::new(object), context: context.clone() }
    }

    /// Wraps a C handle from other code. The handle is retained, so the caller keeps its own reference.
    ///
    /// # Errors
    /// Fails if the driver refuses to retain the program.
    ///
    /// # Safety
    /// `raw` is a live program of `context`, and the caller makes [the promise](Self#the-promise).
    #[doc(alias = "clRetainProgram")]
    #[track_caller]
    pub unsafe fn from_raw(context: &Context, raw: cl_program) -> Result<Self> {
        // SAFETY: the caller vouches for the program.
        Ok(Self::new(context, unsafe { Owned::retain(context.api(), raw, Api::retain_program, Api::release_program) }?))
    }

    /// Returns the C handle, which stays valid for as long as this value lives.
    pub fn as_raw(&self) -> cl_program {
        self.object.raw()
    }

    /// Returns the context that the program belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Returns the program's binary for each of its devices, to store and later give to [`Context::build_binaries`] or
    /// [`Context::load_binaries`].
    ///
    /// # Errors
    /// Fails if the driver refuses a query.
    #[doc(alias = "CL_PROGRAM_BINARIES")]
    #[track_caller]
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes: Vec<usize> = self.info(CL_PROGRAM_BINARY_SIZES)?;
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0u8; size]).collect();
        let mut targets: Vec<_> = binaries.iter_mut().map(|binary| binary.as_mut_ptr()).collect();
        let (size, targets) = (size_of_val(targets.as_slice()), targets.as_mut_ptr().cast());
        // SAFETY: each target has the room that the driver asked for.
        unsafe {
            self.object
                .api
                .status(|api| api.get_program_info(self.as_raw(), CL_PROGRAM_BINARIES, size, targets, null_mut()))
        }?;
        Ok(binaries)
    }

    /// Returns the names of the program's kernels.
    ///
    /// # Errors
    /// Fails if the program is not linked, or on a platform older than OpenCL 1.2.
    #[doc(alias = "clGetProgramInfo", alias = "CL_PROGRAM_KERNEL_NAMES")]
    #[track_caller]
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.info::<Vec<String>>(CL_PROGRAM_KERNEL_NAMES)?.into_iter().map(as_written).collect())
    }

    #[track_caller]
    fn info<T: Info>(&self, query: cl_program_info) -> Result<T> {
        // SAFETY: the program is live.
        unsafe { self.object.api.query(Api::get_program_info, self.as_raw(), query) }
    }

    #[track_caller]
    fn build_info<T: Info>(&self, device: &Device, query: cl_program_build_info) -> Result<T> {
        let raw = self.as_raw();
        let device = self.context.device_id(device)?;
        // SAFETY: the program is live, and the device is of its context.
        unsafe {
            self.object
                .api
                .info(|api, size, value, ret| api.get_program_build_info(raw, device, query, size, value, ret))
        }
    }

    queries!(info(), "clGetProgramInfo",
        "Fails if the driver does not know this query, or if it is about kernels and the program is not linked." {
        source: String = CL_PROGRAM_SOURCE;
        il: Vec<u8> = CL_PROGRAM_IL;
        num_kernels: usize = CL_PROGRAM_NUM_KERNELS;
        num_devices: u32 = CL_PROGRAM_NUM_DEVICES;
        reference_count: u32 = CL_PROGRAM_REFERENCE_COUNT;
    });

    queries!(build_info(device: &Device), "clGetProgramBuildInfo",
        "Fails if the device is not the program's, or the driver does not know this query." {
        /// After a build that succeeded, the log holds the compiler's warnings.
        build_log: String = CL_PROGRAM_BUILD_LOG;
        build_status: BuildStatus = CL_PROGRAM_BUILD_STATUS;
        build_options: String = CL_PROGRAM_BUILD_OPTIONS;
        binary_type: BinaryType = CL_PROGRAM_BINARY_TYPE;
        global_variable_total_size: usize = CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;
    });
}
