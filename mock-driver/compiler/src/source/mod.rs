//! The source files of a program, and positions in them.
//!
//! All the files of a build share one range of positions, so a [`Span`] needs no name of a file. The [`SourceMap`]
//! turns a span back into a file, a line and a column.

mod listing;
mod placed;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use crate::text;
use crate::unit::Header;
pub use listing::{Listing, ListingPosition, Listings};

/// A stretch of source text. The default span lies in no file.
///
/// For text that comes from a macro's body, the span is that of the use of the outermost macro, and it also remembers
/// the text's position in the definition. A macro's arguments keep the spans at which they are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    start: u32,
    end: u32,
    in_definition: u32,
}

impl Span {
    /// What stands for the position in the definition if the text is in a macro's argument, or in the body of a
    /// predefined macro. Neither has such a position.
    const IN_ARGUMENT: u32 = u32::MAX;
    const IN_PREDEFINED: u32 = u32::MAX - 1;

    pub(crate) fn new(start: u32, end: u32) -> Self {
        Self { start, end, in_definition: 0 }
    }

    /// Whether this is the default span, which lies in no file.
    pub fn is_nowhere(self) -> bool {
        self.start == 0
    }

    /// The smallest span that covers both.
    pub fn join(self, other: Self) -> Self {
        match (self.is_nowhere(), other.is_nowhere()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self {
                start: self.start.min(other.start),
                end: self.end.max(other.end),
                in_definition: if self.start <= other.start { self.in_definition } else { other.in_definition },
            },
        }
    }

    /// The empty span just past this one, where a missing token belongs.
    pub fn after(self) -> Self {
        Self::new(self.end, self.end)
    }

    /// Where the text stands in a macro's definition, if it came from one.
    pub fn macro_definition(self) -> Option<Self> {
        let is_placed = (1..Self::IN_PREDEFINED).contains(&self.in_definition);
        is_placed.then(|| Self::new(self.in_definition, self.in_definition + 1))
    }

    /// Whether the text came out of a macro, from its body or from an argument.
    pub(crate) fn is_from_macro(self) -> bool {
        self.in_definition != 0
    }

    pub(crate) fn is_from_macro_body(self) -> bool {
        self.is_from_macro() && self.in_definition != Self::IN_ARGUMENT
    }

    /// This span, marked as that of text which came out of a macro.
    pub(crate) fn through_macro(self) -> Self {
        if self.is_from_macro() { self } else { Self { in_definition: Self::IN_ARGUMENT, ..self } }
    }

    /// This span of a macro's body, moved to the place where the macro is used.
    pub(crate) fn expanded_at(self, usage: Self) -> Self {
        match self.start {
            0 if usage.is_from_macro() => usage,
            0 => Self { in_definition: Self::IN_PREDEFINED, ..usage },
            start => Self { in_definition: start, ..usage },
        }
    }
}

/// A span as a person sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's name, after any `#line` directive.
    pub file: Cow<'a, str>,
    /// The number of the line, counted from 1, after any `#line` directive.
    pub line: u32,
    /// The column, counted in bytes from 1.
    pub column: u32,
    /// The whole line, without its ending.
    line_text: &'a str,
    /// Where in `line_text` the span starts.
    offset: usize,
    /// How many bytes of `line_text` the span covers.
    length: usize,
}

impl Location<'_> {
    /// How many bytes of a long line an excerpt keeps on each side of the span's start.
    const WINDOW: usize = 100;

    /// The line for display, cut to a window if it is long, and the columns of it (in characters) that the span covers.
    pub fn excerpt(&self) -> (String, std::ops::Range<usize>) {
        let (text, start) = (self.line_text, self.offset);
        let (from, to) = if text.len() <= 2 * Self::WINDOW {
            (0, text.len())
        } else {
            (
                text.floor_char_boundary(start.saturating_sub(Self::WINDOW)),
                text.floor_char_boundary(start + Self::WINDOW),
            )
        };
        let end = text.floor_char_boundary(start + self.length).min(to);
        let mut shown = String::from(if from > 0 { "..." } else { "" });
        let mut append = |part: &str| {
            for character in text::readable(part).chars() {
                match character {
                    '\t' => shown.push_str("    "),
                    control if control.is_control() => shown.push(char::REPLACEMENT_CHARACTER),
                    printable => shown.push(printable),
                }
            }
            shown.chars().count()
        };
        let (first, last) = (append(&text[from..start]), append(&text[start..end]));
        append(&text[end..to]);
        append(if to < text.len() { "..." } else { "" });
        (shown, first..last.max(first + 1))
    }
}

/// The effect of a `#line` directive: from the physical line `from_line` on, lines are numbered from `line` and belong
/// to the file `name`.
#[derive(Clone, Debug)]
struct Renumbering {
    from_line: u32,
    line: u32,
    name: Arc<str>,
    /// The column in that file, if the one physical line only stands in for text that is not at hand.
    column: Option<u32>,
}

impl Renumbering {
    fn apply(&self, line_index: u32) -> (&Arc<str>, u32) {
        (&self.name, self.line.saturating_add(line_index - self.from_line))
    }
}

#[derive(Clone, Debug)]
struct File {
    name: Arc<str>,
    text: Arc<str>,
    base: u32,
    included_at: Span,
    renumberings: Vec<Renumbering>,
    /// The `#line` directives that a conditional skipped, each with the last physical line of the skipped text. Only
    /// listings heed them, so that a header which is embedded there is not taken for a part of the file around it.
    skipped: Vec<(Renumbering, u32)>,
    /// The offset of each line. It is worked out on demand, since most builds never ask for a line number.
    line_starts: OnceLock<Vec<u32>>,
}

