//! What goes into a kernel launch, and what comes out.
//!
//! The simulator fills in a [`Launch`] and gets back an [`Outcome`]. While the launch runs, the facts that never change
//! are in a [`LaunchContext`], which its workers share.

mod context;
mod crew;
mod grid;
mod observer;
mod processor;

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use smallvec::SmallVec;

pub(crate) use context::LaunchContext;
pub(crate) use crew::Running;
pub use crew::{Backoff, Crew, Effort};
pub use grid::Finished;
pub(crate) use grid::{Batch, Grid, scramble};
pub use observer::{Observer, Status};

use crate::arithmetic::Arithmetic;
use crate::defect::Defect;
use crate::image::Layout;
use crate::memory::{Memory, OutOfMemory};

/// How long a work-group may run. Under either budget, a loop that repeats itself is ended at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// A loop may go on for this many steps without coming closer to a bound.
    Stalling(u64),
    /// The work-group may take this many steps, whatever it does.
    Total(u64),
}

impl Default for Budget {
    /// Lets a loop stall for a few seconds.
    fn default() -> Self {
        Self::Stalling(300_000_000)
    }
}

/// The index space. Dimensions that are not used have a size of 1 and an offset of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    /// The number of dimensions, from 1 to 3.
    pub dimensions: u32,
    /// The first global id.
    pub offset: [usize; 3],
    /// The global size, which need not be a multiple of `local`. If it has a zero, nothing runs.
    pub global: [usize; 3],
    /// The size of a work-group. It has no zeros, and its product is at most [`MAX_GROUP_SIZE`](crate::MAX_GROUP_SIZE).
    pub local: [usize; 3],
}

/// Some bytes of one of a launch's memories, and what a kernel may do with them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// An index into [`Launch::memories`].
    pub memory: usize,
    /// The bytes that the kernel may reach. They are the whole memory unless this is a sub-buffer.
    pub bytes: Range<usize>,
    /// Whether the kernel may read the bytes, which `CL_MEM_WRITE_ONLY` forbids.
    pub readable: bool,
    /// Whether the kernel may write the bytes, which `CL_MEM_READ_ONLY` forbids.
    pub writable: bool,
    /// Whether the program has promised not to write the bytes, by naming them only with pointers to `const`.
    pub is_const: bool,
    /// Whether the device carries out an access that `readable` or `writable` forbids, which is then only a hazard.
    pub ignores_flags: bool,
}

/// The bytes of a scalar, a vector or a struct.
pub type ValueBytes = SmallVec<[u8; 16]>;

/// The value of one kernel parameter, of the kind and size that the parameter takes.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar, a vector or a struct.
    Value(ValueBytes),
    /// A buffer or a sub-buffer.
    Buffer(View),
    /// A host address within [`Launch::shared`], or 0 for a null pointer or buffer.
    Address(u64),
    /// This many bytes of local memory.
    Local(usize),
    /// An image, whose first pixel is the first byte of the view.
    Image(View, Layout),
    /// A sampler's `CLK_*` bits.
    Sampler(u32),
}

/// One run of a kernel over an index space.
#[derive(Debug)]
pub struct Launch<'a> {
    /// An index into the module's kernels.
    pub kernel: usize,
    /// The index space, with a point for each work-item.
    pub range: NdRange,
    /// The argument for each of the kernel's parameters.
    pub arguments: &'a [Argument],
    /// The allocations that the kernel can reach. Each is listed once, however many arguments lead to it.
    pub memories: SmallVec<[&'a mut Memory; 8]>,
    /// The shared virtual memory that the kernel can reach, each view with the host address of its first byte.
    pub shared: &'a [(u64, View)],
    /// The number of work-items in a full sub-group.
    pub sub_group_size: usize,
    /// How many consecutive work-items of a group the device runs in lock-step, or 0 if it promises that of none.
    pub warp_size: usize,
    /// Whether the device promises that the sub-groups of a work-group make progress independently of each other.
    pub independent_sub_groups: bool,
    /// Whether atomics of different scopes may meet at one variable, as they may from OpenCL 3.1 on.
    pub mixes_scopes: bool,
    /// How the device computes, which must be the same for all launches of one executable.
    pub arithmetic: Arithmetic,
    /// The seed that picks the order of work-groups, and of work-items at an atomic. With 0, both are in ascending
    /// order.
    pub seed: u64,
    /// How long each work-group may run.
    pub budget: Budget,
    /// Another thread sets this to end the launch early.
    pub interrupt: &'a AtomicBool,
    /// The most bytes that `printf` may write; later calls fail.
    pub print_limit: usize,
    /// Whether to work out [`Outcome::footprints`], which takes time.
    pub footprints: bool,
    /// Whether [`Executable::coverage`](crate::Executable::coverage) must count this launch.
    pub coverage: bool,
    /// How much of the host the launch may use.
    pub effort: Effort,
}

/// The bytes of one memory that a launch touched, as sorted ranges with gaps between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The bytes that the launch read, other than with atomics of the device's scope.
    pub read: Vec<Range<usize>>,
    /// The bytes that the launch wrote, other than with atomics of the device's scope.
    pub written: Vec<Range<usize>>,
    /// The bytes that atomics of the device's scope loaded.
    pub atomically_read: Vec<Range<usize>>,
    /// The bytes that atomics of the device's scope stored or updated.
    pub atomically_written: Vec<Range<usize>>,
}

impl Footprint {
    /// Whether no footprint has written a byte that another has touched, so that their order cannot have mattered.
    pub fn are_apart(footprints: &[&Self]) -> bool {
        if footprints.iter().any(|footprint| !footprint.atomically_written.is_empty()) {
            return false;
        }
        let mut written: Vec<(&Range<usize>, usize)> = Vec::new();
        for (owner, footprint) in footprints.iter().enumerate() {
            written.extend(footprint.written.iter().map(|bytes| (bytes, owner)));
        }
        written.sort_unstable_by_key(|(bytes, _)| bytes.start);
        let is_own = |bytes: &Range<usize>, reader: usize| {
            let later = &written[written.partition_point(|(other, _)| other.end <= bytes.start)..];
            later.iter().take_while(|(other, _)| other.start < bytes.end).all(|&(_, owner)| owner == reader)
        };
        written.is_sorted_by(|(first, _), (second, _)| first.end <= second.start)
            && (footprints.iter().enumerate()).all(|(reader, Self { read, atomically_read, .. })| {
                read.iter().chain(atomically_read).all(|bytes| is_own(bytes, reader))
            })
    }
}

/// Why a launch did not run to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Abort {
    /// A loop would never end. A [`NoProgress`](crate::DefectKind::NoProgress) defect says where.
    #[error("a work-group makes no progress")]
    NoProgress,
    /// [`Launch::interrupt`] was set.
    #[error("the launch was interrupted")]
    Interrupted,
    /// The host could not allocate the kernel's variables or the checks' records.
    #[error("the host has no memory left for the simulation")]
    OutOfMemory,
}

impl From<OutOfMemory> for Abort {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// What a launch left behind, besides its writes.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The defects, in the order in which they were first seen.
    pub defects: Vec<Defect>,
    /// The output of `printf`.
    pub printed: Vec<u8>,
    /// The footprint in each of [`Launch::memories`], if they were asked for.
    pub footprints: Vec<Footprint>,
    /// The reason, if the launch was cut short.
    pub abort: Option<Abort>,
    /// Whether the kernel's [tier](crate::tier) ran the launch, or the rest of it.
    pub was_compiled: bool,
    /// How many threads the launch ran on.
    pub threads: usize,
}
