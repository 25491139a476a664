//! What is undefined about the bytes that hold undefined values.
//!
//! An allocation has few different *states*, such as "the high four bits come from this origin", however many bytes it
//! has. They are numbered, and a byte's mark is the number of its state. The few states whose numbers are too large for
//! a mark are kept in a sparse side table.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{DEFINED, FRESH, Memory, POISON};
use crate::origin::{KernelArgument, UninitOrigin};

/// The mark of a byte whose state is in the side table.
pub(crate) const ASIDE: u8 = u8::MAX;
/// The number of the first state in [`States::list`].
const FIRST_LISTED: StateId = 2;
/// The bytes that one entry of the side table covers.
const PAGE: usize = 64;
/// The fewest states at which those that no byte has any more are dropped.
const SWEPT_FROM: usize = 200;

/// The number of a state. [`FRESH`] and [`DEFINED`] are the first two.
pub(crate) type StateId = u32;

/// What is undefined in a byte.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ByteState {
    /// Each origin, with the bits that it leaves undefined.
    pub shares: SmallVec<[(UninitOrigin, u8); 1]>,
    /// The kernel that stored the byte, if a finding could need to name it.
    pub writer: Option<KernelArgument>,
}

impl ByteState {
    /// Makes the state of a byte that this kernel stores.
    pub fn new(shares: SmallVec<[(UninitOrigin, u8); 1]>, writer: Option<&KernelArgument>) -> Self {
        let writer = writer.filter(|_| shares.iter().any(|(origin, _)| origin.result_at.is_some())).cloned();
        Self { shares, writer }
    }
}

/// The state of a byte that was never written where it came from, and has since been at most copied.
pub struct Unwritten {
    origin: UninitOrigin,
    is_fresh: bool,
}

impl Unwritten {
    fn of(state: &ByteState, is_fresh: bool) -> Option<Self> {
        let [(origin, u8::MAX)] = &state.shares[..] else { return None };
        origin.result_at.is_none().then(|| Self { origin: origin.clone(), is_fresh })
    }

    /// Returns what a kernel reads from a byte that is in this state and holds this value.
    #[inline]
    pub fn reads_as(&self, held: u8) -> u8 {
        if self.is_fresh { POISON } else { held }
    }
}

/// The states of the bytes into which undefined values have been stored.
#[derive(Clone, Debug, Default)]
pub(super) struct States {
    pub list: Vec<ByteState>,
    known: FxHashMap<ByteState, StateId>,
    /// The side table, by page. An entry means something only while its byte's mark is [`ASIDE`].
    aside: FxHashMap<usize, Box<[StateId; PAGE]>>,
    /// How many states the latest sweep kept.
    kept: usize,
}

impl States {
    fn id_at(&self, offset: usize, mark: u8) -> StateId {
        if mark == ASIDE { self.aside[&(offset / PAGE)][offset % PAGE] } else { mark.into() }
    }
}

impl Memory {
    /// Returns the state with this number, which must not be [`DEFINED`].
    pub(crate) fn state(&self, id: StateId) -> &ByteState {
        match (&self.states, id.checked_sub(FIRST_LISTED)) {
            (Some(states), Some(position)) => &states.list[position as usize],
            _ => &self.unwritten,
        }
    }

    /// Returns the state of the bytes whose mark is [`FRESH`].
    pub fn fresh_state(&self) -> Option<Unwritten> {
        Unwritten::of(&self.unwritten, true)
    }

    /// Lists the states of the marks after [`DEFINED`]. It gives nothing for one that is not [`Unwritten`], or whose
    /// origin would have to note its first reader.
    pub fn listed_states(&self) -> impl Iterator<Item = Option<Unwritten>> {
        let listed =
            self.states.iter().flat_map(|states| &states.list).take((ASIDE as StateId - FIRST_LISTED) as usize);
        listed.map(|state| Unwritten::of(state, false).filter(|state| !state.origin.awaits_reader()))
    }

    /// Returns the number of the state that a byte has once a kernel has copied it here as padding.
    pub fn add_copied(&mut self, state: &Unwritten) -> StateId {
        self.add_state(super::unwritten(state.origin.in_global_memory(None)))
    }

    /// Returns the number of a state in this allocation.
    pub(crate) fn add_state(&mut self, state: ByteState) -> StateId {
        let States { list, known, .. } = &mut **self.states.get_or_insert_default();
        *known.entry(state).or_insert_with_key(|state| {
            list.push(state.clone());
            FIRST_LISTED + list.len() as StateId - 1
        })
    }

    /// Gives some bytes the state with this number.
    #[inline]
    pub fn set_state(&mut self, range: Range<usize>, id: StateId) {
        let mark = u8::try_from(id).unwrap_or(ASIDE);
        if mark == ASIDE {
            let aside = &mut self.states.get_or_insert_default().aside;
            for offset in range.clone() {
                aside.entry(offset / PAGE).or_insert_with(|| Box::new([0; PAGE]))[offset % PAGE] = id;
            }
        }
        self.set_marks(range, mark);
    }

    /// Lists the bytes of a range that are not wholly defined, as runs that have one state each.
    pub(crate) fn undefined_runs(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, StateId)> {
        let mut end = range.start;
        self.doubtful_marks(range).chunk_by(|&first, &second| first == second && first != ASIDE).filter_map(
            move |run| {
                let start = end;
                end += run.len();
                let id = self.states.as_ref().map_or(run[0].into(), |states| states.id_at(start, run[0]));
                (run[0] != DEFINED).then_some((start..end, id))
            },
        )
    }

    /// Lists the runs of a range whose states are in the side table.
    pub(super) fn runs_aside(&self, range: Range<usize>) -> Vec<(Range<usize>, StateId)> {
        let has_any = self.states.as_ref().is_some_and(|states| !states.aside.is_empty());
        let runs = self.undefined_runs(if has_any { range } else { 0..0 });
        runs.filter(|&(_, id)| id >= ASIDE.into()).collect()
    }

    pub(super) fn hash_states(&self, mut hasher: &mut dyn Hasher) {
        hasher.write(self.doubtful_marks(0..self.size()));
        self.runs_aside(0..self.size()).hash(&mut hasher);
    }

    /// Drops the states that no byte has any more, once there are enough of them to pay for a pass over the marks. A
    /// buffer that lives long would otherwise keep a state for each buffer that was ever copied into it.
    pub(super) fn sweep_states(&mut self) {
        let least = SWEPT_FROM.max(self.size() / 4096);
        let Some(old) = self.states.take_if(|states| states.list.len() >= least.max(2 * states.kept)) else { return };
        let mut renumbered = vec![None; old.list.len()];
        for offset in 0..self.marks.len() {
            let mark = self.marks[offset];
            if mark != FRESH && mark != DEFINED {
                let position = (old.id_at(offset, mark) - FIRST_LISTED) as usize;
                let id = *renumbered[position].get_or_insert_with(|| self.add_state(old.list[position].clone()));
                self.set_state(offset..offset + 1, id);
            }
        }
        if let Some(states) = &mut self.states {
            states.kept = states.list.len();
        }
    }
}
