//! Decides when a kernel is worth compiling, and keeps its code.

use clrig_interp::Budget;
use clrig_interp::tier::{Attempt, Backoff, Prospect, Success, Tier};

use crate::flat::Flat;
use crate::program::Program;
use crate::run::run;
use crate::variant::Variant;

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
    backoff: Backoff,
    /// Whether threads have met in some launch, so that later ones run on one.
    has_met: bool,
}

impl Policy {
    fn is_worth_compiling(
        &self,
        size: usize,
        Prospect { items, has_loops, interpreted, effort, .. }: Prospect,
    ) -> bool {
        // The interpreter takes about one step for each instruction of 64 work-items.
        let expected = (items as u64).saturating_mul(size as u64 * if has_loops { 16 } else { 1 }) / 64;
        let is_free = has_loops && size <= SMALL_KERNEL && self.variants.len() < FREE_VARIANTS;
        effort.is_eager
            || is_free
            || expected.saturating_add(interpreted - self.spent) >= KERNEL_COST + INSTRUCTION_COST * size as u64
    }
}

impl Tier for Policy {
    fn wants(&mut self, Prospect { items, has_loops, budget, effort, .. }: Prospect) -> bool {
        // Only the interpreter counts steps exactly.
        let is_usual =
            matches!((budget, Budget::default()), (Budget::Stalling(given), Budget::Stalling(usual)) if given >= usual);
        let is_promising = is_usual && (has_loops || items >= LEAST_ITEMS);
        !self.is_refused && items > 0 && (effort.is_eager || is_promising && self.backoff.is_due())
    }

    fn run(&mut self, mut attempt: Attempt) -> Option<Success> {
        if self.flat.is_none() {
            self.flat = Flat::new(attempt.module, attempt.kernel, attempt.counters);
            self.is_refused = self.flat.is_none();
        }
        let flat = self.flat.as_ref()?;
        let variant = Variant::of(flat, &attempt)?;
        let are_initialised: Vec<_> = attempt.memories.iter().map(|memory| memory.is_initialised()).collect();
        let fits = |(known, program): &(Variant, Option<Program>)| {
            *known == variant && program.as_ref().is_none_or(|program| program.placement.covers(&are_initialised))
        };
        let position = match self.variants.iter().rposition(fits) {
            Some(position) => position,
            None => {
                self.is_worth_compiling(flat.size, attempt.prospect).then_some(())?;
                self.spent = attempt.prospect.interpreted;
                let program = Program::new(flat, &variant, &are_initialised, attempt.arithmetic);
                self.variants.drain(..(self.variants.len() + 1).saturating_sub(MOST_VARIANTS));
                self.variants.push((variant, program));
                self.variants.len() - 1
            }
        };
        let (variant, program) = &self.variants[position];
        let success = run(program.as_ref()?, variant, &mut attempt, &mut self.has_met);
        self.backoff.note(success.is_some());
        success
    }
}
