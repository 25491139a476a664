//! What the host can learn of a module before it is built.

use rspirv::spirv::{Decoration, Op};

use super::notes::Notes;
use crate::Result;
use crate::parse::{Operands, Parsed};

/// The facts about a module that do not depend on a device.
pub struct Outline {
    /// The major and the minor number of the module's version of SPIR-V.
    pub version: (u8, u8),
    /// Each specialisation constant, as its `SpecId` and the number of bytes that the host gives for it.
    pub constants: Vec<(u32, usize)>,
    /// The module as text, with one instruction on each line. Findings point into it if there is no debug information.
    pub listing: String,
}

impl Outline {
    /// Reads a module. The error says why the bytes are not one.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let parsed = Parsed::new(bytes)?;
        let (notes, mut constants) = (Notes::new(&parsed.instructions)?, Vec::new());
        for instruction in &parsed.instructions {
            let size = match instruction.op() {
                Op::SpecConstantTrue | Op::SpecConstantFalse => 1,
                Op::SpecConstant => (notes.definition(instruction.ty())?.number(0)? / 8).min(8),
                _ => continue,
            };
            constants.extend(notes.number(instruction.result(), Decoration::SpecId).map(|id| (id, size as usize)));
        }
        Ok(Self { version: parsed.version, constants, listing: parsed.listing() })
    }
}
