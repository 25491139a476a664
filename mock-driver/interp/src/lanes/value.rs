//! The numbers that a register holds in the lanes of a batch.

use std::ops::Range;

use super::mask::BLOCK;
use super::{Affine, Mask, Shape, Word, vectorise};

/// The lanes start at a multiple of this many bytes, so that no vector load straddles two cache lines.
const ALIGNMENT: usize = 64;

/// How much is known of a value without looking at each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Uniform,
    Affine,
    Listed,
}

/// A number for each lane. It is *uniform* if one number serves all lanes, *affine* if a formula gives each, and
/// otherwise *listed*. A uniform or affine value can be *spread*, which writes out its lanes for a loop to read. Lanes
/// that nothing will read may hold anything.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    /// The words of the lanes, which are allocated when they are first needed.
    storage: Box<[u64]>,
    /// The formula of an affine value. Its base is also the number of a uniform one.
    affine: Affine,
    /// How many words of `storage` are skipped so that the first lane is aligned.
    skipped: u8,
    lanes: u16,
    form: Form,
    /// Whether `storage` holds every lane, as it must if the value is listed.
    spread: bool,
    wide: bool,
}

impl Value {
    /// Makes a uniform zero, which allocates nothing yet.
    pub fn new(lanes: usize) -> Self {
        let (storage, affine) = Default::default();
        Self { storage, affine, skipped: 0, lanes: lanes as u16, form: Form::Uniform, spread: false, wide: false }
    }

    #[inline(always)]
    pub fn uniform(&self) -> Option<u64> {
        (self.form == Form::Uniform).then_some(self.affine.base)
    }

    /// Returns the one number that the running lanes hold, if that is known without looking at each.
    #[inline(always)]
    pub fn uniform_in(&self, mask: &Mask) -> Option<u64> {
        self.uniform().or_else(|| (mask.count() == 1).then(|| self.get(mask.first())))
    }

    /// Returns the formula of a value that is affine.
    #[inline(always)]
    pub fn affine(&self) -> Option<&Affine> {
        (self.form == Form::Affine).then_some(&self.affine)
    }

    /// Returns the formula of a uniform or affine value, in a batch of this shape.
    #[inline(always)]
    pub fn rule(&self, shape: Shape) -> Affine {
        Affine { base: self.affine.base, slopes: self.affine().map_or([0; 4], |affine| affine.slopes), shape }
    }

    #[inline(always)]
    pub fn is_listed(&self) -> bool {
        self.form == Form::Listed
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.uniform() == Some(0)
    }

    /// Whether the lanes have 64 bits rather than 32. This means nothing for a uniform value.
    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.wide
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> u64 {
        match (self.form, self.spread, self.wide) {
            (Form::Uniform, ..) => self.affine.base,
            (_, true, true) => self.words::<u64>()[lane],
            (_, true, false) => self.words::<u32>()[lane].into(),
            (_, false, true) => self.affine.at(lane),
            (_, false, false) => (self.affine.at(lane) as u32).into(),
        }
    }

