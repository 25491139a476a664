//! What a register holds in every lane.

use bytemuck::Pod;

use super::{Mask, vectorised};

/// How a lane is stored: types of up to 32 bits are zero-extended to `u32`.
pub(crate) trait Word: Pod + Eq {
    const WIDE: bool = size_of::<Self>() == 8;

    /// The low bits.
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

impl Word for u32 {
    #[inline(always)]
    fn of(bits: u64) -> Self {
        bits as u32
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.into()
    }
}

impl Word for u64 {
    #[inline(always)]
    fn of(bits: u64) -> Self {
        bits
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self
    }
}

/// The lanes start at a multiple of this many bytes, so that no vector load straddles two cache lines.
const ALIGNMENT: usize = 32;

/// One number for all lanes, or one for each. Lanes that nothing will read may hold anything.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    /// Allocated when the value first varies.
    storage: Box<[u64]>,
    /// The words of `storage` before the first lane.
    skipped: u8,
    bits: u64,
    lanes: u16,
    uniform: bool,
    /// Whether `storage` holds every lane, as it must unless the value is uniform.
    spread: bool,
    wide: bool,
}

impl Value {
    pub fn new(lanes: usize, bits: u64) -> Self {
        Self {
            storage: Box::default(),
            skipped: 0,
            bits,
            lanes: lanes as u16,
            uniform: true,
            spread: false,
            wide: false,
        }
    }

    #[inline(always)]
    pub fn uniform(&self) -> Option<u64> {
        self.uniform.then_some(self.bits)
    }

    /// The one number that the running lanes hold, if that is known without looking at each.
    #[inline(always)]
    pub fn uniform_in(&self, mask: &Mask) -> Option<u64> {
        (self.uniform || mask.count() == 1).then(|| self.get(mask.first()))
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.uniform && self.bits == 0
    }

    /// Of a value that varies.
    pub fn is_wide(&self) -> bool {
        self.wide
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> u64 {
        match (self.uniform, self.wide) {
            (true, _) => self.bits,
            (false, true) => self.words::<u64>()[lane],
            (false, false) => self.words::<u32>()[lane].into(),
        }
    }

    /// Sets one lane of a value that varies.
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
        (self.bits, self.uniform, self.spread) = (bits, true, false);
    }

    /// The lanes, if the value varies or was [`spread`](Self::spread).
    #[inline(always)]
    pub fn words<W: Word>(&self) -> &[W] {
        bytemuck::must_cast_slice(&self.storage[self.skipped.into()..])
    }

    /// The lanes of a value that varies.
    #[inline(always)]
    pub fn words_mut<W: Word>(&mut self) -> &mut [W] {
        bytemuck::must_cast_slice_mut(&mut self.storage[self.skipped.into()..])
    }

    /// Makes the value vary, with anything in its lanes.
    #[inline(always)]
    pub fn start(&mut self, wide: bool) {
        if self.storage.is_empty() {
            self.allocate();
        }
        (self.uniform, self.spread, self.wide) = (false, true, wide);
    }

    /// As [`Self::start`], giving the lanes to write.
    #[inline(always)]
    pub fn overwrite<W: Word>(&mut self) -> &mut [W] {
        self.start(W::WIDE);
        self.words_mut()
    }

    #[cold]
    fn allocate(&mut self) {
        self.storage = vec![0; usize::from(self.lanes) + ALIGNMENT / 8].into();
        self.skipped = (self.storage.as_ptr().addr().wrapping_neg() % ALIGNMENT / 8) as u8;
    }

    /// Makes [`Self::words`] ready, even if the value is uniform.
    #[inline(always)]
    pub fn spread(&mut self, wide: bool) {
        if self.uniform && !(self.spread && self.wide == wide) {
            self.broadcast(wide);
        }
    }

    fn broadcast(&mut self, wide: bool) {
        self.start(wide);
        self.uniform = true;
        let lanes = usize::from(self.lanes);
        let (word, count) =
            if wide { (self.bits, lanes) } else { (self.bits << 32 | self.bits & 0xFFFF_FFFF, lanes.div_ceil(2)) };
        let words = &mut self.words_mut::<u64>()[..count];
        vectorised(
            #[inline(always)]
            || words.fill(word),
        );
    }

    /// Makes the value vary, with each lane as it was.
    #[inline]
    pub fn vary(&mut self, wide: bool) {
        self.spread(wide);
        (self.uniform, self.wide) = (false, wide);
    }

    /// Takes the running lanes of another value; the rest may become anything.
    #[inline]
    pub fn copy_from(&mut self, source: &Value, mask: &Mask) {
        match (source.uniform_in(mask), source.wide) {
            (Some(bits), _) => self.set_uniform(bits),
            (None, true) => self.overwrite::<u64>()[mask.range()].copy_from_slice(&source.words()[mask.range()]),
            (None, false) => self.overwrite::<u32>()[mask.range()].copy_from_slice(&source.words()[mask.range()]),
        }
    }

    /// Takes the running lanes of another value, and keeps the rest.
    #[inline]
    pub fn blend(&mut self, source: &Value, mask: &Mask, wide: bool) {
        if self.uniform && source.uniform() == Some(self.bits) {
            return;
        }
        self.vary(wide);
        if wide { self.blend_words::<u64>(source, mask) } else { self.blend_words::<u32>(source, mask) }
    }

    fn blend_words<W: Word>(&mut self, source: &Value, mask: &Mask) {
        let lanes = self.words_mut::<W>()[mask.range()].iter_mut().zip(mask.flags());
        let choose = |old: W, new: W, flag: i8| W::of(old.bits() ^ (old.bits() ^ new.bits()) & i64::from(flag) as u64);
        vectorised(
            #[inline(always)]
            || match source.uniform() {
                Some(bits) => lanes.for_each(|(old, &flag)| *old = choose(*old, W::of(bits), flag)),
                None => {
                    let new = &source.words::<W>()[mask.range()];
                    lanes.zip(new).for_each(|((old, &flag), &new)| *old = choose(*old, new, flag));
                }
            },
        );
    }

    /// Whether any running lane holds zero, or if `zero` is false, anything else.
    pub fn any(&self, mask: &Mask, zero: bool) -> bool {
        fn scan<W: Word>(words: &[W], flags: &[i8], zero: bool) -> bool {
            let test = |(word, &flag): (&W, &i8)| (flag != 0) & ((word.bits() == 0) == zero);
            vectorised(
                #[inline(always)]
                || words.iter().zip(flags).fold(false, |found, lane| found | test(lane)),
            )
        }
        match (self.uniform(), self.wide) {
            (Some(bits), _) => (bits == 0) == zero,
            (None, true) => scan(&self.words::<u64>()[mask.range()], mask.flags(), zero),
            (None, false) => scan(&self.words::<u32>()[mask.range()], mask.flags(), zero),
        }
    }
}
