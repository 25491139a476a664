//! Lowers the instructions in which the work-items of a work-group or a sub-group act together. Each is a function of
//! OpenCL C, which is found by its name.

use clrig_compiler::builtin::Builtin;
use clrig_compiler::ir::{GroupScope, Scalar};
use rspirv::dr::Instruction;
use rspirv::spirv::{GroupOperation, Op};

use super::{Argument, Lowered, Lowering, ONE, Parts, ZERO, numbers, scalar};
use crate::module::{BOOL, Kind};
use crate::parse::Operands;
use crate::{Id, Result};

/// Gives the function's name, after `sub_group_` or `work_group_`, and a letter for each operand after the scope.
///
/// | letter | operand |
/// |---|---|
/// | `x` | a value, with whose components the function is called one after another |
/// | `u` | one integer, as a `uint` |
/// | `m` | a ballot, which is four `uint`s |
/// | `i` | one to three local ids |
fn function(op: Op) -> Option<(&'static str, &'static str)> {
    Some(match op {
        Op::GroupAll => ("all", "x"),
        Op::GroupAny => ("any", "x"),
        Op::GroupBroadcast => ("broadcast", "xi"),
        Op::GroupNonUniformElect => ("elect", ""),
        Op::GroupNonUniformAll => ("non_uniform_all", "x"),
        Op::GroupNonUniformAny => ("non_uniform_any", "x"),
        Op::GroupNonUniformAllEqual => ("non_uniform_all_equal", "x"),
        Op::GroupNonUniformBroadcast => ("non_uniform_broadcast", "xu"),
        Op::GroupNonUniformBroadcastFirst => ("broadcast_first", "x"),
        Op::GroupNonUniformBallot => ("ballot", "u"),
        Op::GroupNonUniformInverseBallot => ("inverse_ballot", "m"),
        Op::GroupNonUniformBallotBitExtract => ("ballot_bit_extract", "mu"),
        Op::GroupNonUniformBallotFindLSB => ("ballot_find_lsb", "m"),
        Op::GroupNonUniformBallotFindMSB => ("ballot_find_msb", "m"),
        Op::GroupNonUniformShuffle => ("shuffle", "xu"),
        Op::GroupNonUniformShuffleXor => ("shuffle_xor", "xu"),
        Op::GroupNonUniformShuffleUp => ("shuffle_up", "xu"),
        Op::GroupNonUniformShuffleDown => ("shuffle_down", "xu"),
        Op::GroupNonUniformRotateKHR => ("rotate", "xu"),
        _ => return None,
    })
}

