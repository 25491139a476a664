//! The check for undefined values, which follows each undefined bit until something depends on it.
//!
//! # The problem
//!
//! A new buffer, local memory or a variable holds whatever was there before, which on many devices happens to be zero.
//! An operation outside its [domain](super::domain), such as an integer division by zero, gives whatever the device
//! likes. Having such a value is not yet a mistake: correct kernels copy structs with padding, pack bits into fresh
//! memory, and divide on both sides of a `select`. It is a mistake only when the value changes what the program does.
//!
//! # The method
//!
//! In memory, each byte has a [mark](crate::memory). In a register, each lane has an [`UninitMask`]. Both say which
//! bits are undefined, and lead to the [`UninitOrigin`] of each. Loads, stores and copies carry the state along in
//! silence. For arithmetic, [`Propagation`](super::propagation::Propagation) says which bits of the result are affected:
//! `x & 15` depends only on the lowest four bits of `x`. The first operation that does more than copy is noted in the
//! origin. A value that is made from several undefined ones is a *mixture*, and keeps all their origins, so that one
//! mistake cannot hide another.
//!
//! A defect is reported at two points. One is when the value decides something, such as a branch or an address;
//! [`Use`](crate::defect::Use) lists those. The other is when the host is given bits that were *computed* from
//! uninitialised data, that come from an unspecified result, or that were stored from a variable which was never set,
//! and cannot be padding. In a register that is wholly defined, as nearly all are, the check costs one test for the
//! whole batch.
//!
//! # What it misses
//!
//! - Other uninitialised bytes that reach the host after being only copied are not reported, since they may be padding.
//! - Each argument of an operation is judged alone. So `x ^ x` is as undefined as `x`, and a program that sets bits
//!   with `x ^ ((x ^ bits) & mask)` is reported wrongly.
//! - Bytes that the host lends, or could have written in place, count as initialised.
//! - After [`MAX_MIXTURES`] different mixtures in one launch, a further one keeps only one of its origins.

use std::ops::RangeInclusive;
use std::sync::Arc;

use clrig_compiler::ir::Module;
use clrig_compiler::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::origin::{RootId, SourceSpan, Stage, UninitOrigin};

/// The most mixtures that one worker tells apart, which bounds the memory that they take.
const MAX_MIXTURES: usize = 1 << 16;
/// In a mixture of this many origins, one allocation stands for all that play the same part in the program. A total
/// that takes in a new buffer in each launch would otherwise gather origins without end.
const CROWDED: usize = 8;
/// The most origins that are looked through to spare a batch the work for each run of its lanes.
const MOST_LOOKED_THROUGH: usize = 64;
/// The bit of [`UninitMask::origins`] that marks a mixture.
const MIXED: u32 = 1 << 31;

/// The bits of one lane of a register, and which of them are undefined.
pub(crate) type LaneValue = (u64, UninitMask);

/// The position of an origin in [`UninitOrigins`].
pub(crate) type OriginId = u32;

/// Some origins, each with the bits that it leaves undefined.
pub(crate) type Shares = SmallVec<[(OriginId, u64); 4]>;

/// Says what is undefined in one lane of a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct UninitMask {
    /// The undefined bits.
    pub bits: u64,
    /// An [`OriginId`], or the position of a mixture together with [`MIXED`]. It is zero if no bit is undefined.
    pub origins: u32,
}

impl UninitMask {
    pub const CLEAN: Self = Self { bits: 0, origins: 0 };

    #[inline(always)]
    pub fn is_clean(self) -> bool {
        self.bits == 0
    }

    fn mixture(self) -> Option<usize> {
        (self.origins & MIXED != 0).then_some((self.origins ^ MIXED) as usize)
    }
}

#[derive(Debug)]
struct Entry {
    origin: UninitOrigin,
    /// The first entry that has the same root.
    root: OriginId,
    /// If the value has only been copied, the latest computation on it and the origin which that gave. This saves a
    /// look-up for each lane.
    last_computed: Option<(Span, OriginId)>,
}

/// The origins to which one worker's masks refer.
#[derive(Debug, Default)]
pub(crate) struct UninitOrigins {
    entries: Vec<Entry>,
    known: FxHashMap<UninitOrigin, OriginId>,
    roots: FxHashMap<RootId, OriginId>,
    /// The shares of each mixture. A share of all ones stands for every undefined bit of the value.
    mixtures: Vec<Shares>,
    known_mixtures: FxHashMap<Shares, u32>,
    /// What [`Self::merge`] has made of pairs of [`UninitMask::origins`].
    unions: FxHashMap<(u32, u32), u32>,
    /// Whether any origin is [harmless](UninitOrigin::is_harmless).
    pub has_harmless: bool,
}

