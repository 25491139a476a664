//! A *plan* is a kernel's IR, made ready to run. It is built at the kernel's first launch, and shared by all later
//! ones.
//!
//! Each instruction becomes a [`Step`], whose operation has been looked up already. The IR's registers and constants
//! become [`Slot`]s of one register file, and registers whose lives do not overlap share a slot. A *site* is a number
//! that stands for a span of the source.

mod accesses;
mod build;
mod choices;
mod cost;
mod exit_inputs;
mod flow;
mod pointees;
mod slots;
mod watch;
mod writes;

use std::sync::OnceLock;

use clrig_compiler::ir::{Comparison, Op, RoutineId, Scalar, VariableId};
use clrig_compiler::source::Span;

pub(crate) use accesses::{AccessSites, Analysis, Arms};
pub use choices::{Departure, Substitute, Truncation};
pub(crate) use exit_inputs::{ExitInputs, TestId};
pub use flow::has_nested_loops;
pub(crate) use flow::reachable;
pub(crate) use watch::{Watch, Watches, local_alignment};

use crate::alu::{Alu, MAX_ARGUMENTS};
use crate::check::domain::Domain;
use crate::check::propagation::Propagation;
use crate::origin::UninitOrigin;

/// An index into the register file.
pub(crate) type Slot = u32;

/// One kernel and all that it calls.
pub(crate) struct Plan {
    /// The routines, of which the kernel is the first.
    pub routines: Vec<Routine>,
    /// The size of the register file.
    pub slots: usize,
    /// The slots that are filled before the launch and never written, each with its bits.
    pub constants: Vec<(Slot, u64)>,
    /// The private and local variables that the code names, each with the origin that its bytes have until they are
    /// written.
    pub variables: Vec<(VariableId, UninitOrigin)>,
    /// The variables at program scope that the code names.
    pub statics: Vec<VariableId>,
    /// The total size of the private variables.
    pub private_bytes: u64,
    /// For each of the kernel's parameters that points to local memory, the origin that its bytes have until they are
    /// written.
    pub local_arguments: Vec<Option<UninitOrigin>>,
    /// The span of each [`Step::site`].
    pub sites: Vec<Span>,
    pub accesses: AccessSites,
    pub watches: Watches,
    /// For each of the kernel's parameters, whether the code may write through it.
    pub written: Vec<bool>,
    pub has_loops: bool,
    /// Whether the code calls any sub-group function.
    pub uses_sub_groups: bool,
    /// As in [`Arithmetic`](crate::Arithmetic).
    pub filter_bits: Option<u8>,
    /// Whether work-items share nothing with their group, so that several groups can run as one batch.
    pub independent: bool,
}

pub(crate) struct Routine {
    pub id: RoutineId,
    /// Where each of the IR's registers is, if the plan is for [inspection](crate::inspect).
    pub registers: Vec<Target>,
    pub blocks: Vec<Block>,
    pub parameters: Vec<Target>,
    /// For each parameter, whether the routine never writes it, so that a call can lend it the argument's register
    /// instead of copying.
    pub borrows: Vec<bool>,
    pub results: Vec<Target>,
}

pub(crate) struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
    pub site: u32,
    /// The position at which the block's coverage counts start. The first is for the block, and one follows for each
    /// successor.
    pub counters: usize,
    pub cost: Cost,
    /// Whether the block ends an iteration of a loop. Progress is checked there, so that a finding points at the loop.
    pub loops_back: bool,
    /// What decides whether that loop ends. It is worked out only for a loop that runs long.
    pub exit_inputs: OnceLock<Box<ExitInputs>>,
    /// Whether lanes wait here until no others can run. This is set at a barrier if a `goto` may bring more lanes to it
    /// by way of a later block.
    pub gathers: bool,
}

/// What a block takes from the step budget.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    pub fixed: u64,
    pub per_64_lanes: u64,
}

/// Where the lanes go at the end of a block.
pub(crate) enum Exit {
    Jump(u32),
    Choose(Choice),
    /// Returns these values. Each has a flag that says whether the result may take its storage once no other lanes are
    /// left.
    Return(Vec<(Slot, bool)>),
}

/// A `switch` on a value. A two-way branch is a choice whose only case is zero.
pub(crate) struct Choice {
    pub value: Slot,
    /// The cases, sorted by their values.
    pub cases: Vec<(u64, Edge)>,
    pub default: Edge,
}

impl Exit {
    /// Returns the positions of the blocks that may follow.
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        let (cases, last) = match self {
            Self::Jump(next) => (&[][..], Some(*next)),
            Self::Choose(Choice { cases, default, .. }) => (&cases[..], Some(default.block)),
            Self::Return(_) => (&[][..], None),
        };
        cases.iter().map(|(_, edge)| edge.block).chain(last).map(|block| block as usize)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub block: u32,
    /// The edge's position among the block's successors.
    pub successor: u32,
}

/// One instruction.
pub(crate) struct Step {
    pub action: Action,
    pub inputs: Box<[Slot]>,
    pub outputs: Box<[Target]>,
    pub site: u32,
}

/// A pure operation.
pub(crate) struct Computation {
    pub alu: Alu,
    pub propagation: Propagation,
    /// The step's inputs, padded with a slot that holds zero, so that all four can be read without a loop.
    pub arguments: [Slot; MAX_ARGUMENTS],
    /// The arguments for which the result is defined, unless it is for all.
    pub domain: Option<Domain>,
    /// Arguments that all lanes share are within the domain if they have no bit that is as high as this.
    pub safe_below: u64,
    /// The operator and its type, if this is a comparison, which may tell how far a loop is from its bound.
    pub comparison: Option<(Comparison, Scalar)>,
}

/// What a step does. The commonest operations have cases of their own, which the main loop runs inline.
#[repr(u8)]
pub(crate) enum Action {
    /// Runs a pure operation.
    Compute(Computation),
    /// Loads a component of `size` bytes for each output.
    Load { size: usize, align: u32 },
    /// Stores each input after the pointer as a component of `size` bytes.
    Store { size: usize, align: u32 },
    /// Copies a register. If this is the input's `last_use`, the output may take its storage.
    Move { last_use: bool },
    /// Marks the outputs as never written, with this origin.
    Undefined(UninitOrigin),
    /// Begins the scope of this variable. Any of the inputs that points to it was kept from an earlier life.
    Renew(VariableId),
    /// Calls the routine at this position in [`Plan::routines`].
    Call(usize),
    /// Calls the [inspector](crate::inspect), before the instruction that has this position in the IR's block.
    Inspect(usize),
    /// Runs any other operation, as the compiler gave it.
    Other(Op),
}

/// A register that a step writes.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub slot: Slot,
    /// The last block in which the register is live. Lanes that wait at this block or an earlier one may still read
    /// their old value.
    pub live_to: u32,
    pub ty: Scalar,
}

impl Target {
    pub fn is_wide(self) -> bool {
        self.ty.size() == 8
    }
}