impl File {
    /// The offset of each physical line.
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line =
                |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line that starts at `offset`, without its ending.
    fn line_text(&self, offset: usize) -> &str {
        self.text[offset..].split(['\n', '\r']).next().unwrap_or_default()
    }

    /// The index and the offset of the physical line that holds `position`.
    fn line_of(&self, position: u32) -> (u32, usize) {
        let starts = self.line_starts();
        let index = starts.partition_point(|&start| start <= position - self.base) - 1;
        (index as u32, starts[index] as usize)
    }

    /// The file name and the line number that a physical line has after any `#line` directive.
    fn presumed(&self, line_index: u32) -> (&Arc<str>, u32) {
        self.renumbering(line_index).map_or((&self.name, line_index + 1), |last| last.apply(line_index))
    }

    fn renumbering(&self, line_index: u32) -> Option<&Renumbering> {
        self.renumberings[..self.renumberings.partition_point(|renumbering| renumbering.from_line <= line_index)].last()
    }
}

/// Every file of a program, in one space of positions. A file has an entry for each time that it is included.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<File>,
}

impl SourceMap {
    /// Adds a file and gives its first position, unless the positions have run out.
    pub(crate) fn add(&mut self, name: Arc<str>, text: Arc<str>, included_at: Span) -> Option<u32> {
        let base = self.files.last().map_or(1, |last| last.base + last.text.len() as u32 + 1);
        u32::try_from(base as usize + text.len() + 4).ok()?;
        let (renumberings, skipped, line_starts) = Default::default();
        self.files.push(File { name, text, base, included_at, renumberings, skipped, line_starts });
        Some(base)
    }

    /// Gives the number `line`, and perhaps a new file name, to the line after the one where `directive` ends.
    pub(crate) fn renumber(&mut self, directive: Span, line: u32, name: Option<Arc<str>>) {
        let Some(index) = self.index_of(directive) else { return };
        let file = &mut self.files[index];
        let (current, _) = file.line_of(directive.end);
        let name = name.unwrap_or_else(|| file.presumed(current).0.clone());
        file.renumberings.push(Renumbering { from_line: current + 1, line, name, column: None });
    }

    /// Notes the `#line` directives of some skipped text, which ends at `end`.
    pub(crate) fn renumber_skipped(&mut self, directives: Vec<(Span, u32, Arc<str>)>, end: Span) {
        let Some(index) = self.index_of(end) else { return };
        let file = &mut self.files[index];
        for (directive, line, name) in directives {
            let from_line = file.line_of(directive.end).0 + 1;
            file.skipped.push((Renumbering { from_line, line, name, column: None }, file.line_of(end.start).0));
        }
    }

    /// Each `#include` that read a file: the number of the including file and an offset in its directive, and the
    /// number and the contents of the included one.
    pub(crate) fn inclusions(&self) -> impl Iterator<Item = ((usize, usize), (usize, Header))> {
        self.files.iter().enumerate().filter_map(|(index, file)| {
            let includer = self.index_of(file.included_at)?;
            let offset = (file.included_at.start - self.files[includer].base) as usize;
            Some(((includer, offset), (index, Header { name: file.name.clone(), text: file.text.clone() })))
        })
    }

    /// The number of the last file that no other includes, which is the last unit's source.
    pub(crate) fn last_root(&self) -> Option<usize> {
        self.files.iter().rposition(|file| file.included_at.is_nowhere())
    }

    /// The name that the file of `span` has, whatever `#line` has said.
    pub(crate) fn own_name(&self, span: Span) -> Option<Arc<str>> {
        Some(self.files[self.index_of(span)?].name.clone())
    }

    fn index_of(&self, span: Span) -> Option<usize> {
        self.files.partition_point(|file| file.base <= span.start).checked_sub(1)
    }

    /// The file name and line number where `span` starts.
    pub fn line(&self, span: Span) -> Option<(&str, u32)> {
        let file = &self.files[self.index_of(span)?];
        let (name, line) = file.presumed(file.line_of(span.start).0);
        Some((name, line))
    }

    /// Where `span` starts, with the text of that line.
    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let file = &self.files[self.index_of(span)?];
        let (index, line_start) = file.line_of(span.start);
        let (name, line) = file.presumed(index);
        let line_text = file.line_text(line_start);
        let offset = line_text.floor_char_boundary((span.start - file.base) as usize - line_start);
        let length = ((span.end - span.start) as usize).min(line_text.len() - offset);
        let stated = file.renumbering(index).and_then(|renumbering| renumbering.column);
        let column = stated.unwrap_or_else(|| text::encode(&line_text[..offset]).len() as u32 + 1);
        Some(Location { file: text::readable(name), line, column, line_text, offset, length })
    }

    /// The text from the end of one span to the start of a later one in the same file.
    pub(crate) fn between(&self, first: Span, second: Span) -> Option<&str> {
        let file = &self.files[self.index_of(first)?];
        file.text.get((first.end - file.base) as usize..second.start.checked_sub(file.base)? as usize)
    }

    /// The `#include` that brought in the file of `span`.
    pub fn included_at(&self, span: Span) -> Option<Span> {
        Some(self.files[self.index_of(span)?].included_at).filter(|at| !at.is_nowhere())
    }
}
