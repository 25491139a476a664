//! Says what went wrong in one run under a fault, beyond what is already wrong without one.

use std::collections::BTreeSet;

use clrig::layer::Manner;
use clrig::raw::Entry;
use clrig_baseline::{Ending, Point, Problem, Verdict};
use clrig_capi::session::{Finding, Injection};
use serde_json::{Value, json};

use crate::batch::{Outcome, leaked};
use crate::failure::Failure;

pub const LEAK: &str = "leak";

/// One thing that went wrong in a run.
pub struct Symptom {
    pub problem: Problem,
    /// The words that follow "the program" in the report.
    phrase: String,
    note: Option<String>,
    /// The finding that shows it, as printed.
    finding: Option<String>,
}

/// One run under a fault.
pub struct Trial {
    /// The words that say which call failed, and how.
    cause: String,
    point: Point,
    /// The note that says where the fault fired, if it did.
    injection: Option<String>,
    /// The command line that repeats the run.
    replay: String,
    last_output: String,
    /// What went wrong, the most telling first.
    pub symptoms: Vec<Symptom>,
}

impl Trial {
    /// Compares a run in which the `nth` call of `entry` failed with the run without a fault. The findings of `outcome`
    /// that are errors count against it, so the caller removes those that are excused.
    pub fn new((entry, nth): (Entry, u64), manner: Manner, outcome: &Outcome, plain: &Outcome, replay: String) -> Self {
        let first = outcome.injections.first();
        let injection = first.and_then(|Injection { code, site, .. }| {
            let way = if manner == Manner::Abort { "ended the command that came from" } else { "was returned to" };
            Some(format!("{} {way} {}", code.as_ref()?, site.as_deref().unwrap_or("a function with no symbol")))
        });
        let site = first.and_then(|first| first.site.as_deref()).unwrap_or_default();
        let (cause, point) = (format!("call {nth} of {entry} {manner}"), point(entry, site));
        let symptoms = symptoms(&point, outcome, plain);
        Self { cause, point, injection, replay, last_output: outcome.last_output(), symptoms }
    }

    /// Describes the run, given a verdict for each symptom. Unless the baseline lists them all, only those that it does
    /// not list are told. A run with no symptom has no report.
    pub fn report(&self, verdicts: &[Verdict]) -> Option<Finding> {
        let mut told: Vec<_> = self.symptoms.iter().zip(verdicts).collect();
        if !verdicts.iter().all(Verdict::is_listed) {
            told.retain(|(_, verdict)| !verdict.is_listed());
        }
        let &(first, verdict) = told.first()?;
        let message = format!("when {}, the program {}", self.cause, first.phrase);
        let mut notes = Vec::from_iter(self.injection.clone());
        notes.extend(told.iter().filter_map(|(symptom, _)| symptom.note.clone()));
        if let Verdict::Spread(note) = verdict {
            notes.push(note.clone());
        }
        notes.push(format!("replay: {}", self.replay));

        let mut rendered = format!("error: {message}\n");
        rendered.extend(notes.iter().map(|note| format!("  = {note}\n")));
        rendered += &self.last_output;
        rendered.extend(told.iter().filter_map(|(symptom, _)| Some(format!("\n{}\n", symptom.finding.as_ref()?))));
        let mut failure = Failure::Sweep.finding(message, &notes);
        let Point { call, caller, position } = &self.point;
        failure.rest["call_sites"] = Vec::from_iter(position.as_deref().and_then(|at| call_site(call, at))).into();
        Some(Finding {
            rendered: rendered.trim_end().into(),
            variable: Some(if caller.is_empty() { call.clone() } else { format!("{call} in {caller}") }),
            baseline: if let Verdict::Listed(reason) = verdict { Some(reason.clone()) } else { None },
            ..failure
        })
    }
}

/// What came of failing one point.
#[derive(Default)]
pub struct Tried {
    /// The runs in which something went wrong.
    pub trials: Vec<Trial>,
    /// The findings that were excused because the baseline lists them.
    pub listed: BTreeSet<Problem>,
}

