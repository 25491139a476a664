//! The words for a data race.

use std::fmt::{self, Display, Formatter};

use clrig_compiler::ir::AddressSpace;

use super::{Writer, names};
use crate::defect::{Cure, Excuse, Race};
use crate::object::{Mode, Object, Request};

impl Writer<'_> {
    /// Describes a race, where `at` gives the place of the later access in its object.
    pub(super) fn race(&mut self, request: Request, object: &Object, at: &str, race: Race) -> String {
        let now = names::verb(race.is_atomic, request.mode != Mode::Read);
        let before = names::verb(race.earlier_is_atomic, race.earlier_wrote);
        let other = race.other.map_or("several work-items".into(), names::work_item);
        // A race shows its two sides, and leaves out the variable's declaration.
        self.notes.clear();
        self.note(format!("the {before}, by {other}"), race.earlier);
        self.note(self.cure(race.cure, object), None);
        self.notes.extend(race.excuse.map(|excuse| (format!("this changes no result, since {excuse}"), None)));
        let article = if race.earlier_is_atomic { "an" } else { "a" };
        let whose = if race.same_group { "another work-item of the group" } else { "another work-group" };
        format!("{now} {at} races with {article} {before} by {whose}")
    }

    /// Says what would mend a race.
    fn cure(&self, cure: Cure, object: &Object) -> &'static str {
        match (cure, object.space == AddressSpace::Local, self.module.is_shader) {
            (Cure::DeviceScope, ..) => "atomics that several work-groups share need memory_scope_device",
            (Cure::SameScope, ..) => "before OpenCL 3.1, the atomics that meet at one variable need the same scope",
            (Cure::Atomic, _, false) => "both update one place: use an atomic function, such as atomic_add, for each",
            (Cure::Atomic, _, true) => "both update one place: use an atomic function, such as atomicAdd, for each",
            (Cure::SeparateGroups, ..) => {
                "barriers give no order between work-groups: give each group its own bytes, or use two launches"
            }
            (Cure::Release, _, false) => {
                "the atomic after the earlier access is relaxed, as all those of OpenCL 1.x are: use two launches, or \
                 an atomic with memory_order_acq_rel and memory_scope_device"
            }
            (Cure::Release, _, true) => "no memoryBarrier() comes between the earlier access and the atomic after it",
            (Cure::FenceScope, _, false) => {
                "mem_fence, barrier and memory_scope_work_group give order only within a work-group: use two launches, \
                 or atomic_work_item_fence with memory_scope_device before the atomic write and after the atomic read"
            }
            (Cure::FenceScope, _, true) => {
                "groupMemoryBarrier() gives order only within a work-group: use memoryBarrier() before the atomic"
            }
            (Cure::SameVariable, ..) => {
                "order passes only through the atomic variable that was released, and this work-item has acquired none \
                 that carries the earlier access; a release carries what other work-items did only after a barrier"
            }
            (Cure::Acquire, true, _) => {
                "the earlier access was released, but not acquired: give the atomic read memory_order_acquire, or put \
                 a fence with CLK_LOCAL_MEM_FENCE after it"
            }
            (Cure::Acquire, false, _) => {
                "the earlier access was released, but not acquired: give the atomic read memory_order_acquire, or put \
                 a fence with CLK_GLOBAL_MEM_FENCE after it; between work-groups, either needs memory_scope_device"
            }
            (Cure::OneWriter, ..) => {
                "they write different values in one statement: give each work-item its own bytes, or let only one write"
            }
            (Cure::Barrier | Cure::FenceFlag, true, true) => "no barrier() comes between them",
            (Cure::Barrier | Cure::FenceFlag, false, true) => {
                "no memory barrier followed by barrier() comes between them"
            }
            (Cure::Barrier, ..) if object.image.is_some() => "no barrier with CLK_IMAGE_MEM_FENCE comes between them",
            (Cure::FenceFlag, ..) if object.image.is_some() => "the barrier between them lacks CLK_IMAGE_MEM_FENCE",
            (Cure::Barrier, true, _) => "no barrier with CLK_LOCAL_MEM_FENCE comes between them",
            (Cure::Barrier, false, _) => "no barrier with CLK_GLOBAL_MEM_FENCE comes between them",
            (Cure::FenceFlag, true, _) => "the barrier between them lacks CLK_LOCAL_MEM_FENCE",
            (Cure::FenceFlag, false, _) => "the barrier between them lacks CLK_GLOBAL_MEM_FENCE",
        }
    }
}

impl Display for Excuse {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unused => "these bytes are read and never used",
            Self::Completed => "the read has delivered its value before the barrier",
            Self::MixedScopes => "each scope holds both work-items, which is enough for every device in use",
            Self::LockStep => "the memory is `volatile`, and this device runs the work-items of a warp in lock-step",
        })
    }
}
