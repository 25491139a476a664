//! Lowering, which turns the checked [`Program`] into the IR.
//!
//! It emits one operation for each that the source has, and optimises nothing. A vector becomes one operand for each
//! component, and an aggregate becomes a pointer to its bytes.

mod access;
mod arithmetic;
mod builtin;
mod expression;
mod lvalue;
mod module;
mod names;
mod routine;

use super::tree::{Program, Variable};
use crate::front::common::arena::Id;
use crate::ir::builder::Builder;
use crate::ir::{Operand, Register, VariableId};
use module::Objects;
use rustc_hash::FxHashMap;

pub use routine::lower;

/// A value in the IR: one operand for each component, a pointer to an aggregate, or nothing for `void`.
type Operands = Vec<Operand>;

/// The state of the function that is being lowered.
struct Lowering<'a, 'b> {
    program: &'a Program,
    objects: &'b mut Objects<'a>,
    code: Builder,
    registers: FxHashMap<Id<Variable>, Vec<Register>>,
    /// The hidden parameter that points to where the result goes, if the result is an aggregate.
    result_pointer: Option<Register>,
    /// The blocks of the source that are open, each with its number and with the variables in memory that it declares.
    scopes: Vec<(u32, Vec<VariableId>)>,
}
