//! Moves values between registers and memory, together with the knowledge of which bits are undefined.
//!
//! A value in a [private variable](super::private) may straddle two rows. It is then moved in *pieces*, each of which
//! lies within one row.

use clrig_compiler::ir::AddressSpace;

use super::address::ResolvedAccess;
use super::objects::Objects;
use super::undefined::{Marker, Reader, mark_lanes, mask_at, poisoned, read_marks};
use super::words::{
    all_defined, by_size, common_marks, defined_marks, fill_marks, gather_quads, gather_words, little_endian, put,
    scatter_words,
};
use crate::check::uninit::{LaneValue, UninitMask, UninitOrigins};
use crate::defect::UndefinedUse;
use crate::lanes::{Offsets, Value, Word};
use crate::memory::Memory;
use crate::object::Part;
use crate::origin::{KernelArgument, SourceSpan, Stage};
use crate::plan::Step;
use crate::worker::{Register, Registers, Worker};

/// The register that holds a value which is to be stored.
pub(crate) enum Source<'a> {
    /// This component of the scalar or the vector that a store writes.
    Stored(&'a Step, usize),
    /// A member of a struct, with what it becomes if it was never set, and the site of the store.
    Member(&'a mut Register, Stage, u32),
    Scratch(&'a mut Register),
}

impl Source<'_> {
    #[inline(always)]
    pub(super) fn get<'r>(&'r mut self, registers: &'r mut Registers) -> &'r mut Register {
        match self {
            Self::Stored(store, component) => &mut registers[store.inputs[1 + *component]],
            Self::Member(register, ..) | Self::Scratch(register) => register,
        }
    }

    /// Reports the values that the lanes store in global memory and that are only hazards, and takes off their marks.
    #[cold]
    fn report_hazards(&mut self, worker: &mut Worker, to: &Offsets) {
        if !worker.origins.has_harmless {
            return;
        }
        let mut lanes = Vec::with_capacity(to.count());
        to.for_each(|lane, _| lanes.push(lane));
        for (uninit, lanes) in self.get(&mut worker.registers).undefined_runs(&lanes) {
            if worker.origins.is_reliable(uninit) {
                // The finding points at the operation, so the site of the store is not needed.
                worker.report_undefined(uninit, UndefinedUse::Stored, 0, lanes);
                lanes.iter().for_each(|&lane| self.get(&mut worker.registers).set_uninit(lane, UninitMask::CLEAN));
            }
        }
    }

    /// Returns what a variable that was never set becomes if it is stored from here, and the place of the store.
    #[cold]
    fn result(&self, worker: &Worker) -> Option<(Stage, SourceSpan)> {
        let (stage, site) = match *self {
            Self::Stored(Step { inputs, site, .. }, _) => {
                let is_unset = |lane| inputs[1..].iter().all(|&slot| !worker.registers[slot].mask(lane).is_clean());
                (if worker.control.mask.iter().any(is_unset) { Stage::Stored } else { Stage::StoredInPart }, *site)
            }
            Self::Member(_, stage, site) => (stage, site),
            Self::Scratch(_) => return None,
        };
        Some((stage, SourceSpan::new(worker.launch.module, worker.launch.span(site))))
    }
}

impl Objects<'_> {
    /// Reads one part of each lane's access. The caller has readied `into.uninit`. If the access
    /// has the `whole` of the running lanes, the value may become uniform.
    #[inline]
    pub fn gather(&mut self, worker: &mut Worker, from: &ResolvedAccess, part: Part, into: &mut Register, whole: bool) {
        let allocation = &mut self.allocations[self.list[from.object].allocation];
        allocation.memory.settle();
        let (offsets, Part { delta, size }) = (&from.offsets, part);
        if allocation.space == AddressSpace::Private {
            return self.gather_private(worker, from, part, into);
        }
        let (memory, launch) = (&*self.allocations[self.list[from.object].allocation].memory, worker.launch);
        let reader = || self.argument_for(launch, from.object, false);
        let Some(offset) = offsets.same().filter(|_| whole) else {
            return read_lanes(worker, memory, offsets, part, into, &reader);
        };
        let (bits, uninit) = read_one(memory, offset + delta, size, &mut worker.origins, &reader);
        into.set_uniform(bits, uninit);
    }

    #[inline]
    fn gather_private(&mut self, worker: &mut Worker, from: &ResolvedAccess, part: Part, into: &mut Register) {
        let (memory, launch) = (&*self.allocations[self.list[from.object].allocation].memory, worker.launch);
        let (offsets, Part { delta, size }) = (&from.offsets, part);
        let reader = || KernelArgument { module: launch.module.clone(), kernel: launch.kernel, index: None };
        let piece_size = offsets.alignment(size | delta | 4);
        for at in (0..size).step_by(piece_size) {
            self.interleaved.set_interleaved(offsets, delta + at, self.lanes);
            if piece_size == size {
                return read_lanes(worker, memory, &self.interleaved, Part::nth(0, size), into, &reader);
            }
            self.piece.uninit.set_uniform(0);
            read_lanes(worker, memory, &self.interleaved, Part::nth(0, piece_size), &mut self.piece, &reader);
            into.value.start(size == 8);
            by_size!(size, insert_piece(&mut into.value, self.piece.value.words(), offsets, at));
            if !self.piece.uninit.is_zero() {
                for (lane, _) in offsets.iter() {
                    let (whole, piece) = (into.get(lane).1, self.piece.get(lane).1);
                    into.set_uninit(lane, worker.origins.insert(whole, piece, |bits| bits << (at * 8)));
                }
            }
        }
    }

    /// Reads four consecutive words for each lane in one pass. Fails unless the memory is wholly initialised and not
    /// private, and the lanes read at different offsets.
    #[inline]
    pub fn gather_four(&mut self, from: &ResolvedAccess, delta: usize, into: &mut [Register; 4]) -> Option<()> {
        let allocation = &mut self.allocations[self.list[from.object].allocation];
        allocation.memory.settle();
        let is_plain = allocation.memory.is_initialised() && allocation.space != AddressSpace::Private;
        (is_plain && from.offsets.same().is_none()).then_some(())?;
        let values = into.each_mut().map(|register| {
            register.uninit.set_uniform(0);
            &mut register.value
        });
        gather_quads(&allocation.memory.bytes()[delta..], &from.offsets, values);
        Some(())
    }

    /// Writes one part of each lane's access.
    #[inline]
    pub fn scatter(&mut self, worker: &mut Worker, to: &ResolvedAccess, part: Part, source: &mut Source) {
        let (object, offsets, Part { delta, size }) = (&self.list[to.object], &to.offsets, part);
        if object.space == AddressSpace::Global && !source.get(&mut worker.registers).uninit.is_zero() {
            source.report_hazards(worker, offsets);
        }
        let from = source.get(&mut worker.registers);
        let is_uninit = from.is_uninit(&worker.control.mask);
        worker.control.charge(if is_uninit { offsets.count() * 2 } else { 0 });
        let allocation = object.allocation;
        if self.allocations[allocation].space != AddressSpace::Private {
            let marker = is_uninit.then(|| {
                let is_global = object.space == AddressSpace::Global;
                let mut marker = Marker::new(is_global.then(|| self.argument_for(worker.launch, to.object, true)));
                marker.result = is_global.then(|| source.result(worker)).flatten();
                marker
            });
            let (from, marker) = (source.get(&mut worker.registers), marker.map(|marker| (marker, &worker.origins)));
            return write_lanes(&mut self.allocations[allocation].memory, offsets, part, from, marker);
        }
        let (memory, piece_size) = (&mut *self.allocations[allocation].memory, offsets.alignment(size | delta | 4));
        for at in (0..size).step_by(piece_size) {
            self.interleaved.set_interleaved(offsets, delta + at, self.lanes);
            if piece_size < size {
                from.value.spread(size == 8);
                self.piece.start(false);
                by_size!(size, extract_piece(&from.value, self.piece.value.words_mut(), offsets, at));
                if is_uninit {
                    let cut = |_, bits: u64| bits >> (at * 8) & u64::MAX >> (64 - piece_size * 8);
                    for (lane, _) in offsets.iter() {
                        self.piece.set_uninit(lane, worker.origins.derive(&[from.get(lane).1], cut));
                    }
                }
            }
            let piece = if piece_size < size { &mut self.piece } else { &mut *from };
            let marker = is_uninit.then(|| (Marker::new(None), &worker.origins));
            write_lanes(memory, &self.interleaved, Part::nth(0, piece_size), piece, marker);
        }
    }
}

