//! Makes launches for proptest, and shrinks them.

use clrig::typed::KernelArgs;
use proptest::num::usize::BinarySearch;
use proptest::prelude::*;
use proptest::strategy::NewTree;
use proptest::test_runner::TestRunner;

use super::draw::Noise;
use super::{Choices, Input, Inputs};
use crate::strategy;

/// Shrinking looks for the elements that matter among this many of each argument's numbers.
const SHRUNK_POSITIONS: usize = 1 << 24;

impl<A: KernelArgs, const N: usize> Inputs<A, N> {
    /// Generates launches for proptest. A launch shrinks towards zeros in all but the elements that matter, and
    /// towards small sizes. It needs the feature `proptest`.
    pub fn strategy(&self) -> impl Strategy<Value = Input<A>> + use<A, N> {
        let sizes = self.sizes.clone().map(|range| strategy::buffer(Just(()), range).prop_map(|units| units.len()));
        let inputs = self.clone();
        (Positions, Positions, sizes, any::<u64>().no_shrink()).prop_map(move |(end, len, sizes, seed)| {
            let live = end.saturating_sub(len)..if end == SHRUNK_POSITIONS { usize::MAX } else { end };
            inputs.input(Choices { sizes, noise: Noise { seed, live, given: Vec::new() } })
        })
    }
}

/// Always generates [`SHRUNK_POSITIONS`], and shrinks that towards 0 by halving.
#[derive(Debug)]
struct Positions;

impl Strategy for Positions {
    type Tree = BinarySearch;
    type Value = usize;

    fn new_tree(&self, _runner: &mut TestRunner) -> NewTree<Self> {
        Ok(BinarySearch::new(SHRUNK_POSITIONS))
    }
}
