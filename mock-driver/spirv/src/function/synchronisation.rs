//! Lowers atomics, barriers and fences.

use clrig_compiler::builtin::Builtin;
use clrig_compiler::ir::{self, AtomicOp, BinaryOp, Comparison, GroupScope, Operand, Scalar};
use clrig_compiler::ir::{fence_flags, memory_order, memory_scope};
use rspirv::dr::Instruction;
use rspirv::spirv::{MemorySemantics as Semantics, Op, Scope};

use super::{Lowered, Lowering, ONE, Parts, ZERO, numbers, scalar};
use crate::module::BOOL;
use crate::parse::Operands;
use crate::{Id, Result};

/// What llvm-spirv writes for the order and the scope of OpenCL 1.x's atomics, although these are atomic on the whole
/// device.
const TRANSLATED_LEGACY: [Operand; 2] =
    [Operand::Constant(memory_order::RELAXED), Operand::Constant(memory_scope::WORK_GROUP)];

/// The IR's scopes, in the order of the values of `Scope`.
const SCOPES: [u64; 5] = [
    memory_scope::ALL_DEVICES,
    memory_scope::DEVICE,
    memory_scope::WORK_GROUP,
    memory_scope::SUB_GROUP,
    memory_scope::WORK_ITEM,
];
const ORDERS: &[(Semantics, u64)] = &[
    (Semantics::ACQUIRE, memory_order::ACQUIRE),
    (Semantics::RELEASE, memory_order::RELEASE),
    (Semantics::ACQUIRE_RELEASE, memory_order::ACQ_REL),
    (Semantics::SEQUENTIALLY_CONSISTENT, memory_order::SEQ_CST),
];
const FLAGS: &[(Semantics, u64)] = &[
    (Semantics::WORKGROUP_MEMORY, fence_flags::LOCAL),
    (Semantics::CROSS_WORKGROUP_MEMORY, fence_flags::GLOBAL),
    (Semantics::IMAGE_MEMORY, fence_flags::IMAGE),
];

impl Lowering<'_> {
    pub(super) fn synchronisation(&mut self, it: &Instruction) -> Lowered {
        let op = match it.op() {
            Op::ControlBarrier => {
                let arguments =
                    [self.semantics(it.id(2)?, FLAGS)?, self.scope(it.id(1)?)?].map(|value| scalar(value, Scalar::U32));
                return Ok(Some(self.call(
                    Builtin::Barrier(self.group_of(it)?),
                    arguments.into(),
                    numbers(Scalar::U32, 0),
                )));
            }
            Op::MemoryBarrier => {
                let arguments =
                    [self.semantics(it.id(1)?, FLAGS)?, self.semantics(it.id(1)?, ORDERS)?, self.scope(it.id(0)?)?];
                self.code.effect(ir::Op::Fence, &arguments);
                return Ok(Some(Vec::new()));
            }
            Op::AtomicLoad => AtomicOp::Load,
            Op::AtomicStore | Op::AtomicFlagClear => AtomicOp::Store,
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => AtomicOp::Exchange,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
            Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
            Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Subtract,
            Op::AtomicSMin | Op::AtomicUMin => AtomicOp::Min,
            Op::AtomicSMax | Op::AtomicUMax => AtomicOp::Max,
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            Op::AtomicXor => AtomicOp::Xor,
            _ => return Ok(None),
        };
        self.atomic(it, op).map(Some)
    }

    fn atomic(&mut self, it: &Instruction, op: AtomicOp) -> Result<Parts> {
        let ((pointer, ty), signed) = (self.followed(it.id(0)?)?, matches!(it.op(), Op::AtomicSMin | Op::AtomicSMax));
        let (element, mut arguments) = (self.module.shape(ty, signed)?.element, vec![pointer]);
        match it.op() {
            Op::AtomicLoad => {}
            Op::AtomicFlagClear => arguments.push(ZERO),
            Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet => arguments.push(ONE),
            _ if op == AtomicOp::CompareExchange => {
                arguments.extend([self.value_like(it.id(5)?, ty)?, self.value_like(it.id(4)?, ty)?].concat());
            }
            _ => arguments.extend(self.value_like(it.id(3)?, ty)?),
        }
        let ordering = [self.semantics(it.id(2)?, ORDERS)?, self.scope(it.id(1)?)?];
        if !(self.module.is_translated && ordering == TRANSLATED_LEGACY)
            || matches!(op, AtomicOp::Load | AtomicOp::Store)
        {
            arguments.extend(ordering);
        }
        let old =
            self.code.emit_many(ir::Op::Atomic(op, element), &arguments, element, usize::from(op != AtomicOp::Store));
        Ok(if it.op() == Op::AtomicFlagTestAndSet { vec![self.code.select(old[0], ONE, ZERO, BOOL)] } else { old })
    }

    /// Gives the group whose work-items take part in an instruction, which is its first operand.
    pub(super) fn group_of(&self, it: &Instruction) -> Result<GroupScope> {
        match Scope::from_u32(self.module.integer(it.id(0)?)? as u32) {
            Some(Scope::Workgroup) => Ok(GroupScope::WorkGroup),
            Some(Scope::Subgroup) => Ok(GroupScope::SubGroup),
            _ => fail!("the scope of execution must be Workgroup or Subgroup"),
        }
    }

    /// Emits an operation on a scope or a mask, unless it is constant. It nearly always is, and the checks need to see
    /// so.
    fn folded(&mut self, op: ir::Op, arguments: &[Operand]) -> Operand {
        self.code.folded(op, arguments, Scalar::U32)
    }

    fn scope(&mut self, id: Id) -> Result<Operand> {
        let given = self.integer(id, Scalar::U32)?;
        Ok((0..).zip(SCOPES).fold(Operand::Constant(SCOPES[0]), |otherwise, (value, scope)| {
            let is_it =
                self.folded(ir::Op::Compare(Comparison::Equal, Scalar::U32), &[given, Operand::Constant(value)]);
            self.folded(ir::Op::Select, &[is_it, Operand::Constant(scope), otherwise])
        }))
    }

    /// Combines the values of those rows whose bits are set in a mask of semantics.
    fn semantics(&mut self, id: Id, table: &[(Semantics, u64)]) -> Result<Operand> {
        let given = self.integer(id, Scalar::U32)?;
        Ok(table.iter().fold(ZERO, |others, &(bit, value)| {
            let is_set =
                self.folded(ir::Op::Binary(BinaryOp::And, Scalar::U32), &[given, Operand::Constant(bit.bits().into())]);
            let value = self.folded(ir::Op::Select, &[is_set, Operand::Constant(value), ZERO]);
            self.folded(ir::Op::Binary(BinaryOp::Or, Scalar::U32), &[others, value])
        }))
    }
}
