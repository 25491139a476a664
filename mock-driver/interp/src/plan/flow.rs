//! Finds the routines that a kernel calls, and the loops of a routine.

use std::ops::RangeInclusive;

use clrig_compiler::ir::{Module, Op, Routine, RoutineId};
use rustc_hash::FxHashSet;

fn callees(routine: &Routine) -> impl Iterator<Item = RoutineId> + '_ {
    routine.blocks.iter().flat_map(|block| &block.instructions).filter_map(|instruction| match instruction.op {
        Op::Call(callee) => Some(callee),
        _ => None,
    })
}

/// Lists a routine and all that it calls, each caller before its callees. No routine calls itself.
pub(crate) fn reachable(module: &Module, root: RoutineId) -> Vec<RoutineId> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut path = vec![(root, callees(&module.routines[root.index()]))];
    while let Some((routine, rest)) = path.last_mut() {
        match rest.find(|&callee| seen.insert(callee)) {
            Some(callee) => path.push((callee, callees(&module.routines[callee.index()]))),
            None => {
                order.push(*routine);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Whether the loops of a routine nest as those of `for` and `while` do, and are entered only at their first blocks.
pub fn has_nested_loops(routine: &Routine) -> bool {
    Loops::of(routine).is_some()
}

/// The loops of a routine, if they nest as those of `for` and `while` do.
pub(super) struct Loops {
    /// The blocks of each loop, and the loop around it.
    loops: Vec<(RangeInclusive<usize>, Option<usize>)>,
    /// The innermost loop around each block.
    innermost: Vec<Option<usize>>,
}

impl Loops {
    /// Finds the loops. Fails if a loop has two backward edges, overlaps another or is entered in its middle, as `goto`
    /// allows.
    pub fn of(routine: &Routine) -> Option<Self> {
        let edges: Vec<_> = (routine.blocks.iter().enumerate())
            .flat_map(|(from, block)| block.exit.successors().into_iter().map(move |to| (from, to.index())))
            .collect();
        let mut latches = vec![None; routine.blocks.len()];
        for &(from, to) in edges.iter().filter(|(from, to)| to <= from) {
            if latches[to].replace(from).is_some_and(|other| other != from) {
                return None;
            }
        }
        let mut found = Self { loops: Vec::new(), innermost: Vec::with_capacity(latches.len()) };
        let mut open: Option<usize> = None;
        for (block, latch) in latches.into_iter().enumerate() {
            open = found.enclosing(open).find(|&index| found.loops[index].0.contains(&block));
            if let Some(latch) = latch {
                if open.is_some_and(|outer| !found.loops[outer].0.contains(&latch)) {
                    return None;
                }
                found.loops.push((block..=latch, open));
                open = Some(found.loops.len() - 1);
            }
            found.innermost.push(open);
        }
        let enters_middle = |&(from, to): &(usize, usize)| {
            found.around(to).take_while(|blocks| !blocks.contains(&from)).any(|blocks| *blocks.start() != to)
        };
        (!edges.iter().any(enters_middle)).then_some(found)
    }

    fn enclosing(&self, innermost: Option<usize>) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(innermost, |&index| self.loops[index].1)
    }

    /// Returns the blocks of each loop around a block, from the innermost loop out.
    pub fn around(&self, block: usize) -> impl Iterator<Item = &RangeInclusive<usize>> {
        self.enclosing(self.innermost[block]).map(|index| &self.loops[index].0)
    }
}
