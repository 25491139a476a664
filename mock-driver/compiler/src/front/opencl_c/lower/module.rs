//! Gives numbers to the module's routines and variables as they are first needed, so that unused ones are left out.

use super::names::Namer;
use crate::diagnostic::Diagnostics;
use crate::front::common::arena::Id;
use crate::front::common::token::{Names, Symbol};
use crate::front::opencl_c::link::Symbols;
use crate::front::opencl_c::tree::{Definition, Function, Program, Variable};
use crate::ir::{self, AddressSpace, RoutineId, VariableId};
use crate::source::Span;
use rustc_hash::FxHashMap;

pub struct Objects<'a> {
    program: &'a Program,
    names: &'a Names,
    symbols: &'a Symbols<'a>,
    diagnostics: &'a mut Diagnostics,
    /// For each routine, the function that it is made from.
    functions: Vec<Id<Function>>,
    routine_ids: FxHashMap<Id<Function>, RoutineId>,
    variables: Vec<ir::Variable>,
    variable_ids: FxHashMap<Id<Variable>, VariableId>,
    /// The variables whose initial bytes have not been copied yet.
    unfilled: Vec<(VariableId, Id<Variable>)>,
    /// How many blocks of the source have been opened.
    scopes: u32,
    pub namer: Option<Namer>,
}

impl<'a> Objects<'a> {
    pub fn new(
        program: &'a Program,
        names: &'a Names,
        symbols: &'a Symbols<'a>,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Self {
            program,
            names,
            symbols,
            diagnostics,
            functions: Vec::new(),
            routine_ids: FxHashMap::default(),
            variables: Vec::new(),
            variable_ids: FxHashMap::default(),
            unfilled: Vec::new(),
            scopes: 0,
            namer: None,
        }
    }

    pub fn name(&self, name: Option<Symbol>) -> &'a str {
        name.map_or("", |name| self.names.text(name))
    }

    /// The function that the routine of this number is to be made from.
    pub fn function(&self, routine: usize) -> Option<Id<Function>> {
        self.functions.get(routine).copied()
    }

    /// The routine that runs when a function is called. If no unit defines the function, this reports an error at
    /// `used_at` and gives `None`.
    pub fn routine(&mut self, declared: Id<Function>, used_at: Span) -> Option<RoutineId> {
        let defined =
            self.symbols.function(declared).map_err(|message| self.diagnostics.error(used_at, message)).ok()?;
        Some(*self.routine_ids.entry(defined).or_insert_with(|| {
            self.functions.push(defined);
            RoutineId(self.functions.len() as u32 - 1)
        }))
    }

    /// The same for a call. As in clang, a function needs no definition if control can reach none of its calls.
    pub fn callee(&mut self, declared: Id<Function>, used_at: Span) -> Option<RoutineId> {
        let is_needed = self.program.functions[declared].traits.needs_definition;
        (is_needed || self.symbols.function(declared).is_ok()).then(|| self.routine(declared, used_at))?
    }

    /// The number of a variable in memory. If no unit defines the variable, this reports an error at `used_at`.
    pub fn variable(&mut self, declared: Id<Variable>, used_at: Span) -> VariableId {
        if let Some(&id) = self.variable_ids.get(&declared) {
            return id;
        }
        let defined = self
            .symbols
            .variable(declared)
            .map_err(|message| self.diagnostics.error(used_at, message))
            .unwrap_or(declared);
        let id = if defined == declared {
            let Variable { name, ty, span, .. } = self.program.variables[defined];
            let id = self.add(self.name(name), ty.space().of_object(), self.program.types.size(ty.ty), span);
            self.variables[id.index()].align = Some(self.program.types.align(ty));
            self.unfilled.push((id, defined));
            let (name, space) = (self.name(name), ty.space().of_object());
            if let Some(namer) = self.namer.as_mut().filter(|_| space != AddressSpace::Private && !name.is_empty()) {
                namer.add(name, ty.ty, ir::Home::Memory(id), (space == AddressSpace::Local).then_some((0, 0)));
            }
            id
        } else {
            self.variable(defined, used_at)
        };
        self.variable_ids.insert(declared, id);
        id
    }

    pub fn temporary(&mut self, size: u64, span: Span) -> VariableId {
        self.add("", AddressSpace::Private, size, span)
    }

    /// Gives the next block of the source its number.
    pub fn open_scope(&mut self) -> u32 {
        self.scopes += 1;
        self.scopes - 1
    }

    /// Ends the block that has this number, and with it the lives of these variables.
    pub fn close_scope(&mut self, scope: u32, variables: &[VariableId]) {
        for variable in variables {
            self.variables[variable.index()].scopes = Some(scope..self.scopes);
        }
    }

    fn add(&mut self, name: &str, space: AddressSpace, size: u64, span: Span) -> VariableId {
        self.variables.push(ir::Variable {
            name: name.into(),
            space,
            size,
            align: None,
            scopes: None,
            span,
            bytes: Vec::new(),
            relocations: Vec::new(),
        });
        VariableId(self.variables.len() as u32 - 1)
    }

    /// Gives every variable that was asked for, and every variable that their initial bytes point to.
    pub fn into_variables(mut self) -> Vec<ir::Variable> {
        while let Some((id, source)) = self.unfilled.pop() {
            if let Variable { definition: Definition::Data(data), span, .. } = &self.program.variables[source] {
                let relocations =
                    data.relocations.iter().map(|&(offset, to)| (offset, self.variable(to, *span))).collect();
                let variable = &mut self.variables[id.index()];
                (variable.bytes, variable.relocations) = (data.bytes.clone(), relocations);
            }
        }
        self.variables
    }
}
