//! The entry points that create a program from SPIR-V, and that specialise it.

use clrig::raw::sys::*;
use clrig_compiler::target::Version;
use clrig_compiler::unit::{Il, Unit};
use clrig_spirv::Outline;

use crate::api::decode::Bytes;
use crate::core::base::{ClResult, Handle, rejection, require};
use crate::core::object::{Context, DeviceBuild, Program, ProgramOrigin};
use crate::core::run::Session;
use crate::report::source_name;

impl Session<'_> {
    /// Gives the versions of SPIR-V that the device takes. If there are none, the code is `CL_INVALID_OPERATION`.
    fn il_versions(&self) -> ClResult<Vec<Version>> {
        let versions = self.profile().il_versions();
        require!(
            !versions.is_empty(),
            CL_INVALID_OPERATION,
            "the device takes no SPIR-V: CL_DEVICE_IL_VERSION is empty"
        );
        Ok(versions)
    }

    pub fn create_program_with_il(&mut self, context: Handle, il: Bytes) -> ClResult<Handle> {
        let context = self.objects.find::<Context>(context, "context")?;
        let versions = self.il_versions()?;
        // Anything but a well-formed module of a version that the device has gives `CL_INVALID_VALUE`.
        require!(il.size() > 0, CL_INVALID_VALUE, "`length` is 0");
        let (bytes, outline) = il
            .checked("il")?
            .read(|bytes| Outline::new(bytes).map(|outline| (bytes.into(), outline)))
            .map_err(|reason| rejection!(CL_INVALID_VALUE, "`il` is not a SPIR-V module: {reason}"))?;
        let (major, minor) = outline.version;
        require!(
            minor < 10 && versions.contains(&Version(u32::from(major) * 100 + u32::from(minor) * 10)),
            CL_INVALID_VALUE,
            "`il` is SPIR-V {major}.{minor}, and CL_DEVICE_IL_VERSION is \"{}\"",
            self.profile().text(CL_DEVICE_IL_VERSION)
        );
        let (name, il) = (source_name::of_listing(&outline.listing).into(), Il { bytes, specialisations: Vec::new() });
        let origin = ProgramOrigin::Il(Unit { name, il: Some(il), ..Unit::new(&[], "") }, outline.constants);
        let builds = self.objects[context].devices.iter().map(|&device| DeviceBuild::new(device, None)).collect();
        Ok(self.create(Program::new(context, origin, builds), &[context.0]))
    }

    /// Sets a constant for the builds that follow.
    pub fn set_program_specialization_constant(&mut self, program: Handle, id: cl_uint, value: Bytes) -> ClResult {
        let program = self.objects.find::<Program>(program, "program")?;
        self.il_versions()?;
        let label = self.objects.label(program);
        let ProgramOrigin::Il(Unit { il: Some(il), .. }, constants) = &mut self.objects[program].origin else {
            return Err(rejection!(CL_INVALID_PROGRAM, "`program` is {label}, which was not created from IL"));
        };
        let size = constants.iter().find(|constant| constant.0 == id).map(|constant| constant.1);
        let size =
            size.ok_or_else(|| rejection!(CL_INVALID_SPEC_ID, "the module has no constant whose SpecId is {id}"))?;
        require!(
            value.size() == size,
            CL_INVALID_VALUE,
            "`spec_size` is {}, and the constant takes {size} bytes",
            value.size()
        );
        let mut bits = [0; 8];
        value.checked("spec_value")?.read(|bytes| bits[..size].copy_from_slice(bytes));
        il.specialisations.retain(|&(known, _)| known != id);
        il.specialisations.push((id, u64::from_le_bytes(bits)));
        Ok(())
    }
}
