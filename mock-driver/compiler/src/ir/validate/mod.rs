//! Checks that a module keeps the rules that a back end relies on. [`validate`] lists them.

mod unwritten;

use super::calls::find_forbidden_call;
use super::signature::{MAX_COMPONENTS, own_type, signature};
use super::{
    AddressSpace, Block, Exit, Instruction, Kernel, Module, Operand, ParameterKind, Register, Routine, Scalar, Variable,
};
use crate::source::Span;

/// The first rule that a module breaks, and where. The numbers are those that [`print`](fn@super::print) shows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR in {location}: {problem}")]
pub struct InvalidModule {
    location: String,
    problem: String,
    /// The source of the instruction at fault, or else of what holds it.
    pub span: Span,
}

/// Nothing, or the problem in words.
type Verdict = Result<(), String>;

macro_rules! ensure {
    ($holds:expr, $($problem:tt)+) => {
        if !$holds {
            return Err(format!($($problem)+));
        }
    };
}

/// Checks a module. It never panics, whatever the module holds.
///
/// A back end may take these for granted in a module that passes:
///
/// - **Indices.** Every register, block, routine and variable that is named exists.
/// - **Operands.** An instruction has as many arguments and results as its [`Op`](super::Op) says, each of the size
///   that the operation expects, and no register is two of its results. A constant has no bits beyond that size, and
///   the address of a variable stands only where 64 bits are expected.
/// - **Operations.** An operator, builtin function, atomic or image function is used only on types that have it. An
///   alignment is a power of two, a load or a repack has at most 16 results, and only private variables are declared.
/// - **Blocks.** A routine has at least one block. The cases of a switch are distinct and fit its value, and every
///   return gives the routine's results.
/// - **Registers.** A routine's parameters are distinct registers. Any other register is written before it is read, on
///   every path from the first block.
/// - **Calls.** A call passes the callee's parameters and takes its results. No routine calls itself, directly or not,
///   and a chain of calls is at most 1024 routines long.
/// - **Kernels.** A kernel's routine has no results, and has the parameter registers that the kernel's parameters call
///   for. No parameter points to private memory, and a required work-group size has no zero in it.
/// - **Variables.** Only a global or constant variable has initial bytes, and they fit in it. A pointer among them lies
///   wholly within those bytes, and points to a global or constant variable.
///
/// Two promises of a front end are not checked, because the IR does not hold enough to tell: that blocks are in source
/// order, and that an operand used as an image is an image with that many coordinates. Where a pointer points is not
/// checked either, since a bad access is a defect of the kernel, which the interpreter reports.
pub fn validate(module: &Module) -> Result<(), InvalidModule> {
    let invalid = |location, problem, span| InvalidModule { location, problem, span };
    for (index, variable) in module.variables.iter().enumerate() {
        check_variable(module, variable)
            .map_err(|problem| invalid(format!("variable @{index}"), problem, variable.span))?;
    }
    for routine in &module.routines {
        let mut at = routine.span;
        let checked = RoutineChecker { module, routine }.check(&mut at);
        checked.map_err(|problem| invalid(format!("routine '{}'", routine.name), problem, at))?;
    }
    // These follow indices, so they come after the checks of every routine.
    for kernel in &module.kernels {
        check_kernel(module, kernel)
            .map_err(|problem| invalid(format!("kernel '{}'", kernel.name), problem, Span::default()))?;
    }
    find_forbidden_call(&module.routines)
        .map_or(Ok(()), |(call, problem)| Err(invalid("a call".into(), problem, call.span)))
}

/// Under debug assertions, panics if a front end has made an invalid module. Every test thereby validates what it builds.
pub(crate) fn debug_validate(module: &Module) {
    if cfg!(debug_assertions)
        && let Err(error) = validate(module)
    {
        panic!("internal compiler error: {error}");
    }
}

fn has_initial_bytes(variable: &Variable) -> bool {
    matches!(variable.space, AddressSpace::Global | AddressSpace::Constant)
}

fn check_variable(module: &Module, variable: &Variable) -> Verdict {
    let length = variable.bytes.len() as u64;
    ensure!(length == 0 || has_initial_bytes(variable), "only a global or constant variable has initial bytes");
    ensure!(length <= variable.size, "{length} initial bytes do not fit in its {} bytes", variable.size);
    for &(offset, target) in &variable.relocations {
        ensure!(offset.saturating_add(8) <= length, "the pointer at offset {offset} lies outside the initial bytes");
        let is_static = module.variables.get(target.index()).is_some_and(has_initial_bytes);
        ensure!(is_static, "the pointer at offset {offset} is not to a global or constant variable");
    }
    Ok(())
}