    /// Sets one lane of a listed value.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, bits: u64) {
        if self.wide {
            self.words_mut::<u64>()[lane] = bits;
        } else {
            self.words_mut::<u32>()[lane] = bits as u32;
        }
    }

    #[inline(always)]
    pub fn set_uniform(&mut self, bits: u64) {
        (self.affine.base, self.form, self.spread) = (bits, Form::Uniform, false);
    }

    /// Sets the value to a formula, which must cover the whole batch.
    #[inline(always)]
    pub fn set_affine(&mut self, affine: Affine, wide: bool) {
        let form = if affine.is_constant() { Form::Uniform } else { Form::Affine };
        (self.affine, self.form, self.spread, self.wide) = (affine, form, false, wide);
    }

    /// Returns the lanes. The value must be listed or have been [spread](Self::spread).
    #[inline(always)]
    pub fn words<W: Word>(&self) -> &[W] {
        bytemuck::must_cast_slice(&self.storage[self.skipped.into()..])
    }

    /// Returns the lanes of a listed value.
    #[inline(always)]
    pub fn words_mut<W: Word>(&mut self) -> &mut [W] {
        bytemuck::must_cast_slice_mut(&mut self.storage[self.skipped.into()..])
    }

    /// Makes the value listed, with anything in its lanes.
    #[inline(always)]
    pub fn start(&mut self, wide: bool) {
        if self.storage.is_empty() {
            self.allocate();
        }
        (self.form, self.spread, self.wide) = (Form::Listed, true, wide);
    }

    /// Does as [`Self::start`] does, and returns the lanes to write.
    #[inline(always)]
    pub fn overwrite<W: Word>(&mut self) -> &mut [W] {
        self.start(W::WIDE);
        self.words_mut()
    }

    #[cold]
    fn allocate(&mut self) {
        self.storage = vec![0; usize::from(self.lanes).next_multiple_of(BLOCK) + ALIGNMENT / 8].into();
        self.skipped = (self.storage.as_ptr().addr().wrapping_neg() % ALIGNMENT / 8) as u8;
    }

    /// Writes out the lanes at this width if they are not there yet, so that [`Self::words`] can be read.
    #[inline(always)]
    pub fn spread(&mut self, wide: bool) {
        if self.form != Form::Listed && !(self.spread && self.wide == wide) {
            if wide { self.write_out::<u64>() } else { self.write_out::<u32>() }
        }
    }

    /// Spreads the value if it is affine, and leaves a uniform value as it is.
    #[inline(always)]
    pub fn list_rule(&mut self) -> &Self {
        if self.form == Form::Affine {
            self.spread(self.wide);
        }
        self
    }

    #[inline(never)]
    fn write_out<W: Word>(&mut self) {
        let (form, lanes, affine) = (self.form, usize::from(self.lanes), self.affine);
        let words = &mut self.overwrite::<W>()[..lanes];
        if form == Form::Uniform {
            vectorise!(words.fill(W::of(affine.base)));
        } else {
            vectorise!(write_rule(words, affine.merged()));
        }
        self.form = form;
    }

    /// Makes the value listed, with each lane as it was.
    #[inline]
    pub fn vary(&mut self, wide: bool) {
        self.spread(wide);
        (self.form, self.wide) = (Form::Listed, wide);
    }

    /// Takes over all lanes of another value, which is left with anything.
    #[inline(always)]
    pub fn take(&mut self, source: &mut Value) {
        match source.form {
            Form::Uniform => self.set_uniform(source.affine.base),
            Form::Affine => self.set_affine(source.affine, source.wide),
            Form::Listed => {
                std::mem::swap(&mut self.storage, &mut source.storage);
                std::mem::swap(&mut self.skipped, &mut source.skipped);
                (self.form, self.spread, self.wide) = (Form::Listed, true, source.wide);
                source.set_uniform(0);
            }
        }
    }

    /// Copies the running lanes of another value. The other lanes may become anything.
    #[inline(always)]
    pub fn copy_from(&mut self, source: &Value, mask: &Mask) {
        match (source.uniform_in(mask), source.form, source.wide) {
            (Some(bits), ..) => self.set_uniform(bits),
            (None, Form::Affine, wide) => self.set_affine(source.affine, wide),
            (None, _, true) => self.overwrite::<u64>()[mask.range()].copy_from_slice(&source.words()[mask.range()]),
            (None, _, false) => self.overwrite::<u32>()[mask.range()].copy_from_slice(&source.words()[mask.range()]),
        }
    }

    /// Copies the running lanes of another value, and keeps the other lanes as they are.
    #[inline(always)]
    pub fn blend(&mut self, source: &mut Value, mask: &Mask, wide: bool) {
        if self.form != Form::Uniform || source.uniform() != self.uniform() {
            if wide { self.blend_words::<u64>(source, mask) } else { self.blend_words::<u32>(source, mask) }
        }
    }

    #[inline(never)]
    fn blend_words<W: Word>(&mut self, source: &mut Value, mask: &Mask) {
        self.vary(W::WIDE);
        let (words, flags) = (&mut self.words_mut::<W>()[mask.range()], mask.flags());
        let choose = |old: W, new: W, flag: i8| W::of(old.bits() ^ (old.bits() ^ new.bits()) & i64::from(flag) as u64);
        if let Some(new) = source.uniform_in(mask).map(W::of) {
            return vectorise!({
                for lane in 0..flags.len() {
                    words[lane] = choose(words[lane], new, flags[lane]);
                }
            });
        }
        source.spread(W::WIDE);
        let new = &source.words::<W>()[mask.range()];
        if mask.is_dense() {
            return words.copy_from_slice(new);
        }
        vectorise!({
            for (word, (&new, &flag)) in words.iter_mut().zip(new.iter().zip(flags)) {
                *word = choose(*word, new, flag);
            }
        });
    }

    /// Whether the bits of any running lane pass a test. A value that varies must be spread.
    #[inline(always)]
    pub fn any(&self, mask: &Mask, test: impl Fn(u64) -> bool + Copy) -> bool {
        #[inline(never)]
        fn scan<W: Word>(words: &[W], flags: &[i8], test: impl Fn(u64) -> bool) -> bool {
            vectorise!({
                let mut found = W::of(0);
                for (word, &flag) in words.iter().zip(flags) {
                    found = W::of(found.bits() | u64::from(test(word.bits())) & i64::from(flag) as u64);
                }
                found.bits() != 0
            })
        }
        match (self.uniform(), self.wide) {
            (Some(bits), _) => test(bits),
            (None, true) => scan(&self.words::<u64>()[mask.range()], mask.flags(), test),
            (None, false) => scan(&self.words::<u32>()[mask.range()], mask.flags(), test),
        }
    }

    /// Whether the bits of this value and of another pass a test together, in any running lane. A value that varies
    /// must be spread.
    #[inline(never)]
    pub fn any_with<W: Word>(&self, other: &Self, mask: &Mask, test: impl Fn(W, W) -> bool + Copy) -> bool {
        let (range, flags) = (mask.range(), mask.flags());
        let fold = |found: W, passes: bool, flag: i8| W::of(found.bits() | u64::from(passes) & i64::from(flag) as u64);
        let with_one = |words: &[W], test: &dyn Fn(W) -> bool| {
            words.iter().zip(flags).any(|(&word, &flag)| flag != 0 && test(word))
        };
        let found = match (self.uniform().map(W::of), other.uniform().map(W::of)) {
            (Some(first), Some(second)) => return test(first, second),
            (Some(first), None) if !self.is_spread::<W>() => {
                return with_one(&other.words()[range], &|second| test(first, second));
            }
            (None, Some(second)) if !other.is_spread::<W>() => {
                return with_one(&self.words()[range], &|first| test(first, second));
            }
            _ => {
                let (firsts, seconds) = (&self.words::<W>()[range.clone()], &other.words::<W>()[range]);
                vectorise!({
                    let mut found = W::of(0);
                    for ((&first, &second), &flag) in firsts.iter().zip(seconds).zip(flags) {
                        found = fold(found, test(first, second), flag);
                    }
                    found
                })
            }
        };
        found.bits() != 0
    }

    /// Returns the first lane of a range that differs from the range's first, or else the range's end. A value that
    /// varies must be spread.
    #[inline(always)]
    pub fn end_of_run(&self, lanes: Range<usize>) -> usize {
        #[inline(never)]
        fn length<W: Word>(words: &[W]) -> usize {
            let first = words[0];
            let rest = |from: usize| from + words[from..].iter().take_while(|&&word| word == first).count();
            if words.get(1) != Some(&first) {
                return 1;
            }
            rest(vectorise!({
                let mut alike = 0;
                for block in words.as_chunks::<BLOCK>().0 {
                    if block.iter().fold(0, |differences, word| differences | word.bits() ^ first.bits()) != 0 {
                        break;
                    }
                    alike += BLOCK;
                }
                alike
            }))
        }
        match (self.form, self.wide) {
            (Form::Uniform, _) => lanes.end,
            (_, true) => lanes.start + length(&self.words::<u64>()[lanes]),
            (_, false) => lanes.start + length(&self.words::<u32>()[lanes]),
        }
    }

    /// Sets some lanes, and keeps the others as they are.
    #[inline]
    pub fn fill<W: Word>(&mut self, lanes: Range<usize>, word: W) {
        if self.uniform() != Some(word.bits()) {
            self.vary(W::WIDE);
            let words = &mut self.words_mut::<W>()[lanes];
            if let [only] = words { *only = word } else { vectorise!(words.fill(word)) }
        }
    }

    /// Whether the lanes are written out as words of this type.
    fn is_spread<W: Word>(&self) -> bool {
        self.spread && self.wide == W::WIDE
    }
}

/// Writes out a formula. After the first row, each further dimension is made from shifted copies of all that is written
/// so far.
#[inline(always)]
fn write_rule<W: Word>(words: &mut [W], affine: Affine) {
    let (mut next, step, mut written) = (W::of(affine.base), affine.step(), affine.width());
    for word in &mut words[..written] {
        (*word, next) = (next, W::of(next.bits().wrapping_add(step)));
    }
    for axis in 1..4 {
        let (slope, whole) = (i64::from(affine.slopes[axis]), written * usize::from(affine.shape[axis]));
        let mut copies = 1;
        while written < whole {
            let (done, rest) = words[..whole].split_at_mut(written);
            for (word, earlier) in rest.iter_mut().zip(&*done) {
                *word = W::of(earlier.bits().wrapping_add_signed(slope * copies));
            }
            (written, copies) = (whole.min(written * 2), copies * 2);
        }
    }
}
