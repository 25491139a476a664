//! What a debugger sees of a launch.
//!
//! An inspected launch runs on copies of its memory, and on a plan of its own. That plan has a step before each
//! instruction that calls the inspector, and keeps each named variable in its registers. No other launch pays for it.

use std::ops::ControlFlow;

use clrig_compiler::ir::{AddressSpace, Instruction, Module, Operand, Point, Register, RoutineId};
use clrig_compiler::source::Span;

use crate::access::Objects;
use crate::defect::Defect;
use crate::launch::NdRange;
use crate::object::Object;
use crate::plan::{Action, Routine};
use crate::pointer;
use crate::worker::{Frame, Worker};

/// The function that is called before each instruction. If it breaks, the launch ends.
pub type Inspector<'a> = &'a mut dyn FnMut(&Moment<'_>) -> ControlFlow<()>;

/// An instruction or an exit of some routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The routine.
    pub routine: RoutineId,
    /// The place in that routine.
    pub point: Point,
}

impl Position {
    /// Returns the instruction, unless the position is that of an exit.
    pub fn instruction(self, module: &Module) -> Option<&Instruction> {
        module.routines[self.routine.index()].blocks[self.point.0].instructions.get(self.point.1)
    }

    /// Returns the source that the position stands for, which may be nowhere.
    pub fn span(self, module: &Module) -> Span {
        let exit = module.routines[self.routine.index()].blocks[self.point.0].span;
        self.instruction(module).map_or(exit, |instruction| instruction.span)
    }
}

/// The state of a batch of work-items, just before some of them run an instruction. A work-item's number in the batch
/// is its *lane*.
pub struct Moment<'a> {
    pub(crate) worker: &'a Worker<'a>,
    pub(crate) objects: &'a Objects<'a>,
    pub(crate) frame: &'a Frame<'a>,
}

/// Returns the position whose step is the last before this one to call the inspector.
fn position_before(routine: &Routine, block: usize, step: usize) -> Position {
    let index = routine.blocks[block].steps[..step].iter().rev().find_map(|step| match step.action {
        Action::Inspect(index) => Some(index),
        _ => None,
    });
    Position { routine: routine.id, point: (block, index.unwrap_or(0)) }
}

impl<'a> Moment<'a> {
    /// Returns the program.
    pub fn module(&self) -> &'a Module {
        self.worker.launch.module
    }

    /// Returns the index space.
    pub fn range(&self) -> NdRange {
        self.worker.launch.grid.range
    }

    /// Returns the position of the batch in the order in which batches run.
    pub fn batch(&self) -> usize {
        self.worker.control.turn
    }

    /// Returns the number of lanes in the batch.
    pub fn lanes(&self) -> usize {
        self.worker.control.batch.lanes()
    }

    /// Lists the lanes that are about to run the instruction.
    pub fn running(&self) -> impl Iterator<Item = usize> {
        self.worker.control.mask.iter()
    }

    /// Whether a lane is about to run the instruction.
    pub fn is_running(&self, lane: usize) -> bool {
        self.worker.control.mask.range().contains(&lane) && self.worker.control.mask.contains(lane)
    }

    /// Returns a lane's global id.
    pub fn global_id(&self, lane: usize) -> [usize; 3] {
        self.worker.global_id(lane)
    }

    /// Returns the position of the instruction.
    pub fn position(&self) -> Position {
        position_before(self.frame.routine, self.frame.block, self.frame.step)
    }

    /// Returns the number of calls that the running lanes are within.
    pub fn depth(&self) -> usize {
        self.worker.control.callers.len()
    }

    /// Returns where a lane is in each of its calls, the innermost first. It is empty if the lane has left the kernel,
    /// or if its sub-group is waiting for its turn.
    pub fn stack(&self, lane: usize) -> Vec<Position> {
        let has = |mask: &crate::lanes::Mask| mask.range().contains(&lane) && mask.contains(lane);
        let mut stack = Vec::new();
        let frames = Vec::from_iter(self.worker.control.callers.iter().chain([self.frame]));
        for (depth, frame) in frames.iter().enumerate() {
            if let Some(block) = frame.block_awaiting(has) {
                stack.push(Position { routine: frame.routine.id, point: (block, 0) });
                break;
            }
            if !has(frames.get(depth + 1).map_or(&self.worker.control.mask, |inner| &inner.entered)) {
                break;
            }
            stack.push(position_before(frame.routine, frame.block, frame.step));
        }
        stack.reverse();
        stack
    }

    /// Returns a lane's bits in a register, and which of them are undefined. The register must belong to a named
    /// variable, or to the instruction that runs next or has just run.
    pub fn register(&self, routine: RoutineId, register: Register, lane: usize) -> (u64, u64) {
        let Some(routine) = self.worker.launch.plan.routines.iter().find(|it| it.id == routine) else { return (0, 0) };
        let target = routine.registers[register.index()];
        let (bits, uninit) = self.worker.registers[target.slot].get(lane);
        (bits & target.ty.mask(), uninit.bits & target.ty.mask())
    }

    /// Does as [`Self::register`] does, for any operand.
    pub fn operand(&self, routine: RoutineId, operand: Operand, lane: usize) -> (u64, u64) {
        match operand {
            Operand::Register(register) => self.register(routine, register, lane),
            Operand::Constant(bits) => (bits, 0),
            Operand::Address(variable) => (pointer::to_variable(variable), 0),
        }
    }

    /// Returns the object that a pointer came from.
    pub fn object(&self, pointer: u64) -> Option<&'a Object> {
        self.objects.find(pointer).map(|position| &self.objects.list[position])
    }

    /// Returns the byte that a lane finds at a pointer and whether it is defined, unless it is outside its object.
    pub fn byte(&self, pointer: u64, lane: usize) -> Option<(u8, bool)> {
        let object = self.object(pointer)?;
        let offset = usize::try_from(pointer.wrapping_sub(object.base)).ok().filter(|&offset| offset < object.size)?;
        let offset = match object.space {
            AddressSpace::Private => (offset / 4 * self.objects.lanes + lane) * 4 + offset % 4,
            _ => object.start + offset,
        };
        let (memory, mut byte) = (&self.objects.allocations[object.allocation].memory, [0]);
        memory.read(offset, &mut byte);
        Some((byte[0], memory.undefined(offset..offset + 1).next().is_none()))
    }

    /// Returns the number of defects that the launch has had so far.
    pub fn defect_count(&self) -> usize {
        self.worker.defects.count_all()
    }

    /// Returns those defects, from this position on.
    pub fn defects_from(&self, first: usize) -> Vec<Defect> {
        self.worker.defects.unfinished_from(first)
    }
}
