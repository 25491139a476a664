//! One channel of a pixel, and the conversion between its bits and a component of a colour.

use std::ops::Range;

use crate::alu::{half_from_f32, half_to_f32};
use crate::lanes::vectorise;

/// How the bits of a channel stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)] // Each is named as the channel types are.
pub enum Encoding {
    Snorm,
    Unorm,
    /// Like `Unorm`, but with the sRGB gamma curve.
    Srgb,
    Signed,
    Unsigned,
    Half,
    Float,
}

/// Where one channel lies in a pixel, and how its bits are read.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The position of the pixel's word that holds the channel.
    pub word: usize,
    /// The channel's lowest bit in that word.
    pub shift: u32,
    /// The number of its bits.
    pub width: u32,
    /// What those bits stand for.
    pub encoding: Encoding,
    /// What the channel holds: `r`, `g`, `b` or `a` for a component, `i` for intensity, `l` for luminance, `x` for
    /// nothing, or `p` for padding. A read ignores padding, and a write stores alpha in it, which is what Khronos's
    /// conformance suite expects after a fill of `CL_sRGBx`.
    pub(super) channel: u8,
}

impl Field {
    /// Returns the components of a colour that a read takes from this channel.
    pub(super) fn components(self) -> Range<usize> {
        match self.channel {
            b'r' => 0..1,
            b'g' => 1..2,
            b'b' => 2..3,
            b'a' => 3..4,
            b'l' => 0..3,
            b'i' => 0..4,
            _ => 0..0,
        }
    }

    /// Returns the component of a colour that a write stores in this channel.
    pub fn source(self) -> Option<usize> {
        if self.channel == b'p' { Some(3) } else { self.components().next() }
    }

    /// Returns the bits of its word that the channel takes up.
    pub fn bits(self) -> u64 {
        u64::from(self.greatest()) << self.shift
    }

    /// Returns the greatest number that the channel's bits can hold.
    pub fn greatest(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }

    /// Turns this channel of each pixel's word into a component of a colour.
    pub fn decode(self, words: &[u32], components: &mut [u32]) {
        let (greatest, spare) = (self.greatest(), 32 - self.width);
        let unsigned = move |word: u32| word >> self.shift & greatest;
        let signed = move |word: u32| (word << spare).cast_signed() >> spare;
        match self.encoding {
            Encoding::Unsigned | Encoding::Float => components.copy_from_slice(words),
            Encoding::Signed => each(words, components, move |word, _| signed(word).cast_unsigned()),
            Encoding::Half => each(words, components, |word, _| half_to_f32(word).to_bits()),
            Encoding::Unorm => {
                each(words, components, move |word, _| (unsigned(word) as i32 as f32 / greatest as f32).to_bits());
            }
            Encoding::Snorm => each(words, components, move |word, _| {
                (signed(word) as f32 / (greatest >> 1) as f32).max(-1.0).to_bits()
            }),
            Encoding::Srgb => each(words, components, move |word, _| {
                let value = f64::from(unsigned(word)) / 255.0;
                let linear = if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
                (linear as f32).to_bits()
            }),
        }
    }

    /// Puts a component of each colour into this channel of a pixel's word, whose bits for the channel must be zero.
    pub fn encode(self, components: &[u32], words: &mut [u32]) {
        let (greatest, top) = (self.greatest(), (self.greatest() >> 1) as i32);
        let signed = move |value: i32| value.max(!top).min(top) as u32 & greatest;
        let scaled = move |bits: u32, scale: f32| (f32::from_bits(bits) * scale).round_ties_even();
        match self.encoding {
            Encoding::Float => words.copy_from_slice(components),
            Encoding::Unsigned => each(components, words, move |bits, _| bits.min(greatest)),
            Encoding::Signed => each(components, words, move |bits, _| signed(bits as i32)),
            Encoding::Half => each(components, words, |bits, _| half_from_f32(f32::from_bits(bits))),
            Encoding::Unorm => each(components, words, move |bits, word| {
                word | (scaled(bits, greatest as f32) as u32).min(greatest) << self.shift
            }),
            Encoding::Snorm => each(components, words, move |bits, _| signed(scaled(bits, top as f32) as i32)),
            Encoding::Srgb => each(components, words, |bits, _| {
                let value = f64::from(f32::from_bits(bits)).clamp(0.0, 1.0);
                let curved = if value < 0.0031308 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
                (curved * 255.0).round() as u32
            }),
        }
    }
}

/// Converts each input to its output. `convert` is given the input, and what the output holds so far.
#[inline(always)]
fn each(inputs: &[u32], outputs: &mut [u32], convert: impl Fn(u32, u32) -> u32) {
    vectorise!({
        for (output, &input) in outputs.iter_mut().zip(inputs) {
            *output = convert(input, *output);
        }
    });
}
