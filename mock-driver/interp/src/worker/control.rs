//! Decides which lanes run which block next.
//!
//! When the lanes of a batch branch apart, some go on and the others wait at the blocks that they branched to. Blocks
//! are numbered in the order of the source, and the lowest block at which lanes wait always runs first. Lanes that are
//! behind therefore catch up with the rest where the source's paths join.

use crate::lanes::{Mask, MaskPool, Value};
use crate::launch::Batch;
use crate::plan::{Block, Choice, Edge, Routine, Step, Target};

/// One call of a routine.
pub(crate) struct Frame<'a> {
    pub routine: &'a Routine,
    pub block: usize,
    /// The position in the block of the next step to run.
    pub step: usize,
    /// A bit for each parameter that has borrowed its argument's register instead of copying it.
    pub lent: u64,
    /// The lanes that made the call.
    pub entered: Mask,
    /// The blocks at which lanes wait, each with its lanes. The lowest block is last.
    waiting: Vec<(u32, Mask)>,
}

impl Frame<'_> {
    /// Lists the sets of lanes that wait at some block.
    pub fn waiting(&self) -> impl Iterator<Item = &Mask> {
        self.waiting.iter().map(|(_, lanes)| lanes)
    }

    /// Returns the block at which the lanes wait that pass a test.
    pub fn block_awaiting(&self, is_meant: impl Fn(&Mask) -> bool) -> Option<usize> {
        self.waiting.iter().find(|(_, lanes)| is_meant(lanes)).map(|&(block, _)| block as usize)
    }

    /// Moves the lanes that pass a test to a frame of their own for the same call.
    pub fn split_off(&mut self, masks: &mut MaskPool, is_moved: &dyn Fn(usize) -> bool) -> Self {
        let mut part = |lanes: &mut Mask| {
            let (moved, kept) = (masks.filter(lanes, is_moved), masks.filter(lanes, |lane| !is_moved(lane)));
            masks.recycle(std::mem::replace(lanes, kept));
            moved
        };
        let entered = part(&mut self.entered);
        let mut waiting: Vec<_> = self.waiting.iter_mut().map(|(block, lanes)| (*block, part(lanes))).collect();
        for list in [&mut self.waiting, &mut waiting] {
            list.retain(|(_, lanes)| lanes.count() > 0);
        }
        Self { entered, waiting, ..*self }
    }

    /// Returns the step with which this frame called the next.
    pub fn call(&self) -> &Step {
        &self.routine.blocks[self.block].steps[self.step - 1]
    }

    /// Returns the lowest block at which lanes wait, or `u32::MAX` if none do.
    pub fn horizon(&self) -> u32 {
        self.waiting.last().map_or(u32::MAX, |&(block, _)| block)
    }
}

/// Where a worker is: in which batch, in which calls, and with which lanes running.
pub(crate) struct Control<'a> {
    /// The position of the batch in the order in which the launch's batches run.
    pub turn: usize,
    pub batch: Batch,
    /// The steps that each work-group of the batch has been charged, against the launch's budget.
    pub steps: u64,
    /// The steps of work on the lanes that the other work-groups of the batch have been charged for.
    pub shared_steps: u64,
    /// Work on the lanes is shared among `1 << sharing` work-groups, which is at least as many as the batch has.
    sharing: u32,
    /// The lanes that are running.
    pub mask: Mask,
    /// The [horizon](Frame::horizon) of the running routine.
    pub horizon: u32,
    /// The callers of the running routine, the innermost last.
    pub callers: Vec<Frame<'a>>,
    pub masks: &'a mut MaskPool,
    /// The coverage counts.
    pub counts: &'a mut [u64],
}

impl<'a> Control<'a> {
    pub fn new(masks: &'a mut MaskPool, counts: &'a mut [u64]) -> Self {
        let (batch, mask, callers) = Default::default();
        Self { turn: 0, batch, steps: 0, shared_steps: 0, sharing: 0, mask, horizon: u32::MAX, callers, masks, counts }
    }

    /// Sets all the lanes of a batch running.
    pub fn begin_batch(&mut self, turn: usize, batch: Batch) {
        (self.turn, self.batch, self.steps, self.shared_steps) = (turn, batch, 0, 0);
        self.sharing = batch.groups.next_power_of_two().ilog2();
        let all = self.masks.leading(batch.lanes());
        self.replace_mask(all);
    }

    /// Charges each work-group of the batch its share of some work on the lanes.
    #[inline(always)]
    pub fn charge(&mut self, steps: usize) {
        let own = (steps as u64) >> self.sharing;
        (self.steps, self.shared_steps) = (self.steps + own, self.shared_steps + steps as u64 - own);
    }

