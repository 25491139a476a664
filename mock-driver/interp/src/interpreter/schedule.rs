//! Decides who runs a launch's batches: the kernel's [tier](crate::tier), this thread, or [several](super::shares).
//!
//! The tier is asked first. If it does not run the whole launch, this thread begins, and looks up whenever the number
//! of finished batches has doubled. The tier or the threads may then take the rest. Neither reports anything, and their
//! work stands only if it has not met that of the first batches, so the outcome is always that of one thread.

use std::time::Instant;

use clrig_compiler::ir::{Kernel, ParameterKind};
use smallvec::SmallVec;

use super::{Interpreter, Kept};
use crate::access::{Objects, little_endian};
use crate::launch::{Abort, Argument, Footprint, Launch, LaunchContext};
use crate::tier::{Attempt, Begun, Interest, Prospect, Success, Tier};

/// While there is a time to beat, the clock is read after this many batches at the latest.
const BATCHES_PER_READING: usize = 16;

/// A launch as its tier is told of it.
struct Offer<'a> {
    tier: &'a mut dyn Tier,
    prospect: Prospect<'a>,
    /// How many defects there were when the tier last tried.
    defects: usize,
    /// When the launch began and when it should end, if the tier has a time to beat.
    contest: Option<(Instant, Instant)>,
}

/// Returns what each parameter register of the kernel starts with.
fn parameter_values(kernel: &Kernel, arguments: &[Argument], objects: &Objects) -> SmallVec<[u64; 16]> {
    let mut values = SmallVec::new();
    for (index, (argument, parameter)) in arguments.iter().zip(&kernel.parameters).enumerate() {
        match (argument, parameter.kind) {
            (Argument::Value(bytes), ParameterKind::Number { element, components }) => {
                values.extend(bytes.chunks(element.size()).take(components.into()).map(little_endian));
            }
            (Argument::Address(address), _) => values.push(*address),
            (Argument::Sampler(bits), _) => values.push((*bits).into()),
            _ => values.push(objects.argument_pointer(index)),
        }
    }
    values
}

impl<'a> Interpreter<'a> {
    /// Binds the arguments, and runs all the batches. If the tier runs them all, it returns the tier's footprints.
    pub(super) fn run_launch<'launch: 'a>(
        &mut self,
        launch: Launch<'launch>,
        Kept { tier, steps, sharing, .. }: &mut Kept,
    ) -> Result<Option<Vec<Footprint>>, Abort> {
        let &LaunchContext { module, plan, grid, budget, effort, .. } = self.worker.launch;
        let Launch { arguments, arithmetic, coverage, range, kernel, .. } = launch;
        let (objects, footprints) = (&mut self.memory.objects, launch.memories.len() * usize::from(launch.footprints));
        objects.bind(plan, launch)?;
        let parameters = &parameter_values(&module.kernels[kernel], arguments, objects)[..];
        let (batches, has_loops, interpreted, lanes) = (grid.batches(), plan.has_loops, *steps, grid.lanes());
        let prospect = Prospect {
            range,
            parameters,
            lanes,
            has_loops,
            interpreted,
            budget,
            effort,
            arithmetic,
            footprints,
            coverage,
        };

        let mut offer = None;
        if let Some(tier) = tier.as_deref_mut().filter(|_| objects.are_plain() && plan.watches.is_empty()) {
            let interest = tier.interest(prospect);
            if let Some(footprints) = (interest == Interest::Now).then(|| self.attempt(tier, prospect, None)).flatten()
            {
                return Ok(Some(footprints));
            }
            let contest = match interest {
                Interest::UnlessWithin(time) => Some(Instant::now()).map(|now| (now, now + time)),
                _ => None,
            };
            offer =
                (interest != Interest::Never && batches > 2).then_some(Offer { tier, prospect, defects: 0, contest });
        }

        let (mut may_share, mut is_noting) = (batches > 2 && effort.threads != Some(1), false);
        if may_share || offer.is_some() {
            self.memory.objects.note_touches();
            is_noting = true;
        }
        let mut has_shared_in_vain = false;
        let mut run_batches = || {
            for turn in 0..batches {
                let contest = offer.as_ref().and_then(|offer| offer.contest);
                if is_noting && (turn.is_power_of_two() || contest.is_some() && turn % BATCHES_PER_READING == 1) {
                    let threads = (may_share && turn.is_power_of_two()).then(|| self.threads_for(turn)).flatten();
                    let threads = threads.filter(|_| sharing.is_due());
                    let trusted = threads.filter(|_| !has_shared_in_vain).unwrap_or(1);
                    if offer.as_mut().is_some_and(|offer| self.hand_over(offer, turn, trusted)) {
                        break;
                    }
                    if let Some(threads) = threads {
                        has_shared_in_vain = !self.share(turn, parameters, threads, contest.map(|(_, end)| end));
                        sharing.note(!has_shared_in_vain);
                        if !has_shared_in_vain {
                            break;
                        }
                    }
                    may_share &= turn < batches / 8;
                    is_noting = turn < batches / 8 || contest.is_some();
                    if !is_noting {
                        self.memory.objects.forget_touches(footprints);
                    }
                }
                self.run_batch(turn, parameters)?;
            }
            Ok(None)
        };
        let ended = run_batches();
        self.memory.objects.forget_touches(footprints);
        ended
    }

    /// Offers the tier the batches from this turn on, if the defect that stopped it may now lie behind, or if this many
    /// threads of the interpreter would be late. Returns true if the tier has run them.
    #[cold]
    fn hand_over(&mut self, offer: &mut Offer, turn: usize, threads: usize) -> bool {
        let (grid, defects) = (self.worker.launch.grid, self.worker.defects.count_all());
        let stretch = 1.0 + (grid.batches() - turn) as f64 / (turn * threads) as f64;
        let is_late = |&mut (began, end): &mut (Instant, Instant)| {
            began.elapsed().as_secs_f64() * stretch > (end - began).as_secs_f64()
        };
        let is_due = offer.contest.take_if(is_late).is_some() || offer.contest.is_none() && defects > offer.defects;
        if !is_due || self.memory.objects.bytes_to_copy().is_none() {
            return false;
        }
        offer.defects = defects;
        let (footprints, excused) = (self.memory.objects.footprints_so_far(), self.worker.reported_hazards());
        let begun = Begun { finished: grid.finished(turn), footprints, excused };
        let footprints = self.attempt(offer.tier, offer.prospect, Some(&begun));
        footprints.map(|footprints| self.memory.objects.include(footprints)).is_some()
    }

    /// Lets the tier try. If it runs the launch to its end, this returns its footprints.
    fn attempt(&mut self, tier: &mut dyn Tier, prospect: Prospect, begun: Option<&Begun>) -> Option<Vec<Footprint>> {
        let context @ &LaunchContext { module, kernel, counters, seed, interrupt, .. } = self.worker.launch;
        let Objects { list, allocations, .. } = &mut self.memory.objects;
        let Success { footprints, threads, read_fresh } = tier.run(Attempt {
            prospect,
            begun,
            module,
            kernel: &module.kernels[kernel],
            seed,
            interrupt,
            objects: list,
            memories: allocations.iter_mut().map(|allocation| &mut *allocation.memory).collect(),
            counters,
            counts: self.worker.control.counts,
            tell_progress: &mut |done| self.progress.reporter.tell_part(context, done),
        })?;
        read_fresh.into_iter().for_each(|object| self.memory.objects.note_fresh_read(context, object));
        (self.was_compiled, self.threads) = (true, threads);
        Some(footprints)
    }
}
