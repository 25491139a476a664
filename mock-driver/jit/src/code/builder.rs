//! Appends instructions. It works out those whose operands are constants, and does not repeat one within a run of code
//! that has no label.

use rustc_hash::FxHashMap;

use super::Operand::{Number, Splat};
use super::vex::{self, Form, Vex};
use super::{ALL, Condition, GIVE_UP, Instruction, Label, Op, Operand, Overlap, ScalarOp, ZEROS};
use crate::context::Row;

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// For each register, whether it is a vector.
    pub is_vector: Vec<bool>,
    pub tables: Vec<Row>,
    pub labels: u32,
    /// The labels below this one are those of the kernel's blocks.
    first_own_label: u32,
    positions: FxHashMap<Row, u32>,
    known: FxHashMap<(Op, [Operand; 3]), Operand>,
}

fn padded(from: &[Operand]) -> [Operand; 3] {
    std::array::from_fn(|index| from.get(index).copied().unwrap_or(Operand::None))
}

impl Code {
    /// Drops all instructions, and all registers and labels but the first few. The tables stay.
    pub fn restart(&mut self, registers: usize, labels: u32) {
        self.instructions.clear();
        self.is_vector.truncate(registers);
        self.known.clear();
        (self.labels, self.first_own_label) = (labels, labels);
    }

    /// Whether a jump to this label goes to another block of the kernel.
    pub(super) fn is_exit(&self, label: Label) -> bool {
        label != GIVE_UP && label.0 < self.first_own_label
    }

