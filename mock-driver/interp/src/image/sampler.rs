//! Applies a sampler's addressing and filter modes to coordinates. A sampler is represented by its `CLK_*` bits.

use clrig_compiler::ir::Scalar;

use super::layout::Layout;
use crate::alu::low_bits;
use crate::lanes::vectorise;

const NORMALIZED: u32 = 1;
const ADDRESS_MODE: u32 = 0xe;
const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
const ADDRESS_REPEAT: u32 = 6;
const FILTER_NEAREST: u32 = 0x10;
const FILTER_LINEAR: u32 = 0x20;

/// Returns the sampler that `clCreateSampler` makes from these values, if they are valid.
pub fn sampler_bits(normalized: bool, addressing_mode: u32, filter_mode: u32) -> Option<u32> {
    const CL_ADDRESS_NONE: u32 = 0x1130;
    const CL_FILTER_NEAREST: u32 = 0x1140;
    let addressing = addressing_mode.checked_sub(CL_ADDRESS_NONE).filter(|&index| index <= 4)?;
    let filter = [FILTER_NEAREST, FILTER_LINEAR].get(filter_mode.checked_sub(CL_FILTER_NEAREST)? as usize)?;
    Some(u32::from(normalized) | addressing << 1 | filter)
}

/// Why an access to an image has no defined result.
#[derive(Clone, Copy, Debug)]
pub enum SampleError {
    /// The coordinates are integers, and the sampler normalises or filters.
    IntegerCoordinates,
    /// The sampler repeats the image, and does not normalise.
    UnnormalizedRepeat,
    /// The image holds integers, and the sampler filters.
    FilteredIntegers,
    /// A coordinate is infinite or NaN.
    NotFinite,
    /// The point is outside the image, and the sampler has no addressing mode.
    Unaddressed,
    /// The point is outside the image, and there is no sampler.
    Outside,
    /// A block is accessed in an image whose pixels have more than four bytes.
    WidePixels,
    /// A block is written at a byte that is not a multiple of four.
    MisalignedBlock,
}

/// Whether a sampler blends the pixels around a point.
pub fn is_filtered(sampler: u32) -> bool {
    sampler & FILTER_LINEAR != 0
}

/// Checks that a sampler suits an image and its coordinates, which are `float`s if they are `floating`.
pub fn check_sampler(layout: &Layout, sampler: u32, floating: bool) -> Result<(), SampleError> {
    let (normalized, linear) = (sampler & NORMALIZED != 0, is_filtered(sampler));
    if !normalized && sampler & ADDRESS_MODE >= ADDRESS_REPEAT {
        Err(SampleError::UnnormalizedRepeat)
    } else if linear && layout.format.texel() != Scalar::F32 {
        Err(SampleError::FilteredIntegers)
    } else if !floating && (normalized || linear) {
        Err(SampleError::IntegerCoordinates)
    } else {
        Ok(())
    }
}

/// For each of some coordinates, the two pixels that it lies between and the weight of the second. A pixel that is
/// outside the image stands for the border.
#[derive(Default)]
pub(crate) struct Located {
    pub index: [Vec<u32>; 2],
    pub weight: Vec<f32>,
}

/// What becomes of a coordinate that is outside the image. The variants are in the order of their `CLK_ADDRESS_*` bits.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

/// How one coordinate of an image is addressed.
#[derive(Clone, Copy)]
pub struct Axis {
    size: i32,
    /// What becomes of a coordinate that is outside the image.
    pub addressing: Addressing,
    /// Whether the coordinate runs from 0 to 1.
    pub is_normalized: bool,
    /// Whether the two pixels around the coordinate are blended.
    pub is_linear: bool,
    /// Whether the coordinate picks an image of an array.
    pub is_layer: bool,
}

impl Axis {
    /// A position that is outside any image, and still fits in an `int`.
    pub const FAR: f32 = (1 << 30) as f32;

    /// Describes an axis of an image, as this sampler reads it.
    pub fn new(layout: &Layout, axis: usize, sampler: Option<u32>) -> Self {
        use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
        let is_layer = axis == layout.sampled_axes();
        let bits = sampler.map_or(0, |bits| if is_layer { ADDRESS_CLAMP_TO_EDGE } else { bits });
        let addressing = [Addressing::None, ClampToEdge, Clamp, Repeat, MirroredRepeat]
            [((bits & ADDRESS_MODE) as usize / 2).min(MirroredRepeat as usize)];
        let (is_normalized, is_linear) = (bits & NORMALIZED != 0, is_filtered(bits));
        Self { size: layout.size[axis] as i32, addressing, is_normalized, is_linear, is_layer }
    }

    /// Finds the pixels for the bits of `int` or `float` coordinates, and sets `faults` where no result is defined.
    pub(crate) fn locate(self, coordinates: &[u32], floating: bool, located: &mut Located, faults: &mut [u32]) {
        let (Located { index: [first, second], weight }, count) = (located, coordinates.len());
        first.resize(count, 0);
        second.resize(count, 0);
        weight.resize(count, 0.0);
        let (first, second, weight, faults) =
            (&mut first[..count], &mut second[..count], &mut weight[..count], &mut faults[..count]);
        let unaddressed = self.addressing == Addressing::None;
        vectorise!({
            if !floating {
                for lane in 0..count {
                    first[lane] = self.address(coordinates[lane].cast_signed());
                    faults[lane] |= u32::from(unaddressed & (coordinates[lane] >= self.size as u32));
                }
                return;
            }
            for lane in 0..count {
                let coordinate = f32::from_bits(coordinates[lane]);
                let (pixel, share) = self.first_pixel(coordinate);
                // Near an edge, a point inside the image is filtered with the border.
                let inside = (pixel as f32 + share >= -0.5) & (pixel as f32 + share <= self.size as f32 - 0.5);
                (first[lane], second[lane], weight[lane]) = (self.address(pixel), self.address(pixel + 1), share);
                faults[lane] |= u32::from(!coordinate.is_finite() | unaddressed & !inside);
            }
        });
    }

    /// Returns the first pixel that a coordinate touches, before the addressing mode is applied, and the weight of the
    /// next pixel.
    #[inline(always)]
    fn first_pixel(self, coordinate: f32) -> (i32, f32) {
        let (mode, linear) = (self.addressing, self.is_linear);
        let repeated = coordinate - coordinate.floor();
        let mirrored = (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs();
        let plain = if self.is_layer { coordinate.round_ties_even() } else { coordinate };
        let unmirrored = if mode == Addressing::Repeat { repeated } else { plain };
        let folded = if mode == Addressing::MirroredRepeat { mirrored } else { unmirrored };
        let scale = if self.is_normalized { self.size as f32 } else { 1.0 };
        let position = folded * scale - if linear { 0.5 } else { 0.0 };
        let position = if position > -Self::FAR { position.min(Self::FAR) } else { -Self::FAR };
        (low_bits(position.floor().into()).cast_signed(), if linear { position - position.floor() } else { 0.0 })
    }

    #[inline(always)]
    fn address(self, pixel: i32) -> u32 {
        let mode = self.addressing;
        let wrapped = if pixel < 0 { pixel + self.size } else { pixel - if pixel < self.size { 0 } else { self.size } };
        let pixel = if mode == Addressing::Repeat { wrapped } else { pixel };
        let clamps = (mode != Addressing::None) & (mode != Addressing::Clamp);
        (if clamps { pixel.max(0).min(self.size - 1) } else { pixel }).cast_unsigned()
    }
}
