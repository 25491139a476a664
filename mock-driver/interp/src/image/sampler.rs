//! Addressing and filter modes. A sampler is its `CLK_*` bits.

use super::layout::Layout;
use clrig_compiler::ir::Scalar;

const NORMALIZED: u32 = 1;
const ADDRESS_MODE: u32 = 0xe;
const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
const ADDRESS_CLAMP: u32 = 4;
const ADDRESS_REPEAT: u32 = 6;
const ADDRESS_MIRRORED_REPEAT: u32 = 8;
const FILTER_NEAREST: u32 = 0x10;
const FILTER_LINEAR: u32 = 0x20;

/// The sampler that `clCreateSampler` makes from these values, if they are valid.
pub fn sampler_bits(normalized: bool, addressing_mode: u32, filter_mode: u32) -> Option<u32> {
    const CL_ADDRESS_NONE: u32 = 0x1130;
    const CL_FILTER_NEAREST: u32 = 0x1140;
    let addressing = addressing_mode.checked_sub(CL_ADDRESS_NONE).filter(|&index| index <= 4)?;
    let filter = [FILTER_NEAREST, FILTER_LINEAR].get(filter_mode.checked_sub(CL_FILTER_NEAREST)? as usize)?;
    Some(u32::from(normalized) | addressing << 1 | filter)
}

/// Where to read. Coordinates that the image does not have are ignored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    /// A pixel.
    Integer([i32; 3]),
    /// A point.
    Float([f32; 3]),
}

/// A read whose result the specification leaves undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // The messages say it.
pub enum SampleError {
    #[error("the coordinates are outside the image, and the sampler has CLK_ADDRESS_NONE")]
    OutOfRange,
    #[error("a coordinate is infinite or NaN")]
    NotFinite,
    #[error("integer coordinates need a sampler with CLK_NORMALIZED_COORDS_FALSE and CLK_FILTER_NEAREST")]
    IntegerCoordinates,
    #[error("CLK_ADDRESS_REPEAT and CLK_ADDRESS_MIRRORED_REPEAT need CLK_NORMALIZED_COORDS_TRUE")]
    UnnormalizedRepeat,
    #[error("an image of integers needs a sampler with CLK_FILTER_NEAREST")]
    FilteredIntegers,
}

/// The two pixels that a coordinate lies between, and the weight of the second.
#[derive(Clone, Copy, Default)]
struct Neighbours {
    index: [i32; 2],
    weight: f32,
}

/// Reads a colour. `fetch` decodes the pixel at a byte offset; it is not asked for a pixel whose weight is zero.
#[inline]
pub fn sample(
    layout: &Layout,
    sampler: u32,
    at: Coordinates,
    mut fetch: impl FnMut(usize) -> [u32; 4],
) -> Result<[u32; 4], SampleError> {
    let axes = neighbours(layout, sampler, at)?;
    // Near an edge, a point inside the image is filtered with the border.
    let is_inside = |axis: usize| {
        (-0.5..=layout.size[axis] as f32 - 0.5).contains(&(axes[axis].index[0] as f32 + axes[axis].weight))
    };
    let mut texel = |index| match layout.offset(index) {
        Some(offset) => Ok(fetch(offset)),
        None if sampler & ADDRESS_MODE == ADDRESS_CLAMP || (0..3).all(is_inside) => Ok(layout.format.border()),
        None => Err(SampleError::OutOfRange),
    };
    if sampler & FILTER_LINEAR == 0 {
        return texel(axes.map(|axis| axis.index[0]));
    }
    let mut sum = [0f32; 4];
    for corner in 0..1usize << layout.sampled_axes() {
        let side = |axis: usize| corner >> axis & 1;
        let weight: f32 = (0..3).map(|axis| [1.0 - axes[axis].weight, axes[axis].weight][side(axis)]).product();
        if weight != 0.0 {
            let color = texel(std::array::from_fn(|axis| axes[axis].index[side(axis)]))?;
            sum = std::array::from_fn(|component| sum[component] + weight * f32::from_bits(color[component]));
        }
    }
    Ok(sum.map(f32::to_bits))
}

fn neighbours(layout: &Layout, sampler: u32, at: Coordinates) -> Result<[Neighbours; 3], SampleError> {
    check(layout, sampler, at)?;
    let mut axes = [Neighbours::default(); 3];
    for (axis, found) in axes.iter_mut().enumerate().take(layout.kind.coordinates()) {
        let (size, is_layer) = (layout.size[axis] as i32, axis == layout.sampled_axes());
        let (first, weight) = match at {
            Coordinates::Integer(pixel) => (pixel[axis], 0.0),
            Coordinates::Float(point) if is_layer => (point[axis].round_ties_even() as i32, 0.0),
            Coordinates::Float(point) => locate(point[axis], size, sampler),
        };
        let address = |index: i32| match if is_layer { ADDRESS_CLAMP_TO_EDGE } else { sampler & ADDRESS_MODE } {
            ADDRESS_CLAMP_TO_EDGE | ADDRESS_MIRRORED_REPEAT => index.clamp(0, size - 1),
            ADDRESS_REPEAT => index.rem_euclid(size),
            _ => index,
        };
        *found = Neighbours { index: [address(first), address(first.saturating_add(1))], weight };
    }
    Ok(axes)
}

fn check(layout: &Layout, sampler: u32, at: Coordinates) -> Result<(), SampleError> {
    let (normalized, linear) = (sampler & NORMALIZED != 0, sampler & FILTER_LINEAR != 0);
    Err(match at {
        _ if !normalized && sampler & ADDRESS_MODE >= ADDRESS_REPEAT => SampleError::UnnormalizedRepeat,
        _ if linear && layout.format.texel() != Scalar::F32 => SampleError::FilteredIntegers,
        Coordinates::Integer(_) if normalized || linear => SampleError::IntegerCoordinates,
        Coordinates::Float(point) if point[..layout.kind.coordinates()].iter().any(|value| !value.is_finite()) => {
            SampleError::NotFinite
        }
        _ => return Ok(()),
    })
}

/// The first pixel that a coordinate touches, before addressing, and the weight of the next.
fn locate(coordinate: f32, size: i32, sampler: u32) -> (i32, f32) {
    let folded = match sampler & ADDRESS_MODE {
        ADDRESS_REPEAT => coordinate - coordinate.floor(),
        ADDRESS_MIRRORED_REPEAT => (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs(),
        _ => coordinate,
    };
    let unnormalized =
        if sampler & NORMALIZED == 0 { folded } else { (folded * size as f32).clamp(f32::MIN, f32::MAX) };
    let position = if sampler & FILTER_LINEAR == 0 { unnormalized } else { unnormalized - 0.5 };
    (position.floor() as i32, position - position.floor())
}
