//! What a module says about its ids apart from their definitions: decorations, and the names that the source gave them.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op, OpenclDebuginfo100Op as DebugOp};
use rustc_hash::FxHashMap;

use crate::environment::is_debug_set;
use crate::link::Linkage;
use crate::parse::Operands;
use crate::{Id, Result};

/// The most decorations that one id may have, each of its groups' included.
const MOST_DECORATIONS: usize = 256;

#[derive(Default)]
pub struct Notes<'a> {
    /// The position of the instruction that defines each id.
    positions: FxHashMap<Id, usize>,
    instructions: &'a [Instruction],
    names: FxHashMap<Id, &'a str>,
    decorations: FxHashMap<Id, Vec<&'a Instruction>>,
    /// For a variable or a function, the debug instruction that has its name, its file, its line and its column.
    descriptions: FxHashMap<Id, &'a Instruction>,
}

/// The operands of a debug instruction that describes a variable or a function.
pub mod description {
    pub const NAME: usize = 2;
    pub const SOURCE: usize = 4;
    pub const LINE: usize = 5;
    pub const COLUMN: usize = 6;
}

impl<'a> Notes<'a> {
    pub fn new(instructions: &'a [Instruction]) -> Result<Self> {
        let mut notes = Self { instructions, ..Self::default() };
        for (position, instruction) in instructions.iter().enumerate() {
            if let Some(id) = instruction.result_id {
                ensure!(id != 0 && notes.positions.insert(id, position).is_none(), "the id %{id} is not unique");
            }
        }
        for instruction in instructions {
            match instruction.op() {
                Op::Name => _ = notes.names.insert(instruction.id(0)?, instruction.text(1)?),
                Op::Decorate | Op::DecorateId => notes.decorate(instruction.id(0)?, &[instruction])?,
                Op::GroupDecorate => {
                    let group = notes.decorations.get(&instruction.id(0)?).cloned().unwrap_or_default();
                    instruction.ids(1).into_iter().try_for_each(|id| notes.decorate(id, &group))?;
                }
                _ => _ = notes.describe(instruction),
            }
        }
        Ok(notes)
    }

    fn decorate(&mut self, id: Id, added: &[&'a Instruction]) -> Result {
        let decorations = self.decorations.entry(id).or_default();
        decorations.extend(added);
        ensure!(decorations.len() <= MOST_DECORATIONS, "%{id} has more than {MOST_DECORATIONS} decorations");
        Ok(())
    }

    /// Takes note of a debug instruction. Compilers often get these wrong, so a faulty one is passed over.
    fn describe(&mut self, instruction: &'a Instruction) -> Option<()> {
        let (subject, description) = match DebugOp::from_u32(self.debug_op(instruction)?)? {
            DebugOp::DebugDeclare | DebugOp::DebugValue => (3, self.definition(instruction.id(2).ok()?).ok()?),
            DebugOp::DebugGlobalVariable => (9, instruction),
            DebugOp::DebugFunction => (11, instruction),
            _ => return None,
        };
        self.descriptions.entry(instruction.id(subject).ok()?).or_insert(description);
        Some(())
    }

    /// Gives the name of the extended set that an instruction belongs to, if it belongs to one.
    pub fn set_of(&self, instruction: &Instruction) -> Option<&'a str> {
        matches!(instruction.op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR).then_some(())?;
        self.string(instruction.id(0).ok()?)
    }

    /// Tells whether an instruction only describes the source.
    pub fn is_debug(&self, instruction: &Instruction) -> bool {
        matches!(instruction.op(), Op::Line | Op::NoLine) || self.set_of(instruction).is_some_and(is_debug_set)
    }

    /// Gives the number of an instruction from one of the sets that derive from `OpenCL.DebugInfo.100`.
    pub fn debug_op(&self, instruction: &Instruction) -> Option<u32> {
        let set = self.set_of(instruction)?;
        (set.contains(".DebugInfo.") || set == "SPIRV.debug").then_some(instruction.number(1).ok()? as u32)
    }

    /// Gives a number in a debug instruction. The non-semantic sets give the id of a constant in place of a literal.
    pub fn debug_number(&self, instruction: &Instruction, index: usize) -> Option<u32> {
        let word = instruction.id(index).ok()?;
        let is_id = self.set_of(instruction)?.starts_with("NonSemantic.");
        if is_id { Some(self.definition(word).ok()?.number(0).ok()? as u32) } else { Some(word) }
    }

    pub fn position(&self, id: Id) -> Result<usize> {
        self.positions.get(&id).copied().ok_or_else(|| format!("%{id} is not defined"))
    }

    pub fn definition(&self, id: Id) -> Result<&'a Instruction> {
        Ok(&self.instructions[self.position(id)?])
    }

    pub fn string(&self, id: Id) -> Option<&'a str> {
        self.definition(id).ok()?.text(0).ok()
    }

    pub fn description(&self, id: Id) -> Option<&'a Instruction> {
        self.descriptions.get(&id).copied()
    }

    /// Gives the name that the source has for an id, if the module tells.
    pub fn name(&self, id: Id) -> Option<&'a str> {
        let described = self.description(id).and_then(|described| self.string(described.id(description::NAME).ok()?));
        // clang calls the copy of a parameter `x.addr`, and a static variable of a function `function.x`.
        let named = || self.names.get(&id)?.trim_end_matches(".addr").rsplit('.').next();
        described.or_else(named).filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()))
    }

    /// Gives what findings call an id: its name, or else its number.
    pub fn label(&self, id: Id) -> String {
        self.name(id).map_or_else(|| format!("%{id}"), String::from)
    }

    fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = &'a Instruction> {
        let all = self.decorations.get(&id).into_iter().flatten().copied();
        all.filter(move |decoration| decoration.operands.get(1) == Some(&Operand::Decoration(kind)))
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.decorations(id, kind).next().is_some()
    }

    /// Gives the parameter of a decoration.
    pub fn number(&self, id: Id, kind: Decoration) -> Option<u32> {
        Some(self.decorations(id, kind).next()?.number(2).ok()? as u32)
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(id, Decoration::FuncParamAttr).any(|decoration| decoration.number(2) == Ok(attribute as u64))
    }

    pub fn linkage(&self, id: Id) -> Linkage<'a> {
        match &self.decorations(id, Decoration::LinkageAttributes).next()?.operands[2..] {
            [Operand::LiteralString(name), Operand::LinkageType(kind)] => Some((name, *kind)),
            _ => None,
        }
    }
}
