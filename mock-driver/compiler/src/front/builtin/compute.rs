//! Lowers the builtin functions that only compute on their arguments.

use super::{Builtin, Call, Lowering, Operands};
use crate::ir::{Accuracy, BinaryOp, Comparison, Function, Op, Operand, Scalar, UnaryOp, float_bits};

const ZERO: Operand = Operand::Constant(0);

impl Lowering<'_> {
    pub(super) fn apply(&mut self, builtin: Builtin, call: &Call) -> Operands {
        let element = call.result.element;
        match builtin {
            Builtin::Map(function) => self.map(function, call),
            Builtin::MapAndStore { returned, stored } => self.map_and_store(returned, stored, call),
            Builtin::Approximate(accuracy, function) => self.with_accuracy(accuracy, |this| match function {
                Function::Length if call.arguments.len() == 2 => this.geometric(Builtin::Distance, call),
                Function::Length => this.geometric(Builtin::Length, call),
                Function::Normalize => this.geometric(Builtin::Normalize, call),
                _ => this.map(function, call),
            }),
            Builtin::Divide(accuracy) => self.with_accuracy(accuracy, |this| {
                this.each(call, |this, x| {
                    let dividend = if x.len() == 2 { x[0] } else { Operand::Constant(float_bits(1.0, element)) };
                    this.code.binary(BinaryOp::Divide, element, dividend, x[x.len() - 1])
                })
            }),
            Builtin::Test(_) | Builtin::Compare(_) | Builtin::LessOrGreater | Builtin::Ordered(_) => {
                let flags = self.each(call, |this, x| this.test(builtin, call.element(0), x));
                self.code.truth(flags, element)
            }
            Builtin::SignBits { all } => vec![self.sign_bits(all, call)],
            Builtin::Select => self.each(call, |this, x| {
                let condition = if call.result.width > 1 { this.is_negative(x[2], call.element(2)) } else { x[2] };
                this.code.select(condition, x[1], x[0], element)
            }),
            Builtin::BitSelect => self.each(call, |this, x| this.bit_select(x, element.integer_like(false))),
            Builtin::Upsample => self.each(call, |this, x| {
                this.code.emit(Op::Repack { from: call.element(1), to: element }, &[x[1], x[0]], element)
            }),
            Builtin::ByteSwap => {
                let mut bytes = self.code.emit_many(
                    Op::Repack { from: element, to: Scalar::U8 },
                    &call.arguments[0],
                    Scalar::U8,
                    element.size(),
                );
                bytes.reverse();
                vec![self.code.emit(Op::Repack { from: Scalar::U8, to: element }, &bytes, element)]
            }
            Builtin::BitReverse => self.each(call, |this, x| this.reversed(element, x[0])),
            Builtin::BitFieldInsert | Builtin::BitFieldExtract { .. } => self.bit_field(builtin, call),
            Builtin::IntegerDot { packed_signs, saturates } => vec![self.integer_dot(packed_signs, saturates, call)],
            Builtin::Media(function) => self.media(function, call),
            Builtin::Dot | Builtin::Cross | Builtin::Length | Builtin::Distance | Builtin::Normalize => {
                self.geometric(builtin, call)
            }
            Builtin::Shuffle => self.shuffle(call),
            Builtin::Convert { saturate, rounding } => self.each(call, |this, x| match call.element(0) {
                from if from == element => x[0],
                from => this.code.emit(Op::Convert { from, to: element, saturate, rounding }, x, element),
            }),
            _ => self.builtin_with_effects(builtin, call),
        }
    }

    fn with_accuracy(&mut self, accuracy: Accuracy, emit: impl FnOnce(&mut Self) -> Operands) -> Operands {
        self.code.rules.accuracy = accuracy;
        let values = emit(self);
        self.code.rules.accuracy = Accuracy::Full;
        values
    }

    /// Emits one operation on these arguments, whose results are the components of the call's result.
    pub(super) fn direct(&mut self, op: Op, arguments: &[Operand], call: &Call) -> Operands {
        self.code.emit_many(op, arguments, call.result.element, call.result.width.into())
    }

    /// Makes each component of the result from the same component of each argument.
    pub(super) fn each(&mut self, call: &Call, mut make: impl FnMut(&mut Self, &[Operand]) -> Operand) -> Operands {
        (0..call.result.width.into()).map(|lane| make(self, &call.lane(lane, call.arguments.len()))).collect()
    }

    fn map(&mut self, function: Function, call: &Call) -> Operands {
        let result = call.result.element;
        let (element, natural) = match function {
            Function::Nan => (result, result),
            // GNU's versions of these return an `int` whatever the argument's type, so the result may need a
            // conversion.
            Function::Clz | Function::Ctz | Function::Popcount => (call.element(0), call.element(0)),
            _ => (call.element(0), result),
        };
        self.each(call, |this, x| {
            let value = this.code.emit(Op::Function(function, element), x, natural);
            this.code.convert(value, natural, result)
        })
    }

    fn map_and_store(&mut self, returned: Function, stored: Function, call: &Call) -> Operands {
        let (element, last) = (call.result.element, call.arguments.len() - 1);
        let output = call.pointee(last);
        let [results, outputs] =
            [(returned, element), (stored, output.element)].map(|(function, result)| -> Operands {
                let lanes = 0..call.result.width.into();
                lanes
                    .map(|lane| self.code.emit(Op::Function(function, element), &call.lane(lane, last), result))
                    .collect()
            });
        self.code.store(call.scalar(last), &outputs, output.element, output.align);
        results
    }

    /// Applies a relational function to one component, and gives an `int` that is 1 or 0.
    fn test(&mut self, builtin: Builtin, element: Scalar, x: &[Operand]) -> Operand {
        let (first, second, op) = match builtin {
            Builtin::Test(function) => return self.code.emit(Op::Function(function, element), x, Scalar::I32),
            Builtin::Compare(comparison) => return self.code.compare(comparison, element, x[0], x[1]),
            Builtin::Ordered(true) => ((Comparison::Equal, x[0], x[0]), (Comparison::Equal, x[1], x[1]), BinaryOp::And),
            Builtin::Ordered(false) => {
                ((Comparison::NotEqual, x[0], x[0]), (Comparison::NotEqual, x[1], x[1]), BinaryOp::Or)
            }
            _ => ((Comparison::Less, x[0], x[1]), (Comparison::Greater, x[0], x[1]), BinaryOp::Or),
        };
        let [first, second] = [first, second].map(|(comparison, x, y)| self.code.compare(comparison, element, x, y));
        self.code.binary(op, Scalar::I32, first, second)
    }

    /// Tests whether the highest bit of a value is set.
    fn is_negative(&mut self, value: Operand, element: Scalar) -> Operand {
        self.code.compare(Comparison::Less, element.integer_like(true), value, ZERO)
    }

    pub(super) fn combine(&mut self, op: BinaryOp, element: Scalar, values: &[Operand]) -> Operand {
        values[1..].iter().fold(values[0], |total, &value| self.code.binary(op, element, total, value))
    }

    fn sign_bits(&mut self, all: bool, call: &Call) -> Operand {
        let bits = self.combine(if all { BinaryOp::And } else { BinaryOp::Or }, call.element(0), &call.arguments[0]);
        self.is_negative(bits, call.element(0))
    }

    pub(super) fn bit_select(&mut self, x: &[Operand], bits: Scalar) -> Operand {
        let inverse = self.code.folded(Op::Unary(UnaryOp::Not, bits), &[x[2]], bits);
        let kept =
            [(x[0], inverse), (x[1], x[2])].map(|(value, mask)| self.code.binary(BinaryOp::And, bits, value, mask));
        self.combine(BinaryOp::Or, bits, &kept)
    }

    fn pairwise(&mut self, op: BinaryOp, call: &Call) -> Operands {
        call.arguments[0]
            .iter()
            .zip(&call.arguments[1])
            .map(|(&x, &y)| self.code.binary(op, call.element(0), x, y))
            .collect()
    }

    fn geometric(&mut self, builtin: Builtin, call: &Call) -> Operands {
        let (element, p) = (call.element(0), &call.arguments[0]);
        match builtin {
            Builtin::Dot => {
                let (q, mut sum) =
                    (&call.arguments[1], self.code.binary(BinaryOp::Multiply, element, p[0], call.scalar(1)));
                for (&x, &y) in p.iter().zip(q).skip(1) {
                    sum = self.code.multiply_add(element, [x, y, sum]);
                }
                vec![sum]
            }
            Builtin::Cross => {
                let component = |lane: usize| {
                    let (i, j, q) = ((lane + 1) % 3, (lane + 2) % 3, &call.arguments[1]);
                    let products =
                        [(p[i], q[j]), (p[j], q[i])].map(|(x, y)| self.code.binary(BinaryOp::Multiply, element, x, y));
                    self.combine(BinaryOp::Subtract, element, &products)
                };
                (0..3).map(component).chain([ZERO]).take(p.len()).collect()
            }
            Builtin::Normalize => {
                let component = |lane: usize| {
                    let rotated = [&p[lane..], &p[..lane]].concat();
                    self.code.emit(Op::Function(Function::Normalize, element), &rotated, element)
                };
                (0..p.len()).map(component).collect()
            }
            _ => {
                let vector =
                    if builtin == Builtin::Distance { self.pairwise(BinaryOp::Subtract, call) } else { p.clone() };
                self.direct(Op::Function(Function::Length, element), &vector, call)
            }
        }
    }

    fn shuffle(&mut self, call: &Call) -> Operands {
        let last = call.arguments.len() - 1;
        let (sources, mask) = (call.arguments[..last].concat(), call.element(last));
        call.arguments[last].iter().map(|&index| self.pick(&sources, index, mask, call.result.element)).collect()
    }

    /// Picks one of `values` by the low bits of `index`. Their number is a power of two, and each bit of the index
    /// halves the choice.
    pub(super) fn pick(&mut self, values: &[Operand], index: Operand, index_type: Scalar, element: Scalar) -> Operand {
        if let Operand::Constant(index) = index {
            return values[index as usize % values.len()];
        }
        let mut values = values.to_vec();
        while values.len() > 1 {
            let (low, high) = values.split_at(values.len() / 2);
            let bit = self.code.binary(BinaryOp::And, index_type, index, Operand::Constant(low.len() as u64));
            values = high.iter().zip(low).map(|(&high, &low)| self.code.select(bit, high, low, element)).collect();
        }
        values[0]
    }
}
