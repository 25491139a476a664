//! The range of work-items that a launch runs, and the checks that keep a driver from crashing on it.

use crate::raw::sys::*;
use crate::safe::base::{Coords, Error, Result};

/// The size of the largest work-group that PoCL chooses when the program gives no local size.
const LARGEST_GROUP: usize = 4096;

/// The work-items of a launch: how many there are, how they are grouped, and which id the first one has.
///
/// A size alone, such as `1024` or `[640, 480]`, converts to a range, and leaves the size of the work-groups to the
/// driver.
///
/// # Malformed ranges
/// A launch refuses a range whose parts differ in their number of dimensions, whose work-groups are empty, that has
/// more work-groups than 32 bits can count, or whose ids overflow. A range with no work-items is
/// [no error](crate::Queue#empty-commands), whatever the size of its work-groups.
///
/// # Examples
/// ```
/// use clrig::NdRange;
///
/// let range = NdRange::covering([100, 30], [16, 16]);
/// assert_eq!(range, NdRange::new([112, 32]).local([16, 16]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct NdRange {
    /// The number of work-items along each dimension.
    pub global: Coords,
    /// The size of a work-group, or `None` to let the driver choose.
    pub local: Option<Coords>,
    /// The global id of the first work-item, or `None` for 0.
    pub offset: Option<Coords>,
}

impl NdRange {
    /// Returns a range of this many work-items.
    pub fn new(global: impl Into<Coords>) -> Self {
        Self { global: global.into(), local: None, offset: None }
    }

    /// Returns the fewest whole work-groups of size `local` that hold `items` work-items. The kernel must skip the
    /// surplus work-items itself.
    pub fn covering(items: impl Into<Coords>, local: impl Into<Coords>) -> Self {
        let (items, local) = (items.into(), local.into());
        let axes = items.as_slice().iter().zip(local.extent());
        let global: Vec<_> = axes.map(|(&len, group)| len.checked_next_multiple_of(group).unwrap_or(len)).collect();
        Self::new(Coords::from_slice(&global)).local(local)
    }

    /// Sets the size of the work-groups.
    #[must_use]
    pub fn local(self, local: impl Into<Coords>) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    /// Sets the global id of the first work-item.
    #[must_use]
    pub fn offset(self, offset: impl Into<Coords>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    /// Returns whether the range has no work-items.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.global.spans_nothing()
    }

    /// Returns the number of dimensions, after checking that the range will not make a driver divide by zero or
    /// overflow.
    #[inline]
    #[track_caller]
    pub(crate) fn checked_dimensions(&self) -> Result<cl_uint> {
        match (self.global.as_slice(), self.local, self.offset) {
            (&[items], None, None) if u32::try_from(items).is_ok() => Ok(1),
            _ => self.check().and(Ok(self.global.as_slice().len() as cl_uint)),
        }
    }

    #[track_caller]
    fn check(&self) -> Result<()> {
        let (global, offset) = (self.global.extent(), self.offset.map_or([0; 3], Coords::origin));
        if [self.local, self.offset].iter().flatten().any(|part| part.as_slice().len() != self.global.as_slice().len())
        {
            return self.refuse(CL_INVALID_WORK_DIMENSION, "has parts that differ in their dimensions");
        }
        if self.is_empty() {
            return Ok(());
        }
        let group = self.local.map_or(Some(LARGEST_GROUP), |local| product(local.extent()));
        let Some(group @ 1..) = group else {
            return self.refuse(CL_INVALID_WORK_GROUP_SIZE, "has work-groups that are empty, or too large to count");
        };
        // PoCL counts the groups in 32 bits, and crashes on more.
        if product(global).is_none_or(|items| u32::try_from(items / group).is_err()) {
            return self.refuse(CL_INVALID_GLOBAL_WORK_SIZE, "has more work-groups than 32 bits can count");
        }
        if offset.iter().zip(global).any(|(offset, size)| offset.checked_add(size).is_none()) {
            return self.refuse(CL_INVALID_GLOBAL_OFFSET, "has ids that overflow");
        }
        Ok(())
    }

    #[track_caller]
    fn refuse(&self, code: cl_int, fault: &str) -> Result<()> {
        Err(Error::invalid(code, format!("{self:?} {fault}")))
    }
}

fn product(sizes: [usize; 3]) -> Option<usize> {
    sizes.into_iter().try_fold(1, usize::checked_mul)
}

impl<T: Into<Coords>> From<T> for NdRange {
    fn from(global: T) -> Self {
        Self::new(global)
    }
}
