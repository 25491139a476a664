//! Works out what running a block takes from the step budget. A cost is roughly in proportion to the time taken, but it
//! is the same on every machine, so a kernel that is within its budget on one machine is within it on all.

use clrig_compiler::ir::Op;

use super::{Action, Cost, Step};

pub(super) fn of_block(steps: &[Step]) -> Cost {
    let (fixed, per_64_lanes) = steps.iter().map(of_step).fold((2, 2), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1));
    Cost { fixed, per_64_lanes }
}

/// Returns the fixed cost of a step, and its cost for each 64 lanes.
fn of_step(step: &Step) -> (u64, u64) {
    match &step.action {
        Action::Compute(computation) => match &computation.alu.all {
            None => (3, 160),
            Some(all) if all.partial || computation.domain.is_some_and(|domain| domain.is_division()) => (2, 12),
            Some(_) => (1, 1),
        },
        Action::Move { .. } => (1, 1),
        Action::Inspect(_) => (0, 0),
        Action::Call(_) => (8 + step.inputs.len() as u64, 2 + step.inputs.len() as u64),
        Action::Load { .. } | Action::Store { .. } => (8, 12 + step.inputs.len().max(step.outputs.len()) as u64 * 4),
        Action::Other(Op::Copy { size, .. } | Op::Zero { size, .. }) => (8 + size / 2, 24 + size * 2),
        Action::Other(Op::Atomic(..) | Op::Collective(..) | Op::NonUniform(..) | Op::Shuffle { .. }) => (32, 128),
        Action::Other(Op::ReadImage { .. } | Op::WriteImage { .. }) => (24, 96),
        Action::Other(Op::ReadImageBytes(_) | Op::WriteImageBytes(_)) => (32, 256),
        Action::Other(Op::Printf(_)) => (64, 4096),
        Action::Other(_) | Action::Undefined(_) | Action::Renew(_) => (3, 2),
    }
}
