//! What a test needs in order to play the API that shares memory with OpenCL: a camera, Vulkan or a compositor.

mod hardware_buffer;
#[cfg(unix)]
mod memory;
#[cfg(unix)]
mod semaphore;

use bytemuck::Pod;
pub use hardware_buffer::HardwareBuffer;
#[cfg(unix)]
pub use {memory::ExternalMemory, semaphore::ExternalSemaphore};

use crate::host::HostBytes;

#[track_caller]
fn write<T: Pod>(all: HostBytes, offset: usize, data: &[T]) {
    let (size, room) = (size_of_val(data), all.size());
    assert!(offset <= room && size <= room - offset, "{size} bytes from offset {offset} do not fit in {room}");
    all.part(offset..offset + size).write(|bytes| bytes.copy_from_slice(bytemuck::cast_slice(data)));
}

fn read<T: Pod>(all: HostBytes) -> Vec<T> {
    let mut values = vec![T::zeroed(); all.size().checked_div(size_of::<T>()).unwrap_or(0)];
    let into: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
    all.part(0..into.len()).read(|bytes| into.copy_from_slice(bytes));
    values
}
