//! What a worker does with undefined values: it marks them, carries the marks through operations, and reports the uses
//! that depend on them.

use std::sync::Arc;

use clrig_compiler::ir::Scalar;

use super::{DefectKey, Worker};
use crate::alu::MAX_ARGUMENTS;
use crate::check::domain::Excused;
use crate::check::propagation::{Propagation, surely_differs};
use crate::check::uninit::{LaneValue, OriginId, UninitMask};
use crate::defect::{Cause, UndefinedUse, Use};
use crate::origin::{Operation, Root, RootId, SourceSpan, UninitOrigin, Unspecified};
use crate::plan::{Choice, Slot};

impl Worker<'_> {
    /// Returns the origin of a result that is unspecified. `lane` is the first in which it is, and `arguments` gives
    /// what the operation had there.
    pub fn unspecified(
        &mut self,
        reason: Unspecified,
        site: u32,
        lane: usize,
        arguments: impl FnOnce() -> Vec<(u64, Scalar)>,
    ) -> OriginId {
        let (module, kernel, span) = (self.launch.module, self.launch.kernel, self.launch.span(site));
        let root = RootId::Operation { module: Arc::as_ptr(module).addr(), kernel, span, reason };
        self.origins.find(root).unwrap_or_else(|| {
            let callers = self.control.callers.iter().rev().map(|frame| self.launch.span(frame.call().site)).collect();
            let (at, work_item, arguments) = (SourceSpan::new(module, span), self.global_id(lane), arguments());
            let operation = Operation { reason, at, kernel, work_item, arguments, callers };
            self.origins.add(&UninitOrigin::new(Root::Operation(operation)))
        })
    }

    /// Returns the mask of the result, of type `ty`, that the operation at this site gives for these arguments.
    #[inline]
    pub fn propagate(&mut self, rule: Propagation, arguments: &[LaneValue], ty: Scalar, site: u32) -> UninitMask {
        if arguments.iter().all(|(_, uninit)| uninit.is_clean()) {
            return UninitMask::CLEAN;
        }
        let (copies, span) = (rule.copies(arguments), self.launch.span(site));
        let mut masks = [UninitMask::CLEAN; MAX_ARGUMENTS];
        for (mask, &(_, uninit)) in masks.iter_mut().zip(arguments) {
            *mask = if copies { uninit } else { self.origins.computed(uninit, self.launch.module, span) };
        }
        match rule {
            Propagation::Whole => self.origins.merge(&masks, ty.mask()),
            _ => self.origins.derive(&masks, |index, bits| rule.reach(arguments, ty, index, bits)),
        }
    }

    /// Reports the running lanes in which a register has undefined bits. Returns true if there are none.
    #[inline(always)]
    pub fn require_initialised(&mut self, slot: Slot, site: u32, used_for: Use) -> bool {
        self.registers[slot].uninit.is_zero() || self.check_lanes(slot, site, used_for, &|_| true)
    }

    pub fn require_all_initialised(&mut self, slots: &[Slot], site: u32, used_for: Use) {
        for &slot in slots {
            self.require_initialised(slot, site, used_for);
        }
    }

    /// Reports the running lanes in which undefined bits decide which way a branch goes.
    #[inline(always)]
    pub fn require_decided(&mut self, choice: &Choice, site: u32) {
        if !self.registers[choice.value].uninit.is_zero() {
            let may_match = |value| choice.cases.iter().any(|case| !surely_differs(value, (case.0, UninitMask::CLEAN)));
            self.check_lanes(choice.value, site, Use::Branch, &may_match);
        }
    }

    /// Reports the running lanes whose value has undefined bits that `matter`. Returns true if none has undefined bits
    /// afterwards: a harmless value counts as defined once it has been reported, so that it hides no other defect.
    #[inline(never)]
    fn check_lanes(&mut self, slot: Slot, site: u32, used_for: Use, matter: &dyn Fn(LaneValue) -> bool) -> bool {
        if !self.registers[slot].is_still_uninit(&self.control) {
            return true;
        }
        let register = &self.registers[slot];
        let lanes = Vec::from_iter(self.control.mask.iter().filter(|&lane| matter(register.get(lane))));
        for (uninit, lanes) in self.registers[slot].undefined_runs(&lanes) {
            self.report_undefined(uninit, UndefinedUse::Decision(used_for), site, lanes);
            if self.origins.is_reliable(uninit) {
                lanes.iter().for_each(|&lane| self.registers[slot].set_uninit(lane, UninitMask::CLEAN));
            }
        }
        !self.registers[slot].is_still_uninit(&self.control)
    }

    fn key_of(&self, id: OriginId, site: u32) -> DefectKey {
        let (origin, subject) = (self.origins.get(id), self.origins.root(id) as usize);
        DefectKey { is_hazard: origin.is_harmless(), ..DefectKey::new(origin.into(), site, subject) }
    }

    /// Whether a use of a value from this origin has been reported in this launch.
    pub fn has_reported(&mut self, id: OriginId) -> bool {
        self.defects.find(self.key_of(id, 0)).is_some()
    }

    /// Stops marking the hazard that the operation at a site has been reported for, and takes its marks off the
    /// registers. A value that a loop carries would otherwise keep them to the end.
    #[cold]
    pub fn excuse(&mut self, site: u32, reason: Unspecified, hazard: OriginId) {
        self.defects.excused.add(self.launch.span(site), reason);
        for slot in 0..self.launch.plan.slots as Slot {
            let lanes = if self.registers[slot].uninit.is_zero() { 0 } else { self.control.batch.lanes() };
            for lane in (0..lanes).filter(|&lane| self.control.mask.contains(lane)) {
                if let Some(rest) = self.origins.without(self.registers[slot].mask(lane), hazard) {
                    self.registers[slot].set_uninit(lane, rest);
                }
            }
        }
    }

    /// Returns the hazards that no later batch would mark, since they have been reported.
    pub fn reported_hazards(&self) -> Excused {
        let mut excused = Excused::default();
        for operation in self.defects.origins().filter_map(UninitOrigin::operation) {
            let &Operation { reason, ref at, kernel, .. } = operation;
            if reason.is_hazard() && kernel == self.launch.kernel && Arc::ptr_eq(&at.module, self.launch.module) {
                excused.add(at.span, reason);
            }
        }
        excused
    }

    /// Records a defect for each origin of a value that these lanes use.
    pub fn report_undefined(&mut self, uninit: UninitMask, used: UndefinedUse, site: u32, lanes: &[usize]) {
        for (id, _) in self.origins.shares(uninit) {
            let key = self.key_of(id, site);
            let cause = |worker: &Self| Cause::Undefined { used: used.clone(), origin: worker.origins.get(id).clone() };
            self.report_all(key, lanes, cause);
        }
    }
}
