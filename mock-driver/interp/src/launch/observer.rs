//! How a long launch tells its caller what has happened so far.

use crate::defect::Defect;

/// Where a launch has got to. It is given to the [`Observer`].
#[derive(Clone, Copy, Debug)]
pub struct Status<'a> {
    /// How many work-groups have ended.
    pub groups_done: u64,
    /// How many work-groups the launch has.
    pub groups: u64,
    /// The defects that have arisen since the last status, with the work-items that have been counted so far. Over all
    /// statuses, they are the first of [`Outcome::defects`](super::Outcome::defects), in the same order.
    pub defects: &'a [Defect],
}

/// A function that a launch calls several times a second, even within one long work-group.
///
/// The calls are spaced by the work that has been done, so a short launch makes none.
pub type Observer<'a> = &'a mut dyn FnMut(Status<'_>);
