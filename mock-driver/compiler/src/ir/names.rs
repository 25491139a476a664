//! The source's variables and their types, for a debugger. A module has them only if its
//! [target asks](crate::target::Target::names_variables).

use std::ops::Range;

use super::{Register, RoutineId, Scalar, VariableId};

/// A block, and the position of an instruction in it. The block's exit has the position after its last instruction.
pub type Point = (usize, usize);

/// What the source calls its values.
#[derive(Debug, Default)]
pub struct Names {
    /// The types, which refer to each other by their positions here.
    pub types: Vec<NamedType>,
    /// The variables and the parameters. Of those that are in scope at one point, the last hides the others.
    pub variables: Vec<NamedVariable>,
}

/// A type of the source.
#[derive(Clone, Debug)]
pub struct NamedType {
    /// The type as a diagnostic spells it.
    pub name: String,
    /// The size in bytes.
    pub size: u64,
    /// What the bytes hold.
    pub form: Form,
}

/// What the bytes of a type hold.
#[derive(Clone, Debug)]
pub enum Form {
    /// A scalar, or a vector that has this many components.
    Number(Scalar, u8),
    /// A pointer to this type.
    Pointer(usize),
    /// This many elements of a type.
    Array(usize, u64),
    /// A struct or a union. Each member has its name, which may be empty, its offset and its type.
    Record(Vec<(String, u64, usize)>),
    /// An image, an event or `void`.
    Opaque,
}

/// A variable or a parameter.
#[derive(Clone, Debug)]
pub struct NamedVariable {
    /// The name in the source.
    pub name: String,
    /// A position in [`Names::types`].
    pub ty: usize,
    /// Where the value is.
    pub home: Home,
    /// The code that can see the variable, unless all code can.
    pub scope: Option<(RoutineId, Range<Point>)>,
    /// Whether it is a parameter.
    pub is_parameter: bool,
}

/// Where a variable's value is.
#[derive(Clone, Debug)]
pub enum Home {
    /// It has a register for each component.
    Registers(Vec<Register>),
    /// It is in memory.
    Memory(VariableId),
}
