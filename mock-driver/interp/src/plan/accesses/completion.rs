//! Finds the reads of global memory that are over before a barrier, even if that barrier lacks the global fence.
//!
//! A work-item cannot store a value to shared memory, or branch on it, until the read has *delivered* it. A write that
//! follows a later barrier therefore cannot overtake the read. The analysis follows the value along every path from the
//! read. The read fails to complete if a path passes a barrier after which some work-item may write global memory
//! before the next barrier, and only then uses the value.

use clrig_compiler::ir::{
    Block, BlockId, Exit, GroupScope, Instruction, Op, Operand, Register, RoutineId, VariableId, eval,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::guards::Guards;
use super::values::{Pointee, Root};
use super::{Analysis, Place};

/// The work, in instructions and holders, after which the analysis of one read gives up.
const MOST_WORK: usize = 1 << 20;

/// A register, or the bytes of a private variable from one offset to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(RoutineId, Register),
    Bytes(VariableId, u64, u64),
}

/// Whether something depends on the value that was read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Depends {
    No,
    OnSomePaths,
    OnAllPaths,
}

/// What has happened on the paths from the read to some point.
#[derive(Clone, Default, PartialEq)]
struct State {
    /// What depends on the value, for as long as it has not been delivered.
    holders: FxHashMap<Holder, Depends>,
    /// Whether a barrier has been passed that a write to global memory may follow, with no other barrier between.
    is_exposed: bool,
}

/// An instruction, and the calls that led to its routine with the outermost first.
type Point = (Vec<Place>, Place);

/// Says that the read may not be complete in time.
struct Incomplete;

/// Tells whether the read at a place completes, by whichever calls it is reached.
pub(super) fn completes(analysis: Analysis, read: Place) -> bool {
    let (guards, states, pending, exposing) = Default::default();
    let mut walk = Walk { analysis, guards, states, pending, exposing, work: 0 };
    let mut chains = vec![Vec::<Place>::new()];
    while let Some(calls) = chains.pop() {
        let routine = calls.first().unwrap_or(&read).routine;
        let followed = if routine == analysis.kernel.routine {
            walk.follow(calls, read)
        } else {
            chains.extend(analysis.code().calls_of(routine).iter().map(|&call| [&[call], &calls[..]].concat()));
            walk.spend(calls.len() + 1)
        };
        if followed.is_err() {
            return false;
        }
    }
    true
}

struct Walk<'a> {
    analysis: Analysis<'a>,
    /// What the work-items that make the read are known to do at branches.
    guards: Guards,
    /// The state at each point where paths may join. Paths that are exposed are kept apart from the rest.
    states: FxHashMap<(Point, bool), State>,
    pending: Vec<(Point, bool)>,
    /// For each barrier that has been met, whether a write to global memory may follow it.
    exposing: FxHashMap<Point, bool>,
    work: usize,
}

