//! Generates and shrinks the contents of a buffer.
//!
//! proptest's own vectors lose one element in each step, so a long one uses up the steps that shrinking is allowed.
//! Here the short lengths are tried first, and then elements are cut out in blocks whose size is halved.

use std::iter;
use std::ops::Range;

use proptest::prelude::*;
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;

/// How many of the least lengths are each tried.
const SHORT_LENGTHS: usize = 8;

#[derive(Debug)]
pub struct Buffers<S> {
    pub element: S,
    pub least: usize,
    pub most: usize,
}

/// Lists the ends of a range of lengths and its lengths that are next to a power of two, in rising order.
fn edges(least: usize, most: usize) -> Vec<usize> {
    let near_powers = (0..usize::BITS).flat_map(|exponent| (1 << exponent) - 1..=(1 << exponent) + 1);
    let mut edges = Vec::from_iter(near_powers.chain([least, most]).filter(|length| (least..=most).contains(length)));
    edges.sort_unstable();
    edges.dedup();
    edges
}

impl<S: Strategy> Strategy for Buffers<S> {
    type Tree = Buffer<S::Tree>;
    type Value = Vec<S::Value>;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let Self { least, most, .. } = *self;
        let length =
            prop_oneof![least..=most, proptest::sample::select(edges(least, most))].new_tree(runner)?.current();
        let elements = iter::repeat_with(|| self.element.new_tree(runner)).take(length).collect::<Result<_, _>>()?;
        Ok(Buffer { elements, kept: Kept::all(least, length), simplest: 0, undo: None })
    }
}

pub struct Buffer<T> {
    elements: Vec<T>,
    kept: Kept,
    /// How many of the kept elements can be made no simpler.
    simplest: usize,
    undo: Option<Undo>,
}

/// The way back from the latest step.
enum Undo {
    Restore(Vec<usize>),
    Complicate(usize),
}

impl<T: ValueTree> ValueTree for Buffer<T> {
    type Value = Vec<T::Value>;

    fn current(&self) -> Self::Value {
        self.kept.indices.iter().map(|&index| self.elements[index].current()).collect()
    }

    fn simplify(&mut self) -> bool {
        if let Some(before) = self.kept.cut() {
            self.undo = Some(Undo::Restore(before));
            return true;
        }
        while let Some(&index) = self.kept.indices.get(self.simplest) {
            if self.elements[index].simplify() {
                self.undo = Some(Undo::Complicate(index));
                return true;
            }
            self.simplest += 1;
        }
        false
    }

    fn complicate(&mut self) -> bool {
        match self.undo.take() {
            Some(Undo::Restore(before)) => self.kept.indices = before,
            Some(Undo::Complicate(index)) if self.elements[index].complicate() => {
                self.undo = Some(Undo::Complicate(index))
            }
            _ => return false,
        }
        true
    }
}

/// The elements that have not been cut out, and the cuts that are yet to be tried.
struct Kept {
    indices: Vec<usize>,
    least: usize,
    cuts: Box<dyn Iterator<Item = Cut>>,
}

enum Cut {
    /// This many elements at the end.
    Tail(usize),
    /// The elements that had these places in the generated buffer.
    Block(Range<usize>),
}

impl Kept {
    fn all(least: usize, length: usize) -> Self {
        let short = least..length.min(least + SHORT_LENGTHS);
        let prefixes = short.clone().chain(edges(short.end, length)).map(move |kept| Cut::Block(kept..length));
        let sizes = (0..=length.max(1).ilog2()).rev().map(|exponent| 1 << exponent);
        let blocks = move |size| (0..length).step_by(size).rev().map(move |start| Cut::Block(start..start + size));
        let cuts = prefixes.chain(sizes.clone().map(Cut::Tail)).chain(sizes.flat_map(blocks));
        Self { indices: (0..length).collect(), least, cuts: Box::new(cuts) }
    }

    /// Makes the next cut that removes something and leaves enough, and returns the indices as they were before it.
    fn cut(&mut self) -> Option<Vec<usize>> {
        let Self { indices, least, cuts } = self;
        let place = |index: usize| indices.partition_point(|&kept| kept < index);
        let mut places = cuts.map(|cut| match cut {
            Cut::Tail(count) => indices.len().saturating_sub(count)..indices.len(),
            Cut::Block(block) => place(block.start)..place(block.end),
        });
        let places = places.find(|places| (1..=indices.len() - *least).contains(&places.len()))?;
        let before = indices.clone();
        indices.drain(places);
        Some(before)
    }
}
