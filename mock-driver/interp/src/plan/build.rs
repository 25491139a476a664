//! Turns a kernel's IR into a [`Plan`].

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use clrig_compiler::ir::{self, Instruction, Module, Op, Operand, RoutineId, Scalar, VariableId};
use clrig_compiler::ir::{AddressSpace, GroupScope, ParameterKind, WorkItemQuery};
use clrig_compiler::source::Span;
use rustc_hash::FxHashMap;

use super::accesses::{AccessSites, Place};
use super::choices::{Departure, Substitute, Truncation};
use super::flow::{Loops, reachable};
use super::slots::{Point, Slots, constant_parameters};
use super::watch::Escapee;
use super::writes::written_parameters;
use super::{Action, Block, Choice, Computation, Edge, Exit, Plan, Routine, Slot, Step, Target, Watches, cost};
use crate::alu::{Alu, MAX_ARGUMENTS};
use crate::arithmetic::Arithmetic;
use crate::check::domain::{Domain, spells_infinity};
use crate::check::propagation::Propagation;
use crate::coverage::Counters;
use crate::origin::Declaration;
use crate::pointer;

impl Plan {
    pub fn new(
        module: &Arc<Module>,
        kernel: &ir::Kernel,
        arithmetic: Arithmetic,
        counters: &Counters,
        is_inspected: bool,
    ) -> Self {
        let order = reachable(module, kernel.routine);
        let mut builder = Builder {
            module,
            kernel: &kernel.name,
            positions: order.iter().enumerate().map(|(position, &id)| (id, position)).collect(),
            meets: vec![false; order.len()],
            next: 0,
            constants: FxHashMap::default(),
            variables: BTreeSet::new(),
            sites: Vec::new(),
            accesses: AccessSites::new(order.clone()),
            watches: Watches::of(module, kernel, &order),
            arithmetic,
            spells_infinity: order.iter().any(|id| spells_infinity(&module.routines[id.index()])),
            spare: None,
            is_inspected,
            independent: true,
            uses_sub_groups: false,
        };
        let mut routines: Vec<_> = order.iter().rev().map(|&id| builder.routine(id, counters)).collect();
        routines.reverse();
        let Builder { next, constants, variables, sites, accesses, watches, independent, uses_sub_groups, .. } =
            builder;
        let declared = |space| {
            let variables = variables.iter().map(|&id| (id, &module.variables[id.index()]));
            variables.filter(move |(_, variable)| variable.space == space)
        };
        let origin = |id: VariableId| {
            let what = Declaration::Variable { module: Arc::clone(module), id, is_retyped: watches.is_retyped(id) };
            what.at(module, module.variables[id.index()].span, &kernel.name)
        };
        let local_origin = |(index, parameter): (usize, &ir::Parameter)| {
            let span = module.routines[kernel.routine.index()].span;
            let is_local = parameter.kind == ParameterKind::Pointer(AddressSpace::Local);
            is_local.then(|| Declaration::LocalArgument(index, parameter.name.clone()).at(module, span, &kernel.name))
        };
        let local_arguments: Vec<_> = kernel.parameters.iter().enumerate().map(local_origin).collect();
        Self {
            has_loops: routines.iter().flat_map(|routine| &routine.blocks).any(|block| block.loops_back),
            uses_sub_groups,
            filter_bits: arithmetic.filter_bits,
            routines,
            slots: next as usize,
            constants: constants.into_iter().map(|((bits, _), slot)| (slot, bits)).collect(),
            independent: independent
                && declared(AddressSpace::Local).next().is_none()
                && local_arguments.iter().all(Option::is_none),
            variables: (declared(AddressSpace::Private).chain(declared(AddressSpace::Local)))
                .map(|(id, _)| (id, origin(id)))
                .collect(),
            statics: declared(AddressSpace::Global).chain(declared(AddressSpace::Constant)).map(|(id, _)| id).collect(),
            local_arguments,
            private_bytes: declared(AddressSpace::Private).map(|(_, variable)| variable.size).sum(),
            sites,
            accesses,
            watches: watches.finished(),
            written: written_parameters(module, kernel, &order),
        }
    }
}

struct Builder<'a> {
    module: &'a Arc<Module>,
    /// The name of the kernel.
    kernel: &'a str,
    positions: FxHashMap<RoutineId, usize>,
    /// Whether each routine, by position, has an operation at which a group's work-items must meet.
    meets: Vec<bool>,
    next: Slot,
    /// The slot of each constant, by its bits and by whether it is used as a wide value, since a slot keeps its lanes
    /// spread at one width.
    constants: FxHashMap<(u64, bool), Slot>,
    variables: BTreeSet<VariableId>,
    sites: Vec<Span>,
    accesses: AccessSites,
    watches: Watches,
    arithmetic: Arithmetic,
    spells_infinity: bool,
    /// The first of the slots that hold an operation's arguments once they are flushed.
    spare: Option<Slot>,
    is_inspected: bool,
    independent: bool,
    uses_sub_groups: bool,
}