impl Walk<'_> {
    fn follow(&mut self, calls: Vec<Place>, read: Place) -> Result<(), Incomplete> {
        let (mut state, instruction) = (State::default(), self.analysis.instruction(read));
        self.deliver_or_hold(&mut state, &calls, read, instruction, Depends::OnAllPaths)?;
        self.states.clear();
        self.guards = Guards::of(self.analysis, &calls, read);
        self.spend(self.analysis.module.routines[read.routine.index()].blocks.len())?;
        self.reach((calls, Place { index: read.index + 1, ..read }), state)?;
        while let Some(key) = self.pending.pop() {
            let state = self.states[&key].clone();
            self.run(key.0, state)?;
        }
        Ok(())
    }

    fn spend(&mut self, work: usize) -> Result<(), Incomplete> {
        self.work += work;
        if self.work > MOST_WORK { Err(Incomplete) } else { Ok(()) }
    }

    /// Joins a path with those that have reached the same point, and goes on from there if that changes anything.
    fn reach(&mut self, point: Point, mut state: State) -> Result<(), Incomplete> {
        if state.holders.is_empty() {
            return Ok(());
        }
        self.spend(1 + point.0.len() + state.holders.len())?;
        let key = (point, state.is_exposed);
        if let Some(known) = self.states.get(&key) {
            state.join(known);
            if state == *known {
                return Ok(());
            }
        }
        // The earliest code goes on first, so that paths have joined before the code after them is looked at.
        let position = |(calls, place): &Point| -> Vec<_> {
            calls.iter().chain([place]).map(|place| (place.block, place.index)).collect()
        };
        if !self.pending.contains(&key) {
            let at = self.pending.partition_point(|other| position(&other.0) > position(&key.0));
            self.pending.insert(at, key.clone());
        }
        self.states.insert(key, state);
        Ok(())
    }

    /// Follows a path to the next call or the end of its block.
    fn run(&mut self, (mut calls, start): Point, mut state: State) -> Result<(), Incomplete> {
        let (routine, routines) = (start.routine, &self.analysis.module.routines);
        let block = &routines[routine.index()].blocks[start.block];
        for (index, instruction) in block.instructions.iter().enumerate().skip(start.index) {
            self.spend(1)?;
            let place = Place { index, ..start };
            if let Op::Call(callee) = instruction.op {
                state.pass(routine, &instruction.arguments, callee, &routines[callee.index()].parameters);
                calls.push(place);
                return self.reach((calls, Place { routine: callee, block: 0, index: 0 }), state);
            }
            self.step(&mut state, &calls, place, instruction)?;
        }
        if let Exit::Return(values) = &block.exit {
            let Some(call) = calls.pop() else { return Ok(()) };
            state.pass(routine, values, call.routine, &self.analysis.instruction(call).results);
            state.holders.retain(|holder, _| !matches!(*holder, Holder::Register(owner, _) if owner == routine));
            return self.reach((calls, Place { index: call.index + 1, ..call }), state);
        }
        state.use_value(state.of_operands(routine, block.exit.operands()))?;
        let decided = self.guards.decide(self.analysis, &calls, routine, &block.exit);
        let successors = block.exit.successors().into_iter().map(|next| next.index());
        for next in successors.filter(|&next| decided.is_none_or(|decided| decided == next)) {
            let next = first_turn(block, &routines[routine.index()].blocks[next]).unwrap_or(next);
            self.reach((calls.clone(), Place { routine, block: next, index: 0 }), state.clone())?;
        }
        Ok(())
    }

    /// Tells whether any path from a barrier may write global memory before it meets another barrier.
    fn exposes(&mut self, barrier: Point) -> Result<bool, Incomplete> {
        if let Some(&known) = self.exposing.get(&barrier) {
            return Ok(known);
        }
        let after = |place: Place| Place { index: place.index + 1, ..place };
        let (mut pending, mut seen) = (vec![(barrier.0.clone(), after(barrier.1))], FxHashSet::default());
        let mut writes = false;
        while let Some((mut calls, at)) = pending.pop().filter(|_| !writes) {
            self.spend(1 + calls.len())?;
            let block = &self.analysis.module.routines[at.routine.index()].blocks[at.block];
            match block.instructions.get(at.index) {
                _ if at.index == 0 && !seen.insert((calls.clone(), at)) => {}
                Some(Instruction { op: Op::Barrier(GroupScope::WorkGroup), .. }) => {}
                Some(&Instruction { op: Op::Call(routine), .. }) => {
                    calls.push(at);
                    pending.push((calls, Place { routine, block: 0, index: 0 }));
                }
                Some(instruction) => {
                    writes = self.may_write_global(&calls, at, instruction);
                    pending.push((calls, after(at)));
                }
                None if matches!(block.exit, Exit::Return(_)) => {
                    pending.extend(calls.pop().map(|call| (calls, after(call))));
                }
                None => {
                    let start = |next: BlockId| (calls.clone(), Place { block: next.index(), index: 0, ..at });
                    pending.extend(block.exit.successors().into_iter().map(start));
                }
            }
        }
        self.exposing.insert(barrier, writes);
        Ok(writes)
    }

    fn may_write_global(&self, calls: &[Place], at: Place, instruction: &Instruction) -> bool {
        match instruction.op {
            Op::Store { .. } | Op::Copy { .. } | Op::Zero { .. } | Op::Atomic(..) | Op::AsyncCopy { .. } => {
                !matches!(self.pointee(calls, at, instruction, 0).root, Root::Private(_) | Root::Local)
            }
            // An image may be made from a buffer.
            Op::WriteImage { .. } | Op::WriteImageBytes(_) => true,
            _ => false,
        }
    }

    fn step(
        &mut self,
        state: &mut State,
        calls: &[Place],
        at: Place,
        instruction: &Instruction,
    ) -> Result<(), Incomplete> {
        let operands = state.of_operands(at.routine, &instruction.arguments);
        let depends = match instruction.op {
            Op::Barrier(GroupScope::WorkGroup) => {
                state.is_exposed |= self.exposes((calls.to_vec(), at))?;
                return Ok(());
            }
            Op::Load { element, .. } => {
                let (source, size) = (self.pointee(calls, at, instruction, 0), element.size() as u64);
                for (index, &result) in (0..).zip(&instruction.results) {
                    let held = state.of_memory(source.moved(Some(index * size)), size);
                    state.set(Holder::Register(at.routine, result), operands.max(held));
                }
                return Ok(());
            }
            Op::Copy { size, .. } => operands.max(state.of_memory(self.pointee(calls, at, instruction, 1), size)),
            _ => operands,
        };
        self.deliver_or_hold(state, calls, at, instruction, depends)
    }

    /// Carries out an instruction whose inputs depend so much on the value.
    fn deliver_or_hold(
        &self,
        state: &mut State,
        calls: &[Place],
        at: Place,
        instruction: &Instruction,
        depends: Depends,
    ) -> Result<(), Incomplete> {
        let Instruction { op, arguments, results, .. } = instruction;
        results.iter().for_each(|&result| state.set(Holder::Register(at.routine, result), depends));
        let size = match *op {
            Op::Store { element, .. } => (element.size() * (arguments.len() - 1)) as u64,
            Op::Copy { size, .. } | Op::Zero { size, .. } => size,
            Op::Atomic(_, ty) => ty.size() as u64,
            Op::AsyncCopy { .. } => 0,
            Op::WriteImage { .. } | Op::WriteImageBytes(_) | Op::Printf(_) => return state.use_value(depends),
            Op::Collective(..) | Op::NonUniform(..) | Op::Shuffle { .. } => return state.use_value(depends),
            _ => return Ok(()),
        };
        let target = self.pointee(calls, at, instruction, 0);
        match (target.root, op) {
            (Root::Private(id), &Op::Store { element, .. }) => {
                let size = element.size() as u64;
                for (index, &value) in (0..).zip(&arguments[1..]) {
                    let depends = state.of_operands(at.routine, &[arguments[0], value]);
                    state.store(id, target.moved(Some(index * size)).offset, size, depends);
                }
            }
            (Root::Private(id), _) => state.store(id, target.offset, size, depends),
            // The pointer may lead to a private variable, in which the value could not be followed.
            (Root::Unknown, _) if depends != Depends::No => return Err(Incomplete),
            _ => state.use_value(depends)?,
        }
        Ok(())
    }

    /// Returns where one of an instruction's arguments leads, given the calls that led to the instruction.
    fn pointee(&self, calls: &[Place], at: Place, instruction: &Instruction, argument: usize) -> Pointee {
        let (analysis, mut calls) = (self.analysis, calls.iter().rev());
        let mut pointee = analysis.code().pointee(analysis, at.routine, instruction.arguments[argument]);
        while let Root::Parameter(index) = pointee.root
            && let Some(&call) = calls.next()
        {
            let passed = analysis.instruction(call).arguments[index];
            pointee = analysis.code().pointee(analysis, call.routine, passed).moved(pointee.offset);
        }
        pointee
    }
}

