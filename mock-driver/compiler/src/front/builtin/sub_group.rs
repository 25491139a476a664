//! Lowers the sub-group functions that not all work-items need to reach. They are put together from two operations,
//! [`Op::NonUniform`] and [`Op::Shuffle`], and from arithmetic on the work-item's id.

use super::{Call, Lowering, Operands};
use crate::ir::BinaryOp::{Add, And, Multiply, Or, Remainder, ShiftLeft, ShiftRight, Subtract, Xor};
use crate::ir::Scalar::{self, I32, I64, U32, U64};
use crate::ir::WorkItemQuery::{self, MaxSubGroupSize, SubGroupLocalId, SubGroupSize};
use crate::ir::{Collective, Comparison, Function, Op, Operand, Proviso, Reduction};

const ZERO: Operand = Operand::Constant(0);
const ONE: Operand = Operand::Constant(1);

/// A bit for each of the 128 work-items that a sub-group may have, in four `uint`s.
type Ballot = [Operand; 4];

/// A function among the active work-items of a sub-group. Its arguments are in the order that OpenCL C gives them. A
/// predicate, and a result that is a truth, may be of any integer type.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SubGroup {
    /// A reduction or a scan, or with [`Collective::Broadcast`] the value of the first active work-item. A second
    /// argument is the size of a cluster.
    Combine(Collective),
    /// The same for predicates. It is also the form of the votes [`Collective::All`] and [`Collective::Any`].
    Logical(Collective),
    Elect,
    AllEqual,
    /// `sub_group_non_uniform_broadcast`
    Broadcast,
    Ballot,
    InverseBallot,
    BallotBit,
    /// Counts the bits of a ballot: all of them, or those whose index compares so with the work-item's id.
    BallotCount(Option<Comparison>),
    /// Finds the highest or the lowest bit of a ballot.
    BallotFind {
        highest: bool,
    },
    /// The ballot of the work-items whose id compares so with this one's.
    Mask(Comparison),
    /// A shuffle by an id, or by a distance in a direction.
    Shuffle(Option<Direction>),
    /// A third argument is the size of a cluster.
    Rotate,
    /// Intel's shuffle up or down, which runs on into a second value.
    ShufflePair(Direction),
    /// Qualcomm's shuffle within groups of some width, where 0 stands for the whole sub-group. A source outside the
    /// group gives the last argument, unless the shuffle `rotates`.
    ShuffleWithin {
        direction: Direction,
        rotates: bool,
    },
    /// Arm's product of two matrices of 4 x 4 elements, of which each of 16 work-items has one.
    MatrixMultiply,
}

/// How a shuffle finds its source from the work-item's id and a distance.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Direction {
    /// Values move up, so the source has a lower id.
    Up,
    Down,
    Xor,
}

