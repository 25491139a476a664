//! Registers, and the writing of results.

use super::{Description, Machine};
use crate::check::uninitialised::Shade;
use crate::defect::DefectKind;
use crate::lanes::{Mask, Value};
use crate::plan::{Slot, Target};

/// Results are built in spare registers, since an output may be an input too. There is one for each component of the
/// longest vector, and one more for the pieces of a component.
pub(super) const SPARE: usize = 17;

#[derive(Clone, Debug)]
pub(super) struct Register {
    pub value: Value,
    /// The [`Shade`] of each lane.
    pub shade: Value,
}

impl Register {
    pub fn new(lanes: usize) -> Self {
        Self { value: Value::new(lanes), shade: Value::new(lanes) }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> (u64, Shade) {
        (self.value.get(lane), Shade::from_bits(self.shade.get(lane)))
    }

    /// Whether some running lane is not wholly initialised.
    #[inline(always)]
    pub fn is_shaded(&self, mask: &Mask) -> bool {
        !self.shade.is_zero() && self.shade.any(mask, |shade| shade != 0)
    }

    #[inline(always)]
    pub fn set_uniform(&mut self, bits: u64, shade: Shade) {
        self.value.set_uniform(bits);
        self.shade.set_uniform(shade.bits());
    }

    /// Makes it ready for [`Self::set`].
    #[inline]
    pub fn start(&mut self, wide: bool) {
        self.value.start(wide);
        self.shade.set_uniform(0);
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, bits: u64, shade: Shade) {
        self.value.set(lane, bits);
        self.set_shade(lane, shade);
    }

    #[inline(always)]
    pub fn set_shade(&mut self, lane: usize, shade: Shade) {
        if self.shade.uniform() != Some(shade.bits()) {
            self.shade.vary(false);
            self.shade.set(lane, shade.bits());
        }
    }

    /// Leaves anything in the source.
    #[inline(always)]
    fn take(&mut self, source: &mut Register) {
        self.value.take(&mut source.value);
        if !(self.shade.is_zero() && source.shade.is_zero()) {
            self.shade.take(&mut source.shade);
        }
    }

    #[inline(never)]
    fn blend(&mut self, source: &mut Register, mask: &Mask, wide: bool) {
        self.value.blend(&mut source.value, mask, wide);
        self.shade.blend(&mut source.shade, mask, false);
    }
}

impl Machine<'_> {
    /// Whether a write must leave the lanes that are not running as they are.
    #[inline(always)]
    pub(super) fn must_preserve(&self, target: Target) -> bool {
        self.horizon <= target.live_to && self.horizon != u32::MAX
    }

    /// Moves a result from a spare register to its target.
    #[inline(always)]
    pub(super) fn commit(&mut self, spare: usize, target: Target) {
        let preserve = self.must_preserve(target);
        let (result, register) = (&mut self.spare[spare], &mut self.registers[target.slot as usize]);
        if preserve { register.blend(result, &self.mask, target.is_wide()) } else { register.take(result) }
    }

    /// Commits the first spare registers, one to each target.
    #[inline(always)]
    pub(super) fn commit_all(&mut self, targets: &[Target]) {
        for (spare, &target) in targets.iter().enumerate() {
            self.commit(spare, target);
        }
    }

    #[inline(always)]
    pub(super) fn write_uniform(&mut self, target: Target, bits: u64, shade: Shade) {
        if self.must_preserve(target) {
            self.blend_uniform(target, bits, shade);
        } else {
            self.registers[target.slot as usize].set_uniform(bits, shade);
        }
    }

    #[inline(never)]
    fn blend_uniform(&mut self, target: Target, bits: u64, shade: Shade) {
        self.spare[0].set_uniform(bits, shade);
        self.commit(0, target);
    }

    /// Copies a register. If this is its `last_use`, the target may take its storage.
    #[inline]
    pub(super) fn copy_register(&mut self, source: Slot, target: Target, preserve: bool, last_use: bool) {
        let Ok([source, register]) = self.registers.get_disjoint_mut([source as usize, target.slot as usize]) else {
            return;
        };
        if preserve {
            register.blend(source, &self.mask, target.is_wide());
        } else if last_use {
            register.take(source);
        } else {
            register.value.copy_from(&source.value, &self.mask);
            register.shade.copy_from(&source.shade, &self.mask);
        }
    }

    /// Reports the running lanes in which a value that `decides` something is uninitialised. True if there are none.
    #[inline(always)]
    pub(super) fn require_initialised(&mut self, slot: Slot, site: u32, decides: &str) -> bool {
        self.register(slot).shade.is_zero() || self.check_shades(slot, site, decides)
    }

    fn check_shades(&mut self, slot: Slot, site: u32, decides: &str) -> bool {
        if !self.is_still_shaded(slot) {
            return true;
        }
        for lane in self.mask.range() {
            let (_, shade) = self.register(slot).get(lane);
            if self.mask.contains(lane) && !shade.is_clean() {
                self.report(DefectKind::Uninitialised, site, lane, |machine| {
                    let message = format!("{decides} depends on an uninitialised value");
                    Description::new(message).with([machine.taints.get(shade).note()])
                });
            }
        }
        false
    }

    /// As [`Register::is_shaded`], but a register that has become whole in every lane goes back to the fast paths.
    pub(super) fn is_still_shaded(&mut self, slot: Slot) -> bool {
        let shaded = self.register(slot).is_shaded(&self.mask);
        if !shaded && self.mask.count() == self.batch.lanes() {
            self.registers[slot as usize].shade.set_uniform(0);
        }
        shaded
    }

    /// The shade of something computed at this site from a value of that shade.
    pub(super) fn computed(&mut self, shade: Shade, site: u32) -> Shade {
        let (module, span) = (self.module, self.plan.sites[site as usize]);
        self.taints.computed(shade, span, || crate::defect::Place::new(module, span))
    }
}
