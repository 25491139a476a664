//! The operations that an instruction can do.

use super::{
    AddressSpace, AtomicOp, Collective, Function, GroupScope, ImageQuery, Proviso, RoutineId, Scalar, VariableId,
    WorkItemQuery,
};

/// An operation. The comment on each variant starts with its operands, as `(arguments) -> results`. Square brackets
/// mark optional arguments, and `..` marks a varying number.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // A variant's comment covers its fields.
pub enum Op {
    /// `(x) -> x`: copies the bits to a register of the same size.
    Move,
    /// `() -> registers..`: marks the registers as having no value yet. The text is the name of the variable that is
    /// declared, or a phrase such as "the missing return value", and findings quote it.
    Undefined(Box<str>),
    /// `() -> x`: gives the fourth component of a vector of three, which has the bits of zero and is undefined.
    Padding,
    /// `() -> ()`: declares a private variable in memory, and so marks all its bytes as having no value yet.
    Declare(VariableId),
    /// `(x) -> y`: applies an operator. The argument and the result are both of this type.
    Unary(UnaryOp, Scalar),
    /// `(x, y) -> z`: applies an operator. The arguments and the result are all of this type, even the count of a
    /// shift.
    Binary(BinaryOp, Scalar),
    /// `(x, y) -> int`: gives 1 if the comparison holds, and otherwise 0. Only `NotEqual` holds for a NaN.
    Compare(Comparison, Scalar),
    /// `(condition, x, y) -> z`: gives `y` if the condition is zero, and otherwise `x`. The condition is an integer of
    /// any size.
    Select,
    /// `(x) -> y`: converts a number. A cast of C does not saturate, and rounds as [`Rounding::default_for`] says.
    Convert { from: Scalar, to: Scalar, saturate: bool, rounding: Rounding },
    /// `(parts..) -> parts..`: cuts the same bytes into parts of another size, as `as_int(char4)` does.
    Repack { from: Scalar, to: Scalar },
    /// `(arguments..) -> y`: applies a pure builtin function to scalars of this type.
    Function(Function, Scalar),
    /// `(int holds, x.., operands..) -> x..`: copies the values, which are undefined if `holds` is zero. The operands
    /// are unsigned integers, and only findings use them.
    Provided(Proviso),

    /// `(pointer, index) -> pointer`: moves a pointer by `index * scale` bytes. The index may be of any integer type.
    Offset { index: Scalar, scale: i64 },
    /// `(index) -> ()`: checks the subscript of an array that lies within a struct or another array, before the element
    /// is read or written. An array that is a whole object needs no such check, since every access is checked against
    /// the bounds of its object.
    CheckIndex { index: Scalar, length: u64 },
    /// `(pointer) -> components..`: reads consecutive values. The address must be a multiple of `align`.
    Load { element: Scalar, align: u32 },
    /// `(pointer, components..) -> ()`: writes consecutive values. The address must be a multiple of `align`.
    Store { element: Scalar, align: u32 },
    /// `(destination, source) -> ()`: copies `size` bytes. Both addresses must be multiples of `align`. `members` has a
    /// bit for each of the first 64 words of four bytes that is known to hold no padding.
    Copy { size: u64, align: u32, members: u64 },
    /// `(pointer) -> ()`: writes `size` bytes of zeros. The address must be a multiple of `align`.
    Zero { size: u64, align: u32 },
    /// `(pointer) -> int`: gives 1 if the pointer points into this address space, and otherwise 0.
    PointsInto(AddressSpace),
    /// `(pointer, operands.., [order, scope]) -> old value`: accesses memory atomically. The atomics of OpenCL 1.x have
    /// no order and no scope. The others have both, as `int`s with the values in [`memory_order`](super::memory_order)
    /// and [`memory_scope`](super::memory_scope).
    Atomic(AtomicOp, Scalar),

    /// `(arguments..) -> results..`: calls a routine.
    Call(RoutineId),
    /// `([uint dimension]) -> y`: asks about the work-item or its launch. The result is a `size_t` or a `uint`, as
    /// OpenCL C declares the function.
    WorkItem(WorkItemQuery),
    /// `(uint flags) -> ()`: waits for the rest of the group. The [flags](super::fence_flags) say which memory it
    /// orders.
    Barrier(GroupScope),
    /// `(uint flags, int order, int scope) -> ()`: orders the work-item's accesses to memory. The fences of OpenCL 1.x
    /// have the scope `WORK_GROUP`.
    Fence,
    /// `(x, [ulong ids..]) -> y`: combines or shares a value across a work-group or a sub-group. Only a broadcast has
    /// ids, one to three, which name the work-item whose value is shared.
    Collective(Collective, GroupScope, Scalar),
    /// `(x, [uint cluster size]) -> y`: combines a value across the *active* work-items of a sub-group, which are
    /// those that reach the operation together, or across those of each cluster. A broadcast shares the value of the
    /// first.
    NonUniform(Collective, Scalar),
    /// `(long id, x.., [fallbacks..]) -> y..`: gives each work-item the values of the one that has this id in its
    /// sub-group. If that is not active, the results are the work-item's own fallbacks, or without them are undefined.
    Shuffle { has_fallbacks: bool },
    /// `(pointer) -> ()`, or `(int x, int y) -> ()` without an alignment: checks that all of a full sub-group begin to
    /// access one block, at an address that is a multiple of `align` or at a point of an image.
    BeginBlock { align: Option<u32> },
    /// `(destination, source, ulong count, ulong destination stride, ulong source stride, event) -> event`: starts an
    /// asynchronous copy. The count and the strides are in elements of `size` bytes.
    AsyncCopy { size: u32 },
    /// `(int count, pointer to events) -> ()`: waits for asynchronous copies to end.
    WaitEvents,

    /// `(image, [sampler], coordinates..) -> four components`: reads a pixel, whose components are of type `texel`,
    /// which is `F32`, `F16`, `I32` or `U32`. The image's kind says [how many
    /// coordinates](super::ImageKind::coordinates) there are. They are `I32`, or with a sampler they may be `F32`.
    ReadImage { sampled: bool, coordinate: Scalar, texel: Scalar },
    /// `(image, int coordinates.., four components) -> ()`: writes a pixel, whose components are of type `texel`.
    WriteImage { texel: Scalar },
    /// `(image, int x, int y) -> bits`: reads an integer of this type from a row of a 2D image, whatever its format.
    /// `x` counts bytes.
    ReadImageBytes(Scalar),
    /// `(image, int x, int y, bits) -> ()`: writes such an integer.
    WriteImageBytes(Scalar),
    /// `(image) -> int`: gives a size or the format of an image.
    ImageInfo(ImageQuery),
    /// `(pointer to format, components..) -> int`: prints. The components of each argument follow the format, and have
    /// already had C's default promotions.
    Printf(Box<[PrintfArgument]>),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `-x`
    Negate,
    /// `~x`
    Not,
}

/// An operator with two operands. Integers wrap, and a shift takes its count modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

/// A relational operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Which way a conversion goes when the value has no exact match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// `_rte`
    NearestEven,
    /// `_rtz`
    TowardZero,
    /// `_rtp`
    Up,
    /// `_rtn`
    Down,
}

impl Rounding {
    /// The mode of a conversion to this type when the source names no mode.
    pub const fn default_for(to: Scalar) -> Self {
        if to.is_float() { Self::NearestEven } else { Self::TowardZero }
    }
}

/// The type of one argument of `printf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintfArgument {
    /// The type of each component. A pointer is a `U64`.
    pub element: Scalar,
    /// The number of components, which is 1 for a scalar.
    pub components: u8,
}
