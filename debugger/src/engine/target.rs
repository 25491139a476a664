//! The bytes or registers that an expression stands for, and the instructions that touch them.

use std::ops::Range;

use clrig_compiler::ir::{AddressSpace, AtomicOp, Instruction, Op, Operand, Register, RoutineId};
use clrig_interp::inspect::Moment;
use clrig_interp::{Object, Subject};
use clrig_mock::probe::MemorySpace;

use super::survey::Launched;

/// The most elements of an asynchronous copy that are looked at one by one.
const MOST_COPIED: u64 = 1 << 20;

/// Something that can be written: some bytes of memory, or one work-item's variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(pub(super) Storage);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Bytes(Area, Range<usize>),
    Registers(Owner, RoutineId, Vec<Register>),
}

/// A batch of a launch, or one of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Owner {
    pub launch: usize,
    pub batch: usize,
    pub lane: Option<usize>,
}

/// What the offsets of some bytes are counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Area {
    /// Memory that the host has allocated, which outlasts a launch.
    Allocated(MemorySpace),
    /// A variable at the scope of the program that has this position, by its address.
    Program(usize, u64),
    /// Local or private memory, by its address.
    Temporary(Owner, u64),
}

/// An access that an instruction is about to make.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub lane: usize,
    pub writes: bool,
    /// A pointer to the target's first byte, unless the target is in registers.
    pub pointer: Option<u64>,
}

/// A moment, with the launch that it is in.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub moment: &'a Moment<'a>,
    pub launch: usize,
    pub launched: &'a Launched,
}

impl Target {
    /// Whether a launch could write the target.
    pub(super) fn is_reached_by(&self, launch: usize, launched: &Launched) -> bool {
        match self.0 {
            Storage::Bytes(Area::Allocated(space), _) => launched.places.iter().any(|place| place.0 == space),
            Storage::Bytes(Area::Program(program, _), _) => launched.program == program,
            Storage::Bytes(Area::Temporary(owner, _), _) | Storage::Registers(owner, ..) => owner.launch == launch,
        }
    }
}

/// Whether an instruction only declares a variable, which leaves it without a value.
pub(super) fn is_declaration(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Undefined(_) | Op::Declare(_))
}

impl Scene<'_> {
    pub fn instruction(&self) -> Option<&Instruction> {
        self.moment.position().instruction(self.moment.module())
    }

    pub fn owner(&self, lane: Option<usize>) -> Owner {
        Owner { launch: self.launch, batch: self.moment.batch(), lane }
    }

    /// Returns the bytes that a lane finds at an offset in an object.
    pub fn bytes(&self, object: &Object, offset: usize, size: usize, lane: usize) -> Target {
        let (area, start) = match (self.launched.places.get(object.allocation), object.space, object.subject) {
            (Some(&(space, base)), ..) => (Area::Allocated(space), base + object.start),
            (_, AddressSpace::Private, _) => (Area::Temporary(self.owner(Some(lane)), object.base), 0),
            (_, AddressSpace::Global | AddressSpace::Constant, Subject::Variable(_)) => {
                (Area::Program(self.launched.program, object.base), 0)
            }
            _ => (Area::Temporary(self.owner(None), object.base), 0),
        };
        Target(Storage::Bytes(area, start + offset..start + offset + size))
    }

    /// Returns the bytes at a pointer, unless some are outside its object.
    pub fn bytes_at(&self, pointer: u64, size: usize, lane: usize) -> Option<Target> {
        let object = self.moment.object(pointer)?;
        let offset = usize::try_from(pointer.wrapping_sub(object.base)).ok()?;
        (offset.checked_add(size)? <= object.size).then(|| self.bytes(object, offset, size, lane))
    }

    /// Tells of each access that the instruction makes in a lane: its pointer, its size and whether it writes.
    pub fn accesses(&self, instruction: &Instruction, lane: usize, mut tell: impl FnMut(u64, usize, bool)) {
        let routine = self.moment.position().routine;
        let operand = |operand| self.moment.operand(routine, operand, lane).0;
        let argument = |index: usize| operand(instruction.arguments[index]);
        match instruction.op {
            Op::Load { element, .. } => tell(argument(0), element.size() * instruction.results.len(), false),
            Op::Store { element, .. } => tell(argument(0), element.size() * (instruction.arguments.len() - 1), true),
            Op::Zero { size, .. } => tell(argument(0), size as usize, true),
            Op::Atomic(op, element) => tell(argument(0), element.size(), op != AtomicOp::Load),
            Op::Copy { size, .. } => {
                tell(argument(0), size as usize, true);
                tell(argument(1), size as usize, false);
            }
            Op::Declare(variable) => {
                let size = self.moment.module().variables[variable.index()].size;
                tell(operand(Operand::Address(variable)), size as usize, true);
            }
            // The whole group makes one copy, which is put down to its first work-item.
            Op::AsyncCopy { size } if self.moment.running().next() == Some(lane) => {
                for (index, side) in (0..argument(2).min(MOST_COPIED)).flat_map(|index| [(index, 0), (index, 1)]) {
                    let offset = (index * u64::from(size)).wrapping_mul(argument(3 + side));
                    tell(argument(side).wrapping_add(offset), size as usize, side == 0);
                }
            }
            _ => {}
        }
    }

    /// Lists the accesses to a target that the instruction is about to make, in the order of their lanes.
    pub fn touches(&self, target: &Target) -> Vec<Touch> {
        let mut touches = Vec::new();
        let Some(instruction) = self.instruction() else { return touches };
        match &target.0 {
            Storage::Registers(owner, routine, registers) => {
                let is_written = *routine == self.moment.position().routine
                    && *owner == self.owner(owner.lane)
                    && instruction.results.iter().any(|result| registers.contains(result));
                let lane = owner.lane.filter(|&lane| is_written && self.moment.is_running(lane));
                touches.extend(lane.map(|lane| Touch { lane, writes: true, pointer: None }));
            }
            Storage::Bytes(area, bytes) if accesses_memory(&instruction.op) => {
                for lane in self.moment.running() {
                    self.accesses(instruction, lane, |pointer, size, writes| {
                        if let Some(Target(Storage::Bytes(other, touched))) = self.bytes_at(pointer, size, lane)
                            && (other == *area && touched.start < bytes.end && bytes.start < touched.end)
                        {
                            let pointer = pointer.wrapping_add(bytes.start as u64).wrapping_sub(touched.start as u64);
                            touches.push(Touch { lane, writes, pointer: Some(pointer) });
                        }
                    });
                }
            }
            Storage::Bytes(..) => {}
        }
        touches
    }

    /// Returns the write to a target that the instruction is about to make. Of several lanes, the last one's lasts.
    pub fn write(&self, target: &Target) -> Option<Touch> {
        self.touches(target).into_iter().rfind(|touch| touch.writes)
    }
}

fn accesses_memory(op: &Op) -> bool {
    use Op::{AsyncCopy, Atomic, Copy, Declare, Load, Store, Zero};
    matches!(op, Load { .. } | Store { .. } | Zero { .. } | Atomic(..) | Copy { .. } | Declare(_) | AsyncCopy { .. })
}
