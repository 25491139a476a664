//! Which earlier accesses happen before what a lane does now.
//!
//! Barriers and sub-group barriers give exact order. Releases and acquires give a little more than they should: a lane
//! that acquires sees all that anyone released up to that time, through whichever atomic. That can miss a race but not
//! invent one, and it needs no vector clocks. The fences and atomics of OpenCL 1.x count as releases and acquires.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::stamp::{Flag, Stamp, Time};

/// The memory that work-items share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Local,
    Global,
}

impl Space {
    pub const BOTH: [Self; 2] = [Self::Local, Self::Global];
}

/// What one lane has done. Each time means "its accesses before this"; the arrays are by [`Space`].
#[derive(Clone, Copy, Debug, Default)]
struct LaneState {
    /// Precede its last fence.
    fenced: [Time; 2],
    /// Are visible to the whole group, since a barrier of any kind followed that fence.
    settled: [Time; 2],
    /// Are visible to its sub-group.
    sub_group_barrier: [Time; 2],
    /// Are visible to a lane of the group that acquires, since an atomic write followed the fence.
    released: [Time; 2],
    /// In global memory, precede its last fence of device scope.
    fenced_for_device: Time,
    /// In global memory, are visible to other groups that acquire.
    exported: Time,
    /// It sees what others released before this time.
    acquired: Time,
    /// What `acquired` becomes at its next fence, after relaxed atomic reads.
    observed: Time,
}

/// What a finished batch released to later ones.
#[derive(Debug)]
struct Exports {
    /// Of every lane.
    all: Time,
    /// Of the lanes that released more, in ascending order.
    lanes: Vec<(usize, Time)>,
}

#[derive(Debug)]
pub(crate) struct Order {
    now: Time,
    /// When the running batch began.
    start: Time,
    /// When each batch began. The last is running.
    starts: SmallVec<[Time; 4]>,
    /// The batches before `starts[0]`.
    forgotten: usize,
    barrier: [Time; 2],
    sub_group_size: usize,
    /// Empty until the batch has a fence, a release, an acquire or a sub-group barrier.
    lanes: Vec<LaneState>,
    lane_count: usize,
    /// The global accesses of all lanes before this time are visible to other groups that acquire.
    exported: Time,
    /// By position in `starts`.
    exports: FxHashMap<usize, Exports>,
    /// By address: just after the last release there.
    releases: FxHashMap<u64, Time>,
}

