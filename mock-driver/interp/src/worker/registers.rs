//! Registers, each of which holds one value for every lane of a batch.

use std::ops::{Index, IndexMut, Range, RangeInclusive};

use super::control::Control;
use crate::check::uninit::{LaneValue, UninitMask, UninitOrigins};
use crate::lanes::{Mask, Value, vectorise};
use crate::plan::{Plan, Slot, Target};

#[derive(Clone, Debug)]
pub(crate) struct Register {
    pub value: Value,
    /// The [undefined bits](UninitMask::bits) of each lane. They are mostly a uniform zero, which costs one test.
    pub uninit: Value,
    /// The [origins](UninitMask::origins) of each lane. They may be anything in a lane that has no undefined bits.
    origins: Value,
}

impl Register {
    pub fn new(lanes: usize) -> Self {
        Self { value: Value::new(lanes), uninit: Value::new(lanes), origins: Value::new(lanes) }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> LaneValue {
        (self.value.get(lane), self.mask(lane))
    }

    #[inline(always)]
    pub fn mask(&self, lane: usize) -> UninitMask {
        match self.uninit.get(lane) {
            0 => UninitMask::CLEAN,
            bits => UninitMask { bits, origins: self.origins.get(lane) as u32 },
        }
    }

    /// Whether all lanes are known to have one [`UninitMask`].
    pub fn has_uniform_mask(&self) -> bool {
        self.uninit.is_zero() || self.uninit.uniform().and(self.origins.uniform()).is_some()
    }

    /// Returns the first lane of a range whose [`UninitMask`] differs from that of the range's first, or else the
    /// range's end.
    #[inline]
    pub fn end_of_mask(&self, lanes: Range<usize>) -> usize {
        // The bits are often alike where the origins are not, and a short run must not cost a search of them all.
        let (first, mask) = (lanes.start, self.mask(lanes.start));
        (first + 1..lanes.end).take(SHORT_RUN).find(|&lane| self.mask(lane) != mask).unwrap_or_else(|| {
            let end = self.uninit.end_of_run(lanes);
            if mask.is_clean() { end } else { self.origins.end_of_run(first..end) }
        })
    }

    /// Cuts a list of lanes into runs that have one mask each, and leaves out those that are defined.
    pub fn undefined_runs<'a>(&self, lanes: &'a [usize]) -> Vec<(UninitMask, &'a [usize])> {
        let runs = lanes.chunk_by(|&first, &second| self.mask(first) == self.mask(second));
        runs.map(|run| (self.mask(run[0]), run)).filter(|(uninit, _)| !uninit.is_clean()).collect()
    }

    /// Whether some running lane has undefined bits.
    #[inline(always)]
    pub fn is_uninit(&self, mask: &Mask) -> bool {
        !self.uninit.is_zero() && self.uninit.any(mask, |bits| bits != 0)
    }

    /// Answers as [`Self::is_uninit`] does, but also puts a register whose lanes have all been initialised back on the
    /// fast paths.
    pub fn is_still_uninit(&mut self, control: &Control) -> bool {
        let is_uninit = self.is_uninit(&control.mask);
        if !is_uninit && control.all_are_running() {
            self.uninit.set_uniform(0);
        }
        is_uninit
    }

    #[inline(always)]
    pub fn set_uniform(&mut self, bits: u64, uninit: UninitMask) {
        self.value.set_uniform(bits);
        self.set_uniform_mask(uninit);
    }

    #[inline(always)]
    pub fn set_uniform_mask(&mut self, uninit: UninitMask) {
        self.uninit.set_uniform(uninit.bits);
        if !uninit.is_clean() {
            self.origins.set_uniform(uninit.origins.into());
        }
    }

    /// Makes the register ready for [`Self::set`], with lanes of 64 bits if it is `wide`, and of 32 otherwise.
    #[inline]
    pub fn start(&mut self, wide: bool) {
        self.value.start(wide);
        self.uninit.set_uniform(0);
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, bits: u64, uninit: UninitMask) {
        self.value.set(lane, bits);
        self.set_uninit(lane, uninit);
    }

