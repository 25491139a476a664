//! The kinds of finding, and their names.

use std::fmt;
use std::str::FromStr;

/// Defines [`Kind`] from one list that gives each kind its documentation, its variant and its name.
macro_rules! kinds {
    ($($(#[doc = $doc:literal])* $Kind:ident $name:literal,)*) => {
        /// The kind of a [`Finding`](crate::Finding). It displays and parses as its name.
        ///
        /// ```
        /// use clrig_mock::Kind;
        ///
        /// assert_eq!("data-race".parse(), Ok(Kind::DataRace));
        /// assert_eq!(Kind::DataRace.to_string(), "data-race");
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[doc = $doc])* #[cfg_attr(feature = "internal-serde", serde(rename = $name))] $Kind,)*
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$Kind),*];

            /// The name in reports and on the command line, such as `out-of-bounds`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$Kind => $name,)*
                }
            }

            /// The kind's documentation, which the command writes into SARIF files.
            #[doc(hidden)]
            pub const fn description(self) -> &'static str {
                match self {
                    $(Self::$Kind => concat!($($doc),*).trim_ascii(),)*
                }
            }
        }
    };
}

kinds! {
    /// An access outside the object that the pointer came from.
    OutOfBounds "out-of-bounds",
    /// An access through a null pointer.
    NullPointer "null-pointer",
    /// An access through a pointer that is not aligned for its type.
    Misaligned "misaligned",
    /// A kernel wrote read-only memory, or read write-only memory.
    AccessFlags "access-flags",
    /// Image coordinates out of range, where no sampler defines the result.
    ImageBounds "image-bounds",
    /// A sampler or an image function that does not suit the coordinates or the image's format.
    ImageMismatch "image-mismatch",
    /// An uninitialised value decided a branch or an address, or something computed from it reached the host.
    Uninitialised "uninitialised",
    /// An integer division by zero.
    DivisionByZero "division-by-zero",
    /// Work-items touched the same bytes with no order between them, and one wrote.
    DataRace "data-race",
    /// Only some work-items of a group reached a barrier or another collective function.
    Divergence "divergence",
    /// An asynchronous copy was not waited for, or its memory was touched early.
    AsyncCopy "async-copy",
    /// A kernel used up its step budget.
    NoProgress "no-progress",
    /// An object was used or released after its last release, or SVM after it was freed.
    UseAfterRelease "use-after-release",
    /// An object was never released.
    Leak "leak",
    /// Host memory changed or went away during a non-blocking transfer.
    HostRace "host-race",
    /// Commands touched the same bytes with no order between them, and one wrote.
    QueueRace "queue-race",
    /// A command used mapped memory, or the host wrote where a mapping does not let it.
    Mapping "mapping",
    /// A wait that nothing can end.
    Deadlock "deadlock",
    /// OpenCL used memory that belongs to another API, without acquiring it first.
    NotAcquired "not-acquired",
    /// Memory that OpenCL holds was used by the other API, or acquired again.
    StillAcquired "still-acquired",
    /// A binary semaphore was signalled twice in a row, or waited for twice in a row.
    Semaphore "semaphore",
    /// GL used what a shader wrote, with no `glMemoryBarrier` of the right bit in between.
    MissingBarrier "missing-barrier",
    /// A GL call on a thread with no current context.
    NoContext "no-context",
    /// A call returned one of the specification's error codes. The finding explains why, and is not a defect.
    RejectedCall "rejected-call",
    /// The program asked for something that the simulator does not support. This is not a defect.
    Unsupported "unsupported",
    /// The simulator itself failed, so its other results cannot be trusted.
    Internal "internal",
    /// A Rust callback panicked, and the program never collected the panic with `Cl::take_deferred_errors`.
    CallbackPanic "callback-panic",
    /// A call was given a value that the device accepts, and that another may refuse. This is a hazard.
    InvalidArgument "invalid-argument",
    /// Signed integer arithmetic overflowed, and its result was used.
    SignedOverflow "signed-overflow",
    /// A conversion or a built-in function was given a value for which it has no defined result.
    OutOfDomain "out-of-domain",
    /// Memory was written as one type and read as another, which a compiler may assume never happens.
    TypePunning "type-punning",
    /// An access through a pointer to a variable whose scope has ended.
    OutOfScope "out-of-scope",
    /// Two kernel arguments or memory objects share bytes that they may not share.
    Aliasing "aliasing",
    /// Two threads of the host used one kernel object, or the same memory, with no order that OpenCL knows of.
    ThreadRace "thread-race",
    /// The host awaited a command that it had not flushed, and that a driver therefore need never start.
    MissingFlush "missing-flush",
    /// A callback made a call that blocks.
    BlockingCallback "blocking-callback",
    /// A kernel calls an `inline` function that has no external definition.
    InlineOnly "inline-only",
}

impl Kind {
    /// Whether a finding of this kind can be a [defect](crate::Grade::Defect). To learn whether one finding fails the
    /// test, ask [`Finding::is_defect`](crate::Finding::is_defect).
    pub const fn is_defect(self) -> bool {
        !matches!(self, Self::RejectedCall | Self::Unsupported | Self::InvalidArgument)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The error from parsing a name that no [`Kind`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is no kind of finding; the kinds are {names}", names = Kind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", "))]
pub struct ParseKindError(String);

impl FromStr for Kind {
    type Err = ParseKindError;

    fn from_str(name: &str) -> Result<Self, ParseKindError> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name).ok_or_else(|| ParseKindError(name.into()))
    }
}
