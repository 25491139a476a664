//! Creates programs: by building source, SPIR-V or binaries, and by compiling parts and linking them.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use super::object::Program;
use crate::raw::sys::*;
use crate::raw::{CallSite, Entry};
use crate::safe::base::{Api, Error, Owned, Result, Version, array, c_string, check};
use crate::safe::device::{Context, Device};

impl Context {
    /// Builds OpenCL C source for all of the context's devices. [`Program`] has an example.
    ///
    /// # Errors
    /// Fails with [`Error::Build`], which holds the compiler's log, if the source has a mistake.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    #[doc(alias = "clBuildProgram", alias = "clCreateProgramWithSource")]
    #[track_caller]
    pub unsafe fn build(&self, source: &str) -> Result<Program> {
        // SAFETY: the promise is the same.
        unsafe { self.build_with(source, "") }
    }

    /// [Builds](Self::build) source with compiler options, such as `-D N=4 -cl-std=CL3.0`.
    ///
    /// # Errors
    /// Fails with [`Error::Build`] if the source has a mistake. Fails with `CL_INVALID_BUILD_OPTIONS` if an option is
    /// unknown or lacks its value, and with [`Error::Invalid`] if the options contain a NUL.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    #[doc(alias = "clBuildProgram")]
    #[track_caller]
    pub unsafe fn build_with(&self, source: &str, options: &str) -> Result<Program> {
        self.with_source(source)?.build(options)
    }

    /// [Builds](Self::build_with) a source that was made at run time, with the name and the text of each file that its
    /// `#include`s can find. For files that exist when the crate compiles, use `kernels!` instead.
    ///
    /// # Errors
    /// Fails as [`Self::compile`] and [`Self::link`] do.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    ///
    /// # Examples
    /// ```
    /// # let simulator = clrig_mock::Simulator::new();
    /// # let context = simulator.cl().context()?;
    /// let header = format!("#define GAIN {}", 3);
    /// let source = "#include \"gain.h\"\nkernel void k(global int *x) { *x *= GAIN; }";
    /// // SAFETY: the kernel is never launched.
    /// let program = unsafe { context.build_with_headers(source, &[("gain.h", &header)], "") }?;
    /// assert_eq!(program.kernel_names()?, ["k"]);
    /// # Ok::<(), clrig::Error>(())
    /// ```
    #[doc(alias = "clCompileProgram", alias = "clLinkProgram")]
    #[track_caller]
    pub unsafe fn build_with_headers(&self, source: &str, headers: &[(&str, &str)], options: &str) -> Result<Program> {
        match self.link(
            &[&self.compile_exactly(self.with_source(source)?, headers, &self.asking_for_arg_info(options)?)?],
            "",
        ) {
            // Where NVIDIA's compiler would fail in `Program::build`, its linker fails here, and gives no log.
            Err(error)
                if error.is(CL_LINK_PROGRAM_FAILURE)
                    && !matches!(&error, Error::Build { log, .. } if !log.is_empty()) =>
            {
                self.link(&[&self.compile_exactly(self.with_source(source)?, headers, &c_string(options)?)?], "")
            }
            outcome => outcome,
        }
    }

    /// Builds a module in an intermediate language, which on today's devices is SPIR-V. `constants` has the `SpecId`
    /// and the bytes of each specialisation constant that is not to keep its default; a Boolean takes one byte.
    ///
    /// A module does not keep the types of its kernels' parameters, so a launch cannot check its arguments against
    /// them.
    ///
    /// # Errors
    /// Fails with `CL_INVALID_OPERATION` or [`Error::MissingExtension`] if a device takes no IL, and with
    /// `CL_INVALID_VALUE` if the bytes are no module that it takes, or if a constant has the wrong size. Fails with
    /// `CL_INVALID_SPEC_ID` if the module lacks a constant, and with [`Error::Build`] if the driver cannot build it.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    ///
    /// # Examples
    /// ```no_run
    /// # let context = clrig::Cl::system()?.context()?;
    /// let module = std::fs::read("blur.spv")?;
    /// // SAFETY: the kernels stay within their buffers, which the tests on the simulator show.
    /// let program = unsafe { context.build_il(&module, &[(0, &5u32.to_ne_bytes())], "") }?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "clCreateProgramWithIL", alias = "clSetProgramSpecializationConstant", alias = "spirv")]
    #[track_caller]
    pub unsafe fn build_il(&self, il: &[u8], constants: &[(u32, &[u8])], options: &str) -> Result<Program> {
        self.with_il(il, constants)?.build_exactly(&c_options(options)?)
    }

    /// Compiles a module to an object, to give to [`link`](Self::link). The arguments are those of [`Self::build_il`].
    ///
    /// # Errors
    /// Fails as [`Self::build_il`] does.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    #[doc(alias = "clCompileProgram")]
    #[track_caller]
    pub unsafe fn compile_il(&self, il: &[u8], constants: &[(u32, &[u8])], options: &str) -> Result<Program> {
        self.compile_exactly(self.with_il(il, constants)?, &[], &c_options(options)?)
    }

