//! What the checks find, as data. [`Defect::describe`] puts it into words.

mod aliasing;
mod race;

use clrig_compiler::ir::{AliasType, GroupScope, Proviso, Scalar};
use clrig_compiler::source::Span;

pub(crate) use aliasing::*;
pub(crate) use race::*;

use crate::image::SampleError;
use crate::object::{Object, ParameterId, Request, Subject};
use crate::origin::{KernelArgument, SourceSpan, UninitOrigin, Unspecified};

/// The rule that a kernel broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefectKind {
    /// An access outside its object, or a subscript outside its array.
    OutOfBounds,
    /// An access through a null pointer.
    NullPointer,
    /// An access at an address that its type does not allow.
    Misaligned,
    /// A read or a write that the object's flags forbid, or a write to what was promised to be `const`.
    AccessFlags,
    /// Image coordinates for which no result is defined.
    ImageBounds,
    /// A sampler or an image function that does not suit the coordinates or the format.
    ImageMismatch,
    /// A value that was never written decides a branch or an address, or goes into a result.
    Uninitialised,
    /// The result of an integer division or remainder by zero decides something, or reaches the host.
    DivisionByZero,
    /// Two work-items touch the same bytes with no order between them.
    DataRace,
    /// Only some of a group reach a barrier or a collective function, or they disagree on its arguments. Or
    /// something depends on a value that was shuffled from a work-item which did not take part.
    Divergence,
    /// An asynchronous copy is not waited for, or its memory is touched before the wait.
    AsyncCopy,
    /// A loop repeats itself, or has used up its budget.
    NoProgress,
    /// Two arguments share bytes that they may not share.
    Aliasing,
    /// The result of a signed overflow decides something, or reaches the host.
    SignedOverflow,
    /// So does the result of a conversion or a function for arguments that it is not defined for.
    OutOfDomain,
    /// Bytes are written as one type and read as another.
    TypePunning,
    /// An access to a variable whose scope has ended.
    OutOfScope,
}

impl From<&UninitOrigin> for DefectKind {
    /// Gives the kind of the defect in using a value that has this origin.
    fn from(origin: &UninitOrigin) -> Self {
        match origin.operation().map(|operation| operation.reason) {
            None => Self::Uninitialised,
            Some(Unspecified::DivisionByZero) => Self::DivisionByZero,
            Some(Unspecified::Overflow(_) | Unspecified::WrappedOverflow(_)) => Self::SignedOverflow,
            Some(Unspecified::Dangling) => Self::OutOfScope,
            Some(Unspecified::IdleSource | Unspecified::Unmet(Proviso::SameArgument)) => Self::Divergence,
            Some(Unspecified::BeyondRow) => Self::ImageBounds,
            Some(_) => Self::OutOfDomain,
        }
    }
}

/// Undefined behaviour or a hang. All repeats of one kind at one place and on one object in one launch make one defect,
/// which describes the first of them. The races on one object make one defect wherever they are, and so do the
/// uses of one undefined value.
#[derive(Clone, Debug)]
pub struct Defect {
    /// The rule that was broken.
    pub kind: DefectKind,
    /// Whether the rule was broken in a way that changes nothing on the imitated device.
    pub is_hazard: bool,
    pub(crate) cause: Cause,
    /// The position in the module of the kernel that was running, if the defect arose during a launch.
    pub(crate) kernel: Option<usize>,
    /// The code at fault.
    pub source: SourceSpan,
    /// The global id of the first work-item at fault, if the defect arose during a launch.
    pub work_item: Option<[usize; 3]>,
    /// How many work-items were at fault.
    pub work_items: u64,
    /// Whether the launch was still running, so that more work-items may be at fault.
    pub(crate) is_unfinished: bool,
    /// The global id of the other side of a race, or of a work-item that did not reach a barrier.
    pub other_work_item: Option<[usize; 3]>,
    /// The position of the kernel argument that the defect concerns.
    pub argument: Option<usize>,
    /// For an access, its offset in bytes from the start of its object or from a null pointer. For a race, the offset
    /// of the first byte that both sides touch. For a result that reaches the host, the offset of its first bad byte.
    pub offset: Option<i64>,
    /// The size in bytes of the access, or the number of bad bytes that reach the host.
    pub size: Option<usize>,
    /// The calls that led to the code at fault, the innermost first.
    pub(crate) callers: Vec<Span>,
}

impl Defect {
    /// The host address of an access that lies in none of the shared virtual memory that the kernel was given.
    pub fn stray_address(&self) -> Option<u64> {
        match self.cause {
            Cause::WildPointer { pointer, .. } => Some(pointer),
            // An address near an allocation is taken for a pointer that came from it.
            Cause::Access { object, offset, fault: Fault::OutOfBounds, .. } => {
                matches!(object.subject, Subject::SharedVirtual).then(|| object.base.wrapping_add_signed(offset))
            }
            _ => None,
        }
    }

