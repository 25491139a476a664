//! Generates the launches of a typed kernel, for proptest and for fuzzers.
//!
//! A launch is a function of its `Choices`. Each kind of generator only makes those, so all of them give the same
//! launches.

mod draw;
#[cfg(feature = "arbitrary")]
mod fuzzer;
mod input;
#[cfg(feature = "proptest")]
mod property;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use clrig::NdRange;
use clrig::typed::KernelArgs;

pub use draw::Draw;
use draw::{Filler, Noise};
pub use input::Input;

type Relation<A, const N: usize> = dyn Fn([usize; N], &mut A, &mut Draw) -> NdRange + Send + Sync;

/// Generates sizes and arguments for a kernel of `clrig::kernels!`. It needs the feature `proptest` or `arbitrary`.
///
/// You state only how the lengths relate. The function that you give takes `N` generated sizes, and generated arguments
/// in which each buffer has as many elements as the product of the sizes. It corrects the arguments, and returns the
/// range to launch.
///
/// ```
/// use clrig::NdRange;
/// use clrig_mock::Inputs;
/// use proptest::prelude::*;
///
/// # clrig::kernels!(mod twice = "../kernels/twice.cl");
/// let inputs = Inputs::new(|[len], args: &mut twice::args::Twice, _| {
///     args.len = len as u32;
///     NdRange::covering(len, 64)
/// });
/// proptest!(|(input in inputs.strategy())| {
///     let after = input.run();
///     prop_assert!(input.args.x.iter().zip(after.x).all(|(x, doubled)| doubled == 2.0 * x));
/// });
/// ```
///
/// An image starts as `RGBA8`, with the sizes as its sides. Local memory starts as 0, which stands for one element for
/// each work-item of a group.
#[derive(Clone)]
pub struct Inputs<A, const N: usize> {
    relation: Arc<Relation<A, N>>,
    sizes: [RangeInclusive<usize>; N],
    has_extremes: bool,
}

/// All that decides one launch.
#[derive(Debug)]
struct Choices<const N: usize> {
    sizes: [usize; N],
    noise: Noise,
}

impl<A: KernelArgs, const N: usize> Inputs<A, N> {
    /// Makes inputs whose lengths relate as `relation` says. Its last parameter [draws](Draw) further data.
    pub fn new<R: Into<NdRange>>(
        relation: impl Fn([usize; N], &mut A, &mut Draw) -> R + Send + Sync + 'static,
    ) -> Self {
        let largest = [0, 1100, 70, 20].get(N).copied().unwrap_or(5);
        Self {
            relation: Arc::new(move |sizes, args, draw| relation(sizes, args, draw).into()),
            sizes: std::array::from_fn(|_| 1..=largest),
            has_extremes: false,
        }
    }

    /// Sets the range of each size. By default a size is at least 1, and at most 1,100 if there is one, 70 if there
    /// are two, 20 if there are three, and otherwise 5. Many of the sizes are next to a power of two.
    ///
    /// # Panics
    /// Panics if a range is empty.
    #[must_use]
    #[track_caller]
    pub fn sizes(self, sizes: [RangeInclusive<usize>; N]) -> Self {
        assert!(!sizes.iter().any(RangeInclusive::is_empty), "one of the ranges {sizes:?} has no size in it");
        Self { sizes, ..self }
    }

    /// Lets numbers have any value, such as a NaN, an infinity or the least `int`. By default floats and signed
    /// integers lie between -100 and 100, so that a kernel's sums do not overflow.
    #[must_use]
    pub fn extremes(self) -> Self {
        Self { has_extremes: true, ..self }
    }

    fn input(&self, Choices { sizes, noise }: Choices<N>) -> Input<A> {
        let (mut draw, mut args) = (Draw::new(noise, self.has_extremes), A::default());
        args.visit(&mut Filler { draw: &mut draw, sizes: &sizes });
        let range = (self.relation)(sizes, &mut args, &mut draw);
        Input { sizes: sizes.to_vec(), range, args }
    }
}

impl<A, const N: usize> fmt::Debug for Inputs<A, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inputs").field("sizes", &self.sizes).finish_non_exhaustive()
    }
}
