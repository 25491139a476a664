//! The vendor and interop extensions.

#[cfg(unix)]
mod external;
mod import;
mod recording;
mod semaphores;
