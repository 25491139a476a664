//! Makes launches from a fuzzer's bytes.

use arbitrary::{Result, Unstructured};
use clrig::typed::KernelArgs;

use super::draw::Noise;
use super::{Choices, Input, Inputs};

impl<A: KernelArgs, const N: usize> Inputs<A, N> {
    /// Makes a launch from a fuzzer's data. It needs the feature `arbitrary`.
    ///
    /// # Errors
    /// Fails only if `Unstructured` does. Data that has run out counts as zeros.
    pub fn arbitrary(&self, u: &mut Unstructured<'_>) -> Result<Input<A>> {
        let mut sizes = [0; N];
        for (size, range) in sizes.iter_mut().zip(&self.sizes) {
            *size = u.int_in_range(range.clone())?;
            if u.arbitrary()? {
                let near_power = (1 << size.checked_ilog2().unwrap_or(0)) - 1 + u.int_in_range(0..=2)?;
                *size = usize::clamp(near_power, *range.start(), *range.end());
            }
        }
        let seed = u.arbitrary()?;
        // The first stream has the number 1.
        let mut given = vec![0];
        for _ in 0..u.arbitrary_len::<u64>()? {
            given.push(u.arbitrary()?);
        }
        Ok(self.input(Choices { sizes, noise: Noise { seed, muted: 0, live: 0..usize::MAX, skipped: 0, given } }))
    }

    /// [Runs](Input::run) the launch that these bytes stand for, which is all that a fuzz target has to do. It needs
    /// the feature `arbitrary`.
    ///
    /// # Panics
    /// Panics if the launch is refused, or shows a defect.
    #[track_caller]
    pub fn fuzz(&self, data: &[u8]) {
        if let Ok(input) = self.arbitrary(&mut Unstructured::new(data)) {
            input.run();
        }
    }
}
