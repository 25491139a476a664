//! Lowers a whole function: its parameters, its blocks, its branches and its calls.

use std::ops::Range;

use clrig_compiler::builtin::Builtin;
use clrig_compiler::ir::builder::{Builder, Label, target};
use clrig_compiler::ir::{self, Exit, Operand, Proviso, Register, Routine, Variable};
use clrig_compiler::source::Span;
use rspirv::dr::Instruction;
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::{Step, order};
use super::{Lowered, Lowering, ONE, ZERO};
use crate::module::{BOOL, Function, Module};
use crate::parse::Operands;
use crate::{Id, Result};

const MANGLED_PRINTF: &str = "_Z6printfPU3AS2Kcz";

/// Tells whether all the work-items of a group must come to an instruction together.
fn is_meeting(instruction: &Instruction, functions: &FxHashSet<Id>) -> bool {
    match instruction.op() {
        Op::FunctionCall => instruction.id(0).is_ok_and(|callee| functions.contains(&callee)),
        op => op == Op::ControlBarrier || (Op::GroupAsyncCopy..=Op::GroupSMax).contains(&op),
    }
}

/// Finds the functions in which the work-items of a group meet, directly or in a call.
pub fn meeting_functions(module: &Module, functions: &[Function]) -> FxHashSet<Id> {
    let (mut found, mut pending, mut callers) = (FxHashSet::default(), Vec::new(), FxHashMap::<Id, Vec<Id>>::default());
    for function in functions {
        let id = function.definition.result();
        for instruction in module.body(function) {
            match instruction.op() {
                Op::FunctionCall => callers.entry(instruction.id(0).unwrap_or(0)).or_default().push(id),
                _ => pending.extend(is_meeting(instruction, &found).then_some(id)),
            }
        }
    }
    while let Some(id) = pending.pop() {
        found.insert(id);
        pending.extend(callers.remove(&id).unwrap_or_default());
    }
    found
}

fn new_registers(code: &mut Builder, module: &Module, ty: Id) -> Result<Vec<Register>> {
    Ok(module.registers(ty)?.into_iter().map(|element| code.new_registers(element, 1)[0]).collect())
}

fn finish(code: Builder, module: &Module, function: &Function, parameters: Vec<Register>) -> Result<Routine> {
    let (id, (registers, blocks)) = (function.definition.result(), code.finish());
    let name = module.notes.name(id).or(module.notes.linkage(id).map(|(name, _)| name));
    let (name, span) = (name.map_or_else(|| module.notes.label(id), String::from), module.span(id));
    Ok(Routine { name, span, registers, parameters, results: module.registers(function.definition.ty())?, blocks })
}

/// Makes a routine that has the function's signature, and does nothing.
pub fn stand_in(module: &Module, function: &Function) -> Result<Routine> {
    let (mut code, mut parameters) = (Builder::new(0, Span::default()), Vec::new());
    for parameter in &function.parameters {
        parameters.extend(new_registers(&mut code, module, parameter.ty())?);
    }
    code.end(Exit::Return(vec![ZERO; module.registers(function.definition.ty())?.len()]), Span::default());
    finish(code, module, function, parameters)
}

/// Lowers a function that has blocks. `scope` is a number that no other function of the program has. `at` is left at
/// the place of the last instruction that was looked at, which is where an error belongs.
pub fn lower<'a>(
    module: &'a Module<'a>,
    function: &Function<'a>,
    (meeting, scope): (&FxHashSet<Id>, u32),
    variables: &'a mut Vec<Variable>,
    at: &mut Span,
) -> Result<Routine> {
    let mut lowering = Lowering::new(module, variables, *at);
    lowering.code.access.scope = scope;
    let parameters =
        lowering.prologue(function).and_then(|parameters| lowering.blocks(function, meeting).map(|()| parameters));
    *at = lowering.code.span;
    finish(lowering.code, module, function, parameters?)
}

