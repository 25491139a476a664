//! The types that appear in the code which [`kernels!`](crate::kernels) generates. This module needs the feature
//! `kernels`.

mod element;
mod global;
mod host;
mod invocation;

pub use element::{Bool, Half};
pub use global::{Global, Void};
pub use host::{HostImage, HostSampler, KernelArgs};

// The rest serves the generated code and the simulator, and may change.
#[doc(hidden)]
pub use {
    bytemuck::{Pod, Zeroable, bytes_of, must_cast, pod_read_unaligned},
    element::{Element, Number, Source},
    host::Visitor,
    invocation::*,
};
