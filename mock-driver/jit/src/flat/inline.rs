//! Replaces each call with a copy of its routine, and joins the blocks that always follow each other.

use clrig_compiler::ir::{AtomicOp, BlockId, Exit, GroupScope, Instruction, Kernel, Module, Op, Operand, Register};
use clrig_compiler::ir::{RoutineId, Scalar, WorkItemQuery};
use clrig_interp::tier::{Counters, has_nested_loops, spells_infinity};
use rustc_hash::FxHashSet;

use super::Block;

/// The most instructions and blocks that a kernel may have once its calls are inlined, and the deepest call.
const MOST_INSTRUCTIONS: usize = 150_000;
const MOST_DEPTH: usize = 48;

#[derive(Default)]
pub struct Inlined {
    pub blocks: Vec<Block>,
    pub registers: Vec<Scalar>,
    pub parameters: Vec<Register>,
    pub size: usize,
    pub spells_infinity: bool,
}

struct Inliner<'a> {
    module: &'a Module,
    counters: &'a Counters,
    seen: FxHashSet<RoutineId>,
    done: Inlined,
}

pub fn inline(module: &Module, kernel: &Kernel, counters: &Counters) -> Option<Inlined> {
    let mut inliner = Inliner { module, counters, seen: FxHashSet::default(), done: Inlined::default() };
    inliner.done.parameters = module.routines[kernel.routine.index()].parameters.clone();
    inliner.open_block();
    inliner.add_routine(kernel.routine, &[], &[], 0)?;
    Some(inliner.done)
}

pub fn constant(operand: Operand) -> Option<u64> {
    if let Operand::Constant(bits) = operand { Some(bits) } else { None }
}

impl Inliner<'_> {
    fn open_block(&mut self) {
        let (instructions, counters) = Default::default();
        self.done.blocks.push(Block { instructions, exit: Exit::Return(Vec::new()), counters, first_way: 0 });
    }

    fn last(&self) -> usize {
        self.done.blocks.len() - 1
    }

    /// Ends the last block with a jump to a new one.
    fn fall_through(&mut self) {
        let last = self.last();
        self.done.blocks[last].exit = Exit::Jump(BlockId(last as u32 + 1));
        self.open_block();
    }

    fn push(&mut self, instruction: Instruction) {
        let (last, is_barrier) = (self.last(), matches!(instruction.op, Op::Barrier(_)));
        self.done.blocks[last].instructions.push(instruction);
        self.done.size += 1;
        if is_barrier {
            self.fall_through();
        }
    }

    fn copy(&mut self, from: Operand, to: Register) {
        let (span, access, rules) = Default::default();
        let (arguments, results) = ([from].into_iter().collect(), [to].into_iter().collect());
        self.push(Instruction { op: Op::Move, arguments, results, span, access, rules });
    }

    /// Adds a routine at the end of the last block. What follows the call goes in the block that is last afterwards.
    fn add_routine(&mut self, id: RoutineId, arguments: &[Operand], results: &[Register], depth: usize) -> Option<()> {
        let routine = &self.module.routines[id.index()];
        if self.seen.insert(id) {
            has_nested_loops(routine).then_some(())?;
            self.done.spells_infinity |= spells_infinity(routine);
        }
        self.done.size += routine.blocks.len();
        (depth < MOST_DEPTH && self.done.size + routine.registers.len() < MOST_INSTRUCTIONS).then_some(())?;
        let first = self.done.registers.len() as u32;
        self.done.registers.extend(&routine.registers);
        let register = |own: &Register| Register(first + own.0);
        let operand =
            |own: &Operand| if let Operand::Register(own) = own { Operand::Register(register(own)) } else { *own };
        for (&argument, parameter) in arguments.iter().zip(&routine.parameters) {
            self.copy(argument, register(parameter));
        }
        let last = self.last();
        self.done.blocks[last].counters.push(self.counters.of_block(id, 0) - 1);

        // A return is a jump to a block that follows all the routine's own.
        let after = BlockId(routine.blocks.len() as u32);
        let mut ways_in = vec![0; routine.blocks.len() + 1];
        for block in &routine.blocks {
            block.exit.successors().iter().for_each(|next| ways_in[next.index()] += 1);
            ways_in[after.index()] += usize::from(matches!(block.exit, Exit::Return(_)));
        }
        if ways_in[0] > 0 {
            self.fall_through();
        }
        let (mut starts, mut exits) = (Vec::with_capacity(ways_in.len()), Vec::new());
        for (at, block) in routine.blocks.iter().enumerate() {
            let (last, counter) = (self.last(), self.counters.of_block(id, at));
            starts.push(BlockId(last as u32));
            self.done.blocks[last].counters.push(counter);
            for instruction in &block.instructions {
                let arguments = instruction.arguments.iter().map(operand).collect();
                let results = instruction.results.iter().map(register).collect();
                let instruction = Instruction { op: instruction.op.clone(), arguments, results, ..*instruction };
                match instruction.op {
                    Op::Call(callee) => {
                        self.add_routine(callee, &instruction.arguments, &instruction.results, depth + 1)?
                    }
                    _ => is_supported(&instruction).then(|| self.push(instruction))?,
                }
            }
            let mut exit = block.exit.clone();
            match &mut exit {
                Exit::Return(values) => {
                    values.iter().zip(results).for_each(|(value, &result)| self.copy(operand(value), result));
                    exit = Exit::Jump(after);
                }
                Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } => *value = operand(value),
                Exit::Jump(_) => {}
            }
            if !matches!(exit, Exit::Jump(next) if next.index() == at + 1 && ways_in[at + 1] == 1) {
                exits.push((self.last(), exit, counter + 1));
                self.open_block();
            }
        }
        starts.push(BlockId(self.last() as u32));
        for (at, mut exit, first_way) in exits {
            let moved = |block: &mut BlockId| *block = starts[block.index()];
            match &mut exit {
                Exit::Jump(next) => moved(next),
                Exit::Branch { then, otherwise, .. } => [then, otherwise].into_iter().for_each(moved),
                Exit::Switch { cases, default, .. } => {
                    cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(moved)
                }
                Exit::Return(_) => {}
            }
            (self.done.blocks[at].exit, self.done.blocks[at].first_way) = (exit, first_way);
        }
        Some(())
    }
}

/// Whether compiled code can do an operation. It gives up when it comes to a `printf`, which is often never reached.
fn is_supported(Instruction { op, arguments, .. }: &Instruction) -> bool {
    use WorkItemQuery::{
        EnqueuedNumSubGroups, MaxSubGroupSize, NumSubGroups, SubGroupId, SubGroupLocalId, SubGroupSize,
    };
    match op {
        Op::Barrier(scope) => *scope == GroupScope::WorkGroup && constant(arguments[0]).is_some(),
        Op::WorkItem(SubGroupId | SubGroupLocalId | SubGroupSize | MaxSubGroupSize) => false,
        Op::WorkItem(NumSubGroups | EnqueuedNumSubGroups) | Op::Atomic(AtomicOp::Load, _) | Op::PointsInto(_) => false,
        Op::Collective(..) | Op::NonUniform(..) | Op::Shuffle { .. } | Op::BeginBlock { .. } => false,
        Op::AsyncCopy { .. } | Op::WaitEvents | Op::ReadImageBytes(_) | Op::WriteImageBytes(_) => false,
        _ => true,
    }
}