    #[inline(always)]
    pub fn set_uninit(&mut self, lane: usize, uninit: UninitMask) {
        if !(uninit.is_clean() && self.uninit.is_zero()) {
            self.set_masks(lane..lane + 1, uninit);
        }
    }

    /// Gives some lanes one mask.
    pub fn set_masks(&mut self, lanes: Range<usize>, UninitMask { bits, origins }: UninitMask) {
        if self.uninit.is_zero() {
            self.origins.set_uniform(origins.into());
        } else if bits != 0 {
            self.origins.fill(lanes.clone(), origins);
        }
        self.uninit.fill(lanes, bits);
    }

    /// Writes out the mask of each lane, for [`Self::unite_lost`].
    pub fn spread_masks(&mut self) {
        self.uninit.spread(true);
        self.origins.spread(false);
    }

    /// Gives each of some lanes the mask that either source has there, and returns the range of their origins. It fails
    /// unless each mask has the bits `lost` or none, and the sources agree where both have them. If they `are_paired`,
    /// they must have them in the same lanes.
    #[inline(never)]
    pub fn unite_lost(
        &mut self,
        sources: [&Self; 2],
        lanes: Range<usize>,
        lost: u64,
        are_paired: bool,
    ) -> Option<RangeInclusive<u32>> {
        let [x, y] = sources.map(|source| &source.uninit.words::<u64>()[lanes.clone()]);
        let bits = &mut self.uninit.overwrite::<u64>()[lanes.clone()];
        let [x_origins, y_origins] = sources.map(|source| &source.origins.words::<u32>()[lanes.clone()]);
        let (origins, paired) = (&mut self.origins.overwrite::<u32>()[lanes], u32::from(are_paired).wrapping_neg());
        vectorise!({
            let (count, mut stray_bits, mut strays, mut least, mut greatest) = (bits.len(), 0, 0, u32::MAX, 0);
            let (x, y, x_origins, y_origins) = (&x[..count], &y[..count], &x_origins[..count], &y_origins[..count]);
            let origins = &mut origins[..count];
            for lane in 0..count {
                let spread = |bits: u64| (bits & 1).wrapping_neg();
                stray_bits |= (spread(x[lane]) & lost ^ x[lane]) | (spread(y[lane]) & lost ^ y[lane]);
                let (in_x, in_y) = (spread(x[lane]) as u32, spread(y[lane]) as u32);
                let origin = x_origins[lane] & in_x | y_origins[lane] & in_y;
                strays |= (x_origins[lane] ^ y_origins[lane]) & in_x & in_y | (in_x ^ in_y) & paired;
                (least, greatest) = (least.min(origin | !(in_x | in_y)), greatest.max(origin));
                (bits[lane], origins[lane]) = (x[lane] | y[lane], origin);
            }
            (stray_bits == 0 && strays == 0 && least <= greatest).then_some(least..=greatest)
        })
    }

    /// Makes the bits `to` undefined, in each of these lanes in which one of the source's bits `from` is undefined.
    pub fn inherit_uninit(&mut self, to: u64, source: &Register, from: u64, lanes: &Mask, origins: &mut UninitOrigins) {
        if source.is_uninit(lanes) {
            let place = |bits: u64| if bits & from == 0 { 0 } else { to };
            let (mut latest, Range { mut start, end }) = (([UninitMask::CLEAN; 2], UninitMask::CLEAN), lanes.range());
            while start < end {
                let (first, masks @ [own, inherited]) = (start, [self.mask(start), source.mask(start)]);
                start =
                    if lanes.is_dense() { self.end_of_mask(first..source.end_of_mask(first..end)) } else { first + 1 };
                if inherited.bits & from != 0 && lanes.contains(first) {
                    if masks != latest.0 {
                        latest = (masks, origins.insert(own, inherited, place));
                    }
                    self.set_masks(first..start, latest.1);
                }
            }
        }
    }

