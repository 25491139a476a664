//! What a test needs in order to play the API that shares memory with OpenCL: a camera, Vulkan or a compositor.

mod access;
mod hardware_buffer;
#[cfg(unix)]
mod memory;
#[cfg(unix)]
mod semaphore;

pub use hardware_buffer::HardwareBuffer;
#[cfg(unix)]
pub use {memory::ExternalMemory, semaphore::ExternalSemaphore};
