//! Runs the rest of a long launch on several threads, with the results that one thread would give.
//!
//! Each thread takes a *share* of the batches. It works on copies of the memories that the kernel can change, with a
//! race record of its own, and notes the bytes that it touches. If no share has a defect, and no share's writes meet
//! the accesses of another, the order of the batches cannot have mattered, and the writes are copied back. Otherwise
//! the shares are thrown away, and the launch goes on as if they had never run. So findings always come from one
//! thread.

use std::time::Instant;

use super::{Interpreter, Workspace};
use crate::access::{ObjectCache, Objects, Touches};
use crate::check::domain::Excused;
use crate::check::uninit::UninitOrigins;
use crate::launch::{Crew, Effort, Footprint, LaunchContext, Observer, Status};
use crate::origin::UninitOrigin;

/// The fewest steps that are worth sharing. They take about half a millisecond.
const LEAST_STEPS: u64 = 50_000;
/// The most bytes that a thread may copy for each step that it is going to take.
const BYTES_PER_STEP: u64 = 8;
/// The most bytes that all threads may copy together.
const MOST_BYTES: u64 = 2 << 30;

/// What the batches that have run leave to the shares.
struct Past<'a, 'b> {
    objects: &'a Objects<'b>,
    excused: Excused,
    /// A finding about an unspecified result names the first work-item that had one, which these know.
    origins: &'a UninitOrigins,
}

/// What one thread has made of its batches.
struct Share {
    touches: Touches,
    counts: Vec<u64>,
    steps: u64,
    /// The output of `printf`, in pieces that each have the turn of the batch that began them.
    printed: Vec<(usize, Vec<u8>)>,
}

impl Interpreter<'_> {
    /// Runs the batches from this turn on in shares, one for each thread. Returns true if they have run, and gives up
    /// soon after any deadline.
    #[cold]
    pub(super) fn share(
        &mut self,
        first: usize,
        parameters: &[u64],
        threads: usize,
        deadline: Option<Instant>,
    ) -> bool {
        let (launch, batches) = (self.worker.launch, self.worker.launch.grid.batches());
        let crew = Crew::new(first..batches, Effort { threads: Some(threads), is_eager: true });
        let (objects, is_late) = (&self.memory.objects, || deadline.is_some_and(|deadline| Instant::now() > deadline));
        let past = Past { objects, excused: self.worker.reported_hazards(), origins: &self.worker.origins };
        let context = LaunchContext { abandoned: &crew.is_stopped, ..*launch };
        let run = |tell: &mut dyn FnMut(u64)| {
            let mut observer = |status: Status| {
                if status.defects.is_empty() && !is_late() { tell(status.groups_done) } else { crew.stop() }
            };
            run_share(&context, &past, parameters, &crew, &mut observer).or_else(|| {
                crew.stop();
                None
            })
        };
        let reporter = &mut self.progress.reporter;
        let mut tell =
            |groups| reporter.tell_part(launch, crew.share_done(groups as usize / launch.grid.groups_per_batch));
        let shares: Option<Vec<_>> = crew.work(|_| run(&mut tell), || run(&mut |_| ())).into_iter().collect();
        shares.and_then(|shares| self.commit(shares)).is_some()
    }

    /// Decides how many threads the batches from this turn on are worth, if they are worth more than one.
    pub(super) fn threads_for(&self, first: usize) -> Option<usize> {
        let LaunchContext { grid, effort, .. } = self.worker.launch;
        let left = grid.batches() - first;
        let steps = (self.progress.reporter.steps_of_batches() / first as u64).saturating_mul(left as u64);
        let bytes = self.memory.objects.bytes_to_copy()? as u64 + 1;
        let paid_for = (steps / (LEAST_STEPS / 2)).min(steps.saturating_mul(BYTES_PER_STEP) / bytes);
        let wanted = (if effort.is_eager { u64::MAX } else { paid_for }).min(MOST_BYTES / bytes).min(left as u64);
        (wanted > 1).then(|| (wanted as usize).min(1 + effort.spare_threads())).filter(|&threads| threads > 1)
    }

    /// Takes over what the shares have done, unless one thread could have done something else.
    fn commit(&mut self, shares: Vec<Share>) -> Option<()> {
        let objects = &mut self.memory.objects;
        for (position, own) in objects.footprints_so_far().iter().enumerate() {
            let others = shares.iter().filter_map(|share| share.touches.footprint(position));
            Footprint::are_apart(&Vec::from_iter(others.chain(own))).then_some(())?;
        }
        let mut printed: Vec<_> = shares.iter().flat_map(|share| &share.printed).collect();
        let length = self.worker.printed.len() + printed.iter().map(|(_, text)| text.len()).sum::<usize>();
        (length <= self.worker.launch.print_limit).then_some(())?;
        printed.sort_unstable_by_key(|(turn, _)| *turn);
        self.worker.printed.extend(printed.into_iter().flat_map(|(_, text)| text));
        self.threads = shares.len();
        for Share { touches, counts, steps, .. } in shares {
            objects.take_over(touches);
            self.worker.control.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            self.progress.reporter.add_steps(steps);
        }
        Some(())
    }
}

/// Runs batches until the crew has none left. Fails if any has a defect, other than a hazard that has been reported.
fn run_share(
    launch: &LaunchContext,
    past: &Past,
    parameters: &[u64],
    crew: &Crew,
    observer: Observer,
) -> Option<Share> {
    let (mut workspace, mut cache) = (Workspace::new(launch.plan.slots, launch.grid.lanes()), ObjectCache::default());
    let (mut counts, mut printed, mut kept) = (vec![0; launch.counters.total], Vec::new(), 0);
    let mut interpreter = Interpreter::new(launch, &mut workspace, &mut cache, &mut counts, observer);
    interpreter.memory.objects.copy(past.objects).ok()?;
    interpreter.worker.defects.excused = past.excused.clone();
    past.origins.operations().for_each(|origin| _ = interpreter.worker.origins.add(origin));
    while let Some(turns) = crew.claim() {
        for turn in turns.clone() {
            interpreter.run_batch(turn, parameters).ok().filter(|()| interpreter.worker.defects.is_empty())?;
        }
        printed.push((turns.start, interpreter.worker.printed[kept..].to_vec()));
        kept = interpreter.worker.printed.len();
    }
    let is_new = |origin: &UninitOrigin| origin.operation().and(past.origins.find(origin.root_id())).is_none();
    let (touches, steps) =
        (interpreter.memory.objects.take_touches(&is_new)?, interpreter.progress.reporter.steps_of_batches());
    Some(Share { touches, counts, steps, printed })
}
