//! Lowers the media operations of AMD, which mostly work on the four bytes of a word.

use super::{Call, Lowering, Operands};
use crate::ir::BinaryOp::{Add, And, Or, ShiftLeft, ShiftRight, Subtract};
use crate::ir::Scalar::{self, F32, U8, U16, U32, U64};
use crate::ir::{Function, Op, Operand, Rounding};

/// A function of `cl_amd_media_ops` or `cl_amd_media_ops2`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Media {
    Pack,
    /// `amd_unpack0` to `amd_unpack3`.
    Unpack(u8),
    /// `amd_bitalign` or `amd_bytealign`, whose unit of shifting has `1 << n` bits.
    Align(u8),
    Lerp,
    /// A sum of the absolute differences between parts of `width` bits. If it `is_masked`, a part of the second
    /// argument that is zero does not count. The sum is shifted left, and added to the third argument.
    Differences {
        width: u8,
        is_masked: bool,
        shift: u8,
    },
    /// `amd_qsad` or `amd_mqsad`: four such sums of bytes, each one byte further into the first argument.
    SlidingDifferences {
        is_masked: bool,
    },
    /// `amd_bfm`
    FieldMask,
    /// `amd_bfe`
    Field,
    Min,
    Median,
    Max,
}

impl Lowering<'_> {
    pub(super) fn media(&mut self, function: Media, call: &Call) -> Operands {
        let ty = call.result.element;
        match function {
            Media::Pack => {
                // The extension's formula truncates, but AMD's devices round and saturate, and programs rely on that.
                let op = Op::Convert { from: F32, to: U8, saturate: true, rounding: Rounding::NearestEven };
                let bytes: Operands = call.arguments[0].iter().map(|&x| self.code.emit(op.clone(), &[x], U8)).collect();
                self.direct(Op::Repack { from: U8, to: U32 }, &bytes, call)
            }
            // `amd_sad4` adds the sums of all four components to one total.
            Media::Differences { .. } if call.types[0].width > call.result.width => {
                let pairs = call.arguments[0].iter().zip(&call.arguments[1]);
                vec![pairs.fold(call.scalar(2), |sum, (&x, &y)| self.media_component(function, ty, &[x, y, sum]))]
            }
            _ => self.each(call, |this, x| this.media_component(function, ty, x)),
        }
    }

    fn media_component(&mut self, function: Media, ty: Scalar, x: &[Operand]) -> Operand {
        let (min, max) = if ty.is_float() { (Function::Fmin, Function::Fmax) } else { (Function::Min, Function::Max) };
        match function {
            Media::Pack => unreachable!("it has no components"),
            Media::Unpack(byte) => {
                let byte = self.field(U32, x[0], Operand::Constant(8 * u64::from(byte)), Operand::Constant(8));
                self.code.convert(byte, U32, F32)
            }
            Media::Align(unit) => {
                let both = self.code.emit(Op::Repack { from: U32, to: U64 }, &[x[1], x[0]], U64);
                let bits = self.with(ShiftLeft, U32, x[2], unit.into());
                let bits = self.with(And, U32, bits, 31);
                let bits = self.resize(bits, U32, U64);
                let shifted = self.binary(ShiftRight, U64, both, bits);
                self.resize(shifted, U64, U32)
            }
            Media::Lerp => {
                let carries = self.with(And, U32, x[2], 0x0101_0101);
                let bytes = [x[0], x[1], carries].map(|word| self.parts(word, 8, false));
                let means = [0, 1, 2, 3].map(|byte| {
                    let sum = self.combine(Add, U32, &bytes.each_ref().map(|bytes| bytes[byte]));
                    let mean = self.with(ShiftRight, U32, sum, 1);
                    self.with(ShiftLeft, U32, mean, 8 * byte as u64)
                });
                self.combine(Or, U32, &means)
            }
            Media::Differences { width, is_masked, shift } => {
                let sum = self.differences(x[0], x[1], width, is_masked);
                let sum = self.with(ShiftLeft, U32, sum, shift.into());
                self.binary(Add, U32, sum, x[2])
            }
            Media::SlidingDifferences { is_masked } => {
                let totals = self.code.emit_many(Op::Repack { from: U64, to: U16 }, &[x[2]], U16, 4);
                let totals = [0, 1, 2, 3].map(|byte| {
                    let window = self.with(ShiftRight, U64, x[0], 8 * byte as u64);
                    let window = self.resize(window, U64, U32);
                    let sum = self.differences(window, x[1], 8, is_masked);
                    let sum = self.resize(sum, U32, U16);
                    self.binary(Add, U16, sum, totals[byte])
                });
                self.code.emit(Op::Repack { from: U16, to: U64 }, &totals, U64)
            }
            Media::FieldMask => {
                let beyond = self.binary(ShiftLeft, U32, Operand::Constant(1), x[0]);
                let ones = self.with(Subtract, U32, beyond, 1);
                self.binary(ShiftLeft, U32, ones, x[1])
            }
            Media::Field => {
                let [offset, width] = [x[1], x[2]].map(|value| self.with(And, U32, value, 31));
                let room = self.binary(Subtract, U32, Operand::Constant(32), offset);
                let count = self.function(Function::Min, U32, &[width, room]);
                self.field(ty, x[0], offset, count)
            }
            Media::Min | Media::Max => {
                let choice = if function == Media::Min { min } else { max };
                let first = self.function(choice, ty, &x[..2]);
                self.function(choice, ty, &[first, x[2]])
            }
            Media::Median => {
                let [low, high] = [min, max].map(|choice| self.function(choice, ty, &x[..2]));
                let capped = self.function(min, ty, &[high, x[2]]);
                self.function(max, ty, &[low, capped])
            }
        }
    }

    fn differences(&mut self, x: Operand, y: Operand, width: u8, is_masked: bool) -> Operand {
        let [x, y] = [x, y].map(|word| self.parts(word, width.into(), false));
        let difference = |(x, y)| {
            let difference = self.function(Function::AbsDiff, U32, &[x, y]);
            if is_masked { self.select(y, difference, Operand::Constant(0), U32) } else { difference }
        };
        let differences: Operands = x.into_iter().zip(y).map(difference).collect();
        self.combine(Add, U32, &differences)
    }
}
