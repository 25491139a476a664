//! Chooses the machine instructions for each instruction of the code.
//!
//! The result is a function that takes the address of a context, runs one team, and returns 0 if it gave up. A gang's
//! *frame* has its private variables from the frame pointer upwards. Below them are the places where registers are
//! saved at a call or a barrier, and then the slots of the registers that live in memory.

use smallvec::SmallVec;

use super::allocate::{Allocation, KEPT_BY_CALLS, Location, SCALARS, VECTORS};
use super::encode::{Encoder, Place};
use crate::code::vex::{self, Form, Vex};
use crate::code::{ALL, Code, Condition, GIVE_UP, Instruction, Label, Op, Operand, Overlap, ScalarOp, ZEROS};
use crate::context::{self, FUEL, ROW_BYTES};

/// The registers that are not given out: two scalars and three vectors for the use of one instruction, and those that
/// hold the frame pointer, the fuel and the context.
const RAX: u8 = 0;
const RDX: u8 = 2;
const SPARE: [u8; 3] = [13, 14, 15];
const FRAME: u8 = 5;
const TANK: u8 = 14;
const CONTEXT: u8 = 15;
const STACK: u8 = 4;
/// The registers of a function's first three arguments, and those that a function must leave as they were.
const ARGUMENTS: [u8; 3] = [7, 6, RDX];
const PRESERVED: [u8; 6] = [3, FRAME, 12, 13, TANK, CONTEXT];

const STORE: Vex = Vex::new(2, 1, 0x7F, Form::Unary);
const CLEAR_UPPER_HALVES: [u8; 3] = [0xC5, 0xF8, 0x77];
const OVERFLOW: u8 = 0;
const SAVED_SCALAR_BYTES: u32 = 3 * ROW_BYTES;
const SAVED_BYTES: u32 = SAVED_SCALAR_BYTES + VECTORS as u32 * ROW_BYTES;

/// How a team is cut into gangs.
#[derive(Clone, Copy)]
pub struct Gangs {
    pub width: u32,
    pub private_bytes: u32,
    /// Whether a team has several gangs that wait for each other at barriers, so that each needs a frame of its own.
    pub take_turns: bool,
}

pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The size of a frame, and how much of it is below the frame pointer.
    pub frame_bytes: u32,
    pub below_pointer: u32,
}

struct Emitter<'a> {
    code: &'a Code,
    out: Encoder,
    allocation: Allocation,
    gangs: Gangs,
    frame_bytes: u32,
    /// Where a gang begins, and where the function returns.
    start: Label,
    end: Label,
}

pub fn assemble(code: &Code, gangs: Gangs) -> Assembled {
    let (mut out, allocation) = (Encoder::new(code.labels), Allocation::new(code));
    let below_pointer = (SAVED_BYTES + allocation.slots[1] * ROW_BYTES + allocation.slots[0] * 8).next_multiple_of(64);
    let (start, end, frame_bytes) = (out.label(), out.label(), below_pointer + gangs.private_bytes);
    let mut emitter = Emitter { code, out, allocation, gangs, frame_bytes, start, end };
    emitter.enter();
    let mut at = 0;
    while at < code.instructions.len() {
        at += emitter.jump(at).unwrap_or_else(|| {
            emitter.instruction(at);
            1
        });
    }
    emitter.leave();
    Assembled { bytes: emitter.out.finish(), frame_bytes, below_pointer }
}

fn field(offset: u32) -> Place {
    Place::Memory(CONTEXT, None, offset as i32)
}

fn below_frame(bytes: u32) -> Place {
    Place::Memory(FRAME, None, -(bytes as i32))
}

/// Returns an operand as the 32 bits that an instruction extends by their sign, if it is such a number.
fn immediate(operand: Operand, is_wide: bool) -> Option<i32> {
    let Operand::Number(number) = operand else { return None };
    if is_wide { i32::try_from(number.cast_signed()).ok() } else { Some(number as i32) }
}

