//! The typed tree, which the checker makes and lowering reads.
//!
//! In it, names are resolved, conversions are explicit, constants are folded, and loops and `if`s have become labels
//! and jumps.

use super::builtins::Builtin;
use super::types::{Qualified, Signature, Type, Types};
use crate::front::common::arena::{Arena, Id};
use crate::front::common::token::Symbol;
use crate::ir::builder::Label;
use crate::ir::{self, BinaryOp, Comparison, UnaryOp};
use crate::source::Span;
use rustc_hash::FxHashMap;

/// The checked form of all the units of a build.
#[derive(Default)]
pub struct Program {
    pub types: Types,
    pub expressions: Arena<Expression>,
    pub lvalues: Arena<Lvalue>,
    pub variables: Arena<Variable>,
    pub functions: Arena<Function>,
    /// What each constant was folded from, if the language leaves its value undefined. In a function it is computed at
    /// run time after all, where its use can be reported.
    pub unfolded: FxHashMap<Id<Expression>, ExpressionKind>,
}

/// Which units can see a definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    /// The definition is `weak`, or only `inline`. Many units may have one, and it is used only if there is no external
    /// definition.
    Weak,
    External,
}

pub struct Variable {
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub span: Span,
    pub linkage: Linkage,
    pub definition: Definition,
    /// Whether the variable needs an address. If it does not, it lives in registers.
    pub in_memory: bool,
    pub is_used: bool,
    /// The bits of the variable's components, if it is read-only and its initialiser is a constant.
    pub constant: Option<Vec<u64>>,
}

pub enum Definition {
    /// The variable is only declared here, with `extern`.
    Elsewhere,
    /// The variable is defined here, and has no value that is known at build time.
    Plain,
    /// The variable is defined here, and starts with these bytes.
    Data(Data),
}

/// The initial value of a variable that exists before any kernel runs. Any bytes after these are zero.
#[derive(Clone, Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    /// For each pointer among the bytes, its offset and the variable whose address is added to it.
    pub relocations: Vec<(u64, Id<Variable>)>,
}

pub struct Function {
    pub name: Symbol,
    pub span: Span,
    pub signature: Signature,
    pub linkage: Linkage,
    pub is_overloadable: bool,
    /// The overload of the same name that was declared before this one.
    pub previous_overload: Option<Id<Function>>,
    pub kernel: Option<Kernel>,
    pub body: Option<Body>,
    pub traits: Traits,
}

/// What the specifiers and attributes of all a function's declarations say about it.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub is_inline: bool,
    /// Whether a definition in this unit is an external one. By C99 it is not if every declaration at program scope
    /// says `inline` and none says `extern`.
    pub is_emitted: bool,
    pub is_weak: bool,
    pub always_inlines: bool,
    pub never_inlines: bool,
    /// Whether the body is compiled without optimisation, so that only `always_inline` calls in it are inlined.
    pub is_unoptimised: bool,
    pub is_noreturn: bool,
    /// Whether it is `const` or `pure`.
    pub only_computes: bool,
    pub must_be_used: bool,
    pub is_deprecated: bool,
    pub is_called: bool,
    /// Whether it has such a call, or one that follows a label and so may be reached by a backward `goto`.
    pub needs_definition: bool,
}

impl Traits {
    pub fn union(self, other: Self) -> Self {
        Self {
            is_inline: self.is_inline || other.is_inline,
            is_emitted: self.is_emitted || other.is_emitted,
            is_weak: self.is_weak || other.is_weak,
            always_inlines: self.always_inlines || other.always_inlines,
            never_inlines: self.never_inlines || other.never_inlines,
            is_unoptimised: self.is_unoptimised || other.is_unoptimised,
            is_noreturn: self.is_noreturn || other.is_noreturn,
            only_computes: self.only_computes || other.only_computes,
            must_be_used: self.must_be_used || other.must_be_used,
            is_deprecated: self.is_deprecated || other.is_deprecated,
            is_called: self.is_called || other.is_called,
            needs_definition: self.needs_definition || other.needs_definition,
        }
    }
}

impl Function {
    /// Whether the function has only what C99 calls an inline definition, which a call may use or not as the compiler
    /// chooses, and which no other unit sees.
    pub fn is_inline_only(&self) -> bool {
        self.linkage == Linkage::Weak && !self.traits.is_emitted
    }
}

/// What the host sees of a function that is a kernel.
#[derive(Default)]
pub struct Kernel {
    pub parameters: Vec<ir::Parameter>,
    pub required_group_size: Option<[usize; 3]>,
    pub sub_group_size: Option<usize>,
    pub attributes: Vec<String>,
    pub uniform_groups: bool,
}

#[derive(Default)]
pub struct Body {
    pub parameters: Vec<Id<Variable>>,
    /// The variables whose declaration a `goto` or a `switch` may jump over. They are also declared at the start of the
    /// function, so that their registers are always written before they are read.
    pub skippable: Vec<Id<Variable>>,
    pub statements: Vec<Statement>,
    /// The parameters that stand for Qualcomm's constant memory on the chip, each with the size of that.
    pub on_chip: Vec<(Id<Variable>, u64)>,
    /// The calls that control can reach, apart from those of builtins.
    pub calls: Vec<(Id<Function>, Span)>,
    /// How many labels there are.
    pub labels: u32,
    /// The span of the closing brace.
    pub end: Span,
    /// Whether the function's `float` arithmetic gives zero for a subnormal result.
    pub flushes_denormals: bool,
    /// Whether a product may be fused with a sum, which `#pragma OPENCL FP_CONTRACT OFF` forbids.
    pub may_contract: bool,
    /// What the build options say about the function's arithmetic.
    pub rules: ir::Rules,
}

