//! Operations at which the work-items of a group or a sub-group meet.

use std::ops::Range;

use clrig_compiler::ir::{Collective, GroupScope, Reduction, Scalar, fence_flags, float_bits};

use super::{Description, Machine};
use crate::check::uninitialised::{Shade, all_bytes};
use crate::defect::{DefectKind, Note};
use crate::plan::{Slot, Step};
use crate::scalar::float_value;

/// Which of local and global memory some `cl_mem_fence_flags` cover. Images count as global memory.
pub(super) fn fenced_spaces(flags: u64) -> [bool; 2] {
    [flags & fence_flags::LOCAL != 0, flags & (fence_flags::GLOBAL | fence_flags::IMAGE) != 0]
}

impl Machine<'_> {
    /// The lanes of each group or sub-group that has some running.
    fn teams(&self, scope: GroupScope) -> Vec<Range<usize>> {
        let lanes = self.batch.lanes();
        let size = if scope == GroupScope::WorkGroup { lanes } else { self.sub_group_size };
        let teams = (0..lanes).step_by(size).map(|first| first..lanes.min(first + size));
        teams.filter(|team| team.clone().any(|lane| self.mask.contains(lane))).collect()
    }

    /// Checks that each team is here whole, and agrees on these arguments. True if so.
    pub(super) fn meet(&mut self, scope: GroupScope, what: &str, agreed: &[Slot], site: u32) -> bool {
        let uniform = agreed.iter().all(|&slot| self.register(slot).value.uniform().is_some());
        let mut met = agreed.iter().all(|&slot| self.require_initialised(slot, site, what));
        if uniform && self.mask.count() == self.batch.lanes() {
            return met;
        }
        self.charge(self.batch.lanes() / 4);
        let whole = if scope == GroupScope::WorkGroup { "group" } else { "sub-group" };
        for team in self.teams(scope) {
            let (present, absent): (Vec<_>, Vec<_>) = team.clone().partition(|&lane| self.mask.contains(lane));
            let differs = |lane: &usize| {
                agreed
                    .iter()
                    .any(|&slot| self.register(slot).value.get(*lane) != self.register(slot).value.get(team.start))
            };
            let culprits: Vec<_> = present.iter().copied().filter(|lane| !absent.is_empty() || differs(lane)).collect();
            let describe = |machine: &Self| {
                let Some(&missing) = absent.first() else {
                    return Description::new(format!("the work-items of a {whole} give different arguments to {what}"));
                };
                let [x, y, z] = machine.grid.global_id(&machine.batch, missing);
                Description::new(format!(
                    "only {} of the {} work-items of a {whole} reach {what}",
                    present.len(),
                    team.len()
                ))
                .with([Note { message: format!("work-item ({x}, {y}, {z}) is one that does not"), place: None }])
            };
            met &= culprits.is_empty();
            culprits.into_iter().for_each(|lane| self.report(DefectKind::Divergence, site, lane, describe));
        }
        met
    }

    /// A barrier that only some reach still gives order, so that one mistake is one defect.
    pub(super) fn barrier(&mut self, scope: GroupScope, step: &Step) {
        self.meet(scope, "a barrier", &step.inputs[..1], step.site);
        let spaces = fenced_spaces(self.register(step.inputs[0]).value.get(self.mask.first()));
        self.keep_time();
        match scope {
            GroupScope::WorkGroup => self.order.barrier(spaces),
            GroupScope::SubGroup => self.order.sub_group_barrier(self.teams(scope).into_iter(), spaces),
        }
        self.charge(if self.order.varies() { self.objects.lanes / 2 } else { 0 });
    }

    pub(super) fn collective(&mut self, function: Collective, scope: GroupScope, ty: Scalar, step: &Step) {
        let met = self.meet(scope, "a collective function", &step.inputs[1..], step.site);
        self.spare[0].start(step.outputs[0].is_wide());
        for team in self.teams(scope) {
            let values: Vec<_> =
                (team.clone())
                    .map(|lane| {
                        if self.mask.contains(lane) {
                            self.register(step.inputs[0]).get(lane)
                        } else {
                            (0, Shade::CLEAN)
                        }
                    })
                    .collect();
            let results = match function {
                Collective::Broadcast => vec![self.broadcast(&values, team.start, met, step); values.len()],
                _ => combine(function, ty, &values),
            };
            for (lane, (bits, shade)) in team.zip(results) {
                let shade = if function == Collective::Broadcast { shade } else { self.computed(shade, step.site) };
                self.spare[0].set(lane, bits, shade);
            }
        }
        self.commit(0, step.outputs[0]);
    }

    fn broadcast(&mut self, values: &[(u64, Shade)], first: usize, met: bool, step: &Step) -> (u64, Shade) {
        let ids: Vec<_> = step.inputs[1..].iter().map(|&slot| self.register(slot).value.get(first)).collect();
        let extents = if ids.len() == 1 { [values.len(), 1, 1] } else { self.batch.shape };
        let linear = ids
            .iter()
            .zip(extents)
            .rev()
            .try_fold(0, |linear, (&id, extent)| (id < extent as u64).then(|| linear * extent + id as usize));
        if linear.is_none() && met {
            self.report(DefectKind::OutOfBounds, step.site, first, |_| {
                Description::new(format!("a broadcast names work-item {ids:?}, which is outside the group"))
            });
        }
        linear.map_or((0, Shade::CLEAN), |lane| values[lane])
    }
}

