//! One value for each work-item of a batch, and the set of work-items that are running.

mod mask;
mod places;
mod value;
mod vectorised;

pub(crate) use mask::{Lane, Mask, MaskPool};
pub(crate) use places::{Bounds, Places};
pub(crate) use value::{Value, Word};
pub(crate) use vectorised::vectorised;
