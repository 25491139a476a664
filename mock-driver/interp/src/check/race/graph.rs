//! Stores sets of accesses, as releases and acquires pass them on, and finds out whether a set holds an access.
//!
//! A vector clock would need an entry for each work-item of the launch, and each atomic would have to merge two of
//! them. Here a set is a node of a graph instead: the union of two older sets, and perhaps of one [`Claim`]. An atomic
//! adds a node or two, and the work is put off until two accesses conflict and no barrier orders them. A search then
//! goes back from the later access's set, and in a correct program it nearly always ends within a few nodes.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;

use super::record::Time;

/// The most nodes that a graph should have. They take 64 MiB.
const MOST_NODES: usize = 1 << 21;
/// Searches may visit this many nodes in all, and [`EARNED_STEPS`] more for each node and each search. That keeps their
/// cost in proportion to the kernel's own work.
const FREE_STEPS: usize = 1 << 18;
const EARNED_STEPS: usize = 32;
/// The most nodes that a [glance](Graph::surely_holds) visits.
const GLANCE_STEPS: usize = 4;

/// A set of accesses. The default is the empty set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Accesses(u32);

/// The accesses that some lanes of one batch made before a time, which also tells the batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Claim {
    lanes: (u16, u16),
    before: Time,
}

/// The access that a search looks for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sought {
    pub lane: usize,
    pub time: Time,
    /// When the next batch began, or the greatest time if none has.
    pub batch_end: Time,
}

#[derive(Debug, Default)]
struct Node {
    /// The set that this one continues, such as what an atomic variable held before one more release.
    previous: Accesses,
    other: Accesses,
    claim: Claim,
    /// The latest time of any claim in the set.
    latest: Time,
    /// A set some way back along `previous`, and the number of sets along the whole way. The distances of the jumps
    /// follow the skew binary numbers, so that any set on the way is reached in a logarithmic number of them.
    jump: Accesses,
    depth: u32,
    /// The number of the last search that came here.
    visit: Cell<u32>,
}

#[derive(Debug)]
pub(super) struct Graph {
    /// The first node stands for the empty set.
    nodes: Vec<Node>,
    /// The last two sets that were united, and their union. Neighbouring lanes mostly unite the same.
    last_union: [Accesses; 3],
    searches: Cell<u32>,
    steps_left: Cell<usize>,
    waiting: RefCell<VecDeque<Accesses>>,
}

impl Accesses {
    pub const NONE: Self = Self(0);
}

impl Claim {
    pub fn new(lanes: Range<usize>, before: Time) -> Self {
        Self { lanes: (lanes.start as u16, lanes.end as u16), before }
    }

    fn covers(self, sought: Sought) -> bool {
        (self.lanes.0..self.lanes.1).contains(&(sought.lane as u16))
            && sought.time < self.before
            && self.before <= sought.batch_end
    }
}

impl Default for Graph {
    fn default() -> Self {
        let (last_union, searches, waiting) = Default::default();
        Self { nodes: vec![Node::default()], last_union, searches, steps_left: FREE_STEPS.into(), waiting }
    }
}

impl Graph {
    pub fn is_full(&self) -> bool {
        self.nodes.len() > MOST_NODES
    }

    /// Returns the set that was made last.
    pub fn newest(&self) -> Accesses {
        Accesses(self.nodes.len() as u32 - 1)
    }

    /// Drops the sets that were made after this one.
    pub fn truncate(&mut self, newest: Accesses) {
        self.nodes.truncate(newest.0 as usize + 1);
        self.last_union = Default::default();
    }

    /// Returns a time before which all the accesses of a set were made.
    pub fn latest(&self, set: Accesses) -> Time {
        self.node(set).latest
    }

    pub fn union(&mut self, previous: Accesses, other: Accesses) -> Accesses {
        if previous == Accesses::NONE {
            return other;
        }
        let is_plainly_in = |part: Accesses, whole: Accesses| {
            [Accesses::NONE, whole].contains(&part)
                || [self.node(whole).previous, self.node(whole).other].contains(&part)
        };
        if is_plainly_in(other, previous) {
            return previous;
        }
        if is_plainly_in(previous, other) {
            return other;
        }
        if self.last_union[..2] != [previous, other] {
            self.last_union = [previous, other, self.add(previous, other, Claim::default())];
        }
        self.last_union[2]
    }

    /// Returns the union of two sets and a claim.
    pub fn add(&mut self, previous: Accesses, other: Accesses, claim: Claim) -> Accesses {
        let parent = self.node(previous);
        if (parent.other, parent.claim) == (other, claim) {
            return previous;
        }
        let far = self.node(parent.jump);
        let jump = if parent.depth - far.depth == far.depth - self.node(far.jump).depth { far.jump } else { previous };
        let (latest, depth) = (claim.before.max(parent.latest).max(self.latest(other)), parent.depth + 1);
        self.nodes.push(Node { previous, other, claim, latest, jump, depth, visit: Cell::new(0) });
        *self.steps_left.get_mut() += EARNED_STEPS;
        self.newest()
    }

