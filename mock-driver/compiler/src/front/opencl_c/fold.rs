//! Folds constant expressions, with the arithmetic of [`eval`].
//!
//! Each expression is folded when the checker makes it. Its operands have been folded already, so nothing here
//! recurses.

use super::tree::{Expression, ExpressionKind, Lvalue, LvalueKind, Operation, Program, Variable};
use super::types::{Space, Type};
use crate::front::common::arena::Id;
use crate::ir::{BinaryOp, Comparison, Op, Rounding, Scalar, eval, float_value};

/// The constant that an expression of type `ty` comes to, if its operands are constant.
pub fn fold(program: &Program, kind: &ExpressionKind, ty: Type) -> Option<ExpressionKind> {
    let static_address = |id: Id<Expression>| match program.expressions[id].kind {
        ExpressionKind::StaticAddress(variable, offset) => Some((variable, offset)),
        _ => None,
    };
    let moved = match *kind {
        ExpressionKind::AddressOf(lvalue) => match constant_address(program, lvalue)? {
            (None, offset) => return Some(ExpressionKind::Constant(vec![offset as u64])),
            (Some(variable), offset) => Some((variable, offset)),
        },
        ExpressionKind::Convert(pointer) if ty.is_pointer() => static_address(pointer),
        ExpressionKind::Binary(Operation::Offset(scale), pointer, index) => {
            let bytes = (program.integer(index)? as i64).wrapping_mul(scale);
            static_address(pointer).map(|(variable, offset)| (variable, offset.wrapping_add(bytes)))
        }
        _ => None,
    };
    match moved {
        Some((variable, offset)) => Some(ExpressionKind::StaticAddress(variable, offset)),
        None => components(program, kind, ty).map(ExpressionKind::Constant),
    }
}

/// Whether an expression that folds has a signed overflow in it, or converts a value that is out of range.
pub fn is_undefined(program: &Program, kind: &ExpressionKind, ty: Type) -> bool {
    let is_unfolded = |operand: &Id<Expression>| program.unfolded.contains_key(operand);
    let (element, bits) = (ty.element(), |id| program.constant(id).unwrap_or_default().iter().copied());
    let misfits = |exact: i128| element.wrapped(exact) != exact;
    match *kind {
        ExpressionKind::Convert(value) => {
            let from = program.expressions[value].ty.element();
            let is_outside = |value: f64| value.is_nan() || misfits(value as i128);
            let truncates = from.is_float() && ty.has_integers() && ty != Type::Bool;
            is_unfolded(&value) || truncates && bits(value).any(|bits| is_outside(float_value(bits, from)))
        }
        ExpressionKind::Binary(Operation::Arithmetic(op), left, right) => {
            let overflows = |(x, y): (u64, u64)| match (op, element.integer(x), element.integer(y)) {
                (BinaryOp::Add, x, y) => misfits(x + y),
                (BinaryOp::Subtract, x, y) => misfits(x - y),
                (BinaryOp::Multiply, x, y) => misfits(x * y),
                (BinaryOp::Divide | BinaryOp::Remainder, x, y) => y == -1 && misfits(-x),
                _ => false,
            };
            [left, right].iter().any(is_unfolded) || element.is_signed() && bits(left).zip(bits(right)).any(overflows)
        }
        ExpressionKind::Compare(_, left, right) => [left, right].iter().any(is_unfolded),
        ExpressionKind::Unary(_, value) | ExpressionKind::Reinterpret(value) | ExpressionKind::Swizzle(value, _) => {
            is_unfolded(&value)
        }
        ExpressionKind::Vector(ref parts) => parts.iter().any(is_unfolded),
        _ => false,
    }
}

