//! Where an image's pixels lie in its memory.

use super::format::Format;
use clrig_compiler::ir::{ImageKind, ImageQuery};

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The kind of image, which says how many coordinates it has.
    pub kind: ImageKind,
    /// The format of its pixels.
    pub format: Format,
    /// The extent of each coordinate, with an array's index last. Coordinates that the image does not have are given as
    /// 1.
    pub size: [usize; 3],
    /// The bytes from one value of the second coordinate to the next, and likewise for the third.
    pub pitch: [usize; 2],
}

impl Layout {
    /// Returns the number of bytes from the start of the first pixel to the end of the last.
    pub fn bytes(&self) -> usize {
        let [width, second, third] = self.size;
        width * self.format.pixel_size() + (second - 1) * self.pitch[0] + (third - 1) * self.pitch[1]
    }

    /// Returns the answer of a `get_image_*` function.
    pub fn query(&self, query: ImageQuery) -> u32 {
        match query {
            ImageQuery::Width => self.size[0] as u32,
            ImageQuery::Height => self.size[1] as u32,
            ImageQuery::Depth => self.size[2] as u32,
            ImageQuery::ArraySize => self.size[self.kind.coordinates() - 1] as u32,
            ImageQuery::ChannelDataType => self.format.channel_type(),
            ImageQuery::ChannelOrder => self.format.order(),
        }
    }

    /// Returns the bytes from one value of a coordinate to the next.
    #[inline]
    pub fn step(&self, axis: usize) -> usize {
        if axis == 0 { self.format.pixel_size() } else { self.pitch[axis - 1] }
    }

    /// Returns how many coordinates a sampler's modes apply to, which is all but an array's index.
    pub fn sampled_axes(&self) -> usize {
        self.kind.coordinates() - usize::from(matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray))
    }
}
