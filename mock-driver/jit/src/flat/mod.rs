//! A kernel with all its calls inlined, and what can be known of it before any launch.

mod inline;
mod liveness;
mod loops;

use clrig_compiler::ir::{Exit, Instruction, Kernel, Module, Op, Register, Scalar, WorkItemQuery};
use clrig_interp::tier::Counters;
use smallvec::SmallVec;

pub use loops::{Loop, is_in_loop};

/// Instructions that run one after another. A barrier is always the last of its block.
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    /// The coverage counts that go up when the block runs.
    pub counters: SmallVec<[usize; 2]>,
    /// The count of the exit's first way, if it has several.
    pub first_way: usize,
}

/// One routine that does all that a kernel does. Its blocks are in source order, and only the last returns.
pub struct Flat {
    pub blocks: Vec<Block>,
    pub registers: Vec<Scalar>,
    pub parameters: Vec<Register>,
    /// For each block, the registers that it or a later one may read before writing them, in ascending order.
    pub live_in: Vec<Vec<Register>>,
    /// Whether some instruction or exit reads each register.
    pub is_read: Vec<bool>,
    /// The loops, by ascending first block.
    pub loops: Vec<Loop>,
    /// Whether each register passes a new value from one iteration of some loop to the next.
    pub is_carried: Vec<bool>,
    /// The number of instructions.
    pub size: usize,
    pub barriers: usize,
    /// Whether some atomic outside all loops depends on the order of the work-items.
    pub has_ordered_atomics: bool,
    /// Whether the kernel asks anything that depends on the size of its work-groups, and whether it asks for that size.
    pub sees_groups: bool,
    pub sees_group_size: bool,
    /// Whether the kernel has an infinity among its constants, as its operations' domains need to know.
    pub spells_infinity: bool,
}

impl Flat {
    /// Flattens a kernel, unless it is too large or does something that only the interpreter can.
    pub fn new(module: &Module, kernel: &Kernel, counters: &Counters) -> Option<Self> {
        use WorkItemQuery::{EnqueuedLocalSize, GroupId, LocalId, LocalLinearId, LocalSize, NumGroups};
        let inline::Inlined { blocks, registers, parameters, size, spells_infinity } =
            inline::inline(module, kernel, counters)?;
        let (live_in, is_read) = liveness::of(&blocks, registers.len())?;
        let loops = loops::of(&blocks)?;
        let mut is_carried = vec![false; registers.len()];
        for found in &loops {
            let instructions = blocks[found.blocks.clone()].iter().flat_map(|block| &block.instructions);
            for result in instructions.flat_map(|instruction| &instruction.results) {
                is_carried[result.index()] |= live_in[*found.blocks.start()].binary_search(result).is_ok();
            }
        }
        let instructions = || blocks.iter().flat_map(|block| &block.instructions);
        let asks =
            |queries: &[_]| instructions().any(|it| matches!(it.op, Op::WorkItem(query) if queries.contains(&query)));
        Some(Self {
            barriers: blocks.iter().filter(|block| block.barrier().is_some()).count(),
            has_ordered_atomics: (blocks.iter().enumerate()).any(|(at, block)| {
                block.instructions.iter().any(|instruction| is_ordered_atomic(instruction, &is_read))
                    && !is_in_loop(&loops, at)
            }),
            sees_groups: asks(&[LocalId, LocalLinearId, LocalSize, EnqueuedLocalSize, GroupId, NumGroups]),
            sees_group_size: asks(&[LocalLinearId, LocalSize]),
            blocks,
            registers,
            parameters,
            live_in,
            is_read,
            loops,
            is_carried,
            size,
            spells_infinity,
        })
    }

    /// Returns about how many instructions run for each time that this block does. A loop may make them any number.
    pub fn work_around(&self, block: usize) -> u64 {
        let innermost = self.loops.iter().rfind(|found| found.blocks.contains(&block));
        let is_inner = |other: &Loop| {
            !other.blocks.contains(&block) && innermost.is_none_or(|found| found.blocks.contains(other.blocks.start()))
        };
        if self.loops.iter().any(is_inner) { u64::MAX } else { innermost.map_or(self.size, |it| it.own_size) as u64 }
    }

    pub fn is_live(&self, register: Register, block: usize) -> bool {
        self.live_in[block].binary_search(&register).is_ok()
    }
}

impl Block {
    /// Returns the flags of the barrier with which the block ends, if it has one.
    pub fn barrier(&self) -> Option<u64> {
        match self.instructions.last()? {
            Instruction { op: Op::Barrier(_), arguments, .. } => inline::constant(arguments[0]),
            _ => None,
        }
    }
}

/// Whether an instruction is an atomic for which the order of the work-items can matter.
pub fn is_ordered_atomic(instruction: &Instruction, is_read: &[bool]) -> bool {
    use clrig_compiler::ir::AtomicOp::{CompareExchange, Exchange, Store};
    let Op::Atomic(op, ty) = instruction.op else { return false };
    ty.is_float()
        || matches!(op, Store | Exchange | CompareExchange)
        || instruction.results.iter().any(|result| is_read[result.index()])
}