impl State {
    fn set(&mut self, holder: Holder, depends: Depends) {
        _ = if depends == Depends::No { self.holders.remove(&holder) } else { self.holders.insert(holder, depends) };
    }

    fn of_operands(&self, routine: RoutineId, operands: &[Operand]) -> Depends {
        let held = |operand: &Operand| match *operand {
            Operand::Register(register) => self.holders.get(&Holder::Register(routine, register)).copied(),
            _ => None,
        };
        operands.iter().filter_map(held).max().unwrap_or(Depends::No)
    }

    /// Tells how `size` bytes of memory depend on the value. An array with a varying index counts as one place.
    fn of_memory(&self, Pointee { root, offset, .. }: Pointee, size: u64) -> Depends {
        let (start, end) = offset.map_or((0, u64::MAX), |offset| (offset, offset.saturating_add(size)));
        let held = self.holders.iter().filter_map(|(&holder, &depends)| match holder {
            Holder::Bytes(variable, from, to) if root == Root::Private(variable) && from < end && start < to => {
                Some(depends)
            }
            Holder::Bytes(..) if root == Root::Unknown => Some(Depends::OnSomePaths),
            _ => None,
        });
        held.max().unwrap_or(Depends::No)
    }

    fn store(&mut self, id: VariableId, offset: Option<u64>, size: u64, depends: Depends) {
        let Some((start, end)) = offset.map(|offset| (offset, offset.saturating_add(size))) else {
            let whole = Holder::Bytes(id, 0, u64::MAX);
            return self.set(whole, depends.max(self.holders.get(&whole).copied().unwrap_or(Depends::No)));
        };
        let is_covered =
            |holder| matches!(holder, Holder::Bytes(of, from, to) if of == id && start <= from && to <= end);
        self.holders.retain(|&holder, _| !is_covered(holder));
        self.set(Holder::Bytes(id, start, end), depends);
    }