fn check_kernel(module: &Module, kernel: &Kernel) -> Verdict {
    let routine = module.routines.get(kernel.routine.index()).ok_or("its routine does not exist")?;
    ensure!(routine.results.is_empty(), "its routine has results");
    ensure!(!kernel.required_group_size.is_some_and(|size| size.contains(&0)), "its work-group size has a zero");
    let mut types = Vec::new();
    for parameter in &kernel.parameters {
        let name = &parameter.name;
        match parameter.kind {
            ParameterKind::Number { element, components } => {
                ensure!((1..=MAX_COMPONENTS).contains(&components.into()), "'{name}' has {components} components");
                types.extend(vec![element; components.into()]);
            }
            ParameterKind::Pointer(AddressSpace::Private) => return Err(format!("'{name}' points to private memory")),
            ParameterKind::Aggregate { .. } | ParameterKind::Pointer(_) | ParameterKind::Image(..) => {
                types.push(Scalar::U64);
            }
            ParameterKind::Sampler => types.push(Scalar::U32),
        }
    }
    RoutineChecker { module, routine }.targets("parameter", &routine.parameters, &types)
}

struct RoutineChecker<'a> {
    module: &'a Module,
    routine: &'a Routine,
}

impl RoutineChecker<'_> {
    /// Leaves `span` at the source of what it has checked last.
    fn check(&self, span: &mut Span) -> Verdict {
        let Routine { parameters, blocks, .. } = self.routine;
        ensure!(!blocks.is_empty(), "it has no blocks");
        let types = parameters.iter().map(|&parameter| self.type_of(parameter)).collect::<Result<Vec<_>, _>>()?;
        self.targets("parameter", parameters, &types)?;
        for (at, Block { instructions, exit, span: end }) in blocks.iter().enumerate() {
            for (position, instruction) in instructions.iter().enumerate() {
                *span = instruction.span;
                let checked = self.instruction(instruction);
                checked.map_err(|problem| format!("b{at}, instruction {position}, {:?}: {problem}", instruction.op))?;
            }
            *span = *end;
            self.exit(exit).map_err(|problem| format!("the exit of b{at}: {problem}"))?;
        }
        *span = self.routine.span;
        match unwritten::find_unwritten_read(self.routine) {
            Some((at, Register(register))) => Err(format!("b{at} may read r{register} before it is written")),
            None => Ok(()),
        }
    }

    fn instruction(&self, instruction: &Instruction) -> Verdict {
        let signature = signature(self.module, self.routine, instruction)?;
        self.targets("result", &instruction.results, &signature.results)?;
        self.operands("argument", &instruction.arguments, &signature.arguments)
    }

    fn exit(&self, exit: &Exit) -> Verdict {
        for next in exit.successors() {
            ensure!(next.index() < self.routine.blocks.len(), "b{} does not exist", next.0);
        }
        let tested = own_type(self.routine, exit.operands().first());
        match exit {
            Exit::Jump(_) => Ok(()),
            Exit::Branch { condition, .. } => self.operand(*condition, tested),
            Exit::Switch { value, cases, .. } => {
                for &(case, _) in cases {
                    self.operand(Operand::Constant(case), tested)?;
                }
                if let Some(case) = find_repeated(cases.iter().map(|&(case, _)| case).collect()) {
                    return Err(format!("the case {case} stands twice"));
                }
                self.operand(*value, tested)
            }
            Exit::Return(values) => self.operands("result", values, &self.routine.results),
        }
    }

    /// Checks registers that are written together.
    fn targets(&self, noun: &str, registers: &[Register], types: &[Scalar]) -> Verdict {
        let operands: Vec<_> = registers.iter().copied().map(Operand::Register).collect();
        self.operands(noun, &operands, types)?;
        find_repeated(registers.to_vec()).map_or(Ok(()), |twice| Err(format!("r{} is more than one {noun}", twice.0)))
    }

    fn operands(&self, noun: &str, operands: &[Operand], types: &[Scalar]) -> Verdict {
        ensure!(operands.len() == types.len(), "the number of {noun}s is {}, not {}", operands.len(), types.len());
        for (position, (&operand, &ty)) in operands.iter().zip(types).enumerate() {
            self.operand(operand, ty).map_err(|problem| format!("{noun} {position}: {problem}"))?;
        }
        Ok(())
    }

    fn operand(&self, operand: Operand, expected: Scalar) -> Verdict {
        let name = expected.name();
        match operand {
            Operand::Register(register) => {
                let ty = self.type_of(register)?;
                ensure!(ty.size() == expected.size(), "r{} has the size of {}, not of {name}", register.0, ty.name());
            }
            Operand::Constant(bits) => ensure!(bits <= expected.mask(), "{bits:#x} does not fit in {name}"),
            Operand::Address(variable) => {
                ensure!(variable.index() < self.module.variables.len(), "@{} does not exist", variable.0);
                ensure!(expected.size() == 8, "an address does not fit in {name}");
            }
        }
        Ok(())
    }

    fn type_of(&self, register: Register) -> Result<Scalar, String> {
        self.routine.registers.get(register.index()).copied().ok_or_else(|| format!("r{} does not exist", register.0))
    }
}

fn find_repeated<T: Copy + Ord>(mut values: Vec<T>) -> Option<T> {
    values.sort_unstable();
    values.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
