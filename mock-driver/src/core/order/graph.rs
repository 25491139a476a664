//! The graph of commands: which of them may run, and which the host knows to have ended. `core/run/schedule.rs` drives
//! it, and opens with an overview of the scheduler.
//!
//! A node is a command or a user event. An edge comes from a wait list, from the order of an in-order queue, or from a
//! marker or a barrier. A command passes through these steps:
//! 1. [`Graph::enqueue`] adds it, with its edges.
//! 2. [`Graph::flush`] submits it. It is *ready* once it is submitted and all that it waits for has ended.
//! 3. [`Graph::start_next`] picks it from among the ready commands, and [`Graph::end`] gives it its final status.
//! 4. [`Graph::learn`] removes it when the host *learns* that it has ended, by a wait, a poll or a callback on it or on
//!    a later command.
//!
//! The graph does not look into the work `W` that a command carries. Nothing here recurses, because a chain of
//! dependencies may be very long.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use clrig::raw::sys::{CL_QUEUED, CL_RUNNING, CL_SUBMITTED, cl_int};
use slab::Slab;
use smallvec::{SmallVec, smallvec};

use super::chains::{Chains, Rank};
use super::clock::Clock;
use super::command::{Command, CommandId, Tick};
use crate::report::HostCall;

/// A list of commands, which usually has one or two.
pub type CommandIds = SmallVec<[CommandId; 2]>;

impl From<CommandId> for CommandIds {
    fn from(id: CommandId) -> Self {
        smallvec![id]
    }
}

/// Says which queue a new command goes to, and how that queue orders it. The wait list is given separately.
#[derive(Clone, Copy)]
pub struct QueuePlacement {
    pub queue: u64,
    /// Whether the command waits for every earlier command of its queue.
    pub after_all: bool,
    /// Whether every later command of its queue waits for this one.
    pub is_barrier: bool,
    /// Whether the queue has profiling, so that the command's times must be recorded.
    pub is_timed: bool,
}

struct Node<W> {
    command: Arc<Command>,
    clock: Clock,
    /// What the command does. It is `None` for a user event, and once the command has started.
    work: Option<Box<W>>,
    /// The commands that this one waits for.
    dependencies: SmallVec<[CommandId; 1]>,
    /// The commands that wait for this one. The flag is set for one that named it in its wait list, and so fails if it
    /// fails.
    dependants: SmallVec<[(CommandId, bool); 1]>,
    unfinished_dependencies: usize,
    /// Whether an event in the wait list has failed.
    doomed: bool,
    /// Whether no later command of the same queue waits for this one.
    is_last: bool,
    /// Whether the command waits for every earlier command of its queue.
    is_after_all: bool,
    is_timed: bool,
}

/// A command that has been picked to run.
pub struct ReadyCommand<W> {
    pub command: Arc<Command>,
    pub clock: Clock,
    pub work: Box<W>,
    /// Whether an event in the wait list has failed, so that this command must fail without running.
    pub doomed: bool,
}

/// The lists that the graph keeps for one queue, oldest command first.
///
/// A command that no longer belongs in a list is not searched for. It is dropped when the list is full or is next read.
#[derive(Default)]
struct QueueLists {
    /// The commands for which no later command of the queue waits. To wait for them is to wait for the whole queue.
    frontier: Vec<CommandId>,
    unflushed: Vec<CommandId>,
    latest_barrier: Option<CommandId>,
}

/// The nodes by slot. Its methods give `None` for the id of a command that has left the graph.
struct Nodes<W>(Slab<Node<W>>);

pub struct Graph<W> {
    nodes: Nodes<W>,
    chains: Chains,
    queues: BTreeMap<u64, QueueLists>,
    /// The submitted commands whose dependencies have all ended.
    ready: Vec<CommandId>,
    /// The commands in the order of enqueuing, from the oldest that has not ended. User events are not listed.
    unfinished: VecDeque<CommandId>,
    /// The number of commands in the frontiers of all queues.
    last_count: usize,
    unflushed_count: usize,
    /// Whether a command may be waiting for one in another queue that is not flushed.
    has_unflushed_crossing: bool,
    unset_user_events: usize,
    /// Whether the host has ever released a user event without setting it.
    has_abandoned_event: bool,
    tick: Tick,
    ended_count: u64,
    seed: u64,
    /// How many random numbers have been drawn from the seed.
    draws: u64,
    epoch: Instant,
}

impl<W> Graph<W> {
    pub fn new(seed: u64) -> Self {
        Self {
            nodes: Nodes(Slab::new()),
            chains: Chains::default(),
            queues: BTreeMap::new(),
            ready: Vec::new(),
            unfinished: VecDeque::new(),
            last_count: 0,
            unflushed_count: 0,
            has_unflushed_crossing: false,
            unset_user_events: 0,
            has_abandoned_event: false,
            tick: 0,
            ended_count: 0,
            seed,
            draws: 0,
            epoch: Instant::now(),
        }
    }

