//! Follows which line each lane of a batch is on. Lanes branch apart, so each has its own.

use clrig_interp::inspect::Moment;

use super::sources::{Code, Line};

/// The lines of the lanes of the running batch.
#[derive(Default)]
pub struct Tracker {
    batch: Option<usize>,
    /// For each depth of call, the line that each lane ran last.
    lines: Vec<Vec<Option<Line>>>,
    /// The depth and the line of the previous instruction.
    previous: (usize, Option<Line>),
    /// The line of the instruction that is about to run.
    pub line: Option<Line>,
    /// The lanes for which that instruction begins a line, each with whether the line is the first of a call.
    pub arrivals: Vec<(usize, bool)>,
}

impl Tracker {
    /// Takes in the next instruction. It must be told of every one since the start of the batch.
    pub fn advance(&mut self, moment: &Moment<'_>, code: &Code) {
        if self.batch.replace(moment.batch()) != Some(moment.batch()) {
            self.lines.clear();
        }
        let (position, depth) = (moment.position(), moment.depth());
        self.lines.resize_with(self.lines.len().max(depth + 1), || vec![None; moment.lanes()]);
        self.line = code.line(position);
        self.arrivals.clear();
        // The running lanes change only at the start of a block, and on a return.
        if std::mem::replace(&mut self.previous, (depth, self.line)) == (depth, self.line) && position.point.1 > 0 {
            return;
        }
        let lines = &mut self.lines[depth];
        if position.point == (0, 0) {
            moment.running().for_each(|lane| lines[lane] = None);
        }
        let Some(line) = self.line else { return };
        for lane in moment.running() {
            let before = lines[lane].replace(line);
            if before != Some(line) {
                self.arrivals.push((lane, before.is_none()));
            }
        }
    }

    /// Whether the instruction begins a line for this lane.
    pub fn arrives(&self, lane: usize) -> bool {
        self.arrivals.iter().any(|arrival| arrival.0 == lane)
    }

    /// Returns the line that a lane ran last at a depth of call.
    pub fn last_line(&self, depth: usize, lane: usize) -> Option<Line> {
        self.lines.get(depth)?[lane]
    }
}
