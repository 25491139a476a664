//! Finds where each register holds a value that may still be read.

use clrig_compiler::ir::{Operand, Register};

use super::Block;

/// The most pairs of a block and a register that is live in it.
const MOST_PAIRS: usize = 4 << 20;

/// Returns the registers that are live at the start of each block, and whether each register is ever read.
pub fn of(blocks: &[Block], registers: usize) -> Option<(Vec<Vec<Register>>, Vec<bool>)> {
    // Each list has a register and a block: one that writes the register, or one that reads it before that.
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    let (mut written_in, mut is_read) = (vec![usize::MAX; registers], vec![false; registers]);
    let mut before = vec![Vec::new(); blocks.len()];
    for (at, block) in blocks.iter().enumerate() {
        let steps = block.instructions.iter().map(|instruction| (&instruction.arguments[..], &instruction.results[..]));
        for (arguments, results) in steps.chain([(block.exit.operands(), &[][..])]) {
            for argument in arguments {
                let &Operand::Register(register) = argument else { continue };
                is_read[register.index()] = true;
                reads.extend((written_in[register.index()] != at).then_some((register, at)));
            }
            for &result in results {
                writes.extend((std::mem::replace(&mut written_in[result.index()], at) != at).then_some((result, at)));
            }
        }
        block.exit.successors().iter().for_each(|next| before[next.index()].push(at));
    }
    reads.sort_unstable();
    writes.sort_unstable();

    let (mut live_in, mut pairs) = (vec![Vec::new(); blocks.len()], 0);
    for uses in reads.chunk_by(|first, second| first.0 == second.0) {
        let (register, mut open) = (uses[0].0, Vec::from_iter(uses.iter().map(|&(_, block)| block)));
        while let Some(block) = open.pop() {
            if live_in[block].last() != Some(&register) {
                live_in[block].push(register);
                open.extend(
                    before[block].iter().filter(|&&earlier| writes.binary_search(&(register, earlier)).is_err()),
                );
                pairs += 1;
            }
        }
        (pairs < MOST_PAIRS).then_some(())?;
    }
    Some((live_in, is_read))
}