    /// Gives the device's time in nanoseconds, which is never zero.
    pub fn time(&self) -> u64 {
        time_since(self.epoch)
    }

    fn next_tick(&mut self) -> Tick {
        self.tick += 1;
        self.tick
    }

    /// Makes the id for the node that is inserted next.
    fn next_id(&mut self) -> CommandId {
        CommandId { tick: self.next_tick(), slot: self.nodes.0.vacant_key() }
    }

    /// Gives the tick at which the oldest unfinished command was enqueued. What the host had learned before then is
    /// ordered before every command that is still to run, and so can race with none of them.
    pub fn horizon(&self) -> Tick {
        self.unfinished.front().map_or(self.tick + 1, |oldest| oldest.tick)
    }

    /// Tells whether all the commands in the graph lead up to one last command, this one is in order in its queue, and
    /// no user event can hold any of them up.
    pub fn is_alone(&self, command: &Command) -> bool {
        self.last_count == 1
            && self.unset_user_events == 0
            && self.nodes.get(command.id).is_some_and(|node| node.is_after_all)
    }

    pub fn has_unflushed(&self) -> bool {
        self.unflushed_count > 0
    }

    pub fn has_unset_user_event(&self) -> bool {
        self.unset_user_events > 0
    }

    /// Gives the current tick.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Gives the tick of the newest command that may not have ended, or 0.
    pub fn newest(&self) -> Tick {
        self.unfinished.back().map_or(0, |newest| newest.tick)
    }

    /// Gives the number of commands and user events that have ended so far.
    pub fn ended_count(&self) -> u64 {
        self.ended_count
    }

    /// Makes the clock for an access that the host makes now. It follows only the commands that the host has learned
    /// of.
    pub fn now(&mut self) -> Clock {
        Clock::new(Rank::default(), self.next_tick())
    }

    pub fn add_user_event(&mut self, call: HostCall) -> Arc<Command> {
        let command = Arc::new(Command::new(self.next_id(), None, Rank::default(), (call, None), None));
        command.set_status(CL_SUBMITTED, 0);
        self.nodes.0.insert(Node::new(command.clone(), None));
        self.unset_user_events += 1;
        command
    }

    /// Adds a command, with edges from its wait list and from the commands that its queue puts before it. `calls`
    /// are its [`call`](Command::call) and its [`replay`](Command::replay).
    pub fn enqueue(
        &mut self,
        placement: QueuePlacement,
        wait_list: &[Arc<Command>],
        calls: (HostCall, Option<HostCall>),
        kernel_name: Option<Arc<str>>,
        work: Box<W>,
    ) -> Arc<Command> {
        let id = self.next_id();
        let queue = placement.queue;
        let nodes = &mut self.nodes;
        let lists = self.queues.entry(queue).or_default();
        let is_last = |node: &Node<W>| node.is_last && node.command.queue == Some(queue);
        let implicit = if placement.after_all { &lists.frontier } else { lists.latest_barrier.as_slice() };
        // The command continues a dependency's chain if it can, because few chains make small clocks. A dependency in
        // its own queue is preferred, since a chain in another queue will probably be continued there.
        let named = implicit.iter().copied().chain(wait_list.iter().map(|event| event.id));
        let continued = (named.filter_map(|earlier| Some(&nodes.get(earlier)?.command)))
            .filter(|earlier| self.chains.can_continue(earlier.rank))
            .max_by_key(|earlier| (earlier.queue == Some(queue), earlier.rank.position));
        let rank = self.chains.next(continued.map(|earlier| earlier.rank));
        let command = Arc::new(Command::new(id, Some(queue), rank, calls, kernel_name));
        let QueuePlacement { after_all: is_after_all, is_timed, .. } = placement;
        let mut node = Node { is_last: true, is_after_all, is_timed, ..Node::new(command.clone(), Some(work)) };
        node.advance(CL_QUEUED, self.epoch);
        node.doomed = wait_list.iter().any(|event| event.has_failed());
        self.has_unflushed_crossing |= wait_list.iter().any(|event| event.is_unflushed() && event.queue != Some(queue));

        let mut follow = |earlier: &mut Node<W>, is_explicit: bool| {
            if is_last(earlier) {
                earlier.is_last = false;
                self.last_count -= 1;
            }
            node.dependencies.push(earlier.command.id);
            if earlier.command.has_ended() {
                node.clock.follow(&earlier.clock);
            } else {
                earlier.dependants.push((id, is_explicit));
                node.unfinished_dependencies += 1;
            }
        };
        for &earlier in implicit {
            if let Some(earlier) = nodes.get_mut(earlier).filter(|earlier| earlier.is_last || !placement.after_all) {
                follow(earlier, false);
            }
        }
        for event in wait_list {
            if let Some(earlier) = nodes.get_mut(event.id) {
                follow(earlier, true);
            }
        }
        if placement.after_all {
            lists.frontier.clear();
        }
        if placement.is_barrier {
            lists.latest_barrier = Some(id);
        }
        nodes.append(&mut lists.frontier, id, |node| node.is_last);
        nodes.append(&mut lists.unflushed, id, Node::is_unflushed);
        nodes.0.insert(node);
        self.unfinished.push_back(id);
        self.last_count += 1;
        self.unflushed_count += 1;
        command
    }

