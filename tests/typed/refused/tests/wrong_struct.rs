clrig::kernels!(mod good = "kernels/good.cl");

use clrig::{Buffer, Local, Queue};
use good::{Body, Step};

pub fn launch(kernels: good::Kernels, queue: &Queue, bodies: &Buffer<Body>, steps: &Buffer<Step>) {
    _ = kernels.step(queue, 1, bodies, Local::new(1), Body::default());
    _ = kernels.step(queue, 1, steps, Local::new(1), Step::default());
    _ = kernels.step(queue, 1, bodies, Local::new(1), Step { dt: 1.0 });
    _ = kernels.step(queue, 1, bodies, Local::new(1), Step { dt: 1, n: 1 });
}

// These differ between devices, so Rust has no value for them.
pub const WARPS: [i32; 3] = [good::WARP, good::TWO_WARPS, good::MODERN];
