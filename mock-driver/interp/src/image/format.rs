//! Image formats, and the conversion between a pixel's bytes and the colour that a kernel sees.

use clrig_compiler::ir::Scalar;

use super::field::{Encoding, Field};

/// A channel order and a channel data type that go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    order: u32,
    channel_type: u32,
    /// What each channel holds, from the lowest address or bit.
    channels: &'static [u8],
    /// The width of each channel in bits.
    widths: [u8; 4],
    encoding: Encoding,
}

const CL_R: u32 = 0x10b0;
const CL_A: u32 = 0x10b1;
const CL_RG: u32 = 0x10b2;
const CL_RA: u32 = 0x10b3;
const CL_RGB: u32 = 0x10b4;
const CL_RGBA: u32 = 0x10b5;
const CL_BGRA: u32 = 0x10b6;
const CL_ARGB: u32 = 0x10b7;
const CL_INTENSITY: u32 = 0x10b8;
const CL_LUMINANCE: u32 = 0x10b9;
const CL_RX: u32 = 0x10ba;
const CL_RGX: u32 = 0x10bb;
const CL_RGBX: u32 = 0x10bc;
const CL_DEPTH: u32 = 0x10bd;
const CL_SRGB: u32 = 0x10bf;
const CL_SRGBX: u32 = 0x10c0;
const CL_SRGBA: u32 = 0x10c1;
const CL_SBGRA: u32 = 0x10c2;
const CL_ABGR: u32 = 0x10c3;

const CL_SNORM_INT8: u32 = 0x10d0;
const CL_SNORM_INT16: u32 = 0x10d1;
const CL_UNORM_INT8: u32 = 0x10d2;
const CL_UNORM_INT16: u32 = 0x10d3;
const CL_UNORM_SHORT_565: u32 = 0x10d4;
const CL_UNORM_SHORT_555: u32 = 0x10d5;
const CL_UNORM_INT_101010: u32 = 0x10d6;
const CL_SIGNED_INT8: u32 = 0x10d7;
const CL_SIGNED_INT32: u32 = 0x10d9;
const CL_UNSIGNED_INT8: u32 = 0x10da;
const CL_UNSIGNED_INT32: u32 = 0x10dc;
const CL_HALF_FLOAT: u32 = 0x10dd;
const CL_FLOAT: u32 = 0x10de;
const CL_UNORM_INT_101010_2: u32 = 0x10e0;

/// Returns the encoding and the width of a channel type that is not packed.
fn plain_channel(channel_type: u32) -> Option<(Encoding, u8)> {
    Some(match channel_type {
        CL_SNORM_INT8..=CL_SNORM_INT16 => (Encoding::Snorm, 8 << (channel_type - CL_SNORM_INT8)),
        CL_UNORM_INT8..=CL_UNORM_INT16 => (Encoding::Unorm, 8 << (channel_type - CL_UNORM_INT8)),
        CL_SIGNED_INT8..=CL_SIGNED_INT32 => (Encoding::Signed, 8 << (channel_type - CL_SIGNED_INT8)),
        CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => (Encoding::Unsigned, 8 << (channel_type - CL_UNSIGNED_INT8)),
        CL_HALF_FLOAT => (Encoding::Half, 16),
        CL_FLOAT => (Encoding::Float, 32),
        _ => return None,
    })
}

/// Returns the channels of an order, if the order may have this channel type.
fn plain_channels(order: u32, channel_type: u32) -> Option<&'static str> {
    let integer = matches!(channel_type, CL_SIGNED_INT8..=CL_UNSIGNED_INT32);
    let byte = plain_channel(channel_type)?.1 == 8;
    Some(match (order, channel_type) {
        (CL_R, _) | (CL_DEPTH, CL_UNORM_INT16 | CL_FLOAT) => "r",
        (CL_A, _) => "a",
        (CL_RG, _) => "rg",
        (CL_RA, _) => "ra",
        (CL_RX, _) => "rx",
        (CL_RGX, _) => "rgx",
        (CL_RGBA, _) | (CL_SRGBA, CL_UNORM_INT8) => "rgba",
        (CL_BGRA, _) if byte => "bgra",
        (CL_ARGB, _) if byte => "argb",
        (CL_ABGR, _) if byte => "abgr",
        (CL_INTENSITY, _) if !integer => "i",
        (CL_LUMINANCE, _) if !integer => "l",
        (CL_SRGB, CL_UNORM_INT8) => "rgb",
        (CL_SRGBX, CL_UNORM_INT8) => "rgbp",
        (CL_SBGRA, CL_UNORM_INT8) => "bgra",
        _ => return None,
    })
}

