//! Counts by the file that holds each source, in which form they are written and added up across processes.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::{fs, io};

use super::counts::Counts;

/// The counts of each file. It displays as a text from which [`parse`](Self::parse) restores it. A tracefile would not
/// do for that, since it numbers the conditions of a line, and other build options give a line other conditions.
#[derive(Default)]
pub(crate) struct FileCounts(BTreeMap<String, Counts>);

impl FileCounts {
    pub(super) fn add(&mut self, file: &str, counts: &Counts) {
        self.0.entry(file.replace(['\n', '\r'], " ")).or_default().merge(counts);
    }

    /// Adds counts whose paths start from the working directory, under paths that are the same from anywhere.
    pub fn add_from_here(&mut self, other: &Self) -> io::Result<()> {
        other
            .0
            .iter()
            .try_for_each(|(file, counts)| fs::canonicalize(file).map(|file| self.add(&file.to_string_lossy(), counts)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (mut files, mut counts) = (BTreeMap::<String, Counts>::new(), None);
        for line in text.lines() {
            match line.strip_prefix("file ") {
                Some(file) => counts = Some(files.entry(file.into()).or_default()),
                None => counts.as_mut()?.add_line_of_text(line)?,
            }
        }
        Some(Self(files))
    }

    pub fn lcov(&self) -> String {
        self.0.iter().map(|(file, counts)| counts.record(file)).collect()
    }

    pub fn missed(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(file, counts)| counts.missed(file))
    }
}

impl Display for FileCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(file, counts)| write!(formatter, "file {file}\n{counts}"))
    }
}
