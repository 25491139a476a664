//! `clrig sweep`: fails each OpenCL call of a program in turn, and checks that the program survives.
//!
//! A first run, with no fault, lists the calls. A "point" is one of those calls, named by its function and by how many
//! calls of that function its process has made: the second `clCreateBuffer`, for example. The program is then run again
//! for each point and for each manner in which that call can fail.

mod trial;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clrig::layer::{Fault, Manner};
use clrig::raw::Entry;
use clrig_baseline::{Problem, Scope, Section, Verdict};
use clrig_capi::session::{Finding, Settings};

use self::trial::{LEAK, Trial, Tried};
use crate::baseline::{self, Baseline};
use crate::batch::{self, Outcome, Runner, leaked};
use crate::failure::Failure;
use crate::output::{remark, say};
use crate::session::CAUSES_OF_SILENCE;
use crate::{ci, session};

/// Without `--timeout`, a run may take this long, plus this many times as long as the run without a fault.
const PATIENCE: (Duration, u32) = (Duration::from_secs(10), 10);

#[derive(clap::Args)]
pub struct Options {
    /// Also fail releases and other clean-up, after which leaks are not held against the program
    #[arg(long)]
    releases: bool,
    /// Require a run that exits with 0 to print to stdout what the run without a fault did
    #[arg(long)]
    compare: bool,
    /// Fail only the first N calls of each function
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    first: Option<u64>,
    /// When a run counts as hung [default: 10 s, plus 10 times the run without a fault]
    #[arg(long, value_name = "SECONDS", value_parser = session::seconds)]
    timeout: Option<Duration>,
    /// How many runs go on at once
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    #[command(flatten)]
    baseline: baseline::Options,
    #[command(flatten)]
    ci: ci::Options,
    #[command(flatten)]
    session: session::Options,
}

pub fn main(options: Options) -> Result<ExitCode> {
    let (library, baseline, files) = batch::prepare(&options.session, &options.baseline, &options.ci)?;
    let runner = Runner { session: &options.session, library: &library, compares: options.compare, input: None };
    let sweep = Sweep { options: &options, runner, baseline };
    files.gather("sweep", &options.session.program[0], &library, |results| sweep.sweep(results))
}

struct Sweep<'a> {
    options: &'a Options,
    runner: Runner<'a>,
    baseline: Baseline,
}

/// The run without a fault, by which the others are judged.
struct Plain {
    outcome: Outcome,
    /// Its findings, without their places.
    problems: BTreeSet<Problem>,
    /// How long each other run may take.
    timeout: Duration,
}

