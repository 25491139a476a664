//! What each instruction of a block does to the values of the kernel's registers.

use clrig_compiler::ir::AddressSpace;
use clrig_compiler::ir::Scalar::{I32, U32, U64};
use clrig_compiler::ir::{AtomicOp, BinaryOp, Comparison, ImageQuery, Instruction, Op, Operand, Scalar, memory_scope};

use super::control::{Datum, Translation};
use super::rows::{Stored, Values};
use super::value::{Line, SMALL, Value, Words};
use crate::cell::ATOMIC_CLASSES;
use crate::code::{GIVE_UP, ZEROS};
use crate::context::{Access, Atomic, Input, Request};
use crate::flat::{is_in_loop, is_ordered_atomic};

impl Translation<'_> {
    fn any_undefined(&mut self, data: &[Datum]) -> Value {
        data.iter().fold(0.into(), |any, datum| self.out.wrapping(BinaryOp::Or, U32, any, datum.undefined))
    }

    /// Gives up if any of these is undefined, and returns their values.
    pub fn defined(&mut self, data: &[Datum]) -> Values {
        let undefined = self.any_undefined(data);
        self.out.give_up_if(undefined);
        data.iter().map(|datum| datum.value).collect()
    }

    pub fn type_of(&self, operand: Option<&Operand>) -> Scalar {
        if let Some(Operand::Register(register)) = operand { self.out.flat.registers[register.index()] } else { U64 }
    }

    fn access(&self, block: usize, pointer: Operand, size: u64, align: u32) -> Access {
        let (objects, align) = (self.pointees.of(pointer), self.pointees.alignment(pointer, size, align));
        let is_contended = self.out.placement.is_contended(block, &objects);
        Access { objects, size: size.min(SMALL) as u32, align, is_contended }
    }

    /// Emits an instruction of a block. Fails if the kernel cannot be compiled.
    pub fn instruction(&mut self, block: usize, instruction: &Instruction) -> Option<()> {
        let Instruction { op, arguments, results, .. } = instruction;
        let given: Vec<Datum> = arguments.iter().map(|&operand| self.read(operand)).collect();
        let ty = results.first().map_or(U64, |result| self.out.flat.registers[result.index()]);
        let mut undefined = Value::from(0);
        let values: Values = match *op {
            Op::Move => {
                self.write(results[0], given[0]);
                return Some(());
            }
            Op::Undefined(_) | Op::Padding => {
                undefined = 1.into();
                Values::from_elem(0.into(), results.len())
            }
            Op::Unary(..)
            | Op::Binary(..)
            | Op::Compare(..)
            | Op::Convert { .. }
            | Op::Function(..)
            | Op::Offset { .. }
            | Op::Select => {
                let types = [self.type_of(arguments.first()), ty];
                undefined = match given[..] {
                    [condition, then, otherwise] if *op == Op::Select => {
                        let chosen = self.out.select(
                            (condition.value, types[0].size() == 8),
                            U32,
                            then.undefined,
                            otherwise.undefined,
                        );
                        self.out.wrapping(BinaryOp::Or, U32, condition.undefined, chosen)
                    }
                    _ => self.any_undefined(&given),
                };
                let values = std::array::from_fn(|index| given.get(index).map_or(0.into(), |datum| datum.value));
                let (result, faults) = self.out.compute(instruction, values, types);
                undefined = self.out.wrapping(BinaryOp::Or, U32, undefined, faults);
                Values::from_elem(result, 1)
            }
            Op::Repack { from, to } => {
                undefined = self.any_undefined(&given);
                let mut rows = self.out.pack(&given.iter().map(|datum| datum.value).collect::<Values>(), from.size());
                rows.resize(rows.len().max((to.size() * results.len()).div_ceil(4)), ZEROS);
                self.out.unpack(&rows, to.size(), results.len())
            }
            Op::Provided(_) => {
                let (holds, ty) = (self.defined(&given[..1])[0], self.type_of(arguments.first()));
                let fails = self.out.compare(Comparison::Equal, ty.integer_like(false), holds, 0.into());
                self.out.give_up_if(fails);
                results.iter().zip(&given[1..]).for_each(|(&result, &datum)| self.write(result, datum));
                return Some(());
            }
            Op::Store { element, align } => {
                let access = self.access(block, arguments[0], (element.size() * (given.len() - 1)) as u64, align);
                self.store(&access, element, &given);
                return Some(());
            }
            _ => {
                let values = self.defined(&given);
                self.effect(block, instruction, &values)?
            }
        };
        results.iter().zip(values).for_each(|(&result, value)| self.write(result, Datum { value, undefined }));
        Some(())
    }

    fn store(&mut self, access: &Access, element: Scalar, given: &[Datum]) {
        let (pointer, values) =
            (self.defined(&given[..1])[0], given[1..].iter().map(|datum| datum.value).collect::<Values>());
        if given[1..].iter().all(|datum| datum.undefined.constant() == Some(0)) {
            return self.out.store(access, pointer, element, &values);
        }
        let bits = element.integer_like(false);
        let masks = given[1..]
            .iter()
            .map(|datum| self.out.select((datum.undefined, false), bits, bits.mask().into(), 0.into()));
        let masks: Values = masks.collect();
        let (rows, undefined) = (self.out.pack(&values, element.size()), self.out.pack(&masks, element.size()));
        self.out.transfer(access, pointer, Some(Stored { rows: &rows, undefined: Some(&undefined) }));
    }

    /// Emits an instruction whose arguments must all be defined, and returns its results.
    fn effect(&mut self, block: usize, instruction: &Instruction, values: &[Value]) -> Option<Values> {
        let Instruction { op, arguments, results, .. } = instruction;
        let mut given = None;
        match *op {
            Op::Load { element, align } => {
                let access = self.access(block, arguments[0], (element.size() * results.len()) as u64, align);
                return Some(self.out.load(&access, values[0], element, results.len()));
            }
            Op::Copy { size, align, .. } | Op::Zero { size, align } => {
                let accesses: Vec<_> =
                    arguments.iter().map(|&pointer| self.access(block, pointer, size, align)).collect();
                let members = if let Op::Copy { members, .. } = *op { members } else { 0 };
                self.out.copy((&accesses[0], values[0]), accesses.get(1).map(|access| (access, values[1])), members);
            }
            Op::Declare(variable) => {
                self.pointees.of(Operand::Address(variable)).into_iter().for_each(|it| self.out.declare(it))
            }
            Op::CheckIndex { index, length } => {
                let limit = length.min(super::lines::greatest(index).saturating_add(1));
                if limit <= index.mask() {
                    let is_outside = self.out.compare(
                        Comparison::GreaterOrEqual,
                        index.integer_like(false),
                        values[0],
                        limit.into(),
                    );
                    self.out.give_up_if(is_outside);
                }
            }
            Op::WorkItem(query) => given = Some(self.out.work_item(query, values.first().copied().unwrap_or(0.into()))),
            Op::Atomic(op, ty) => given = Some(self.atomic(block, instruction, op, ty, values)?),
            Op::ReadImage { sampled, coordinate, texel } => {
                let (sampler, coordinates) = values[1..].split_at(sampled.into());
                let sampler = sampler.first().map(|sampler| sampler.constant().map(|bits| bits as u32));
                let image = self.out.image(&self.pointees.of(arguments[0]), values[0], coordinates.len(), texel);
                let read = |image| self.out.read_image(image, sampler.flatten(), coordinates, coordinate != I32);
                if let Some(colour) = image.filter(|_| sampler != Some(None)).and_then(read) {
                    return Some(colour);
                }
                self.out.code.jump(GIVE_UP);
            }
            Op::WriteImage { texel } => {
                let (coordinates, colour) = values[1..].split_at(values.len() - 5);
                match self.out.image(&self.pointees.of(arguments[0]), values[0], coordinates.len(), texel) {
                    Some(image) => self.out.write_image(image, coordinates, colour),
                    None => self.out.code.jump(GIVE_UP),
                }
            }
            Op::ImageInfo(query) => {
                let [object] = self.pointees.of(arguments[0])[..] else { return None };
                let layout = self.out.shape(object).image?;
                let axis = match query {
                    ImageQuery::ChannelDataType | ImageQuery::ChannelOrder => None,
                    ImageQuery::ArraySize => Some(layout.kind.coordinates() - 1),
                    _ => [ImageQuery::Width, ImageQuery::Height, ImageQuery::Depth].iter().position(|&it| it == query),
                };
                let size =
                    axis.map(|axis| Value::Line(Line::uniform(self.out.input(Input::ImageSize(object, axis)), SMALL)));
                given = Some(size.unwrap_or(u64::from(layout.query(query)).into()));
            }
            // A barrier is emitted with its block's exit. Whatever a fence would put in order counts as a race here.
            Op::Barrier(_) | Op::Fence => {}
            _ => self.out.code.jump(GIVE_UP),
        }
        Some(Values::from_elem(given.unwrap_or(0.into()), results.len()))
    }

    fn atomic(
        &mut self,
        block: usize,
        instruction: &Instruction,
        op: AtomicOp,
        ty: Scalar,
        values: &[Value],
    ) -> Option<Value> {
        let access = self.access(block, instruction.arguments[0], ty.size() as u64, ty.size() as u32);
        let (operands, semantics) = values[1..].split_at(if op == AtomicOp::CompareExchange { 2 } else { 1 });
        let is_global = access.objects.iter().any(|&object| self.out.shape(object).space != AddressSpace::Local);
        let scope = semantics.get(1).map_or(Some(memory_scope::DEVICE), Value::constant)?;
        let is_wide_enough = matches!(scope, memory_scope::DEVICE | memory_scope::ALL_DEVICES);
        (is_wide_enough || scope == memory_scope::WORK_GROUP && !is_global).then_some(())?;

        let (is_ordered, mut operands) =
            (is_ordered_atomic(instruction, &self.out.flat.is_read), Values::from_slice(operands));
        let mut atomic = Atomic { op, ty, class: 0, is_ordered };
        if op == AtomicOp::Subtract {
            (atomic.op, operands[0]) =
                (AtomicOp::Add, self.out.wrapping(BinaryOp::Subtract, ty, 0.into(), operands[0]));
        }
        if !matches!(op, AtomicOp::Min | AtomicOp::Max) {
            atomic.ty = ty.integer_like(false);
        }
        // Gangs take turns, while the interpreter runs them in step. The order is the same only if each work-item comes
        // here once, and no other atomic meets this one.
        if is_ordered && is_in_loop(&self.out.flat.loops, block) {
            self.out.code.jump(GIVE_UP);
            return Some(0.into());
        }
        let known = self.atomic_classes.iter().position(|&known| known == atomic && !is_ordered);
        let class = known.unwrap_or(self.atomic_classes.len());
        self.atomic_classes.extend(known.is_none().then_some(atomic));
        atomic.class = Some(class as u32).filter(|&class| class < ATOMIC_CLASSES)?;

        operands.iter().enumerate().for_each(|(index, &operand)| self.out.pass(2 + 2 * index, operand, ty.size() == 8));
        if self.out.update_local(&access, atomic, values[0]).is_none() {
            self.out.pass(0, values[0], true);
            self.out.call(Request::Atomic(access, atomic));
        }
        let rows = [2, 3].map(|row| self.out.exchanged(row));
        let old = Value::Words(Words::wide(rows[0], if ty.size() == 8 { rows[1] } else { ZEROS }, false));
        Some(if self.out.teams.width == 1 { Value::Line(self.out.line_of_first(old)) } else { old })
    }
}