    /// Takes over all lanes of the source, which is left with anything.
    #[inline(always)]
    pub(super) fn take(&mut self, source: &mut Register) {
        self.value.take(&mut source.value);
        if !(self.uninit.is_zero() && source.uninit.is_zero()) {
            self.take_masks(source);
        }
    }

    #[inline(never)]
    fn take_masks(&mut self, source: &mut Register) {
        self.uninit.take(&mut source.uninit);
        self.origins.take(&mut source.origins);
    }

    /// Copies the running lanes of the source. The other lanes may become anything.
    #[inline(always)]
    pub fn copy_from(&mut self, source: &Register, mask: &Mask) {
        self.value.copy_from(&source.value, mask);
        if source.uninit.is_zero() { self.uninit.set_uniform(0) } else { self.copy_masks(source, mask) }
    }

    /// Copies the masks of the source's running lanes. The other lanes may become anything.
    #[inline(never)]
    fn copy_masks(&mut self, source: &Register, mask: &Mask) {
        self.uninit.copy_from(&source.uninit, mask);
        self.origins.copy_from(&source.origins, mask);
    }

    /// Copies the running lanes of the source, and keeps the other lanes as they are.
    #[inline(never)]
    pub fn blend(&mut self, source: &mut Register, mask: &Mask, target: Target) {
        self.value.blend(&mut source.value, mask, target.is_wide());
        if !source.uninit.is_zero() {
            self.origins.blend(&mut source.origins, mask, false);
        }
        self.uninit.blend(&mut source.uninit, mask, true);
    }

    #[inline(never)]
    pub(super) fn blend_uniform(&mut self, bits: u64, uninit: UninitMask, mask: &Mask, target: Target) {
        // A uniform value needs no storage for its lanes, so this allocates nothing.
        let mut source = Self::new(0);
        source.set_uniform(bits, uninit);
        self.blend(&mut source, mask, target);
    }
}

/// The most lanes that are compared one by one to find the end of a run.
const SHORT_RUN: usize = 4;

/// A worker's register file, indexed by [`Slot`].
pub(crate) struct Registers<'a>(&'a mut [Register]);

impl<'a> Registers<'a> {
    /// Clears the registers that an earlier launch left, and loads the plan's constants.
    #[inline]
    pub fn new(registers: &'a mut [Register], plan: &Plan) -> Self {
        for register in &mut *registers {
            register.set_uniform(0, UninitMask::CLEAN);
        }
        for &(slot, bits) in &plan.constants {
            registers[slot as usize].value.set_uniform(bits);
        }
        Self(registers)
    }

    /// Copies the running lanes of a register, and keeps the target's other lanes only if it must `preserve` them.
    /// If this is the source's `last_use`, the target may take its storage.
    #[inline]
    pub fn copy(&mut self, source: Slot, target: Target, mask: &Mask, preserve: bool, last_use: bool) {
        let Ok([source, register]) = self.0.get_disjoint_mut([source as usize, target.slot as usize]) else { return };
        if preserve {
            register.blend(source, mask, target);
        } else if last_use {
            register.take(source);
        } else {
            register.copy_from(source, mask);
        }
    }

    pub fn to_vec(&self) -> Vec<Register> {
        self.0.to_vec()
    }

    /// Swaps all registers with those of a copy.
    pub fn swap_with(&mut self, copy: &mut [Register]) {
        self.0.swap_with_slice(copy);
    }

    /// Swaps each argument whose bit is set in `lent` with its parameter.
    pub fn exchange(&mut self, mut lent: u64, arguments: &[Slot], parameters: &[Target]) {
        while lent != 0 {
            let index = lent.trailing_zeros() as usize;
            self.0.swap(arguments[index] as usize, parameters[index].slot as usize);
            lent &= lent - 1;
        }
    }
}

impl Index<Slot> for Registers<'_> {
    type Output = Register;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Register {
        &self.0[slot as usize]
    }
}

impl IndexMut<Slot> for Registers<'_> {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut Register {
        &mut self.0[slot as usize]
    }
}
