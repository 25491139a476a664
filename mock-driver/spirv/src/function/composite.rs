//! Lowers the instructions that choose among values, and that take them apart and put them together.

use std::ops::Range;

use clrig_compiler::ir::{self, Comparison, Operand, Proviso, Scalar};
use rspirv::dr::Instruction;
use rspirv::spirv::Op;

use super::{Lowered, Lowering, Parts};
use crate::module::BOOL;
use crate::parse::Operands;
use crate::{Id, Result};

/// The index with which a shuffle leaves a component undefined.
const NO_COMPONENT: u64 = u32::MAX as u64;

impl Lowering<'_> {
    pub(super) fn composite(&mut self, it: &Instruction) -> Lowered {
        let ty = it.ty();
        Ok(Some(match it.op() {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => self.value_like(it.id(0)?, ty)?,
            Op::Undef => {
                let registers = self.module.registers(ty)?.into_iter().enumerate();
                registers
                    .map(|(position, element)| self.left_undefined(ty, position, element))
                    .collect::<Result<_>>()?
            }
            Op::Select => {
                let (conditions, _) = self.integers(it.id(0)?, BOOL)?;
                let (xs, ys) = (self.value_like(it.id(1)?, ty)?, self.value_like(it.id(2)?, ty)?);
                let choices = conditions.iter().cycle().zip(xs.into_iter().zip(ys)).zip(self.module.registers(ty)?);
                choices.map(|((&condition, (x, y)), element)| self.code.select(condition, x, y, element)).collect()
            }
            Op::CompositeConstruct => {
                it.ids(0).into_iter().map(|id| self.value(id)).collect::<Result<Vec<_>>>()?.concat()
            }
            Op::CompositeExtract => {
                let (_, range) = self.locate(self.type_of(it.id(0)?)?, it, 1)?;
                match self.values.get(&it.id(0)?) {
                    Some((_, whole)) => whole[range].to_vec(),
                    None => self.value(it.id(0)?)?[range].to_vec(),
                }
            }
            Op::CompositeInsert => {
                let ((part, range), mut whole) = (self.locate(ty, it, 2)?, self.value_like(it.id(1)?, ty)?);
                whole[range].copy_from_slice(&self.value_like(it.id(0)?, part)?);
                whole
            }
            Op::VectorShuffle => self.shuffle(it)?,
            Op::VectorExtractDynamic => vec![self.component(it.id(0)?, it.id(1)?)?],
            Op::VectorInsertDynamic => {
                let (mut parts, index) = (self.value_like(it.id(0)?, ty)?, self.integer(it.id(2)?, Scalar::U64)?);
                let (element, width) = (self.module.shape(ty, false)?.element, parts.len() as u64);

                let new = self.value_like(it.id(1)?, self.module.part(ty, 0)?.0)?[0];
                for (lane, part) in (0..).zip(&mut parts) {
                    let value = self.if_equal(index, lane, new, *part, element);
                    *part = self.if_inside(index, width, value, element);
                }
                parts
            }
            _ => return Ok(None),
        }))
    }

    /// Follows an instruction's indices, which start at the operand `first`. It gives the type that they lead to, and
    /// where its scalars are among those of the whole.
    fn locate(&self, mut ty: Id, it: &Instruction, first: usize) -> Result<(Id, Range<usize>)> {
        let mut start = 0;
        for index in first..it.operands.len() {
            let (part, _, before) = self.module.part(ty, it.number(index)?)?;
            (ty, start) = (part, start + before as usize);
        }
        Ok((ty, start..start + self.module.ty(ty)?.count as usize))
    }

    fn if_equal(&mut self, index: Operand, lane: u64, then: Operand, otherwise: Operand, element: Scalar) -> Operand {
        let is_equal =
            self.code.folded(ir::Op::Compare(Comparison::Equal, Scalar::U64), &[index, Operand::Constant(lane)], BOOL);
        self.code.folded(ir::Op::Select, &[is_equal, then, otherwise], element)
    }

    /// Gives the component of a vector that an index chooses at run time.
    fn component(&mut self, vector: Id, index: Id) -> Result<Operand> {
        let (parts, shape) = self.argument(vector, false)?;
        // This is how llvm-spirv writes `get_global_id(n)`, which has an answer for any `n`.
        let made = Some(self.module.notes.definition(vector)?).filter(|made| made.op() == Op::Load && parts.len() == 3);
        if let Some(&built_in) = made.and_then(|load| self.module.built_ins.get(&load.id(0).ok()?)) {
            let dimension = self.integer(index, Scalar::U32)?;
            return self.of_dimension(built_in, dimension, shape.element);
        }
        let (index, width, mut chosen) = (self.integer(index, Scalar::U64)?, parts.len() as u64, parts[0]);

        for (lane, part) in (0..).zip(parts).skip(1) {
            chosen = self.if_equal(index, lane, part, chosen, shape.element);
        }
        Ok(self.if_inside(index, width, chosen, shape.element))
    }

    /// Gives `value`, and checks the index of a component. An optimiser may have moved the instruction out of the
    /// branch that guards it, and the value is then only marked.
    fn if_inside(&mut self, index: Operand, length: u64, value: Operand, element: Scalar) -> Operand {
        if !self.is_unoptimised {
            return self.if_below(Proviso::ComponentExists, [index, Operand::Constant(length)], value, element);
        }
        self.code.effect(ir::Op::CheckIndex { index: Scalar::U64, length }, &[index]);
        value
    }

    fn shuffle(&mut self, it: &Instruction) -> Result<Parts> {
        let ((xs, first), (ys, _)) = (self.argument(it.id(0)?, false)?, self.argument(it.id(1)?, false)?);
        let (element, sources) = (first.element, [xs, ys].concat());
        let component = |position| match it.number(position)? {
            NO_COMPONENT => self.left_undefined(it.ty(), position - 2, element),
            index => {
                sources.get(index as usize).copied().ok_or_else(|| format!("the vectors have no component {index}"))
            }
        };
        (2..it.operands.len()).map(component).collect()
    }
}
