//! What an instruction can do. Each comment starts with `(arguments) -> results`.

use super::{
    AddressSpace, AtomicOp, Collective, Function, GroupScope, ImageQuery, RoutineId, Scalar, VariableId, WorkItemQuery,
};

/// An operation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // A variant's comment covers its fields.
pub enum Op {
    /// `(x) -> x`: the same bits, in a register of the same size.
    Move,
    /// `() -> registers..`: the declaration of a variable, of this name, that has no value yet.
    Undefined(Box<str>),
    /// `() -> ()`: the declaration of a private variable in memory; none of its bytes has a value yet.
    Declare(VariableId),
    /// `(x) -> y`, both of this type.
    Unary(UnaryOp, Scalar),
    /// `(x, y) -> z`, all of this type, a shift's count included.
    Binary(BinaryOp, Scalar),
    /// `(x, y) -> int`: 1 if it holds, else 0. Only `NotEqual` holds for a NaN.
    Compare(Comparison, Scalar),
    /// `(condition, x, y) -> z`: `x` unless the condition, an integer of any size, is zero.
    Select,
    /// `(x) -> y`. A C cast is not saturated and rounds by [`Rounding::default_for`].
    Convert { from: Scalar, to: Scalar, saturate: bool, rounding: Rounding },
    /// `(parts..) -> parts..`: the same bytes, cut into parts of another size, as in `as_int(char4)`.
    Repack { from: Scalar, to: Scalar },
    /// `(arguments..) -> y`: a pure builtin function, on components of this type.
    Function(Function, Scalar),

    /// `(pointer, index) -> pointer`: moves by `index * scale` bytes. The index is any integer type.
    Offset { index: Scalar, scale: i64 },
    /// `(index) -> ()`: the subscript of an array within a struct or another array, whose element is then read or
    /// written. The bounds of whole objects need no such check.
    CheckIndex { index: Scalar, length: u64 },
    /// `(pointer) -> components..`: consecutive values, from an address that is a multiple of `align`.
    Load { element: Scalar, align: u32 },
    /// `(pointer, components..) -> ()`: the reverse of a load.
    Store { element: Scalar, align: u32 },
    /// `(destination, source) -> ()`: copies bytes between addresses that are multiples of `align`.
    Copy { size: u64, align: u32 },
    /// `(pointer) -> ()`: writes zeros.
    Zero { size: u64, align: u32 },
    /// `(pointer) -> int`: 1 if it points into this address space, else 0.
    PointsInto(AddressSpace),
    /// `(pointer, operands.., [order, scope]) -> old value`. The atomics of OpenCL 1.x have no order and scope; the
    /// others have both, as `int`s from [`memory_order`](super::memory_order) and its kin.
    Atomic(AtomicOp, Scalar),

    /// `(arguments..) -> results..`
    Call(RoutineId),
    /// `([uint dimension]) -> y`: a `size_t` or a `uint`, as the function is declared.
    WorkItem(WorkItemQuery),
    /// `(uint flags) -> ()`
    Barrier(GroupScope),
    /// `(uint flags, int order, int scope) -> ()`. The fences of OpenCL 1.x are `ACQ_REL` at `DEVICE` scope.
    Fence,
    /// `(x, [ulong ids..]) -> y`: a work-group or sub-group function. Only a broadcast has ids, one to three.
    Collective(Collective, GroupScope, Scalar),
    /// `(destination, source, ulong count, ulong destination stride, ulong source stride, event) -> event`. Strides are
    /// in elements of `size` bytes.
    AsyncCopy { size: u32 },
    /// `(int count, pointer to events) -> ()`
    WaitEvents,

    /// `(image, [sampler], coordinates..) -> four components` of type `texel`: `F32`, `F16`, `I32` or `U32`. There are
    /// [`coordinates`](super::ImageKind::coordinates) of them, `I32` or `F32`.
    ReadImage { sampled: bool, coordinate: Scalar, texel: Scalar },
    /// `(image, int coordinates.., four components) -> ()`
    WriteImage { texel: Scalar },
    /// `(image) -> int`
    ImageInfo(ImageQuery),
    /// `(pointer to format, components..) -> int`: the components of each argument, after the default promotions.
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
    /// The mode of a conversion to this type that names none.
    pub const fn default_for(to: Scalar) -> Self {
        if to.is_float() { Self::NearestEven } else { Self::TowardZero }
    }
}

/// The type of one argument of `printf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrintfArgument {
    /// Of each component; a pointer is `U64`.
    pub element: Scalar,
    /// 1 for a scalar.
    pub components: u8,
}
