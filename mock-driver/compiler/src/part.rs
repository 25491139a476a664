//! The OpenCL C of a program whose other units are in another language, which a later stage links with it.

use crate::ir::{Module, RoutineId, VariableId};
use crate::source::Span;

/// Some units, compiled and linked with each other.
#[derive(Default)]
pub struct Part {
    /// What the units define, with a stand-in for each function and variable that they only declare.
    pub module: Module,
    /// What other units can name.
    pub symbols: Vec<(String, Symbol)>,
    /// How many [scopes](crate::ir::Access::scope) the module has.
    pub scopes: u32,
}

/// A function or a variable with external linkage.
#[derive(Clone, Copy)]
pub struct Symbol {
    /// Where the module has the definition, or its stand-in.
    pub place: Place,
    /// Where the symbol was first seen.
    pub span: Span,
    /// Whether some unit has defined the symbol.
    pub is_defined: bool,
    /// Whether another definition may replace this one.
    pub is_weak: bool,
}

/// A function or a variable of a [`Module`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Place {
    Routine(RoutineId),
    Variable(VariableId),
}
