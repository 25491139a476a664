//! Joins a source, its headers and its `-D` options into one text that any driver can build without the disk.
//!
//! Each `#include` is replaced by its file, between `#line` directives that keep the files' own names and numbers.
//! Macros and conditionals stay as they are, for the device to decide. So a header is embedded even if it is included
//! only in a branch that the simulator's device skips.

use super::files::{Files, normalized};
use super::limits::{MAX_INCLUDE_DEPTH, MAX_SOURCE_BYTES};
use super::outline::{Directive, Outline};
use crate::options::{MacroOption, Options};
use crate::source::SourceMap;
use crate::unit::{Header, Unit};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::rc::Rc;

/// A source that needs no other file.
#[derive(Debug)]
pub struct Embedded {
    /// The text, with LF for each line's ending.
    pub source: String,
    /// The words that stand in conditionals or in the bodies of macros, and are not among `macros`.
    pub free_words: BTreeSet<String>,
    /// The macros that a `#define` in any branch, or a `-D`, gives a meaning.
    pub macros: BTreeSet<String>,
}

/// The file name of the lines that belong to none of the user's files.
const GENERATED: &str = "<generated>";

/// Embeds the headers of `unit`, which gains any that it did not hold. `built` is from a build of that unit, and says
/// what each `#include` found there. Files below the folder `root` are named from that folder.
pub fn embed(unit: &mut Unit, options: &Options, built: &SourceMap, root: &str) -> Result<Embedded, String> {
    let main = Header { name: unit.name.clone(), text: unit.source.clone() };
    unit.self_contained = false;
    let mut embedder = Embedder {
        files: Files::new(unit, &options.include_directories),
        root,
        inclusions: built.inclusions().collect(),
        outlines: FxHashMap::default(),
        open: Vec::new(),
        settled: Vec::new(),
        text: format!("#line 1 \"{GENERATED}\"\n"),
    };
    embedder.macro_options(&options.macros);
    embedder.text.push('#');
    embedder.file(&main, built.last_root())?;

    let mut free_words = BTreeSet::new();
    let mut macros: BTreeSet<String> = options.macros.iter().map(|option| option.name().into()).collect();
    for directive in embedder.outlines.values().flat_map(|outline| &outline.0.directives) {
        if directive.name() == "define" {
            macros.extend(directive.words.get(1).cloned());
        }
        if directive.name() == "define" || directive.opens_conditional() || directive.ends_branch() {
            free_words.extend(directive.words.iter().cloned());
        }
    }
    free_words.retain(|word| !macros.contains(word));
    let source = embedder.text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(Embedded { source: format!("{source}#line 1 \"{GENERATED}\"\n"), free_words, macros })
}

struct Embedder<'a> {
    files: Files<'a>,
    root: &'a str,
    /// What the build read at each `#include`. See [`SourceMap::inclusions`].
    inclusions: BTreeMap<(usize, usize), (usize, Header)>,
    /// By the file's name, its outline and a number of its own.
    outlines: FxHashMap<String, (Rc<Outline>, usize)>,
    /// The files that are being embedded, the outermost first.
    open: Vec<String>,
    /// The numbers and the guards of the files that any device which gets to this point would not read again. They are
    /// not embedded again, or a web of headers would grow exponentially.
    settled: Vec<Option<(usize, Option<String>)>>,
    text: String,
}

