//! Finds the edges in a colour picture with three kernels, working on as many rows at a time as the device has memory
//! for.

use std::ops::Range;
use std::path::Path;

use clrig::raw::sys::CL_INVALID_BUFFER_SIZE;
use clrig::{Cl, Queue};

use crate::cache;

clrig::kernels!(mod filters = "examples/pipeline/kernels.cl");

/// The rows on each side of a band that its result depends on: one for the blur and one for the gradient.
const HALO: usize = 2;

/// A picture, as rows of RGBA pixels.
#[derive(Clone, Debug)]
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub fn height(&self) -> usize {
        self.pixels.len().checked_div(self.width).unwrap_or(0)
    }
}

pub struct EdgeFinder {
    queue: Queue,
    kernels: filters::Kernels,
}

impl EdgeFinder {
    pub fn new(cl: &Cl, cache: &Path) -> clrig::Result<Self> {
        let context = cl.context()?;
        // SAFETY: each kernel keeps to a picture of the launch's size, and the cache is this program's own.
        let program = unsafe { cache::build(&context, filters::SOURCE, cache) }?;
        Ok(Self { queue: context.queue()?, kernels: filters::from_program(&program)? })
    }

    /// Returns the strength of the edge at each pixel. Each time that memory runs out, it goes on with bands of half as
    /// many rows.
    pub fn find(&self, picture: &Picture) -> clrig::Result<Vec<u8>> {
        let height = picture.height();
        let (mut edges, mut top, mut rows) = (Vec::with_capacity(picture.pixels.len()), 0, height);
        while top < height {
            let band = top..height.min(top + rows);
            match self.band(picture, band.clone()) {
                Ok(part) => {
                    edges.extend(part);
                    top = band.end;
                }
                Err(error) if (error.is_out_of_memory() || error.is(CL_INVALID_BUFFER_SIZE)) && rows > 1 => rows /= 2,
                Err(error) => return Err(error),
            }
        }
        Ok(edges)
    }

    fn band(&self, picture: &Picture, rows: Range<usize>) -> clrig::Result<Vec<u8>> {
        let (context, width) = (self.queue.context(), picture.width);
        let (top, bottom) = (rows.start.saturating_sub(HALO), picture.height().min(rows.end + HALO));
        let colour = context.buffer_from(&picture.pixels[top * width..bottom * width])?;
        let (first, second) = (context.buffer(colour.len())?, context.buffer(colour.len())?);
        let size = [width, bottom - top];
        self.kernels.luma(&self.queue, size, &colour, &first)?;
        self.kernels.blur(&self.queue, size, &first, &second)?;
        self.kernels.sobel(&self.queue, size, &second, &first)?;
        self.queue.read(first.slice((rows.start - top) * width..(rows.end - top) * width))
    }
}
