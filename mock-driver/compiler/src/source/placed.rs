//! Spans for a program that was compiled elsewhere, and whose instructions come with lines and columns.

use std::sync::Arc;

use super::{Renumbering, SourceMap, Span};

impl SourceMap {
    /// Adds a file and gives the span of its start, unless the positions have run out.
    pub fn add_text(&mut self, name: &str, text: &str) -> Option<Span> {
        self.add(name.into(), text.into(), Span::default()).map(|base| Span::new(base, base))
    }

    /// Gives the span of a line in the file of `start`, if the file has that line. With a column, it is the span of the
    /// word there. Lines and columns count from 1.
    pub fn at(&self, start: Span, line: u32, column: Option<u32>) -> Option<Span> {
        /// The most bytes of a word, or of the indentation before one, that are looked at.
        const REACH: usize = 256;
        let file = &self.files[self.index_of(start)?];
        let (starts, index) = (file.line_starts(), (line as usize).checked_sub(1)?);
        let (first, end) = (*starts.get(index)?, starts.get(index + 1).map_or(file.text.len() as u32, |next| next - 1));
        let run = |from: u32, is_part: fn(&u8) -> bool| {
            from + file.text.as_bytes()[from as usize..end as usize]
                .iter()
                .take(REACH)
                .take_while(|byte| is_part(byte))
                .count() as u32
        };
        let (from, to) = match column {
            None => (first, end),
            Some(column) => {
                let from = run(first.saturating_add(column.saturating_sub(1)).min(end), u8::is_ascii_whitespace);
                (from, run(from, |&byte| byte == b'_' || byte.is_ascii_alphanumeric()))
            }
        };
        Some(Span::new(file.base + from, file.base + to))
    }

    /// Adds texts that stand in for places in files that are not at hand, and gives a span for each. A row has a file's
    /// name, a line, a column and one line of text. The rows of a file must be together, in the order of their lines.
    pub fn add_stand_ins<'a>(&mut self, rows: impl Iterator<Item = (&'a str, u32, u32, &'a str)>) -> Option<Vec<Span>> {
        let (mut text, mut renumberings) = (String::new(), Vec::<Renumbering>::new());
        let mut shared: Option<(&str, Arc<str>)> = None;
        for (from_line, (name, line, column, shown)) in (0..).zip(rows) {
            shared.take_if(|(last, _)| !std::ptr::eq(*last, name));
            let name = shared.get_or_insert_with(|| (name, name.into())).1.clone();
            renumberings.push(Renumbering { from_line, line, name, column: Some(column.max(1)) });
            text.extend([shown, "\n"]);
        }
        let (start, count) = (self.add_text("", &text)?, renumberings.len() as u32);
        self.files.last_mut()?.renumberings = renumberings;
        (1..=count).map(|line| self.at(start, line, None)).collect()
    }
}
