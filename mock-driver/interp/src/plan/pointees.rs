//! Works out which variables and arguments each register may point into, whatever the path through the kernel.
//!
//! The answer only chooses the accesses that are [watched](super::watch), so one that is too large merely costs time. A
//! pointer that is stored in memory as an integer is lost.

use std::ops::{BitOr, BitOrAssign};

use clrig_compiler::ir::{BinaryOp, Cast, Exit, Instruction, Kernel, Module, Op, Operand, ParameterKind, Register};
use clrig_compiler::ir::{RoutineId, Scalar};
use rustc_hash::FxHashMap;

/// A set of objects, by their [numbers](crate::pointer::object). Numbers that differ by a multiple of 127 share a bit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Pointees(u128);

impl Pointees {
    /// The mark of a pointer that has been cast to another type.
    const RETYPED: Self = Self(1 << 127);

    pub fn of(object: usize) -> Self {
        Self(1 << (object % 127))
    }

    /// Whether the two sets have an object in common.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 & !Self::RETYPED.0 != 0
    }

    pub fn is_retyped(self) -> bool {
        self.0 & Self::RETYPED.0 != 0
    }

    pub fn common(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Pointees {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Pointees {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[derive(Default)]
pub(super) struct PointsTo {
    /// For each routine, what each of its registers may point into, and then what its results may.
    routines: FxHashMap<RoutineId, Vec<Pointees>>,
    /// What the pointers that are stored in memory may point into.
    pub stored: Pointees,
    has_grown: bool,
}

impl PointsTo {
    /// Analyses a kernel whose routines are in `order`, each caller before its callees.
    pub fn of(module: &Module, kernel: &Kernel, order: &[RoutineId]) -> Self {
        let empty = |&id: &RoutineId| (id, vec![Pointees::default(); module.routines[id.index()].registers.len() + 1]);
        let mut found = Self { routines: order.iter().map(empty).collect(), ..Self::default() };
        let mut registers = module.routines[kernel.routine.index()].parameters.iter();
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            match parameter.kind {
                ParameterKind::Number { components, .. } => _ = registers.nth(usize::from(components) - 1),
                _ => found.add_to(kernel.routine, registers.next(), Pointees::of(module.variables.len() + index)),
            }
        }
        // Arguments flow down the calls and results flow up, so the routines are passed in both orders in turn.
        let mut order = order.to_vec();
        found.has_grown = true;
        while std::mem::take(&mut found.has_grown) {
            for &id in &order {
                found.pass(module, id);
            }
            order.reverse();
        }
        found
    }

    pub fn operand(&self, routine: RoutineId, operand: Operand) -> Pointees {
        match operand {
            Operand::Register(register) => self.routines[&routine][register.index()],
            Operand::Address(variable) => Pointees::of(variable.index()),
            Operand::Constant(_) => Pointees::default(),
        }
    }

    pub fn returned(&self, routine: RoutineId) -> Pointees {
        self.routines[&routine].last().copied().unwrap_or_default()
    }

    fn union(&self, routine: RoutineId, operands: &[Operand]) -> Pointees {
        operands.iter().fold(Pointees::default(), |all, &operand| all | self.operand(routine, operand))
    }

    /// Adds to what a register may point into, or with no register, to what the routine's results may.
    fn add_to(&mut self, routine: RoutineId, register: Option<&Register>, more: Pointees) {
        let Some(sets) = self.routines.get_mut(&routine).filter(|_| more != Pointees::default()) else { return };
        let at = register.map_or(sets.len() - 1, |register| register.index());
        self.has_grown |= sets[at] | more != sets[at];
        sets[at] |= more;
    }

    fn pass(&mut self, module: &Module, id: RoutineId) {
        for block in &module.routines[id.index()].blocks {
            for instruction in &block.instructions {
                let given = self.result_of(module, id, instruction);
                if let Some(result) = instruction.results.first() {
                    self.add_to(id, Some(result), given);
                }
            }
            if let Exit::Return(values) = &block.exit {
                self.add_to(id, None, self.union(id, values));
            }
        }
    }

    /// Follows the pointers through an instruction, and returns what its result may point into.
    fn result_of(&mut self, module: &Module, id: RoutineId, instruction: &Instruction) -> Pointees {
        let Instruction { op, arguments, access, .. } = instruction;
        let may_be_pointer = access.alias.is_none_or(|alias| alias.element.is_none());
        match *op {
            Op::Move if access.cast == Some(Cast::Retypes) => self.union(id, arguments) | Pointees::RETYPED,
            Op::Move | Op::Select => self.union(id, arguments),
            Op::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::And, Scalar::U64 | Scalar::I64) => {
                self.union(id, arguments)
            }
            Op::Offset { .. } => self.operand(id, arguments[0]),
            Op::Load { element: Scalar::U64, .. } if may_be_pointer => self.stored,
            Op::Store { element: Scalar::U64, .. } => {
                let all = self.stored | self.union(id, &arguments[1..]);
                self.has_grown |= std::mem::replace(&mut self.stored, all) != all;
                Pointees::default()
            }
            Op::Call(callee) => {
                for (&argument, parameter) in arguments.iter().zip(&module.routines[callee.index()].parameters) {
                    self.add_to(callee, Some(parameter), self.operand(id, argument));
                }
                self.returned(callee)
            }
            _ => Pointees::default(),
        }
    }
}
