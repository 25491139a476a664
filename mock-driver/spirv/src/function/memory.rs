//! Lowers loads, stores, copies and the arithmetic of pointers.

use clrig_compiler::ir::builder::target;
use clrig_compiler::ir::{self, BinaryOp, Comparison, Exit, Operand, Scalar};
use clrig_compiler::limits::OBJECT_SIZE;
use rspirv::dr::{self, Instruction};
use rspirv::spirv::{MemoryAccess, Op};

use super::{Lowered, Lowering, ONE, Parts, ZERO};
use crate::module::{Kind, Type};
use crate::parse::Operands;
use crate::{Id, Result};

/// The largest struct whose members are told from its padding when it is copied, in bytes.
const LARGEST_SURVEYED: u64 = 1024;

pub fn is_volatile(it: &Instruction) -> bool {
    let is_flagged =
        |operand: &_| matches!(operand, dr::Operand::MemoryAccess(flags) if flags.contains(MemoryAccess::VOLATILE));
    it.operands.iter().any(is_flagged)
}

/// Gives the least alignment that an instruction's memory operands state.
fn stated_alignment(it: &Instruction) -> Result<Option<u32>> {
    let stated = it.operands.windows(2).filter_map(|pair| match *pair {
        [dr::Operand::MemoryAccess(_), dr::Operand::LiteralBit32(align)] => Some(align),
        _ => None,
    });
    let least = stated.min().filter(|&align| align != 0);
    ensure!(least.is_none_or(u32::is_power_of_two), "an alignment must be a power of two");
    Ok(least)
}

