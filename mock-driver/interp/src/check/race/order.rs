//! Decides which earlier accesses happen before what a lane does now.
//!
//! Barriers are kept as times, which settle nearly every question in a comparison or two. What passes through atomics
//! is kept in [`Releases`], and only for a kernel that uses the result of some atomic. No other kernel can find out
//! that a release has happened, so whatever order it had in this run, it would lack in another.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Accesses, Sought};
use super::record::{AccessRecord, Flag, Time};
use super::releases::{self, Releases};
use super::semantics::{LaneAtomic, Scope, Semantics, Space};
use crate::defect::Cure;

/// How far one lane has synchronised. Each field has a time for each space, and says something of the lane's accesses
/// before that time.
#[derive(Clone, Copy, Debug, Default)]
struct LaneState {
    /// The accesses before this time precede the lane's last fence.
    fenced: [Time; 2],
    /// These accesses are visible to the whole group, since a barrier with any flags followed that fence.
    settled: [Time; 2],
    /// These accesses are visible to the lane's sub-group.
    sub_group_barrier: [Time; 2],
}

/// What a batch did that might tell other groups of its accesses to global memory before some time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Signals {
    /// An atomic write to global memory followed these accesses.
    written: Time,
    /// A fence or a barrier of any scope came before that write.
    fenced: Time,
    /// No later access was released to the device.
    released: Time,
}

/// The latest atomic read of a variable, while no atomic write has followed it.
#[derive(Clone, Copy, Debug)]
struct LastRead {
    time: Time,
    /// The lane that read, unless several did.
    lane: Option<usize>,
}

/// The launch's clock, and what its barriers, fences and atomics have put in order.
#[derive(Debug, Default)]
pub(crate) struct HappensBefore {
    now: Time,
    /// When the running batch began.
    start: Time,
    /// When each batch began. The last is running.
    starts: SmallVec<[Time; 4]>,
    /// How many batches ran before `starts[0]`. It is zero unless the clock has been restarted.
    forgotten: usize,
    /// The time of the last work-group barrier that fenced each space.
    barrier: [Time; 2],
    /// The time of the last work-group barrier with any flags.
    meeting: Time,
    sub_group_size: usize,
    /// How many consecutive work-items of a group the device runs in lock-step, or 0 if it promises that of none.
    warp_size: usize,
    /// Whether atomics of different scopes may meet at one variable.
    pub mixes_scopes: bool,
    /// The size of each work-group of the running batch.
    group_size: usize,
    /// The state of each lane. The list is empty until the batch has a fence, a release, an acquire or a sub-group
    /// barrier.
    lanes: Vec<LaneState>,
    lane_count: usize,
    /// What atomics have passed on, if the kernel uses the result of one.
    releases: Option<Box<Releases>>,
    /// The accesses to global memory that the last barrier showed to the whole group, once a release has needed them.
    group: Option<Accesses>,
    /// The time of the batch's last fence on global memory, or 0.
    last_fence: Time,
    /// Whether the launch has had a fence, or an atomic that releases.
    has_fenced: bool,
    /// Whether the batch has made an atomic whose result is used.
    has_listened: bool,
    signals: Signals,
    /// The signals of each finished batch that made any, by the batch's position in `starts`.
    earlier_signals: FxHashMap<usize, Signals>,
    /// The last reads of the batch, by the address of the variable.
    last_reads: FxHashMap<u64, LastRead>,
}

impl HappensBefore {
    pub fn new(lane_count: usize, sub_group_size: usize, warp_size: usize, mixes_scopes: bool) -> Self {
        Self { sub_group_size, warp_size, mixes_scopes, lane_count, ..Self::default() }
    }

