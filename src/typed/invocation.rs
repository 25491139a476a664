//! The macro `kernels!`, and the functions that its code calls.

use bytemuck::Pod;

use crate::raw::sys::CL_INVALID_KERNEL_NAME;
use crate::{Error, Kernel, Program, Result};

#[cfg(feature = "kernels")]
pub use clrig_macros::kernels as expand;

/// Checks a file of OpenCL C when the crate compiles, and makes a module with its kernels, types and constants. It
/// needs the feature `kernels`.
///
/// ```
/// clrig::kernels!(mod twice = "kernels/twice.cl");
///
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// // SAFETY: the kernel touches only the first `len` elements.
/// let kernels = unsafe { twice::build(&context) }?;
/// let buffer = context.buffer_from(&[1.0, 2.0])?;
/// kernels.twice(&queue, buffer.len(), &buffer, 2)?;
/// assert_eq!(queue.read(&buffer)?, [2.0, 4.0]);
/// # Ok::<(), clrig::Error>(())
/// ```
///
/// The path starts from the folder of the crate's `Cargo.toml`, or from `$OUT_DIR`. The module may have attributes and
/// a visibility, and build options may follow the path:
///
/// ```
/// clrig::kernels!(pub mod twice = "kernels/twice.cl", options = "-D TILE=16 -I kernels -cl-std=CL3.0");
/// assert_eq!(twice::TILE, 16);
/// ```
///
/// | in the module | what it is |
/// |---|---|
/// | `build`, `build_with`, `from_program` | the functions that give a `Kernels` |
/// | `Kernels` | for each kernel, a method that launches it and a field that holds its [`Kernel`] |
/// | a type for each struct, union, enum and typedef | it has the device's layout, and is `Pod` |
/// | a constant for each enumerator, `constant` variable and numeric `#define` | it has the type that it has in C |
/// | `SOURCE`, `OPTIONS` | what the driver is given; the headers are part of the source |
/// | `args` | for each kernel, [its arguments as data](crate::typed::KernelArgs) |
///
/// The manual's page `docs/reference/typed-kernels.md` gives the Rust form of each type.
#[cfg(feature = "kernels")]
#[macro_export]
macro_rules! kernels {
    ($($input:tt)*) => { $crate::typed::expand! { $crate $($input)* } };
}

/// Gives a vector of three components the room of four, in which a kernel takes it.
#[inline]
pub fn padded<T: Pod>([x, y, z]: [T; 3]) -> [T; 4] {
    [x, y, z, T::zeroed()]
}

/// Creates a kernel that may be absent. Asking for it outright would count as a rejected call.
#[track_caller]
pub fn optional(program: &Program, name: &str) -> Result<Option<Kernel>> {
    if program.kernel_names()?.iter().any(|known| known == name) { program.kernel(name).map(Some) } else { Ok(None) }
}

/// Refuses to launch a kernel that is absent.
#[track_caller]
pub fn present<'a>(kernel: &'a Option<Kernel>, name: &str) -> Result<&'a Kernel> {
    match kernel {
        Some(kernel) => Ok(kernel),
        None => Err(Error::invalid(CL_INVALID_KERNEL_NAME, format!("the source leaves out `{name}` on this device"))),
    }
}
