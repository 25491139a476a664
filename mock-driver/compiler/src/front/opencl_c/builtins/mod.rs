//! The builtin functions of OpenCL C: what each name means, and which overloads it has.
//!
//! There is no table to fill at start-up. [`find`] works a builtin out from its name at each call, so a build pays only
//! for the builtins that it uses. It gives a [`Builtin`], which [`builtin`](crate::front::builtin) turns into
//! operations of the IR, and the [`Form`]s from which the checker chooses an overload.

mod extended;
mod form;
mod group;
mod image;
mod memory;
mod names;
mod numeric;
mod sub_group;

use super::dialect::Dialect;
use super::types::{Signature, Type, Types};
pub use crate::front::builtin::Builtin;
use crate::ir::WorkItemQuery;
use form::Form;
pub use names::names;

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
            Self::BitReverse | Self::BitFieldInsert | Self::BitFieldExtract { .. } | Self::IntegerDot { .. } => true,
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

/// The builtin of this name, if the dialect has one. The overloads of some, such as the image functions, depend on the
/// type of the first argument.
pub fn find(name: &str, first_argument: Option<Type>, dialect: &Dialect) -> Option<Overloads> {
    group::find(name, dialect)
        .or_else(|| extended::find(name, first_argument, dialect))
        .or_else(|| numeric::find(name, dialect))
        .or_else(|| memory::find(name, dialect))
        .or_else(|| image::find(name, first_argument, dialect))
        .or_else(|| sub_group::find(name, first_argument, dialect))
}
