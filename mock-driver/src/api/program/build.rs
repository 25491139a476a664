//! The entry points that build, compile and link programs.
//!
//! A failed build is not a finding, because its log explains it, and programs try builds to see what a device accepts.
//! Every build ends before its call returns, so the specification's error for a build that is still going on never
//! arises. The observer is told of every build, with its log.

use clrig::raw::sys::*;
use clrig_compiler::binary::BinaryKind;
use clrig_compiler::options::{LinkOptions, OptionError, Options, require_offered};
use clrig_compiler::text::{decode, readable};
use clrig_compiler::unit::Unit;

use crate::api::decode::{In, ObjectNotify, Pointer, Text, callbacks};
use crate::core::base::{ClResult, Handle, Id, ObjectTable, Rejection, rejection, require};
use crate::core::object::{Context, Device, DeviceBuild, Program, ProgramOrigin};
use crate::core::run::Session;
use crate::report::Finding;

/// A device, and the translation units to build for it.
type Input = (Id<Device>, Vec<Unit>);

impl ObjectTable {
    /// Gives a program's source. Only a program that was created from source can serve as a header, and any other
    /// gives `CL_INVALID_OPERATION`.
    fn source_of(&self, program: Id<Program>, argument: &str) -> ClResult<&[u8]> {
        let label = self.label(program);
        let source = self[program].source();
        source.ok_or_else(|| {
            rejection!(CL_INVALID_OPERATION, "`{argument}` names {label}, which was not created from source")
        })
    }

    /// Gathers what to link for each device.
    ///
    /// A device takes part if every program has a compiled object or a library for it, and is left out if no program
    /// has. Anything in between gives `CL_INVALID_OPERATION`. The simulator gives that code too if every device is left
    /// out, a case for which the specification lists no error.
    fn link_inputs(
        &self,
        context: Id<Context>,
        devices: &[Id<Device>],
        programs: &[Id<Program>],
    ) -> ClResult<Vec<Input>> {
        programs.iter().try_for_each(|&id| self.require_context(id, self[id].context, context, "input_programs"))?;
        let (mut inputs, mut unready) = (Vec::new(), None);
        for &device in devices {
            let linkable = |id: Id<Program>| {
                self[id].build_for(device)?.binary.as_ref().filter(|binary| binary.kind != BinaryKind::Executable)
            };
            let binaries: Vec<_> = programs.iter().filter_map(|&id| linkable(id)).collect();
            match programs.iter().find(|&&id| linkable(id).is_none()) {
                None => inputs.push((device, binaries.iter().flat_map(|binary| binary.units.clone()).collect())),
                Some(&id) if binaries.is_empty() => unready = Some(id),
                Some(&id) => return Err(self.not_linkable(id)),
            }
        }
        unready.filter(|_| inputs.is_empty()).map_or(Ok(inputs), |id| Err(self.not_linkable(id)))
    }

    fn not_linkable(&self, program: Id<Program>) -> Rejection {
        let label = self.label(program);
        rejection!(
            CL_INVALID_OPERATION,
            "`input_programs` names {label}, which is neither a compiled object nor a library"
        )
    }
}

