//! The work-items of a launch.

use super::coords::Coords;
use super::error::{Error, Result};
use crate::raw::sys::*;

/// The work-items of a launch: how many, in what groups, and from what first id.
///
/// A size alone, such as `1024` or `[640, 480]`, converts to one and leaves the groups to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct NdRange {
    /// The number of work-items.
    pub global: Coords,
    /// The size of a work-group.
    pub local: Option<Coords>,
    /// The global id of the first work-item.
    pub offset: Option<Coords>,
}

impl NdRange {
    /// This many work-items.
    pub fn new(global: impl Into<Coords>) -> Self {
        Self { global: global.into(), local: None, offset: None }
    }

    /// The fewest whole work-groups of size `local` that have `items` work-items. The kernel must skip the surplus.
    pub fn covering(items: impl Into<Coords>, local: impl Into<Coords>) -> Self {
        let (items, local) = (items.into(), local.into());
        let axes = items.as_slice().iter().zip(local.extent());
        let global: Vec<_> = axes.map(|(&len, group)| len.checked_next_multiple_of(group).unwrap_or(len)).collect();
        Self::new(Coords::from_slice(&global)).local(local)
    }

    /// In work-groups of this size.
    #[must_use]
    pub fn local(self, local: impl Into<Coords>) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    /// With global ids that start here.
    #[must_use]
    pub fn offset(self, offset: impl Into<Coords>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    /// The number of dimensions, which all three parts must have.
    pub(crate) fn dimensions(&self) -> Result<cl_uint> {
        let dimensions = self.global.as_slice().len();
        if [self.local, self.offset].iter().flatten().all(|part| part.as_slice().len() == dimensions) {
            return Ok(dimensions as cl_uint);
        }
        Err(Error::invalid(CL_INVALID_WORK_DIMENSION, format!("the parts of {self:?} differ in their dimensions")))
    }
}

impl<T: Into<Coords>> From<T> for NdRange {
    fn from(global: T) -> Self {
        Self::new(global)
    }
}