/// The bits of each component of an expression, if they are known at build time.
fn components(program: &Program, kind: &ExpressionKind, ty: Type) -> Option<Vec<u64>> {
    let operand = |id: Id<Expression>| Some((program.constant(id)?, program.expressions[id].ty));
    let element = ty.register()?;
    match *kind {
        ExpressionKind::Load(lvalue) => load(program, lvalue),
        ExpressionKind::Convert(value) => {
            let (bits, from) = operand(value)?;
            let one = |&bits: &u64| match ty {
                Type::Bool => u64::from(eval::compare(Comparison::NotEqual, from.element(), bits, 0)),
                _ => eval::convert(bits, from.element(), element, false, Rounding::default_for(element)),
            };
            Some(bits.iter().cycle().take(ty.width().into()).map(one).collect())
        }
        ExpressionKind::Reinterpret(value) => {
            let (bits, from) = operand(value)?;
            Some(from_bytes(&to_bytes(bits, from.element()), ty))
        }
        ExpressionKind::Vector(ref parts) => {
            Some(parts.iter().map(|&part| program.constant(part)).collect::<Option<Vec<_>>>()?.concat())
        }
        ExpressionKind::Swizzle(vector, ref lanes) => Some(swizzle(operand(vector)?.0, lanes)),
        ExpressionKind::Unary(op, value) => {
            Some(operand(value)?.0.iter().map(|&bits| eval::unary(op, element, bits)).collect())
        }
        ExpressionKind::Binary(Operation::Arithmetic(op), left, right) => {
            let pairs = operand(left)?.0.iter().zip(operand(right)?.0);
            pairs.map(|(&x, &y)| eval::fold(&Op::Binary(op, element), [x, y, 0, 0])).collect()
        }
        ExpressionKind::Binary(Operation::Offset(scale), pointer, index) => {
            Some(vec![operand(pointer)?.0[0].wrapping_add_signed((program.integer(index)? as i64).wrapping_mul(scale))])
        }
        ExpressionKind::Compare(comparison, left, right) => {
            let ((left, from), (right, _)) = (operand(left)?, operand(right)?);
            let one = |(&x, &y): (&u64, &u64)| {
                if eval::compare(comparison, from.element(), x, y) { true_value(ty) } else { 0 }
            };
            Some(left.iter().zip(right).map(one).collect())
        }
        ExpressionKind::Logical { is_and, left, right } => {
            let first = program.truth(left)?;
            Some(vec![u64::from(if first == is_and { program.truth(right)? } else { first })])
        }
        _ => None,
    }
}

/// The value of a read-only variable whose initialiser is a constant, or of some of its components.
fn load(program: &Program, lvalue: Id<Lvalue>) -> Option<Vec<u64>> {
    let whole = |lvalue: Id<Lvalue>| match program.lvalues[lvalue].kind {
        LvalueKind::Variable(variable) => program.variables[variable].constant.as_deref(),
        _ => None,
    };
    match &program.lvalues[lvalue].kind {
        LvalueKind::Components(vector, lanes) => Some(swizzle(whole(*vector)?, lanes)),
        _ => whole(lvalue).map(<[u64]>::to_vec),
    }
}

/// The address of an lvalue, if it is known at build time: a global or constant variable, and an offset into it. There
/// is no variable if the address is a plain number, as in `&((T *)0)->member`.
pub fn constant_address(program: &Program, mut lvalue: Id<Lvalue>) -> Option<(Option<Id<Variable>>, i64)> {
    let mut total = 0i64;
    loop {
        let Lvalue { kind, ty, .. } = &program.lvalues[lvalue];
        let (base, offset) = match *kind {
            LvalueKind::Member { base, offset, .. } => (base, offset as i64),
            LvalueKind::Element { base, index, .. } => {
                (base, (program.integer(index)? as i64).wrapping_mul(program.types.size(ty.ty) as i64))
            }
            LvalueKind::Variable(variable) if matches!(ty.space(), Space::Global | Space::Constant) => {
                return Some((Some(variable), total));
            }
            LvalueKind::Pointee(pointer) => {
                return match program.expressions[pointer].kind {
                    ExpressionKind::StaticAddress(variable, offset) => {
                        Some((Some(variable), total.wrapping_add(offset)))
                    }
                    _ => Some((None, total.wrapping_add(program.constant(pointer)?[0] as i64))),
                };
            }
            _ => return None,
        };
        (lvalue, total) = (base, total.wrapping_add(offset));
    }
}

/// The bits of "true" in the result of a comparison: 1 in a scalar, and all ones in each component of a vector.
pub fn true_value(ty: Type) -> u64 {
    if ty.is_vector() { ty.element().mask() } else { 1 }
}

/// The bytes that these components have in memory.
pub fn to_bytes(components: &[u64], element: Scalar) -> Vec<u8> {
    components.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size())).collect()
}

/// The components of a value that has these bytes in memory. Missing bytes count as zero.
pub fn from_bytes(bytes: &[u8], ty: Type) -> Vec<u64> {
    let components = bytes.chunks(ty.element().size());
    let components = components.map(|chunk| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    components.chain(std::iter::repeat(0)).take(ty.width().into()).collect()
}

fn swizzle(components: &[u64], lanes: &[u8]) -> Vec<u64> {
    lanes.iter().map(|&lane| components.get(usize::from(lane)).copied().unwrap_or(0)).collect()
}
