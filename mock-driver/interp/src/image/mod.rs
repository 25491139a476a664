//! Images: their formats, where their pixels lie, and how a sampler reads them.

mod field;
mod format;
mod layout;
mod sampler;
#[cfg(test)]
mod tests;

pub use field::{Encoding, Field};
pub use format::Format;
pub use layout::Layout;
pub(crate) use sampler::Located;
pub use sampler::{Addressing, Axis, SampleError, check_sampler, is_filtered, sampler_bits};
