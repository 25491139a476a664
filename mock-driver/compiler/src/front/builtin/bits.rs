//! Lowers the bit-field functions and the integer dot products to shifts, masks and sums. The interpreter follows
//! undefined bits through those exactly, so a field may be inserted into a word that was never written.

use super::{Builtin, Call, Lowering, Operands};
use crate::ir::BinaryOp::{Add, And, Multiply, Or, ShiftLeft, ShiftRight, Subtract};
use crate::ir::Scalar::{self, U32, U64};
use crate::ir::{Comparison, Function, Operand, Proviso};

const ZERO: Operand = Operand::Constant(0);

impl Lowering<'_> {
    /// Reverses the bits of an integer, by swapping its neighbouring bits, then its pairs of bits, and so on.
    pub(super) fn reversed(&mut self, ty: Scalar, value: Operand) -> Operand {
        let ty = ty.integer_like(false);
        (0..ty.bits().ilog2()).map(|step| 1u64 << step).fold(value, |value, width| {
            let lower_halves = (u64::MAX / ((1 << width) + 1)) & ty.mask();
            let (low, high) = (self.with(And, ty, value, lower_halves), self.with(ShiftRight, ty, value, width));
            let (raised, lowered) = (self.with(ShiftLeft, ty, low, width), self.with(And, ty, high, lower_halves));
            self.binary(Or, ty, raised, lowered)
        })
    }

    /// Lowers an insertion or an extraction, whose last two arguments are the field's offset and its number of bits.
    pub(super) fn bit_field(&mut self, builtin: Builtin, call: &Call) -> Operands {
        let (ty, last) = (call.result.element.integer_like(false), call.arguments.len() - 1);
        let place = [last - 1, last].map(|argument| self.unsigned(call, argument, U64));
        let end = self.function(Function::AddSat, U64, &place);
        let fits = self.compare(Comparison::LessOrEqual, U64, end, Operand::Constant(ty.bits().into()));
        let [offset, count] = place.map(|value| self.resize(value, U64, ty));
        let values = if let Builtin::BitFieldExtract { is_signed } = builtin {
            self.each(call, |this, x| this.field(ty.integer_like(is_signed), x[0], offset, count))
        } else {
            let ones = self.field(ty, Operand::Constant(ty.mask()), ZERO, count);
            let mask = self.binary(ShiftLeft, ty, ones, offset);
            self.each(call, |this, x| {
                let inserted = this.binary(ShiftLeft, ty, x[1], offset);
                this.bit_select(&[x[0], inserted, mask], ty)
            })
        };
        self.code.provided(Proviso::FieldFits, fits, &place, values, call.result.element)
    }

    /// Extracts a field that lies within the value, and extends it as the type's signedness says.
    pub(super) fn field(&mut self, ty: Scalar, value: Operand, offset: Operand, count: Operand) -> Operand {
        let bits = ty.integer_like(false);
        let spare = self.binary(Subtract, bits, Operand::Constant(ty.bits().into()), count);
        let above = self.binary(Subtract, bits, spare, offset);
        let raised = self.binary(ShiftLeft, bits, value, above);
        let field = self.binary(ShiftRight, ty, raised, spare);
        self.select(count, field, ZERO, ty)
    }

    /// Cuts a word of 32 bits into parts of `width` bits, the lowest first, and extends each to a word.
    pub(super) fn parts(&mut self, word: Operand, width: u64, is_signed: bool) -> Operands {
        let ty = U32.integer_like(is_signed);
        let part = |index| self.field(ty, word, Operand::Constant(index * width), Operand::Constant(width));
        (0..32 / width).map(part).collect()
    }

    pub(super) fn integer_dot(&mut self, packed_signs: [bool; 2], saturates: bool, call: &Call) -> Operand {
        let (result, ty) = (call.result.element, call.result.element.integer_like(false));
        let [first, second] = [0, 1].map(|at| -> Operands {
            let (parts, from) = match call.arguments[at][..] {
                [word] => (self.parts(word, 8, packed_signs[at]), U32.integer_like(packed_signs[at])),
                ref components => (components.to_vec(), call.element(at)),
            };
            parts.into_iter().map(|part| self.resize(part, from, ty)).collect()
        });
        let products: Operands = first.into_iter().zip(second).map(|(x, y)| self.binary(Multiply, ty, x, y)).collect();
        let product = self.combine(Add, ty, &products);
        match call.arguments.get(2) {
            Some(sum) if saturates => self.function(Function::AddSat, result, &[product, sum[0]]),
            Some(sum) => self.binary(Add, ty, product, sum[0]),
            None => product,
        }
    }
}