    /// Lets atomics give order. It must be called before the first batch, if the kernel uses the result of an atomic.
    pub fn follow_atomics(&mut self) {
        self.releases = Some(Box::new(Releases::new(self.lane_count, self.sub_group_size)));
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// Returns the record of a plain access that lane 0 makes now, at this site.
    #[inline(always)]
    pub fn record(&self, site: u32) -> AccessRecord {
        AccessRecord::new(self.now, site)
    }

    /// Returns the time at which the batch began. An access of this time races with nothing later in the batch, but
    /// still races with other batches.
    #[inline(always)]
    pub fn start(&self) -> Time {
        self.start
    }

    /// Whether some lanes have order that others lack.
    #[inline]
    pub fn varies(&self) -> bool {
        !self.lanes.is_empty()
    }

    #[inline]
    pub fn last_barrier(&self, space: Space) -> Time {
        self.barrier[space as usize]
    }

    pub fn last_meeting(&self) -> Time {
        self.meeting
    }

    /// Whether an access is of the running batch, and a work-group barrier with any flags has followed it.
    pub fn has_met_since(&self, earlier: AccessRecord) -> bool {
        (self.start..self.meeting).contains(&earlier.time())
    }

    /// Whether the lane that a record names runs in lock-step with this lane.
    pub fn is_in_warp(&self, earlier: AccessRecord, lane: usize) -> bool {
        let warp = |lane: usize| (lane / self.group_size, lane % self.group_size / self.warp_size);
        self.warp_size > 0 && earlier.time() >= self.start && warp(earlier.lane()) == warp(lane)
    }

    /// Whether all the lanes of a batch run in lock-step.
    pub fn is_one_warp(&self) -> bool {
        self.lane_count == self.group_size && self.group_size <= self.warp_size
    }

    /// Returns the turn of the batch that was running at that time.
    pub fn turn_at(&self, time: Time) -> usize {
        self.forgotten + self.position_at(time)
    }

    fn position_at(&self, time: Time) -> usize {
        self.starts.partition_point(|&start| start <= time).saturating_sub(1)
    }

    /// Whether time or room has run out, so that every record must be dropped and [`Self::restart`] called.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.now > AccessRecord::MAX_TIME - 16 || self.releases.as_ref().is_some_and(|releases| releases.is_full())
    }

    /// Starts the clock afresh within the running batch.
    pub fn restart(&mut self) {
        let forgotten = self.forgotten + self.starts.len() - 1;
        let Self { group_size, has_listened, .. } = *self;
        let (has_fenced, follows_atomics) = (self.follows_fence(Space::Global), self.releases.is_some());
        *self = Self {
            forgotten,
            has_fenced,
            ..Self::new(self.lane_count, self.sub_group_size, self.warp_size, self.mixes_scopes)
        };
        if follows_atomics {
            self.follow_atomics();
        }
        self.begin_batch(group_size);
        self.has_listened = has_listened;
    }

    pub fn begin_batch(&mut self, group_size: usize) {
        if let Some(releases) = &mut self.releases {
            releases.begin_batch();
            if self.signals != Signals::default() {
                self.earlier_signals.insert(self.starts.len() - 1, std::mem::take(&mut self.signals));
            }
            (self.group, self.last_fence, self.has_listened) = Default::default();
            releases::clear(&mut self.last_reads);
        }
        self.lanes.clear();
        self.group_size = group_size;
        self.start = self.now + 1;
        self.starts.push(self.start);
        self.now += 2;
        self.barrier = [self.now; 2];
    }

    fn states(&mut self) -> &mut [LaneState] {
        self.lanes.resize(self.lane_count, LaneState::default());
        &mut self.lanes
    }

    /// Notes a work-group barrier that fences these spaces.
    pub fn barrier(&mut self, spaces: [bool; 2]) {
        self.now += 1;
        self.meeting = self.now;
        self.barrier = advanced(self.barrier, spaces, self.now);
        self.lanes.iter_mut().for_each(|state| state.settled = state.fenced);
        if let Some(releases) = &mut self.releases {
            self.group = None;
            releases.meet_in_group();
            self.leave_barrier(0..self.lane_count, spaces, Scope::WorkGroup);
        }
    }

    /// Notes a barrier in each of these sub-groups, which are given as ranges of lanes.
    pub fn sub_group_barrier(&mut self, sub_groups: impl Iterator<Item = Range<usize>>, spaces: [bool; 2]) {
        self.now += 1;
        let now = self.now;
        for lanes in sub_groups {
            for state in &mut self.states()[lanes.clone()] {
                state.sub_group_barrier = advanced(state.sub_group_barrier, spaces, now);
            }
            if let Some(releases) = &mut self.releases {
                releases.meet_in_sub_group(lanes.clone(), spaces, now);
                self.leave_barrier(lanes, spaces, Scope::SubGroup);
            }
        }
    }

    /// Makes the acquire fence with which a barrier ends.
    fn leave_barrier(&mut self, lanes: Range<usize>, spaces: [bool; 2], scope: Scope) {
        if let Some(releases) = self.releases.as_mut().filter(|releases| releases.has_observed()) {
            let semantics = Semantics { releases: false, acquires: true, scope, spaces };
            lanes.for_each(|lane| releases.fence(lane, semantics, self.now, Accesses::NONE));
        }
    }

