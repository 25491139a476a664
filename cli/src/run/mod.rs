//! `clrig run`: runs a program on the simulator, prints its findings, and writes the files that were asked for.

mod activity;
mod files;
mod findings;
mod progress;
mod received;
mod sources;
mod summary;

use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};

use anyhow::{Error, Result};
use clrig::layer::Fault;
use clrig_baseline::{Scope, Section};
use clrig_capi::session::{Finding, Injection, Settings};

use self::received::Received;
use self::sources::Sources;
use crate::baseline::{self, Baseline};
use crate::carried::Carried;
use crate::failure::Failure;
use crate::output::{self, Output, remark};
use crate::recording::Recorded;
use crate::session::{CAUSES_OF_SILENCE, UNFIRED_FAULT};
use crate::{child, ci, session};

#[derive(clap::Args)]
pub struct Options {
    /// The exit status if the program's is 0 and there was a defect
    #[arg(long, value_name = "N", default_value_t = 1)]
    error_exitcode: u8,
    /// End with the summary even if there is no finding: the programs built, the builds that failed and the launches
    #[arg(long, conflicts_with = "real")]
    summary: bool,
    /// Fail if no kernel ran
    #[arg(long, conflicts_with = "real")]
    require_launch: bool,
    /// Inject a fault, as in clCreateBuffer:2=CL_OUT_OF_RESOURCES
    #[arg(long, value_name = "CALL[:NTH][=ERROR]")]
    fail: Vec<Fault>,
    /// Save the source of each program under the name that findings show, with its build options
    #[arg(long, value_name = "DIR", conflicts_with = "real")]
    sources: Option<PathBuf>,
    #[command(flatten)]
    baseline: baseline::Options,
    #[command(flatten)]
    files: files::Options,
    #[command(flatten)]
    ci: ci::Options,
    #[command(flatten)]
    session: session::Options,
}

pub fn main(options: Options) -> Result<ExitCode> {
    let mut settings = options.settings();
    let library = Carried::unpack()?;
    options.session.simulator.check(&library, &settings)?;
    let outputs = options.files.paths().into_iter().chain(options.ci.paths());
    let baseline = Baseline::open(&options.baseline, &library, outputs)?;
    let (files, ci_files) = (files::Files::create(&options.files)?, ci::Files::create(&options.ci)?);
    Output::require_distinct(files.outputs().into_iter().chain(ci_files.outputs()))?;
    let sources = options.sources.as_deref().map(Sources::create).transpose()?;
    let recorded = options.files.record.as_deref().map(|file| Recorded::start(file, &library)).transpose()?;
    settings.record = recorded.as_ref().map(|recorded| recorded.path.clone().into());

    let mut received = Received { sources, ..Received::default() };
    received.findings.baseline = baseline;
    let ending = run_program(&options, &library, settings, &mut received);
    received.progress.erase();
    received.findings.settle().iter().for_each(|text| remark(text));
    let unrecorded =
        recorded.filter(|_| ending.is_ok()).and_then(|it| it.conclude(options.session.simulator.real).err());
    let unfired = options.unfired(&received.injections);
    let failures = if ending.is_ok() { conclude(&options, &received, &unfired) } else { Vec::new() };
    let baseline_error = update_baseline(&options, &ending, &failures, &mut received).err();
    let has_failed = received.findings.failing() > 0 || !failures.is_empty();

    let mut errors = files.write(&received, &unfired, &library);
    errors.extend(baseline_error.into_iter().chain(unrecorded));
    errors.extend(received.sources.as_mut().and_then(Sources::take_error));
    let program_failure = program_failure(&ending);
    let results = ci::Results {
        command: "run",
        program: &options.session.program[0],
        passed: Vec::from_iter(program_failure.is_none().then(|| "the program exits with 0".into())),
        findings: received.findings.all().iter().cloned().chain(failures).chain(program_failure).collect(),
        saved_source: &|name| received.sources.as_ref()?.path_of(name),
    };
    let unwritten = output::complain_of(&ci_files.write(results, &library, errors));
    // The command may now end by a signal, which would leave a temporary folder behind.
    drop(library);
    Ok(match ending? {
        status if !status.success() => child::end_as(status),
        _ => unwritten.unwrap_or(ExitCode::from(if has_failed { options.error_exitcode } else { 0 })),
    })
}