impl<'a> Lowering<'a> {
    fn prologue(&mut self, function: &Function<'a>) -> Result<Vec<Register>> {
        let module = self.module;
        for instruction in module.body(function) {
            for (index, operand) in instruction.operands.iter().enumerate() {
                if let Some(id) = operand.id_ref_any() {
                    self.uses.entry(id).or_default().push((instruction, index));
                }
            }
        }
        self.is_unoptimised = module.body(function).any(|instruction| self.is_needless_variable(instruction));
        let mut all = Vec::new();
        for parameter in &function.parameters {
            self.code.span = module.span(parameter.result());
            let registers = new_registers(&mut self.code, module, parameter.ty())?;
            let parts = self.parameter(parameter, registers.iter().copied().map(Operand::Register).collect())?;
            self.define(parameter, parts)?;
            all.extend(registers);
        }
        self.copy_built_ins()?;
        Ok(all)
    }

    fn blocks(&mut self, function: &Function, meeting: &FxHashSet<Id>) -> Result {
        let module = self.module;
        let blocks = Vec::from_iter(function.blocks.iter().map(|block| &module.instructions[block.clone()]));
        let ids = Vec::from_iter(blocks.iter().map(|block| block[0].result()));
        let numbers = FxHashMap::from_iter(ids.iter().copied().zip(0..));
        // For each edge, `incoming` has the `OpPhi`s that it gives a value, and those values.
        let (mut successors, mut incoming) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (block, positions) in blocks.iter().zip(&function.blocks) {
            self.code.span = module.spans[positions.end - 1];
            let number =
                |label| numbers.get(&label).copied().ok_or_else(|| format!("%{label} is no block of this function"));
            successors.push(targets(&block[block.len() - 1]).into_iter().map(number).collect::<Result<Vec<_>>>()?);
            for phi in block.iter().filter(|instruction| instruction.op() == Op::Phi) {
                self.phis.insert(phi.result(), new_registers(&mut self.code, module, phi.ty())?);
                for &[value, from] in phi.ids(0).as_chunks().0 {
                    incoming.entry((from, block[0].result())).or_default().push((phi, value));
                }
            }
        }
        let meets = blocks.iter().map(|block| block.iter().any(|instruction| is_meeting(instruction, meeting)));
        let order = order(&successors, meets.collect(), self.is_unoptimised, &|work| module.spend(work))?;
        let labels: FxHashMap<Step, Label> = order.steps.iter().map(|&step| (step, self.code.new_label())).collect();

        for &step in &order.steps {
            self.code.place(labels[&step]);
            let number = match step {
                Step::Block(number) => number,
                Step::Latch { header, .. } => {
                    self.code.jump(labels[&Step::Block(header)], module.spans[function.blocks[header].end - 1]);
                    continue;
                }
            };
            let Range { start, end } = function.blocks[number];
            for position in start + 1..end - 1 {
                self.code.span = module.spans[position];
                self.within_block(&module.instructions[position])?;
            }
            self.code.span = module.spans[end - 1];
            // Only the successor reads these registers, and only on entry, so an edge needs no block of its own.
            for (phi, value) in
                successors[number].iter().filter_map(|&next| incoming.remove(&(ids[number], ids[next]))).flatten()
            {
                let parts = self.value_like(value, phi.ty())?;
                self.code.move_into(&self.phis[&phi.result()], &parts);
            }
            let label = |&next: &usize| labels[order.latches.get(&(number, next)).unwrap_or(&Step::Block(next))];
            let next = Vec::from_iter(successors[number].iter().map(label));
            let exit = self.exit(&module.instructions[end - 1], &next, function.definition.ty())?;
            self.code.end(exit, self.code.span);
        }
        Ok(())
    }