    pub fn register(&mut self, is_vector: bool) -> Operand {
        self.is_vector.push(is_vector);
        Operand::Register(self.is_vector.len() as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn table(&mut self, row: Row) -> Operand {
        if row == [row[0]; _] {
            return Splat(row[0]);
        }
        Operand::Table(*self.positions.entry(row).or_insert_with(|| {
            self.tables.push(row);
            self.tables.len() as u32 - 1
        }))
    }

    /// Appends an instruction that has no result.
    pub fn effect(&mut self, op: Op, from: &[Operand]) {
        if matches!(op, Op::Label(_) | Op::Meet) && !self.known.is_empty() {
            // Clearing takes time in proportion to the capacity.
            self.known.clear();
            self.known.shrink_to(64);
        }
        self.instructions.push(Instruction { op, to: Operand::None, from: padded(from) });
    }

    /// Appends an instruction whose result may differ each time, such as a load.
    pub fn fresh(&mut self, op: Op, is_vector: bool, from: &[Operand]) -> Operand {
        let to = self.register(is_vector);
        self.instructions.push(Instruction { op, to, from: padded(from) });
        to
    }

    /// Appends an instruction whose result depends on its operands alone.
    pub fn pure(&mut self, op: Op, is_vector: bool, from: &[Operand]) -> Operand {
        let key = (op, padded(from));
        self.known.get(&key).copied().unwrap_or_else(|| {
            let to = self.fresh(op, is_vector, from);
            self.known.insert(key, to);
            to
        })
    }

    pub fn assign(&mut self, to: Operand, from: Operand) {
        if to != from {
            self.instructions.push(Instruction { op: Op::Move, to, from: padded(&[from]) });
        }
    }

    pub fn bind(&mut self, label: Label) {
        self.effect(Op::Label(label), &[]);
    }

    pub fn jump(&mut self, label: Label) {
        self.effect(Op::Jump(label), &[]);
    }

    pub fn jump_if(&mut self, condition: Condition, is_wide: bool, x: Operand, y: Operand, label: Label) {
        self.effect(Op::JumpIf(condition, is_wide, label), &[x, y]);
    }

    /// Jumps if `lanes` has its sign bit in some lane of the mask, which must not be empty if `lanes` is a constant.
    pub fn jump_if_any(&mut self, lanes: Operand, mask: Operand, label: Label) {
        match lanes {
            Splat(..0x8000_0000) => {}
            _ => self.effect(Op::JumpIfLanes(Overlap::Some, label), &[lanes, if mask == ALL { lanes } else { mask }]),
        }
    }

    /// Jumps unless `lanes` has every bit that the mask has.
    pub fn jump_unless_all(&mut self, lanes: Operand, mask: Operand, label: Label) {
        if lanes != ALL {
            self.effect(Op::JumpIfLanes(Overlap::Lacking, label), &[lanes, mask]);
        }
    }

    /// Begins code that seldom runs, at this label. After [`Self::end_cold`], it joins the code that comes next.
    pub fn begin_cold(&mut self, label: Label) {
        self.effect(Op::Cold(true), &[]);
        self.bind(label);
    }

    pub fn end_cold(&mut self) {
        let join = self.label();
        self.jump(join);
        self.effect(Op::Cold(false), &[]);
        self.bind(join);
    }

    pub fn scalar(&mut self, op: ScalarOp, is_wide: bool, x: Operand, y: Operand) -> Operand {
        use ScalarOp::{Add, And, Multiply, Or, ShiftLeft, ShiftRight, ShiftSign, Subtract, Xor};
        let mask = if is_wide { u64::MAX } else { u32::MAX.into() };
        match (op, x, y) {
            (Add, Number(x), Number(y)) => Number(x.wrapping_add(y) & mask),
            (Multiply, Number(x), Number(y)) => Number(x.wrapping_mul(y) & mask),
            (Add | Multiply | And | Or | Xor, Number(_), _) if !matches!(y, Number(_)) => {
                self.scalar(op, is_wide, y, x)
            }
            (Multiply | And, _, Number(0)) => y,
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight | ShiftSign, _, Number(0)) => x,
            (Multiply, _, Number(factor)) if factor.is_power_of_two() => {
                self.scalar(ShiftLeft, is_wide, x, Number(factor.ilog2().into()))
            }
            _ => self.pure(Op::Scalar(op, is_wide), false, &[x, y]),
        }
    }

    pub fn unary(&mut self, op: Vex, x: Operand) -> Operand {
        self.pure(Op::Vector(op), true, &[x])
    }

    /// Notes that an operation on `x` would give the same as a register holds already.
    pub fn equate(&mut self, op: Vex, x: Operand, result: Operand) {
        self.known.insert((Op::Vector(op), padded(&[x])), result);
    }

    pub fn vector(&mut self, op: Vex, x: Operand, y: Operand) -> Operand {
        use vex::{ADD, AND, AND_NOT, EQUAL, MULTIPLY, OR, SHIFT_LEFT, SHIFT_RIGHT, SHIFT_SIGN, SUBTRACT, XOR};
        if let (Splat(x), Splat(y)) = (x, y)
            && let Some(word) = folded(op, x, y)
        {
            return Splat(word);
        }
        let by_constant =
            |extension, count: u32| Vex::new(1, 1, 0x72, Form::Shift(extension)).with(count.min(32) as u8);
        match (op, x, y) {
            (ADD | MULTIPLY | AND | OR | XOR | EQUAL, Splat(_), _) => self.vector(op, y, x),
            (ADD | SUBTRACT | OR | XOR | SHIFT_LEFT | SHIFT_RIGHT | SHIFT_SIGN, _, ZEROS) | (AND, _, ALL) => x,
            (MULTIPLY | AND | AND_NOT, _, ZEROS) | (AND_NOT, ALL, _) | (SHIFT_LEFT | SHIFT_RIGHT, _, Splat(32..)) => {
                ZEROS
            }
            (SHIFT_LEFT | SHIFT_RIGHT | SHIFT_SIGN, ZEROS, _) => ZEROS,
            (AND_NOT, ZEROS, _) | (OR, _, ALL) => y,
            (EQUAL, ..) if x == y => ALL,
            (MULTIPLY, _, Splat(factor)) if factor.is_power_of_two() => {
                self.vector(SHIFT_LEFT, x, Splat(factor.ilog2()))
            }
            (SHIFT_LEFT, _, Splat(count)) => self.unary(by_constant(6, count), x),
            (SHIFT_RIGHT, _, Splat(count)) => self.unary(by_constant(2, count), x),
            (SHIFT_SIGN, _, Splat(count)) => self.unary(by_constant(4, count), x),
            _ => self.pure(Op::Vector(op), true, &[x, y]),
        }
    }

    pub fn not(&mut self, lanes: Operand) -> Operand {
        self.vector(vex::XOR, lanes, ALL)
    }

    /// Gives `then` in the lanes where the mask has its sign bit, and `otherwise` in the rest.
    pub fn blend(&mut self, mask: Operand, then: Operand, otherwise: Operand) -> Operand {
        match mask {
            ALL => then,
            _ if mask == ZEROS || then == otherwise => otherwise,
            _ => self.pure(Op::Vector(vex::BLEND), true, &[otherwise, then, mask]),
        }
    }

    /// Repeats the low word of a scalar in each lane.
    pub fn repeat(&mut self, scalar: Operand) -> Operand {
        if let Number(number) = scalar { Splat(number as u32) } else { self.pure(Op::Repeat(false), true, &[scalar]) }
    }
}

fn folded(op: Vex, x: u32, y: u32) -> Option<u32> {
    Some(match op {
        vex::ADD => x.wrapping_add(y),
        vex::SUBTRACT => x.wrapping_sub(y),
        vex::MULTIPLY => x.wrapping_mul(y),
        vex::AND => x & y,
        vex::AND_NOT => !x & y,
        vex::OR => x | y,
        vex::XOR => x ^ y,
        vex::EQUAL => u32::from(x == y).wrapping_neg(),
        vex::GREATER => u32::from(x.cast_signed() > y.cast_signed()).wrapping_neg(),
        vex::SHIFT_LEFT => x.unbounded_shl(y),
        vex::SHIFT_RIGHT => x.unbounded_shr(y),
        vex::SHIFT_SIGN => (x.cast_signed() >> y.min(31)).cast_unsigned(),
        _ => return None,
    })
}
