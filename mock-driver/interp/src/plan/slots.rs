//! Gives each of the IR's registers a slot in the register file. Registers whose lives do not overlap share a slot,
//! which keeps the file small enough for the cache.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clrig_compiler::ir::{Operand, Register, Routine};

use super::flow::Loops;
use super::{Slot, Target};

/// A block, and an instruction's position in it. The block's exit has the position after its last instruction.
pub(super) type Point = (usize, usize);

/// The first and the last point at which a register holds a value that some lane may need.
#[derive(Clone, Copy)]
struct Life {
    first: Point,
    last: Point,
}

impl Life {
    fn whole(routine: &Routine) -> Self {
        Self { first: (0, 0), last: (routine.blocks.len(), 0) }
    }
}

/// Lists the parameters that a routine never writes.
pub(super) fn constant_parameters(routine: &Routine) -> Vec<Register> {
    let mut written = vec![false; routine.registers.len()];
    let instructions = routine.blocks.iter().flat_map(|block| &block.instructions);
    instructions.flat_map(|instruction| &instruction.results).for_each(|result| written[result.index()] = true);
    routine.parameters.iter().copied().filter(|parameter| !written[parameter.index()]).collect()
}

/// The slots and the lives of one routine's registers.
pub(super) struct Slots {
    lives: Vec<Option<Life>>,
    targets: Vec<Target>,
}

impl Slots {
    /// Assigns slots from `next` upwards. The `kept` registers keep theirs from the routine's start to its end.
    pub fn assign(routine: &Routine, loops: Option<&Loops>, kept: &[Register], next: &mut Slot) -> Self {
        let mut lives = lives(routine, loops);
        kept.iter().for_each(|register| lives[register.index()] = Some(Life::whole(routine)));
        let mut targets: Vec<_> = routine.registers.iter().map(|&ty| Target { slot: 0, live_to: 0, ty }).collect();
        let mut order = Vec::with_capacity(lives.len());
        order.extend(lives.iter().enumerate().filter_map(|(index, life)| Some(((*life)?, index))));
        order.sort_unstable_by_key(|&(life, index)| (life.first, index));
        let (mut busy, mut free) = (BinaryHeap::new(), Vec::new());
        for (life, index) in order {
            while let Some(&Reverse((last, slot))) = busy.peek()
                && last < life.first
            {
                busy.pop();
                free.push(slot);
            }
            let slot = free.pop().unwrap_or_else(|| std::mem::replace(next, *next + 1));
            busy.push(Reverse((life.last, slot)));
            (targets[index].slot, targets[index].live_to) = (slot, life.last.0 as u32);
        }
        Self { lives, targets }
    }

    pub fn into_targets(self) -> Vec<Target> {
        self.targets
    }

    pub fn target(&self, register: Register) -> Target {
        self.targets[register.index()]
    }

    /// Whether a register holds a value from before this point, which some lane may still read.
    pub fn is_live(&self, register: Register, point: Point) -> bool {
        self.lives[register.index()].is_some_and(|life| life.first < point && point <= life.last)
    }

    /// Whether a register lives within one block, and no lane reads it after this point.
    pub fn dies_at(&self, register: Register, point: Point) -> bool {
        self.lives[register.index()].is_some_and(|life| life.last == point && life.first.0 == point.0)
    }
}

fn lives(routine: &Routine, loops: Option<&Loops>) -> Vec<Option<Life>> {
    let mut lives: Vec<Option<Life>> = vec![None; routine.registers.len()];
    let mut touch = |register: &Register, point| {
        lives[register.index()].get_or_insert(Life { first: point, last: point }).last = point;
    };
    // Parameters are written before the first block, which may be the head of a loop.
    routine.parameters.iter().for_each(|parameter| touch(parameter, (0, 0)));
    for (at, block) in routine.blocks.iter().enumerate() {
        for (position, instruction) in block.instructions.iter().enumerate() {
            registers(&instruction.arguments).chain(&instruction.results).for_each(|used| touch(used, (at, position)));
        }
        registers(block.exit.operands()).for_each(|used| touch(used, (at, block.instructions.len())));
    }
    let whole = Life::whole(routine);
    for life in lives.iter_mut().flatten().filter(|life| life.first.0 != life.last.0) {
        *life = loops.map_or(whole, |loops| over_loops(*life, loops));
    }
    for parameter in &routine.parameters {
        let life = &mut lives[parameter.index()];
        *life = life.map(|life| match loops {
            Some(loops) if loops.around(0).next().is_none() => life,
            _ => whole,
        });
    }
    lives
}

/// Extends a life over each loop that it enters or leaves, since the value is needed all the way round such a loop.
fn over_loops(life: Life, loops: &Loops) -> Life {
    let entered = loops.around(life.last.0).take_while(|blocks| !blocks.contains(&life.first.0)).last();
    let left = loops.around(life.first.0).take_while(|blocks| !blocks.contains(&life.last.0)).last();
    Life {
        first: left.map_or(life.first, |blocks| (*blocks.start(), 0)),
        last: entered.map_or(life.last, |blocks| (*blocks.end(), usize::MAX)),
    }
}

pub(super) fn registers(operands: &[Operand]) -> impl Iterator<Item = &Register> {
    operands.iter().filter_map(|operand| match operand {
        Operand::Register(register) => Some(register),
        _ => None,
    })
}
