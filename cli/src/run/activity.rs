//! Counts the builds and the launches of a run, and keeps the builds that failed.

use std::collections::{HashMap, HashSet};

use clrig_capi::session::{Build, Origin};
use serde::Serialize;

use crate::text::{counted, shortened};

/// How many failed builds a message names.
const FAILURES_NAMED: usize = 3;
/// How many characters of a build's first error a message quotes.
const ERROR_LENGTH: usize = 160;

/// A build that failed, as `--report` writes it.
#[derive(Serialize)]
pub struct FailedBuild {
    #[serde(flatten)]
    failure: Failure,
    /// How often the same sources failed in the same way.
    count: u64,
    /// Where that first happened.
    origin: Origin,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Failure {
    call: String,
    /// The stable names of the sources.
    sources: Vec<String>,
    options: String,
    log: String,
}

/// What the simulators of a run have done.
#[derive(Default)]
pub struct Activity {
    pub programs_built: u64,
    pub launches: u64,
    pub failed_builds: Vec<FailedBuild>,
    /// The index of each failure in `failed_builds`.
    positions: HashMap<Failure, usize>,
    /// The ids of the processes that may have run more kernels than they have reported.
    holding_back: HashSet<u32>,
}

impl Activity {
    pub fn take_build(&mut self, Build { call, makes_program, sources, options, failure }: Build) {
        self.programs_built += u64::from(makes_program);
        let Some((log, origin)) = failure else { return };
        let failure = Failure { call, sources: sources.into_iter().map(|source| source.name).collect(), options, log };
        let position = *self.positions.entry(failure.clone()).or_insert(self.failed_builds.len());
        match self.failed_builds.get_mut(position) {
            Some(first) => first.count += 1,
            None => self.failed_builds.push(FailedBuild { failure, count: 1, origin }),
        }
    }

    pub fn take_launches(&mut self, pid: u32, count: u64, may_hold_back: bool) {
        self.launches += count;
        if may_hold_back {
            self.holding_back.insert(pid);
        } else {
            self.holding_back.remove(&pid);
        }
    }

    /// Gives the counts in words, as in `3 programs built, 1 build failed, 12 launches`.
    pub fn counts(&self) -> String {
        let failures = counted(self.failed_builds.iter().map(|build| build.count).sum(), "build");
        let (programs, launches) = (counted(self.programs_built, "program"), counted(self.launches, "launch"));
        let bound = if self.holding_back.is_empty() { "" } else { "at least " };
        format!("{programs} built, {failures} failed, {bound}{launches}")
    }

    /// Describes the first few failed builds, each in one line that quotes its first error.
    pub fn failures(&self) -> Vec<String> {
        let describe = |FailedBuild { failure: Failure { call, sources, log, .. }, .. }: &FailedBuild| {
            let error = shortened(log.lines().find(|line| line.contains("error")).unwrap_or(log), ERROR_LENGTH);
            match &sources[..] {
                [source] if !error.starts_with(source) => format!("{call} failed on {source}: {error}"),
                _ => format!("{call} failed: {error}"),
            }
        };
        let mut lines: Vec<_> = self.failed_builds.iter().take(FAILURES_NAMED).map(describe).collect();
        match (self.failed_builds.len() - lines.len()) as u64 {
            _ if lines.is_empty() => {}
            0 => lines.push("`--report FILE` saves the log of each failed build".into()),
            more => lines.push(format!("`--report FILE` saves the logs of these and {}", counted(more, "other build"))),
        }
        lines
    }
}
