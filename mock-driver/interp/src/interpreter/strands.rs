//! Independent forward progress of sub-groups, for a device that promises it.
//!
//! A batch normally runs its lowest block first, so a sub-group that spins until another has acted would spin for
//! ever. Here, once some sub-groups have gone round loops for a while, the others are split off as a *strand*: a set of
//! whole sub-groups with a call stack and a copy of the registers of its own. Strands take turns, and wait for each
//! other only at the operations of the whole work-group.
//!
//! A loop that would never end is then no defect yet, since another strand may end it. Its strand is *stuck*, and
//! sleeps until no other can run. The launch fails if all the sleepers wake and get stuck again where they were.

use std::collections::VecDeque;

use clrig_compiler::ir::{GroupScope, Op};

use super::Interpreter;
use crate::lanes::Mask;
use crate::launch::Abort;
use crate::ops;
use crate::plan::{Action, Step};
use crate::progress::{Runs, Verdict};
use crate::worker::{Frame, Register, Worker};

/// The iterations of loops that make one turn.
const TURN: u32 = 1024;

/// The strands of a batch, apart from the one that is running.
#[derive(Default)]
pub(super) struct Strands<'a> {
    /// They are in the order in which they get their turns.
    parked: VecDeque<Strand<'a>>,
    /// The iterations of the running strand's turn so far.
    iterations: u32,
    /// Whether some strand has got anywhere since the stuck ones were last woken.
    has_news: bool,
}

struct Strand<'a> {
    state: State,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    mask: Mask,
    registers: Vec<Register>,
    runs: Runs<'a>,
}

/// Why a strand gives up its turn.
pub(super) enum State {
    Ready,
    Stuck(Box<Verdict>),
    /// Its latest step is an operation of the work-group, which has not run yet.
    Meeting,
    Ended,
}

impl Strands<'_> {
    #[inline(always)]
    pub fn is_split(&self) -> bool {
        !self.parked.is_empty()
    }

    /// Whether the running strand must wait for the others before this operation.
    #[inline(always)]
    pub fn must_meet(&self, op: &Op) -> bool {
        use GroupScope::WorkGroup;
        self.is_split()
            && matches!(
                op,
                Op::Barrier(WorkGroup) | Op::Collective(_, WorkGroup, _) | Op::AsyncCopy { .. } | Op::WaitEvents
            )
    }

    fn position(&self, is_wanted: fn(&State) -> bool) -> Option<usize> {
        self.parked.iter().position(|strand| is_wanted(&strand.state))
    }
}

impl<'a> Interpreter<'a> {
    /// Counts an iteration of a loop, after which the running lanes are at the start of a block.
    #[cold]
    pub(super) fn count_turn(&mut self, frame: &mut Frame<'a>) -> Result<(), Abort> {
        self.strands.iterations += 1;
        let verdict = self.progress.verdict.take();
        if verdict.is_none() && self.strands.iterations < TURN {
            return Ok(());
        }
        self.strands.has_news |= verdict.as_ref().is_some_and(|verdict| verdict.is_new);
        let state = verdict.map(Box::new).map_or(State::Ready, State::Stuck);
        match self.split(frame) {
            Some(rest) => {
                self.switch(frame, rest, state);
                self.find_lanes(frame);
                Ok(())
            }
            None => self.pass_turn(frame, state),
        }
    }

