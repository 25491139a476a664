//! Moves values, and what is known of their bytes, between registers and memory.

use clrig_compiler::ir::AddressSpace;

use super::Machine;
use super::access::Source;
use super::address::Reach;
use super::register::{Register, SPARE};
use crate::check::uninitialised::{Shade, Taints};
use crate::lanes::{Places, Value, Word, vectorised};
use crate::memory::{DEFINED, FRESH, Memory, POISON};

/// The spare register that holds one piece of a value.
const PIECE: usize = SPARE - 1;

#[inline(always)]
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}

/// Calls a function whose generic arguments are a size in bytes and the word that holds it, or with `::<_>`, the size.
macro_rules! by_size {
    ($size:expr, $function:ident::<_>($($argument:expr),*)) => {
        match $size {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            _ => $function::<8>($($argument),*),
        }
    };
    ($size:expr, $function:ident($($argument:expr),*)) => {
        match $size {
            1 => $function::<1, u32>($($argument),*),
            2 => $function::<2, u32>($($argument),*),
            4 => $function::<4, u32>($($argument),*),
            _ => $function::<8, u64>($($argument),*),
        }
    };
}

impl Machine<'_> {
    pub(super) fn source(&self, source: Source) -> &Register {
        match source {
            Source::Register(slot) => self.register(slot),
            Source::Spare(index) => &self.spare[index],
        }
    }

    /// Reads into the reach's lanes of a spare register, whose shade is ready. If they are the `whole` mask, the value
    /// may become uniform.
    #[inline]
    pub(super) fn gather(&mut self, reach: &Reach, delta: usize, size: usize, spare: usize, whole: bool) {
        let store = &self.objects.stores[self.objects.list[reach.object].store];
        let (memory, places, taints) = (&*store.memory, &reach.places, &mut self.taints);
        if store.space != AddressSpace::Private {
            if let Some(offset) = places.same().filter(|_| whole) {
                let (bits, shade) = read_one(memory, offset + delta, size, taints);
                return self.spare[spare].set_uniform(bits, shade);
            }
            self.steps += read_lanes(memory, places, delta, size, &mut self.spare[spare], taints);
            return;
        }
        let piece = places.alignment(size | delta | 4);
        let Ok([result, part]) = self.spare.get_disjoint_mut([spare, PIECE]) else { return };
        for at in (0..size).step_by(piece) {
            self.interleaved.set_interleaved(places, delta + at, self.objects.lanes);
            if piece == size {
                self.steps += read_lanes(memory, &self.interleaved, 0, size, result, taints);
                return;
            }
            part.shade.set_uniform(0);
            self.steps += read_lanes(memory, &self.interleaved, 0, piece, part, taints);
            result.value.start(size == 8);
            by_size!(size, insert_piece(&mut result.value, part.value.words(), places, at));
            if !part.shade.is_zero() {
                places.for_each(|lane, _| {
                    result.set_shade(lane, result.get(lane).1.or(part.get(lane).1.moved(0, piece, at)))
                });
            }
        }
    }

    #[inline]
    pub(super) fn scatter(&mut self, reach: &Reach, delta: usize, size: usize, source: Source) {
        let store = &mut self.objects.stores[self.objects.list[reach.object].store];
        let (memory, places) = (&mut *store.memory, &reach.places);
        let [spare @ .., part] = &mut self.spare[..] else { return };
        let value = match source {
            Source::Register(slot) => &mut self.registers[slot as usize],
            Source::Spare(index) => &mut spare[index],
        };
        let shaded = value.is_shaded(&self.mask);
        self.steps += if shaded { places.count() as u64 * 2 } else { 0 };
        let taints = shaded.then_some(&self.taints);
        if store.space != AddressSpace::Private {
            return write_lanes(memory, places, delta, size, value, taints);
        }
        let piece = places.alignment(size | delta | 4);
        for at in (0..size).step_by(piece) {
            self.interleaved.set_interleaved(places, delta + at, self.objects.lanes);
            if piece == size {
                return write_lanes(memory, &self.interleaved, 0, size, value, taints);
            }
            value.value.spread(size == 8);
            part.start(false);
            by_size!(size, extract_piece(&value.value, part.value.words_mut(), places, at));
            if shaded {
                places.for_each(|lane, _| part.set_shade(lane, value.get(lane).1.moved(at, piece, 0)));
            }
            write_lanes(memory, &self.interleaved, 0, piece, part, taints);
        }
    }
}