impl Builder<'_> {
    fn routine(&mut self, id: RoutineId, counters: &Counters) -> Routine {
        let routine = &self.module.routines[id.index()];
        let loops = Loops::of(routine);
        let can_borrow = self.positions[&id] != 0 && !self.is_inspected;
        let borrowing = if can_borrow { constant_parameters(routine) } else { Vec::new() };
        let named = self.is_inspected.then(|| named_registers(self.module, id));
        let slots = Slots::assign(routine, loops.as_ref(), named.as_ref().unwrap_or(&borrowing), &mut self.next);
        let mut escapees = self.watches.escapees(self.module, id);
        let mut blocks = Vec::with_capacity(routine.blocks.len());
        for (at, block) in routine.blocks.iter().enumerate() {
            let meets = block.instructions.iter().any(|instruction| self.is_meeting(&instruction.op));
            self.meets[self.positions[&id]] |= meets;
            let mut steps = Vec::with_capacity(block.instructions.len());
            for (position, instruction) in block.instructions.iter().enumerate() {
                steps.extend(self.inspection(position));
                self.renew(&mut steps, &mut escapees, instruction.access.scope, &slots, (at, position));
                let site = self.site_of(instruction, Place { routine: id, block: at, index: position });
                self.watches.add(id, instruction, site);
                let step = self.step(instruction, &slots, (at, position), site);
                self.push(&mut steps, step, instruction);
            }
            steps.extend(self.inspection(block.instructions.len()));
            blocks.push(Block {
                cost: cost::of_block(&steps),
                steps,
                exit: self.exit(&block.exit, &slots, &borrowing),
                site: self.site(if block.span.is_nowhere() { routine.span } else { block.span }),
                counters: counters.of_block(id, at),
                loops_back: block.exit.successors().iter().any(|next| next.index() <= at),
                exit_inputs: OnceLock::new(),
                gathers: meets && loops.is_none(),
            });
        }
        Routine {
            id,
            blocks,
            parameters: routine.parameters.iter().map(|&parameter| slots.target(parameter)).collect(),
            borrows: routine.parameters.iter().map(|parameter| borrowing.contains(parameter)).collect(),
            results: routine.results.iter().map(|&ty| Target { slot: self.slot(), live_to: u32::MAX, ty }).collect(),
            registers: if self.is_inspected { slots.into_targets() } else { Vec::new() },
        }
    }

    fn inspection(&self, position: usize) -> Option<Step> {
        let step = || Step { action: Action::Inspect(position), inputs: [].into(), outputs: [].into(), site: 0 };
        self.is_inspected.then(step)
    }

    /// Adds a step for each of the variables whose scope begins at this point, and takes them off the list.
    fn renew(&mut self, steps: &mut Vec<Step>, list: &mut Vec<Escapee>, scope: u32, slots: &Slots, point: Point) {
        let variables = &self.module.variables;
        let begins =
            |(id, _): &mut Escapee| variables[id.index()].scopes.as_ref().is_some_and(|own| own.contains(&scope));
        for (id, holders) in list.extract_if(.., begins) {
            let live = holders.into_iter().filter(|&holder| slots.is_live(holder, point));
            let inputs: Box<[_]> = live.map(|holder| slots.target(holder).slot).collect();
            if !inputs.is_empty() {
                let site = self.site(variables[id.index()].span);
                steps.push(Step { action: Action::Renew(id), inputs, outputs: [].into(), site });
            }
        }
    }

    /// Adds a step to a block, with any others that make it compute as the device does.
    fn push(&mut self, steps: &mut Vec<Step>, mut step: Step, instruction: &Instruction) {
        let Action::Compute(computation) = &mut step.action else { return append(steps, step) };
        let Instruction { op, arguments, rules, .. } = instruction;
        let Departure { substitute, flushed_arguments, finish } =
            Departure::of(op, arguments.len(), *rules, self.arithmetic);
        let (zero, site) = (self.constant(0, false), step.site);
        let adjust = |alu, from: Slot, to: Target| {
            let (propagation, arguments) = (Propagation::Whole, [from, zero, zero, zero]);
            let adjustment =
                Computation { alu, propagation, arguments, domain: None, safe_below: u64::MAX, comparison: None };
            Step { action: Action::Compute(adjustment), inputs: [from].into(), outputs: [to].into(), site }
        };
        let alu = substitute.and_then(|substitute| match substitute {
            Substitute::Fused(ty) => Alu::for_op(&Op::Function(ir::Function::Fma, ty), ty, ty),
            Substitute::ByReciprocal => Some(Alu::by_reciprocal()),
        });
        if let Some(alu) = alu {
            computation.alu = alu;
        }
        for (index, argument) in arguments.iter().enumerate().take(flushed_arguments) {
            if matches!(*argument, Operand::Constant(bits) if !f32::from_bits(bits as u32).is_subnormal()) {
                continue;
            }
            let next = &mut self.next;
            let slot = *self.spare.get_or_insert_with(|| std::mem::replace(next, *next + MAX_ARGUMENTS as Slot))
                + index as Slot;
            let flushed = Target { slot, live_to: 0, ty: Scalar::F32 };
            steps.push(adjust(Alu::truncate(Scalar::F32, 0, true), step.inputs[index], flushed));
            (step.inputs[index], computation.arguments[index]) = (slot, slot);
        }
        let result = step.outputs[0];
        steps.push(step);
        steps.extend(
            finish
                .map(|Truncation { ty, bits, flushes }| adjust(Alu::truncate(ty, bits, flushes), result.slot, result)),
        );
    }

    fn is_meeting(&self, op: &Op) -> bool {
        match op {
            Op::Call(callee) => self.meets[self.positions[callee]],
            Op::Barrier(_) | Op::Collective(..) | Op::AsyncCopy { .. } | Op::WaitEvents => true,
            _ => matches!(op, Op::NonUniform(..) | Op::Shuffle { .. } | Op::BeginBlock { .. }),
        }
    }

    fn step(&mut self, instruction: &Instruction, slots: &Slots, point: Point, site: u32) -> Step {
        let Instruction { op, arguments, results, .. } = instruction;
        let outputs: Box<[_]> = results.iter().map(|&result| slots.target(result)).collect();
        let mut action = self.action(instruction, slots, point);
        let wide = match &action {
            Action::Compute(Computation { alu, .. }) => alu.all.as_ref().map_or([false; 3], |all| all.wide),
            _ => [false; 3],
        };
        let scale = match *op {
            Op::Offset { scale, .. } => Some(Operand::Constant(scale as u64)),
            _ => None,
        };
        let inputs: Box<[_]> = (arguments.iter().chain(&scale).enumerate())
            .map(|(index, &operand)| self.input(operand, slots, wide.get(index) == Some(&true)))
            .collect();
        if let Action::Compute(computation) = &mut action {
            let zero = self.constant(0, false);
            computation.arguments = std::array::from_fn(|index| *inputs.get(index).unwrap_or(&zero));
        }
        if let Op::Declare(variable) = op {
            self.variables.insert(*variable);
        }
        self.independent &= !self.is_meeting(op) && !shows_groups(op);
        self.uses_sub_groups |= is_of_sub_group(op);
        Step { action, inputs, outputs, site }
    }

    fn action(&self, instruction: &Instruction, slots: &Slots, point: Point) -> Action {
        let op = &instruction.op;
        let first = match instruction.arguments.first() {
            Some(&Operand::Register(register)) => Some(register),
            _ => None,
        };
        if is_copy(op) {
            return Action::Move { last_use: first.is_some_and(|register| slots.dies_at(register, point)) };
        }
        let first = first.map_or(Scalar::U64, |register| slots.target(register).ty);
        let result = instruction.results.first().map_or(Scalar::U64, |&register| slots.target(register).ty);
        let undefined = |what: Declaration| Action::Undefined(what.at(self.module, instruction.span, self.kernel));
        match (Alu::for_op(op, first, result), op) {
            (Some(alu), _) => {
                let domain = Domain::of(op, &instruction.arguments, instruction.rules, self.spells_infinity);
                let safe_below = domain.map_or(u64::MAX, |domain| domain.safe_below());
                let comparison = if let Op::Compare(comparison, ty) = *op { Some((comparison, ty)) } else { None };
                let (propagation, arguments) = (Propagation::of(op), [0; _]);
                Action::Compute(Computation { alu, propagation, arguments, domain, safe_below, comparison })
            }
            (None, &Op::Load { element, align }) => Action::Load { size: element.size(), align },
            (None, &Op::Store { element, align }) => Action::Store { size: element.size(), align },
            (None, Op::Call(callee)) => Action::Call(self.positions[callee]),
            (None, Op::Undefined(name)) => undefined(Declaration::Register(name.to_string())),
            (None, Op::Padding) => undefined(Declaration::Padding),
            (None, _) => Action::Other(op.clone()),
        }
    }

    fn exit(&mut self, exit: &ir::Exit, slots: &Slots, borrowing: &[ir::Register]) -> Exit {
        let edge = |successor: usize, block: ir::BlockId| Edge { block: block.0, successor: successor as u32 };
        match exit {
            ir::Exit::Jump(next) => Exit::Jump(next.0),
            ir::Exit::Branch { condition, then, otherwise } => {
                let cases = vec![(0, edge(1, *otherwise))];
                Exit::Choose(Choice { value: self.input(*condition, slots, false), cases, default: edge(0, *then) })
            }
            ir::Exit::Switch { value, cases, default } => {
                let default = edge(cases.len(), *default);
                let mut cases: Vec<_> =
                    cases.iter().enumerate().map(|(index, &(bits, block))| (bits, edge(index, block))).collect();
                cases.sort_by_key(|case| case.0);
                Exit::Choose(Choice { value: self.input(*value, slots, false), cases, default })
            }
            ir::Exit::Return(values) => {
                let is_own =
                    |value: &Operand| matches!(value, Operand::Register(register) if !borrowing.contains(register));
                let given = values.iter().enumerate().map(|(index, value)| {
                    (self.input(*value, slots, false), is_own(value) && !values[index + 1..].contains(value))
                });
                Exit::Return(given.collect())
            }
        }
    }

    fn input(&mut self, operand: Operand, slots: &Slots, wide: bool) -> Slot {
        let bits = match operand {
            Operand::Register(register) => return slots.target(register).slot,
            Operand::Constant(bits) => bits,
            Operand::Address(variable) => {
                self.variables.insert(variable);
                pointer::to_variable(variable)
            }
        };
        self.constant(bits, wide)
    }

    fn constant(&mut self, bits: u64, wide: bool) -> Slot {
        let next = &mut self.next;
        *self.constants.entry((bits, wide)).or_insert_with(|| std::mem::replace(next, *next + 1))
    }

    fn slot(&mut self) -> Slot {
        self.next += 1;
        self.next - 1
    }

    fn site_of(&mut self, instruction: &Instruction, place: Place) -> u32 {
        if !self.accesses.add(instruction, place, self.sites.len() as u32) {
            return self.site(instruction.span);
        }
        self.sites.push(instruction.span);
        self.sites.len() as u32 - 1
    }

    fn site(&mut self, span: Span) -> u32 {
        if self.sites.last() != Some(&span) || self.accesses.ends_with(self.sites.len() as u32 - 1) {
            self.sites.push(span);
        }
        self.sites.len() as u32 - 1
    }
}

