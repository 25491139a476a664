//! The queue-race check: finds two commands that touch the same bytes with no order between them.
//!
//! # The problem
//!
//! Commands in different queues, or in one out-of-order queue, may run at the same time unless something orders them.
//! If one writes bytes that the other reads or writes, the result depends on the device. A test cannot be relied on to
//! show this, because any one run picks an order, and often the intended one.
//!
//! # The method
//!
//! The check asks what the program has guaranteed, and ignores the order in which the simulator ran the commands. Each
//! command has a [`Clock`], which tells whether an earlier command must have ended before it starts. When a command has
//! run, the bytes that it touched are looked up in the [`AccessHistory`]. An earlier access to the same bytes is a race
//! if either access writes and the clock does not follow the earlier command. For a kernel, the bytes are those that
//! the interpreter saw it touch, so two kernels may work on different parts of one buffer.
//!
//! A race between two atomics of one device is only a hazard, because the device carries out each of them whole.
//!
//! Three things keep this cheap:
//! - A command does not list its accesses at all if the host is already waiting for it and nothing can run beside it.
//!   `core/run/schedule.rs` decides that.
//! - While each command follows the one before, as in a single in-order queue, nothing can race. The accesses are then
//!   only appended to a *backlog*, which is entered into the history when a command breaks the pattern.
//! - A command is forgotten once the host has waited for it and every command that was enqueued before that wait has
//!   run.
//!
//! # What it misses
//!
//! - Only the accesses of this run are seen. A race that needs other input is not found.
//! - The host counts as one thread. A wait by one thread orders the commands that any thread enqueues later, and
//!   [`thread_races`](super::thread_races) looks into whether it does.
//! - Only the last plain writer of each byte is kept, and a command gets at most one defect and one hazard. One defect
//!   can therefore hide another until it is mended.
//! - The host's own loads and stores are left to `core/host_memory`, and races between the work-items of one launch to
//!   the interpreter.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::clock::Clock;
use super::command::{Command, Tick};
use super::history::{AccessConflict, AccessHistory, AccessMode, MemorySpace};
use crate::core::base::{AnyId, Label};
use crate::report::{Finding, Kind};

/// Says what a [`MemAccess`] touched, for the report.
#[derive(Clone, Copy)]
pub enum AccessedMemory {
    /// A memory object, with the offset of its first byte in its space.
    Object(Label, usize),
    /// The host's memory, as the source or the destination of a transfer.
    Host,
}

/// The bytes of one object that a command read or wrote.
#[derive(Clone)]
pub struct MemAccess {
    pub space: MemorySpace,
    /// The offsets in the space. The ranges ascend, and none is empty.
    pub ranges: SmallVec<[Range<usize>; 1]>,
    pub writes: bool,
    /// The device on which the accesses were atomic, or `None` if they were plain.
    pub atomic_on: Option<AnyId>,
    pub object: AccessedMemory,
}

impl MemAccess {
    fn mode(&self) -> AccessMode {
        AccessMode { atomic_on: self.atomic_on, writes: self.writes }
    }

    /// Gives the range from the first byte to just past the last.
    pub fn span(&self) -> Range<usize> {
        self.ranges.first().zip(self.ranges.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }
}

/// The backlog may hold this many ranges, and `RANGES_EACH` more for each of its commands. Beyond that it is entered
/// into the history, which does not keep what has been overwritten.
const SPARE_RANGES: usize = 1 << 18;
const RANGES_EACH: usize = 16;

fn range_count(accesses: &[MemAccess]) -> usize {
    accesses.iter().map(|access| access.ranges.len()).sum()
}

#[derive(Default)]
pub struct QueueRaces {
    history: AccessHistory,
    /// The commands that have run but are not in the history yet, because each followed the one before.
    backlog: VecDeque<(Arc<Command>, Clock, Vec<MemAccess>)>,
    backlog_ranges: usize,
    /// The command that ran last, and whether it follows all the others that are still remembered.
    latest: Option<(Arc<Command>, bool)>,
}

impl QueueRaces {
    /// Records what a command has touched. If it races, this gives a finding for its worst defect and one for its worst
    /// hazard. The worst race is one between two writes.
    pub fn record(&mut self, command: &Arc<Command>, clock: &Clock, accesses: Vec<MemAccess>) -> Vec<Finding> {
        let is_in_line = self.all_precede(clock);
        self.latest = Some((command.clone(), is_in_line));
        if is_in_line
            && self.history.is_empty()
            && self.backlog_ranges < SPARE_RANGES + RANGES_EACH * self.backlog.len()
        {
            self.backlog_ranges += range_count(&accesses);
            self.backlog.push_back((command.clone(), clock.clone(), accesses));
            return Vec::new();
        }
        self.enter_backlog();
        self.history.begin(command);
        let mut races = Vec::new();
        for access in &accesses {
            self.find_races(clock, access, &mut races);
        }
        for access in &accesses {
            self.enter(clock, access);
        }
        let worst = |is_hazard| {
            let graded = races.iter().filter(|race| race.is_hazard() == is_hazard);
            graded.max_by_key(|race| (race.access.writes, race.conflict.earlier_mode.writes))
        };
        [false, true].into_iter().filter_map(worst).map(|race| race.finding(command)).collect()
    }