    fn within_block(&mut self, it: &Instruction) -> Result {
        if self.module.notes.is_debug(it) {
            return Ok(());
        }
        let subjects = [
            Self::memory,
            Self::arithmetic,
            Self::composite,
            Self::conversion,
            Self::access_chain,
            Self::control,
            Self::variable,
            Self::extended,
            Self::synchronisation,
            Self::image,
            Self::group,
        ];
        self.instruction(it, &subjects)
    }

    fn control(&mut self, it: &Instruction) -> Lowered {
        Ok(Some(match it.op() {
            Op::Nop | Op::LoopMerge | Op::SelectionMerge => Vec::new(),
            Op::Phi => self.snapshot(&self.phis[&it.result()].clone(), it.ty())?,
            // No definition could pass the arguments of `printf` on.
            Op::FunctionCall if matches!(self.module.notes.linkage(it.id(0)?), Some((MANGLED_PRINTF, _))) => {
                let arguments = self.arguments(&it.ids(1), true)?;
                ensure!(!arguments.is_empty(), "printf needs a format");
                self.call(Builtin::Printf, arguments, self.module.shape(it.ty(), true)?)
            }
            Op::FunctionCall => {
                let callee = it.id(0)?;
                let routine =
                    self.module.routines.get(&callee).ok_or_else(|| format!("%{callee} is not a function"))?;
                let arguments = it.ids(1).into_iter().map(|id| self.value(id)).collect::<Result<Vec<_>>>()?.concat();
                let results = new_registers(&mut self.code, self.module, it.ty())?;
                self.code.emit_into(ir::Op::Call(*routine), &arguments, &results);
                results.into_iter().map(Operand::Register).collect()
            }
            Op::AssumeTrueKHR => {
                let holds = self.integer(it.id(0)?, BOOL)?;
                self.assume(holds);
                Vec::new()
            }
            _ => return Ok(None),
        }))
    }

    /// Reports an assumption that does not hold, by a branch that then depends on an undefined value.
    fn assume(&mut self, holds: Operand) {
        let condition = self.code.provided(Proviso::AssumptionHolds, holds, &[], vec![ONE], BOOL)[0];
        let [then, otherwise] = [(); 2].map(|()| self.code.new_label());
        self.code.end(Exit::Branch { condition, then: target(then), otherwise: target(otherwise) }, self.code.span);
        self.code.place(then);
        self.code.place(otherwise);
    }

    /// Lowers a terminator, whose [`targets`] have these labels, in a function whose result has the type `result`.
    fn exit(&mut self, it: &Instruction, next: &[Label], result: Id) -> Result<Exit> {
        Ok(match it.op() {
            Op::Branch => Exit::Jump(target(next[0])),
            Op::BranchConditional => Exit::Branch {
                condition: self.integer(it.id(0)?, BOOL)?,
                then: target(next[0]),
                otherwise: target(next[1]),
            },
            Op::Switch => {
                let element = self.module.shape(self.type_of(it.id(0)?)?, false)?.element;
                let case = |(index, &label): (usize, _)| Ok((it.number(2 * index)? & element.mask(), target(label)));
                let cases = (1..).zip(&next[1..]).map(case).collect::<Result<_>>()?;
                Exit::Switch { value: self.integer(it.id(0)?, element)?, cases, default: target(next[0]) }
            }
            Op::Return => Exit::Return(Vec::new()),
            Op::ReturnValue => Exit::Return(self.value_like(it.id(0)?, result)?),
            Op::Unreachable => {
                self.assume(ZERO);
                Exit::Return(vec![ZERO; self.module.registers(result)?.len()])
            }
            _ => fail!("a block cannot end with Op{}", it.class.opname),
        })
    }
}

/// Lists the labels that a terminator may go to. A switch's default comes first.
fn targets(terminator: &Instruction) -> Vec<Id> {
    match terminator.op() {
        Op::Branch => terminator.ids(0),
        Op::BranchConditional | Op::Switch => terminator.ids(1),
        _ => Vec::new(),
    }
}
