clrig::kernels!(mod good = "kernels/good.cl");

use clrig::{Buffer, Queue};

pub fn launch(kernels: good::Kernels, queue: &Queue, floats: &Buffer<f32>, shorts: &Buffer<u16>) {
    _ = kernels.scale(queue, 1, floats, 2.0f64);
    _ = kernels.scale(queue, 1, shorts, 2.0);
    _ = kernels.scale(queue, 1, vec![1.0f32], 2.0);
    _ = kernels.scale(queue, 1, floats);
    _ = kernels.widen(queue, 1, shorts);
}