    /// Notes a fence in these lanes.
    pub fn fence(&mut self, lanes: impl Iterator<Item = usize>, semantics: Semantics) {
        if semantics.is_relaxed() || semantics.scope == Scope::WorkItem {
            return;
        }
        self.now += 1;
        self.has_fenced = true;
        if semantics.spaces[Space::Global as usize] {
            self.last_fence = self.now;
        }
        let (now, group) = (self.now, self.group_for(semantics));
        self.states();
        let (states, mut releases) = (&mut self.lanes[..], self.releases.as_deref_mut());
        for lane in lanes {
            states[lane].fenced = advanced(states[lane].fenced, semantics.spaces, now);
            if let Some(releases) = &mut releases {
                releases.fence(lane, semantics, now, group);
            }
        }
    }

    /// Returns the accesses to global memory that barriers have shown to the whole group, if this order can release
    /// them to other groups.
    fn group_for(&mut self, semantics: Semantics) -> Accesses {
        let Some(releases) = self.releases.as_mut().filter(|_| semantics.exports()) else { return Accesses::NONE };
        *self.group.get_or_insert_with(|| {
            let (at, mut lane) = (Space::Global as usize, 0);
            let mut group = releases.with_claim(Accesses::NONE, 0..self.lane_count, self.barrier[at]);
            for run in self.lanes.chunk_by(|a, b| a.settled[at] == b.settled[at]) {
                if run[0].settled[at] > self.barrier[at] {
                    group = releases.with_claim(group, lane..lane + run.len(), run[0].settled[at]);
                }
                lane += run.len();
            }
            group
        })
    }

    /// Whether a fence may come before an atomic on this space. A barrier with the global flag counts as one.
    fn follows_fence(&self, space: Space) -> bool {
        self.has_fenced || space == Space::Global && self.last_barrier(Space::Global) > self.start + 1
    }

    /// Whether an atomic read gives order. One whose result is unused cannot tell the kernel that a release has
    /// happened, so it counts only if an earlier atomic of the group may have told it.
    pub fn listens(&mut self, is_used: impl FnOnce() -> bool) -> bool {
        self.has_listened = self.has_listened || self.releases.is_some() && is_used();
        self.has_listened
    }

    /// Notes that an atomic instruction begins. Returns true if it can give or take any order, and must then be
    /// followed by [`Self::atomic`]. In most kernels none can.
    pub fn begin_atomic(&mut self, space: Space, semantics: Semantics, writes: bool) -> bool {
        let Some(releases) = &self.releases else { return semantics.releases && writes };
        if space == Space::Global && writes {
            let fenced = if semantics.releases { self.now + 1 } else { self.last_fence };
            let barrier = Some(self.last_barrier(Space::Global)).filter(|&barrier| barrier > self.start + 1);
            self.signals = Signals { written: self.now + 1, fenced: fenced.max(barrier.unwrap_or(0)), ..self.signals };
        }
        semantics.releases || !releases.is_idle() || self.has_listened && self.follows_fence(space)
    }

    /// Notes the lanes of an atomic instruction, in the order in which they took effect.
    pub fn atomic(&mut self, lanes: impl Iterator<Item = LaneAtomic>, semantics: Semantics) {
        self.now += 1;
        self.has_fenced |= semantics.releases;
        let group = self.group_for(semantics);
        for atomic in lanes {
            if semantics.releases && atomic.writes {
                let (now, state) = (self.now, &mut self.states()[atomic.lane]);
                state.fenced = advanced(state.fenced, semantics.spaces, now);
            }
            let Some(releases) = &mut self.releases else { continue };
            self.signals.released = self.signals.released.max(releases.atomic(atomic, semantics, self.now, group));
            if self.follows_fence(atomic.space) {
                self.note_read(atomic);
            }
        }
        if self.releases.as_ref().is_some_and(|releases| releases.has_passed_on()) {
            self.states();
        }
    }

    fn note_read(&mut self, LaneAtomic { lane, address, listens, writes, .. }: LaneAtomic) {
        if listens {
            let last = self.last_reads.entry(address).or_insert(LastRead { time: 0, lane: Some(lane) });
            *last = LastRead { time: self.now, lane: (writes || last.lane == Some(lane)).then_some(lane) };
        } else if writes && !self.last_reads.is_empty() {
            self.last_reads.remove(&address);
        }
    }

    /// Whether a lane knows the last value of the atomic variable at an address, from its own read or from one before a
    /// barrier. The variable's earlier atomics are then over on any device, whatever their scope, so that the last
    /// group to count may reset the counter with a plain store.
    pub fn knows_last_value(&self, lane: usize, address: u64) -> bool {
        let last = self.last_reads.get(&address);
        last.is_some_and(|last| last.lane.is_none_or(|reader| reader == lane) || last.time < self.meeting)
    }

