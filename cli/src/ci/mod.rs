//! Writes the result of `run`, `sweep` or `vary` in the formats that CI systems read.

mod junit;
mod sarif;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result};
use clrig_capi::session::Finding;

use crate::carried::Carried;
use crate::failure::Failure;
use crate::output::{self, Output};

#[derive(clap::Args)]
#[group(id = "ci")]
pub struct Options {
    /// Write the findings as SARIF 2.1.0, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write the findings as JUnit XML, with a failing test for each reason why the run fails
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Options {
    pub fn paths(&self) -> [&Option<PathBuf>; 2] {
        [&self.sarif, &self.junit]
    }
}

/// All that the files tell.
pub struct Results<'a> {
    /// The subcommand, such as `run`.
    pub command: &'a str,
    /// The program, as it was typed.
    pub program: &'a OsStr,
    /// The simulator's findings, and each [`Failure`] of the run.
    pub findings: Vec<Finding>,
    /// The names of the checks that passed.
    pub passed: Vec<String>,
    /// Gives the path under which the kernel source with some name was saved, if it was.
    pub saved_source: &'a dyn Fn(&str) -> Option<PathBuf>,
}

/// The files that the options ask for.
pub struct Files {
    sarif: Option<Output>,
    junit: Option<Output>,
}

impl Files {
    pub fn create(options: &Options) -> Result<Self> {
        Ok(Self { sarif: Output::create_if(&options.sarif)?, junit: Output::create_if(&options.junit)? })
    }

    pub fn outputs(&self) -> [&Option<Output>; 2] {
        [&self.sarif, &self.junit]
    }

    /// Lets a subcommand that makes many runs of a program gather its results, writes them, and gives its exit status.
    pub fn gather(
        self,
        command: &str,
        program: &OsStr,
        library: &Carried,
        work: impl FnOnce(&mut Results<'_>) -> Result<()>,
    ) -> Result<ExitCode> {
        let (findings, passed) = Default::default();
        let mut results = Results { command, program, findings, passed, saved_source: &|_| None };
        let worked = work(&mut results);
        results.findings.extend(worked.as_ref().err().map(|error| Failure::Program.finding(format!("{error:#}"), &[])));
        let has_failed = results.findings.iter().any(Finding::fails);
        let unwritten = output::complain_of(&self.write(results, library, Vec::new()));
        worked.map(|()| unwritten.unwrap_or(ExitCode::from(u8::from(has_failed))))
    }

    /// Writes the files, and returns `errors` with their own added. Those are the failures to write other outputs,
    /// which fail the run and so belong among its results.
    pub fn write(self, mut results: Results<'_>, library: &Carried, mut errors: Vec<Error>) -> Vec<Error> {
        let unwritten = |error: &Error| Failure::Output.finding(format!("{error:#}"), &[]);
        results.findings.extend(errors.iter().map(unwritten));
        if let Some(Err(error)) = self.sarif.map(|output| sarif::write(output, &results, library)) {
            results.findings.push(unwritten(&error));
            errors.push(error);
        }
        errors.extend(self.junit.and_then(|output| junit::write(output, &results).err()));
        errors
    }
}
