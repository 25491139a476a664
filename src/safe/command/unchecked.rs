//! Keeps the commands of a queue whose outcome the program has not seen, so that no failure is lost.
//!
//! OpenCL reports a failed command only through its event, and a later read may well succeed with stale data. So a
//! queue keeps its events, and each blocking call asks how the earlier ones ended.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use super::event::{Event, Status};
use crate::raw::ErrorCode;
use crate::raw::sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use crate::safe::base::{Error, Result, lock};

/// While a queue keeps fewer commands than this, the driver is not asked which of them have ended.
const UNPOLLED_COMMANDS: usize = 64;
/// A blocking call stops asking once it has found this many commands unfinished. Only an out-of-order queue has
/// unfinished ones then, and the commands that a barrier or a marker has ordered before the call are asked about first.
const MOST_UNFINISHED: usize = 64;

/// The commands of one queue whose outcome is still to be checked.
///
/// The driver is only ever called outside this lock, because it may run callbacks that use the queue.
#[derive(Default)]
pub(crate) struct UncheckedCommands(Mutex<UncheckedList>);

#[derive(Default)]
struct UncheckedList {
    /// The commands' events, in the order of their numbers.
    events: VecDeque<Event>,
    /// The number of the next command.
    next: u64,
    /// How many events the last clean-up had to keep. The next is due only when the list has doubled, so that the cost
    /// of clean-ups stays linear.
    kept: usize,
    /// A summary of the failed commands whose events the program has dropped, so that those take no room: the range of
    /// their numbers, and the code of the first.
    dropped: Option<(Range<u64>, ErrorCode)>,
}

impl UncheckedCommands {
    /// Keeps the event that `make` gives for the next number. The caller must run the clean-up that is returned with
    /// it.
    #[inline]
    pub fn add(&self, make: impl FnOnce(u64) -> Event) -> (Event, QueueCleanup<'_>) {
        let mut state = lock(&self.0);
        let (event, done) = (make(state.next), state.events.pop_back_if(|latest| latest.is_accounted_for()));
        state.next += 1;
        state.events.push_back(event.clone());
        let is_long = state.events.len() >= UNPOLLED_COMMANDS + 2 * state.kept;
        (event, QueueCleanup { unchecked: self, done, is_long })
    }

    /// Counts a command that `Drop` could not enqueue as one that has failed.
    pub fn add_failure(&self, code: ErrorCode) {
        let mut state = lock(&self.0);
        let number = state.next;
        state.note_dropped(number, code);
        state.next += 1;
    }

    /// Returns the number that the next command will get.
    pub fn next_number(&self) -> u64 {
        lock(&self.0).next
    }

    /// Waits for a command of this queue. It fails if that command has failed, or if an earlier one has an unseen
    /// failure.
    #[track_caller]
    pub fn wait(&self, event: &Event) -> Result<()> {
        event.wait_for_end()?;
        self.outcome_of(event)
    }

    /// Does the rest of [`wait`](Self::wait), for a command that is known to have ended.
    #[track_caller]
    pub fn outcome_of(&self, event: &Event) -> Result<()> {
        self.report_before(event.number()).and(event.outcome())
    }

    /// Returns the error to report for a blocking call that failed with `error`. If the driver blames an event in the
    /// wait list, that is the earlier command's own failure.
    #[track_caller]
    pub fn cause_of(&self, error: Error) -> Error {
        if !error.is(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            return error;
        }
        self.report_before(self.next_number()).err().unwrap_or(error)
    }

    /// Fails with the first unseen failure among the commands whose numbers are below `end`. All of their failures then
    /// count as seen.
    #[track_caller]
    pub fn report_before(&self, end: u64) -> Result<()> {
        let (mut from, mut unfinished, mut failed) = (0, 0, Vec::new());
        while let Some(event) = self.first_in(from..end).filter(|_| unfinished < MOST_UNFINISHED) {
            from = event.number() + 1;
            match event.status_unobserved()? {
                Status::Complete => {}
                Status::Failed(_) => failed.push(event),
                _ => unfinished += 1,
            }
        }
        let dropped = lock(&self.0).take_dropped_before(end);
        let unseen = failed.iter().filter_map(|event| Some((event.number(), event.take_failure()?)));
        let first = unseen.chain(dropped).min_by_key(|&(number, _)| number);

        let mut state = lock(&self.0);
        let asked = state.events.partition_point(|event| event.number() < from);
        let (done, open): (Vec<_>, Vec<_>) = state.events.drain(..asked).partition(Event::is_accounted_for);
        for event in open.into_iter().rev() {
            state.events.push_front(event);
        }
        state.kept = state.kept.min(state.events.len());
        drop(state);
        drop(done);
        first.map_or(Ok(()), |(_, code)| Err(Error::Command { code }))
    }

    /// Returns the first kept event whose number is in this range.
    fn first_in(&self, numbers: Range<u64>) -> Option<Event> {
        let events = &lock(&self.0).events;
        let first = events.get(events.partition_point(|event| event.number() < numbers.start))?;
        (first.number() < numbers.end).then(|| first.clone())
    }

    /// Drops the commands that need no more checking, so that a queue on which nothing ever blocks does not grow. If
    /// the driver refuses a query here, the next blocking call asks it again.
    #[track_caller]
    #[cold]
    fn forget_ended_commands(&self) {
        let all = lock(&self.0).events.clone();
        for event in all {
            _ = event.status_unobserved();
        }
        let mut state = lock(&self.0);
        let mut done = Vec::new();
        for event in std::mem::take(&mut state.events) {
            if event.is_last_handle()
                && let Some(code) = event.take_failure()
            {
                state.note_dropped(event.number(), code);
            }
            if event.is_accounted_for() { done.push(event) } else { state.events.push_back(event) }
        }
        state.kept = state.events.len();
        drop(state);
        drop(done);
    }
}

impl UncheckedList {
    fn note_dropped(&mut self, number: u64, code: ErrorCode) {
        let (numbers, first) = self.dropped.get_or_insert((number..number, code));
        if number < numbers.start {
            (numbers.start, *first) = (number, code);
        }
        numbers.end = numbers.end.max(number + 1);
    }

    fn take_dropped_before(&mut self, end: u64) -> Option<(u64, ErrorCode)> {
        let (numbers, code) = self.dropped.take_if(|(numbers, _)| numbers.start < end)?;
        self.dropped = (end < numbers.end).then_some((end..numbers.end, code));
        Some((numbers.start, code))
    }
}

/// The calls to the driver that became due when a command was added: releasing an old event, and polling a long list.
///
/// Those calls may run callbacks that map memory, so they must wait until the new command is recorded in the `Usage` of
/// each of its allocations.
#[must_use]
pub(crate) struct QueueCleanup<'a> {
    unchecked: &'a UncheckedCommands,
    done: Option<Event>,
    is_long: bool,
}

impl QueueCleanup<'_> {
    #[track_caller]
    #[inline]
    pub fn run(self) {
        drop(self.done);
        if self.is_long {
            self.unchecked.forget_ended_commands();
        }
    }
}