    /// Passes arguments to parameters, or returned values to results.
    fn pass(&mut self, from: RoutineId, values: &[Operand], to: RoutineId, registers: &[Register]) {
        for (&value, &register) in values.iter().zip(registers) {
            self.set(Holder::Register(to, register), self.of_operands(from, &[value]));
        }
    }

    /// Notes a use for which the work-item must wait until its operands have arrived.
    fn use_value(&mut self, depends: Depends) -> Result<(), Incomplete> {
        if depends != Depends::No && self.is_exposed {
            return Err(Incomplete);
        }
        if depends == Depends::OnAllPaths {
            self.holders.clear();
        }
        Ok(())
    }

    fn join(&mut self, other: &Self) {
        for (holder, depends) in &mut self.holders {
            *depends = (*depends).min(other.holders.get(holder).copied().unwrap_or(Depends::OnSomePaths));
        }
        for &holder in other.holders.keys() {
            self.holders.entry(holder).or_insert(Depends::OnSomePaths);
        }
    }
}

/// If `next` only compares a counter with a constant, and `block` has just set that counter to a constant, returns the
/// block that follows the test. This keeps a loop such as `for (int k = 0; k < 4; k++)` from seeming to run no turns.
fn first_turn(block: &Block, next: &Block) -> Option<usize> {
    let ([test], &Exit::Branch { condition, then, otherwise }) = (&next.instructions[..], &next.exit) else {
        return None;
    };
    let (&Op::Compare(comparison, ty), &[Operand::Register(counter), Operand::Constant(bound)]) =
        (&test.op, &test.arguments[..])
    else {
        return None;
    };
    let set = block.instructions.iter().rfind(|instruction| instruction.results.contains(&counter))?;
    let (Op::Move, &[Operand::Constant(first)]) = (&set.op, &set.arguments[..]) else { return None };
    let taken = if eval::compare(comparison, ty, first, bound) { then } else { otherwise };
    (condition == Operand::Register(test.results[0])).then_some(taken.index())
}
