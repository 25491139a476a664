//! Draws frames on one queue while another reads them.

use clrig::{Event, Image, ImageFormat, Pending, Result};

use crate::program::Camera;
use crate::{Engine, Sky};

/// The pixels of a picture, row after row, as red, green, blue and alpha.
pub type Frame = Vec<[u8; 4]>;

impl Sky<'_> {
    /// Takes `count` frames, and moves the stars on by the time `dt` after each.
    ///
    /// # Errors
    /// Fails if the device does, or cannot hold an image of the camera's size.
    pub async fn film(&mut self, camera: Camera, count: usize, dt: f32) -> Result<Vec<Frame>> {
        let (mut frames, mut reading) = (Vec::new(), None::<Pending<_>>);
        for _ in 0..count {
            let (image, drawn) = self.draw(camera)?;
            let next = self.engine.transfer.after([drawn]).read_image_async(&image)?;
            self.advance(dt)?;
            if let Some(previous) = reading.replace(next) {
                frames.push(previous.await?);
            }
        }
        // This reports a failure of any kernel, which the reads on the other queue would not all see.
        self.engine.compute.marker()?.await?;
        self.engine.compute.finish()?;
        if let Some(last) = reading {
            frames.push(last.await?);
        }
        Ok(frames)
    }

    fn draw(&self, camera: Camera) -> Result<(Image<[u8; 4]>, Event)> {
        let (Engine { kernels, compute, .. }, context) = (self.engine, self.engine.context());
        let (len, size) = (self.stars.len(), [camera.width as usize, camera.height as usize]);
        let (image, pairs) = (context.image(ImageFormat::RGBA8, size)?, context.buffer(len)?);
        kernels.locate(compute, len, &self.stars, camera, &pairs)?;
        let sorted = self.engine.sort_on_device(pairs, (size[0] * size[1]).ilog2() + 1)?;
        let drawn = kernels.expose(compute, size, &sorted, len as u32, &self.brightness, &image)?;
        Ok((image, drawn))
    }
}