impl UninitOrigins {
    pub fn get(&self, id: OriginId) -> &UninitOrigin {
        &self.entries[id as usize].origin
    }

    /// Returns a number that is equal for the origins that have one root.
    pub fn root(&self, id: OriginId) -> OriginId {
        self.entries[id as usize].root
    }

    /// Returns some origin that has this root, if the worker has met one.
    pub fn find(&self, root: RootId) -> Option<OriginId> {
        self.roots.get(&root).copied()
    }

    /// Lists an origin for each operation that has given an unspecified result.
    pub fn operations(&self) -> impl Iterator<Item = &UninitOrigin> {
        self.entries.iter().map(|entry| &entry.origin).filter(|origin| origin.operation().is_some())
    }

    pub fn add(&mut self, origin: &UninitOrigin) -> OriginId {
        self.known.get(origin).copied().unwrap_or_else(|| {
            let id = self.entries.len() as OriginId;
            let root = *self.roots.entry(origin.root_id()).or_insert(id);
            self.entries.push(Entry { origin: origin.clone(), root, last_computed: None });
            self.known.insert(origin.clone(), id);
            self.has_harmless |= origin.is_harmless();
            id
        })
    }

    /// Lists the origins of a value, each with its undefined bits.
    pub fn shares(&self, mask: UninitMask) -> Shares {
        match mask.mixture() {
            Some(mixture) => self.mixtures[mixture].iter().map(|&(id, bits)| (id, bits & mask.bits)).collect(),
            None => (!mask.is_clean()).then_some((mask.origins, mask.bits)).into_iter().collect(),
        }
    }

    /// Returns a mask without the bits that have the same root as an origin. It gives nothing for a mask that names no
    /// origin, as that of a register which is out of use may.
    pub fn without(&mut self, mask: UninitMask, origin: OriginId) -> Option<UninitMask> {
        let is_known =
            mask.mixture().map_or((mask.origins as usize) < self.entries.len(), |at| at < self.mixtures.len());
        let mut shares = is_known.then(|| self.shares(mask))?;
        shares.retain(|&mut (id, _)| self.root(id) != self.root(origin));
        Some(self.mix(shares))
    }

    /// Returns the mask of a value that has these shares of undefined bits.
    pub fn mix(&mut self, shares: Shares) -> UninitMask {
        let mut merged = Shares::new();
        for (id, bits) in shares.into_iter().filter(|&(_, bits)| bits != 0) {
            let is_crowded = merged.len() >= CROWDED;
            let stands_for = |known: OriginId| {
                self.are_alike(known, id)
                    || is_crowded
                        && self.is_computed(known) == self.is_computed(id)
                        && self.get(known).plays_same_part(self.get(id))
            };
            match merged.iter_mut().find(|(known, _)| stands_for(*known)) {
                Some((_, known_bits)) => *known_bits |= bits,
                None => merged.push((id, bits)),
            }
        }
        let bits = merged.iter().fold(0, |all, (_, bits)| all | bits);
        let origins = match merged[..] {
            [] => 0,
            [(only, _)] => only,
            _ => {
                merged.iter_mut().filter(|share| share.1 == bits).for_each(|share| share.1 = u64::MAX);
                merged.sort_unstable();
                self.add_mixture(merged)
            }
        };
        UninitMask { bits, origins }
    }

    fn add_mixture(&mut self, shares: Shares) -> u32 {
        if let Some(&known) = self.known_mixtures.get(&shares) {
            return known;
        }
        if self.mixtures.len() == MAX_MIXTURES {
            // The origin that is reported in the most places is kept, so that the run fails wherever it would have.
            let reach =
                |origin: &UninitOrigin| (!origin.is_harmless(), origin.operation().is_some(), origin.stage as u8);
            return shares.iter().map(|&(id, _)| id).max_by_key(|&id| reach(self.get(id))).unwrap_or(0);
        }
        let origins = self.mixtures.len() as u32 | MIXED;
        self.mixtures.push(shares.clone());
        self.known_mixtures.insert(shares, origins);
        origins
    }

    fn is_computed(&self, id: OriginId) -> bool {
        self.get(id).stage == Stage::Computed
    }

    /// Whether each of these [`UninitMask::origins`] is one origin that is not harmless, and that no further computing
    /// changes. It answers no for a range that is too long to look through.
    pub fn are_spent(&self, origins: RangeInclusive<u32>) -> bool {
        let is_spent = |Entry { origin, .. }: &Entry| origin.stage == Stage::Computed && !origin.is_harmless();
        let entries = self.entries.get(*origins.start() as usize..=*origins.end() as usize);
        entries.is_some_and(|entries| entries.len() <= MOST_LOOKED_THROUGH && entries.iter().all(is_spent))
    }

