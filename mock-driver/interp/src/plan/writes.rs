//! Finds the buffers that a kernel cannot write, whatever their parameters declare. Reads of those cannot race.

use std::collections::{HashMap, HashSet};

use clrig_compiler::ir::{Exit, Kernel, Module, Op, Operand, ParameterKind, Register, RoutineId};

/// A register, or with none, the results of a routine.
type Node = (RoutineId, Option<Register>);

/// For each parameter, whether a pointer made from it may be written through, or be put in memory.
pub(super) fn written_parameters(module: &Module, kernel: &Kernel, routines: &[RoutineId]) -> Vec<bool> {
    let mut flow = Flow::default();
    routines.iter().for_each(|&id| flow.add(module, id));
    let mut tainted = HashSet::new();
    while let Some(node) = flow.sinks.pop() {
        if tainted.insert(node) {
            flow.sinks.extend(flow.sources.remove(&node).unwrap_or_default());
        }
    }
    let mut registers = module.routines[kernel.routine.index()].parameters.iter().copied();
    (kernel.parameters.iter())
        .map(|parameter| match parameter.kind {
            ParameterKind::Number { components, .. } => registers.nth(usize::from(components) - 1).is_none(),
            _ => tainted.contains(&(kernel.routine, registers.next())),
        })
        .collect()
}

#[derive(Default)]
struct Flow {
    /// What each node is made from.
    sources: HashMap<Node, Vec<Node>>,
    sinks: Vec<Node>,
}

impl Flow {
    fn add(&mut self, module: &Module, id: RoutineId) {
        for block in &module.routines[id.index()].blocks {
            for instruction in &block.instructions {
                let (arguments, results) = (&instruction.arguments[..], instruction.results.iter());
                match instruction.op {
                    Op::Load { .. } | Op::Compare(..) | Op::CheckIndex { .. } | Op::PointsInto(_) => {}
                    Op::Copy { .. } | Op::AsyncCopy { .. } => self.sinks.extend(nodes(id, &arguments[..1])),
                    Op::Store { .. } | Op::Zero { .. } | Op::Atomic(..) => self.sinks.extend(nodes(id, arguments)),
                    Op::Call(callee) => {
                        for (argument, &parameter) in
                            arguments.chunks(1).zip(&module.routines[callee.index()].parameters)
                        {
                            self.link((callee, Some(parameter)), nodes(id, argument));
                        }
                        results.for_each(|&result| self.link((id, Some(result)), [(callee, None)]));
                    }
                    _ => results.for_each(|&result| self.link((id, Some(result)), nodes(id, arguments))),
                }
            }
            if let Exit::Return(values) = &block.exit {
                self.link((id, None), nodes(id, values));
            }
        }
    }

    fn link(&mut self, node: Node, sources: impl IntoIterator<Item = Node>) {
        self.sources.entry(node).or_default().extend(sources);
    }
}

fn nodes(routine: RoutineId, operands: &[Operand]) -> impl Iterator<Item = Node> {
    super::slots::registers(operands).map(move |&register| (routine, Some(register)))
}
