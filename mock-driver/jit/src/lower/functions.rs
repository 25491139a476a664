//! The builtin functions that have instructions of their own. Each gives just what [`eval`](clrig_compiler::ir::eval)
//! defines, apart from the bits of a NaN.

use clrig_compiler::ir::BinaryOp::{Add, And, Multiply, Or, ShiftLeft, ShiftRight, Subtract};
use clrig_compiler::ir::Scalar::{F32, F64, I64, U32};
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
            Function::Mix | Function::Smoothstep | Function::Length | Function::Normalize => {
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