/// Puts the next piece, which starts at byte `at` of the value, into each lane.
fn insert_piece<const N: usize, W: Word>(value: &mut Value, pieces: &[u32], offsets: &Offsets, at: usize) {
    let (words, lower) = (value.words_mut::<W>(), (1 << (at * 8)) - 1);
    let insert = |word: &mut W, piece: u32| *word = W::of(word.bits() & lower | u64::from(piece) << (at * 8));
    if offsets.count() == offsets.lanes().len() {
        words[offsets.lanes()].iter_mut().zip(&pieces[offsets.lanes()]).for_each(|(word, &piece)| insert(word, piece));
    } else {
        offsets.for_each(|lane, _| insert(&mut words[lane], pieces[lane]));
    }
}

/// Takes the piece that starts at byte `at` of the value from each lane.
fn extract_piece<const N: usize, W: Word>(value: &Value, pieces: &mut [u32], offsets: &Offsets, at: usize) {
    for (piece, word) in pieces[offsets.lanes()].iter_mut().zip(&value.words::<W>()[offsets.lanes()]) {
        *piece = (word.bits() >> (at * 8)) as u32;
    }
}

/// Reads one value of up to eight bytes.
#[inline]
pub(crate) fn read_one(
    memory: &Memory,
    offset: usize,
    size: usize,
    origins: &mut UninitOrigins,
    reader: Reader,
) -> LaneValue {
    let bits = little_endian(&memory.bytes()[offset..offset + size]);
    match memory.doubtful_marks(offset..offset + size) {
        marks if all_defined(marks) => (bits, UninitMask::CLEAN),
        marks => (poisoned(bits, little_endian(marks), size), mask_at(memory, offset, size, origins, reader)),
    }
}

