//! Finds the bytes of each read that the kernel may use.
//!
//! A bit of a register is *demanded* if it can reach a branch, an address, shared memory or a builtin with an effect.
//! Demand flows backwards from those uses, through arithmetic, calls and private variables. A byte of a private
//! variable is demanded everywhere if it is demanded anywhere.

use clrig_compiler::ir::{BinaryOp, Exit, Instruction, Op, Operand, RoutineId, Scalar, VariableId};
use rustc_hash::FxHashMap;

use super::values::{Pointee, Root};
use super::{Analysis, Place, is_pure};
use crate::check::race::{TRACKED_BYTES, byte_mask};

/// The work, in instructions and live registers, after which the analysis gives up.
const MOST_WORK: usize = 1 << 23;

/// The demanded bits of each register that has some.
type Live = FxHashMap<usize, u64>;

/// Something whose demand is the same throughout the kernel. The demand on a value is in bits, and that on memory in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Result(RoutineId, usize),
    Variable(VariableId),
    /// The memory that the parameter at this position points to.
    Pointee(RoutineId, usize),
}

/// Returns a bit for each byte that may be used, for the reads of which some bytes are not.
pub(super) fn used_bytes(analysis: Analysis) -> FxHashMap<Place, u128> {
    let (lasting, at_starts, live, used) = Default::default();
    let routine = analysis.kernel.routine;
    let mut demand = Demand { analysis, routine, lasting, at_starts, live, used, changed: true, work: 0 };
    // Each pass carries the demand once more round the loops and through the calls.
    while demand.work <= MOST_WORK {
        demand.changed = false;
        demand.used.clear();
        analysis.accesses.routines.iter().for_each(|&routine| demand.visit_routine(routine));
        if !demand.changed {
            return demand.used;
        }
    }
    FxHashMap::default()
}

struct Demand<'a> {
    analysis: Analysis<'a>,
    /// The routine that is being visited.
    routine: RoutineId,
    lasting: FxHashMap<Holder, u128>,
    /// The demand at the start of each block.
    at_starts: FxHashMap<(RoutineId, usize), Live>,
    /// The demand just after the instruction that is being visited.
    live: Live,
    used: FxHashMap<Place, u128>,
    changed: bool,
    work: usize,
}

impl Demand<'_> {
    fn visit_routine(&mut self, routine: RoutineId) {
        self.routine = routine;
        for (block, contents) in self.analysis.module.routines[routine.index()].blocks.iter().enumerate().rev() {
            for next in contents.exit.successors() {
                for (&register, &bits) in self.at_starts.get(&(routine, next.index())).into_iter().flatten() {
                    *self.live.entry(register).or_default() |= bits;
                }
            }
            for (index, &operand) in contents.exit.operands().iter().enumerate() {
                let is_result = matches!(contents.exit, Exit::Return(_));
                self.demand(operand, if is_result { self.get(Holder::Result(routine, index)) as u64 } else { !0 });
                self.let_escape(operand);
            }
            for (index, instruction) in contents.instructions.iter().enumerate().rev() {
                self.visit(instruction, Place { routine, block, index });
            }
            let live = std::mem::take(&mut self.live);
            self.work += 1 + contents.instructions.len() + live.len();
            let known = self.at_starts.entry((routine, block)).or_default();
            self.changed |= *known != live || self.work > MOST_WORK;
            *known = live;
            if self.work > MOST_WORK {
                return;
            }
        }
    }

    fn visit(&mut self, instruction: &Instruction, place: Place) {
        let Instruction { op, arguments, .. } = instruction;
        let types = &self.analysis.module.routines[self.routine.index()].registers;
        let results: smallvec::SmallVec<[u64; 4]> = (instruction.results.iter())
            .map(|result| self.live.remove(&result.index()).unwrap_or(0) & types[result.index()].mask())
            .collect();
        match *op {
            Op::Load { element, .. } => {
                let bytes = bytes_of(&results, element);
                self.read(arguments[0], bytes, results.len() * element.size(), place);
            }
            Op::Store { element, .. } => {
                let bytes = self.write(arguments[0]);
                for (index, &value) in arguments[1..].iter().enumerate() {
                    self.demand(value, bits_of(bytes, index, element));
                    self.let_escape(value);
                }
            }
            Op::Copy { size, .. } => {
                let bytes = self.write(arguments[0]);
                self.read(arguments[1], bytes, size as usize, place);
            }
            Op::Zero { .. } => _ = self.write(arguments[0]),
            Op::Call(callee) => self.call(callee, arguments, &results),
            Op::Repack { from, to } => {
                let bytes = bytes_of(&results, to);
                for (index, &part) in arguments.iter().enumerate() {
                    self.demand(part, bits_of(bytes, index, from));
                    self.let_escape(part);
                }
            }
            _ => {
                // A pointer stays in sight only if the result is known to lead to the same memory.
                let result = instruction.results.first().map(|&result| self.pointee(Operand::Register(result)).root);
                let bits = results.iter().fold(0, |all, bits| all | bits);
                for (index, &argument) in arguments.iter().enumerate() {
                    self.demand(argument, if is_pure(op) { argument_bits(instruction, index, bits) } else { !0 });
                    if index > 0 || result != Some(self.pointee(argument).root) {
                        self.let_escape(argument);
                    }
                }
            }
        }
    }

    fn call(&mut self, callee: RoutineId, arguments: &[Operand], results: &[u64]) {
        for (index, &bits) in results.iter().enumerate() {
            self.raise(Holder::Result(callee, index), bits.into());
        }
        let parameters = &self.analysis.module.routines[callee.index()].parameters;
        for (index, (&argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            let bits = self.at_starts.get(&(callee, 0)).and_then(|live| live.get(&parameter.index()));
            self.demand(argument, bits.copied().unwrap_or(0));
            match self.get(Holder::Pointee(callee, index)) {
                // The callee may reach any byte, even one before the pointer.
                u128::MAX => self.let_escape(argument),
                bytes => self.demand_memory(argument, bytes),
            }
        }
    }

    /// Notes a read of `size` bytes, of which those in `bytes` are demanded.
    fn read(&mut self, pointer: Operand, bytes: u128, size: usize, place: Place) {
        self.demand(pointer, !0);
        self.demand_memory(pointer, bytes & byte_mask(size));
        if !bytes & byte_mask(size) != 0 {
            self.used.insert(place, bytes);
        }
    }

    /// Notes a write, and returns the demand on the bytes from its pointer on.
    fn write(&mut self, pointer: Operand) -> u128 {
        self.demand(pointer, !0);
        match self.pointee(pointer) {
            Pointee { root: Root::Private(id), offset: Some(offset), .. } if offset < TRACKED_BYTES as u64 => {
                !(!self.get(Holder::Variable(id)) >> offset)
            }
            _ => !0,
        }
    }

    fn demand_memory(&mut self, pointer: Operand, bytes: u128) {
        let Pointee { root, offset, .. } = self.pointee(pointer);
        let bytes = match offset {
            _ if bytes == 0 => 0,
            Some(offset) if offset < TRACKED_BYTES as u64 => bytes << offset,
            Some(_) => 0,
            None => !0,
        };
        self.raise_memory(root, bytes);
    }

    /// Demands all the memory that a pointer leads into, since it goes where it cannot be followed.
    fn let_escape(&mut self, pointer: Operand) {
        self.raise_memory(self.pointee(pointer).root, !0);
    }

    fn raise_memory(&mut self, root: Root, bytes: u128) {
        match root {
            Root::Private(id) => self.raise(Holder::Variable(id), bytes),
            Root::Parameter(index) => self.raise(Holder::Pointee(self.routine, index), bytes),
            Root::Local | Root::Global | Root::Unknown => {}
        }
    }

    fn demand(&mut self, operand: Operand, bits: u64) {
        if let (Operand::Register(register), 1..) = (operand, bits) {
            *self.live.entry(register.index()).or_default() |= bits;
        }
    }

    fn pointee(&self, pointer: Operand) -> Pointee {
        self.analysis.code().pointee(self.analysis, self.routine, pointer)
    }

    fn get(&self, holder: Holder) -> u128 {
        self.lasting.get(&holder).copied().unwrap_or(0)
    }

    fn raise(&mut self, holder: Holder, more: u128) {
        if more & !self.get(holder) != 0 {
            *self.lasting.entry(holder).or_default() |= more;
            self.changed = true;
        }
    }
}