pub enum Statement {
    Evaluate(Id<Expression>),
    /// Declares a private variable, which has no value yet.
    Declare(Id<Variable>),
    Initialize(Id<Variable>, Initializer),
    /// Begins a block. The private variables that are declared in it live until the matching `CloseScope`.
    OpenScope,
    CloseScope,
    Label(Label),
    Jump(Label, Span),
    /// Jumps to one of two labels. The condition is an integer or a pointer.
    Branch {
        condition: Id<Expression>,
        then: Label,
        otherwise: Label,
    },
    Switch {
        value: Id<Expression>,
        cases: Vec<(u64, Label)>,
        default: Option<Label>,
        end: Label,
    },
    Return(Option<Id<Expression>>, Span),
}

/// The writes that initialise a variable, in order, each with its offset within the variable.
pub type Initializer = Vec<(u64, Part)>;

/// What one write of an initialiser stores: a value, or this many bytes of zeros.
#[derive(Clone, Copy)]
pub enum Part {
    Value(Id<Expression>),
    Zeros(u64),
}

pub struct Expression {
    pub kind: ExpressionKind,
    pub ty: Type,
    pub span: Span,
}

/// What an expression does. Its operands have already been converted to the types that the operation works on.
pub enum ExpressionKind {
    /// A constant, given by the zero-extended bits of each component.
    Constant(Vec<u64>),
    /// A pointer that is known at build time: a global or constant variable, and an offset into it in bytes.
    StaticAddress(Id<Variable>, i64),
    Load(Id<Lvalue>),
    AddressOf(Id<Lvalue>),
    /// Converts each component to the type of the expression. A scalar fills every component of a vector.
    Convert(Id<Expression>),
    /// Reads the same bytes as another type, as `as_int` does.
    Reinterpret(Id<Expression>),
    /// A vector literal, made of the components of each part in turn.
    Vector(Vec<Id<Expression>>),
    /// Picks components of a vector by their numbers, called *lanes*. A lane past the last component is the padding of
    /// a vector of three, as `v.hi` has.
    Swizzle(Id<Expression>, Vec<u8>),
    Unary(UnaryOp, Id<Expression>),
    Binary(Operation, Id<Expression>, Id<Expression>),
    Compare(Comparison, Id<Expression>, Id<Expression>),
    /// `&&` or `||` on integers or pointers.
    Logical {
        is_and: bool,
        left: Id<Expression>,
        right: Id<Expression>,
    },
    Conditional {
        condition: Id<Expression>,
        then: Id<Expression>,
        otherwise: Id<Expression>,
    },
    /// Runs statements, and then gives the value if there is one. It stands for a comma, a statement expression, or a
    /// cast to `void`.
    Sequence(Vec<Statement>, Option<Id<Expression>>),
    Assign(Id<Lvalue>, Id<Expression>),
    /// A compound assignment, an increment or a decrement. The arithmetic is done in the type of `operand`.
    Update {
        lvalue: Id<Lvalue>,
        operation: Operation,
        operand: Id<Expression>,
        gives_old_value: bool,
    },
    Call(Id<Function>, Vec<Id<Expression>>),
    Builtin(Builtin, Vec<Id<Expression>>),
}

#[derive(Clone, Copy)]
pub enum Operation {
    Arithmetic(BinaryOp),
    /// Moves a pointer by this many bytes for each unit of an integer.
    Offset(i64),
}

/// An expression that names an object, or a part of one, and so can be read, written or pointed to.
pub struct Lvalue {
    pub kind: LvalueKind,
    pub ty: Qualified,
    pub span: Span,
}

pub enum LvalueKind {
    Variable(Id<Variable>),
    /// A compound literal, which is initialised each time that it is reached.
    Literal(Id<Variable>, Initializer),
    /// A value that is put in memory so that a part of it can be read, as in `f().member`.
    Temporary(Id<Expression>),
    Pointee(Id<Expression>),
    /// An element of an array or a vector. It has a `length` if the index needs a check of its own, because a wrong
    /// index could still lie within the whole object.
    Element {
        base: Id<Lvalue>,
        index: Id<Expression>,
        length: Option<u64>,
    },
    Member {
        base: Id<Lvalue>,
        offset: u64,
        is_last: bool,
    },
    /// Some components of a vector, numbered as in [`ExpressionKind::Swizzle`].
    Components(Id<Lvalue>, Vec<u8>),
}

impl Program {
    /// The components of an expression that has been folded.
    pub fn constant(&self, expression: Id<Expression>) -> Option<&[u64]> {
        if let ExpressionKind::Constant(bits) = &self.expressions[expression].kind { Some(bits) } else { None }
    }

    /// The value of a constant integer.
    pub fn integer(&self, expression: Id<Expression>) -> Option<i128> {
        let ty = self.expressions[expression].ty;
        self.constant(expression).filter(|_| ty.is_integer()).map(|bits| ty.element().integer(bits[0]))
    }

    /// Whether a constant condition holds.
    pub fn truth(&self, condition: Id<Expression>) -> Option<bool> {
        self.constant(condition).map(|bits| bits[0] != 0)
    }

    /// The whole that an lvalue is an element, a member or a component of. For `s.a[1].x` it is `s`.
    pub fn root(&self, mut lvalue: Id<Lvalue>) -> &Lvalue {
        while let LvalueKind::Element { base, .. } | LvalueKind::Member { base, .. } | LvalueKind::Components(base, _) =
            self.lvalues[lvalue].kind
        {
            lvalue = base;
        }
        &self.lvalues[lvalue]
    }
}

impl Variable {
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Elsewhere)
    }
}
