//! Decides when a kernel is worth compiling, and keeps its code.

use std::time::{Duration, Instant};

use clrig_interp::tier::{Attempt, Backoff, Interest, Prospect, Success, Tier};
use clrig_interp::{Budget, NdRange};

use crate::flat::Flat;
use crate::program::Program;
use crate::run::run;
use crate::variant::{Variant, WIDE_BATCH};

/// With fewer work-items than this and no loop, a launch is over before compiled code would have been set up.
const LEAST_ITEMS: usize = 1024;
/// What compiling costs, in steps of the interpreter: for a kernel, and for each of its instructions.
const KERNEL_COST: u64 = 5_000;
const INSTRUCTION_COST: u64 = 400;
/// A loop may make any launch long, so a kernel that has one is compiled at once if it is no larger than this.
const SMALL_KERNEL: usize = 3_000;
/// How many variants of a kernel are compiled at once in that way, and how many are kept.
const FREE_VARIANTS: usize = 2;
const MOST_VARIANTS: usize = 32;
/// The interpreter may be the quicker for a launch that has taken this long, and that has this many wide batches.
const LONG_LAUNCH: Duration = Duration::from_millis(20);
const MANY_BATCHES: usize = 64;

/// A long launch that was compiled, and that the interpreter may try when it comes again.
///
/// Compiled code waits for each result of a long chain of operations, while the interpreter has a whole batch to get on
/// with. Which is quicker depends on the processor, so it is measured.
struct Contest {
    range: NdRange,
    parameters: Vec<u64>,
    time: Duration,
    /// Whether the interpreter has beaten that time, as far as is known.
    is_beaten: bool,
    /// Whether the interpreter is trying now.
    is_open: bool,
    /// Spaces out the tries of whichever has been the slower.
    retries: Backoff,
}

impl Contest {
    fn is_for(&self, prospect: Prospect) -> bool {
        self.range == prospect.range && self.parameters == prospect.parameters
    }

    /// Returns the time to beat, if the interpreter should try this launch.
    fn open(&mut self, prospect: Prospect) -> Option<Duration> {
        self.is_open = false;
        self.is_for(prospect).then_some(())?;
        let is_retry = self.retries.is_due();
        if is_retry {
            self.retries.note(false);
        }
        self.is_open = self.is_beaten != is_retry;
        self.is_beaten |= self.is_open;
        self.is_open.then_some(self.time)
    }
}

/// How some attempts have fared.
#[derive(Default)]
struct Record {
    backoff: Backoff,
    has_failed: bool,
    /// The [kind of code](Variant::carries_undefined) to try next. It changes after each failure.
    carries_undefined: bool,
}

/// The state of the tier for one kernel.
#[derive(Default)]
pub struct Policy {
    flat: Option<Flat>,
    /// Whether the kernel has turned out to be one that is never compiled.
    is_refused: bool,
    /// The latest is last. A variant has no program if it could not be compiled.
    variants: Vec<(Variant, Option<Program>)>,
    /// The interpreter's steps that have already paid for some variant.
    spent: u64,
    /// How whole launches have fared, and how those have that the interpreter had begun.
    records: [Record; 2],
    contest: Option<Contest>,
    /// Whether threads have met in some launch, so that later ones run on one.
    has_met: bool,
}

impl Policy {
    fn is_worth_compiling(&self, size: usize, prospect: Prospect) -> bool {
        let (Prospect { has_loops, interpreted, effort, .. }, items) = (prospect, prospect.items());
        // The interpreter takes about one step for each instruction of 64 work-items.
        let expected = (items as u64).saturating_mul(size as u64 * if has_loops { 16 } else { 1 }) / 64;
        let is_free = has_loops && size <= SMALL_KERNEL && self.variants.len() < FREE_VARIANTS;
        effort.is_eager
            || is_free
            || expected.saturating_add(interpreted - self.spent) >= KERNEL_COST + INSTRUCTION_COST * size as u64
    }

