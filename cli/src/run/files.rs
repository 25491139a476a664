//! Writes the files that only `clrig run` has: the JSON report, the coverage and the trace. The program's own
//! processes write the recording.

use std::path::PathBuf;

use anyhow::{Error, Result};
use clrig_capi::session::Request;
use serde_json::json;

use super::received::Received;
use crate::carried::Carried;
use crate::output::Output;

/// The version of the JSON report. It rises when a field changes its meaning or goes away, but not when one is added.
const REPORT_VERSION: u32 = 1;

#[derive(clap::Args)]
#[group(id = "files")]
pub struct Options {
    /// Write the findings and the failed builds as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the kernels' function, line and branch coverage as lcov, and their sources in FILE.sources
    #[arg(long, value_name = "FILE", conflicts_with = "real")]
    pub coverage: Option<PathBuf>,
    /// Write calls and commands as a Chrome trace
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Record the calls for `clrig replay`, with the kernels and all the data that goes to the device and back
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

impl Options {
    pub fn paths(&self) -> [&Option<PathBuf>; 4] {
        [&self.report, &self.coverage, &self.trace, &self.record]
    }
}

/// The files that the options ask for.
pub struct Files {
    report: Option<Output>,
    coverage: Option<Output>,
    trace: Option<Output>,
    record: Option<Output>,
}

impl Files {
    pub fn create(Options { report, coverage, trace, record }: &Options) -> Result<Self> {
        let create = Output::create_if;
        Ok(Self {
            report: create(report)?,
            coverage: create(coverage)?,
            trace: create(trace)?,
            record: create(record)?,
        })
    }

    pub fn outputs(&self) -> [&Option<Output>; 4] {
        [&self.report, &self.coverage, &self.trace, &self.record]
    }

    /// Writes each file that can be written, and returns the errors of the others.
    pub fn write(self, received: &Received, unfired: &[String], library: &Carried) -> Vec<Error> {
        let results = [
            self.report.map(|output| write_report(output, received, unfired)),
            self.coverage.map(|output| write_coverage(output, received, library)),
            self.trace.map(|output| write_trace(output, received)),
        ];
        results.into_iter().flatten().filter_map(Result::err).collect()
    }
}

fn write_report(output: Output, received: &Received, unfired: &[String]) -> Result<()> {
    let report = json!({
        "version": REPORT_VERSION,
        "defects": received.findings.failing(),
        "findings": received.findings.all(),
        "programs_built": received.activity.programs_built,
        "failed_builds": received.activity.failed_builds,
        "launches": received.activity.launches,
        "injections": received.injections,
        "unfired_faults": unfired,
        "unmatched_baseline_entries": received.unmatched_entries,
    });
    output.write(|file| writeln!(file, "{report:#}"))
}

fn write_coverage(output: Output, received: &Received, library: &Carried) -> Result<()> {
    let tracefile = output.regular_path().map(Into::into);
    let lcov = library.ask(&Request::SumCoverage { parts: received.coverage.clone(), tracefile })?.text;
    output.write(|file| file.write_all(lcov.as_bytes()))
}

fn write_trace(output: Output, received: &Received) -> Result<()> {
    output.write(|file| writeln!(file, "{{\"traceEvents\":[\n{}\n]}}", received.trace.join(",\n")))
}
