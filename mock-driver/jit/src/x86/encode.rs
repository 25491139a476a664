//! Writes the bytes of x86-64 instructions, and fills in their references to labels and constants.

use rustc_hash::FxHashMap;

use crate::code::Label;
use crate::code::vex::Vex;
use crate::context::Row;

/// The operand of an instruction that may be a register or lie in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(u8),
    /// The sum of one or two registers and a constant.
    Memory(u8, Option<u8>, i32),
    /// The address of a label, counted from the instruction.
    At(Label),
}

/// The code is written in *sections*, which are joined in order: what usually runs, what seldom does, what seldom does
/// within that, and the constants.
type Section = usize;
const CONSTANTS: Section = 3;

/// Four bytes that must hold the distance to a label, from the end of their instruction.
struct Reference {
    section: Section,
    at: usize,
    end: usize,
    label: Label,
}

pub struct Encoder {
    sections: [Vec<u8>; CONSTANTS + 1],
    section: Section,
    labels: Vec<(Section, usize)>,
    references: Vec<Reference>,
    constants: FxHashMap<Row, Label>,
}

impl Encoder {
    pub fn new(labels: u32) -> Self {
        let (sections, references, constants) = Default::default();
        Self { sections, section: 0, labels: vec![(0, 0); labels as usize], references, constants }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push((0, 0));
        Label(self.labels.len() as u32 - 1)
    }

    /// Goes on in the section for code that runs less often, or back in the one before.
    pub fn move_aside(&mut self, is_further: bool) {
        self.section = if is_further { self.section + 1 } else { self.section - 1 };
        assert!(self.section < CONSTANTS, "cold code is nested too deeply");
    }

    fn position(&self) -> usize {
        self.sections[self.section].len()
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = (self.section, self.position());
    }

    pub fn constant(&mut self, row: Row) -> Place {
        Place::At(*self.constants.entry(row).or_insert_with(|| {
            let constants = &mut self.sections[CONSTANTS];
            self.labels.push((CONSTANTS, constants.len()));
            constants.extend(row.iter().flat_map(|word| word.to_le_bytes()));
            Label(self.labels.len() as u32 - 1)
        }))
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.sections[self.section].extend_from_slice(bytes);
    }

    fn refer(&mut self, label: Label, bytes_after: usize) {
        let at = self.position();
        self.references.push(Reference { section: self.section, at, end: at + 4 + bytes_after, label });
        self.bytes(&[0; 4]);
    }

    /// Writes a jump, which is taken always or under the condition with this number.
    pub fn jump(&mut self, condition: Option<u8>, label: Label) {
        match condition {
            Some(condition) => self.bytes(&[0x0F, 0x80 | condition]),
            None => self.bytes(&[0xE9]),
        }
        self.refer(label, 0);
    }

    /// Writes a scalar instruction. `register` may also be an extension of the opcode.
    pub fn scalar(&mut self, is_wide: bool, opcode: &[u8], register: u8, place: Place, immediate: &[u8]) {
        self.bytes(&[0x40 | u8::from(is_wide) << 3 | high_bits(register, place)]);
        self.bytes(opcode);
        self.operands(register, place, immediate);
    }

    /// Writes an instruction on 256 bits if it `is_long`, and otherwise on 128 bits or on scalars.
    pub fn vex(&mut self, op: Vex, is_long: bool, register: u8, second: u8, place: Place) {
        let (high, last) = (!high_bits(register, place) & 7, (!second & 15) << 3 | u8::from(is_long) << 2 | op.prefix);
        match (op.map, op.is_wide, high & 3) {
            (1, false, 3) => self.bytes(&[0xC5, high >> 2 << 7 | last, op.opcode]),
            _ => self.bytes(&[0xC4, high << 5 | op.map, u8::from(op.is_wide) << 7 | last, op.opcode]),
        }
        self.operands(register, place, op.immediate.as_slice());
    }

    fn operands(&mut self, register: u8, place: Place, immediate: &[u8]) {
        let register = (register & 7) << 3;
        match place {
            Place::Register(other) => self.bytes(&[0xC0 | register | other & 7]),
            Place::At(label) => {
                self.bytes(&[register | 5]);
                self.refer(label, immediate.len());
            }
            Place::Memory(base, index, offset) => {
                let (mode, length) = if i8::try_from(offset).is_ok() { (0x40, 1) } else { (0x80, 4) };
                match (index, base & 7) {
                    (None, base) if base != 4 => self.bytes(&[mode | register | base]),
                    (index, base) => self.bytes(&[mode | register | 4, (index.unwrap_or(4) & 7) << 3 | base]),
                }
                self.bytes(&offset.to_le_bytes()[..length]);
            }
        }
        self.bytes(immediate);
    }

    /// Joins the sections. The code begins at the first byte.
    pub fn finish(self) -> Vec<u8> {
        let (mut bytes, mut starts) = (Vec::new(), [0; CONSTANTS + 1]);
        for (section, start) in self.sections.iter().zip(&mut starts) {
            *start = bytes.len().next_multiple_of(64);
            bytes.resize(*start, 0xCC);
            bytes.extend_from_slice(section);
        }
        for Reference { section, at, end, label } in self.references {
            let ((target_section, target), start) = (self.labels[label.0 as usize], starts[section]);
            let distance = (starts[target_section] + target).wrapping_sub(start + end) as u32;
            bytes[start + at..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        bytes
    }
}

/// Returns the fourth bits of the registers' numbers, as the prefixes REX and VEX order them.
fn high_bits(register: u8, place: Place) -> u8 {
    let (base, index) = match place {
        Place::Register(other) => (other, 0),
        Place::Memory(base, index, _) => (base, index.unwrap_or(0)),
        Place::At(_) => (0, 0),
    };
    register >> 3 << 2 | index >> 3 << 1 | base >> 3
}
