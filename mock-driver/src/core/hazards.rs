//! Finds commands that touch the same bytes with no order between them.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::command::{Clock, Command, Tick};

/// Where offsets count from. Memory that lives at a host address is named by it, so that its aliases meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Host,
    Device(u64),
}

/// Bytes of one object that a command read or wrote.
pub struct Access<O> {
    pub space: Space,
    /// Ascending, and none empty.
    pub ranges: SmallVec<[Range<usize>; 1]>,
    pub writes: bool,
    /// What the report calls the memory.
    pub object: O,
}

impl<O> Access<O> {
    /// From its first byte to past its last.
    pub fn span(&self) -> Range<usize> {
        self.ranges.first().zip(self.ranges.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }
}

/// An earlier access that a command is not ordered after.
pub struct Conflict {
    pub earlier: Arc<Command>,
    pub earlier_writes: bool,
    pub bytes: Range<usize>,
}

#[derive(Clone, Default)]
struct Segment {
    end: usize,
    writer: Option<Arc<Command>>,
    readers: Vec<Arc<Command>>,
}

/// How many ranges the backlog may hold, beyond a few for each command.
const SPARE_RANGES: usize = 1 << 18;
const RANGES_EACH: usize = 16;

fn range_count<O>(accesses: &[Access<O>]) -> usize {
    accesses.iter().map(|access| access.ranges.len()).sum()
}

pub struct Hazards<O> {
    /// The last writer of each run of bytes, and its readers since.
    history: BTreeMap<(Space, usize), Segment>,
    /// The commands in `history`, which is dropped once the host has waited for them all.
    recorded: VecDeque<Arc<Command>>,
    /// While each command follows the one before, as in one in-order queue, nothing can race and nothing is recorded.
    backlog: VecDeque<(Clock, Vec<Access<O>>)>,
    backlog_ranges: usize,
    /// The latest command, and whether it follows all the others that are kept.
    latest: Option<(Arc<Command>, bool)>,
}

impl<O> Default for Hazards<O> {
    fn default() -> Self {
        Self {
            history: BTreeMap::new(),
            recorded: VecDeque::new(),
            backlog: VecDeque::new(),
            backlog_ranges: 0,
            latest: None,
        }
    }
}

impl<O> Hazards<O> {
    /// Notes what a command has touched. Gives the first conflict of each access that has one.
    pub fn record(&mut self, clock: &Clock, accesses: Vec<Access<O>>) -> Vec<(Access<O>, Conflict)> {
        let is_in_line = self.all_precede(clock);
        self.latest = Some((clock.command.clone(), is_in_line));
        if is_in_line
            && self.recorded.is_empty()
            && self.backlog_ranges < SPARE_RANGES + RANGES_EACH * self.backlog.len()
        {
            self.backlog_ranges += range_count(&accesses);
            self.backlog.push_back((clock.clone(), accesses));
            return Vec::new();
        }
        self.enter_backlog();
        self.enter(clock, accesses)
    }

    /// The conflict of an access by the host, which is over at once and so is not noted.
    pub fn check(&mut self, clock: &Clock, space: Space, range: Range<usize>, writes: bool) -> Option<Conflict> {
        if self.all_precede(clock) {
            return None;
        }
        self.enter_backlog();
        self.conflict(clock, space, range, writes)
    }

    /// Whether the command is sure to follow all that have run, and so cannot race with any of them.
    pub fn all_precede(&self, clock: &Clock) -> bool {
        self.latest.as_ref().is_none_or(|(latest, is_in_line)| *is_in_line && clock.follows(latest))
    }

    /// Drops the history of memory that no longer exists.
    pub fn forget(&mut self, space: Space) {
        if !self.history.is_empty() {
            self.history.extract_if((space, 0)..=(space, usize::MAX), |_, _| true).for_each(drop);
        }
    }

    /// Drops the commands that the host had waited for before this tick.
    pub fn forget_learned(&mut self, horizon: Tick) {
        if self.latest.is_none() {
            return;
        }
        while let Some((_, accesses)) =
            self.backlog.pop_front_if(|(clock, _)| clock.command.was_learned_before(horizon))
        {
            self.backlog_ranges -= range_count(&accesses);
        }
        while self.recorded.pop_front_if(|command| command.was_learned_before(horizon)).is_some() {}
        if self.recorded.is_empty() {
            self.history.clear();
            self.latest.take_if(|_| self.backlog.is_empty());
        }
    }

    fn enter_backlog(&mut self) {
        self.backlog_ranges = 0;
        for (earlier, accesses) in std::mem::take(&mut self.backlog) {
            self.enter(&earlier, accesses);
        }
    }

    fn enter(&mut self, clock: &Clock, accesses: Vec<Access<O>>) -> Vec<(Access<O>, Conflict)> {
        self.recorded.push_back(clock.command.clone());
        let mut conflicts = Vec::new();
        for access in accesses {
            let mut first = None;
            for range in &access.ranges {
                let conflict = self.touch(clock, access.space, range.clone(), access.writes);
                first = first.or(conflict);
            }
            conflicts.extend(first.map(|conflict| (access, conflict)));
        }
        conflicts
    }

    /// Leaves the ends of the range as boundaries of segments.
    fn conflict(&mut self, clock: &Clock, space: Space, range: Range<usize>, writes: bool) -> Option<Conflict> {
        self.split(space, range.start);
        self.split(space, range.end);
        self.history.range((space, range.start)..(space, range.end)).find_map(|(&(_, start), segment)| {
            let readers = if writes { &segment.readers[..] } else { &[] };
            let readers = readers.iter().map(|reader| (reader, false));
            let mut others = segment.writer.iter().map(|writer| (writer, true)).chain(readers);
            let (earlier, earlier_writes) = others.find(|(other, _)| !clock.follows(other))?;
            Some(Conflict { earlier: earlier.clone(), earlier_writes, bytes: start..segment.end })
        })
    }

    fn touch(&mut self, clock: &Clock, space: Space, range: Range<usize>, writes: bool) -> Option<Conflict> {
        let conflict = self.conflict(clock, space, range.clone(), writes);
        if writes {
            let keys = (space, range.start)..(space, range.end);
            self.history.extract_if(keys, |_, _| true).for_each(drop);
            let segment = Segment { end: range.end, writer: Some(clock.command.clone()), readers: Vec::new() };
            self.history.insert((space, range.start), segment);
        } else {
            self.add_reader(clock, space, range);
        }
        conflict
    }

    fn add_reader(&mut self, clock: &Clock, space: Space, range: Range<usize>) {
        let mut start = range.start;
        while start < range.end {
            let next = self.history.range((space, start)..(space, range.end)).next();
            let end = next.map_or(range.end, |(&(_, next_start), _)| next_start);
            let segment = self.history.entry((space, start)).or_insert(Segment { end, ..Segment::default() });
            // Whatever races with an earlier reader that this one follows races with this one too.
            while segment.readers.pop_if(|reader| clock.follows(reader)).is_some() {}
            segment.readers.push(clock.command.clone());
            start = segment.end;
        }
    }

    /// Makes `at` the boundary of any segment that spans it.
    fn split(&mut self, space: Space, at: usize) {
        let before = self.history.range_mut((space, 0)..(space, at)).next_back();
        if let Some((_, segment)) = before.filter(|(_, segment)| segment.end > at) {
            let rest = segment.clone();
            segment.end = at;
            self.history.insert((space, at), rest);
        }
    }
}
