//! The event graph: which commands may run, and which the host knows to have ended.
//!
//! A command is enqueued, flushed, run, and at last *learned*: the host finds out, by a wait, a poll or a callback,
//! that it or a later command has ended. Then it leaves the graph. Nothing here recurses, since chains are long.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use clrig::raw::Entry;
use clrig::raw::sys::{CL_QUEUED, CL_RUNNING, CL_SUBMITTED, cl_int};

use super::command::{Clock, Command, Tick, WHOLE_QUEUE};
use crate::report::HostCall;

/// How a new command is ordered in its queue, apart from its wait list.
#[derive(Clone, Copy)]
pub struct Placement {
    pub queue: u64,
    /// It waits for every earlier command.
    pub after_all: bool,
    /// Every later command waits for it.
    pub is_barrier: bool,
}

struct Node<W> {
    clock: Clock,
    work: Option<Box<W>>,
    dependencies: Vec<Tick>,
    /// Each with whether it named this command in its wait list, and so shares its failure.
    dependants: Vec<(Tick, bool)>,
    unfinished_dependencies: usize,
    doomed: bool,
}

/// A command whose turn has come.
pub struct Turn<W> {
    pub clock: Clock,
    pub work: W,
    /// An event in its wait list failed, so it must fail too.
    pub doomed: bool,
}

pub struct Graph<W> {
    nodes: BTreeMap<Tick, Node<W>>,
    ready: Vec<Tick>,
    /// By queue, the commands that nothing in the same queue waits for.
    frontier: BTreeSet<(u64, Tick)>,
    unflushed: BTreeSet<(u64, Tick)>,
    /// The latest barrier of each queue.
    barriers: BTreeMap<u64, Tick>,
    /// Commands that have not ended, without the user events.
    unfinished: BTreeSet<Tick>,
    tick: Tick,
    ended_count: u64,
    random: u64,
    epoch: Instant,
}

impl<W> Graph<W> {
    pub fn new(seed: u64) -> Self {
        Self {
            nodes: BTreeMap::new(),
            ready: Vec::new(),
            frontier: BTreeSet::new(),
            unflushed: BTreeSet::new(),
            barriers: BTreeMap::new(),
            unfinished: BTreeSet::new(),
            tick: 0,
            ended_count: 0,
            random: seed,
            epoch: Instant::now(),
        }
    }

    /// The device's time in nanoseconds, which is never zero.
    pub fn time(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64 + 1
    }

    fn next_tick(&mut self) -> Tick {
        self.tick += 1;
        self.tick
    }

    /// What the host learned before this tick is ordered before every command that is still to run.
    pub fn horizon(&self) -> Tick {
        self.unfinished.first().copied().unwrap_or(self.tick + 1)
    }

    /// Whether nothing but its own in-order queue has commands that the host has not waited for.
    pub fn is_alone(&self, command: &Command) -> bool {
        self.frontier.len() == 1 && command.lane == WHOLE_QUEUE
    }

    pub fn has_unflushed(&self) -> bool {
        !self.unflushed.is_empty()
    }

    /// How many commands and user events have ended so far.
    pub fn ended_count(&self) -> u64 {
        self.ended_count
    }

    /// What the host knows to be over, as the clock of an act of its own.
    pub fn now(&mut self) -> Clock {
        let call = HostCall { entry: Entry::CreateUserEvent, site: None };
        Clock::new(Arc::new(Command::new(self.next_tick(), None, WHOLE_QUEUE, call, None)))
    }

    pub fn add_user_event(&mut self, call: HostCall) -> Arc<Command> {
        let command = Arc::new(Command::new(self.next_tick(), None, WHOLE_QUEUE, call, None));
        command.set_status(CL_SUBMITTED, 0);
        self.nodes.insert(command.tick, Node::new(command.clone(), None));
        command
    }

    pub fn enqueue(
        &mut self,
        placement: Placement,
        wait_list: &[Arc<Command>],
        call: HostCall,
        kernel_name: Option<Arc<str>>,
        work: W,
    ) -> Arc<Command> {
        let (tick, queue) = (self.next_tick(), placement.queue);
        let implicit = match placement.after_all {
            true => ticks_of(&self.frontier, queue),
            false => self.barriers.get(&queue).copied().into_iter().collect(),
        };
        let explicit = wait_list.iter().map(|event| (event.tick, true));
        let edges: Vec<_> = implicit.into_iter().map(|earlier| (earlier, false)).chain(explicit).collect();
        let lane = self.choose_lane(placement, &edges).unwrap_or(tick);
        let command = Arc::new(Command::new(tick, Some(queue), lane, call, kernel_name));
        command.set_status(CL_QUEUED, self.time());

        let mut node = Node::new(command.clone(), Some(work));
        node.doomed = wait_list.iter().any(|event| event.has_failed());
        for (earlier_tick, is_explicit) in edges {
            let Some(earlier) = self.nodes.get_mut(&earlier_tick) else { continue };
            self.frontier.remove(&(queue, earlier_tick));
            node.dependencies.push(earlier_tick);
            if earlier.clock.command.has_ended() {
                node.clock.follow(&earlier.clock);
            } else {
                earlier.dependants.push((tick, is_explicit));
                node.unfinished_dependencies += 1;
            }
        }
        self.nodes.insert(tick, node);
        self.frontier.insert((queue, tick));
        self.unflushed.insert((queue, tick));
        self.unfinished.insert(tick);
        if placement.is_barrier {
            self.barriers.insert(queue, tick);
        }
        command
    }

