//! Turns the marks of bytes in memory into the mask of a value in a register, and back.
//!
//! All of this is off the usual path, on which every bit is defined.

use std::ops::Range;

use smallvec::SmallVec;

use super::objects::{Allocation, HeldMemory, Objects};
use super::words::{defined_marks, fill_marks, get, put};
use crate::check::uninit::{Shares, UninitMask, UninitOrigins};
use crate::lanes::{Offsets, Word};
use crate::launch::LaunchContext;
use crate::memory::{ASIDE, ByteState, DEFINED, FRESH, Memory, POISON, StateId};
use crate::origin::{KernelArgument, SourceSpan, Stage, UninitOrigin};
use crate::worker::{Register, Worker};

/// Gives the argument through which a kernel reads, if that is needed.
pub(crate) type Reader<'a> = &'a dyn Fn() -> KernelArgument;

impl Objects<'_> {
    /// Returns the argument through which the kernel reaches an object. If several lead there, it prefers one through
    /// which the kernel `writes`, or else one through which it does not.
    pub fn argument_for(&self, launch: &LaunchContext, object: usize, writes: bool) -> KernelArgument {
        let leading = (0..launch.plan.written.len()).filter(|&index| self.argument_object(index) == Some(object));
        let index = leading.min_by_key(|&index| launch.plan.written[index] != writes);
        KernelArgument { module: launch.module.clone(), kernel: launch.kernel, index }
    }

    /// Notes the kernel as the reader of the bytes of an object that nothing had written.
    pub fn note_fresh_read(&self, launch: &LaunchContext, object: usize) {
        if let Some(origin) = self.allocations[self.list[object].allocation].memory.own_origin() {
            origin.note_reader(|| self.argument_for(launch, object, false));
        }
    }

    /// Notes the kernel in the origin of each allocation that it could write, and that it has left partly unwritten.
    pub fn note_writers(&mut self, launch: &LaunchContext) {
        for object in 0..self.list.len() {
            let position = self.list[object].allocation;
            let Allocation { memory: HeldMemory::Lent(memory), may_change: true, .. } = &mut self.allocations[position]
            else {
                continue;
            };
            memory.settle();
            let memory = &self.allocations[position].memory;
            if let Some(origin) = memory.own_origin().filter(|_| !memory.is_initialised()) {
                origin.note_writer(|| self.argument_for(launch, object, true));
            }
        }
    }
}

/// Returns the mask of the `size` bytes at this offset.
#[cold]
pub(super) fn mask_at(
    memory: &Memory,
    offset: usize,
    size: usize,
    origins: &mut UninitOrigins,
    reader: Reader,
) -> UninitMask {
    let mut shares = Shares::new();
    for (run, id) in memory.undefined_runs(offset..offset + size) {
        let each_byte = run.fold(0, |ones, byte| ones | 1u64 << ((byte - offset) * 8));
        for (origin, bits) in &memory.state(id).shares {
            origin.note_reader(reader);
            shares.push((origins.add(origin), u64::from(*bits) * each_byte));
        }
    }
    origins.mix(shares)
}

/// Returns all ones in those of the first `size` bytes of some marks that are this mark.
#[inline(always)]
fn bytes_marked(marks: u64, size: usize, mark: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7F; 8]);
    let differences = marks ^ u64::from_le_bytes([mark; 8]);
    let top_bits = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
    ((top_bits >> 7) * 0xFF) & u64::MAX >> (64 - 8 * size)
}

/// Whether some byte's state is in the side table, so that equal marks need not mean the same.
#[inline(always)]
fn has_aside(marks: u64, size: usize) -> bool {
    bytes_marked(marks, size, ASIDE) != 0
}

/// Puts [`POISON`] into those of a value's `size` bytes whose marks say that they were never written.
#[inline(always)]
pub(super) fn poisoned(bits: u64, marks: u64, size: usize) -> u64 {
    let fresh = bytes_marked(marks, size, FRESH);
    bits & !fresh | fresh & u64::from_le_bytes([POISON; 8])
}

/// Gives each lane that has read `N` bytes, `delta` past its offset, the mask of those bytes, and poison for those
/// that were never written. `common` has the marks, if they are the same for all.
#[inline(never)]
pub(super) fn read_marks<const N: usize, W: Word>(
    worker: &mut Worker,
    memory: &Memory,
    from: &Offsets,
    delta: usize,
    common: Option<u64>,
    into: &mut Register,
    reader: Reader,
) {
    let (all_marks, words) = (memory.doubtful_marks(delta..memory.size()), into.value.words_mut::<W>());
    // Neighbouring lanes mostly have the same marks. Each run of those has its lanes, its marks and its first offset.
    let mut runs = SmallVec::<[(Range<usize>, u64, usize); 8]>::new();
    if let Some(marks) = common.filter(|&marks| from.is_dense() && !has_aside(marks, N)) {
        words[from.lanes()].iter_mut().for_each(|word| *word = W::of(poisoned(word.bits(), marks, N)));
        runs.push((from.lanes(), marks, from.offset(from.lanes().start)));
    } else {
        let (mut next, mut latest) = (usize::MAX, 0);
        from.for_each(
            #[inline(always)]
            |lane, offset| {
                let marks = get::<N>(all_marks, offset);
                words[lane] = W::of(poisoned(words[lane].bits(), marks, N));
                if (lane, marks) != (next, latest) || has_aside(marks, N) {
                    runs.last_mut().into_iter().for_each(|run| run.0.end = next);
                    runs.push((lane..from.lanes().end, marks, offset));
                }
                (next, latest) = (lane + 1, marks);
            },
        );
    }
    let mut known = (defined_marks(N), UninitMask::CLEAN);
    let defined = known;
    for (lanes, marks, offset) in runs {
        if marks != defined.0 && (marks != known.0 || has_aside(marks, N)) {
            known = (marks, mask_at(memory, offset + delta, N, &mut worker.origins, reader));
        }
        into.set_masks(lanes, if marks == defined.0 { defined.1 } else { known.1 });
    }
    worker.control.charge(from.count());
}