impl Emitter<'_> {
    fn enter(&mut self) {
        PRESERVED.iter().for_each(|&register| self.out.bytes(&[0x40 | register >> 3, 0x50 | register & 7]));
        self.arithmetic(5, true, Place::Register(STACK), 8);
        self.load(CONTEXT, Place::Register(ARGUMENTS[0]));
        self.set(TANK, Operand::Number(FUEL));
        self.begin_period(self.start);
    }

    fn leave(&mut self) {
        self.out.bind(GIVE_UP);
        self.set(RAX, Operand::Number(0));
        self.out.bind(self.end);
        self.arithmetic(0, true, Place::Register(STACK), 8);
        PRESERVED.iter().rev().for_each(|&register| self.out.bytes(&[0x40 | register >> 3, 0x58 | register & 7]));
        self.out.bytes(&CLEAR_UPPER_HALVES);
        self.out.bytes(&[0xC3]);
    }

    /// Sets the first gang running at a label, which is bound here, and which the other gangs will start from too.
    fn begin_period(&mut self, label: Label) {
        self.out.scalar(true, &[0xC7], 0, field(context::INDEX), &[0; 4]);
        self.load(FRAME, field(context::FRAMES));
        self.out.scalar(true, &[0x8D], RAX, Place::At(label), &[]);
        self.store(field(context::RESUME), RAX);
        self.out.bind(label);
    }

    /// Goes on with the next gang, or falls through if this was the last.
    fn next_gang(&mut self) {
        self.load(RAX, field(context::INDEX));
        self.arithmetic(0, true, Place::Register(RAX), self.gangs.width as i32);
        self.store(field(context::INDEX), RAX);
        self.out.scalar(true, &[0x3B], RAX, field(context::ITEMS), &[]);
        if !self.gangs.take_turns {
            return self.out.jump(Some(Condition::Below as u8), self.start);
        }
        let last = self.out.label();
        self.out.jump(Some(Condition::NotBelow as u8), last);
        self.arithmetic(0, true, Place::Register(FRAME), self.frame_bytes as i32);
        self.out.scalar(false, &[0xFF], 4, field(context::RESUME), &[]);
        self.out.bind(last);
    }

    fn is_vector(&self, operand: Operand) -> bool {
        operand.register().is_some_and(|register| self.code.is_vector[register])
    }

    fn place(&mut self, operand: Operand) -> Place {
        match operand {
            Operand::Register(register) => match self.allocation.locations[register as usize] {
                Location::Register(number) => Place::Register(number),
                Location::Slot(slot) if self.is_vector(operand) => below_frame(SAVED_BYTES + (slot + 1) * ROW_BYTES),
                Location::Slot(slot) => {
                    below_frame(SAVED_BYTES + self.allocation.slots[1] * ROW_BYTES + (slot + 1) * 8)
                }
            },
            Operand::Number(number) => self.out.constant([number as u32, (number >> 32) as u32, 0, 0, 0, 0, 0, 0]),
            Operand::Splat(word) => self.out.constant([word; _]),
            Operand::Table(position) => self.out.constant(self.code.tables[position as usize]),
            Operand::Field(offset) => field(offset),
            Operand::Context => Place::Register(CONTEXT),
            Operand::Frame => Place::Register(FRAME),
            Operand::None => unreachable!("an instruction has each operand that it reads"),
        }
    }

    /// Returns the processor's register that holds an operand, if one does.
    fn held_in(&self, operand: Operand) -> Option<u8> {
        match (operand, operand.register().map(|register| self.allocation.locations[register])) {
            (_, Some(Location::Register(number))) => Some(number),
            (Operand::Context, _) => Some(CONTEXT),
            (Operand::Frame, _) => Some(FRAME),
            _ => None,
        }
    }

    fn load(&mut self, register: u8, place: Place) {
        if place != Place::Register(register) {
            self.out.scalar(true, &[0x8B], register, place, &[]);
        }
    }

    fn store(&mut self, place: Place, register: u8) {
        if place != Place::Register(register) {
            self.out.scalar(true, &[0x89], register, place, &[]);
        }
    }

    /// Puts a scalar in a register, and leaves the flags alone.
    fn set(&mut self, register: u8, operand: Operand) {
        match operand {
            Operand::Number(number @ ..=0xFFFF_FFFF) => {
                self.out.scalar(false, &[0xC7], 0, Place::Register(register), &(number as u32).to_le_bytes());
            }
            _ => {
                let place = self.place(operand);
                self.load(register, place);
            }
        }
    }

    /// Returns a register that holds a scalar, which is the `spare` one unless another does already.
    fn scalar_in(&mut self, operand: Operand, spare: u8) -> u8 {
        self.held_in(operand).unwrap_or_else(|| {
            self.set(spare, operand);
            spare
        })
    }

    fn set_vector(&mut self, register: u8, operand: Operand) {
        match operand {
            ZEROS => self.out.vex(vex::XOR, true, register, register, Place::Register(register)),
            ALL => self.out.vex(vex::EQUAL, true, register, register, Place::Register(register)),
            _ if self.held_in(operand) == Some(register) => {}
            _ => {
                let place = self.place(operand);
                self.out.vex(vex::LOAD, true, register, 0, place);
            }
        }
    }

    fn vector_in(&mut self, operand: Operand, spare: u8) -> u8 {
        self.held_in(operand).unwrap_or_else(|| {
            self.set_vector(spare, operand);
            spare
        })
    }

    /// Returns the address that two operands and a constant add up to. It may use `rax`.
    fn address(&mut self, base: Operand, index: Operand, offset: i32) -> Place {
        let constant = if index == Operand::None { Some(0) } else { immediate(index, true) };
        if let Some(offset) = constant.and_then(|constant| offset.checked_add(constant)) {
            return Place::Memory(self.scalar_in(base, RAX), None, offset);
        }
        if let Some(index) = self.held_in(index) {
            return Place::Memory(self.scalar_in(base, RAX), Some(index), offset);
        }
        self.set(RAX, index);
        let base = self.place(base);
        self.out.scalar(true, &[0x03], RAX, base, &[]);
        Place::Memory(RAX, None, offset)
    }

    /// Writes one of the eight classic operations, such as `add` (0), `sub` (5) or `cmp` (7), with a constant.
    fn arithmetic(&mut self, which: u8, is_wide: bool, place: Place, constant: i32) {
        match i8::try_from(constant) {
            Ok(small) => self.out.scalar(is_wide, &[0x83], which, place, &small.to_le_bytes()),
            Err(_) => self.out.scalar(is_wide, &[0x81], which, place, &constant.to_le_bytes()),
        }
    }

    /// Does the same with any operand.
    fn combine(&mut self, which: u8, is_wide: bool, register: u8, operand: Operand) {
        match immediate(operand, is_wide) {
            Some(constant) => self.arithmetic(which, is_wide, Place::Register(register), constant),
            None => {
                let place = self.place(operand);
                self.out.scalar(is_wide, &[which << 3 | 3], register, place, &[]);
            }
        }
    }

    fn compare(&mut self, is_wide: bool, x: Operand, y: Operand) {
        let register = self.scalar_in(x, RAX);
        self.combine(7, is_wide, register, y);
    }

    /// Writes the instruction at this position if it is a jump, and returns how many instructions that has dealt with.
    fn jump(&mut self, at: usize) -> Option<usize> {
        let instructions = &self.code.instructions;
        let comes_next = |at: usize, label| {
            let marks = instructions[at..].iter().take_while(|next| matches!(next.op, Op::Label(_) | Op::Loop(_)));
            marks.into_iter().any(|next| next.op == Op::Label(label))
        };
        let Instruction { op, from: [x, y, _], .. } = instructions[at];
        let (condition, label) = match op {
            Op::Jump(label) => {
                if !comes_next(at + 1, label) {
                    self.out.jump(None, label);
                }
                return Some(1);
            }
            Op::JumpIf(condition, is_wide, label) => {
                self.compare(is_wide, x, y);
                (condition, label)
            }
            Op::JumpIfLanes(overlap, label) => {
                let register = self.vector_in(x, SPARE[0]);
                let place = if x == y { Place::Register(register) } else { self.place(y) };
                let (opcode, condition) = match overlap {
                    Overlap::Some => (0x0E, Condition::NotEqual),
                    Overlap::None => (0x0E, Condition::Equal),
                    Overlap::Lacking => (0x17, Condition::NotBelow),
                };
                self.out.vex(Vex::new(1, 2, opcode, Form::Unary), true, register, 0, place);
                (condition, label)
            }
            Op::Burn(label) => {
                self.combine(5, true, TANK, x);
                (Condition::Less, label)
            }
            _ => return None,
        };
        match instructions[at + 1].op {
            Op::Jump(other) if comes_next(at + 2, label) => {
                self.out.jump(Some(condition as u8 ^ 1), other);
                Some(2)
            }
            _ => {
                self.out.jump(Some(condition as u8), label);
                Some(1)
            }
        }
    }

    fn instruction(&mut self, at: usize) {
        let Instruction { op, to, from } = self.code.instructions[at];
        if to == Operand::None {
            return self.effect(at, op, from);
        }
        let place = self.place(to);
        if self.is_vector(to) {
            let register = self.vector_result(op, self.held_in(to).unwrap_or(SPARE[0]), from);
            if place != Place::Register(register) {
                self.out.vex(STORE, true, register, 0, place);
            }
        } else {
            let register = self.scalar_result(op, self.held_in(to).unwrap_or(RAX), from);
            self.store(place, register);
        }
    }

    /// Computes a scalar in the register `to` if it can, and returns the register in which it has.
    fn scalar_result(&mut self, op: Op, to: u8, [x, y, z]: [Operand; 3]) -> u8 {
        match op {
            Op::Move => return self.scalar_in(x, to),
            Op::Scalar(op, is_wide) => return self.operator(op, is_wide, false, to, x, y),
            Op::Checked(op, is_wide) => {
                let to = self.operator(op, is_wide, true, to, x, y);
                self.out.jump(Some(OVERFLOW), GIVE_UP);
                return to;
            }
            Op::Extend(size, is_signed) => {
                let place = self.place(x);
                self.extend(size, is_signed, to, place);
            }
            Op::Load(size, offset) => {
                let place = self.address(x, y, offset);
                self.extend(size, false, to, place);
            }
            Op::Set(condition, is_wide) => {
                self.compare(is_wide, x, y);
                self.out.scalar(false, &[0x0F, 0x90 | condition as u8], 0, Place::Register(RAX), &[]);
                self.extend(1, false, to, Place::Register(RAX));
            }
            Op::LowestBit => {
                let place = self.place(x);
                self.out.bytes(&[0xF3]);
                self.out.scalar(false, &[0x0F, 0xBC], to, place, &[]);
            }
            Op::Choose => {
                self.compare(true, x, Operand::Number(0));
                self.set(RAX, z);
                let place = self.place(y);
                self.out.scalar(true, &[0x0F, 0x40 | Condition::NotEqual as u8], RAX, place, &[]);
                return RAX;
            }
            Op::First(is_wide) => {
                let vector = self.vector_in(x, SPARE[0]);
                self.out.vex(
                    Vex { is_wide, ..Vex::new(1, 1, 0x7E, Form::Unary) },
                    false,
                    vector,
                    0,
                    Place::Register(to),
                );
            }
            Op::Signs | Op::CountSigns => {
                let vector = self.vector_in(x, SPARE[0]);
                self.out.vex(Vex::new(0, 1, 0x50, Form::Unary), true, to, 0, Place::Register(vector));
                if op == Op::CountSigns {
                    self.out.bytes(&[0xF3]);
                    self.out.scalar(false, &[0x0F, 0xB8], to, Place::Register(to), &[]);
                }
            }
            _ => unreachable!("{op:?} gives no scalar"),
        }
        to
    }

    fn extend(&mut self, size: u8, is_signed: bool, to: u8, place: Place) {
        let opcode: &[u8] = match (size, is_signed) {
            (1 | 2, false) => &[0x0F, 0xB5 + size],
            (1 | 2, true) => &[0x0F, 0xBD + size],
            (4, true) => &[0x63],
            _ => &[0x8B],
        };
        self.out.scalar(is_signed || size == 8, opcode, to, place, &[]);
    }

    fn operator(&mut self, op: ScalarOp, is_wide: bool, sets_flags: bool, to: u8, x: Operand, y: Operand) -> u8 {
        let which = match op {
            ScalarOp::Divide { is_signed, gives_remainder } => {
                self.set(RAX, x);
                if is_signed {
                    self.out.bytes(&[0x40 | u8::from(is_wide) << 3, 0x99])
                } else {
                    self.set(RDX, Operand::Number(0))
                }
                let place = self.place(y);
                self.out.scalar(is_wide, &[0xF7], 6 + u8::from(is_signed), place, &[]);
                return if gives_remainder { RDX } else { RAX };
            }
            ScalarOp::ShiftLeft => return self.shift((4, 1), is_wide, to, x, y),
            ScalarOp::ShiftRight => return self.shift((5, 3), is_wide, to, x, y),
            ScalarOp::ShiftSign => return self.shift((7, 2), is_wide, to, x, y),
            ScalarOp::Add if !sets_flags && self.held_in(x).is_some_and(|register| register != to) => {
                let place = self.address(x, immediate(y, is_wide).map_or(y, |it| Operand::Number(it as u64)), 0);
                self.out.scalar(is_wide, &[0x8D], to, place, &[]);
                return to;
            }
            ScalarOp::Multiply => None,
            ScalarOp::Add => Some(0),
            ScalarOp::Or => Some(1),
            ScalarOp::And => Some(4),
            ScalarOp::Subtract => Some(5),
            ScalarOp::Xor => Some(6),
        };
        let (to, x, y) = match self.held_in(y) == Some(to) && x != y {
            true if op == ScalarOp::Subtract => (RAX, x, y),
            true => (to, y, x),
            false => (to, x, y),
        };
        self.set(to, x);
        match which {
            Some(which) => self.combine(which, is_wide, to, y),
            None => {
                let place = self.place(y);
                self.out.scalar(is_wide, &[0x0F, 0xAF], to, place, &[]);
            }
        }
        to
    }

    /// Writes a shift, which has this extension of the opcode for a constant count, and this prefix for any other.
    fn shift(&mut self, (extension, prefix): (u8, u8), is_wide: bool, to: u8, x: Operand, count: Operand) -> u8 {
        if let Operand::Number(count) = count {
            self.set(to, x);
            self.out.scalar(is_wide, &[0xC1], extension, Place::Register(to), &[count as u8]);
        } else {
            let (count, place) = (self.scalar_in(count, RDX), self.place(x));
            self.out.vex(Vex { is_wide, ..Vex::new(prefix, 2, 0xF7, Form::Binary) }, false, to, count, place);
        }
        to
    }

    /// Computes a vector in the register `to` if it can, and returns the register in which it has.
    fn vector_result(&mut self, op: Op, to: u8, [x, y, z]: [Operand; 3]) -> u8 {
        match op {
            Op::Move => return self.vector_in(x, to),
            Op::Vector(op) => return self.vector_operator(op, to, [x, y, z]),
            Op::Repeat(is_wide) => {
                let mut place = self.place(x);
                if let Place::Register(_) = place {
                    self.out.vex(Vex { is_wide, ..Vex::new(1, 1, 0x6E, Form::Unary) }, false, to, 0, place);
                    place = Place::Register(to);
                }
                self.out.vex(if is_wide { vex::REPEAT_PAIR } else { vex::REPEAT_WORD }, true, to, 0, place);
            }
            Op::LoadVector(op, offset) => {
                let place = self.address(x, y, offset);
                self.out.vex(op, true, to, 0, place);
            }
            Op::Gather(offset) => {
                let place = Place::Memory(self.scalar_in(x, RAX), Some(self.vector_in(y, SPARE[1])), offset);
                let to = if self.held_in(y) == Some(to) { SPARE[0] } else { to };
                self.set_vector(SPARE[2], z);
                self.set_vector(to, ZEROS);
                self.out.vex(Vex::new(1, 2, 0x90, Form::Binary), true, to, SPARE[2], place);
                return to;
            }
            _ => unreachable!("{op:?} gives no vector"),
        }
        to
    }

    fn vector_operator(&mut self, mut op: Vex, mut to: u8, [x, y, z]: [Operand; 3]) -> u8 {
        let (register, second, place) = match op.form {
            Form::Unary => (to, 0, self.place(x)),
            Form::Narrowing => (self.vector_in(x, SPARE[1]), 0, Place::Register(to)),
            Form::Shift(extension) => (extension, to, Place::Register(self.vector_in(x, SPARE[1]))),
            Form::Binary => (to, self.vector_in(x, SPARE[1]), self.place(y)),
            Form::Blend => {
                op = op.with(self.vector_in(z, SPARE[2]) << 4);
                (to, self.vector_in(x, SPARE[1]), self.place(y))
            }
            Form::Fused => {
                if self.held_in(z) != Some(to) && [x, y].into_iter().any(|factor| self.held_in(factor) == Some(to)) {
                    to = SPARE[0];
                }
                self.set_vector(to, z);
                (to, self.vector_in(x, SPARE[1]), self.place(y))
            }
        };
        self.out.vex(op, true, register, second, place);
        to
    }

    fn effect(&mut self, at: usize, op: Op, [x, y, z]: [Operand; 3]) {
        match op {
            Op::Label(label) => self.out.bind(label),
            Op::Cold(begins) => self.out.move_aside(begins),
            Op::Loop(_) => {}
            Op::Refill => self.set(TANK, Operand::Number(FUEL)),
            Op::Store(size, offset) => {
                let (place, register) = (self.address(x, y, offset), self.scalar_in(z, RDX));
                self.out.bytes(if size == 2 { &[0x66] } else { &[] });
                self.out.scalar(size == 8, &[if size == 1 { 0x88 } else { 0x89 }], register, place, &[]);
            }
            Op::Increase(offset) => {
                let (place, register) = (self.address(x, y, offset), self.scalar_in(z, RDX));
                self.out.scalar(true, &[0x01], register, place, &[]);
            }
            Op::StoreVector(size, offset) => {
                let (place, register) = (self.address(x, y, offset), self.vector_in(z, SPARE[0]));
                self.out.vex(
                    if size == 8 { Vex::new(1, 1, 0xD6, Form::Unary) } else { STORE },
                    size == 32,
                    register,
                    0,
                    place,
                );
            }
            Op::StoreMasked => {
                let place = self.address(x, Operand::None, 0);
                let (mask, register) = (self.vector_in(y, SPARE[0]), self.vector_in(z, SPARE[1]));
                self.out.vex(Vex::new(1, 2, 0x8E, Form::Binary), true, register, mask, place);
            }
            Op::Call(request) => self.around_saved(at, KEPT_BY_CALLS, |emitter| emitter.call(request)),
            Op::Meet if !self.gangs.take_turns => self.advance_clocks([x, y]),
            Op::Meet => self.around_saved(at, 0, |emitter| {
                emitter.next_gang();
                emitter.advance_clocks([x, y]);
                let resumed = emitter.out.label();
                emitter.begin_period(resumed);
            }),
            Op::Finish => {
                self.next_gang();
                self.set(RAX, Operand::Number(1));
                self.out.jump(None, self.end);
            }
            _ => unreachable!("{op:?} has a result"),
        }
    }

    fn advance_clocks(&mut self, steps: [Operand; 2]) {
        for (now, step) in context::NOW.into_iter().zip(steps) {
            if let Some(step @ 1..) = immediate(step, true) {
                self.arithmetic(0, true, field(now), step);
            }
        }
    }

    fn call(&mut self, request: u32) {
        self.load(ARGUMENTS[0], field(context::WORKER));
        self.set(ARGUMENTS[1], Operand::Number(request.into()));
        self.load(ARGUMENTS[2], Place::Register(FRAME));
        self.out.bytes(&CLEAR_UPPER_HALVES);
        self.out.scalar(false, &[0xFF], 2, field(context::SERVE), &[]);
        self.arithmetic(7, false, Place::Register(RAX), 0);
        self.out.jump(Some(Condition::Equal as u8), GIVE_UP);
    }

    /// Saves the registers that outlast the instruction at this position, but for the first `kept` scalars, and
    /// restores them after `work`.
    fn around_saved(&mut self, at: usize, kept: usize, work: impl FnOnce(&mut Self)) {
        let scalars: SmallVec<[usize; 16]> =
            self.allocation.live_across(at, false).filter(|&index| index >= kept).collect();
        let vectors: SmallVec<[usize; 16]> = self.allocation.live_across(at, true).collect();
        let transfer = |out: &mut Encoder, opcode: u8, op: Vex| {
            for &index in &scalars {
                out.scalar(true, &[opcode], SCALARS[index], below_frame((index as u32 + 1) * 8), &[]);
            }
            for &index in &vectors {
                out.vex(op, true, index as u8, 0, below_frame(SAVED_SCALAR_BYTES + (index as u32 + 1) * ROW_BYTES));
            }
        };
        transfer(&mut self.out, 0x89, STORE);
        work(self);
        transfer(&mut self.out, 0x8B, vex::LOAD);
    }
}
