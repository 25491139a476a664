//! The facts of two accesses to the same bytes that a device need not keep in order, even in one work-item.

use clrig_compiler::source::Span;

use crate::object::{ParameterId, Subject};

/// An access through one argument, and an earlier access that it clashes with. At least one of them writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aliasing {
    /// The argument that the finding is named after, which is `through`.
    pub subject: Subject,
    pub rule: AliasRule,
    pub through: ParameterId,
    pub writes: bool,
    pub earlier_through: ParameterId,
    pub earlier_wrote: bool,
    /// The code that made the earlier access, if the record can tell.
    pub earlier: Option<Span>,
}

/// Why two accesses may not share bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AliasRule {
    /// One of the arguments is a `restrict` pointer.
    Restrict,
    /// One of the arguments points to `constant` memory.
    Constant,
    /// The arguments are images with different access qualifiers.
    Images,
    /// The arguments are one image with different access qualifiers, though the two accesses are to different pixels.
    SameImage,
    /// One of the arguments is an image, and the other is a buffer.
    ImageAndBuffer,
    /// A pixel of a `read_write` image is read, and no image fence has followed its write.
    ImageFence,
}