/// Sets the marks of the values of `N` bytes that have just been written `delta` bytes past each offset.
#[inline(never)]
pub(super) fn mark_lanes<const N: usize>(
    memory: &mut Memory,
    to: &Offsets,
    delta: usize,
    from: &Register,
    origins: &UninitOrigins,
    mut marker: Marker,
) {
    if let Some(extent) = to.extent(N).filter(|_| from.end_of_mask(to.lanes()) == to.lanes().end)
        && let Some(marks) = marker.marks_for(memory, from.mask(to.lanes().start), origins)
    {
        return fill_marks::<N>(&mut memory.marks_from(extent.start + delta)[delta..], to, marks);
    }
    // The run of lanes that have one mask: where it ends, the mask, and the marks for it if a byte can hold each.
    let (mut end, mut uninit, mut marks) = (0, UninitMask::CLEAN, None);
    to.for_each(
        #[inline(always)]
        |lane, offset| {
            if lane >= end {
                (end, uninit) = (from.end_of_mask(lane..to.lanes().end), from.mask(lane));
                marks = marker.marks_for(memory, uninit, origins);
            }
            if let Some(marks) = marks {
                return put::<N>(memory.marks_from(offset + delta), offset + delta, marks);
            }
            if let (_, Some(marks)) = memory.parts_mut() {
                put::<N>(marks, offset + delta, defined_marks(N));
            }
            marker.mark(memory, offset + delta, uninit, origins);
        },
    );
}

/// Marks the undefined bits of the values that one instruction has stored in one allocation.
pub(crate) struct Marker {
    /// The argument through which the values are stored, if the host could come to see them.
    writer: Option<KernelArgument>,
    /// What a variable that was never set becomes by this store, and where the store is, if it stores numbers.
    pub result: Option<(Stage, SourceSpan)>,
    /// The latest mask, and the state of each of its bytes that has undefined bits. Neighbouring lanes mostly have the
    /// same mask.
    latest: (UninitMask, [Option<StateId>; 8]),
}

impl Marker {
    pub fn new(writer: Option<KernelArgument>) -> Self {
        Self { writer, result: None, latest: Default::default() }
    }

    /// Marks a value that has just been written at this offset as if it were wholly defined.
    pub(super) fn mark(&mut self, memory: &mut Memory, offset: usize, uninit: UninitMask, origins: &UninitOrigins) {
        if uninit.is_clean() {
            return;
        }
        let mut start = offset;
        for run in self.states_for(memory, uninit, origins).chunk_by(|first, second| first == second) {
            if let Some(id) = run[0] {
                memory.set_state(start..start + run.len(), id);
            }
            start += run.len();
        }
    }

    /// Returns the marks of a value that has undefined bits, unless some byte's state needs the side table.
    #[inline(never)]
    fn marks_for(&mut self, memory: &mut Memory, uninit: UninitMask, origins: &UninitOrigins) -> Option<u64> {
        let states = (!uninit.is_clean()).then(|| self.states_for(memory, uninit, origins))?;
        let mark =
            |state: &Option<StateId>| state.map_or(Some(DEFINED), |id| u8::try_from(id).ok().filter(|&id| id != ASIDE));
        states.iter().rev().try_fold(0, |marks, state| Some(marks << 8 | u64::from(mark(state)?)))
    }

    fn states_for(
        &mut self,
        memory: &mut Memory,
        uninit: UninitMask,
        origins: &UninitOrigins,
    ) -> &[Option<StateId>; 8] {
        if self.latest.0 != uninit {
            self.latest = (uninit, self.states(memory, &origins.shares(uninit), origins));
        }
        &self.latest.1
    }

    fn states(&self, memory: &mut Memory, shares: &Shares, origins: &UninitOrigins) -> [Option<StateId>; 8] {
        let in_byte = |byte: usize| shares.iter().map(move |&(id, bits)| (id, bits.to_le_bytes()[byte]));
        let mut states = [None; 8];
        for byte in (0..8).filter(|&byte| in_byte(byte).any(|(_, bits)| bits != 0)) {
            states[byte] = if byte > 0 && in_byte(byte).eq(in_byte(byte - 1)) {
                states[byte - 1]
            } else {
                let shares = in_byte(byte).filter(|&(_, bits)| bits != 0);
                let stored = |origin: &UninitOrigin| match self.writer {
                    Some(_) => origin.in_global_memory(self.result.as_ref()),
                    None => origin.clone(),
                };
                let shares = shares.map(|(id, bits)| (stored(origins.get(id)), bits)).collect();
                Some(memory.add_state(ByteState::new(shares, self.writer.as_ref())))
            };
        }
        states
    }
}
