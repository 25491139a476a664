//! Transfers of rectangles and boxes, for buffers that hold rows and slices.

use bytemuck::Pod;

use super::buffer::Buffer;
use crate::raw::sys::*;
use crate::safe::base::{Coords, Error, Result};
use crate::safe::command::{Event, Queue};

/// Describes how a flat array is cut into rows and slices, and where in them a rectangle starts. Everything is counted
/// in elements, not bytes.
///
/// For example, `Grid::rows(640).at([8, 2])` starts at column 8 of row 2, in rows of 640 elements.
///
/// # Examples
/// ```
/// use clrig::Grid;
///
/// # let simulator = clrig_mock::Simulator::new();
/// # let context = simulator.cl().context()?;
/// # let queue = context.queue()?;
/// let matrix = context.buffer_from(&[1, 2, 3, 4, 5, 6, 7, 8, 9])?;
/// let mut corner = [0; 4];
/// queue.read_rect((&matrix, Grid::rows(3).at([1, 1])), (&mut corner, Grid::rows(2)), [2, 2])?;
/// assert_eq!(corner, [5, 6, 8, 9]);
/// # Ok::<(), clrig::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    width: usize,
    height: Option<usize>,
    origin: [usize; 3],
}

/// A box in a [`Grid`] as the C functions take it: the first axis and the two pitches are in bytes.
struct RawRect {
    origin: [usize; 3],
    region: [usize; 3],
    row: usize,
    slice: usize,
}

impl Grid {
    /// Describes rows of `width` elements. If the rectangle has a depth, each slice ends with the rectangle's last row.
    pub fn rows(width: usize) -> Self {
        Self { width, height: None, origin: [0; 3] }
    }

    /// Describes slices that each have `height` rows of `width` elements.
    pub fn slices(width: usize, height: usize) -> Self {
        Self { height: Some(height), ..Self::rows(width) }
    }

    /// Starts the rectangle at `origin` instead of at the first element.
    #[must_use]
    pub fn at(self, origin: impl Into<Coords>) -> Self {
        Self { origin: origin.into().origin(), ..self }
    }

    /// Converts a box of `size` for the driver, after checking that it lies within its rows, within its slices, and
    /// within an array of `len` elements of `T`.
    #[track_caller]
    fn locate<T>(self, size: Coords, len: usize) -> Result<RawRect> {
        if let Some(rect) = self.try_locate(size.extent(), len, size_of::<T>()) {
            return Ok(rect);
        }
        Err(Error::invalid(CL_INVALID_VALUE, format!("a region of {size:?} does not fit {self:?} in {len} elements")))
    }

    fn try_locate(self, size: [usize; 3], len: usize, element: usize) -> Option<RawRect> {
        let last = |axis: usize| self.origin[axis].checked_add(size[axis].checked_sub(1)?);
        let (x, y, z) = (last(0)?, last(1)?, last(2)?);
        let height = self.height.or(y.checked_add(1))?;
        let index = z.checked_mul(height)?.checked_add(y)?.checked_mul(self.width)?.checked_add(x)?;
        let row = self.width.checked_mul(element)?;
        let slice = row.checked_mul(height)?;
        let in_bytes = |[x, y, z]: [usize; 3]| [x * element, y, z];
        let fits = x < self.width && y < height && index < len;
        fits.then(|| RawRect { origin: in_bytes(self.origin), region: in_bytes(size), row, slice })
    }
}

/// Calls a `clEnqueue*BufferRect` function, with two [`RawRect`]s written out as the seven arguments that all three of
/// those functions take between their other ones.
macro_rules! with_rects {
    ($api:ident.$function:ident($($before:expr),*; $first:ident, $second:ident; $($after:expr),*)) => {
        $api.$function(
            $($before,)*
            $first.origin.as_ptr(), $second.origin.as_ptr(), $first.region.as_ptr(),
            $first.row, $first.slice, $second.row, $second.slice,
            $($after),*
        )
    };
}

