//! The record for the check that bytes are not written as one type and read as another.
//!
//! A compiler may assume that an `int *` and a `float *` never overlap, and so may move a read before the write that it
//! depends on. For the few objects where [that could happen](crate::plan::Watches), the record keeps the site that last
//! wrote each pair of bytes. Memory that is used for one type and then for another is fine, as is memory that the host
//! or an earlier launch wrote.
//!
//! # What it misses
//!
//! - One buffer that is passed as two parameters of different types.
//! - Structs of different types whose members have the same types.
//! - Accesses by `vload`, `vstore`, atomics and asynchronous copies, which are taken to have no type.

use rustc_hash::FxHashMap;

/// The units that one page of the record covers.
const PAGE: usize = 512;

/// The last write to a pair of bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TypedWrite {
    pub site: u32,
    /// The [epoch](TypedWrites::epoch) of the write, or 0 if it had no type.
    pub epoch: u32,
}

#[derive(Default)]
pub(crate) struct TypedWrites {
    /// The position in `pages` of each page, by its allocation and its number.
    index: FxHashMap<(usize, usize), usize>,
    pages: Vec<[TypedWrite; PAGE]>,
    /// The latest look-up in `index`.
    latest: Option<((usize, usize), usize)>,
    /// A number that grows with each batch and at each barrier.
    pub epoch: u32,
    /// The epoch in which the running batch began.
    pub batch_began: u32,
    /// The allocations that have had their defect, and are followed no further.
    pub settled: Vec<usize>,
}

impl TypedWrites {
    pub fn begin_batch(&mut self) {
        self.advance();
        self.batch_began = self.epoch;
    }

    pub fn advance(&mut self) {
        self.epoch = self.epoch.saturating_add(1);
    }

    /// Returns the last write to a unit of an allocation.
    #[inline]
    pub fn get(&mut self, allocation: usize, unit: usize) -> TypedWrite {
        self.page((allocation, unit / PAGE)).map(|page| self.pages[page][unit % PAGE]).unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, allocation: usize, unit: usize, write: TypedWrite) {
        let key = (allocation, unit / PAGE);
        let page = match self.page(key) {
            Some(page) => page,
            None if write.epoch == 0 => return,
            None => {
                self.index.insert(key, self.pages.len());
                self.pages.push([TypedWrite::default(); PAGE]);
                self.pages.len() - 1
            }
        };
        self.pages[page][unit % PAGE] = write;
    }

    #[inline]
    fn page(&mut self, key: (usize, usize)) -> Option<usize> {
        if self.latest.is_none_or(|(latest, _)| latest != key) {
            self.latest = Some((key, *self.index.get(&key)?));
        }
        self.latest.map(|(_, page)| page)
    }
}