    /// Splits off the sub-groups in which no lane is running, if any of them has more to do.
    fn split(&mut self, frame: &mut Frame<'a>) -> Option<Strand<'a>> {
        let Worker { control, registers, launch, .. } = &mut self.worker;
        let mut is_running = vec![false; control.batch.lanes().div_ceil(launch.sub_group_size)];
        control.mask.iter().for_each(|lane| is_running[lane / launch.sub_group_size] = true);
        let is_apart = |lane: usize| !is_running[lane / launch.sub_group_size];
        let frames = || control.callers.iter().chain([&*frame]);
        let in_calls = frames().skip(1).map(|frame| &frame.entered);
        frames().flat_map(Frame::waiting).chain(in_calls).flat_map(Mask::iter).find(|&lane| is_apart(lane))?;
        let callers = control.callers.iter_mut().map(|caller| caller.split_off(control.masks, &is_apart)).collect();
        let (frame, mask) = (frame.split_off(control.masks, &is_apart), control.masks.empty());
        self.strands.has_news = true;
        Some(Strand { state: State::Ready, frame, callers, mask, registers: registers.to_vec(), runs: Runs::default() })
    }

    /// Sets some lanes of a new strand running. It may first have to leave calls that only the other strand is in.
    fn find_lanes(&mut self, frame: &mut Frame<'a>) {
        while self.worker.control.mask.count() == 0 {
            if self.worker.control.resume(frame) {
                frame.step = 0;
            } else if let Some(caller) = self.worker.control.callers.pop() {
                let finished = std::mem::replace(frame, caller);
                self.return_to(frame, finished);
            }
        }
    }

    /// Ends the running strand's turn, and runs the next that can. If it has ended, there must be another.
    #[cold]
    pub(super) fn pass_turn(&mut self, frame: &mut Frame<'a>, mut state: State) -> Result<(), Abort> {
        self.strands.iterations = 0;
        self.strands.has_news |= matches!(state, State::Meeting | State::Ended);
        loop {
            let strands = &mut self.strands;
            let ready = strands.position(|state| matches!(state, State::Ready));
            let stuck = strands.position(|state| matches!(state, State::Stuck(_)));
            let next = match state {
                _ if ready.is_some() => ready,
                State::Ready => return Ok(()),
                State::Stuck(_) if strands.has_news => {
                    let sleepers = strands.parked.iter_mut().filter(|strand| matches!(strand.state, State::Stuck(_)));
                    sleepers.for_each(|strand| strand.state = State::Ready);
                    strands.has_news = false;
                    return Ok(());
                }
                State::Stuck(verdict) => return verdict.report(&mut self.worker),
                State::Meeting if stuck.is_none() => return self.meet(frame),
                State::Meeting | State::Ended => stuck.or(Some(0)),
            };
            let Some(next) = next.and_then(|at| strands.parked.remove(at)) else { return Ok(()) };
            state = self.switch(frame, next, state);
            if matches!(state, State::Ready) {
                return Ok(());
            }
        }
    }

    /// Parks the running strand in this state, and runs another in its place. Returns the state that the other had.
    fn switch(&mut self, frame: &mut Frame<'a>, mut other: Strand<'a>, state: State) -> State {
        let Worker { control, registers, .. } = &mut self.worker;
        std::mem::swap(frame, &mut other.frame);
        std::mem::swap(&mut control.callers, &mut other.callers);
        std::mem::swap(&mut control.mask, &mut other.mask);
        std::mem::swap(&mut self.progress.runs, &mut other.runs);
        registers.swap_with(&mut other.registers);
        (control.horizon, self.strands.iterations) = (frame.horizon(), 0);
        let before = std::mem::replace(&mut other.state, state);
        if !matches!(other.state, State::Ended) {
            self.strands.parked.push_back(other);
        }
        before
    }

    /// Runs the operation at which the running strand waits, for it and for all the others that wait at the same one.
    fn meet(&mut self, frame: &Frame<'a>) -> Result<(), Abort> {
        let Self { worker, memory, scratch, strands, .. } = self;
        let step = frame.call();
        let Action::Other(op) = &step.action else { return Ok(()) };
        let place = |callers: &[Frame], frame: &Frame| -> Vec<*const Step> {
            callers.iter().chain([frame]).map(|frame| std::ptr::from_ref(frame.call())).collect()
        };
        let here = place(&worker.control.callers, frame);
        let mut peers: Vec<_> = strands.parked.iter_mut().filter(|it| place(&it.callers, &it.frame) == here).collect();

        // The operation is lent the running strand's registers, with the lanes of the others filled in.
        let slots = step.inputs.iter().copied().chain(step.outputs.iter().map(|output| output.slot));
        let saved: Vec<_> = slots.map(|slot| (slot, worker.registers[slot].clone())).collect();
        let own = worker.control.masks.copy(&worker.control.mask);
        for (slot, register) in &saved[..step.inputs.len()] {
            let others = peers.iter().map(|peer| (&peer.registers[*slot as usize], &peer.mask));
            let joint = &mut worker.registers[*slot];
            joint.start(true);
            for (source, lanes) in others.chain([(register, &own)]) {
                lanes.iter().for_each(|lane| joint.set(lane, source.value.get(lane), source.mask(lane)));
            }
        }
        peers.iter().for_each(|peer| worker.control.mask.merge(&peer.mask));
        worker.control.horizon = u32::MAX;
        ops::run_rare(worker, memory, scratch, op, step)?;
        let mut results: Vec<_> = step.outputs.iter().map(|output| worker.registers[output.slot].clone()).collect();

        saved.into_iter().for_each(|(slot, register)| worker.registers[slot] = register);
        for (result, &target) in results.iter_mut().zip(&step.outputs) {
            worker.registers[target.slot].blend(result, &own, target);
            for peer in &mut peers {
                peer.registers[target.slot as usize].blend(result, &peer.mask, target);
            }
        }
        peers.into_iter().for_each(|peer| peer.state = State::Ready);
        worker.control.replace_mask(own);
        worker.control.horizon = frame.horizon();
        Ok(())
    }
}