impl Embedder<'_> {
    /// Writes each `-D` so that one which is given at run time overrides it.
    fn macro_options(&mut self, macros: &[MacroOption]) {
        for (index, option) in macros.iter().enumerate() {
            let name = option.name();
            if macros[index + 1..].iter().all(|later| later.name() != name) {
                let test = if let MacroOption::Define(_) = option { "ifndef" } else { "ifdef" };
                _ = writeln!(self.text, "#{test} {name}\n{}\n\n#endif", option.directive());
            }
        }
    }

    /// Writes a file, after a `#` that has been written already. `reading` is its number among the files of the build,
    /// unless the build did not read it at this place.
    fn file(&mut self, header: &Header, reading: Option<usize>) -> Result<(), String> {
        let name = normalized(header.name.strip_prefix(self.root).unwrap_or(&header.name));
        if self.open.len() > MAX_INCLUDE_DEPTH || self.text.len() + header.text.len() > MAX_SOURCE_BYTES {
            let limits = format!("{} MiB or {MAX_INCLUDE_DEPTH} levels", MAX_SOURCE_BYTES >> 20);
            return Err(format!("with '{name}', the headers of all devices exceed the limit of {limits}"));
        }
        let count = self.outlines.len();
        let known = self.outlines.entry(name.clone()).or_insert_with(|| (Outline::of(&header.text).into(), count));
        let (outline, number) = known.clone();
        let is_settled = self.settled.iter().flatten().any(|settled| settled.0 == number);
        if is_settled || (reading.is_none() && self.open.contains(&name)) {
            _ = writeln!(self.text, "line 1 \"{GENERATED}\"");
            if !is_settled {
                _ = writeln!(self.text, "#error a file that includes itself on some devices only is not supported");
            }
            return Ok(());
        }
        if outline.guard.is_some() || outline.has_pragma_once {
            self.settled.push(Some((number, outline.guard.clone().filter(|_| !outline.has_pragma_once))));
        }
        if outline.has_pragma_once {
            let guard = format!("CLRIG_ONCE_{number}");
            _ = write!(self.text, "line 1 \"{GENERATED}\"\n#ifndef {guard}\n#define {guard}\n#");
        }
        self.open.push(name);
        self.body(header, &outline, reading)?;
        self.open.pop();
        // The blank line ends a last line that has a backslash.
        self.text += "\n\n";
        if outline.has_pragma_once {
            _ = writeln!(self.text, "#line 1 \"{GENERATED}\"\n#endif");
        }
        Ok(())
    }

    fn body(&mut self, header: &Header, outline: &Outline, reading: Option<usize>) -> Result<(), String> {
        self.renumber(1);
        self.text.push('\n');
        let mut copied = header.text.len() - header.text.trim_start_matches('\u{feff}').len();
        let (mut branches, mut has_shifted) = (Vec::new(), false);
        for (index, directive) in outline.directives.iter().enumerate() {
            let is_guard = outline.guard.is_some() && [0, outline.directives.len() - 1].contains(&index);
            if directive.ends_branch() && !is_guard {
                self.settled.truncate(branches.pop().unwrap_or(usize::MAX));
            }
            if (directive.opens_conditional() || directive.ends_branch()) && directive.name() != "endif" && !is_guard {
                branches.push(self.settled.len());
            }
            if let ("undef", Some(name)) = (directive.name(), directive.words.get(1)) {
                self.settled.iter_mut().for_each(|file| _ = file.take_if(|file| file.1.as_ref() == Some(name)));
            }

            self.text += &header.text[copied..directive.range.start];
            copied = directive.range.end;
            let is_replaced = self.replace(header, directive, reading)?;
            if !is_replaced {
                self.text += &header.text[directive.range.clone()];
            }
            // A device that skips a branch also skips the `#line` directives in it.
            has_shifted |= is_replaced;
            if is_replaced || (has_shifted && directive.ends_branch()) {
                self.text += "\n#";
                self.renumber(directive.next_line);
            }
        }
        self.text += &header.text[copied..];
        Ok(())
    }

    /// Writes what stands for a directive that needs the disk, and says whether it is one.
    fn replace(&mut self, header: &Header, directive: &Directive, reading: Option<usize>) -> Result<bool, String> {
        let words = &directive.words;
        if directive.name() == "include" {
            let place = reading.map(|file| (file, directive.range.start)..(file, directive.range.end));
            match place.and_then(|place| self.inclusions.range(place).next()).map(|found| found.1.clone()) {
                Some((reading, included)) => self.file(&included, Some(reading))?,
                // A file that does not exist is left for the device that wants it to report.
                None => match self.find(header, words.get(1))? {
                    Some(included) => self.file(&included, None)?,
                    None => return Ok(false),
                },
            }
            return Ok(true);
        }
        let (mut rewritten, mut rest) = (Vec::new(), &words[..]);
        while let [word, after @ ..] = rest {
            rest = after;
            rewritten.push(word.as_str());
            if let ("__has_include", [open, name, _, after @ ..]) = (word.as_str(), rest)
                && open == "("
                && self.find(header, Some(name))?.is_some()
            {
                rest = after;
                rewritten.pop();
                rewritten.push("1");
            }
        }
        if directive.is_pragma_once() {
            _ = write!(self.text, "line 1 \"{GENERATED}\"");
        } else if rewritten.len() < words.len() && directive.name().ends_with("if") {
            _ = write!(self.text, "line 1 \"{GENERATED}\"\n#{}", rewritten.join(" "));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Looks for the file that `name` stands for in `header`, if it is in quotes or in angle brackets.
    fn find(&mut self, header: &Header, name: Option<&String>) -> Result<Option<Header>, String> {
        let Some(name) = name.filter(|name| name.starts_with(['"', '<'])) else { return Ok(None) };
        let found = self.files.find(name.trim_matches(['"', '<', '>']), name.starts_with('"').then_some(&header.name));
        found.map_err(|error| format!("cannot read {name}: {error}"))
    }

    /// Writes a `#line` for the file that is being embedded, without the `#` and the line's ending.
    fn renumber(&mut self, line: usize) {
        let name = self.open.last().map_or("", String::as_str);
        _ = write!(self.text, "line {line} \"{}\"", name.replace('"', "\\\"").replace('?', "\\?").replace('\n', "\\n"));
    }
}
