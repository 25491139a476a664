//! What OpenCL's builtin functions do, in operations of the IR. OpenCL C and SPIR-V have the same functions under
//! different names, so each front end works out a [`Builtin`] and a [`Call`], and [`lower`] does the rest.

mod bits;
mod block;
mod call;
mod compute;
mod effects;
mod integer;
mod media;
mod sub_group;

use crate::ir::builder::Builder;
use crate::ir::{
    Accuracy, AddressSpace, AtomicOp, Collective, Comparison, Function, GroupScope, ImageQuery, Operand, Rounding,
    WorkItemQuery,
};
pub use call::{Call, Pointee, Shape};
pub use media::Media;
pub use sub_group::{Direction, SubGroup};

/// A value in the IR, with one operand for each component.
type Operands = Vec<Operand>;

/// What a builtin function does. If a scalar argument stands beside vectors, it is used for every component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    /// Applies a function of the IR to each component.
    Map(Function),
    /// Returns one function of the arguments, and stores another through the last argument, as `sincos` does.
    MapAndStore {
        returned: Function,
        stored: Function,
    },
    /// A function of the `native_`, `half_` or `fast_` family. With two arguments, `Length` stands for the distance.
    Approximate(Accuracy, Function),
    /// `native_divide` or `half_divide`, or with one argument the reciprocal.
    Divide(Accuracy),
    /// Tests each component, as `isnan` does.
    Test(Function),
    Compare(Comparison),
    LessOrGreater,
    /// `isordered` if the flag is set, and otherwise `isunordered`.
    Ordered(bool),
    /// `all` if the flag is set, and otherwise `any`.
    SignBits {
        all: bool,
    },
    Select,
    BitSelect,
    Upsample,
    ByteSwap,
    /// `bit_reverse`
    BitReverse,
    /// `bitfield_insert`
    BitFieldInsert,
    /// `bitfield_extract_signed` or `bitfield_extract_unsigned`.
    BitFieldExtract {
        is_signed: bool,
    },
    /// The dot product of two vectors of integers, which is added to a third argument if there is one. A scalar stands
    /// for its four bytes, and `packed_signs` says for each such argument whether those are signed.
    IntegerDot {
        packed_signs: [bool; 2],
        saturates: bool,
    },
    /// A media operation of AMD.
    Media(Media),
    Dot,
    Cross,
    Length,
    Distance,
    Normalize,
    Shuffle,
    Convert {
        saturate: bool,
        rounding: Rounding,
    },
    /// A `vload` function. An aligned one, such as `vloada_half3`, steps over four components for a vector of three.
    VectorLoad {
        is_aligned: bool,
    },
    VectorStore {
        is_aligned: bool,
        rounding: Rounding,
    },
    CopyBytes(u64),
    ZeroBytes(u64),
    /// A hint such as `prefetch`, which evaluates its arguments and does nothing else.
    Hint,
    Unreachable,
    AsyncCopy,
    WaitEvents,
    /// `to_global`, `to_local` or `to_private`.
    ToSpace(AddressSpace),
    GetFence,
    /// An atomic of OpenCL 1.x. `atomic_inc` and `atomic_dec` have no operand, so lowering supplies a 1.
    LegacyAtomic(AtomicOp),
    /// An atomic of OpenCL 2.0, which is modelled on those of C11.
    Atomic(AtomicOp),
    AtomicInit,
    /// Sets an `atomic_flag`, or clears it.
    AtomicFlag {
        set: bool,
    },
    /// A fence, with the order that it has if the call gives none.
    Fence(u64),
    WorkItem(WorkItemQuery),
    Barrier(GroupScope),
    Collective(Collective, GroupScope),
    /// A sub-group function that not all work-items need to reach.
    SubGroup(SubGroup),
    /// Intel's read of a block by a sub-group, from a pointer or from a point of an image.
    BlockRead,
    /// Intel's write of such a block.
    BlockWrite,
    /// Qualcomm's load of this many bytes into constant memory. The arguments are the destination, the source, and an
    /// index into each.
    ConstantLoad(u32),
    ReadImage,
    WriteImage,
    ImageInfo(ImageQuery),
    ImageDimensions,
    Printf,
}

/// Emits a call, and gives the components of its result.
#[inline(never)] // Its frame is large, and its callers recurse.
pub fn lower(builtin: Builtin, call: &Call, code: &mut Builder) -> Operands {
    Lowering { code }.apply(builtin, call)
}

struct Lowering<'a> {
    code: &'a mut Builder,
}
