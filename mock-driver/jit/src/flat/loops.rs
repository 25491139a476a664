//! Finds the loops, and tells those that plainly count towards a bound from those that might never end.

use std::ops::RangeInclusive;

use clrig_compiler::ir::{BinaryOp, Comparison, Exit, Instruction, Op, Operand, Register};

use super::Block;

pub struct Loop {
    /// The blocks, of which the last has the only backward edge.
    pub blocks: RangeInclusive<usize>,
    /// The number of instructions, without those of the loops within.
    pub own_size: usize,
    pub has_barrier: bool,
    /// Whether the loop is like `for (...; i < n; i += 4)`, with a counter of at least 32 bits.
    pub is_counted: bool,
}

pub fn is_in_loop(loops: &[Loop], block: usize) -> bool {
    loops.iter().any(|found| found.blocks.contains(&block))
}

/// Lists the loops by their first blocks. Fails if one block ends two of them.
pub fn of(blocks: &[Block]) -> Option<Vec<Loop>> {
    let mut loops = Vec::new();
    // The size of each block, until a loop has counted it.
    let mut sizes = Vec::from_iter(blocks.iter().map(|block| block.instructions.len() + 1));
    for (last, block) in blocks.iter().enumerate() {
        let mut backward = block.exit.successors().into_iter().map(|next| next.index()).filter(|&next| next <= last);
        let Some(first) = backward.next() else { continue };
        backward.all(|other| other == first).then_some(())?;
        let body = &blocks[first..=last];
        loops.push(Loop {
            blocks: first..=last,
            own_size: sizes[first..=last].iter_mut().map(std::mem::take).sum(),
            has_barrier: body.iter().any(|block| block.barrier().is_some()),
            is_counted: [first, last].into_iter().any(|at| counts(body, &blocks[at], last).is_some()),
        });
    }
    loops.sort_by_key(|found| *found.blocks.start());
    Some(loops)
}

/// Succeeds if the `tester` leaves the loop by comparing a counter, which the last block alone steps by a constant.
fn counts(body: &[Block], tester: &Block, last: usize) -> Option<()> {
    let Exit::Branch { condition, otherwise, .. } = tester.exit else { return None };
    let test = definition(tester, condition)?;
    let Op::Compare(comparison, ty) = test.op else { return None };
    // `i <= n` never fails if `n` is the greatest value, and an unsigned counter then wraps without a finding.
    let is_strict = matches!(comparison, Comparison::Less | Comparison::Greater);
    let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
    (otherwise.index() > last && !ty.is_float() && (is_strict || is_ordering && ty.is_signed())).then_some(())?;
    let steps = |&operand: &Operand| {
        let widening = definition(tester, operand).filter(|found| matches!(found.op, Op::Convert { .. }));
        let Operand::Register(counter) = widening.map_or(operand, |found| found.arguments[0]) else { return false };
        is_stepped(body, counter)
    };
    test.arguments.iter().any(steps).then_some(())
}

fn is_stepped(body: &[Block], counter: Register) -> bool {
    let [earlier @ .., last] = body else { return false };
    let writes = |block: &Block| block.instructions.iter().filter(|found| found.results.contains(&counter)).count();
    let mut step = definition(last, Operand::Register(counter));
    if let Some(Instruction { op: Op::Move, arguments, .. }) = step {
        step = definition(last, arguments[0]);
    }
    let is_step = |found: &Instruction| match (&found.op, &found.arguments[..]) {
        (Op::Binary(BinaryOp::Add | BinaryOp::Subtract, ty), &[from, Operand::Constant(1..)]) if ty.size() >= 4 => {
            let copied = definition(last, from).filter(|found| found.op == Op::Move).map(|found| found.arguments[0]);
            [Some(from), copied].contains(&Some(Operand::Register(counter)))
        }
        _ => false,
    };
    step.is_some_and(is_step) && writes(last) == 1 && earlier.iter().all(|block| writes(block) == 0)
}

/// Returns the last instruction of a block that writes an operand.
fn definition(block: &Block, operand: Operand) -> Option<&Instruction> {
    let Operand::Register(register) = operand else { return None };
    block.instructions.iter().rev().find(|found| found.results.contains(&register))
}
