//! `--baseline` and `--write-baseline`, which `run`, `sweep` and `vary` share.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use clrig_baseline::{Changes, List, Problem, Scope, Verdict};
use clrig_capi::session::{Finding, Request};

use crate::carried::Carried;
use crate::output::{remark, say};
use crate::text::printable;

/// The most entries that one message names.
const NAMED: usize = 20;

#[derive(clap::Args)]
#[group(id = "baselines")]
pub struct Options {
    /// Fail only on problems that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// List this run's problems in the file, keeping its reasons and wildcards; without --baseline they do not fail
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

impl Options {
    /// Returns the option by which another run is judged as this one is.
    pub fn to_arguments(&self) -> Vec<OsString> {
        self.baseline.iter().flat_map(|path| ["--baseline".into(), path.into()]).collect()
    }
}

/// The baseline that a run is judged by, and the one that it writes. By default there is neither.
#[derive(Default)]
pub struct Baseline {
    /// The entries of `--baseline`, which are none without that option.
    list: List,
    is_given: bool,
    /// The file of `--write-baseline`.
    target: Option<PathBuf>,
    /// The names of the kinds of finding.
    kinds: Vec<String>,
}

impl Baseline {
    /// Reads the one file and checks that the other can be written, before anything runs. `outputs` are the files of
    /// other options, which would overwrite a baseline of the same name.
    pub fn open<'a>(
        Options { baseline, write_baseline }: &Options,
        library: &Carried,
        outputs: impl IntoIterator<Item = &'a Option<PathBuf>>,
    ) -> Result<Self> {
        let paths = Vec::from_iter(baseline.iter().chain(write_baseline));
        if paths.is_empty() {
            return Ok(Self::default());
        }
        for output in outputs.into_iter().flatten() {
            let is_distinct = !paths.iter().any(|path| is_same_file(path, output));
            ensure!(is_distinct, "{} is named both as a baseline and for another output", output.display());
        }
        let described: BTreeMap<String, String> = serde_json::from_str(&library.ask(&Request::DescribeKinds)?.text)?;
        let kinds = Vec::from_iter(described.keys().map(String::as_str));
        let old = write_baseline.as_ref().map(|path| clrig_baseline::check_writable(path, &kinds)).transpose()?;
        let list = match (baseline, write_baseline) {
            // A file that both options name need not exist yet.
            (Some(read), Some(written)) if is_same_file(read, written) => old.flatten().unwrap_or_default(),
            (Some(read), _) => clrig_baseline::read(read, &kinds)?,
            (None, _) => List::default(),
        };
        let (target, kinds) = (write_baseline.clone(), described.into_keys().collect());
        Ok(Self { list, is_given: baseline.is_some(), target, kinds })
    }

    /// Whether either option was given.
    pub fn is_in_use(&self) -> bool {
        self.is_given || self.is_written()
    }

    pub fn is_written(&self) -> bool {
        self.target.is_some()
    }

    /// Whether every problem is accepted, because it is written into a baseline and none judges it.
    pub fn accepts_all(&self) -> bool {
        self.is_written() && !self.is_given
    }

    /// Returns the reason of an entry that matches the problem, at however many places it is.
    pub fn reason(&self, problem: &Problem) -> Option<String> {
        self.list.reason(problem).map(Into::into)
    }

    /// Judges all the problems of a run, now that their places can be counted.
    pub fn judge(&self, problems: &[Problem]) -> Vec<Verdict> {
        self.list.compare(problems).verdicts
    }

    /// Marks each finding as listed or new. It returns those that an entry matches but that are at too many places.
    pub fn mark<'a>(&self, findings: &'a mut [Finding]) -> Vec<&'a Finding> {
        let verdicts = self.judge(&Vec::from_iter(findings.iter().map(problem)));
        let mut spread = Vec::new();
        for (finding, verdict) in findings.iter_mut().zip(verdicts) {
            finding.baseline = if let Verdict::Listed(reason) = &verdict { Some(reason.clone()) } else { None };
            if let Verdict::Spread(note) = verdict {
                finding.rendered += &format!("\n   = {note}");
                finding.rest["notes"].as_array_mut().into_iter().for_each(|notes| notes.push(note.clone().into()));
                spread.push(&*finding);
            }
        }
        spread
    }

    /// Returns the entries of `--baseline` that match no problem. They are also named in a warning, unless a baseline
    /// is written, which names what it removes.
    pub fn tell_unmatched(&self, problems: &[Problem], scope: Scope<'_>) -> Vec<String> {
        let unmatched = self.list.unmatched(&self.list.compare(problems).matched, scope);
        if !unmatched.is_empty() && !self.is_written() {
            let entries = if unmatched.len() == 1 { "entry no longer matches" } else { "entries no longer match" };
            let cure = "   = if this run was complete, `--write-baseline` removes what is no longer needed";
            remark(&format!("warning: {} baseline {entries}\n{}{cure}", unmatched.len(), named("   =", &unmatched)));
        }
        unmatched
    }

    /// Writes the file of `--write-baseline`, if there is one. It returns whether the problems are thereby accepted,
    /// which is so unless `--baseline` judges them.
    pub fn write(&self, problems: &[Problem], scope: Scope<'_>) -> Result<bool> {
        let Some(path) = &self.target else { return Ok(false) };
        let kinds = Vec::from_iter(self.kinds.iter().map(String::as_str));
        let Changes { entries, added, adjusted, removed } =
            clrig_baseline::update(path, &kinds, &self.list, problems, scope)?;
        let noun = if entries == 1 { "entry" } else { "entries" };
        let changes = format!("{added} added, {adjusted} adjusted, {} removed", removed.len());
        say(&format!("clrig: {} has {entries} {noun}: {changes}\n{}", path.display(), named("  removed:", &removed)));
        if scope.sections.is_empty() && entries > added {
            say("clrig: no entry was removed, since this run may not have reached every problem\n");
        }
        Ok(!self.is_given)
    }

    /// Says that the file of `--write-baseline` is not written, if there is one.
    pub fn tell_unwritten(&self, cause: &str) {
        self.target.iter().for_each(|path| say(&format!("clrig: {} was not written, since {cause}\n", path.display())));
    }
}

/// Describes a finding by the names on which a baseline keys.
pub fn problem(Finding { kind, grade, kernel, variable, locations, rest, .. }: &Finding) -> Problem {
    let problem = Problem::finding(kind, grade, kernel.as_deref(), variable.as_deref());
    let at = locations.first().unwrap_or(&rest["call_sites"][0]);
    match at["file"].as_str().zip(at["line"].as_u64()) {
        None => problem,
        Some((file, line)) if locations.is_empty() => problem.called_at(file, line),
        Some((file, line)) => problem.at(file, line, at["column"].as_u64().unwrap_or_default()),
    }
}

/// Marks the findings that have just been written into a baseline as listed.
pub fn accept(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| problem(finding).can_be_listed()) {
        finding.baseline.get_or_insert_default();
    }
}

/// Gives each of the first entries a line that begins with `lead`, and counts the others.
fn named(lead: &str, entries: &[String]) -> String {
    let more = (entries.len() > NAMED).then(|| format!("and {} more", entries.len() - NAMED));
    entries.iter().take(NAMED).chain(&more).map(|entry| format!("{lead} {}\n", printable(entry))).collect()
}

/// Whether two paths lead to one file, or would if it existed.
fn is_same_file(first: &Path, second: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let (here, there) = (identity(first), identity(second));
    here == there && (here.is_some() || path::absolute(first).ok() == path::absolute(second).ok())
}
