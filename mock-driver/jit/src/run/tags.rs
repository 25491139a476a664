//! What the [tags](crate::tag) of one launch stand for, and how they become the marks of its memory.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use clrig_interp::Memory;
use clrig_interp::tier::{Attempt, DEFINED, FRESH, Unwritten};

use super::raw::Bytes;
use crate::tag;

/// The state behind each tag. One that compiled code cannot carry has none.
#[derive(Default)]
pub struct Legend {
    states: Vec<Option<Unwritten>>,
    /// For each allocation, the tags of its marks after [`FRESH`] and [`DEFINED`].
    listed: Vec<Range<usize>>,
}

impl Legend {
    pub fn new(attempt: &Attempt) -> Self {
        // A finding names the argument through which a buffer's fresh bytes were first read, so there must be one.
        let is_one_object = |allocation| attempt.objects.iter().filter(|it| it.allocation == allocation).count() == 1;
        let fresh =
            |(allocation, memory): (_, &&mut Memory)| memory.fresh_state().filter(|_| is_one_object(allocation));
        let mut states = Vec::from_iter([None].into_iter().chain(attempt.memories.iter().enumerate().map(fresh)));
        let list = |memory: &&mut Memory| {
            let first = states.len();
            states.extend(memory.listed_states());
            first..states.len()
        };
        let listed = attempt.memories.iter().map(list).collect();
        states.truncate(tag::UNKNOWN.into());
        Self { states, listed }
    }

    #[inline]
    fn state(&self, tag: usize) -> Option<&Unwritten> {
        self.states.get(tag)?.as_ref()
    }

    /// Gives the undefined bytes among some that have been written their states. `tags` has those of the allocation.
    pub fn apply(&self, tags: &[u8], written: &[Range<usize>], memory: &mut Memory) {
        let mut known = [None; 256];
        for &Range { mut start, end } in written {
            for run in tags[start..end].chunk_by(|first, second| first == second) {
                if let Some(state) = self.state(run[0].into()) {
                    let id = *known[usize::from(run[0])].get_or_insert_with(|| memory.add_copied(state));
                    memory.set_state(start..start + run.len(), id);
                }
                start += run.len();
            }
        }
    }
}

/// The tags of an allocation of global memory, which all threads share. A byte's tag counts only once a thread has
/// touched its granule. Until then it is [`tag::DEFINED`], and the cell says whether it is.
pub struct Tags<'a> {
    pub bytes: Bytes<'a>,
    legend: &'a Legend,
    allocation: usize,
    /// Whether the launch has read a byte that nothing had written.
    pub has_read_fresh: AtomicBool,
}

impl<'a> Tags<'a> {
    pub fn new(bytes: &'a mut [u8], legend: &'a Legend, allocation: usize) -> Self {
        Self { bytes: Bytes::new(bytes), legend, allocation, has_read_fresh: false.into() }
    }

    /// Gives the bytes from an offset the tags for these marks, as they are about to be read.
    pub fn uncover(&self, offset: usize, marks: &[u8]) -> Option<()> {
        for (at, &mark) in (offset..).zip(marks).filter(|&(_, &mark)| mark != DEFINED) {
            if mark == FRESH && !self.has_read_fresh.load(Ordering::Relaxed) {
                self.has_read_fresh.store(true, Ordering::Relaxed);
            }
            let tag = match mark {
                FRESH => tag::of_fresh(self.allocation).into(),
                _ => self.legend.listed[self.allocation].clone().nth(usize::from(mark - DEFINED) - 1)?,
            };
            self.legend.state(tag)?;
            self.bytes.put(at, 1, tag as u32);
        }
        Some(())
    }

    /// Returns a word as it is stored with these tags, unless one of them cannot be carried.
    #[inline]
    pub fn poisoned(&self, word: u32, tags: u32) -> Option<u32> {
        let mut bytes = word.to_le_bytes();
        for (byte, tag) in bytes.iter_mut().zip(tags.to_le_bytes()).filter(|&(_, tag)| tag != tag::DEFINED) {
            *byte = self.legend.state(tag.into())?.reads_as(*byte);
        }
        Some(u32::from_le_bytes(bytes))
    }
}
