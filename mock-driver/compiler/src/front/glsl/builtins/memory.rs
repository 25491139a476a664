//! The builtin functions for atomics, atomic counters and barriers.

use super::{Argument, Outcome, has_types};
use crate::front::glsl::code::Code;
use crate::front::glsl::term::Term;
use crate::front::glsl::types::{Type, scalar};
use crate::ir::fence_flags::{GLOBAL, IMAGE, LOCAL};
use crate::ir::{AtomicOp, GroupScope, Op, Operand, Scalar, memory_order, memory_scope};

/// The order and the scope of every atomic. GL promises that whoever sees a write which follows a memory barrier also
/// sees the writes before that barrier. So the writer needs the barrier, and the reader needs none.
pub const ATOMIC_ORDER: [Operand; 2] =
    [Operand::Constant(memory_order::ACQUIRE), Operand::Constant(memory_scope::DEVICE)];

pub enum Function {
    Atomic(AtomicOp),
    Counter(AtomicOp),
    Barrier,
    Fence { flags: u64, scope: u64 },
}

pub fn named(name: &str) -> Option<Function> {
    let fence = |flags| Function::Fence { flags, scope: memory_scope::DEVICE };
    Some(match name {
        "barrier" => Function::Barrier,
        "memoryBarrier" => fence(LOCAL | GLOBAL | IMAGE),
        "memoryBarrierBuffer" | "memoryBarrierAtomicCounter" => fence(GLOBAL),
        "memoryBarrierImage" => fence(IMAGE),
        "memoryBarrierShared" => fence(LOCAL),
        "groupMemoryBarrier" => Function::Fence { flags: LOCAL | GLOBAL | IMAGE, scope: memory_scope::WORK_GROUP },
        "atomicCounter" => Function::Counter(AtomicOp::Load),
        "atomicCounterIncrement" => Function::Counter(AtomicOp::Add),
        "atomicCounterDecrement" => Function::Counter(AtomicOp::Subtract),
        _ => Function::Atomic(atomic_op(name.strip_prefix("atomic")?)?),
    })
}

/// Returns the atomic operation that the end of a function's name stands for, such as the `Add` of `atomicAdd`.
pub fn atomic_op(suffix: &str) -> Option<AtomicOp> {
    Some(match suffix {
        "Add" => AtomicOp::Add,
        "Min" => AtomicOp::Min,
        "Max" => AtomicOp::Max,
        "And" => AtomicOp::And,
        "Or" => AtomicOp::Or,
        "Xor" => AtomicOp::Xor,
        "Exchange" => AtomicOp::Exchange,
        "CompSwap" => AtomicOp::CompareExchange,
        _ => return None,
    })
}

/// Returns the types of the arguments that an atomic function takes after the place that it works on.
pub fn atomic_operands(op: AtomicOp, ty: &Type) -> Vec<Type> {
    vec![ty.clone(); if op == AtomicOp::CompareExchange { 2 } else { 1 }]
}

impl Function {
    pub fn call(&self, code: &Code, arguments: &[Argument]) -> Option<Outcome> {
        let parts: Vec<_> = arguments.iter().flat_map(|argument| argument.parts.iter().copied()).collect();
        match (self, arguments) {
            (&Self::Atomic(op), [Argument { ty, .. }, others @ ..])
                if [Type::INT, Type::UINT].contains(ty) && has_types(others, &atomic_operands(op, ty)) =>
            {
                let element = scalar(ty.number()?.base);
                let old = code.emit(Op::Atomic(op, element), &[&parts[..], &ATOMIC_ORDER].concat(), element);
                return Some(Outcome::new(ty.clone(), vec![old]));
            }
            (&Self::Counter(op), [Argument { ty: Type::Counter, .. }]) => {
                let operands = [parts[0], Operand::Constant(1)];
                let operands = &operands[..if op == AtomicOp::Load { 1 } else { 2 }];
                let operand = code.emit(Op::Atomic(op, Scalar::U32), &[operands, &ATOMIC_ORDER].concat(), Scalar::U32);
                let old = Term { code, ty: Scalar::U32, operand };
                // A decrement gives the new value, and an increment the old.
                return Some(Outcome::new(
                    Type::UINT,
                    vec![if op == AtomicOp::Subtract { old - 1 } else { old }.operand],
                ));
            }
            // `barrier()` orders shared variables by itself. Buffers and images need a memory barrier before it.
            (Self::Barrier, []) => code.effect(Op::Barrier(GroupScope::WorkGroup), &[Operand::Constant(LOCAL)]),
            (&Self::Fence { flags, scope }, []) => {
                code.effect(Op::Fence, &[flags, memory_order::ACQ_REL, scope].map(Operand::Constant));
            }
            _ => return None,
        }
        Some(Outcome::new(Type::Void, Vec::new()))
    }
}
