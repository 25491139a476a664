//! The record behind the queue-race check: which commands have touched which bytes.
//!
//! It keeps the last plain writer of each byte, and all the readers and all the atomics, for as long as a command that
//! is still to run could race with them. One atomic does not replace another, since a plain access that follows only
//! the later one still races with the earlier.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::chains::{ChainMap, Rank};
use super::clock::Clock;
use super::command::{Command, Tick};
use crate::core::base::{AnyId, Intervals};

/// An access that overlaps more earlier accesses than this is checked against their [`Summary`] before the search goes
/// on.
const SHORT_SEARCH: usize = 16;

/// The space in which the offsets of an access are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MemorySpace {
    /// The host's addresses. All memory that has a host address is in this space, so that two objects over the same
    /// bytes are seen to overlap.
    Host,
    /// One allocation on the device, by its number.
    Device(u64),
}

/// How a command touched some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccessMode {
    /// The device on which the access was atomic, or `None` for a plain access.
    pub atomic_on: Option<AnyId>,
    pub writes: bool,
}

impl AccessMode {
    /// A plain read, which sorts before every other mode.
    const READ: Self = Self { atomic_on: None, writes: false };
    const WRITE: Self = Self { atomic_on: None, writes: true };

    /// Tells whether both accesses are atomics of one device, which carries out each of them whole.
    pub fn is_atomic_with(self, other: Self) -> bool {
        self.atomic_on.is_some() && self.atomic_on == other.atomic_on
    }
}

/// An earlier access to the same bytes, which a command is not ordered after.
pub struct AccessConflict {
    pub earlier: Arc<Command>,
    pub earlier_mode: AccessMode,
    pub bytes: Range<usize>,
}

/// A command in the history, with the reads and atomics that must be removed when it is forgotten.
struct RecordedCommand {
    command: Arc<Command>,
    shared: SmallVec<[(MemorySpace, AccessMode, Range<usize>); 1]>,
}

/// One map that covers all the accesses of one mode to a space. A command that follows them all, as one after a
/// barrier does, needs no search through their accesses.
#[derive(Default)]
struct Summary {
    ranks: ChainMap,
    /// The map of the last command that followed them all. The next command's map usually shares most of its nodes with
    /// this one, and the comparison skips those.
    followed_by: ChainMap,
}

impl Summary {
    fn add(&mut self, rank: Rank) {
        self.ranks.raise(rank);
        self.followed_by.raise(rank);
    }
}

#[derive(Default)]
pub struct AccessHistory {
    /// The commands in the order in which they ran. The number of a command is its index here plus `forgotten`.
    recorded: VecDeque<RecordedCommand>,
    forgotten: usize,
    /// Covers the forgotten commands. Every command that is still to run follows those, although its own map may not
    /// show it.
    settled: ChainMap,
    /// The written runs of bytes, which do not overlap. The key is a run's start, and the value is its end and its last
    /// writer.
    writes: BTreeMap<(MemorySpace, usize), (usize, Arc<Command>)>,
    /// The ranges that have been read or touched by atomics, each under the number of its command. They may overlap.
    shared: BTreeMap<(MemorySpace, AccessMode), Intervals<usize>>,
    /// Each summary is made when a search first turns out long.
    summaries: FxHashMap<(MemorySpace, AccessMode), Summary>,
}

impl AccessHistory {
    pub fn is_empty(&self) -> bool {
        self.recorded.is_empty()
    }

    /// Drops what is known of memory that no longer exists.
    pub fn forget(&mut self, space: MemorySpace) {
        if !self.is_empty() {
            self.writes.extract_if((space, 0)..=(space, usize::MAX), |_, _| true).for_each(drop);
            for mode in self.modes(space) {
                self.summaries.remove(&(space, mode));
                self.shared.remove(&(space, mode));
            }
        }
    }

    /// Drops the commands that the host had waited for before this tick.
    pub fn forget_learned(&mut self, horizon: Tick) {
        let is_learned = |recorded: &mut RecordedCommand| recorded.command.was_learned_before(horizon);
        while let Some(RecordedCommand { command, shared }) = self.recorded.pop_front_if(is_learned) {
            if self.is_empty() {
                *self = Self::default();
                return;
            }
            for (space, mode, range) in shared {
                self.shared.entry((space, mode)).and_modify(|ranges| ranges.remove(range, self.forgotten));
            }
            self.settled.raise(command.rank);
            self.forgotten += 1;
        }
    }

    /// Starts the record of a command. [`Self::touch`] then adds its accesses.
    pub fn begin(&mut self, command: &Arc<Command>) {
        self.recorded.push_back(RecordedCommand { command: command.clone(), shared: SmallVec::new() });
    }

