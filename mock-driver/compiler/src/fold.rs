//! Constant expressions. Each node is folded as it is made, so nothing here recurses.

use crate::arena::Id;
pub use crate::ir::float_bits;
use crate::ir::{BinaryOp, Comparison, Scalar, UnaryOp, float_value};
use crate::tree::{Expression, ExpressionKind, Operation, Place, PlaceKind, Program, Variable};
use crate::types::{Space, Type};

/// The constant that an expression of type `ty` comes to, if its operands are constant.
pub fn fold(program: &Program, kind: &ExpressionKind, ty: Type) -> Option<ExpressionKind> {
    let static_address = |id: Id<Expression>| match program.expressions[id].kind {
        ExpressionKind::StaticAddress(variable, offset) => Some((variable, offset)),
        _ => None,
    };
    let moved = match *kind {
        ExpressionKind::AddressOf(place) => match constant_address(program, place)? {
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

fn components(program: &Program, kind: &ExpressionKind, ty: Type) -> Option<Vec<u64>> {
    let operand = |id: Id<Expression>| Some((program.constant(id)?, program.expressions[id].ty));
    let element = ty.register()?;
    match *kind {
        ExpressionKind::Load(place) => load(program, place),
        ExpressionKind::Convert(value) => {
            let (bits, from) = operand(value)?;
            let one = |&bits: &u64| match ty {
                Type::Bool => u64::from(compare(Comparison::NotEqual, from.element(), bits, 0)),
                _ => convert(bits, from.element(), element),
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
            Some(operand(value)?.0.iter().map(|&bits| unary(op, element, bits)).collect())
        }
        ExpressionKind::Binary(Operation::Arithmetic(op), left, right) => {
            operand(left)?.0.iter().zip(operand(right)?.0).map(|(&x, &y)| binary(op, element, x, y)).collect()
        }
        ExpressionKind::Binary(Operation::Offset(scale), pointer, index) => {
            Some(vec![operand(pointer)?.0[0].wrapping_add_signed((program.integer(index)? as i64).wrapping_mul(scale))])
        }
        ExpressionKind::Compare(comparison, left, right) => {
            let ((left, from), (right, _)) = (operand(left)?, operand(right)?);
            let one =
                |(&x, &y): (&u64, &u64)| if compare(comparison, from.element(), x, y) { true_value(ty) } else { 0 };
            Some(left.iter().zip(right).map(one).collect())
        }
        ExpressionKind::Logical { is_and, left, right } => {
            let first = program.truth(left)?;
            Some(vec![u64::from(if first == is_and { program.truth(right)? } else { first })])
        }
        _ => None,
    }
}

fn load(program: &Program, place: Id<Place>) -> Option<Vec<u64>> {
    let whole = |place: Id<Place>| match program.places[place].kind {
        PlaceKind::Variable(variable) => program.variables[variable].constant.as_deref(),
        _ => None,
    };
    match &program.places[place].kind {
        PlaceKind::Components(vector, lanes) => Some(swizzle(whole(*vector)?, lanes)),
        _ => whole(place).map(<[u64]>::to_vec),
    }
}

/// A global or constant variable and an offset into it, or just a number as in the classic `offsetof`.
pub fn constant_address(program: &Program, mut place: Id<Place>) -> Option<(Option<Id<Variable>>, i64)> {
    let mut total = 0i64;
    loop {
        let Place { kind, ty, .. } = &program.places[place];
        let (base, offset) = match *kind {
            PlaceKind::Member { base, offset, .. } => (base, offset as i64),
            PlaceKind::Element { base, index, .. } => {
                (base, (program.integer(index)? as i64).wrapping_mul(program.types.size(ty.ty) as i64))
            }
            PlaceKind::Variable(variable) if matches!(ty.space(), Space::Global | Space::Constant) => {
                return Some((Some(variable), total));
            }
            PlaceKind::Pointee(pointer) => {
                return match program.expressions[pointer].kind {
                    ExpressionKind::StaticAddress(variable, offset) => {
                        Some((Some(variable), total.wrapping_add(offset)))
                    }
                    _ => Some((None, total.wrapping_add(program.constant(pointer)?[0] as i64))),
                };
            }
            _ => return None,
        };
        (place, total) = (base, total.wrapping_add(offset));
    }
}

/// What a comparison of this type gives when it holds.
pub fn true_value(ty: Type) -> u64 {
    if ty.is_vector() { ty.element().mask() } else { 1 }
}

/// Components as they lie in memory.
pub fn to_bytes(components: &[u64], element: Scalar) -> Vec<u8> {
    components.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size())).collect()
}

/// The components of a value in memory; missing bytes are zero.
pub fn from_bytes(bytes: &[u8], ty: Type) -> Vec<u64> {
    let components = bytes.chunks(ty.element().size());
    let components = components.map(|chunk| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    components.chain(std::iter::repeat(0)).take(ty.width().into()).collect()
}

fn swizzle(components: &[u64], lanes: &[u8]) -> Vec<u64> {
    lanes.iter().map(|&lane| components.get(usize::from(lane)).copied().unwrap_or(0)).collect()
}

pub fn convert(bits: u64, from: Scalar, to: Scalar) -> u64 {
    match (from.is_float(), to.is_float()) {
        _ if from == to => bits,
        (false, false) => from.integer(bits) as u64 & to.mask(),
        (false, true) if to == Scalar::F32 => (from.integer(bits) as f32).to_bits().into(),
        (false, true) => float_bits(from.integer(bits) as f64, to),
        (true, true) => float_bits(float_value(bits, from), to),
        (true, false) => {
            let highest = i128::from(to.mask() >> u32::from(to.is_signed()));
            let lowest = if to.is_signed() { -highest - 1 } else { 0 };
            (float_value(bits, from) as i128).clamp(lowest, highest) as u64 & to.mask()
        }
    }
}

pub fn unary(op: UnaryOp, element: Scalar, bits: u64) -> u64 {
    match op {
        UnaryOp::Negate if element.is_float() => bits ^ 1 << (element.bits() - 1),
        UnaryOp::Negate => bits.wrapping_neg() & element.mask(),
        UnaryOp::Not => !bits & element.mask(),
    }
}

/// None for an integer division by zero, which is left for the run to find.
pub fn binary(op: BinaryOp, element: Scalar, x: u64, y: u64) -> Option<u64> {
    if element.is_float() {
        let (x, y) = (float_value(x, element), float_value(y, element));
        let value = match op {
            BinaryOp::Add => x + y,
            BinaryOp::Subtract => x - y,
            BinaryOp::Multiply => x * y,
            _ => x / y,
        };
        // `NAN` is 0.0f / 0.0f, and its sign must not depend on the host.
        return Some(float_bits(if value.is_nan() { value.abs() } else { value }, element));
    }
    let count = y % u64::from(element.bits());
    let (x, y) = (element.integer(x), element.integer(y));
    let value = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Subtract => x - y,
        BinaryOp::Multiply => x.wrapping_mul(y),
        BinaryOp::Divide => x.checked_div(y)?,
        BinaryOp::Remainder => x.checked_rem(y)?,
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::ShiftLeft => x << count,
        BinaryOp::ShiftRight => x >> count,
    };
    Some(value as u64 & element.mask())
}

pub fn compare(comparison: Comparison, element: Scalar, x: u64, y: u64) -> bool {
    let order = match element.is_float() {
        true => float_value(x, element).partial_cmp(&float_value(y, element)),
        false => Some(element.integer(x).cmp(&element.integer(y))),
    };
    order.map_or(comparison == Comparison::NotEqual, |order| match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
    })
}
