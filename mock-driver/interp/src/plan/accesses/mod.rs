//! What a kernel's code shows about its accesses to memory. The race check asks, in order to tell a hazard from a
//! defect and to name the cure.
//!
//! Most kernels never reach the exact race record, so nothing here is worked out until it is asked for. Each analysis
//! gives up when a kernel is too large or too involved for it, and its answer then leaves the race a defect.

mod completion;
mod demand;
mod guards;
mod shape;
mod values;

use std::sync::OnceLock;

use clrig_compiler::ir::{AtomicOp, GroupScope, Instruction, Kernel, Module, Op, Operand, RoutineId, fence_flags};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use shape::Arms;

use crate::check::race::{Space, Traits};
use values::{Code, Root};

/// Where an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub routine: RoutineId,
    pub block: usize,
    pub index: usize,
}

/// An instruction that accesses memory or calls a routine. No other instruction has its site.
struct Entry {
    site: u32,
    place: Place,
    completes: OnceLock<bool>,
    is_update: OnceLock<bool>,
}

/// The accesses of one kernel.
pub(crate) struct AccessSites {
    /// The kernel's routines, each caller before its callees.
    routines: Vec<RoutineId>,
    /// The entries, by ascending site.
    entries: Vec<Entry>,
    /// Whether some work-group barrier may lack the global fence.
    has_weak_barrier: bool,
    code: OnceLock<Code>,
    /// The bytes that are used, for each read of which some are not.
    used: OnceLock<FxHashMap<Place, u128>>,
    has_atomics: bool,
    /// The atomics whose results are used.
    used_atomics: OnceLock<FxHashSet<Place>>,
}

impl AccessSites {
    pub(super) fn new(routines: Vec<RoutineId>) -> Self {
        let (entries, has_weak_barrier, code, used, has_atomics, used_atomics) = Default::default();
        Self { routines, entries, has_weak_barrier, code, used, has_atomics, used_atomics }
    }

    /// Takes note of an instruction. Returns true if it must be given `site`, which is the next that is free.
    pub(super) fn add(&mut self, instruction: &Instruction, place: Place, site: u32) -> bool {
        match instruction.op {
            Op::Load { .. }
            | Op::Store { .. }
            | Op::Copy { .. }
            | Op::Zero { .. }
            | Op::AsyncCopy { .. }
            | Op::Atomic(..)
            | Op::Call(_) => {
                self.entries.push(Entry { site, place, completes: OnceLock::new(), is_update: OnceLock::new() });
                self.has_atomics |= matches!(instruction.op, Op::Atomic(..));
                return true;
            }
            Op::Barrier(GroupScope::WorkGroup) => {
                let flags = instruction.arguments[0];
                self.has_weak_barrier |= !matches!(flags, Operand::Constant(bits) if bits & fence_flags::GLOBAL != 0);
            }
            _ => {}
        }
        false
    }

    /// Whether the latest entry has this site, which no other instruction may then share.
    pub(super) fn ends_with(&self, site: u32) -> bool {
        self.entries.last().is_some_and(|entry| entry.site == site)
    }

    fn entry(&self, site: u32) -> Option<&Entry> {
        Some(&self.entries[self.entries.binary_search_by_key(&site, |entry| entry.site).ok()?])
    }
}

/// Answers questions about the accesses of a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Analysis<'a> {
    pub module: &'a Module,
    pub kernel: &'a Kernel,
    pub accesses: &'a AccessSites,
}

impl<'a> Analysis<'a> {
    /// Returns the traits of the access at a site, when it goes to this space.
    pub fn traits(self, site: u32, space: Option<Space>, has_lock_step: bool) -> Traits {
        let Some(entry) = self.accesses.entry(site) else { return Traits::PLAIN };
        let instruction = self.instruction(entry.place);
        let keeps_step = has_lock_step && instruction.access.is_volatile;
        match instruction.op {
            Op::Load { .. } | Op::Copy { .. } => Traits {
                used: *self.accesses.used.get_or_init(|| demand::used_bytes(self)).get(&entry.place).unwrap_or(&!0),
                completes: space == Some(Space::Global)
                    && self.accesses.has_weak_barrier
                    && *entry.completes.get_or_init(|| completion::completes(self, entry.place)),
                keeps_step,
            },
            Op::Atomic(op, _) => Traits { keeps_step: has_lock_step && op != AtomicOp::Load, ..Traits::PLAIN },
            _ => Traits { keeps_step, ..Traits::PLAIN },
        }
    }

    /// Whether the access at a site is the read or the write of a plain update of one place, such as `*n += 1`.
    pub fn is_update(self, site: u32) -> bool {
        let entry = self.accesses.entry(site);
        entry.is_some_and(|entry| *entry.is_update.get_or_init(|| shape::is_update(self, entry.place)))
    }

    /// Returns the position of the kernel's argument on which a pointer is based, if it is always the same. The pointer
    /// is the argument `input` of the instruction at a site, and `calls` are the sites that led there, innermost first.
    pub fn base_argument(self, mut site: u32, mut input: usize, mut calls: impl Iterator<Item = u32>) -> Option<usize> {
        loop {
            let place = self.accesses.entry(site)?.place;
            let pointee = self.code().pointee(self, place.routine, *self.instruction(place).arguments.get(input)?);
            let Root::Parameter(position) = pointee.root else { return pointee.argument };
            (site, input) = (calls.next()?, position);
        }
    }

    /// Whether the kernel uses the result of some atomic.
    #[inline]
    pub fn uses_an_atomic_result(self) -> bool {
        self.accesses.has_atomics && !self.used_atomics().is_empty()
    }

    /// Whether the result of the atomic at a site is used.
    pub fn is_used(self, site: u32) -> bool {
        self.accesses.entry(site).is_none_or(|entry| self.used_atomics().contains(&entry.place))
    }

    fn used_atomics(self) -> &'a FxHashSet<Place> {
        self.accesses.used_atomics.get_or_init(|| shape::used_atomics(self))
    }

    fn code(self) -> &'a Code {
        self.accesses.code.get_or_init(|| Code::of(self))
    }

    fn instruction(self, place: Place) -> &'a Instruction {
        &self.module.routines[place.routine.index()].blocks[place.block].instructions[place.index]
    }

    /// Lists the instructions of a routine, in the order of the source.
    fn instructions(self, routine: RoutineId) -> impl Iterator<Item = (Place, &'a Instruction)> {
        self.module.routines[routine.index()].blocks.iter().enumerate().flat_map(move |(block, contents)| {
            contents.instructions.iter().enumerate().map(move |(index, found)| (Place { routine, block, index }, found))
        })
    }
}

/// Whether an operation only computes its results from its arguments.
fn is_pure(op: &Op) -> bool {
    matches!(op, Op::Move | Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Select | Op::Convert { .. })
        || matches!(op, Op::Repack { .. } | Op::Function(..) | Op::Offset { .. } | Op::Undefined(_) | Op::WorkItem(_))
}
