//! The data structures that span the lanes of a batch, where a *lane* is one work-item's position in the batch.
//!
//! A [`Mask`] is a set of lanes, a [`Value`] has a number for each lane, and [`Offsets`] has a place in memory for
//! each. The last two avoid listing their lanes whenever an [`Affine`] formula, which the code calls a *rule*, gives
//! them all.

mod affine;
mod mask;
mod offsets;
mod value;
mod vectorised;
mod word;

pub(crate) use affine::{Affine, Shape};
pub use mask::MAX_GROUP_SIZE;
pub(crate) use mask::{Lane, Mask, MaskPool};
pub(crate) use offsets::{Bounds, Offsets};
pub(crate) use value::Value;
pub use vectorised::vectorised;
pub(crate) use vectorised::{prefetch, vectorise};
pub(crate) use word::Word;