    /// Builds a program from what [`Program::binaries`] returned: one binary for each of the context's devices.
    ///
    /// # Errors
    /// Fails as [`Self::load_binaries`] does, and for the options that [`Self::build_with`] refuses.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    #[doc(alias = "clCreateProgramWithBinary")]
    #[track_caller]
    pub unsafe fn build_binaries(&self, binaries: &[impl AsRef<[u8]>], options: &str) -> Result<Program> {
        // SAFETY: the promise is the same.
        unsafe { self.load_binaries(binaries) }?.build(options)
    }

    /// Loads the binaries of a compiled object or of a library, one for each device, to give to [`link`](Self::link).
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the number of binaries is not that of the devices. The driver fails with
    /// `CL_INVALID_BINARY` if it does not accept one, as may happen after the driver has been updated.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    #[doc(alias = "clCreateProgramWithBinary")]
    #[track_caller]
    pub unsafe fn load_binaries(&self, binaries: &[impl AsRef<[u8]>]) -> Result<Program> {
        let devices: Vec<_> = self.devices().iter().map(Device::as_raw).collect();
        if binaries.len() != devices.len() {
            let reason = format!("there are {} binaries for {} devices", binaries.len(), devices.len());
            return Err(Error::invalid(CL_INVALID_VALUE, reason));
        }
        let (mut starts, lengths): (Vec<_>, Vec<_>) =
            binaries.iter().map(AsRef::as_ref).map(|binary| (binary.as_ptr(), binary.len())).unzip();
        let (count, devices) = array(&devices);
        let lengths = lengths.as_ptr();
        let starts = starts.as_mut_ptr();
        // SAFETY: the three arrays have one entry for each device.
        let object = unsafe {
            Owned::create(self.api(), Api::release_program, |api, status| {
                api.create_program_with_binary(self.as_raw(), count, devices, lengths, starts, null_mut(), status)
            })
        }?;
        Ok(Program::new(self, object))
    }

    /// Compiles OpenCL C source to an object, to give to [`link`](Self::link). `headers` holds the name and the text of
    /// each file that `#include` can find.
    ///
    /// # Errors
    /// Fails with [`Error::Build`] if the source has a mistake, if an option is refused or a header's name contains a
    /// NUL, and on a platform older than OpenCL 1.2.
    ///
    /// # Safety
    /// The caller makes [the promise](Program#the-promise).
    ///
    /// # Examples
    /// ```
    /// # let simulator = clrig_mock::Simulator::new();
    /// # let context = simulator.cl().context()?;
    /// let header = ("twice.h", "int twice(int n);");
    /// let main = "#include \"twice.h\"\nkernel void k(global int *x) { *x = twice(*x); }";
    /// // SAFETY: the kernel is never launched.
    /// let parts = unsafe {
    ///     [context.compile(main, &[header], "")?, context.compile("int twice(int n) { return 2 * n; }", &[], "")?]
    /// };
    /// assert_eq!(context.link(&[&parts[0], &parts[1]], "")?.kernel_names()?, ["k"]);
    /// # Ok::<(), clrig::Error>(())
    /// ```
    #[doc(alias = "clCompileProgram")]
    #[track_caller]
    pub unsafe fn compile(&self, source: &str, headers: &[(&str, &str)], options: &str) -> Result<Program> {
        self.compile_exactly(self.with_source(source)?, headers, &self.asking_for_arg_info(options)?)
    }

    #[track_caller]
    fn compile_exactly(&self, program: Program, headers: &[(&str, &str)], options: &CStr) -> Result<Program> {
        let mut loaded = Vec::new();
        for (name, text) in headers {
            loaded.push((c_string(name)?, self.with_source(text)?));
        }
        let (names, texts): (Vec<_>, Vec<_>) = loaded.iter().map(|(name, text)| (name.as_ptr(), text.as_raw())).unzip();
        let (count, texts) = array(&texts);
        let names = array(&names).1.cast_mut();
        let raw = program.as_raw();
        // SAFETY: the programs are live, and there is a name for each header.
        let outcome = unsafe {
            self.api().status(|api| {
                api.compile_program(raw, 0, null(), options.as_ptr(), count, texts, names, None, null_mut())
            })
        };
        program.with_logs(outcome)
    }

