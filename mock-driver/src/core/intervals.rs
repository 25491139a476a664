//! Finds which of many ranges, which may overlap each other, touch a given one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Named ranges, filed by the power of two below their length: in one class, only those that start near can overlap.
pub struct Intervals<T> {
    /// Not filed until another comes, since most are removed before that.
    newest: Option<(Range<usize>, T)>,
    classes: BTreeMap<u32, BTreeMap<(usize, usize), BTreeSet<T>>>,
}

impl<T> Default for Intervals<T> {
    fn default() -> Self {
        Self { newest: None, classes: BTreeMap::new() }
    }
}

impl<T: Copy + Ord> Intervals<T> {
    /// The range is not empty.
    pub fn insert(&mut self, range: Range<usize>, name: T) {
        let Some((range, name)) = self.newest.replace((range, name)) else { return };
        self.classes.entry(range.len().ilog2()).or_default().entry((range.start, range.end)).or_default().insert(name);
    }

    pub fn remove(&mut self, range: Range<usize>, name: T) {
        if self.newest.take_if(|newest| newest.0 == range && newest.1 == name).is_some() {
            return;
        }
        let (class, key) = (range.len().ilog2(), (range.start, range.end));
        let Some(ranges) = self.classes.get_mut(&class) else { return };
        if ranges.get_mut(&key).is_some_and(|names| names.remove(&name) && names.is_empty()) {
            ranges.remove(&key);
        }
        if ranges.is_empty() {
            self.classes.remove(&class);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.newest.is_none() && self.classes.is_empty()
    }

    pub fn overlapping(&self, range: Range<usize>) -> impl Iterator<Item = T> {
        let newest = self.newest.as_ref().filter(|(newest, _)| newest.start < range.end && range.start < newest.end);
        let filed = self.classes.iter().flat_map(move |(class, ranges)| {
            let earliest = range.start.saturating_sub(2usize.saturating_pow(class + 1));
            let near = ranges.range((earliest, 0)..(range.end, 0));
            near.filter(move |((_, end), _)| *end > range.start).flat_map(|(_, names)| names.iter().copied())
        });
        filed.chain(newest.map(|&(_, name)| name))
    }
}