impl Tried {
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.trials.iter().flat_map(|trial| &trial.symptoms).map(|symptom| &symptom.problem)
    }

    /// Describes the first run that shows something new, or else the first that the baseline lists. It takes one
    /// verdict for each of the [`problems`](Self::problems).
    pub fn report(&self, mut verdicts: impl Iterator<Item = Verdict>) -> Option<Finding> {
        let report = |trial: &Trial| trial.report(&Vec::from_iter(verdicts.by_ref().take(trial.symptoms.len())));
        self.trials.iter().filter_map(report).min_by_key(|report| !report.is_new())
    }
}

/// Names a failed call by the function that made it, from a site such as `launch at main.c:7:5`. If the site has no
/// function, its file or library stands for that, without the line or the address, which would not last.
fn point(entry: Entry, site: &str) -> Point {
    let is_line = |(_, number): &(&str, &str)| number.parse::<u32>().is_ok();
    let (caller, position) = match (site.split_once(" at "), site.rsplit_once(':').filter(is_line)) {
        (Some((function, position)), _) => (function, Some(position)),
        (None, Some((file, _))) => (file.rsplit_once(':').filter(is_line).map_or(file, |(file, _)| file), Some(site)),
        (None, None) => (site.rsplit_once("+0x").map_or(site, |(library, _)| library), None),
    };
    Point { call: entry.to_string(), caller: caller.into(), position: position.map(Into::into) }
}

/// Puts a position such as `main.c:7:5` or `main.py:7` in the form that the report gives the place of a call.
fn call_site(call: &str, position: &str) -> Option<Value> {
    let split = |text| str::rsplit_once(text, ':').and_then(|(rest, last)| Some((rest, last.parse::<u32>().ok()?)));
    let (rest, last) = split(position)?;
    let (file, line, column) = split(rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last)));
    Some(json!({ "call": call, "file": file, "line": line, "column": column }))
}

fn symptoms(point: &Point, outcome: &Outcome, plain: &Outcome) -> Vec<Symptom> {
    let ending = |ending, phrase, note| Symptom { problem: point.ends_in(ending), phrase, note, finding: None };
    let defect = |kind: &str, variable: Option<&str>, note, finding: Option<&Finding>| Symptom {
        problem: point.leads_to(kind, variable),
        phrase: format!("has a defect [{kind}]"),
        note,
        finding: finding.map(|finding| finding.rendered.clone()),
    };
    let mut symptoms = Vec::from_iter(outcome.bad_ending().map(|(how, phrase)| ending(how, phrase, None)));
    // Leaks are judged by their numbers, whatever their grade.
    let (leaks, others): (Vec<_>, Vec<_>) = outcome.findings.iter().partition(|finding| !leaked(finding).is_empty());
    for finding in others.into_iter().filter(|finding| finding.defect) {
        symptoms.push(defect(&finding.kind, finding.variable.as_deref(), None, Some(finding)));
    }
    for (name, numbers) in outcome.leftovers.beyond(&plain.leftovers) {
        let finding = leaks.iter().copied().find(|leak| leak.variable.as_deref() == Some(name));
        symptoms.push(defect(LEAK, Some(name), Some(numbers), finding));
    }
    if let Some(difference) = outcome.difference_from(&plain.result).filter(|_| outcome.has_succeeded()) {
        symptoms.push(ending(Ending::WrongResult, "exits with 0 and another output".into(), Some(difference)));
    }
    symptoms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caller_is_named_without_its_line_or_address() {
        let sites = [
            ("Gpu::launch at ./main.cpp:7:5", "Gpu::launch", true),
            ("Gpu::launch", "Gpu::launch", false),
            ("./main.c:7:5", "./main.c", true),
            ("./main.py:7", "./main.py", true),
            ("libgpu.so+0x1a2b", "libgpu.so", false),
            ("", "", false),
        ];
        for (site, caller, has_position) in sites {
            let point = point(Entry::Flush, site);
            assert_eq!((&*point.caller, point.position.is_some()), (caller, has_position));
        }
    }
}
