use clrig::{Buffer, Kernel, Queue};

pub fn launch(queue: &Queue, kernel: &Kernel, buffer: &mut Buffer<f32>) {
    _ = queue.launch(kernel, 1, (&*buffer, true));
    _ = queue.launch(kernel, 1, (vec![1.0f32],));
    _ = queue.launch(kernel, 1, (&[1.0f32][..],));
    _ = queue.launch(kernel, 1, &*buffer);
    _ = queue.launch(kernel, 1, (buffer,));
}
