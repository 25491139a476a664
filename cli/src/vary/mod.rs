//! `clrig vary`: runs a program on many legal devices and schedules, and narrows a failure to the choice that causes
//! it.
//!
//! The carried library knows the devices, and decides from the results so far which to try next. This module makes the
//! runs and judges each, and [`report`] words what comes of them.

mod report;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clrig_baseline::{Problem, Scope, Section};
use clrig_capi::session::{Blame, Finding, Request, Settings, Step, Variant, Variation, Verdict};

use crate::baseline::{self, Baseline};
use crate::batch::{self, Input, Outcome, Runner};
use crate::output::remark;
use crate::session::CAUSES_OF_SILENCE;
use crate::{ci, session};

/// Without `--timeout`, a run may take this long, plus this many times as long as the run on the base device. The
/// factor is large because tiny work-groups and inexact arithmetic are slow to simulate.
const PATIENCE: (Duration, u32) = (Duration::from_secs(10), 30);

/// The most runs that go on at once by default, since each may take much memory.
const MAX_JOBS: usize = 8;

#[derive(clap::Args)]
#[command(mut_arg("real", |real| real.hide(true)))]
pub struct Options {
    /// Vary only these settings, such as `sub-group-size` or `seed`
    #[arg(long, value_name = "SETTING", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave these settings as the base device has them, as is done with those of --choose
    #[arg(long, value_name = "SETTING", value_delimiter = ',')]
    skip: Vec<String>,
    /// Require each run to print to stdout what the first run that passed did
    #[arg(long)]
    compare: bool,
    /// When a run counts as hung [default: 10 s, plus 30 times the run on the base device]
    #[arg(long, value_name = "SECONDS", value_parser = session::seconds)]
    timeout: Option<Duration>,
    /// How many runs go on at once [default: the number of processors, up to 8]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    baseline: baseline::Options,
    #[command(flatten)]
    ci: ci::Options,
    #[command(flatten)]
    session: session::Options,
}

pub fn main(options: Options) -> Result<ExitCode> {
    ensure!(!options.session.simulator.real, "`vary` cannot take `--real`: only the simulator can make other choices");
    let (library, baseline, files) = batch::prepare(&options.session, &options.baseline, &options.ci)?;
    let runner =
        Runner { session: &options.session, library: &library, compares: options.compare, input: Input::of_command() };
    let mut vary =
        Vary { options: &options, runner, baseline, timeout: options.timeout, expected: None, runs: Vec::new() };
    files.gather("vary", &options.session.program[0], &library, |results| {
        vary.search().and_then(|verdicts| vary.conclude(&verdicts, results))
    })
}

struct Vary<'a> {
    options: &'a Options,
    runner: Runner<'a>,
    baseline: Baseline,
    /// How long a run may take, once that is known.
    timeout: Option<Duration>,
    /// With `--compare`, the stdout of the first run that passed.
    expected: Option<Vec<u8>>,
    runs: Vec<Run>,
}

/// What is kept of one run.
struct Run {
    variant: Variant,
    /// The words that say how the program failed, such as "crashes", or `None` if it passed.
    failure: Option<String>,
    has_started: bool,
    findings: Vec<Finding>,
    last_output: String,
    /// With `--compare`, the program's stdout, if there was none yet to compare it with.
    result: Option<Vec<u8>>,
}

