//! Turns the conflicts that the race check finds into defects and hazards, each with its cure.

use super::{DeviceMemory, ResolvedAccess};
use crate::check::race::{AccessRecord, Conflict, Flag, Space};
use crate::defect::{Cause, Cure, DefectKind, Excuse, Fault, Race};
use crate::object::Request;
use crate::worker::{DefectKey, Worker};

impl DeviceMemory<'_> {
    /// Takes the excuse of lock-step from the conflicts whose result it does not settle. Lock-step does not say which
    /// arm of a branch runs first or which lane of one store wins, and it loses all but one of the updates that the
    /// lanes of one store make to one place.
    #[cold]
    pub(super) fn review_lock_step(&mut self, worker: &Worker, access: &ResolvedAccess, request: Request) {
        if !self.conflicts.iter().any(|conflict| conflict.excuse == Some(Excuse::LockStep)) {
            return;
        }
        let (analysis, control) = (worker.launch.analysis(), &worker.control);
        let collides = |conflict: &Conflict| is_of_same_store(conflict, access, request);
        let loses_updates = self.conflicts.iter().any(collides) && analysis.is_update(request.site);
        for conflict in self.conflicts.iter_mut().filter(|conflict| conflict.excuse == Some(Excuse::LockStep)) {
            let mut sites = control.callers.iter().map(|frame| frame.call().site).chain([request.site]);
            let mut is_apart = |earlier| sites.any(|site| self.arms.differ(analysis, earlier, site));
            // A lane that is running now has come through the same arms.
            let has_diverged =
                !control.mask.contains(conflict.earlier.lane()) && conflict.earlier.site().is_none_or(&mut is_apart);
            if loses_updates || collides(conflict) || has_diverged {
                conflict.excuse = None;
            }
        }
    }

    /// Reports the races in `conflicts`, and clears them.
    #[cold]
    pub(super) fn report_races(
        &mut self,
        worker: &mut Worker,
        at: &ResolvedAccess,
        request: Request,
        now: AccessRecord,
    ) {
        for &conflict in &self.conflicts {
            self.report_race(worker, at, request, now.has(Flag::Atomic), conflict);
        }
        self.conflicts.clear();
    }

    pub(super) fn report_race(
        &self,
        worker: &mut Worker,
        access: &ResolvedAccess,
        request: Request,
        is_atomic: bool,
        conflict: Conflict,
    ) {
        let Conflict { lane, offset, earlier, earlier_wrote, excuse } = conflict;
        let object = self.objects.list[access.object];
        // The offset is that of a cell, which may be a part of the variable.
        let variable = object.address(offset - offset % request.size.clamp(4, 8));
        if earlier.has(Flag::Atomic) && !is_atomic && self.order.knows_last_value(lane, variable) {
            return;
        }
        let key = DefectKey::new(DefectKind::DataRace, request.site, access.object);
        worker.report_as(
            DefectKey { is_hazard: excuse.is_some(), ..key },
            lane,
            |Worker { launch, control, .. }| {
                let turn = self.order.turn_at(earlier.time());
                let (same_batch, group_size) = (turn == control.turn, control.batch.group_size());
                let same_group = same_batch && lane / group_size == earlier.lane() / group_size;
                let earlier_is_atomic = earlier.has(Flag::Atomic);
                let updates = |site: Option<u32>| site.is_some_and(|site| launch.analysis().is_update(site));
                // A barrier, and no atomic, is the cure if several work-items read a place that only one of them
                // updates.
                let is_sole_writer = same_group
                    && !earlier_wrote
                    && access
                        .offsets
                        .iter()
                        .all(|(other, at)| other == lane || offset.wrapping_sub(at) >= request.size);
                let both_update = (is_atomic || updates(Some(request.site)))
                    && (earlier_is_atomic || updates(earlier.site()))
                    && (is_atomic || !is_sole_writer);
                let link = Space::of(object.space).and_then(|space| self.order.missing_link(earlier, lane, space));
                let cure = match link {
                    _ if excuse == Some(Excuse::MixedScopes) => Cure::SameScope,
                    _ if is_atomic && earlier_is_atomic => Cure::DeviceScope,
                    _ if same_group && self.order.has_met_since(earlier) => Cure::FenceFlag,
                    Some(Cure::Release) | None if both_update => Cure::Atomic,
                    Some(cure) => cure,
                    None if !same_group => Cure::SeparateGroups,
                    None if is_of_same_store(&conflict, access, request) => Cure::OneWriter,
                    None => Cure::Barrier,
                };
                // A record that several lanes share may name this very lane, and then the others are not known.
                let names_self = same_batch && earlier.lane() == lane;
                let fault = Fault::Race(Race {
                    is_atomic,
                    earlier_is_atomic,
                    earlier_wrote,
                    earlier: earlier.site().map(|site| launch.span(site)),
                    other: (!names_self).then(|| launch.grid.global_id(&launch.grid.batch(turn), earlier.lane())),
                    same_group,
                    cure,
                    excuse,
                });
                Cause::Access { request, object, offset: object.offset_of(offset), fault }
            },
        );
    }
}

/// Whether the other side of a conflict is another lane of this very store.
pub(super) fn is_of_same_store(conflict: &Conflict, access: &ResolvedAccess, request: Request) -> bool {
    let (other, offsets) = (conflict.earlier.lane(), &access.offsets);
    conflict.earlier_wrote
        && conflict.earlier.site() == Some(request.site)
        && other != conflict.lane
        && offsets.contains(other)
        && conflict.offset.wrapping_sub(offsets.offset(other)) < request.size
}
