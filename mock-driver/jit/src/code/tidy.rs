//! Removes the instructions whose results nothing reads, and the copies that can be done without.

use super::{Code, Op, Operand};

impl Code {
    /// Tidies the code. The registers below `lasting` pass values between the blocks of the kernel. Each of the others
    /// is used within one block.
    pub fn tidy(&mut self, lasting: usize) {
        self.remove_unread();
        self.remove_copies(lasting);
    }

    fn remove_unread(&mut self) {
        let mut reads = vec![0u32; self.is_vector.len()];
        self.instructions.iter().flat_map(|instruction| instruction.sources()).for_each(|source| reads[source] += 1);
        self.instructions.reverse();
        self.instructions.retain(|instruction| {
            let is_needed =
                instruction.to.register().is_none_or(|to| reads[to] > 0) || matches!(instruction.op, Op::Checked(..));
            if !is_needed {
                instruction.sources().for_each(|source| reads[source] -= 1);
            }
            is_needed
        });
        self.instructions.reverse();
    }

    /// Makes an instruction write straight to the register that its result is only going to be copied to.
    fn remove_copies(&mut self, lasting: usize) {
        let count = self.is_vector.len();
        let (mut writes, mut written_at, mut last_read) = (vec![0u32; count], vec![0; count], vec![0; count]);
        // For each instruction, the position of the next that writes the same register.
        let mut next_write = vec![usize::MAX; self.instructions.len()];
        for (at, instruction) in self.instructions.iter().enumerate() {
            instruction.sources().for_each(|source| last_read[source] = at);
            if let Some(to) = instruction.to.register() {
                if writes[to] > 0 {
                    next_write[written_at[to]] = at;
                }
                (writes[to], written_at[to]) = (writes[to] + 1, at);
            }
        }
        let (mut names, mut last_seen) = (Vec::from_iter(0..count), vec![0; count]);
        // The position of the last jump that leaves the block. A copy that follows it is made on only one of its paths.
        let mut last_exit = 0;
        for (at, instruction) in self.instructions.iter().enumerate() {
            if let Op::Jump(label) | Op::JumpIf(_, _, label) | Op::JumpIfLanes(_, label) = instruction.op
                && self.is_exit(label)
            {
                last_exit = at;
            }
            if let (Op::Move, Some(to), Some(from)) =
                (instruction.op, instruction.to.register(), instruction.from[0].register())
                && (from >= lasting && writes[from] == 1 && names[from] == from && writes[to] > 0 && names[to] == to)
                && (last_seen[to].max(last_exit) <= written_at[from] && last_read[from] < next_write[at])
                && (to < lasting || writes[to] > 1)
            {
                names[from] = to;
            }
            instruction.sources().chain(instruction.to.register()).for_each(|register| last_seen[names[register]] = at);
        }
        self.instructions.retain_mut(|instruction| {
            for operand in instruction.from.iter_mut().chain([&mut instruction.to]) {
                *operand = operand.register().map_or(*operand, |register| Operand::Register(names[register] as u32));
            }
            instruction.op != Op::Move || instruction.to != instruction.from[0]
        });
    }
}
