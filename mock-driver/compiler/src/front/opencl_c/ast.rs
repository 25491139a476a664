//! The syntax tree: the source as the parser finds it, before any name is resolved or any type is known.

use super::types::{Qualifiers, Type};
use crate::front::common::arena::{Arena, Id};
use crate::front::common::operator::Operator;
use crate::front::common::token::Symbol;
use crate::ir::{BinaryOp, ImageAccess};
use crate::source::Span;
use crate::warning::Warning;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::Range;

/// A translation unit.
#[derive(Default)]
pub struct Ast {
    pub items: Vec<Item>,
    pub expressions: Arena<Expression>,
    pub statements: Arena<Statement>,
    pub type_names: Arena<TypeName>,
    pub bodies: Arena<Members>,
    /// The tags of the enums that the unit defines anywhere.
    pub enum_tags: FxHashSet<Symbol>,
    /// The listed macros whose expansions are expressions.
    pub macros: BTreeMap<Symbol, Id<Expression>>,
}

/// A declaration at program scope.
pub struct Item {
    /// The declaration, or `None` if the parser could not read it.
    pub declaration: Option<Declaration>,
    /// The positions of the declaration's tokens, which say what pragmas apply to it.
    pub tokens: Range<usize>,
    /// The declaration's syntax errors and warnings. The checker reports them, so that they are in source order with
    /// its own.
    pub problems: Vec<Problem>,
}

pub struct Problem {
    pub span: Span,
    pub message: String,
    /// The kind of warning, or `None` for an error.
    pub warning: Option<Warning>,
}

#[derive(Clone, Copy)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub enum Declaration {
    /// Declares any number of names, each with an optional initialiser, as `int a = 1, *b;` does.
    Names(Specifiers, Vec<(Declarator, Option<Id<Expression>>)>),
    Function {
        specifiers: Specifiers,
        declarator: Declarator,
        body: Id<Statement>,
    },
    StaticAssert {
        condition: Id<Expression>,
        message: Option<Id<Expression>>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
}

/// The words before the first declarator, such as `static const int`, which all the declarators of a declaration share.
#[derive(Default)]
pub struct Specifiers {
    pub span: Span,
    pub storage: Option<Storage>,
    pub base: Base,
    pub qualifiers: Qualifiers,
    pub access: Option<ImageAccess>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub is_noreturn: bool,
    pub attributes: Vec<Attribute>,
}

/// The type that the specifiers name, before a declarator makes a pointer, an array or a function of it.
#[derive(Default)]
pub enum Base {
    /// The source names no type.
    #[default]
    Missing,
    /// The type has a syntax error, which has been recorded.
    Invalid,
    /// A type that is spelt with keywords, such as `unsigned long`.
    Basic(Type),
    /// A typedef, or a predeclared type such as `float4`.
    Named(Name),
    Record {
        is_union: bool,
        tag: Option<Name>,
        body: Option<Id<Members>>,
        attributes: Vec<Attribute>,
    },
    Enum {
        tag: Option<Name>,
        body: Option<Vec<(Name, Option<Id<Expression>>)>>,
        attributes: Vec<Attribute>,
    },
    TypeOf(Subject),
    /// `__auto_type`, which takes the type of the initialiser.
    Inferred,
    Atomic(Id<TypeName>),
}

/// The body of a struct or a union.
pub struct Members {
    pub declarations: Vec<Declaration>,
    /// The greatest alignment that `#pragma pack` allows the members.
    pub packing: Option<u32>,
}

/// A type or an expression, in a position that takes either: the argument of `sizeof`, `__typeof__`, an attribute or a
/// call.
#[derive(Clone, Copy)]
pub enum Subject {
    Type(Id<TypeName>),
    Expression(Id<Expression>),
}

/// A GNU attribute. `_Alignas` is stored as one too, and means the same as `aligned`.
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<Subject>,
}

/// The part of a declaration that belongs to one name, such as `*p[4]`.
#[derive(Default)]
pub struct Declarator {
    pub name: Option<Name>,
    /// Where the name stands, or where it would stand if the declarator has none.
    pub span: Span,
    /// The pointers, arrays and functions, in the order in which they apply to the base type.
    pub derivations: Vec<Derivation>,
    pub attributes: Vec<Attribute>,
}

/// One step that a declarator takes from a type to a pointer to it, an array of it, or a function that returns it.
pub enum Derivation {
    Pointer(Qualifiers),
    Array(Option<Id<Expression>>),
    Function { parameters: Vec<Id<TypeName>>, is_variadic: bool },
}

