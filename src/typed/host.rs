//! A kernel's arguments as data on the host, which tests can generate, print and compare.

use std::fmt::Debug;

use bytemuck::Pod;

use super::element::Element;
use crate::{Addressing, Filter, ImageFormat, ImageShape, MemType};

/// The arguments of one kernel. [`kernels!`](crate::kernels) implements it for each struct in its module `args`.
///
/// | parameter | field |
/// |---|---|
/// | a value | the same type as in the kernel's method |
/// | `global T*`, `constant T*` | `Vec<T>`, or `Vec<u8>` for a pointer to `void` |
/// | `local T*` | the number of elements, as a `usize` |
/// | an image, a sampler | [`HostImage`], [`HostSampler`] |
pub trait KernelArgs: Clone + Debug + Default + 'static {
    #[doc(hidden)]
    const KERNEL: &'static str;
    #[doc(hidden)]
    const SOURCE: &'static str;
    #[doc(hidden)]
    const OPTIONS: &'static str;

    /// Shows each argument to the visitor, in order.
    #[doc(hidden)]
    #[track_caller]
    fn visit(&mut self, visitor: &mut impl Visitor);
}

/// Has a method for each kind of field in [`KernelArgs`]. The callers are tracked, so that findings name the line of
/// the test.
#[allow(missing_docs)]
pub trait Visitor {
    fn value<T: Element>(&mut self, value: &mut T);
    /// Takes a vector of three components.
    fn triple<T: Element>(&mut self, value: &mut [T; 3]);
    #[track_caller]
    fn global<T: Element>(&mut self, elements: &mut Vec<T>);
    fn local<T: Element>(&mut self, len: &mut usize);
    #[track_caller]
    fn image(&mut self, image: &mut HostImage, mem_type: MemType);
    fn sampler(&mut self, sampler: &mut HostSampler);
}

/// The contents of an image. The default is one black pixel of [`ImageFormat::RGBA8`], in two dimensions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostImage {
    /// How the pixels are stored.
    pub format: ImageFormat,
    /// The image's type and size. For an `image1d_buffer_t` it is that of an image of one dimension.
    pub shape: ImageShape,
    /// The pixels, with no padding between them.
    pub bytes: Vec<u8>,
}

impl HostImage {
    /// Returns an image that holds a copy of `pixels`.
    pub fn new<P: Pod>(format: ImageFormat, shape: impl Into<ImageShape>, pixels: &[P]) -> Self {
        Self { format, shape: shape.into(), bytes: bytemuck::cast_slice(pixels).to_vec() }
    }

    /// Returns a copy of the bytes, as pixels of this type.
    pub fn pixels<P: Pod>(&self) -> Vec<P> {
        bytemuck::pod_collect_to_vec(&self.bytes)
    }
}

impl Default for HostImage {
    fn default() -> Self {
        Self::new(ImageFormat::RGBA8, [1, 1], &[0u32])
    }
}

/// The settings of a sampler. The default takes the nearest pixel, counts in pixels, and clamps to the edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostSampler {
    /// Whether coordinates run from 0 to 1 across the image.
    pub normalized: bool,
    /// What a read beyond the edge gives.
    pub addressing: Addressing,
    /// What a read between pixels gives.
    pub filter: Filter,
}

impl Default for HostSampler {
    fn default() -> Self {
        Self { normalized: false, addressing: Addressing::CLAMP_TO_EDGE, filter: Filter::NEAREST }
    }
}
