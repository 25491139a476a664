//! A program's text, sorted back into the files that `#include` and `#line` say it came from.

use rustc_hash::FxHashMap;

use super::{SourceMap, Span};

/// The lines of one file name, in rising order of their numbers. Coverage is reported against these.
#[derive(Debug)]
pub struct Listing<'a> {
    /// The file's name, after any `#line` directive.
    pub name: &'a str,
    /// The number and the text of each line. Blank lines and the `#line` directives themselves are left out.
    /// The text is empty if it is not at hand, as for a source that was compiled elsewhere.
    pub lines: Vec<(u32, &'a str)>,
}

/// A position in one of the [`Listings`].
#[derive(Clone, Copy, Debug)]
pub struct ListingPosition {
    /// An index into [`Listings::all`].
    pub listing: usize,
    /// The line's number.
    pub line: u32,
    /// The offset within the line, in bytes.
    pub offset: u32,
}

/// The listings of one program. Several have the same name if they come from different units, or from different
/// inclusions, or if `#line` gives a number twice.
#[derive(Debug, Default)]
pub struct Listings<'a> {
    /// The listings, in the order of their first lines.
    pub all: Vec<Listing<'a>>,
    /// The position at which each listed line starts, with its listing and its number.
    starts: Vec<(u32, usize, u32)>,
}

impl Listings<'_> {
    /// The position at which `span` starts.
    pub fn place(&self, span: Span) -> Option<ListingPosition> {
        let index = self.starts.partition_point(|&(start, ..)| start <= span.start).checked_sub(1)?;
        let (start, listing, line) = self.starts[index];
        Some(ListingPosition { listing, line, offset: span.start - start })
    }
}

impl SourceMap {
    /// Sorts every line into its listing.
    pub fn listings(&self) -> Listings<'_> {
        let mut listings = Listings::default();
        for file in &self.files {
            // By name, the latest listing of this file and the number of its last line.
            let mut latest = FxHashMap::<&str, (usize, u32)>::default();
            for (index, &offset) in (0..).zip(file.line_starts()) {
                let text = file.line_text(offset as usize).trim_end();
                let is_stand_in = file.renumbering(index).is_some_and(|renumbering| renumbering.column.is_some());
                let is_directive =
                    !is_stand_in && file.renumberings.binary_search_by_key(&(index + 1), |next| next.from_line).is_ok();
                let skipped = &file.skipped[..file.skipped.partition_point(|next| next.0.from_line <= index + 1)];
                let (name, line) = match skipped.last() {
                    _ if text.is_empty() || is_directive => continue,
                    Some((next, _)) if next.from_line > index => continue,
                    Some((renumbering, last)) if index <= *last => renumbering.apply(index),
                    _ => file.presumed(index),
                };
                let listing = match latest.get(&**name) {
                    // Several instructions stand in for one line, which is listed once.
                    Some(&(_, last)) if last == line && is_stand_in => continue,
                    Some(&(listing, last)) if last < line => listing,
                    _ => {
                        listings.all.push(Listing { name, lines: Vec::new() });
                        listings.all.len() - 1
                    }
                };
                latest.insert(name, (listing, line));
                listings.all[listing].lines.push((line, if is_stand_in { "" } else { text }));
                listings.starts.push((file.base + offset, listing, line));
            }
        }
        listings
    }
}
