//! Writes one launch as a program in C, or as a test in Rust. Each is a template of fixed code, and tables of data.
//!
//! All that comes from the recording is written as numbers or within literals, so that none of it can become code.

use std::fmt::Write;

use clrig_compiler::ir::Scalar;

use super::{Extract, Given, image_shape};

/// The line of a template that the tables replace.
const MARK: &str = "/* TABLES */\n";
/// How many characters of a literal go on one line.
const LINE_LENGTH: usize = 112;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    C,
    Rust,
}

impl Language {
    /// Spells bytes as a literal, and in C follows it with its length. A text keeps its own lines, and has the
    /// length 0 so that it can be edited.
    fn bytes(self, bytes: &[u8], is_text: bool) -> String {
        let (open, turn) = if self == Self::C { ("\"", "\"\n    \"") } else { ("b\"", "\\\n    ") };
        let (mut literal, mut length) = (String::from(open), 0);
        for (index, &byte) in bytes.iter().enumerate() {
            let before = literal.len();
            _ = match (byte, self) {
                (b'\n', _) if is_text => write!(literal, "\\n"),
                (b'"' | b'\\', _) | (b'?', Self::C) if is_text => write!(literal, "\\{}", char::from(byte)),
                // Rust skips the spaces at the start of a continued line.
                (b' '..=b'~', _) if is_text && (byte != b' ' || length > 0 || self == Self::C) => {
                    write!(literal, "{}", char::from(byte))
                }
                (_, Self::C) => write!(literal, "\\{byte:03o}"),
                (_, Self::Rust) => write!(literal, "\\x{byte:02x}"),
            };
            length += literal.len() - before;
            if index + 1 < bytes.len() && (length >= LINE_LENGTH || is_text && byte == b'\n') {
                (literal, length) = (literal + turn, 0);
            }
        }
        let size = if is_text && !bytes.contains(&0) { 0 } else { bytes.len() };
        if self == Self::C { format!("{literal}\", {size}") } else { format!("{literal}\"") }
    }

    /// Writes a table. In C it ends with an empty row, so that it is never empty itself.
    fn table(self, ty: &str, name: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
        let rows = Vec::from_iter(rows.map(|row| row.join(", ")));
        match self {
            Self::C => {
                let body = String::from_iter(rows.iter().map(|row| format!("    {{{row}}},\n")));
                format!("static const struct {ty} {name}[] = {{\n{body}    {{0}}}};\n")
            }
            Self::Rust => {
                let body = String::from_iter(rows.iter().map(|row| format!("    {ty}({row}),\n")));
                format!("static {name}: &[{ty}] = &[\n{body}];\n")
            }
        }
    }

    fn numbers(self, numbers: &[usize]) -> String {
        let list = Vec::from_iter(numbers.iter().map(usize::to_string)).join(", ");
        if self == Self::C { format!("{{{list}}}") } else { format!("[{list}]") }
    }
}

impl Extract {
    /// Gives a program in C that makes the launch on the first device that it finds. It exits with 1 if the result is
    /// not the simulator's.
    pub fn c_program(&self) -> String {
        include_str!("launch.c").replace(MARK, &self.tables(Language::C))
    }

    /// Gives a file of Rust that makes the launch in a test, on the simulator and on the system's driver. The test
    /// fails on a finding, or if the result is not the one that the simulator gave in the replay.
    pub fn rust_test(&self) -> String {
        include_str!("launch.rs.txt").replace(MARK, &self.tables(Language::Rust))
    }

    fn tables(&self, language: Language) -> String {
        let (launch, units) = (&self.launch, self.recipe.units.iter().enumerate());
        let (text, data) = (|bytes: &[u8]| language.bytes(bytes, true), |bytes: &[u8]| language.bytes(bytes, false));
        let row = |numbers: &[usize], rest: &[String]| {
            numbers.iter().map(usize::to_string).chain(rest.iter().cloned()).collect()
        };
        let range = launch.range;
        let whole = [
            text(self.device.as_bytes()),
            text(launch.kernel.as_bytes()),
            usize::from(self.recipe.linking.is_some()).to_string(),
            text(self.recipe.linking.as_deref().unwrap_or_default()),
            range.dimensions.to_string(),
            [range.offset, range.global, range.local].map(|sizes| language.numbers(&sizes)).join(", "),
        ];
        let sources = units
            .clone()
            .map(|(_, it)| row(&[it.is_il.into()], &[text(&it.options), language.bytes(&it.text, !it.is_il)]));
        let constants = units.flat_map(|(unit, it)| {
            it.constants.iter().map(move |(id, bytes)| row(&[unit, *id as usize], &[data(bytes)]))
        });
        let memories = launch.memories.iter().map(|object| {
            let format =
                object.image.map_or([0; 2], |it| [it.format.order() as usize, it.format.channel_type() as usize]);
            let (shape, region) = object.image.map(|it| (image_shape(it), it.size)).unwrap_or_default();
            let float_bytes = object.ty.filter(|ty| ty.is_float()).map_or(0, Scalar::size);
            let slack =
                object.image.is_some_and(|layout| layout.format.texel().is_float()) && object.ty == Some(Scalar::U8);
            row(
                &[object.size, float_bytes, slack.into()],
                &[&format[..], &shape, &region].map(|it| language.numbers(it)),
            )
        });
        let runs = |is_output: bool| {
            let objects =
                launch.memories.iter().enumerate().filter(move |(_, object)| !is_output || object.ty.is_some());
            objects.flat_map(move |(index, object)| {
                let runs = if is_output { &object.after } else { &object.before };
                runs.iter().map(move |(offset, bytes)| row(&[index, *offset], &[data(bytes)]))
            })
        };
        let arguments = launch.arguments.iter().map(|(name, given)| {
            let (kind, numbers, bytes) = match *given {
                Given::Value(ref bytes) => ("VALUE", [0; 3], &bytes[..]),
                Given::Local(size) => ("LOCAL", [size, 0, 0], &[][..]),
                Given::Null => ("NOTHING", [0; 3], &[][..]),
                Given::Memory(index, ref part) if part.is_empty() || part.len() == launch.memories[index].size => {
                    ("WHOLE", [index, 0, 0], &[][..])
                }
                Given::Memory(index, ref part) => ("PART", [index, part.start, part.len()], &[][..]),
                Given::Sampler(modes) => ("SAMPLER", modes.map(|mode| mode as usize), &[][..]),
            };
            vec![text(name.as_bytes()), kind.into(), language.numbers(&numbers), data(bytes)]
        });
        [
            language.table("Launch", "LAUNCH", [whole.to_vec()].into_iter()),
            language.table("Unit", "UNITS", sources),
            language.table("Constant", "CONSTANTS", constants),
            language.table("Memory", "MEMORIES", memories),
            language.table("Argument", "ARGUMENTS", arguments),
            language.table("Run", "INPUTS", runs(false)),
            language.table("Run", "OUTPUTS", runs(true)),
        ]
        .join("\n")
    }
}
