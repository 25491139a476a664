//! Runs the rest of a long launch on several threads, with the results that one thread would give.
//!
//! Each thread takes a *share* of the batches. It works on copies of the memories that the kernel can change, with a
//! race record of its own, and notes the bytes that it touches. If no share has a defect, and no share's writes meet
//! the accesses of another, the order of the batches cannot have mattered, and the writes are copied back. Otherwise
//! the shares are thrown away, and the launch goes on as if they had never run. So findings always come from one
//! thread.

use std::ops::Range;

use super::{Interpreter, Workspace};
use crate::access::{ObjectCache, Objects, Touches};
use crate::launch::{Backoff, Crew, Effort, Footprint, LaunchContext, Observer, Status};

/// The fewest steps that are worth sharing. They take about half a millisecond.
const LEAST_STEPS: u64 = 50_000;
/// The most bytes that a thread may copy for each step that it is going to take.
const BYTES_PER_STEP: u64 = 8;
/// The most bytes that all threads may copy together.
const MOST_BYTES: u64 = 2 << 30;

/// What one thread has made of its batches.
struct Share {
    touches: Touches,
    counts: Vec<u64>,
    steps: u64,
    /// The output of `printf`, in pieces that each have the turn of the batch that began them.
    printed: Vec<(usize, Vec<u8>)>,
}

impl Interpreter<'_> {
    /// Runs the batches from this turn on in shares, if that pays. Returns true if they have run.
    #[cold]
    pub(super) fn share(&mut self, first: usize, parameters: &[u64], backoff: &mut Backoff) -> bool {
        let (launch, batches) = (self.worker.launch, self.worker.launch.grid.batches());
        let Some(threads) = self.threads_for(first) else { return false };
        if !backoff.is_due() {
            return false;
        }
        let crew = Crew::new(first..batches, Effort { threads: Some(threads), is_eager: true });
        let (objects, counts) = (&self.memory.objects, self.worker.control.counts.len());
        let excused = &self.worker.defects.excused[..];
        let context = LaunchContext { abandoned: &crew.is_stopped, ..*launch };
        let run = |tell: &mut dyn FnMut(u64)| {
            let mut observer =
                |status: Status| if status.defects.is_empty() { tell(status.groups_done) } else { crew.stop() };
            run_share(&context, (objects, excused), parameters, counts, &crew, &mut observer).or_else(|| {
                crew.stop();
                None
            })
        };
        let reporter = &mut self.progress.reporter;
        let mut tell =
            |groups| reporter.tell_part(launch, crew.share_done(groups as usize / launch.grid.groups_per_batch));
        let shares: Option<Vec<_>> = crew.work(|_| run(&mut tell), || run(&mut |_| ())).into_iter().collect();
        let has_run = shares.and_then(|shares| self.commit(shares)).is_some();
        backoff.note(has_run);

        has_run
    }

    /// Decides how many threads the batches from this turn on are worth, if they are worth more than one.
    fn threads_for(&self, first: usize) -> Option<usize> {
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
        for (position, own) in objects.footprints_so_far() {
            let others = shares.iter().filter_map(|share| share.touches.footprint(position));
            are_apart(others.chain([&own]).collect()).then_some(())?;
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

/// Runs batches until the crew has none left. Fails if any has a defect, other than a hazard at a site that is
/// `excused` because the launch has reported it already.
fn run_share(
    launch: &LaunchContext,
    (original, excused): (&Objects, &[u32]),
    parameters: &[u64],
    counts: usize,
    crew: &Crew,
    observer: Observer,
) -> Option<Share> {
    let (mut workspace, mut cache) = (Workspace::new(launch.plan.slots, launch.grid.lanes()), ObjectCache::default());
    let (mut counts, mut printed, mut kept) = (vec![0; counts], Vec::new(), 0);
    let mut interpreter = Interpreter::new(launch, &mut workspace, &mut cache, &mut counts, observer);
    interpreter.memory.objects.copy(original).ok()?;
    interpreter.worker.defects.excused = excused.to_vec();
    while let Some(turns) = crew.claim() {
        for turn in turns.clone() {
            interpreter.run_batch(turn, parameters).ok().filter(|()| interpreter.worker.defects.is_empty())?;
        }
        printed.push((turns.start, interpreter.worker.printed[kept..].to_vec()));
        kept = interpreter.worker.printed.len();
    }
    let (touches, steps) =
        (interpreter.memory.objects.take_touches()?, interpreter.progress.reporter.steps_of_batches());
    Some(Share { touches, counts, steps, printed })
}

/// Whether no footprint has written a byte that another has touched.
fn are_apart(footprints: Vec<&Footprint>) -> bool {
    if footprints.iter().any(|footprint| !footprint.atomically_written.is_empty()) {
        return false;
    }
    let mut written: Vec<(&Range<usize>, usize)> = Vec::new();
    for (owner, footprint) in footprints.iter().enumerate() {
        written.extend(footprint.written.iter().map(|bytes| (bytes, owner)));
    }
    written.sort_unstable_by_key(|(bytes, _)| bytes.start);
    let is_own = |bytes: &Range<usize>, reader: usize| {
        let later = &written[written.partition_point(|(other, _)| other.end <= bytes.start)..];
        later.iter().take_while(|(other, _)| other.start < bytes.end).all(|&(_, owner)| owner == reader)
    };
    written.is_sorted_by(|(first, _), (second, _)| first.end <= second.start)
        && (footprints.iter().enumerate()).all(|(reader, Footprint { read, atomically_read, .. })| {
            read.iter().chain(atomically_read).all(|bytes| is_own(bytes, reader))
        })
}
