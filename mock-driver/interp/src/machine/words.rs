//! The loops that move one word for each lane between a value and the bytes of an allocation.

use crate::lanes::{Affine, Places, Value, Word, vectorised};
use crate::memory::DEFINED;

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
pub(super) use by_size;

#[inline(always)]
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}

#[inline(always)]
pub(super) fn get<const N: usize>(bytes: &[u8], offset: usize) -> u64 {
    let mut word = [0; 8];
    word[..N].copy_from_slice(&bytes[offset..offset + N]);
    u64::from_le_bytes(word)
}

#[inline(always)]
pub(super) fn put<const N: usize>(bytes: &mut [u8], offset: usize, bits: u64) {
    bytes[offset..offset + N].copy_from_slice(&bits.to_le_bytes()[..N]);
}

/// Lanes in the gaps of a pattern may be overwritten.
#[inline(never)]
pub(super) fn gather_words<const N: usize, W: Word>(bytes: &[u8], places: &Places, into: &mut Value) {
    let words = into.overwrite::<W>();
    let Some(&pattern) = places.pattern().filter(|pattern| {
        (pattern.step() == N as u64 || pattern.step() == 0) && places.count() * 16 > places.lanes().len()
    }) else {
        return places.for_each(
            #[inline(always)]
            move |lane, offset| words[lane] = W::of(get::<N>(bytes, offset)),
        );
    };
    let words = &mut words[places.lanes()];
    vectorised(
        #[inline(always)]
        move || match pattern.width() {
            // The usual sides of a tile.
            8 => gather_rows::<N, W>(bytes, pattern, 8, words),
            16 => gather_rows::<N, W>(bytes, pattern, 16, words),
            width => gather_rows::<N, W>(bytes, pattern, width, words),
        },
    );
}

#[inline(always)]
fn gather_rows<const N: usize, W: Word>(bytes: &[u8], pattern: Affine, width: usize, words: &mut [W]) {
    pattern.for_each_row(
        #[inline(always)]
        move |lane, offset| {
            let (row, offset) = (&mut words[lane..][..width], offset as usize);
            if pattern.step() == 0 {
                return row.fill(W::of(get::<N>(bytes, offset)));
            }
            for (word, element) in row.iter_mut().zip(bytes[offset..][..width * N].as_chunks::<N>().0) {
                *word = W::of(get::<N>(element, 0));
            }
        },
    );
}

/// Four consecutive words for each lane, as a `float4` or a pixel has, in one pass.
#[inline(never)]
pub(super) fn gather_quads(bytes: &[u8], places: &Places, into: [&mut Value; 4]) {
    let [x, y, z, w] = into.map(|value| &mut value.overwrite::<u32>()[..places.lanes().end]);
    places.for_each(
        #[inline(always)]
        move |lane, offset| {
            let Some(&quad) = bytes[offset..].first_chunk::<16>() else { return };
            [x[lane], y[lane], z[lane], w[lane]] = bytemuck::must_cast::<_, [u32; 4]>(quad).map(u32::from_le);
        },
    );
}

#[inline(never)]
pub(super) fn scatter_words<const N: usize, W: Word>(bytes: &mut [u8], places: &Places, from: &mut Value) {
    if places.count() == 1 {
        let lane = places.lanes().start;
        return put::<N>(bytes, places.offset(lane), from.get(lane));
    }
    from.spread(W::WIDE);
    let words = from.words::<W>();
    let Some(runs) = places.runs(N) else {
        return places.for_each(
            #[inline(always)]
            move |lane, offset| put::<N>(bytes, offset, words[lane].bits()),
        );
    };
    let words = &words[places.lanes()];
    runs.for_each_row(|lane, offset| {
        let elements = bytes[offset as usize..][..runs.width() * N].as_chunks_mut::<N>().0;
        elements.iter_mut().zip(&words[lane..]).for_each(|(element, word)| put::<N>(element, 0, word.bits()));
    });
}

#[inline(always)]
pub(super) fn all_defined(marks: &[u8]) -> bool {
    marks.iter().fold(0, |any, &mark| any | mark ^ DEFINED) == 0
}

#[inline(never)]
pub(super) fn marks_defined<const N: usize>(marks: &[u8], places: &Places) -> bool {
    // Looking at a few bytes too many is quicker than picking out the right ones.
    if places.extent(N).is_some_and(|extent| extent.len() <= places.count() * 16 && all_defined(&marks[extent])) {
        return true;
    }
    let mut any = 0;
    places.for_each(
        #[inline(always)]
        |_, offset| any |= get::<N>(marks, offset) ^ get::<N>(&[DEFINED; 8], 0),
    );
    any == 0
}

#[inline(never)]
pub(super) fn define_marks<const N: usize>(marks: &mut [u8], places: &Places) {
    match places.runs(N) {
        Some(runs) => runs.for_each_row(|_, offset| marks[offset as usize..][..runs.width() * N].fill(DEFINED)),
        None => places.for_each(
            #[inline(always)]
            move |_, offset| marks[offset..offset + N].fill(DEFINED),
        ),
    }
}