    #[inline(always)]
    pub fn barrier_order(&self, space: Space) -> BarrierOrder {
        // Local memory is new in each batch, so the accesses of earlier batches count as ordered.
        let floor = AccessRecord::new(if space == Space::Global { self.start() } else { 0 }, 0);
        BarrierOrder { floor, barrier: AccessRecord::new(self.last_barrier(space), 0) }
    }

    /// Whether an earlier access happens before what this lane does now.
    #[inline]
    pub fn precedes(&self, earlier: AccessRecord, lane: usize, space: Space) -> bool {
        self.barrier_order(space).precedes(earlier, lane)
            || self.varies() && self.synchronised(earlier, lane, space, true)
    }

    /// Does the same more quickly, but may overlook order that has passed through several atomics.
    #[inline]
    pub fn plainly_precedes(&self, earlier: AccessRecord, lane: usize, space: Space) -> bool {
        self.barrier_order(space).precedes(earlier, lane)
            || self.varies() && self.synchronised(earlier, lane, space, false)
    }

    /// Whether a fence, an atomic or a sub-group barrier puts an earlier access before what this lane does now.
    fn synchronised(&self, earlier: AccessRecord, lane: usize, space: Space, thorough: bool) -> bool {
        let (time, other, at) = (earlier.time(), earlier.lane(), space as usize);
        if time >= self.start {
            let (theirs, size) = (&self.lanes[other], self.sub_group_size);
            if time < theirs.settled[at] || other / size == lane / size && time < theirs.sub_group_barrier[at] {
                return true;
            }
        }
        let Some(releases) = &self.releases else { return false };
        if time >= self.start && other == lane {
            // The record stands for other lanes too, and does not say which.
            return earlier.has(Flag::Shared) && time < releases.acquired_at(lane);
        }
        (time >= self.start || time < self.signals_at(time).released)
            && releases.has_seen(lane, space, self.sought(earlier), thorough)
    }

    fn sought(&self, earlier: AccessRecord) -> Sought {
        let next =
            if earlier.time() < self.start { self.starts.get(self.position_at(earlier.time()) + 1) } else { None };
        Sought { lane: earlier.lane(), time: earlier.time(), batch_end: next.copied().unwrap_or(Time::MAX) }
    }

    /// Returns the signals of the finished batch that was running at that time.
    fn signals_at(&self, time: Time) -> Signals {
        self.earlier_signals.get(&self.position_at(time)).copied().unwrap_or_default()
    }

    /// Says what is missing, if the kernel seems to pass a racing access on to this lane through an atomic.
    pub fn missing_link(&self, earlier: AccessRecord, lane: usize, space: Space) -> Option<Cure> {
        let (releases, sought) = (self.releases.as_ref().filter(|_| self.has_listened)?, self.sought(earlier));
        if releases.could_acquire(lane, space, sought) {
            return Some(Cure::Acquire);
        }
        if sought.time >= self.start {
            return None;
        }
        let Signals { written, fenced, released } = self.signals_at(sought.time);
        match sought.time {
            _ if (0..self.lane_count).any(|other| releases.has_seen(other, space, sought, false)) => {
                Some(Cure::Barrier)
            }
            time if time < released => Some(Cure::SameVariable),
            time if time < fenced => Some(Cure::FenceScope),
            time if time < written => Some(Cure::Release),
            _ => None,
        }
    }
}

/// A quick test for the commonest reasons why an earlier access is no race: there was none, a barrier came between, or
/// the same work-item made it.
#[derive(Clone, Copy)]
pub(crate) struct BarrierOrder {
    /// Records below this one are of earlier batches, and race with the running one.
    floor: AccessRecord,
    /// Records below this one are from before the last barrier.
    barrier: AccessRecord,
}

impl BarrierOrder {
    #[inline(always)]
    pub fn precedes(self, earlier: AccessRecord, lane: usize) -> bool {
        let own = (earlier.lane() == lane) & !earlier.has(Flag::Shared);
        (earlier == AccessRecord::NONE) | self.is_of_batch(earlier) & ((earlier < self.barrier) | own)
    }

    #[inline(always)]
    pub fn is_of_batch(self, earlier: AccessRecord) -> bool {
        earlier >= self.floor
    }
}

/// Returns a time for each space: `now` for the `spaces` that are fenced, and the old time for the other.
fn advanced(times: [Time; 2], spaces: [bool; 2], now: Time) -> [Time; 2] {
    [0, 1].map(|at| if spaces[at] { now } else { times[at] })
}
