//! One thread's [cells](crate::cell) for one allocation of global memory, and the bytes that it may have to put back.
//!
//! The cells are made a page at a time, when the thread first touches the bytes. A page that finished work-groups have
//! used evenly is *retired* to a single cell, so a kernel that streams through a buffer needs only a few.

use std::ops::Range;
use std::sync::Once;

use clrig_interp::tier::{DEFINED, FRESH, vectorised};

use super::pages::Pages;
use super::raw::{Bytes, Page};
use super::tags::Tags;
use crate::cell::{self, Clock, EVER_WRITTEN, FIRST_GLOBAL_ATOMIC, FOREIGN, READ, UNDEFINED, UNTOUCHED, WRITTEN};
use crate::context::PAGE_SHIFT;
use crate::placement::Tracking;
use crate::variant::LARGEST_GRANULE;

const PAGE_CELLS: usize = 1 << PAGE_SHIFT;
/// The fewest pages at which a thread looks for some to retire.
const LEAST_SWEPT: usize = 4;

/// Calls the instance of a function for granules of `1 << shift` bytes.
macro_rules! by_granule {
    ($shift:expr, $function:ident $arguments:tt) => {
        match $shift {
            0 => $function::<1> $arguments,
            1 => $function::<2> $arguments,
            2 => $function::<4> $arguments,
            3 => $function::<8> $arguments,
            _ => $function::<{ 1 << LARGEST_GRANULE }> $arguments,
        }
    };
}

/// An allocation, as all the threads of a launch see it.
pub struct Allocation<'a> {
    pub bytes: Bytes<'a>,
    /// The mark of each byte as the launch began, or nothing if all were initialised.
    marks: &'a [u8],
    pub tracking: Option<Tracking>,
    pub tags: Option<Tags<'a>>,
    /// For each page of an allocation that may have to be put back, the saving of its bytes.
    saving: Vec<Once>,
}

impl<'a> Allocation<'a> {
    pub fn new((bytes, marks): (&'a mut [u8], Option<&'a mut [u8]>), tracking: Option<Tracking>, saves: bool) -> Self {
        let pages =
            tracking.filter(|it| it.is_written && saves).map_or(0, |it| bytes.len().div_ceil(PAGE_CELLS << it.shift));
        let (marks, saving) = (marks.map_or(&[][..], |marks| marks), (0..pages).map(|_| Once::new()).collect());
        Self { bytes: Bytes::new(bytes), marks, tracking, tags: None, saving }
    }
}

/// The cells of a page that a thread has touched.
pub enum Cells {
    Listed(Box<Page>),
    Same(u32),
}

/// Bytes as they were before the launch. Without a page, they had never been written.
pub struct Saved {
    pub bytes: Range<usize>,
    pub page: Option<Box<Page>>,
}

pub struct Shadow<'a> {
    allocation: &'a Allocation<'a>,
    pub shift: u32,
    /// The pages that are in use, which compiled code looks up too.
    table: Vec<Option<Box<Page>>>,
    /// For each page that has been retired, its cell. For any other this is 0.
    retired: Vec<u8>,
    /// The pages that have ever been touched, and those that are in use.
    touched: Vec<u32>,
    in_use: Vec<u32>,
    /// The number of pages in use at which some are next retired.
    swept_at: usize,
    saved: Vec<Saved>,
}

impl<'a> Shadow<'a> {
    pub fn new(allocation: &'a Allocation<'a>, shift: u32) -> Self {
        let (pages, (touched, in_use, saved)) =
            (allocation.bytes.len().div_ceil(PAGE_CELLS << shift), Default::default());
        Self {
            allocation,
            shift,
            table: vec![None; pages],
            retired: vec![0; pages],
            touched,
            in_use,
            swept_at: LEAST_SWEPT,
            saved,
        }
    }

    pub fn table_address(&mut self) -> usize {
        self.table.as_mut_ptr().expose_provenance()
    }

    #[inline(always)]
    pub fn cell(&mut self, index: usize, pages: &mut Pages) -> Option<&mut u32> {
        if self.table.get(index / PAGE_CELLS)?.is_none() {
            self.open(index / PAGE_CELLS, pages)?;
        }
        Some(&mut self.table[index / PAGE_CELLS].as_mut()?.0[index % PAGE_CELLS])
    }