    /// Finds a command that races with an access by the host. Such an access is over at once, so it is not recorded.
    pub fn check(
        &mut self,
        clock: &Clock,
        space: MemorySpace,
        range: Range<usize>,
        writes: bool,
    ) -> Option<AccessConflict> {
        if self.all_precede(clock) {
            return None;
        }
        self.enter_backlog();
        let mut modes = self.history.modes(space).into_iter().filter(|earlier| writes || earlier.writes);
        modes.find_map(|earlier| self.history.unordered(clock, space, range.clone(), earlier))
    }

    /// Tells whether the clock is sure to follow every command that has run, so that it can race with none of them.
    pub fn all_precede(&self, clock: &Clock) -> bool {
        self.latest.as_ref().is_none_or(|(latest, is_in_line)| *is_in_line && clock.follows(latest))
    }

    /// Drops the history of memory that no longer exists.
    pub fn forget(&mut self, space: MemorySpace) {
        self.history.forget(space);
    }

    /// Drops the commands that the host had waited for before this tick.
    pub fn forget_learned(&mut self, horizon: Tick) {
        if self.latest.is_none() {
            return;
        }
        while let Some((.., accesses)) = self.backlog.pop_front_if(|(command, ..)| command.was_learned_before(horizon))
        {
            self.backlog_ranges -= range_count(&accesses);
        }
        self.history.forget_learned(horizon);
        if self.history.is_empty() {
            self.latest.take_if(|_| self.backlog.is_empty());
        }
    }

    fn enter_backlog(&mut self) {
        self.backlog_ranges = 0;
        for (command, clock, accesses) in std::mem::take(&mut self.backlog) {
            self.history.begin(&command);
            for access in &accesses {
                self.enter(&clock, access);
            }
        }
    }

    /// Adds to `races` the first race of this access with the earlier accesses of each mode.
    fn find_races<'a>(&mut self, clock: &Clock, access: &'a MemAccess, races: &mut Vec<Race<'a>>) {
        for earlier in self.history.modes(access.space).into_iter().filter(|earlier| access.writes || earlier.writes) {
            let unordered = |range: &Range<usize>| self.history.unordered(clock, access.space, range.clone(), earlier);
            races.extend(access.ranges.iter().find_map(unordered).map(|conflict| Race { access, conflict }));
        }
    }

    /// Adds an access to the history of the command that was begun last.
    fn enter(&mut self, clock: &Clock, access: &MemAccess) {
        for range in &access.ranges {
            self.history.touch(clock, access.space, range.clone(), access.mode());
        }
    }
}

/// An access, and an earlier one that it has no order with.
struct Race<'a> {
    access: &'a MemAccess,
    conflict: AccessConflict,
}

impl Race<'_> {
    fn is_hazard(&self) -> bool {
        self.access.mode().is_atomic_with(self.conflict.earlier_mode)
    }

    /// Makes the finding, given the command that made the later access.
    fn finding(&self, command: &Command) -> Finding {
        let Self { access, conflict: AccessConflict { earlier, earlier_mode, bytes } } = self;
        let verb = |mode: AccessMode| match (mode.atomic_on, mode.writes) {
            (None, true) => "writes",
            (None, false) => "reads",
            (Some(_), true) => "atomically updates",
            (Some(_), false) => "atomically reads",
        };
        let (noun, what, offset, size) = match access.object {
            AccessedMemory::Object(label, origin) => {
                let (start, end) = (bytes.start.saturating_sub(origin), bytes.end.saturating_sub(origin));
                (label.noun, format!("bytes {start}..{end} of {label}"), Some(start), end - start)
            }
            AccessedMemory::Host => ("host memory", format!("{} bytes of host memory", bytes.len()), None, bytes.len()),
        };
        let message = format!(
            "{command} {} {what}, which {earlier} {} with no order between the two",
            verb(access.mode()),
            verb(*earlier_mode)
        );
        let mut finding = Finding::new(Kind::QueueRace, "", message)
            .at_bytes(offset, Some(size))
            .at_command(command)
            .against(earlier);
        if let AccessedMemory::Object(label, _) = access.object {
            finding = finding.involving(label);
        }
        let finding = between(finding, [command, earlier], noun);
        match (access.atomic_on, earlier_mode.atomic_on) {
            _ if self.is_hazard() => finding.hazard().note(ONE_DEVICE),
            (Some(_), Some(_)) => finding.note("atomics on one device are not atomic to another device"),
            _ => finding,
        }
        .note(match command.replay.and(earlier.replay).is_some() && command.queue == earlier.queue {
            true => "order the commands of one command buffer by a sync point or a barrier, and two by an event",
            false => "put one's event in the other's wait list, or wait on the host between them",
        })
    }
}

const ONE_DEVICE: &str =
    "this is harmless here, since both sides are atomics and one device carries out each of them whole";

/// Gives the finding for a race its kernel, its variable and its cause. They do not depend on which of the two commands
/// ran first, since that changes with the seed and from one turn of a loop to the next.
pub(super) fn between(finding: Finding, commands: [&Command; 2], noun: &str) -> Finding {
    let mut sides = commands.map(|command| match command.kernel_name.as_deref() {
        Some(kernel) => (format!("kernel `{kernel}`"), command.call.key(), Some(kernel)),
        None => (command.call.entry.to_string(), command.call.key(), None),
    });
    sides.sort();
    let [(one, one_call, one_kernel), (other, other_call, other_kernel)] = sides;
    let variable = format!("{noun} between {one} and {other}");
    let cause = format!("{}: {variable} {one_call} {other_call}", finding.kind);
    Finding { cause, ..finding }.of_variable(variable).with_kernel(one_kernel.or(other_kernel))
}
