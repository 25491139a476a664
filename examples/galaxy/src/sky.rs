//! The stars on the device, and their motion.

use clrig::{Buffer, Local, Result, f16};

use crate::program::{Star, Step};
use crate::{Engine, GROUP, grouped};

/// The distance below which gravity stops growing, so that close stars do not fling each other away.
const SOFTENING: f32 = 0.25;

/// Stars that live on a device.
#[derive(Debug)]
pub struct Sky<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) stars: Buffer<Star>,
    pub(crate) brightness: Buffer<f16>,
    /// Where the next step puts the stars.
    spare: Buffer<Star>,
}

impl Engine {
    /// Copies stars to the device, each with its brightness from 0 to 1.
    ///
    /// # Errors
    /// Fails if the device has no room for them.
    pub fn sky(&self, stars: impl IntoIterator<Item = (Star, f16)>) -> Result<Sky<'_>> {
        let ((stars, brightness), context): ((Vec<_>, Vec<_>), _) = (stars.into_iter().unzip(), self.context());
        let (spare, brightness) = (context.buffer(stars.len())?, context.buffer_from(&brightness)?);
        Ok(Sky { engine: self, stars: context.buffer_from(&stars)?, brightness, spare })
    }
}

impl Sky<'_> {
    /// Starts to move the stars on by the time `dt`.
    ///
    /// # Errors
    /// Fails if the device does.
    pub fn advance(&mut self, dt: f32) -> Result<()> {
        let (Engine { kernels, compute, .. }, len) = (self.engine, self.stars.len());
        let step = Step { dt, softening: SOFTENING, n: len as u32 };
        kernels.advance(compute, grouped(len), &self.stars, &self.spare, Local::new(GROUP), step)?;
        std::mem::swap(&mut self.stars, &mut self.spare);
        Ok(())
    }

    /// Gives the stars as they are now.
    ///
    /// # Errors
    /// Fails if the device has failed in any step so far.
    pub async fn stars(&self) -> Result<Vec<Star>> {
        self.engine.compute.read_async(&self.stars)?.await
    }
}
