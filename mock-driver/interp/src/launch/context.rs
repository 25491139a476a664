//! What all the work-groups of a launch share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clrig_compiler::ir::Module;
use clrig_compiler::source::Span;

use super::{Budget, Effort, Grid, Launch};
use crate::coverage::Counters;
use crate::plan::{Analysis, Plan};

/// With more private memory than this in each work-item, a wider batch would only overflow the cache.
const MAX_BATCHED_PRIVATE_BYTES: u64 = 1024;
/// The lanes of a batch whose kernel has a loop: enough to pay for dispatch, and few enough for the loop's registers to
/// stay in the cache.
const LOOPING_LANES: usize = 512;
/// The lanes of a batch whose kernel has no loop.
const STRAIGHT_LANES: usize = 1024;

/// The facts of a launch that do not change while it runs. Workers only ever hold a shared reference to it.
///
/// The fields that it has in common with [`Launch`] are described there.
pub(crate) struct LaunchContext<'a> {
    pub module: &'a Arc<Module>,
    pub kernel: usize,
    pub plan: &'a Plan,
    pub counters: &'a Counters,
    pub grid: Grid,
    pub sub_group_size: usize,
    pub warp_size: usize,
    pub independent_sub_groups: bool,
    pub mixes_scopes: bool,
    pub seed: u64,
    pub budget: Budget,
    pub effort: Effort,
    pub interrupt: &'a AtomicBool,
    /// A second flag that ends the work, which is set when that of several threads is going to be thrown away.
    pub abandoned: &'a AtomicBool,
    pub print_limit: usize,
}

impl<'a> LaunchContext<'a> {
    pub fn new<'launch: 'a>(
        module: &'a Arc<Module>,
        plan: &'a Plan,
        counters: &'a Counters,
        launch: &Launch<'launch>,
    ) -> Self {
        let lanes = match plan.independent && plan.private_bytes <= MAX_BATCHED_PRIVATE_BYTES {
            true if plan.has_loops => LOOPING_LANES,
            true => STRAIGHT_LANES,
            false => 1,
        };
        Self {
            module,
            kernel: launch.kernel,
            plan,
            counters,
            grid: Grid::new(launch.range, lanes, launch.seed),
            sub_group_size: launch.sub_group_size,
            warp_size: launch.warp_size,
            independent_sub_groups: launch.independent_sub_groups,
            mixes_scopes: launch.mixes_scopes,
            seed: launch.seed,
            budget: launch.budget,
            effort: launch.effort,
            interrupt: launch.interrupt,
            abandoned: launch.interrupt,
            print_limit: launch.print_limit,
        }
    }

    /// Returns the size of a full sub-group, which is no more than that of a work-group unless the kernel demands it.
    pub fn max_sub_group_size(&self) -> usize {
        let fitting = self.sub_group_size.min(self.grid.range.local.iter().product());
        self.module.kernels[self.kernel].sub_group_size.unwrap_or(fitting)
    }

    pub fn analysis(&self) -> Analysis<'a> {
        Analysis { module: self.module, kernel: &self.module.kernels[self.kernel], accesses: &self.plan.accesses }
    }

    pub fn span(&self, site: u32) -> Span {
        self.plan.sites[site as usize]
    }
}
