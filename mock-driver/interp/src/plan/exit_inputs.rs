//! Finds what decides whether a loop goes round again.
//!
//! In `for (uchar j = 0; j < n; j++) sum += x[j];` only `j` does. If `j` comes back to an earlier value the loop will
//! never end, although `sum` has changed. The search goes backwards from the loop's exits, as one for live registers
//! does, and errs on the side of finding too much.

use std::ops::RangeInclusive;

use clrig_compiler::ir::Op;
use rustc_hash::FxHashSet;

use super::{Action, Block, Exit, Slot, Step};

/// Names a comparison or a branch, by its site and the first value that it reads.
pub(crate) type TestId = (u32, Slot);

/// All that can change whether the work-items in a loop leave it.
#[derive(Default)]
pub(crate) struct ExitInputs {
    /// The registers that matter at the end of an iteration, without those that the loop never writes.
    pub registers: Vec<Slot>,
    /// Whether the contents of memory matter.
    pub memory: bool,
    /// Whether a call matters, and so any test in the routine that it calls.
    pub calls: bool,
    /// The loop's own comparisons and branches that matter.
    pub tests: FxHashSet<TestId>,
    /// Whether every branch matters, because something that matters is not done in every iteration.
    branches: bool,
}

type Live = FxHashSet<Slot>;

impl ExitInputs {
    /// Finds the inputs of the loop whose backward edge leaves block `last`.
    pub fn of(blocks: &[Block], last: usize) -> Self {
        let body = body(blocks, last);
        let first = *body.start();
        let conditional = conditional_blocks(blocks, &body);
        let mut found = Self::default();
        let mut live_at_start = vec![Live::default(); conditional.len()];
        loop {
            let before = found.extent(&live_at_start);
            for at in body.clone().rev() {
                let mut live = found.at_exit(&blocks[at], &body, &live_at_start, conditional[at - first]);
                for step in blocks[at].steps.iter().rev() {
                    found.branches |= found.pass(step, &mut live) && conditional[at - first];
                }
                live_at_start[at - first] = live;
            }
            if found.extent(&live_at_start) == before {
                break;
            }
        }
        let steps = blocks[body.clone()].iter().flat_map(|block| &block.steps);
        let written: Live = steps.flat_map(|step| &step.outputs).map(|output| output.slot).collect();
        let live = found.at_exit(&blocks[last], &body, &live_at_start, false);
        Self { registers: live.intersection(&written).copied().collect(), ..found }
    }

    /// Returns a number that grows with each thing that is found, so that the search can tell when it has finished.
    fn extent(&self, live: &[Live]) -> usize {
        usize::from(self.memory) + usize::from(self.branches) + live.iter().map(Live::len).sum::<usize>()
    }

    /// Returns the registers that matter once a block's steps have run.
    fn at_exit(&mut self, block: &Block, body: &RangeInclusive<usize>, starts: &[Live], is_conditional: bool) -> Live {
        let mut live = Live::default();
        let mut leaves = matches!(block.exit, Exit::Return(_));
        for next in block.exit.successors() {
            if body.contains(&next) {
                live.extend(&starts[next - body.start()]);
            } else {
                leaves = true;
            }
        }
        self.branches |= leaves && is_conditional;
        if let Exit::Choose(choice) = &block.exit
            && (leaves || self.branches)
        {
            self.tests.insert((block.site, choice.value));
            live.insert(choice.value);
        }
        live
    }

    /// Turns the registers that matter after a step into those that matter before it. Returns true if the step matters.
    fn pass(&mut self, step: &Step, live: &mut Live) -> bool {
        let uses_memory = match &step.action {
            Action::Compute(_) | Action::Move { .. } | Action::Undefined(_) => false,
            Action::Renew(_) | Action::Inspect(_) => false,
            Action::Other(op) => {
                !matches!(op, Op::WorkItem(_) | Op::Provided(_) | Op::Repack { .. } | Op::CheckIndex { .. })
            }
            Action::Load { .. } | Action::Store { .. } | Action::Call(_) => true,
        };
        let mut matters = self.memory && uses_memory && !matches!(step.action, Action::Load { .. });
        for output in &step.outputs {
            matters |= live.remove(&output.slot);
        }
        if matters {
            self.memory |= uses_memory;
            self.calls |= matches!(step.action, Action::Call(_));
            self.tests.extend(step.inputs.first().map(|&first| (step.site, first)));
            live.extend(&step.inputs);
        }
        matters
    }
}

/// Returns the blocks that can run from one pass through `last` to the next, if no later block does.
fn body(blocks: &[Block], last: usize) -> RangeInclusive<usize> {
    let mut first = last;
    for at in (0..=last).rev() {
        if at < first {
            break;
        }
        first = blocks[at].exit.successors().fold(first, usize::min);
    }
    first..=last
}

/// Tells for each block of a loop whether an iteration may skip it or repeat it.
fn conditional_blocks(blocks: &[Block], body: &RangeInclusive<usize>) -> Vec<bool> {
    let (first, last) = (*body.start(), *body.end());
    // For each block, this counts how many more edges jump over it than over the block before it.
    let mut changes = vec![0; last - first + 2];
    for from in body.clone() {
        for to in blocks[from].exit.successors().filter(|to| body.contains(to)) {
            let covered = match to {
                _ if to > from => from + 1..to,
                _ if from == last => first..to,
                _ => to..from + 1,
            };
            changes[covered.start - first] += 1;
            changes[covered.end - first] -= 1;
        }
    }
    let mut edges = 0;
    let is_covered = |change: &i32| {
        edges += change;
        edges > 0
    };
    changes[..=last - first].iter().map(is_covered).collect()
}