    /// Whether a set holds an access. A search that runs out of steps answers yes, which can hide a race but cannot
    /// invent one.
    pub fn may_hold(&self, set: Accesses, sought: Sought) -> bool {
        let mut steps = self.steps_left.get() + EARNED_STEPS;
        let found = self.search(set, sought, &mut steps);
        self.steps_left.set(steps);
        found.unwrap_or(true)
    }

    /// Whether a glance at the nearest nodes shows that a set holds an access.
    pub fn surely_holds(&self, set: Accesses, sought: Sought) -> bool {
        self.search(set, sought, &mut { GLANCE_STEPS }).unwrap_or(false)
    }

    /// Searches breadth first. Returns nothing if the steps run out.
    fn search(&self, set: Accesses, sought: Sought, steps: &mut usize) -> Option<bool> {
        if self.latest(set) <= sought.time {
            return Some(false);
        }
        let (visit, mut waiting) = (self.next_visit(), self.waiting.borrow_mut());
        waiting.clear();
        waiting.push_back(set);
        let mut is_entry = true;
        while let Some(set) = waiting.pop_front() {
            let node = self.node(set);
            if node.latest <= sought.time || node.visit.replace(visit) == visit {
                continue;
            }
            if node.claim.covers(sought) {
                return Some(true);
            }
            *steps = steps.checked_sub(1)?;
            if node.other != node.previous && self.latest(node.other) > sought.time {
                waiting.push_back(node.other);
            }
            waiting.push_back(node.previous);
            // The releases of the access's own batch are the likeliest place, however many have followed them.
            if std::mem::take(&mut is_entry) {
                waiting.push_front(self.as_of(set, sought.batch_end));
            }
            if node.claim == Claim::default() {
                waiting.push_back(self.as_of(node.other, sought.batch_end));
            }
        }
        Some(false)
    }

    /// Goes back along `previous` to the first set that has no claim after this time.
    fn as_of(&self, mut set: Accesses, time: Time) -> Accesses {
        while self.latest(set) > time {
            let Node { previous, jump, .. } = *self.node(set);
            set = if self.latest(jump) > time { jump } else { previous };
        }
        set
    }

    fn next_visit(&self) -> u32 {
        if self.searches.get() == u32::MAX {
            self.nodes.iter().for_each(|node| node.visit.set(0));
            self.searches.set(0);
        }
        self.searches.set(self.searches.get() + 1);
        self.searches.get()
    }

    fn node(&self, set: Accesses) -> &Node {
        &self.nodes[set.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::{Accesses, Claim, EARNED_STEPS, Graph, Sought};

    /// Batch `b` runs from time `10 * b`, and its lane 0 releases what it did before `10 * b + 5`.
    fn chain(graph: &mut Graph, batches: impl Iterator<Item = u32>) -> Accesses {
        batches.fold(Accesses::NONE, |set, batch| graph.add(set, Accesses::NONE, Claim::new(0..1, 10 * batch + 5)))
    }

    fn access(batch: u32, lane: usize, moment: u32) -> Sought {
        Sought { lane, time: 10 * batch + moment, batch_end: 10 * batch + 10 }
    }

    #[test]
    fn a_set_holds_only_what_was_claimed() {
        let mut graph = Graph::default();
        let (even, odd) = (chain(&mut graph, (0..100).step_by(2)), chain(&mut graph, (1..100).step_by(2)));
        let both = graph.union(even, odd);
        for batch in 0..100 {
            assert_eq!(graph.may_hold(even, access(batch, 0, 4)), batch % 2 == 0);
            assert!(graph.may_hold(both, access(batch, 0, 4)));
            assert!(!graph.may_hold(both, access(batch, 0, 5)) && !graph.may_hold(both, access(batch, 1, 4)));
        }
    }

    #[test]
    fn each_release_of_a_long_sequence_is_found_in_a_few_steps() {
        let mut graph = Graph::default();
        let (own, all) = (chain(&mut graph, 0..1), chain(&mut graph, 1..20_000));
        let both = graph.union(own, all);
        for (set, batch) in [all, both].into_iter().flat_map(|set| (1..20_000).map(move |batch| (set, batch))) {
            assert_eq!(graph.search(set, access(batch, 0, 4), &mut { EARNED_STEPS / 4 }), Some(true));
        }
    }

    #[test]
    fn a_search_that_runs_out_of_steps_invents_no_race() {
        let mut graph = Graph::default();
        let all = chain(&mut graph, 0..1000);
        assert!(!graph.may_hold(all, access(0, 1, 4)));
        graph.steps_left.set(0);
        assert!(graph.may_hold(all, access(0, 1, 4)) && !graph.surely_holds(all, access(0, 1, 4)));
    }
}
