//! Images: their formats, where their pixels lie, and how a sampler reads them.

mod field;
mod format;
mod layout;
mod sampler;
#[cfg(test)]
mod tests;

pub use format::Format;
pub use layout::Layout;
pub use sampler::sampler_bits;
pub(crate) use sampler::{Axis, Located, SampleError, check_sampler, is_filtered};