impl Queue {
    /// Downloads a rectangle or a box of `size` from a buffer into a slice, and blocks until it has arrived. [`Grid`]
    /// has an example.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the rectangle does not fit its grid and its array on both sides.
    /// It can also be [refused like any command](crate::Queue#refused-commands), or report that it or an earlier
    /// command has [failed](crate::Queue#failed-commands).
    #[doc(alias = "clEnqueueReadBufferRect")]
    #[track_caller]
    pub fn read_rect<T: Pod>(
        &self,
        (from, from_grid): (&Buffer<T>, Grid),
        (to, to_grid): (&mut [T], Grid),
        size: impl Into<Coords>,
    ) -> Result<Event> {
        let size = size.into();
        if size.spans_nothing() {
            return self.end_blocking(self.no_op());
        }
        let device = from_grid.locate::<T>(size, from.len())?;
        let host = to_grid.locate::<T>(size, to.len())?;
        let to = to.as_mut_ptr().cast();
        // SAFETY: both boxes are in bounds, and the call blocks.
        self.end_blocking(unsafe {
            self.enqueue(&[from.0.access(false)], |api, e| {
                with_rects!(api.enqueue_read_buffer_rect(
                    self.as_raw(), from.as_raw(), CL_BLOCKING; device, host; to, e.count, e.waits, e.event
                ))
            })
        })
    }

    /// Uploads a rectangle or a box of `size` from a slice into a buffer, and blocks until it has arrived.
    ///
    /// # Errors
    /// Fails as [`Self::read_rect`] does.
    #[doc(alias = "clEnqueueWriteBufferRect")]
    #[track_caller]
    pub fn write_rect<T: Pod>(
        &self,
        (to, to_grid): (&Buffer<T>, Grid),
        (from, from_grid): (&[T], Grid),
        size: impl Into<Coords>,
    ) -> Result<Event> {
        let size = size.into();
        if size.spans_nothing() {
            return self.end_blocking(self.no_op());
        }
        let device = to_grid.locate::<T>(size, to.len())?;
        let host = from_grid.locate::<T>(size, from.len())?;
        let from = from.as_ptr().cast();
        // SAFETY: both boxes are in bounds, and the call blocks.
        self.end_blocking(unsafe {
            self.enqueue(&[to.0.access(true)], |api, e| {
                with_rects!(api.enqueue_write_buffer_rect(
                    self.as_raw(), to.as_raw(), CL_BLOCKING; device, host; from, e.count, e.waits, e.event
                ))
            })
        })
    }

    /// Starts copying a rectangle or a box of `size` from one buffer to another, or within one buffer.
    ///
    /// # Errors
    /// Fails with [`Error::Invalid`] if the rectangle does not fit on both sides, and with
    /// `CL_MEM_COPY_OVERLAP` if the source overlaps the destination. It can also be [refused like any
    /// command](crate::Queue#refused-commands).
    #[doc(alias = "clEnqueueCopyBufferRect")]
    #[track_caller]
    pub fn copy_rect<T: Pod>(
        &self,
        (from, from_grid): (&Buffer<T>, Grid),
        (to, to_grid): (&Buffer<T>, Grid),
        size: impl Into<Coords>,
    ) -> Result<Event> {
        let size = size.into();
        if size.spans_nothing() {
            return self.no_op();
        }
        let source = from_grid.locate::<T>(size, from.len())?;
        let target = to_grid.locate::<T>(size, to.len())?;
        // SAFETY: both boxes are in bounds and among the accesses.
        unsafe {
            self.enqueue(&[from.0.access(false), to.0.access(true)], |api, e| {
                with_rects!(api.enqueue_copy_buffer_rect(
                    self.as_raw(), from.as_raw(), to.as_raw(); source, target; e.count, e.waits, e.event
                ))
            })
        }
    }
}
