//! The checker, which resolves the names and types of an [`Ast`] and adds the result to the typed [`Program`].
//!
//! An error abandons only the expression or declarator that it is in, and checking goes on with the next. This file has
//! the checker's state and the helpers that all its parts share.

mod declaration;
mod expression;
mod facts;
mod flow;
mod hint;
mod interface;
mod lint;
mod statement;

use super::ast::{self, Ast, Name, Problem};
use super::dialect::Dialect;
use super::tree::{Expression, ExpressionKind, Function, Lvalue, Program, Variable};
use super::types::{Enumeration, Qualified, Record, Type};
use super::{builtins, fold};
use crate::diagnostic::Diagnostics;
use crate::front::common::arena::Id;
use crate::front::common::scopes::Scopes;
use crate::front::common::token::{Names, Symbol};
use crate::front::common::{limits, stack};
use crate::front::preprocess::{ExtensionPragma, Preprocessed};
use crate::interface::Interface;
use crate::source::{SourceMap, Span};
use crate::warning::Warning;
use facts::{Constness, Facts};
use flow::Flow;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Says that checking failed, and that the error is already in the log.
#[derive(Clone, Copy)]
struct Reported;

type Checked<T> = Result<T, Reported>;
/// An expression that has been checked.
type Value = Id<Expression>;
/// An expression as it was parsed.
type Syntax = Id<ast::Expression>;

/// What an expression stands for before it is used. An lvalue becomes a value only when it is read.
#[derive(Clone, Copy)]
enum Meaning {
    Value(Value),
    Lvalue(Id<Lvalue>),
}

/// What an ordinary identifier stands for.
#[derive(Clone, Copy)]
enum Entity {
    Variable(Id<Variable>),
    /// A function. If it has overloads, this is the one that was declared last.
    Function(Id<Function>),
    Typedef {
        ty: Qualified,
        is_pointer_sized: bool,
    },
    Enumerator(Value, Id<Enumeration>),
    /// The name's declaration had an error, so its uses draw no further errors.
    Invalid,
}

/// What the tag of a struct, a union or an enum stands for.
#[derive(Clone, Copy)]
enum Tag {
    Record(Id<Record>),
    Enum(Qualified),
}

struct Checker<'a> {
    ast: &'a Ast,
    preprocessed: &'a Preprocessed,
    sources: &'a SourceMap,
    names: &'a Names,
    dialect: Dialect<'a>,
    program: &'a mut Program,
    diagnostics: &'a mut Diagnostics,
    /// The parser's errors and warnings in the current declaration that have not been reported yet.
    syntax_problems: &'a [Problem],
    /// The names of variables, functions, typedefs and enumerators, which C calls ordinary identifiers.
    ordinary: Scopes<Entity>,
    tags: Scopes<Tag>,
    /// The functions and variables that have linkage, whichever scope declared them.
    linked: FxHashMap<Symbol, Entity>,
    /// Whether `#pragma OPENCL EXTENSION` has enabled `cl_khr_fp16`.
    half_enabled: bool,
    /// The same for `cl_khr_fp64`, which matters only before OpenCL C 1.2.
    double_enabled: bool,
    /// Whether the expression being checked must be a constant. A read of constant memory is then done at build time.
    wants_constant: bool,
    /// Whether the pragmas let a product be fused with a sum throughout the current declaration.
    may_contract: bool,
    /// Whether the expression being checked is never evaluated: it is under `sizeof`, or a constant condition skips it.
    is_skipped: bool,
    in_parameters: bool,
    /// The tags that were declared among parameters. They are kept at program scope here, but not by clang.
    parameter_tags: Vec<Symbol>,
    facts: Facts,
    depth: u32,
    /// How much of [`limits::INITIALISED_BYTES`] the unit has used.
    initialised_bytes: u64,
    /// How much of [`limits::RANGE_VALUES`] the unit has used.
    range_values: u64,
    flow: Flow,
}

