//! What is known of a command, for as long as anything refers to it, and what it is known to come after.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};

use clrig::raw::Entry;
use clrig::raw::sys::{CL_COMPLETE, CL_QUEUED, cl_int};

use crate::report::HostCall;

/// A moment in the order of the host's calls.
pub type Tick = u64;

/// The lane of commands that follow everything before them in their queue.
pub const WHOLE_QUEUE: Tick = 0;

/// Finds a command in the event graph. Ids are in the order of enqueuing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommandId {
    pub tick: Tick,
    /// Passes to a later command once this one has left the graph.
    pub slot: usize,
}

/// A command, or a user event. The atomics are only ever touched under the simulator's lock.
#[derive(Debug)]
pub struct Command {
    pub id: CommandId,
    /// The queue's number, or `None` for a user event.
    pub queue: Option<u64>,
    /// Names a chain of commands in the queue, each of which waits for the one before.
    pub lane: Tick,
    pub call: HostCall,
    pub kernel_name: Option<Arc<str>>,
    status: AtomicI32,
    /// When the host learned that it had ended.
    learned_at: AtomicU64,
    /// It is a user event or a gate that the host has lost the means to set.
    is_abandoned: AtomicBool,
    /// Device times, indexed by status.
    times: [AtomicU64; 4],
}

impl Command {
    pub fn new(id: CommandId, queue: Option<u64>, lane: Tick, call: HostCall, kernel_name: Option<Arc<str>>) -> Self {
        let (status, learned_at) = (CL_QUEUED.into(), Tick::MAX.into());
        Self {
            id,
            queue,
            lane,
            call,
            kernel_name,
            status,
            learned_at,
            is_abandoned: false.into(),
            times: Default::default(),
        }
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Relaxed)
    }

    pub fn set_status(&self, status: cl_int, time: u64) {
        self.status.store(status, Relaxed);
        self.times[status.max(CL_COMPLETE) as usize].store(time, Relaxed);
    }

    pub fn time_of(&self, status: cl_int) -> u64 {
        self.times[status as usize].load(Relaxed)
    }

    /// Whether it is complete, or has failed.
    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub fn has_failed(&self) -> bool {
        self.status() < CL_COMPLETE
    }

    pub fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Relaxed)
    }

    /// What a command that this user event or gate holds up is waiting for.
    pub fn obstacle(&self) -> &'static str {
        match self.call.entry {
            Entry::CreateUserEvent => "a user event that is not set",
            _ => "a semaphore that is not signalled",
        }
    }

    pub fn mark_learned(&self, tick: Tick) {
        self.learned_at.store(tick, Relaxed);
    }

    pub fn was_learned_before(&self, tick: Tick) -> bool {
        self.learned_at.load(Relaxed) < tick
    }
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kernel_name {
            Some(name) => write!(formatter, "kernel `{name}`")?,
            None => write!(formatter, "{}", self.call.entry)?,
        }
        self.queue.iter().try_for_each(|queue| write!(formatter, " on queue {queue}"))
    }
}

/// How many predecessors a clock keeps to itself, before it copies the map that it shares.
const MOST_RECENT: usize = 8;

type Lanes = Arc<BTreeMap<(u64, Tick), Arc<Command>>>;

/// All that happens before one command: a vector clock over lanes, and what the host knew.
///
/// The many commands that may follow one barrier share its map, so that each costs the same however wide that is.
#[derive(Clone, Debug)]
pub struct Clock {
    pub command: Arc<Command>,
    /// The latest predecessor in each other lane.
    others: Option<Lanes>,
    /// The last map that was taken in, which the next predecessor is apt to have too.
    absorbed: Option<Lanes>,
    /// The command whose map `others` is.
    lender: Option<Arc<Command>>,
    /// Predecessors that are not in the map yet, oldest first.
    recent: Vec<Arc<Command>>,
    /// The latest act of the host that the command follows: its enqueuing, or the setting of a user event.
    host_tick: Tick,
}

impl Clock {
    pub fn new(command: Arc<Command>) -> Self {
        Self { host_tick: command.id.tick, command, others: None, absorbed: None, lender: None, recent: Vec::new() }
    }

    /// Whether `earlier` ends before this command starts, whatever the device does.
    pub fn follows(&self, earlier: &Command) -> bool {
        let Some(queue) = earlier.queue else { return true };
        let reaches = |lane: Tick| {
            let covers =
                |latest: &Arc<Command>| (latest.queue, latest.lane) == (Some(queue), lane) && latest.id >= earlier.id;
            covers(&self.command)
                || self.recent.iter().any(covers)
                || self.others.as_ref().and_then(|others| others.get(&(queue, lane))).is_some_and(covers)
        };
        earlier.was_learned_before(self.host_tick) || reaches(WHOLE_QUEUE) || reaches(earlier.lane)
    }

    pub fn follow_host(&mut self, tick: Tick) {
        self.host_tick = self.host_tick.max(tick);
    }

    /// Takes in a command that this one waits for.
    pub fn follow(&mut self, earlier: &Self) {
        self.follow_host(earlier.host_tick);
        if let Some(theirs) = &earlier.others {
            if self.others.is_none() || self.lender.as_ref().is_some_and(|lender| earlier.follows(lender)) {
                self.others = Some(theirs.clone());
                self.lender = earlier.command.queue.map(|_| earlier.command.clone());
            } else if self.absorbed.as_ref().is_none_or(|absorbed| !Arc::ptr_eq(absorbed, theirs)) {
                theirs.values().for_each(|command| self.include(command));
            }
            self.absorbed = Some(theirs.clone());
        }
        earlier.recent.iter().chain([&earlier.command]).for_each(|command| self.include(command));
    }

    fn include(&mut self, command: &Arc<Command>) {
        if self.follows(command) {
            return;
        }
        self.recent.retain(|known| (known.queue, known.lane) != (command.queue, command.lane));
        self.recent.push(command.clone());
        if self.recent.len() > MOST_RECENT {
            let others = self.others.get_or_insert_default();
            let is_shared = Arc::get_mut(others).is_none();
            let others = Arc::make_mut(others);
            if is_shared {
                others.retain(|_, known| !known.was_learned_before(self.host_tick));
            }
            for known in self.recent.drain(..) {
                let Some(queue) = known.queue else { continue };
                let latest = others.entry((queue, known.lane)).or_insert_with(|| known.clone());
                if latest.id < known.id {
                    *latest = known;
                }
            }
            self.lender = None;
        }
    }
}
