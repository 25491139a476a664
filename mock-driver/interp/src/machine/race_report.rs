//! Puts a data race into words.

use clrig_compiler::ir::AddressSpace;

use super::Machine;
use super::address::{Mode, Reach, Request};
use crate::check::race::Conflict;
use crate::check::stamp::{Flag, Stamp};
use crate::defect::{DefectKind, Note};

impl Machine<'_> {
    /// Reports and clears `conflicts`.
    #[cold]
    pub(super) fn report_races(&mut self, reach: &Reach, request: Request, stamp: Stamp) {
        let mut conflicts = std::mem::take(&mut self.conflicts);
        conflicts.drain(..).for_each(|conflict| self.report_race(reach, request, stamp, conflict));
        self.conflicts = conflicts;
    }

    pub(super) fn report_race(&mut self, reach: &Reach, request: Request, stamp: Stamp, conflict: Conflict) {
        self.report(DefectKind::DataRace, request.site, conflict.lane, |machine| {
            let object = &machine.objects.list[reach.object];
            let offset = conflict.offset.saturating_sub(object.start);
            let (now, before) =
                (verb(stamp, request.mode != Mode::Read), verb(conflict.earlier, conflict.earlier_wrote));
            let (other, same_group) = machine.other_side(conflict);
            let whose = if same_group { "another work-item of the group" } else { "another work-group" };
            let article = if conflict.earlier.is_plain() { "a" } else { "an" };
            let description = machine.describe(object, |name| {
                format!("{now} at offset {offset} of {name} races with {article} {before} by {whose}")
            });
            let cure = match (same_group, object.space) {
                _ if stamp.has(Flag::Atomic) && conflict.earlier.has(Flag::Atomic) => {
                    "atomics that several work-groups share need memory_scope_device"
                }
                (true, AddressSpace::Local) if machine.module.is_shader => "no barrier() comes between them",
                (true, _) if machine.module.is_shader => "no memory barrier followed by barrier() comes between them",
                (true, AddressSpace::Local) => "no barrier with CLK_LOCAL_MEM_FENCE comes between them",
                (true, _) => "no barrier with CLK_GLOBAL_MEM_FENCE comes between them",
                (false, _) => "barriers give no order between work-groups",
            };
            let place = conflict.earlier.site().map(|site| machine.place(site));
            let notes = [
                Note { message: format!("the {before}, by {other}"), place },
                Note { message: cure.into(), place: None },
            ];
            super::Description { notes: notes.into(), ..description }
        });
    }

    /// Who made the earlier access, and whether they are in the same work-group.
    fn other_side(&self, Conflict { lane, earlier, .. }: Conflict) -> (String, bool) {
        let turn = self.order.turn_at(earlier.time());
        let group = |lane| lane / self.batch.group_size();
        let same_group = turn == self.turn && group(lane) == group(earlier.lane());
        if turn == self.turn && earlier.lane() == lane {
            return ("several work-items".into(), same_group);
        }
        let [x, y, z] = self.grid.global_id(&self.grid.batch(turn), earlier.lane());
        (format!("work-item ({x}, {y}, {z})"), same_group)
    }
}

fn verb(stamp: Stamp, writes: bool) -> &'static str {
    match (stamp.has(Flag::Atomic), writes) {
        (false, false) => "read",
        (false, true) => "write",
        (true, false) => "atomic read",
        (true, true) => "atomic write",
    }
}
