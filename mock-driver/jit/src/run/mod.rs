//! Runs a compiled kernel over a launch, on as many threads as pay.
//!
//! All threads work in the launch's own memory, and each keeps its own [cells](crate::cell). The cells are compared at
//! the end, which finds the races between threads. If any thread has given up or any two have met, the bytes that were
//! saved before their first write are put back, and the launch has then never run.

mod calculate;
mod combining;
mod pages;
mod raw;
mod shadow;
mod spaces;
mod tags;
mod transfers;
mod worker;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use clrig_interp::tier::{Attempt, Begun, Crew, Finished, Object, Prospect, Success};
use clrig_interp::{Budget, Effort, Footprint, Memory, NdRange};

use crate::cell::{EVER_WRITTEN, FIRST_GLOBAL_ATOMIC, READ};

use crate::placement::{LONGEST_ROW, Tracking};
use crate::program::Program;
use crate::variant::Variant;
use pages::Pages;
use shadow::{Allocation, Cells, Saved};
use tags::{Legend, Tags};

/// Rows are cut so that a launch has at least this many teams, if it has the gangs for them.
const LEAST_TEAMS: usize = 64;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What the threads of a launch share.
struct Job<'a> {
    program: &'a Program,
    variant: &'a Variant,
    range: NdRange,
    parameters: &'a [u64],
    objects: &'a [Object],
    allocations: Vec<Allocation<'a>>,
    /// The size of a team along each axis.
    team: [usize; 3],
    /// The work-items that the interpreter has run. They make up whole teams.
    finished: Option<&'a Finished>,
    crew: Crew,
    interrupt: &'a AtomicBool,
    /// The fuel after which a team gives up, so that the interpreter can judge whether it would ever end.
    most_fuel: u64,
    pages: AtomicUsize,
    seed: u64,
    /// Whether other threads may join in, and whether an atomic has turned out to rule that out.
    is_shared: bool,
    needs_one_thread: AtomicBool,
}

impl Job<'_> {
    /// Fails unless the work-items come to an atomic in the order that the seed asks for. Those of several work-groups
    /// do so only on one thread.
    #[inline(never)]
    fn keeps_order(&self, is_global: bool) -> Option<()> {
        let is_contested = self.seed == 0 && is_global && self.is_shared;
        if is_contested {
            self.needs_one_thread.store(true, Ordering::Relaxed);
        }
        (self.seed == 0 && !is_contested).then_some(())
    }

    fn origin_of(&self, team: usize) -> [usize; 3] {
        let [across, down, _] = [0, 1, 2].map(|axis| self.range.global[axis].div_ceil(self.team[axis]));
        let position = [team % across, team / across % down, team / across / down];
        [0, 1, 2].map(|axis| position[axis] * self.team[axis])
    }

    #[inline(always)]
    fn origin_after(&self, mut origin: [usize; 3]) -> [usize; 3] {
        for (axis, first) in origin.iter_mut().enumerate() {
            *first += self.team[axis];
            if *first < self.range.global[axis] {
                break;
            }
            *first = 0;
        }
        origin
    }

    #[inline(always)]
    fn items_from(&self, origin: [usize; 3]) -> usize {
        self.team[0].min(self.range.global[0] - origin[0]) * self.team[1] * self.team[2]
    }
}

/// Why a launch has been undone.
#[derive(PartialEq, Eq)]
enum Failure {
    GaveUp,
    /// Two threads touched the same bytes. One thread may find that they only stored the same value, or only
    /// made atomics whose order matters.
    ThreadsMet,
}

/// Runs a launch. If it fails, memory is as it was, but for bytes that the interpreter will write without reading them.
/// `has_met` remembers that the threads of some launch met.
pub fn run(program: &Program, variant: &Variant, attempt: &mut Attempt, has_met: &mut bool) -> Option<Success> {
    let alone = Effort { threads: Some(1), ..attempt.prospect.effort };
    if !*has_met {
        match run_with(program, variant, attempt, attempt.prospect.effort) {
            Err(Failure::ThreadsMet) => *has_met = true,
            ended => return ended.ok(),
        }
    }
    run_with(program, variant, attempt, alone).ok()
}

