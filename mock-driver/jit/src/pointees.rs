//! Finds the objects that each pointer may lead to.
//!
//! The answer need not be complete. Every access is checked against the objects that were found for it, so a pointer
//! that leads anywhere else makes the code give up.

use clrig_compiler::ir::{BinaryOp, Op, Operand};
use clrig_interp::tier::{object_number, to_variable};
use rustc_hash::FxHashMap;

use crate::context::Objects;
use crate::flat::Flat;
use crate::variant::Variant;

/// The passes over the code after which the search ends, and the most objects that it keeps for one pointer.
const MOST_PASSES: usize = 8;
const MOST_OBJECTS: usize = 32;

pub struct Pointees {
    registers: Vec<Objects>,
    /// The position of each object, by the number that its pointers carry.
    positions: FxHashMap<usize, u16>,
}

impl Pointees {
    pub fn new(flat: &Flat, variant: &Variant) -> Self {
        let numbered = variant.objects.iter().zip(0..).filter_map(|(shape, at)| Some((object_number(shape.base)?, at)));
        let mut found = Self { registers: vec![Objects::new(); flat.registers.len()], positions: numbered.collect() };
        for (parameter, bits) in flat.parameters.iter().zip(&variant.parameters) {
            found.registers[parameter.index()] = found.of_pointer(bits.unwrap_or(0));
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