/// Adds a translation unit to the program. If the options ask for a list of macros, it gives the unit's interface.
pub fn check(
    ast: &Ast,
    preprocessed: &Preprocessed,
    sources: &SourceMap,
    names: &Names,
    dialect: Dialect,
    program: &mut Program,
    diagnostics: &mut Diagnostics,
) -> Option<Interface> {
    let earlier_functions = program.functions.count();
    let mut checker = Checker {
        ast,
        preprocessed,
        sources,
        names,
        dialect,
        program,
        diagnostics,
        syntax_problems: &[],
        ordinary: Scopes::new(names.count()),
        tags: Scopes::new(names.count()),
        linked: FxHashMap::default(),
        half_enabled: false,
        double_enabled: false,
        wants_constant: false,
        may_contract: true,
        is_skipped: false,
        in_parameters: false,
        parameter_tags: Vec::new(),
        facts: Facts::new(ast.expressions.count()),
        depth: 0,
        initialised_bytes: 0,
        range_values: 0,
        flow: Flow::default(),
    };
    let [mut half, mut double] =
        ["cl_khr_fp16", "cl_khr_fp64"].map(|name| extension_follower(name, preprocessed, names));
    let mut contraction = contraction_follower(preprocessed);
    for item in &ast.items {
        checker.may_contract = contraction(&item.tokens);
        (checker.half_enabled, checker.double_enabled) = (half(&item.tokens), double(&item.tokens));
        checker.item(item);
    }
    checker.lint_undefined_functions(earlier_functions);
    dialect.options.lists_macros.then(|| checker.interface())
}

/// Makes a function that is given the tokens of each declaration in turn, and says whether products may be fused with
/// sums there. A pragma within a function ends with it, and if it forbids fusing in any block, it does so in all.
fn contraction_follower(text: &Preprocessed) -> impl FnMut(&Range<usize>) -> bool {
    let (mut pragmas, mut at_file_scope) = (text.contractions.iter().peekable(), true);
    move |tokens| {
        let mut within = true;
        while let Some(&(position, allows)) = pragmas.next_if(|pragma| pragma.0 < tokens.end) {
            if position <= tokens.start { at_file_scope = allows } else { within &= allows }
        }
        at_file_scope && within
    }
}

/// Makes a function that is given the tokens of each declaration in turn, and says whether a pragma has enabled the
/// extension there. If it is enabled for any part of a function, it counts as enabled for all of it.
fn extension_follower(name: &str, text: &Preprocessed, names: &Names) -> impl FnMut(&Range<usize>) -> bool {
    let is_about = move |pragma: &&ExtensionPragma| [name, "all"].contains(&names.text(pragma.name));
    let (mut pragmas, mut enabled) = (text.extensions.iter().filter(is_about).peekable(), false);
    move |tokens| {
        let mut anywhere = enabled;
        while let Some(pragma) = pragmas.next_if(|pragma| pragma.before_token < tokens.end) {
            enabled = pragma.enable;
            anywhere = enabled || (anywhere && pragma.before_token > tokens.start);
        }
        anywhere
    }
}

impl<'a> Checker<'a> {
    fn item(&mut self, item: &'a ast::Item) {
        self.syntax_problems = &item.problems;
        self.reach(item.tokens.start);
        if let Some(declaration) = item.declaration.as_ref().filter(|_| !self.diagnostics.is_full()) {
            self.declaration(declaration);
        }
        self.report_syntax_problems(None);
    }

    /// Prepares for the statement or the declaration that begins with this token.
    fn reach(&mut self, token: usize) {
        self.diagnostics.filter = self.preprocessed.filter_at(token);
        self.facts.begin_statement();
    }

    /// Reports the parser's waiting problems up to this span, or all of them, so that the log stays in source order.
    fn report_syntax_problems(&mut self, up_to: Option<Span>) {
        while let [Problem { span, message, warning }, rest @ ..] = self.syntax_problems
            && up_to.is_none_or(|limit| *span <= limit)
        {
            match *warning {
                Some(kind) => self.diagnostics.warn(kind, *span, message),
                None => self.diagnostics.error(*span, message),
            }
            self.syntax_problems = rest;
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report_syntax_problems(Some(span));
        self.diagnostics.error(span, message);
        Reported
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.error(span, message))
    }

    /// Reports an error at a second declaration, with a note at the first.
    fn conflict(&mut self, span: Span, message: String, previous: Span) -> Reported {
        self.error(span, message);
        self.diagnostics.note(previous, "previous declaration is here");
        Reported
    }

    fn warn(&mut self, kind: Warning, span: Span, message: impl Into<String>) {
        self.report_syntax_problems(Some(span));
        self.diagnostics.warn(kind, span, message);
    }

    /// Warns of something that goes wrong only if it runs. As in clang, code that cannot run draws no such warning.
    fn warn_if_reached(&mut self, kind: Warning, span: Span, message: impl Into<String>) {
        if self.is_reached() {
            self.warn(kind, span, message);
        }
    }

    fn is_reached(&self) -> bool {
        !self.is_skipped && !self.flow.is_dead
    }

