//! How often each part of the source ran, counted in work-items.

use clrig_compiler::ir::{Exit, Module, Operand, RoutineId};
use clrig_compiler::source::Span;

/// The counts of one program over all its launches, with zeros for what never ran.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Each function's name, place and calls.
    pub routines: Vec<(String, Span, u64)>,
    /// Each operation. A line's count is the greatest on it.
    pub statements: Vec<(Span, u64)>,
    /// Each condition, and how often it went each way.
    pub branches: Vec<(Span, Vec<u64>)>,
}

/// The running counts: for each routine its calls, and for each block its runs and those of its edges.
#[derive(Debug)]
pub(crate) struct Counters {
    /// Where each block of each routine starts in `counts`. A routine's calls are just before its first block.
    starts: Vec<Vec<usize>>,
    pub counts: Vec<u64>,
}

impl Counters {
    pub fn new(module: &Module) -> Self {
        let mut total = 0;
        let mut take = |count: usize| {
            total += count;
            total - count
        };
        let starts = (module.routines.iter())
            .map(|routine| {
                take(1);
                routine.blocks.iter().map(|block| take(1 + ways(&block.exit))).collect()
            })
            .collect();
        Self { starts, counts: vec![0; total] }
    }

    pub fn of_block(&self, routine: RoutineId, block: usize) -> usize {
        self.starts[routine.index()][block]
    }

    pub fn coverage(&self, module: &Module) -> Coverage {
        let mut coverage = Coverage::default();
        for (routine, starts) in module.routines.iter().zip(&self.starts) {
            let calls = self.counts[starts[0] - 1];
            coverage.routines.push((routine.name.clone(), routine.span, calls));
            coverage.statements.push((routine.span, calls));
            for (block, &start) in routine.blocks.iter().zip(starts) {
                let spans = block.instructions.iter().map(|instruction| instruction.span).chain([block.span]);
                coverage
                    .statements
                    .extend(spans.filter(|span| !span.is_nowhere()).map(|span| (span, self.counts[start])));
                if ways(&block.exit) > 0 && matches!(block.exit.operands(), [Operand::Register(_)]) {
                    coverage.branches.push((block.span, self.counts[start + 1..][..ways(&block.exit)].to_vec()));
                }
            }
        }
        coverage
    }
}

/// How many ways a block can choose between.
fn ways(exit: &Exit) -> usize {
    match exit {
        Exit::Branch { .. } => 2,
        Exit::Switch { cases, .. } => cases.len() + 1,
        Exit::Jump(_) | Exit::Return(_) => 0,
    }
}
