//! Where an image's pixels lie in its memory.

use super::format::Format;
use clrig_compiler::ir::{ImageKind, ImageQuery};

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// How it is addressed.
    pub kind: ImageKind,
    /// What its pixels are.
    pub format: Format,
    /// The extent of each coordinate, an array's index last, and 1 beyond those that it has.
    pub size: [usize; 3],
    /// The bytes in a step of the second and of the third coordinate.
    pub pitch: [usize; 2],
}

impl Layout {
    /// The bytes from the start of the first pixel to the end of the last.
    pub fn bytes(&self) -> usize {
        let [width, second, third] = self.size;
        width * self.format.pixel_size() + (second - 1) * self.pitch[0] + (third - 1) * self.pitch[1]
    }

    /// What a `get_image_*` function returns.
    pub(crate) fn query(&self, query: ImageQuery) -> u32 {
        match query {
            ImageQuery::Width => self.size[0] as u32,
            ImageQuery::Height => self.size[1] as u32,
            ImageQuery::Depth => self.size[2] as u32,
            ImageQuery::ArraySize => self.size[self.kind.coordinates() - 1] as u32,
            ImageQuery::ChannelDataType => self.format.channel_type(),
            ImageQuery::ChannelOrder => self.format.order(),
        }
    }

    /// The bytes in a step of one coordinate.
    #[inline]
    pub(crate) fn step(&self, axis: usize) -> usize {
        if axis == 0 { self.format.pixel_size() } else { self.pitch[axis - 1] }
    }

    /// How many coordinates a sampler's modes apply to: all but an array's index.
    pub(crate) fn sampled_axes(&self) -> usize {
        self.kind.coordinates() - usize::from(matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray))
    }
}