impl Format {
    /// Returns the format with these `cl_channel_order` and `cl_channel_type` values, if the specification has one.
    pub fn new(order: u32, channel_type: u32) -> Option<Self> {
        let (channels, widths, encoding) = match (order, channel_type) {
            (CL_RGB | CL_RGBX, CL_UNORM_SHORT_565) => ("bgr", [5, 6, 5, 0], Encoding::Unorm),
            (CL_RGB | CL_RGBX, CL_UNORM_SHORT_555) => ("bgrx", [5, 5, 5, 1], Encoding::Unorm),
            (CL_RGB | CL_RGBX, CL_UNORM_INT_101010) => ("bgrx", [10, 10, 10, 2], Encoding::Unorm),
            (CL_RGBA, CL_UNORM_INT_101010_2) => ("abgr", [2, 10, 10, 10], Encoding::Unorm),
            _ => {
                let (channels, (encoding, width)) =
                    (plain_channels(order, channel_type)?, plain_channel(channel_type)?);
                let widths = std::array::from_fn(|index| if index < channels.len() { width } else { 0 });
                (channels, widths, if matches!(order, CL_SRGB..=CL_SBGRA) { Encoding::Srgb } else { encoding })
            }
        };
        Some(Self { order, channel_type, channels: channels.as_bytes(), widths, encoding })
    }

    /// Whether the simulator offers this format. It leaves out the orders on whose pixel size drivers disagree.
    pub fn is_supported(self) -> bool {
        !matches!(self.order, CL_RX | CL_RGX | CL_SRGB)
    }

    /// Lists every format that the simulator offers.
    pub fn supported() -> Vec<Self> {
        let of_order = |order| (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).filter_map(move |ty| Self::new(order, ty));
        (CL_R..=CL_ABGR).flat_map(of_order).filter(|format| format.is_supported()).collect()
    }

    /// Returns the `cl_channel_order`.
    pub fn order(self) -> u32 {
        self.order
    }

    /// Returns the `cl_channel_type`.
    pub fn channel_type(self) -> u32 {
        self.channel_type
    }

    /// Returns the size of a pixel in bytes.
    #[inline]
    pub fn pixel_size(self) -> usize {
        let [a, b, c, d] = self.widths;
        usize::from(a + b + c + d) / 8
    }

    /// Returns the type of a colour's components, which is `F32`, `I32` or `U32`.
    #[inline]
    pub fn texel(self) -> Scalar {
        match self.encoding {
            Encoding::Signed => Scalar::I32,
            Encoding::Unsigned => Scalar::U32,
            _ => Scalar::F32,
        }
    }

    /// Returns what a read gives for the components that the format lacks.
    pub fn opaque_black(self) -> [u32; 4] {
        [0, 0, 0, if self.texel() == Scalar::F32 { 1f32.to_bits() } else { 1 }]
    }

    /// Returns the colour outside the image under `CLK_ADDRESS_CLAMP`.
    pub fn border(self) -> [u32; 4] {
        if matches!(self.order, CL_R | CL_RG | CL_RGB | CL_SRGB | CL_LUMINANCE) { self.opaque_black() } else { [0; 4] }
    }

    /// Returns the size and the number of the words as which a pixel is accessed. A packed pixel is one word, and any
    /// other has a word for each channel.
    pub fn words(self) -> (usize, usize) {
        let packed = !self.widths[0].is_multiple_of(8);
        if packed { (self.pixel_size(), 1) } else { (usize::from(self.widths[0] / 8), self.channels.len()) }
    }

    /// Lists the channels, from the lowest address or bit.
    pub fn fields(self) -> impl Iterator<Item = Field> {
        let word_bits = self.words().0 as u32 * 8;
        self.channels.iter().zip(self.widths).scan(0, move |next, (&channel, width)| {
            let (bit, width) = (*next, u32::from(width));
            *next += width;
            let is_linear = self.encoding == Encoding::Srgb && matches!(channel, b'a' | b'p');
            let encoding = if is_linear { Encoding::Unorm } else { self.encoding };
            Some(Field { word: (bit / word_bits) as usize, shift: bit % word_bits, width, encoding, channel })
        })
    }

    /// Returns the channel from which a component of a colour is read.
    pub fn field_of(self, component: usize) -> Option<Field> {
        self.fields().find(|field| field.components().contains(&component))
    }

    /// Returns the colour of the pixel at the start of `bytes`, as the bits of its components.
    pub fn decode(self, bytes: &[u8]) -> [u32; 4] {
        let (size, mut color) = (self.words().0, self.opaque_black());
        for field in self.fields() {
            let mut word = [0; 4];
            word[..size].copy_from_slice(&bytes[field.word * size..][..size]);
            color[field.components()].chunks_mut(1).for_each(|one| field.decode(&[u32::from_le_bytes(word)], one));
        }
        color
    }

    /// Returns the pixel for a colour, in the first [`Self::pixel_size`] bytes.
    pub fn encode(self, color: [u32; 4]) -> [u8; 16] {
        let (size, mut words) = (self.words().0, [0; 4]);
        for (field, component) in self.fields().filter_map(|field| Some((field, field.source()?))) {
            field.encode(&[color[component]], &mut words[field.word..=field.word]);
        }
        words.iter().rev().fold(0u128, |pixel, &word| pixel << (size * 8) | u128::from(word)).to_le_bytes()
    }
}
