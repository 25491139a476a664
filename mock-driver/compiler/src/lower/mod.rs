//! From the checked [`Program`] to the IR, operation for operation as the source has them.

pub mod builder;
mod builtin;
mod expression;
mod memory;
mod module;
mod place;
mod routine;

use crate::arena::Id;
use crate::ir::{Operand, Register};
use crate::tree::{Program, Variable};
use builder::Builder;
use module::Objects;
use rustc_hash::FxHashMap;

pub use routine::lower;

/// A value: one operand for each component, a pointer to an aggregate, or nothing for `void`.
type Operands = Vec<Operand>;

/// One function being lowered.
struct Lowering<'a, 'b> {
    program: &'a Program,
    objects: &'b mut Objects<'a>,
    code: Builder,
    registers: FxHashMap<Id<Variable>, Vec<Register>>,
    /// Where an aggregate result goes.
    result_pointer: Option<Register>,
}