/// Puts the next piece, which starts at byte `at`, into each lane.
fn insert_piece<const N: usize, W: Word>(value: &mut Value, pieces: &[u32], places: &Places, at: usize) {
    let (words, lower) = (value.words_mut::<W>(), (1 << (at * 8)) - 1);
    let insert = |word: &mut W, piece: u32| *word = W::of(word.bits() & lower | u64::from(piece) << (at * 8));
    if places.count() == places.lanes().len() {
        words[places.lanes()].iter_mut().zip(&pieces[places.lanes()]).for_each(|(word, &piece)| insert(word, piece));
    } else {
        places.for_each(|lane, _| insert(&mut words[lane], pieces[lane]));
    }
}

fn extract_piece<const N: usize, W: Word>(value: &Value, pieces: &mut [u32], places: &Places, at: usize) {
    let words = &value.words::<W>()[places.lanes()];
    pieces[places.lanes()].iter_mut().zip(words).for_each(|(piece, word)| *piece = (word.bits() >> (at * 8)) as u32);
}

/// One value of up to eight bytes.
#[inline]
pub(super) fn read_one(memory: &Memory, offset: usize, size: usize, taints: &mut Taints) -> (u64, Shade) {
    let bits = little_endian(&memory.bytes()[offset..offset + size]);
    let marks = memory.doubtful_marks(offset..offset + size);
    if all_defined(marks) { (bits, Shade::CLEAN) } else { read_doubtful(memory, bits, marks, taints) }
}

#[cold]
fn read_doubtful(memory: &Memory, bits: u64, marks: &[u8], taints: &mut Taints) -> (u64, Shade) {
    let (mut bytes, mut undefined) = (bits.to_le_bytes(), 0);
    for (index, &mark) in marks.iter().enumerate().filter(|&(_, &mark)| mark != DEFINED) {
        undefined |= 1 << index;
        bytes[index] = if mark == FRESH { POISON } else { bytes[index] };
    }
    let known = marks.iter().filter_map(|&mark| memory.taint(mark));
    let taint = known.min_by_key(|taint| taint.computed.is_none());
    (u64::from_le_bytes(bytes), taint.map_or(Shade::CLEAN, |taint| taints.shade(taint, undefined)))
}

pub(super) fn write_one(memory: &mut Memory, offset: usize, size: usize, (bits, shade): (u64, Shade), taints: &Taints) {
    let (bytes, marks) = memory.parts_mut();
    by_size!(size, put::<_>(bytes, offset, bits));
    if let Some(marks) = marks {
        by_size!(size, put::<_>(marks, offset, u64::from_le_bytes([DEFINED; 8])));
    }
    mark_shaded(memory, offset, shade, taints);
}

fn mark_shaded(memory: &mut Memory, offset: usize, shade: Shade, taints: &Taints) {
    if !shade.is_clean() {
        let mark = memory.mark_for(taints.get(shade));
        let undefined = (0..8).filter(|byte| shade.bytes() >> byte & 1 != 0);
        undefined.for_each(|byte| memory.set_marks(offset + byte..offset + byte + 1, mark));
    }
}

#[inline(always)]
fn all_defined(marks: &[u8]) -> bool {
    marks.iter().fold(0, |any, &mark| any | mark ^ DEFINED) == 0
}

