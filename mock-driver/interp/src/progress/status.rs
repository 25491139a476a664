//! Decides when a launch's observer is called.

use crate::launch::{LaunchContext, Observer, Status};
use crate::worker::Worker;

/// The steps, over all work-groups, from one status to the next. They take about a tenth of a second.
const STATUS_INTERVAL: u64 = 1 << 23;

/// Counts the work of a launch, and tells the observer of it from time to time.
pub(crate) struct Reporter<'a> {
    observer: Observer<'a>,
    groups_done: u64,
    /// The steps of the work-groups that have ended.
    steps_done: u64,
    /// The same, with work that the groups of a batch share counted once.
    batch_steps: u64,
    next_status: u64,
    /// How many defects the observer has been given.
    told: usize,
}

impl<'a> Reporter<'a> {
    pub fn new(observer: Observer<'a>) -> Self {
        Self { observer, groups_done: 0, steps_done: 0, batch_steps: 0, next_status: STATUS_INTERVAL, told: 0 }
    }

    #[inline]
    pub fn end_batch(&mut self, worker: &Worker) {
        self.groups_done += worker.control.batch.groups as u64;
        self.steps_done += batch_steps(worker);
        self.batch_steps += worker.control.steps + worker.control.shared_steps;
        if self.steps_done >= self.next_status {
            self.tell(worker, self.steps_done);
        }
    }

    /// Returns the steps of the batches that have ended, which are roughly in proportion to the time that they took.
    pub fn steps_of_batches(&self) -> u64 {
        self.batch_steps
    }

    /// Adds the steps of batches that ran elsewhere.
    pub fn add_steps(&mut self, steps: u64) {
        self.batch_steps += steps;
    }

    /// Gives a status while the launch runs elsewhere, and has done this part of its work.
    pub fn tell_part(&mut self, launch: &LaunchContext, done: f64) {
        let groups = groups_of(launch);
        (self.observer)(Status { groups_done: (groups as f64 * done) as u64, groups, defects: &[] });
    }

    /// Gives a status from within a batch, if one is due.
    pub fn poll(&mut self, worker: &Worker) {
        let steps = self.steps_done + batch_steps(worker);
        if steps >= self.next_status {
            self.tell(worker, steps);
        }
    }

    #[cold]
    fn tell(&mut self, worker: &Worker, steps: u64) {
        let defects = worker.defects.unfinished_from(self.told);
        let groups = groups_of(worker.launch);
        (self.observer)(Status { groups_done: self.groups_done, groups, defects: &defects });
        self.told += defects.len();
        self.next_status = steps + STATUS_INTERVAL;
    }
}

fn groups_of(launch: &LaunchContext) -> u64 {
    launch.grid.groups.iter().fold(1, |all, &count| all.saturating_mul(count as u64))
}

fn batch_steps(worker: &Worker) -> u64 {
    worker.control.steps * worker.control.batch.groups as u64
}