impl Lowering<'_> {
    pub(super) fn memory(&mut self, it: &Instruction) -> Lowered {
        if !matches!(it.op(), Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized) {
            return Ok(None);
        }
        let (plain, pointer, align) = (self.code.access, it.id(0)?, stated_alignment(it)?);
        self.code.access.is_volatile = is_volatile(it);
        let mut loaded = Vec::new();
        match it.op() {
            Op::Load => loaded = self.load(pointer, it.ty(), align)?,
            Op::Store => self.store(pointer, it.id(1)?, align)?,
            _ => self.copy(it, align)?,
        }
        self.code.access = plain;
        Ok(Some(loaded))
    }

    /// Gives a pointer that is about to be followed, and checks the subscripts that made it.
    pub(super) fn followed(&mut self, id: Id) -> Result<(Operand, Id)> {
        for &(value, index, length) in self.subscripts.get(&id).into_iter().flatten() {
            self.module.spend(1)?;
            self.code.effect(ir::Op::CheckIndex { index, length }, &[value]);
        }
        self.pointer(id)
    }

    /// Gives the type that a pointer pointed to before it was cast.
    fn uncast_pointee(&self, id: Id) -> Option<(Id, &Type)> {
        let (_, to) = self.module.pointer(self.uncast(id).ok()?.ty()).ok()?;
        Some((to, self.module.ty(to).ok()?))
    }

    /// Gives the address, the register, the width and the alignment of each scalar or vector that an access touches.
    fn accesses(&mut self, id: Id, stated: Option<u32>) -> Result<Vec<(Operand, Scalar, usize, u32)>> {
        let (pointer, ty) = self.followed(id)?;
        let natural = self.module.ty(ty)?.align;
        let align = stated.unwrap_or(natural).min(natural);
        if let Some((_, &Type { kind: Kind::Vector(_, 3), size, .. })) = self.uncast_pointee(id) {
            self.code.access.padded_size = size as u16;
        }
        let access = |(offset, element, width): (u64, _, _)| {
            let align = align.min(1 << offset.trailing_zeros().min(31));
            (self.code.offset_bytes(pointer, offset), element, width, align)
        };
        Ok(self.module.runs(ty)?.into_iter().map(access).collect())
    }

    fn load(&mut self, id: Id, ty: Id, align: Option<u32>) -> Result<Parts> {
        if let Some(&built_in) = self.module.built_ins.get(&id) {
            return self.built_in(built_in, ty);
        }
        if let Some(cell) = self.cells.get(&id) {
            return self.snapshot(&cell.clone(), self.pointee(id)?);
        }
        let accesses = self.accesses(id, align)?.into_iter();
        Ok(accesses
            .flat_map(|(pointer, element, width, align)| self.code.load(pointer, element, width, align))
            .collect())
    }

    pub(super) fn store(&mut self, id: Id, value: Id, align: Option<u32>) -> Result {
        let parts = self.value_like(value, self.pointee(id)?)?;
        if let Some(cell) = self.cells.get(&id) {
            self.code.move_into(cell, &parts);
            return Ok(());
        }
        let mut rest = &parts[..];
        for (pointer, element, width, align) in self.accesses(id, align)? {
            let run = rest.split_off(..width).ok_or("the value does not fit its type")?;
            self.code.store(pointer, run, element, align);
        }
        Ok(())
    }

    fn copy(&mut self, it: &Instruction, align: Option<u32>) -> Result {
        let ((to, ty), (from, _)) = (self.followed(it.id(0)?)?, self.followed(it.id(1)?)?);
        let (size, align) = match it.op() {
            Op::CopyMemory => (Operand::Constant(self.module.ty(ty)?.size), align.unwrap_or(self.module.ty(ty)?.align)),
            _ => (self.integer(it.id(2)?, Scalar::U64)?, align.unwrap_or(1)),
        };
        let Operand::Constant(size @ ..=OBJECT_SIZE) = size else {
            self.copy_bytes(to, from, size);
            return Ok(());
        };
        let is_surveyed = |whole: &Type| whole.size == size && size <= LARGEST_SURVEYED && self.is_unoptimised;
        let whole = self.uncast_pointee(it.id(0)?).filter(|(_, whole)| is_surveyed(whole));
        // Bytes do not count as members, since clang spells some padding out as arrays of them.
        let runs =
            whole.map_or(Ok(Vec::new()), |(ty, _)| self.module.runs(ty))?.into_iter().filter(|run| run.1.size() > 1);
        let members = ir::member_words(runs.map(|(offset, element, width)| (offset, element.size() * width)));
        self.code.effect(ir::Op::Copy { size, align, members }, &[to, from]);
        Ok(())
    }

    /// Emits a loop that copies as many bytes as the kernel has computed.
    fn copy_bytes(&mut self, to: Operand, from: Operand, size: Operand) {
        let [test, body, end] = [(); 3].map(|()| self.code.new_label());
        let counter = self.code.new_registers(Scalar::U64, 1);
        let done = Operand::Register(counter[0]);
        self.code.move_into(&counter, &[ZERO]);
        self.code.place(test);
        let condition = self.code.compare(Comparison::Less, Scalar::U64, done, size);
        self.code.end(Exit::Branch { condition, then: target(body), otherwise: target(end) }, self.code.span);
        self.code.place(body);
        let pointers = [to, from].map(|pointer| self.code.offset(pointer, done, Scalar::U64, 1));
        self.code.effect(ir::Op::Copy { size: 1, align: 1, members: 0 }, &pointers);
        self.code.emit_into(ir::Op::Binary(BinaryOp::Add, Scalar::U64), &[done, ONE], &counter);
        self.code.jump(test, self.code.span);
        self.code.place(end);
    }

    pub(super) fn access_chain(&mut self, it: &Instruction) -> Lowered {
        let has_element = match it.op() {
            Op::AccessChain | Op::InBoundsAccessChain => false,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => true,
            _ => return Ok(None),
        };
        let (mut pointer, mut ty) = self.pointer(it.id(0)?)?;
        let mut subscripts = self.subscripts.get(&it.id(0)?).cloned();
        self.module.spend(subscripts.as_ref().map_or(0, Vec::len) as u64)?;
        for (position, id) in it.ids(1).into_iter().enumerate() {
            let (parts, shape) = self.argument(id, true)?;
            ensure!(shape.width == 1 && !shape.element.is_float(), "the index %{id} must be one integer");
            let index = parts[0];
            match self.module.ty(ty)?.kind {
                // This index steps over whole objects, and so may undo a subscript.
                _ if has_element && position == 0 => {
                    subscripts.iter_mut().filter(|_| index != ZERO).for_each(Vec::clear)
                }
                Kind::Array(element, length) | Kind::Vector(element, length) => {
                    // A last member with one element often stands for an array of any length.
                    let is_inside = length <= 1 || matches!(index, Operand::Constant(at) if at < length);
                    let is_checked = subscripts.is_some() && !is_inside && self.is_unoptimised;
                    subscripts.get_or_insert_default().extend(is_checked.then_some((index, shape.element, length)));
                    ty = element;
                }
                _ => {
                    let (member, offset, _) = self.module.part(ty, self.module.integer(id)?)?;
                    (pointer, ty) = (self.code.offset_bytes(pointer, offset), member);
                    subscripts.get_or_insert_default();
                    continue;
                }
            }
            pointer = self.code.offset(pointer, index, shape.element, self.module.ty(ty)?.size as i64);
        }
        self.module.pointer(it.ty())?;
        self.subscripts.extend(subscripts.map(|subscripts| (it.result(), subscripts)));
        Ok(Some(vec![pointer]))
    }
}
