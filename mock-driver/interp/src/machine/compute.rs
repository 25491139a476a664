//! Operations on registers alone.

use clrig_compiler::ir::Scalar;

use super::{Description, Machine};
use crate::alu::{Alu, MAX_ARGUMENTS};
use crate::check::uninitialised::{Propagation, Shade, all_bytes};
use crate::defect::DefectKind;
use crate::memory::{POISON, Taint};
use crate::plan::Step;

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn compute(&mut self, alu: &Alu, propagation: Propagation, step: &Step) {
        let (mut bits, mut uniform, mut clean) = ([0; MAX_ARGUMENTS], true, true);
        for (bits, &slot) in bits.iter_mut().zip(&step.inputs) {
            let register = self.register(slot);
            clean &= register.shade.is_zero();
            match register.value.uniform_in(&self.mask) {
                Some(value) => *bits = value,
                None => uniform = false,
            }
        }
        if uniform && clean {
            return self.write_uniform(step.outputs[0], (alu.one)(bits), Shade::CLEAN);
        }
        self.spare[0].shade.set_uniform(0);
        if uniform {
            self.spare[0].value.set_uniform((alu.one)(bits));
        } else {
            self.compute_lanes(alu, step);
        }
        if !clean {
            self.propagate(propagation, step);
        }
        self.commit(0, step.outputs[0]);
    }

    #[inline(always)]
    fn compute_lanes(&mut self, alu: &Alu, step: &Step) {
        let Some(all) = &alu.all else { return self.compute_each(alu, step) };
        for (&slot, wide) in step.inputs.iter().zip(all.wide) {
            self.registers[slot as usize].value.spread(wide);
        }
        let input = |index: usize| &self.registers[*step.inputs.get(index).unwrap_or(&0) as usize].value;
        (all.run)(&mut self.spare[0].value, [input(0), input(1), input(2)], self.mask.range());
    }

    fn compute_each(&mut self, alu: &Alu, step: &Step) {
        let result = &mut self.spare[0].value;
        result.start(step.outputs[0].is_wide());
        let inputs: [_; MAX_ARGUMENTS] =
            std::array::from_fn(|index| step.inputs.get(index).map(|&slot| &self.registers[slot as usize].value));
        for lane in self.mask.iter() {
            result.set(lane, (alu.one)(inputs.map(|input| input.map_or(0, |value| value.get(lane)))));
        }
    }

    /// Works out the shade of the result in the first spare register.
    #[inline(never)]
    fn propagate(&mut self, propagation: Propagation, step: &Step) {
        if !step.inputs.iter().any(|&slot| self.is_still_shaded(slot)) {
            return;
        }
        let reads_values = !matches!(propagation, Propagation::Whole);
        let alike = step.inputs.iter().map(|&slot| self.register(slot)).all(|register| {
            register.shade.uniform().is_some() && (!reads_values || register.value.uniform().is_some())
        });
        if alike {
            let shade = self.shade_in(self.mask.first(), propagation, step);
            return self.spare[0].shade.set_uniform(shade.bits());
        }
        self.charge(self.mask.count());
        for lane in self.mask.range() {
            if self.mask.contains(lane) {
                let shade = self.shade_in(lane, propagation, step);
                self.spare[0].set_shade(lane, shade);
            }
        }
    }

    fn shade_in(&mut self, lane: usize, propagation: Propagation, step: &Step) -> Shade {
        let mut arguments = [(0, Shade::CLEAN); MAX_ARGUMENTS];
        arguments.iter_mut().zip(&step.inputs).for_each(|(argument, &slot)| *argument = self.register(slot).get(lane));
        match propagation.apply(&arguments[..step.inputs.len()], step.outputs[0].ty.size()) {
            (shade, true) => self.computed(shade, step.site),
            (shade, false) => shade,
        }
    }

    pub(super) fn check_divisor(&mut self, step: &Step) {
        if !self.register(step.inputs[1]).value.any(&self.mask, true) {
            return;
        }
        for lane in self.mask.range() {
            if self.mask.contains(lane) && self.register(step.inputs[1]).get(lane) == (0, Shade::CLEAN) {
                self.report(DefectKind::DivisionByZero, step.site, lane, |_| {
                    Description::new("integer division by zero")
                });
            }
        }
    }

    pub(super) fn undefined(&mut self, origin: &Taint, step: &Step) {
        let shade = self.taints.shade(origin, u8::MAX);
        for &target in &step.outputs {
            let bits = u64::from_le_bytes([POISON; 8]) & target.ty.mask();
            self.write_uniform(target, bits, shade.in_bytes(all_bytes(target.ty.size())));
        }
    }

    pub(super) fn repack(&mut self, from: Scalar, to: Scalar, step: &Step) {
        let piece = from.size().min(to.size());
        for (index, result) in self.spare.iter_mut().enumerate().take(step.outputs.len()) {
            result.start(to.size() == 8);
            let pieces = (0..to.size()).step_by(piece).map(|at| (at, index * to.size() + at));
            for lane in self.mask.iter() {
                let (mut bits, mut shade) = (0, Shade::CLEAN);
                for (at, byte) in pieces.clone() {
                    let Some(&slot) = step.inputs.get(byte / from.size()) else { continue };
                    let (part, part_shade) = self.registers[slot as usize].get(lane);
                    bits |= (part >> (byte % from.size() * 8) & to.mask()) << (at * 8);
                    shade = shade.or(part_shade.moved(byte % from.size(), piece, at));
                }
                result.set(lane, bits, shade);
            }
        }
        self.charge(self.mask.count() * step.outputs.len());
        self.commit_all(&step.outputs);
    }
}
