//! An index that finds which of many ranges overlap a given one. The ranges may also overlap each other.

use std::collections::BTreeSet;
use std::ops::Range;

/// A range's start, end and name. Only the bounds of a search have `None` for a name, since it sorts before every real
/// name.
type Key<T> = (usize, usize, Option<T>);

/// A set of ranges, each with a name of type `T`.
///
/// Ranges are sorted into classes by the power of two below their length. The length in a class is bounded, so a search
/// need only look at the ranges that start a short way before its own.
pub struct Intervals<T> {
    /// The latest range is kept out of the classes until another comes, because most ranges are removed before that.
    newest: Option<(Range<usize>, T)>,
    /// The classes that have any ranges, each after its power of two, in ascending order.
    classes: Vec<(u32, BTreeSet<Key<T>>)>,
}

impl<T> Default for Intervals<T> {
    fn default() -> Self {
        Self { newest: None, classes: Vec::new() }
    }
}

impl<T: Copy + Ord> Intervals<T> {
    /// Adds a range, which must not be empty.
    pub fn insert(&mut self, range: Range<usize>, name: T) {
        let Some((range, name)) = self.newest.replace((range, name)) else { return };
        let class = self.class_of(&range).unwrap_or_else(|position| {
            self.classes.insert(position, (range.len().ilog2(), BTreeSet::new()));
            position
        });
        self.classes[class].1.insert((range.start, range.end, Some(name)));
    }

    /// Finds the position of a range's class, or else the position at which that would be.
    fn class_of(&self, range: &Range<usize>) -> Result<usize, usize> {
        self.classes.binary_search_by_key(&range.len().ilog2(), |&(power, _)| power)
    }

    pub fn remove(&mut self, range: Range<usize>, name: T) {
        if self.newest.take_if(|newest| newest.0 == range && newest.1 == name).is_some() {
            return;
        }
        let Ok(class) = self.class_of(&range) else { return };
        let entries = &mut self.classes[class].1;
        entries.remove(&(range.start, range.end, Some(name)));
        if entries.is_empty() {
            self.classes.remove(class);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.newest.is_none() && self.classes.is_empty()
    }

    /// Gives the greatest name under which exactly this range was inserted.
    pub fn last_named(&self, range: &Range<usize>) -> Option<T> {
        let newest = self.newest.as_ref().filter(|(newest, _)| newest == range).map(|&(_, name)| name);
        let same = (range.start, range.end, None)..(range.start, range.end + 1, None);
        newest.max(self.class_of(range).ok().and_then(|class| self.classes[class].1.range(same).next_back()?.2))
    }

    /// Gives the names of the ranges that overlap this one.
    pub fn overlapping(&self, range: Range<usize>) -> impl Iterator<Item = T> {
        self.overlaps(range).map(|(_, name)| name)
    }

    /// Gives the ranges that overlap this one, with their names.
    pub fn overlaps(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, T)> {
        let newest = self.newest.clone().filter(|(newest, _)| newest.start < range.end && range.start < newest.end);
        let filed = self.classes.iter().flat_map(move |(class, entries)| {
            let earliest = range.start.saturating_sub(2usize.saturating_pow(class + 1));
            let near = entries.range((earliest, 0, None)..(range.end, 0, None));
            near.filter_map(move |&(start, end, name)| (end > range.start).then_some((start..end, name?)))
        });
        filed.chain(newest)
    }
}
