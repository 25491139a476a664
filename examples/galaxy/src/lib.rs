//! An example of a library that is written with clrig. It moves stars under their own gravity, and films them.
//!
//! Every struct and constant that the kernels share with Rust comes from the files in `kernels/`. The tests need no
//! GPU: `cargo test -p galaxy` runs them on the simulator, and `-- --include-ignored` adds the system's driver.

mod film;
mod sky;
mod sort;

use clrig::{Cl, Context, NdRange, Queue, Result};

pub use film::Frame;
pub use program::{Camera, Pair, Star, View};
pub use sky::Sky;

clrig::kernels!(
    /// What the kernels declare.
    pub mod program = "kernels/galaxy.cl"
);

/// The number of work-items in a group.
const GROUP: usize = program::GROUP as usize;

/// A device with the kernels built for it.
#[derive(Debug)]
pub struct Engine {
    kernels: program::Kernels,
    compute: Queue,
    /// Frames are read on a queue of their own, so that the next one can be computed meanwhile.
    transfer: Queue,
}

impl Engine {
    /// Builds the kernels for the driver's best device.
    ///
    /// # Errors
    /// Fails if there is no device, or if it has no images.
    pub fn new(cl: &Cl) -> Result<Self> {
        let context = cl.context()?;
        // SAFETY: the kernels are private to this crate, which gives each the lengths of the buffers that it passes.
        let kernels = unsafe { program::build(&context) }?;
        Ok(Self { kernels, compute: context.queue()?, transfer: context.queue()? })
    }

    fn context(&self) -> &Context {
        self.compute.context()
    }
}

/// Returns enough whole groups for `len` work-items.
fn grouped(len: usize) -> NdRange {
    NdRange::covering(len, GROUP)
}