/// Returns the bits of a pure operation's argument on which these bits of its result depend.
fn argument_bits(instruction: &Instruction, index: usize, bits: u64) -> u64 {
    if bits == 0 {
        return 0;
    }
    let other = instruction.arguments.get(index ^ 1);
    let constant = if let Some(&Operand::Constant(bits)) = other { Some(bits) } else { None };
    let up_to_highest = u64::MAX >> bits.leading_zeros();
    match (&instruction.op, constant) {
        (Op::Move, _) => bits,
        (Op::Select, _) if index > 0 => bits,
        (&Op::Convert { from, to, saturate: false, .. }, _) if !from.is_float() && !to.is_float() => {
            bits | with_sign(bits & !from.mask() != 0, from)
        }
        (&Op::Binary(_, ty), _) if ty.is_float() => !0,
        (Op::Binary(BinaryOp::And, _), mask) => bits & mask.unwrap_or(!0),
        (Op::Binary(BinaryOp::Or | BinaryOp::Xor, _), _) => bits,
        (Op::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, _), _) => up_to_highest,
        (&Op::Binary(BinaryOp::ShiftLeft, ty), Some(count)) if index == 0 => bits >> (count % u64::from(ty.bits())),
        (&Op::Binary(BinaryOp::ShiftRight, ty), Some(count)) if index == 0 => {
            let count = count % u64::from(ty.bits());
            bits << count | with_sign(bits & !(ty.mask() >> count) != 0, ty)
        }
        _ => !0,
    }
}

/// Returns the sign bit of a signed type if bits that `extend` it are demanded.
fn with_sign(extend: bool, ty: Scalar) -> u64 {
    u64::from(extend && ty.is_signed()) << (ty.bits() - 1)
}

/// Turns the demand on consecutive components into a bit for each of their bytes.
fn bytes_of(components: &[u64], element: Scalar) -> u128 {
    let bytes = components.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size()));
    bytes.zip(0..TRACKED_BYTES).fold(0, |all, (byte, at)| all | u128::from(byte != 0) << at)
}

/// Turns the demand on bytes into that on the component with this index.
fn bits_of(bytes: u128, index: usize, element: Scalar) -> u64 {
    let is_demanded = |at: usize| at >= TRACKED_BYTES || bytes >> at & 1 != 0;
    u64::from_le_bytes(std::array::from_fn(|byte| if is_demanded(index * element.size() + byte) { !0 } else { 0 }))
}
