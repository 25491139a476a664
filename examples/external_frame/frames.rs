//! Both sides of the exchange of frames: the other API that renders and shows them, and OpenCL, which brightens them.

use std::error::Error;

use clrig::{Cl, ImageFormat, MemFlags, MemoryHandle, SemaphoreHandle};
use clrig_mock::{ExternalMemory, ExternalSemaphore, Simulator};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Pixel = [u8; 4];

clrig::kernels!(mod brighten = "examples/external_frame/brighten.cl");

const SIZE: [usize; 2] = [16, 8];
const PIXELS: usize = SIZE[0] * SIZE[1];

/// The other API's side.
struct Renderer {
    rendered: ExternalMemory,
    shown: ExternalMemory,
    frame_is_ready: ExternalSemaphore,
    result_is_ready: ExternalSemaphore,
}

impl Renderer {
    fn new(simulator: &Simulator) -> Result<Self> {
        Ok(Self {
            rendered: simulator.external_memory(PIXELS * size_of::<Pixel>())?,
            shown: simulator.external_memory(PIXELS * size_of::<Pixel>())?,
            frame_is_ready: simulator.external_semaphore(),
            result_is_ready: simulator.external_semaphore(),
        })
    }

    fn render(&self, grey: u8) {
        self.rendered.write(0, &[[grey, grey, grey, 255]; PIXELS]);
        self.frame_is_ready.signal();
    }

    fn present(&self) -> Pixel {
        self.result_is_ready.wait();
        self.shown.read()[PIXELS - 1]
    }
}

/// Gives the last pixel of each frame that was shown.
fn brighten_frames(cl: &Cl, renderer: &Renderer) -> Result<Vec<Pixel>> {
    let context = cl.context()?;
    let (queue, device) = (context.queue()?, context.device());
    // SAFETY: the kernel runs over as many work-items as its images have pixels.
    let kernels = unsafe { brighten::build(&context) }?;

    let import = |memory: &ExternalMemory, flags| -> Result<_> {
        let (allocator, kind) = (context.allocator(flags), MemoryHandle::OPAQUE_FD);
        // SAFETY: the memory has room for the pixels, and the semaphores keep the renderer off it while it is acquired.
        Ok(unsafe { allocator.import_image::<Pixel>(kind, memory.fd()?, ImageFormat::RGBA8, SIZE) }?)
    };
    let (input, output) =
        (import(&renderer.rendered, MemFlags::READ_ONLY)?, import(&renderer.shown, MemFlags::WRITE_ONLY)?);
    let frame_is_ready = context.import_semaphore(device, SemaphoreHandle::OPAQUE_FD, renderer.frame_is_ready.fd()?)?;
    let result_is_ready =
        context.import_semaphore(device, SemaphoreHandle::OPAQUE_FD, renderer.result_is_ready.fd()?)?;

    let mut shown = Vec::new();
    for grey in [10, 100, 200] {
        renderer.render(grey);
        queue.wait_semaphores(&[&frame_is_ready])?;
        let acquired = queue.acquire_external(&[&input, &output])?;
        kernels.brighten(&queue, SIZE, &input, &output)?;
        acquired.release()?;
        queue.signal_semaphores(&[&result_is_ready])?;
        shown.push(renderer.present());
    }
    Ok(shown)
}

pub fn run() -> Result<()> {
    let simulator = Simulator::new();
    for (frame, pixel) in brighten_frames(&simulator.cl(), &Renderer::new(&simulator)?)?.iter().enumerate() {
        println!("frame {frame} ends with {pixel:?}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::rc::Rc;

    use super::*;

    #[test]
    fn each_frame_comes_back_twice_as_bright() -> Result<()> {
        let simulator = Simulator::new();
        let shown = brighten_frames(&simulator.cl(), &Renderer::new(&simulator)?)?;
        assert_eq!(shown, [[20, 20, 20, 255], [200, 200, 200, 255], [255; 4]]);
        Ok(())
    }

    #[test]
    fn every_failure_is_survived() {
        let renderer = Rc::new(Cell::new(None));
        let next = renderer.clone();
        let with_a_renderer = move || {
            let simulator = Simulator::new();
            next.set(Renderer::new(&simulator).ok());
            simulator
        };
        clrig_mock::Sweep::new().simulator(with_a_renderer).run(|cl| brighten_frames(cl, &renderer.take().unwrap()));
    }
}
