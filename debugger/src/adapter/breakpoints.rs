//! Keeps the engine's breakpoints as the editor wants them. Each request replaces a whole set, such as one file's.

use std::collections::BTreeMap;

use emmy_dap_types::requests::SetBreakpointsArguments;
use emmy_dap_types::responses::DataBreakpointInfoResponse;
use emmy_dap_types::types::{
    Breakpoint, DataBreakpoint, DataBreakpointAccessType, ExceptionBreakpointsFilter, FunctionBreakpoint,
};

use super::sources::Sources;
use super::threads::Call;
use crate::engine::{Paused, Spot, Stop, Trigger, Watched};

/// The names of the two filters by which an editor chooses the findings to stop at.
const DEFECTS: &str = "defects";
const OTHER_FINDINGS: &str = "hazards";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Set {
    /// The breakpoints of the source that has this reference, or else this path.
    Source(Option<i32>, Option<String>),
    Functions,
    Data,
}

/// The editor's breakpoints. The id of each is its number in the engine.
#[derive(Default)]
pub struct Sets {
    numbers: BTreeMap<Set, Vec<usize>>,
    /// What the editor has been told that it can watch. A data id is a position here.
    offered: Vec<Watched>,
}

pub fn filters() -> Vec<ExceptionBreakpointsFilter> {
    let filter = |name: &str, label: &str| ExceptionBreakpointsFilter {
        filter: name.into(),
        label: label.into(),
        default: Some(true),
        ..Default::default()
    };
    vec![filter(DEFECTS, "Defects"), filter(OTHER_FINDINGS, "Hazards and other findings")]
}

/// Makes runs stop only at the findings that these filters name.
pub fn set_filters(stop: &mut Stop<'_>, names: &[String]) -> Result<(), String> {
    if let Some(name) = names.iter().find(|name| ![DEFECTS, OTHER_FINDINGS].contains(&name.as_str())) {
        return Err(format!("There is no filter `{name}`."));
    }
    stop.breakpoints.passes_defects = !names.iter().any(|name| name == DEFECTS);
    stop.breakpoints.passes_other_findings = !names.iter().any(|name| name == OTHER_FINDINGS);
    Ok(())
}

impl Sets {
    /// Replaces a set. Each new breakpoint comes as its trigger, or the reason why it has none, and its condition.
    fn replace(
        &mut self,
        stop: &mut Stop<'_>,
        sources: &Sources,
        set: Set,
        wanted: impl Iterator<Item = (Result<Trigger, String>, Option<String>)>,
    ) -> Vec<Breakpoint> {
        // A breakpoint in a source stays in the file where the editor has put it.
        let names_source = set == Set::Functions;
        let numbers = self.numbers.entry(set).or_default();
        for number in numbers.drain(..) {
            stop.breakpoints.remove(number);
        }
        let answers = wanted.map(|(trigger, condition)| {
            let condition = condition.filter(|text| !text.trim().is_empty());
            match trigger.and_then(|trigger| stop.breakpoints.add(trigger, condition, None)) {
                Ok(added) => {
                    numbers.push(added.number);
                    let line = added.trigger.line();
                    Breakpoint {
                        id: Some(added.number as i64),
                        verified: true,
                        source: line.filter(|_| names_source).map(|line| sources.describe(stop.survey, line.file)),
                        line: line.map(|line| sources.line_to_editor(line.number)),
                        ..Breakpoint::default()
                    }
                }
                Err(reason) => Breakpoint { message: Some(reason), ..Breakpoint::default() },
            }
        });
        answers.collect()
    }

    pub fn set_lines(
        &mut self,
        stop: &mut Stop<'_>,
        sources: &mut Sources,
        SetBreakpointsArguments { source, breakpoints, .. }: SetBreakpointsArguments,
    ) -> Vec<Breakpoint> {
        let (survey, files) = (stop.survey, sources.find(stop.survey, &source));
        let trigger = |line| Trigger::at_line(survey, &files.clone()?, sources.line_from_editor(line)?);
        let wanted = breakpoints.into_iter().flatten().map(|it| (trigger(it.line), it.condition));
        let set = match source.source_reference.filter(|&it| it > 0) {
            None => Set::Source(None, source.path.or(source.name)),
            reference => Set::Source(reference, None),
        };
        self.replace(stop, sources, set, wanted)
    }

    pub fn set_functions(
        &mut self,
        stop: &mut Stop<'_>,
        sources: &Sources,
        breakpoints: Vec<FunctionBreakpoint>,
    ) -> Vec<Breakpoint> {
        let survey = stop.survey;
        let wanted = breakpoints.into_iter().map(|it| (Trigger::at(survey, Spot::Function(&it.name)), it.condition));
        self.replace(stop, sources, Set::Functions, wanted)
    }

    /// Says whether an expression can be watched, and if so gives it an id.
    pub fn offer(&mut self, mut paused: Paused<'_>, call: Call, expression: &str) -> DataBreakpointInfoResponse {
        paused.lane = call.lane;
        match paused.watched(call.frame, expression) {
            Ok(watched) => {
                self.offered.push(watched);
                DataBreakpointInfoResponse {
                    data_id: Some((self.offered.len() - 1).to_string()),
                    description: expression.into(),
                    access_types: Some(vec![DataBreakpointAccessType::Write]),
                    can_persist: Some(false),
                }
            }
            Err(description) => DataBreakpointInfoResponse { description, ..Default::default() },
        }
    }

    pub fn set_data(
        &mut self,
        stop: &mut Stop<'_>,
        sources: &Sources,
        breakpoints: Vec<DataBreakpoint>,
    ) -> Vec<Breakpoint> {
        let wanted = Vec::from_iter(breakpoints.into_iter().map(|breakpoint| {
            let watched = breakpoint.data_id.parse().ok().and_then(|position: usize| self.offered.get(position));
            let trigger = match (watched, breakpoint.access_type) {
                (Some(watched), None | Some(DataBreakpointAccessType::Write)) => Ok(Trigger::Write(watched.clone())),
                (Some(_), _) => Err("Only writes can be watched.".into()),
                (None, _) => Err(format!("No data has the id `{}`.", breakpoint.data_id)),
            };
            (trigger, breakpoint.condition)
        }));
        self.replace(stop, sources, Set::Data, wanted.into_iter())
    }

    /// Forgets the breakpoints that a command in the console has deleted, and returns their numbers.
    pub fn take_deleted(&mut self, stop: &Stop<'_>) -> Vec<usize> {
        let is_gone = |number: &mut usize| stop.breakpoints.all().iter().all(|it| it.number != *number);
        self.numbers.values_mut().flat_map(|numbers| numbers.extract_if(.., is_gone)).collect()
    }
}
