//! The bytes of an allocation, and which of them are initialised.
//!
//! Each byte has a one-byte *mark*, which says that it is initialised, that it was never written, or else which of its
//! bits are undefined and why (its [state](states)). Data and marks both start as untouched pages of zeros, so an
//! allocation that is never used costs nothing. A byte that was never written reads as [`POISON`] all the same. The
//! marks are dropped once every byte is initialised.

mod results;
mod states;
mod storage;

use std::hash::Hasher;
use std::ops::Range;

pub use results::Exposure;
use states::States;
pub use states::Unwritten;
pub(crate) use states::{ASIDE, ByteState, StateId};
pub use storage::HostBytes;
pub(crate) use storage::Storage;

use crate::origin::{KernelArgument, Origin, UninitOrigin};

/// What a byte that was never written reads as.
pub const POISON: u8 = 0xCD;

/// The mark of a byte that nothing has written.
pub const FRESH: u8 = 0;
/// The mark of an initialised byte.
pub const DEFINED: u8 = 1;

/// The host refused an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the host has no memory left for the simulation")]
pub struct OutOfMemory;

/// The result of work that can fail only for want of memory.
pub(crate) type Result<T = (), E = OutOfMemory> = std::result::Result<T, E>;

/// The size in bytes from which a program's allocation takes [its memory from the system](Storage::zeroed).
const PAGED_FROM: usize = 32 << 10;
/// An allocation is expected to be used all over if its first use writes at least one byte in this many.
const DENSE_SHARE: usize = 8;

/// Allocates zeros on the heap, and fails instead of aborting if there is no room.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| OutOfMemory)
}

/// Returns the state of a byte that this origin leaves wholly undefined.
fn unwritten(origin: UninitOrigin) -> ByteState {
    ByteState::new([(origin, u8::MAX)].into(), None)
}

/// The bytes behind a buffer, an image or a variable. Every method expects ranges that lie within it.
#[derive(Debug)]
pub struct Memory {
    storage: Storage<u8>,
    /// The mark of each byte. There are none while every byte is initialised.
    marks: Storage<u8>,
    /// Every byte before this offset is initialised.
    defined_to: usize,
    states: Option<Box<States>>,
    /// The state of the bytes that were never written.
    unwritten: ByteState,
    /// Whether nothing has written the data or the marks.
    is_untouched: bool,
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        self.try_clone().expect("the host has memory for a copy")
    }
}

impl Memory {
    /// Allocates uninitialised bytes. Findings give the `name`, as in "the value comes from *a 64-byte buffer*".
    pub fn new(len: usize, name: Origin) -> Result<Self, OutOfMemory> {
        Self::uninitialised(len, UninitOrigin::of_allocation(name), PAGED_FROM)
    }

