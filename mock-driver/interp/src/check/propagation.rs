//! The rules that say which bits of an operation's result depend on the undefined bits of its arguments.
//!
//! A rule may call a bit undefined that is not, but never the other way round. The tests try every value that the
//! undefined bits could have, to show that.

use clrig_compiler::ir::{BinaryOp, Comparison, Function, Op, Scalar, UnaryOp};

use super::uninit::{LaneValue, UninitMask};

/// The rule of one pure operation.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Propagation {
    /// Every bit of the result depends on every bit of the arguments.
    Whole,
    /// An operator on integers of this type.
    Binary(BinaryOp, Scalar),
    Not,
    Negate,
    Rotate,
    /// An integer of this type is cut or extended.
    Resize(Scalar),
    /// Two values of this type are compared.
    Compare(Comparison, Scalar),
    Select,
}

impl Propagation {
    pub fn of(op: &Op) -> Self {
        match *op {
            Op::Select => Self::Select,
            Op::Function(Function::Rotate, _) => Self::Rotate,
            Op::Convert { from, to, saturate: false, .. } if !from.is_float() && !to.is_float() => Self::Resize(from),
            Op::Unary(UnaryOp::Not, ty) if !ty.is_float() => Self::Not,
            Op::Unary(UnaryOp::Negate, ty) if !ty.is_float() => Self::Negate,
            Op::Binary(op, ty) if !ty.is_float() => Self::Binary(op, ty),
            Op::Compare(comparison, ty) => Self::Compare(comparison, ty),
            _ => Self::Whole,
        }
    }

    /// Whether the rule looks at the defined bits of arguments that have these masks, for a result of type `result`.
    #[inline]
    pub fn reads_values(self, masks: &[UninitMask], result: Scalar) -> bool {
        use BinaryOp::{Add, Subtract, Xor};
        let is_lost = |mask: &UninitMask| mask.bits == result.mask();
        match self {
            Self::Whole | Self::Not | Self::Resize(_) | Self::Binary(Xor, _) => false,
            Self::Compare(_, ty) => !ty.is_float(),
            Self::Binary(Add | Subtract, _) => !masks.iter().any(is_lost),
            Self::Select => true,
            _ => !masks.iter().all(is_lost),
        }
    }

    /// Whether all bits of the result are undefined, whatever the values, if some of these masks have all bits and the
    /// others none.
    #[inline]
    pub fn passes_on(self, masks: &[UninitMask], result: Scalar) -> bool {
        use BinaryOp::{Add, Multiply, Subtract, Xor};
        matches!(self, Self::Whole | Self::Binary(Add | Subtract | Multiply | Xor, _))
            && !self.reads_values(masks, result)
    }

    /// Whether the operation only copies one of these arguments, and computes nothing from it.
    pub fn copies(self, arguments: &[LaneValue]) -> bool {
        match self {
            Self::Resize(_) => true,
            Self::Select => Bits::of(arguments[0]).truth().is_some(),
            _ => false,
        }
    }

    /// Returns the bits of a result of type `result` that depend on `bits`, which are some of the undefined bits of the
    /// argument at position `index`.
    #[inline]
    pub fn reach(self, arguments: &[LaneValue], result: Scalar, index: usize, bits: u64) -> u64 {
        let argument = |index: usize| Bits::of(arguments[index]);
        let reached = match self {
            Self::Whole => u64::MAX,
            Self::Binary(op, ty) => binary(op, ty, argument(0), argument(1), index, bits),
            Self::Not => bits,
            Self::Negate => binary(BinaryOp::Subtract, result, Bits { least: 0, undefined: 0 }, argument(0), 1, bits),
            Self::Rotate => shift(result, argument(1), index, bits, |count| {
                bits << count | bits >> ((result.bits() - count) % result.bits())
            }),
            Self::Resize(from) => from.integer(bits) as u64,
            Self::Compare(comparison, ty) => u64::from(!is_decided(comparison, ty, argument(0), argument(1))),
            Self::Select => match (argument(0).truth(), index) {
                (Some(true), 1) | (Some(false), 2) | (None, 1 | 2) => bits,
                (Some(_), _) => 0,
                (None, _) => (argument(1).least ^ argument(2).least) | argument(1).undefined | argument(2).undefined,
            },
        };
        reached & result.mask()
    }
}

/// Whether the defined bits of a value already show that it differs from `other`.
pub(crate) fn surely_differs(value: LaneValue, other: LaneValue) -> bool {
    Bits::of(value).differs(Bits::of(other))
}

/// What is known of an integer.
#[derive(Clone, Copy)]
struct Bits {
    /// The value, with zeros for its undefined bits.
    least: u64,
    undefined: u64,
}

impl Bits {
    fn of((value, mask): LaneValue) -> Self {
        Self { least: value & !mask.bits, undefined: mask.bits }
    }

