//! Builds a program of which some units are SPIR-V.

use clrig_compiler::ir;
use clrig_compiler::options::Options;
use clrig_compiler::part::Part;
use clrig_compiler::source::Span;
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use clrig_compiler::{Build, Goal};
use rspirv::dr::Instruction;
use rspirv::spirv::{LinkageType, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::Linker;
use crate::module::{Constant, Function, Module};
use crate::parse::{Operands, Parsed};
use crate::{Id, Result, environment, function, kernel, library};

/// Does as [`clrig_compiler::build`] does, but takes units in SPIR-V too.
pub fn build(units: &mut [Unit], goal: Goal, target: &Target) -> Build {
    if units.iter().all(|unit| unit.il.is_none()) {
        return clrig_compiler::build(units, goal, target);
    }
    let (modules, sources): (Vec<_>, Vec<_>) = units.iter_mut().partition(|unit| unit.il.is_some());
    let modules =
        Vec::from_iter(modules.iter().filter_map(|unit| Some((&**unit, Parsed::new(&unit.il.as_ref()?.bytes)))));
    let mut library = library::unit(modules.iter().flat_map(|(_, parsed)| parsed), &modules[0].0.options, target);
    let (Part { module, symbols, scopes }, mut diagnostics) =
        clrig_compiler::build_part(sources.into_iter().chain(&mut library), target);
    let mut program = Program { linker: Linker::new(module, symbols), scopes, at: Span::default() };
    for (unit, parsed) in modules {
        program.at = Span::default();
        if let Err(message) = parsed.and_then(|parsed| program.add(unit, &parsed, target)) {
            diagnostics.error(program.at, message);
        }
    }
    let linker = program.linker;
    if goal == Goal::Executable && !diagnostics.has_errors() {
        linker.report_undefined(&mut diagnostics);
    }
    // Linking renumbers the routines and the variables that the names refer to.
    let module = ir::Module { names: ir::Names::default(), ..linker.module };
    let mut names = FxHashSet::default();
    if let Some(kernel) = module.kernels.iter().find(|kernel| !names.insert(&kernel.name)) {
        diagnostics.error(Span::default(), format!("the program has two kernels named '{}'", kernel.name));
    }
    if let Some(Err(error)) = (!diagnostics.has_errors()).then(|| ir::validate(&module)) {
        diagnostics.error(error.span, format!("the module is not valid: {error}"));
    }
    let (log, succeeded) = (diagnostics.render(&module.sources), !diagnostics.has_errors());
    Build { log, succeeded, module: (succeeded && goal == Goal::Executable).then_some(module), inline_call: None }
}

/// What the modules of one program share.
struct Program {
    linker: Linker,
    /// How many [scopes](ir::Access::scope) have been given out. Each function is one.
    scopes: u32,
    /// The place of the instruction that is being looked at, which is where an error belongs.
    at: Span,
}

impl Program {
    fn add(&mut self, unit: &Unit, parsed: &Parsed, target: &Target) -> Result {
        let options = Options::parse(&unit.options).map_err(|error| error.to_string())?;
        let given = unit.il.as_ref().map_or(&[][..], |il| &il.specialisations);
        let mut module = Module::new(&unit.name, parsed, &options, &mut self.linker.module.sources)?;
        ensure!(parsed.instructions.iter().any(|it| it.op() == Op::MemoryModel), "the module has no OpMemoryModel");
        let mut functions = Vec::new();
        let mut position = 0;
        while let Some(instruction) = parsed.instructions.get(position) {
            self.at = module.spans[position];
            if instruction.op() == Op::Function {
                functions.push(module.read_function(&mut position)?);
            } else {
                environment::check(instruction, target)?;
                self.declare(&mut module, instruction, given)?;
            }
            position += 1;
        }
        for function in &functions {
            let id = function.definition.result();
            self.at = module.span(id);
            let linkage = module.notes.linkage(id);
            let is_import = matches!(linkage, Some((_, LinkageType::Import)));
            ensure!(function.blocks.is_empty() == is_import, "a function must either have a body or be imported");
            let routine = self.linker.routine(linkage, function::stand_in(&module, function)?)?;
            module.routines.insert(id, routine);
        }
        self.lower(&module, &functions)?;
        self.add_kernels(&module, &functions, target)
    }

    /// Takes in an instruction that is outside all functions.
    fn declare(&mut self, module: &mut Module, it: &Instruction, specialisations: &[(u32, u64)]) -> Result {
        match it.op() {
            Op::Variable => module.declare_variable(it, &mut self.linker),
            op if op.is_type() || it.class.opname.starts_with("Type") => module.declare_type(it),
            op if op.is_constant() || op == Op::Undef => module.declare_constant(it, specialisations),
            // These have no value, and `Module::new` has read those that matter.
            _ if it.result_type.is_none() || module.notes.is_debug(it) => Ok(()),
            _ => {
                let leaves = function::evaluate(module, it)?;
                module.constants.insert(it.result(), (it.ty(), Constant::Leaves(leaves)));
                Ok(())
            }
        }
    }

    fn lower<'a>(&mut self, module: &Module<'a>, functions: &[Function<'a>]) -> Result {
        let meeting = function::meeting_functions(module, functions);
        for function in functions.iter().filter(|function| !function.blocks.is_empty()) {
            let id = function.definition.result();
            (self.at, self.scopes) = (module.span(id), self.scopes + 1);
            let variables = &mut self.linker.module.variables;
            let routine = function::lower(module, function, (&meeting, self.scopes), variables, &mut self.at)?;
            self.linker.module.routines[module.routines[&id].index()] = routine;
        }
        Ok(())
    }

    fn add_kernels(&mut self, module: &Module, functions: &[Function], target: &Target) -> Result {
        let functions = functions.iter().map(|function| (function.definition.result(), function)).collect();
        let mut modes = FxHashMap::<Id, Vec<_>>::default();
        for mode in module.instructions.iter().filter(|it| matches!(it.op(), Op::ExecutionMode | Op::ExecutionModeId)) {
            modes.entry(mode.id(0)?).or_default().push(mode);
        }
        for (entry, &span) in module.instructions.iter().zip(&module.spans).filter(|(it, _)| it.op() == Op::EntryPoint)
        {
            self.at = span;
            let kernel =
                kernel::describe(module, entry, modes.get(&entry.id(1)?).map_or(&[], Vec::as_slice), &functions)?;
            let sizes = &target.sub_group_sizes;
            if let Some(size) = kernel.sub_group_size.filter(|size| !sizes.contains(size)) {
                fail!("the device has no sub-groups of {size}: its sizes are {sizes:?}");
            }
            self.linker.module.kernels.push(kernel);
        }
        Ok(())
    }
}
