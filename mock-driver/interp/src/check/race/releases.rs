//! Passes order from the work-items that release to those that acquire, through the atomic variable that both use.
//!
//! Each lane has a set of the accesses of others that it has *seen*, which happen before what it does now. Order gets
//! from one lane's set to another's in four moves:
//!
//! 1. A release fence makes an *offer* of the lane's own accesses so far, and of all that it has seen.
//! 2. An atomic write adds the offer to what the variable *holds*. A read-modify-write keeps what was there, and a
//!    store drops it, which gives the specification's release sequences.
//! 3. An atomic read *observes* what the variable holds.
//! 4. An acquire fence adds what the lane has observed to what it has seen.
//!
//! An atomic that releases makes the first two moves at once, for its own variable alone, and one that acquires makes
//! the last two. Each address space and each scope has its own [`Channel`] for these moves.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::graph::{Accesses, Claim, Graph, Sought};
use super::record::Time;
use super::semantics::{LaneAtomic, Scope, Semantics, Space};

const CHANNELS: [(Space, Scope); 5] = [
    (Space::Local, Scope::SubGroup),
    (Space::Global, Scope::SubGroup),
    (Space::Local, Scope::WorkGroup),
    (Space::Global, Scope::WorkGroup),
    (Space::Global, Scope::Device),
];
/// The position of the only channel that leads from one batch to another.
const DEVICE: usize = 4;

/// A lane's own accesses before a time, and a set of other accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Offer {
    before: Time,
    others: Accesses,
}

/// The way by which the accesses to one address space are released to one scope. Each list has an entry for each lane,
/// or is empty while all those entries would be.
#[derive(Debug, Default)]
struct Channel {
    space: Space,
    scope: Scope,
    offers: Vec<Offer>,
    /// What each variable holds, by its address and, if that is the scope, by the sub-group.
    held: FxHashMap<(u64, usize), Accesses>,
    observed: Vec<Accesses>,
    /// Whether each lane has made an atomic that releases. Its own later stores continue that release sequence.
    has_released: Vec<bool>,
    /// Whether anything has been released into it that was not also released to the device.
    is_narrow: bool,
}

#[derive(Debug)]
pub(super) struct Releases {
    graph: Graph,
    channels: [Channel; CHANNELS.len()],
    lane_count: usize,
    sub_group_size: usize,
    /// For each space, what each lane has seen. A list is empty while no lane has seen anything.
    seen: [Vec<Accesses>; 2],
    /// When each lane last acquired something.
    acquired_at: Vec<Time>,
    /// The offers to the device that a barrier has followed. Any lane of the group can release them.
    pooled: Accesses,
    /// The newest set that a later batch may need.
    lasting: Accesses,
}

impl Channel {
    fn is_idle(&self) -> bool {
        self.offers.is_empty() && self.held.is_empty()
    }

    /// Whether a fence or an atomic releases into this channel. A narrow channel serves only its own scope, since
    /// whoever acquires from it also acquires from that of the work-group.
    fn takes(&self, semantics: Semantics) -> bool {
        let is_in_scope =
            if self.scope == Scope::SubGroup { semantics.scope == self.scope } else { semantics.scope >= self.scope };
        semantics.releases && semantics.spaces[self.space as usize] && is_in_scope
    }

    /// Whether a fence or an atomic acquires from this channel.
    fn gives(&self, semantics: Semantics) -> bool {
        let is_in_scope = semantics.scope >= if self.scope == Scope::Device { Scope::Device } else { Scope::SubGroup };
        semantics.acquires && semantics.spaces[self.space as usize] && is_in_scope
    }
}

impl Releases {
    pub fn new(lane_count: usize, sub_group_size: usize) -> Self {
        let (graph, seen, acquired_at, pooled, lasting) = Default::default();
        let channels = CHANNELS.map(|(space, scope)| Channel { space, scope, ..Channel::default() });
        Self { graph, channels, lane_count, sub_group_size, seen, acquired_at, pooled, lasting }
    }

    pub fn is_full(&self) -> bool {
        self.graph.is_full()
    }

    /// Whether a relaxed atomic would move nothing.
    pub fn is_idle(&self) -> bool {
        self.pooled == Accesses::NONE && self.channels.iter().all(Channel::is_idle)
    }