impl Options {
    fn settings(&self) -> Settings {
        Settings {
            coverage: self.files.coverage.is_some(),
            trace: self.files.trace.is_some(),
            sources: self.sources.is_some(),
            progress: progress::can_be_shown(),
            faults: self.fail.iter().map(Fault::to_string).collect(),
            ..self.session.simulator.settings()
        }
    }

    /// Lists the faults that were required to fire, and fired in no process.
    fn unfired(&self, injections: &[Injection]) -> Vec<String> {
        let is_allowed = self.session.simulator.allow.iter().any(|kind| kind == UNFIRED_FAULT);
        let is_optional = |fault: &Fault| fault.clone().optional().to_string() == fault.to_string();
        let is_unfired = |index| !is_allowed && !injections.iter().any(|injection| injection.fault == index);
        let unfired = self.fail.iter().enumerate().filter(|&(index, fault)| is_unfired(index) && !is_optional(fault));
        unfired.map(|(_, fault)| fault.to_string()).collect()
    }
}

/// Runs the program to its end, and passes the messages of its processes to `received`.
fn run_program(
    options: &Options,
    library: &Carried,
    settings: Settings,
    received: &mut Received,
) -> Result<ExitStatus> {
    let (mut command, journal) = options.session.prepare(library, settings)?;
    let mut program = child::spawn_to_stand_in_for(&mut command)?;
    output::survive_size_limit();
    journal.listen(|message| received.take(message), || child::wait_in_its_place(&mut program))
}

/// Prints what can be told only when the program has ended, and returns the failures among it.
fn conclude(options: &Options, received: &Received, unfired: &[String]) -> Vec<Finding> {
    let never_fired = |fault| format!("`--fail {fault}` never fired: the program made no such call");
    let mut failures: Vec<_> =
        unfired.iter().map(|fault| Failure::UnfiredFault.finding(never_fired(fault), &[])).collect();
    if options.require_launch && received.activity.launches == 0 {
        failures.push(no_launch(received));
    } else if !received.has_started && !options.session.simulator.real {
        remark(&format!("warning: no process reached the simulator, so nothing was checked\n   = {CAUSES_OF_SILENCE}"));
    }
    failures.iter().for_each(|failure| remark(&failure.rendered));
    if options.summary || summary::is_due(received.findings.all()) {
        output::say(&summary::of(
            received.findings.all(),
            (!options.session.simulator.real).then_some(&received.activity),
        ));
    }
    failures
}

/// Names the entries of the baseline that no longer match, and writes the new baseline.
fn update_baseline(
    options: &Options,
    ending: &Result<ExitStatus>,
    failures: &[Finding],
    received: &mut Received,
) -> Result<()> {
    let (baseline, problems) = (&received.findings.baseline, received.findings.problems());
    let Some(code) = ending.as_ref().ok().and_then(ExitStatus::code) else {
        baseline.tell_unwritten("the program did not run to its end");
        return Ok(());
    };
    // An entry that matches nothing is shown to be needless only by a run in which nothing else went wrong.
    let is_trusted = problems.iter().all(|problem| problem.can_be_listed());
    let is_complete = code == 0 && received.has_started && failures.is_empty() && is_trusted;
    let sections: &[_] = if is_complete { &[Section::Finding] } else { &[] };
    let scope = Scope { sections, allowed_kinds: &options.session.simulator.allow };
    received.unmatched_entries = baseline.tell_unmatched(&problems, scope);
    if baseline.write(&problems, scope)? {
        received.findings.accept();
    }
    Ok(())
}

/// Makes the failure of `--require-launch`, with notes that say how far the program came.
fn no_launch(Received { has_started, activity, .. }: &Received) -> Finding {
    let notes = if !has_started {
        vec!["no process reached the simulator".into(), CAUSES_OF_SILENCE.into()]
    } else if activity.failed_builds.is_empty() {
        vec![activity.counts(), "the program may have turned the device down; `--profile` imitates another".into()]
    } else {
        [vec![activity.counts()], activity.failures()].concat()
    };
    Failure::NoLaunch.finding("no kernel ran, and `--require-launch` requires one".into(), &notes)
}

/// Describes how the program failed, if it did.
fn program_failure(ending: &Result<ExitStatus, Error>) -> Option<Finding> {
    let message = match ending {
        Ok(status) if status.success() => return None,
        Ok(status) => format!("the program ended with {status}"),
        Err(error) => format!("{error:#}"),
    };
    Some(Failure::Program.finding(message, &[]))
}
