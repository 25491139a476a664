//! Checks that a launch fits in a device's local memory. PoCL and Oclgrind end the process on a launch that does not.

use crate::raw::sys::*;
use crate::safe::base::{Error, Result};
use crate::safe::device::Device;

/// A kernel's local memory on one device. The sizes are asked for once, so that a launch makes no query.
#[derive(Clone)]
pub(crate) struct LocalMemory {
    pub device: Device,
    /// The size in bytes of the device's local memory.
    pub total: u64,
    /// The size in bytes of the kernel's own `local` variables.
    pub declared: u64,
}

impl LocalMemory {
    /// Checks that the device has room for the kernel's variables and for `arguments` more bytes. `kernel` is the name
    /// for the message.
    #[inline]
    #[track_caller]
    pub fn require_room(&self, kernel: &str, arguments: usize) -> Result<()> {
        let fits = self.declared.saturating_add(arguments as u64) <= self.total;
        if fits { Ok(()) } else { Err(self.too_little(kernel, arguments)) }
    }

    #[cold]
    #[track_caller]
    fn too_little(&self, kernel: &str, arguments: usize) -> Error {
        let Self { total, declared, .. } = self;
        let reason = format!(
            "kernel `{kernel}` needs {declared} bytes of local memory for its variables and at least {arguments} for its \
             arguments, but the device has {total}"
        );
        Error::invalid(CL_OUT_OF_RESOURCES, reason)
    }
}