/// Writes one value of up to eight bytes.
pub(crate) fn write_one(
    memory: &mut Memory,
    offset: usize,
    size: usize,
    value: LaneValue,
    origins: &UninitOrigins,
    marker: &mut Marker,
) {
    let (bytes, marks) = memory.parts_mut();
    by_size!(size, put::<_>(bytes, offset, value.0));
    if let Some(marks) = marks {
        by_size!(size, put::<_>(marks, offset, defined_marks(size)));
    }
    marker.mark(memory, offset, value.1, origins);
}

/// Returns the marks of a part, if they are the same at each offset.
#[inline]
fn marks_of(memory: &Memory, offsets: &Offsets, Part { delta, size }: Part) -> Option<u64> {
    if memory.is_initialised() || offsets.extent(size).is_some_and(|extent| memory.is_defined_below(extent.end + delta))
    {
        return Some(defined_marks(size));
    }
    by_size!(size, common_marks::<_>(memory.doubtful_marks(delta..memory.size()), offsets))
}

/// Whether a part is initialised at each offset.
#[inline]
pub(crate) fn is_defined(memory: &Memory, offsets: &Offsets, part: Part) -> bool {
    marks_of(memory, offsets, part) == Some(defined_marks(part.size))
}

#[inline]
fn read_lanes(worker: &mut Worker, memory: &Memory, from: &Offsets, part: Part, into: &mut Register, reader: Reader) {
    by_size!(part.size, gather_words(&memory.bytes()[part.delta..], from, &mut into.value));
    let common = marks_of(memory, from, part);
    if common != Some(defined_marks(part.size)) {
        by_size!(part.size, read_marks(worker, memory, from, part.delta, common, into, reader));
    }
}

/// Writes each lane's value, and its marks. Without a `marker`, all are defined.
#[inline]
fn write_lanes(
    memory: &mut Memory,
    to: &Offsets,
    Part { delta, size }: Part,
    from: &mut Register,
    marker: Option<(Marker, &UninitOrigins)>,
) {
    let (bytes, marks) = memory.parts_mut();
    by_size!(size, scatter_words(&mut bytes[delta..], to, &mut from.value));
    match (marker, marks) {
        (Some((marker, origins)), _) => by_size!(size, mark_lanes::<_>(memory, to, delta, from, origins, marker)),
        (None, Some(marks)) => by_size!(size, fill_marks::<_>(&mut marks[delta..], to, defined_marks(size))),
        (None, None) => {}
    }
}