/// The result of a reduction or a scan in each lane.
fn combine(function: Collective, ty: Scalar, values: &[(u64, Shade)]) -> Vec<(u64, Shade)> {
    let (reduction, truth) = match function {
        Collective::Reduce(how) | Collective::InclusiveScan(how) | Collective::ExclusiveScan(how) => (how, false),
        Collective::All => (Reduction::Min, true),
        Collective::Any | Collective::Broadcast => (Reduction::Max, true),
    };
    let mut running = vec![(identity(reduction, ty), Shade::CLEAN)];
    for (index, &(bits, shade)) in values.iter().enumerate() {
        let (sum, before) = running[index];
        let bits = if truth { u64::from(bits != 0) } else { bits };
        let shade = before.or(shade);
        let shade = if shade.is_clean() { shade } else { shade.in_bytes(all_bytes(ty.size())) };
        running.push((if index == 0 { bits } else { reduce(reduction, ty, sum, bits) }, shade));
    }
    match function {
        Collective::InclusiveScan(_) => running.split_off(1),
        Collective::ExclusiveScan(_) => running,
        _ => vec![running[values.len()]; values.len()],
    }
}

fn identity(reduction: Reduction, ty: Scalar) -> u64 {
    let greatest = ty.mask() >> u32::from(ty.is_signed());
    match reduction {
        Reduction::Add => 0,
        Reduction::Min if ty.is_float() => float_bits(f64::INFINITY, ty),
        Reduction::Max if ty.is_float() => float_bits(f64::NEG_INFINITY, ty),
        Reduction::Min => greatest,
        Reduction::Max => ty.mask() ^ greatest,
    }
}

fn reduce(reduction: Reduction, ty: Scalar, x: u64, y: u64) -> u64 {
    if ty.is_float() {
        let (x, y) = (float_value(x, ty), float_value(y, ty));
        let result = match reduction {
            Reduction::Add => x + y,
            Reduction::Min => x.min(y),
            Reduction::Max => x.max(y),
        };
        return float_bits(result, ty);
    }
    match reduction {
        Reduction::Add => x.wrapping_add(y) & ty.mask(),
        Reduction::Min => std::cmp::min_by_key(x, y, |&bits| ty.integer(bits)),
        Reduction::Max => std::cmp::max_by_key(x, y, |&bits| ty.integer(bits)),
    }
}
