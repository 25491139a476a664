//! A map that gives some bytes a value each, and stores them as runs.

use std::collections::BTreeMap;
use std::ops::Range;

/// Runs of bytes that do not overlap. The key is a run's start, and the value is its end and its bytes' value.
#[derive(Debug)]
pub struct RangeMap<T>(BTreeMap<usize, (usize, T)>);

impl<T> Default for RangeMap<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy + PartialEq> RangeMap<T> {
    /// Tells whether no byte has a value.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives the number of runs.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives these bytes a value, in place of any that they had.
    pub fn insert(&mut self, range: Range<usize>, value: T) {
        if range.is_empty() {
            return;
        }
        self.remove(range.clone());
        let Range { mut start, mut end } = range;
        if let Some((&before, _)) = self.0.range(..start).next_back().filter(|(_, run)| **run == (start, value)) {
            start = before;
        }
        if let Some(&(further, _)) = self.0.get(&end).filter(|run| run.1 == value) {
            self.0.remove(&end);
            end = further;
        }
        self.0.insert(start, (end, value));
    }

    /// Takes the value from these bytes.
    pub fn remove(&mut self, range: Range<usize>) {
        while !range.is_empty()
            && let Some((&start, &(end, value))) = self.0.range(..range.end).next_back()
            && end > range.start
        {
            if start < range.start {
                self.0.insert(start, (range.start, value));
            } else {
                self.0.remove(&start);
            }
            if end > range.end {
                self.0.insert(range.end, (end, value));
            }
        }
    }

    /// Gives the parts of the runs that lie within a range, in ascending order.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, T)> {
        let before = self.0.range(..range.start).next_back();
        let runs = before.into_iter().chain(self.0.range(range.clone()));
        let parts = runs.map(move |(&start, &(end, value))| (start.max(range.start)..end.min(range.end), value));
        parts.filter(|(part, _)| !part.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::RangeMap;

    #[test]
    fn the_map_agrees_with_a_plain_array() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut map, mut array) = (RangeMap::default(), [None; 40]);
        for _ in 0..2000 {
            let [changed, asked] = [(); 2].map(|()| random.usize(..20)).map(|at| at..at + random.usize(..20));
            let value = random.bool().then(|| random.u8(..2));
            match value {
                Some(value) => map.insert(changed.clone(), value),
                None => map.remove(changed.clone()),
            }
            array[changed].fill(value);
            let got = map.within(asked.clone()).flat_map(|(run, value)| run.map(move |byte| (byte, value)));
            assert!(got.eq(asked.filter_map(|byte| Some((byte, array[byte]?)))));
            assert_eq!(map.len(), array.chunk_by(|one, next| one == next).filter(|run| run[0].is_some()).count());
        }
    }
}