impl Sweep<'_> {
    /// Runs the whole sweep, and adds what it finds to `results`.
    fn sweep(&self, results: &mut ci::Results<'_>) -> Result<()> {
        let Some(plain) = self.run_plain(&mut results.findings)? else {
            self.baseline.tell_unwritten("the program fails with no fault injected");
            return Ok(());
        };
        let points = self.points(&plain.outcome.calls);
        if points.is_empty() {
            bail!("the program made no OpenCL call that can fail; {CAUSES_OF_SILENCE}");
        }
        if self.options.compare {
            let again = self.runner.run(self.options.session.simulator.settings(), Some(plain.timeout))?;
            if let Some(difference) = again.difference_from(&plain.outcome.result) {
                let need = "--compare needs a program that prints the same each time";
                bail!("{need}, and with no fault injected:\n  = {difference}");
            }
        }
        let count = points.len();
        say(&format!("clrig: failing {count} calls in turn: once, from then on, and by aborting their commands\n"));
        let tried = self.try_all(&points, &plain)?;
        let mut problems = Vec::from_iter(tried.iter().flat_map(Tried::problems).cloned());
        self.conclude(&points, &tried, self.baseline.judge(&problems), results);

        problems.extend(plain.outcome.findings.iter().map(baseline::problem));
        problems.extend(tried.into_iter().flat_map(|tried| tried.listed));
        let is_trusted = problems.iter().all(Problem::can_be_listed);
        // A real driver reports no findings, so it cannot show that an entry is needless.
        let is_complete = is_trusted && !self.options.session.simulator.real;
        let sections: &[_] = if is_complete { &[Section::Finding, Section::Fault] } else { &[] };
        let scope = Scope { sections, allowed_kinds: &self.options.session.simulator.allow };
        self.baseline.tell_unmatched(&problems, scope);
        if self.baseline.write(&problems, scope)? && is_trusted {
            baseline::accept(&mut results.findings);
        }
        Ok(())
    }

    /// Runs the program with no fault, and adds its findings to `findings`. It returns `None` if the program fails even
    /// so. Defects do not stop a sweep that writes a baseline.
    fn run_plain(&self, findings: &mut Vec<Finding>) -> Result<Option<Plain>> {
        let began = Instant::now();
        let settings = Settings { list_calls: true, ..self.options.session.simulator.settings() };
        let mut outcome = self.runner.run(settings, self.options.timeout)?;
        let timeout = self.options.timeout.unwrap_or(PATIENCE.0 + began.elapsed() * PATIENCE.1);
        self.baseline.mark(&mut outcome.findings);
        findings.extend(outcome.findings.iter().cloned());

        let defect = outcome.findings.iter().find(|finding| finding.fails() && !self.baseline.is_written());
        let failure = (outcome.bad_ending().map(|(_, phrase)| phrase))
            .or(defect.map(|defect| format!("has a defect [{}]", defect.kind)))
            .or(outcome.status.filter(|status| !status.success()).map(|status| format!("ended with {status}")))
            .map(|phrase| format!("with no fault injected, the program {phrase}"));
        failure.iter().for_each(|failure| say(&format!("error: {failure}\n{}\n", outcome.last_output())));
        let is_told = |finding: &&Finding| finding.is_new() && (finding.defect || finding.grade == "hazard");
        outcome.findings.iter().filter(is_told).for_each(|finding| remark(&finding.rendered));
        if let Some(failure) = failure {
            findings.push(Failure::Program.finding(failure, &[]));
            return Ok(None);
        }
        let problems = outcome.findings.iter().map(|finding| baseline::problem(finding).anywhere()).collect();
        Ok(Some(Plain { outcome, problems, timeout }))
    }

    /// Returns the points to fail, in the order of the calls. A point that several processes reach is listed once.
    fn points(&self, calls: &[(u32, Entry)]) -> Vec<(Entry, u64)> {
        let (mut counts, mut seen) = (HashMap::new(), HashSet::new());
        let numbered =
            calls.iter().map(|&(pid, entry)| (entry, *counts.entry((pid, entry)).and_modify(|n| *n += 1).or_insert(1)));
        numbered
            .filter(|(entry, _)| entry.is_fault_point() || (self.options.releases && !entry.failures().is_empty()))
            .filter(|&(entry, nth)| self.options.first.is_none_or(|first| nth <= first) && seen.insert((entry, nth)))
            .collect()
    }

    /// Tries every point, and prints each new failure as it is found. The results are in the order of `points`.
    fn try_all(&self, points: &[(Entry, u64)], plain: &Plain) -> Result<Vec<Tried>> {
        batch::map(points, self.options.jobs.get(), |&(entry, nth), progress| {
            progress.set_message(format!("{entry}:{nth}"));
            let tried = self.try_point(entry, nth, plain)?;
            if let Some(failure) = self.early_report(&tried) {
                progress.suspend(|| remark(&failure.rendered));
            }
            Ok(tried)
        })
    }

    /// Describes a failure that is new whatever the other points show.
    fn early_report(&self, tried: &Tried) -> Option<Finding> {
        let verdict = |problem| self.baseline.reason(problem).map_or(Verdict::New, Verdict::Listed);
        tried.report(tried.problems().map(verdict)).filter(Finding::is_new)
    }

    /// Adds each point to `results`, prints the failures that are new only by the number of their places, and sums up.
    fn conclude(
        &self,
        points: &[(Entry, u64)],
        tried: &[Tried],
        verdicts: Vec<Verdict>,
        results: &mut ci::Results<'_>,
    ) {
        let (mut verdicts, mut listed) = (verdicts.into_iter(), 0);
        for ((entry, nth), tried) in points.iter().zip(tried) {
            let Some(report) = tried.report(&mut verdicts) else {
                results.passed.push(format!("the program survives the failure of call {nth} of {entry}"));
                continue;
            };
            if !report.is_new() {
                listed += 1;
            } else if self.early_report(tried).is_none() {
                remark(&report.rendered);
            }
            results.findings.push(report);
        }
        let (survived, count) = (results.passed.len(), points.len());
        let listed =
            if listed > 0 { format!(", and the baseline lists {listed} of the others") } else { String::new() };
        say(&format!("clrig: the program survived the failure of {survived} of {count} calls{listed}\n"));
    }

    /// Tries each manner of failure at one point. Without a baseline, the first that goes wrong is enough.
    fn try_point(&self, entry: Entry, nth: u64, plain: &Plain) -> Result<Tried> {
        let mut tried = Tried::default();
        for manner in Manner::all_for(entry) {
            let (fault, is_abort) = (manner.fault(entry, nth), manner == Manner::Abort);
            let excused = [entry.is_clean_up().then_some(LEAK), is_abort.then_some("uninitialised")];
            let excused: Vec<String> = excused.into_iter().flatten().map(Into::into).collect();
            let mut settings =
                Settings { faults: vec![fault.to_string()], ..self.options.session.simulator.settings() };
            settings.allow.extend(excused.clone());
            let mut outcome = self.runner.run(settings, Some(plain.timeout))?;
            // After an abort, kernels that were already enqueued run on data that the aborted command never wrote.
            // Their defects, which are those with a place in kernel source, are not the program's fault.
            outcome.findings.retain(|finding| !is_abort || finding.locations.is_empty());
            outcome.findings.retain(|finding| !self.is_known(finding, plain, &mut tried.listed));
            let has_leaked = !outcome.leftovers.beyond(&plain.outcome.leftovers).is_empty();
            let is_hazard = |finding: &Finding| finding.kind == LEAK && !finding.defect;
            let replay = self.replay(&fault, &excused, has_leaked && outcome.findings.iter().any(is_hazard));
            let trial = Trial::new((entry, nth), manner, &outcome, &plain.outcome, replay);
            tried.trials.extend((!trial.symptoms.is_empty()).then_some(trial));
            if !tried.trials.is_empty() && !self.baseline.is_in_use() {
                break;
            }
        }
        Ok(tried)
    }

    /// Whether the run without a fault has this finding too, or the baseline lists it. One that is listed is added to
    /// `listed`. A leak is never known, since it is judged by its numbers.
    fn is_known(&self, finding: &Finding, plain: &Plain, listed: &mut BTreeSet<Problem>) -> bool {
        if !leaked(finding).is_empty() {
            return false;
        }
        let problem = baseline::problem(finding).anywhere();
        listed.extend(self.baseline.reason(&problem).map(|_| problem.clone()));
        plain.problems.contains(&problem) || listed.contains(&problem)
    }

    /// Returns the `clrig run` command line that repeats a run, with the `excused` kinds of finding allowed. It
    /// `denies_leaks` if the sweep has counted a leak that `run` would take for a hazard.
    fn replay(&self, fault: &Fault, excused: &[String], denies_leaks: bool) -> String {
        let session = &self.options.session;
        let mut words = session.simulator.arguments_for(&session.simulator.settings(), excused);
        words.extend(denies_leaks.then(|| ["--deny".into(), LEAK.into()]).into_iter().flatten());
        words.extend(["--fail".into(), fault.to_string()]);
        session.replay(words)
    }
}
