//! The thread-race check: finds commands of two threads that only luck, or a lock that the simulator cannot see, has
//! put in order.
//!
//! Say that one thread enqueues a write and waits for it, and that another then enqueues a read on a queue of its own.
//! The [queue-race check](super::queue_races) finds the two in order, although the second thread may never have heard
//! of that wait. The program's own locks would tell it, so this is only a hazard.
//!
//! Each thread has a *horizon*: the tick up to which other threads' commands may be known to it. The horizon is
//! generous, and moves up with everything that could have passed the knowledge on:
//! - The thread was created after the command was enqueued, which a *census* of the process's threads shows.
//! - The thread used a queue, or an event of a queue, on which another thread had enqueued that command or a later one.
//! - A callback was called, a user event was set, or a semaphore was signalled.
//!
//! A thread that has ended is also taken to have been joined by the threads that may have created it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use clrig::raw::Entry;
use rustc_hash::FxHashMap;

use super::command::{Command, Tick};
use super::queue_races::{AccessedMemory, MemAccess, between};
use crate::core::base::first_overlap;
use crate::host::threads::{self, HostThread, Tid};
use crate::report::{Finding, Kind};

/// A census is taken at each of the first commands, and then at one in `CENSUS_PERIOD`.
const FIRST_COMMANDS: u64 = 32;
const CENSUS_PERIOD: u64 = 256;
/// How many accesses an allocation remembers, and how many ranges of each.
const MOST_USES: usize = 8;
const MOST_RANGES: usize = 64;

/// The thread that enqueued a command, and what it could know then.
#[derive(Clone)]
pub struct Author {
    thread: Arc<HostThread>,
    /// The earliest tick at which the thread is known to have existed.
    born: Tick,
    horizon: Tick,
    /// Whether it is the main thread or has created a context. Such a thread is likely to have started the others.
    is_leader: bool,
}

impl Author {
    /// Tells whether this thread may know of a command of `other`'s, without a lock.
    fn may_know(&self, other: &Self, command: &Command) -> bool {
        let may_have_joined = other.thread.has_ended() && (self.is_leader || self.born < other.born);
        self.thread.number == other.thread.number || command.id.tick <= self.horizon || may_have_joined
    }
}

/// The latest commands of a queue.
#[derive(Default)]
struct Latest {
    thread: u64,
    tick: Tick,
    /// The latest command from any other thread than that.
    tick_of_other: Tick,
}

#[derive(Default)]
pub struct ThreadOrder {
    threads: FxHashMap<u64, Author>,
    queues: FxHashMap<u64, Latest>,
    /// The threads of the process at the last census, each with the tick of the first census that saw it.
    census: FxHashMap<Tid, Tick>,
    /// The tick up to which commands may be known to every thread.
    common_horizon: Tick,
    commands: u64,
}

impl ThreadOrder {
    /// Gives the record of the calling thread, unless that thread is ending.
    fn current(&mut self, now: Tick) -> Option<&mut Author> {
        let thread = HostThread::current()?;
        Some(self.threads.entry(thread.number).or_insert_with(|| {
            let born = self.census.get(&thread.tid).copied().unwrap_or(now);
            Author { thread, born, horizon: born, is_leader: threads::is_main() }
        }))
    }

    /// Records that the calling thread has created a context.
    pub fn note_leader(&mut self, now: Tick) {
        self.current(now).into_iter().for_each(|author| author.is_leader = true);
    }

    /// Records that the calling thread has waited for a command of this queue, or has made a command wait for one.
    pub fn hear(&mut self, queue: u64, now: Tick) {
        if let Some(&Latest { thread, tick, tick_of_other }) = self.queues.get(&queue)
            && let Some(author) = self.current(now)
        {
            author.horizon = author.horizon.max(if thread == author.thread.number { tick_of_other } else { tick });
        }
    }

    /// Records that any thread may know of the commands so far.
    pub fn tell_all(&mut self, now: Tick) {
        self.common_horizon = now;
    }

