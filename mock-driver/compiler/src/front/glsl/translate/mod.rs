//! Translates the syntax tree into the IR, and checks it on the way. One pass can do both, because the language has no
//! implicit conversions and no `goto`.
//!
//! A value of any type is a flat list of scalars. A variable lives in registers unless it is global, is large or holds
//! an array.

mod block;
mod call;
mod constructor;
mod expression;
mod function;
mod load_store;
mod name;
mod operator;
mod qualifier;
mod selection;
mod statement;
mod type_name;
mod uniform;
mod variable;

use super::ast::{self, Declaration, Expression, Memory, Name, Storage};
use super::code::Code;
use super::error::{Result, bail, ensure};
use super::features::Features;
use super::interface::BlockKind;
use super::layout::Layout;
use super::limits::{Limits, OPERATIONS};
use super::program::{Needs, Program, Resource};
use super::reference::Reference;
use super::types::Type;
use crate::front::common::arena::Arena;
use crate::front::common::scopes::Scopes;
use crate::front::common::token::{Names, Symbol};
use crate::ir::builder::Label;
use crate::ir::{self, AddressSpace, Operand, Register, RoutineId, Scalar, VariableId};
use crate::source::Span;
use rustc_hash::FxHashMap;

struct Translator<'a> {
    names: &'a Names,
    expressions: &'a Arena<Expression>,
    features: Features,
    limits: &'a Limits,
    program: Program,
    scopes: Scopes<Meaning>,
    /// The opaque types that have been given a default precision.
    precisions: Scopes<()>,
    variables: Vec<Variable>,
    structs: Vec<Type>,
    /// For each function name, its overloads.
    functions: Vec<Vec<Function>>,
    /// For each block, the position of each member by its name.
    members: Vec<FxHashMap<Symbol, usize>>,
    /// The constant arrays that have been copied to memory for a subscript, by name and bytes, so that each is copied
    /// once.
    tables: FxHashMap<(Option<Symbol>, Vec<u8>), VariableId>,
    /// The layout of a block that states none, for each [`BlockKind`].
    default_layouts: [Layout; 2],
    /// For each binding, the offset that the next atomic counter gets if it states none.
    next_counters: FxHashMap<u32, u32>,
    /// The binding and the offset of each atomic counter.
    counters: std::collections::BTreeSet<(u32, u32)>,
    frame: Frame,
    /// How many operations the finished frames have cost, which counts towards the limit for a shader.
    work: usize,
}

/// The state of the function, or the constant expression, that is being translated.
#[derive(Default)]
struct Frame {
    code: Code,
    needs: Needs,
    /// The registers that hold variables, with their types. Any other register keeps its value once an expression has
    /// computed it.
    variables: FxHashMap<Register, Scalar>,
    result: Option<Type>,
    /// The `out` and `inout` parameters, whose values each `return` gives after the function's result.
    outputs: Vec<Reference>,
    has_return: bool,
    exits: Exits,
}

/// Where `break` and `continue` go.
#[derive(Clone, Copy, Default)]
struct Exits {
    end: Option<Label>,
    next: Option<Label>,
    /// The depth of the scope of the innermost `switch`.
    switch_scope: Option<usize>,
}

/// What a name stands for, as an index into one of the translator's lists.
#[derive(Clone, Copy)]
enum Meaning {
    Variable(usize),
    Struct(usize),
    Functions(usize),
    /// The instance name of a block.
    Instance(usize),
    /// The name of a block, which only the host uses.
    Block,
}

enum Variable {
    /// A variable that has the same reference in every function that names it. Those of the other kinds depend on the
    /// registers in which each function receives the host's resources.
    Placed(Reference),
    Member {
        block: usize,
        position: usize,
    },
    Uniform(usize),
    Counter {
        ty: Type,
        binding: u32,
        offset: u32,
    },
}

struct Function {
    result: Type,
    parameters: Vec<Parameter>,
    /// The function's routine in the IR, which is made at its first call or at its definition.
    routine: Option<RoutineId>,
    is_defined: bool,
}

