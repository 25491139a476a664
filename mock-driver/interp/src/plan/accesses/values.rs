//! Finds where each register is written, where each pointer leads, and where each routine is called.

use clrig_compiler::ir::{AddressSpace, Op, Operand, ParameterKind, Register, RoutineId, VariableId};
use rustc_hash::FxHashMap;

use super::{Analysis, Place};

/// The memory that a pointer leads into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Root {
    Private(VariableId),
    Local,
    /// Global or constant memory, or the bytes of a kernel's argument.
    Global,
    /// Whatever the caller passed for the parameter at this position.
    Parameter(usize),
    Unknown,
}

/// Where a pointer leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pointee {
    pub root: Root,
    /// The offset in bytes from the root, if it is always the same.
    pub offset: Option<u64>,
    /// The position of the kernel's argument that the pointer is made from, if it is always the same.
    pub argument: Option<usize>,
}

impl Pointee {
    const UNKNOWN: Self = Self { root: Root::Unknown, offset: None, argument: None };

    fn start_of(root: Root) -> Self {
        Self { root, offset: Some(0), argument: None }
    }

    /// Returns what covers both.
    fn or(self, other: Self) -> Self {
        let offset = self.offset.filter(|_| self.offset == other.offset);
        let argument = self.argument.filter(|_| self.argument == other.argument);
        if self.root == other.root { Self { offset, argument, ..self } } else { Self::UNKNOWN }
    }

    pub fn moved(self, bytes: Option<u64>) -> Self {
        Self { offset: self.offset.zip(bytes).and_then(|(offset, bytes)| offset.checked_add(bytes)), ..self }
    }
}

/// What is known of one register.
#[derive(Clone, Copy, Default)]
struct Value {
    /// How often it is written, with a parameter's first value counting as once.
    writes: u32,
    written_at: Option<Place>,
    pointee: Option<Pointee>,
}

/// The facts that the analyses of a kernel share.
pub(super) struct Code {
    values: FxHashMap<RoutineId, Vec<Value>>,
    calls: FxHashMap<RoutineId, Vec<Place>>,
}

impl Code {
    pub fn of(analysis: Analysis) -> Self {
        let mut code = Self { values: FxHashMap::default(), calls: FxHashMap::default() };
        for &id in &analysis.accesses.routines {
            let routine = &analysis.module.routines[id.index()];
            let mut values = vec![Value::default(); routine.registers.len()];
            for (register, pointee) in routine.parameters.iter().zip(parameter_pointees(analysis, id)) {
                values[register.index()] = Value { writes: 1, written_at: None, pointee: Some(pointee) };
            }
            for (place, instruction) in analysis.instructions(id) {
                for result in &instruction.results {
                    values[result.index()].writes += 1;
                    values[result.index()].written_at = Some(place);
                }
                if let Op::Call(callee) = instruction.op {
                    code.calls.entry(callee).or_default().push(place);
                }
            }
            find_pointees(analysis, id, &mut values);
            code.values.insert(id, values);
        }
        code
    }

    pub fn calls_of(&self, routine: RoutineId) -> &[Place] {
        self.calls.get(&routine).map_or(&[], Vec::as_slice)
    }

    /// Returns the instruction that writes a register, if only one does.
    pub fn only_write(&self, routine: RoutineId, register: Register) -> Option<Place> {
        let value = self.values[&routine][register.index()];
        value.written_at.filter(|_| value.writes == 1)
    }

    pub fn is_written(&self, routine: RoutineId, register: Register) -> bool {
        self.values[&routine][register.index()].written_at.is_some()
    }

    pub fn pointee(&self, analysis: Analysis, routine: RoutineId, pointer: Operand) -> Pointee {
        pointee(analysis, &self.values[&routine], pointer).unwrap_or(Pointee::UNKNOWN)
    }
}

fn parameter_pointees(analysis: Analysis, routine: RoutineId) -> Vec<Pointee> {
    if routine != analysis.kernel.routine {
        let positions = 0..analysis.module.routines[routine.index()].parameters.len();
        return positions.map(Root::Parameter).map(Pointee::start_of).collect();
    }
    let pointees = analysis.kernel.parameters.iter().enumerate().flat_map(|(index, parameter)| {
        let (root, registers) = match parameter.kind {
            ParameterKind::Number { components, .. } => (Root::Unknown, components.into()),
            ParameterKind::Pointer(AddressSpace::Local) => (Root::Local, 1),
            _ => (Root::Global, 1),
        };
        let argument = (root == Root::Global).then_some(index);
        std::iter::repeat_n(Pointee { argument, ..Pointee::start_of(root) }, registers)
    });
    pointees.collect()
}

/// Returns where an operand leads, or nothing if no write to its register has been seen yet.
fn pointee(analysis: Analysis, values: &[Value], pointer: Operand) -> Option<Pointee> {
    match pointer {
        Operand::Register(register) => values[register.index()].pointee,
        Operand::Constant(_) => Some(Pointee::UNKNOWN),
        Operand::Address(id) => Some(Pointee::start_of(match analysis.module.variables[id.index()].space {
            AddressSpace::Private => Root::Private(id),
            AddressSpace::Local => Root::Local,
            AddressSpace::Global | AddressSpace::Constant => Root::Global,
        })),
    }
}

/// Gives each register a pointee that covers all the values that are written to it.
fn find_pointees(analysis: Analysis, routine: RoutineId, values: &mut [Value]) {
    /// Each pass carries the pointees once more round the loops. Real code needs two or three.
    const MOST_PASSES: usize = 16;
    for _ in 0..MOST_PASSES {
        let mut changed = false;
        for (_, instruction) in analysis.instructions(routine) {
            let first = || pointee(analysis, values, instruction.arguments[0]);
            let written = match instruction.op {
                Op::Undefined(_) => None,
                Op::Move => first(),
                Op::Offset { index, scale } => first().map(|base| match instruction.arguments[1] {
                    Operand::Constant(bits) => base.moved((index.integer(bits) * i128::from(scale)).try_into().ok()),
                    _ => base.moved(None),
                }),
                _ => Some(Pointee::UNKNOWN),
            };
            let Some(written) = written else { continue };
            for result in &instruction.results {
                let known = &mut values[result.index()].pointee;
                let both = Some(known.map_or(written, |known| known.or(written)));
                changed |= std::mem::replace(known, both) != both;
            }
        }
        if !changed {
            return;
        }
    }
    values.iter_mut().for_each(|value| value.pointee = None);
}
