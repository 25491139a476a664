//! Safe wrappers for extensions. Each checks that the device lists its extension before it calls the driver.

mod acquire;
mod arm_import;
mod captured_arg;
mod command_buffer;
#[cfg(unix)]
mod external_memory;
mod pages;
mod recordable_queue;
mod recorded_launch;
mod recorder;
mod recording;
mod semaphore;

pub use acquire::Acquired;
#[cfg(feature = "gl")]
pub(crate) use acquire::HandOverFn;
pub use pages::Pages;
pub use recorder::Recorder;
pub use recording::{Overrides, Recording};
pub use semaphore::Semaphore;
