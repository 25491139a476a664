//! `clrig sweep`: fails each call of a program in turn.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek};
use std::num::NonZeroUsize;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{ExitCode, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{iter, thread};

use anyhow::{Result, bail};
use clrig::layer::Fault;
use clrig::raw::Entry;
use clrig_capi::session::{Finding, Injection, Message, Settings};
use indicatif::{ProgressBar, ProgressStyle};

use crate::carried::Carried;
use crate::{child, session};

/// Without `--timeout`, a run may take this long, and this many times as long as the run without a fault.
const PATIENCE: (Duration, u32) = (Duration::from_secs(10), 10);
const POLL: Duration = Duration::from_millis(1);
const OUTPUT_LINES: usize = 10;
const RUST_PANIC_STATUS: i32 = 101;

#[derive(clap::Args)]
pub struct Options {
    /// Also fail releases and other clean-up, after which leaks are not held against the program
    #[arg(long)]
    releases: bool,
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
    session: session::Options,
}

pub fn main(options: Options) -> Result<ExitCode> {
    let sweep = Sweep { library: Carried::unpack()?, options };
    sweep.library.check(&sweep.options.session.settings())?;

    let began = Instant::now();
    let plain = sweep.run(Settings { list_calls: true, ..sweep.options.session.settings() }, sweep.options.timeout)?;
    let timeout = sweep.options.timeout.unwrap_or(PATIENCE.0 + began.elapsed() * PATIENCE.1);
    let unsuccessful = || plain.status.filter(|status| !status.success()).map(|status| format!("ended with {status}"));
    if let Some(problem) = plain.problem().or_else(unsuccessful) {
        eprintln!("error: with no fault injected, the program {problem}\n{}", plain.evidence());
        return Ok(ExitCode::FAILURE);
    }
    let points = sweep.points(&plain.calls);
    if points.is_empty() {
        bail!("the program made no OpenCL call that can fail");
    }

    eprintln!("clrig: failing {} calls in turn, once and from then on", points.len());
    let failures = sweep.try_all(&points, timeout)?;
    eprintln!("clrig: the program survived the failure of {} of {} calls", points.len() - failures, points.len());
    Ok(ExitCode::from(u8::from(failures > 0)))
}

struct Sweep {
    options: Options,
    library: Carried,
}

impl Sweep {
    /// Each function and count that some process reached, in the order of the calls.
    fn points(&self, calls: &[(u32, Entry)]) -> Vec<(Entry, u64)> {
        let (mut counts, mut seen) = (HashMap::new(), HashSet::new());
        let numbered =
            calls.iter().map(|&(pid, entry)| (entry, *counts.entry((pid, entry)).and_modify(|n| *n += 1).or_insert(1)));
        numbered
            .filter(|(entry, _)| entry.is_fault_point() || (self.options.releases && !entry.failures().is_empty()))
            .filter(|&(entry, nth)| self.options.first.is_none_or(|first| nth <= first) && seen.insert((entry, nth)))
            .collect()
    }

    /// Gives the number of points that the program did not survive.
    fn try_all(&self, points: &[(Entry, u64)], timeout: Duration) -> Result<usize> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left  {msg}")?;
        let progress = ProgressBar::new(points.len() as u64).with_style(style);
        let left = Mutex::new(points.iter());
        let work = || -> Result<usize> {
            let mut failures = 0;
            for &(entry, nth) in iter::from_fn(|| left.lock().ok()?.next()) {
                progress.set_message(format!("{entry}:{nth}"));
                if let Some(failure) = self.try_point(entry, nth, timeout)? {
                    progress.suspend(|| eprintln!("{failure}"));
                    failures += 1;
                }
                progress.inc(1);
            }
            Ok(failures)
        };
        let failures = thread::scope(|scope| {
            let workers: Vec<_> = (0..self.options.jobs.get().min(points.len())).map(|_| scope.spawn(work)).collect();
            workers.into_iter().map(|worker| worker.join().expect("a worker does not panic")).sum()
        });
        progress.finish_and_clear();
        failures
    }

    /// Describes how the program fails at this point, if it does.
    fn try_point(&self, entry: Entry, nth: u64, timeout: Duration) -> Result<Option<String>> {
        let once = Fault::on(entry).nth(nth);
        let excused = if entry.is_clean_up() { vec!["leak".to_owned()] } else { Vec::new() };
        for (fault, manner) in [(once.clone(), "fails"), (once.persistent(), "and every call after it fail")] {
            let mut settings = Settings { faults: vec![fault.to_string()], ..self.options.session.settings() };
            settings.allow.extend(excused.clone());
            let outcome = self.run(settings, Some(timeout))?;
            let Some(problem) = outcome.problem() else { continue };

            let mut text = format!("error: when call {nth} of {entry} {manner}, the program {problem}\n");
            if let Some(Injection { code: Some(code), site, .. }) = outcome.injections.first() {
                text +=
                    &format!("  = {code} was returned to {}\n", site.as_deref().unwrap_or("a function with no symbol"));
            }
            return Ok(Some(format!("{text}  = replay: {}\n{}", self.replay(&fault, &excused)?, outcome.evidence())));
        }
        Ok(None)
    }

    fn replay(&self, fault: &Fault, excused: &[String]) -> Result<String> {
        let session = &self.options.session;
        let mut words = session.to_arguments();
        words.extend(excused.iter().flat_map(|kind| ["--allow".into(), kind.clone()]));
        words.extend(["--fail".into(), fault.to_string(), "--".into()]);
        words.extend(session.program.iter().map(|word| word.to_string_lossy().into()));
        Ok(format!("clrig run {}", shlex::try_join(words.iter().map(String::as_str))?))
    }

    fn run(&self, settings: Settings, timeout: Option<Duration>) -> Result<Outcome> {
        let (mut command, mut journal) = self.options.session.prepare(&self.library, settings)?;
        let mut output = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?).process_group(0);
        let (mut program, began) = (child::spawn(&mut command)?, Instant::now());
        let mut outcome = Outcome::default();
        while outcome.status.is_none() {
            if timeout.is_some_and(|timeout| began.elapsed() > timeout) {
                child::kill_group(&program);
                program.wait()?;
                break;
            }
            thread::sleep(POLL);
            outcome.status = program.try_wait()?;
        }

        while let Some(message) = journal.read()? {
            match message {
                Message::Finding(finding) if finding.defect => outcome.defects.push(finding),
                Message::Injection(injection) => outcome.injections.push(injection),
                Message::Call { pid, name } => outcome.calls.extend(Entry::from_name(&name).map(|entry| (pid, entry))),
                _ => {}
            }
        }
        output.rewind()?;
        output.read_to_end(&mut outcome.output)?;
        Ok(outcome)
    }
}

