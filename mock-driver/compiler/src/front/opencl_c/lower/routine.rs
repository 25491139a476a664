//! Lowers functions and their statements.

use super::access::alias_type;
use super::module::Objects;
use super::{Lowering, Operands};
use crate::diagnostic::Diagnostics;
use crate::front::common::arena::Id;
use crate::front::common::stack;
use crate::front::common::token::Names;
use crate::front::opencl_c::link::{Entity, Symbols};
use crate::front::opencl_c::tree::{Body, Expression, ExpressionKind, Function, Linkage, Program, Statement, Variable};
use crate::front::opencl_c::types::{Space, Type};
use crate::ir::builder::{Builder, Label, target};
use crate::ir::{self, Access, BinaryOp, Comparison, Exit, Op, Operand, Register, Routine, Scalar};
use crate::part::{Part, Place, Symbol};
use crate::source::Span;

/// Lowers the kernels, the functions with external linkage and the global variables, with all that they use. The caller
/// must still give the module its sources.
pub fn lower(
    program: &Program,
    names: &Names,
    symbols: &Symbols,
    names_variables: bool,
    diagnostics: &mut Diagnostics,
) -> Part {
    let mut objects = Objects::new(program, names, symbols, diagnostics);
    objects.namer = names_variables.then(Default::default);
    for (id, variable) in program.variables.iter() {
        if variable.ty.space() == Space::Global && variable.is_defined() {
            objects.variable(id, variable.span);
        }
    }
    let mut kernels = Vec::new();
    for (id, function) in program.functions.iter().filter(|entry| entry.1.body.is_some()) {
        let is_root = function.linkage == Linkage::External || function.kernel.is_some();
        if let Some((routine, kernel)) =
            is_root.then(|| objects.routine(id, function.span)).flatten().zip(function.kernel.as_ref())
        {
            kernels.push(ir::Kernel {
                name: names.text(function.name).into(),
                routine,
                parameters: kernel.parameters.clone(),
                required_group_size: kernel.required_group_size,
                sub_group_size: kernel.sub_group_size,
                attributes: kernel.attributes.join(" "),
                uniform_groups: kernel.uniform_groups,
            });
        }
    }
    let shared = symbols.shared().filter_map(|(name, entity, linkage, span)| {
        let (place, is_defined) = match entity {
            Entity::Function(id) => (Place::Routine(objects.routine(id, span)?), program.functions[id].body.is_some()),
            Entity::Variable(id) => (Place::Variable(objects.variable(id, span)), program.variables[id].is_defined()),
        };
        Some((name.into(), Symbol { place, span, is_defined, is_weak: linkage == Linkage::Weak }))
    });
    let (symbols, mut routines) = (shared.collect(), Vec::new());
    while let Some(function) = objects.function(routines.len()).map(|id| &program.functions[id]) {
        let Some(body) = &function.body else {
            routines.push(stand_in(names.text(function.name), function));
            continue;
        };
        objects.namer.iter_mut().for_each(|namer| namer.routine = routines.len() as u32);
        let mut code = Builder::new(body.labels, function.span);
        code.flushes_denormals = body.flushes_denormals;
        code.rules = body.rules;
        let (registers, result_pointer, scopes) = Default::default();
        // A subnormal product that must be flushed has to stand alone.
        code.contracts = body.may_contract && !body.flushes_denormals;
        let lowering = Lowering { program, objects: &mut objects, code, registers, result_pointer, scopes };
        routines.push(lowering.routine(function, body));
    }
    let scopes = objects.open_scope();
    let names = objects.namer.take().map(|namer| namer.finish(program, names)).unwrap_or_default();
    let module = ir::Module { routines, variables: objects.into_variables(), kernels, names, ..ir::Module::default() };
    Part { module, symbols, scopes }
}

/// How many registers a function's result of this type takes.
pub(super) fn result_count(ty: Type) -> usize {
    ty.register().map_or(0, |_| ty.width().into())
}

/// Makes a routine that has the signature of a function which is only declared, and that does nothing.
fn stand_in(name: &str, function: &Function) -> Routine {
    let (mut code, result) = (Builder::new(0, function.span), function.signature.result);
    let types = result.is_aggregate().then_some(&result).into_iter().chain(&function.signature.parameters);
    let parameters = types.flat_map(|ty| code.new_registers(ty.element(), ty.width().into())).collect();
    code.end(Exit::Return(vec![Operand::Constant(0); result_count(result)]), Span::default());
    let (results, (registers, blocks)) = (vec![result.element(); result_count(result)], code.finish());
    Routine { name: name.into(), span: function.span, registers, parameters, results, blocks }
}

impl Lowering<'_, '_> {
    fn routine(mut self, function: &Function, body: &Body) -> Routine {
        let result = function.signature.result;
        self.open_scope();
        self.result_pointer = result.is_aggregate().then(|| self.code.new_registers(Scalar::U64, 1)[0]);
        let mut parameters = Vec::from_iter(self.result_pointer);
        for &parameter in &body.parameters {
            self.name(parameter, true);
            parameters.extend(self.parameter(parameter));
        }
        for &(parameter, size) in &body.on_chip {
            self.point_on_chip(parameter, size);
        }
        for &variable in &body.skippable {
            self.declare(variable);
        }
        self.statements(&body.statements);
        if self.code.is_open() {
            self.code.span = body.end;
            let values = self.missing_result(result);
            self.code.end(Exit::Return(values), Span::default());
        }
        self.close_scope();
        let name = self.objects.name(Some(function.name)).into();
        let results = vec![result.element(); result_count(result)];
        let (registers, blocks) = self.code.finish();
        Routine { name, span: function.span, registers, parameters, results, blocks }
    }