    #[inline(never)]
    fn open(&mut self, number: usize, pages: &mut Pages) -> Option<()> {
        let (mut page, Allocation { bytes, marks, .. }) = (pages.take_warm()?, self.allocation);
        let first = (number * PAGE_CELLS) << self.shift;
        let range = first..bytes.len().min(first + (PAGE_CELLS << self.shift));
        if let cell @ 1.. = self.retired[number] {
            fill(&mut page, cell.into());
            // A page that comes back should have stayed.
            self.swept_at += 2;
        } else {
            let marks = marks.get(range.clone()).unwrap_or_default();
            let (any, stray) =
                marks.iter().fold((FRESH, 0), |(any, stray), &mark| (any | mark, stray | mark ^ DEFINED));
            let (all, is_fresh) = (stray == 0, !marks.is_empty() && any == FRESH);
            fill(&mut page, if all { UNTOUCHED } else { UNDEFINED });
            let mixed = if all || is_fresh { &[] } else { marks };
            by_granule!(self.shift, read_marks(&mut page, mixed));
            self.save(number, range, is_fresh, pages)?;
            self.touched.push(number as u32);
        }
        self.in_use.push(number as u32);
        self.table[number] = Some(page);
        Some(())
    }

    /// Lets the tags say which bytes of a range are undefined, in the granules whose cells have said so until now.
    pub fn uncover(&mut self, bytes: Range<usize>, tags: &Tags, pages: &mut Pages) -> Option<()> {
        let (marks, shift) = (self.allocation.marks, self.shift);
        for first in bytes.step_by(1 << shift) {
            let cell = self.cell(first >> shift, pages)?;
            if *cell == UNDEFINED {
                tags.uncover(first, marks.get(first..first + (1 << shift))?)?;
                *cell = UNTOUCHED;
            }
        }
        Some(())
    }

    /// Saves a page's bytes if they may be written, unless another thread has.
    #[allow(unsafe_code)]
    fn save(&mut self, number: usize, range: Range<usize>, is_fresh: bool, pages: &mut Pages) -> Option<()> {
        let Some(saving) = self.allocation.saving.get(number).filter(|saving| !saving.is_completed()) else {
            return Some(());
        };
        let piece = |start: usize| {
            let page = if is_fresh { None } else { Some(pages.take()?) };
            Some(Saved { bytes: start..range.end.min(start + size_of::<Page>()), page })
        };
        let pieces: smallvec::SmallVec<[_; 4]> =
            range.clone().step_by(size_of::<Page>()).map(piece).collect::<Option<_>>()?;
        saving.call_once(|| {
            for mut saved in pieces {
                if let Some(page) = &mut saved.page {
                    let into = &mut bytemuck::cast_slice_mut(&mut page.0)[..saved.bytes.len()];
                    // SAFETY: a thread writes only to pages that it has opened, and each waits here until this is done.
                    unsafe { self.allocation.bytes.save(saved.bytes.start, into) };
                }
                self.saved.push(saved);
            }
        });
        Some(())
    }

    /// Retires what pages it can, if there are enough to look at. No work-group may be running.
    #[inline]
    pub fn sweep(&mut self, pages: &mut Pages) {
        if self.in_use.len() >= self.swept_at {
            self.retire(pages);
        }
    }

    fn retire(&mut self, pages: &mut Pages) {
        self.in_use.retain(|&number| {
            let entry = &mut self.table[number as usize];
            let Some(cell) = entry.as_ref().and_then(|page| common_cell(page)) else { return true };
            self.retired[number as usize] = cell as u8;
            entry.take().into_iter().for_each(|page| pages.give_back(page));
            false
        });
        self.swept_at = self.swept_at.max(2 * self.in_use.len());
    }

    pub fn renumber(&mut self, clock: Clock) {
        for page in self.table.iter_mut().flatten() {
            page.0.iter_mut().for_each(|cell| *cell = clock.renumbered(*cell));
        }
    }

    /// Ends the thread's work. Returns the pages that it has touched, by their numbers, and the bytes that it has
    /// saved.
    pub fn finish(mut self) -> (Vec<(u32, Cells)>, Vec<Saved>) {
        let cells = |&number: &u32| {
            let retired = Cells::Same(self.retired[number as usize].into());
            (number, self.table[number as usize].take().map_or(retired, Cells::Listed))
        };
        (self.touched.iter().map(cells).collect(), self.saved)
    }
}

fn fill(page: &mut Page, cell: u32) {
    vectorised(
        #[inline(always)]
        move || page.0.fill(cell),
    );
}

