//! The text of a covered source, and the file in which coverage tools find it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clrig_compiler::source::Listing;
use clrig_compiler::text;

use crate::report::source_name::{self, UNNAMED, trimmed};

/// The last line that is saved of a source. There is a limit because `#line` can ask for thousands of millions of blank
/// lines.
const MAX_LINES: u32 = 1 << 24;

/// The name and the text of one source of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Source {
    name: String,
    /// The lines that are not blank, with their numbers, in rising order.
    lines: Vec<(u32, String)>,
}

impl Source {
    pub fn new(listing: &Listing<'_>) -> Self {
        let lines = listing.lines.iter().map(|&(number, line)| (number, trimmed(line).into()));
        Self { name: text::readable(listing.name).into(), lines: lines.collect() }
    }

    /// The name by which findings refer to the source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the source got a name from `#line` or `#include`, instead of one that the simulator gave it.
    pub fn is_named(&self) -> bool {
        !self.name.starts_with('<') && !source_name::is_derived(&self.name)
    }

    /// The name that the program gave the source, or `<source>` if it gave none.
    pub fn given_name(&self) -> &str {
        if source_name::is_derived(&self.name) { UNNAMED } else { &self.name }
    }

    /// A file name that depends on the name and the text alone, and so is the same in every process and every run. For a
    /// whole source with no name, it is the name that findings give.
    pub fn unique_name(&self) -> String {
        source_name::unique(self.given_name(), self.lines.iter().map(|(number, line)| (*number, &**line)))
    }

    /// Finds the file that the source is named after, provided that it has the same text. Tests often run in a folder
    /// below the one from which the name starts, so the folders above are tried too.
    pub fn original(&self) -> Option<PathBuf> {
        let here = env::current_dir().ok().filter(|_| self.is_named())?;
        let above = here.ancestors().skip(1).map(|folder| folder.join(&self.name));
        [PathBuf::from(&self.name)].into_iter().chain(above).find(|file| self.is_in(file))
    }

    /// Whether `file` has each of the source's lines, at the same number. A line that is not at hand matches any.
    fn is_in(&self, file: &Path) -> bool {
        // Reading a device or a pipe might never end.
        let Some(Ok(bytes)) = file.is_file().then(|| fs::read(file)) else { return false };
        // A source that came through a Rust string has lost any bytes that are not UTF-8.
        let text = String::from_utf8_lossy(&bytes);
        let mut theirs = (1..).zip(text.lines());
        self.lines.iter().all(|(number, line)| {
            theirs
                .find(|(theirs, _)| theirs == number)
                .is_some_and(|(_, theirs)| line.is_empty() || trimmed(theirs) == text::readable(line))
        })
    }

    /// Writes the source to `file`, with each line at its own number, and returns the path.
    pub fn save(&self, file: PathBuf) -> io::Result<PathBuf> {
        let (mut whole, mut last) = (String::new(), 0);
        for (number, line) in self.lines.iter().filter(|(number, _)| (1..=MAX_LINES).contains(number)) {
            whole.extend(["\n".repeat((number - last - 1) as usize).as_str(), line, "\n"]);
            last = *number;
        }
        let written =
            file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text::encode(&whole)));
        written.map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", file.display())))?;
        Ok(file)
    }
}