impl Order {
    pub fn new(lane_count: usize, sub_group_size: usize) -> Self {
        Self {
            now: 0,
            start: 0,
            starts: SmallVec::new(),
            forgotten: 0,
            barrier: [0; 2],
            sub_group_size,
            lanes: Vec::new(),
            lane_count,
            exported: 0,
            exports: FxHashMap::default(),
            releases: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// When the batch began. Nothing in the batch races with an access of this time, and any other batch does.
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

    /// The turn of the batch that was running at that time.
    pub fn turn_at(&self, time: Time) -> usize {
        self.forgotten + self.position_at(time)
    }

    fn position_at(&self, time: Time) -> usize {
        self.starts.partition_point(|&start| start <= time).saturating_sub(1)
    }

    /// Whether time has run out, so that every stamp must be dropped and [`Self::restart`] called.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.now > Stamp::MAX_TIME - 16
    }

    /// Starts time afresh within the running batch.
    pub fn restart(&mut self) {
        let forgotten = self.forgotten + self.starts.len() - 1;
        *self = Self { forgotten, ..Self::new(self.lane_count, self.sub_group_size) };
        self.begin_batch();
    }

    pub fn begin_batch(&mut self) {
        let beyond =
            |(lane, state): (usize, &LaneState)| (state.exported > self.exported).then_some((lane, state.exported));
        let lanes: Vec<_> = self.lanes.iter().enumerate().filter_map(beyond).collect();
        if self.exported > 0 || !lanes.is_empty() {
            self.exports.insert(self.starts.len() - 1, Exports { all: self.exported, lanes });
        }
        self.lanes.clear();
        self.exported = 0;
        self.start = self.now + 1;
        self.starts.push(self.start);
        self.now += 2;
        self.barrier = [self.now; 2];
    }

    fn states(&mut self) -> &mut [LaneState] {
        self.lanes.resize(self.lane_count, LaneState::default());
        &mut self.lanes
    }

    /// A work-group barrier that fences these spaces.
    pub fn barrier(&mut self, spaces: [bool; 2]) {
        self.now += 1;
        for space in Space::BOTH.into_iter().filter(|&space| spaces[space as usize]) {
            self.barrier[space as usize] = self.now;
        }
        share_acquired(&mut self.lanes);
        self.lanes.iter_mut().for_each(|state| state.settled = state.fenced);
    }

    /// A barrier of the sub-groups that these lanes make up.
    pub fn sub_group_barrier(&mut self, sub_groups: impl Iterator<Item = Range<usize>>, spaces: [bool; 2]) {
        self.now += 1;
        let now = self.now;
        for lanes in sub_groups {
            let states = &mut self.states()[lanes];
            share_acquired(states);
            for state in states {
                state.sub_group_barrier = [0, 1].map(|at| if spaces[at] { now } else { state.sub_group_barrier[at] });
            }
        }
    }

    /// A fence in these lanes. It both releases and acquires.
    pub fn fence(&mut self, lanes: impl Iterator<Item = usize>, spaces: [bool; 2], device_scope: bool) {
        self.now += 1;
        let (now, states) = (self.now, self.states());
        for lane in lanes {
            let state = &mut states[lane];
            state.fenced = [0, 1].map(|at| if spaces[at] { now } else { state.fenced[at] });
            if device_scope && spaces[Space::Global as usize] {
                state.fenced_for_device = now;
            }
            state.acquired = state.acquired.max(state.observed);
        }
    }

    /// Whether an atomic can give or take any order, which in most kernels none can.
    pub fn atomics_matter(&self, space: Space) -> bool {
        self.varies() || !self.releases.is_empty() || space == Space::Global && self.has_passed_global_barrier()
    }

    /// Such a barrier counts as a fence.
    fn has_passed_global_barrier(&self) -> bool {
        self.last_barrier(Space::Global) > self.start() + 1
    }

    /// A lane reads an atomic. Unless it `acquires`, that gives order only from its next fence on.
    pub fn atomic_read(&mut self, lane: usize, address: u64, acquires: bool) {
        if let Some(&released) = self.releases.get(&address) {
            let state = &mut self.states()[lane];
            state.observed = state.observed.max(released);
            state.acquired = state.acquired.max(if acquires { released } else { 0 });
        }
    }

    /// A lane writes an atomic, which releases all that precedes its last fence. [`Self::end_atomic`] must follow.
    pub fn atomic_write(&mut self, lane: usize, address: u64, device_scope: bool) {
        let passed_barrier = self.has_passed_global_barrier();
        if device_scope && passed_barrier {
            self.exported = self.last_barrier(Space::Global);
        }
        let fenced = self.lanes.get(lane).is_some_and(|state| state.fenced != [0; 2]);
        if fenced {
            let state = &mut self.lanes[lane];
            state.released = state.fenced;
            state.exported = if device_scope { state.fenced_for_device } else { state.exported };
        }
        if fenced || passed_barrier {
            self.releases.insert(address, self.now + 1);
        }
    }

    /// Ends an atomic instruction. If it `wrote`, it also passes on what barriers had shown to its lanes.
    pub fn end_atomic(&mut self, wrote: bool, device_scope: bool) {
        self.now += 1;
        for state in self.lanes.iter_mut().filter(|_| wrote) {
            let shown = [0, 1].map(|at| state.settled[at].max(state.sub_group_barrier[at]));
            state.released = [0, 1].map(|at| state.released[at].max(shown[at]));
            state.exported = state.exported.max(if device_scope { shown[Space::Global as usize] } else { 0 });
        }
    }

    #[inline(always)]
    pub fn plainly(&self, space: Space) -> Plainly {
        // Local memory is new in each batch.
        let floor = Stamp::new(if space == Space::Global { self.start() } else { 0 }, 0);
        Plainly { floor, barrier: Stamp::new(self.last_barrier(space), 0) }
    }

    /// Whether an earlier access happens before what this lane does now.
    #[inline]
    pub fn precedes(&self, earlier: Stamp, lane: usize, space: Space) -> bool {
        self.plainly(space).precedes(earlier, lane) || self.varies() && self.synchronised(earlier, lane, space)
    }

    fn synchronised(&self, earlier: Stamp, lane: usize, space: Space) -> bool {
        let (time, other, at) = (earlier.time(), earlier.lane(), space as usize);
        let acquired = time < self.lanes[lane].acquired;
        // A shared stamp names only one of its lanes, so what that lane released proves nothing.
        if acquired && (earlier.has(Flag::Atomic) || earlier.has(Flag::Shared) && time >= self.start()) {
            return true;
        }
        if time < self.start() {
            return acquired
                && self.exports.get(&self.position_at(time)).is_some_and(|exports| exports.cover(time, other));
        }
        let theirs = &self.lanes[other];
        let same_sub_group = other / self.sub_group_size == lane / self.sub_group_size;
        time < theirs.settled[at]
            || same_sub_group && time < theirs.sub_group_barrier[at]
            || acquired && time < theirs.released[at]
    }
}

/// The commonest reasons why an earlier access is no race: there was none, a barrier came between, or it was the same
/// work-item's.
#[derive(Clone, Copy)]
pub(crate) struct Plainly {
    floor: Stamp,
    barrier: Stamp,
}

impl Plainly {
    #[inline(always)]
    pub fn precedes(self, earlier: Stamp, lane: usize) -> bool {
        let own = (earlier.lane() == lane) & !earlier.has(Flag::Shared);
        (earlier == Stamp::NONE) | self.is_of_batch(earlier) & ((earlier < self.barrier) | own)
    }

    #[inline(always)]
    pub fn is_of_batch(self, earlier: Stamp) -> bool {
        earlier >= self.floor
    }
}

impl Exports {
    fn cover(&self, time: Time, lane: usize) -> bool {
        time < self.all
            || self.lanes.binary_search_by_key(&lane, |entry| entry.0).is_ok_and(|at| time < self.lanes[at].1)
    }
}

/// What one lane has seen, all have after a barrier.
fn share_acquired(states: &mut [LaneState]) {
    let seen = states.iter().map(|state| state.acquired.max(state.observed)).max().unwrap_or(0);
    states.iter_mut().for_each(|state| state.acquired = seen);
}
