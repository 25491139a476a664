//! Finds the parameters and the blocks of a function.

use std::ops::Range;

use rspirv::dr::Instruction;
use rspirv::spirv::Op;

use super::Module;
use crate::Result;
use crate::parse::Operands;

pub struct Function<'a> {
    pub definition: &'a Instruction,
    pub parameters: Vec<&'a Instruction>,
    /// The positions in the module of each block, from its label to its terminator. An import has no blocks.
    pub blocks: Vec<Range<usize>>,
}

impl<'a> Module<'a> {
    /// Reads the function that starts at `position`, and leaves that at its `OpFunctionEnd`.
    pub fn read_function(&self, position: &mut usize) -> Result<Function<'a>> {
        let mut function =
            Function { definition: &self.instructions[*position], parameters: Vec::new(), blocks: Vec::new() };
        loop {
            *position += 1;
            let instruction = self.instructions.get(*position).ok_or("the function has no OpFunctionEnd")?;
            match (instruction.op(), function.blocks.last_mut()) {
                (Op::FunctionEnd, _) => break,
                (Op::Label, _) => function.blocks.push(*position..*position + 1),
                _ if self.notes.is_debug(instruction) => {}
                (Op::FunctionParameter, None) => function.parameters.push(instruction),
                (_, Some(block)) => block.end = *position + 1,
                (_, None) => fail!("the function has an Op{} before its first block", instruction.class.opname),
            }
        }
        ensure!(function.blocks.iter().all(|block| block.len() > 1), "the function has a block without a terminator");
        Ok(function)
    }

    /// Lists the instructions of a function's blocks, without those that only describe the source.
    pub fn body(&self, function: &Function) -> impl Iterator<Item = &'a Instruction> {
        function.blocks.iter().flat_map(|block| &self.instructions[block.clone()]).filter(|it| !self.notes.is_debug(it))
    }
}
