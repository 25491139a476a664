//! Reads the words of a module as instructions, and gives checked access to their operands.

use rspirv::binary::{Assemble, Consumer, Disassemble, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};

use crate::{Id, Result};

/// The size of the largest module, in bytes. The manual states this limit.
const MOST_BYTES: usize = 64 << 20;
const HEADER_WORDS: usize = 5;

/// Tells whether the bytes start as a SPIR-V module does.
pub fn has_magic_number(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_ne_bytes())
}

pub struct Parsed {
    /// The major and the minor number of the module's version.
    pub version: (u8, u8),
    /// The number under which the tool that wrote the module is registered.
    pub generator: u32,
    pub instructions: Vec<Instruction>,
}

impl Parsed {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= MOST_BYTES, "it is over the limit of {} MiB", MOST_BYTES >> 20);
        ensure!(has_magic_number(bytes), "it does not start with SPIR-V's magic number, {MAGIC_NUMBER:#010x}");
        let (words, rest) = bytes.as_chunks::<4>();
        ensure!(rest.is_empty(), "its {} bytes are not a whole number of words", bytes.len());
        let words: Vec<_> = words.iter().map(|&word| u32::from_ne_bytes(word)).collect();
        let (header, body) = words.split_at_checked(HEADER_WORDS).ok_or("it ends within its header")?;
        let [_, major, minor, _] = header[1].to_be_bytes();
        let mut parsed = Self { version: (major, minor), generator: header[2] >> 16, instructions: Vec::new() };
        parse_words([header, &simplified(body)?].concat(), &mut parsed).map_err(|error| error.to_string())?;
        Ok(parsed)
    }

    /// Shows the module with one instruction on each line.
    pub fn listing(&self) -> String {
        self.instructions.iter().map(|instruction| text(instruction) + "\n").collect()
    }
}

/// Shows one instruction.
pub fn text(instruction: &Instruction) -> String {
    instruction.disassemble().replacen("  ", " ", 2)
}

/// Rewrites each `OpSpecConstantOp` as the instruction that it wraps, and checks that every instruction is whole.
/// `rspirv` takes the latter for granted, and cannot read a wrapped instruction with a varying number of operands.
fn simplified(mut body: &[u32]) -> Result<Vec<u32>> {
    const WRAPPER: u32 = Op::SpecConstantOp as u32;
    const DECORATE: u32 = Op::Decorate as u32;
    const LINKAGE: u32 = Decoration::LinkageAttributes as u32;
    let mut words = Vec::with_capacity(body.len());
    while let Some(&first) = body.first() {
        let length = (first >> 16).max(1);
        match (first & 0xffff, body.split_off(..length as usize).ok_or("its last instruction is cut short")?) {
            (WRAPPER, &[_, ty, id, op @ ..=0xffff, ref operands @ ..]) if op != WRAPPER => {
                words.extend([(length - 1) << 16 | op, ty, id].iter().chain(operands));
            }
            (WRAPPER, _) => fail!("an OpSpecConstantOp has no valid operation"),
            // llvm-spirv marks some of its own helpers with a linkage that SPIR-V lacks, and that means "none".
            (DECORATE, &[_, _, LINKAGE, .., 0x7fff_fffe]) => {}
            (_, instruction) => words.extend(instruction),
        }
    }
    Ok(words)
}

impl Consumer for Parsed {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.instructions.push(instruction);
        ParseAction::Continue
    }
}

/// The parts of an instruction. Operands are numbered from 0, after the result's type and id.
pub trait Operands {
    fn op(&self) -> Op;
    /// The id of the result, or 0, which nothing else has.
    fn result(&self) -> Id;
    /// The id of the result's type, or 0.
    fn ty(&self) -> Id;
    fn id(&self, index: usize) -> Result<Id>;
    /// The ids among the operands from this one on.
    fn ids(&self, from: usize) -> Vec<Id>;
    /// A literal, or the value of an enumerant or of a mask.
    fn number(&self, index: usize) -> Result<u64>;
    fn text(&self, index: usize) -> Result<&str>;
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn result(&self) -> Id {
        self.result_id.unwrap_or(0)
    }

    fn ty(&self) -> Id {
        self.result_type.unwrap_or(0)
    }

    fn id(&self, index: usize) -> Result<Id> {
        self.operands.get(index).and_then(|operand| operand.id_ref_any()).ok_or_else(|| missing(index, "an id"))
    }

    fn ids(&self, from: usize) -> Vec<Id> {
        self.operands.iter().skip(from).filter_map(|operand| operand.id_ref_any()).collect()
    }

    fn number(&self, index: usize) -> Result<u64> {
        let words = self.operands.get(index).ok_or_else(|| missing(index, "a number"))?.assemble();
        Ok(words.iter().rev().fold(0, |number, &word| number << 32 | u64::from(word)))
    }

    fn text(&self, index: usize) -> Result<&str> {
        match self.operands.get(index) {
            Some(rspirv::dr::Operand::LiteralString(text)) => Ok(text),
            _ => Err(missing(index, "a string")),
        }
    }
}

fn missing(index: usize, what: &str) -> String {
    format!("operand {} must be {what}", index + 1)
}