    /// Records that the calling thread is enqueuing the command that will have the tick after `now`. It gives the
    /// command's author if its accesses are worth listing for this check.
    pub fn enqueue(&mut self, queue: u64, wait_list: &[Arc<Command>], entry: Entry, now: Tick) -> Option<Author> {
        let is_early = self.commands < FIRST_COMMANDS;
        if is_early || self.commands.is_multiple_of(CENSUS_PERIOD) {
            let seen = |tid| (tid, self.census.get(&tid).copied().unwrap_or(now));
            self.census = threads::all().into_iter().flatten().map(seen).collect();
            self.threads.retain(|_, author| !author.thread.has_ended());
        }
        self.commands += 1;
        for queue in wait_list.iter().filter_map(|event| event.queue).chain([queue]) {
            self.hear(queue, now);
        }
        let horizon = self.common_horizon;
        let author =
            self.current(now).map(|author| Author { horizon: author.horizon.max(horizon), ..author.clone() })?;
        let latest = self.queues.entry(queue).or_default();
        let tick_of_other = if latest.thread == author.thread.number { latest.tick_of_other } else { latest.tick };
        *latest = Latest { thread: author.thread.number, tick: now + 1, tick_of_other };
        if entry == Entry::EnqueueSignalSemaphores {
            self.tell_all(now);
        }
        (self.census.len().max(self.threads.len()) > 1 && (is_early || self.queues.len() > 1)).then_some(author)
    }

    /// Forgets a queue that has been destroyed, and so has no events left either.
    pub fn forget_queue(&mut self, queue: u64) {
        self.queues.remove(&queue);
    }
}

struct Use {
    author: Author,
    command: Arc<Command>,
    ranges: Vec<Range<usize>>,
    writes: bool,
    is_atomic: bool,
}

/// The latest accesses to one allocation, oldest first.
#[derive(Default)]
pub struct RecentUses(VecDeque<Use>);

impl RecentUses {
    /// Records an access, and gives a hazard if its thread cannot be seen to know of an earlier one that it conflicts
    /// with.
    pub fn record(&mut self, author: &Author, command: &Arc<Command>, access: &MemAccess) -> Option<Finding> {
        let (writes, is_atomic) = (access.writes, access.atomic_on.is_some());
        let conflicts = |earlier: &&Use| (writes || earlier.writes) && !(is_atomic && earlier.is_atomic);
        // Without the wait, the queue-race check has its own finding.
        let is_lucky = |earlier: &&Use| {
            earlier.command.was_learned_before(command.id.tick) && !author.may_know(&earlier.author, &earlier.command)
        };
        let finding = self.0.iter().rev().filter(conflicts).filter(is_lucky).find_map(|earlier| {
            let bytes = first_overlap(earlier.ranges.iter().cloned(), access.ranges.iter().cloned())?;
            finding(earlier, command, access, bytes)
        });
        let ranges = access.ranges[..access.ranges.len().min(MOST_RANGES)].to_vec();
        let is_repeated = |earlier: &Use| earlier.author.thread.number == author.thread.number;
        self.0.retain(|earlier| !(is_repeated(earlier) && earlier.writes == writes && earlier.ranges == ranges));
        if self.0.len() == MOST_USES {
            self.0.pop_front();
        }
        self.0.push_back(Use { author: author.clone(), command: command.clone(), ranges, writes, is_atomic });
        finding
    }
}

fn finding(earlier: &Use, command: &Command, access: &MemAccess, bytes: Range<usize>) -> Option<Finding> {
    let AccessedMemory::Object(label, origin) = access.object else { return None };
    let (start, end) = (bytes.start.saturating_sub(origin), bytes.end.saturating_sub(origin));
    let [verb, other_verb] = [access.writes, earlier.writes].map(|writes| if writes { "writes" } else { "reads" });
    let other = &earlier.command;
    let message = format!(
        "{command} {verb} bytes {start}..{end} of {label}, which {other} {other_verb} for another thread, and only \
         that thread's wait puts the two in order"
    );
    let finding = Finding::new(Kind::ThreadRace, "", message)
        .at_bytes(Some(start), Some(end - start))
        .at_command(command)
        .against(other)
        .involving(label);
    let finding = between(finding, [command, other], label.noun).hazard();
    Some(finding.note("this is harmless if a lock or a message orders the threads; if not, pass the other's event on"))
}