impl Lowering<'_> {
    pub(super) fn sub_group(&mut self, function: SubGroup, call: &Call) -> Operands {
        let element = call.result.element;
        let word = match function {
            SubGroup::Combine(collective) => return self.across(collective, &call.arguments[0], element, call),
            SubGroup::Logical(collective) => {
                let flag = self.is_set(call.element(0), call.scalar(0));
                let combined = self.across(collective, &[flag], I32, call)[0];
                // The identity of `and` has all bits set.
                self.with(And, I32, combined, 1)
            }
            SubGroup::Elect => {
                let before = self.code.emit(Op::NonUniform(Collective::ExclusiveScan(Reduction::Or), I32), &[ONE], I32);
                self.with(Xor, I32, before, 1)
            }
            SubGroup::AllEqual => self.agree(call.element(0), &call.arguments[0]),
            SubGroup::Ballot => {
                let (flag, own) = (self.is_set(call.element(0), call.scalar(0)), self.mask(Comparison::Equal));
                let word = |bit| {
                    let share = self.select(flag, bit, ZERO, U32);
                    self.code.emit(Op::NonUniform(Collective::Reduce(Reduction::Or), U32), &[share], U32)
                };
                return own.map(word).into();
            }
            SubGroup::Mask(comparison) => return self.mask(comparison).into(),
            SubGroup::InverseBallot => {
                let id = self.ask(SubGroupLocalId);
                let bit = self.ballot_bit(call, id);
                self.if_agreed(call, 0, vec![bit], U32)[0]
            }
            SubGroup::BallotBit => {
                let (index, size) = (self.unsigned(call, 1, U32), self.ask(SubGroupSize));
                let (bit, is_inside) = (self.ballot_bit(call, index), self.compare(Comparison::Less, U32, index, size));
                self.code.provided(Proviso::IndexInBallot, is_inside, &[index], vec![bit], U32)[0]
            }
            SubGroup::BallotCount(comparison) => {
                let counts = self.counted(call, comparison).map(|word| self.function(Function::Popcount, U32, &[word]));
                self.combine(Add, U32, &counts)
            }
            SubGroup::BallotFind { highest } => self.find_bit(call, highest),
            SubGroup::Broadcast => {
                let source = self.unsigned(call, 1, U64);
                let values = self.shuffled(source, &call.arguments[0], element);
                return self.if_agreed(call, 1, values, element);
            }
            SubGroup::Shuffle(direction) => {
                let source = self.source(direction, call, 1);
                return self.shuffled(source, &call.arguments[0], element);
            }
            SubGroup::Rotate => return self.rotate(call),
            SubGroup::ShufflePair(direction) => return self.shuffle_pair(direction, call),
            SubGroup::ShuffleWithin { direction, rotates } => return self.shuffle_within(direction, rotates, call),
            SubGroup::MatrixMultiply => return vec![self.matrix_multiply(call)],
        };
        vec![self.resize(word, U32, element)]
    }

    /// Asks one of the queries whose answer is a `uint`.
    pub(super) fn ask(&mut self, query: WorkItemQuery) -> Operand {
        self.code.emit(Op::WorkItem(query), &[], U32)
    }

    /// Gives the answer in 64 bits, in which no sum of it and a distance wraps.
    fn ask_wide(&mut self, query: WorkItemQuery) -> Operand {
        let answer = self.ask(query);
        self.resize(answer, U32, U64)
    }

    /// Combines each value across the active work-items, in clusters if the call has a second argument.
    fn across(&mut self, collective: Collective, values: &[Operand], ty: Scalar, call: &Call) -> Operands {
        let cluster = (call.arguments.len() > 1).then(|| self.unsigned(call, 1, U32));
        let combine = |&x| self.code.emit(Op::NonUniform(collective, ty), &[&[x], cluster.as_slice()].concat(), ty);
        let combined = values.iter().map(combine).collect();
        match cluster {
            Some(size) => self.if_cluster(size, combined, ty),
            None => combined,
        }
    }

    /// Makes the values undefined unless a cluster may have this size.
    fn if_cluster(&mut self, size: Operand, values: Operands, ty: Scalar) -> Operands {
        let (bits, most) = (self.function(Function::Popcount, U32, &[size]), self.ask(MaxSubGroupSize));
        let tests = [(Comparison::Equal, bits, ONE), (Comparison::LessOrEqual, size, most)];
        let [is_power, is_small] = tests.map(|(comparison, x, y)| self.compare(comparison, U32, x, y));
        let fits = self.binary(And, I32, is_power, is_small);
        let values = self.code.provided(Proviso::ClusterFits, fits, &[size], values, ty);
        let is_constant = Operand::Constant(matches!(size, Operand::Constant(_)).into());
        self.code.provided(Proviso::ClusterIsConstant, is_constant, &[size], values, ty)
    }

    /// Gives an `int` that is 1 if all active work-items have equal values, and otherwise 0.
    fn agree(&mut self, ty: Scalar, values: &[Operand]) -> Operand {
        let is_as_first = |&value| {
            let first = self.code.emit(Op::NonUniform(Collective::Broadcast, ty), &[value], ty);
            self.compare(Comparison::Equal, ty, value, first)
        };
        let flags: Operands = values.iter().map(is_as_first).collect();
        let flag = self.combine(And, I32, &flags);
        self.code.emit(Op::NonUniform(Collective::All, I32), &[flag], I32)
    }

    /// Makes the values undefined unless all active work-items give the same for this argument.
    fn if_agreed(&mut self, call: &Call, argument: usize, values: Operands, ty: Scalar) -> Operands {
        if call.arguments[argument].iter().all(|given| matches!(given, Operand::Constant(_))) {
            return values;
        }
        let agrees = self.agree(call.element(argument), &call.arguments[argument]);
        self.code.provided(Proviso::SameArgument, agrees, &[], values, ty)
    }

    /// The ballot that has its lowest `count` bits set.
    fn bits_below(&mut self, count: Operand) -> Ballot {
        [0, 32, 64, 96].map(|first| {
            let end =
                self.function(Function::Clamp, U32, &[count, Operand::Constant(first), Operand::Constant(first + 32)]);
            let beyond = self.binary(ShiftLeft, U32, ONE, end);
            let (some, is_partial) = (self.with(Subtract, U32, beyond, 1), self.with(Xor, U32, end, first + 32));
            self.select(is_partial, some, Operand::Constant(U32.mask()), U32)
        })
    }

    fn mask(&mut self, comparison: Comparison) -> Ballot {
        let id = self.ask(SubGroupLocalId);
        let next = self.with(Add, U32, id, 1);
        let (start, end) = match comparison {
            Comparison::Less => (ZERO, id),
            Comparison::LessOrEqual => (ZERO, next),
            Comparison::GreaterOrEqual => (id, self.ask(MaxSubGroupSize)),
            Comparison::Greater => (next, self.ask(MaxSubGroupSize)),
            Comparison::Equal | Comparison::NotEqual => (id, next),
        };
        let [before, up_to] = [start, end].map(|count| self.bits_below(count));
        [0, 1, 2, 3].map(|word| self.binary(Xor, U32, before[word], up_to[word]))
    }

    /// The bits of the call's ballot whose index compares so with the work-item's id, or all that stand for one.
    fn counted(&mut self, call: &Call, comparison: Option<Comparison>) -> Ballot {
        let mask = match comparison {
            Some(comparison) => self.mask(comparison),
            None => {
                let size = self.ask(MaxSubGroupSize);
                self.bits_below(size)
            }
        };
        [0, 1, 2, 3].map(|word| self.binary(And, U32, call.arguments[0][word], mask[word]))
    }

    fn ballot_bit(&mut self, call: &Call, index: Operand) -> Operand {
        let word = self.with(ShiftRight, U32, index, 5);
        let word = self.pick(&call.arguments[0], word, U32, U32);
        self.field(U32, word, index, ONE)
    }

    fn find_bit(&mut self, call: &Call, highest: bool) -> Operand {
        let words = self.counted(call, None);
        // The last word in this order that has a bit decides.
        let order = if highest { [0, 1, 2, 3] } else { [3, 2, 1, 0] };
        let found = order.into_iter().fold(ZERO, |found, at| {
            let zeros = self.function(if highest { Function::Clz } else { Function::Ctz }, U32, &[words[at]]);
            let index = self.with(Xor, U32, zeros, 32 * at as u64 + if highest { 31 } else { 0 });
            self.select(words[at], index, found, U32)
        });
        let any = self.combine(Or, U32, &words);
        self.code.provided(Proviso::BallotHasBit, any, &[], vec![found], U32)[0]
    }

    /// The id that an argument names, by itself or as a distance from the work-item. It may be negative.
    fn source(&mut self, direction: Option<Direction>, call: &Call, argument: usize) -> Operand {
        let given = self.unsigned(call, argument, U64);
        let op = match direction {
            None => return given,
            Some(Direction::Up) => Subtract,
            Some(Direction::Down) => Add,
            Some(Direction::Xor) => Xor,
        };
        let id = self.ask_wide(SubGroupLocalId);
        self.binary(op, U64, id, given)
    }

    fn shuffled(&mut self, source: Operand, values: &[Operand], ty: Scalar) -> Operands {
        self.code.emit_many(Op::Shuffle { has_fallbacks: false }, &[&[source], values].concat(), ty, values.len())
    }

    /// Wraps an id into the run of `width` work-items that this one is in.
    fn wrapped(&mut self, source: Operand, width: Operand) -> Operand {
        let id = self.ask_wide(SubGroupLocalId);
        let (own, rest) = (self.binary(Remainder, U64, id, width), self.binary(Remainder, I64, source, width));
        let (start, positive) = (self.binary(Subtract, U64, id, own), self.binary(Add, U64, rest, width));
        let within = self.binary(Remainder, U64, positive, width);
        self.binary(Add, U64, start, within)
    }

    fn rotate(&mut self, call: &Call) -> Operands {
        let (element, cluster) = (call.result.element, (call.arguments.len() > 2).then(|| self.unsigned(call, 2, U32)));
        let width = match cluster {
            Some(size) => self.function(Function::Max, U32, &[size, ONE]),
            None => self.ask(MaxSubGroupSize),
        };
        let delta = self.resize(call.scalar(1), call.element(1).integer_like(true), I64);
        let (id, width) = (self.ask_wide(SubGroupLocalId), self.resize(width, U32, U64));
        let source = self.binary(Add, U64, id, delta);
        let source = self.wrapped(source, width);
        let values = self.shuffled(source, &call.arguments[0], element);
        let values = self.if_agreed(call, 1, values, element);
        match cluster {
            Some(size) => self.if_cluster(size, values, element),
            None => values,
        }
    }

    /// The two values stand for two sub-groups in a row, of which the current one is the second for a shuffle up.
    fn shuffle_pair(&mut self, direction: Direction, call: &Call) -> Operands {
        let (mut source, size) = (self.source(Some(direction), call, 2), self.ask_wide(MaxSubGroupSize));
        if direction == Direction::Up {
            source = self.binary(Add, U64, source, size);
        }
        let is_first = self.compare(Comparison::Less, I64, source, size);
        let in_second = self.binary(Subtract, U64, source, size);
        let (source, element) = (self.select(is_first, source, in_second, U64), call.result.element);
        let [first, second] = [0, 1].map(|value| self.shuffled(source, &call.arguments[value], element));
        first.into_iter().zip(second).map(|(first, second)| self.select(is_first, first, second, element)).collect()
    }

    fn shuffle_within(&mut self, direction: Direction, rotates: bool, call: &Call) -> Operands {
        let (given, whole) = (self.unsigned(call, 2, U64), self.ask_wide(MaxSubGroupSize));
        let (source, width) = (self.source(Some(direction), call, 1), self.select(given, given, whole, U64));
        let mut wrapped = self.wrapped(source, width);
        if !rotates {
            let is_inside = self.compare(Comparison::Equal, U64, wrapped, source);
            wrapped = self.select(is_inside, source, Operand::Constant(u64::MAX), U64);
        }
        let arguments = [&[wrapped], &call.arguments[0][..], &call.arguments[3]].concat();
        self.direct(Op::Shuffle { has_fallbacks: true }, &arguments, call)
    }

    /// Work-item `4 * row + column` has that element of each matrix. An element of four integers continues the row of
    /// the first matrix, and the column of the second.
    fn matrix_multiply(&mut self, call: &Call) -> Operand {
        let (ty, id) = (call.result.element, self.ask_wide(SubGroupLocalId));
        let starts = [!0b0011, !0b1100].map(|mask| self.with(And, U64, id, mask));
        (0..4).fold(call.scalar(2), |sum, step| {
            let [row, column] = [(0, step), (1, 4 * step)].map(|(matrix, distance)| {
                let source = self.with(Add, U64, starts[matrix], distance);
                self.shuffled(source, &call.arguments[matrix], call.element(matrix))
            });
            row.into_iter().zip(column).fold(sum, |sum, (x, y)| {
                let [x, y] = [(x, 0), (y, 1)].map(|(value, matrix)| self.code.convert(value, call.element(matrix), ty));
                if ty.is_float() {
                    return self.code.emit(Op::Function(Function::Fma, ty), &[x, y, sum], ty);
                }
                let product = self.binary(Multiply, U32, x, y);
                self.binary(Add, U32, product, sum)
            })
        })
    }
}