fn run_with(program: &Program, variant: &Variant, attempt: &mut Attempt, effort: Effort) -> Result<Success, Failure> {
    let Attempt { prospect: prospect @ Prospect { range, parameters, .. }, begun, objects, interrupt, seed, .. } =
        *attempt;
    let finished = begun.map(|begun| &begun.finished);
    let team = match variant.teams.are_groups {
        true => range.local,
        false => [row_length(prospect, finished, variant.teams.width).ok_or(Failure::GaveUp)?, 1, 1],
    };
    let teams = (0..3).try_fold(1, |teams: usize, axis| teams.checked_mul(range.global[axis].div_ceil(team[axis])));
    let teams = teams.ok_or(Failure::GaveUp)?;
    let (Budget::Stalling(steps) | Budget::Total(steps)) = prospect.budget;
    let mut tags = Vec::new();
    for (allocation, tracking) in program.placement.allocations.iter().enumerate() {
        if tracking.is_some_and(|tracking| tracking.has_tags) {
            // The code reads whole words.
            let bytes = bytemuck::try_zeroed_vec(attempt.memories[allocation].size() + 4);
            tags.push((allocation, bytes.map_err(|()| Failure::GaveUp)?));
        }
    }
    let legend = if tags.is_empty() { Legend::default() } else { Legend::new(attempt) };
    let memories = attempt.memories.iter_mut().zip(&program.placement.allocations);
    let saves = !program.placement.is_overwritten || begun.is_some();
    let mut allocations: Vec<_> =
        memories.map(|(memory, &tracking)| Allocation::new(memory.parts_mut(), tracking, saves)).collect();
    tags.iter_mut().for_each(|(at, bytes)| allocations[*at].tags = Some(Tags::new(bytes, &legend, *at)));
    let job = Job {
        program,
        variant,
        range,
        parameters,
        objects,
        allocations,
        team,
        finished,
        crew: Crew::new(0..teams, effort),
        interrupt,
        most_fuel: steps,
        pages: AtomicUsize::new(0),
        seed,
        is_shared: effort.threads != Some(1),
        needs_one_thread: false.into(),
    };
    let lead = |review: &mut dyn FnMut(usize)| {
        let mut told = Instant::now();
        worker::work(&job, &mut |ended| {
            review(ended);
            if told.elapsed() >= PROGRESS_INTERVAL {
                told = Instant::now();
                (attempt.tell_progress)(job.crew.share_done(ended));
            }
        })
    };
    let remains = job.crew.work(lead, || worker::work(&job, &mut |_| ()));

    let mut ended = match remains.iter().all(|thread| thread.has_succeeded) {
        true => Ok(()),
        false if job.needs_one_thread.load(Ordering::Relaxed) => Err(Failure::ThreadsMet),
        false => Err(Failure::GaveUp),
    };
    let mut traces: Vec<Trace> = job.allocations.iter().map(|_| Trace::default()).collect();
    let (threads, mut counts) = (remains.len(), Vec::new());
    for thread in remains {
        counts.push(thread.counts);
        for (trace, shadow) in traces.iter_mut().zip(thread.shadows) {
            let (touched, saved) = shadow.map(|shadow| shadow.finish()).unwrap_or_default();
            trace.touched.extend(touched);
            trace.saved.extend(saved);
        }
    }
    let has_read_fresh = |tags: &Tags| tags.has_read_fresh.load(Ordering::Relaxed);
    let is_read_fresh = |&at: &usize| job.allocations[objects[at].allocation].tags.as_ref().is_some_and(has_read_fresh);
    let read_fresh = (0..objects.len()).filter(is_read_fresh).collect();
    drop(job);
    if ended.is_ok() && !traces.iter_mut().all(|trace| trace.merge().is_some()) {
        ended = Err(Failure::ThreadsMet);
    }

    let mut footprints = Vec::new();
    for (index, (trace, memory)) in traces.iter().zip(&attempt.memories).enumerate() {
        let is_needed = |it: &Tracking| ended.is_ok() && (index < variant.footprints || begun.is_some() || it.has_tags);
        let tracking = program.placement.allocations[index].filter(is_needed);
        footprints.push(tracking.map(|it| trace.footprint(it.shift, memory.size())).unwrap_or_default());
    }
    if begun.is_some_and(|begun| meets(begun, &footprints)) {
        ended = Err(Failure::GaveUp);
    }
    let allocated = AtomicUsize::new(0);
    let mut pages = Pages::new(&allocated);
    for (index, (trace, memory)) in traces.into_iter().zip(&mut attempt.memories).enumerate() {
        match (&ended, program.placement.allocations[index]) {
            (Ok(()), Some(Tracking { shift, .. })) => {
                trace.define(shift, memory);
                if let Some((_, tags)) = tags.iter().find(|(allocation, _)| *allocation == index) {
                    legend.apply(tags, &footprints[index].written, memory);
                }
            }
            (Ok(()), None) => {}
            (Err(_), _) => trace.undo(memory.parts_mut().0),
        }
        trace.give_back(&mut pages);
    }
    footprints.truncate(if begun.is_some() { usize::MAX } else { variant.footprints });
    ended?;
    for counts in counts {
        attempt.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }
    Ok(Success { footprints, threads, read_fresh })
}

