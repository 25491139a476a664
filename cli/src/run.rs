//! `clrig run`.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{mem, thread};

use anyhow::{Context, Result, ensure};
use clrig::layer::Fault;
use clrig_capi::session::{Finding, Injection, Message, Origin, Settings};
use serde_json::json;

use crate::carried::Carried;
use crate::lcov::Coverage;
use crate::session::{Journal, UNFIRED_FAULT};
use crate::{child, session};

/// Raised when a field of the report changes its meaning or goes away.
const REPORT_VERSION: u32 = 1;

/// How long a finding may wait to be printed while the program runs.
const LATENCY: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Options {
    /// The exit status if the program's is 0 and there was a defect
    #[arg(long, value_name = "N", default_value_t = 1)]
    error_exitcode: u8,
    /// Inject a fault, as in clCreateBuffer:2=CL_OUT_OF_RESOURCES
    #[arg(long, value_name = "CALL[:NTH][=ERROR]")]
    fail: Vec<Fault>,
    /// Write the findings as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the kernels' line and branch coverage as lcov
    #[arg(long, value_name = "FILE", conflicts_with = "real")]
    coverage: Option<PathBuf>,
    /// Write calls and commands as a Chrome trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    session: session::Options,
}

pub fn main(options: Options) -> Result<ExitCode> {
    let (status, failed) = run(&options)?;
    Ok(if status.success() && failed { ExitCode::from(options.error_exitcode) } else { child::end_as(status) })
}

/// Gives the program's status, and whether there was a defect.
fn run(options: &Options) -> Result<(ExitStatus, bool)> {
    let settings = Settings {
        coverage: options.coverage.is_some(),
        trace: options.trace.is_some(),
        faults: options.fail.iter().map(Fault::to_string).collect(),
        ..options.session.settings()
    };
    let library = Carried::unpack()?;
    library.check(&settings)?;
    let [report, coverage, trace] = [&options.report, &options.coverage, &options.trace].map(Output::create);
    let (report, coverage, trace) = (report?, coverage?, trace?);
    Output::require_distinct([&report, &coverage, &trace])?;

    let (mut command, journal) = options.session.prepare(&library, settings)?;
    let mut program = child::spawn_to_stand_in_for(&mut command)?;
    let (running, ended) = mpsc::channel::<()>();
    let listener = thread::spawn(move || Heard::listen(journal, ended));
    let status = child::wait_in_its_place(&mut program)?;
    drop(running);
    let heard = listener.join().expect("the listener does not panic")?;

    let unfired = heard.unfired(options);
    for fault in &unfired {
        say(&format!("error[{UNFIRED_FAULT}]: `--fail {fault}` never fired: the program made no such call"));
    }
    let findings = [heard.totals, heard.first_sightings].concat();
    let defects = findings.iter().filter(|finding| finding.defect).count();
    report.write(|file| {
        let report = json!({
            "version": REPORT_VERSION,
            "defects": defects,
            "findings": findings,
            "injections": heard.injections,
            "unfired_faults": unfired,
        });
        writeln!(file, "{report:#}")
    })?;
    coverage.write(|file| write!(file, "{}", heard.coverage))?;
    trace.write(|file| writeln!(file, "{{\"traceEvents\":[\n{}\n]}}", heard.trace.join(",\n")))?;
    Ok((status, defects > 0 || !unfired.is_empty()))
}

/// What the processes have reported.
#[derive(Default)]
struct Heard {
    /// The findings of processes that have not given their totals.
    first_sightings: Vec<Finding>,
    totals: Vec<Finding>,
    injections: Vec<Injection>,
    coverage: Coverage,
    trace: Vec<String>,
    /// The events that name tracks, which come again with each batch.
    track_names: HashSet<String>,
}

impl Heard {
    /// Prints findings as they come, until the program has ended and all that it wrote is read.
    fn listen(mut journal: Journal, ended: Receiver<()>) -> Result<Self> {
        let mut heard = Self::default();
        loop {
            let has_ended = ended.recv_timeout(LATENCY) != Err(RecvTimeoutError::Timeout);
            while let Some(message) = journal.read()? {
                heard.take(message);
            }
            if has_ended {
                return Ok(heard);
            }
        }
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Finding(finding) => {
                say(&with_origin(&finding));
                self.first_sightings.push(finding);
            }
            Message::Totals(totals) => {
                let pid = totals.first().map(|finding| finding.origin.pid);
                let (mut seen, others) = mem::take(&mut self.first_sightings)
                    .into_iter()
                    .partition(|first: &Finding| Some(first.origin.pid) == pid);
                self.first_sightings = others;
                totals.into_iter().for_each(|total| self.take_total(total, &mut seen));
                self.totals.append(&mut seen);
            }
            Message::Coverage(lcov) => self.coverage.merge(&lcov),
            Message::Injection(injection) => self.injections.push(injection),
            Message::Trace(events) => {
                let fresh =
                    events.iter().filter(|event| event["ph"] != "M" || self.track_names.insert(event.to_string()));
                self.trace.extend(fresh.map(ToString::to_string));
            }
            Message::Call { .. } => {}
        }
    }

    fn take_total(&mut self, mut total: Finding, seen: &mut Vec<Finding>) {
        let same = |first: &Finding| {
            (&first.kind, &first.message, &first.locations) == (&total.kind, &total.message, &total.locations)
        };
        match seen.iter().position(same).map(|index| seen.remove(index)) {
            Some(first) => {
                if total.count > first.count {
                    say(&format!("note: {} times in all: [{}] {}", total.count, total.kind, total.message));
                }
                total.origin = first.origin;
            }
            None => say(&with_origin(&total)),
        }
        self.totals.push(total);
    }

    fn unfired(&self, options: &Options) -> Vec<String> {
        let is_allowed = options.session.allow.iter().any(|kind| kind == UNFIRED_FAULT);
        let is_optional = |fault: &Fault| fault.clone().optional().to_string() == fault.to_string();
        let is_unfired = |index| !is_allowed && !self.injections.iter().any(|injection| injection.fault == index);
        let unfired =
            options.fail.iter().enumerate().filter(|&(index, fault)| is_unfired(index) && !is_optional(fault));
        unfired.map(|(_, fault)| fault.to_string()).collect()
    }
}

fn with_origin(Finding { rendered, origin, .. }: &Finding) -> String {
    let Origin { pid, program, thread, thread_id } = origin;
    format!("{rendered}\n   = in process {pid} ({program}), thread {thread_id} (`{thread}`)")
}

/// Writes to stderr in one piece, so that the program's own output does not land inside it.
fn say(text: &str) {
    // A closed stderr must not cost the status or the report.
    let _ = io::stderr().write_all(format!("{text}\n\n").as_bytes());
}

/// A file that was asked for. It is created first, so that a bad path does not waste a long run.
struct Output(Option<(PathBuf, File)>);

impl Output {
    fn create(path: &Option<PathBuf>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self(None)) };
        let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self(Some((path.clone(), file))))
    }

    fn require_distinct(outputs: [&Self; 3]) -> Result<()> {
        let mut seen = HashSet::new();
        for (path, _) in outputs.into_iter().flat_map(|output| &output.0).filter(|(path, _)| path.is_file()) {
            ensure!(seen.insert(path.canonicalize()?), "{} is named for two outputs", path.display());
        }
        Ok(())
    }

    fn write(self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let Some((path, file)) = self.0 else { return Ok(()) };
        let mut file = BufWriter::new(file);
        contents(&mut file).and_then(|()| file.flush()).with_context(|| format!("cannot write {}", path.display()))
    }
}
