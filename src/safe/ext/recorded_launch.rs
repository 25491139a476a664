//! The launches that a recording keeps, as they were recorded and as one replay overrides them.

use std::collections::BTreeMap;

use super::captured_arg::CapturedArg;
use crate::raw::sys::*;
use crate::safe::argument::Arg;
use crate::safe::base::{Error, Result, user_site};
use crate::safe::command::{MemoryAccess, Queue};
use crate::safe::memory::Storage;
use crate::safe::program::{Kernel, NdRange};

pub(super) struct RecordedLaunch {
    pub kernel: Kernel,
    pub range: NdRange,
    pub args: Vec<CapturedArg>,
    pub indirect: Vec<Storage>,
    /// The number by which the driver knows the launch. If the range is empty, the driver has not been given the
    /// launch, and this is the number of the next one that it has.
    pub dispatch: cl_uint,
}

impl RecordedLaunch {
    #[track_caller]
    pub fn checked_arg(&self, index: usize, arg: &dyn Arg) -> Result<CapturedArg> {
        if index >= self.args.len() {
            let reason = format!("kernel `{}` has no argument {index}", self.kernel.name());
            return Err(Error::invalid(CL_INVALID_ARG_INDEX, reason));
        }
        CapturedArg::new(&self.kernel, index, arg)
    }

    /// Returns the `new` range with the parts that it lacks taken from the recorded one.
    #[track_caller]
    pub fn merged_range(&self, new: &NdRange) -> Result<NdRange> {
        let recorded = self.range;
        let _site = user_site().enter();
        let invalid = |code, what| Err(Error::invalid(code, format!("{new:?} {what} the recorded {recorded:?}")));
        if new.checked_dimensions()? != recorded.checked_dimensions()? {
            return invalid(CL_INVALID_WORK_DIMENSION, "differs in its dimensions from");
        }
        if new.local.is_some() && recorded.local.is_none() {
            return invalid(CL_INVALID_WORK_GROUP_SIZE, "has a local size, unlike");
        }
        let merged =
            NdRange { global: new.global, local: new.local.or(recorded.local), offset: new.offset.or(recorded.offset) };
        merged.checked_dimensions().map(|_| merged)
    }
}

/// The launches of one replay, with its overrides checked.
pub(super) struct Replay<'a> {
    pub launches: &'a [RecordedLaunch],
    /// Each key is the number of a launch and the index of one of its arguments.
    pub args: BTreeMap<(usize, usize), CapturedArg>,
    pub ranges: BTreeMap<usize, NdRange>,
}

impl Replay<'_> {
    pub fn arg(&self, launch: usize, index: usize) -> &CapturedArg {
        self.args.get(&(launch, index)).unwrap_or(&self.launches[launch].args[index])
    }

    pub fn args_of(&self, launch: usize) -> impl Iterator<Item = &CapturedArg> {
        (0..self.launches[launch].args.len()).map(move |index| self.arg(launch, index))
    }

    pub fn range(&self, launch: usize) -> &NdRange {
        self.ranges.get(&launch).unwrap_or(&self.launches[launch].range)
    }

    /// Lists the launches that have work-items.
    pub fn running(&self) -> impl Iterator<Item = usize> {
        (0..self.launches.len()).filter(|&launch| !self.range(launch).is_empty())
    }

    /// Returns the accesses to memory of all the launches, after checking that each fits in the queue's local memory.
    #[inline]
    #[track_caller]
    pub fn accesses(&self, queue: &Queue) -> Result<Vec<MemoryAccess<'_>>> {
        let mut accesses = Vec::new();
        for number in self.running() {
            let (launch, local_sizes) = (&self.launches[number], self.args_of(number).map(CapturedArg::local_size));
            launch.kernel.require_local_memory(queue.device(), local_sizes.fold(0, usize::saturating_add))?;
            accesses.extend(launch.indirect.iter().map(|storage| storage.access(true)));
            accesses.extend(self.args_of(number).filter_map(CapturedArg::access));
        }
        Ok(accesses)
    }
}
