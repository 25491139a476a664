//! The builtin functions of OpenCL C: what each name means, and which overloads it has.
//!
//! There is no table to fill at start-up. [`find`] works a builtin out from its name at each call, so a build pays only
//! for the builtins that it uses. It gives a [`Builtin`], which `lower` turns into operations of the IR, and the
//! [`Form`]s from which the checker chooses an overload.

mod form;
mod group;
mod image;
mod memory;
mod names;
mod numeric;

use super::dialect::Dialect;
use super::types::{Signature, Type, Types};
use crate::ir::{
    Accuracy, AddressSpace, AtomicOp, Collective, Comparison, Function, GroupScope, ImageQuery, Rounding, WorkItemQuery,
};
use form::Form;
pub use names::names;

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
    ReadImage,
    WriteImage,
    ImageInfo(ImageQuery),
    ImageDimensions,
    Printf,
}

impl Builtin {
    /// Whether clang declares the builtin `const` or `pure`, so that a call whose result is dropped draws a warning.
    pub fn only_computes(self) -> bool {
        use WorkItemQuery::{GlobalId, GlobalOffset, GlobalSize, GroupId, LocalId, LocalSize, NumGroups, WorkDim};
        match self {
            Self::WorkItem(query) => {
                matches!(
                    query,
                    GlobalId | GlobalOffset | GlobalSize | GroupId | LocalId | LocalSize | NumGroups | WorkDim
                )
            }
            Self::Map(_) | Self::Approximate(..) | Self::Divide(_) | Self::Convert { .. } => true,
            Self::Test(_) | Self::Compare(_) | Self::LessOrGreater | Self::Ordered(_) | Self::SignBits { .. } => true,
            Self::Select | Self::BitSelect | Self::Upsample | Self::ByteSwap | Self::Shuffle => true,
            Self::Dot | Self::Cross | Self::Length | Self::Distance | Self::Normalize => true,
            Self::VectorLoad { .. } | Self::ReadImage | Self::ImageInfo(_) | Self::ImageDimensions => true,
            _ => false,
        }
    }
}

/// The builtin functions of one name.
pub struct Overloads {
    pub builtin: Builtin,
    forms: Vec<Form>,
}

impl Overloads {
    fn new(builtin: Builtin, forms: impl IntoIterator<Item = Form>) -> Self {
        Self { builtin, forms: forms.into_iter().collect() }
    }

    /// The signatures that might take arguments of these types. The checker chooses the best of them.
    pub fn candidates(&self, arguments: &[Type], dialect: &Dialect, types: &mut Types) -> Vec<Signature> {
        let mut candidates = Vec::new();
        for form in &self.forms {
            form.instantiate(arguments, dialect, types, &mut candidates);
        }
        candidates
    }
}

/// The builtin of this name, if the dialect has one. The overloads of an image function depend on the type of its first
/// argument.
pub fn find(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<Overloads> {
    group::find(name, dialect)
        .or_else(|| numeric::find(name, dialect))
        .or_else(|| memory::find(name, dialect))
        .or_else(|| image::find(name, first_argument, dialect))
}