    /// Drops the lists of a queue whose commands have all run.
    pub fn forget_queue(&mut self, queue: u64) {
        self.queues.remove(&queue);
    }

    /// Gives the commands that `clFinish` must wait for. When they have ended, so has all of the queue.
    pub fn last_commands(&mut self, queue: u64) -> SmallVec<[Arc<Command>; 1]> {
        let Some(QueueLists { frontier, .. }) = self.queues.get_mut(&queue) else { return SmallVec::new() };
        frontier.retain(|&id| self.nodes.get(id).is_some_and(|node| node.is_last));
        frontier.iter().map(|id| self.nodes.0[id.slot].command.clone()).collect()
    }

    /// Submits the commands of one queue, or of all queues for `None`. It calls `submitted` for each.
    pub fn flush(&mut self, queue: Option<u64>, mut submitted: impl FnMut(CommandId)) {
        if !self.has_unflushed() {
            return;
        }
        let mut all = Vec::new();
        let stack = match queue {
            Some(queue) => self.queues.get_mut(&queue).map_or(&mut all, |lists| &mut lists.unflushed),
            None => {
                all.extend(self.queues.values_mut().flat_map(|lists| lists.unflushed.drain(..)));
                &mut all
            }
        };
        while let Some(id) = stack.pop() {
            let Some(node) = self.nodes.get_mut(id).filter(|node| node.is_unflushed()) else { continue };
            node.advance(CL_SUBMITTED, self.epoch);
            self.unflushed_count -= 1;
            if node.unfinished_dependencies == 0 {
                self.ready.push(id);
            }
            submitted(id);
        }
        self.has_unflushed_crossing &= self.unflushed_count > 0;
    }

    /// Starts one of the ready commands, which the seed picks. The caller must [`end`](Self::end) it.
    #[inline]
    pub fn start_next(&mut self) -> Option<ReadyCommand<W>> {
        let choice = match self.ready.len() {
            0 => return None,
            1 => 0,
            choices => self.next_random() % choices as u64,
        };
        let node = self.nodes.get_mut(self.ready.swap_remove(choice as usize))?;
        node.advance(CL_RUNNING, self.epoch);
        let work = node.work.take()?;
        Some(ReadyCommand { command: node.command.clone(), clock: node.clock.clone(), work, doomed: node.doomed })
    }

    /// Draws the next number of the sequence that the seed fixes.
    fn next_random(&mut self) -> u64 {
        self.draws += 1;
        clrig::layer::split_mix(self.seed, self.draws)
    }

    /// Gives a running command, or a user event that is not set, its final status. That may make the commands that wait
    /// for it ready.
    pub fn end(&mut self, command: &Command, status: cl_int) {
        let now = self.next_tick();
        let Some(node) = self.nodes.get_mut(command.id).filter(|_| !command.has_ended()) else { return };
        node.advance(status, self.epoch);
        self.ended_count += 1;
        if command.queue.is_none() {
            node.clock.follow_host(now);
            self.unset_user_events -= 1;
        }
        for &(id, is_explicit) in &std::mem::take(&mut node.dependants) {
            let Some((earlier, later)) = self.nodes.pair(command.id, id) else { continue };
            later.clock.follow(&earlier.clock);
            later.doomed |= is_explicit && command.has_failed();
            later.unfinished_dependencies -= 1;
            if later.unfinished_dependencies == 0 && later.command.status() == CL_SUBMITTED {
                self.ready.push(id);
            }
        }
        while self.unfinished.pop_front_if(|&mut oldest| self.nodes.unfinished(oldest).is_none()).is_some() {}
    }

    /// Adds the edge from a semaphore's signal, which has just ended, to the user event that stood in for it and is
    /// about to end. See `core/interop/semaphore.rs`.
    pub fn order_gate_after(&mut self, signal: &Command, gate: &Command) {
        if let Some((earlier, later)) = self.nodes.pair(signal.id, gate.id) {
            later.clock.follow(&earlier.clock);
            later.dependencies.push(signal.id);
        }
    }