/// Chooses the length of the parts into which rows are cut. None may lie partly in a batch that is finished.
fn row_length(prospect: Prospect, finished: Option<&Finished>, width: usize) -> Option<usize> {
    let longest = (prospect.items() / LEAST_TEAMS).clamp(1, LONGEST_ROW).next_multiple_of(width);
    let batch = finished.map(|finished| finished.batch[0]).filter(|&batch| batch < prospect.range.global[0]);
    (width..=longest).rev().step_by(width).find(|&row| batch.is_none_or(|batch| batch.is_multiple_of(row)))
}

/// Whether the order of the interpreter's work-items and those that have these footprints could have mattered.
fn meets(begun: &Begun, footprints: &[Footprint]) -> bool {
    begun.footprints.iter().zip(footprints).any(|(earlier, own)| match earlier {
        Some(earlier) => !Footprint::are_apart(&[earlier, own]),
        None => !own.written.is_empty() || !own.atomically_written.is_empty(),
    })
}

/// What all the threads have done to one allocation.
#[derive(Default)]
struct Trace {
    touched: Vec<(u32, Cells)>,
    saved: Vec<Saved>,
}

impl Trace {
    /// Sorts the pages, and merges each into the first that has its number. Fails if two threads may have raced.
    fn merge(&mut self) -> Option<()> {
        self.touched.sort_unstable_by_key(|(number, _)| *number);
        self.touched.chunk_by_mut(|first, second| first.0 == second.0).try_for_each(|copies| {
            let ((_, first), others) = copies.split_first_mut()?;
            others.iter_mut().try_for_each(|(_, other)| first.merge(other))
        })
    }

    /// Lists each page that has been touched, once they are merged.
    fn merged(&self) -> impl Iterator<Item = &(u32, Cells)> {
        self.touched.chunk_by(|first, second| first.0 == second.0).map(|copies| &copies[0])
    }

    /// Counts the bytes that have been written as initialised.
    fn define(&self, shift: u32, memory: &mut Memory) {
        let Some(marks) = memory.parts_mut().1 else { return };
        let whole: Vec<_> =
            self.merged().filter_map(|(number, cells)| cells.define_part(*number, shift, marks)).collect();
        for run in whole.chunk_by(|first, second| first.end == second.start) {
            memory.define(run[0].start..run[run.len() - 1].end);
        }
    }

    fn footprint(&self, shift: u32, size: usize) -> Footprint {
        let mut footprint = Footprint::default();
        let add = |ranges: &mut Vec<Range<usize>>, bytes: Range<usize>| match ranges.last_mut() {
            Some(last) if last.end == bytes.start => last.end = bytes.end.min(size),
            _ => ranges.push(bytes.start..bytes.end.min(size)),
        };
        for (number, cells) in self.merged() {
            cells.for_each_run(*number, shift, |bytes, cell| {
                let Footprint { read, written, atomically_written, .. } = &mut footprint;
                let written = if cell >= FIRST_GLOBAL_ATOMIC { atomically_written } else { written };
                for (flag, ranges) in [(READ, read), (EVER_WRITTEN, written)] {
                    if cell & flag != 0 {
                        add(ranges, bytes.clone());
                    }
                }
            });
        }
        footprint
    }

    fn undo(&self, memory: &mut [u8]) {
        for Saved { bytes, page } in &self.saved {
            match page {
                Some(page) => memory[bytes.clone()].copy_from_slice(&bytemuck::cast_slice(&page.0)[..bytes.len()]),
                None => memory[bytes.clone()].fill(0),
            }
        }
    }

    fn give_back(self, pages: &mut Pages) {
        let listed = self
            .touched
            .into_iter()
            .filter_map(|(_, cells)| if let Cells::Listed(page) = cells { Some(page) } else { None });
        listed.chain(self.saved.into_iter().filter_map(|saved| saved.page)).for_each(|page| pages.give_back(page));
    }
}
