//! Collects which functions, lines and branches of kernel source have run, and writes that as an lcov tracefile.

mod counts;
mod files;
mod source;

use std::collections::{BTreeMap, HashMap};
use std::path::{self, Path};
use std::{fs, io};

use clrig_compiler::source::ListingPosition;
use clrig_interp::Executable;

use counts::Counts;
pub(crate) use files::FileCounts;
use source::Source;

/// How often each function, line and branch of kernel source has run, counted in work-items.
///
/// A source is identified by its name and its text together, so the counts of two different texts are never added up,
/// even if they have one name. The counts of one text are added up over all the programs that it was part of, whatever
/// their build options.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Coverage {
    /// Each source with its counts, keyed by [`Source::unique_name`].
    sources: BTreeMap<String, (Source, Counts)>,
}

impl Coverage {
    /// Adds the counts of one built program.
    pub(crate) fn add(&mut self, executable: &Executable) {
        let (ran, listings) = (executable.coverage(), executable.module().sources.listings());
        let sources: Vec<_> = listings.all.iter().map(Source::new).collect();
        let names: Vec<_> = sources.iter().map(Source::unique_name).collect();
        let mut counted = HashMap::<&str, Counts>::new();
        for (function, span, calls) in ran.routines {
            let Some(ListingPosition { listing, line, .. }) = listings.place(span) else { continue };
            counted.entry(&names[listing]).or_default().add_function(function, line, calls);
        }
        for (span, runs) in ran.statements {
            let Some(ListingPosition { listing, line, .. }) = listings.place(span) else { continue };
            counted.entry(&names[listing]).or_default().raise_line(line, runs);
        }
        let mut seen = HashMap::new();
        for (span, ways) in ran.branches {
            let Some(ListingPosition { listing, line, offset }) = listings.place(span) else { continue };
            // A condition's key includes the macro that it came from. Other build options may give that macro another
            // body, and the conditions in that body are different branches.
            let body = span.macro_definition().and_then(|definition| listings.place(definition));
            let body = body.map(|at| format!("{}:{}:{}", names[at.listing], at.line, at.offset));
            let condition = format!("{offset:010} {} {}", ways.len(), body.unwrap_or_default());
            // Conditions that still have the same key are numbered in the order in which they appear.
            let repeat = seen.entry((listing, line, condition.clone())).and_modify(|last| *last += 1).or_insert(0);
            counted.entry(&names[listing]).or_default().add_branch(line, format!("{condition} {repeat}"), &ways);
        }
        for (name, source) in names.iter().zip(sources) {
            if let Some(counts) = counted.remove(&**name) {
                self.add_counts(name.clone(), source, &counts);
            }
        }
    }

    fn add_counts(&mut self, unique_name: String, source: Source, counts: &Counts) {
        self.sources.entry(unique_name).or_insert((source, Counts::default())).1.merge(counts);
    }

    /// Adds the counts of another simulator.
    pub fn merge(&mut self, other: Self) {
        for (name, (source, counts)) in other.sources {
            self.add_counts(name, source, &counts);
        }
    }

    /// How many work-items ran this line, or `None` if it holds no code.
    ///
    /// `file` is a name that findings give, provided that only one source has it, or a name in [`lcov`](Self::lcov).
    /// If only one source has no name of its own, `<source>` stands for that one.
    pub fn line(&self, file: &str, line: u32) -> Option<u64> {
        let mut named =
            self.sources.values().filter(|(source, _)| [source.name(), source.given_name()].contains(&file));
        let only = || named.next().filter(|_| named.next().is_none());
        self.sources.get(file).or_else(only)?.1.line(line)
    }

    /// An lcov tracefile, which coverage tools merge with the host program's own.
    ///
    /// A source with no name, or with one that another source has too, gets a name with a hash of its text, such as
    /// `source-8f3a60c1d2e4b597.cl`. Tools that show the text need [`write`](Self::write) instead.
    pub fn lcov(&self) -> String {
        self.named().map(|(name, counts)| counts.record(name)).collect()
    }

    /// Lists what never ran: the functions, the lines in other functions, and the conditions that did not go every way.
    /// Each is one line of text that begins with a name in [`lcov`](Self::lcov) and a line, such as
    /// `blur.cl:12: lines 12 to 14 never ran`.
    pub fn missed(&self) -> Vec<String> {
        self.named().flat_map(|(name, counts)| counts.missed(name)).collect()
    }

    /// Gives the counts of each source, under a name that no other source has.
    fn named(&self) -> impl Iterator<Item = (&str, &Counts)> {
        let mut uses_of_name = HashMap::<&str, usize>::new();
        for (source, _) in self.sources.values() {
            *uses_of_name.entry(source.name()).or_default() += 1;
        }
        self.sources.iter().map(move |(unique_name, (source, counts))| {
            let keeps_name = source.is_named() && uses_of_name[source.name()] == 1;
            (if keeps_name { source.name() } else { unique_name }, counts)
        })
    }

    /// Writes an lcov tracefile in which every name is that of a file with the source's text, as `genhtml` needs.
    ///
    /// A source keeps its own name if a file of that name, in the working directory or above it, has its text. Each of
    /// the others is saved in a folder beside the tracefile: `kernels.lcov.sources` for `kernels.lcov`.
    ///
    /// # Errors
    /// Fails if the tracefile or one of the saved sources cannot be written.
    pub fn write(&self, tracefile: impl AsRef<Path>) -> io::Result<()> {
        fs::write(&tracefile, self.save_sources(tracefile.as_ref())?)
    }

    /// Saves the sources as [`write`](Self::write) does, and returns the text of the tracefile instead of writing it.
    #[doc(hidden)]
    pub fn save_sources(&self, tracefile: &Path) -> io::Result<String> {
        Ok(self.by_file(tracefile)?.lcov())
    }

    /// Finds or saves a file for each source, as [`write`](Self::write) describes.
    pub(crate) fn by_file(&self, tracefile: &Path) -> io::Result<FileCounts> {
        let folder = path::absolute(tracefile)?.with_added_extension("sources");
        // Counts are merged by file, since two programs may hold different parts of one file.
        let mut files = FileCounts::default();
        for (unique_name, (source, counts)) in &self.sources {
            let file = source.original().map_or_else(|| source.save(folder.join(unique_name)), Ok)?;
            files.add(&file.to_string_lossy(), counts);
        }
        Ok(files)
    }
}
