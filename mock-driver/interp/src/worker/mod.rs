//! What one worker owns while it runs batches of a launch.
//!
//! A *worker* is to a launch what a processor is to a program. It has [`Control`], which says which lanes are running
//! and where; [`Registers`]; and the defects and the output that it has produced so far. Memory is apart from it, in
//! [`crate::access`], and all that it shares with the rest of the launch is read-only.

mod control;
mod defects;
mod registers;
mod undefined;

pub(crate) use control::{Control, Frame};
pub(crate) use defects::DefectKey;
pub(crate) use registers::{Register, Registers};

use crate::check::uninit::{UninitMask, UninitOrigins};
use crate::defect::{Cause, Defect, DefectKind};
use crate::launch::LaunchContext;
use crate::origin::SourceSpan;
use crate::plan::{Slot, Target};

pub(crate) struct Worker<'a> {
    pub launch: &'a LaunchContext<'a>,
    pub control: Control<'a>,
    pub registers: Registers<'a>,
    /// The origins to which the registers' [`UninitMask`]s refer.
    pub origins: UninitOrigins,
    pub defects: defects::DefectLog,
    /// The output of `printf`.
    pub printed: Vec<u8>,
}

impl Worker<'_> {
    /// Returns what the first running lane holds in a register.
    #[inline(always)]
    pub fn first(&self, slot: Slot) -> u64 {
        self.registers[slot].value.get(self.control.mask.first())
    }

    pub fn global_id(&self, lane: usize) -> [usize; 3] {
        self.launch.grid.global_id(&self.control.batch, lane)
    }

    /// Moves a result from a scratch register to its target, and leaves anything in the scratch register.
    #[inline(always)]
    pub fn commit(&mut self, result: &mut Register, target: Target) {
        let (register, control) = (&mut self.registers[target.slot], &self.control);
        if control.must_preserve(target) {
            register.blend(result, &control.mask, target)
        } else {
            register.take(result)
        }
    }

    /// Commits one result to each target.
    #[inline(always)]
    pub fn commit_all(&mut self, results: &mut [Register], targets: &[Target]) {
        for (result, &target) in results.iter_mut().zip(targets) {
            self.commit(result, target);
        }
    }

    /// Gives a target the same value in every running lane.
    #[inline(always)]
    pub fn write_uniform(&mut self, target: Target, bits: u64, uninit: UninitMask) {
        if self.control.must_preserve(target) {
            self.registers[target.slot].blend_uniform(bits, uninit, &self.control.mask, target);
        } else {
            self.registers[target.slot].set_uniform(bits, uninit);
        }
    }

    /// Records a defect of one lane. `cause` is called only for the first defect of this kind at this site.
    #[cold]
    pub fn report(&mut self, kind: DefectKind, site: u32, lane: usize, cause: impl FnOnce(&Self) -> Cause) {
        self.report_as(DefectKey::new(kind, site, 0), lane, cause);
    }

    /// Records a defect of one lane. `cause` is called only for the first defect with this key.
    #[cold]
    pub fn report_as(&mut self, key: DefectKey, lane: usize, cause: impl FnOnce(&Self) -> Cause) {
        self.report_all(key, &[lane], cause);
    }

    /// Does as [`Self::report_as`] does for each of some lanes. The cause is that of the first.
    pub fn report_all(&mut self, key: DefectKey, lanes: &[usize], cause: impl FnOnce(&Self) -> Cause) {
        let position = self.defects.find(key).unwrap_or_else(|| {
            let source = SourceSpan::new(self.launch.module, self.launch.span(key.site));
            let mut defect = Defect::new(key.kind, cause(self), source);
            (defect.is_hazard, defect.kernel) = (key.is_hazard, Some(self.launch.kernel));
            defect.work_item = Some(self.global_id(lanes[0]));
            defect.callers.extend(self.control.callers.iter().rev().map(|frame| self.launch.span(frame.call().site)));
            self.defects.add(key, defect)
        });
        self.defects.count(position, key.site, self.control.turn, lanes);
        self.control.steps += 2 * lanes.len() as u64;
    }

    /// Records a defect in each running lane for which `check` gives a cause.
    #[cold]
    pub fn report_lanes(&mut self, kind: DefectKind, site: u32, check: impl Fn(&Registers, usize) -> Option<Cause>) {
        for lane in self.control.mask.range() {
            if let Some(cause) = self.control.mask.contains(lane).then(|| check(&self.registers, lane)).flatten() {
                self.report(kind, site, lane, |_| cause);
            }
        }
    }
}
