//! Says what went wrong in one run under a fault, beyond what is already wrong without one.

use std::collections::BTreeSet;

use clrig::layer::Manner;
use clrig_baseline::{Ending, Leftovers, Point, Problem, Verdict};

use crate::baseline::{self, Baseline};
use crate::report::{Finding, Kind};

const HAS_A_DEFECT: &str = "has a defect";
const WRONG_RESULT: &str = "returns `Ok` with another result";

/// One thing that went wrong in a run.
pub struct Symptom {
    pub problem: Problem,
    /// The words that follow "the code" in the report.
    phrase: &'static str,
    evidence: String,
}

impl Symptom {
    pub fn panic(point: &Point, evidence: String) -> Self {
        Self { problem: point.ends_in(Ending::Panic), phrase: "panics", evidence }
    }

    pub fn wrong_result(point: &Point, evidence: String) -> Self {
        Self { problem: point.ends_in(Ending::WrongResult), phrase: WRONG_RESULT, evidence }
    }
}

/// One run under a fault.
pub struct Trial {
    /// The words that say which call failed, and how.
    pub cause: String,
    /// The line that says where the fault fired, if it did.
    pub injection: String,
    /// The line that gives the command which repeats the run.
    pub command: String,
    /// The start of the code that repeats the run.
    pub replay: String,
    /// What went wrong, the most telling first.
    pub symptoms: Vec<Symptom>,
}

impl Trial {
    /// Words the head of the report on this run.
    pub fn heading(&self, phrase: &str) -> String {
        let method = if phrase == WRONG_RESULT { "compare" } else { "run" };
        let Self { cause, injection, command, replay, .. } = self;
        format!("when {cause}, the code {phrase}\n{injection}{command}\n  = code to replay: {replay}.{method}(..)")
    }

    /// Describes the run, unless the baseline lists all its symptoms. It takes one verdict for each symptom.
    pub fn report(&self, verdicts: &mut impl Iterator<Item = Verdict>) -> Option<String> {
        let new: Vec<_> = self.symptoms.iter().zip(verdicts).filter(|(_, verdict)| !verdict.is_listed()).collect();
        let phrase = new.first()?.0.phrase;
        let mut text = self.heading(phrase);
        for (symptom, verdict) in new.iter().filter(|(symptom, _)| symptom.phrase == phrase) {
            text += &format!("\n{}", symptom.evidence);
            if let Verdict::Spread(note) = verdict {
                text += &format!("\n   = {note}");
            }
        }
        Some(text)
    }
}

/// What is not held against a run under a fault: all that the run without one showed, and what the baseline lists.
pub struct Known {
    pub baseline: Option<Baseline>,
    problems: BTreeSet<Problem>,
    leftovers: Leftovers,
}

impl Known {
    /// Takes the findings of the run without a fault.
    pub fn new(baseline: Option<Baseline>, plain: &[Finding]) -> Self {
        let problems = plain.iter().map(|finding| baseline::problem(finding).anywhere()).collect();
        Self { baseline, problems, leftovers: leftovers(plain) }
    }

    /// Turns the findings of a run in which `point` failed into symptoms.
    pub fn defects(&self, findings: &[Finding], point: &Point, manner: Manner) -> Vec<Symptom> {
        let symptom = |kind: Kind, variable: Option<&str>, evidence| Symptom {
            problem: point.leads_to(kind.name(), variable),
            phrase: HAS_A_DEFECT,
            evidence,
        };
        let defects = findings.iter().filter(|finding| finding.is_defect() && !self.excuses(finding, manner));
        let mut symptoms: Vec<_> =
            defects.map(|defect| symptom(defect.kind(), defect.variable(), defect.to_string())).collect();
        for (name, numbers) in leftovers(findings).beyond(&self.leftovers) {
            let leaks = findings.iter().filter(|leak| leak.kind() == Kind::Leak && leak.variable() == Some(name));
            let reports: String = leaks.map(|leak| format!("{leak}\n")).collect();
            symptoms.push(symptom(Kind::Leak, Some(name), format!("{reports}   = {numbers}")));
        }
        symptoms
    }

    fn excuses(&self, defect: &Finding, manner: Manner) -> bool {
        // After an abort, commands that were already enqueued run on data that the aborted command never wrote. No code
        // can prevent that.
        let follows_abort =
            manner == Manner::Abort && (defect.kind() == Kind::Uninitialised || !defect.locations().is_empty());
        // Leaks are judged by their numbers.
        let is_counted = !defect.leaked().is_empty();
        let problem = baseline::problem(defect).anywhere();
        let is_known = self.problems.contains(&problem);
        follows_abort || is_counted || is_known || self.baseline.as_ref().is_some_and(|known| known.lists(problem))
    }
}

fn leftovers(findings: &[Finding]) -> Leftovers {
    let mut leftovers = Leftovers::default();
    for leaked in findings.iter().flat_map(Finding::leaked) {
        leftovers.add(leaked.object, &leaked.call, leaked.count, leaked.references);
    }
    leftovers
}
