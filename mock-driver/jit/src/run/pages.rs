//! Hands out the pages that a launch needs, and keeps some for the next, since fresh memory is slow to touch.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::raw::Page;

/// The most pages that the process keeps, which are 16 MiB, and the most that a launch may add to them, which are 2
/// GiB.
const MOST_KEPT: usize = 4 << 10;
const MOST_NEW: usize = 512 << 10;
/// The pages that a thread takes from those that are kept at one time.
const HANDFUL: usize = 32;

/// Nothing ever waits for the lock, so a process that was forked while it was held only goes without these pages.
static KEPT: Mutex<Vec<Box<Page>>> = Mutex::new(Vec::new());

/// The pages that one thread has to spare. What they hold is of no meaning.
pub struct Pages<'a> {
    spare: Vec<Box<Page>>,
    /// The pages that have been given back, and are likely to be in the cache.
    warm: Vec<Box<Page>>,
    /// How many pages all the launch's threads have allocated.
    allocated: &'a AtomicUsize,
}

impl<'a> Pages<'a> {
    pub fn new(allocated: &'a AtomicUsize) -> Self {
        Self { spare: Vec::new(), warm: Vec::new(), allocated }
    }

    /// Takes a page that is going to be used much.
    pub fn take_warm(&mut self) -> Option<Box<Page>> {
        self.warm.pop().or_else(|| self.take())
    }

    pub fn take(&mut self) -> Option<Box<Page>> {
        if self.spare.is_empty()
            && let Ok(mut kept) = KEPT.try_lock()
        {
            let first = kept.len().saturating_sub(HANDFUL);
            self.spare.extend(kept.drain(first..));
        }
        self.spare.pop().or_else(|| {
            (self.allocated.fetch_add(1, Ordering::Relaxed) < MOST_NEW).then_some(())?;
            bytemuck::try_zeroed_box().ok()
        })
    }

    pub fn give_back(&mut self, page: Box<Page>) {
        self.warm.push(page);
    }
}

impl Drop for Pages<'_> {
    fn drop(&mut self) {
        if let Ok(mut kept) = KEPT.try_lock() {
            let room = MOST_KEPT.saturating_sub(kept.len());
            kept.extend(self.warm.drain(..).chain(self.spare.drain(..)).take(room));
        }
    }
}
