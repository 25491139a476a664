//! Applies a sampler's addressing and filter modes to coordinates. A sampler is represented by its `CLK_*` bits.

use clrig_compiler::ir::Scalar;

use super::layout::Layout;
use crate::alu::low_bits;
use crate::lanes::vectorise;

const NORMALIZED: u32 = 1;
const ADDRESS_MODE: u32 = 0xe;
const ADDRESS_NONE: u32 = 0;
const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
const ADDRESS_REPEAT: u32 = 6;
const ADDRESS_MIRRORED_REPEAT: u32 = 8;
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
pub(crate) enum SampleError {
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

pub(crate) fn is_filtered(sampler: u32) -> bool {
    sampler & FILTER_LINEAR != 0
}

/// Checks that a sampler suits an image and its coordinates, which are `float`s if they are `floating`.
pub(crate) fn check_sampler(layout: &Layout, sampler: u32, floating: bool) -> Result<(), SampleError> {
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

/// How one coordinate of an image is addressed.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    size: i32,
    sampler: u32,
    is_layer: bool,
}

impl Axis {
    pub fn new(layout: &Layout, axis: usize, sampler: Option<u32>) -> Self {
        let is_layer = axis == layout.sampled_axes();
        let sampler = sampler.map_or(ADDRESS_NONE, |bits| if is_layer { ADDRESS_CLAMP_TO_EDGE } else { bits });
        Self { size: layout.size[axis] as i32, sampler, is_layer }
    }

    /// Finds the pixels for the bits of `int` or `float` coordinates, and sets `faults` where no result is defined.
    pub fn locate(self, coordinates: &[u32], floating: bool, located: &mut Located, faults: &mut [u32]) {
        let (Located { index: [first, second], weight }, count) = (located, coordinates.len());
        first.resize(count, 0);
        second.resize(count, 0);
        weight.resize(count, 0.0);
        let (first, second, weight, faults) =
            (&mut first[..count], &mut second[..count], &mut weight[..count], &mut faults[..count]);
        let unaddressed = self.sampler & ADDRESS_MODE == ADDRESS_NONE;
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
        /// A position that is outside any image, and still fits in an `int`.
        const FAR: f32 = (1 << 30) as f32;
        let (mode, linear) = (self.sampler & ADDRESS_MODE, is_filtered(self.sampler));
        let repeated = coordinate - coordinate.floor();
        let mirrored = (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs();
        let plain = if self.is_layer { coordinate.round_ties_even() } else { coordinate };
        let unmirrored = if mode == ADDRESS_REPEAT { repeated } else { plain };
        let folded = if mode == ADDRESS_MIRRORED_REPEAT { mirrored } else { unmirrored };
        let scale = if self.sampler & NORMALIZED == 0 { 1.0 } else { self.size as f32 };
        let position = folded * scale - if linear { 0.5 } else { 0.0 };
        let position = if position > -FAR { position.min(FAR) } else { -FAR };
        (low_bits(position.floor().into()).cast_signed(), if linear { position - position.floor() } else { 0.0 })
    }

    #[inline(always)]
    fn address(self, pixel: i32) -> u32 {
        let mode = self.sampler & ADDRESS_MODE;
        let wrapped = if pixel < 0 { pixel + self.size } else { pixel - if pixel < self.size { 0 } else { self.size } };
        let pixel = if mode == ADDRESS_REPEAT { wrapped } else { pixel };
        let clamps = (mode == ADDRESS_CLAMP_TO_EDGE) | (mode >= ADDRESS_REPEAT);
        (if clamps { pixel.max(0).min(self.size - 1) } else { pixel }).cast_unsigned()
    }
}
