//! The loops that move one word for each lane between a value and the bytes of an allocation.

use crate::lanes::{Affine, Offsets, Value, Word, vectorise};
use crate::memory::DEFINED;

/// Calls the instance of a function that suits a size in bytes. The function's generic arguments are the size and the
/// [`Word`] that holds it or, if it is named with `::<_>`, only the size.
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
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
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

/// Reads `N` bytes for each lane. Lanes that lie between those of the access may be overwritten too.
#[inline(never)]
pub(super) fn gather_words<const N: usize, W: Word>(bytes: &[u8], offsets: &Offsets, into: &mut Value) {
    let words = into.overwrite::<W>();
    let Some(&pattern) = offsets.pattern().filter(|pattern| {
        (pattern.step() == N as u64 || pattern.step() == 0) && offsets.count() * 16 > offsets.lanes().len()
    }) else {
        return offsets.for_each(
            #[inline(always)]
            move |lane, offset| words[lane] = W::of(get::<N>(bytes, offset)),
        );
    };
    let words = &mut words[offsets.lanes()];
    vectorise!(match pattern.width() {
        // Tiles usually have these widths, and a constant width lets the copy of a row be unrolled.
        8 => gather_rows::<N, W>(bytes, pattern, 8, words),
        16 => gather_rows::<N, W>(bytes, pattern, 16, words),
        width => gather_rows::<N, W>(bytes, pattern, width, words),
    });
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

/// Reads four consecutive words for each lane in one pass, as for a `float4` or a pixel.
#[inline(never)]
pub(super) fn gather_quads(bytes: &[u8], offsets: &Offsets, into: [&mut Value; 4]) {
    let [x, y, z, w] = into.map(|value| &mut value.overwrite::<u32>()[..offsets.lanes().end]);
    offsets.for_each(
        #[inline(always)]
        move |lane, offset| {
            let Some(&quad) = bytes[offset..].first_chunk::<16>() else { return };
            [x[lane], y[lane], z[lane], w[lane]] = bytemuck::must_cast::<_, [u32; 4]>(quad).map(u32::from_le);
        },
    );
}

/// Writes `N` bytes for each lane, in ascending order of lanes.
#[inline(never)]
pub(super) fn scatter_words<const N: usize, W: Word>(bytes: &mut [u8], offsets: &Offsets, from: &mut Value) {
    if offsets.count() == 1 {
        let lane = offsets.lanes().start;
        return put::<N>(bytes, offsets.offset(lane), from.get(lane));
    }
    from.spread(W::WIDE);
    let words = from.words::<W>();
    let Some(runs) = offsets.runs(N) else {
        return offsets.for_each(
            #[inline(always)]
            move |lane, offset| put::<N>(bytes, offset, words[lane].bits()),
        );
    };
    let words = &words[offsets.lanes()];
    runs.for_each_row(|lane, offset| {
        let elements = bytes[offset as usize..][..runs.width() * N].as_chunks_mut::<N>().0;
        elements.iter_mut().zip(&words[lane..]).for_each(|(element, word)| put::<N>(element, 0, word.bits()));
    });
}

#[inline(always)]
pub(super) fn all_defined(marks: &[u8]) -> bool {
    marks.iter().fold(0, |any, &mark| any | mark ^ DEFINED) == 0
}

/// Returns the `N` marks that lie at each offset, if they are the same at all.
#[inline(never)]
pub(super) fn common_marks<const N: usize>(marks: &[u8], offsets: &Offsets) -> Option<u64> {
    // Looking at a few bytes too many is quicker than picking out the right ones.
    if offsets.extent(N).is_some_and(|extent| extent.len() <= offsets.count() * 16 && all_defined(&marks[extent])) {
        return Some(defined_marks(N));
    }
    let (mut any, mut all) = (0, u64::MAX);
    offsets.for_each(
        #[inline(always)]
        |_, offset| (any, all) = (any | get::<N>(marks, offset), all & get::<N>(marks, offset)),
    );
    (any == all).then_some(any)
}

/// Returns the marks of this many initialised bytes.
#[inline(always)]
pub(super) fn defined_marks(size: usize) -> u64 {
    u64::from_le_bytes([DEFINED; 8]) >> (64 - 8 * size)
}

/// Sets the `N` marks at each offset.
#[inline(never)]
pub(super) fn fill_marks<const N: usize>(marks: &mut [u8], offsets: &Offsets, new: u64) {
    match offsets.runs(N) {
        Some(runs) => runs.for_each_row(|_, offset| {
            let elements = marks[offset as usize..][..runs.width() * N].as_chunks_mut::<N>().0;
            elements.iter_mut().for_each(|element| put::<N>(element, 0, new));
        }),
        None => offsets.for_each(
            #[inline(always)]
            move |_, offset| put::<N>(marks, offset, new),
        ),
    }
}
