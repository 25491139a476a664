//! Makes launches for proptest, and shrinks them.

use clrig::typed::KernelArgs;
use proptest::num::usize::BinarySearch;
use proptest::prelude::*;
use proptest::strategy::NewTree;
use proptest::test_runner::TestRunner;

use super::draw::Noise;
use super::{Choices, Input, Inputs};
use crate::strategy;

/// Shrinking looks for the elements that matter among this many of each buffer's.
const SHRUNK_ELEMENTS: usize = 1 << 24;

impl<A: KernelArgs, const N: usize> Inputs<A, N> {
    /// Generates launches for proptest. A launch shrinks towards zeros in all but the elements that matter, and
    /// towards small sizes. It needs the feature `proptest`.
    pub fn strategy(&self) -> impl Strategy<Value = Input<A>> + use<A, N> {
        let sizes = self.sizes.clone().map(|range| strategy::buffer(Just(()), range).prop_map(|units| units.len()));
        let inputs = self.clone();
        let (streams, window) = ([Descending(1); 16], [Descending(SHRUNK_ELEMENTS); 3]);
        (streams, window, sizes, any::<u64>().no_shrink()).prop_map(move |(streams, [end, len, lead], sizes, seed)| {
            let muted = streams.iter().rev().fold(0, |muted, &is_live| muted << 1 | u32::from(is_live == 0));
            let live = end.saturating_sub(len)..if end == SHRUNK_ELEMENTS { usize::MAX } else { end };
            let skipped = live.start.saturating_sub(lead);
            inputs.input(Choices { sizes, noise: Noise { seed, muted, live, skipped, given: Vec::new() } })
        })
    }
}

/// Always generates this number, and shrinks it towards 0 by halving.
#[derive(Clone, Copy, Debug)]
struct Descending(usize);

impl Strategy for Descending {
    type Tree = BinarySearch;
    type Value = usize;

    fn new_tree(&self, _runner: &mut TestRunner) -> NewTree<Self> {
        Ok(BinarySearch::new(self.0))
    }
}
