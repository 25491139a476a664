//! The identity and the status of a command, which its event, the graph and the checks all share.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};

use clrig::raw::Entry;
use clrig::raw::sys::{CL_COMPLETE, CL_QUEUED, cl_int};

use super::chains::Rank;
use crate::report::{Finding, HostCall};

/// A logical time. It advances when a command is enqueued, when one ends, and when the host learns of an end.
pub type Tick = u64;

/// Finds a command in the graph. Ids sort in the order in which their commands were enqueued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandId {
    /// When the command was enqueued.
    pub tick: Tick,
    /// The command's place in the graph's storage, which a later command reuses once this one has left.
    pub slot: usize,
}

/// A command in a queue, or a user event.
///
/// The atomics only let it be changed through an `Arc`. They are always used under the simulator's lock.
#[derive(Debug)]
pub struct Command {
    pub id: CommandId,
    /// The number of the command's queue, or `None` for a user event.
    pub queue: Option<u64>,
    pub(super) rank: Rank,
    /// The call that enqueued or recorded the command, or created the user event.
    pub call: HostCall,
    /// For a recorded command, the call that enqueued its command buffer or its recording.
    pub replay: Option<HostCall>,
    pub kernel_name: Option<Arc<str>>,
    status: AtomicI32,
    /// When the host learned that the command had ended, or `Tick::MAX` if it has not yet.
    learned_at: AtomicU64,
    /// Whether the host has released the event, or the semaphore that this stands for. If it is a user event that is
    /// not set, nothing can set it any more.
    is_abandoned: AtomicBool,
    /// The device's time at which the command reached each status, indexed by the status.
    times: [AtomicU64; 4],
}

impl Command {
    pub(super) fn new(
        id: CommandId,
        queue: Option<u64>,
        rank: Rank,
        (call, replay): (HostCall, Option<HostCall>),
        kernel_name: Option<Arc<str>>,
    ) -> Self {
        Self {
            id,
            queue,
            rank,
            call,
            replay,
            kernel_name,
            status: CL_QUEUED.into(),
            learned_at: Tick::MAX.into(),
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

    /// Tells whether the command is complete or has failed.
    pub fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub fn is_map(&self) -> bool {
        matches!(self.call.entry, Entry::EnqueueMapBuffer | Entry::EnqueueMapImage | Entry::EnqueueSvmMap)
    }

    pub fn is_unflushed(&self) -> bool {
        self.status() == CL_QUEUED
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

    /// Describes this user event, or this stand-in for a semaphore's signal, as the cause of a deadlock.
    pub fn obstacle(&self) -> &'static str {
        match self.call.entry {
            Entry::CreateUserEvent => "a user event that is not set",
            _ => "a semaphore that is not signalled",
        }
    }

    /// Says where the command came from, in words that follow "was".
    pub fn provenance(&self) -> String {
        match self.replay {
            Some(replay) => format!("recorded by {}, and enqueued by {replay}", self.call),
            None => format!("enqueued by {}", self.call),
        }
    }

    pub fn mark_learned(&self, tick: Tick) {
        self.learned_at.store(tick, Relaxed);
    }

    /// Tells whether the host knew before `tick` that the command had ended. Pass `Tick::MAX` to ask whether it knows
    /// now.
    pub fn was_learned_before(&self, tick: Tick) -> bool {
        self.learned_at.load(Relaxed) < tick
    }
}

impl Finding {
    /// Records the command at fault: the call that enqueued it, and its kernel if it has one.
    pub(crate) fn of_command(self, command: &Command) -> Self {
        self.at_command(command).with_kernel(command.kernel_name.as_deref())
    }

    /// Records the call that enqueued or recorded the command at fault, and names it in a first note.
    pub(crate) fn at_command(self, command: &Command) -> Self {
        self.at_call(command.call, &command.provenance()).also_at(command.replay)
    }

    /// Adds a note about the other command of a race.
    pub(crate) fn against(self, other: &Command) -> Self {
        self.also(format!("the other was {}", other.provenance()), other.call).also_at(other.replay)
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