    /// Whether a value is what every device in use gives: it is defined, or all its origins are harmless.
    pub fn is_reliable(&self, mask: UninitMask) -> bool {
        mask.is_clean() || self.has_harmless && self.shares(mask).iter().all(|&(id, _)| self.get(id).is_harmless())
    }

    /// Whether two origins would be reported in the same places, as one finding.
    fn are_alike(&self, first: OriginId, second: OriginId) -> bool {
        first == second || self.root(first) == self.root(second) && self.get(first).stage == self.get(second).stage
    }

    /// Returns the mask of a value that is made from the `sources`. `reach` is given the position of a source and some
    /// of its undefined bits, and returns the bits of the value that depend on those.
    #[inline]
    pub fn derive(&mut self, sources: &[UninitMask], reach: impl Fn(usize, u64) -> u64) -> UninitMask {
        let mut result = UninitMask::CLEAN;
        for (index, source) in sources.iter().enumerate().filter(|(_, source)| !source.is_clean()) {
            let bits @ 1.. = reach(index, source.bits) else { continue };
            if source.mixture().is_some() || !result.is_clean() && !self.are_alike(result.origins, source.origins) {
                return self.derive_mixture(sources, &reach);
            }
            let origins = if result.is_clean() { source.origins } else { result.origins };
            result = UninitMask { bits: result.bits | bits, origins };
        }
        result
    }

    fn derive_mixture(&mut self, sources: &[UninitMask], reach: &dyn Fn(usize, u64) -> u64) -> UninitMask {
        let mut shares = Shares::new();
        for (index, &source) in sources.iter().enumerate() {
            shares.extend(self.shares(source).into_iter().map(|(id, bits)| (id, reach(index, bits))));
        }
        self.mix(shares)
    }

    /// Does as [`Self::derive`] does for a value whose `bits` each depend on all of the sources. That is the rule of all
    /// floating-point arithmetic, and its results are worth keeping.
    #[inline]
    pub fn merge(&mut self, sources: &[UninitMask], bits: u64) -> UninitMask {
        let mut result = UninitMask::CLEAN;
        for &source in sources.iter().filter(|source| !source.is_clean()) {
            let known = if result.is_clean() { source } else { result };
            let is_plain = known.origins == source.origins && source.mixture().is_none();
            result = UninitMask { bits, origins: if is_plain { source.origins } else { self.union(known, source) } };
        }
        result
    }

    fn union(&mut self, first: UninitMask, second: UninitMask) -> u32 {
        let key = (first.origins, second.origins);
        self.unions.get(&key).copied().unwrap_or_else(|| {
            let whole = |mask| UninitMask { bits: u64::MAX, ..mask };
            let union = self.derive(&[whole(first), whole(second)], |_, _| u64::MAX).origins;
            if self.unions.len() == MAX_MIXTURES {
                self.unions.clear();
            }
            self.unions.insert(key, union);
            union
        })
    }

    /// Returns the mask of `whole` once `part` is put into it. `place` moves the part's bits to where they go.
    #[inline]
    pub fn insert(&mut self, whole: UninitMask, part: UninitMask, place: impl Fn(u64) -> u64) -> UninitMask {
        self.derive(&[whole, part], |index, bits| if index == 0 { bits } else { place(bits) })
    }

    /// Returns the mask that a value has once something at this span has computed with it.
    pub fn computed(&mut self, mask: UninitMask, module: &Arc<Module>, span: Span) -> UninitMask {
        match mask.mixture() {
            _ if mask.is_clean() => mask,
            None => UninitMask { origins: self.computed_origin(mask.origins, module, span), ..mask },
            Some(mixture) if self.mixtures[mixture].iter().all(|&(id, _)| self.is_computed(id)) => mask,
            Some(_) => {
                let mut shares = self.shares(mask);
                shares.iter_mut().for_each(|(id, _)| *id = self.computed_origin(*id, module, span));
                self.mix(shares)
            }
        }
    }

    fn computed_origin(&mut self, id: OriginId, module: &Arc<Module>, span: Span) -> OriginId {
        let Entry { origin, last_computed, .. } = &self.entries[id as usize];
        match *last_computed {
            _ if origin.stage == Stage::Computed => id,
            Some((known, computed)) if known == span => computed,
            _ => {
                let result_at = Some(SourceSpan::new(module, span));
                let origin = UninitOrigin { stage: Stage::Computed, result_at, ..origin.clone() };
                let computed = self.add(&origin);
                self.entries[id as usize].last_computed = Some((span, computed));
                computed
            }
        }
    }
}