    /// Runs code of one kind, and returns how it ended. Fails if there is no such code.
    fn run_once(&mut self, attempt: &mut Attempt, carries_undefined: bool) -> Option<Option<Success>> {
        let (flat, prospect) = (self.flat.as_ref()?, attempt.prospect);
        let variant = Variant::of(flat, attempt, carries_undefined)?;
        let are_initialised: Vec<_> = attempt.memories.iter().map(|memory| memory.is_initialised()).collect();
        let fits = |(known, program): &(Variant, Option<Program>)| {
            *known == variant && program.as_ref().is_none_or(|program| program.placement.covers(&are_initialised))
        };
        let position = match self.variants.iter().rposition(fits) {
            Some(position) => position,
            None => {
                self.is_worth_compiling(flat.size, prospect).then_some(())?;
                self.spent = prospect.interpreted;
                let program = Program::new(flat, &variant, &are_initialised, prospect.arithmetic);
                self.variants.drain(..(self.variants.len() + 1).saturating_sub(MOST_VARIANTS));
                self.variants.push((variant, program));
                self.variants.len() - 1
            }
        };
        let ((variant, program), began) = (&self.variants[position], Instant::now());
        let success = run(program.as_ref()?, variant, attempt, &mut self.has_met);
        if success.is_some() && attempt.begun.is_none() {
            self.note_time(prospect, began.elapsed());
        }
        Some(success)
    }

    /// Notes how long compiled code has taken for a whole launch.
    fn note_time(&mut self, prospect: Prospect, time: Duration) {
        let Prospect { range, parameters, lanes, .. } = prospect;
        let known = self.contest.take().filter(|contest| contest.is_for(prospect));
        if time >= LONG_LAUNCH && lanes >= WIDE_BATCH && prospect.items() / lanes >= MANY_BATCHES {
            let (is_beaten, retries) = known.map(|known| (known.is_beaten, known.retries)).unwrap_or_default();
            let parameters = parameters.into();
            self.contest = Some(Contest { range, parameters, time, is_beaten, is_open: false, retries });
        }
    }
}

impl Tier for Policy {
    fn interest(&mut self, prospect: Prospect) -> Interest {
        let (Prospect { has_loops, budget, effort, .. }, items) = (prospect, prospect.items());
        // Only the interpreter counts steps exactly.
        let is_usual =
            matches!((budget, Budget::default()), (Budget::Stalling(given), Budget::Stalling(usual)) if given >= usual);
        let is_promising = is_usual && (has_loops || items >= LEAST_ITEMS);
        match self.contest.as_mut().and_then(|contest| contest.open(prospect)) {
            _ if self.is_refused || items == 0 || !(is_promising || effort.is_eager) => Interest::Never,
            Some(time) => Interest::UnlessWithin(time),
            None if effort.is_eager || self.records[0].backoff.is_due() => Interest::Now,
            None => Interest::AfterFindings,
        }
    }

    fn run(&mut self, mut attempt: Attempt) -> Option<Success> {
        let (prospect, is_begun) = (attempt.prospect, attempt.begun.is_some());
        if let Some(contest) = self.contest.as_mut().filter(|contest| contest.is_open) {
            (contest.is_beaten, contest.is_open) = (false, false);
        } else if is_begun && !prospect.effort.is_eager && !self.records[1].backoff.is_due() {
            return None;
        }
        if self.flat.is_none() && !self.is_refused {
            self.flat = Flat::new(attempt.module, attempt.kernel, attempt.counters);
            self.is_refused = self.flat.is_none();
        }
        loop {
            let success = self.run_once(&mut attempt, self.records[usize::from(is_begun)].carries_undefined)?;
            let record = &mut self.records[usize::from(is_begun)];
            record.carries_undefined ^= success.is_none();
            // Only the first failure is worth a second try at the same launch.
            if success.is_some() || std::mem::replace(&mut record.has_failed, true) {
                record.backoff.note(success.is_some());
                return success;
            }
        }
    }
}
