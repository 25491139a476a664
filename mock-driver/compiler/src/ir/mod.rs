//! The intermediate representation (IR): the form of a program that every front end makes and the interpreter runs.
//!
//! A function, called a [`Routine`] here, is a control-flow graph over scalar registers, which may be written many
//! times. A vector is one register for each component. Arrays, structs and whatever has its address taken are
//! [`Variable`]s in memory. Nothing is optimised, so that a finding is true to the source as it was written.
//!
//! [`validate`](fn@validate) lists and checks the rules that a module keeps, [`print`](fn@print) shows a module as
//! text, and [`eval`] defines what each pure operation gives.
//!
//! # The order of blocks
//!
//! The interpreter runs a whole work-group at once. When work-items branch apart, it goes on with those that wait at
//! the *lowest* block, so they catch up with the others where the branches join. That works only if a front end puts
//! blocks in source order, which the validator cannot check. A loop's blocks are contiguous and are followed by its
//! exit. Its last block holds its only backward edge, so `continue` jumps forward to that block. Only `goto` makes
//! other backward edges.
//!
//! # Variables without a value
//!
//! A register is always written before it is read, so a declaration without a value becomes [`Op::Undefined`], which
//! runs each time that the declaration is reached. No routine calls itself, directly or not, so a work-item needs only
//! one copy of each register and each variable.

mod access;
#[allow(missing_docs)] // Each method without a comment emits the operation of its name.
pub mod builder;
mod builtin;
pub(crate) mod calls;
pub mod eval;
mod float;
mod kernel;
mod names;
mod op;
mod print;
mod printf;
mod rules;
mod scalar;
mod signature;
mod validate;

pub use access::{Access, AliasType, Cast, member_words};
pub use builtin::{AtomicOp, Collective, Function, GroupScope, ImageQuery, Proviso, Reduction, WorkItemQuery};
pub use builtin::{fence_flags, memory_order, memory_scope};
pub use float::{float_bits, float_value, half_from_f64, half_to_f64};
pub use kernel::{ImageAccess, ImageKind, Kernel, Parameter, ParameterKind};
pub use names::{Form, Home, NamedType, NamedVariable, Names, Point};
pub use op::{BinaryOp, Comparison, Op, PrintfArgument, Rounding, UnaryOp};
pub use print::print;
pub use printf::Specification;
pub use rules::{Accuracy, Rules};
pub use scalar::Scalar;
pub(crate) use validate::debug_validate;
pub use validate::{InvalidModule, validate};

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::source::{SourceMap, Span};

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in the list that this is an entry of.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// An entry of [`Routine::registers`].
    Register;
    /// An entry of [`Routine::blocks`].
    BlockId;
    /// An entry of [`Module::routines`].
    RoutineId;
    /// An entry of [`Module::variables`].
    VariableId;
}

/// A linked program.
#[derive(Debug, Default)]
pub struct Module {
    /// Every function that has a body, kernels included.
    pub routines: Vec<Routine>,
    /// Every object in memory that the source declares, in all address spaces.
    pub variables: Vec<Variable>,
    /// The entry points, in source order.
    pub kernels: Vec<Kernel>,
    /// The source files that the spans point into.
    pub sources: SourceMap,
    /// What the source calls its variables and types, if that was asked for.
    pub names: Names,
    /// Whether the source is GLSL. Findings then use GLSL's words, such as "shared" for local memory.
    pub is_shader: bool,
}

/// Where an object lives. A generic pointer needs no space of its own, since every pointer names its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    /// Each work-item has its own copy.
    Private,
    /// Each work-group has its own copy.
    Local,
    /// All work-items share one copy, which is kept from launch to launch.
    Global,
    /// The object is like a global one, but is never written.
    Constant,
}

/// An object in memory: a declared variable, a string, a compound literal or a temporary.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The name in the source, or an empty string if the object has none.
    pub name: String,
    /// The address space that holds the object.
    pub space: AddressSpace,
    /// The size in bytes.
    pub size: u64,
    /// The alignment that the declaration promises. It is `None` where no access can need more.
    pub align: Option<u32>,
    /// The [blocks](Access::scope) in which the object lives, or `None` if no pointer to it can outlast it.
    pub scopes: Option<Range<u32>>,
    /// Where the object is declared.
    pub span: Span,
    /// The first bytes of a global or constant variable; the rest are zero.
    pub bytes: Vec<u8>,
    /// The pointers within `bytes`, each as its offset and the variable that it points into. When the program is
    /// loaded, that variable's address is added to the eight bytes at the offset.
    pub relocations: Vec<(u64, VariableId)>,
}