impl Session<'_> {
    /// Checks that a program may be built or compiled, and gives the devices to do it for. An empty list stands for all
    /// of the program's devices, and a device that is not one of them gives `CL_INVALID_DEVICE`.
    fn devices_to_build(&self, id: Id<Program>, devices: In<Handle>) -> ClResult<Vec<Id<Device>>> {
        let listed = devices.optional_list()?.into_iter();
        let listed = listed
            .map(|device| Ok(self.objects.build_of(id, device, "device_list")?.device))
            .collect::<ClResult<Vec<_>>>()?;
        let (program, label) = (&self.objects[id], self.objects.label(id));
        // Source and IL need a compiler, which a device may lack. A binary can be built without one.
        require!(
            matches!(program.origin, ProgramOrigin::Binaries | ProgramOrigin::Link)
                || self.profile().has(CL_DEVICE_COMPILER_AVAILABLE),
            CL_COMPILER_NOT_AVAILABLE,
            "{label} must be compiled, and CL_DEVICE_COMPILER_AVAILABLE is false"
        );
        // A build would replace the code of the program's kernel objects, so it gives `CL_INVALID_OPERATION` while any
        // exist.
        require!(
            program.kernels == 0,
            CL_INVALID_OPERATION,
            "{label} cannot be built while it has kernel objects, and {} have not been released",
            program.kernels
        );
        Ok(if listed.is_empty() { program.devices() } else { listed })
    }

    /// Parses the options of a build, and gives them as text too. Null means no options. Options that are not valid
    /// give `code`, because building, compiling and linking each have their own.
    ///
    /// To the observer, options that are refused are a build of `program` that failed.
    fn build_options<T>(
        &self,
        program: Option<Id<Program>>,
        options: Text,
        parse: fn(&str) -> Result<T, OptionError>,
        code: cl_int,
    ) -> ClResult<(String, T)> {
        let text = decode(&options.c_string().unwrap_or_default());
        let parsed = require_offered(&text, self.profile().target()).and_then(|()| parse(&text)).map_err(|error| {
            let reason = readable(&error.to_string()).into_owned();
            let unit = program.and_then(|id| self.objects[id].unit(&text));
            self.observer().tell_of_build(self.call.entry, unit.as_slice(), &text, Err(&format!("error: {reason}\n")));
            rejection!(code, "`options` is not valid: {reason}")
        })?;
        Ok((text, parsed))
    }

    /// Builds for each device, and gives the code `failure` if any build failed. It calls the host's callback, if there
    /// is one, whether or not the builds succeeded.
    fn make(
        &mut self,
        id: Id<Program>,
        inputs: Vec<Input>,
        kind: BinaryKind,
        options: &str,
        (notify, user_data): (ObjectNotify, Pointer),
        failure: cl_int,
    ) -> ClResult {
        let (profile, mut succeeded) = (self.profile().clone(), true);
        // All devices are alike, so the observer is told of the first one's build.
        let mut observed = inputs.first().filter(|_| self.observer().is_listening()).map(|(_, units)| units.clone());
        for (device, units) in inputs {
            let program = &mut self.objects[id];
            let keeps_binary = matches!(program.origin, ProgramOrigin::Binaries);
            let Some(build) = program.builds.iter_mut().find(|build| build.device == device) else { continue };
            // A binary that the host supplied is the program's input, so it is kept. Any other is an earlier build's
            // result.
            build.binary.take_if(|_| !keeps_binary);
            succeeded &= build.make(units, kind, options, &profile);
            let (executable, finding) = (build.executable.clone(), build.finding.take());
            if let Some(units) = observed.take() {
                let log = build.log.clone();
                let outcome = if succeeded { Ok(&*log) } else { Err(&*log) };
                self.observer().tell_of_build(self.call.entry, &units, options, outcome);
            }
            // The mistake is in the source, so the call that built it is no part of the cause.
            let call = self.call;
            self.log.add_all(finding.map(|finding| Finding { cause: finding.cause.clone(), ..finding.about(call) }));
            if let Some(executable) = executable {
                self.coverage.track(&executable);
            }
        }
        if notify.is_some() {
            let callback = callbacks::about_object(notify, self.objects.handle(id), user_data)?;
            self.unlocked(callback);
        }
        if succeeded { Ok(()) } else { Err(Rejection::quiet(failure)) }
    }

    pub fn build_program(
        &mut self,
        program: Handle,
        devices: In<Handle>,
        options: Text,
        notify: ObjectNotify,
        user_data: Pointer,
    ) -> ClResult {
        let id = self.objects.find::<Program>(program, "program")?;
        callbacks::require_function_for_data(&notify, user_data)?;
        let devices = self.devices_to_build(id, devices)?;
        let (options, parsed) = self.build_options(Some(id), options, Options::parse, CL_INVALID_BUILD_OPTIONS)?;
        let (program, label) = (&self.objects[id], self.objects.label(id));
        // Only a program that was created from source, IL or binaries can be built. One that a link made gives
        // `CL_INVALID_OPERATION`.
        let is_linked = matches!(program.origin, ProgramOrigin::Link);
        require!(!is_linked, CL_INVALID_OPERATION, "{label} came from clLinkProgram, and cannot be built again");
        require!(
            !(parsed.allocates_registers && matches!(program.origin, ProgramOrigin::Binaries)),
            CL_INVALID_BUILD_OPTIONS,
            "-fregister-allocation does not apply to {label}, which was created from a binary"
        );
        let binary_for = |device| program.build_for(device)?.binary.as_ref();
        let units = |device| match program.unit(&options) {
            Some(unit) => vec![unit],
            None => binary_for(device).map(|binary| binary.units.clone()).unwrap_or_default(),
        };
        let inputs = devices.into_iter().map(|device| (device, units(device))).collect();
        self.make(id, inputs, BinaryKind::Executable, &options, (notify, user_data), CL_BUILD_PROGRAM_FAILURE)
    }

    pub fn compile_program(
        &mut self,
        program: Handle,
        devices: In<Handle>,
        options: Text,
        headers: In<Handle>,
        header_names: In<Text>,
        notify: ObjectNotify,
        user_data: Pointer,
    ) -> ClResult {
        let id = self.objects.find::<Program>(program, "program")?;
        callbacks::require_function_for_data(&notify, user_data)?;
        // The headers and their names share one count, so both lists must be null exactly when it is 0.
        let headers = headers.optional_list()?;
        let header_names = header_names.optional_list()?;
        let devices = self.devices_to_build(id, devices)?;
        let (options, _) = self.build_options(Some(id), options, Options::parse, CL_INVALID_COMPILER_OPTIONS)?;
        let label = self.objects.label(id);
        let mut unit = self.objects[id].unit(&options).ok_or_else(|| {
            rejection!(CL_INVALID_OPERATION, "`program` names {label}, which was not created from source or IL")
        })?;
        // The headers are ignored for IL.
        let headers = if unit.il.is_some() { Vec::new() } else { headers };
        for (header, name) in headers.into_iter().zip(header_names) {
            let header = self.objects.find::<Program>(header, "input_headers")?;
            let context = self.objects[id].context;
            self.objects.require_context(header, self.objects[header].context, context, "input_headers")?;
            let name = name
                .c_string()
                .ok_or_else(|| rejection!(CL_INVALID_VALUE, "`header_include_names` has a null in it"))?;
            unit.add_header(&decode(&name), self.objects.source_of(header, "input_headers")?);
        }
        let inputs = devices.into_iter().map(|device| (device, vec![unit.clone()])).collect();
        self.make(id, inputs, BinaryKind::Object, &options, (notify, user_data), CL_COMPILE_PROGRAM_FAILURE)
    }

    pub fn link_program(
        &mut self,
        context: Handle,
        devices: In<Handle>,
        options: Text,
        programs: In<Handle>,
        notify: ObjectNotify,
        user_data: Pointer,
    ) -> ClResult<Handle> {
        let context = self.objects.find::<Context>(context, "context")?;
        callbacks::require_function_for_data(&notify, user_data)?;
        // The listed devices must be the context's, and an empty list stands for all of those.
        let listed = devices.optional_list()?;
        let listed = self.objects.devices_of(context, listed, "device_list")?;
        let devices = if listed.is_empty() { self.objects[context].devices.clone() } else { listed };
        let programs = programs.required_list()?.into_iter();
        let programs =
            programs.map(|program| self.objects.find(program, "input_programs")).collect::<ClResult<Vec<_>>>()?;
        let (options, parsed) = self.build_options(None, options, LinkOptions::parse, CL_INVALID_LINKER_OPTIONS)?;
        // A device may lack a linker, as it may lack a compiler.
        require!(self.profile().has(CL_DEVICE_LINKER_AVAILABLE), CL_LINKER_NOT_AVAILABLE, "the device has no linker");
        let inputs = self.objects.link_inputs(context, &devices, &programs)?;

        let (builds, call) = (devices.into_iter().map(|device| DeviceBuild::new(device, None)).collect(), self.call);
        let id = self.objects.insert(Program::new(context, ProgramOrigin::Link, builds), &[context.0], call);
        let handle = self.objects.handle(id);
        let kind = if parsed.create_library { BinaryKind::Library } else { BinaryKind::Executable };
        // The callback may release the new program, so the program is held until this call is done with it.
        self.objects.hold(id.0);
        let linked = self.make(id, inputs, kind, &options, (notify, user_data), CL_LINK_PROGRAM_FAILURE);
        if linked.is_err() {
            // A failed link still returns the program, so that the host can read its log. Some drivers return null
            // instead, so a host that does not release the program has no leak.
            self.objects.allow_leak(id);
        }
        self.objects.drop_hold(id.0);
        linked.map(|()| handle).map_err(|rejection| Rejection { handle, ..rejection })
    }
}