    /// Forgets all but what the variables hold for the whole device.
    pub fn begin_batch(&mut self) {
        for channel in &mut self.channels {
            channel.offers.clear();
            channel.observed.clear();
            channel.has_released.clear();
            channel.is_narrow = false;
            if channel.scope != Scope::Device {
                clear(&mut channel.held);
            }
        }
        self.seen.iter_mut().for_each(Vec::clear);
        self.acquired_at.clear();
        self.pooled = Accesses::NONE;
        self.graph.truncate(self.lasting);
    }

    /// Returns the union of a set and of the accesses that these lanes made before a time.
    pub fn with_claim(&mut self, set: Accesses, lanes: Range<usize>, before: Time) -> Accesses {
        self.graph.add(set, Accesses::NONE, Claim::new(lanes, before))
    }

    /// Makes a lane's fence. `group` is what barriers have shown to its whole group, if the fence releases to the
    /// device.
    pub fn fence(&mut self, lane: usize, semantics: Semantics, now: Time, group: Accesses) {
        for at in 0..CHANNELS.len() {
            if self.channels[at].gives(semantics) {
                self.acquire(at, lane, get(&self.channels[at].observed, lane), now);
            }
        }
        for at in 0..CHANNELS.len() {
            if self.channels[at].takes(semantics) {
                let offer = self.offer(at, lane, now, group);
                *entry(&mut self.channels[at].offers, self.lane_count, lane) = offer;
            }
        }
    }

    /// Makes a lane's atomic operation, whose record is from just before `now`. Returns a time before which lie all the
    /// accesses that it has released to other groups.
    pub fn atomic(&mut self, atomic: LaneAtomic, semantics: Semantics, now: Time, group: Accesses) -> Time {
        let (lane, lane_count, sub_group) = (atomic.lane, self.lane_count, atomic.lane / self.sub_group_size);
        let key = |channel: &Channel| (atomic.address, if channel.scope == Scope::SubGroup { sub_group } else { 0 });
        let acquires_widely = atomic.space == Space::Global && self.channels[DEVICE].gives(semantics);
        for at in (0..CHANNELS.len()).filter(|_| atomic.listens) {
            let channel = &mut self.channels[at];
            // Whoever acquires from the device's channel gets all that went into this one as well.
            if channel.held.is_empty() || at != DEVICE && !channel.is_narrow && acquires_widely {
                continue;
            }
            match channel.held.get(&key(channel)) {
                Some(&held) if channel.gives(semantics) => self.acquire(at, lane, held, now),
                Some(&held) => unite(&mut self.graph, entry(&mut channel.observed, lane_count, lane), held),
                None => {}
            }
        }
        let mut exported = 0;
        for at in (0..CHANNELS.len()).filter(|_| atomic.writes) {
            let releases = self.channels[at].takes(semantics);
            if !releases && at != DEVICE && self.channels[at].is_idle() {
                continue;
            }
            let mut offer =
                if releases { self.offer(at, lane, now, group) } else { get(&self.channels[at].offers, lane) };
            let channel = &mut self.channels[at];
            if atomic.is_store && (releases || !get(&channel.has_released, lane)) && !channel.held.is_empty() {
                channel.held.remove(&key(channel));
            }
            if releases {
                *entry(&mut channel.has_released, lane_count, lane) = true;
            }
            // No other group can read a variable in local memory.
            if at == DEVICE && atomic.space == Space::Local {
                continue;
            } else if at == DEVICE {
                unite(&mut self.graph, &mut offer.others, self.pooled);
            }
            if offer != Offer::default() {
                channel.is_narrow |= !(releases && semantics.exports() && channel.space == Space::Global);
                let held = channel.held.entry(key(channel)).or_default();
                *held = self.graph.add(*held, offer.others, Claim::new(lane..lane + 1, offer.before));
                if at == DEVICE {
                    (exported, self.lasting) = (self.graph.latest(*held), self.graph.newest());
                }
            }
        }
        exported
    }

