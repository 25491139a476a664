//! Lowers the conversions of numbers and of pointers.

use clrig_compiler::builtin::Builtin;
use clrig_compiler::ir::{self, AddressSpace, Cast, Operand, Rounding, Scalar};
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, MemorySemantics, Op};

use super::arithmetic::Reading::{Float, Signed, Unsigned};
use super::{Lowered, Lowering, Parts, ZERO};
use crate::module::{Kind, POINTER, space};
use crate::parse::Operands;
use crate::{Id, Result};

/// Gives the rounding that a value of `FPRoundingMode` stands for.
pub fn rounding(mode: u32) -> Result<Rounding> {
    let modes = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];
    modes.get(mode as usize).copied().ok_or_else(|| format!("{mode} is no rounding mode"))
}

impl Lowering<'_> {
    pub(super) fn conversion(&mut self, it: &Instruction) -> Lowered {
        let (from, to) = match it.op() {
            Op::ConvertFToU => (Float, Unsigned),
            Op::ConvertFToS => (Float, Signed),
            Op::ConvertSToF => (Signed, Float),
            Op::ConvertUToF => (Unsigned, Float),
            Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => (Unsigned, Unsigned),
            Op::SConvert => (Signed, Signed),
            Op::FConvert => (Float, Float),
            Op::SatConvertSToU => (Signed, Unsigned),
            Op::SatConvertUToS => (Unsigned, Signed),
            Op::Bitcast => return self.bitcast(it).map(Some),
            _ => return self.address_space(it),
        };
        let (from, to) = (self.element(self.type_of(it.id(0)?)?, from)?, self.element(it.ty(), to)?);
        let notes = &self.module.notes;
        let saturate = matches!(it.op(), Op::SatConvertSToU | Op::SatConvertUToS)
            || (!to.is_float() && notes.has(it.result(), Decoration::SaturatedConversion));
        let rounding =
            notes.number(it.result(), Decoration::FPRoundingMode).map_or(Ok(Rounding::default_for(to)), rounding)?;
        let mut parts = self.value(it.id(0)?)?;
        for part in &mut parts {
            if it.op() == Op::ConvertPtrToU && from == POINTER {
                *part = self.code.cast(*part, Cast::Exposes);
            }
            if from != to {
                *part = self.code.emit(ir::Op::Convert { from, to, saturate, rounding }, &[*part], to);
            }
            if it.op() == Op::ConvertUToPtr && to == POINTER {
                *part = self.code.cast(*part, Cast::Retypes);
            }
        }
        Ok(Some(parts))
    }

    fn bitcast(&mut self, it: &Instruction) -> Result<Parts> {
        let ((mut parts, given), wanted) = (self.argument(it.id(0)?, false)?, self.module.shape(it.ty(), false)?);
        let (from, to, width) = (given.element, wanted.element, wanted.width.into());
        ensure!(from.size() * parts.len() == to.size() * width, "the result must have as many bits as the operand");
        if given.pointee.is_some() && wanted.pointee.is_none() {
            parts[0] = self.code.cast(parts[0], Cast::Exposes);
        }
        if from.size() != to.size() {
            parts = self.code.emit_many(ir::Op::Repack { from, to }, &parts, to, width);
        }
        if wanted.pointee.is_some() && self.is_only_formal(it)? {
            let known = self.subscripts.get(&it.id(0)?).cloned();
            self.module.spend(known.as_ref().map_or(0, Vec::len) as u64)?;
            self.subscripts.extend(known.map(|known| (it.result(), known)));
        } else if wanted.pointee.is_some() {
            parts[0] = self.code.cast(parts[0], Cast::Retypes);
        }
        Ok(parts)
    }

    /// Tells whether a constant pointer was made by a cast that the source asked for.
    pub(super) fn is_retyped_constant(&self, mut id: Id) -> Result<bool> {
        loop {
            self.module.spend(1)?;
            match self.module.notes.definition(id)? {
                cast if cast.op() == Op::Bitcast => return self.is_only_formal(cast).map(|is_formal| !is_formal),
                step if matches!(step.op(), Op::PtrCastToGeneric | Op::PtrAccessChain | Op::InBoundsPtrAccessChain) => {
                    id = step.id(0)?
                }
                _ => return Ok(false),
            }
        }
    }

    /// Tells whether a cast of a pointer is one that a compiler adds without the source's asking: to copy an object, to
    /// mark its lifetime, or to reach a vector of three as one of four.
    fn is_only_formal(&self, cast: &Instruction) -> Result<bool> {
        let vector = |pointer| match self.module.ty(self.module.pointer(pointer).ok()?.1).ok()?.kind {
            Kind::Vector(element, width) => Some((element, width)),
            _ => None,
        };
        let (from, to) = (vector(self.type_of(cast.id(0)?)?), vector(cast.ty()));
        let users = self.uses_of(cast.result());
        self.module.spend(users.len() as u64 / 64)?;
        let is_formal = |op| matches!(op, Op::CopyMemorySized | Op::LifetimeStart | Op::LifetimeStop);
        Ok(from.is_some_and(|(element, width)| width == 3 && to == Some((element, 4)))
            || (!users.is_empty() && users.iter().all(|(user, _)| is_formal(user.op()))))
    }

    fn address_space(&mut self, it: &Instruction) -> Lowered {
        Ok(Some(match it.op() {
            // Every pointer names its object, so these change nothing.
            Op::PtrCastToGeneric | Op::GenericCastToPtr => vec![self.pointer(it.id(0)?)?.0],
            Op::GenericCastToPtrExplicit => {
                let space = space(self.module.pointer(it.ty())?.0).ok_or("the result must point into a named space")?;
                let arguments = vec![super::scalar(self.pointer(it.id(0)?)?.0, POINTER)];
                self.call(Builtin::ToSpace(space), arguments, super::numbers(POINTER, 1))
            }
            Op::GenericPtrMemSemantics => {
                let (pointer, mut semantics) = (self.pointer(it.id(0)?)?.0, ZERO);
                for (space, bit) in [
                    (AddressSpace::Local, MemorySemantics::WORKGROUP_MEMORY),
                    (AddressSpace::Global, MemorySemantics::CROSS_WORKGROUP_MEMORY),
                ] {
                    let is_inside = self.code.emit(ir::Op::PointsInto(space), &[pointer], Scalar::I32);
                    semantics =
                        self.code.select(is_inside, Operand::Constant(bit.bits().into()), semantics, Scalar::U32);
                }
                vec![semantics]
            }
            Op::SizeOf => vec![Operand::Constant(self.module.ty(self.pointee(it.id(0)?)?)?.size)],
            _ => return Ok(None),
        }))
    }
}