    /// Continues the lane of a dependency that is the last in it, which keeps clocks small.
    fn choose_lane(&self, placement: Placement, edges: &[(Tick, bool)]) -> Option<Tick> {
        if placement.after_all {
            return Some(WHOLE_QUEUE);
        }
        let last = edges.iter().filter(|(tick, _)| self.frontier.contains(&(placement.queue, *tick)));
        last.map(|(tick, _)| self.nodes[tick].clock.command.lane).find(|&lane| lane != WHOLE_QUEUE)
    }

    /// Commands whose end implies that of everything in the queue.
    pub fn last_commands(&self, queue: u64) -> Vec<Arc<Command>> {
        ticks_of(&self.frontier, queue).iter().map(|tick| self.nodes[tick].clock.command.clone()).collect()
    }

    /// Submits the commands of one queue, or of all, and whatever they wait for. Gives those that it submitted.
    pub fn flush(&mut self, queue: Option<u64>) -> Vec<Tick> {
        let mut stack = match queue {
            Some(queue) => ticks_of(&self.unflushed, queue),
            None => self.unflushed.iter().map(|&(_, tick)| tick).collect(),
        };
        let (mut submitted, time) = (Vec::new(), self.time());
        while let Some(tick) = stack.pop() {
            let Some(node) = self.nodes.get(&tick) else { continue };
            let command = &node.clock.command;
            if command.queue.is_some_and(|queue| self.unflushed.remove(&(queue, tick))) {
                command.set_status(CL_SUBMITTED, time);
                stack.extend(&node.dependencies);
                self.ready.extend(Some(tick).filter(|_| node.unfinished_dependencies == 0));
                submitted.push(tick);
            }
        }
        submitted
    }

    /// Starts one of the commands that may run, chosen by the seed. The caller must [`end`](Self::end) it.
    pub fn start_next(&mut self) -> Option<Turn<W>> {
        let choice = match self.ready.len() {
            0 => return None,
            1 => 0,
            choices => self.next_random() % choices as u64,
        };
        let (tick, time) = (self.ready.swap_remove(choice as usize), self.time());
        let node = self.nodes.get_mut(&tick)?;
        node.clock.command.set_status(CL_RUNNING, time);
        Some(Turn { clock: node.clock.clone(), work: *node.work.take()?, doomed: node.doomed })
    }

    /// SplitMix64.
    fn next_random(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// Gives a running command, or a user event, its final status.
    pub fn end(&mut self, command: &Command, status: cl_int) {
        command.set_status(status, self.time().max(command.time_of(CL_RUNNING) + 1));
        self.unfinished.remove(&command.tick);
        self.ended_count += 1;
        let now = self.next_tick();
        let Some(node) = self.nodes.get_mut(&command.tick) else { return };
        if command.queue.is_none() {
            node.clock.follow_host(now);
        }
        let clock = node.clock.clone();
        for (tick, is_explicit) in std::mem::take(&mut node.dependants) {
            let Some(later) = self.nodes.get_mut(&tick) else { continue };
            later.clock.follow(&clock);
            later.doomed |= is_explicit && command.has_failed();
            later.unfinished_dependencies -= 1;
            if later.unfinished_dependencies == 0 && later.clock.command.status() == CL_SUBMITTED {
                self.ready.push(tick);
            }
        }
    }

    /// Orders a gate that is about to end after the signal that has just ended.
    pub fn relay(&mut self, signal: &Command, gate: &Command) {
        if let Some(clock) = self.nodes.get(&signal.tick).map(|node| node.clock.clone())
            && let Some(node) = self.nodes.get_mut(&gate.tick)
        {
            node.clock.follow(&clock);
            node.dependencies.push(signal.tick);
        }
    }

    /// The host now knows that these ended commands, and so all before them, have ended. Gives what is news, in order.
    pub fn learn(&mut self, mut stack: Vec<Tick>) -> Vec<Tick> {
        let (mut learned, now) = (Vec::new(), self.next_tick());
        while let Some(tick) = stack.pop() {
            let Some(node) = self.nodes.remove(&tick) else { continue };
            node.clock.command.mark_learned(now);
            if let Some(queue) = node.clock.command.queue {
                self.frontier.remove(&(queue, tick));
                if self.barriers.get(&queue) == Some(&tick) {
                    self.barriers.remove(&queue);
                }
            }
            stack.extend(node.dependencies);
            learned.push(tick);
        }
        learned.sort_unstable();
        learned
    }

    /// The commands, oldest first, that have not ended.
    pub fn unfinished(&self) -> Vec<Arc<Command>> {
        self.unfinished.iter().map(|tick| self.nodes[tick].clock.command.clone()).collect()
    }

    /// The user events, oldest first, that hold these commands up.
    pub fn blockers(&self, commands: &[Arc<Command>]) -> Vec<Arc<Command>> {
        let mut stack: Vec<_> = commands.iter().map(|command| command.tick).collect();
        let mut stuck = BTreeMap::new();
        while let Some(tick) = stack.pop() {
            let Some(node) = self.nodes.get(&tick).filter(|node| !node.clock.command.has_ended()) else { continue };
            if stuck.insert(tick, &node.clock.command).is_none() {
                stack.extend(&node.dependencies);
            }
        }
        stuck.into_values().filter(|command| command.queue.is_none()).cloned().collect()
    }
}

impl<W> Node<W> {
    fn new(command: Arc<Command>, work: Option<W>) -> Self {
        let clock = Clock::new(command);
        Self {
            clock,
            work: work.map(Box::new),
            dependencies: Vec::new(),
            dependants: Vec::new(),
            unfinished_dependencies: 0,
            doomed: false,
        }
    }
}

fn ticks_of(commands: &BTreeSet<(u64, Tick)>, queue: u64) -> Vec<Tick> {
    commands.range((queue, 0)..=(queue, Tick::MAX)).map(|&(_, tick)| tick).collect()
}
