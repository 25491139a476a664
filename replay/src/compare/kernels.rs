//! What a kernel's code says about its results.

use clrig_compiler::ir::{AtomicOp, BinaryOp, Exit, Form, Module, Op, Operand, ParameterKind, RoutineId, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use super::element::Element;

/// The passes over the code after which pointers are followed no further.
const MOST_PASSES: usize = 8;

pub struct KernelFacts {
    /// What each parameter's memory holds.
    pub elements: Vec<Element>,
    /// Whether a result may legally depend on the order in which work-items come to an atomic.
    pub depends_on_order: bool,
}

impl KernelFacts {
    pub fn of(module: &std::sync::Arc<Module>, kernel: usize) -> Self {
        let routines = reachable(module, module.kernels[kernel].routine);
        let (stored, own) = (stored_types(module, kernel, &routines), Some(module.kernels[kernel].routine));
        let element = |(parameter, stored): (&clrig_compiler::ir::Parameter, &FxHashSet<Scalar>)| {
            let mut named = module.names.variables.iter().filter(|it| it.is_parameter && it.name == parameter.name);
            let named = named.find(|it| it.scope.as_ref().map(|scope| scope.0) == own);
            let pointee = named.map(|it| &module.names.types[it.ty].form);
            let only = stored.iter().next().copied().filter(|_| stored.len() == 1);
            match (parameter.element, only, pointee) {
                (Some(ParameterKind::Aggregate { .. }), _, Some(&Form::Pointer(ty))) => {
                    Element::Named(module.clone(), ty)
                }
                // Many kernels take bytes, and cast them. A `half` is stored as its bits.
                (Some(ParameterKind::Number { element, components }), only, _)
                    if only.is_none_or(|only| only == element || only.size() == element.size() && !only.is_float()) =>
                {
                    Element::Number(element, components)
                }
                (_, only, _) => Element::Number(only.unwrap_or(Scalar::U8), 1),
            }
        };
        Self {
            elements: module.kernels[kernel].parameters.iter().zip(&stored).map(element).collect(),
            depends_on_order: routines.iter().any(|&routine| has_ordered_atomic(module, routine)),
        }
    }
}

fn reachable(module: &Module, kernel: RoutineId) -> Vec<RoutineId> {
    let (mut found, mut known, mut next) = (vec![kernel], FxHashSet::from_iter([kernel]), 0);
    while let Some(&routine) = found.get(next) {
        let instructions = module.routines[routine.index()].blocks.iter().flat_map(|block| &block.instructions);
        let callees = instructions.filter_map(|it| if let Op::Call(callee) = it.op { Some(callee) } else { None });
        found.extend(callees.filter(|&callee| known.insert(callee)));
        next += 1;
    }
    found
}

fn has_ordered_atomic(module: &Module, routine: RoutineId) -> bool {
    let blocks = &module.routines[routine.index()].blocks;
    let instructions = || blocks.iter().flat_map(|block| &block.instructions);
    let operands = instructions().flat_map(|it| &it.arguments).chain(blocks.iter().flat_map(|it| it.exit.operands()));
    let read: FxHashSet<_> = operands.collect();
    instructions().any(|instruction| match instruction.op {
        Op::Atomic(AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange, _) => true,
        Op::Atomic(..) => instruction.results.iter().any(|&result| read.contains(&Operand::Register(result))),
        _ => false,
    })
}

/// Finds the types that a kernel stores through each of its first 128 parameters.
fn stored_types(module: &Module, kernel: usize, routines: &[RoutineId]) -> Vec<FxHashSet<Scalar>> {
    let kernel = &module.kernels[kernel];
    let mut stored = vec![FxHashSet::default(); kernel.parameters.len()];
    // For each register, or with `None` for a routine's result, a bit for each parameter that it may come from.
    let mut sources: FxHashMap<(RoutineId, Option<Operand>), u128> = FxHashMap::default();
    let mut registers = module.routines[kernel.routine.index()].parameters.iter();
    for (index, parameter) in kernel.parameters.iter().enumerate().take(128) {
        let skipped = if let ParameterKind::Number { components, .. } = parameter.kind { components - 1 } else { 0 };
        let pointer = registers.nth(skipped.into()).filter(|_| matches!(parameter.kind, ParameterKind::Pointer(_)));
        sources.extend(pointer.map(|&register| ((kernel.routine, Some(Operand::Register(register))), 1 << index)));
    }
    for _ in 0..MOST_PASSES {
        let mut has_grown = false;
        for (&id, block) in
            routines.iter().flat_map(|id| module.routines[id.index()].blocks.iter().map(move |it| (id, it)))
        {
            let mut flow = |from: (RoutineId, Option<Operand>), to| {
                let bits = sources.get(&from).copied().unwrap_or(0);
                if let Some(to) = Option::filter(to, |_| bits != 0) {
                    let known = sources.entry(to).or_default();
                    has_grown |= std::mem::replace(known, *known | bits) != *known;
                }
                bits
            };
            for instruction in &block.instructions {
                let result = instruction.results.first().map(|&result| (id, Some(Operand::Register(result))));
                let arguments = instruction.arguments.iter().map(|&argument| (id, Some(argument)));
                match instruction.op {
                    Op::Move | Op::Select | Op::Offset { .. } | Op::Convert { .. } | Op::Binary(BinaryOp::Add, _) => {
                        arguments.for_each(|argument| _ = flow(argument, result));
                    }
                    Op::Call(callee) => {
                        let parameters = module.routines[callee.index()].parameters.iter();
                        let parameters = parameters.map(|&it| Some((callee, Some(Operand::Register(it)))));
                        arguments.zip(parameters).for_each(|(argument, parameter)| _ = flow(argument, parameter));
                        flow((callee, None), result);
                    }
                    Op::Store { element, .. } => {
                        let bits = flow((id, Some(instruction.arguments[0])), None);
                        let reached =
                            stored.iter_mut().take(128).enumerate().filter(|(index, _)| bits >> index & 1 != 0);
                        reached.for_each(|(_, types)| _ = types.insert(element));
                    }
                    _ => {}
                }
            }
            if let Exit::Return(values) = &block.exit {
                values.iter().for_each(|&value| _ = flow((id, Some(value)), Some((id, None))));
            }
        }
        if !has_grown {
            break;
        }
    }
    stored
}
