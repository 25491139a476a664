//! The facts of two arguments that share bytes.

use crate::object::Subject;

/// Two arguments that share bytes which they may not share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aliasing {
    /// The argument that the finding is named after.
    pub subject: Subject,
}
