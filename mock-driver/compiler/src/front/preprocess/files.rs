//! Finds the file that an `#include` names, among the unit's own headers or on the disk.

use super::limits::MAX_SOURCE_BYTES;
use crate::text;
use crate::unit::{Header, Unit};
use rustc_hash::FxHashMap;
use std::io;

pub(super) struct Files<'a> {
    unit: &'a mut Unit,
    directories: &'a [String],
    known: FxHashMap<String, Header>,
}

impl<'a> Files<'a> {
    pub fn new(unit: &'a mut Unit, directories: &'a [String]) -> Self {
        let known = unit.headers.iter().rev().map(|header| (normalized(&header.name), header.clone())).collect();
        Self { unit, directories, known }
    }

    /// Looks beside the including file, among the embedded headers, in the working directory, and then under each `-I`.
    ///
    /// If the main source is a file in another folder, that folder is searched in place of the working directory, which
    /// then comes last. `beside` is the including file, and is `None` for `<name>`. As in C, that form prefers the `-I`
    /// folders to the source's own.
    pub fn find(&mut self, name: &str, beside: Option<&str>) -> io::Result<Option<Header>> {
        let source = self.unit.name.clone();
        let home = folder_of(&source);
        let early = [beside.map(folder_of), (beside.is_some() || home.is_empty()).then_some(home)];
        let directories = self.directories.iter().map(String::as_str);
        for directory in early.into_iter().flatten().chain(directories).chain([home, ""]) {
            let path = match directory {
                _ if is_absolute(name) => name.to_owned(),
                _ if directory.is_empty() || directory.ends_with(SEPARATORS) => format!("{directory}{name}"),
                _ => format!("{directory}/{name}"),
            };
            if let Some(header) = self.open(&path)? {
                return Ok(Some(header));
            }
        }
        Ok(None)
    }

    fn open(&mut self, path: &str) -> io::Result<Option<Header>> {
        let key = normalized(path);
        if let Some(header) = self.known.get(&key) {
            return Ok(Some(header.clone()));
        }
        let file = text::path(path);
        // Reading a device or a pipe might never end.
        if self.unit.self_contained || !file.is_file() {
            return Ok(None);
        }
        if file.metadata()?.len() > MAX_SOURCE_BYTES as u64 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let header = Header { name: path.into(), text: text::decode(&std::fs::read(file)?).into() };
        self.unit.headers.push(header.clone());
        self.known.insert(key, header.clone());
        Ok(Some(header))
    }
}

/// The separators in a path. Paths are handled as text, in the same way on every system, because loading a stored
/// binary repeats the search among the headers that it holds.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// Returns the path up to and including its last separator.
fn folder_of(file: &str) -> &str {
    &file[..file.rfind(SEPARATORS).map_or(0, |last| last + 1)]
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(SEPARATORS) || path.as_bytes().get(1) == Some(&b':')
}

pub(super) fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in path.split(SEPARATORS).enumerate() {
        match part {
            "." => {}
            "" if index > 0 => {}
            ".." if parts.last().is_some_and(|&last| !matches!(last, ".." | "")) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
