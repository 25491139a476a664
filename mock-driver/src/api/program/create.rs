//! The entry points that create and query programs.

use clrig::raw::sys::*;
use clrig_compiler::binary::Binary;
use clrig_compiler::text;

use crate::api::decode::{Answer, Binaries, Bytes, In, Out, Sources};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, rejection, require};
use crate::core::object::{Context, Device, DeviceBuild, Program, ProgramOrigin};
use crate::core::run::Session;

/// Loads one device's binary. An empty or null binary gives `CL_INVALID_VALUE`, and one whose contents cannot be loaded
/// gives `CL_INVALID_BINARY`.
fn decode_binary(index: usize, binary: Bytes) -> ClResult<Binary> {
    require!(binary.size() > 0, CL_INVALID_VALUE, "`lengths[{index}]` is 0");
    let decoded = binary.checked(&format!("binaries[{index}]"))?.read(Binary::decode);
    decoded.map_err(|error| rejection!(CL_INVALID_BINARY, "`binaries[{index}]` cannot be loaded: {error}"))
}

impl ObjectTable {
    /// Gives the program's build for a device. A device that is not one of the program's gives `CL_INVALID_DEVICE`.
    pub fn build_of(&self, program: Id<Program>, device: Handle, argument: &str) -> ClResult<&DeviceBuild> {
        let device = self.find::<Device>(device, argument)?;
        self[program].build_for(device).ok_or_else(|| {
            let (device, program) = (self.label(device), self.label(program));
            rejection!(CL_INVALID_DEVICE, "`{argument}` names {device}, which is not among the devices of {program}")
        })
    }
}

impl Session<'_> {
    pub fn create_program_with_source(&mut self, context: Handle, strings: Sources) -> ClResult<Handle> {
        let context = self.objects.find::<Context>(context, "context")?;
        let mut source = Vec::new();
        // There must be at least one string, and none may be null, or the code is `CL_INVALID_VALUE`.
        for string in strings.read()? {
            source.extend(string);
            // The specification says that a length leaves out the terminator. Counting it is a common slip, which
            // drivers forgive.
            while source.pop_if(|last| *last == 0).is_some() {}
        }
        let builds = self.objects[context].devices.iter().map(|&device| DeviceBuild::new(device, None)).collect();
        Ok(self.create(Program::new(context, ProgramOrigin::Source(source), builds), &[context.0]))
    }

    pub fn create_program_with_binary(
        &mut self,
        context: Handle,
        devices: In<Handle>,
        binaries: Binaries,
        statuses: Out<cl_int>,
    ) -> ClResult<Handle> {
        let context = self.objects.find::<Context>(context, "context")?;
        let devices = devices.required_list()?;
        let devices = self.objects.devices_of(context, devices, "device_list")?;
        // The host gets a status for each device even if the call fails, so every binary is tried before any is
        // rejected.
        let binaries = binaries.list()?.into_iter().enumerate();
        let decoded: Vec<_> = binaries.map(|(index, binary)| decode_binary(index, binary)).collect();
        let status =
            |binary: &ClResult<Binary>| binary.as_ref().map_or_else(|rejection| rejection.code, |_| CL_SUCCESS);
        statuses.set_all(&decoded.iter().map(status).collect::<Vec<_>>());
        let builds =
            devices.into_iter().zip(decoded).map(|(device, binary)| Ok(DeviceBuild::new(device, Some(binary?))));
        Ok(self.create(Program::new(context, ProgramOrigin::Binaries, builds.collect::<ClResult<_>>()?), &[context.0]))
    }

    pub fn get_program_info(&mut self, program: Handle, name: cl_program_info, answer: Answer) -> ClResult {
        let id = self.objects.find::<Program>(program, "program")?;
        let program = &self.objects[id];
        let context = program.context;
        let binaries =
            || program.builds.iter().map(|build| build.binary.as_ref().map(Binary::encode).unwrap_or_default());
        // The queries about kernels and about constructors need a successful build for at least one device. Without
        // one, `executable` gives `CL_INVALID_PROGRAM_EXECUTABLE`.
        let kernels = || program.executable().map(|executable| &executable.module().kernels);
        match self.profile().known_query(name) {
            CL_PROGRAM_REFERENCE_COUNT => answer.value(self.objects.reference_count(id)),
            CL_PROGRAM_CONTEXT => answer.handle(self.objects.lend(context)),
            CL_PROGRAM_NUM_DEVICES => answer.count(program.builds.len()),
            CL_PROGRAM_DEVICES => {
                let devices = program.devices();
                answer.list(&self.objects.device_handles(&devices))
            }
            CL_PROGRAM_SOURCE => answer.text(program.source().unwrap_or_default()),
            // A program that was not created from IL answers with no bytes.
            CL_PROGRAM_IL => {
                answer.list(program.unit("").and_then(|unit| unit.il).as_ref().map_or(&[][..], |il| &il.bytes))
            }
            CL_PROGRAM_BINARY_SIZES => answer.list(&binaries().map(|binary| binary.len()).collect::<Vec<_>>()),
            // Here `param_value` is an input: it has a pointer for each device, and a null pointer skips that device.
            CL_PROGRAM_BINARIES => {
                let wanted = answer.destinations(program.builds.len())?.into_iter().zip(binaries());
                wanted.filter(|(to, _)| !to.is_null()).try_for_each(|(to, binary)| {
                    // SAFETY: the host must have room at each pointer for the size that `CL_PROGRAM_BINARY_SIZES` gives.
                    let to = unsafe { to.sized(binary.len()) };
                    to.checked("param_value").map(|to| to.write(|bytes| bytes.copy_from_slice(&binary)))
                })
            }
            CL_PROGRAM_NUM_KERNELS => answer.value(kernels()?.len()),
            CL_PROGRAM_KERNEL_NAMES => {
                answer.text(kernels()?.iter().map(|kernel| &*kernel.name).collect::<Vec<_>>().join(";"))
            }
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                program.executable().and_then(|_| answer.boolean(false))
            }
            _ => answer.unknown(),
        }
    }

    pub fn get_program_build_info(
        &mut self,
        program: Handle,
        device: Handle,
        name: cl_program_build_info,
        answer: Answer,
    ) -> ClResult {
        let build = self.objects.build_of(self.objects.find(program, "program")?, device, "device")?;
        match self.profile().known_query(name) {
            CL_PROGRAM_BUILD_STATUS => answer.value(build.status),
            CL_PROGRAM_BUILD_OPTIONS => answer.text(text::encode(&build.options)),
            CL_PROGRAM_BUILD_LOG => answer.text(&build.log),
            CL_PROGRAM_BINARY_TYPE => {
                answer.value(build.binary.as_ref().map_or(CL_PROGRAM_BINARY_TYPE_NONE, |binary| binary.kind as cl_uint))
            }
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => answer
                .value(build.executable.as_ref().map_or(0, |executable| executable.global_variable_size() as usize)),
            _ => answer.unknown(),
        }
    }
}