    #[inline(always)]
    pub fn all_are_running(&self) -> bool {
        self.mask.count() == self.batch.lanes()
    }

    /// Whether a write must leave the lanes that are not running as they are, because some may still read the target.
    #[inline(always)]
    pub fn must_preserve(&self, target: Target) -> bool {
        self.horizon <= target.live_to && self.horizon != u32::MAX
    }

    pub fn replace_mask(&mut self, mask: Mask) {
        let old = std::mem::replace(&mut self.mask, mask);
        if old.is_allocated() {
            self.masks.recycle(old);
        }
    }

    /// Makes the frame in which the running lanes start a routine.
    pub fn enter(&mut self, routine: &'a Routine, lent: u64) -> Frame<'a> {
        self.horizon = u32::MAX;
        self.counts[routine.blocks[0].counters - 1] += self.mask.count() as u64;
        Frame { routine, block: 0, step: 0, lent, entered: self.masks.copy(&self.mask), waiting: Vec::new() }
    }

    /// Counts a run of a block, for coverage and against the budget.
    #[inline(always)]
    pub fn count_block(&mut self, block: &Block) {
        self.counts[block.counters] += self.mask.count() as u64;
        self.steps += block.cost.fixed;
        self.charge(block.cost.per_64_lanes as usize * self.mask.range().len() / 64);
    }

    /// Takes a branch or a switch on a value, and returns the block to which the lanes that are still running go.
    #[inline(always)]
    pub fn choose(&mut self, value: &mut Value, choice: &Choice, block: &Block, frame: &mut Frame) -> u32 {
        let edge = match (value.uniform_in(&self.mask), &choice.cases[..]) {
            (Some(bits), &[(case, edge)]) if bits == case => edge,
            (Some(_), [_]) => choice.default,
            (Some(bits), cases) => {
                cases.binary_search_by_key(&bits, |case| case.0).map_or(choice.default, |at| cases[at].1)
            }
            (None, _) => self.diverge(value, choice, block, frame),
        };
        self.counts[block.counters + 1 + edge.successor as usize] += self.mask.count() as u64;
        edge.block
    }

    /// Sends lanes to wait at their cases, until those that are left all take one edge, which it returns.
    #[inline(never)]
    fn diverge(&mut self, value: &mut Value, choice: &Choice, block: &Block, frame: &mut Frame) -> Edge {
        for &(bits, edge) in &choice.cases {
            let mut taken = self.masks.empty();
            match value.list_rule() {
                value if value.is_wide() => self.mask.split(value.words(), bits, &mut taken),
                value => self.mask.split(value.words(), bits as u32, &mut taken),
            }
            if self.mask.count() == 0 {
                self.replace_mask(taken);
                return edge;
            } else if taken.count() == 0 {
                self.masks.recycle(taken);
            } else {
                self.counts[block.counters + 1 + edge.successor as usize] += taken.count() as u64;
                self.wait_at(edge.block, taken, frame);
            }
        }
        self.charge(choice.cases.len());
        choice.default
    }

    /// Sends the running lanes to a block. Returns true if they run it at once, and false if they must wait there.
    #[inline(always)]
    pub fn go_to(&mut self, next: u32, frame: &mut Frame) -> bool {
        self.horizon = frame.horizon();
        if next < self.horizon && !frame.routine.blocks[next as usize].gathers {
            frame.block = next as usize;
            return true;
        }
        let lanes = std::mem::take(&mut self.mask);
        self.wait_at(next, lanes, frame);
        false
    }

    #[inline(never)]
    fn wait_at(&mut self, block: u32, lanes: Mask, frame: &mut Frame) {
        match frame.waiting.binary_search_by(|(other, _)| block.cmp(other)) {
            Ok(at) => {
                frame.waiting[at].1.merge(&lanes);
                self.masks.recycle(lanes);
            }
            Err(at) => frame.waiting.insert(at, (block, lanes)),
        }
    }

    /// Sets the lanes that are furthest behind running again. Returns false if no lanes wait.
    #[inline(never)]
    pub fn resume(&mut self, frame: &mut Frame) -> bool {
        let ready = |(block, _): &(u32, Mask)| !frame.routine.blocks[*block as usize].gathers;
        let Some(at) = frame.waiting.iter().rposition(ready).or(frame.waiting.len().checked_sub(1)) else {
            return false;
        };
        let (block, lanes) = frame.waiting.remove(at);
        self.replace_mask(lanes);
        (frame.block, self.horizon) = (block as usize, frame.horizon());
        true
    }
}
