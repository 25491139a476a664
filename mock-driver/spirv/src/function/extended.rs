//! Lowers the instructions that are functions of OpenCL C under other names: those of `OpenCL.std`, and those on bits.

use clrig_compiler::builtin::{Builtin, Shape};
use clrig_compiler::ir::{Rounding, Scalar};
use rspirv::dr::Instruction;
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE as STANDARD;
use rspirv::spirv::{Op, OpenclStd100Op as Std};

use super::conversion::rounding;
use super::{Argument, Lowered, Lowering, Parts, scalar};
use crate::environment::STANDARD_SET;
use crate::parse::Operands;
use crate::{Id, Result};

impl Lowering<'_> {
    pub(super) fn extended(&mut self, it: &Instruction) -> Lowered {
        // Each has its name in OpenCL C, and the number of its operands that are not an offset or a count.
        let (name, values) = match it.op() {
            Op::ExtInst if self.module.notes.set_of(it) == Some(STANDARD_SET) => return self.standard(it).map(Some),
            Op::BitCount => ("popcount", 1),
            Op::BitReverse => ("bit_reverse", 1),
            Op::BitFieldInsert => ("bitfield_insert", 2),
            Op::BitFieldSExtract => ("bitfield_extract_signed", 1),
            Op::BitFieldUExtract => ("bitfield_extract_unsigned", 1),
            _ => return Ok(None),
        };
        let (result, ids) = (self.module.shape(it.ty(), it.op() == Op::BitFieldSExtract)?, it.ids(0));
        let mut arguments = self.arguments(&ids[..values], false)?;
        let is_fit =
            |shape: &Shape| shape.width == result.width && !shape.element.is_float() && !result.element.is_float();
        ensure!(arguments.iter().all(|(_, shape)| is_fit(shape)), "the operands do not fit the result's type");
        for &id in &ids[values..] {
            arguments.push(scalar(self.integer(id, Scalar::U32)?, Scalar::U32));
        }
        self.call_named(name, arguments, result).map(Some)
    }

    pub(super) fn arguments(&mut self, ids: &[Id], signed: bool) -> Result<Vec<Argument>> {
        ids.iter().map(|&id| self.argument(id, signed)).collect()
    }

    fn standard(&mut self, it: &Instruction) -> Result<Parts> {
        let (number, ids) = (it.number(1)? as u32, it.ids(2));
        let (op, row) =
            Std::from_u32(number).zip(STANDARD.lookup_opcode(number)).ok_or("OpenCL.std has no such instruction")?;
        let (name, count) = (row.opname, row.operands.len());
        ensure!(ids.len() == count || (op == Std::printf && !ids.is_empty()), "{name} takes {count} operands");
        if name.starts_with("vload") || name.starts_with("vstore") {
            return self.vector_access(name, &ids, self.module.shape(it.ty(), false)?);
        }
        let signed = !name.starts_with("u_");
        let (result, arguments) = (self.module.shape(it.ty(), signed)?, self.arguments(&ids, signed)?);
        let widths = Vec::from_iter(arguments.iter().map(|(_, shape)| shape.width));
        let fits = match op {
            Std::printf | Std::prefetch => true,
            Std::length | Std::fast_length | Std::distance | Std::fast_distance => {
                widths.iter().all(|&width| width == widths[0])
            }
            Std::shuffle | Std::shuffle2 => widths[count - 1] == result.width && widths[0].is_power_of_two(),
            Std::cross => widths == [result.width; 2] && matches!(result.width, 3 | 4),
            // llvm-spirv leaves some scalars beside vectors, which stand for every component.
            _ => widths.iter().all(|&width| width == result.width || (width == 1 && result.width > 0)),
        };
        ensure!(fits, "the operands of {name} have the wrong numbers of components");
        let name = match op {
            Std::printf => return Ok(self.call(Builtin::Printf, arguments, result)),
            Std::fclamp => "clamp",
            Std::fmax_common => "max",
            Std::fmin_common => "min",
            _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name),
        };
        self.call_named(name, arguments, result)
    }

    /// Lowers a `vload` or a `vstore`. A last operand after the pointer is a literal: the width, or the rounding mode.
    fn vector_access(&mut self, name: &str, ids: &[Id], result: Shape) -> Result<Parts> {
        let is_aligned = name.contains("a_half");
        let (builtin, values) = match ids {
            _ if name.starts_with("vload") => (Builtin::VectorLoad { is_aligned }, 0),
            &[_, _, _, mode] => (Builtin::VectorStore { is_aligned, rounding: rounding(mode)? }, 1),
            _ => (Builtin::VectorStore { is_aligned, rounding: Rounding::NearestEven }, 1),
        };
        let mut arguments = self.arguments(&ids[..values], false)?;
        arguments.push(scalar(self.integer(ids[values], Scalar::U64)?, Scalar::U64));
        arguments.push(self.argument(ids[values + 1], false)?);
        ensure!(arguments[values + 1].1.pointee.is_some(), "{name} needs a pointer");
        Ok(self.call(builtin, arguments, result))
    }
}
