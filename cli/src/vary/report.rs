//! Words the report on one reason why runs failed.

use clrig_capi::session::{Blame, Finding, Verdict};

use super::{Run, Vary};
use crate::failure::Failure;
use crate::text::counted;

/// The most findings that are shown for one failure.
const SHOWN: usize = 5;

/// Gives the verdict on a program whose first run failed before it used OpenCL.
pub fn unstarted() -> Verdict {
    Verdict {
        blame: Blame::Program,
        phrase: "fails before it reaches the simulator".into(),
        notes: vec!["no device can make a difference to that, so no other was tried".into()],
        failing_run: 0,
        passing_run: None,
        needs: Vec::new(),
    }
}

impl Vary<'_> {
    /// Describes a verdict, with the line that replays its failing run, and that run's output and findings.
    pub(super) fn report(&self, verdict: &Verdict) -> Finding {
        let Verdict { blame, phrase, needs, .. } = verdict;
        let Run { variant, failure, last_output, .. } = &self.runs[verdict.failing_run];
        let mut notes = Vec::from_iter(failure.iter().map(|failure| format!("in the failing run it {failure}")));
        notes.extend(verdict.notes.iter().cloned());
        if !needs.is_empty() {
            notes.push(format!(
                "if it is meant only for devices on which it passes, add `--choose {}`",
                needs.join(",")
            ));
        }
        notes.extend((*blame == Blame::Copies).then(|| "`--jobs 1` makes one run at a time".into()));
        if self.runner.input.as_ref().is_some_and(|input| !input.is_empty()) {
            notes.push("each run was given the same stdin, which the replay may need too".into());
        }
        let (session, settings) = (&self.options.session, self.settings(variant));
        let mut options = self.options.baseline.to_arguments();
        options.extend(session.simulator.arguments_for(&settings, &[]).into_iter().map(Into::into));
        notes.push(format!("replay: {}", session.replay(options)));

        let (message, defect) = (format!("the program {phrase}"), *blame != Blame::Copies);
        let mut rendered = format!("{}: {message}\n", if defect { "error" } else { "warning" });
        rendered.extend(notes.iter().map(|note| format!("  = {note}\n")));
        rendered += last_output;
        let telling = self.telling_findings(verdict);
        rendered.extend(telling.iter().take(SHOWN).map(|finding| format!("\n{}\n", finding.rendered)));
        if telling.len() > SHOWN {
            rendered += &format!("\nthe replay shows {}", counted((telling.len() - SHOWN) as u64, "more finding"));
        }
        let failure = if *blame == Blame::Choices { Failure::Choice } else { Failure::Program };
        let mut finding = Finding { rendered: rendered.trim_end().into(), defect, ..failure.finding(message, &notes) };
        if let Some(first) = telling.first() {
            (finding.locations, finding.rest["call_sites"]) =
                (first.locations.clone(), first.rest["call_sites"].clone());
        }
        if !defect {
            finding.grade = "explanation".into();
        }
        finding
    }

    /// Gives the failing run's errors, and then its warnings that the passing run does not have. Those often say what
    /// the program needs, as when a launch is rejected. A leak is left out, since a program that fails leaves at once.
    fn telling_findings(&self, Verdict { failing_run, passing_run, .. }: &Verdict) -> Vec<&Finding> {
        let usual = passing_run.map_or(&[][..], |run| &self.runs[run].findings);
        let is_unusual = |it: &Finding| it.kind != "leak" && usual.iter().all(|other| other.cause != it.cause);
        let new = self.runs[*failing_run].findings.iter().filter(|finding| finding.is_new());
        let mut telling = Vec::from_iter(new.filter(|finding| finding.defect || is_unusual(finding)));
        telling.sort_by_key(|finding| !finding.defect);
        telling
    }
}
