//! The *homes* in which the kernel's registers pass from one block to another.
//!
//! A home has the narrowest form that holds every value that is put in it: a constant that needs no register, a line,
//! or vectors. That form is not known in advance. It is widened when a value does not fit, and the kernel is then
//! translated again.

use clrig_compiler::ir::Scalar;

use super::Emitter;
use super::value::{Line, SMALL, Value, Words};
use crate::code::Operand::{self, Register, Splat};
use crate::code::ZEROS;

/// The bits of a pointer that stay the same within an object, which a home leaves out.
const OBJECT_BITS: u64 = !0 << 43;

/// How often a home may change before its bound is given up.
const BOUNDED_CHANGES: u32 = 2;

/// A home has a scalar register and two vectors, which have these numbers and the next.
pub const HOME_REGISTERS: [bool; 3] = [false, true, true];

#[derive(Clone, Copy)]
pub struct Home {
    pub first_register: u32,
    /// What the home holds, in terms of its registers. It is `None` until something is put in it.
    pub value: Option<Value>,
    /// How often the form has changed.
    pub changes: u32,
}

/// What is known of the place where a value is put in its home.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub ty: Scalar,
    /// Whether lanes that are not running may still need what the home holds.
    pub must_blend: bool,
    /// Whether a loop changes the value, so that no bound that is seen here would last.
    pub is_carried: bool,
}

fn is_fixed(mut value: Value) -> bool {
    value.operands_mut().all(|operand| operand.register().is_none())
}

impl Emitter<'_> {
    /// Puts a value in its home. Returns true if the form of the home had to change.
    pub fn put(&mut self, home: &mut Home, value: Value, arrival: Arrival) -> bool {
        let value = value.constant().map_or(value, Value::from);
        // A bound can feed on itself without a loop, as in `if (odd) x++`, and would then rise in every pass.
        let arrival = Arrival { is_carried: arrival.is_carried || home.changes > BOUNDED_CHANGES, ..arrival };
        let (old, registers) = (home.value, [0, 1, 2].map(|index| Register(home.first_register + index)));
        home.value = Some(match old {
            _ if is_fixed(value) && !arrival.is_carried && old.is_none_or(|old| old == value) => value,
            _ => (self.put_line(old.unwrap_or(value), value, registers[0], arrival)).unwrap_or_else(|| {
                self.put_vectors(old.unwrap_or(value), value, [registers[1], registers[2]], arrival)
            }),
        });
        let has_changed = old.is_some() && old != home.value;
        home.changes += u32::from(has_changed);
        has_changed
    }

    fn put_line(&mut self, old: Value, new: Value, base: Operand, arrival: Arrival) -> Option<Value> {
        let is_wide = arrival.ty.size() == 8;
        let is_line = |value: Value| matches!(value, Value::Line(_)) || value.is_uniform();
        (!arrival.must_blend && !arrival.ty.is_float() && is_line(old) && is_line(new)).then_some(())?;
        let (old, new) = (self.line(old)?, self.line(new)?);
        (old.stride == new.stride).then_some(())?;
        let plus = if is_wide { old.plus & OBJECT_BITS } else { 0 };
        let [old, new] = [old, new].map(|line| Line { plus: line.plus.wrapping_sub(plus), ..line });
        let scalar = self.first_lane(new);
        self.code.assign(base, scalar);
        let (most, zeros) = (old.bound().max(new.bound()), old.alignment().min(new.alignment()));
        let is_bounded = !arrival.is_carried && (new.stride == 0 || is_wide || most <= SMALL);
        let most = if is_bounded { most.min(arrival.ty.mask()) } else { arrival.ty.mask() };
        Some(Value::Line(Line {
            base,
            plus,
            stride: new.stride,
            most,
            zeros: if arrival.is_carried { zeros.min(4) } else { zeros },
        }))
    }

    fn put_vectors(&mut self, old: Value, new: Value, registers: [Operand; 2], arrival: Arrival) -> Value {
        let Arrival { ty, must_blend, is_carried } = arrival;
        let is_uniform = !must_blend && old.is_uniform() && new.is_uniform();
        let home = match ty {
            Scalar::F64 => Value::Doubles(registers, is_uniform),
            _ => {
                let [old, new] = [old, new].map(|value| self.words(value, ty.size() == 8));
                let high = if matches!(old.high, Splat(_)) && old.high == new.high { old.high } else { registers[1] };
                let most = if is_carried { ty.mask() as u32 } else { old.most.max(new.most) };
                Value::Words(Words {
                    low: registers[0],
                    high: if ty.size() == 8 { high } else { ZEROS },
                    most,
                    is_uniform,
                })
            }
        };
        let new = if must_blend { self.blend(self.mask, ty, new, home, false) } else { new };
        let (parts, needed) = match home {
            Value::Words(Words { high, .. }) => {
                let words = self.words(new, ty.size() == 8);
                ([words.low, words.high], 1 + usize::from(high == registers[1]))
            }
            _ => (self.doubles(new), 2),
        };
        // The second part may be the home's own first register, as it is after a shift by 32.
        let second =
            if parts[1] == registers[0] { self.code.fresh(crate::code::Op::Move, true, &[parts[1]]) } else { parts[1] };
        registers
            .into_iter()
            .zip([parts[0], second])
            .take(needed)
            .for_each(|(register, part)| self.code.assign(register, part));
        home
    }
}
