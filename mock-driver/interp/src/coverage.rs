//! Counts how often each part of the source ran. Every work-item that runs it counts once.

use clrig_compiler::ir::{Exit, Module, Operand, RoutineId};
use clrig_compiler::source::Span;

/// The counts of one program over all its launches, with zeros for what never ran.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Each function's name, its span and how often it was called.
    pub routines: Vec<(String, Span, u64)>,
    /// Each operation's span and how often it ran. The count of a line is the greatest of those on it.
    pub statements: Vec<(Span, u64)>,
    /// Each condition's span, and how often it went each way.
    pub branches: Vec<(Span, Vec<u64>)>,
}

/// Where each count lies in the one array that launches keep. A routine has a count of its calls, and each of its
/// blocks has one of its runs and one for each way out of it.
#[derive(Debug)]
pub struct Counters {
    /// The position at which each block of each routine starts. A routine's calls are just before its first block.
    starts: Vec<Vec<usize>>,
    /// The length of the array.
    pub(crate) total: usize,
}

impl Counters {
    pub(crate) fn new(module: &Module) -> Self {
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
        Self { starts, total }
    }

    /// Returns the position of a block's first count.
    pub fn of_block(&self, routine: RoutineId, block: usize) -> usize {
        self.starts[routine.index()][block]
    }

    pub(crate) fn coverage(&self, module: &Module, counts: &[u64]) -> Coverage {
        let mut coverage = Coverage::default();
        for (routine, starts) in module.routines.iter().zip(&self.starts) {
            let calls = counts[starts[0] - 1];
            coverage.routines.push((routine.name.clone(), routine.span, calls));
            coverage.statements.push((routine.span, calls));
            for (block, &start) in routine.blocks.iter().zip(starts) {
                let spans = block.instructions.iter().map(|instruction| instruction.span).chain([block.span]);
                coverage.statements.extend(spans.filter(|span| !span.is_nowhere()).map(|span| (span, counts[start])));
                if ways(&block.exit) > 0 && matches!(block.exit.operands(), [Operand::Register(_)]) {
                    coverage.branches.push((block.span, counts[start + 1..][..ways(&block.exit)].to_vec()));
                }
            }
        }
        coverage
    }
}

/// Returns how many ways a block can choose between.
fn ways(exit: &Exit) -> usize {
    match exit {
        Exit::Branch { .. } => 2,
        Exit::Switch { cases, .. } => cases.len() + 1,
        Exit::Jump(_) | Exit::Return(_) => 0,
    }
}
