//! Prints a value on one line.

use clrig_compiler::ir::Scalar;

use super::number;
use super::scope::Scope;
use super::types::Shape;
use super::value::Value;

pub const UNINITIALISED: &str = "<uninitialised>";

/// The most parts that are printed of one value, and the depth below which parts are left out.
const MOST_PARTS: usize = 200;
const MOST_DEPTH: usize = 8;
/// From this many equal elements on, one is printed with their count.
const FEWEST_REPEATS: usize = 10;

impl Scope<'_> {
    /// Prints a value, such as `{mass = 1.5, speed = (0, 0, <uninitialised>)}`. Of a long one, only the start is given.
    pub fn show(&self, value: &Value) -> String {
        self.show_within(value, 0, &mut { MOST_PARTS })
    }

    fn show_within(&self, value: &Value, depth: usize, budget: &mut usize) -> String {
        let single = |size, spell: &dyn Fn(u64) -> String| match self.bits(value, size) {
            Ok(bits) => bits.map_or(UNINITIALISED.into(), spell),
            Err(error) => format!("<{error}>"),
        };
        match value.ty.shape(self.names) {
            Shape::Number(scalar, 1) => single(scalar.size(), &|bits| match scalar {
                Scalar::U8 if self.type_name(value) == "bool" => (bits != 0).to_string(),
                _ if self.is_hexadecimal && !scalar.is_float() => format!("{bits:#x}"),
                Scalar::I8 if (0x20..0x7f).contains(&bits) => format!("{bits} {:?}", bits as u8 as char),
                _ => number::spell(bits, scalar),
            }),
            Shape::Number(..) => {
                let components =
                    Vec::from_iter(self.parts(value, 0).map(|(_, it)| self.show_within(&it, depth, budget)));
                *budget = budget.saturating_sub(components.len() - 1);
                match components.iter().all(|it| it == UNINITIALISED) {
                    true => UNINITIALISED.into(),
                    false => format!("({})", components.join(", ")),
                }
            }
            Shape::Pointer(_) => single(8, &|pointer| self.show_pointer(pointer)),
            Shape::Opaque => single(8, &|handle| match self.moment.object(handle) {
                Some(object) => format!("<the image {}>", self.object_name(object)),
                None => format!("<{}>", self.type_name(value)),
            }),
            _ if depth == MOST_DEPTH => "{...}".into(),
            Shape::Array(..) => self.show_parts(value, false, depth, budget),
            Shape::Record(_) => self.show_parts(value, true, depth, budget),
        }
    }

    fn show_parts(&self, value: &Value, are_named: bool, depth: usize, budget: &mut usize) -> String {
        let (mut parts, mut is_blank) = (Vec::new(), true);
        for (name, part) in self.parts(value, 0) {
            let Some(left) = budget.checked_sub(1) else {
                parts.push("...".into());
                is_blank = false;
                break;
            };
            *budget = left;
            let text = self.show_within(&part, depth + 1, budget);
            is_blank &= text == UNINITIALISED;
            parts.push(if are_named && !name.is_empty() { format!("{name} = {text}") } else { text });
        }
        if is_blank && !parts.is_empty() {
            return UNINITIALISED.into();
        }
        let runs = parts.chunk_by(String::eq).map(|run| match run.len() {
            count @ FEWEST_REPEATS.. => format!("{} <repeats {count} times>", run[0]),
            _ => run.join(", "),
        });
        format!("{{{}}}", Vec::from_iter(runs).join(", "))
    }

    fn show_pointer(&self, pointer: u64) -> String {
        match self.moment.object(pointer) {
            Some(object) => {
                let offset = pointer.wrapping_sub(object.base) as i64;
                format!("<byte {offset} of {} in {}>", object.size, self.object_name(object))
            }
            None if pointer == 0 => "NULL".into(),
            None => format!("<{pointer:#x}, in no object>"),
        }
    }
}
