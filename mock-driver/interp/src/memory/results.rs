//! The check on bytes that reach the host.

use std::ops::Range;

use super::{ByteState, Memory};
use crate::defect::{Cause, Defect, UndefinedUse};
use crate::origin::{Stage, UninitOrigin};

/// How the host comes by some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// The host asks for the bytes, so all that was computed from an undefined value, or stored from a variable that
    /// was never set, is a defect.
    Read,
    /// The host can see the bytes without asking, as it can in its own memory. Such memory may well be scratch space,
    /// so only an unspecified result, such as a quotient by zero, is a defect.
    InPlace,
}

impl Exposure {
    fn reports(self, origin: &UninitOrigin) -> bool {
        match self {
            Self::Read => origin.result_at.is_some(),
            Self::InPlace => origin.operation().is_some(),
        }
    }
}

/// Whether it is only a hazard that the host gets a value. An unset part of a vector or a struct is often unused.
fn is_hazard(origin: &UninitOrigin) -> bool {
    origin.is_harmless() || origin.stage == Stage::StoredInPart
}

impl Memory {
    /// Lists the runs of undefined bytes in a range, each with whether a kernel has made a result of it.
    pub fn undefined(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, bool)> {
        let is_result = |id| self.state(id).shares.iter().any(|(origin, _)| Exposure::Read.reports(origin));
        self.undefined_runs(range).map(move |(run, id)| (run, is_result(id)))
    }

    /// Whether some of these bytes hold an undefined value that the host may not have, and whose origin `is_new`.
    pub(crate) fn has_undefined_result(&self, range: Range<usize>, is_new: &dyn Fn(&UninitOrigin) -> bool) -> bool {
        let counts = |state: &ByteState| state.shares.iter().any(|(it, _)| Exposure::Read.reports(it) && is_new(it));
        self.states.as_ref().is_some_and(|states| states.list.iter().any(counts))
            && self.undefined_runs(range).any(|(_, id)| counts(self.state(id)))
    }

    /// Returns the defects in letting the host have these bytes, one for each root of the undefined values in them.
    pub fn check_results(&self, ranges: impl IntoIterator<Item = Range<usize>>, exposure: Exposure) -> Vec<Defect> {
        let states = self.states.iter().flat_map(|states| &states.list);
        if !states.flat_map(|state| &state.shares).any(|(origin, _)| exposure.reports(origin)) {
            return Vec::new();
        }
        let (mut found, mut positions) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (run, id) in ranges.into_iter().flat_map(|range| self.undefined_runs(range)) {
            let state = self.state(id);
            for (origin, _) in state.shares.iter().filter(|(origin, _)| exposure.reports(origin)) {
                let position = *positions.entry((origin.root_id(), is_hazard(origin))).or_insert_with(|| {
                    found.push((origin, &state.writer, run.start, 0));
                    found.len() - 1
                });
                found[position].3 += run.len();
            }
        }
        let defects = found.into_iter().filter_map(|(origin, writer, offset, size)| {
            let used = UndefinedUse::Result { offset, size, writer: writer.clone() };
            let cause = Cause::Undefined { used, origin: origin.clone() };
            let mut defect = Defect::new(origin.into(), cause, origin.result_at.clone()?);
            defect.is_hazard = is_hazard(origin);
            defect.work_item = origin.operation().map(|operation| operation.work_item);
            Some(defect)
        });
        defects.collect()
    }
}
