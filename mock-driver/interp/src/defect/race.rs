//! The facts of a data race.

use clrig_compiler::source::Span;

/// The two sides of a data race.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Race {
    /// Whether the later access, at which the race was found, is atomic.
    pub is_atomic: bool,
    pub earlier_is_atomic: bool,
    pub earlier_wrote: bool,
    /// The code that made the earlier access, if the record had room for it.
    pub earlier: Option<Span>,
    /// The global id of the work-item that made the earlier access, unless several did and the record lost theirs.
    pub other: Option<[usize; 3]>,
    pub same_group: bool,
    pub cure: Cure,
    pub excuse: Option<Excuse>,
}

/// Why a race is only a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excuse {
    /// The bytes that both sides touch are read and never used.
    Unused,
    /// The read had delivered its value before a barrier, and the write comes after that barrier.
    Completed,
    /// Both accesses are `volatile`, and their work-items are in one warp of a device that runs it in lock-step.
    LockStep,
    /// Both sides are atomics of one work-group, whose scopes differ on a device before OpenCL 3.1.
    MixedScopes,
}

/// What would mend a race.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cure {
    /// Both sides are atomic, but their scope is too narrow.
    DeviceScope,
    /// Both sides are atomic, but their scopes differ.
    SameScope,
    /// A barrier comes between the two sides, but does not fence their address space.
    FenceFlag,
    /// Both sides update one place.
    Atomic,
    /// The sides are in different work-groups, which nothing in a kernel can make wait for each other.
    SeparateGroups,
    /// An atomic write follows the earlier side, but nothing releases that side.
    Release,
    /// A fence or a release comes between the earlier side and an atomic write, but its scope is the work-group.
    FenceScope,
    /// The earlier side was released, but through no variable that the later side acquired.
    SameVariable,
    /// The later side has read the atomic that released the earlier side, but has not acquired it.
    Acquire,
    /// Both sides are lanes of one store.
    OneWriter,
    Barrier,
}
