//! Gives each function and variable of a program its place in one IR module.
//!
//! A name gets its place when it is first seen. An import leaves a stand-in there, which the export then replaces, so
//! no instruction has to be renumbered afterwards.

use clrig_compiler::diagnostic::Diagnostics;
use clrig_compiler::ir::{Module, Op, Operand, Routine, RoutineId, Variable, VariableId};
use clrig_compiler::part::{Place, Symbol};
use clrig_compiler::source::Span;
use rspirv::spirv::LinkageType;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;

/// The name under which other modules know a function or a variable, if they know it at all.
pub type Linkage<'a> = Option<(&'a str, LinkageType)>;

pub struct Linker {
    pub module: Module,
    symbols: FxHashMap<String, Symbol>,
}

impl Linker {
    /// Starts from what the program's OpenCL C has given.
    pub fn new(module: Module, symbols: Vec<(String, Symbol)>) -> Self {
        Self { module, symbols: symbols.into_iter().collect() }
    }

    /// Gives a function its place, where `stand_in` holds its signature until it is lowered.
    pub fn routine(&mut self, linkage: Linkage, stand_in: Routine) -> Result<RoutineId> {
        let new = Place::Routine(RoutineId(self.module.routines.len() as u32));
        let Place::Routine(id) = self.place(linkage, new, stand_in.span)? else { return Err(mismatch(linkage)) };
        let sizes = |routine: &Routine| {
            let parameters = routine.parameters.iter().map(|register| routine.registers[register.index()].size());
            (Vec::from_iter(parameters), Vec::from_iter(routine.results.iter().map(|result| result.size())))
        };
        match self.module.routines.get(id.index()) {
            Some(known) if sizes(known) != sizes(&stand_in) => return Err(mismatch(linkage)),
            Some(_) => {}
            None => self.module.routines.push(stand_in),
        }
        Ok(id)
    }

    pub fn variable(&mut self, linkage: Linkage, variable: Variable) -> Result<VariableId> {
        let new = Place::Variable(VariableId(self.module.variables.len() as u32));
        let Place::Variable(id) = self.place(linkage, new, variable.span)? else { return Err(mismatch(linkage)) };
        match self.module.variables.get_mut(id.index()) {
            Some(known) if known.space != variable.space => return Err(mismatch(linkage)),
            Some(_) if matches!(linkage, Some((_, LinkageType::Import))) => {}
            Some(known) => *known = variable,
            None => self.module.variables.push(variable),
        }
        Ok(id)
    }

    /// Gives the place that a name already has, or else `new`.
    fn place(&mut self, linkage: Linkage, new: Place, span: Span) -> Result<Place> {
        let Some((name, kind)) = linkage else { return Ok(new) };
        let unseen = Symbol { place: new, span, is_defined: false, is_weak: false };
        let symbol = self.symbols.entry(name.into()).or_insert(unseen);
        let is_weak = kind == LinkageType::LinkOnceODR;
        if kind != LinkageType::Import {
            ensure!(!symbol.is_defined || symbol.is_weak || is_weak, "duplicate symbol '{name}'");
            // Of definitions that may be repeated, the last one stands, so a variable has only one copy.
            (symbol.is_defined, symbol.is_weak) = (true, is_weak && (symbol.is_weak || !symbol.is_defined));
        }
        Ok(symbol.place)
    }

    /// Reports each symbol that some kernel needs and nothing defines. A driver drops unused code before it asks.
    pub fn report_undefined(&self, diagnostics: &mut Diagnostics) {
        let mut pending: Vec<_> = self.module.kernels.iter().map(|kernel| Place::Routine(kernel.routine)).collect();
        let mut needed = FxHashSet::default();
        while let Some(place) = pending.pop() {
            match place {
                _ if !needed.insert(place) => {}
                Place::Variable(id) => {
                    pending
                        .extend(self.module.variables[id.index()].relocations.iter().map(|to| Place::Variable(to.1)));
                }
                Place::Routine(id) => {
                    for block in &self.module.routines[id.index()].blocks {
                        let arguments = block.instructions.iter().flat_map(|instruction| &instruction.arguments);
                        for operand in arguments.chain(block.exit.operands()) {
                            pending.extend(if let Operand::Address(to) = *operand {
                                Some(Place::Variable(to))
                            } else {
                                None
                            });
                        }
                        for instruction in &block.instructions {
                            pending.extend(if let Op::Call(to) = instruction.op {
                                Some(Place::Routine(to))
                            } else {
                                None
                            });
                        }
                    }
                }
            }
        }
        let missing = self.symbols.iter().filter(|(_, symbol)| !symbol.is_defined && needed.contains(&symbol.place));
        let mut missing: Vec<_> = missing.map(|(name, symbol)| (symbol.span, name)).collect();
        missing.sort_unstable();
        for (span, name) in missing {
            diagnostics.error(span, format!("undefined symbol '{name}'"));
        }
    }
}

fn mismatch(linkage: Linkage) -> String {
    format!("'{}' has another type elsewhere in the program", linkage.map_or("", |(name, _)| name))
}