    /// Records that the host knows these commands, and so all their predecessors, to have ended, and removes them from
    /// the graph. It calls `learned` for each that the host did not know of before.
    pub fn learn(&mut self, mut stack: CommandIds, mut learned: impl FnMut(CommandId)) {
        let now = self.next_tick();
        while let Some(id) = stack.pop() {
            let Some(node) = self.nodes.get(id) else { continue };
            node.command.mark_learned(now);
            self.chains.release(node.command.rank);
            self.last_count -= usize::from(node.is_last);
            for &earlier in &node.dependencies {
                stack.push(earlier);
            }
            self.nodes.0.remove(id.slot);
            learned(id);
        }
    }

    /// Records that the host has released this command's event. If it is a user event, it can never be set now.
    pub fn abandon(&mut self, command: &Command) {
        command.abandon();
        self.has_abandoned_event |= command.queue.is_none() && !command.has_ended();
    }

    /// Finds an abandoned user event that holds these commands up. It does not search until the host has released some
    /// user event without setting it.
    pub fn abandoned_blocker(&self, commands: &[Arc<Command>]) -> Option<Arc<Command>> {
        self.has_abandoned_event.then(|| self.blockers(commands))?.into_iter().find(|blocker| blocker.is_abandoned())
    }

    /// Lists the commands that have not ended, oldest first.
    pub fn unfinished(&self) -> Vec<Arc<Command>> {
        self.unfinished.iter().filter_map(|&id| Some(self.nodes.unfinished(id)?.command.clone())).collect()
    }

    /// Lists the user events that hold these commands up, directly or through other commands, oldest first.
    pub fn blockers(&self, commands: &[Arc<Command>]) -> Vec<Arc<Command>> {
        self.unfinished_before(commands).filter(|command| command.queue.is_none()).cloned().collect()
    }

    /// Lists the commands that are not flushed, among these and all that they wait for, oldest first.
    pub fn unflushed(&self, commands: &[Arc<Command>]) -> Vec<Arc<Command>> {
        if !self.has_unflushed_crossing && !commands.iter().any(|command| command.is_unflushed()) {
            return Vec::new();
        }
        self.unfinished_before(commands).filter(|command| command.is_unflushed()).cloned().collect()
    }

    /// Gives these commands and all that they wait for, as far as they have not ended, oldest first.
    fn unfinished_before(&self, commands: &[Arc<Command>]) -> impl Iterator<Item = &Arc<Command>> {
        let mut stack: Vec<_> = commands.iter().map(|command| command.id).collect();
        let mut stuck = BTreeMap::new();
        while let Some(id) = stack.pop() {
            let Some(node) = self.nodes.unfinished(id) else { continue };
            if stuck.insert(id, &node.command).is_none() {
                stack.extend(&node.dependencies);
            }
        }
        stuck.into_values()
    }
}

impl<W> Nodes<W> {
    fn get(&self, id: CommandId) -> Option<&Node<W>> {
        self.0.get(id.slot).filter(|node| node.command.id == id)
    }

    fn get_mut(&mut self, id: CommandId) -> Option<&mut Node<W>> {
        self.0.get_mut(id.slot).filter(|node| node.command.id == id)
    }

    fn unfinished(&self, id: CommandId) -> Option<&Node<W>> {
        self.get(id).filter(|node| !node.command.has_ended())
    }

    fn pair(&mut self, one: CommandId, other: CommandId) -> Option<(&mut Node<W>, &mut Node<W>)> {
        self.get(one).and(self.get(other))?;
        self.0.get2_mut(one.slot, other.slot)
    }

    /// Adds a command to one of a queue's lists. A full list is first cleared of what no longer `belongs`, and grows
    /// only if more than half of it is left.
    fn append(&self, list: &mut Vec<CommandId>, id: CommandId, belongs: fn(&Node<W>) -> bool) {
        if list.len() == list.capacity() {
            list.retain(|&listed| self.get(listed).is_some_and(belongs));
            list.reserve(list.len());
        }
        list.push(id);
    }
}

impl<W> Node<W> {
    fn new(command: Arc<Command>, work: Option<Box<W>>) -> Self {
        Self {
            clock: Clock::new(command.rank, command.id.tick),
            command,
            work,
            dependencies: SmallVec::new(),
            dependants: SmallVec::new(),
            unfinished_dependencies: 0,
            doomed: false,
            is_last: false,
            is_after_all: false,
            is_timed: false,
        }
    }

    fn is_unflushed(&self) -> bool {
        self.command.is_unflushed()
    }

    /// Sets the status, and records its time if the queue has profiling. A command takes at least a nanosecond.
    fn advance(&self, status: cl_int, epoch: Instant) {
        let time = if self.is_timed { time_since(epoch).max(self.command.time_of(CL_RUNNING) + 1) } else { 0 };
        self.command.set_status(status, time);
    }
}

fn time_since(epoch: Instant) -> u64 {
    epoch.elapsed().as_nanos() as u64 + 1
}
