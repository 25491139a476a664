//! A stamp for each cell of an allocation, compact where consecutive lanes touched consecutive cells.

use super::stamp::Stamp;
use crate::memory::{OutOfMemory, zeroed};

/// The cells of a page.
pub(super) const PAGE: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Table {
    /// For each page: no stamp, the first of a run of consecutive stamps, or a link into `pages`. Empty until opened.
    directory: Vec<u64>,
    pages: Vec<[Stamp; PAGE]>,
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.directory.is_empty()
    }

    /// Makes sure that so many cells can be written, and that `pages` more of them can take stamps of their own.
    #[inline]
    pub fn open(&mut self, cells: usize, pages: usize) -> Result<(), OutOfMemory> {
        if self.directory.is_empty() {
            self.directory = zeroed(cells.div_ceil(PAGE))?;
        }
        self.pages.try_reserve(pages.min(self.directory.len() - self.pages.len())).map_err(|_| OutOfMemory)
    }

    #[inline(always)]
    fn entry(&self, page: usize) -> Stamp {
        self.directory.get(page).map_or(Stamp::NONE, |&bits| Stamp::from_bits(bits))
    }

    #[inline(always)]
    pub fn get(&self, cell: usize) -> Stamp {
        let entry = self.entry(cell / PAGE);
        match entry.linked() {
            Some(page) => self.pages[page][cell % PAGE],
            None => nth(entry, cell % PAGE),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, cell: usize) -> &mut Stamp {
        let page = self.entry(cell / PAGE).linked().unwrap_or_else(|| self.unfold(cell / PAGE));
        &mut self.pages[page][cell % PAGE]
    }

    #[inline(never)]
    fn unfold(&mut self, page: usize) -> usize {
        let first = self.entry(page);
        self.directory[page] = Stamp::link(self.pages.len()).bits();
        self.pages.push(std::array::from_fn(|cell| nth(first, cell)));
        self.pages.len() - 1
    }

    /// Whether every stamp of a page passes a test, given the lane that meets it, from `lane` upwards. The test must
    /// give one answer for a whole run.
    #[inline(always)]
    pub fn page_passes(&self, page: usize, lane: usize, test: impl Fn(Stamp, usize) -> bool) -> bool {
        let entry = self.entry(page);
        match entry.linked() {
            Some(page) => {
                (self.pages[page].iter().zip(lane..)).fold(true, |all, (&stamp, lane)| all & test(stamp, lane))
            }
            None => test(entry, lane),
        }
    }

    /// Gives a page consecutive stamps.
    #[inline(always)]
    pub fn set_page(&mut self, page: usize, first: Stamp) {
        match self.entry(page).linked() {
            Some(page) => self.pages[page] = std::array::from_fn(|cell| first.plus(cell)),
            None => self.directory[page] = first.bits(),
        }
    }

    /// The same stamps, with each cell cut into `parts`, which makes `cells` in all.
    pub fn refined(&self, parts: usize, cells: usize) -> Result<Self, OutOfMemory> {
        let mut finer = Self::default();
        for page in (0..self.directory.len()).filter(|&page| self.entry(page) != Stamp::NONE) {
            finer.open(cells, parts)?;
            for cell in page * PAGE * parts..cells.min((page + 1) * PAGE * parts) {
                *finer.get_mut(cell) = self.get(cell / parts);
            }
        }
        Ok(finer)
    }
}

#[inline(always)]
fn nth(first: Stamp, cell: usize) -> Stamp {
    if first == Stamp::NONE { first } else { first.plus(cell) }
}
