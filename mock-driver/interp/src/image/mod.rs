//! Images: their formats, where their pixels lie, and how a sampler reads them.

mod format;
mod layout;
mod sampler;
#[cfg(test)]
mod tests;

pub use format::Format;
pub use layout::Layout;
pub use sampler::{Coordinates, SampleError, sample, sampler_bits};
