//! A stable radix sort, and the running sum that it needs.

use clrig::{Buffer, Result};

use crate::program::{DIGIT_BITS, DIGITS, Pair};
use crate::{Engine, GROUP, grouped};

impl Engine {
    /// Sorts pairs by their keys. Those with equal keys keep their order.
    ///
    /// # Errors
    /// Fails if the device does.
    pub async fn sort(&self, pairs: &[Pair]) -> Result<Vec<Pair>> {
        let sorted = self.sort_on_device(self.context().buffer_from(pairs)?, u32::BITS)?;
        self.compute.read_async(&sorted)?.await
    }

    /// Sorts by the lowest `bits` of the keys, with one pass for each digit.
    pub(crate) fn sort_on_device(&self, mut from: Buffer<Pair>, bits: u32) -> Result<Buffer<Pair>> {
        let (Self { kernels, compute, .. }, len) = (self, from.len());
        let mut to = self.context().buffer(len)?;
        let counts = self.context().buffer(len.div_ceil(GROUP) * DIGITS as usize)?;
        for shift in (0..bits).step_by(DIGIT_BITS as usize) {
            kernels.count_digits(compute, grouped(len), &from, len as u32, shift, &counts)?;
            self.scan(&counts)?;
            kernels.scatter(compute, grouped(len), &from, len as u32, shift, &counts, &to)?;
            (from, to) = (to, from);
        }
        Ok(from)
    }

    /// Replaces each value with the sum of all those before it.
    fn scan(&self, values: &Buffer<u32>) -> Result<()> {
        let (Self { kernels, compute, .. }, len) = (self, values.len());
        let totals = (len > GROUP).then(|| self.context().buffer(len.div_ceil(GROUP))).transpose()?;
        kernels.scan_groups(compute, grouped(len), values, len as u32, totals.as_ref())?;
        if let Some(totals) = totals {
            self.scan(&totals)?;
            kernels.add_totals(compute, len, values, &totals)?;
        }
        Ok(())
    }
}