#[derive(Default)]
struct Outcome {
    /// `None` if the program ran out of time.
    status: Option<ExitStatus>,
    defects: Vec<Finding>,
    injections: Vec<Injection>,
    calls: Vec<(u32, Entry)>,
    output: Vec<u8>,
}

impl Outcome {
    /// What went wrong. An orderly exit, with whatever status, is a fair answer to a fault.
    fn problem(&self) -> Option<String> {
        let Some(status) = self.status else { return Some("hangs".into()) };
        // A shell reports its child's signal as a status above 128.
        let crashes = [libc::SIGILL, libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV];
        if status.signal().is_some() || status.code().is_some_and(|code| crashes.contains(&(code - 128))) {
            return Some(format!("crashes ({status})"));
        }
        if status.code() == Some(RUST_PANIC_STATUS) && String::from_utf8_lossy(&self.output).contains("panicked at") {
            return Some("panics".into());
        }
        self.defects.first().map(|defect| format!("has a defect [{}]", defect.kind))
    }

    /// The end of the program's output, and its defects.
    fn evidence(&self) -> String {
        let output = String::from_utf8_lossy(&self.output);
        let lines = output.lines().skip(output.lines().count().saturating_sub(OUTPUT_LINES));
        let quoted = lines.map(|line| format!("  > {line}\n"));
        quoted.chain(self.defects.iter().map(|defect| format!("\n{}\n", defect.rendered))).collect()
    }
}
