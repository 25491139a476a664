//! Program objects, and what each device has built of them.

use std::sync::Arc;

use clrig::raw::sys::*;
use clrig_compiler::binary::{Binary, BinaryKind};
use clrig_compiler::ir::{AddressSpace, Module};
use clrig_compiler::options::Options;
use clrig_compiler::unit::Unit;
use clrig_compiler::{Goal, InlineCall};
use clrig_interp::Executable;

use super::build_cache::{self, BuildOutput};
use super::plain::{Context, Device};
use crate::core::base::{ClResult, Id, object_type, rejection};
use crate::profile::Profile;
use crate::report::{Finding, Kind, Location};

/// Says what a program was created from.
pub enum ProgramOrigin {
    Source(Vec<u8>),
    /// A module without options, and the `SpecId` and the size of each of its specialisation constants.
    Il(Unit, Vec<(u32, usize)>),
    Binaries,
    Link,
}

pub struct Program {
    pub context: Id<Context>,
    pub origin: ProgramOrigin,
    /// The state of the program on each of its devices.
    pub builds: Vec<DeviceBuild>,
    /// The number of live kernel objects that were made from the program. It cannot be built again while there are any.
    pub kernels: usize,
}

object_type!(Program, "program", CL_INVALID_PROGRAM);

/// The state of a program on one device.
pub struct DeviceBuild {
    pub device: Id<Device>,
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Binary>,
    pub executable: Option<Arc<Executable>>,
    /// What the last build found, until the call that asked for the build reports it.
    pub finding: Option<Finding>,
}

impl DeviceBuild {
    pub fn new(device: Id<Device>, binary: Option<Binary>) -> Self {
        Self {
            device,
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary,
            executable: None,
            finding: None,
        }
    }

    /// Compiles and links the units into a binary of this kind, and tells whether that succeeded.
    pub fn make(&mut self, units: Vec<Unit>, kind: BinaryKind, options: &str, profile: &Profile) -> bool {
        let goal = match kind {
            BinaryKind::Object => Goal::Object,
            BinaryKind::Library => Goal::Library,
            BinaryKind::Executable => Goal::Executable,
        };
        let built;
        (built, self.executable) = build_for_device(units, goal, profile);
        self.finding = self.executable.as_ref().and_then(|executable| built.finding(executable.module()));
        if built.succeeded {
            self.binary = Some(Binary { kind, units: built.units });
        }
        self.status = if built.succeeded { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
        (self.options, self.log) = (options.into(), built.log);
        built.succeeded
    }

    /// Tells whether `-cl-kernel-arg-info` was given. The specification promises information on arguments only then,
    /// and never for SPIR-V, whose integers do not say whether they are signed.
    pub fn has_argument_info(&self) -> bool {
        let asked = |options: &str| Options::parse(options).is_ok_and(|options| options.kernel_arg_info);
        let units = || self.binary.iter().flat_map(|binary| &binary.units);
        (asked(&self.options) || units().any(|unit| asked(&unit.options))) && units().all(|unit| unit.il.is_none())
    }
}

/// Builds the units for a device. There is an executable only if that was the goal and the build succeeded.
pub fn build_for_device(units: Vec<Unit>, goal: Goal, profile: &Profile) -> (BuildOutput, Option<Arc<Executable>>) {
    let mut built = build_cache::build(units, goal, profile.target());
    let loaded = built.module.take().map(|module| load(module, profile)).transpose();
    if let Err(error) = &loaded {
        (built.succeeded, built.log) = (false, format!("{}error: {error}\n", built.log));
    }
    (built, loaded.ok().flatten().map(Arc::new))
}

impl BuildOutput {
    /// The finding about a call in the built module that a real compiler may be unable to link.
    pub fn finding(&self, module: &Module) -> Option<Finding> {
        let InlineCall { name, call, definition, obstacle } = self.inline_call.as_ref()?;
        let message = format!("`{name}` is called, but it is only declared `inline` and so has no external definition");
        let mut finding = match obstacle {
            Some(obstacle) => Finding::new(Kind::InlineOnly, name, message)
                .of_variable(name)
                .note(format!("the call is not inlined, since {obstacle}, and so a real compiler fails to link it")),
            // Many applications do this in every function, so all their calls have one cause.
            None => Finding::new(Kind::InlineOnly, "optimised", message)
                .hazard()
                .note("it links as long as the compiler chooses to inline the call, which optimising compilers do")
                .note("other such functions and programs are not reported"),
        };
        let places = [(*call, "the call"), (*definition, "the inline definition")];
        finding
            .locations
            .extend(places.into_iter().filter_map(|(span, label)| Location::of(module, span, label.into())));
        Some(finding.note("declare each such function `static inline`"))
    }
}

/// Allocates a module's program-scope variables, or gives the message for the log if the device has no room for one.
fn load(module: Arc<Module>, profile: &Profile) -> Result<Executable, String> {
    let most = profile.number(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    let globals = module.variables.iter().filter(|variable| variable.space == AddressSpace::Global);
    if let Some(size) = globals.map(|variable| variable.size).find(|&size| size > most) {
        return Err(format!(
            "a program-scope variable has {size} bytes, and CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE is {most}"
        ));
    }
    Executable::new(module).map_err(|error| error.to_string())
}

impl Program {
    pub fn new(context: Id<Context>, origin: ProgramOrigin, builds: Vec<DeviceBuild>) -> Self {
        Self { context, origin, builds, kernels: 0 }
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let ProgramOrigin::Source(source) = &self.origin { Some(source) } else { None }
    }

    /// Gives what a compiler starts from, if the program was created from source or from IL.
    pub fn unit(&self, options: &str) -> Option<Unit> {
        match &self.origin {
            ProgramOrigin::Source(source) => Some(Unit::new(source, options)),
            ProgramOrigin::Il(unit, _) => Some(Unit { options: options.into(), ..unit.clone() }),
            ProgramOrigin::Binaries | ProgramOrigin::Link => None,
        }
    }

    pub fn devices(&self) -> Vec<Id<Device>> {
        self.builds.iter().map(|build| build.device).collect()
    }

    pub fn build_for(&self, device: Id<Device>) -> Option<&DeviceBuild> {
        self.builds.iter().find(|build| build.device == device)
    }

    /// Gives the executable of the first device that has one, or rejects the call with the reason why none has.
    pub fn executable(&self) -> ClResult<&Arc<Executable>> {
        self.builds.iter().find_map(|build| build.executable.as_ref()).ok_or_else(|| {
            let failed = self.builds.iter().find(|build| build.status == CL_BUILD_ERROR);
            let error = failed.and_then(|build| build.log.lines().find(|line| line.contains("error")));
            let why =
                error.map_or("it has not been built or linked".into(), |error| format!("its build failed: {error}"));
            rejection!(CL_INVALID_PROGRAM_EXECUTABLE, "`program` has no executable, since {why}")
        })
    }
}
