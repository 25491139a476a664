//! Ties the recorded sources to the editor's files.
//!
//! The editor gets a recorded source by its reference, unless it has named a file that has the same text. Only a path
//! from the editor is ever opened, and never one from the recording.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;

use emmy_dap_types::responses::SourceResponse;
use emmy_dap_types::types::Source;

use crate::engine::{SourceFile, Survey, printable};

const MOST_FILE_BYTES: u64 = 1 << 24;
/// A `#line` directive can give a line any number, and the text that is sent has all the lines before it.
const MOST_LINES: u32 = 1 << 20;

#[derive(Default)]
pub struct Sources {
    /// The editor's path for each recorded file that it has a copy of.
    paths: BTreeMap<usize, String>,
    /// Whether the editor counts lines from 0, and whether it counts columns so.
    pub has_line_zero: bool,
    pub has_column_zero: bool,
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Reads the lines of a file as a [`SourceFile`] has them.
fn read_lines(path: &str) -> Option<BTreeMap<u32, String>> {
    // To open a pipe could take for ever.
    fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MOST_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = (1..).zip(text.lines().map(str::trim_end)).filter(|(_, line)| !line.is_empty());
    Some(lines.map(|(number, line)| (number, printable(line))).collect())
}

fn referenced(survey: &Survey, reference: i64) -> Result<usize, String> {
    let file = usize::try_from(reference).ok().and_then(|it| it.checked_sub(1)).filter(|&it| it < survey.files.len());
    file.ok_or_else(|| format!("No source has the reference {reference}."))
}

/// Returns the text of a recorded source.
pub fn content(survey: &Survey, reference: i64) -> Result<SourceResponse, String> {
    let file = &survey.files[referenced(survey, reference)?];
    let content = (1..=file.last_line().min(MOST_LINES)).flat_map(|number| [file.line(number), "\n"]).collect();
    Ok(SourceResponse { content, mime_type: None })
}

impl Sources {
    /// Lists the recorded files that have the text of the editor's file, and from now on shows that file for them.
    pub fn adopt(&mut self, survey: &Survey, path: &str) -> Vec<usize> {
        let lines = read_lines(path);
        // A module of SPIR-V may name its source without holding the text.
        let is_named_only = |file: &SourceFile| file.is_called(path) && file.lines.values().all(String::is_empty);
        let same = positions(survey, |file| lines.as_ref().is_some_and(|it| *it == file.lines || is_named_only(file)));
        self.paths.retain(|_, known| known != path);
        self.paths.extend(same.iter().map(|&file| (file, path.into())));
        same
    }

    /// Lists the recorded files that the editor means: by reference, or else by text, or else by name.
    pub fn find(&mut self, survey: &Survey, source: &Source) -> Result<Vec<usize>, String> {
        if let Some(reference) = source.source_reference.filter(|&it| it > 0) {
            return Ok(vec![referenced(survey, reference.into())?]);
        }
        let path = source.path.as_deref().or(source.name.as_deref()).ok_or("The source has no path.")?;
        let candidates = [
            if source.path.is_some() { self.adopt(survey, path) } else { Vec::new() },
            positions(survey, |file| file.is_called(path)),
            positions(survey, |file| base_name(&file.name) == base_name(path)),
        ];
        let found = candidates.into_iter().find(|files| !files.is_empty());
        found.ok_or_else(|| "No source in the recording has this file's text or its name.".into())
    }

    pub fn describe(&self, survey: &Survey, file: usize) -> Source {
        match self.paths.get(&file) {
            Some(path) => Source { name: Some(base_name(path).into()), path: Some(path.clone()), ..Source::default() },
            None => Source {
                name: Some(survey.files[file].name.clone()),
                source_reference: i32::try_from(file + 1).ok(),
                origin: Some("the recording".into()),
                ..Source::default()
            },
        }
    }

    /// Gives the editor's number for a line.
    pub fn line_to_editor(&self, number: u32) -> i64 {
        i64::from(number) - i64::from(self.has_line_zero)
    }

    /// Does the opposite of [`Self::line_to_editor`].
    pub fn line_from_editor(&self, line: i64) -> Result<u32, String> {
        u32::try_from(line.saturating_add(self.has_line_zero.into())).map_err(|_| format!("There is no line {line}."))
    }
}

fn positions(survey: &Survey, fits: impl Fn(&SourceFile) -> bool) -> Vec<usize> {
    (0..survey.files.len()).filter(|&file| fits(&survey.files[file])).collect()
}