/// Lists a routine's parameters, and the registers of its named variables.
fn named_registers(module: &Module, id: RoutineId) -> Vec<ir::Register> {
    let own = module.names.variables.iter().filter(|it| it.scope.as_ref().is_some_and(|scope| scope.0 == id));
    let named = own.flat_map(|variable| if let ir::Home::Registers(all) = &variable.home { &all[..] } else { &[] });
    named.chain(&module.routines[id.index()].parameters).copied().collect()
}

/// Adds a step to a block. If the step only moves the previous step's result to a variable, that result goes straight
/// there instead.
fn append(steps: &mut Vec<Step>, step: Step) {
    if let (Action::Move { last_use: true }, Some(previous)) = (&step.action, steps.last_mut())
        && let [output] = &mut previous.outputs[..]
        && output.slot == step.inputs[0]
        && output.ty.size() == step.outputs[0].ty.size()
    {
        *output = step.outputs[0];
    } else {
        steps.push(step);
    }
}

/// Whether the operation leaves its argument's bits as they are stored, so that it is a mere copy.
fn is_copy(op: &Op) -> bool {
    match *op {
        Op::Move => true,
        Op::Convert { from, to, saturate: false, .. } if !from.is_float() && !to.is_float() => {
            from.size() == to.size() || !from.is_signed() && from.size() < to.size() && to.size() < 8
        }
        Op::Convert { from, to, .. } => from == to,
        _ => false,
    }
}

/// Whether an operation at which work-items do not meet would still behave differently if several groups ran as one
/// batch.
fn shows_groups(op: &Op) -> bool {
    use WorkItemQuery::{SubGroupId, SubGroupLocalId, SubGroupSize};
    matches!(op, Op::Atomic(..) | Op::Fence | Op::Printf(_) | Op::WorkItem(SubGroupId | SubGroupLocalId | SubGroupSize))
}

fn is_of_sub_group(op: &Op) -> bool {
    use WorkItemQuery::{
        EnqueuedNumSubGroups, MaxSubGroupSize, NumSubGroups, SubGroupId, SubGroupLocalId, SubGroupSize,
    };
    match *op {
        Op::WorkItem(SubGroupId | SubGroupLocalId | SubGroupSize | MaxSubGroupSize) => true,
        Op::WorkItem(NumSubGroups | EnqueuedNumSubGroups) => true,
        Op::Barrier(scope) | Op::Collective(_, scope, _) => scope == GroupScope::SubGroup,
        _ => matches!(op, Op::NonUniform(..) | Op::Shuffle { .. } | Op::BeginBlock { .. }),
    }
}