impl Vary<'_> {
    /// Makes the runs that the library asks for, until it gives its verdicts.
    fn search(&mut self) -> Result<Vec<Verdict>> {
        let processors = || thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_JOBS);
        let jobs = self.options.jobs.map_or_else(processors, NonZeroUsize::get);
        loop {
            let (variants, is_parallel) = match self.next_step(jobs > 1)? {
                Step::Run { variants, is_parallel } => (variants, is_parallel),
                Step::Done(verdicts) => return Ok(verdicts),
            };
            let began = Instant::now();
            let runs = batch::map(&variants, if is_parallel { jobs } else { 1 }, |variant, progress| {
                let seed = variant.seed.map(|seed| format!("seed {seed}"));
                progress.set_message([&variant.choices[..], seed.as_slice()].concat().join(" "));
                Ok(self.judge(variant, self.runner.run(self.settings(variant), self.timeout)?))
            })?;
            for mut run in runs {
                self.expected = self.expected.take().or(run.result.take());
                self.runs.push(run);
            }
            // The first batch is the run on the base device.
            self.timeout.get_or_insert(PATIENCE.0 + began.elapsed() * PATIENCE.1);
            match &self.runs[..] {
                [Run { has_started: false, failure: None, .. }] => {
                    bail!("no process reached the simulator, so there is nothing to vary; {CAUSES_OF_SILENCE}")
                }
                [Run { has_started: false, .. }] => return Ok(vec![report::unstarted()]),
                _ => {}
            }
        }
    }

    fn next_step(&self, is_parallel: bool) -> Result<Step> {
        let Options { only, skip, session, .. } = self.options;
        let results = self.runs.iter().map(|run| run.failure.is_none()).collect();
        let state = Variation {
            base: session.simulator.settings(),
            only: only.clone(),
            skip: skip.clone(),
            is_parallel,
            results,
        };
        Ok(serde_json::from_str(&self.runner.library.ask(&Request::Vary(state))?.text)?)
    }

    fn settings(&self, Variant { choices, seed }: &Variant) -> Settings {
        let base = self.options.session.simulator.settings();
        Settings { choices: [&base.choices[..], choices].concat(), seed: seed.or(base.seed), ..base }
    }

    /// Decides whether a run passed. It did if `clrig run` would have exited with 0, and its output is as required.
    fn judge(&self, variant: &Variant, mut outcome: Outcome) -> Run {
        self.baseline.mark(&mut outcome.findings);
        if self.baseline.accepts_all() {
            baseline::accept(&mut outcome.findings);
        }
        let seconds = self.timeout.unwrap_or_default().as_secs_f64();
        let defect = outcome.findings.iter().find(|finding| finding.fails());
        let difference =
            || Some(format!("prints another output: {}", outcome.difference_from(self.expected.as_ref()?)?));
        let failure = match outcome.status {
            None => Some(format!("hangs, or needs a `--timeout` of more than {seconds:.1} seconds")),
            Some(status) => (outcome.bad_ending().map(|(_, phrase)| phrase))
                .or(defect.map(|defect| format!("has a defect [{}]", defect.kind)))
                .or(status.code().filter(|&code| code != 0).map(|code| format!("exits with {code}")))
                .or_else(difference),
        };
        let last_output = outcome.last_output();
        let Outcome { has_started, findings, result, .. } = outcome;
        let result = (self.options.compare && failure.is_none() && self.expected.is_none()).then_some(result);
        Run { variant: variant.clone(), failure, has_started, findings, last_output, result }
    }

    /// Prints the verdicts, adds them to `results`, and writes the baseline.
    fn conclude(&self, verdicts: &[Verdict], results: &mut ci::Results<'_>) -> Result<()> {
        for verdict in verdicts {
            let finding = self.report(verdict);
            remark(&finding.rendered);
            results.findings.push(finding);
        }
        let has_passed = verdicts.iter().all(|verdict| verdict.blame == Blame::Copies);
        results.passed.extend(has_passed.then(|| "the program passes on every device that was tried".into()));

        let problems = Vec::from_iter(self.runs.iter().flat_map(|run| &run.findings).map(baseline::problem));
        let is_complete = has_passed && problems.iter().all(Problem::can_be_listed);
        let sections: &[_] = if is_complete { &[Section::Finding] } else { &[] };
        self.baseline
            .write(&problems, Scope { sections, allowed_kinds: &self.options.session.simulator.allow })
            .map(drop)
    }
}
