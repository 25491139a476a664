//! What a module declares, which all its functions share.

mod constants;
mod functions;
mod notes;
mod outline;
mod places;
mod types;

use std::cell::Cell;

use clrig_compiler::ir::{RoutineId, Rules};
use clrig_compiler::options::Options;
use clrig_compiler::source::{SourceMap, Span};
use rspirv::dr::Instruction;
use rspirv::spirv::BuiltIn;
use rustc_hash::FxHashMap;

use crate::parse::Parsed;
use crate::{Id, Result};
pub use constants::{Constant, Leaf};
pub use functions::Function;
pub use notes::Notes;
pub use outline::Outline;

pub use types::{BOOL, Kind, POINTER, Type, space};

/// The scalars that lowering may handle for any module, and how many more for each of its operands. One instruction can
/// stand for an array of any size, so without a limit a tiny module could take hours. The manual states the limit.
const ALLOWANCE: (u64, u64) = (1 << 21, 64);

/// The number under which llvm-spirv is registered as a generator.
const LLVM_TRANSLATOR: u32 = 6;

pub struct Module<'a> {
    pub instructions: &'a [Instruction],
    pub notes: Notes<'a>,
    pub options: &'a Options,
    pub rules: Rules,
    /// Whether llvm-spirv wrote the module.
    pub is_translated: bool,
    /// The place of each instruction.
    pub spans: Vec<Span>,
    types: FxHashMap<Id, Type>,
    /// Each constant, after its type. The address of a variable outside the functions is one too.
    pub constants: FxHashMap<Id, (Id, Constant)>,
    pub built_ins: FxHashMap<Id, BuiltIn>,
    pub routines: FxHashMap<Id, RoutineId>,
    allowance: Cell<u64>,
}

impl<'a> Module<'a> {
    /// Reads the names, the decorations and the places. Nothing is declared yet.
    pub fn new(name: &str, parsed: &'a Parsed, options: &'a Options, sources: &mut SourceMap) -> Result<Self> {
        let (instructions, notes) = (&parsed.instructions, Notes::new(&parsed.instructions)?);
        let operands: usize = instructions.iter().map(|instruction| instruction.operands.len() + 1).sum();
        Ok(Self {
            instructions,
            spans: places::spans(name, parsed, &notes, sources)?,
            notes,
            options,
            rules: Rules::of_opencl_c(options),
            is_translated: parsed.generator == LLVM_TRANSLATOR,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            routines: FxHashMap::default(),
            allowance: Cell::new(ALLOWANCE.0 + ALLOWANCE.1 * operands as u64),
        })
    }

    /// Gives the place of the instruction that defines an id.
    pub fn span(&self, id: Id) -> Span {
        self.notes.position(id).map(|position| self.spans[position]).unwrap_or_default()
    }

    /// Accounts for work on this many scalars, before it is done.
    pub fn spend(&self, scalars: u64) -> Result {
        let left = self.allowance.get().checked_sub(scalars);
        self.allowance.set(left.ok_or("the module is too complex: its values expand past the simulator's limit")?);
        Ok(())
    }
}
