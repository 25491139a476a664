//! The shape of the bytes that a command names: a plain range, or a box of rows and slices with gaps between them.

use std::ops::Range;

/// Rows of bytes at ascending offsets. The constructors make sure that no offset in a region overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    start: usize,
    /// The number of bytes in a row, of rows in a slice, and of slices.
    extent: [usize; 3],
    /// The distance in bytes from one row to the next, and from one slice to the next.
    pitches: [usize; 2],
}

impl Region {
    /// Makes a region of one row.
    pub fn linear(range: Range<usize>) -> Self {
        Self { start: range.start, extent: [range.len(), 1, 1], pitches: [0, 0] }
    }

    /// Makes a box, or gives `None` if it would reach past the address space. The caller must have checked that the
    /// extent has no zero and that the pitches keep the rows apart.
    pub fn rectangular(origin: [usize; 3], extent: [usize; 3], pitches: [usize; 2]) -> Option<Self> {
        let offset =
            |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(pitches[0])?)?.checked_add(z.checked_mul(pitches[1])?);
        let start = offset(origin)?;
        let end = start.checked_add(offset([extent[0], extent[1] - 1, extent[2] - 1])?)?;
        isize::try_from(end).ok()?;
        let region = Self { start, extent, pitches };
        Some(if region.size() == end - start { Self::linear(start..end) } else { region })
    }

    /// Gives the number of bytes in the rows, without the gaps.
    pub fn size(self) -> usize {
        self.extent.iter().product()
    }

    /// Gives the range from the first byte to just past the last, gaps included.
    pub fn span(self) -> Range<usize> {
        let [width, rows, slices] = self.extent;
        self.start..self.start + width + (rows - 1) * self.pitches[0] + (slices - 1) * self.pitches[1]
    }

    /// Moves the region up by this many bytes.
    pub fn shifted(self, distance: usize) -> Self {
        self.starting_at(self.start + distance)
    }

    /// Moves the region so that its first byte is at this offset.
    pub fn starting_at(self, start: usize) -> Self {
        Self { start, ..self }
    }

    /// Gives a region of the same size that starts at offset 0 and has no gaps.
    pub fn packed(self) -> Self {
        Self::linear(0..self.size())
    }

    /// Gives the rows, in ascending order.
    pub fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let [width, rows, slices] = self.extent;
        let count = if width == 0 { 0 } else { rows * slices };
        (0..count).map(move |index| {
            let (row, slice) = if index < rows { (index, 0) } else { (index % rows, index / rows) };
            let start = self.start + row * self.pitches[0] + slice * self.pitches[1];
            start..start + width
        })
    }

    /// Cuts two regions of the same size into pairs of pieces that are contiguous in both, as a copy needs them.
    pub fn paired(self, other: Self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let (mut ours, mut theirs) = (self.rows(), other.rows());
        let (mut our_row, mut their_row) = (0..0, 0..0);
        std::iter::from_fn(move || {
            if our_row.is_empty() {
                our_row = ours.next()?;
            }
            if their_row.is_empty() {
                their_row = theirs.next()?;
            }
            let size = our_row.len().min(their_row.len());
            let take = |row: &mut Range<usize>| {
                row.start += size;
                row.start - size..row.start
            };
            Some((take(&mut our_row), take(&mut their_row)))
        })
    }

    /// Tells whether the rows of two regions have a byte in common.
    pub fn overlaps(self, other: Self) -> bool {
        first_overlap(self.rows(), other.rows()).is_some()
    }
}

/// Gives the first bytes that two ascending sequences of ranges have in common.
pub fn first_overlap(
    mut ours: impl Iterator<Item = Range<usize>>,
    mut theirs: impl Iterator<Item = Range<usize>>,
) -> Option<Range<usize>> {
    let (mut our, mut their) = (ours.next()?, theirs.next()?);
    loop {
        let common = our.start.max(their.start)..our.end.min(their.end);
        if !common.is_empty() {
            return Some(common);
        } else if our.end <= their.end {
            our = ours.next()?;
        } else {
            their = theirs.next()?;
        }
    }
}