/// Gives the name of a reduction's operation, and whether it reads integers as signed.
fn reduction(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd | Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("add", false),
        Op::GroupFMin | Op::GroupUMin | Op::GroupNonUniformFMin | Op::GroupNonUniformUMin => ("min", false),
        Op::GroupFMax | Op::GroupUMax | Op::GroupNonUniformFMax | Op::GroupNonUniformUMax => ("max", false),
        Op::GroupSMin | Op::GroupNonUniformSMin => ("min", true),
        Op::GroupSMax | Op::GroupNonUniformSMax => ("max", true),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("mul", false),
        Op::GroupNonUniformBitwiseAnd => ("and", false),
        Op::GroupNonUniformBitwiseOr => ("or", false),
        Op::GroupNonUniformBitwiseXor => ("xor", false),
        Op::GroupNonUniformLogicalAnd => ("logical_and", true),
        Op::GroupNonUniformLogicalOr => ("logical_or", true),
        Op::GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn group(&mut self, it: &Instruction) -> Lowered {
        let ids = it.ids(1);
        let operation = it.number(1).ok().and_then(|number| GroupOperation::from_u32(number as u32));
        let named = |names: [&'static str; 3]| {
            operation.and_then(|operation| names.get(operation as usize).copied()).ok_or("OpenCL lacks this operation")
        };
        let (name, letters, signed) = match (it.op(), reduction(it.op()), function(it.op())) {
            (Op::GroupAsyncCopy | Op::GroupWaitEvents, ..) => return self.asynchronous(it).map(Some),
            (Op::GroupNonUniformRotateKHR, ..) if ids.len() == 3 => ("clustered_rotate".into(), "xuu", false),
            (Op::GroupNonUniformBallotBitCount, ..) => {
                (format!("ballot_{}", named(["bit_count", "inclusive_scan", "exclusive_scan"])?), "m", false)
            }
            (_, Some((name, signed)), _) if operation == Some(GroupOperation::ClusteredReduce) => {
                (format!("clustered_reduce_{name}"), "xu", signed)
            }
            (op, Some((name, signed)), _) => {
                let family = if op <= Op::GroupSMax { "" } else { "non_uniform_" };
                (format!("{family}{}_{name}", named(["reduce", "scan_inclusive", "scan_exclusive"])?), "x", signed)
            }
            (_, _, Some((name, letters))) => (name.into(), letters, false),
            _ => return self.of_intel(it),
        };
        let group = if self.group_of(it)? == GroupScope::SubGroup { "sub_group" } else { "work_group" };
        self.collective(it, &format!("{group}_{name}"), letters, &ids, signed).map(Some)
    }

    /// Calls a function with operands that [`function`]'s letters describe.
    fn collective(&mut self, it: &Instruction, name: &str, letters: &str, ids: &[Id], signed: bool) -> Result<Parts> {
        ensure!(ids.len() == letters.len(), "the instruction has the wrong number of operands");
        let (mut values, mut others): (Vec<Argument>, Vec<Argument>) = Default::default();
        for (letter, &id) in letters.chars().zip(ids) {
            match letter {
                'x' => values.push(self.argument(id, signed)?),
                'i' => others.extend(self.integers(id, Scalar::U64)?.0.into_iter().map(|id| scalar(id, Scalar::U64))),
                _ => {
                    let (parts, shape) = self.integers(id, Scalar::U32)?;
                    ensure!(
                        shape.width == if letter == 'm' { 4 } else { 1 },
                        "%{id} has the wrong number of components"
                    );
                    others.push((parts, shape));
                }
            }
        }
        let width = values.first().map_or(1, |(parts, _)| parts.len());
        ensure!(values.iter().all(|(parts, _)| parts.len() == width), "the values differ in type");
        let element = self.module.shape(it.ty(), signed)?.element;
        let (result, mut parts) =
            (numbers(element, if it.op() == Op::GroupNonUniformBallot { 4 } else { 1 }), Vec::new());
        for lane in 0..width {
            let components = values.iter().map(|(parts, shape)| scalar(parts[lane], shape.element));
            parts.extend(self.call_named(name, components.chain(others.clone()).collect(), result)?);
        }
        if self.module.ty(it.ty())?.kind == Kind::Bool {
            // OpenCL C's truth is any number but 0. It holds for a vector if it holds for each component.
            parts = vec![parts.into_iter().fold(ONE, |others, part| self.code.select(part, others, ZERO, BOOL))];
        }
        Ok(parts)
    }

    fn asynchronous(&mut self, it: &Instruction) -> Result<Parts> {
        ensure!(self.group_of(it)? == GroupScope::WorkGroup, "the scope of execution must be Workgroup");
        if it.op() == Op::GroupWaitEvents {
            let arguments = vec![self.integers(it.id(1)?, Scalar::I32)?, self.argument(it.id(2)?, false)?];
            return Ok(self.call(Builtin::WaitEvents, arguments, numbers(Scalar::U64, 0)));
        }
        let mut arguments = self.arguments(&it.ids(1)[..2], false)?;
        for id in it.ids(3) {
            arguments.push(self.integers(id, Scalar::U64)?);
        }
        Ok(self.call(Builtin::AsyncCopy, arguments, numbers(Scalar::U64, 1)))
    }

    /// Lowers the instructions of `SPV_INTEL_subgroups`, which have no scope.
    fn of_intel(&mut self, it: &Instruction) -> Lowered {
        let (name, letters) = match it.op() {
            Op::SubgroupShuffleINTEL => ("intel_sub_group_shuffle", "xu"),
            Op::SubgroupShuffleXorINTEL => ("intel_sub_group_shuffle_xor", "xu"),
            Op::SubgroupShuffleDownINTEL => ("intel_sub_group_shuffle_down", "xxu"),
            Op::SubgroupShuffleUpINTEL => ("intel_sub_group_shuffle_up", "xxu"),
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => return self.block(it, "read").map(Some),
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => return self.block(it, "write").map(Some),
            _ => return Ok(None),
        };
        self.collective(it, name, letters, &it.ids(0), false).map(Some)
    }

    fn block(&mut self, it: &Instruction, verb: &str) -> Result<Parts> {
        let arguments = self.arguments(&it.ids(0), false)?;
        let result = it.result_type.map_or(Ok(numbers(Scalar::U32, 0)), |ty| self.module.shape(ty, false))?;
        let data = if verb == "read" { result } else { arguments[arguments.len() - 1].1 };
        let is_fit = match it.op() {
            Op::SubgroupBlockReadINTEL | Op::SubgroupBlockWriteINTEL => arguments[0].1.pointee.is_some(),
            _ => arguments[0].1.image.is_some() && arguments[1].1.width == 2,
        };
        ensure!(is_fit && data.width > 0, "the operands do not fit the instruction");
        let suffix = ["_uc", "_us", "", "_ul"][data.element.size().ilog2() as usize];
        let width = if data.width > 1 { data.width.to_string() } else { String::new() };
        self.call_named(&format!("intel_sub_group_block_{verb}{suffix}{width}"), arguments, result)
    }
}
