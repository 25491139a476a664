//! Image formats, and the conversion between a pixel's bytes and the colour that a kernel sees.

use crate::scalar::{half_from_f64, half_to_f64};
use clrig_compiler::ir::Scalar;

/// A channel order and a channel data type that go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    order: u32,
    channel_type: u32,
    /// What each channel holds, from the lowest address or bit: a colour, `i`ntensity, `l`uminance, or `x` for nothing.
    channels: &'static [u8],
    /// The bits of each channel.
    widths: [u8; 4],
    encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Encoding {
    Snorm,
    Unorm,
    /// `Unorm`, with a gamma curve on all but alpha.
    Srgb,
    Signed,
    Unsigned,
    Half,
    Float,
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

/// The encoding and the width of a channel type that is not packed.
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

/// The channels of an order, if it may have this type.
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
        (CL_SRGBX, CL_UNORM_INT8) => "rgbx",
        (CL_SBGRA, CL_UNORM_INT8) => "bgra",
        _ => return None,
    })
}

impl Format {
    /// The format with these `cl_channel_order` and `cl_channel_type` values, if the specification has one.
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

    /// Whether the simulator offers it. It leaves out the orders whose pixel size drivers disagree on.
    pub fn is_supported(self) -> bool {
        !matches!(self.order, CL_RX | CL_RGX | CL_SRGB)
    }

    /// Every format that the simulator offers.
    pub fn supported() -> Vec<Self> {
        let of_order = |order| (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).filter_map(move |ty| Self::new(order, ty));
        (CL_R..=CL_ABGR).flat_map(of_order).filter(|format| format.is_supported()).collect()
    }

    /// The `cl_channel_order`.
    pub fn order(self) -> u32 {
        self.order
    }

    /// The `cl_channel_type`.
    pub fn channel_type(self) -> u32 {
        self.channel_type
    }

    /// The bytes of a pixel.
    #[inline]
    pub fn pixel_size(self) -> usize {
        let [a, b, c, d] = self.widths;
        usize::from(a + b + c + d) / 8
    }

    /// The type of a colour's components: `F32`, `I32` or `U32`.
    #[inline]
    pub fn texel(self) -> Scalar {
        match self.encoding {
            Encoding::Signed => Scalar::I32,
            Encoding::Unsigned => Scalar::U32,
            _ => Scalar::F32,
        }
    }

    fn opaque_black(self) -> [u32; 4] {
        [0, 0, 0, if self.texel() == Scalar::F32 { 1f32.to_bits() } else { 1 }]
    }

    /// The colour outside the image under `CLK_ADDRESS_CLAMP`.
    pub(super) fn border(self) -> [u32; 4] {
        if matches!(self.order, CL_R | CL_RG | CL_RGB | CL_SRGB | CL_LUMINANCE) { self.opaque_black() } else { [0; 4] }
    }

    /// The colour of the pixel at the start of `bytes`, as the bits of its components.
    pub fn decode(self, bytes: &[u8]) -> [u32; 4] {
        let mut padded = [0; 16];
        padded[..self.pixel_size()].copy_from_slice(&bytes[..self.pixel_size()]);
        let (mut pixel, mut color) = (u128::from_le_bytes(padded), self.opaque_black());
        for (&channel, width) in self.channels.iter().zip(self.widths) {
            let value = self.encoding.of(channel).decode(pixel as u32 & greatest(width), width);
            color[components(channel)].fill(value);
            pixel >>= width;
        }
        color
    }

    /// The pixel for a colour, in the first `pixel_size` bytes.
    pub fn encode(self, color: [u32; 4]) -> [u8; 16] {
        let mut pixel = 0u128;
        for (&channel, width) in self.channels.iter().zip(self.widths).rev() {
            let value = color[components(channel)].first().copied().unwrap_or(0);
            pixel = pixel << width | u128::from(self.encoding.of(channel).encode(value, width) & greatest(width));
        }
        pixel.to_le_bytes()
    }
}

/// The components of a colour that a channel stands for.
fn components(channel: u8) -> std::ops::Range<usize> {
    match channel {
        b'r' => 0..1,
        b'g' => 1..2,
        b'b' => 2..3,
        b'a' => 3..4,
        b'l' => 0..3,
        b'i' => 0..4,
        _ => 0..0,
    }
}

fn greatest(width: u8) -> u32 {
    u32::MAX >> (32 - width)
}

impl Encoding {
    fn of(self, channel: u8) -> Self {
        if self == Self::Srgb && channel == b'a' { Self::Unorm } else { self }
    }

    fn decode(self, field: u32, width: u8) -> u32 {
        let signed = (field << (32 - width)) as i32 >> (32 - width);
        match self {
            Self::Unsigned | Self::Float => field,
            Self::Signed => signed as u32,
            Self::Half => (half_to_f64(field.into()) as f32).to_bits(),
            Self::Unorm => (field as f32 / greatest(width) as f32).to_bits(),
            Self::Snorm => (signed as f32 / greatest(width - 1) as f32).max(-1.0).to_bits(),
            Self::Srgb => {
                let value = f64::from(field) / 255.0;
                let linear = if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
                (linear as f32).to_bits()
            }
        }
    }

    fn encode(self, component: u32, width: u8) -> u32 {
        let (value, greatest_signed) = (f32::from_bits(component), (greatest(width) >> 1) as i32);
        let signed = |value: i32| value.clamp(!greatest_signed, greatest_signed) as u32;
        match self {
            Self::Float => component,
            Self::Unsigned => component.min(greatest(width)),
            Self::Signed => signed(component as i32),
            Self::Half => half_from_f64(value.into()) as u32,
            Self::Unorm => ((value * greatest(width) as f32).round_ties_even() as u32).min(greatest(width)),
            Self::Snorm => signed((value * greatest_signed as f32).round_ties_even() as i32),
            Self::Srgb => {
                let value = f64::from(value).clamp(0.0, 1.0);
                let curved = if value < 0.0031308 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
                (curved * 255.0).round() as u32
            }
        }
    }
}