/// Gives the steps to charge for uninitialised data.
#[inline]
fn read_lanes(
    memory: &Memory,
    places: &Places,
    delta: usize,
    size: usize,
    into: &mut Register,
    taints: &mut Taints,
) -> u64 {
    by_size!(size, gather_words(&memory.bytes()[delta..], places, &mut into.value));
    let marks = memory.doubtful_marks(delta..memory.size());
    if marks.is_empty() || by_size!(size, marks_defined::<_>(marks, places)) {
        return 0;
    }
    // Neighbouring lanes mostly have the same marks, and then the same shade.
    let mut latest = None;
    places.for_each(|lane, offset| {
        let key = (into.value.get(lane), little_endian(&marks[offset..offset + size]));
        let (bits, shade) = match latest {
            Some((known, result)) if known == key => result,
            _ => read_one(memory, offset + delta, size, taints),
        };
        latest = Some((key, (bits, shade)));
        into.set(lane, bits, shade);
    });
    places.count() as u64
}

/// `taints` is given if some lane has a shade.
#[inline]
fn write_lanes(
    memory: &mut Memory,
    places: &Places,
    delta: usize,
    size: usize,
    from: &mut Register,
    taints: Option<&Taints>,
) {
    let (bytes, marks) = memory.parts_mut();
    by_size!(size, scatter_words(&mut bytes[delta..], places, &mut from.value));
    if let Some(marks) = marks {
        by_size!(size, define_marks::<_>(&mut marks[delta..], places));
    }
    if let Some(taints) = taints {
        places.for_each(|lane, offset| mark_shaded(memory, offset + delta, from.get(lane).1, taints));
    }
}

#[inline(always)]
fn get<const N: usize>(bytes: &[u8], offset: usize) -> u64 {
    let mut word = [0; 8];
    word[..N].copy_from_slice(&bytes[offset..offset + N]);
    u64::from_le_bytes(word)
}

#[inline(always)]
fn put<const N: usize>(bytes: &mut [u8], offset: usize, bits: u64) {
    bytes[offset..offset + N].copy_from_slice(&bits.to_le_bytes()[..N]);
}

fn gather_words<const N: usize, W: Word>(bytes: &[u8], places: &Places, into: &mut Value) {
    let words = into.overwrite::<W>();
    if let Some(run) = places.run(N) {
        let pairs = words[places.lanes()].iter_mut().zip(bytes[run].as_chunks::<N>().0);
        vectorised(
            #[inline(always)]
            || pairs.for_each(|(word, bytes)| *word = W::of(get::<N>(bytes, 0))),
        );
    } else if let Some(offsets) = places.scattered() {
        words[places.lanes()]
            .iter_mut()
            .zip(offsets)
            .for_each(|(word, &offset)| *word = W::of(get::<N>(bytes, offset)));
    } else {
        places.for_each(|lane, offset| words[lane] = W::of(get::<N>(bytes, offset)));
    }
}

fn scatter_words<const N: usize, W: Word>(bytes: &mut [u8], places: &Places, from: &mut Value) {
    if places.count() == 1 {
        let lane = places.lanes().start;
        return put::<N>(bytes, places.offset(lane), from.get(lane));
    }
    from.spread(W::WIDE);
    let words = from.words::<W>();
    if let Some(run) = places.run(N) {
        let pairs = bytes[run].as_chunks_mut::<N>().0.iter_mut().zip(&words[places.lanes()]);
        vectorised(
            #[inline(always)]
            || pairs.for_each(|(bytes, word)| put::<N>(bytes, 0, word.bits())),
        );
    } else {
        places.for_each(|lane, offset| put::<N>(bytes, offset, words[lane].bits()));
    }
}

fn marks_defined<const N: usize>(marks: &[u8], places: &Places) -> bool {
    if let Some(run) = places.run(N) {
        return vectorised(
            #[inline(always)]
            || all_defined(&marks[run]),
        );
    }
    let mut any = 0;
    places.for_each(|_, offset| any |= get::<N>(marks, offset) ^ get::<N>(&[DEFINED; 8], 0));
    any == 0
}

fn define_marks<const N: usize>(marks: &mut [u8], places: &Places) {
    match places.run(N) {
        Some(run) => marks[run].fill(DEFINED),
        None => places.for_each(|_, offset| marks[offset..offset + N].fill(DEFINED)),
    }
}