#[derive(Clone, PartialEq)]
struct Parameter {
    ty: Type,
    direction: Storage,
    is_const: bool,
    memory: Memory,
}

pub fn translate(shader: &ast::Shader, names: &Names, features: Features, limits: &Limits) -> Result<Program> {
    let mut translator = Translator {
        names,
        expressions: &shader.expressions,
        features,
        limits,
        program: Program::default(),
        scopes: Scopes::new(names.count()),
        precisions: Scopes::new(names.count()),
        variables: Vec::new(),
        structs: Vec::new(),
        functions: Vec::new(),
        members: Vec::new(),
        tables: FxHashMap::default(),
        default_layouts: [Layout::STD140; 2],
        next_counters: FxHashMap::default(),
        counters: Default::default(),
        frame: Frame::default(),
        work: 0,
    };
    shader.declarations.iter().try_for_each(|declaration| translator.declaration(declaration))?;
    Ok(translator.program)
}

impl<'a> Translator<'a> {
    fn declaration(&mut self, declaration: &Declaration) -> Result<()> {
        let is_global = self.scopes.depth() == 0;
        match declaration {
            &Declaration::Precision(precision, ty) => self.default_precision(precision, ty),
            Declaration::Variables(variables) => self.variables(variables),
            Declaration::Defaults(qualifiers) if is_global => self.defaults(qualifiers),
            Declaration::Block(block) if is_global => self.block(block),
            Declaration::Function(function) if is_global => self.function(function),
            Declaration::Defaults(qualifiers) => {
                bail!(qualifiers.span, "a default layout must be set outside functions")
            }
            Declaration::Block(block) => bail!(block.name.span, "a block must be declared outside functions"),
            Declaration::Function(function) => bail!(function.head.ty.span, "functions cannot be nested"),
        }
    }

    fn text(&self, name: Name) -> &'a str {
        self.names.text(name.symbol)
    }

    fn declare(&mut self, name: Name, meaning: Meaning) -> Result<()> {
        ensure!(self.scopes.get_here(name.symbol).is_none(), name.span, "redefinition of '{}'", self.text(name));
        self.scopes.declare(name.symbol, meaning);
        self.check_work(name.span)
    }

    fn declare_variable(&mut self, name: Name, variable: Variable) -> Result<()> {
        self.variables.push(variable);
        self.declare(name, Meaning::Variable(self.variables.len() - 1))
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.enter();
        self.precisions.enter();
        let result = work(self);
        self.precisions.leave();
        self.scopes.leave();
        result
    }

    /// Does `work` in a fresh [`Frame`], and returns that frame with the result.
    fn framed<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Frame)> {
        let outer = std::mem::take(&mut self.frame);
        let result = work(self);
        let inner = std::mem::replace(&mut self.frame, outer);
        self.work += inner.code.work();
        Ok((result?, inner))
    }

    fn check_work(&self, span: Span) -> Result<()> {
        let work = self.work + self.frame.code.work();
        ensure!(work <= OPERATIONS, span, "the shader exceeds the limit of {OPERATIONS} operations");
        Ok(())
    }

    /// Returns the current function's code, set to attribute the next operations to `span`.
    fn at(&self, span: Span) -> &Code {
        self.frame.code.at(span)
    }

    /// Returns the register in which the current function receives a resource, and notes that the function needs it.
    fn resource(&mut self, resource: Resource) -> Operand {
        let Frame { code, needs, .. } = &mut self.frame;
        Operand::Register(*needs.resources.entry(resource).or_insert_with(|| code.registers(&[resource.scalar()])[0]))
    }

    fn add_object(&mut self, name: &str, space: AddressSpace, ty: &Type, span: Span, bytes: Vec<u8>) -> VariableId {
        let size = Layout::TIGHT.extent(ty).size;
        self.program.variables.push(ir::Variable {
            name: name.into(),
            space,
            size,
            align: None,
            scopes: None,
            span,
            bytes,
            relocations: Vec::new(),
        });
        VariableId(self.program.variables.len() as u32 - 1)
    }

    fn default_layout(&mut self, kind: BlockKind) -> &mut Layout {
        &mut self.default_layouts[kind as usize]
    }
}
