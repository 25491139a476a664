//! Lowers variables and lvalues: finds where they are, and reads and writes them.

use super::access::alias_type;
use super::{Lowering, Operands};
use crate::front::common::arena::Id;
use crate::front::common::stack;
use crate::front::opencl_c::tree::{Expression, ExpressionKind, Lvalue, LvalueKind, Part, Variable};
use crate::front::opencl_c::types::{Type, align_at};
use crate::ir::{Access, Op, Operand, Register, Scalar};
use crate::source::Span;

/// Where an lvalue is. A component that is `None` is the padding of a vector of three, which has no defined value and
/// is never written.
pub(super) enum Location {
    Registers(Vec<Option<Register>>),
    Memory {
        pointer: Operand,
        align: u32,
    },
    /// Some components of a vector in memory, given by their numbers.
    Lanes {
        pointer: Operand,
        align: u32,
        lanes: Vec<Option<u8>>,
    },
}

/// Splits a list of component numbers into runs of consecutive ones, so that each run is one access. It gives each
/// run's position in the list, its first component and its length.
fn runs(lanes: &[Option<u8>]) -> impl Iterator<Item = (usize, u64, usize)> {
    let mut position = 0;
    lanes.chunk_by(|a, b| a.is_some() && a.map(|lane| lane + 1) == *b).filter_map(move |run| {
        position += run.len();
        Some((position - run.len(), run[0]?.into(), run.len()))
    })
}

impl Lowering<'_, '_> {
    pub(super) fn registers_of(&mut self, variable: Id<Variable>) -> Vec<Register> {
        let ty = self.program.variables[variable].ty.ty;
        self.registers
            .entry(variable)
            .or_insert_with(|| self.code.new_registers(ty.element(), ty.width().into()))
            .clone()
    }

    pub(super) fn variable_location(&mut self, id: Id<Variable>, span: Span) -> Location {
        let Variable { ty, in_memory, .. } = self.program.variables[id];
        match in_memory {
            true => Location::Memory {
                pointer: Operand::Address(self.objects.variable(id, span)),
                align: self.natural_align(ty.ty),
            },
            false => Location::Registers(self.registers_of(id).into_iter().map(Some).collect()),
        }
    }

    fn natural_align(&self, ty: Type) -> u32 {
        self.program.types.align(ty.into())
    }

    /// The alignment that an access to an lvalue requires. The attribute `aligned` may promise more than the type's own
    /// alignment, but no access depends on that.
    fn lvalue_align(&self, lvalue: Id<Lvalue>) -> u32 {
        let ty = self.program.lvalues[lvalue].ty;
        self.program.types.align(ty).min(self.natural_align(ty.ty))
    }

    pub(super) fn declare(&mut self, id: Id<Variable>) {
        let Variable { name, span, in_memory, .. } = self.program.variables[id];
        self.code.span = span;
        if in_memory {
            let variable = self.objects.variable(id, span);
            self.code.effect(Op::Declare(variable), &[]);
        } else {
            let registers = self.registers_of(id);
            self.code.emit_into(Op::Undefined(self.objects.name(name).into()), &[], &registers);
        }
    }

    pub(super) fn initialize(&mut self, id: Id<Variable>, parts: &[(u64, Part)]) {
        self.adopt(id);
        let span = self.program.variables[id].span;
        let location = self.variable_location(id, span);
        // A part of a struct may be a member of a union.
        let is_typed = !matches!(self.program.types.innermost(self.program.variables[id].ty.ty), Type::Record(_));
        for &(offset, part) in parts {
            self.code.span = span;
            match (&location, part) {
                (&Location::Memory { pointer, align }, _) => {
                    let (pointer, align) = (self.code.offset_bytes(pointer, offset), align_at(align, offset));
                    match part {
                        Part::Value(value) => self.store_at(pointer, align, value, is_typed),
                        Part::Zeros(size) => self.code.effect(Op::Zero { size, align }, &[pointer]),
                    }
                }
                (_, Part::Value(value)) => {
                    let values = self.value(value);
                    self.code.span = span;
                    self.write(&location, self.program.expressions[value].ty, values, 1);
                }
                (_, Part::Zeros(_)) => {}
            }
        }
    }

    /// Evaluates an expression and stores it at `pointer`, whose alignment is at least `align`. The store `is_typed` if
    /// it gives the memory the expression's type.
    pub(super) fn store_at(&mut self, pointer: Operand, align: u32, value: Id<Expression>, is_typed: bool) {
        let (values, Expression { ty, span, .. }) = (self.value(value), &self.program.expressions[value]);
        self.code.span = *span;
        let align = if ty.is_aggregate() { align } else { align.min(self.natural_align(*ty)) };
        let alias = alias_type(*ty).filter(|_| is_typed);
        let write = |lowering: &mut Self| {
            lowering.write(&Location::Memory { pointer, align }, *ty, values, lowering.source_align(value))
        };
        match self.program.expressions[value].kind {
            // An aggregate is read only now, as it is copied.
            ExpressionKind::Load(source) if ty.is_aggregate() => self.accessing(source, write),
            _ => self.with_access(Access { alias, ..self.code.access }, write),
        };
    }

    /// Copies a value to a new private variable, and gives a pointer to it.
    pub(super) fn copy_to_temporary(&mut self, value: Id<Expression>) -> Operand {
        let Expression { ty, span, .. } = self.program.expressions[value];
        let pointer = Operand::Address(self.objects.temporary(self.program.types.size(ty), span));
        self.store_at(pointer, self.natural_align(ty), value, false);
        pointer
    }

    /// The alignment of the memory that an aggregate value is read from.
    pub(super) fn source_align(&self, value: Id<Expression>) -> u32 {
        if let ExpressionKind::Load(lvalue) = self.program.expressions[value].kind {
            self.lvalue_align(lvalue)
        } else {
            1
        }
    }

