//! Tests of the vendors' extensions, and of those that share memory and semaphores with other APIs.

mod command_buffers;
#[cfg(unix)]
mod external;
mod hints;
mod import;
mod recording;
mod semaphores;