/// A type as it is written in a cast, or a parameter. Only a parameter may have a name.
pub struct TypeName {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
}

pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

pub enum ExpressionKind {
    /// The expression has a syntax error, which has been recorded.
    Invalid,
    Name(Symbol),
    Number(Symbol),
    Character(Symbol),
    /// One or more adjacent string literals, which make one string.
    String(Vec<Symbol>),
    Boolean(bool),
    Parenthesized(Id<Expression>),
    Comma(Vec<Id<Expression>>),
    Unary(UnaryOperator, Id<Expression>),
    /// An increment or a decrement. The operator is `Add` for `++`, and `Subtract` for `--`.
    Step {
        op: BinaryOp,
        is_postfix: bool,
        operand: Id<Expression>,
    },
    Binary {
        operator: Operator,
        at: Span,
        left: Id<Expression>,
        right: Id<Expression>,
    },
    Assign {
        op: Option<BinaryOp>,
        at: Span,
        target: Id<Expression>,
        value: Id<Expression>,
    },
    /// The operator `?:`. GNU C allows `then` to be left out.
    Conditional {
        condition: Id<Expression>,
        then: Option<Id<Expression>>,
        otherwise: Id<Expression>,
    },
    /// A cast. A vector literal has this form too, and so has a compound literal, whose operand is a `List`.
    Cast(Id<TypeName>, Id<Expression>),
    Call(Id<Expression>, Vec<Subject>),
    Subscript(Id<Expression>, Id<Expression>),
    Member {
        base: Id<Expression>,
        member: Name,
        is_arrow: bool,
    },
    Measure(Measure, Subject),
    OffsetOf(Id<TypeName>, Vec<Designator>),
    /// `_Generic`, with its controlling expression and its associations. The association without a type is the
    /// `default`.
    Generic(Id<Expression>, Vec<(Option<Id<TypeName>>, Id<Expression>)>),
    /// A GNU statement expression: `({ ... })`.
    Block(Vec<Id<Statement>>),
    /// An initialiser in braces.
    List(Vec<ListItem>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Complement,
    Not,
    Dereference,
    AddressOf,
}

/// An operator that measures a type: `sizeof`, `_Alignof` or `vec_step`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Size,
    Alignment,
    VectorStep,
}

pub struct ListItem {
    pub designators: Vec<Designator>,
    pub value: Id<Expression>,
}

#[derive(Clone, Copy)]
pub enum Designator {
    Member(Name),
    Index(Values),
}

/// One constant, or a GNU range `first ... last`.
#[derive(Clone, Copy)]
pub struct Values {
    pub first: Id<Expression>,
    pub last: Option<Id<Expression>>,
}

pub struct Statement {
    pub kind: StatementKind,
    /// The span of the statement's first token.
    pub span: Span,
    /// The position of that token, which says what pragmas apply to the statement.
    pub token: usize,
}

/// What stands before a statement to advise the optimiser or a linter.
#[derive(Default)]
pub struct Hints {
    /// The counts of pragmas such as `#pragma unroll 4`.
    pub counts: Vec<Id<Expression>>,
    pub attributes: Vec<Attribute>,
}

pub enum StatementKind {
    Empty,
    Expression(Id<Expression>),
    Declaration(Box<Declaration>),
    /// Statements in braces, and the span of the closing brace.
    Block(Vec<Id<Statement>>, Span),
    Hinted(Box<Hints>, Id<Statement>),
    Labelled(Vec<(Label, Span)>, Id<Statement>),
    /// An `if` with all its `else if` arms. They are kept as a list, so that a long ladder does not count as deep
    /// nesting.
    If {
        arms: Vec<(Id<Expression>, Id<Statement>)>,
        otherwise: Option<Id<Statement>>,
    },
    Switch(Id<Expression>, Id<Statement>),
    /// A `for` loop, or a `while` loop, which has only a condition.
    For {
        start: Option<Id<Statement>>,
        condition: Option<Id<Expression>>,
        step: Option<Id<Expression>>,
        body: Id<Statement>,
    },
    Do(Id<Statement>, Id<Expression>),
    Goto(Name),
    Break,
    Continue,
    Return(Option<Id<Expression>>),
}

#[derive(Clone, Copy)]
pub enum Label {
    Named(Symbol),
    Case(Values),
    Default,
}