    /// Makes a defect that no work-item has been blamed for yet. Its public facts are taken from the cause.
    pub(crate) fn new(kind: DefectKind, cause: Cause, source: SourceSpan) -> Self {
        let argument = if let Some(Subject::Argument(id)) = cause.subject() { Some(id.index) } else { None };
        let (offset, size) = match cause {
            Cause::Access { request, offset, .. } | Cause::NullPointer { request, offset, .. } => {
                (Some(offset), Some(request.size))
            }
            Cause::WildPointer { request, .. } => (None, Some(request.size)),
            Cause::Undefined { used: UndefinedUse::Result { offset, size, .. }, .. } => {
                (Some(offset as i64), Some(size))
            }
            _ => (None, None),
        };
        let other_work_item = match cause {
            Cause::Access { fault: Fault::Race(race), .. } => race.other,
            Cause::Absence { missing, .. } => Some(missing),
            _ => None,
        };
        let (is_hazard, kernel, work_item, work_items, is_unfinished, callers) = Default::default();
        Self {
            kind,
            is_hazard,
            cause,
            kernel,
            source,
            work_item,
            work_items,
            is_unfinished,
            other_work_item,
            argument,
            offset,
            size,
            callers,
        }
    }
}

/// What went wrong, with the facts that a finding gives. Offsets and sizes are in bytes.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    /// Something is wrong with an access at this offset from the start of an object.
    Access { request: Request, object: Object, offset: i64, fault: Fault },
    /// An access is near address zero. `nulls` are the kernel's arguments that were null.
    NullPointer { request: Request, offset: i64, nulls: Vec<ParameterId> },
    /// An access goes through a pointer that came from no object.
    WildPointer { request: Request, pointer: u64 },
    /// A subscript is outside an array of this many elements.
    Subscript { index: i128, length: u64 },
    /// A broadcast names a local id that the group does not have.
    Broadcast { ids: Vec<u64> },
    /// An image is accessed with components of one type, and its format holds another.
    TexelType { object: Object, used: Scalar, held: Scalar },
    /// An image is accessed at a point that has no defined result. The point holds the bits of `int`s or `float`s.
    Coordinates { request: Request, object: Object, point: Vec<u32>, floating: bool, error: SampleError },
    /// Something depends on an undefined value.
    Undefined { used: UndefinedUse, origin: UninitOrigin },
    /// Only some work-items of a group reach an operation that all of them must reach. `missing` is one that does not.
    Absence { operation: Use, scope: GroupScope, present: usize, expected: usize, missing: [usize; 3] },
    /// The work-items of a group give different arguments to an operation that needs the same from all.
    Disagreement { operation: Use, scope: GroupScope },
    /// A sub-group that has fewer work-items than a full one reads or writes a block.
    PartialSubGroup { present: usize, expected: usize },
    /// The address of a block in a buffer is not a multiple of this alignment.
    MisalignedBlock { object: Object, offset: i64, align: u32 },
    /// Two arguments share bytes that they may not share.
    #[allow(dead_code)]
    Aliasing(Aliasing),
    /// The kernel ends while an asynchronous copy is pending.
    UnawaitedCopy,
    /// All that decides whether a loop ends has come back to an earlier state.
    RepeatingLoop,
    /// A loop has run for this many steps without coming closer to a bound.
    StalledLoop { steps: u64 },
    /// A work-group has run for more than this many steps.
    OverBudget { steps: u64 },
}

impl Cause {
    /// Returns what was accessed, if the cause concerns an object.
    pub fn subject(&self) -> Option<Subject> {
        match self {
            Self::Access { object, .. }
            | Self::TexelType { object, .. }
            | Self::Coordinates { object, .. }
            | Self::MisalignedBlock { object, .. } => Some(object.subject),
            Self::Aliasing(aliasing) => Some(aliasing.subject),
            _ => None,
        }
    }

    /// Returns where the value came from, if the cause is an undefined value.
    pub fn origin(&self) -> Option<&UninitOrigin> {
        match self {
            Self::Undefined { origin, .. } => Some(origin),
            _ => None,
        }
    }
}

/// What is wrong with an access to an object.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// Some of the bytes lie outside the object.
    OutOfBounds,
    /// The address is not a multiple of the request's alignment.
    Misaligned,
    /// The object is declared with only this alignment, which is less than the request's.
    Underaligned(u32),
    /// The object is a variable whose scope has ended.
    OutOfScope,
    /// The bytes are read as one type, and the code at this span wrote them as another.
    Punned { read: AliasType, written: AliasType, write: Span, pardon: Option<Pardon> },
    /// The object may not be read, or may not be written.
    Forbidden,
    /// The asynchronous copy at this span may still be writing the bytes, or else reading them.
    PendingCopy { copy: Span, is_writing: bool },
    /// The access races with an earlier one.
    Race(Race),
}

/// Why compilers give the expected value for bytes that are read as another type.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pardon {
    /// A barrier lies between the write and the read.
    Barrier,
    /// One of the two types is a vector.
    Vector,
    /// Both accesses are `volatile`.
    Volatile,
    /// Both accesses are to the whole of one variable.
    WholeVariable,
}

/// The way in which something depends on an undefined value.
#[derive(Clone, Debug)]
pub(crate) enum UndefinedUse {
    /// The value decides what a kernel does.
    Decision(Use),
    /// A wait for asynchronous copies is given the value as an event.
    Event,
    /// The value is stored in global memory. Only a hazard is reported so early.
    Stored,
    /// The host gets `size` bytes that depend on the value. The first is at `offset`, and `writer` stored it.
    Result { offset: usize, size: usize, writer: Option<KernelArgument> },
}

/// A use of a value that needs it to be initialised. The last five are operations at which work-items meet.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Use {
    Branch,
    Address,
    Dimension,
    Printf,
    MemoryOrder,
    Sampler,
    Coordinate,
    Barrier,
    Collective,
    Block,
    AsyncCopy,
    CopyWait,
}