    /// Returns the value with ones for its undefined bits.
    fn greatest(self) -> u64 {
        self.least | self.undefined
    }

    /// Tells whether the value is other than zero, if that is known.
    fn truth(self) -> Option<bool> {
        (self.least != 0 || self.undefined == 0).then_some(self.least != 0)
    }

    fn differs(self, other: Self) -> bool {
        (self.least ^ other.least) & !(self.undefined | other.undefined) != 0
    }

    /// Returns the exponent of a value that is a defined power of two.
    fn exponent(self) -> Option<u32> {
        (self.undefined == 0 && self.least.is_power_of_two()).then(|| self.least.ilog2())
    }
}

/// Returns the lowest of these bits and all above it, which is as far as a carry can go.
fn upwards(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

fn sign_bit(ty: Scalar) -> u64 {
    u64::from(ty.is_signed()) << (ty.bits() - 1)
}

fn binary(op: BinaryOp, ty: Scalar, x: Bits, y: Bits, index: usize, bits: u64) -> u64 {
    let other = if index == 0 { y } else { x };
    // A carry is undefined exactly where the least and the greatest result differ.
    let carried = |least: u64, greatest: u64| ((least ^ greatest) | x.undefined | y.undefined) & upwards(bits);
    match op {
        BinaryOp::And => bits & other.greatest(),
        BinaryOp::Or => bits & !other.least,
        BinaryOp::Xor => bits,
        BinaryOp::Add => carried(x.least.wrapping_add(y.least), x.greatest().wrapping_add(y.greatest())),
        BinaryOp::Subtract => carried(x.least.wrapping_sub(y.greatest()), x.greatest().wrapping_sub(y.least)),
        BinaryOp::Multiply => match (other.exponent(), x.greatest().checked_mul(y.greatest())) {
            (Some(exponent), _) => bits << exponent,
            (None, Some(0)) => 0,
            (None, greatest) => {
                let possible = u64::MAX >> greatest.map_or(0, u64::leading_zeros);
                upwards(bits << other.greatest().trailing_zeros()) & possible
            }
        },
        BinaryOp::ShiftLeft => shift(ty, y, index, bits, |count| bits << count),
        BinaryOp::ShiftRight => shift(ty, y, index, bits, |count| (ty.integer(bits) >> count) as u64),
        BinaryOp::Divide | BinaryOp::Remainder => {
            let has_no_negative = (x.greatest() | y.greatest()) & sign_bit(ty) == 0;
            match y.exponent().filter(|_| has_no_negative) {
                Some(exponent) if op == BinaryOp::Divide => bits >> exponent,
                Some(_) => bits & (y.least - 1),
                None => u64::MAX,
            }
        }
    }
}

/// Gives the reach in a shift or a rotation, which uses only the low bits of its count. `moved` gives the bits of the
/// first argument after a move by a known count.
fn shift(ty: Scalar, count: Bits, index: usize, bits: u64, moved: impl Fn(u32) -> u64) -> u64 {
    let used = u64::from(ty.bits() - 1);
    match index {
        0 if count.undefined & used == 0 => moved((count.least & used) as u32),
        1 if bits & used == 0 => 0,
        _ => u64::MAX,
    }
}

/// Whether a comparison has the same result whatever the undefined bits are.
fn is_decided(comparison: Comparison, ty: Scalar, x: Bits, y: Bits) -> bool {
    // With its sign bit flipped, a signed integer has the order of an unsigned one.
    let ordered = |bits: Bits| Bits { least: (bits.least ^ sign_bit(ty)) & !bits.undefined, ..bits };
    let settles_less = |x: Bits, y: Bits| x.greatest() < y.least || x.least >= y.greatest();
    match comparison {
        _ if ty.is_float() => false,
        Comparison::Equal | Comparison::NotEqual => x.differs(y),
        Comparison::Less | Comparison::GreaterOrEqual => settles_less(ordered(x), ordered(y)),
        Comparison::Greater | Comparison::LessOrEqual => settles_less(ordered(y), ordered(x)),
    }
}

#[cfg(test)]
mod tests {
    use clrig_compiler::ir::Rounding;
    use clrig_compiler::ir::Scalar::{I8, I16, I32, I64, U8, U16, U32, U64};

    use super::*;
    use crate::alu::Alu;
    use crate::launch::scramble;

    /// Makes a value of this type with up to three undefined bits. Small values, powers of two and values near the ends
    /// of the range are common, since the rules have cases for them.
    fn sample(ty: Scalar, seed: u64) -> LaneValue {
        let random = |salt: u64| scramble(seed * 16 + salt);
        let bit = |salt: u64| 1 << (random(salt) % if random(0) % 2 == 0 { 5 } else { u64::from(ty.bits()) });
        let value = [random(1), random(1) % 16, bit(1), !bit(1), 0][random(2) as usize % 5];
        let bits = (0..random(3) % 4).fold(0, |bits, salt| bits | bit(4 + salt));
        (value & ty.mask(), UninitMask { bits, origins: 0 })
    }

    #[test]
    fn a_rule_that_is_said_to_read_no_values_gives_the_same_without_them() {
        use BinaryOp::{Add, And, Divide, Multiply, Or, Remainder, ShiftLeft, ShiftRight, Subtract, Xor};
        let (mut blind, operators) =
            (0, [Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight]);
        for (ty, seed) in INTEGERS.into_iter().flat_map(|ty| (0..400).map(move |seed| (ty, seed))) {
            let mut arguments = [sample(ty, seed), sample(ty, seed + 1000)];
            (0..2).filter(|index| seed >> index & 1 != 0).for_each(|index| arguments[index].1.bits = ty.mask());
            let (masks, zeros) = (arguments.map(|(_, mask)| mask), arguments.map(|(_, mask)| (0, mask)));
            let rules = operators.map(|op| Propagation::Binary(op, ty)).into_iter().chain([Propagation::Rotate]);
            for (rule, index) in rules.filter(|rule| !rule.reads_values(&masks, ty)).flat_map(|it| [(it, 0), (it, 1)]) {
                let reach = |arguments| rule.reach(arguments, ty, index, masks[index].bits);
                assert_eq!(reach(&zeros), reach(&arguments), "{rule:?} of {arguments:x?}");
                let is_lost = masks[index].bits == ty.mask();
                assert!(
                    !is_lost || !rule.passes_on(&masks, ty) || reach(&zeros) == ty.mask(),
                    "{rule:?} of {masks:x?}"
                );
                blind += 1;
            }
        }
        assert!(blind > 10_000, "{blind}");
    }

    /// Lists every value that the undefined bits allow.
    fn possible((value, UninitMask { bits, .. }): LaneValue) -> Vec<u64> {
        let subsets = std::iter::successors(Some(bits), |&subset| (subset != 0).then(|| (subset - 1) & bits));
        subsets.map(|subset| value & !bits | subset).collect()
    }

    /// Compares a rule with the bits that really change, which it must cover, and equal if it `is_exact`.
    fn check(op: Op, ty: Scalar, arity: usize, result: Scalar, is_exact: bool) {
        let (rule, alu) = (Propagation::of(&op), Alu::for_op(&op, ty, result).unwrap());
        for seed in 0..1500 {
            let mut arguments = [(0, UninitMask::CLEAN); 3];
            (0..arity).for_each(|index| arguments[index] = sample(ty, seed * 3 + index as u64));
            let [xs, ys, zs] = arguments.map(possible);
            let (first, mut changing) = ((alu.one)(xs[0], ys[0], zs[0], 0), 0);
            for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                changing = zs.iter().fold(changing, |changing, &z| changing | (alu.one)(x, y, z, 0) ^ first);
            }
            let undefined = (0..arity).filter(|&index| !arguments[index].1.is_clean());
            let reach = |index: usize| rule.reach(&arguments, result, index, arguments[index].1.bits);
            let claimed = undefined.fold(0, |all, index| all | reach(index));
            let wrong = if is_exact { changing ^ claimed } else { changing & !claimed };
            assert_eq!(wrong, 0, "{op:?} of {arguments:x?} changes {changing:x}, and the rule says {claimed:x}");
        }
    }

    const INTEGERS: [Scalar; 8] = [I8, U8, I16, U16, I32, U32, I64, U64];

    #[test]
    fn logic_sums_casts_and_comparisons_are_exact() {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        for ty in INTEGERS {
            for op in [BinaryOp::And, BinaryOp::Or, BinaryOp::Xor, BinaryOp::Add, BinaryOp::Subtract] {
                check(Op::Binary(op, ty), ty, 2, ty, true);
            }
            for comparison in [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual] {
                check(Op::Compare(comparison, ty), ty, 2, I32, true);
            }
            for to in INTEGERS {
                check(Op::Convert { from: ty, to, saturate: false, rounding: Rounding::TowardZero }, ty, 1, to, true);
            }
            check(Op::Unary(UnaryOp::Not, ty), ty, 1, ty, true);
            check(Op::Unary(UnaryOp::Negate, ty), ty, 1, ty, true);
            check(Op::Select, ty, 3, ty, true);
        }
    }

    #[test]
    fn products_quotients_and_shifts_miss_no_bit() {
        use BinaryOp::{Divide, Multiply, Remainder, ShiftLeft, ShiftRight};
        for ty in INTEGERS {
            for op in [Multiply, Divide, Remainder, ShiftLeft, ShiftRight] {
                check(Op::Binary(op, ty), ty, 2, ty, false);
            }
            check(Op::Function(Function::Rotate, ty), ty, 2, ty, false);
        }
    }
}