    /// Lets the lanes of a work-group or a sub-group share what they have observed and seen, as a barrier does.
    pub fn share(&mut self, lanes: Range<usize>) {
        let observed = self.channels.iter_mut().map(|channel| &mut channel.observed);
        for sets in observed.chain(&mut self.seen).filter_map(|sets| sets.get_mut(lanes.clone())) {
            let all = sets.chunk_by(|a, b| a == b).fold(Accesses::NONE, |all, run| self.graph.union(all, run[0]));
            sets.fill(all);
        }
        if let Some(times) = self.acquired_at.get_mut(lanes) {
            times.fill(times.iter().copied().max().unwrap_or(0));
        }
    }

    /// Lets the lanes of a sub-group see each other's accesses to these spaces.
    pub fn meet_in_sub_group(&mut self, lanes: Range<usize>, spaces: [bool; 2], now: Time) {
        self.share(lanes.clone());
        for at in (0..2).filter(|&at| spaces[at]) {
            let before = *entry(&mut self.seen[at], self.lane_count, lanes.start);
            let all = self.with_claim(before, lanes.clone(), now);
            self.seen[at][lanes.clone()].fill(all);
        }
    }

    /// Notes a work-group barrier. Every fence before it has then been passed, so the offers to the group are needless,
    /// and those to the device no longer depend on who writes the atomic.
    pub fn meet_in_group(&mut self) {
        self.share(0..self.lane_count);
        self.channels[..DEVICE].iter_mut().for_each(|channel| channel.offers.clear());
        let (offers, mut lane) = (&mut self.channels[DEVICE].offers, 0);
        for run in offers.chunk_by(|a, b| a == b) {
            if run[0] != Offer::default() {
                self.pooled =
                    self.graph.add(self.pooled, run[0].others, Claim::new(lane..lane + run.len(), run[0].before));
            }
            lane += run.len();
        }
        offers.clear();
    }

    /// Whether some lane has observed something that a fence could acquire.
    pub fn has_observed(&self) -> bool {
        self.channels.iter().any(|channel| !channel.observed.is_empty())
    }

    /// Whether some lane of the batch has observed or acquired anything.
    pub fn has_passed_on(&self) -> bool {
        !self.acquired_at.is_empty() || self.has_observed()
    }

    pub fn acquired_at(&self, lane: usize) -> Time {
        get(&self.acquired_at, lane)
    }

    /// Whether a lane has seen an access. Without a `thorough` search, the answer may be a false no.
    pub fn has_seen(&self, lane: usize, space: Space, sought: Sought, thorough: bool) -> bool {
        let seen = get(&self.seen[space as usize], lane);
        if thorough { self.graph.may_hold(seen, sought) } else { self.graph.surely_holds(seen, sought) }
    }

    /// Whether a lane would see an access after a wide enough acquire fence.
    pub fn could_acquire(&self, lane: usize, space: Space, sought: Sought) -> bool {
        let mut channels = self.channels.iter().filter(|channel| channel.space == space);
        channels.any(|channel| self.graph.may_hold(get(&channel.observed, lane), sought))
    }

    fn acquire(&mut self, channel: usize, lane: usize, set: Accesses, now: Time) {
        if set != Accesses::NONE {
            let seen = &mut self.seen[self.channels[channel].space as usize];
            unite(&mut self.graph, entry(seen, self.lane_count, lane), set);
            *entry(&mut self.acquired_at, self.lane_count, lane) = now;
        }
    }

    fn offer(&mut self, channel: usize, lane: usize, before: Time, group: Accesses) -> Offer {
        let seen = get(&self.seen[self.channels[channel].space as usize], lane);
        Offer { before, others: if channel == DEVICE { self.graph.union(seen, group) } else { seen } }
    }
}

/// Empties a map, and keeps as much room as the next batch is likely to need.
pub(super) fn clear<K: Eq + Hash, V>(map: &mut FxHashMap<K, V>) {
    let entries = map.len();
    map.clear();
    map.shrink_to(entries);
}

fn unite(graph: &mut Graph, set: &mut Accesses, other: Accesses) {
    *set = graph.union(*set, other);
}

/// Returns a lane's entry in a list that may be empty.
fn get<T: Copy + Default>(list: &[T], lane: usize) -> T {
    list.get(lane).copied().unwrap_or_default()
}

/// Returns a lane's entry in a list, which is filled first if it is empty.
fn entry<T: Copy + Default>(list: &mut Vec<T>, lane_count: usize, lane: usize) -> &mut T {
    if list.is_empty() {
        list.resize(lane_count, T::default());
    }
    &mut list[lane]
}
