//! Builds a kernel file for a device without making a simulator, as `clrig check` does.

use std::fmt::{self, Display};

use clrig::raw::sys::{CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE};
use clrig_compiler::options::{Options, require_offered};
use clrig_compiler::unit::{Il, Unit};
use clrig_compiler::{Goal, ir, text};
use clrig_interp::MAX_GROUP_SIZE;

use crate::core::object::build_for_device;
use crate::profile::{DeviceProfile, Profile};

impl DeviceProfile {
    /// Builds the source or the SPIR-V in the file at `path` as `clBuildProgram` would. It gives the program, which
    /// displays as its IR, unless the build failed or has a defect. It also gives the log, followed by any finding. It
    /// is an error if the options are not valid.
    #[doc(hidden)]
    pub fn build_file(
        &self,
        path: &[u8],
        source: &[u8],
        options: &[u8],
    ) -> Result<(Option<impl Display>, String), String> {
        let il =
            clrig_spirv::has_magic_number(source).then(|| Il { bytes: source.into(), specialisations: Vec::new() });
        let source = if il.is_some() { &[] } else { source };
        let unit = Unit { name: text::decode(path).into(), il, ..Unit::new(source, &text::decode(options)) };
        require_offered(&unit.options, self.profile.target())
            .and_then(|()| Options::parse(&unit.options))
            .map_err(|error| text::readable(&error.to_string()).into_owned())?;
        let (built, program) = build_for_device(vec![unit], Goal::Executable, &self.profile);
        let finding = program.as_ref().and_then(|program| built.finding(program.module()));
        let program = program.filter(|_| !finding.as_ref().is_some_and(|finding| finding.is_defect()));
        let log =
            built.log + &finding.map(|finding| format!("{}\n", finding.to_string().trim_end())).unwrap_or_default();
        Ok((program.map(|program| fmt::from_fn(move |out| out.write_str(&ir::print(program.module())))), log))
    }

    /// Gives the device's limits on a compute shader: the size of a work-group in each dimension, its size in all, and
    /// the bytes of its shared memory.
    #[doc(hidden)]
    pub fn shader_limits(&self) -> ([u32; 3], u32, u32) {
        self.profile.shader_limits()
    }
}

impl Profile {
    /// The limits on shaders are those of the OpenCL device, but no less than OpenGL ES demands.
    pub(crate) fn shader_limits(&self) -> ([u32; 3], u32, u32) {
        let invocations = self.size(CL_DEVICE_MAX_WORK_GROUP_SIZE).clamp(128, MAX_GROUP_SIZE);
        let ([x, y, z], within) = (self.work_item_sizes(), |size: usize, least| size.clamp(least, invocations) as u32);
        let shared_bytes = self.size(CL_DEVICE_LOCAL_MEM_SIZE).clamp(16 << 10, 1 << 30);
        ([within(x, 128), within(y, 128), within(z, 64)], invocations as u32, shared_bytes as u32)
    }
}
