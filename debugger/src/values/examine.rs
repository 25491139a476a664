//! Prints memory as gdb's `x` does.

use clrig_compiler::ir::Scalar;

use super::number;
use super::scope::Scope;
use super::show::UNINITIALISED;
use super::syntax::parse;
use super::types::{Shape, Type};
use super::value::{Content, Value};

const MOST_UNITS: usize = 4096;

/// What a format such as `4xw` asks for.
struct Format {
    count: usize,
    letter: char,
    /// The type of each unit.
    unit: Scalar,
}

impl Format {
    /// Reads a format. What it leaves out is taken from the type that is in memory.
    fn parse(text: &str, natural: Option<Scalar>) -> Result<Self, String> {
        let text = text.trim().trim_start_matches('/');
        let (digits, letters) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
        let count = if digits.is_empty() { Some(1) } else { digits.parse().ok() };
        let count = count.filter(|count| (1..=MOST_UNITS).contains(count));
        let count = count.ok_or_else(|| format!("the count must be from 1 to {MOST_UNITS}"))?;
        let mut size = None;
        let mut letter =
            natural.map_or('x', |it| if it.is_float() { 'f' } else { ['u', 'd'][usize::from(it.is_signed())] });
        for given in letters.chars() {
            match "bhwg".find(given) {
                Some(power) => size = Some(1 << power),
                None if "xduotfc".contains(given) => letter = given,
                None => {
                    return Err(format!("`{given}` is neither a format (x, d, u, o, t, f, c) nor a size (b, h, w, g)"));
                }
            }
        }
        let natural = natural.filter(|it| letter != 'f' || it.is_float()).map_or(4, Scalar::size);
        let unit = match (letter, size.unwrap_or(if letter == 'c' { 1 } else { natural })) {
            ('f', 1) => return Err("no floating type has 1 byte".into()),
            ('f', 2) => Scalar::F16,
            ('f', 4) => Scalar::F32,
            ('f', _) => Scalar::F64,
            (_, size) => Scalar::integer_of_size(size, matches!(letter, 'd' | 'c')),
        };
        Ok(Self { count, letter, unit })
    }

    fn spell(&self, bits: u64) -> String {
        match self.letter {
            'x' => format!("0x{bits:00$x}", 2 * self.unit.size()),
            'o' => format!("0{bits:o}"),
            't' => format!("{bits:00$b}", 8 * self.unit.size()),
            'c' => format!("{} '{}'", self.unit.integer(bits), (bits as u8).escape_ascii()),
            _ => number::spell(bits, self.unit),
        }
    }
}

impl Scope<'_> {
    /// Prints the memory that a pointer leads to, or that holds a value. The format is gdb's, such as `4xw` or `/8f`.
    /// If the object ends first, the last line says so.
    pub fn examine(&self, format: &str, expression: &str) -> Result<String, String> {
        let value = self.value_of(&*parse(expression)?)?;
        let (mut ty, start) = match (self.as_pointer(&value)?, &value.content) {
            (Some((ty, bits)), _) => (ty, bits.ok_or("the pointer is uninitialised")?),
            (None, &Content::Memory(pointer)) => (value.ty, pointer),
            (None, _) => (Type::void(), self.integer(&value)? as u64),
        };
        while let Shape::Array(element, _) = ty.shape(self.names) {
            ty = element;
        }
        let natural = if let Shape::Number(scalar, _) = ty.shape(self.names) { Some(scalar) } else { None };
        let format = Format::parse(format, natural)?;
        let size = format.unit.size();
        let first = self.locate(start, size as u64)?;
        let name = self.object_name(&first.object);
        let count = format.count.min((first.object.size - first.offset) / size);
        let (per_line, mut lines) = ((16 / size).min(8), Vec::new());
        for line in (0..count).step_by(per_line) {
            let mut text = format!("{name}+{}:", first.offset + line * size);
            for index in line..count.min(line + per_line) {
                let bits = self.bits(&Value::at(Type::void(), start + (index * size) as u64), size)?;
                text += &format!("  {}", bits.map_or(UNINITIALISED.into(), |bits| format.spell(bits)));
            }
            lines.push(text);
        }
        lines.extend((count < format.count).then(|| format!("{name} ends after {} bytes", first.object.size)));
        Ok(lines.join("\n"))
    }
}
