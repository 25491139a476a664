//! The builtin functions that have instructions of their own. Each gives just what [`eval`](clrig_compiler::ir::eval)
//! defines, apart from the bits of a NaN.

use clrig_compiler::ir::BinaryOp::{Add, And, Multiply, Or, ShiftLeft, ShiftRight, Subtract, Xor};
use clrig_compiler::ir::Scalar::{F32, F64, I64, U32, U64};
use clrig_compiler::ir::{Comparison, Function, Rounding, Scalar};

use super::Emitter;
use super::floats::{predicate, real};
use super::value::Value;
use crate::code::vex::{self, FLOAT_ADD, FLOAT_DIVIDE, FLOAT_MULTIPLY, FLOAT_SUBTRACT};

impl Emitter<'_> {
    pub fn integer_function(&mut self, function: Function, ty: Scalar, [x, y, z, _]: [Value; 4]) -> Option<Value> {
        let unsigned = ty.integer_like(false);
        let double = (ty.size() < 8).then(|| Scalar::integer_of_size((ty.size() * 2).max(4), ty.is_signed()));
        Some(match function {
            Function::Min | Function::Max => self.extremum(function == Function::Max, ty, x, y),
            Function::Clamp => {
                let raised = self.extremum(true, ty, x, y);
                self.extremum(false, ty, raised, z)
            }
            Function::Abs | Function::AbsDiff => {
                let [greater, lesser] = [true, false].map(|is_greater| self.extremum(is_greater, ty, x, y));
                self.wrapping(Subtract, unsigned, greater, lesser)
            }
            Function::Mul24 | Function::Mad24 => {
                let product = self.wrapping(Multiply, ty, x, y);
                self.wrapping(Add, ty, product, z)
            }
            Function::Rotate => {
                let back = self.wrapping(Subtract, unsigned, 0.into(), y);
                let (left, right) =
                    (self.wrapping(ShiftLeft, unsigned, x, y), self.wrapping(ShiftRight, unsigned, x, back));
                self.wrapping(Or, unsigned, left, right)
            }
            Function::Hadd | Function::Rhadd => {
                let halves = [x, y].map(|value| self.wrapping(ShiftRight, ty, value, 1.into()));
                let lowest = self.wrapping(if function == Function::Hadd { And } else { Or }, ty, x, y);
                let (sum, carry) =
                    (self.wrapping(Add, ty, halves[0], halves[1]), self.wrapping(And, ty, lowest, 1.into()));
                self.wrapping(Add, ty, sum, carry)
            }
            Function::Popcount => self.count_ones(x, unsigned),
            Function::Clz => {
                let smeared = (0..ty.bits().ilog2()).fold(x, |x, step| {
                    let shifted = self.wrapping(ShiftRight, unsigned, x, (1 << step).into());
                    self.wrapping(Or, unsigned, x, shifted)
                });
                let above = self.wrapping(Xor, unsigned, smeared, ty.mask().into());
                self.count_ones(above, unsigned)
            }
            Function::Ctz => {
                let lowered = self.wrapping(Subtract, unsigned, x, 1.into());
                let inverse = self.wrapping(Xor, unsigned, x, ty.mask().into());
                let below = self.wrapping(And, unsigned, lowered, inverse);
                self.count_ones(below, unsigned)
            }
            Function::MulHi | Function::MadHi if ty == U64 => {
                let high = self.high_product_of_longs(x, y);
                self.wrapping(Add, ty, high, z)
            }
            Function::MulHi | Function::MadHi => {
                let double = double?;
                let [first, second] = [x, y].map(|value| self.resize(value, ty, double));
                let product = self.wrapping(Multiply, double, first, second);
                let high = self.wrapping(ShiftRight, double.integer_like(false), product, u64::from(ty.bits()).into());
                let high = self.resize(high, double, ty);
                self.wrapping(Add, ty, high, z)
            }
            Function::AddSat | Function::SubSat => {
                let double = if double?.size() == 8 { I64 } else { Scalar::I32 };
                let [first, second] = [x, y].map(|value| self.resize(value, ty, double));
                let exact =
                    self.wrapping(if function == Function::AddSat { Add } else { Subtract }, double, first, second);
                self.saturate(exact, double, ty)
            }
            _ => return None,
        })
    }

    /// Returns the lower and the upper word of a `ulong`, each as a `ulong`.
    fn split(&mut self, x: Value) -> [Value; 2] {
        [(And, u32::MAX.into()), (ShiftRight, 32)].map(|(op, by): (_, u64)| self.wrapping(op, U64, x, by.into()))
    }

    /// Counts the ones of an unsigned integer, by adding up ever wider fields.
    fn count_ones(&mut self, x: Value, ty: Scalar) -> Value {
        if ty == U64 {
            let [low, high] = self.split(x).map(|word| {
                let word = self.resize(word, U64, U32);
                self.count_ones(word, U32)
            });
            return self.wrapping(Add, U32, low, high);
        }
        let bytes = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F)].into_iter().fold(x, |x, (width, fields)| {
            let odd = self.wrapping(ShiftRight, U32, x, width.into());
            let [even, odd] = [x, odd].map(|part| self.wrapping(And, U32, part, fields.into()));
            self.wrapping(Add, U32, even, odd)
        });
        let sums = self.wrapping(Multiply, U32, bytes, 0x0101_0101.into());
        self.wrapping(ShiftRight, U32, sums, 24.into())
    }

    /// Returns the upper half of the product of two `ulong`s.
    fn high_product_of_longs(&mut self, x: Value, y: Value) -> Value {
        let ([x_low, x_high], [y_low, y_high]) = (self.split(x), self.split(y));
        let step = |emitter: &mut Self, first, second, carried| {
            let product = emitter.wrapping(Multiply, U64, first, second);
            emitter.wrapping(Add, U64, product, carried)
        };
        let lowest = step(self, x_low, y_low, 0.into());
        let [_, carried] = self.split(lowest);
        let middle = step(self, x_high, y_low, carried);
        let [carried, upper] = self.split(middle);
        let other = step(self, x_low, y_high, carried);
        let [_, carried] = self.split(other);
        let highest = step(self, x_high, y_high, upper);
        self.wrapping(Add, U64, highest, carried)
    }

    /// Computes a function of `float`s or `double`s.
    pub fn float_function(&mut self, function: Function, ty: Scalar, arguments: [Value; 4]) -> Option<Value> {
        let [x, y, z, _] = arguments;
        Some(match function {
            Function::Mad => {
                let product = self.float(FLOAT_MULTIPLY, ty, &[x, y]);
                self.float(FLOAT_ADD, ty, &[product, z])
            }
            Function::Fma => self.float(vex::FUSED, ty, &[x, y, z]),
            Function::Sqrt => self.float(vex::SQUARE_ROOT, ty, &[x]),
            Function::Rsqrt => {
                let root = self.float(vex::SQUARE_ROOT, ty, &[x]);
                self.float(FLOAT_DIVIDE, ty, &[real(1.0, ty), root])
            }
            Function::Fabs => self.magnitude(x, ty),
            Function::Copysign => self.with_sign_of(x, y, ty),
            Function::Floor => self.round(x, ty, Rounding::Down),
            Function::Ceil => self.round(x, ty, Rounding::Up),
            Function::Trunc => self.round(x, ty, Rounding::TowardZero),
            Function::Rint => self.round(x, ty, Rounding::NearestEven),
            Function::Round => {
                let below_half = (real(0.5, ty).constant()? - 1).into();
                let nudge = self.with_sign_of(below_half, x, ty);
                let nudged = self.float(FLOAT_ADD, ty, &[x, nudge]);
                self.round(nudged, ty, Rounding::TowardZero)
            }
            Function::Min | Function::Fmin => self.float_extremum(false, ty, x, y),
            Function::Max | Function::Fmax => self.float_extremum(true, ty, x, y),
            Function::Clamp => {
                let raised = self.float_extremum(true, ty, x, y);
                self.float_extremum(false, ty, raised, z)
            }
            Function::Step => {
                let is_below = self.compare_floats(predicate(Comparison::Less), ty, y, x);
                self.select((is_below, false), ty, real(0.0, ty), real(1.0, ty))
            }
            Function::IsNan => self.is_nan(x, ty),
            Function::IsInf | Function::IsFinite => {
                let comparison = if function == Function::IsInf { Comparison::Equal } else { Comparison::Less };
                let magnitude = self.magnitude(x, ty);
                self.compare_floats(predicate(comparison), ty, magnitude, real(f64::INFINITY, ty))
            }
            Function::Signbit => self.compare_integers(Comparison::Less, ty.integer_like(true), x, 0.into()),
            Function::Mix
            | Function::Smoothstep
            | Function::Length
            | Function::Normalize
            | Function::Degrees
            | Function::Radians => {
                let exact = arguments.map(|argument| self.convert(argument, ty, F64));
                let result = self.function_in_double(function, ty, exact)?;
                self.convert(result, F64, ty)
            }
            _ => return None,
        })
    }

    fn with_sign_of(&mut self, x: Value, y: Value, ty: Scalar) -> Value {
        let parts = [self.magnitude(x, ty), self.keep_bits(y, ty, !(ty.mask() >> 1))];
        self.float([vex::OR; 2], ty, &parts)
    }

    /// Computes a function whose definition works in `double`, for arguments that have been converted from this type.
    fn function_in_double(&mut self, function: Function, ty: Scalar, arguments: [Value; 4]) -> Option<Value> {
        let [x, y, z, _] = arguments;
        let mut apply = |op, first, second| self.float(op, F64, &[first, second]);
        let span = apply(FLOAT_SUBTRACT, y, x);
        Some(match function {
            Function::Degrees => apply(FLOAT_MULTIPLY, x, real(1f64.to_degrees(), F64)),
            Function::Radians => apply(FLOAT_MULTIPLY, x, real(1f64.to_radians(), F64)),
            Function::Mix => {
                let part = apply(FLOAT_MULTIPLY, span, z);
                apply(FLOAT_ADD, x, part)
            }
            Function::Smoothstep => {
                let gone = apply(FLOAT_SUBTRACT, z, x);
                let share = apply(FLOAT_DIVIDE, gone, span);
                let share = apply(vex::FLOAT_GREATER, real(0.0, F64), share);
                let share = apply(vex::FLOAT_LESSER, real(1.0, F64), share);
                let (square, twice) = (apply(FLOAT_MULTIPLY, share, share), apply(FLOAT_ADD, share, share));
                let rest = apply(FLOAT_SUBTRACT, real(3.0, F64), twice);
                apply(FLOAT_MULTIPLY, square, rest)
            }
            // The squares of `float`s neither overflow a `double` nor vanish in it.
            _ if ty == F32 => {
                let given = arguments[1..].iter().filter(|component| component.constant() != Some(0));
                let sum = given.fold(apply(FLOAT_MULTIPLY, x, x), |sum, &component| {
                    let square = apply(FLOAT_MULTIPLY, component, component);
                    apply(FLOAT_ADD, sum, square)
                });
                let length = self.float(vex::SQUARE_ROOT, F64, &[sum]);
                if function == Function::Length {
                    return Some(length);
                }
                // Infinite components have rules of their own.
                let is_infinite =
                    self.compare_floats(predicate(Comparison::Equal), F64, length, real(f64::INFINITY, F64));
                let is_nan = self.is_nan(length, F64);
                let is_special = self.wrapping(Or, U32, is_infinite, is_nan);
                self.give_up_if(is_special);
                let is_zero = self.compare_floats(predicate(Comparison::Equal), F64, length, real(0.0, F64));
                let quotient = self.float(FLOAT_DIVIDE, F64, &[x, length]);
                self.select((is_zero, false), F64, x, quotient)
            }
            _ => return None,
        })
    }
}