    /// Adds an access to the command that was begun last.
    pub fn touch(&mut self, clock: &Clock, space: MemorySpace, range: Range<usize>, mode: AccessMode) {
        let Some(RecordedCommand { command, .. }) = self.recorded.back() else { return };
        if let Some(summary) = self.summaries.get_mut(&(space, mode)) {
            summary.add(command.rank);
        }
        if mode == AccessMode::WRITE {
            self.add_write(command.clone(), space, range);
        } else {
            self.add_shared(clock, space, range, mode);
        }
    }

    /// Lists the modes in which a space may have been touched, a plain write first.
    pub fn modes(&self, space: MemorySpace) -> SmallVec<[AccessMode; 4]> {
        let keys = self.shared.range((space, AccessMode::READ)..).map(|(&key, _)| key);
        let shared = keys.take_while(|&(other, _)| other == space).map(|(_, mode)| mode);
        std::iter::once(AccessMode::WRITE).chain(shared).collect()
    }

    /// Finds an earlier access of this mode to these bytes that the clock does not follow.
    pub fn unordered(
        &mut self,
        clock: &Clock,
        space: MemorySpace,
        range: Range<usize>,
        mode: AccessMode,
    ) -> Option<AccessConflict> {
        let conflict = |(bytes, earlier): (Range<usize>, &Arc<Command>)| {
            let bytes = bytes.start.max(range.start)..bytes.end.min(range.end);
            (!clock.follows(earlier)).then(|| AccessConflict { earlier: earlier.clone(), earlier_mode: mode, bytes })
        };
        {
            let mut earlier = self.accesses(space, range.clone(), mode);
            let found = earlier.by_ref().take(SHORT_SEARCH).find_map(conflict);
            if found.is_some() || earlier.next().is_none() {
                return found;
            }
        }
        if self.follows_all(clock, space, mode) {
            return None;
        }
        self.accesses(space, range.clone(), mode).find_map(conflict)
    }

    /// Gives the accesses of one mode that overlap a range.
    fn accesses(
        &self,
        space: MemorySpace,
        range: Range<usize>,
        mode: AccessMode,
    ) -> impl Iterator<Item = (Range<usize>, &Arc<Command>)> {
        let Range { start, end } = range;
        let writes = (mode == AccessMode::WRITE).then(|| {
            let before = self.writes.range((space, 0)..(space, start)).next_back().filter(|(_, run)| run.0 > start);
            let runs = before.into_iter().chain(self.writes.range((space, start)..(space, end)));
            runs.map(|(&(_, start), (end, writer))| (start..*end, writer))
        });
        let shared = self.shared.get(&(space, mode)).map(|ranges| {
            ranges.overlaps(range).map(|(bytes, number)| (bytes, &self.recorded[number - self.forgotten].command))
        });
        writes.into_iter().flatten().chain(shared.into_iter().flatten())
    }

    /// Tells whether the clock follows every access of this mode to the space.
    fn follows_all(&mut self, clock: &Clock, space: MemorySpace, mode: AccessMode) -> bool {
        let mut summary = self.summaries.remove(&(space, mode)).unwrap_or_else(|| {
            let mut summary = Summary::default();
            for (_, command) in self.accesses(space, 0..usize::MAX, mode) {
                summary.add(command.rank);
            }
            summary
        });
        let ranks = clock.ranks();
        let follows = summary.ranks.is_within(&ranks, &summary.followed_by, |rank| self.settled.covers(rank));
        if follows {
            summary.followed_by = ranks;
        }
        self.summaries.insert((space, mode), summary);
        follows
    }

    fn add_write(&mut self, command: Arc<Command>, space: MemorySpace, range: Range<usize>) {
        self.split(space, range.start);
        self.split(space, range.end);
        self.writes.extract_if((space, range.start)..(space, range.end), |_, _| true).for_each(drop);
        self.writes.insert((space, range.start), (range.end, command));
    }

    /// Cuts the written run that spans the offset `at` in two there, if there is such a run.
    fn split(&mut self, space: MemorySpace, at: usize) {
        let before = self.writes.range_mut((space, 0)..(space, at)).next_back();
        if let Some((_, run)) = before.filter(|(_, run)| run.0 > at) {
            let rest = run.clone();
            run.0 = at;
            self.writes.insert((space, at), rest);
        }
    }

    fn add_shared(&mut self, clock: &Clock, space: MemorySpace, range: Range<usize>, mode: AccessMode) {
        let ranges = self.shared.entry((space, mode)).or_default();
        // An earlier access of the same mode and range can be dropped if this command follows it, because a later
        // access that races with that one races with this one too.
        while let Some(number) = ranges.last_named(&range)
            && clock.follows(&self.recorded[number - self.forgotten].command)
        {
            ranges.remove(range.clone(), number);
        }
        ranges.insert(range.clone(), self.forgotten + self.recorded.len() - 1);
        if let Some(latest) = self.recorded.back_mut() {
            latest.shared.push((space, mode, range));
        }
    }
}