/// Sets the cell of each granule that has marks to whether it is initialised.
fn read_marks<const BYTES: usize>(page: &mut Page, marks: &[u8]) {
    for (cell, marks) in page.0.iter_mut().zip(marks.as_chunks::<BYTES>().0) {
        *cell = if *marks == [DEFINED; BYTES] { UNTOUCHED } else { UNDEFINED };
    }
}

/// Marks each granule that has been written as initialised.
fn write_marks<const BYTES: usize>(page: &Page, marks: &mut [u8]) {
    for (cell, marks) in page.0.iter().zip(marks.as_chunks_mut::<BYTES>().0) {
        *marks = if cell & EVER_WRITTEN == 0 { *marks } else { [DEFINED; BYTES] };
    }
}

/// Returns the cell that could stand for all of a page, if finished work-groups have used each granule alike.
fn common_cell(page: &Page) -> Option<u32> {
    let kinds = |cell: u32| cell & (EVER_WRITTEN | READ);
    let first = kinds(page.0[0]);
    let is_unlike =
        |cell: u32| kinds(cell) ^ first | u32::from(cell.wrapping_sub(FOREIGN) >= FIRST_GLOBAL_ATOMIC - FOREIGN);
    let are_alike = |cells: &[u32]| {
        vectorised(
            #[inline(always)]
            move || cells.iter().fold(0, |any, &cell| any | is_unlike(cell)) == 0,
        )
    };
    page.0.chunks(256).all(are_alike).then_some(FOREIGN | first | if first & EVER_WRITTEN == 0 { 0 } else { WRITTEN })
}

impl Cells {
    /// Takes in what another thread did to the same page. Fails if the two may have raced.
    pub fn merge(&mut self, other: &mut Self) -> Option<()> {
        if let Self::Same(_) = self {
            std::mem::swap(self, other);
        }
        let (ours, theirs) = match (self, &*other) {
            (Self::Listed(ours), Self::Listed(theirs)) => (&mut ours.0[..], &theirs.0[..]),
            (Self::Listed(ours), &Self::Same(cell)) => (&mut ours.0[..], &[cell; PAGE_CELLS][..]),
            (Self::Same(ours), Self::Same(theirs)) => (std::slice::from_mut(ours), std::slice::from_ref(theirs)),
            (Self::Same(_), Self::Listed(_)) => return None,
        };
        vectorised(
            #[inline(always)]
            move || {
                let mut doubts = 0;
                for (ours, &theirs) in ours.iter_mut().zip(theirs) {
                    doubts |= u32::from(cell::may_race(*ours, theirs));
                    *ours = (*ours).max(theirs) | (*ours | theirs) & READ;
                }
                (doubts == 0).then_some(())
            },
        )
    }

    /// Returns the cell that stands for all, or else the page.
    fn common(&self) -> Result<u32, &Page> {
        match self {
            Self::Same(cell) => Ok(*cell),
            Self::Listed(page) => common_cell(page).ok_or(page),
        }
    }

    /// Visits the runs of bytes that were used alike, each with one of its cells.
    pub fn for_each_run(&self, number: u32, shift: u32, mut visit: impl FnMut(Range<usize>, u32)) {
        let mut end = (number as usize * PAGE_CELLS) << shift;
        let mut next = |cells: usize, cell| {
            end += cells << shift;
            visit(end - (cells << shift)..end, cell);
        };
        let kinds = |cell: u32| (cell & (EVER_WRITTEN | READ), cell >= FIRST_GLOBAL_ATOMIC);
        match self.common() {
            Ok(cell) => next(PAGE_CELLS, cell),
            Err(page) => {
                page.0.chunk_by(|&first, &second| kinds(first) == kinds(second)).for_each(|run| next(run.len(), run[0]))
            }
        }
    }

    /// Returns the page's bytes if all have been written. Otherwise it marks those that have as initialised.
    pub fn define_part(&self, number: u32, shift: u32, marks: &mut [u8]) -> Option<Range<usize>> {
        let first = (number as usize * PAGE_CELLS) << shift;
        let bytes = first..marks.len().min(first + (PAGE_CELLS << shift));
        let page = match self.common() {
            Ok(cell) => return (cell & EVER_WRITTEN != 0).then_some(bytes),
            Err(page) => page,
        };
        by_granule!(shift, write_marks(page, &mut marks[bytes]));
        None
    }
}
