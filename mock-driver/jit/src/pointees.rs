//! Finds the objects that each pointer may lead to, and how it is aligned.
//!
//! The answer need not be complete. Every access is checked against what was found for it, so a pointer that leads
//! anywhere else makes the code give up.

use clrig_compiler::ir::{BinaryOp, Instruction, Op, Operand};
use clrig_interp::tier::{object_number, to_variable};
use rustc_hash::FxHashMap;

use crate::context::Objects;
use crate::flat::Flat;
use crate::variant::{LARGEST_GRANULE, Variant};

/// The passes over the code after which the search ends, and the most objects that it keeps for one pointer.
const MOST_PASSES: usize = 8;
const MOST_OBJECTS: usize = 32;
/// No alignment beyond that of the largest granule is of use.
const MOST_ZEROS: u32 = LARGEST_GRANULE;

pub struct Pointees {
    registers: Vec<Objects>,
    /// How many of the lowest bits of each register are always 0.
    zeros: Vec<u32>,
    /// The position of each object, by the number that its pointers carry.
    positions: FxHashMap<usize, u16>,
}

impl Pointees {
    pub fn new(flat: &Flat, variant: &Variant) -> Self {
        let numbered = variant.objects.iter().zip(0..).filter_map(|(shape, at)| Some((object_number(shape.base)?, at)));
        let (registers, zeros) = (vec![Objects::new(); flat.registers.len()], vec![MOST_ZEROS; flat.registers.len()]);
        let mut found = Self { registers, zeros, positions: numbered.collect() };
        for (parameter, bits) in flat.parameters.iter().zip(&variant.parameters) {
            found.registers[parameter.index()] = found.of_pointer(bits.unwrap_or(0));
            found.zeros[parameter.index()] = bits.map_or(0, |bits| bits.trailing_zeros().min(MOST_ZEROS));
        }
        if !(0..MOST_PASSES).any(|_| found.lower_zeros(flat)) {
            found.zeros.fill(0);
        }
        // All the pointers that are put in memory are taken to be in one place.
        let mut stored = Objects::new();
        for _ in 0..MOST_PASSES {
            let mut has_grown = false;
            for instruction in flat.blocks.iter().flat_map(|block| &block.instructions) {
                let (arguments, mut sources) = (&instruction.arguments[..], Objects::new());
                let passed_on = match instruction.op {
                    Op::Store { element, .. } if element.size() == 8 => {
                        arguments[1..].iter().for_each(|&value| has_grown |= include(&mut stored, &found.of(value)));
                        continue;
                    }
                    Op::Load { element, .. } if element.size() == 8 && !element.is_float() => {
                        sources = stored.clone();
                        &[]
                    }
                    Op::Offset { .. } | Op::Binary(BinaryOp::Subtract, _) => &arguments[..1],
                    Op::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, _) => arguments,
                    Op::Move | Op::Select | Op::Convert { .. } => arguments,
                    _ => continue,
                };
                passed_on.iter().for_each(|&operand| _ = include(&mut sources, &found.of(operand)));
                for result in instruction.results.iter().filter(|result| flat.registers[result.index()].size() == 8) {
                    has_grown |= include(&mut found.registers[result.index()], &sources);
                }
            }
            if !has_grown {
                break;
            }
        }
        found
    }

    pub fn of(&self, operand: Operand) -> Objects {
        match operand {
            Operand::Register(register) => self.registers[register.index()].clone(),
            Operand::Address(variable) => self.of_pointer(to_variable(variable)),
            Operand::Constant(_) => Objects::new(),
        }
    }

    /// Returns the alignment of an access, which may be more than the kernel states, as it often is for `vload4`.
    pub fn alignment(&self, pointer: Operand, size: u64, stated: u32) -> u32 {
        stated.max(1 << self.zeros_of(pointer).min(size.trailing_zeros()))
    }

    /// Makes one pass over the code, and returns true if that has changed nothing.
    fn lower_zeros(&mut self, flat: &Flat) -> bool {
        let mut is_settled = true;
        for Instruction { op, arguments, results, .. } in flat.blocks.iter().flat_map(|block| &block.instructions) {
            let of = |at: usize| self.zeros_of(arguments[at]);
            let zeros = match *op {
                Op::Offset { scale, .. } => of(0).min(of(1) + scale.trailing_zeros()),
                Op::Binary(BinaryOp::Add | BinaryOp::Subtract, ty) if !ty.is_float() => of(0).min(of(1)),
                Op::Binary(BinaryOp::Multiply, ty) if !ty.is_float() => of(0) + of(1),
                Op::Convert { from, to, saturate: false, .. } if !from.is_float() && !to.is_float() => of(0),
                Op::Move => (0..arguments.len()).map(of).min().unwrap_or(0),
                _ => 0,
            };
            for result in results {
                let known = &mut self.zeros[result.index()];
                is_settled &= zeros >= *known;
                *known = zeros.min(*known);
            }
        }
        is_settled
    }

    fn zeros_of(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Register(register) => self.zeros[register.index()],
            Operand::Constant(bits) => bits.trailing_zeros().min(MOST_ZEROS),
            Operand::Address(_) => 0,
        }
    }

    fn of_pointer(&self, pointer: u64) -> Objects {
        object_number(pointer).and_then(|number| self.positions.get(&number).copied()).into_iter().collect()
    }
}

/// Adds objects to a set, and returns true if any was new.
fn include(set: &mut Objects, more: &[u16]) -> bool {
    let before = set.len();
    for &object in more {
        if let (Err(at), ..MOST_OBJECTS) = (set.binary_search(&object), set.len()) {
            set.insert(at, object);
        }
    }
    set.len() > before
}