    /// Runs `check` on code that is never evaluated if `is_skipped` is set.
    fn skipping<T>(&mut self, is_skipped: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.is_skipped;
        self.is_skipped |= is_skipped;
        let checked = check(self);
        self.is_skipped = before;
        checked
    }

    fn text(&self, name: Name) -> &'a str {
        self.names.text(name.symbol)
    }

    /// Spells a type, in quotes, for a message.
    fn show(&self, ty: impl Into<Qualified>) -> String {
        format!("'{}'", self.program.types.describe(ty))
    }

    fn type_of(&self, value: Value) -> Type {
        self.program.expressions[value].ty
    }

    fn span_of(&self, value: Value) -> Span {
        self.program.expressions[value].span
    }

    /// Adds an expression to the program. If it can be folded, the constant is added in its place.
    fn make(&mut self, kind: ExpressionKind, ty: Type, span: Span) -> Value {
        let Some(folded) = fold::fold(self.program, &kind, ty) else {
            return self.program.expressions.add(Expression { kind, ty, span });
        };
        let value = self.program.expressions.add(Expression { kind: folded, ty, span });
        if fold::is_undefined(self.program, &kind, ty) {
            self.program.unfolded.insert(value, kind);
        }
        value
    }

    /// Adds a constant that has these bits in each component.
    fn constant(&mut self, bits: u64, ty: Type, span: Span) -> Value {
        self.make(ExpressionKind::Constant(vec![bits & ty.element().mask(); ty.width().into()]), ty, span)
    }

    /// Checks one level deeper, unless that passes the limit on nesting or the log is full.
    fn nested<T: Send>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Checked<T> + Send) -> Checked<T> {
        if self.diagnostics.is_full() {
            return Err(Reported);
        }
        if self.depth >= limits::TREE_DEPTH {
            return self.fail(span, format!("nesting level exceeded maximum of {}", limits::TREE_DEPTH));
        }
        self.depth += 1;
        let checked = stack::deeper(|| check(self));
        self.depth -= 1;
        checked
    }

    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.ordinary.enter();
        self.tags.enter();
        let checked = check(self);
        self.tags.leave();
        self.ordinary.leave();
        checked
    }

    fn wanting_constant<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.wants_constant, true);
        let checked = check(self);
        self.wants_constant = before;
        checked
    }

    /// Declares a name that may not be declared twice in one scope.
    fn declare(&mut self, name: Name, entity: Entity) -> Checked<()> {
        let message = || format!("redefinition of '{}'", self.text(name));
        match self.ordinary.get_here(name.symbol) {
            Some(Entity::Variable(previous)) => {
                Err(self.conflict(name.span, message(), self.program.variables[previous].span))
            }
            None | Some(Entity::Invalid) if !self.is_predeclared_here(name, entity) => {
                self.ordinary.declare(name.symbol, entity);
                Ok(())
            }
            _ => self.fail(name.span, message() + " as different kind of symbol"),
        }
    }

    /// Whether a declaration would clash with one of the language's own, which are all at program scope.
    fn is_predeclared_here(&self, name: Name, entity: Entity) -> bool {
        let text = self.text(name);
        let (is_outermost, clashes_with_function) = match entity {
            Entity::Variable(id) => (self.ordinary.depth() == 0 || !self.program.variables[id].is_defined(), true),
            Entity::Typedef { .. } => (self.ordinary.depth() == 0, true),
            // A function may overload a builtin, and clang lets an enumerator hide one.
            _ => (self.ordinary.depth() == 0, false),
        };
        is_outermost
            && (self.dialect.predeclared_type(text).is_some()
                || self.dialect.predeclared_constant(text).is_some()
                || (clashes_with_function
                    && (self.dialect.has_intrinsic(text) || builtins::find(text, None, &self.dialect).is_some())))
    }

    /// The first and the last value of a range `first ... last`. A single constant is both.
    fn values(&mut self, values: ast::Values) -> Checked<(i128, i128)> {
        let first = self.integer_constant(values.first, Constness::Folded)?;
        Ok((first, values.last.map_or(Ok(first), |last| self.integer_constant(last, Constness::Folded))?))
    }

    /// Counts the values that a range adds, and fails if the unit's ranges pass their limit.
    fn spend_range(&mut self, first: i128, last: i128, span: Span) -> Checked<()> {
        self.range_values = self.range_values.saturating_add((last - first).clamp(0, u64::MAX.into()) as u64);
        if last > first && self.range_values > limits::RANGE_VALUES {
            return self.fail(span, format!("ranges of more than {} values are not supported", limits::RANGE_VALUES));
        }
        Ok(())
    }
}
