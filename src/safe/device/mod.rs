//! What the specification calls the platform layer: finding platforms and devices, and making contexts over them.

mod capability;
mod cl;
mod context;
mod gpu_family;
mod object;
mod platform;
mod structured;

pub(crate) use capability::ARM_HARDWARE_BUFFERS;
pub use capability::{Capability, Requirement};
pub use cl::Cl;
pub use context::Context;
pub use gpu_family::{GpuFamily, MaliArchitecture};
pub use object::Device;
pub use platform::Platform;
pub use structured::{DotProductAcceleration, DotProductCapabilities};
