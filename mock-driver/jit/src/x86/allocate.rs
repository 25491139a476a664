//! Gives each register of the code one of the processor's, or else a slot in the frame, for all of its life.
//!
//! A life is one range of instructions. The lives are taken in the order in which they begin, and where too many
//! overlap, the one that is used least for its length goes to the frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::code::{Code, Op};

/// The scalar registers that may be given out. The first [`KEPT_BY_CALLS`] are those that a call leaves alone.
pub const SCALARS: [u8; 10] = [3, 12, 13, 1, 6, 7, 8, 9, 10, 11];
pub const KEPT_BY_CALLS: usize = 3;
/// How many of the first vector registers may be given out.
pub const VECTORS: usize = 13;

#[derive(Clone, Copy, Debug)]
pub enum Location {
    Register(u8),
    /// The slot with this number among those for scalars, or among those for vectors.
    Slot(u32),
}

#[derive(Clone, Copy)]
struct Life {
    register: usize,
    /// The positions of the first and the last instruction.
    first: usize,
    last: usize,
    /// The innermost loop around each of those.
    loops: [usize; 2],
    weight: f32,
}

pub struct Allocation {
    pub locations: Vec<Location>,
    /// The number of slots for scalars, and for vectors.
    pub slots: [u32; 2],
    /// For each of the scalar and the vector registers that are given out, the first and last position of each life
    /// that it holds. The latest life comes first.
    held: [Vec<Vec<(usize, usize)>>; 2],
}

impl Allocation {
    pub fn new(code: &Code) -> Self {
        let mut lives = lives(code);
        lives.sort_unstable_by_key(|life| life.first);
        let locations = vec![Location::Slot(0); code.is_vector.len()];
        let mut allocation = Self { locations, slots: [0; 2], held: Default::default() };
        for is_vector in [false, true] {
            allocation.place(lives.iter().filter(|life| code.is_vector[life.register] == is_vector), is_vector);
        }
        allocation
    }

    fn place<'a>(&mut self, lives: impl Iterator<Item = &'a Life>, is_vector: bool) {
        let mut held: Vec<Vec<&Life>> = vec![Vec::new(); if is_vector { VECTORS } else { SCALARS.len() }];
        let mut spilled = Vec::new();
        for life in lives {
            let rival =
                |lives: &Vec<&Life>| lives.last().filter(|other| other.last > life.first).map_or(-1.0, |it| it.weight);
            let weakest = held.iter_mut().min_by(|first, second| rival(first).total_cmp(&rival(second)));
            match weakest.filter(|lives| rival(lives) < life.weight) {
                Some(lives) => {
                    spilled.extend(lives.pop_if(|other| other.last > life.first));
                    lives.push(life);
                }
                None => spilled.push(life),
            }
        }
        for (index, lives) in held.iter().enumerate() {
            let number = if is_vector { index as u8 } else { SCALARS[index] };
            lives.iter().for_each(|life| self.locations[life.register] = Location::Register(number));
            self.held[usize::from(is_vector)].push(lives.iter().rev().map(|life| (life.first, life.last)).collect());
        }
        spilled.sort_unstable_by_key(|life| life.first);
        let (mut busy, slots) = (BinaryHeap::new(), &mut self.slots[usize::from(is_vector)]);
        for life in spilled {
            let is_free = busy.peek().is_some_and(|&Reverse((last, _))| last < life.first);
            let slot = if is_free {
                busy.pop().map_or(0, |Reverse((_, slot))| slot)
            } else {
                std::mem::replace(slots, *slots + 1)
            };
            busy.push(Reverse((life.last, slot)));
            self.locations[life.register] = Location::Slot(slot);
        }
    }

    /// Lists the scalar or the vector registers whose values outlast the instruction at this position, by their places
    /// in the order in which they are given out. The positions that are asked about must not go down.
    pub fn live_across(&mut self, position: usize, is_vector: bool) -> impl Iterator<Item = usize> {
        self.held[usize::from(is_vector)].iter_mut().enumerate().filter_map(move |(index, lives)| {
            while lives.pop_if(|life| life.1 <= position).is_some() {}
            lives.last().is_some_and(|life| life.0 < position).then_some(index)
        })
    }
}

fn lives(code: &Code) -> Vec<Life> {
    // Each loop has its first position, its last and the loop around it. The first stands for the whole code.
    let (mut loops, mut innermost) = (vec![(0, usize::MAX, 0)], 0);
    let (mut depth, mut coldness) = (0, 0);
    let mut lives: Vec<Option<Life>> = vec![None; code.is_vector.len()];
    for (at, instruction) in code.instructions.iter().enumerate() {
        match instruction.op {
            Op::Loop(true) => {
                loops.push((at, at, innermost));
                (innermost, depth) = (loops.len() - 1, depth + 1);
            }
            Op::Loop(false) => {
                loops[innermost].1 = at;
                (innermost, depth) = (loops[innermost].2, depth - 1);
            }
            Op::Cold(begins) => coldness += if begins { 1 } else { -1 },
            _ => {}
        }
        for register in instruction.sources().chain(instruction.to.register()) {
            let life = lives[register].get_or_insert(Life {
                register,
                first: at,
                last: at,
                loops: [innermost; 2],
                weight: 0.0,
            });
            (life.last, life.loops[1]) = (at, innermost);
            life.weight += (1 << (3 * depth.min(8))) as f32 * 0.05f32.powi(coldness);
        }
    }
    // A value that enters a loop or leaves it is needed all the way round.
    let outermost_without = |innermost: usize, position: usize| {
        let around = std::iter::successors(Some(loops[innermost]), |&(_, _, outer)| Some(loops[outer]));
        around.take_while(|&(first, last, _)| !(first..=last).contains(&position)).last()
    };
    let extended = |life: Life| {
        let first = outermost_without(life.loops[0], life.last).map_or(life.first, |(first, ..)| first);
        let last = outermost_without(life.loops[1], life.first).map_or(life.last, |(_, last, _)| last);
        // A result that nothing reads must still not land on a register that is in use after the instruction.
        Life { first, last: last.max(first + 1), weight: life.weight / (last - first + 8) as f32, ..life }
    };
    lives.into_iter().flatten().map(extended).collect()
}