    /// Allocates a copy of these bytes. Findings give the `name` if the bytes are later [forgotten](Self::forget).
    pub fn with_contents(contents: &[u8], name: Origin) -> Result<Self, OutOfMemory> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(contents.len()).map_err(|_| OutOfMemory)?;
        bytes.extend_from_slice(contents);
        Ok(Self { unwritten: unwritten(UninitOrigin::of_allocation(name)), ..Self::initialised(bytes.into()) })
    }

    /// Allocates a kernel's variable, which lasts for one launch and so comes from the heap.
    pub(crate) fn fresh(len: usize, own: UninitOrigin) -> Result<Self, OutOfMemory> {
        Self::uninitialised(len, own, usize::MAX)
    }

    fn uninitialised(len: usize, own: UninitOrigin, paged_from: usize) -> Result<Self, OutOfMemory> {
        let storage = Storage::zeroed(len, paged_from)?;
        let marks = Storage::zeroed(len, paged_from)?;
        Ok(Self { storage, marks, defined_to: 0, states: None, unwritten: unwritten(own), is_untouched: true })
    }

    /// Takes over bytes that are initialised.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self::initialised(bytes.into())
    }

    /// Uses the host's bytes where they lie. They count as initialised.
    pub fn from_host(bytes: HostBytes) -> Self {
        Self::initialised(bytes.0)
    }

    fn initialised(storage: Storage<u8>) -> Self {
        let (defined_to, (marks, unwritten)) = (storage.len(), Default::default());
        Self { storage, marks, defined_to, states: None, unwritten, is_untouched: false }
    }

    /// Makes a copy, in which the same bits are undefined.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        let (storage, marks) = (self.storage.try_clone()?, self.marks.try_clone()?);
        let (states, unwritten) = (self.states.clone(), self.unwritten.clone());
        Ok(Self { storage, marks, defined_to: self.defined_to, states, unwritten, is_untouched: false })
    }

    /// Returns the size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.storage.len()
    }

    /// Returns the address of the first byte, if the bytes are the host's.
    pub(crate) fn host_address(&self) -> Option<usize> {
        self.storage.host_address()
    }

    /// Feeds `hasher` all that decides what a read gives.
    pub(crate) fn hash_contents(&self, hasher: &mut impl Hasher) {
        hasher.write(&self.storage);
        self.hash_states(hasher);
    }

    /// Copies bytes out. If they go to the host, the caller also calls [`Self::check_results`].
    pub fn read(&self, offset: usize, into: &mut [u8]) {
        let range = offset..offset + into.len();
        into.copy_from_slice(&self.storage[range.clone()]);
        for (byte, &mark) in into.iter_mut().zip(self.doubtful_marks(range)) {
            *byte = if mark == FRESH { POISON } else { *byte };
        }
    }

    /// Says about how many bytes are going to be written. It must be called before any write, since the first call may
    /// replace the storage.
    #[inline]
    pub(crate) fn expect_writes(&mut self, bytes: usize) {
        if std::mem::take(&mut self.is_untouched) && bytes >= self.size() / DENSE_SHARE {
            self.storage.expect_dense_use();
            self.marks.expect_dense_use();
        }
    }

    /// Copies bytes in.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.expect_writes(bytes.len());
        let range = offset..offset + bytes.len();
        self.storage[range.clone()].copy_from_slice(bytes);
        self.define(range);
    }

    /// Repeats a pattern, whose length divides the range's.
    pub fn fill(&mut self, range: Range<usize>, pattern: &[u8]) {
        self.expect_writes(range.len());
        self.storage[range.clone()].chunks_exact_mut(pattern.len()).for_each(|part| part.copy_from_slice(pattern));
        self.define(range);
    }

    /// Copies from another allocation. Undefined bits stay undefined, and keep their origins.
    pub fn copy_from(&mut self, offset: usize, source: &Memory, range: Range<usize>) {
        self.sweep_states();
        self.copy_as(offset, source, range, ByteState::clone);
    }

    /// Copies as [`Self::copy_from`] does, for a kernel that reads through `reader` and writes through `writer`.
    pub(crate) fn copy_in_kernel(
        &mut self,
        offset: usize,
        source: &Memory,
        range: Range<usize>,
        [reader, writer]: &[KernelArgument; 2],
    ) {
        self.copy_as(offset, source, range, |state| {
            state.shares.iter().for_each(|(origin, _)| origin.note_reader(|| reader.clone()));
            ByteState::new(state.shares.clone(), Some(writer))
        });
    }

    fn copy_as(
        &mut self,
        offset: usize,
        source: &Memory,
        range: Range<usize>,
        carry: impl Fn(&ByteState) -> ByteState,
    ) {
        self.expect_writes(range.len());
        let target = offset..offset + range.len();
        source.read(range.start, &mut self.storage[target.clone()]);
        self.define(target);
        let mut latest = None;
        for (run, id) in source.undefined_runs(range.clone()) {
            let carried = match latest {
                Some((known, carried)) if known == id => carried,
                _ => self.add_state(carry(source.state(id))),
            };
            latest = Some((id, carried));
            self.set_state(offset + run.start - range.start..offset + run.end - range.start, carried);
        }
    }

    /// Copies within this allocation. The ranges may overlap, and undefined bits stay undefined.
    pub fn copy_within(&mut self, range: Range<usize>, offset: usize) {
        self.expect_writes(range.len());
        self.storage.copy_within(range.clone(), offset);
        if !self.marks.is_empty() {
            let aside = self.runs_aside(range.clone());
            self.marks.copy_within(range.clone(), offset);
            self.defined_to = self.defined_to.min(offset);
            for (run, id) in aside {
                self.set_state(offset + run.start - range.start..offset + run.end - range.start, id);
            }
        }
    }

    /// Counts bytes as initialised, as when the host could have written them in place.
    pub fn define(&mut self, range: Range<usize>) {
        self.is_untouched = false;
        if range.len() == self.size() {
            (self.marks, self.defined_to) = (Storage::default(), range.end);
            self.states = None;
        } else if !self.marks.is_empty() {
            self.marks[range].fill(DEFINED);
        }
    }

    /// Counts bytes as never written, as after a migration that leaves the contents undefined. The memory must have
    /// been given a name.
    pub fn forget(&mut self, range: Range<usize>) {
        self.set_marks(range, FRESH);
    }

    /// Whether [`Self::settle`] has anything to do.
    #[inline(always)]
    pub(crate) fn is_unsettled(&self) -> bool {
        self.marks.get(self.defined_to) == Some(&DEFINED)
    }

    /// Moves `defined_to` up past the bytes that have been written, so that later accesses can skip their marks.
    #[inline(always)]
    pub(crate) fn settle(&mut self) {
        if self.is_unsettled() {
            self.pass_defined();
        }
    }

    fn pass_defined(&mut self) {
        const WORD: [u8; 32] = [DEFINED; 32];
        let rest = self.marks.get(self.defined_to..).unwrap_or_default();
        let whole = rest.chunks_exact(WORD.len()).take_while(|word| **word == WORD).count() * WORD.len();
        self.defined_to += whole + rest[whole..].iter().take_while(|&&mark| mark == DEFINED).count();
    }

    /// Frees the marks if every byte is initialised, and otherwise the states that are no longer needed.
    pub(crate) fn compact(&mut self) {
        self.settle();
        if self.is_initialised() && !self.marks.is_empty() {
            self.define(0..self.size());
        } else if self.states.is_some() {
            self.sweep_states();
        }
    }

    /// Whether every byte is known to be initialised. It may stay false until the launch that writes the last byte has
    /// ended.
    #[inline]
    pub fn is_initialised(&self) -> bool {
        self.defined_to == self.size()
    }

    /// Whether every byte before this offset is known to be initialised.
    #[inline]
    pub(crate) fn is_defined_below(&self, end: usize) -> bool {
        end <= self.defined_to
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.storage
    }

    /// Returns the marks of a range, or an empty slice if all of the range is known to be initialised.
    #[inline]
    pub(crate) fn doubtful_marks(&self, range: Range<usize>) -> &[u8] {
        if range.end <= self.defined_to { &[] } else { &self.marks[range] }
    }

    /// Returns the data, and the marks unless every byte is initialised. The caller may only set marks to `DEFINED`.
    #[inline]
    pub fn parts_mut(&mut self) -> (&mut [u8], Option<&mut [u8]>) {
        let doubtful = !self.is_initialised();
        (&mut self.storage, doubtful.then_some(&mut self.marks[..]))
    }

    /// Counts bytes as initialised, and returns them for the caller to write.
    #[inline]
    pub(crate) fn overwrite(&mut self, range: Range<usize>) -> &mut [u8] {
        if !self.is_defined_below(range.end) {
            self.marks[range.clone()].fill(DEFINED);
        }
        &mut self.storage[range]
    }

    /// Returns the origin of the bytes that were never written, if there can be any.
    pub(crate) fn own_origin(&self) -> Option<&UninitOrigin> {
        self.unwritten.shares.first().map(|(origin, _)| origin)
    }

    /// Returns all the marks, so that some from this offset on can be set to anything but [`ASIDE`].
    #[inline(always)]
    pub(crate) fn marks_from(&mut self, offset: usize) -> &mut [u8] {
        if self.marks.is_empty() {
            self.restore_marks();
        }
        self.defined_to = self.defined_to.min(offset);
        &mut self.marks
    }

    #[cold]
    fn restore_marks(&mut self) {
        self.marks = vec![DEFINED; self.size()].into();
    }

    #[inline]
    fn set_marks(&mut self, range: Range<usize>, mark: u8) {
        self.marks_from(range.start)[range].fill(mark);
    }
}