/// A function with a body.
///
/// A vector parameter or result is one register for each component. A struct or union argument is passed as a pointer
/// to its value, which the callee copies to a variable of its own; such a result goes through a pointer as well.
#[derive(Clone, Debug)]
pub struct Routine {
    /// The name in the source.
    pub name: String,
    /// Where the name stands in the function's definition.
    pub span: Span,
    /// The type of each register. Only the size of the type matters, since each operation says how it reads the bits.
    pub registers: Vec<Scalar>,
    /// The registers that hold the arguments on entry.
    pub parameters: Vec<Register>,
    /// The types of the values that each [`Exit::Return`] gives.
    pub results: Vec<Scalar>,
    /// The body. A call starts at the first block.
    pub blocks: Vec<Block>,
}

/// Instructions that run one after another.
#[derive(Clone, Debug)]
pub struct Block {
    /// The instructions, in the order in which they run.
    pub instructions: Vec<Instruction>,
    /// Where each work-item goes next.
    pub exit: Exit,
    /// The source of the exit: the condition of a branch, the `return`, `break` or `goto`, or the loop that a backward
    /// edge belongs to. It is the default span if the source has nothing to show, as when one block falls into the
    /// next.
    pub span: Span,
}

/// One operation with its operands. A register may be both an argument and a result.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// The operation, which says what the arguments and results mean.
    pub op: Op,
    /// The values that the operation reads.
    pub arguments: SmallVec<[Operand; 2]>,
    /// The registers that the operation writes.
    pub results: SmallVec<[Register; 4]>,
    /// The source that a finding underlines. For a load or a store it is the lvalue, such as `out[i]`, and otherwise it
    /// is the whole expression.
    pub span: Span,
    /// What the source's types say about a load, a store or a copy.
    pub access: Access,
    /// What the source's language and build options say about a pure operation.
    pub rules: Rules,
}

/// A value that an instruction reads. It has exactly the size that the operation expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value that the register holds when the instruction runs.
    Register(Register),
    /// A constant, given by its bits, which are zero-extended from the size of its type. The null pointer is 0.
    Constant(u64),
    /// A pointer to the start of a variable.
    Address(VariableId),
}

/// The terminator of a block, which says where control goes next.
#[derive(Clone, Debug)]
pub enum Exit {
    /// Goes to that block.
    Jump(BlockId),
    /// Tests an integer or a pointer, of any size, against zero.
    Branch {
        /// The value that is tested.
        condition: Operand,
        /// The next block if the value is not zero.
        then: BlockId,
        /// The next block if the value is zero.
        otherwise: BlockId,
    },
    /// Chooses the next block by the value of an integer.
    Switch {
        /// The integer that is compared with the cases.
        value: Operand,
        /// The value of each case, zero-extended as a constant is, and its block. No two cases have the same value.
        cases: Vec<(u64, BlockId)>,
        /// The next block if no case has the value.
        default: BlockId,
    },
    /// Leaves the routine with these results. Where the source falls off the end of a function that has results, the
    /// front end returns registers that are [`Op::Undefined`].
    Return(Vec<Operand>),
}

impl Exit {
    /// The operands that the exit reads.
    pub fn operands(&self) -> &[Operand] {
        match self {
            Exit::Jump(_) => &[],
            Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } => std::slice::from_ref(value),
            Exit::Return(values) => values,
        }
    }

    /// The blocks that may follow: `then` before `otherwise`, and the cases before the default.
    pub fn successors(&self) -> SmallVec<[BlockId; 4]> {
        match self {
            Exit::Jump(next) => smallvec![*next],
            Exit::Branch { then, otherwise, .. } => smallvec![*then, *otherwise],
            Exit::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            Exit::Return(_) => SmallVec::new(),
        }
    }
}
