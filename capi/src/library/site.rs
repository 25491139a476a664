//! Finds the program's own call in a backtrace, since C callers do not say where they are.

use std::backtrace::Backtrace;

use clrig::raw::Entry;

/// The calling function, with its file and line if the program has debug info.
pub fn of_caller() -> Option<String> {
    first_foreign_frame(&Backtrace::force_capture().to_string())
}

fn first_foreign_frame(backtrace: &str) -> Option<String> {
    let mut lines = backtrace.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        let Some((_, function)) = line.split_once(": ") else { continue };
        let place = lines.next_if(|line| line.starts_with("at "));
        let path = function.trim_start_matches('<');
        let is_ours = ["clrig", "core::", "std::", "alloc::", "__rust"].iter().any(|prefix| path.starts_with(prefix));
        if !is_ours && function != "<unknown>" && Entry::from_name(function).is_none() {
            return Some(place.map_or(function.into(), |place| format!("{function} {place}")));
        }
    }
    None
}
