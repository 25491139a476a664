//! The pure operations, each as a function of one work-item's values and, where it pays, as a loop over lanes.

#[macro_use]
mod lanewise;
mod conversions;
mod functions;
mod operators;

use std::ops::Range;

use clrig_compiler::ir::{Op, Scalar};

use crate::lanes::Value;

/// The most arguments that a pure operation has.
pub(crate) const MAX_ARGUMENTS: usize = 4;

type OneLane = Box<dyn Fn([u64; MAX_ARGUMENTS]) -> u64 + Send + Sync>;

/// A loop over a range of lanes. It must not fault on any bits, since lanes that are not running go through it too.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub run: fn(&mut Value, [&Value; 3], Range<usize>),
    /// The width at which each argument must be spread.
    pub wide: [bool; 3],
}

/// A pure operation with one result.
pub(crate) struct Alu {
    pub one: OneLane,
    pub all: Option<Loop>,
}

impl Alu {
    /// Nothing unless the operation is pure and has one result. `first` is the type of its first argument, and
    /// `result` of its result.
    pub fn for_op(op: &Op, first: Scalar, result: Scalar) -> Option<Self> {
        Some(match *op {
            Op::Unary(op, ty) => operators::unary(op, ty),
            Op::Binary(op, ty) => operators::binary(op, ty),
            Op::Compare(comparison, ty) => operators::compare(comparison, ty),
            Op::Select => operators::select(first, result),
            Op::Offset { index, scale } => operators::offset(index, scale),
            Op::Convert { from, to, saturate, rounding } => conversions::convert(from, to, saturate, rounding),
            Op::Function(function, ty) => functions::function(function, ty),
            _ => return None,
        })
    }

    fn scalar(one: impl Fn([u64; MAX_ARGUMENTS]) -> u64 + Send + Sync + 'static) -> Self {
        Self { one: Box::new(one), all: None }
    }
}