    /// Makes the result of a function that ends without `return`.
    fn missing_result(&mut self, ty: Type) -> Operands {
        /// How many bytes of a struct are blamed on the missing `return`. The others are merely uninitialised.
        const BLAMED: u64 = 256;
        let undefined = Op::Undefined("the missing return value".into());
        let Some(pointer) = self.result_pointer else {
            return match result_count(ty) {
                0 => Vec::new(),
                count => self.code.emit_many(undefined, &[], ty.element(), count),
            };
        };
        // Unlike a member that was never set, these bytes cannot be taken for padding, so they are computed.
        let byte = self.code.emit(undefined, &[], Scalar::U8);
        let byte = self.code.binary(BinaryOp::Or, Scalar::U8, byte, Operand::Constant(0));
        let size = self.program.types.size(ty).min(BLAMED);
        for offset in (0..size).step_by(16) {
            let pointer = self.code.offset_bytes(Operand::Register(pointer), offset);
            self.code.store(pointer, &[byte; 16][..16.min(size - offset) as usize], Scalar::U8, 1);
        }
        Vec::new()
    }

    fn parameter(&mut self, id: Id<Variable>) -> Vec<Register> {
        let Variable { ty, span, in_memory, .. } = self.program.variables[id];
        if !in_memory {
            return self.registers_of(id);
        }
        let registers = self.code.new_registers(ty.ty.element(), ty.ty.width().into());
        let values: Operands = registers.iter().copied().map(Operand::Register).collect();
        self.adopt(id);
        self.declare(id);
        let (location, access) =
            (self.variable_location(id, span), Access { alias: alias_type(ty.ty), ..self.code.access });
        self.with_access(access, |lowering| lowering.write(&location, ty.ty, values, 1));
        registers
    }

    /// Points a parameter at a stand-in for Qualcomm's constant memory on the chip. A load fills that for a whole
    /// sub-group, whichever of its work-items are active, so each work-item gets a private copy that it fills itself.
    fn point_on_chip(&mut self, parameter: Id<Variable>, size: u64) {
        let Variable { ty, span, .. } = self.program.variables[parameter];
        let (copy, location) = (self.objects.temporary(size, span), self.variable_location(parameter, span));
        self.code.effect(Op::Declare(copy), &[]);
        self.write(&location, ty.ty, vec![Operand::Address(copy)], 1);
    }

    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match *statement {
                Statement::Evaluate(value) => self.discard(value),
                Statement::Declare(variable) => {
                    self.adopt(variable);
                    self.declare(variable);
                    self.name(variable, false);
                }
                Statement::Initialize(variable, ref initializer) => {
                    self.initialize(variable, initializer);
                    self.name(variable, false);
                }
                Statement::OpenScope => self.open_scope(),
                Statement::CloseScope => self.close_scope(),
                Statement::Label(label) => self.code.place(label),
                Statement::Jump(label, span) => self.code.jump(label, span),
                Statement::Branch { condition, then, otherwise } => self.branch(condition, then, otherwise),
                Statement::Switch { value, ref cases, default, end } => {
                    let cases = cases.iter().map(|&(value, label)| (value, target(label))).collect();
                    let exit =
                        Exit::Switch { value: self.scalar(value), cases, default: target(default.unwrap_or(end)) };
                    self.code.end(exit, self.program.expressions[value].span);
                }
                Statement::Return(value, span) => self.return_statement(value, span),
            }
        }
    }

    fn return_statement(&mut self, value: Option<Id<Expression>>, span: Span) {
        let values = match (value, self.result_pointer) {
            (Some(value), Some(pointer)) => {
                self.store_at(Operand::Register(pointer), 1, value, false);
                Vec::new()
            }
            _ => value.map(|value| self.value(value)).unwrap_or_default(),
        };
        self.code.end(Exit::Return(values), span);
    }

    /// Ends the block with a branch on a condition. `&&` and `||` become further branches, so that they short-circuit.
    pub(super) fn branch(&mut self, condition: Id<Expression>, then: Label, otherwise: Label) {
        let Expression { ref kind, span, .. } = self.program.expressions[condition];
        let is_logical =
            |id: Id<Expression>| matches!(self.program.expressions[id].kind, ExpressionKind::Logical { .. });
        match *kind {
            ExpressionKind::Constant(ref bits) => self.code.jump(if bits[0] != 0 { then } else { otherwise }, span),
            ExpressionKind::Logical { is_and, left, right } => stack::deeper(|| {
                let undecided = self.code.new_label();
                self.branch(left, if is_and { undecided } else { then }, if is_and { otherwise } else { undecided });
                self.code.place(undecided);
                self.branch(right, then, otherwise);
            }),
            ExpressionKind::Compare(Comparison::Equal, negated, zero)
                if is_logical(negated) && self.program.truth(zero) == Some(false) =>
            {
                stack::deeper(|| self.branch(negated, otherwise, then));
            }
            _ => {
                let exit = Exit::Branch {
                    condition: self.scalar(condition),
                    then: target(then),
                    otherwise: target(otherwise),
                };
                self.code.end(exit, span);
            }
        }
    }
}
