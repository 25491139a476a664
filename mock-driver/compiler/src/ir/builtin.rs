//! The builtin functions that the IR has as operations of their own.
//!
//! A front end builds the other functions out of these and the operators. That is how it makes `dot`, `cross`,
//! `distance`, the `fast_` family, `select`, `bitselect`, `any`, `all`, `shuffle`, `upsample`, the comparisons,
//! `vload`, `vstore` and `sincos`. The `half_` and `native_` families are the plain functions, with another
//! [`Accuracy`](super::Accuracy).

/// A pure function of up to four scalars. Unless a variant says otherwise, its arguments and its result are all of the
/// instruction's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)] // Each is the OpenCL C function of its name.
pub enum Function {
    // These take integers or floating values.
    Min,
    Max,
    Clamp,

    // These take integers.
    /// The result is unsigned.
    Abs,
    /// The result is unsigned.
    AbsDiff,
    AddSat,
    SubSat,
    Hadd,
    Rhadd,
    Clz,
    Ctz,
    Popcount,
    MulHi,
    MadHi,
    MadSat,
    Mul24,
    Mad24,
    Rotate,

    // These take floating values.
    Acos,
    Acosh,
    Acospi,
    Asin,
    Asinh,
    Asinpi,
    Atan,
    Atan2,
    Atanh,
    Atanpi,
    Atan2pi,
    Cbrt,
    Ceil,
    Copysign,
    Cos,
    Cosh,
    Cospi,
    Erf,
    Erfc,
    Exp,
    Exp2,
    Exp10,
    Expm1,
    Fabs,
    Fdim,
    Floor,
    Fma,
    Fmax,
    Fmin,
    Fmod,
    /// The value that `fract` returns. The value that it stores is `Floor`.
    Fract,
    /// The fraction that `frexp` returns.
    Frexp,
    /// The `int` that `frexp` stores.
    FrexpExponent,
    Hypot,
    /// The result is an `int`.
    Ilogb,
    /// The second argument is an `int`.
    Ldexp,
    Lgamma,
    /// The `int` that `lgamma_r` stores.
    LgammaSign,
    Log,
    Log2,
    Log10,
    Log1p,
    Logb,
    Mad,
    Maxmag,
    Minmag,
    /// The value that `modf` returns. The value that it stores is `Trunc`.
    Modf,
    /// The argument is an unsigned integer of the same size.
    Nan,
    Nextafter,
    Pow,
    /// The second argument is an `int`.
    Pown,
    Powr,
    /// The function `remainder`, which is also the value that `remquo` returns.
    Remainder,
    /// The `int` that `remquo` stores.
    RemquoQuotient,
    Rint,
    /// The second argument is an `int`.
    Rootn,
    Round,
    Rsqrt,
    Sin,
    Sinh,
    Sinpi,
    Sqrt,
    Tan,
    Tanh,
    Tanpi,
    Tgamma,
    Trunc,
    Degrees,
    Radians,
    Mix,
    Sign,
    Smoothstep,
    Step,
    /// The length of a vector, whose one to four components are the arguments.
    Length,
    /// The first component of `normalize` of a vector, whose one to four components are the arguments. A front end
    /// rotates the arguments to get the other components.
    Normalize,

    // These test a floating value, and give an `int` that is 1 or 0.
    IsFinite,
    IsInf,
    IsNan,
    IsNormal,
    Signbit,
}

/// What an atomic does to the value in memory. Unless a variant says otherwise, it takes one operand and gives the old
/// value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum AtomicOp {
    /// Takes no operand.
    Load,
    /// Gives no result.
    Store,
    Exchange,
    /// Takes two operands: the expected value, and then the new one. It compares bits, even those of a floating type.
    CompareExchange,
    Add,
    Subtract,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// A `get_*` function that tells a work-item its ids, or the sizes of its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum WorkItemQuery {
    WorkDim,
    GlobalSize,
    GlobalId,
    GlobalOffset,
    LocalSize,
    EnqueuedLocalSize,
    LocalId,
    NumGroups,
    GroupId,
    GlobalLinearId,
    LocalLinearId,
    SubGroupSize,
    MaxSubGroupSize,
    NumSubGroups,
    EnqueuedNumSubGroups,
    SubGroupId,
    SubGroupLocalId,
}

/// The group whose work-items take part in a barrier or a collective function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum GroupScope {
    WorkGroup,
    SubGroup,
}

/// A `work_group_*` or `sub_group_*` function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Collective {
    All,
    Any,
    Broadcast,
    Reduce(Reduction),
    InclusiveScan(Reduction),
    ExclusiveScan(Reduction),
}

/// How a collective function combines two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reduction {
    Add,
    Multiply,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// A condition without which a builtin function or an instruction has no defined result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Proviso {
    /// A bit-field lies within its integer. The operands are its offset and its number of bits.
    FieldFits,
    /// An index into a ballot, which is the operand, is less than the size of the sub-group.
    IndexInBallot,
    /// A ballot has a bit to find.
    BallotHasBit,
    /// The size of a cluster, which is the operand, is a power of two and no more than the size of a full sub-group.
    ClusterFits,
    /// The size of a cluster, which is the operand, is a constant.
    ClusterIsConstant,
    /// The active work-items of a sub-group all give the same argument.
    SameArgument,
    /// The count of a shift in SPIR-V, which is the operand, is less than the width.
    ShiftFits,
    /// A vector has the component whose index is the operand.
    ComponentExists,
    /// Two pointers that are subtracted point into one object.
    SameObject,
    /// What a module says is so: that some code is never reached, or that a condition is true.
    AssumptionHolds,
}

/// A `get_image_*` function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ImageQuery {
    Width,
    Height,
    Depth,
    ArraySize,
    ChannelDataType,
    ChannelOrder,
}

/// The bits of `cl_mem_fence_flags`.
#[allow(missing_docs)]
pub mod fence_flags {
    pub const LOCAL: u64 = 1;
    pub const GLOBAL: u64 = 2;
    pub const IMAGE: u64 = 4;
}

/// The values of `memory_order`.
#[allow(missing_docs)]
pub mod memory_order {
    pub const RELAXED: u64 = 0;
    pub const ACQUIRE: u64 = 2;
    pub const RELEASE: u64 = 3;
    pub const ACQ_REL: u64 = 4;
    pub const SEQ_CST: u64 = 5;
}

/// The values of `memory_scope`.
#[allow(missing_docs)]
pub mod memory_scope {
    pub const WORK_ITEM: u64 = 0;
    pub const WORK_GROUP: u64 = 1;
    pub const DEVICE: u64 = 2;
    pub const ALL_DEVICES: u64 = 3;
    pub const SUB_GROUP: u64 = 4;
}
