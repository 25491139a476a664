//! Lowers Intel's block reads and writes. Each work-item accesses its own elements of the block, so bounds, races and
//! undefined values are checked as for any other access.

use super::{Call, Lowering, Operands};
use crate::ir::BinaryOp::{Add, Multiply};
use crate::ir::Scalar::U32;
use crate::ir::{Op, Operand, WorkItemQuery};

/// The alignments that a block in a buffer needs, whatever its elements are.
const READ_ALIGNMENT: u32 = 4;
const WRITE_ALIGNMENT: u32 = 16;

impl Lowering<'_> {
    pub(super) fn block(&mut self, writes: bool, call: &Call) -> Operands {
        let last = call.arguments.len() - 1;
        let (shape, data) = if writes { (call.types[last], &call.arguments[last][..]) } else { (call.result, &[][..]) };
        let (element, size, mut read) = (shape.element, shape.element.size() as u32, Vec::new());
        let id = self.ask(WorkItemQuery::SubGroupLocalId);
        if call.types[0].image.is_some() {
            // The work-items lie side by side in a row, and each component is one row further down.
            self.code.effect(Op::BeginBlock { align: None }, &call.arguments[1]);
            let along = self.with(Multiply, U32, id, size.into());
            let x = self.binary(Add, U32, call.scalar(1), along);
            for row in 0..shape.width {
                let point = [call.scalar(0), x, self.with(Add, U32, call.arguments[1][1], row.into())];
                match data.get(usize::from(row)) {
                    Some(&value) => self.code.effect(Op::WriteImageBytes(element), &[&point[..], &[value]].concat()),
                    None => read.push(self.code.emit(Op::ReadImageBytes(element), &point, element)),
                }
            }
            return read;
        }
        let align = if writes { WRITE_ALIGNMENT } else { READ_ALIGNMENT };
        self.code.effect(Op::BeginBlock { align: Some(align.max(size)) }, &[call.scalar(0)]);
        let stride = self.ask(WorkItemQuery::MaxSubGroupSize);
        let mut pointer: Operand = call.scalar(0);
        for row in 0..usize::from(shape.width) {
            pointer = self.code.offset(pointer, if row == 0 { id } else { stride }, U32, size.into());
            match data.get(row) {
                // The block's alignment has been checked.
                Some(&value) => self.code.store(pointer, &[value], element, 1),
                None => read.extend(self.code.load(pointer, element, 1, 1)),
            }
        }
        read
    }
}