    /// Links compiled objects and libraries into a program or, with the option `-create-library`, into a library.
    ///
    /// # Errors
    /// Fails with [`Error::Build`] if the linker rejects the parts, as for a function that none of them defines. It
    /// also fails if there are no parts, if a part belongs to another context or is not an object or a library, or if
    /// an option is refused.
    #[doc(alias = "clLinkProgram")]
    #[track_caller]
    pub fn link(&self, parts: &[&Program], options: &str) -> Result<Program> {
        for part in parts {
            self.require_same(part.context(), "a program to link")?;
        }
        let options = c_options(options)?;
        let parts = parts.iter().map(|part| part.as_raw()).collect::<Vec<_>>();
        let (count, parts) = array(&parts);
        let mut status = CL_SUCCESS;
        // PoCL keeps the parameters' types through a link only if the options are null. An empty string will not do.
        let options = if options.is_empty() { null() } else { options.as_ptr() };
        let _site = CallSite::caller().enter();
        // SAFETY: the programs are live, and of this context.
        let raw = unsafe {
            self.api().link_program(self.as_raw(), 0, null(), options, count, parts, None, null_mut(), &mut status)
        }
        .provided()?;
        let outcome = check(Entry::LinkProgram, status);
        if raw.is_null() {
            return outcome.and(Err(Error::invalid(CL_LINK_PROGRAM_FAILURE, "clLinkProgram gave no program")));
        }
        // SAFETY: even a link that failed may give a program, for its log, and its reference is ours.
        Program::new(self, unsafe { Owned::adopt(self.api(), raw, Api::release_program) }).with_logs(outcome)
    }

    #[track_caller]
    fn with_source(&self, source: &str) -> Result<Program> {
        // A length of 0 would mean "up to the first NUL".
        let source = if source.is_empty() { "\n" } else { source };
        let (mut text, len) = (source.as_ptr().cast(), source.len());
        // SAFETY: the text has that length.
        let object = unsafe {
            Owned::create(self.api(), Api::release_program, |api, status| {
                api.create_program_with_source(self.as_raw(), 1, &mut text, &len, status)
            })
        }?;
        Ok(Program::new(self, object))
    }

    #[track_caller]
    fn with_il(&self, il: &[u8], constants: &[(u32, &[u8])]) -> Result<Program> {
        let is_core = self.device().platform().version() >= Version::new(2, 1);
        if !is_core {
            self.require_extension("cl_khr_il_program")?;
        }
        let (start, len) = (il.as_ptr().cast(), il.len());
        // SAFETY: the module has that length.
        let object = unsafe {
            Owned::create(self.api(), Api::release_program, |api, status| {
                // Before OpenCL 2.1, only an extension has the function.
                if is_core {
                    api.create_program_with_il(self.as_raw(), start, len, status)
                } else {
                    api.create_program_with_il_khr(self.as_raw(), start, len, status)
                }
            })
        }?;
        let program = Program::new(self, object);
        for &(id, value) in constants {
            // SAFETY: the program is live, and the value has that size.
            unsafe {
                self.api().status(|api| {
                    api.set_program_specialization_constant(program.as_raw(), id, value.len(), value.as_ptr().cast())
                })
            }?;
        }
        Ok(program)
    }

    /// Adds `-cl-kernel-arg-info` to the options where the platform knows it. Without it, drivers do not keep the
    /// parameters' types, which a launch checks its arguments against.
    #[track_caller]
    fn asking_for_arg_info(&self, options: &str) -> Result<CString> {
        let understood = self.device().platform().version() >= Version::new(1, 2);
        c_options(format!("{} {options}", if understood { "-cl-kernel-arg-info" } else { "" }).trim())
    }
}

/// Converts options for the driver. A final `-D` or `-I` with no value is refused, because PoCL would read past the end
/// of the string.
#[track_caller]
fn c_options(options: &str) -> Result<CString> {
    if let Some(last @ ("-D" | "-I")) = options.split_whitespace().next_back() {
        return Err(Error::invalid(CL_INVALID_BUILD_OPTIONS, format!("the option `{last}` needs a value")));
    }
    c_string(options)
}

impl Program {
    #[track_caller]
    fn build(self, options: &str) -> Result<Self> {
        match self.clone().build_exactly(&self.context().asking_for_arg_info(options)?) {
            // When it is asked for argument info, NVIDIA's compiler fails on any program that has a kernel with no
            // parameters. So the build is tried again without that option.
            Err(Error::Build { log, .. }) if log.contains("Ptx assembly aborted") => {
                self.build_exactly(&c_string(options)?)
            }
            outcome => outcome,
        }
    }

    #[track_caller]
    fn build_exactly(self, options: &CStr) -> Result<Self> {
        let api = self.context().api();
        // SAFETY: the program is live.
        let outcome = unsafe {
            api.status(|api| api.build_program(self.as_raw(), 0, null(), options.as_ptr(), None, null_mut()))
        };
        self.with_logs(outcome)
    }

    /// Returns the program if `outcome` is a success. Otherwise it returns the error, with the devices' logs added if
    /// the compiler rejected the program or had anything to say.
    #[track_caller]
    fn with_logs(self, outcome: Result<()>) -> Result<Self> {
        let Err(Error::Call { call, code }) = outcome else { return outcome.map(|()| self) };
        let mut logs = Vec::new();
        for device in self.context().devices() {
            let log = self.build_log(device).unwrap_or_default().trim_end().to_owned();
            if !log.is_empty() && !logs.contains(&log) {
                logs.push(log);
            }
        }
        let rejected =
            [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE].contains(&code.0);
        Err(if rejected || !logs.is_empty() {
            Error::Build { call, code, log: logs.join("\n") }
        } else {
            Error::Call { call, code }
        })
    }
}