    /// Finds an lvalue that is about to be read or written.
    pub(super) fn locate(&mut self, id: Id<Lvalue>) -> Location {
        let Lvalue { ref kind, span, .. } = self.program.lvalues[id];
        match *kind {
            LvalueKind::Variable(variable) => self.variable_location(variable, span),
            LvalueKind::Literal(variable, ref parts) => {
                self.initialize(variable, parts);
                self.variable_location(variable, span)
            }
            LvalueKind::Components(vector, ref lanes) => {
                let width = self.program.lvalues[vector].ty.ty.width();
                let lanes = lanes.iter().map(|&lane| (lane < width).then_some(lane));
                match self.locate(vector) {
                    Location::Registers(all) => {
                        Location::Registers(lanes.map(|lane| all[usize::from(lane?)]).collect())
                    }
                    Location::Memory { pointer, align } | Location::Lanes { pointer, align, .. } => {
                        Location::Lanes { pointer, align, lanes: lanes.collect() }
                    }
                }
            }
            _ => Location::Memory { pointer: self.address(id, true), align: self.lvalue_align(id) },
        }
    }

    /// The address of an lvalue. Its subscripts are checked only if it `is_accessed`, since a program may form a
    /// pointer that it never follows.
    pub(super) fn address(&mut self, id: Id<Lvalue>, is_accessed: bool) -> Operand {
        let Lvalue { ref kind, ty, span } = self.program.lvalues[id];
        stack::deeper(|| match *kind {
            LvalueKind::Variable(variable) => Operand::Address(self.objects.variable(variable, span)),
            LvalueKind::Literal(variable, ref parts) => {
                self.initialize(variable, parts);
                Operand::Address(self.objects.variable(variable, span))
            }
            LvalueKind::Temporary(value) if ty.ty.is_aggregate() => self.scalar(value),
            LvalueKind::Temporary(value) => self.copy_to_temporary(value),
            LvalueKind::Pointee(pointer) => self.scalar(pointer),
            LvalueKind::Member { base, offset, .. } => {
                let pointer = self.address(base, is_accessed);
                self.code.span = span;
                self.code.offset_bytes(pointer, offset)
            }
            LvalueKind::Element { base, index, length } => {
                let index_type = self.program.expressions[index].ty.element();
                let (pointer, index) = (self.address(base, is_accessed), self.scalar(index));
                self.code.span = span;
                let is_known_inside = |&length: &u64| matches!(index, Operand::Constant(at) if (0..length.into()).contains(&index_type.integer(at)));
                if let Some(length) = length.filter(|length| is_accessed && !is_known_inside(length)) {
                    self.code.effect(Op::CheckIndex { index: index_type, length }, &[index]);
                }
                self.code.offset(pointer, index, index_type, self.program.types.size(ty.ty) as i64)
            }
            LvalueKind::Components(vector, _) => self.address(vector, is_accessed),
        })
    }

    /// The fourth component of a vector of three.
    pub(super) fn padding(&mut self, element: Scalar) -> Operand {
        self.code.emit(Op::Padding, &[], element)
    }

    pub(super) fn read(&mut self, location: &Location, ty: Type) -> Operands {
        let element = ty.element();
        match *location {
            Location::Registers(ref registers) => {
                registers.iter().map(|at| at.map_or_else(|| self.padding(element), Operand::Register)).collect()
            }
            Location::Memory { pointer, .. } if ty.is_aggregate() => vec![pointer],
            Location::Memory { pointer, align } => self.code.load(pointer, element, ty.width().into(), align),
            Location::Lanes { pointer, align, ref lanes } => {
                let padding = if lanes.contains(&None) { self.padding(element) } else { Operand::Constant(0) };
                let mut values = vec![padding; lanes.len()];
                for (position, lane, count) in runs(lanes) {
                    let offset = lane * element.size() as u64;
                    let pointer = self.code.offset_bytes(pointer, offset);
                    values[position..position + count].copy_from_slice(&self.code.load(
                        pointer,
                        element,
                        count,
                        align_at(align, offset),
                    ));
                }
                values
            }
        }
    }

    /// Writes a value, and gives it back as the value of the assignment. For an aggregate, `source_align` is the
    /// alignment of the memory that it is copied from.
    pub(super) fn write(&mut self, location: &Location, ty: Type, mut values: Operands, source_align: u32) -> Operands {
        let element = ty.element();
        match *location {
            Location::Registers(ref registers) => {
                // In `v = v.yx`, a register would be overwritten before it is read, so the values are copied first.
                let is_written =
                    |value: &Operand| matches!(*value, Operand::Register(read) if registers.contains(&Some(read)));
                if values.len() > 1 && values.iter().any(is_written) {
                    values = self.code.snapshot(&values, element);
                }
                for (register, &value) in registers.iter().zip(&values) {
                    self.code.move_into(register.as_slice(), &[value]);
                }
            }
            Location::Memory { pointer, align } if ty.is_aggregate() => {
                let size = self.program.types.size(ty);
                if size > 0 {
                    let (align, members) = (align.min(source_align), self.member_words(ty));
                    self.code.effect(Op::Copy { size, align, members }, &[pointer, values[0]]);
                }
            }
            Location::Memory { pointer, align } => self.code.store(pointer, &values, element, align),
            Location::Lanes { pointer, align, ref lanes } => {
                for (position, lane, count) in runs(lanes) {
                    let offset = lane * element.size() as u64;
                    let pointer = self.code.offset_bytes(pointer, offset);
                    self.code.store(pointer, &values[position..position + count], element, align_at(align, offset));
                }
            }
        }
        values
    }
}
